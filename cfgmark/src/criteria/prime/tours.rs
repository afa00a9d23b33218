//! Finds the prime paths that calls toured.
//!
//! A call's window is the longest simple path that ends where the call is. A prime path that ends
//! there cannot grow backward, so it is either the whole window or the cycle that has just closed.

use crate::criteria::budget::{Budget, Limit};
use crate::criteria::{BlockId, BlockView, PrefixId, Trie};
use cfgmark_flow::Table;
use std::collections::BTreeSet;

/// The work allowed for one function's calls, in blocks looked at. It is enough for each of the
/// million paths through twenty decisions in a row.
const TOUR_STEPS: usize = 250_000_000;
/// What each stored beginning of a path is charged, which bounds the memory they take.
const STEPS_PER_PREFIX: usize = 40;

pub struct Tours<'a> {
    view: &'a BlockView<'a>,
    paths: Trie<BlockId>,
    toured: BTreeSet<PrefixId>,
    /// For each block, whether it lies on a cycle. No other can be met twice.
    can_repeat: Table<BlockId, bool>,
    budget: Budget,
}

impl<'a> Tours<'a> {
    pub fn new(view: &'a BlockView) -> Self {
        let mut can_repeat = view.blocks.with(false);
        for component in view.components() {
            for &block in &component {
                can_repeat[block] = component.len() > 1 || view.blocks[block].next.contains(&block);
            }
        }
        let budget = Budget::new(TOUR_STEPS, "its calls took too many different paths to count");
        Tours { view, paths: Trie::default(), toured: BTreeSet::new(), can_repeat, budget }
    }

    /// Moves a call's `window` on to `block`.
    pub fn pass(&mut self, window: &mut Option<PrefixId>, block: BlockId) {
        // Past the budget all windows are alike, which ends the walk quickly.
        *window = self.next_window(window.unwrap_or(self.paths.empty()), block).ok();
    }

    /// Fails if some tours may have gone unnoticed.
    pub fn check(&self) -> Result<(), Limit> {
        self.budget.check()
    }

    pub fn count(&self) -> usize {
        self.toured.len()
    }

    pub fn toured(&self) -> impl Iterator<Item = Vec<BlockId>> {
        self.toured.iter().map(|&path| self.paths.items(path))
    }

    pub fn has(&self, path: &[BlockId]) -> bool {
        self.paths.follow(path).nth(path.len() - 1).is_some_and(|id| self.toured.contains(&id))
    }

    /// How many of the first blocks of `path` some call is known to have passed in a row.
    pub fn known_length(&self, path: &[BlockId]) -> usize {
        self.paths.follow(path).count()
    }

    fn next_window(&mut self, window: PrefixId, block: BlockId) -> Result<PrefixId, Limit> {
        self.budget.check()?;
        let (empty, size) = (self.paths.empty(), self.paths.size());
        let may_end = self.can_repeat[block] || self.view.blocks[block].next.is_empty();
        let mut path = if may_end { self.paths.items(window) } else { Vec::new() };
        let earlier = path.iter().position(|&it| it == block);
        path.push(block);
        let mut simple = &path[..];
        let window = match earlier {
            None => self.paths.add(window, [block]),
            Some(at) => {
                self.toured.insert(self.paths.add(empty, path[at..].iter().copied()));
                simple = &path[at + 1..];
                self.paths.add(empty, simple.iter().copied())
            }
        };
        if may_end && self.cannot_grow(simple) {
            self.toured.insert(window);
        }
        self.budget.spend(path.len() + (self.paths.size() - size) * STEPS_PER_PREFIX)?;
        Ok(window)
    }

    /// A path may grow by a block that is not on it, or into a cycle.
    fn cannot_grow(&self, path: &[BlockId]) -> bool {
        let (blocks, last) = (&self.view.blocks, path.len() - 1);
        blocks[path[last]].next.iter().all(|block| path[1..].contains(block))
            && blocks[path[0]].previous.iter().all(|block| path[..last].contains(block))
    }
}
