//! What a function does to its variables, as small operations that lie on the points of its graph.
//!
//! Only an outline read at [`crate::Depth::Data`] has this. Its flows then give an
//! [`crate::Event::Op`] for each operation, among their other events. Names are resolved by scope
//! alone, and nothing here depends on another file.

mod declarations;
mod operands;

pub use declarations::{Declarations, Name, Shape, Signature, Ty};

use crate::{ArmId, ConditionId, Fingerprint, Span, StatementId, Table, ids};
use std::ops::Range;

ids! {
    pub VariableId;
    pub OpId;
    /// A function's own body, or that of a closure or async block in it.
    pub BodyId;
    /// An index expression whose value a deep run notes.
    pub IndexId;
    pub CaseId;
}

/// One function with the closures inside it, which share its variables.
#[derive(Debug, Default)]
pub struct Data {
    pub variables: Table<VariableId, Variable>,
    /// In the order of evaluation, with those of a closure just before the one that makes it.
    pub ops: Table<OpId, Op>,
    pub bodies: Table<BodyId, Body>,
    /// What stands between the brackets.
    pub indexes: Table<IndexId, Span>,
    /// The arms of each `match`, with whether each has a guard.
    pub cases: Table<CaseId, Vec<(ArmId, bool)>>,
    pub signature: Option<Signature>,
}

#[derive(Debug, Default)]
pub struct Body {
    /// The first body has none. It stands for the value of a constant.
    pub id: Option<Fingerprint>,
    pub head: Span,
    /// The temporaries that hold the arguments, `self` first, until patterns take them apart.
    pub arguments: Vec<VariableId>,
    /// The variables of outer bodies that it, or a body inside it, names.
    pub captures: Vec<VariableId>,
    /// How many variables it has of its own.
    pub slots: usize,
    /// With those of the bodies inside it.
    pub ops: Range<usize>,
    pub returns: Ty,
}

#[derive(Debug)]
pub struct Variable {
    /// A temporary has none.
    pub name: Option<Name>,
    pub span: Span,
    pub origin: Origin,
    pub is_mutable: bool,
    /// As far as the code spells it out.
    pub ty: Ty,
    pub body: BodyId,
    /// Its number among the variables of its body.
    pub slot: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// One that nothing writes to stands for a constant.
    Temporary,
    Parameter,
    Local,
    /// A name in capitals from outside the function: a `static` or a `const`.
    Global,
}

