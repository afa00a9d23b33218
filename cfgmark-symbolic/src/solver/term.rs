//! Terms over bit vectors of 1 to 128 bits. A truth value is one bit.

use cfgmark_flow::{Table, ids};
use rustc_hash::FxHashMap;

ids! {
    /// Equal terms have one id, and a term comes after its operands.
    pub Term;
    pub Variable;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(u128),
    /// It is blind if it stands for what cfgmark cannot model, and not for an input.
    Variable {
        id: Variable,
        is_blind: bool,
    },
    Not(Term),
    Binary(Op, Term, Term),
    Select(Term, Term, Term),
    Resize {
        from: Term,
        is_signed: bool,
    },
}

/// Each means what it does in SMT-LIB, for a zero divisor and a long shift too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    Div { is_signed: bool },
    Rem { is_signed: bool },
    Shl,
    Shr { is_signed: bool },
    Eq,
    Less { is_signed: bool },
    MulOverflows { is_signed: bool },
}

#[derive(Default)]
pub struct Terms {
    rows: Table<Term, Row>,
    known: FxHashMap<(Node, u32), Term>,
}

struct Row {
    node: Node,
    width: u32,
    is_blind: bool,
}

/// A value for each variable. One that it lacks is zero.
#[derive(Clone, Default)]
pub struct Model {
    values: FxHashMap<Variable, u128>,
    worked_out: FxHashMap<Term, u128>,
}

pub fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

pub fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

impl Op {
    fn is_test(self) -> bool {
        matches!(self, Op::Eq | Op::Less { .. } | Op::MulOverflows { .. })
    }

    fn apply(self, a: u128, b: u128, width: u32) -> u128 {
        let (x, y) = (signed(a, width), signed(b, width));
        let bits = match self {
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Add => a.wrapping_add(b),
            Op::Sub => a.wrapping_sub(b),
            Op::Mul => a.wrapping_mul(b),
            Op::Div { is_signed: true } if b == 0 && x < 0 => 1,
            Op::Div { .. } if b == 0 => u128::MAX,
            Op::Div { is_signed: true } => x.wrapping_div(y) as u128,
            Op::Div { .. } => a / b,
            Op::Rem { .. } if b == 0 => a,
            Op::Rem { is_signed: true } => x.wrapping_rem(y) as u128,
            Op::Rem { .. } => a % b,
            Op::Shr { is_signed: true } => (x >> b.min(127)) as u128,
            Op::Shl | Op::Shr { .. } if b >= width.into() => 0,
            Op::Shl => a << b,
            Op::Shr { .. } => a >> b,
            Op::Eq => (a == b).into(),
            Op::Less { is_signed } => if is_signed { x < y } else { a < b }.into(),
            Op::MulOverflows { is_signed: true } => {
                x.checked_mul(y).is_none_or(|it| it != signed(it as u128, width)).into()
            }
            Op::MulOverflows { .. } => a.checked_mul(b).is_none_or(|it| it > mask(width)).into(),
        };
        bits & mask(width)
    }
}

impl Node {
    pub fn operands(self) -> impl Iterator<Item = Term> {
        let all = match self {
            Node::Constant(_) | Node::Variable { .. } => [None; 3],
            Node::Not(a) | Node::Resize { from: a, .. } => [Some(a), None, None],
            Node::Binary(_, a, b) => [Some(a), Some(b), None],
            Node::Select(a, b, c) => [a, b, c].map(Some),
        };
        all.into_iter().flatten()
    }
}

impl Terms {
    pub fn node(&self, term: Term) -> Node {
        self.rows[term].node
    }

    pub fn width(&self, term: Term) -> u32 {
        self.rows[term].width
    }

    pub fn is_blind(&self, term: Term) -> bool {
        self.rows[term].is_blind
    }

    pub fn value(&self, term: Term) -> Option<u128> {
        if let Node::Constant(bits) = self.node(term) { Some(bits) } else { None }
    }

    /// All that `roots` are made of, operands first.
    pub fn parts(&self, roots: &[Term]) -> Vec<Term> {
        let (mut seen, mut open) = (rustc_hash::FxHashSet::default(), roots.to_vec());
        while let Some(term) = open.pop() {
            if seen.insert(term) {
                open.extend(self.node(term).operands());
            }
        }
        let mut parts = Vec::from_iter(seen);
        parts.sort_unstable();
        parts
    }

    fn intern(&mut self, node: Node, width: u32) -> Term {
        let Terms { rows, known } = self;
        *known.entry((node, width)).or_insert_with(|| {
            let is_blind = matches!(node, Node::Variable { is_blind: true, .. })
                || node.operands().any(|it| rows[it].is_blind);
            rows.push(Row { node, width, is_blind })
        })
    }

    pub fn constant(&mut self, bits: u128, width: u32) -> Term {
        self.intern(Node::Constant(bits & mask(width)), width)
    }

    pub fn truth(&mut self, value: bool) -> Term {
        self.constant(value.into(), 1)
    }

    pub fn variable(&mut self, id: Variable, width: u32, is_blind: bool) -> Term {
        self.intern(Node::Variable { id, is_blind }, width)
    }

