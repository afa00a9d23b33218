//! Lists prime paths one at a time, the simplest first.

use super::automaton::{Automaton, StateId};
use crate::criteria::{BlockId, Subgraph, Trie};
use cfgmark_flow::{LinkId, Table};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// How hard a path is to follow. Choices weigh more than length.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    choices: usize,
    links: usize,
}

impl Cost {
    pub fn of(built: &Subgraph, links: &[LinkId]) -> Cost {
        let choices = links.iter().filter(|&&link| built.is_choice(link)).count();
        Cost { choices, links: links.len() }
    }
}

impl std::ops::Add for Cost {
    type Output = Cost;
    fn add(self, other: Cost) -> Cost {
        Cost { choices: self.choices + other.choices, links: self.links + other.links }
    }
}

/// Which paths, or which ends of paths, are meant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    /// Those with no excused block.
    Needed,
    /// Those with an excused block.
    Excused,
    Any,
}

impl Sort {
    const ALL: [Sort; 3] = [Sort::Needed, Sort::Excused, Sort::Any];

    /// What the rest of a path must be after one block, if the path can still be of this sort.
    fn after(self, excused: bool) -> Option<Sort> {
        match self {
            _ if !excused => Some(self),
            Sort::Needed => None,
            Sort::Excused | Sort::Any => Some(Sort::Any),
        }
    }
}

pub struct Ranking<'a> {
    automaton: &'a Automaton,
    costs: &'a Table<BlockId, Cost>,
    excused: &'a Table<BlockId, bool>,
    /// For each sort, the cost of the cheapest way to finish, with the state's own block.
    cheapest: Table<StateId, [Option<Cost>; 3]>,
}

impl<'a> Ranking<'a> {
    pub fn new(
        automaton: &'a Automaton,
        costs: &'a Table<BlockId, Cost>,
        excused: &'a Table<BlockId, bool>,
    ) -> Self {
        let mut cheapest = automaton.states.with([None; 3]);
        for &id in &automaton.order {
            let state = &automaton.states[id];
            cheapest[id] = Sort::ALL.map(|sort| {
                let rest = sort.after(excused[state.block])?;
                let here = (state.accepts && rest != Sort::Excused).then(Cost::default);
                let onward = state.next.iter().filter_map(|&next| cheapest[next][rest as usize]);
                Some(costs[state.block] + onward.chain(here).min()?)
            });
        }
        Ranking { automaton, costs, excused, cheapest }
    }

    /// A best-first search. It knows what each beginning will cost to finish, so it explores none
    /// in vain, and among equals it goes on with the longest.
    pub fn paths(&self, sort: Sort) -> impl Iterator<Item = Vec<BlockId>> {
        let lead = move |before, length: usize, spent: Cost, state: StateId, sort: Sort| {
            let least = spent + self.cheapest[state][sort as usize]?;
            Some(Reverse((least, Reverse(length), before, state, spent, sort)))
        };
        let mut begun = Trie::default();
        let starts = self.automaton.starts.iter();
        let mut leads: BinaryHeap<_> =
            starts.filter_map(|&it| lead(begun.empty(), 0, Cost::default(), it, sort)).collect();
        std::iter::from_fn(move || {
            loop {
                let Reverse((_, Reverse(length), before, id, spent, sort)) = leads.pop()?;
                let state = &self.automaton.states[id];
                let path = begun.add(before, [state.block]);
                if state.accepts {
                    return Some(begun.items(path));
                }
                let spent = spent + self.costs[state.block];
                let rest = sort.after(self.excused[state.block]).expect("each lead can finish");
                let next = state.next.iter();
                leads.extend(next.filter_map(|&it| lead(path, length + 1, spent, it, rest)));
            }
        })
    }
}
