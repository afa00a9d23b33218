//! Sums up one test's calls of one function.

use super::Course;
use crate::calls::{Call, CallTree, Calls, OwnerId, StretchId};
use cfgmark_flow::{Decoder, Event, Flow, LinkId, Table};
use cfgmark_runtime::format::checksum;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The digests are stored, so these are part of the file's format.
const PRIME: u128 = (1 << 61) - 1;
const BASE: u64 = 0x0123_4567_89ab_cdef;

/// A polynomial hash. It depends on the steps alone, and not on how the record cuts them into
/// stretches, which any edit may change.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Digest {
    value: u64,
    /// `BASE` to the power of the number of steps.
    shift: u64,
}

pub struct Reader<'a> {
    flow: &'a Flow,
    decoder: Decoder<'a>,
    pub tree: &'a CallTree,
    /// The step of each link that counts.
    pub steps: Table<LinkId, Option<usize>>,
}

impl<'a> Reader<'a> {
    /// `counted` has the links that count, each with its step's position in a shape.
    pub fn new(
        flow: &'a Flow,
        tree: &'a CallTree,
        counted: impl Iterator<Item = (LinkId, usize)>,
    ) -> Self {
        let mut steps = flow.graph.links.with(None);
        counted.for_each(|(link, step)| steps[link] = Some(step));
        Reader { flow, decoder: Decoder::new(flow), tree, steps }
    }

    /// With how many times each link was taken. Nothing if a record cannot be read.
    pub fn course(&self, owner: OwnerId) -> Option<(Course, FxHashMap<Event, u64>)> {
        let calls = Calls::new(
            self.flow,
            &self.decoder,
            self.tree,
            self.tree.calls_of(owner).iter().copied(),
        );
        let events = calls.event_counts();
        let counts = events.iter().filter_map(|(event, &times)| match *event {
            Event::Begin(link) => Some((self.steps[link]?, times)),
            _ => None,
        });
        let counts: BTreeMap<usize, u64> = counts.collect();
        let mut known = FxHashMap::default();
        let order = calls.list().iter().fold(0_u64, |sum, call| {
            let digest = self.digest(&calls, call, &mut known);
            sum.wrapping_add(checksum(&digest.value.to_le_bytes()).wrapping_mul(call.count))
        });
        let course = Course { calls: calls.total(), counts, order: (order >> 32) as u32 };
        (calls.unreadable == 0).then_some((course, events))
    }

    fn digest(
        &self,
        calls: &Calls,
        call: &Call,
        known: &mut FxHashMap<StretchId, Digest>,
    ) -> Digest {
        calls.stretches(call).fold(Digest::EMPTY, |before, (stretch, repeat)| {
            before.then(*known.entry(stretch).or_insert_with(|| {
                let mut digest = Digest::EMPTY;
                calls.each_event(stretch, |event| {
                    if let Event::Begin(link) = event
                        && let Some(step) = self.steps[link]
                    {
                        digest = digest.then(Digest::of(step));
                    }
                });
                digest.times(repeat)
            }))
        })
    }
}

impl Digest {
    const EMPTY: Digest = Digest { value: 0, shift: 1 };

    fn of(step: usize) -> Digest {
        Digest { value: step as u64 + 1, shift: BASE }
    }

    fn then(self, next: Digest) -> Digest {
        let shifted = |it: u64, add: u64| {
            ((u128::from(it) * u128::from(next.shift) + u128::from(add)) % PRIME) as u64
        };
        Digest { value: shifted(self.value, next.value), shift: shifted(self.shift, 0) }
    }

    fn times(self, repeat: u64) -> Digest {
        (0..u64::BITS - repeat.leading_zeros()).rev().fold(Digest::EMPTY, |half, bit| {
            let twice = half.then(half);
            if repeat >> bit & 1 == 1 { twice.then(self) } else { twice }
        })
    }
}

#[test]
fn a_repeat_has_the_digest_of_its_steps_written_out() {
    let lap = Digest::of(0).then(Digest::of(2));
    let mut written = Digest::EMPTY;
    for repeat in 0..100 {
        assert_eq!(lap.times(repeat), written);
        written = written.then(Digest::of(0)).then(Digest::of(2));
    }
    assert_ne!(lap, Digest::of(2).then(Digest::of(0)));
}
