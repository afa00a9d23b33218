use super::*;
use crate::criteria::Status;
use crate::criteria::testing::*;
use cfgmark_flow::{Event, Graph, Id, NodeId};
use fastrand::Rng;
use std::collections::BTreeSet;

/// The simple paths and the prime paths of a plain graph, straight from their definitions.
fn brute_force(edges: &[(usize, usize)]) -> (usize, Vec<Vec<usize>>) {
    let nodes: BTreeSet<usize> = edges.iter().flat_map(|&(from, to)| [from, to]).collect();
    let mut simple: Vec<Vec<usize>> = nodes.into_iter().map(|node| vec![node]).collect();
    let mut done = 0;
    while let Some(path) = simple.get(done).cloned() {
        done += 1;
        let last = path[path.len() - 1];
        if path.len() == 1 || path[0] != last {
            let next = edges.iter().filter(|(from, to)| *from == last && !path[1..].contains(to));
            simple.extend(next.map(|&(_, to)| [&path[..], &[to]].concat()));
        }
    }
    let inner: BTreeSet<&[usize]> =
        simple.iter().flat_map(|path| [&path[1..], &path[..path.len() - 1]]).collect();
    (simple.len(), simple.iter().filter(|path| !inner.contains(&path[..])).cloned().collect())
}

/// The links of each prime path.
fn brute_force_links(graph: &Graph) -> Vec<Vec<LinkId>> {
    let (blocks, edges) = merged_blocks(graph, |_| true);
    let mut primes = brute_force(&edges).1;
    let alone = |at: &usize| edges.iter().all(|edge| edge.0 != *at && edge.1 != *at);
    let straight = (0..blocks.len()).filter(|&at| !blocks[at].is_empty()).filter(alone);
    primes.extend(straight.map(|at| vec![at]));
    primes.iter().map(|path| path.iter().flat_map(|&at| blocks[at].clone()).collect()).collect()
}

/// Counts the prime paths of a graph whose nodes are blocks already.
fn count_on_blocks(edges: &[(usize, usize)]) -> u128 {
    let graph = graph(1, &[]);
    let mut view = BlockView::new(&Subgraph::new(&graph, |_| true));
    let count = edges.iter().map(|&(from, to)| from.max(to) + 1).max().unwrap();
    view.blocks = (0..count).map(|_| Default::default()).collect();
    for (from, to) in edges.iter().map(|&(from, to)| (BlockId::new(from), BlockId::new(to))) {
        view.blocks[from].next.push(to);
        view.blocks[to].previous.push(from);
    }
    Primes::new(&view, |_| false).unwrap().all
}

#[test]
fn the_published_graphs_have_their_figures() {
    let book = [(0, 1), (0, 4), (1, 2), (1, 5), (2, 3), (3, 1), (4, 4), (4, 6), (5, 6)];
    let (simple, primes) = brute_force(&book);
    assert_eq!((simple, primes.len(), count_on_blocks(&book)), (32, 8, 8));
    let from = [0, 1, 2, 2, 3, 4, 4, 5, 6, 6, 7, 8, 9];
    let to = [1, 2, 3, 4, 10, 5, 6, 7, 8, 9, 2, 10, 7];
    let search: Vec<_> = from.into_iter().zip(to).collect();
    assert_eq!((brute_force(&search).1.len(), count_on_blocks(&search)), (19, 19));
}

/// The events of a call that breaks and skips, and the runs of links that it took whole.
fn random_call(rng: &mut Rng, graph: &Graph) -> (Vec<Event>, Vec<Vec<LinkId>>) {
    let (mut events, mut whole, mut start) = (Vec::new(), Vec::new(), graph.entry());
    loop {
        let length = rng.usize(1..14);
        let mut run = random_run(rng, graph, start, length);
        events.extend(run.iter().flat_map(|&link| [Event::Begin(link), Event::End(link)]));
        let ending = rng.u8(..4);
        if ending < 2 && run.pop().is_some() {
            if ending == 0 {
                events.pop();
            }
            events.push([Event::Broke, Event::Skipped][usize::from(ending)]);
        }
        whole.push(run);
        if ending >= 2 {
            return (events, whole);
        }
        start = NodeId::new(rng.usize(..graph.nodes.len()));
    }
}

