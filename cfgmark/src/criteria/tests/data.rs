//! The data-flow criteria, against every run that a function can make.

use super::trial::{Deeds, Standing, Trial, each_trial_with, ends};
use crate::criteria::testing::{figures, joins_up, letters};
use crate::criteria::{Obligation, Status, named};
use crate::data::{Access, Declared, DefinitionId, Kind, Types, Usage, UseId};
use cfgmark_flow::data::Predicate;
use cfgmark_flow::{DecisionKind, Event, LinkId};
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};

const SEEDS: u64 = 200;

/// Puts variables in place of the calls and conditions of a generated body.
pub fn with_variables(rng: &mut Rng, body: &str) -> String {
    let mut text = "let (mut x, mut s, mut v) = g();".to_owned();
    for word in body.split_inclusive(|it: char| !it.is_alphanumeric() && it != '\'') {
        let (name, end) = word.split_at(word.len() - 1);
        let place = ["x", "x", "s", "s.a", "s.a.b", "s.c", "v"][rng.usize(..7)];
        let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
        text += &match (stem, rng.u8(..6)) {
            ("f", 0 | 1) => format!("{place} = {name}"),
            ("f", 2) => format!("{place} += {name}"),
            ("f", 3) => format!("{place}[0] = {name}"),
            ("f", 4) => format!("g(&mut {place}); {name}"),
            ("f", _) => format!("g({place}); {name}"),
            ("r", 0..3) => format!("{place}.{name}"),
            ("c" | "n" | "o" | "m" | "items", 0..4) => format!("{name}({place})"),
            _ => name.to_owned(),
        };
        text += end;
    }
    text + "g(x, s.a, v);"
}

/// The path is empty unless paths are being told apart.
type Deed = (DefinitionId, UseId, Option<Event>, Vec<LinkId>);

/// Follows one definition, as one cell sees it.
struct Watcher<'a> {
    trial: &'a Trial<'a>,
    usage: &'a Usage,
    definition: DefinitionId,
    used: UseId,
    has_paths: bool,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    link: Option<LinkId>,
    /// The links since the definition, while it holds.
    holds: Option<Vec<LinkId>>,
    /// The same at the use, until its outcome.
    waits: Option<Vec<LinkId>>,
}

impl Watcher<'_> {
    fn watch(&self, state: &mut State, event: Event) -> Option<Deed> {
        let (flow, used) = (self.trial.flow, &self.usage.uses[self.used]);
        let deed = |outcome, path| (self.definition, self.used, outcome, path);
        match (event, used.predicate) {
            (Event::Begin(link), _) if self.has_paths => {
                let from = |it: &LinkId| flow.graph.links[*it].from;
                state.holds.take_if(|path| path[1..].iter().any(|it| from(it) == from(&link)));
                state.holds.iter_mut().for_each(|path| path.push(link));
                state.link = Some(link);
            }
            (Event::Skipped, _) if self.has_paths => *state = State::default(),
            (Event::Op(op), _) => {
                return self.operate(state, self.usage.of(op)).map(|it| deed(None, it));
            }
            (Event::Condition(id, value), Some(Predicate::Condition(own))) if id == own => {
                let is_for = flow.decisions[flow.conditions[id].decision].kind == DecisionKind::For;
                let path = if is_for && value { state.waits.clone() } else { state.waits.take() };
                return Some(deed(Some(event), path?));
            }
            (Event::Arm(arm), Some(Predicate::Case(own))) => {
                flow.data.as_ref()?.0.cases[own].iter().find(|it| it.0 == arm)?;
                return Some(deed(Some(event), state.waits.clone()?));
            }
            _ => {}
        }
        None
    }

    fn operate(&self, state: &mut State, accesses: &[Access]) -> Option<Vec<LinkId>> {
        let Usage { cells, definitions, uses, .. } = self.usage;
        let (own, read) = (&cells[definitions[self.definition].cell], &cells[uses[self.used].cell]);
        let shared = if own.contains(read) { read } else { own };
        let mut found = None;
        for &access in accesses {
            match access {
                Access::Use(id) if id == self.used && uses[id].predicate.is_some() => {
                    state.waits = state.holds.clone()
                }
                Access::Use(id) if id == self.used => found = state.holds.clone(),
                Access::Define(id) if id == self.definition => {
                    state.holds = Some(state.link.into_iter().collect())
                }
                Access::Define(id) => {
                    let is_whole = !matches!(definitions[id].kind, Kind::Element | Kind::Possible);
                    state
                        .holds
                        .take_if(|_| is_whole && cells[definitions[id].cell].contains(shared));
                }
                _ => {}
            }
        }
        found
    }
}

/// Leaves out the runs that broke, since nothing tells what they did on the way.
fn each_data_trial(mut check: impl FnMut(&Trial, &Usage)) {
    each_trial_with(SEEDS, with_variables, |trial| {
        trial.runs.retain(|run| !run.events.contains(&Event::Broke));
        let ((data, body), declared) = (trial.flow.data.as_ref().unwrap(), Declared::default());
        check(trial, &Usage::new(&Types::new(data, &declared), *body));
    });
}

