//! The stored form of a call tree: three lists of numbers.

use super::{Call, CallTree, OwnerId, Segment, SegmentId, StretchId};
use cfgmark_flow::{Id, ProbeId, Stretch, Then};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

#[derive(Serialize, Deserialize)]
struct Packed {
    /// The first probe, the word, the last probe, and what came then.
    stretches: Vec<(u16, u64, u16, PackedThen)>,
    /// How far back the parent is or else zero, the stretch, and how often it repeats.
    segments: Vec<(u32, u32, u64)>,
    /// The last segment, the owner, and the count.
    calls: Vec<(u32, u32, u64)>,
}

#[derive(Serialize, Deserialize)]
enum PackedThen {
    Probe(u16),
    Left,
    Panicked,
    Nothing,
    Lost,
}

impl Serialize for CallTree {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let probe = |id: ProbeId| id.index() as u16;
        let stretches = self.stretches.rows().iter().map(|it| {
            let then = match it.then {
                Then::Probe(next) => PackedThen::Probe(probe(next)),
                Then::Left => PackedThen::Left,
                Then::Panicked => PackedThen::Panicked,
                Then::Nothing => PackedThen::Nothing,
                Then::Lost => PackedThen::Lost,
            };
            (probe(it.first), it.word, probe(it.last), then)
        });
        let segments = self.segments.iter().map(|(id, it)| {
            let back = it.parent.map_or(0, |parent| id.index() - parent.index());
            (back as u32, it.stretch.index() as u32, it.repeat)
        });
        let calls =
            self.calls.iter().map(|it| (it.last.index() as u32, it.owner.index() as u32, it.count));
        Packed {
            stretches: stretches.collect(),
            segments: segments.collect(),
            calls: calls.collect(),
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for CallTree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<CallTree, D::Error> {
        Packed::deserialize(deserializer)?
            .unpack()
            .ok_or_else(|| de::Error::custom("a number is out of range"))
    }
}

impl Packed {
    fn unpack(&self) -> Option<CallTree> {
        let probe = |number: u16| ProbeId::new(number.into());
        let within = |number: u32, length: usize| Some(number as usize).filter(|&it| it < length);
        let stretches = self.stretches.iter().map(|(first, word, last, then)| {
            let then = match then {
                PackedThen::Probe(next) => Then::Probe(probe(*next)),
                PackedThen::Left => Then::Left,
                PackedThen::Panicked => Then::Panicked,
                PackedThen::Nothing => Then::Nothing,
                PackedThen::Lost => Then::Lost,
            };
            Stretch { first: probe(*first), word: *word, last: probe(*last), then }
        });
        let segments = self.segments.iter().enumerate().map(|(own, &(back, stretch, repeat))| {
            let parent = Some(SegmentId::new(own.checked_sub(back as usize)?)).filter(|_| back > 0);
            Some(Segment {
                parent,
                stretch: StretchId::new(within(stretch, self.stretches.len())?),
                repeat,
            })
        });
        let calls = self.calls.iter().map(|&(last, owner, count)| {
            let last = SegmentId::new(within(last, self.segments.len())?);
            Some(Call { last, owner: OwnerId::new(owner as usize), count })
        });
        Some(CallTree {
            stretches: stretches.collect(),
            segments: segments.collect::<Option<_>>()?,
            calls: calls.collect::<Option<_>>()?,
        })
    }
}
