//! Takes one side of each choice, and keeps what that says of the inputs.

use super::*;
use crate::inputs::{Input, Plan};
use crate::solver::Answer;
use crate::{Level, Seen};
use cfgmark_flow::Turn;

pub enum Mode<'m> {
    /// Any input, and in the end every way that cannot be ruled out.
    Proving(Proving<'m>),
    /// One input, and the way that it really went.
    Following(Following<'m>),
}

pub struct Proving<'m> {
    pub level: Level,
    /// The side of each fork. Those that it starts with are an earlier run's.
    pub sides: Vec<bool>,
    pub forks: usize,
    /// The other sides that could not be ruled out, each with values that lead there.
    pub others: Vec<(Vec<bool>, Model)>,
    pub refutations: Vec<Refutation>,
    pub arrivals: &'m mut Arrivals,
    /// The run is cut once it has passed more probes than this.
    pub last_probes: Option<usize>,
}

pub struct Following<'m> {
    pub plan: &'m Plan,
    pub input: &'m Input,
    pub seen: &'m Seen,
    /// The variable for each number, length and variant of the input that was looked at.
    pub leaves: Vec<(Term, Rc<[Part]>)>,
    pub built: FxHashMap<Rc<[Part]>, Value>,
    /// How often each comparison has been made, by the offset of its operator.
    pub compared: FxHashMap<usize, usize>,
}

#[derive(Clone, Copy)]
pub struct Constraint {
    pub term: Term,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// A choice of the graph, and whether the call made it.
    Turn(Turn, bool),
    /// One in a callee, or in a model.
    Inner,
    /// The call did not panic here.
    Check,
    NoOverflow,
}

/// A choice of the graph that had only one side.
pub struct Refutation {
    /// How many links the run had begun.
    pub links: usize,
    /// What the other side needed, and what stood against that.
    pub needed: Term,
    pub against: Vec<Term>,
    pub constraints: Vec<Constraint>,
}

