use super::*;
use crate::criteria::testing::*;
use cfgmark_flow::Id;
use fastrand::Rng;

/// The paths that cover every link that needs a test.
fn branch_cover(body: &str) -> Vec<String> {
    let Sample { flow, reach, .. } = Sample::new(body);
    let links = flow.graph.links.ids().filter(|&link| reach.excuse(link).is_none());
    let required: Vec<_> = links.map(|link| vec![link]).collect();
    covering_paths(&flow, &reach, &required, Leads::default())
        .iter()
        .map(|path| letters(path))
        .collect()
}

#[test]
fn decisions_in_a_row_need_two_paths() {
    assert_eq!(branch_cover(&ifs(4)).len(), 2);
    assert_eq!(branch_cover(&ifs(300)).len(), 2);
}

#[test]
fn preferred_paths_are_taken_first_and_only_where_they_help() {
    let Sample { flow, reach, .. } = Sample::new(&ifs(2));
    let links = |path: &str| path.bytes().map(|it| LinkId::new(usize::from(it - b'a'))).collect();
    let required: Vec<_> = flow.graph.links.ids().map(|link| vec![link]).collect();
    let covered = |preferred: &[&str]| -> Vec<String> {
        let preferred: Vec<_> = preferred.iter().map(|it| links(it)).collect();
        let leads = Leads { preferred: &preferred, predicates: None };
        covering_paths(&flow, &reach, &required, leads).iter().map(|it| letters(it)).collect()
    };
    assert_eq!(covered(&[]), ["abdeg", "acdfg"]);
    assert_eq!(covered(&["abdfg"]), ["abdfg", "acdeg"]);
    assert_eq!(covered(&["abdfg", "abdeg", "acdeg"]), ["abdfg", "acdeg"]);
}

#[test]
fn a_loop_is_lapped_no_more_than_needed() {
    assert_eq!(branch_cover("while a { n += 1; }"), ["abcbd"]);
    let paths = branch_cover("while a { match n { 0 => x(), 1 => y(), _ => z() } }");
    assert_eq!(paths.iter().map(|path| path.matches('c').count()).collect::<Vec<_>>(), [1, 1, 1]);
}

#[test]
fn a_path_does_not_leave_by_unreachable_code_to_be_short() {
    let Sample { flow, reach, .. } = Sample::new("if a { unreachable!() } if b { x() } y()");
    let paths = covering_paths(&flow, &reach, &[vec![LinkId::new(0)]], Leads::default());
    assert_eq!(paths.len(), 1);
    assert!(paths[0].iter().all(|&link| reach.excuse(link).is_none()));
}

#[test]
fn an_empty_run_needs_one_path_and_no_run_needs_none() {
    for body in ["x()", "loop { x() }"] {
        let Sample { flow, reach, .. } = Sample::new(body);
        assert_eq!(
            covering_paths(&flow, &reach, &[Vec::new()], Leads::default()),
            [[LinkId::new(0)]]
        );
        assert!(covering_paths(&flow, &reach, &[], Leads::default()).is_empty());
    }
}

#[test]
fn random_runs_are_covered_by_whole_paths_that_are_all_needed() {
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let graph = random_graph(rng);
        let excused = random_links(rng, &graph);
        let mut required = vec![vec![LinkId::new(0)]];
        for _ in 0..rng.usize(..10) {
            let (start, length) = (NodeId::new(rng.usize(..graph.nodes.len())), rng.usize(..6));
            required.push(random_run(rng, &graph, start, length));
        }
        let paths =
            cover(&graph, |_| true, |link| excused.contains(&link), &required, Leads::default());

        let whole = Subgraph::new(&graph, |_| true);
        let (from_entry, to_exit) = (whole.routes_from_entry(), whole.routes_to_exit());
        let holders = |run: &[LinkId]| paths.iter().filter(|path| contains(path, run)).count();
        assert!(required.iter().all(|run| holders(run) > 0), "seed {seed}");
        for path in &paths {
            let (start, end) = (graph.links[path[0]].from, graph.links[path[path.len() - 1]].to);
            assert!(joins_up(&graph, path), "seed {seed}");
            assert!(start == graph.entry() || from_entry.length(start).is_none(), "seed {seed}");
            assert!(end == graph.exit() || to_exit.length(end).is_none(), "seed {seed}");
            let needed = required.iter().any(|run| contains(path, run) && holders(run) == 1);
            assert!(needed, "seed {seed}");
        }
    }
}
