//! Measures one function against the calls that a report counts.

use super::line_model::FunctionLines;
use super::model::*;
use super::touched::{MOST_SORTED, Touched};
use super::{Request, lines};
use crate::calls::{Call, CallTree, Calls, OwnerId, breaks};
use crate::criteria::{
    self, Coverage, Criterion, Obligation, Shared, Status, Subject, TestNames, Total, nearest,
};
use crate::diagnostic::Diagnostic;
use crate::project::Function;
use crate::records::Recording;
use crate::steps::{Steps, letters};
use crate::study::{Rules, Study};
use crate::words::Words;
use cfgmark_flow::{Decoder, Event, Flow, Id, LinkId, MarkId, Position, Table, marks_fingerprint};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

/// A marker string is cut after this many markers.
const MOST_MARKERS: usize = 100_000;

/// What a report wants of each owner's calls.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    None,
    Coverage,
    Paths,
}

pub struct Measured {
    pub report: FunctionReport,
    pub lines: Option<FunctionLines>,
    pub problems: Vec<Diagnostic>,
    pub paths: Vec<(OwnerId, PathReport)>,
    pub stray_calls: u64,
    pub unreadable_calls: u64,
}

/// What is the same for every function of a report.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub recording: &'a Recording,
    pub rules: &'a Rules<'a>,
    pub request: &'a Request<'a>,
    pub interest: &'a Table<OwnerId, Interest>,
    pub tests: &'a TestNames<'a>,
}

pub fn measure(context: Context, (function, flow): (Function, &Flow)) -> Measured {
    let Context { recording, rules, request, interest, tests } = context;
    let (text, id, no_calls) = (&function.file.text, function.code.id, CallTree::default());
    let changed = !recording.compiled.has(id);
    let reach = recording.reach(function, flow);
    let (tree, decoder) = (recording.tree(id).unwrap_or(&no_calls), Decoder::new(flow));
    let counted = tree.calls.iter().filter(|call| interest[call.owner] > Interest::None);
    let calls = Calls::new(flow, &decoder, tree, counted.copied());
    let steps = Steps::new(flow);
    let mut study = Study::new(rules, function, &steps, &calls, reach);
    study.justify_links(tests);
    let (mut problems, shared) = (std::mem::take(&mut study.problems), Shared::default());
    let marks = recording.tree(marks_fingerprint(id)).into_iter().flat_map(|tree| {
        let counted = tree.calls.iter().filter(|call| interest[call.owner] > Interest::None);
        counted
            .filter_map(|call| u32::try_from(tree.stretch(call.last).0.word.checked_sub(1)?).ok())
    });
    let marks: BTreeSet<MarkId> = marks.map(|number| MarkId::new(number as usize)).collect();
    let marks = Vec::from_iter(marks);
    let subject = Subject { marks: &marks, ..study.subject(tests, &shared, request.list_at_most) };
    problems.extend(study.anomalies(&subject, &request.criteria));
    let touched = request.changes.and_then(|(_, it)| Touched::new(it, function, &subject));
    let measure = |subject: &Subject, criterion: &Criterion, problems: &mut Vec<_>| {
        let Some(touched) = &touched else { return study.measure(subject, criterion, problems) };
        let list_at_most = subject.list_at_most.max(MOST_SORTED);
        let all = Subject { list_at_most, lists_covered: true, ..*subject };
        let mut coverage = study.measure(&all, criterion, problems);
        touched.narrow(subject, criterion, &mut coverage);
        coverage.trim(subject);
        coverage
    };
    let lines = request.extras.lines.then(|| {
        let all = Subject { list_at_most: usize::MAX, lists_covered: true, ..subject };
        let listed = |criterion| measure(&all, criterion, &mut Vec::new()).listed;
        let named = |name| listed(criteria::named(name).expect("it is one of the criteria"));
        let obligations = lines::Obligations {
            statements: named("statement"),
            branches: named("branch"),
            conditions: request.extras.conditions.map(listed).unwrap_or_default(),
        };
        let is_kept = |line| touched.as_ref().is_none_or(|it| it.has_line(line));
        lines::count(function, &subject, obligations, is_kept)
    });
    let criteria = request.criteria.iter().map(|it| {
        let few = request.list_long_at_most.filter(|_| it.has_paths).and_then(|list_at_most| {
            let mut own = Vec::new();
            let few = measure(&Subject { list_at_most, ..subject }, it, &mut own);
            let is_long = |it: &Obligation| it.status == Status::Missing && it.links.len() > 1;
            let is_enough = few.listed.len() < list_at_most || few.listed.iter().any(is_long);
            is_enough.then(|| problems.append(&mut own)).map(|()| few)
        });
        let mut coverage = few.unwrap_or_else(|| measure(&subject, it, &mut problems));
        if it.has_paths && request.finds_nearest {
            nearest::find(&subject, &mut coverage.listed);
        }
        (it.name, criterion(function, &subject, coverage))
    });
    let times = |event| subject.times(event);
    let links = flow.graph.links.ids().map(|link| LinkReport {
        name: link.to_string(),
        began: times(Event::Begin(link)),
        ended: times(Event::End(link)),
        step: request.extras.steps.then(|| {
            let own = &flow.graph.links[link];
            let span = own.outcome.as_ref().map(|it| it.span).or(own.code);
            (text.place(span.unwrap_or(flow.graph.nodes[own.from].span)), step(&subject, link))
        }),
    });
    let mut callers: Vec<OwnerId> = calls.list().iter().map(|call| call.owner).collect();
    callers.dedup();
    let report = FunctionReport {
        id: function.id,
        callers,
        reach: subject.reach.clone(),
        name: function.name.to_owned(),
        place: function.place(),
        end_line: text.source.line(function.code.span.end),
        calls: calls.total(),
        changed,
        criteria: ByCriterion(criteria.collect()),
        conditions: conditions(&subject),
        links: links.collect(),
        broken: broken_links(recording, function, &subject),
        dead_code: flow.dead_code.iter().map(|&span| text.place(span)).collect(),
    };
    let is_stray = |call: &&Call| recording.owners[call.owner].test.is_none();
    Measured {
        report,
        lines: lines.flatten(),
        problems,
        paths: paths(function, &calls, |call| interest[call.owner] == Interest::Paths),
        stray_calls: calls.list().iter().filter(is_stray).map(|call| call.count).sum(),
        unreadable_calls: calls.unreadable,
    }
}

