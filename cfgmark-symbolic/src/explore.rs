//! Follows every way through a function that cannot be ruled out.

use crate::machine::{Arrivals, Cause, Machine, Mode, Proving, Refutation, Stop};
use crate::solver::Model;
use crate::{Effort, Engine, STEPS_PER_EFFORT};
use cfgmark_flow::{LinkId, ProbeId, Then, Turn};
use std::collections::BTreeSet;

/// How many refutations of one choice are looked into for its reason.
const MOST_EXPLAINED: usize = 6;

/// How closely to follow the code. A looser level has fewer runs, and rules out less.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    /// How many laps of a loop are followed as they are, after those that had no fork.
    pub exact_laps: usize,
    /// How many laps after them stand for any others. Each begins with all that the loop changes
    /// arbitrary, so any so many laps of a real call, in order, are those of some run.
    pub loose_laps: usize,
    pub follows_calls: bool,
    /// Only one way through each statement goes on. Every choice is still made by some run that
    /// can make it, but not every path.
    pub merges: bool,
}

pub struct Exploration {
    pub runs: Vec<Run>,
    /// Some run counted on overflow to panic.
    pub assumes_checks: bool,
    pub has_loose_laps: bool,
    /// Some choice was taken to be open only because the solver's budget ran out.
    pub solver_gave_up: bool,
    /// The calls and macros whose results were taken as arbitrary.
    pub unmodelled: Vec<String>,
}

/// One way that a call may go.
pub struct Run {
    pub probes: Vec<ProbeId>,
    pub ending: Then,
    pub links: Vec<LinkId>,
    refutations: Vec<Refutation>,
}

#[derive(Debug)]
pub enum Obstacle {
    TooManyPaths,
    Unmodelled(String),
}

