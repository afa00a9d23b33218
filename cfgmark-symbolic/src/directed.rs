//! Directed testing: follows a real call, negates one of its conditions, and solves for an input.

use crate::inputs::{Input, Plan, Shape};
use crate::machine::{Cause, Constraint, Following, Machine, Mode, Part};
use crate::solver::{Answer, Model, Op, Term, mask};
use crate::{Effort, Engine, STEPS_PER_EFFORT};
use cfgmark_flow::ProbeId;
use std::hash::BuildHasher;
use std::rc::Rc;

/// How many conditions of one call are negated.
const MOST_NEGATED: usize = 200;

/// What the probes of a real call showed.
#[derive(Clone, Default)]
pub struct Seen {
    pub probes: Vec<ProbeId>,
    pub comparisons: Vec<Comparison>,
}

#[derive(Clone, Copy)]
pub struct Comparison {
    /// The offset of its operator.
    pub site: usize,
    /// The call itself made it, and not a callee.
    pub is_own: bool,
    pub operands: [Number; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Signed(i128),
    Unsigned(u128),
    Float(f64),
}

impl Number {
    pub fn bits(self) -> Option<u128> {
        match self {
            Number::Signed(it) => Some(it as u128),
            Number::Unsigned(it) => Some(it),
            Number::Float(_) => None,
        }
    }
}

struct Path {
    constraints: Vec<Constraint>,
    axioms: Vec<Term>,
    leaves: Vec<(Term, Rc<[Part]>)>,
    model: Model,
}

impl Engine<'_> {
    /// Inputs that go as `input` did up to some choice, and then the other way or into a panic.
    /// They are only likely to: they rest on models, and on values that were seen once.
    pub fn neighbours(
        &mut self,
        plan: &Plan,
        input: &Input,
        seen: &Seen,
        checks_overflow: bool,
        budget: Effort,
    ) -> Vec<Input> {
        let limit = self.solver.spent + budget;
        let path = self.follow(plan, input, seen, checks_overflow);
        let hash = |before: u64, term: Term| rustc_hash::FxBuildHasher.hash_one((before, term));
        let (mut before, mut wanted) = (0, Vec::new());
        for (at, constraint) in path.constraints.iter().enumerate() {
            let other = self.solver.terms.not(constraint.term);
            // Nearly all arithmetic overflows for some input, and that is seldom news.
            if constraint.cause != Cause::NoOverflow {
                wanted.push((at, other, hash(before, other)));
            }
            before = hash(before, constraint.term);
            self.tried.insert(before);
        }
        wanted.sort_by_key(|it| !matches!(path.constraints[it.0].cause, Cause::Turn(..)));
        wanted.retain(|it| !self.tried.contains(&it.2));
        let mut found = Vec::new();
        for (at, goal, key) in wanted.into_iter().take(MOST_NEGATED) {
            if self.solver.spent > limit {
                break;
            }
            self.tried.insert(key);
            found.extend(self.solve(plan, input, &path, at, goal));
        }
        found
    }

    fn follow(&mut self, plan: &Plan, input: &Input, seen: &Seen, checks_overflow: bool) -> Path {
        loop {
            self.facts.are_new = false;
            let (leaves, built, compared) = Default::default();
            let mode = Mode::Following(Following { plan, input, seen, leaves, built, compared });
            let mut machine = Machine::new(self.setting(checks_overflow), mode, Model::default());
            // However it ends, the conditions up to there hold.
            let _ = machine.run();
            let Machine {
                mode: Mode::Following(Following { leaves, .. }),
                constraints,
                axioms,
                model,
                steps,
                ..
            } = machine
            else {
                unreachable!("a machine keeps its mode")
            };
            self.solver.spent += 1 + steps / STEPS_PER_EFFORT;
            if !self.facts.are_new {
                return Path { constraints, axioms, leaves, model };
            }
        }
    }

    /// Of the solutions, it prefers one with short lists, small numbers and plain text.
    fn solve(
        &mut self,
        plan: &Plan,
        input: &Input,
        path: &Path,
        at: usize,
        goal: Term,
    ) -> Option<Input> {
        let known =
            path.constraints[..at].iter().map(|it| it.term).chain(path.axioms.iter().copied());
        let bearing = self.solver.bearing_on(goal, &Vec::from_iter(known));
        let Answer::Sat(mut values) = self.solver.check(bearing.clone()) else { return None };
        let is_free = |it: &&(Term, Rc<[Part]>)| matches!(self.solver.terms.node(it.0), crate::solver::Node::Variable { id, .. } if values.iter().any(|it| it.0 == id));
        let free = Vec::from_iter(path.leaves.iter().filter(is_free));
        for (longest, largest) in [(4, Some(4)), (16, Some(10)), (64, None)] {
            let bounds = free
                .iter()
                .filter_map(|(term, place)| self.modest(*term, plan, place, longest, largest));
            let goals = Vec::from_iter(bounds.chain(bearing.iter().copied()));
            let mut model = Model::default().updated(&values);
            if goals.iter().all(|&it| model.value(&self.solver.terms, it) == 1) {
                break;
            }
            if let Answer::Sat(better) = self.solver.check(goals) {
                values = better;
                break;
            }
        }
        let (mut model, mut input) = (path.model.updated(&values), input.clone());
        for (term, place) in &path.leaves {
            let number = model.value(&self.solver.terms, *term);
            if let Some(part) = input.at_mut(place, |index| model.value(&self.solver.terms, index))
            {
                plan.shape_at(place).set(part, number);
            }
        }
        plan.arguments.fits(&input).then_some(input)
    }

    /// `largest` is in bits.
    fn modest(
        &mut self,
        leaf: Term,
        plan: &Plan,
        place: &[Part],
        longest: u128,
        largest: Option<u32>,
    ) -> Option<Term> {
        let terms = &mut self.solver.terms;
        let is_letter = matches!(place, [text @ .., Part::Item(_)] if matches!(plan.shape_at(text), Shape::Text));
        match plan.shape_at(place) {
            Shape::Text | Shape::List { .. } => Some(terms.within(leaf, 0, longest)),
            Shape::Char => largest.map(|_| terms.within(leaf, 0x20, 0x7e)),
            _ if is_letter => largest.map(|_| terms.within(leaf, 0x20, 0x7e)),
            Shape::Int { ty, .. } => largest.filter(|&bits| bits + 1 < ty.width).map(|bits| {
                let shifted = terms.with(Op::Add, leaf, u128::from(ty.is_signed) << bits);
                terms.within(shifted, 0, mask(bits + u32::from(ty.is_signed)))
            }),
            _ => None,
        }
    }
}
