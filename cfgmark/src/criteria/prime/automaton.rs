//! An acyclic automaton whose words are exactly the prime paths of a block view.
//!
//! A simple path is prime if it is a cycle, or if it cannot grow at either end. How a path can go
//! on depends only on the blocks that it can still reach in its present component, so the many
//! paths that leave the same blocks open share one state. Without loops, that is a state a block.

use crate::criteria::budget::{Budget, Limit};
use crate::criteria::order::postorder;
use crate::criteria::{BlockId, BlockView};
use cfgmark_flow::{Table, ids};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

/// The work allowed for one function, in edges looked at. It is enough for a loop around a hundred
/// decisions, or around a `match` of several hundred arms.
const SEARCH_STEPS: usize = 40_000_000;
/// What a move between states is charged beyond its search, which bounds the memory they take.
const STEPS_PER_MOVE: usize = 40;

ids! {
    pub StateId;
    ComponentId;
}

pub struct Automaton {
    pub states: Table<StateId, State>,
    pub starts: Vec<StateId>,
    /// Each state comes after those that it leads to.
    pub order: Vec<StateId>,
}

pub struct State {
    /// The block that a path adds by coming here.
    pub block: BlockId,
    pub next: Vec<StateId>,
    /// The path is prime. Such a state leads to no other.
    pub accepts: bool,
}

/// All about a simple path that bears on the prime paths that begin with it.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Prospect {
    Closed(BlockId),
    Open {
        last: BlockId,
        /// The blocks of the component that it can still reach, by their places in it.
        ahead: FixedBitSet,
        goal: Goal,
    },
}

/// What the first block of a path still asks of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Goal {
    /// Nothing: all that comes before the first block is on the path, and it cannot close.
    Free,
    /// To close a cycle, or to pass all that comes before this first block.
    CloseOrSurround(BlockId),
    /// To close a cycle, since something before this first block is out of reach.
    Close(BlockId),
}

impl Automaton {
    pub fn new(view: &BlockView) -> Result<Automaton, Limit> {
        let mut builder = Builder::new(view);
        let mut starts = Vec::new();
        for block in view.blocks.ids() {
            starts.extend(builder.start(block)?);
        }
        while let Some((id, prospect)) = builder.pending.pop() {
            builder.expand(id, &prospect)?;
        }
        let states = builder.states;
        let mut seen = states.with(false);
        let order = starts.iter().flat_map(|&id| postorder(id, &mut seen, |id| &states[id].next));
        Ok(Automaton { order: order.collect(), states, starts })
    }

    /// How many prime paths have only `allowed` blocks.
    pub fn count(&self, allowed: impl Fn(BlockId) -> bool) -> Result<u128, Limit> {
        let sum = |counts: &Table<StateId, u128>, ids: &[StateId]| {
            let sum = ids.iter().try_fold(0_u128, |sum, &id| sum.checked_add(counts[id]));
            sum.ok_or(Limit("it has 2^128 prime paths or more"))
        };
        let mut counts = self.states.with(0);
        for &id in self.order.iter().filter(|&&id| allowed(self.states[id].block)) {
            let state = &self.states[id];
            counts[id] = if state.accepts { 1 } else { sum(&counts, &state.next)? };
        }
        sum(&counts, &self.starts)
    }
}

struct Builder<'a> {
    view: &'a BlockView<'a>,
    components: Table<ComponentId, Vec<BlockId>>,
    /// Each block's component, and its place in that.
    homes: Table<BlockId, Option<(ComponentId, usize)>>,
    /// The state of a path that comes to a block from another component.
    entered: Table<BlockId, Option<StateId>>,
    states: Table<StateId, State>,
    numbers: FxHashMap<Prospect, StateId>,
    pending: Vec<(StateId, Prospect)>,
    budget: Budget,
}

impl<'a> Builder<'a> {
    fn new(view: &'a BlockView) -> Self {
        let components: Table<ComponentId, _> = view.components().into_iter().collect();
        let mut homes = view.blocks.with(None);
        for (id, blocks) in components.iter() {
            blocks.iter().enumerate().for_each(|(place, &block)| homes[block] = Some((id, place)));
        }
        Builder {
            view,
            components,
            homes,
            entered: view.blocks.with(None),
            states: Table::default(),
            numbers: FxHashMap::default(),
            pending: Vec::new(),
            budget: Budget::new(SEARCH_STEPS, "its loops have too many ways through them to count"),
        }
    }

