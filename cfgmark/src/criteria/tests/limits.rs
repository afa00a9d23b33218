//! Functions with far too many paths to list.

use super::machine::Machine;
use crate::criteria::testing::{POWER, Sample, figures, ifs};
use crate::criteria::{ALL, Coverage, Total, named};

fn measure(sample: &Sample, criterion: &str) -> Coverage {
    sample.measure_stretches(named(criterion).unwrap().measure, &[], 20)
}

/// The names of the criteria that give no total.
fn limited(sample: &Sample) -> Vec<&'static str> {
    let names = ALL.iter().filter(|it| !it.is_deep()).map(|it| it.name);
    names.filter(|name| matches!(measure(sample, name).total, Total::Limited(_))).collect()
}

fn total(sample: &Sample, criterion: &str) -> u128 {
    figures(&measure(sample, criterion))[1]
}

#[test]
fn sixty_five_rows_prove_sixty_four_conditions() {
    let names: Vec<_> = (0..64).map(|at| format!("c{at}")).collect();
    let sample = Sample::new(&format!("if {} {{ x(); }}", names.join(" && ")));
    let (graph, machine) = (&sample.flow.graph, Machine::new(&sample.flow));
    let call = |true_ones: usize| {
        let (mut path, mut at, mut left) = (Vec::new(), graph.entry(), 0..true_ones);
        while at != graph.exit() {
            let out = &graph.nodes[at].out;
            path.push(out[usize::from(out.len() > 1 && left.next().is_none())]);
            at = graph.links[path[path.len() - 1]].to;
        }
        machine.run_along(&path, |_| true).unwrap().stretches
    };
    let calls: Vec<_> = (0..=64).map(call).collect();
    for criterion in ["mcdc", "mcdc-masking"] {
        let measure = named(criterion).unwrap().measure;
        let check = |calls| figures(&sample.measure_stretches(measure, calls, 99));
        assert_eq!(
            [check(&calls), check(&calls[1..]), check(&calls[..64])],
            [[64, 64], [63, 64], [0, 64]]
        );
    }
}

#[test]
fn twenty_decisions_in_a_row_get_every_figure() {
    let sample = Sample::new(&ifs(20));
    assert_eq!(limited(&sample), [""; 0]);
    for (criteria, expected) in [
        (&["statement", "decision", "branch", "condition", "compound"][..], 40),
        (&["mcdc", "mcdc-masking"], 20),
        (&["edge-pair"], 2 * 20 + 4 * 19),
        (&["prime", "boundary-interior", "path"], 1 << 20),
        (&["basis"], 21),
        // From each `if`, a run ends at its own false outcome, at a later one, or at the exit.
        (&["lcsaj"], (2..=21).sum()),
        (&["entry-exit"], 2),
        (&["loop-boundary", "loop-range", "call"], 0),
    ] {
        criteria.iter().for_each(|name| assert_eq!(total(&sample, name), expected, "{name}"));
    }
}

#[test]
fn two_hundred_decisions_limit_only_the_counts_of_whole_paths() {
    assert_eq!(limited(&Sample::new(&ifs(200))), ["prime", "boundary-interior", "path"]);
}

#[test]
fn thirty_nested_loops_limit_only_path() {
    let sample = Sample::new(&format!("{} x(); {}", "while a { ".repeat(30), "}".repeat(30)));
    assert_eq!(limited(&sample), ["path"]);
    assert_eq!(total(&sample, "boundary-interior"), 31);
}

#[test]
fn two_thousand_arms_get_every_figure() {
    let arms: String = (0..2000).map(|at| format!("{at} => x(),\n")).collect();
    let sample = Sample::new(&format!("match m {{ {arms} }}"));
    assert_eq!(limited(&sample), [""; 0]);
    for name in ["decision", "edge-pair", "prime", "boundary-interior", "path", "basis"] {
        assert_eq!(total(&sample, name), 2000, "{name}");
    }
    assert_eq!(total(&sample, "lcsaj"), 1999 + 2000);
}

#[test]
fn a_decision_with_too_many_rows_to_count_still_gets_mcdc() {
    let pairs: Vec<_> = (0..130).map(|at| format!("(a{at} || b{at})")).collect();
    let groups: Vec<_> = pairs.chunks(10).map(|it| format!("({})", it.join(" && "))).collect();
    let sample = Sample::new(&format!("if {} {{ x(); }}", groups.join(" && ")));
    assert!(matches!(measure(&sample, "compound").total, Total::Limited(_)));
    assert_eq!([total(&sample, "mcdc"), total(&sample, "mcdc-masking")], [260, 260]);
}

#[test]
fn a_huge_bound_on_laps_gives_a_limit_or_a_short_list() {
    let mut sample = Sample::new(POWER);
    for laps in [1_000_000, u32::MAX] {
        sample.settings.laps = laps;
        assert!(matches!(measure(&sample, "path").total, Total::Limited(_)));
    }
    sample.settings.laps = 20_000;
    let coverage = sample.measure_stretches(named("path").unwrap().measure, &[], 10_000);
    assert_eq!(figures(&coverage), [0, 20_001]);
    assert!((100..1000).contains(&coverage.listed.len()));
}
