//! Sequences that share the storage of their common beginnings.

use cfgmark_flow::{Id, Table, ids};
use rustc_hash::FxHashMap;
use std::hash::Hash;

ids! {
    /// A sequence that was added to a [`Trie`], or the beginning of one.
    pub PrefixId;
}

pub struct Trie<T> {
    /// Each sequence without its last item, and that item. The empty sequence has neither.
    splits: Table<PrefixId, Option<(PrefixId, T)>>,
    longer: FxHashMap<(PrefixId, T), PrefixId>,
}

impl<T> Default for Trie<T> {
    fn default() -> Self {
        Trie { splits: std::iter::once(None).collect(), longer: FxHashMap::default() }
    }
}

impl<T: Copy + Eq + Hash> Trie<T> {
    pub fn empty(&self) -> PrefixId {
        PrefixId::new(0)
    }

    /// How many sequences it holds, with all their beginnings.
    pub fn size(&self) -> usize {
        self.splits.len()
    }

    /// A table with `value` for each sequence.
    pub fn table<U: Clone>(&self, value: U) -> Table<PrefixId, U> {
        self.splits.with(value)
    }

    /// Adds the sequence made of `prefix` and then `items`.
    pub fn add(&mut self, prefix: PrefixId, items: impl IntoIterator<Item = T>) -> PrefixId {
        items.into_iter().fold(prefix, |prefix, item| {
            let split = (prefix, item);
            *self.longer.entry(split).or_insert_with(|| self.splits.push(Some(split)))
        })
    }

    pub fn longer(&self, prefix: PrefixId, item: T) -> Option<PrefixId> {
        self.longer.get(&(prefix, item)).copied()
    }

    /// The beginnings of `items` that it holds, from the first item on.
    pub fn follow(&self, items: &[T]) -> impl Iterator<Item = PrefixId> {
        items.iter().scan(self.empty(), |at, &item| {
            *at = self.longer(*at, item)?;
            Some(*at)
        })
    }

    /// The items of a sequence from last to first, each with the sequence before it.
    pub fn backward(&self, sequence: PrefixId) -> impl Iterator<Item = (PrefixId, T)> {
        std::iter::successors(self.splits[sequence], |&(before, _)| self.splits[before])
    }

    pub fn items(&self, sequence: PrefixId) -> Vec<T> {
        let mut items: Vec<T> = self.backward(sequence).map(|(_, item)| item).collect();
        items.reverse();
        items
    }
}
