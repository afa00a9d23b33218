//! Coverage criteria. Each is a pure function from a graph and its calls to obligations.

mod basis;
mod blocks;
mod branch;
mod budget;
mod order;
mod path_text;
mod prime;
mod reach;
mod statement;
mod subgraph;
#[cfg(test)]
pub(crate) mod testing;
mod trie;

pub use blocks::{BlockId, BlockView};
pub use reach::Reach;
pub use subgraph::{Routes, Subgraph};
pub use trie::{PrefixId, Trie};

use crate::calls::Calls;
use crate::steps::Steps;
use crate::words::Words;
use cfgmark_flow::{Event, Flow, LinkId, Source, Span};
use rustc_hash::FxHashMap;

pub struct Criterion {
    pub name: &'static str,
    /// What it has one obligation for.
    pub each: &'static str,
    pub measure: fn(&Subject) -> Coverage,
}

pub static ALL: &[Criterion] = &[
    Criterion {
        name: "statement",
        each: "statement or tail expression",
        measure: statement::measure,
    },
    Criterion {
        name: "branch",
        each: "link that leaves a decision or a case",
        measure: branch::measure,
    },
    Criterion {
        name: "prime",
        each: "simple path that lies in no longer one",
        measure: prime::measure,
    },
    Criterion { name: "basis", each: "unit of the cyclomatic number", measure: basis::measure },
];

/// One function, as a criterion sees it.
pub struct Subject<'a> {
    pub source: &'a Source,
    /// The function's name, for obligations that have no other place.
    pub head: Span,
    pub flow: &'a Flow,
    pub reach: &'a Reach,
    pub steps: &'a Steps<'a>,
    pub calls: &'a Calls<'a>,
    /// How many times each event happened. Those that never did are absent.
    pub counts: &'a FxHashMap<Event, u64>,
    /// How many obligations of each status to list. Totals are exact whatever this is.
    pub list_at_most: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub covered: u128,
    /// Covered and missing obligations, or the reason that they could not be counted.
    pub total: Total,
    /// How many obligations are left out of the total because they cannot or need not be met.
    pub excused: u128,
    /// Some or all of the obligations, the most useful first.
    pub listed: Vec<Obligation>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Total {
    Exact(u128),
    Limited(String),
}

#[derive(Clone, Debug)]
pub struct Obligation {
    pub status: Status,
    /// Where a reader should look.
    pub span: Span,
    /// What meets it.
    pub words: Words,
    /// The run of links that a call must take to meet it. It may be empty.
    pub links: Vec<LinkId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Covered,
    Missing,
    Justified(String),
}

impl Default for Total {
    fn default() -> Total {
        Total::Exact(0)
    }
}

impl Subject<'_> {
    pub fn saw(&self, event: Event) -> bool {
        self.counts.contains_key(&event)
    }

    /// The status of an obligation that lies on `links`.
    pub fn status(&self, covered: bool, links: &[LinkId]) -> Status {
        match links.iter().find_map(|&link| self.reach.excuse(link)) {
            _ if covered => Status::Covered,
            Some(reason) => Status::Justified(reason.to_owned()),
            None => Status::Missing,
        }
    }

    /// Counts obligations that are few enough to go through one by one. `describe` is called only
    /// for those that get listed.
    pub fn tally<T>(
        &self,
        obligations: impl IntoIterator<Item = (Status, T)>,
        describe: impl Fn(T) -> (Span, Words, Vec<LinkId>),
    ) -> Coverage {
        let mut counts = [0_u128; 3];
        let mut listed = Vec::new();
        for (status, item) in obligations {
            let count = match status {
                Status::Covered => &mut counts[0],
                Status::Missing => &mut counts[1],
                Status::Justified(_) => &mut counts[2],
            };
            *count += 1;
            if *count <= self.list_at_most as u128 {
                let (span, words, links) = describe(item);
                listed.push(Obligation { status, span, words, links });
            }
        }
        let [covered, missing, excused] = counts;
        Coverage { covered, total: Total::Exact(covered + missing), excused, listed }
    }
}
