//! The paths that `cfgmark paths` offers meet their criterion, and each that it subsumes.

use super::data::with_variables;
use super::generate::MOST_CONDITIONS;
use super::machine::Run;
use super::trial::{Dress, Trial, each_trial_with};
use crate::cover::{Leads, covering_paths};
use crate::criteria::testing::{figures, letters};
use crate::criteria::{ALL, Coverage, Needs, Obligation, Status, Subgraph, Total, named};
use cfgmark_flow::*;

const SEEDS: u64 = 120;
const MOST_OBLIGATIONS: u128 = 40;

const ON_VALUES: &[&str] = &["decision", "condition", "compound", "mcdc", "mcdc-masking"];

const SUBSUMES: &[(&str, &str)] = &[
    ("prime", "branch"),
    ("branch", "decision"),
    ("decision", "statement"),
    ("edge-pair", "branch"),
    ("boundary-interior", "branch"),
    ("basis", "branch"),
    ("lcsaj", "decision"),
    ("compound", "mcdc"),
    ("mcdc", "mcdc-masking"),
    ("mcdc-masking", "condition"),
];

const SUBSUMES_IN_DATA: &[(&str, &str)] = &[
    ("all-du-paths", "all-uses"),
    ("all-uses", "all-c-some-p"),
    ("all-uses", "all-p-some-c"),
    ("all-c-some-p", "all-c-uses"),
    ("all-c-some-p", "all-defs"),
    ("all-p-some-c", "all-p-uses"),
    ("all-p-some-c", "all-defs"),
];

/// Whether a call can go on to the exit from every link that is needed, by others that are.
fn can_end(trial: &Trial) -> bool {
    let graph = &trial.flow.graph;
    let routes = Subgraph::new(graph, |it| trial.needs(it)).routes_to_exit();
    graph.links.iter().all(|(id, link)| !trial.needs(id) || routes.length(link.to).is_some())
}

/// Whether no link tells this value from the other, as under `|` and `&`.
fn is_off_path(trial: &Trial, event: Event) -> bool {
    let twin = match event {
        Event::Condition(id, value) => Event::Condition(id, !value),
        Event::Decided(id, value) => Event::Decided(id, !value),
        _ => return false,
    };
    trial.sample.reach.links_of(event) == trial.sample.reach.links_of(twin)
}

/// Calls along the covering paths, with every value of what a path leaves open.
fn cover(trial: &Trial, criterion: &str) -> Option<Vec<Run>> {
    let counted = count(trial, criterion, &[]);
    if !matches!(counted.total, Total::Exact(total) if total + counted.excused <= MOST_OBLIGATIONS)
    {
        return None;
    }
    let listed = trial.measure(criterion, &[]).listed.into_iter();
    let missing = listed.filter(|it| it.status == Status::Missing);
    let required: Vec<_> =
        missing.flat_map(|it| [it.links, it.other_links]).filter(|it| !it.is_empty()).collect();
    let reads_values =
        ON_VALUES.contains(&criterion) || named(criterion).unwrap().needs == Needs::Data;
    let is_open =
        reads_values && trial.sample.reach.events.iter().any(|&it| is_off_path(trial, it));
    let mut runs = Vec::new();
    for path in covering_paths(trial.flow, &trial.sample.reach, &required, Leads::default()) {
        for bits in 0..if is_open { 2 << MOST_CONDITIONS } else { 1 } {
            let run = trial.machine.run_along(&path, |event| match event {
                _ if !is_open || !is_off_path(trial, event) => true,
                Event::Condition(id, value) => {
                    value == (bits >> (id.index() % MOST_CONDITIONS) & 1 == 1)
                }
                Event::Decided(_, value) => value == (bits >> MOST_CONDITIONS == 1),
                _ => true,
            });
            let run = run.unwrap_or_else(|| panic!("no path {}, {}", letters(&path), trial.about));
            if !runs.contains(&run) {
                runs.push(run);
            }
        }
    }
    Some(runs)
}

