//! `all-du-paths`: every simple path from a definition to a use, with nothing overwriting it.
//!
//! They are counted without being listed. How a path can go on depends only on the nodes that it
//! can still reach in its present loop, so all that leave the same nodes open share one state.

use super::live::{self, Follow, Seen};
use super::{Analysis, Pair, measured};
use crate::criteria::budget::{Budget, Limit};
use crate::criteria::{Coverage, Status, Subject, Total};
use crate::data::{Course, FactId, UseId};
use cfgmark_flow::{Event, Graph, Id, LinkId, NodeId, Table, ids};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use std::ops::Range;

const STEPS: usize = 40_000_000;
const STEPS_PER_STATE: usize = 40;
const TOO_MANY: Limit = Limit("it has 2^128 paths from definitions to uses, or more");

ids! { StateId; }

pub fn measure(subject: &Subject) -> Coverage {
    measured(subject, |analysis| {
        let seen = live::find(subject, analysis, Follow::SimplePaths)?;
        let needed = analysis.needed.as_ref().unwrap_or(&analysis.course);
        let is_needed = |outcome: Option<Event>| {
            outcome.is_none_or(|it| subject.reach.excuse_for(it).is_none())
        };
        let mut counter = Counter::new(subject, analysis, needed, &is_needed);
        let mut coverage = Coverage::default();
        let mut total = counter.count_and_list(&seen, &mut coverage)?;
        let mut all = total;
        if analysis.needed.is_some() {
            let mut counter = Counter::new(subject, analysis, &analysis.course, &|_| true);
            all = counter.count_and_list(&seen, &mut coverage)?;
        }
        for (pair, path) in &seen.pairs {
            let links = || seen.paths.backward(*path).map(|it| it.1);
            if links().all(|it| subject.reach.has(it))
                && pair.outcome.is_none_or(|it| subject.reach.allows(it))
            {
                coverage.covered += 1;
                total += u128::from(
                    !is_needed(pair.outcome)
                        || links().any(|it| subject.reach.excuse(it).is_some()),
                );
            }
        }
        Ok(Coverage { total: Total::Exact(total), excused: all.saturating_sub(total), ..coverage })
    })
}

struct Counter<'a> {
    subject: &'a Subject<'a>,
    analysis: &'a Analysis,
    course: &'a Course,
    graph: &'a Graph,
    outcomes: Table<UseId, Vec<Option<Event>>>,
    /// The nodes of the outermost loop that each is in.
    loops: Table<NodeId, Range<usize>>,
    /// A node, and those of its loop that a path which has come there can still reach.
    states: Table<StateId, (NodeId, FixedBitSet)>,
    numbers: FxHashMap<(NodeId, FixedBitSet), StateId>,
    moves: FxHashMap<(Option<StateId>, NodeId), Option<StateId>>,
    /// How many paths go on from each state, for the fact in hand.
    counts: FxHashMap<StateId, u128>,
    /// How many more covered, missing and justified paths to list.
    room: [usize; 3],
    /// The paths that need no test are listed by a second count, which has all the links.
    lists_excused: bool,
    budget: Budget,
}

impl<'a> Counter<'a> {
    fn new(
        subject: &'a Subject,
        analysis: &'a Analysis,
        course: &'a Course,
        keeps: &dyn Fn(Option<Event>) -> bool,
    ) -> Self {
        let graph = &subject.flow.graph;
        let outcomes =
            analysis.usage.uses.ids().map(|id| {
                analysis.outcomes(subject, id).into_iter().filter(|&it| keeps(it)).collect()
            });
        let lists_excused = std::ptr::eq(course, &analysis.course) && analysis.needed.is_some();
        let most = subject.list_at_most;
        Counter {
            subject,
            analysis,
            course,
            graph,
            outcomes: outcomes.collect(),
            loops: loops(graph),
            states: Table::default(),
            numbers: FxHashMap::default(),
            moves: FxHashMap::default(),
            counts: FxHashMap::default(),
            room: [
                subject.covered_at_most(),
                most * usize::from(!lists_excused),
                most * usize::from(lists_excused),
            ],
            lists_excused,
            budget: Budget::new(STEPS, "its loops have too many ways through them to count"),
        }
    }

    fn count_and_list(&mut self, seen: &Seen, coverage: &mut Coverage) -> Result<u128, Limit> {
        let (analysis, mut total) = (self.analysis, 0_u128);
        // Looking for what to list passes over all that is not listed, so it has its own bound.
        let mut looks = seen.pairs.len() + self.subject.list_at_most.saturating_mul(20);
        for (fact, &definition) in analysis.facts.definition_of.iter() {
            self.counts = FxHashMap::default();
            for &(link, position) in &analysis.definition_at[definition] {
                if self.course.links.binary_search(&link).is_ok() {
                    let count = self.count(fact, None, link, position + 1)?;
                    total = total.checked_add(count).ok_or(TOO_MANY)?;
                    let mut lister =
                        Lister { fact, seen, coverage, path: Vec::new(), looks: &mut looks };
                    self.list(&mut lister, None, link, position + 1)?;
                }
            }
        }
        Ok(total)
    }

    /// The uses of `fact` on a link from its visit `first` on, and whether the fact outlasts it.
    fn uses_on(
        &mut self,
        fact: FactId,
        link: LinkId,
        first: usize,
    ) -> Result<(Vec<UseId>, bool), Limit> {
        let mut uses = Vec::new();
        let (lasts, work) = self.analysis.follow(fact, (link, first), |it| uses.push(it));
        self.budget.spend(1 + work)?;
        Ok((uses, lasts))
    }