impl Engine<'_> {
    pub fn explore(
        &mut self,
        level: Level,
        checks_overflow: bool,
        budget: Effort,
        is_out_of_time: &dyn Fn() -> bool,
    ) -> Result<Exploration, Obstacle> {
        let refuse = |reason: &str| Err(Obstacle::Unmodelled(reason.to_owned()));
        if !self.program.functions[self.function].is_as_written {
            return refuse("an attribute may change what it does");
        }
        if self.program.is_partial() {
            return refuse("a file of its crate has syntax that cfgmark cannot read");
        }
        let limit = self.solver.spent + budget;
        'afresh: loop {
            self.facts.begin_round();
            let (mut runs, mut arrivals) = (Vec::new(), Arrivals::default());
            let mut open = vec![(Vec::new(), Model::default())];
            while let Some((sides, model)) = open.pop() {
                if self.solver.spent > limit || is_out_of_time() {
                    return Err(Obstacle::TooManyPaths);
                }
                let (forks, others, refutations, last_probes) = Default::default();
                let arrivals = &mut arrivals;
                let proving =
                    Proving { level, sides, forks, others, refutations, arrivals, last_probes };
                let mut machine =
                    Machine::new(self.setting(checks_overflow), Mode::Proving(proving), model);
                let result = machine.run();
                let Machine { mode: Mode::Proving(proving), walk, steps, .. } = machine else {
                    unreachable!("a machine keeps its mode")
                };
                let ending = match result {
                    Ok(()) if walk.has_ended() => Ok(Then::Left),
                    Err(Stop::Panic) => Ok(Then::Panicked),
                    Err(Stop::Cut) => Ok(Then::Nothing),
                    Err(Stop::Beyond(reason)) => Err(reason),
                    _ => Err("its choices come in another order than its graph shows".to_owned()),
                };
                let (probes, links, refutations) = (walk.probes, walk.links, proving.refutations);
                open.extend(proving.others);
                self.solver.spent += 1 + steps / STEPS_PER_EFFORT;
                if self.facts.are_new {
                    continue 'afresh;
                }
                runs.push(Run {
                    probes,
                    ending: ending.map_err(Obstacle::Unmodelled)?,
                    links,
                    refutations,
                });
            }
            let facts = &self.facts;
            if facts.has_pointer || (facts.has_unsafe && facts.has_escape) {
                return refuse("it may write through a raw pointer, which cfgmark cannot follow");
            }
            return Ok(Exploration {
                runs,
                assumes_checks: facts.assumed_checks,
                has_loose_laps: facts.has_loose_laps,
                solver_gave_up: facts.solver_gave_up,
                unmodelled: facts.unmodelled.clone(),
            });
        }
    }

    /// The choices that rule out a run of links, each with whether it is made. The last is the one
    /// that cannot be. Nothing if some call may begin all the links.
    pub fn conflict(
        &mut self,
        exploration: &Exploration,
        path: &[LinkId],
    ) -> Option<Vec<(Turn, bool)>> {
        let (runs, links) = (&exploration.runs, &self.flow.graph.links);
        let is_taken = |part: &[LinkId]| {
            runs.iter().any(|run| run.links.windows(part.len()).any(|it| it == part))
        };
        let at = (0..path.len()).find(|&at| !is_taken(&path[..=at]))?;
        let turn_of =
            |link: LinkId| links[link].outcome.as_ref().and_then(Turn::of).map(|it| (it, true));
        let is_there = |so_far: &[LinkId]| {
            so_far.ends_with(&path[..at])
                && so_far.last().is_some_and(|&it| links[it].to == links[path[at]].from)
        };

        let refutations = runs
            .iter()
            .flat_map(|run| run.refutations.iter().filter(|it| is_there(&run.links[..it.links])));
        let (mut found, mut is_explained) = (BTreeSet::new(), false);
        for Refutation { needed, against, constraints, .. } in refutations.take(MOST_EXPLAINED) {
            let cause = |term| constraints.iter().find(|it| it.term == term).map(|it| it.cause);
            let (choices, mut sure): (Vec<_>, Vec<_>) =
                against.iter().partition(|&&it| matches!(cause(it), Some(Cause::Turn(..))));
            sure.push(*needed);
            let core = self.solver.core(&sure, choices);
            is_explained |=
                !core.is_empty() || sure.iter().all(|&it| cause(it) != Some(Cause::Inner));
            found.extend(core.into_iter().filter_map(|it| match cause(it)? {
                Cause::Turn(Turn::Test(span, _), side) => Some((Turn::Test(span, side), true)),
                Cause::Turn(arm, side) => Some((arm, side)),
                _ => None,
            }));
        }
        // The value that decides was set on the way, so the choices that led there are to blame.
        if !is_explained {
            let mut kept = path[..=at].to_vec();
            for link in &path[..at] {
                let fewer =
                    Vec::from_iter(kept.iter().copied().filter(|it| it != link || *it == path[at]));
                if !runs.iter().any(|run| is_subsequence(&fewer, &run.links)) {
                    kept = fewer;
                }
            }
            kept.pop();
            if at == 0 {
                kept = always_before(runs, is_there);
            }
            found.extend(kept.into_iter().filter_map(turn_of));
        }
        let last = turn_of(path[at]);
        let mut found = Vec::from_iter(found.into_iter().filter(|&it| Some(it) != last));
        found.sort_by_key(|it| it.0.span());
        found.extend(last);
        Some(found)
    }
}

fn is_subsequence(part: &[LinkId], whole: &[LinkId]) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|link| rest.any(|it| it == link))
}

/// The links that every run has taken by the time that it `is_there`.
fn always_before(runs: &[Run], is_there: impl Fn(&[LinkId]) -> bool) -> Vec<LinkId> {
    let mut ways = runs.iter().filter_map(|run| {
        (1..=run.links.len()).map(|end| &run.links[..end]).find(|it| is_there(it))
    });
    let mut common = ways.next().unwrap_or_default().to_vec();
    ways.for_each(|way| common.retain(|it| way.contains(it)));
    common
}