fn count(trial: &Trial, criterion: &str, runs: &[Run]) -> Coverage {
    let calls: Vec<_> = runs.iter().map(|run| run.stretches.clone()).collect();
    trial.sample.measure_stretches(named(criterion).unwrap().measure, &calls, 0)
}

fn is_met(trial: &Trial, criterion: &str, runs: &[Run]) -> bool {
    let [covered, total] = figures(&count(trial, criterion, runs));
    covered == total
}

#[test]
fn the_covering_paths_meet_every_obligation_that_was_missing() {
    assert!(check_covers(Needs::Graph, |_, body| body.to_owned()) > 10 * SEEDS);
}

#[test]
fn the_covering_paths_meet_every_pair_that_was_missing() {
    assert!(check_covers(Needs::Data, with_variables) > 3 * SEEDS);
}

/// Returns how many covers it checked.
fn check_covers(needs: Needs, dress: Dress) -> u64 {
    let mut checked = 0;
    each_trial_with(SEEDS, dress, |trial| {
        // A failing `?` that is set apart is on no path, and no path tells a pattern's parts apart.
        let on_paths = ALL.iter().filter(|it| !["error-link", "pattern"].contains(&it.name));
        for criterion in on_paths.filter(|it| it.needs == needs && can_end(trial)) {
            if let Some(runs) = cover(trial, criterion.name) {
                let [asked, met] =
                    [(&[][..], Status::Missing), (&runs, Status::Covered)].map(|(runs, status)| {
                        let listed = trial.measure(criterion.name, runs).listed.into_iter();
                        // Any independent paths meet `basis`, so only their number is compared.
                        let name = |it: Obligation| {
                            (criterion.name != "basis").then(|| it.words.plain().to_owned())
                        };
                        listed.filter(|it| it.status == status).map(name).collect::<Vec<_>>()
                    });
                for name in &asked {
                    let times = |all: &[_]| all.iter().filter(|it| *it == name).count();
                    assert!(
                        times(&asked) <= times(&met),
                        "{} {name:?}, {}",
                        criterion.name,
                        trial.about
                    );
                }
                checked += 1;
            }
        }
    });
    checked
}

#[test]
fn calls_that_just_meet_a_criterion_meet_those_that_it_subsumes() {
    check_subsumption(2 * SEEDS, SUBSUMES, |_, body| body.to_owned());
}

#[test]
fn calls_that_just_meet_a_data_flow_criterion_meet_those_that_it_subsumes() {
    check_subsumption(SEEDS, SUBSUMES_IN_DATA, with_variables);
}

fn check_subsumption(seeds: u64, order: &[(&str, &str)], dress: Dress) {
    let mut checked = vec![0; order.len()];
    each_trial_with(seeds, dress, |trial| {
        let (flow, events) = (trial.flow, &trial.sample.reach.events);
        let is_plain = flow.graph.links.ids().all(|it| trial.needs(it));
        if !is_plain || flow.decisions.is_empty() || !can_end(trial) {
            return;
        }
        // `let ok = (a < b) | (c < d)` is a decision with no branch.
        let has_unbranched =
            events.iter().any(|&it| matches!(it, Event::Decided(..)) && is_off_path(trial, it));
        for (&(strong, weak), checked) in order.iter().zip(&mut checked) {
            let applies =
                !(weak == "decision" && has_unbranched) && count(trial, strong, &[]).excused == 0;
            let Some(mut runs) = applies.then(|| cover(trial, strong)).flatten() else { continue };
            for at in (0..runs.len()).rev() {
                let run = runs.remove(at);
                if !is_met(trial, strong, &runs) {
                    runs.push(run);
                }
            }
            assert!(is_met(trial, strong, &runs), "{strong}, {}", trial.about);
            assert!(is_met(trial, weak, &runs), "{strong} and {weak}, {}", trial.about);
            *checked += 1;
        }
    });
    assert!(checked.iter().all(|&it| it > seeds / 10), "{checked:?}");
}
