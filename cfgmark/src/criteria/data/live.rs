//! Follows the calls, to find which definition was live at each use that they made.

use super::{Analysis, Pair};
use crate::criteria::budget::{Budget, Limit};
use crate::criteria::{PrefixId, Subject, Trie};
use crate::data::{Access, DefinitionId, FactId, Kind, UseId};
use cfgmark_flow::data::{Predicate, VariableId};
use cfgmark_flow::{ArmId, DecisionKind, Event, Id, LinkId, Span};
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
    /// The definition of each variable that has just one. Every use sees it, so no state holds it.
    soles: FxHashMap<VariableId, DefinitionId>,
    /// The variables that code out of sight could give a new value.
    changeable: FxHashSet<VariableId>,
    /// Each arm's `match`, and whether a call that comes to the arm stays there.
    cases: FxHashMap<ArmId, (Predicate, bool)>,
    /// A guard ran twice, so a call can come back to uses that no link leads to.
    goes_back: bool,
    seen: Seen,
    budget: Budget,
}

pub fn find(subject: &Subject, analysis: &Analysis, follow: Follow) -> Result<Seen, Limit> {
    let (usage, flow) = (&analysis.usage, subject.flow);
    let doubts = analysis.course.visits.rows().iter().flatten().filter_map(|it| match it.access {
        Access::Doubt(cell) => Some(usage.cells[cell].root),
        _ => None,
    });
    let mut changeable: FxHashSet<_> = doubts.collect();
    let mut soles: FxHashMap<_, _> = changeable.iter().map(|&root| (root, None)).collect();
    for (id, definition) in usage.definitions.iter() {
        let root = usage.cells[definition.cell].root;
        let sole = soles.entry(root).and_modify(|it| *it = None).or_insert(Some(id));
        let is_again = match definition.kind {
            Kind::Assignment => true,
            Kind::Binding => {
                sole.is_none()
                    || flow.loops.rows().iter().any(|it| it.span.contains(definition.span))
            }
            _ => false,
        };
        changeable.extend(is_again.then_some(root));
    }
    let soles = soles.into_iter().filter_map(|(root, id)| Some((root, id?)));
    let cases = subject.operations().cases.iter();
    let cases = cases
        .flat_map(|(id, arms)| arms.iter().map(move |it| (it.0, (Predicate::Case(id), !it.1))));
    let mut walker = Walker {
        subject,
        analysis,
        follow,
        soles: soles.filter(|_| follow == Follow::Pairs).collect(),
        changeable,
        cases: cases.collect(),
        goes_back: follow == Follow::Pairs && subject.saw(Event::Skipped),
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
                let predicate = Predicate::Condition(id);
                self.decide(state, predicate, event, !(value && self.is_for(predicate)));
            }
            Event::Arm(arm) => {
                if let Some(&(case, stays)) = self.cases.get(&arm) {
                    self.decide(state, case, event, stays);
                }
            }
            // A call that comes here again has left the predicate that it was in.
            Event::Statement(id) if !state.pending.is_empty() => {
                let statement = self.subject.flow.statements[id];
                state.pending.retain(|it| !statement.contains(self.place_of(it.0)));
            }
            // Anything may have been assigned on the way that the call took.
            Event::Broke if self.follow == Follow::Pairs => {
                state.holding.retain(|it| {
                    let cell = usage.definitions[facts.definition_of[it.0]].cell;
                    !self.changeable.contains(&usage.cells[cell].root)
                });
                state
                    .pending
                    .retain(|it| usage.uses[it.0].predicate.is_some_and(|it| self.is_for(it)));
            }
            Event::Broke | Event::Skipped if self.follow == Follow::SimplePaths => {
                *state = State::default()
            }
            _ => {}
        }
    }

    /// What a `for` loops over is read once, and decides every lap.
    fn is_for(&self, predicate: Predicate) -> bool {
        let flow = self.subject.flow;
        matches!(predicate, Predicate::Condition(id)
            if flow.decisions[flow.conditions[id].decision].kind == DecisionKind::For)
    }

    /// Where the predicate of a p-use is.
    fn place_of(&self, used: UseId) -> Span {
        let (flow, used) = (self.subject.flow, &self.analysis.usage.uses[used]);
        match used.predicate {
            Some(Predicate::Condition(id)) => flow.conditions[id].span,
            Some(Predicate::Case(id)) => flow.arms[self.subject.operations().cases[id][0].0].span,
            None => used.span,
        }
    }

    fn begin(&mut self, state: &mut State, link: LinkId) {
        let (links, paths) = (&self.subject.flow.graph.links, &mut self.seen.paths);
        state
            .holding
            .retain(|it| self.goes_back || self.analysis.wanted[link].contains(it.0.index()));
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
                let sole = self.soles.get(&usage.cells[own.cell].root);
                let read = state.holding.iter();
                let read = read.filter(|it| facts.read_by[own.cell].binary_search(&it.0).is_ok());
                let read = read.map(|&(fact, path)| (facts.definition_of[fact], path));
                for (definition, path) in read.chain(sole.map(|&it| (it, self.seen.paths.empty())))
                {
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
                let is_sole = self.soles.contains_key(&usage.cells[definition.cell].root);
                if definitions.contains(&id.index()) && !is_sole {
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
