//! Grows paths whose predicates do not plainly contradict each other.
//!
//! The searches are bounded, so they can miss such a path. What they leave is covered by the graph
//! alone.

use super::runs::Runs;
use crate::criteria::{PrefixId, Routes, Subgraph};
use crate::predicates::{Predicates, Trail};
use cfgmark_flow::{LinkId, NodeId};
use rpds::List;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// How many links are interpreted for one function.
const MOST_STEPS: usize = 100_000;
/// How many ways to one node a search follows. A loop of fixed length takes one for each lap.
const MOST_ARRIVALS: usize = 20;

pub struct Search<'a> {
    within: &'a Subgraph<'a>,
    to_exit: &'a Routes,
    predicates: &'a Predicates<'a>,
    steps_left: usize,
}

#[derive(Clone)]
struct Partial<'a> {
    /// The last first.
    links: List<LinkId>,
    at: NodeId,
    trail: Trail<'a>,
    begun: Vec<PrefixId>,
}

impl<'a> Search<'a> {
    pub fn new(
        within: &'a Subgraph<'a>,
        to_exit: &'a Routes,
        predicates: &'a Predicates<'a>,
    ) -> Self {
        Search { within, to_exit, predicates, steps_left: MOST_STEPS }
    }

    /// An entry-to-exit path with no plain conflict that meets at least one more run.
    pub fn path(&mut self, runs: &mut Runs) -> Option<Vec<LinkId>> {
        let (at, trail) = (self.within.graph.entry(), self.predicates.entry());
        let mut so_far = Partial { links: List::new(), at, trail, begun: Vec::new() };
        self.way_out(runs, &so_far)?;
        let (mut whole, mut made, mut begun) = (None, FxHashSet::default(), Vec::new());
        let mut passed = 0;
        while let Some((longer, ended)) = self.through_easiest_run(runs, &so_far, &made) {
            for &link in &ended[passed..longer.links.len()] {
                runs.pass(&mut begun, link);
                made.extend(self.within.is_choice(link).then_some(link));
            }
            (passed, so_far, whole) = (longer.links.len(), longer, Some(ended));
        }
        whole.inspect(|path| path[passed..].iter().for_each(|&link| runs.pass(&mut begun, link)))
    }

    /// `start` as far as the end of the wanted run that the fewest and plainest predicates lead to,
    /// with none of the choices `made`. Also that path with a way to the exit.
    fn through_easiest_run(
        &mut self,
        runs: &Runs,
        start: &Partial<'a>,
        made: &FxHashSet<LinkId>,
    ) -> Option<(Partial<'a>, Vec<LinkId>)> {
        let mut open = BTreeMap::from([(0, vec![start.clone()])]);
        let mut arrivals = FxHashMap::<_, usize>::default();
        while let Some(mut cheapest) = open.first_entry().filter(|_| !runs.are_all_met()) {
            let cost = *cheapest.key();
            let Some(from) = cheapest.get_mut().pop() else {
                cheapest.remove();
                continue;
            };
            let count = arrivals.entry((from.at, runs.longest_wanted(&from.begun))).or_default();
            *count += 1;
            if *count > MOST_ARRIVALS {
                continue;
            }
            for &link in self.within.out[from.at].iter().filter(|it| !made.contains(it)) {
                let Some(next) = self.step(runs, &from, link) else { continue };
                if runs.ends_wanted(&next.begun)
                    && let Some(ended) = self.way_out(runs, &next)
                {
                    return Some((next, ended));
                }
                // A run that has begun is followed to its end before any other is tried.
                let extra =
                    if runs.longest_wanted(&next.begun).is_some() { 0 } else { self.cost(link) };
                open.entry(cost + extra).or_default().push(next);
            }
        }
        None
    }

    fn way_out(&mut self, runs: &Runs, start: &Partial<'a>) -> Option<Vec<LinkId>> {
        let (graph, mut open) = (self.within.graph, vec![(start.clone(), None)]);
        let mut arrivals = FxHashMap::<NodeId, usize>::default();
        while let Some((from, link)) = open.pop() {
            let own = match link {
                Some(link) => self.step(runs, &from, link),
                None => Some(from),
            };
            let Some(own) = own else { continue };
            if own.at == graph.exit() {
                return Some(own.links.reverse().iter().copied().collect());
            }
            let count = arrivals.entry(own.at).or_default();
            *count += 1;
            if *count <= MOST_ARRIVALS {
                let onward = self.within.out[own.at].iter();
                let lengths =
                    onward.filter_map(|&it| Some((self.to_exit.length(graph.links[it].to)?, it)));
                let mut lengths: Vec<_> = lengths.collect();
                lengths.sort_unstable();
                open.extend(lengths.into_iter().rev().map(|it| (own.clone(), Some(it.1))));
            }
        }
        None
    }

    /// Nothing if that brings a conflict, or the search has gone on too long.
    fn step(&mut self, runs: &Runs, from: &Partial<'a>, link: LinkId) -> Option<Partial<'a>> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let mut next = from.clone();
        next.trail.pass(link);
        next.links.push_front_mut(link);
        next.at = self.within.graph.links[link].to;
        runs.advance(&mut next.begun, link);
        (!next.trail.has_conflict()).then_some(next)
    }

    fn cost(&self, link: LinkId) -> usize {
        let is_dependent = self.predicates.is_dependent(self.within.graph.links[link].from);
        usize::from(self.within.is_choice(link)) * (1 + usize::from(is_dependent))
    }
}
