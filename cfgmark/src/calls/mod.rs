//! The recorded calls of one function, and ways to read them without unfolding their repeats.

mod breaks;
mod chains;
mod grow;
mod pieces;
mod skim;
mod tree;

pub use breaks::{Cause, breaks};
pub use grow::{CallTrees, Tip};
pub use tree::{Call, CallTree};

use cfgmark_flow::{Decoder, Event, Flow, HopId, Id, LinkId, Stretch, Table, Then, ids};
use chains::{Chain, chains_under};
use pieces::Pieces;
use rustc_hash::FxHashMap;
use skim::{SEGMENTS, Summariser, Summary};
use std::hash::Hash;
use std::ops::Range;
use std::sync::OnceLock;

ids! {
    /// A test, or the calls that belong to none.
    pub OwnerId;
    pub SegmentId;
    PieceId;
    StateId;
}

/// Each segment holds its own stretch.
pub type StretchId = SegmentId;

/// Some of a function's calls, decoded against its graph.
pub struct Calls<'a> {
    flow: &'a Flow,
    decoder: &'a Decoder<'a>,
    tree: &'a CallTree,
    calls: Vec<Call>,
    pieces: Pieces<'a>,
    /// What those calls pass, and the position of the chain that each ends with.
    chains: Vec<Chain>,
    last_chains: Vec<usize>,
    /// How many times each hop was made.
    hop_counts: Table<HopId, u64>,
    /// By a call's last segment, if it has any.
    flaws: FxHashMap<SegmentId, Flaws>,
    /// Of the parts of long chains, by their first segments. The first walk makes them.
    summaries: OnceLock<FxHashMap<usize, Summary>>,
    /// Calls whose record fits no path of the graph. They count for nothing.
    pub unreadable: u64,
}

/// What lies on some part of a call.
#[derive(Clone, Copy, Default, PartialEq)]
struct Flaws {
    broken: bool,
    skips: bool,
    unreadable: bool,
}

impl<'a> Calls<'a> {
    pub fn new(
        flow: &'a Flow,
        decoder: &'a Decoder,
        tree: &'a CallTree,
        calls: impl IntoIterator<Item = Call>,
    ) -> Self {
        let mut calls: Vec<Call> = calls.into_iter().collect();
        calls.sort_by_key(|call| call.owner);
        let (chains, last_chains) = chains_under(tree, &calls);
        let mut through = vec![0_u64; chains.len()];
        for (call, &last) in calls.iter().zip(&last_chains) {
            through[last] = through[last].saturating_add(call.count);
        }
        for (position, chain) in chains.iter().enumerate().rev() {
            if let Some(parent) = chain.parent {
                through[parent] = through[parent].saturating_add(through[position]);
            }
        }

        let mut pieces = Pieces::new(decoder);
        let (mut piece_counts, mut chain_flaws) = (Vec::<u64>::new(), Vec::<Flaws>::new());
        for (chain, through) in chains.iter().zip(through) {
            let mut flaws = chain.parent.map(|parent| chain_flaws[parent]).unwrap_or_default();
            for (stretch, repeat) in chain.segments().map(|id| tree.stretch(id)) {
                let added = pieces.add(stretch, |id, piece| {
                    if id.index() == piece_counts.len() {
                        piece_counts.push(0);
                    }
                    let count = &mut piece_counts[id.index()];
                    *count = count.saturating_add(through.saturating_mul(repeat));
                    flaws.broken |= piece.breaks;
                    flaws.skips |= piece.skips;
                });
                flaws.unreadable |= added.is_none();
            }
            chain_flaws.push(flaws);
        }

        let flaws_of = || calls.iter().zip(last_chains.iter().map(|&last| chain_flaws[last]));
        if flaws_of().any(|(_, flaws)| flaws.unreadable) {
            let (bad, good): (Vec<_>, Vec<_>) = flaws_of().partition(|it| it.1.unreadable);
            let readable: Vec<Call> = good.into_iter().map(|(call, _)| *call).collect();
            let unreadable = bad.iter().map(|(call, _)| call.count).sum();
            return Calls { unreadable, ..Calls::new(flow, decoder, tree, readable) };
        }
        let flawed = flaws_of().filter(|(_, flaws)| *flaws != Flaws::default());
        let flaws = flawed.map(|(call, flaws)| (call.last, flaws)).collect();
        let mut hop_counts = decoder.hops().with(0_u64);
        for (piece, count) in pieces.all.rows().iter().zip(piece_counts) {
            for &hop in &piece.hops {
                hop_counts[hop] = hop_counts[hop].saturating_add(count);
            }
        }
        let unreadable = 0;
        Calls {
            flow,
            decoder,
            tree,
            calls,
            pieces,
            chains,
            last_chains,
            hop_counts,
            flaws,
            summaries: OnceLock::new(),
            unreadable,
        }
    }

