//! Coordinates for the space that a graph's entry-to-exit paths span, and plain paths that span it.
//!
//! Each node's shortest route to the exit gives it one usual way on. A path is settled by how many
//! times it takes each of the other links, its detours.

use super::space::{AxisId, Vector};
use crate::criteria::{Routes, Subgraph};
use cfgmark_flow::{Graph, LinkId, Table};

pub struct Frame<'a> {
    graph: &'a Graph,
    from_entry: Routes,
    to_exit: Routes,
    /// The detour of each axis, those on short paths first. The axis with none counts the calls.
    pub axes: Table<AxisId, Option<LinkId>>,
}

impl<'a> Frame<'a> {
    pub fn new(subgraph: &Subgraph<'a>) -> Self {
        let graph = subgraph.graph;
        let (from_entry, to_exit) = (subgraph.routes_from_entry(), subgraph.routes_to_exit());
        let detours = subgraph.links().filter_map(|id| {
            let link = &graph.links[id];
            let length = from_entry.length(link.from)? + to_exit.length(link.to)?;
            (to_exit.links(link.from).next() != Some(id)).then_some((length, id))
        });
        let mut detours: Vec<_> = detours.collect();
        detours.sort_unstable();
        let calls = to_exit.length(graph.entry()).map(|_| None);
        let axes = calls.into_iter().chain(detours.into_iter().map(|(_, id)| Some(id))).collect();
        Frame { graph, from_entry, to_exit, axes }
    }

    /// The cyclomatic number of what lies between the entry and the exit.
    pub fn dimension(&self) -> usize {
        self.axes.len()
    }

    /// The shortest path with the axis's detour, and how many links come before that.
    ///
    /// These paths are a basis: any other detour that one has is nearer to the entry than its own.
    pub fn path(&self, axis: AxisId) -> (Vec<LinkId>, usize) {
        let Some(detour) = self.axes[axis] else {
            return (self.to_exit.links(self.graph.entry()).collect(), 0);
        };
        let link = &self.graph.links[detour];
        let mut path: Vec<LinkId> = self.from_entry.links(link.from).collect();
        let before = path.len();
        path.reverse();
        path.push(detour);
        path.extend(self.to_exit.links(link.to));
        (path, before)
    }

    /// The coordinates of one entry-to-exit path, from how many times it takes each link.
    pub fn vector(&self, counts: &Table<LinkId, u64>) -> Vector {
        self.axes.rows().iter().map(|detour| detour.map_or(1, |link| counts[link])).collect()
    }
}

pub fn link_counts(graph: &Graph, path: &[LinkId]) -> Table<LinkId, u64> {
    let mut counts = graph.links.with(0);
    path.iter().for_each(|&link| counts[link] += 1);
    counts
}
