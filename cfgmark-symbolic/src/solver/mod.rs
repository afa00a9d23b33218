//! Decides whether conditions on bit vectors can all hold.

mod blast;
mod external;
mod gates;
mod term;
#[cfg(test)]
mod tests;

pub(crate) use term::{Model, Node, Op, Term, Terms, Variable, mask, signed};

use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// Work, counted so that it is the same on every machine. One unit takes some 20 microseconds.
pub type Effort = u64;

/// What one query may take.
const QUERY_EFFORT: Effort = 40_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Sat(Rc<[(Variable, u128)]>),
    Unsat,
    /// The budget ran out. This proves nothing.
    Unknown,
}

#[derive(Default)]
pub struct Solver {
    pub(crate) terms: Terms,
    pub(crate) spent: Effort,
    external: Option<external::Z3>,
    /// Why the external solver no longer answers.
    pub(crate) failure: Option<std::io::Error>,
    answers: FxHashMap<Vec<Term>, Answer>,
    variables: FxHashMap<Term, Rc<[Variable]>>,
}

impl Solver {
    /// One that asks the `z3` on the path, in place of the embedded solver.
    pub fn z3() -> std::io::Result<Solver> {
        Ok(Solver { external: Some(external::Z3::start()?), ..Solver::default() })
    }

    pub(crate) fn check(&mut self, mut goals: Vec<Term>) -> Answer {
        goals.sort_unstable();
        goals.dedup();
        if let Some(known) = self.answers.get(&goals) {
            return known.clone();
        }
        let outcome = match &mut self.external {
            None => Ok(blast::solve(&self.terms, &goals, QUERY_EFFORT)),
            Some(z3) => z3.solve(&self.terms, &goals, QUERY_EFFORT),
        };
        let (answer, effort) = outcome.unwrap_or_else(|error| {
            self.failure.get_or_insert(error);
            (Answer::Unknown, QUERY_EFFORT)
        });
        self.spent += effort;
        self.answers.insert(goals, answer.clone());
        answer
    }

    /// `goal`, and those of `known` that share a variable with it, even through others.
    pub(crate) fn bearing_on(&mut self, goal: Term, known: &[Term]) -> Vec<Term> {
        let mut variables: FxHashSet<Variable> = self.variables(goal).iter().copied().collect();
        let mut rest: Vec<_> = known.iter().map(|&it| (it, self.variables(it))).collect();
        let mut found = vec![goal];
        self.spent += rest.len() as u64 / 200;
        loop {
            let before = variables.len();
            rest.retain(|(term, own)| {
                let bears = own.iter().any(|it| variables.contains(it));
                if bears {
                    variables.extend(own.iter());
                    found.push(*term);
                }
                !bears
            });
            if variables.len() == before {
                return found;
            }
        }
    }

    pub(crate) fn variables(&mut self, term: Term) -> Rc<[Variable]> {
        if let Some(known) = self.variables.get(&term) {
            return known.clone();
        }
        let node = self.terms.node(term);
        let mut all = Vec::new();
        node.operands().for_each(|it| all.extend(self.variables(it).iter()));
        all.extend(if let Node::Variable { id, .. } = node { Some(id) } else { None });
        all.sort_unstable();
        all.dedup();
        self.variables.entry(term).or_insert(all.into()).clone()
    }

    /// Drops each of `doubtful` that the conflict between them and `sure` does not need.
    pub(crate) fn core(&mut self, sure: &[Term], mut doubtful: Vec<Term>) -> Vec<Term> {
        let mut at = 0;
        while at < doubtful.len() {
            let dropped = doubtful.remove(at);
            if self.check([sure, &doubtful].concat()) != Answer::Unsat {
                doubtful.insert(at, dropped);
                at += 1;
            }
        }
        doubtful
    }
}
