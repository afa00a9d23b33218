//! `prime`: every simple path of the block view that lies in no longer one has been toured.
//!
//! The total comes from the graph alone and the covered paths from the calls alone, so neither
//! needs a list of all the paths.

mod automaton;
mod ranking;
#[cfg(test)]
mod tests;
mod tours;

use super::budget::Limit;
use super::path_text::PathText;
use super::{BlockId, BlockView, Coverage, Subgraph, Subject, Total};
use automaton::Automaton;
use cfgmark_flow::{LinkId, Table};
use ranking::{Cost, Ranking, Sort};
use tours::Tours;

/// The most paths of one status that are listed, however many are asked for.
const MOST_LISTED: usize = 10_000;

pub fn measure(subject: &Subject) -> Coverage {
    try_measure(subject).unwrap_or_else(Coverage::from)
}

fn try_measure(subject: &Subject) -> Result<Coverage, Limit> {
    let built = subject.built;
    let view = BlockView::new(built);
    let primes = Primes::new(&view, |link| subject.reach.excuse(link).is_some())?;
    let mut tours = Tours::new(&view);
    view.walk(subject.calls, |window, block| tours.pass(window, block));
    let mut coverage = primes.count(&tours)?;

    let text = PathText { subject, built };
    for (path, covered) in primes.list(built, &tours, subject.list_at_most.min(MOST_LISTED)) {
        if covered && !subject.lists_covered {
            break;
        }
        let links = view.links(&path);
        let known = view.links(&path[..tours.known_length(&path)]).len();
        coverage.listed.push(text.obligation(subject.status(covered, &links), links, known));
    }
    Ok(coverage)
}

/// The prime paths of one graph.
struct Primes<'a> {
    view: &'a BlockView<'a>,
    automaton: Automaton,
    excused: Table<BlockId, bool>,
    all: u128,
    /// How many pass no excused block.
    needed: u128,
}

impl<'a> Primes<'a> {
    fn new(view: &'a BlockView, excused: impl Fn(LinkId) -> bool) -> Result<Self, Limit> {
        let automaton = Automaton::new(view)?;
        let blocks = view.blocks.rows().iter();
        let excused: Table<BlockId, bool> =
            blocks.map(|block| block.links.iter().any(|&link| excused(link))).collect();
        let (all, needed) = (automaton.count(|_| true)?, automaton.count(|it| !excused[it])?);
        Ok(Primes { view, automaton, excused, all, needed })
    }

    fn count(&self, tours: &Tours) -> Result<Coverage, Limit> {
        tours.check()?;
        let ran_anyway = tours.toured().filter(|path| path.iter().any(|&it| self.excused[it]));
        let total = self.needed + ran_anyway.count() as u128;
        Ok(Coverage {
            covered: tours.count() as u128,
            total: Total::Exact(total),
            excused: self.all - total,
            ..Coverage::default()
        })
    }

    /// The simplest missing, excused and toured paths, each with whether it was toured.
    fn list(&self, built: &Subgraph, tours: &Tours, at_most: usize) -> Vec<(Vec<BlockId>, bool)> {
        if at_most == 0 {
            return Vec::new();
        }
        let costs: Table<BlockId, Cost> =
            self.view.blocks.rows().iter().map(|block| Cost::of(built, &block.links)).collect();
        let ranking = Ranking::new(&self.automaton, &costs, &self.excused);
        let untoured = [Sort::Needed, Sort::Excused]
            .into_iter()
            .flat_map(|sort| ranking.paths(sort).filter(|path| !tours.has(path)).take(at_most));
        let mut toured: Vec<_> = tours.toured().take(at_most).collect();
        toured.sort_by_key(Vec::len);
        untoured.map(|path| (path, false)).chain(toured.into_iter().map(|it| (it, true))).collect()
    }
}