    pub fn not(&mut self, a: Term) -> Term {
        match self.node(a) {
            Node::Constant(bits) => self.constant(!bits, self.width(a)),
            Node::Not(inner) => inner,
            _ => self.intern(Node::Not(a), self.width(a)),
        }
    }

    /// `test` if `value`, and else its opposite.
    pub fn is(&mut self, test: Term, value: bool) -> Term {
        if value { test } else { self.not(test) }
    }

    pub fn binary(&mut self, op: Op, a: Term, b: Term) -> Term {
        let width = self.width(a);
        debug_assert_eq!(width, self.width(b), "{op:?}");
        let result = if op.is_test() { 1 } else { width };
        let commutes = matches!(op, Op::And | Op::Or | Op::Xor | Op::Add | Op::Mul | Op::Eq);
        let (full, (x, more_x), (y, more_y)) = (mask(width), self.offset(a), self.offset(b));
        match (op, self.value(a), self.value(b)) {
            (_, Some(a), Some(b)) => self.constant(op.apply(a, b, width), result),
            (_, Some(_), None) if commutes => self.binary(op, b, a),
            (Op::Or | Op::Xor | Op::Add | Op::Shl | Op::Shr { .. }, _, Some(0)) => a,
            (Op::And | Op::Mul, _, Some(0)) => b,
            (Op::And, _, Some(bits)) if bits == full => a,
            (Op::Or, _, Some(bits)) if bits == full => b,
            (Op::Less { is_signed: false }, _, Some(0)) => self.truth(false),
            (Op::Less { .. }, ..) if a == b => self.truth(false),
            // Indexes are mostly one term with different offsets, and these need no solver.
            (Op::Sub, _, Some(bits)) => self.with(Op::Add, a, bits.wrapping_neg()),
            (Op::Add, _, Some(bits)) if x != a => self.with(op, x, more_x.wrapping_add(bits)),
            (Op::Eq, _, Some(bits)) if x != a => self.with(op, x, bits.wrapping_sub(more_x)),
            (Op::Eq | Op::Sub, ..) if x == y => {
                self.constant(op.apply(more_x, more_y, width), result)
            }
            (_, None, None) if commutes && a > b => self.binary(op, b, a),
            _ => self.intern(Node::Binary(op, a, b), result),
        }
    }

    /// `a` with a constant on its right.
    pub fn with(&mut self, op: Op, a: Term, bits: u128) -> Term {
        let b = self.constant(bits, self.width(a));
        self.binary(op, a, b)
    }

    fn offset(&self, term: Term) -> (Term, u128) {
        match self.node(term) {
            Node::Binary(Op::Add, base, more) => {
                self.value(more).map_or((term, 0), |it| (base, it))
            }
            _ => (term, 0),
        }
    }

    pub fn at_most(&mut self, a: Term, b: Term, is_signed: bool) -> Term {
        let greater = self.binary(Op::Less { is_signed }, b, a);
        self.not(greater)
    }

    /// Whether `a`, read without a sign, lies from `least` to `most`.
    pub fn within(&mut self, a: Term, least: u128, most: u128) -> Term {
        let (above, room) = (self.with(Op::Sub, a, least), most.wrapping_sub(least));
        let room = self.constant(room, self.width(a));
        self.at_most(above, room, false)
    }

    pub fn select(&mut self, test: Term, yes: Term, no: Term) -> Term {
        match self.value(test) {
            Some(0) => no,
            Some(_) => yes,
            None if yes == no => yes,
            None => self.intern(Node::Select(test, yes, no), self.width(yes)),
        }
    }

    pub fn resize(&mut self, from: Term, width: u32, is_signed: bool) -> Term {
        match self.value(from) {
            _ if self.width(from) == width => from,
            Some(bits) if is_signed => self.constant(signed(bits, self.width(from)) as u128, width),
            Some(bits) => self.constant(bits, width),
            None => self.intern(Node::Resize { from, is_signed }, width),
        }
    }
}

impl Model {
    /// For a variable that no term has been worked out from yet.
    pub fn add(&mut self, variable: Variable, bits: u128) {
        self.values.insert(variable, bits);
    }

    #[must_use]
    pub fn updated(&self, values: &[(Variable, u128)]) -> Model {
        let mut model = Model { values: self.values.clone(), ..Model::default() };
        model.values.extend(values.iter().copied());
        model
    }

    pub fn value(&mut self, terms: &Terms, term: Term) -> u128 {
        if let Some(bits) = terms.value(term).or_else(|| self.worked_out.get(&term).copied()) {
            return bits;
        }
        let bits = match terms.node(term) {
            Node::Constant(bits) => bits,
            Node::Variable { id, .. } => self.values.get(&id).copied().unwrap_or(0),
            Node::Not(a) => !self.value(terms, a),
            Node::Binary(op, a, b) => {
                op.apply(self.value(terms, a), self.value(terms, b), terms.width(a))
            }
            Node::Select(test, yes, no) => {
                let chosen = if self.value(terms, test) == 1 { yes } else { no };
                self.value(terms, chosen)
            }
            Node::Resize { from, is_signed: true } => {
                signed(self.value(terms, from), terms.width(from)) as u128
            }
            Node::Resize { from, .. } => self.value(terms, from),
        } & mask(terms.width(term));
        self.worked_out.insert(term, bits);
        bits
    }
}