fn criterion(function: Function, subject: &Subject, coverage: Coverage) -> CriterionReport {
    let count = match coverage.total {
        Total::Exact(total) => {
            Count::Exact { covered: coverage.covered, total, excused: coverage.excused }
        }
        Total::Limited(limit) => Count::Limited { limit },
    };
    let mut report = CriterionReport {
        count,
        missing: Vec::new(),
        justified: Vec::new(),
        infeasible: Vec::new(),
        detail: coverage.detail,
    };
    for Obligation {
        status,
        span,
        words,
        links,
        other_links,
        notes,
        nearest,
        defined,
        is_unknown,
    } in coverage.listed
    {
        let (list, reason) = match status {
            Status::Covered => continue,
            Status::Missing => (&mut report.missing, None),
            Status::Justified(reason) => (&mut report.justified, Some(reason)),
            Status::Infeasible(reason) => (&mut report.infeasible, Some(reason)),
        };
        let place = function.file.text.place(span);
        let nearest = nearest.and_then(|it| {
            Some(NearestTest {
                test: subject.test_name(it.owner)?.to_owned(),
                parts_at: it.parts_at.map(|link| step(subject, link)),
            })
        });
        list.push(ObligationReport {
            pair: defined.map(|it| PairReport::new(it, &place)),
            place,
            text: words,
            path: letters(&links),
            unknown: is_unknown,
            runs: [links, other_links],
            notes,
            nearest,
            reason,
        });
    }
    report
}

fn step(subject: &Subject, link: LinkId) -> Words {
    subject.steps.words(link).unwrap_or_else(|| Words::new(format!("link {link}")))
}

fn conditions(subject: &Subject) -> Vec<ConditionReport> {
    let is_built = |event| subject.reach.allows(event);
    let conditions = subject.flow.conditions.iter().filter_map(|(id, condition)| {
        let events = [true, false].map(|value| Event::Condition(id, value));
        let [when_true, when_false] = events.map(|it| subject.times(it));
        let Position { line, column } = subject.source.position(condition.span.start);
        let text = condition.text.clone();
        events.into_iter().any(is_built).then_some(ConditionReport {
            line,
            column,
            text,
            when_true,
            when_false,
        })
    });
    let mut conditions: Vec<_> = conditions.collect();
    conditions.sort_by_key(|it| (it.line, it.column));
    conditions
}

fn broken_links(recording: &Recording, function: Function, subject: &Subject) -> Vec<BrokenLink> {
    let found = breaks(subject.flow, subject.calls).into_iter().map(|it| {
        let owners = it.owners.iter().map(|&owner| &recording.owners[owner]);
        let mut tests: Vec<_> = owners.filter_map(|it| it.test.clone()).collect();
        tests.sort();
        tests.dedup();
        let place = function.file.text.place(it.span);
        BrokenLink { link: it.link.to_string(), place, cause: it.cause, calls: it.calls, tests }
    });
    found.collect()
}

/// Calls that differ only in what has no marker share a path.
fn paths(
    function: Function,
    calls: &Calls,
    is_wanted: impl Fn(&Call) -> bool,
) -> Vec<(OwnerId, PathReport)> {
    let mut counts = BTreeMap::<_, u64>::new();
    for call in calls.list().iter().filter(|call| is_wanted(call)) {
        let mut all = calls.events(call).filter_map(|event| match event {
            Event::Begin(link) => Some((link, "")),
            Event::End(link) => Some((link, "'")),
            _ => None,
        });
        let mut markers = String::new();
        for (link, mark) in all.by_ref().take(MOST_MARKERS) {
            let _ = write!(markers, "{link}{mark} ");
        }
        markers.pop();
        // Two strings that were cut may differ further on.
        let cut = all.next().map(|_| call.last);
        *counts.entry((call.owner, markers, cut, calls.is_complete(call))).or_default() +=
            call.count;
    }
    let paths = counts.into_iter().map(|((owner, markers, cut, complete), count)| {
        (
            owner,
            PathReport {
                function: function.name.to_owned(),
                markers,
                count,
                complete,
                cut: cut.is_some(),
            },
        )
    });
    paths.collect()
}