#[test]
fn counts_and_lists_agree_with_brute_force() {
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let graph = random_graph(rng);
        let excused = random_links(rng, &graph);
        let built = Subgraph::new(&graph, |_| true);
        let view = BlockView::new(&built);
        let is_ring = |it: BlockId| view.blocks[it].previous == [it];
        if view.blocks.ids().any(is_ring) {
            // Where the block of a ring starts is arbitrary, and no function has one.
            continue;
        }
        let (mut tours, mut runs) = (Tours::new(&view), Vec::new());
        for _ in 0..rng.usize(..4) {
            let (events, whole) = random_call(rng, &graph);
            view.walk_events(events, |window, block| tours.pass(window, block));
            runs.extend(whole);
        }

        let is_excused = |path: &[LinkId]| path.iter().any(|link| excused.contains(link));
        let mut expected: Vec<_> = (brute_force_links(&graph).into_iter())
            .map(|path| (runs.iter().any(|run| contains(run, &path)), path))
            .collect();
        let covered = expected.iter().filter(|(ran, _)| *ran).count() as u128;
        let left_out = expected.iter().filter(|(ran, it)| !ran && is_excused(it)).count() as u128;
        let primes = Primes::new(&view, |link| excused.contains(&link)).unwrap();
        let coverage = primes.count(&tours).unwrap();
        assert_eq!(figures(&coverage), [covered, expected.len() as u128 - left_out], "seed {seed}");
        assert_eq!(coverage.excused, left_out, "seed {seed}");

        let listed = primes.list(&built, &tours, usize::MAX);
        let mut listed: Vec<_> = listed.iter().map(|(it, ran)| (*ran, view.links(it))).collect();
        let untoured = listed.iter().filter(|(ran, _)| !ran);
        let ranks = untoured.map(|(_, path)| (is_excused(path), Cost::of(&built, path)));
        assert!(ranks.is_sorted(), "seed {seed}");
        listed.sort();
        expected.sort();
        assert_eq!(listed, expected, "seed {seed}");
    }
}

#[test]
fn the_textbook_figures_come_out() {
    let check = |body: &str, calls: &[&str]| figures(&Sample::new(body).measure(measure, calls, 0));
    assert_eq!(check(&ifs(4), &["abdeghjkm", "acdfgijlm"]), [2, 16]);
    assert_eq!(check(POWER, &["abd", "abcbcbd"]), [5, 5]);
    assert_eq!(check(POWER, &["abcbd"]), [3, 5]);
    assert_eq!(check(BALANCE, &["abcdfbcefbg"]), [7, 15]);
}

#[test]
fn a_billion_laps_are_not_unfolded() {
    let sample = Sample::new(POWER);
    let call = sample.long_call(1_000_000_000);
    assert_eq!(figures(&sample.measure_stretches(measure, &[call], 0)), [4, 5]);
}

#[test]
fn a_path_that_broke_is_not_covered() {
    let sample = Sample::new("if a { x(); y(); } else { z(); }");
    assert_eq!(figures(&sample.measure(measure, &["ab!"], 0)), [0, 2]);
}

#[test]
fn decisions_in_a_row_are_counted_without_a_list() {
    for count in [17, 20, 100, 127] {
        let coverage = Sample::new(&ifs(count)).measure(measure, &[], 3);
        assert_eq!((figures(&coverage), coverage.listed.len()), ([0, 1 << count], 3));
    }
}

#[test]
fn a_loop_around_many_decisions_is_counted_without_a_list() {
    // For each way round: a cycle from each of its 2n + 2 blocks, a path in from the entry, one out
    // to the exit, and for each decision a path from one of its outcomes round to the other.
    let coverage = Sample::new(&format!("while a {{ {} x(); }}", ifs(30))).measure(measure, &[], 0);
    assert_eq!(figures(&coverage), [0, (1 << 30) * (62 + 2 + 30) + 1]);
}

#[test]
fn too_many_paths_give_a_limit_and_no_total() {
    let coverage = Sample::new(&ifs(128)).measure(measure, &[], 3);
    assert_eq!(coverage.total, Total::Limited("it has 2^128 prime paths or more".to_owned()));

    let edges: Vec<_> = (0..24).flat_map(|from| (1..24).map(move |to| (from, to))).collect();
    let graph = graph(25, &edges);
    let view = BlockView::new(&Subgraph::new(&graph, |_| true));
    assert!(Primes::new(&view, |_| false).is_err_and(|Limit(why)| why.contains("its loops")));
}

#[test]
fn unreachable_code_is_justified_until_it_runs() {
    let sample = Sample::new("if a { unreachable!() } x()");
    let coverage = sample.measure(measure, &[], 9);
    assert_eq!((figures(&coverage), coverage.excused), ([0, 1], 1));
    assert!(matches!(coverage.listed[1].status, Status::Justified(_)));
}

#[test]
fn paths_read_as_their_choices() {
    let missing = |body| sentences(&Sample::new(body).measure(measure, &[], 9), &Status::Missing);
    assert_eq!(missing("x()"), ["it runs to its end"]);
    assert_eq!(
        missing(POWER),
        [
            "`left > 0` is false",
            "from the start, `left > 0` is true",
            "from line 1 (link b), `left > 0` is true, and it comes round again",
            "`left > 0` is true, then `left > 0` is true",
            "`left > 0` is true, then `left > 0` is false",
        ]
    );
}

#[test]
fn no_two_paths_read_the_same() {
    for body in TANGLES {
        let coverage = Sample::new(body).measure(measure, &[], usize::MAX);
        let distinct: BTreeSet<_> = coverage.listed.iter().map(|it| it.words.plain()).collect();
        assert_eq!(distinct.len() as u128, figures(&coverage)[1] + coverage.excused, "{body}");
    }
}