impl Machine<'_> {
    pub(super) fn branch(&mut self, test: Term) -> Outcome<bool> {
        self.fork(test, None)
    }

    /// The condition at `span`, which is worked out only if the graph needs it.
    pub(super) fn test_at(
        &mut self,
        test: Term,
        span: impl FnOnce(&Self) -> Span,
    ) -> Outcome<bool> {
        if !self.frame.is_target {
            return self.branch(test);
        }
        let span = span(self);
        let holds = self.fork(test, Some(Turn::Test(span, true)))?;
        self.take(Turn::Test(span, holds)).map(|()| holds)
    }

    pub(super) fn arm_at(&mut self, test: Term, span: impl FnOnce(&Self) -> Span) -> Outcome<bool> {
        if !self.frame.is_target {
            return self.branch(test);
        }
        let turn = Turn::Arm(span(self));
        let matches = self.fork(test, Some(turn))?;
        if matches { self.take(turn).map(|()| true) } else { Ok(false) }
    }

    fn take(&mut self, turn: Turn) -> Outcome<()> {
        if !self.walk.take(turn) && self.walk.knows(turn) {
            return beyond("its choices come in another order than its graph shows");
        }
        let most = match &self.mode {
            Mode::Proving(it) => it.last_probes,
            Mode::Following(it) => Some(it.seen.probes.len()),
        };
        if most.is_some_and(|most| self.walk.probes.len() > most) { Err(Stop::Cut) } else { Ok(()) }
    }

    fn fork(&mut self, test: Term, turn: Option<Turn>) -> Outcome<bool> {
        let constant = self.terms().value(test).map(|bits| bits == 1);
        let side = match (&self.mode, constant) {
            (Mode::Proving(_), Some(side)) => side,
            (Mode::Proving(_), None) => self.explore(test, turn.is_some()),
            (Mode::Following(it), _) => {
                let real = turn.and_then(|turn| self.real_side(it.seen, turn));
                if self.terms().is_blind(test) {
                    return real.map_or_else(|| beyond("it goes by what is not modelled"), Ok);
                }
                let side = self.model.value(&self.solver.terms, test) == 1;
                if real == Some(!side) {
                    return Err(Stop::Cut);
                }
                side
            }
        };
        if constant.is_none() {
            let cause = turn.map_or(Cause::Inner, |turn| Cause::Turn(turn, side));
            let term = self.terms().is(test, side);
            self.constraints.push(Constraint { term, cause });
        }
        Ok(side)
    }

    fn real_side(&self, seen: &Seen, turn: Turn) -> Option<bool> {
        let next = seen.probes.get(self.walk.probes.len()).copied();
        let own = self.walk.probe_after(turn);
        let Turn::Test(span, _) = turn else { return own.map(|_| own == next) };
        // At most one side has no probe of its own.
        match (own, self.walk.probe_after(Turn::Test(span, false))) {
            (Some(_), _) if own == next => Some(true),
            (_, other @ Some(_)) if other == next => Some(false),
            (own, other) => (own.is_some() != other.is_some()).then_some(own.is_none()),
        }
    }

    /// Takes the side that the model does, and leaves the other for a later run unless it is
    /// refuted. A side is dropped only on the solver's word, so a stale model loses no path.
    fn explore(&mut self, test: Term, is_turn: bool) -> bool {
        let Mode::Proving(proving) = &mut self.mode else { return true };
        proving.forks += 1;
        if let Some(&side) = proving.sides.get(proving.forks - 1) {
            return side;
        }
        let side = self.model.value(&self.solver.terms, test) == 1;
        let needed = self.terms().is(test, !side);
        let (answer, against) = self.ask(needed);
        let Mode::Proving(proving) = &mut self.mode else { return true };
        let other = [&proving.sides[..], &[!side]].concat();
        match answer {
            Answer::Sat(values) => proving.others.push((other, self.model.updated(&values))),
            Answer::Unknown => proving.others.push((other, self.model.updated(&[]))),
            Answer::Unsat if is_turn => {
                let constraints = self.constraints.iter().filter(|it| against.contains(&it.term));
                let (links, constraints) = (self.walk.links.len(), constraints.copied().collect());
                proving.refutations.push(Refutation { links, needed, against, constraints });
            }
            Answer::Unsat => {}
        }
        proving.sides.push(side);
        side
    }

    /// Whether `goal` can hold here, and what bears on that.
    fn ask(&mut self, goal: Term) -> (Answer, Vec<Term>) {
        let known = self.constraints.iter().map(|it| it.term).chain(self.axioms.iter().copied());
        let bearing = self.solver.bearing_on(goal, &Vec::from_iter(known));
        let answer = self.solver.check(bearing.clone());
        self.facts.solver_gave_up |= answer == Answer::Unknown;
        (answer, bearing[1..].to_vec())
    }

    /// The call panics unless `test` holds. A proof need not follow the panic, since a call that
    /// goes on passes all that one which panics has.
    pub(super) fn check(&mut self, test: Term, cause: Cause) -> Outcome<()> {
        if let Some(bits) = self.terms().value(test) {
            return if bits == 1 { Ok(()) } else { Err(Stop::Panic) };
        }
        let holds = self.model.value(&self.solver.terms, test) == 1;
        match self.mode {
            Mode::Proving(_) if self.first_changeable > 0 => return Ok(()),
            Mode::Following(_) if self.solver.terms.is_blind(test) => return Ok(()),
            Mode::Following(_) if !holds => {
                // Its other side is the way on, and so is worth as much as any fork's.
                let term = self.terms().not(test);
                self.constraints.push(Constraint { term, cause: Cause::Inner });
                return Err(Stop::Panic);
            }
            Mode::Proving(_) if !holds => match self.ask(test).0 {
                Answer::Sat(values) => self.model = self.model.updated(&values),
                Answer::Unsat => return Err(Stop::Panic),
                Answer::Unknown => {}
            },
            _ => {}
        }
        self.constraints.push(Constraint { term: test, cause });
        Ok(())
    }

    /// Whether the code that is running is known to panic on overflow.
    pub(super) fn is_checked(&self) -> bool {
        let (scopes, own) = (&self.program.scopes, &self.program.functions[self.function]);
        self.checks_overflow
            && scopes[self.frame.context.scope].krate == scopes[own.context.scope].krate
    }

    pub(super) fn check_overflow(&mut self, overflows: Term) -> Outcome<()> {
        if !self.is_checked() || self.terms().value(overflows) == Some(0) {
            return Ok(());
        }
        self.facts.assumed_checks = true;
        let fits = self.terms().not(overflows);
        self.check(fits, Cause::NoOverflow)
    }

    /// Ends the run as soon as a probe has shown all that it did so far.
    pub(super) fn cut(&mut self) -> Outcome<()> {
        match &mut self.mode {
            Mode::Proving(it) if self.frame.is_target => {
                it.last_probes.get_or_insert(self.walk.probes.len());
                Ok(())
            }
            _ => Err(Stop::Cut),
        }
    }

    /// A value as a condition.
    pub(super) fn as_test(&mut self, value: &Value) -> Outcome<Term> {
        Ok(match self.plain(value)? {
            Value::Bool(term) => term,
            _ => self.variable(1, true),
        })
    }
}
