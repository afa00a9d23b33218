//! Picks a few simple paths that between them contain every required run of links.
//!
//! The smallest such set is hard to find, and would hold one path that laps each loop over and
//! over. So each path grows greedily by the nearest run that is still wanted, and never makes a
//! choice again just to take in one more.
//!
//! Paths that are easy to find an input for come first, and none gives way to a harder one.

mod easy;
mod runs;
#[cfg(test)]
mod tests;

use crate::criteria::{Reach, Routes, Subgraph};
use crate::predicates::Predicates;
use cfgmark_flow::{Flow, Graph, LinkId, NodeId};
use runs::Runs;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// What is known of which paths have an input.
#[derive(Clone, Copy, Default)]
pub struct Leads<'a> {
    /// Entry-to-exit paths to choose from before any other.
    pub preferred: &'a [Vec<LinkId>],
    pub predicates: Option<&'a Predicates<'a>>,
}

/// Entry-to-exit paths, the shortest first, such that each of `required` is a contiguous part of
/// one. A path stops where the exit cannot be reached, and starts at another root if the entry
/// cannot reach its run.
pub fn covering_paths(
    flow: &Flow,
    reach: &Reach,
    required: &[Vec<LinkId>],
    leads: Leads,
) -> Vec<Vec<LinkId>> {
    cover(&flow.graph, |link| reach.has(link), |link| reach.excuse(link).is_some(), required, leads)
}

fn cover(
    graph: &Graph,
    built: impl Fn(LinkId) -> bool,
    excused: impl Fn(LinkId) -> bool,
    required: &[Vec<LinkId>],
    leads: Leads,
) -> Vec<Vec<LinkId>> {
    let sound = Subgraph::new(graph, |link| built(link) && !excused(link));
    let built = Subgraph::new(graph, built);
    let ways_out = [sound.routes_to_exit(), built.routes_to_exit()];
    let mut runs = Runs::new(required);
    let preferred = runs.meet_with(leads.preferred);
    let mut search = leads.predicates.map(|it| easy::Search::new(&sound, &ways_out[0], it));
    let easy: Vec<_> = std::iter::from_fn(|| search.as_mut()?.path(&mut runs)).collect();
    let mut planner = Planner { sound: &sound, built: &built, ways_out, runs };

    let roots = graph.nodes.ids().filter(|&node| built.into[node].is_empty());
    let mut paths = Vec::new();
    for origin in [graph.entry()].into_iter().chain(roots).chain(graph.nodes.ids()) {
        paths.extend(std::iter::from_fn(|| planner.path_from(origin)));
    }
    let tiers = [preferred, easy, paths];
    if tiers.iter().all(Vec::is_empty) && !required.is_empty() {
        let mut path = planner.way_out(graph.entry());
        if path.is_empty() {
            path.extend(built.out[graph.entry()].first());
        }
        return vec![path];
    }
    let mut kept = Vec::new();
    for mut paths in tiers {
        paths.sort_by_key(Vec::len);
        planner.runs.drop_needless(&mut paths, &kept);
        kept.append(&mut paths);
    }
    kept.sort_by_key(Vec::len);
    kept
}

struct Planner<'a> {
    /// What was built, less the justified links, which no test can take.
    sound: &'a Subgraph<'a>,
    built: &'a Subgraph<'a>,
    /// Routes to the exit, the preferred ones first.
    ways_out: [Routes; 2],
    runs: Runs,
}

impl Planner<'_> {
    /// A path that meets at least one more run, if `origin` leads to any.
    fn path_from(&mut self, origin: NodeId) -> Option<Vec<LinkId>> {
        let (mut path, mut made, mut at) = (Vec::new(), FxHashSet::default(), origin);
        let mut begun = Vec::new();
        while let Some(more) = (self.runs.rest_of_any(&begun, &made))
            .or_else(|| self.through_nearest_run(self.sound, at, &made))
            .or_else(|| self.through_nearest_run(self.built, at, &made).filter(|_| path.is_empty()))
        {
            for link in more {
                self.runs.pass(&mut begun, link);
                made.extend(self.built.is_choice(link).then_some(link));
                path.push(link);
                at = self.built.graph.links[link].to;
            }
        }
        if path.is_empty() {
            return None;
        }
        for link in self.way_out(at) {
            self.runs.pass(&mut begun, link);
            path.push(link);
        }
        Some(path)
    }

    /// The links from `start` to the end of the nearest wanted run, with none of the choices `made`.
    fn through_nearest_run(
        &self,
        within: &Subgraph,
        start: NodeId,
        made: &FxHashSet<LinkId>,
    ) -> Option<Vec<LinkId>> {
        if self.runs.are_all_met() {
            return None;
        }
        let links = &self.built.graph.links;
        let mut came_by = FxHashMap::from_iter([(start, None::<LinkId>)]);
        let mut queue = VecDeque::from([start]);
        while let Some(node) = queue.pop_front() {
            let open = within.out[node].iter().filter(|link| !made.contains(link));
            if let Some(run) = open.clone().find_map(|&link| self.runs.starting_with(link, made)) {
                let back =
                    std::iter::successors(came_by[&node], |&link| came_by[&links[link].from]);
                let mut path: Vec<LinkId> = back.collect();
                path.reverse();
                path.extend(run);
                return Some(path);
            }
            for &link in open {
                came_by.entry(links[link].to).or_insert_with(|| {
                    queue.push_back(links[link].to);
                    Some(link)
                });
            }
        }
        None
    }

    fn way_out(&self, from: NodeId) -> Vec<LinkId> {
        let routes = self.ways_out.iter().find(|routes| routes.length(from).is_some());
        routes.into_iter().flat_map(|routes| routes.links(from)).collect()
    }
}