fn watchers<'a>(trial: &'a Trial, usage: &'a Usage, has_paths: bool) -> Vec<Watcher<'a>> {
    let all = usage.definitions.ids().flat_map(|it| usage.uses.ids().map(move |used| (it, used)));
    let overlapping = all.filter(|&(definition, used)| {
        let [a, b] = [usage.definitions[definition].cell, usage.uses[used].cell];
        usage.cells[a].contains(&usage.cells[b]) || usage.cells[b].contains(&usage.cells[a])
    });
    overlapping
        .map(|(definition, used)| Watcher { trial, usage, definition, used, has_paths })
        .collect()
}

fn standings(trial: &Trial, usage: &Usage, has_paths: bool) -> Vec<(Deed, Standing)> {
    let each = watchers(trial, usage, has_paths).into_iter().flat_map(|watcher| {
        let deeds: Deeds<Deed> = trial.deeds(|state, event| watcher.watch(state, event));
        deeds.possible.iter().map(|it| (it.clone(), deeds.standing(it))).collect::<Vec<_>>()
    });
    each.collect()
}

type Ends = [(usize, usize); 2];

fn ends_of(usage: &Usage, definition: DefinitionId, used: UseId) -> Ends {
    [usage.definitions[definition].span, usage.uses[used].span].map(ends)
}

fn listed_ends(it: &Obligation) -> Ends {
    [it.defined.as_ref().unwrap().place.span, it.span].map(ends)
}

#[test]
fn the_pairs_are_those_that_some_run_makes() {
    let mut covered = 0;
    each_data_trial(|trial, usage| {
        let all = standings(trial, usage, false);
        for (criterion, kinds) in [
            ("all-uses", [true, true]),
            ("all-c-uses", [true, false]),
            ("all-p-uses", [false, true]),
        ] {
            let own = all.iter().filter(|it| kinds[usize::from(it.0.2.is_some())]);
            let expected = own.map(|(deed, standing)| (ends_of(usage, deed.0, deed.1), *standing));
            covered += trial.compare(criterion, expected, listed_ends).covered;
        }
        let mut best = BTreeMap::new();
        for (deed, standing) in &all {
            let known = best.entry(deed.0).or_insert(*standing);
            *known = (*known).min(*standing);
        }
        let expected = best.into_iter().map(|(id, it)| (ends(usage.definitions[id].span), it));
        trial.compare("all-defs", expected, |it| listed_ends(it)[0]);
    });
    assert!(covered > 5 * u128::from(SEEDS), "{covered}");
}

#[test]
fn the_du_paths_are_those_that_some_run_follows() {
    let mut covered = 0;
    each_data_trial(|trial, usage| {
        let counted =
            trial.sample.measure_stretches(named("all-du-paths").unwrap().measure, &[], 0);
        if figures(&counted)[1] + counted.excused > 600 {
            return;
        }
        let all = standings(trial, usage, true);
        let expected =
            all.iter().map(|(deed, standing)| (ends_of(usage, deed.0, deed.1), *standing));
        let coverage = trial.compare("all-du-paths", expected, listed_ends);
        for it in &coverage.listed {
            let is_it = |(deed, _): &(Deed, Standing)| {
                ends_of(usage, deed.0, deed.1) == listed_ends(it) && it.links.starts_with(&deed.3)
            };
            assert!(all.iter().any(is_it), "{}, {}", letters(&it.links), trial.about);
        }
        covered += coverage.covered;
    });
    assert!(covered > 3 * u128::from(SEEDS), "{covered}");
}

#[test]
fn the_path_given_for_a_pair_is_clear_and_meets_it() {
    let mut checked = 0;
    each_data_trial(|trial, usage| {
        let (watchers, reach) = (watchers(trial, usage, false), &trial.sample.reach);
        for it in
            trial.measure("all-uses", &[]).listed.iter().filter(|it| it.status == Status::Missing)
        {
            let about = format!("{} for {}, {}", letters(&it.links), it.words, trial.about);
            assert!(joins_up(&trial.flow.graph, &it.links), "{about}");
            assert!(it.links.iter().all(|&link| trial.needs(link)), "{about}");
            let own =
                watchers.iter().filter(|w| ends_of(usage, w.definition, w.used) == listed_ends(it));
            let met: BTreeSet<_> = own
                .flat_map(|watcher| {
                    let events = it.links.iter().flat_map(|&link| reach.events_on(link));
                    let mut state = State::default();
                    events.filter_map(move |&event| watcher.watch(&mut state, event))
                })
                .collect();
            assert!(!met.is_empty(), "{about}");
            checked += 1;
        }
    });
    assert!(checked > 4 * SEEDS, "{checked}");
}
