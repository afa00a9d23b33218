//! Asks z3, over SMT-LIB.

use super::term::{Node, Op, Term, Terms};
use super::{Answer, Effort};
use cfgmark_flow::Id;
use easy_smt::{Context, ContextBuilder, Response, SExpr};
use std::io::Result;

/// z3 counts its work in small steps, and this many take about as long as a conflict does here.
const STEPS_PER_EFFORT: u64 = 200;
/// What a query is charged, since z3 does not say what it spent until it is asked again.
const USUAL_EFFORT: Effort = 100;

pub struct Z3(Context);

impl Z3 {
    pub fn start() -> Result<Z3> {
        ContextBuilder::new().solver("z3").solver_args(["-smt2", "-in"]).build().map(Z3)
    }

    pub fn solve(
        &mut self,
        terms: &Terms,
        goals: &[Term],
        budget: Effort,
    ) -> Result<(Answer, Effort)> {
        let (z3, mut variables) = (&mut self.0, Vec::new());
        z3.push()?;
        for term in terms.parts(goals) {
            let sort = z3.atom(format!("(_ BitVec {})", terms.width(term)));
            if let Node::Variable { id, .. } = terms.node(term) {
                variables.push((id, z3.declare_const(name(term), sort)?));
            } else {
                z3.define_const(name(term), sort, z3.atom(definition(terms, term)))?;
            }
        }
        for &goal in goals {
            z3.assert(z3.atom(format!("(= {} #b1)", name(goal))))?;
        }
        z3.set_option(":rlimit", z3.numeral(budget * STEPS_PER_EFFORT))?;
        let response = z3.check()?;
        z3.set_option(":rlimit", z3.numeral(0))?;
        let outcome = match response {
            Response::Sat => {
                let (ids, names): (Vec<_>, Vec<SExpr>) = variables.into_iter().unzip();
                let values = if names.is_empty() { Vec::new() } else { z3.get_value(names)? };
                let values = values.into_iter().map(|(_, value)| z3.get_u128(value));
                let values = ids.into_iter().zip(values).map(|(id, bits)| Some((id, bits?)));
                (values.collect::<Option<_>>().map_or(Answer::Unknown, Answer::Sat), USUAL_EFFORT)
            }
            Response::Unsat => (Answer::Unsat, USUAL_EFFORT),
            Response::Unknown => (Answer::Unknown, budget),
        };
        z3.pop().map(|()| outcome)
    }
}

fn name(term: Term) -> String {
    format!("t{}", term.index())
}

fn definition(terms: &Terms, term: Term) -> String {
    let width = terms.width(term);
    let extended = |by: u32, is_signed: bool, of: &str| {
        format!("((_ {}_extend {by}) {of})", if is_signed { "sign" } else { "zero" })
    };
    match terms.node(term) {
        Node::Constant(bits) => format!("(_ bv{bits} {width})"),
        Node::Variable { .. } => name(term),
        Node::Not(a) => format!("(bvnot {})", name(a)),
        Node::Select(test, yes, no) => {
            format!("(ite (= {} #b1) {} {})", name(test), name(yes), name(no))
        }
        Node::Resize { from, is_signed } => match width.checked_sub(terms.width(from)) {
            Some(by) => extended(by, is_signed, &name(from)),
            None => format!("((_ extract {} 0) {})", width - 1, name(from)),
        },
        Node::Binary(op, a, b) => {
            let (width, a, b) = (terms.width(a), name(a), name(b));
            let plain = |word: &str| format!("({word} {a} {b})");
            let bit = |test: String| format!("(ite {test} #b1 #b0)");
            match op {
                Op::And => plain("bvand"),
                Op::Or => plain("bvor"),
                Op::Xor => plain("bvxor"),
                Op::Add => plain("bvadd"),
                Op::Sub => plain("bvsub"),
                Op::Mul => plain("bvmul"),
                Op::Div { is_signed } => plain(if is_signed { "bvsdiv" } else { "bvudiv" }),
                Op::Rem { is_signed } => plain(if is_signed { "bvsrem" } else { "bvurem" }),
                Op::Shl => plain("bvshl"),
                Op::Shr { is_signed } => plain(if is_signed { "bvashr" } else { "bvlshr" }),
                Op::Eq => bit(plain("=")),
                Op::Less { is_signed } => bit(plain(if is_signed { "bvslt" } else { "bvult" })),
                Op::MulOverflows { is_signed } => {
                    let [a, b, product] =
                        [&a, &b, &plain("bvmul")].map(|it| extended(width, is_signed, it));
                    bit(format!("(distinct (bvmul {a} {b}) {product})"))
                }
            }
        }
    }
}