    fn start(&mut self, first: BlockId) -> Result<Option<StateId>, Limit> {
        let previous = &self.view.blocks[first].previous;
        let inside = previous.iter().filter(|&&it| self.place_beside(first, it).is_some()).count();
        match (inside, previous.len() - inside) {
            (0, 0) => self.enter(first).map(Some),
            (0, _) => Ok(None),
            (_, 0) => self.step(&self.component_of(first), first, Goal::CloseOrSurround(first)),
            _ => self.step(&self.component_of(first), first, Goal::Close(first)),
        }
    }

    fn enter(&mut self, block: BlockId) -> Result<StateId, Limit> {
        if self.entered[block].is_none() {
            self.entered[block] = self.step(&self.component_of(block), block, Goal::Free)?;
        }
        Ok(self.entered[block].expect("a path with no goal cannot fail it"))
    }

    fn expand(&mut self, id: StateId, prospect: &Prospect) -> Result<(), Limit> {
        let &Prospect::Open { last, ref ahead, goal } = prospect else {
            self.states[id].accepts = true;
            return Ok(());
        };
        let blocks = &self.view.blocks;
        self.budget.spend(blocks[last].next.len())?;
        let first = goal.first();
        let surrounded = match goal {
            Goal::Free => true,
            Goal::CloseOrSurround(first) => self.before_in(first, ahead) == 0,
            Goal::Close(_) => false,
        };
        let mut stuck = true;
        for &block in &blocks[last].next {
            let next = match self.place_beside(last, block) {
                _ if Some(block) == first => Some(self.number(block, Prospect::Closed(block))),
                Some(place) if ahead.contains(place) => self.step(ahead, block, goal)?,
                Some(_) => continue,
                None if surrounded => Some(self.enter(block)?),
                None => None,
            };
            stuck = false;
            self.states[id].next.extend(next);
        }
        self.states[id].accepts = stuck && surrounded;
        Ok(())
    }

    /// The state after a path with `open` ahead adds `last`, unless it can no longer be prime.
    fn step(
        &mut self,
        open: &FixedBitSet,
        last: BlockId,
        mut goal: Goal,
    ) -> Result<Option<StateId>, Limit> {
        let ahead = self.reachable(open, last)?;
        if let Some(first) = goal.first() {
            let previous = &self.view.blocks[first].previous;
            self.budget.spend(previous.len())?;
            let left = self.before_in(first, &ahead) + usize::from(previous.contains(&last));
            let lost = left < self.before_in(first, open);
            goal = match (lost || goal == Goal::Close(first), left) {
                (true, 0) => return Ok(None),
                (true, _) => Goal::Close(first),
                (false, 0) => Goal::Free,
                (false, _) => goal,
            };
        }
        Ok(Some(self.number(last, Prospect::Open { last, ahead, goal })))
    }

    /// The blocks of `open`, other than `start`, that `start` leads to by way of `open` alone.
    fn reachable(&mut self, open: &FixedBitSet, start: BlockId) -> Result<FixedBitSet, Limit> {
        let mut found = FixedBitSet::with_capacity(open.len());
        let (mut stack, mut steps) = (vec![start], STEPS_PER_MOVE + open.len() / 16);
        while let Some(block) = stack.pop() {
            let next = &self.view.blocks[block].next;
            steps += next.len();
            stack.extend(next.iter().filter(|&&it| {
                let place = self.place_beside(start, it);
                it != start && place.is_some_and(|place| open.contains(place) && !found.put(place))
            }));
        }
        self.budget.spend(steps)?;
        Ok(found)
    }

    fn number(&mut self, block: BlockId, prospect: Prospect) -> StateId {
        *self.numbers.entry(prospect).or_insert_with_key(|prospect| {
            let id = self.states.push(State { block, next: Vec::new(), accepts: false });
            self.pending.push((id, prospect.clone()));
            id
        })
    }

    fn home(&self, block: BlockId) -> (ComponentId, usize) {
        self.homes[block].expect("each block is in a component")
    }

    /// The place of `other` in the component of `block`, if it is in it.
    fn place_beside(&self, block: BlockId, other: BlockId) -> Option<usize> {
        let (component, place) = self.home(other);
        (component == self.home(block).0).then_some(place)
    }

    fn component_of(&self, block: BlockId) -> FixedBitSet {
        let mut all = FixedBitSet::with_capacity(self.components[self.home(block).0].len());
        all.insert_range(..);
        all
    }

    /// How many of the blocks just before `first` are in `set`, which is of its component.
    fn before_in(&self, first: BlockId, set: &FixedBitSet) -> usize {
        let previous = self.view.blocks[first].previous.iter();
        let places = previous.filter_map(|&block| self.place_beside(first, block));
        places.filter(|&place| set.contains(place)).count()
    }
}

impl Goal {
    fn first(self) -> Option<BlockId> {
        match self {
            Goal::Free => None,
            Goal::CloseOrSurround(first) | Goal::Close(first) => Some(first),
        }
    }
}
