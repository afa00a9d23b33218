use super::*;
use crate::criteria::testing::*;
use fastrand::Rng;
use num_bigint::BigInt;
use num_traits::Zero;
use std::collections::BTreeSet;

type Counts = Table<LinkId, u64>;

/// Plain Gaussian elimination on whole vectors.
fn rank<'a, I: cfgmark_flow::Id + 'a>(
    vectors: impl IntoIterator<Item = &'a Table<I, u64>>,
) -> usize {
    let mut rows: Vec<(usize, Vec<BigInt>)> = Vec::new();
    for vector in vectors {
        let mut new: Vec<BigInt> = vector.rows().iter().map(|&count| count.into()).collect();
        for (lead, row) in &rows {
            new = new.iter().zip(row).map(|(a, b)| a * &row[*lead] - b * &new[*lead]).collect();
        }
        rows.extend(new.iter().position(|it| !it.is_zero()).map(|lead| (lead, new)));
    }
    rows.len()
}

/// Every entry-to-exit path that passes no node more than twice. They span all the others.
fn all_paths(graph: &Graph) -> Vec<Vec<LinkId>> {
    let (mut open, mut whole) = (vec![(graph.entry(), Vec::new())], Vec::new());
    while let Some((at, path)) = open.pop() {
        for &link in &graph.nodes[at].out {
            let to = graph.links[link].to;
            if path.iter().filter(|&&it| graph.links[it].to == to).count() < 2 {
                open.push((to, [&path[..], &[link]].concat()));
            }
        }
        whole.extend((at == graph.exit()).then_some(path));
    }
    whole
}

#[test]
fn ranks_and_lists_agree_with_brute_force() {
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let graph = random_graph(rng);
        let excused = random_links(rng, &graph);
        let is_needed = |path: &&Vec<LinkId>| path.iter().all(|link| !excused.contains(link));
        let counts = |path: &Vec<LinkId>| link_counts(&graph, path);
        let paths = all_paths(&graph);
        let all: Vec<Counts> = paths.iter().map(counts).collect();
        let needed: Vec<Counts> = paths.iter().filter(is_needed).map(counts).collect();
        let calls = (0..rng.usize(..6)).filter_map(|_| rng.choice(&needed)).cloned();
        let mut seen: Vec<Counts> = calls.collect();

        let built = Subgraph::new(&graph, |_| true);
        let mut basis = Basis::new(&built, &Subgraph::new(&graph, |it| !excused.contains(&it)));
        let covered = basis.add_calls(seen.iter().map(|it| ((), it.clone()))).unwrap().len();
        let (total, full) = (basis.needed.dimension(), basis.all.dimension());
        assert_eq!([covered, total, full], [rank(&seen), rank(&needed), rank(&all)], "seed {seed}");

        let lacking: Vec<_> = basis.lacking(usize::MAX).into_iter().map(|it| it.0).collect();
        assert!(lacking.iter().all(|path| paths.contains(path)), "seed {seed}");
        assert_eq!(lacking.iter().filter(is_needed).count(), total - covered, "seed {seed}");
        seen.extend(lacking.iter().map(counts));
        assert_eq!([covered + lacking.len(), rank(&seen)], [full, full], "seed {seed}");
    }
}

#[test]
fn huge_counts_that_nearly_agree_are_ranked_exactly() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let mut vectors: Vec<space::Vector> = Vec::new();
        for _ in 0..6 {
            let sum = |a: &space::Vector, b: &space::Vector| {
                a.rows().iter().zip(b.rows()).map(|(a, b)| a + b).collect()
            };
            let next = match (rng.choice(&vectors), rng.choice(&vectors)) {
                (Some(a), Some(b)) if rng.bool() => sum(a, b),
                _ => (0..5).map(|_| (1 << 55) + rng.u64(..2)).collect(),
            };
            vectors.push(next);
        }
        let mut space = Space::new(vectors[0].ids());
        let raised = vectors.iter().filter_map(|vector| space.add(vector).unwrap()).count();
        assert_eq!(raised, rank(&vectors), "seed {seed}");
    }
}

#[test]
fn the_textbook_figures_come_out() {
    let sample = Sample::new(&ifs(4));
    let check = |calls: &[&str]| figures(&sample.measure(measure, calls, 0));
    let first_three = ["acdfgijlm", "abdfgijlm", "acdegijlm"];
    assert_eq!(check(&["acdfgijlm", "abdeghjkm"]), [2, 5]);
    assert_eq!(check(&[&first_three[..], &["acdfghjkm", "abdegijlm"]].concat()), [4, 5]);
    assert_eq!(check(&[&first_three[..], &["acdfghjkm", "acdfgijkm"]].concat()), [5, 5]);
}

#[test]
fn a_call_that_broke_adds_nothing() {
    let sample = Sample::new("if a { x(); y(); } else { z(); }");
    assert_eq!(figures(&sample.measure(measure, &["ab!"], 0)), [0, 2]);
}

#[test]
fn a_short_call_is_told_by_its_choices_and_a_long_one_by_its_counts() {
    let sample = Sample::new(POWER);
    let coverage = sample.measure(measure, &["abd"], 9);
    assert_eq!(sentences(&coverage, &Status::Covered), ["`left > 0` is false"]);
    assert_eq!(
        sentences(&coverage, &Status::Missing),
        ["`left > 0` is true, then `left > 0` is false"]
    );
    let coverage = sample.measure_stretches(measure, &[sample.long_call(999_999_998)], 9);
    assert_eq!(
        sentences(&coverage, &Status::Covered),
        ["in one call, `left > 0` is true 1000000000 times, `left > 0` is false 1 time"]
    );
}

#[test]
fn each_unit_is_listed_in_words_of_its_own() {
    for body in TANGLES {
        let coverage = Sample::new(body).measure(measure, &[], usize::MAX);
        let distinct: BTreeSet<_> = coverage.listed.iter().map(|it| it.words.plain()).collect();
        let [_, total] = figures(&coverage);
        assert_eq!(distinct.len() as u128, total + coverage.excused, "{body}");
        assert_eq!(sentences(&coverage, &Status::Missing).len() as u128, total, "{body}");
    }
}
