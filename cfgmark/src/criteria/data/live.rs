//! Follows the calls, to find which definition was live at each use that they made.

use super::{Analysis, Pair};
use crate::criteria::budget::{Budget, Limit};
use crate::criteria::{PrefixId, Subject, Trie};
use crate::data::{Access, DefinitionId, FactId, UseId};
use cfgmark_flow::data::Predicate;
use cfgmark_flow::{ArmId, Event, Id, LinkId, Table};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// The work of one walk. The states of unrelated variables multiply, so a walk that takes more is
/// made again for each half of its definitions.
const STEPS_BEFORE_SPLIT: usize = 2_000_000;
/// The work of all the walks for one function, which bounds their memory too.
const STEPS: usize = 200_000_000;
const STEPS_PER_PREFIX: usize = 60;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Follow {
    Pairs,
    /// Also the links from each definition to its use, as long as no node comes twice.
    SimplePaths,
}

#[derive(Default)]
pub struct Seen {
    pub paths: Trie<LinkId>,
    pub pairs: FxHashSet<(Pair, PrefixId)>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    link: Option<LinkId>,
    /// Sorted.
    holding: Vec<(FactId, PrefixId)>,
    /// The p-uses that wait for an outcome.
    pending: Vec<(UseId, DefinitionId, PrefixId)>,
}

struct Walker<'a> {
    subject: &'a Subject<'a>,
    analysis: &'a Analysis,
    follow: Follow,
    /// Whether each is the only definition of its variable.
    is_sole: Table<DefinitionId, bool>,
    /// Each arm's `match`, and whether a call that comes to the arm stays there.
    cases: FxHashMap<ArmId, (Predicate, bool)>,
    seen: Seen,
    budget: Budget,
}

pub fn find(subject: &Subject, analysis: &Analysis, follow: Follow) -> Result<Seen, Limit> {
    let (usage, mut counts) = (&analysis.usage, FxHashMap::<_, usize>::default());
    let roots = usage.definitions.rows().iter().map(|it| usage.cells[it.cell].root);
    roots.clone().for_each(|root| *counts.entry(root).or_default() += 1);
    let cases = subject.operations().cases.iter().filter(|&(id, _)| {
        usage.uses.rows().iter().any(|it| it.predicate == Some(Predicate::Case(id)))
    });
    let cases = cases
        .flat_map(|(id, arms)| arms.iter().map(move |it| (it.0, (Predicate::Case(id), !it.1))));
    let mut walker = Walker {
        subject,
        analysis,
        follow,
        is_sole: roots.map(|root| counts[&root] == 1).collect(),
        cases: cases.collect(),
        seen: Seen::default(),
        budget: Budget::new(STEPS, "its calls took too many different paths to count"),
    };
    walker.walk(0..usage.definitions.len())?;
    Ok(walker.seen)
}

