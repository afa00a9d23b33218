//! Groups the segments that some calls pass, so that a long call costs no table row for each.

use super::{Call, CallTree, OwnerId, SegmentId};
use cfgmark_flow::Id;
use fixedbitset::FixedBitSet;
use std::ops::Range;

/// Neighbouring segments, each the parent of the next. A call that passes one passes them all.
#[derive(Clone, Copy)]
pub struct Chain {
    first: SegmentId,
    pub last: SegmentId,
    /// The position of the chain before.
    pub parent: Option<usize>,
    /// One of those that passed it.
    pub owner: OwnerId,
}

impl Chain {
    pub fn segments(&self) -> impl Iterator<Item = SegmentId> + use<> {
        (self.first.0..self.last.0 + 1).map(SegmentId)
    }

    /// The numbers of its segments, `length` at a time.
    pub fn parts(&self, length: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let end = self.last.index() + 1;
        (self.first.index()..end).step_by(length).map(move |start| start..end.min(start + length))
    }
}

/// The chains that `calls` pass, each after its parent, and the position of each call's last.
pub fn chains_under(tree: &CallTree, calls: &[Call]) -> (Vec<Chain>, Vec<usize>) {
    let [mut seen, mut ends] = [(); 2].map(|()| FixedBitSet::with_capacity(tree.len()));
    let mut uncut = Vec::new();
    for call in calls {
        let mut next = Some(call.last);
        while let Some(last) = next {
            ends.insert(last.index());
            if seen.put(last.index()) {
                break;
            }
            let mut first = last;
            while let Some(parent) = tree.parent(first)
                && parent.0 + 1 == first.0
                && !seen.put(parent.index())
            {
                first = parent;
            }
            uncut.push((first, last, call.owner));
            next = tree.parent(first);
        }
    }
    uncut.sort_unstable();

    let position = |chains: &[Chain], last| chains.partition_point(|chain| chain.last < last);
    let (mut chains, mut ends) = (Vec::new(), ends.ones().map(SegmentId::new));
    for (mut first, end, owner) in uncut {
        while first <= end {
            let last = ends.next().expect("each of them stops at an end");
            let parent = tree.parent(first).map(|parent| position(&chains, parent));
            chains.push(Chain { first, last, parent, owner });
            first = SegmentId(last.0 + 1);
        }
    }
    let lasts = calls.iter().map(|call| position(&chains, call.last)).collect();
    (chains, lasts)
}