    pub fn list(&self) -> &[Call] {
        &self.calls
    }

    pub fn total(&self) -> u64 {
        self.calls.iter().map(|call| call.count).sum()
    }

    /// Whether the call went from the entry to the exit with no link broken.
    pub fn is_complete(&self, call: &Call) -> bool {
        self.flaws.get(&call.last).is_none_or(|flaws| !flaws.broken)
    }

    /// Whether the call is complete, and its links join up into one path of the graph.
    pub fn is_whole_path(&self, call: &Call) -> bool {
        !self.flaws.contains_key(&call.last)
    }

    /// How many times each event happened, over all the calls.
    pub fn event_counts(&self) -> FxHashMap<Event, u64> {
        let mut counts = FxHashMap::<Event, u64>::default();
        for (hop, &count) in self.hop_counts.iter().filter(|(_, count)| **count > 0) {
            for &event in &self.decoder.hops()[hop] {
                let sum = counts.entry(event).or_default();
                *sum = sum.saturating_add(count);
            }
        }
        counts
    }

    /// The stretches of one call in order, each with how many times it repeats.
    pub fn stretches(&self, call: &Call) -> impl Iterator<Item = (StretchId, u64)> {
        self.tree.path(call.last).map(|id| (id, self.tree.stretch(id).1))
    }

    pub fn each_event(&self, stretch: StretchId, mut visit: impl FnMut(Event)) {
        let stretch = self.tree.stretch(stretch).0;
        self.pieces.each(stretch, |piece| self.events_of(piece).for_each(&mut visit));
    }

    /// Gives a stretch's events of one kind, in a time that does not depend on how many others it has.
    pub fn picker(
        &self,
        is_wanted: impl Fn(&Event) -> bool,
    ) -> impl Fn(StretchId, &mut dyn FnMut(Event)) {
        let pieces = self.pieces.all.ids();
        let picked: Table<PieceId, Vec<Event>> =
            pieces.map(|it| self.events_of(it).filter(&is_wanted).collect()).collect();
        move |stretch, visit| {
            let stretch = self.tree.stretch(stretch).0;
            self.pieces.each(stretch, |piece| picked[piece].iter().for_each(|&it| visit(it)));
        }
    }

    /// Every event of one call, unfolded as it is read.
    pub fn events(&self, call: &Call) -> impl Iterator<Item = Event> {
        self.stretches(call).flat_map(|(id, repeat)| {
            let mut events = Vec::new();
            self.each_event(id, |event| events.push(event));
            let length = events.len().saturating_mul(repeat as usize);
            events.into_iter().cycle().take(length)
        })
    }

    /// What came after the call's last probe.
    pub fn ending(&self, call: &Call) -> Then {
        self.tree.stretch(call.last).0.then
    }

    /// How many times one call passed an event that `counts` is true of.
    pub fn count_in(&self, call: &Call, counts: impl Fn(Event) -> bool) -> u64 {
        let mut sum = 0_u64;
        self.tally(call, |event, times| sum = sum.saturating_add(times * u64::from(counts(event))));
        sum
    }

    /// How many times one call began each link.
    pub fn link_counts(&self, call: &Call) -> Table<LinkId, u64> {
        let mut counts = self.flow.graph.links.with(0_u64);
        self.tally(call, |event, times| {
            if let Event::Begin(link) = event {
                counts[link] = counts[link].saturating_add(times);
            }
        });
        counts
    }

    /// How many times each event happened in one call.
    pub fn event_counts_in(&self, call: &Call) -> FxHashMap<Event, u64> {
        let mut counts = FxHashMap::<Event, u64>::default();
        self.tally(call, |event, times| {
            let sum = counts.entry(event).or_default();
            *sum = sum.saturating_add(times);
        });
        counts
    }

    /// Gives the events of one call in no order, each with some of the times that it happened.
    fn tally(&self, call: &Call, mut add: impl FnMut(Event, u64)) {
        let mut add_piece = |piece, times| self.events_of(piece).for_each(|it| add(it, times));
        let mut path = self.tree.path(call.last).map(|id| self.tree.stretch(id));
        // A table of all the pieces pays for itself only in a long call.
        for (stretch, repeat) in path.by_ref().take(self.pieces.all.len() / 64) {
            self.pieces.each(stretch, |piece| add_piece(piece, repeat));
        }
        let mut path = path.peekable();
        if path.peek().is_some() {
            let mut counts = self.pieces.all.with(0_u64);
            for (stretch, repeat) in path {
                self.pieces.each(stretch, |it| counts[it] = counts[it].saturating_add(repeat));
            }
            counts
                .iter()
                .filter(|it| *it.1 > 0)
                .for_each(|(piece, &times)| add_piece(piece, times));
        }
    }

