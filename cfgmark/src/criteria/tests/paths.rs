//! The criteria that ask for paths, from lists of all the paths.

use super::SEEDS;
use super::trial::{Standing, Trial, each_trial};
use crate::criteria::testing::{contains, letters};
use cfgmark_flow::*;
use std::collections::BTreeMap;

/// A function with more beginnings of paths than this takes too long to list.
const MOST_STEPS: usize = 5000;

type Path = Vec<LinkId>;

/// The runs of links that a call took from end to end. The first starts at the entry.
fn whole_runs(events: &[Event]) -> Vec<Path> {
    let (mut runs, mut begun) = (vec![Vec::new()], None);
    for (at, &event) in events.iter().enumerate() {
        match event {
            Event::Begin(link) => begun = Some(link),
            Event::End(link)
                if begun == Some(link) && events.get(at + 1) != Some(&Event::Skipped) =>
            {
                runs.last_mut().unwrap().push(link)
            }
            Event::Broke | Event::Skipped => {
                begun = None;
                runs.push(Vec::new());
            }
            _ => {}
        }
    }
    runs
}

fn check_paths(trial: &Trial, criterion: &str, paths: &[Path]) {
    let runs: Vec<Path> = trial.runs.iter().flat_map(|run| whole_runs(&run.events)).collect();
    let expected = paths.iter().map(|path| {
        let is_covered = runs.iter().any(|run| contains(run, path));
        (path.clone(), Standing::new(is_covered, path.iter().all(|&it| trial.needs(it))))
    });
    let expected = expected.map(|(path, standing)| (letters(&path), standing));
    trial.compare(criterion, expected, |it| letters(&it.links));
}

/// `judge` says whether a path from the entry is whole, or nothing if it must be given up.
fn from_entry(trial: &Trial, judge: impl Fn(&[NodeId]) -> Option<bool>) -> Option<Vec<Path>> {
    let graph = &trial.flow.graph;
    let (mut open, mut whole) = (vec![(vec![graph.entry()], Vec::new())], Vec::new());
    let mut steps = 0..MOST_STEPS;
    while let Some((nodes, path)) = open.pop() {
        steps.next()?;
        match judge(&nodes) {
            Some(true) => whole.push(path),
            Some(false) => {
                let out = graph.nodes[nodes[nodes.len() - 1]].out.iter();
                open.extend(out.filter(|&&it| trial.has(it)).map(|&it| {
                    ([&nodes[..], &[graph.links[it].to]].concat(), [&path[..], &[it]].concat())
                }));
            }
            None => {}
        }
    }
    Some(whole)
}

#[test]
fn boundary_interior_asks_for_each_path_to_the_exit_or_a_repeat() {
    each_trial(SEEDS, |trial| {
        let paths = from_entry(trial, |nodes| {
            let (last, before) = nodes.split_last()?;
            Some(*last == trial.flow.graph.exit() || before.contains(last))
        });
        check_paths(trial, "boundary-interior", &paths.unwrap());
    });
}

#[test]
fn path_asks_for_each_path_within_the_bound_on_laps() {
    let mut checked = 0;
    each_trial(SEEDS, |trial| {
        let paths = from_entry(trial, |nodes| {
            // Going round a loop wipes out the counts of all that the lap passed.
            let mut simple = Vec::<(NodeId, u32)>::new();
            for &node in nodes {
                let earlier = simple.iter().position(|it| it.0 == node);
                let laps = earlier.map_or(0, |at| simple.split_off(at)[0].1 + 1);
                simple.push((node, laps));
            }
            let (last, laps) = simple.pop()?;
            (laps <= trial.sample.settings.laps).then_some(last == trial.flow.graph.exit())
        });
        if let Some(paths) = paths {
            check_paths(trial, "path", &paths);
            checked += 1;
        }
    });
    assert!(checked > SEEDS * 3 / 4);
}

