//! Generated functions run on all their inputs, and note each statement as they come to it.

use super::generate::{Generator, ITEMS};
use super::*;
use cfgmark_flow::{StatementId, Then};
use std::collections::BTreeSet;

/// The statements of a call, and whether it returned.
type Trace = (Vec<usize>, bool);

const MAIN: &str = "
static mut TRACE: Vec<usize> = Vec::new();
fn note(at: usize) { unsafe { TRACE.push(at) } }
fn main() {
    std::panic::set_hook(Box::new(|_| ()));
    for (number, function) in FUNCTIONS.iter().enumerate() {
        let mut seen = std::collections::HashSet::new();
        for a in 0..=u8::MAX { for b in i8::MIN..=i8::MAX {
            let returned = std::panic::catch_unwind(|| function(a, b)).is_ok();
            seen.insert((unsafe { std::mem::take(&mut TRACE) }, returned));
        } }
        for (trace, returned) in seen { println!(\"{number} {} {trace:?}\", returned as u8); }
    }
}";

fn is_noted(subject: &Subject, flow: &Flow, id: StatementId) -> bool {
    subject.source.text()[..flow.statements[id].start].trim_end().ends_with(['{', ';', '}'])
}

fn real_traces(subject: &Subject, names: &[String], checks_overflow: bool) -> Vec<BTreeSet<Trace>> {
    let mut notes = Vec::new();
    for flow in names.iter().map(|it| subject.flow(it)) {
        notes.extend(
            flow.statements
                .iter()
                .filter(|it| is_noted(subject, flow, it.0))
                .map(|(id, span)| (span.start, id.index())),
        );
    }
    notes.sort_unstable();
    let mut code = subject.source.text().to_owned();
    notes.into_iter().rev().for_each(|(at, id)| code.insert_str(at, &format!("note({id});")));
    code +=
        &format!("const FUNCTIONS: &[fn(u8, i8) -> Option<u8>] = &[{}]; {MAIN}", names.join(","));
    let mut all = vec![BTreeSet::new(); names.len()];
    for line in output_of(&code, checks_overflow).lines() {
        let numbers = Vec::from_iter(
            line.split(|it: char| !it.is_ascii_digit()).filter_map(|it| it.parse::<usize>().ok()),
        );
        all[numbers[0]].insert((numbers[2..].to_vec(), numbers[1] == 1));
    }
    all
}

/// Returns how many explorations finished.
fn check(seeds: std::ops::Range<u64>, has_loops: bool, checks_overflow: bool) -> usize {
    let functions = Vec::from_iter(seeds.clone().map(|it| Generator::function(it, has_loops)));
    let (subject, names) = (
        Subject::new(ITEMS.to_owned() + &functions.concat()),
        Vec::from_iter(seeds.map(|it| format!("f{it}"))),
    );
    let close = Level { exact_laps: 8, loose_laps: 2, follows_calls: true, merges: false };
    let levels = [
        close,
        Level { exact_laps: 0, follows_calls: false, ..close },
        Level { exact_laps: 0, loose_laps: 1, merges: true, ..close },
    ];
    let mut finished = 0;
    for ((name, text), real) in
        names.iter().zip(&functions).zip(real_traces(&subject, &names, checks_overflow))
    {
        let (flow, decoder) = (subject.flow(name), Decoder::new(subject.flow(name)));
        for level in levels {
            let exploration = match subject.explore(name, level, checks_overflow) {
                Ok(exploration) => exploration,
                Err(Obstacle::TooManyPaths) => continue,
                Err(obstacle) => panic!("{obstacle:?} in {text}"),
            };
            finished += 1;
            let trace = |run: &Run| {
                let statements =
                    events(flow, &decoder, run).into_iter().filter_map(|it| match it {
                        Event::Statement(id) if is_noted(&subject, flow, id) => Some(id.index()),
                        _ => None,
                    });
                (statements.collect(), run.ending == Then::Left)
            };
            let possible: BTreeSet<Trace> = exploration.runs.iter().map(trace).collect();
            let width = if level.merges { 1 } else { 2 };
            let parts = BTreeSet::from_iter(possible.iter().flat_map(|it| it.0.windows(width)));
            for (statements, returned) in &real {
                assert!(
                    statements.windows(width).all(|it| parts.contains(it)),
                    "{statements:?} at {level:?} in {text}"
                );
                let is_whole = level.merges || exploration.has_loose_laps || !returned;
                assert!(
                    is_whole || possible.contains(&(statements.clone(), true)),
                    "{statements:?} at {level:?} in {text}"
                );
            }
            if level.exact_laps == close.exact_laps && !exploration.has_loose_laps {
                let invented = possible.iter().find(|it| it.1 && !real.contains(it));
                assert_eq!(invented, None, "{text}");
            }
        }
    }
    finished
}

/// `SEEDS=500` makes a longer run.
fn seeds(first: u64) -> std::ops::Range<u64> {
    first..first + std::env::var("SEEDS").map_or(12, |it| it.parse().unwrap())
}

#[test]
fn without_loops_the_machine_allows_just_the_paths_that_some_input_takes() {
    with_stack(|| assert!(check(seeds(0), false, true) + check(seeds(10_000), false, false) >= 70));
}

#[test]
fn with_loops_it_allows_all_that_some_input_does() {
    with_stack(|| {
        assert!(check(seeds(20_000), true, true) + check(seeds(30_000), true, false) >= 55)
    });
}
