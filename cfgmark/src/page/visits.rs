//! What each test did in one function: exact counts over all its calls, and its commonest paths.

use super::Context;
use super::model::{Path, Visit};
use super::regions::Regions;
use super::route;
use crate::calls::{Call, CallTree, Calls, OwnerId, SegmentId};
use crate::intent::Comparison;
use crate::project::Function;
use cfgmark_flow::{Decoder, Event, Flow};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A test can take millions of paths through one function.
const MOST_PATHS: usize = 8;
const MOST_PATHS_IF_FULL: usize = 100;

pub struct Visits<'a> {
    context: &'a Context<'a>,
    flow: &'a Flow,
    tree: Option<&'a CallTree>,
    regions: &'a mut Regions,
    visits: Vec<Visit>,
    /// Each with its position. Tests share them.
    paths: FxHashMap<Path, usize>,
    known: FxHashMap<SegmentId, usize>,
}

impl<'a> Visits<'a> {
    pub fn new(
        context: &'a Context,
        function: Function,
        flow: &'a Flow,
        regions: &'a mut Regions,
    ) -> Visits<'a> {
        let (tree, (visits, paths, known)) =
            (context.request.recording.tree(function.code.id), Default::default());
        Visits { context, flow, tree, regions, visits, paths, known }
    }

    /// Returns the path of the call that each comparison judged.
    pub fn add_all(
        &mut self,
        callers: &[OwnerId],
        comparisons: &[(usize, &Comparison)],
    ) -> Vec<Option<usize>> {
        let Some(tree) = self.tree else { return vec![None; comparisons.len()] };
        let mut by_test = BTreeMap::<Option<usize>, Vec<Call>>::new();
        for owner in callers {
            let test = self.context.tests.get(owner).copied();
            by_test.entry(test).or_default().extend(tree.calls_of(*owner));
        }
        let decoder = Decoder::new(self.flow);
        for (test, calls) in by_test {
            let judged = comparisons.iter().filter(|it| Some(it.0) == test);
            let judged: Vec<SegmentId> = judged.filter_map(|it| Some(it.1.call?.last)).collect();
            self.add(test, &Calls::new(self.flow, &decoder, tree, calls), &judged);
        }
        comparisons.iter().map(|(_, it)| self.known.get(&it.call?.last).copied()).collect()
    }

    fn add(&mut self, test: Option<usize>, calls: &Calls, judged: &[SegmentId]) {
        let counts = calls.event_counts();
        self.regions.count(&counts);
        let mut ranked: Vec<&Call> = calls.list().iter().collect();
        // A broken call is likely the one that ended the test, however many came before it.
        ranked.sort_by_key(|it| {
            (!judged.contains(&it.last), calls.is_complete(it), Reverse(it.count))
        });
        let most = if self.context.request.is_full { MOST_PATHS_IF_FULL } else { MOST_PATHS };
        let mut paths = Vec::<(usize, u64)>::new();
        for call in ranked.into_iter().take(most.max(judged.len())) {
            let path = self.path(calls, call);
            match paths.iter_mut().find(|it| it.0 == path) {
                Some(known) => known.1 += call.count,
                None => paths.push((path, call.count)),
            }
        }
        let unlisted = calls.total() - paths.iter().map(|it| it.1).sum::<u64>();
        let trace = (calls.total() != 1).then(|| self.regions.trace(&counts));
        self.visits.push(Visit { test, calls: calls.total(), paths, unlisted, trace });
    }

    fn path(&mut self, calls: &Calls, call: &Call) -> usize {
        *self.known.entry(call.last).or_insert_with(|| {
            let trace = self.regions.trace(&calls.event_counts_in(call));
            let links = calls.events(call).filter_map(|event| match event {
                Event::Begin(link) => Some(link),
                _ => None,
            });
            let (text, shown) = route::fold(links);
            let length = trace.counts.values().fold(0_u64, |sum, &it| sum.saturating_add(it));
            let next = self.paths.len();
            *self.paths.entry(Path { text, cut: length - shown as u64, trace }).or_insert(next)
        })
    }

    pub fn finish(self) -> (Vec<Visit>, Vec<Path>) {
        let mut paths = Vec::from_iter(self.paths);
        paths.sort_by_key(|it| it.1);
        (self.visits, paths.into_iter().map(|it| it.0).collect())
    }
}
