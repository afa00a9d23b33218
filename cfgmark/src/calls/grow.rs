//! Grows the call trees of all functions, so that equal beginnings are stored once.

use super::{Call, CallTree, OwnerId, SegmentId};
use cfgmark_flow::{Id, ProbeId, Stretch, Table, Then, ids};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

ids! { TreeId; }

#[derive(Default)]
pub struct CallTrees {
    by_function: FxHashMap<u64, TreeId>,
    trees: Table<TreeId, Growing>,
}

/// How far a call has come.
#[derive(Clone, Copy)]
pub struct Tip {
    tree: TreeId,
    segment: Option<SegmentId>,
    next: ProbeId,
}

#[derive(Default)]
struct Growing {
    tree: CallTree,
    /// One that directly follows its parent is found there and left out, so a long call costs no
    /// hashing.
    segments: FxHashMap<(Option<SegmentId>, Stretch, u64), SegmentId>,
}

impl CallTrees {
    /// The start of every call of the function with this id.
    pub fn root(&mut self, function: u64) -> Tip {
        let tree = *self
            .by_function
            .entry(function)
            .or_insert_with(|| self.trees.push(Growing::default()));
        Tip { tree, segment: None, next: ProbeId::new(0) }
    }

    /// Goes on by a word that came `repeat` times in a row. Only the first starts at `tip`'s probe.
    pub fn extend(
        &mut self,
        tip: Tip,
        word: u64,
        last: ProbeId,
        next: ProbeId,
        repeat: u64,
    ) -> Tip {
        if repeat > 1 && tip.next != next {
            let once = self.extend(tip, word, last, next, 1);
            return self.extend(once, word, last, next, repeat - 1);
        }
        let stretch = Stretch { first: tip.next, word, last, then: Then::Probe(next) };
        Tip { segment: Some(self.trees[tip.tree].add(tip.segment, stretch, repeat)), next, ..tip }
    }

    pub fn end(
        &mut self,
        tip: Tip,
        word: u64,
        last: ProbeId,
        then: Then,
        owner: OwnerId,
        count: u64,
    ) {
        let growing = &mut self.trees[tip.tree];
        let last = growing.add(tip.segment, Stretch { first: tip.next, word, last, then }, 1);
        growing.tree.calls.push(Call { last, owner, count });
    }

    /// The tree of each function id. Its calls are in the order of their owners, each once.
    pub fn finish(mut self) -> BTreeMap<u64, CallTree> {
        let trees = self.by_function.into_iter().map(|(function, id)| {
            let mut tree = std::mem::take(&mut self.trees[id]).tree;
            tree.calls.sort_unstable_by_key(|call| (call.owner, call.last));
            tree.calls.dedup_by(|call, kept| {
                let same = (call.owner, call.last) == (kept.owner, kept.last);
                kept.count = kept.count.saturating_add(if same { call.count } else { 0 });
                same
            });
            (function, tree)
        });
        trees.collect()
    }
}

impl Growing {
    fn add(&mut self, parent: Option<SegmentId>, stretch: Stretch, repeat: u64) -> SegmentId {
        let tree = &mut self.tree;
        if let Some(after) = parent.map(|parent| SegmentId::new(parent.index() + 1)) {
            if after.index() == tree.len() {
                return tree.push(parent, stretch, repeat);
            }
            if tree.parent(after) == parent && tree.stretch(after) == (stretch, repeat) {
                return after;
            }
        }
        let key = (parent, stretch, repeat);
        *self.segments.entry(key).or_insert_with(|| tree.push(parent, stretch, repeat))
    }
}

impl Tip {
    /// All but the next probe, for large tables. It is not zero once the call has a segment.
    pub fn pack(self) -> u64 {
        (self.tree.index() as u64) << 32 | self.segment.map_or(0, |it| it.index() as u64 + 1)
    }

    pub fn unpack(packed: u64, next: ProbeId) -> Tip {
        let segment = (packed as u32).checked_sub(1).map(SegmentId);
        Tip { tree: TreeId::new((packed >> 32) as usize), segment, next }
    }
}
