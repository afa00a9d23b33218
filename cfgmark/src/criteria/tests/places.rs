//! The criteria that ask for single events, and for counts of laps.

use super::SEEDS;
use super::trial::{Standing, Trial, each_trial, ends};
use crate::criteria::testing::{Sample, sentences};
use crate::criteria::{LapRange, Status};
use cfgmark_flow::*;
use std::collections::BTreeSet;

/// No range in a trial tells this count from larger ones.
const MANY: u64 = 10;

fn check_events(trial: &Trial, criterion: &str, place: impl Fn(Event) -> Option<Span>) {
    let deeds = trial.deeds(|(), event| place(event).map(|_| event));
    trial.compare_deeds(criterion, &deeds, |&event| place(event).unwrap());
}

#[test]
fn single_events_are_counted_as_they_are_defined() {
    each_trial(SEEDS, |trial| {
        let flow = trial.flow;
        check_events(trial, "statement", |event| match event {
            Event::Statement(id) => Some(flow.statements[id]),
            _ => None,
        });
        check_events(trial, "decision", |event| match event {
            Event::Decided(id, _) => Some(flow.decisions[id].span),
            Event::Arm(id) => Some(flow.arms[id].span),
            _ => None,
        });
        check_events(trial, "condition", |event| match event {
            Event::Condition(id, _) => Some(flow.conditions[id].span),
            _ => None,
        });
        check_events(trial, "call", |event| match event {
            Event::Call(id) => Some(flow.calls[id].span),
            _ => None,
        });
        check_events(trial, "entry-exit", |event| match event {
            Event::Begin(link) if link.index() == 0 => Some(Span::default()),
            Event::Exit(id) => Some(&flow.exits[id])
                .filter(|it| matches!(it.kind, ExitKind::Return | ExitKind::Try | ExitKind::End))
                .map(|it| it.span),
            _ => None,
        });
    });
}

#[test]
fn links_are_excused_only_if_no_call_can_do_without_a_justified_one() {
    each_trial(SEEDS, |trial| {
        let graph = &trial.flow.graph;
        let is_free =
            |it| trial.has(it) && !trial.justified.contains(&it) && !graph.links[it].unreachable;
        let mut reached = BTreeSet::new();
        trial.machine.explore(&is_free, |(), event| _ = reached.insert(event));
        let to_exit = crate::criteria::Subgraph::new(graph, is_free).routes_to_exit();
        for (id, link) in graph.links.iter().filter(|(id, _)| trial.has(*id)) {
            let is_reached = reached.contains(&Event::Begin(id));
            if !is_reached || to_exit.length(link.to).is_some() {
                assert_eq!(trial.needs(id), is_reached, "link {id}, {}", trial.about);
            }
        }
    });
}

/// `cases` gives the sets of counts that each meet one obligation.
fn check_laps(trial: &Trial, criterion: &str, cases: impl Fn(LoopId) -> BTreeSet<Vec<u64>>) {
    let mut expected = Vec::new();
    let entered = trial.deeds(|(), event| Some(event)).possible;
    for (id, own) in trial.flow.loops.iter() {
        let counts = trial.deeds(|laps: &mut Option<u64>, event| {
            match event {
                Event::LoopEnter(it) if it == id => *laps = Some(0),
                Event::Lap(it) if it == id => *laps = laps.map(|laps| MANY.min(laps + 1)),
                Event::LoopLeave(it) if it == id => return laps.take(),
                Event::Broke => *laps = None,
                _ => {}
            }
            None
        });
        let mut needed = counts.needed;
        needed.retain(|&laps| {
            let ends_early = |items| own.early_exits > 0 && (1..items).contains(&laps);
            own.literal_laps.is_none_or(|items| laps == items || ends_early(items))
        });
        for case in cases(id).iter().filter(|_| entered.contains(&Event::LoopEnter(id))) {
            let meets = |counts: &BTreeSet<u64>| case.iter().any(|it| counts.contains(it));
            let standing = Standing::new(meets(&counts.seen), meets(&needed));
            expected.push((ends(own.head_span), standing));
        }
    }
    trial.compare(criterion, expected, |it| ends(it.span));
}

fn range_cases(range: &LapRange) -> BTreeSet<Vec<u64>> {
    let is_within = |it: &u64| *it >= range.min && *it <= range.max.unwrap_or(MANY);
    let allowed: Vec<_> =
        (0..=MANY).filter(is_within).filter(|it| !range.excluded.contains(it)).collect();
    let mut cases = BTreeSet::new();
    for part in allowed.chunk_by(|a, b| a + 1 == *b) {
        let (min, max) = (part[0], part[part.len() - 1]);
        let is_named = |&it: &u64| it <= 2 || it <= min + 1 || (max < MANY && it + 1 >= max);
        let (named, typical): (Vec<u64>, Vec<u64>) = part.iter().copied().partition(is_named);
        cases.extend(named.into_iter().map(|it| vec![it]));
        cases.extend(Some(typical).filter(|it| !it.is_empty()));
    }
    cases
}

#[test]
fn laps_are_counted_as_they_are_defined() {
    let mut long_repeats = 0;
    each_trial(SEEDS, |trial| {
        let loops = &trial.flow.loops;
        check_laps(trial, "loop-boundary", |id| {
            let zero = (loops[id].kind != LoopKind::Loop).then(|| vec![0]);
            zero.into_iter().chain([vec![1], (2..=MANY).collect()]).collect()
        });
        check_laps(trial, "loop-range", |id| {
            let given = trial.sample.settings.ranges.iter().find(|it| it.0 == id);
            let literal = loops[id].literal_laps.map(|items| LapRange {
                min: if loops[id].early_exits == 0 { items } else { 1 },
                max: Some(items),
                excluded: BTreeSet::new(),
            });
            given.map(|it| &it.1).or(literal.as_ref()).map(range_cases).unwrap_or_default()
        });
        let stretches = trial.runs.iter().flat_map(|run| &run.stretches);
        long_repeats += stretches.filter(|it| it.1 > 2).count();
    });
    assert!(long_repeats as u64 > SEEDS / 3);
}

#[test]
fn a_loop_over_a_literal_is_asked_only_for_counts_that_it_can_make() {
    let wanted = |body: &str| {
        let measure = crate::criteria::named("loop-boundary").unwrap().measure;
        sentences(&Sample::new(body).measure_stretches(measure, &[], 10), &Status::Missing)
    };
    assert_eq!(wanted("for i in 0..8 { a(); }"), ["`for i in 0..8` makes 2 or more laps"]);
    assert_eq!(wanted("for i in [x] { a(); }"), ["`for i in [x]` makes 1 lap"]);
    assert_eq!(wanted("for i in 0..8 { a()?; }").len(), 2);
}
