//! `loop-boundary` and `loop-range`: every loop has run with each lap count of interest.

mod cases;
mod course;
pub mod laps;

pub use cases::LapRange;

use super::detail::{Detail, LoopAccount, LoopClass};
use super::{Coverage, Obligation, Status, Subject};
use crate::words::{Words, count};
use cases::Case;
use cfgmark_flow::{Event, Flow, LinkId, LoopId, LoopKind};

/// A path with more laps than this is not written out.
const MOST_LAPS_SHOWN: u64 = 100;

/// What one criterion asks of one loop.
struct Demand {
    id: LoopId,
    cases: Vec<Case>,
    range: Option<LapRange>,
}

pub fn boundary(subject: &Subject) -> Coverage {
    let demands = built(subject).map(|id| Demand {
        id,
        cases: Case::boundary(&subject.flow.loops[id]),
        range: None,
    });
    measure(subject, &demands.collect::<Vec<_>>())
}

pub fn range(subject: &Subject) -> Coverage {
    let demands = built(subject).filter_map(|id| {
        let given = subject.settings.ranges.iter().find(|it| it.0 == id).map(|it| it.1.clone());
        let range = given.or_else(|| LapRange::of_literal(&subject.flow.loops[id]))?;
        Some(Demand { id, cases: range.cases(), range: Some(range) })
    });
    let demands: Vec<Demand> = demands.collect();
    let mut coverage = measure(subject, &demands);
    for &(id, ref range) in &subject.settings.ranges {
        if let Some((&laps, &owner)) =
            subject.laps()[id].iter().find(|(laps, _)| !range.has(**laps))
        {
            let test =
                subject.test_name(owner).map(|name| format!(" in `{name}`")).unwrap_or_default();
            let words = format!(
                "this loop made {}{test}, which its range does not allow",
                count(laps, "lap")
            );
            coverage.flags.push((subject.flow.loops[id].head_span, words));
        }
    }
    coverage
}

fn built<'a>(subject: &'a Subject) -> impl Iterator<Item = LoopId> + 'a {
    subject.flow.loops.ids().filter(|&id| subject.reach.allows(Event::LoopEnter(id)))
}

fn measure(subject: &Subject, demands: &[Demand]) -> Coverage {
    let mut all: Vec<_> =
        demands.iter().flat_map(|it| it.cases.iter().map(|&case| (it.id, case))).collect();
    all.sort_by_key(|&(id, _)| !subject.saw(Event::LoopEnter(id)));
    let statuses = all.into_iter().map(|(id, case)| (status(subject, id, case), (id, case)));
    let mut coverage = subject.tally_with(statuses, |status, (id, case)| {
        let own = &subject.flow.loops[id];
        let words = Words::default().code(&own.head).text(format!(" makes {}", case.words()));
        let shown = Some(case.least).filter(|&laps| laps <= MOST_LAPS_SHOWN);
        let links = shown.and_then(|laps| course(subject, id, laps)).unwrap_or_default();
        let mut obligation = Obligation::new(status, own.head_span, words, links);
        let seen = runs(subject, id).into_iter().map(|[first, last]| {
            if first == last { first.to_string() } else { format!("{first}-{last}") }
        });
        let mut seen: Vec<String> = seen.take(9).collect();
        seen.iter_mut().skip(8).for_each(|rest| *rest = "…".to_owned());
        obligation
            .notes
            .extend((!seen.is_empty()).then(|| Words::new(format!("seen: {}", seen.join(", ")))));
        obligation
    });
    if subject.list_at_most > 0 && !demands.is_empty() {
        coverage.detail = Detail::Loops(demands.iter().map(|it| account(subject, it)).collect());
    }
    coverage
}

fn status(subject: &Subject, id: LoopId, case: Case) -> Status {
    if subject.laps()[id].range(case.least..=case.most).next().is_some() {
        return Status::Covered;
    }
    let literal = LapRange::of_literal(&subject.flow.loops[id]);
    if literal.is_some_and(|range| !range.has(case.least.max(range.min).min(case.most))) {
        return Status::Justified("the loop's literal rules out that many laps".to_owned());
    }
    // A path that can make two laps can make any more.
    match course(subject, id, case.least.min(2)) {
        Some(links) => subject.status(false, &links),
        None => Status::Justified("no path leaves the loop after that many laps".to_owned()),
    }
}

/// It has an excused link only if there is no other way.
fn course(subject: &Subject, id: LoopId, laps: u64) -> Option<Vec<LinkId>> {
    let reach = subject.reach;
    course::find(subject, id, laps, |link| reach.has(link) && reach.excuse(link).is_none())
        .or_else(|| course::find(subject, id, laps, |link| reach.has(link)))
}

fn runs(subject: &Subject, id: LoopId) -> Vec<[u64; 2]> {
    let counts: Vec<u64> = subject.laps()[id].keys().copied().collect();
    counts.chunk_by(|a, b| a + 1 == *b).map(|run| [run[0], run[run.len() - 1]]).collect()
}

fn account(subject: &Subject, Demand { id, cases, range }: &Demand) -> LoopAccount {
    let own = &subject.flow.loops[*id];
    let wanted = cases.iter().filter(|&&case| status(subject, *id, case) == Status::Missing);
    let is_given = subject.settings.ranges.iter().any(|it| it.0 == *id);
    LoopAccount {
        line: subject.source.line(own.head_span.start),
        text: own.head.clone(),
        class: class(subject.flow, *id),
        seen: runs(subject, *id),
        wanted: wanted.map(|case| case.words()).collect(),
        attempts: range
            .iter()
            .filter(|_| is_given || own.literal_laps.is_some())
            .flat_map(LapRange::attempts)
            .collect(),
        plan: plan(subject.flow, *id),
    }
}

fn class(flow: &Flow, id: LoopId) -> LoopClass {
    let (own, mut loops) = (&flow.loops[id], flow.loops.rows().iter());
    if own.crossed || own.early_exits + usize::from(own.kind != LoopKind::Loop) > 1 {
        LoopClass::Tangled
    } else if own.parent.is_some() || loops.clone().any(|other| other.parent == Some(id)) {
        LoopClass::Nested
    } else if loops.any(|other| other.parent.is_none() && other.span != own.span) {
        LoopClass::Concatenated
    } else {
        LoopClass::Single
    }
}

/// From the inside out, so that the tests needed grow with the depth and not with its power.
fn plan(flow: &Flow, outermost: LoopId) -> Vec<Words> {
    let around = |id: LoopId| std::iter::successors(Some(id), |&id| flow.loops[id].parent);
    let mut nest: Vec<LoopId> =
        flow.loops.ids().filter(|&id| around(id).last() == Some(outermost)).collect();
    if nest.len() < 2 {
        return Vec::new();
    }
    nest.sort_by_key(|&id| std::cmp::Reverse(around(id).count()));
    let steps = nest.iter().map(|&id| {
        let is_innermost = nest.iter().all(|&other| flow.loops[other].parent != Some(id));
        let others = if is_innermost {
            "the loops around it at their fewest laps"
        } else {
            "the others at typical counts"
        };
        Words::new("take ")
            .code(&flow.loops[id].head)
            .text(format!(" through its cases, with {others}"))
    });
    steps
        .chain([Words::new("take them all together to their fewest laps, and to their most")])
        .collect()
}
