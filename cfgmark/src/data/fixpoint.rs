//! The one engine for analyses over a graph.

use cfgmark_flow::{Id, Table};
use fixedbitset::FixedBitSet;
use std::collections::BTreeSet;

/// Grows the set that comes into each node until it holds all that any node before it passes on.
///
/// `transfer` turns what comes into a node into what leaves it. It must not give less for more,
/// or this may not end. Nodes are taken up in the order of `rank`, which bears only on speed.
pub fn solve<N: Id + Ord, Next: IntoIterator<Item = N>>(
    mut sets: Table<N, FixedBitSet>,
    nodes: impl IntoIterator<Item = N>,
    rank: impl Fn(N) -> isize,
    next: impl Fn(N) -> Next,
    mut transfer: impl FnMut(N, &mut FixedBitSet),
) -> Table<N, FixedBitSet> {
    let mut waiting: BTreeSet<(isize, N)> = nodes.into_iter().map(|it| (rank(it), it)).collect();
    let mut first = waiting.first().copied();
    // A sweep ends before the next starts, so all the ways back round a loop share one.
    while let Some(key @ (_, node)) = first {
        waiting.remove(&key);
        let mut leaving = sets[node].clone();
        transfer(node, &mut leaving);
        for onward in next(node) {
            if !leaving.is_subset(&sets[onward]) {
                sets[onward].union_with(&leaving);
                waiting.insert((rank(onward), onward));
            }
        }
        first = waiting.range(key..).next().or(waiting.first()).copied();
    }
    sets
}

pub fn forward(node: impl Id) -> isize {
    node.index() as isize
}

pub fn backward(node: impl Id) -> isize {
    -forward(node)
}
