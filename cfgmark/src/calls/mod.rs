//! The recorded calls of one function, and ways to read them without unfolding their repeats.

mod breaks;
mod grow;
mod packed;

pub use breaks::{Cause, breaks};
pub use grow::{CallTrees, Tip};

use cfgmark_flow::{Decoder, Event, Flow, HopId, Id, LinkId, Stretch, Table, Then, ids};
use rustc_hash::FxHashMap;
use std::hash::Hash;

ids! {
    /// A test, or the calls that belong to none.
    pub OwnerId;
    pub SegmentId;
    pub StretchId;
    StateId;
}

/// Calls as a tree of segments, in which calls that began alike share their first segments.
#[derive(Clone, Default)]
pub struct CallTree {
    pub stretches: Table<StretchId, Stretch>,
    /// Each comes after its parent.
    pub segments: Table<SegmentId, Segment>,
    pub calls: Vec<Call>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Segment {
    pub parent: Option<SegmentId>,
    pub stretch: StretchId,
    pub repeat: u64,
}

/// Calls by one owner along one path.
#[derive(Clone, Copy)]
pub struct Call {
    pub last: SegmentId,
    pub owner: OwnerId,
    pub count: u64,
}

/// Some of a function's calls, decoded against its graph.
pub struct Calls<'a> {
    flow: &'a Flow,
    decoder: &'a Decoder<'a>,
    tree: &'a CallTree,
    calls: Vec<Call>,
    /// The segments that those calls pass, in order, each with an owner that passed it.
    used: Vec<(SegmentId, OwnerId)>,
    /// How many times each hop was made.
    hop_counts: Table<HopId, u64>,
    flaws: FxHashMap<SegmentId, Flaws>,
    /// Calls whose record fits no path of the graph. They count for nothing.
    pub unreadable: u64,
}

