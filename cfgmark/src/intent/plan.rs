//! The paths of a graph that an intent allows, as the product of the graph and the intent.

use super::matcher::{Matcher, StateId};
use cfgmark_flow::{Graph, Id, LinkId, NodeId, Table, ids};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// An intent whose product has more ways than this is refused.
pub const MAX_WAYS: usize = 4_000_000;

ids! { pub SpotId; }

/// What an intent asks of the links of one call.
#[derive(Clone, Copy)]
pub struct Demands<'a> {
    pub graph: &'a Graph,
    /// If there is one, the call must also reach the exit.
    pub path: Option<&'a Matcher>,
    pub takes: &'a [&'a [LinkId]],
    pub avoids: &'a [LinkId],
}

pub struct Plan {
    spots: Table<SpotId, Spot>,
    starts: Vec<SpotId>,
}

/// A node, with how much of the intent has been met on the way to it.
struct Spot {
    onward: Vec<(LinkId, SpotId)>,
    /// How many more links meet the intent at the least, if any do.
    distance: Option<usize>,
}

impl Plan {
    /// Nothing if it is too large.
    pub fn new(demands: Demands) -> Option<Plan> {
        let Demands { graph, takes, avoids, .. } = demands;
        let any = Matcher::any();
        let matcher = demands.path.unwrap_or(&any);
        let mut keys = Table::<SpotId, (NodeId, StateId, usize)>::default();
        let (mut numbers, is_too_long) = (FxHashMap::default(), matcher.watch());
        let mut number =
            |keys: &mut Table<_, _>, key| *numbers.entry(key).or_insert_with(|| keys.push(key));
        let starts = matcher.settle([matcher.start]).into_iter();
        let starts = starts.map(|state| number(&mut keys, (graph.entry(), state, 0))).collect();

        let (mut spots, mut ways) = (Table::<SpotId, Spot>::default(), 0);
        while let Some(&(node, state, taken)) = keys.rows().get(spots.len()) {
            let mut onward = Vec::new();
            for &link in graph.nodes[node].out.iter().filter(|link| !avoids.contains(link)) {
                let taken =
                    taken + usize::from(takes.get(taken).is_some_and(|it| it.contains(&link)));
                for state in matcher.after(&[state], link) {
                    onward.push((link, number(&mut keys, (graph.links[link].to, state, taken))));
                }
            }
            ways += onward.len();
            if ways > MAX_WAYS || is_too_long() {
                return None;
            }
            // A function that never returns can still be sent along some steps.
            let can_end = node == graph.exit() || (demands.path.is_none() && !returns(graph));
            let is_met = can_end && matcher.accepts(state) && taken == takes.len();
            spots.push(Spot { onward, distance: is_met.then_some(0) });
        }
        let mut plan = Plan { spots, starts };
        plan.measure_distances();
        Some(plan)
    }

    fn measure_distances(&mut self) {
        let mut before = self.spots.with(Vec::new());
        for (id, spot) in self.spots.iter() {
            spot.onward.iter().for_each(|&(_, next)| before[next].push(id));
        }
        let mut queue: VecDeque<_> = self.spots.ids().filter(|&id| self.is_live(id)).collect();
        while let Some(id) = queue.pop_front() {
            for &earlier in &before[id] {
                if !self.is_live(earlier) {
                    self.spots[earlier].distance = self.spots[id].distance.map(|it| it + 1);
                    queue.push_back(earlier);
                }
            }
        }
    }

    fn is_live(&self, spot: SpotId) -> bool {
        self.spots[spot].distance.is_some()
    }

    /// It is empty if the graph has no path that the intent allows.
    pub fn start(&self) -> Vec<SpotId> {
        self.starts.iter().copied().filter(|&spot| self.is_live(spot)).collect()
    }

    /// It is empty if no allowed path goes on by `link`.
    pub fn after(&self, spots: &[SpotId], link: LinkId) -> Vec<SpotId> {
        self.onward(spots, |taken| taken == link)
    }

    fn onward(&self, spots: &[SpotId], by: impl Fn(LinkId) -> bool) -> Vec<SpotId> {
        let ways = spots.iter().flat_map(|&spot| &self.spots[spot].onward);
        let mut next: Vec<_> =
            ways.filter(|way| by(way.0) && self.is_live(way.1)).map(|way| way.1).collect();
        next.sort_unstable();
        next.dedup();
        next
    }

    /// The fewest links that meet the intent from any of `spots`.
    pub fn finish(&self, spots: &[SpotId]) -> Vec<LinkId> {
        let distance = |spot: SpotId| self.spots[spot].distance.unwrap_or(usize::MAX);
        let nearer = |spot: SpotId| {
            let ways = self.spots[spot].onward.iter().copied();
            ways.min_by_key(|way| distance(way.1)).filter(|_| distance(spot) > 0)
        };
        let first = spots.iter().copied().min_by_key(|&spot| distance(spot));
        std::iter::successors(first.and_then(nearer), |way| nearer(way.1))
            .map(|way| way.0)
            .collect()
    }

    /// The lengths of allowed paths that are nearest to `length`, below and from it on. Nothing
    /// if they are too many to go through.
    pub fn lengths_around(&self, length: u64) -> Option<[Option<u64>; 2]> {
        let (mut spots, mut below, mut work) = (self.start(), None, 0);
        for so_far in 0.. {
            let ends = spots.iter().any(|&spot| self.spots[spot].distance == Some(0));
            if spots.is_empty() || (ends && so_far >= length) {
                return Some([below, ends.then_some(so_far)]);
            }
            below = if ends { Some(so_far) } else { below };
            work += spots.len();
            spots = Some(self.onward(&spots, |_| true)).filter(|_| work < MAX_WAYS)?;
        }
        None
    }
}

fn returns(graph: &Graph) -> bool {
    graph.links.rows().iter().any(|link| link.to == graph.exit())
}

/// The entry-to-exit path that the fewest changes to the matcher's pattern would match.
pub fn nearest_path(graph: &Graph, matcher: &Matcher) -> Option<Vec<LinkId>> {
    type Key = (NodeId, StateId);
    let mut came_from = FxHashMap::<Key, Option<(Key, Option<LinkId>)>>::default();
    let (starts, is_too_long) = (matcher.settle([matcher.start]).into_iter(), matcher.watch());
    let mut queue: VecDeque<_> = starts.map(|state| ((graph.entry(), state), None)).collect();
    while let Some((key @ (node, state), way)) =
        queue.pop_front().filter(|_| came_from.len() < MAX_WAYS && !is_too_long())
    {
        if came_from.contains_key(&key) {
            continue;
        }
        came_from.insert(key, way);
        if node == graph.exit() && matcher.accepts(state) {
            let back = std::iter::successors(way, |(key, _)| came_from[key]);
            let mut path: Vec<LinkId> = back.filter_map(|(_, link)| link).collect();
            path.reverse();
            return Some(path);
        }
        let onward = |link| {
            let step = matcher.step(state, link);
            step.into_iter().flat_map(|(next, fits)| {
                matcher.settle([next]).into_iter().map(move |it| (it, fits))
            })
        };
        for &link in &graph.nodes[node].out {
            let (to, way) = (graph.links[link].to, Some((key, Some(link))));
            for (next, fits) in onward(link) {
                if fits {
                    queue.push_front(((to, next), way))
                } else {
                    queue.push_back(((to, next), way))
                }
            }
            queue.push_back(((to, state), way));
        }
        queue.extend(onward(LinkId::new(0)).map(|(next, _)| ((node, next), Some((key, None)))));
    }
    None
}
