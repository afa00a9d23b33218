//! A function's calls as they are kept, in memory and in archives.

use super::{OwnerId, SegmentId};
use cfgmark_flow::{Id, ProbeId, Stretch, Then};
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use std::ops::Range;

/// Calls as a tree of segments, in which calls that began alike share their first segments.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CallTree {
    /// Each comes after its parent.
    #[serde(deserialize_with = "with_no_spare_room")]
    segments: Vec<Segment>,
    pub calls: Vec<Call>,
}

/// Calls by one owner along one path.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(from = "(u32, u32, u64)", into = "(u32, u32, u64)")]
pub struct Call {
    pub last: SegmentId,
    pub owner: OwnerId,
    pub count: u64,
}

/// A stretch, and how often it repeats. It is packed, since one call can leave tens of millions.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[repr(C, packed(4))]
struct Segment {
    word: u64,
    repeat: u64,
    /// How far back the parent is, or zero if there is none.
    back: u32,
    first: u16,
    last: u16,
    then: PackedThen,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum PackedThen {
    Probe(u16),
    Left,
    Panicked,
    Nothing,
    Lost,
}

impl CallTree {
    pub fn push(&mut self, parent: Option<SegmentId>, stretch: Stretch, repeat: u64) -> SegmentId {
        let (id, number) = (SegmentId::new(self.len()), |probe: ProbeId| probe.index() as u16);
        self.segments.push(Segment {
            word: stretch.word,
            repeat,
            back: parent.map_or(0, |parent| id.0 - parent.0),
            first: number(stretch.first),
            last: number(stretch.last),
            then: match stretch.then {
                Then::Probe(next) => PackedThen::Probe(number(next)),
                Then::Left => PackedThen::Left,
                Then::Panicked => PackedThen::Panicked,
                Then::Nothing => PackedThen::Nothing,
                Then::Lost => PackedThen::Lost,
            },
        });
        id
    }

    /// Adds the calls of `other`, whose owners must come after those here.
    pub fn append(&mut self, other: CallTree) {
        if self.calls.is_empty() {
            *self = other;
            return;
        }
        let before = self.len();
        let moved = |call: Call| Call { last: SegmentId::new(call.last.index() + before), ..call };
        self.segments.extend(other.segments);
        self.calls.extend(other.calls.into_iter().map(moved));
    }

    pub fn calls_of(&self, owner: OwnerId) -> &[Call] {
        let start = self.calls.partition_point(|call| call.owner < owner);
        &self.calls[start..self.calls.partition_point(|call| call.owner <= owner)]
    }

    /// Whether every segment that it names is there. One that was read from a file may be damaged.
    pub fn is_sound(&self) -> bool {
        self.segments.iter().enumerate().all(|(index, segment)| segment.back as usize <= index)
            && self.calls.iter().all(|call| call.last.index() < self.len())
    }

    /// The number of segments.
    pub(super) fn len(&self) -> usize {
        self.segments.len()
    }

    pub(super) fn parent(&self, id: SegmentId) -> Option<SegmentId> {
        let back = self.segments[id.index()].back;
        (back > 0).then(|| SegmentId(id.0 - back))
    }

    /// A segment's stretch, and how many times it repeats.
    #[inline]
    pub fn stretch(&self, id: SegmentId) -> (Stretch, u64) {
        let Segment { word, repeat, first, last, then, .. } = self.segments[id.index()];
        let probe = |number: u16| ProbeId::new(number.into());
        let then = match then {
            PackedThen::Probe(next) => Then::Probe(probe(next)),
            PackedThen::Left => Then::Left,
            PackedThen::Panicked => Then::Panicked,
            PackedThen::Nothing => Then::Nothing,
            PackedThen::Lost => Then::Lost,
        };
        (Stretch { first: probe(first), word, last: probe(last), then }, repeat)
    }

    /// The segments from the start of a call to `last`.
    pub(super) fn path(&self, last: SegmentId) -> impl Iterator<Item = SegmentId> + use<> {
        let mut ranges = Vec::<Range<u32>>::new();
        for SegmentId(id) in std::iter::successors(Some(last), |&id| self.parent(id)) {
            match ranges.last_mut() {
                Some(range) if range.start == id + 1 => range.start = id,
                _ => ranges.push(id..id + 1),
            }
        }
        ranges.into_iter().rev().flatten().map(SegmentId)
    }
}

/// Serde would grow the list by doubling, which takes twice the memory. Postcard gives no length
/// that is more than the bytes that are left.
fn with_no_spare_room<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Segment>, D::Error> {
    struct Segments;
    impl<'de> Visitor<'de> for Segments {
        type Value = Vec<Segment>;

        fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
            out.write_str("segments")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Vec<Segment>, A::Error> {
            let mut segments = Vec::new();
            segments.try_reserve_exact(input.size_hint().unwrap_or(0)).map_err(Error::custom)?;
            while let Some(segment) = input.next_element()? {
                segments.push(segment);
            }
            Ok(segments)
        }
    }
    input.deserialize_seq(Segments)
}

impl From<(u32, u32, u64)> for Call {
    fn from((last, owner, count): (u32, u32, u64)) -> Call {
        Call { last: SegmentId(last), owner: OwnerId(owner), count }
    }
}

impl From<Call> for (u32, u32, u64) {
    fn from(call: Call) -> (u32, u32, u64) {
        (call.last.0, call.owner.0, call.count)
    }
}