/// A variable, or a part of one. Steps go through references as Rust's do.
#[derive(Clone, Debug)]
pub struct Place {
    pub root: VariableId,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub enum Step {
    Field(Name),
    /// A field of the variant or struct of this name, as a pattern reaches it.
    Variant(Name, Name),
    /// The temporary that holds the index, if one was worked out.
    Index(Option<VariableId>, Position),
    Deref,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Literal(u64),
    Noted(IndexId),
    Range,
    Unknown,
}

#[derive(Debug)]
pub struct Op {
    pub action: Action,
    pub span: Span,
    pub body: BodyId,
    /// The innermost one that it is part of. Binding a parameter is part of none.
    pub statement: Option<StatementId>,
    /// The choice that it helps to make.
    pub predicate: Option<Predicate>,
    /// It lies in a macro's arguments, where no probe tells whether it ran.
    pub is_unseen: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Predicate {
    Condition(ConditionId),
    Case(CaseId),
}

/// Each `to` and `from` that is not a [`Place`] is a temporary, unless it says otherwise.
#[derive(Debug)]
pub enum Action {
    /// Moves or copies.
    Read {
        to: VariableId,
        from: Place,
    },
    Borrow {
        to: VariableId,
        of: Place,
        is_mutable: bool,
    },
    /// Patterns are about to be held against a place.
    Inspect(Place),
    Bind(Binding),
    Write {
        to: Place,
        from: VariableId,
        kind: WriteKind,
    },
    /// An operator, with the method that overloads it, or a standard macro that makes a value.
    Compute {
        to: VariableId,
        from: Vec<VariableId>,
        method: Option<&'static str>,
    },
    /// A struct, a variant, a tuple or an array. `rest` gives the fields that are not listed.
    Build {
        to: VariableId,
        name: Option<Name>,
        parts: Vec<Part>,
        rest: Option<VariableId>,
    },
    Call(Call),
    /// Makes a closure or a future.
    Closure {
        to: VariableId,
        body: BodyId,
        moves: bool,
    },
    /// What the next choice goes by.
    Test(Vec<Tested>),
    Return(VariableId),
    /// An assertion.
    Check(Vec<VariableId>),
    /// A macro that cfgmark does not know. It can do anything to the variables that it names.
    Opaque {
        to: VariableId,
        from: Vec<VariableId>,
        named: Vec<VariableId>,
    },
}

/// A pattern gives a variable its value.
#[derive(Debug)]
pub struct Binding {
    pub to: VariableId,
    pub from: Place,
    /// How many of those steps lead to what the pattern was held against.
    pub outer_steps: usize,
    pub mode: Mode,
    /// No [`Action::Inspect`] came before, since the pattern cannot fail.
    pub is_first_read: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// By value, unless the pattern went through a reference without saying so.
    Default,
    Reference,
    MutableReference,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteKind {
    /// A `let` or a parameter of one name.
    Bind,
    Assign,
    /// `+=` and its kin.
    Update,
    /// A branch or a block gives its value to a temporary.
    Yield,
}

#[derive(Debug)]
pub struct Part {
    pub name: Name,
    pub value: VariableId,
    pub span: Span,
}

#[derive(Debug)]
pub struct Call {
    pub to: VariableId,
    pub callee: Callee,
    pub arguments: Vec<VariableId>,
}

#[derive(Debug)]
pub enum Callee {
    /// The last name of a path, and the one before it with `Self` resolved.
    Function {
        owner: Option<Name>,
        name: Name,
    },
    /// A `for` loop calls `into_iter` and `next` in this way, and `write!` calls `write_fmt`.
    Method {
        receiver: Place,
        name: Name,
    },
    /// A closure or a function pointer.
    Value(Place),
    Await(Place),
}

#[derive(Debug)]
pub struct Tested {
    pub place: Place,
    /// Only its variant or its length matters.
    pub is_shallow: bool,
}

impl Place {
    pub fn of(root: VariableId) -> Place {
        Place { root, steps: Vec::new() }
    }

    #[must_use]
    pub fn then(mut self, step: Step) -> Place {
        self.steps.push(step);
        self
    }
}

impl Callee {
    pub fn place(&self) -> Option<&Place> {
        match self {
            Callee::Function { .. } => None,
            Callee::Method { receiver: place, .. }
            | Callee::Value(place)
            | Callee::Await(place) => Some(place),
        }
    }

    pub fn name(&self) -> Option<&Name> {
        match self {
            Callee::Function { name, .. } | Callee::Method { name, .. } => Some(name),
            Callee::Value(_) | Callee::Await(_) => None,
        }
    }
}

impl Data {
    /// The site under which a deep build notes the address of `self`. Each index has its own
    /// number, and all sites above this one are free.
    pub fn self_site(&self) -> u32 {
        self.indexes.len() as u32
    }

    /// Whether users wrote it, and its function owns it.
    pub fn is_named(&self, variable: VariableId) -> bool {
        matches!(self.variables[variable].origin, Origin::Parameter | Origin::Local)
    }

    /// Each temporary that is read from a place, with that place, in a body and those inside it.
    pub fn sources(&self, body: BodyId) -> impl Iterator<Item = (VariableId, &Place)> {
        self.ops_within(body).filter_map(|(_, op)| match &op.action {
            Action::Read { to, from } => Some((*to, from)),
            _ => None,
        })
    }

    /// The operations of a body and of those inside it.
    pub fn ops_within(&self, body: BodyId) -> impl DoubleEndedIterator<Item = (OpId, &Op)> {
        let ids = self.bodies[body].ops.clone().map(<OpId as crate::Id>::new);
        ids.map(|id| (id, &self.ops[id]))
    }
}