#[test]
fn edge_pair_asks_for_each_path_of_two_edges_between_blocks() {
    each_trial(SEEDS, |trial| {
        let graph = &trial.flow.graph;
        let (blocks, edges) = crate::criteria::testing::merged_blocks(graph, |it| trial.has(it));
        let mut longest: Vec<Vec<usize>> =
            (0..blocks.len()).filter(|&at| !blocks[at].is_empty()).map(|at| vec![at]).collect();
        let single: Vec<_> = edges.iter().map(|&(from, to)| vec![from, to]).collect();
        let onward = |(from, by): (usize, usize)| {
            edges.iter().filter(move |it| it.0 == by).map(move |it| vec![from, by, it.1])
        };
        for paths in [single, edges.iter().copied().flat_map(onward).collect()] {
            if !paths.is_empty() {
                longest = paths;
            }
        }
        let links = |path: &Vec<usize>| path.iter().flat_map(|&at| blocks[at].clone()).collect();
        check_paths(trial, "edge-pair", &longest.iter().map(links).collect::<Vec<_>>());
    });
}

/// The statements and choices, each by its place in the text. The exit comes after them all.
fn code_in_text_order(trial: &Trial) -> BTreeMap<Event, (usize, Span)> {
    let (flow, mut code) = (trial.flow, Vec::new());
    // `while` and `loop` run nothing before their heads.
    let is_bare = |span: Span| {
        flow.loops.rows().iter().any(|it| it.kind != LoopKind::For && it.span.start == span.start)
    };
    for &event in flow.events_by_link().rows().iter().flatten() {
        if let Event::Statement(id) = event
            && !is_bare(flow.statements[id])
        {
            code.push((flow.statements[id].start, flow.statements[id], vec![event]));
        }
    }
    for node in flow.graph.nodes.rows() {
        let out: Vec<_> = node.out.iter().copied().filter(|&it| trial.has(it)).collect();
        if let [first, _, ..] = out[..] {
            let span = flow.graph.links[first].outcome.as_ref().unwrap().span;
            let at = if node.kind == NodeKind::Case { span.start } else { span.end };
            code.push((at - 1, node.span, out.into_iter().map(Event::Begin).collect()));
        }
    }
    code.sort_by_key(|it| it.0);
    let places = code.into_iter().enumerate();
    places
        .flat_map(|(at, (_, span, all))| all.into_iter().map(move |it| (it, (at, span))))
        .collect()
}

#[test]
fn lcsaj_asks_for_each_run_in_text_order_with_its_jump() {
    #[derive(Clone, Default, PartialEq, Eq, Hash)]
    struct Progress {
        is_under_way: bool,
        start: Option<usize>,
        last: Option<Event>,
    }
    each_trial(SEEDS, |trial| {
        let code = code_in_text_order(trial);
        let place = |event| match event {
            Event::Exit(_) => Some(usize::MAX),
            _ => code.get(&event).map(|it| it.0),
        };
        let steps = trial.deeds(|last: &mut Option<Event>, event| {
            let here = place(event)?;
            last.replace(event).filter(|&it| place(it) == here.checked_sub(1))
        });
        // Where several outcomes lead to the next code, all but the first jump over the others.
        let falls = |event: Event| {
            steps.possible.iter().find(|&&it| place(it) == place(event)) == Some(&event)
        };
        let deeds = trial.deeds(|now: &mut Progress, event| {
            let is_apart = matches!(event, Event::Begin(link) if !trial.has(link));
            if is_apart || matches!(event, Event::Broke | Event::Skipped) {
                *now = Progress { is_under_way: true, start: None, last: None };
            }
            let here = place(event)?;
            if !std::mem::replace(&mut now.is_under_way, true) {
                now.start = Some(here);
            }
            let jump = now.last.replace(event).filter(|&last| !falls(last))?;
            Some((now.start.replace(here)?, jump, here))
        });
        trial.compare_deeds("lcsaj", &deeds, |(_, jump, _)| code[jump].1);
    });
}
