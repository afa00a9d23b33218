//! `basis`: the calls' paths are as many independent ones as the cyclomatic number.

mod frame;
mod space;
#[cfg(test)]
mod tests;

use super::budget::Limit;
use super::path_text::PathText;
use super::{Coverage, Obligation, Status, Subgraph, Subject, Total};
use crate::calls::Call;
use crate::words::{Words, count};
use cfgmark_flow::{Event, Graph, LinkId, Table};
use frame::{Frame, link_counts};
use rustc_hash::FxHashSet;
use space::{AxisId, Space};

/// A call that took more links than this is told by its counts, and not choice by choice.
const LONGEST_TOLD: u64 = 200;

pub fn measure(subject: &Subject) -> Coverage {
    try_measure(subject).unwrap_or_else(Coverage::from)
}

fn try_measure(subject: &Subject) -> Result<Coverage, Limit> {
    let Subject { flow, reach, built, calls, list_at_most, .. } = *subject;
    let is_needed = |link| reach.excuse(link).is_none() || subject.saw(Event::Begin(link));
    let needed = Subgraph::new(&flow.graph, |link| reach.has(link) && is_needed(link));
    let mut basis = Basis::new(built, &needed);

    let mut paths_seen = FxHashSet::default();
    let whole =
        calls.list().iter().filter(|it| calls.is_whole_path(it) && paths_seen.insert(it.last));
    // A call may have taken an error link that has been set apart.
    let is_within =
        |counts: &Table<LinkId, u64>| counts.iter().all(|(link, &it)| it == 0 || reach.has(link));
    let covered = basis.add_calls(
        whole.map(|call| (call, calls.link_counts(call))).filter(|it| is_within(&it.1)),
    )?;
    let total = basis.needed.dimension();
    let mut coverage = Coverage {
        covered: covered.len() as u128,
        total: Total::Exact(total as u128),
        excused: (basis.all.dimension() - total) as u128,
        ..Coverage::default()
    };

    let text = PathText { subject, built };
    for (path, known) in basis.lacking(list_at_most) {
        let excused: Vec<_> = path.iter().copied().filter(|&link| !is_needed(link)).collect();
        coverage.listed.push(text.obligation(subject.status(false, &excused), path, known));
    }
    for &(call, axis) in covered.iter().take(subject.covered_at_most()) {
        coverage.listed.push(describe_call(&text, call, || basis.all.path(axis).0));
    }
    Ok(coverage)
}

/// The call's own path or, if that is too long to read, its counts and a `stand_in`.
fn describe_call(text: &PathText, call: &Call, stand_in: impl Fn() -> Vec<LinkId>) -> Obligation {
    let Subject { calls, steps, .. } = text.subject;
    let counts = calls.link_counts(call);
    if counts.rows().iter().sum::<u64>() <= LONGEST_TOLD {
        let begun = calls.events(call).filter_map(|event| match event {
            Event::Begin(link) => Some(link),
            _ => None,
        });
        return text.obligation(Status::Covered, begun.collect(), 0);
    }
    let taken = counts.iter().filter(|&(link, &times)| times > 0 && text.is_named(link));
    let parts = taken
        .filter_map(|(link, times)| Some(steps.words(link)?.text(" ").text(count(times, "time"))));
    let words = Words::new("in one call, ").and(&Words::join(parts, ", "));
    Obligation { words, ..text.obligation(Status::Covered, stand_in(), 0) }
}

/// Independent entry-to-exit paths, gathered one at a time.
struct Basis<'a> {
    graph: &'a Graph,
    all: Frame<'a>,
    /// The part of the graph that is not excused.
    needed: Frame<'a>,
    /// It has the coordinates of `all`.
    space: Space,
    rank: usize,
}

impl<'a> Basis<'a> {
    fn new(built: &Subgraph<'a>, needed: &Subgraph<'a>) -> Self {
        let (all, needed) = (Frame::new(built), Frame::new(needed));
        Basis { graph: built.graph, space: Space::new(all.axes.ids()), all, needed, rank: 0 }
    }

    /// Takes the link counts of whole paths over needed links, until the rank is full. Returns the
    /// calls that raised it, each with an axis of its own.
    fn add_calls<C>(
        &mut self,
        mut calls: impl Iterator<Item = (C, Table<LinkId, u64>)>,
    ) -> Result<Vec<(C, AxisId)>, Limit> {
        let mut independent = Vec::new();
        while self.rank < self.needed.dimension()
            && let Some((call, counts)) = calls.next()
        {
            if let Some(axis) = self.space.add(&self.all.vector(&counts))? {
                self.rank += 1;
                independent.push((call, axis));
            }
        }
        Ok(independent)
    }

    /// Short paths that each raise the rank further: `at_most` needed ones, and then as many
    /// excused ones. Each comes with the number of links before the choice that it is there for.
    fn lacking(&mut self, at_most: usize) -> Vec<(Vec<LinkId>, usize)> {
        let mut listed = Vec::new();
        if at_most == 0 {
            return listed;
        }
        for frame in [&self.needed, &self.all] {
            let (mut axes, rank_before) = (frame.axes.ids(), self.rank);
            while self.rank < frame.dimension()
                && let Some(axis) = axes.next()
            {
                let (path, known) = frame.path(axis);
                match self.space.add(&self.all.vector(&link_counts(self.graph, &path))) {
                    Ok(Some(_)) => self.rank += 1,
                    Ok(None) => continue,
                    // The figures are known by now, and the list need not be complete.
                    Err(_) => return listed,
                }
                if self.rank - rank_before <= at_most {
                    listed.push((path, known));
                }
            }
        }
        listed
    }
}
