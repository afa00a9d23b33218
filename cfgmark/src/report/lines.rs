//! Counts by line, for the formats that know nothing of graphs.
//!
//! A line has a count only where some event of the graph stands on it. So code that is not
//! measured has none, and nothing is taken to have run because the code around it did.

use super::line_model::*;
use crate::criteria::{Obligation, Status, Subject};
use crate::project::{Function, Project};
use cfgmark_flow::{Event, Flow, Id, LinkId, Source, Span};
use std::collections::{BTreeMap, HashSet};

/// Code that ran once for each time that a call passed any of the events.
pub struct Spot {
    pub span: Span,
    pub events: Vec<Event>,
}

/// Every obligation of the criteria that lines tell of, the covered ones too.
pub struct Obligations {
    pub statements: Vec<Obligation>,
    pub branches: Vec<Obligation>,
    pub conditions: Vec<Obligation>,
}

/// A function's head, statements, calls, conditions and choices.
pub fn spots(head: Span, source: &Source, flow: &Flow) -> Vec<Spot> {
    let spot = |span, events: &[Event]| Spot { span, events: events.to_vec() };
    let mut spots = vec![spot(head, &[Event::Begin(LinkId::new(0))])];
    spots.extend(flow.statements.iter().map(|(id, &span)| spot(span, &[Event::Statement(id)])));
    spots.extend(flow.calls.iter().map(|(id, it)| spot(it.span, &[Event::Call(id)])));
    let values = |id| [true, false].map(|value| Event::Condition(id, value));
    spots.extend(flow.conditions.iter().map(|(id, it)| spot(it.span, &values(id))));
    let mut choices = BTreeMap::<_, Spot>::new();
    for (id, link) in flow.graph.links.iter() {
        if let Some(outcome) = link.outcome.as_ref().filter(|it| it.way.is_branch()) {
            let choice = choices.entry((link.from, source.line(outcome.span.start)));
            choice.or_insert_with(|| spot(outcome.span, &[])).events.push(Event::Begin(id));
        }
    }
    spots.extend(choices.into_values());
    spots
}

impl Spot {
    pub fn hits(&self, times: impl Fn(Event) -> u64) -> u64 {
        self.events.iter().map(|&event| times(event)).fold(0, u64::saturating_add)
    }
}

/// Lines that `is_kept` does not hold for are left out, unless the head or an obligation is there.
/// A function that is justified as a whole gives nothing.
pub fn count(
    function: Function,
    subject: &Subject,
    obligations: Obligations,
    is_kept: impl Fn(usize) -> bool,
) -> Option<FunctionLines> {
    let Subject { source, flow, reach, head, .. } = *subject;
    let is_justified =
        |it: &Obligation| matches!(it.status, Status::Justified(_) | Status::Infeasible(_));
    let (justified, wanted): (Vec<_>, Vec<_>) =
        obligations.statements.into_iter().partition(is_justified);
    let wanted: HashSet<Span> = wanted.iter().map(|it| it.span).collect();
    let is_needed = |spot: &Spot| {
        let is_open = |&event: &Event| reach.allows(event) && reach.excuse_for(event).is_none();
        spot.events.iter().any(is_open)
            && (wanted.contains(&spot.span)
                || !justified.iter().any(|it| it.span.contains(spot.span)))
    };
    let mut lines = Lines::new();
    for spot in spots(head, source, flow) {
        let hits = spot.hits(|event| subject.times(event));
        if hits > 0 || is_needed(&spot) {
            let line = lines.entry(source.line(spot.span.start)).or_default();
            line.hits = line.hits.max(hits);
        }
    }

    let mut choices = BTreeMap::<_, BTreeMap<LinkId, u64>>::new();
    for branch in obligations.branches.iter().filter(|it| !is_justified(it)) {
        let link = branch.links[0];
        let choice = choices.entry((source.line(branch.span.start), flow.graph.links[link].from));
        choice.or_default().insert(link, subject.times(Event::Begin(link)));
    }
    for ((line, _), ways) in choices {
        lines.entry(line).or_default().choices.push(ways.into_values().collect());
    }
    let mut conditions = obligations.conditions;
    conditions.sort_by_key(|it| it.span);
    for it in conditions.iter().filter(|it| !is_justified(it)) {
        let line = lines.entry(source.line(it.span.start)).or_default();
        line.conditions.push((source.excerpt(it.span), it.status == Status::Covered));
    }
    if lines.is_empty() {
        return None;
    }
    // Readers expect a count on every line that another record names.
    let line = source.line(head.start);
    lines.retain(|&at, it| {
        is_kept(at) || at == line || !it.choices.is_empty() || !it.conditions.is_empty()
    });
    Some(FunctionLines {
        name: function.name.to_owned(),
        line,
        calls: subject.calls.total(),
        totals: totals(&lines),
        lines,
    })
}

/// A file that several packages share comes once, under the first of them.
pub fn by_file<'p>(
    project: &Project,
    functions: impl Iterator<Item = (Function<'p>, FunctionLines)>,
) -> Vec<FileLines> {
    let mut files = BTreeMap::<&str, (FileLines, HashSet<String>)>::new();
    for (Function { file, .. }, mut own) in functions {
        let (all, names) = files.entry(&file.text.name).or_insert_with(|| {
            let package = project.workspace.packages[file.package].name.clone();
            let (name, path) = (file.text.name.clone(), file.path.clone());
            (FileLines { name, path, package, ..FileLines::default() }, HashSet::new())
        });
        // Readers go by name, and would take two functions under opposite `cfg`s for one.
        while !names.insert(own.name.clone()) {
            own.name += &format!("@{}", own.line);
        }
        for (&number, Line { hits, choices, conditions }) in &own.lines {
            let line = all.lines.entry(number).or_default();
            line.hits = line.hits.max(*hits);
            line.choices.extend_from_slice(choices);
            line.conditions.extend_from_slice(conditions);
        }
        all.functions.push(own);
    }
    let files = files.into_values().map(|(it, _)| FileLines { totals: totals(&it.lines), ..it });
    let mut files: Vec<FileLines> = files.collect();
    files.sort_by(|a, b| a.package.cmp(&b.package));
    files
}

fn totals(lines: &Lines) -> LineTotals {
    let all = || lines.values();
    LineTotals {
        lines: all().map(|it| it.hits > 0).collect(),
        branches: all().map(Line::branches).sum(),
        conditions: all().flat_map(|it| &it.conditions).map(|it| it.1).collect(),
    }
}