    fn events_of(&self, piece: PieceId) -> impl Iterator<Item = Event> {
        self.pieces.all[piece].hops.iter().flat_map(|&hop| &self.decoder.hops()[hop]).copied()
    }

    /// Runs a finite-state machine over every call, and returns the state that each ended in.
    ///
    /// `step` must depend on the state and the event alone. It sees each pair of them that some
    /// call made at least once, with an owner that made it, but not once for each time.
    pub fn walk<S: Clone + Eq + Hash>(
        &self,
        start: S,
        mut step: impl FnMut(&mut S, Event, OwnerId),
    ) -> Vec<S> {
        let mut states = Table::<StateId, S>::default();
        let first = states.push(start.clone());
        let mut numbers = FxHashMap::from_iter([(start, first)]);
        let mut after_hop = FxHashMap::<(StateId, HopId), StateId>::default();
        let mut after_piece = FxHashMap::<(StateId, PieceId), StateId>::default();
        let mut advance =
            |after_piece: &mut FxHashMap<_, _>, from: StateId, piece: PieceId, owner| {
                if let Some(&known) = after_piece.get(&(from, piece)) {
                    return known;
                }
                let to = self.pieces.all[piece].hops.iter().fold(from, |at, &hop| {
                    *after_hop.entry((at, hop)).or_insert_with(|| {
                        let mut state = states[at].clone();
                        self.decoder.hops()[hop].iter().for_each(|&it| step(&mut state, it, owner));
                        *numbers.entry(state).or_insert_with_key(|state| states.push(state.clone()))
                    })
                });
                after_piece.insert((from, piece), to);
                to
            };
        // Where the segments lie depends on how threads ran. Going by owner names the same test
        // every time, and a chain's parent has no later owner than it.
        let mut order: Vec<_> = self.chains.iter().enumerate().collect();
        order.sort_by_key(|(_, chain)| chain.owner);
        let mut ends = vec![first; order.len()];
        let summaries = self.summaries.get_or_init(|| self.summarise());
        for (position, chain) in order {
            let from = chain.parent.map_or(first, |parent| ends[parent]);
            ends[position] = chain.parts(SEGMENTS).fold(from, |from, part| {
                let end = summaries.get(&part.start).and_then(|it| it.end(from, &after_piece));
                end.unwrap_or_else(|| {
                    self.stretches_in(part).fold(from, |from, (stretch, repeat)| {
                        iterate(from, repeat, |mut at| {
                            self.pieces.each(stretch, |piece| {
                                at = advance(&mut after_piece, at, piece, chain.owner)
                            });
                            at
                        })
                    })
                })
            });
        }
        self.last_chains.iter().map(|&last| states[ends[last]].clone()).collect()
    }

    fn stretches_in(&self, segments: Range<usize>) -> impl Iterator<Item = (Stretch, u64)> {
        segments.map(|it| self.tree.stretch(SegmentId::new(it)))
    }

    fn summarise(&self) -> FxHashMap<usize, Summary> {
        let parts = self.chains.iter().flat_map(|chain| chain.parts(SEGMENTS));
        let summaries = parts.filter(|part| part.len() == SEGMENTS).filter_map(|part| {
            let (start, mut summariser, mut pieces) =
                (part.start, Summariser::default(), Vec::new());
            for (stretch, repeat) in self.stretches_in(part) {
                pieces.clear();
                self.pieces.each(stretch, |piece| pieces.push(piece));
                summariser.add(&pieces, repeat);
            }
            Some((start, summariser.finish()?))
        });
        summaries.collect()
    }
}

/// Applies `next` as many `times`, skipping whole turns once the states go round (Brent's method).
fn iterate(mut state: StateId, times: u64, mut next: impl FnMut(StateId) -> StateId) -> StateId {
    let (mut mark, mut marked_at, mut done) = (state, 0, 0);
    while done < times {
        state = next(state);
        done += 1;
        if state == mark {
            done = times - (times - done) % (done - marked_at);
            marked_at = done;
        } else if done.is_power_of_two() {
            (mark, marked_at) = (state, done);
        }
    }
    state
}

#[test]
fn skipping_turns_of_a_cycle_lands_where_stepping_does() {
    let next =
        |state: StateId| StateId::new(if state.index() == 11 { 5 } else { state.index() + 1 });
    let mut stepped = StateId::new(0);
    for times in 0..200 {
        assert_eq!(iterate(StateId::new(0), times, next), stepped, "{times}");
        stepped = next(stepped);
    }
    assert_eq!(iterate(StateId::new(0), 5 + 7_000_000_000_000, next), StateId::new(5));
}
