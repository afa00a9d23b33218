//! Keeps the obligations of one function that touch changed lines.

use crate::changes::Changes;
use crate::criteria::detail::Detail;
use crate::criteria::{Coverage, Criterion, Obligation, Subject, Total};
use crate::project::Function;
use cfgmark_flow::{Event, LinkId, Position, Source, Span, Table};

/// How many obligations of each status can be gone through one by one.
pub const MOST_SORTED: usize = 10_000;

pub struct Touched<'a> {
    source: &'a Source,
    /// The changed lines that hold code, in order, each with the statements that it belongs to:
    /// those on it that do not enclose another one on it from an earlier line.
    lines: Vec<(usize, Vec<Span>)>,
    links: Table<LinkId, bool>,
}

impl<'a> Touched<'a> {
    /// Nothing if all of the function has changed, so that all of its obligations are kept.
    pub fn new(changes: &Changes, function: Function, subject: &Subject<'a>) -> Option<Self> {
        let (source, flow, span) = (subject.source, subject.flow, function.code.span);
        let has_code = |&line: &usize| {
            let start = source.offset(Position { line, column: 1 });
            start.is_some_and(|start| source.line(source.next_token(start)) == line)
        };
        let changed = changes.lines_in(function.file, span).filter(has_code);
        let lines: Vec<_> = changed.map(|line| (line, Vec::new())).collect();
        if lines.len() == (source.line(span.start)..=source.line(span.end)).filter(has_code).count()
        {
            return None;
        }
        let mut touched = Touched { source, lines, links: Table::default() };
        // A statement comes before those inside it.
        for &statement in flow.statements.rows() {
            let range = touched.within(statement);
            for (line, owners) in &mut touched.lines[range] {
                owners.retain(|it| !it.contains(statement) || source.line(it.start) == *line);
                owners.push(statement);
            }
        }
        let links = flow.graph.links.iter().map(|(id, link)| {
            let mut code = subject.reach.events_on(id).iter().filter_map(|event| match *event {
                Event::Statement(id) => Some(flow.statements[id]),
                _ => None,
            });
            link.outcome.iter().any(|it| touched.has_any(it.span))
                || code.any(|span| touched.has_own(span))
        });
        touched.links = links.collect();
        Some(touched)
    }

    /// The positions in `lines` of those that `span` is on.
    fn within(&self, span: Span) -> std::ops::Range<usize> {
        let [first, last] = [span.start, span.end].map(|offset| self.source.line(offset));
        self.lines.partition_point(|it| it.0 < first)..self.lines.partition_point(|it| it.0 <= last)
    }

    pub fn has_line(&self, line: usize) -> bool {
        self.lines.binary_search_by_key(&line, |it| it.0).is_ok()
    }

    fn has_any(&self, span: Span) -> bool {
        !self.within(span).is_empty()
    }

    /// An edit to the body of an `if` is no edit to the `if`.
    fn has_own(&self, span: Span) -> bool {
        self.lines[self.within(span)].iter().any(|(line, owners)| {
            *line == self.source.line(span.start)
                || owners.is_empty()
                || owners.iter().any(|&owner| owner.contains(span) || !span.contains(owner))
        })
    }

    fn keeps(&self, criterion: &Criterion, obligation: &Obligation) -> bool {
        let mut links = obligation.links.iter().chain(&obligation.other_links);
        let mut definitions = obligation.defined.iter().map(|it| &it.place);
        self.has_own(obligation.span)
            || definitions
                .any(|it| std::ptr::eq(&it.text.source, self.source) && self.has_own(it.span))
            || (criterion.has_paths && links.any(|&it| self.links[it]))
    }

    /// `coverage` must list all that it can, the covered obligations too.
    pub fn narrow(&self, subject: &Subject, criterion: &Criterion, coverage: &mut Coverage) {
        let Total::Exact(total) = coverage.total else { return };
        let is_all_listed = tally(&coverage.listed)
            == [coverage.covered, total - coverage.covered, coverage.excused];
        coverage.listed.retain(|it| self.keeps(criterion, it));
        if !is_all_listed {
            let limit = "it has too many obligations to tell which of them touch changed lines";
            *coverage = Coverage { total: Total::Limited(limit.to_owned()), ..Coverage::default() };
            return;
        }
        let [covered, missing, excused] = tally(&coverage.listed);
        (coverage.covered, coverage.excused) = (covered, excused);
        coverage.total = Total::Exact(covered + missing);

        let starts_on = |line: usize, span: Span| self.source.line(span.start) == line;
        let is_changed = |line: usize| {
            let decisions = subject.flow.decisions.rows().iter().map(|it| it.span);
            let heads = subject.flow.loops.rows().iter().map(|it| it.head_span);
            decisions.chain(heads).any(|span| starts_on(line, span) && self.has_any(span))
        };
        match &mut coverage.detail {
            Detail::Decisions(tables) => tables.retain(|it| is_changed(it.line)),
            Detail::Loops(loops) => loops.retain(|it| is_changed(it.line)),
            _ => {}
        }
    }
}

/// How many are covered, missing and justified.
fn tally(obligations: &[Obligation]) -> [u128; 3] {
    let mut counts = [0; 3];
    obligations.iter().for_each(|it| counts[it.status.rank()] += 1);
    counts
}