impl Walker<'_> {
    fn walk(&mut self, definitions: Range<usize>) -> Result<(), Limit> {
        let mut left = if definitions.len() > 1 { STEPS_BEFORE_SPLIT } else { usize::MAX };
        self.subject.calls.walk(State::default(), |state, event, _| {
            let (work, size) = (1 + state.holding.len() / 4, self.seen.paths.size());
            left = left.saturating_sub(work);
            // All states are alike from here on, which ends the walk quickly.
            if left == 0 || self.budget.spend(work).is_err() {
                return *state = State::default();
            }
            self.step(state, event, &definitions);
            let _ = self.budget.spend((self.seen.paths.size() - size) * STEPS_PER_PREFIX);
        });
        self.budget.check()?;
        if left > 0 {
            return Ok(());
        }
        let middle = definitions.start + definitions.len() / 2;
        self.walk(definitions.start..middle)?;
        self.walk(middle..definitions.end)
    }

    fn step(&mut self, state: &mut State, event: Event, definitions: &Range<usize>) {
        let Analysis { usage, facts, .. } = self.analysis;
        match event {
            Event::Begin(link) => {
                self.begin(state, link);
                if self.subject.flow.graph.links[link].from == self.subject.flow.graph.entry() {
                    usage.entry.iter().for_each(|&it| self.access(state, it, definitions));
                }
            }
            Event::Op(op) => {
                usage.of(op).iter().for_each(|&it| self.access(state, it, definitions))
            }
            Event::Condition(id, value) => {
                // What a `for` loops over is read once, and decides every lap.
                let decision =
                    &self.subject.flow.decisions[self.subject.flow.conditions[id].decision];
                let goes_on = value && decision.kind == cfgmark_flow::DecisionKind::For;
                self.decide(state, Predicate::Condition(id), event, !goes_on);
            }
            Event::Arm(arm) => {
                if let Some(&(case, stays)) = self.cases.get(&arm) {
                    self.decide(state, case, event, stays);
                }
            }
            // Anything may have been assigned on the way that the call took.
            Event::Broke if self.follow == Follow::Pairs => {
                state.holding.retain(|it| self.is_sole[facts.definition_of[it.0]]);
                state.pending.retain(|it| self.is_sole[it.1]);
            }
            Event::Broke | Event::Skipped if self.follow == Follow::SimplePaths => {
                *state = State::default()
            }
            _ => {}
        }
    }

    fn begin(&mut self, state: &mut State, link: LinkId) {
        let (links, paths) = (&self.subject.flow.graph.links, &mut self.seen.paths);
        state.holding.retain(|it| self.analysis.wanted[link].contains(it.0.index()));
        if self.follow == Follow::Pairs {
            return;
        }
        state.link = Some(link);
        state.holding.retain_mut(|(_, path)| {
            let is_simple = paths.longer(*path, link).is_some() || {
                let mut later = paths.backward(*path).filter(|it| it.0 != paths.empty());
                later.all(|it| links[it.1].from != links[link].from)
            };
            if is_simple {
                *path = paths.add(*path, [link]);
            }
            is_simple
        });
    }

    fn access(&mut self, state: &mut State, access: Access, definitions: &Range<usize>) {
        let Analysis { usage, facts, .. } = self.analysis;
        let end = |state: &mut State, cell| {
            state.holding.retain(|it| facts.ended_by[cell].binary_search(&it.0).is_err())
        };
        match access {
            Access::Use(used) => {
                let own = &usage.uses[used];
                state.pending.retain(|it| it.0 != used);
                let read = state
                    .holding
                    .iter()
                    .filter(|it| facts.read_by[own.cell].binary_search(&it.0).is_ok());
                for &(fact, path) in read {
                    let definition = facts.definition_of[fact];
                    match own.predicate {
                        Some(_) => state.pending.push((used, definition, path)),
                        None => drop(
                            self.seen
                                .pairs
                                .insert((Pair { definition, used, outcome: None }, path)),
                        ),
                    }
                }
            }
            Access::Define(id) => {
                let (definition, made) = (&usage.definitions[id], facts.made_by[id].clone());
                if definition.kind.kills() {
                    end(state, definition.cell);
                }
                if definitions.contains(&id.index()) {
                    let path = self.seen.paths.add(self.seen.paths.empty(), state.link);
                    let [from, to] = [made.start, made.end]
                        .map(|at| state.holding.partition_point(|it| it.0.index() < at));
                    state.holding.splice(from..to, made.map(|fact| (FactId::new(fact), path)));
                }
            }
            Access::Doubt(cell) => end(state, cell),
            Access::Glance(_) | Access::Through(_) | Access::Call | Access::Macro => {}
        }
    }

    fn decide(&mut self, state: &mut State, predicate: Predicate, outcome: Event, is_final: bool) {
        state.pending.retain(|&(used, definition, path)| {
            let is_own = self.analysis.usage.uses[used].predicate == Some(predicate);
            if is_own {
                self.seen.pairs.insert((Pair { definition, used, outcome: Some(outcome) }, path));
            }
            !(is_own && is_final)
        });
    }
}
