//! A graph with its loops unrolled, so that it has no cycle and its paths can be numbered.

use crate::criteria::Subgraph;
use crate::criteria::budget::{Budget, Limit};
use cfgmark_flow::{Id, LinkId, NodeId, Table, ids};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// The work allowed for one function, in links of the unrolled graph.
const UNROLL_STEPS: usize = 2_000_000;
const TOO_MANY: Limit = Limit("it has 2^128 or more paths");

ids! { pub StopId; }

/// What a path may do at a link that goes back to the head of a loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AtBackLink {
    End,
    /// Go round, up to this many times for each time that it enters the loop.
    Lap(u32),
}

/// It has fewer than 2^128 paths.
pub struct Unrolled {
    /// A way leads only to an earlier stop. Every path starts at the last.
    stops: Table<StopId, Vec<Way>>,
    pub goes_back: bool,
}

#[derive(Clone, Copy)]
pub struct Way {
    pub link: LinkId,
    /// Nothing if the path ends with this link.
    pub next: Option<StopId>,
}

/// How many paths go on from each stop, over some of the links.
pub struct Numbering<'a> {
    unrolled: &'a Unrolled,
    counts: Table<StopId, u128>,
    allows: &'a dyn Fn(LinkId) -> bool,
}

/// A node, and the laps so far of each loop around it that has made any.
type Key = (NodeId, Vec<(NodeId, u32)>);

impl Unrolled {
    pub fn new(built: &Subgraph, at_back_link: AtBackLink) -> Result<Unrolled, Limit> {
        let (graph, loops) = (built.graph, Loops::new(built));
        let to_exit = built.routes_to_exit();
        let onward = |(node, laps): &Key| {
            let ways = built.out[*node].iter().filter_map(|&link| {
                let to = graph.links[link].to;
                let mut laps: Vec<_> =
                    laps.iter().copied().filter(|it| loops.holds(it.0, to)).collect();
                match (loops.back[link], at_back_link) {
                    _ if to == graph.exit() => return Some((link, None)),
                    (true, AtBackLink::End) => return Some((link, None)),
                    (true, AtBackLink::Lap(most)) => {
                        let made = laps.pop_if(|it| it.0 == to).map_or(0, |it| it.1);
                        laps.push((to, Some(made + 1).filter(|&it| it <= most)?));
                    }
                    (false, _) => {}
                }
                Some((link, Some((to, laps))))
            });
            // The short ways come first, so that the paths with low numbers are the simple ones.
            let mut ways: Vec<(LinkId, Option<Key>)> = ways.collect();
            ways.sort_by_key(|(link, _)| {
                to_exit.length(graph.links[*link].to).unwrap_or(usize::MAX)
            });
            ways
        };

        let mut budget = Budget::new(UNROLL_STEPS, "its loops have too many laps to unroll");
        let (mut stops, mut done) = (Table::default(), FxHashMap::<Key, StopId>::default());
        // Deep nests pass 2^128 paths long before they use up the budget.
        let mut counts = Table::<StopId, u128>::default();
        let mut open = vec![(graph.entry(), Vec::new())];
        while let Some(key) = open.last().cloned() {
            let ways = onward(&key);
            budget.spend(ways.len() + 1)?;
            let waiting = open.len();
            open.extend(
                ways.iter().filter_map(|way| way.1.clone()).filter(|next| !done.contains_key(next)),
            );
            if open.len() == waiting {
                open.pop();
                let ways: Vec<Way> = ways
                    .iter()
                    .map(|(link, next)| Way { link: *link, next: next.as_ref().map(|it| done[it]) })
                    .collect();
                if let Entry::Vacant(new) = done.entry(key) {
                    let mut onward = ways.iter().map(|way| way.next.map_or(1, |it| counts[it]));
                    counts.push(onward.try_fold(0, u128::checked_add).ok_or(TOO_MANY)?);
                    new.insert(stops.push(ways));
                }
            }
        }
        Ok(Unrolled { stops, goes_back: loops.back.rows().contains(&true) })
    }

    pub fn start(&self) -> StopId {
        StopId::new(self.stops.len() - 1)
    }

    pub fn number<'a>(&'a self, allows: &'a dyn Fn(LinkId) -> bool) -> Numbering<'a> {
        let mut numbering = Numbering { unrolled: self, counts: Table::default(), allows };
        for ways in self.stops.rows() {
            numbering.counts.push(ways.iter().map(|&way| numbering.through(way)).sum());
        }
        numbering
    }
}

impl Numbering<'_> {
    pub fn total(&self) -> u128 {
        self.counts[self.unrolled.start()]
    }

    fn through(&self, way: Way) -> u128 {
        if (self.allows)(way.link) { way.next.map_or(1, |next| self.counts[next]) } else { 0 }
    }

    /// The way on from `stop` by `link`, and what it adds to a path's number.
    pub fn step(&self, stop: StopId, link: LinkId) -> Option<(Way, u128)> {
        let ways = &self.unrolled.stops[stop];
        let position = ways.iter().position(|way| way.link == link)?;
        Some((ways[position], ways[..position].iter().map(|&way| self.through(way)).sum()))
    }

    pub fn path(&self, mut number: u128) -> Vec<LinkId> {
        let (mut path, mut at) = (Vec::new(), Some(self.unrolled.start()));
        while let Some(stop) = at {
            let mut ways = self.unrolled.stops[stop].iter();
            let way = ways.find(|&&way| {
                number.checked_sub(self.through(way)).map(|rest| number = rest).is_none()
            });
            let way = way.expect("the number is below the total");
            path.push(way.link);
            at = way.next;
        }
        path
    }

    pub fn number_of(&self, path: &[LinkId]) -> Option<u128> {
        let start = (Some(self.unrolled.start()), 0);
        let end = path.iter().try_fold(start, |(at, sum), &link| {
            self.step(at?, link).map(|(way, more)| (way.next, sum + more))
        });
        end.map(|(_, number)| number)
    }
}

/// Rust has no jump into a loop, so each link back goes to a head that every path to it has passed.
struct Loops {
    back: Table<LinkId, bool>,
    bodies: FxHashMap<NodeId, FixedBitSet>,
}

impl Loops {
    fn new(built: &Subgraph) -> Loops {
        let graph = built.graph;
        let mut seen = graph.nodes.with(false);
        let next: Table<NodeId, Vec<NodeId>> = built
            .out
            .rows()
            .iter()
            .map(|out| out.iter().map(|&it| graph.links[it].to).collect())
            .collect();
        let mut finished = graph.nodes.with(None);
        for (time, node) in
            crate::criteria::order::postorder(graph.entry(), &mut seen, |it| &next[it])
                .into_iter()
                .enumerate()
        {
            finished[node] = Some(time);
        }
        let mut loops = Loops { back: graph.links.with(false), bodies: FxHashMap::default() };
        for link in built.links() {
            let (from, head) = (graph.links[link].from, graph.links[link].to);
            loops.back[link] = finished[from].is_some() && finished[head] >= finished[from];
            if loops.back[link] {
                let body = loops
                    .bodies
                    .entry(head)
                    .or_insert_with(|| FixedBitSet::with_capacity(graph.nodes.len()));
                body.insert(head.index());
                let mut open = vec![from];
                while let Some(node) = open.pop() {
                    if !body.put(node.index()) {
                        open.extend(built.into[node].iter().map(|&it| graph.links[it].from));
                    }
                }
            }
        }
        loops
    }

    fn holds(&self, head: NodeId, node: NodeId) -> bool {
        self.bodies[&head].contains(node.index())
    }
}