/// What lies between a call's entry and the end of one of its segments.
#[derive(Clone, Copy, Default)]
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
        let has = |event| -> Table<HopId, bool> {
            decoder.hops().rows().iter().map(|hop| hop.contains(&event)).collect()
        };
        let (breaks, skips) = (has(Event::Broke), has(Event::Skipped));
        let mut own_flaws = FxHashMap::default();
        let mut flaws = FxHashMap::<SegmentId, Flaws>::default();
        for (id, _) in segments_under(tree, &calls) {
            let segment = tree.segments[id];
            let own = *own_flaws.entry(segment.stretch).or_insert_with(|| {
                let mut own = Flaws::default();
                let mut note = |hop| {
                    (own.broken, own.skips) = (own.broken || breaks[hop], own.skips || skips[hop])
                };
                own.unreadable =
                    decoder.decode(tree.stretches[segment.stretch], &mut note).is_none();
                own
            });
            let before =
                segment.parent.and_then(|parent| flaws.get(&parent)).copied().unwrap_or_default();
            let (broken, skips) = (before.broken || own.broken, before.skips || own.skips);
            let unreadable = before.unreadable || own.unreadable;
            if broken || skips || unreadable {
                flaws.insert(id, Flaws { broken, skips, unreadable });
            }
        }
        let is_unreadable =
            |call: &mut Call| flaws.get(&call.last).is_some_and(|flaws| flaws.unreadable);
        let unreadable = calls.extract_if(.., is_unreadable).map(|call| call.count).sum();

        let used = segments_under(tree, &calls);
        let hop_counts = count_hops(decoder, tree, &calls, &used);
        Calls { flow, decoder, tree, calls, used, hop_counts, flaws, unreadable }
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
    pub fn stretches(&self, call: &Call) -> Vec<(StretchId, u64)> {
        let upward = std::iter::successors(Some(call.last), |&id| self.tree.segments[id].parent);
        let mut all: Vec<_> =
            upward.map(|id| self.tree.segments[id]).map(|it| (it.stretch, it.repeat)).collect();
        all.reverse();
        all
    }

    pub fn each_event(&self, stretch: StretchId, mut visit: impl FnMut(Event)) {
        let emit = |hop| self.decoder.hops()[hop].iter().for_each(|&event| visit(event));
        self.decoder
            .decode(self.tree.stretches[stretch], emit)
            .expect("unreadable calls were set aside");
    }

    /// Every event of one call, unfolded as it is read.
    pub fn events(&self, call: &Call) -> impl Iterator<Item = Event> {
        self.stretches(call).into_iter().flat_map(|(stretch, repeat)| {
            let mut events = Vec::new();
            self.each_event(stretch, |event| events.push(event));
            let length = events.len().saturating_mul(repeat as usize);
            events.into_iter().cycle().take(length)
        })
    }

    /// What came after the call's last probe.
    pub fn ending(&self, call: &Call) -> Then {
        self.tree.stretches[self.tree.segments[call.last].stretch].then
    }

    /// How many times one call passed an event that `counts` is true of.
    pub fn count_in(&self, call: &Call, counts: impl Fn(Event) -> bool) -> u64 {
        let mut sum = 0_u64;
        for (stretch, repeat) in self.stretches(call) {
            self.each_event(stretch, |event| {
                sum = sum.saturating_add(repeat * u64::from(counts(event)))
            });
        }
        sum
    }

    /// How many times one call began each link.
    pub fn link_counts(&self, call: &Call) -> Table<LinkId, u64> {
        let mut counts = self.flow.graph.links.with(0);
        for (stretch, repeat) in self.stretches(call) {
            self.each_event(stretch, |event| {
                if let Event::Begin(link) = event {
                    counts[link] += repeat;
                }
            });
        }
        counts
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
        let mut after_stretch = FxHashMap::<(StateId, StretchId), StateId>::default();
        let mut advance = |from: StateId, stretch: StretchId, owner| {
            *after_stretch.entry((from, stretch)).or_insert_with(|| {
                let mut at = from;
                self.decoder.decode(self.tree.stretches[stretch], |hop| {
                    at = *after_hop.entry((at, hop)).or_insert_with(|| {
                        let mut state = states[at].clone();
                        self.decoder.hops()[hop]
                            .iter()
                            .for_each(|&event| step(&mut state, event, owner));
                        *numbers.entry(state).or_insert_with_key(|state| states.push(state.clone()))
                    });
                });
                at
            })
        };
        let mut ends = FxHashMap::<SegmentId, StateId>::default();
        for &(id, owner) in &self.used {
            let Segment { parent, stretch, repeat } = self.tree.segments[id];
            let from = parent.map_or(first, |parent| ends[&parent]);
            ends.insert(id, iterate(from, repeat, |state| advance(state, stretch, owner)));
        }
        self.calls.iter().map(|call| states[ends[&call.last]].clone()).collect()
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

fn segments_under(tree: &CallTree, calls: &[Call]) -> Vec<(SegmentId, OwnerId)> {
    let mut seen = fixedbitset::FixedBitSet::with_capacity(tree.segments.len());
    let mut used = Vec::new();
    for call in calls {
        let upward = std::iter::successors(Some(call.last), |&id| tree.segments[id].parent);
        used.extend(upward.take_while(|id| !seen.put(id.index())).map(|id| (id, call.owner)));
    }
    used.sort_unstable();
    used
}

fn count_hops(
    decoder: &Decoder,
    tree: &CallTree,
    calls: &[Call],
    used: &[(SegmentId, OwnerId)],
) -> Table<HopId, u64> {
    let mut through = FxHashMap::<SegmentId, u64>::default();
    calls.iter().for_each(|call| *through.entry(call.last).or_default() += call.count);
    let mut stretch_counts = FxHashMap::<StretchId, u64>::default();
    for &(id, _) in used.iter().rev() {
        let (segment, count) = (tree.segments[id], through.remove(&id).unwrap_or(0));
        *stretch_counts.entry(segment.stretch).or_default() += count.saturating_mul(segment.repeat);
        segment.parent.into_iter().for_each(|parent| *through.entry(parent).or_default() += count);
    }
    let mut counts = decoder.hops().with(0_u64);
    for (stretch, count) in stretch_counts {
        decoder
            .decode(tree.stretches[stretch], |hop| counts[hop] = counts[hop].saturating_add(count));
    }
    counts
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