    /// The paths that take `link` from `state`, or that start on it.
    fn count(
        &mut self,
        fact: FactId,
        state: Option<StateId>,
        link: LinkId,
        first: usize,
    ) -> Result<u128, Limit> {
        let (uses, lasts) = self.uses_on(fact, link, first)?;
        let here = uses.iter().map(|&it| self.outcomes[it].len() as u128).sum::<u128>();
        let Some(next) = self.advance(state, self.graph.links[link].to)?.filter(|_| lasts) else {
            return Ok(here);
        };
        if !self.counts.contains_key(&next) {
            let mut sum = 0_u128;
            for onward in self.onward(fact, link) {
                sum = sum.checked_add(self.count(fact, Some(next), onward, 0)?).ok_or(TOO_MANY)?;
            }
            self.counts.insert(next, sum);
        }
        here.checked_add(self.counts[&next]).ok_or(TOO_MANY)
    }

    fn onward(&self, fact: FactId, link: LinkId) -> impl Iterator<Item = LinkId> + use<'a> {
        let (links, wanted) = (&self.graph.links, &self.analysis.wanted);
        let next = self.course.next[link].iter().copied();
        next.filter(move |&it| {
            links[it].from == links[link].to && wanted[it].contains(fact.index())
        })
    }

    /// The state of a path that comes to `node`, unless it has been there.
    fn advance(&mut self, from: Option<StateId>, node: NodeId) -> Result<Option<StateId>, Limit> {
        let range = self.loops[node].clone();
        let from = from.filter(|&it| self.loops[self.states[it].0] == range);
        if let Some(&known) = self.moves.get(&(from, node)) {
            return Ok(known);
        }
        let is_open = |it: NodeId| {
            range.contains(&it.index())
                && from.is_none_or(|from| self.states[from].1.contains(it.index() - range.start))
        };
        let (mut ahead, mut stack, mut steps) =
            (FixedBitSet::with_capacity(range.len()), vec![node], STEPS_PER_STATE);
        let is_new = is_open(node);
        while let Some(at) = stack.pop().filter(|_| is_new) {
            let out = &self.graph.nodes[at].out;
            steps += out.len();
            let next = out.iter().map(|&it| self.graph.links[it].to);
            stack.extend(
                next.filter(|&it| {
                    it != node && is_open(it) && !ahead.put(it.index() - range.start)
                }),
            );
        }
        self.budget.spend(steps)?;
        let state = is_new.then(|| {
            *self.numbers.entry((node, ahead)).or_insert_with_key(|it| self.states.push(it.clone()))
        });
        self.moves.insert((from, node), state);
        Ok(state)
    }

    fn list(
        &mut self,
        lister: &mut Lister,
        state: Option<StateId>,
        link: LinkId,
        first: usize,
    ) -> Result<(), Limit> {
        if self.room == [0; 3] || *lister.looks == 0 {
            return Ok(());
        }
        let Lister { fact, seen, .. } = *lister;
        lister.path.push(link);
        let (uses, lasts) = self.uses_on(fact, link, first)?;
        let known = seen.paths.follow(&lister.path).nth(lister.path.len() - 1);
        for (used, outcome) in
            uses.into_iter().flat_map(|id| self.outcomes[id].iter().map(move |&it| (id, it)))
        {
            let pair = Pair { definition: self.analysis.facts.definition_of[fact], used, outcome };
            let is_covered = known.is_some_and(|it| seen.pairs.contains(&(pair, it)));
            let reach = self.subject.reach;
            let excuse = outcome.and_then(|it| reach.excuse_for(it));
            let excuse = excuse.or_else(|| lister.path.iter().find_map(|&it| reach.excuse(it)));
            let status = Status::new(is_covered, excuse);
            *lister.looks = lister.looks.saturating_sub(1);
            let room = &mut self.room[status.rank()];
            if *room > 0 && excuse.is_some() == self.lists_excused {
                *room -= 1;
                lister.coverage.listed.push(self.analysis.path_obligation(
                    self.subject,
                    status,
                    pair,
                    lister.path.clone(),
                ));
            }
        }
        let next = self.advance(state, self.graph.links[link].to)?;
        if lasts && next.is_some_and(|it| self.counts[&it] > 0) {
            self.onward(fact, link).try_for_each(|onward| self.list(lister, next, onward, 0))?;
        }
        lister.path.pop();
        Ok(())
    }
}

struct Lister<'a> {
    fact: FactId,
    seen: &'a Seen,
    coverage: &'a mut Coverage,
    path: Vec<LinkId>,
    looks: &'a mut usize,
}

/// Every cycle lies within one of these ranges, since it must go back over each node that it spans.
fn loops(graph: &Graph) -> Table<NodeId, Range<usize>> {
    let mut furthest: Vec<usize> = (0..graph.nodes.len()).collect();
    for link in graph.links.rows() {
        furthest[link.to.index()] = furthest[link.to.index()].max(link.from.index());
    }
    let mut ranges = Table::default();
    while ranges.len() < furthest.len() {
        let (start, mut end) = (ranges.len(), ranges.len() + 1);
        let mut at = start;
        while at < end {
            (at, end) = (at + 1, end.max(furthest[at] + 1));
        }
        for _ in start..end {
            ranges.push(start..end);
        }
    }
    ranges
}
