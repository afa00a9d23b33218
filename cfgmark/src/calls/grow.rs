//! Grows the call trees of all functions, so that equal beginnings are stored once.

use super::{Call, CallTree, OwnerId, Segment, SegmentId, StretchId};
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
    stretches: FxHashMap<Stretch, StretchId>,
    segments: FxHashMap<Segment, SegmentId>,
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
        let stretch =
            *self.stretches.entry(stretch).or_insert_with(|| self.tree.stretches.push(stretch));
        let segment = Segment { parent, stretch, repeat };
        *self.segments.entry(segment).or_insert_with(|| self.tree.segments.push(segment))
    }
}

impl CallTree {
    /// Adds the calls of `other`, whose owners must come after those here.
    pub fn append(&mut self, other: CallTree) {
        if self.calls.is_empty() {
            *self = other;
            return;
        }
        let (stretches, segments) = (self.stretches.len(), self.segments.len());
        let moved = |id: SegmentId| SegmentId::new(id.index() + segments);
        for &stretch in other.stretches.rows() {
            self.stretches.push(stretch);
        }
        for &Segment { parent, stretch, repeat } in other.segments.rows() {
            let stretch = StretchId::new(stretch.index() + stretches);
            self.segments.push(Segment { parent: parent.map(moved), stretch, repeat });
        }
        self.calls
            .extend(other.calls.into_iter().map(|call| Call { last: moved(call.last), ..call }));
    }

    pub fn calls_of(&self, owner: OwnerId) -> &[Call] {
        let start = self.calls.partition_point(|call| call.owner < owner);
        &self.calls[start..self.calls.partition_point(|call| call.owner <= owner)]
    }
}
