//! Turns a set of operations into source that people can read.

use super::model::*;
use super::{Sites, lines};
use crate::project::{Function, Project};
use crate::replay::{Programs, SiteId};
use cfgmark_flow::data::Action;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// A gap of no more lines than this is shown, dimmed.
const SHORT_GAP: usize = 3;
const MOST_NAMES: usize = 8;

pub(super) struct Found {
    pub kind: Kind,
    pub from: Origin,
    pub sites: Sites,
    /// What it starts from, if that is not one line.
    pub starts: Sites,
    /// Where the rule for untraced code was used, in the slice or not.
    pub untraced: Sites,
}

pub(super) fn slice(programs: &Programs, found: Found) -> Slice {
    let project = programs.project;
    let (mut marked, mut positions) = (Vec::new(), FxHashMap::default());
    let mut mark = |function, line, role| {
        let lead = project.lead_of(function);
        let position = *positions.entry(lead.id).or_insert(marked.len());
        if position == marked.len() {
            marked.push((lead, BTreeMap::new()));
        }
        marked[position].1.entry(line).or_insert(role);
    };
    if let Some(Line { file, line }) = &found.from.place {
        let around = project.functions().filter(|it| {
            let (text, span) = (&it.file.text, it.code.span);
            text.name == *file
                && (text.source.line(span.start)..=text.source.line(span.end)).contains(line)
        });
        around.last().into_iter().for_each(|it| mark(it, *line, Role::Start));
    }
    for &site in &found.starts.all {
        let (program, op) = programs.site(site);
        let line = program.function.file.text.source.line(program.data.ops[op].span.start);
        mark(program.function, line, Role::Start);
    }
    let mut statements = FxHashSet::default();
    for (program, op) in found.sites.all.iter().map(|&it| programs.site(it)) {
        statements.extend(program.data.ops[op].statement.map(|it| (program.function.id, it)));
        lines::of(program, op).into_iter().for_each(|it| mark(program.function, it, Role::Slice));
    }
    let lines = marked.iter().flat_map(|(function, lines)| {
        lines.keys().map(|&line| Line { file: function.file.text.name.clone(), line })
    });
    let untraced = found.sites.all.iter().filter(|&&it| found.untraced.has(it));
    let untraced = listed(untraced.filter_map(|&it| callee(programs, it))).map(|names| {
        format!(
            "It passes through untraced code, which is taken to use all that it is given, so it \
             may hold too much: {names}."
        )
    });
    Slice {
        schema: 1,
        kind: found.kind,
        test: None,
        outcome: None,
        statements: Statements { in_slice: statements.len(), ran: None, counts: None },
        lines: Vec::from_iter(BTreeSet::from_iter(lines)),
        functions: marked.into_iter().map(|(function, lines)| excerpt(function, lines)).collect(),
        notes: Vec::from_iter(untraced),
        from: found.from,
        phases: None,
    }
}

pub fn page<'a>(project: &'a Project, slice: &'a Slice) -> Page<'a> {
    let names: FxHashSet<_> = slice.functions.iter().map(|it| &it.file).collect();
    let texts =
        project.files.rows().iter().map(|it| &it.text).filter(|it| names.contains(&it.name));
    Page { slice, files: texts.map(|it| (&*it.name, it.source.text())).collect() }
}

pub(super) fn first_line(programs: &Programs, site: SiteId) -> Option<Line> {
    let (program, op) = programs.site(site);
    let (text, op) = (&program.function.file.text, &program.data.ops[op]);
    op.statement.map(|_| Line { file: text.name.clone(), line: text.source.line(op.span.start) })
}

/// The first few that differ, unless there are none.
pub(super) fn listed(names: impl Iterator<Item = String>) -> Option<String> {
    let mut seen = FxHashSet::default();
    let names: Vec<_> = names.filter(|it| seen.insert(it.clone())).collect();
    let shown =
        Vec::from_iter(names.iter().take(MOST_NAMES).map(|it| format!("`{it}`"))).join(", ");
    match names.len() {
        0 => None,
        1..=MOST_NAMES => Some(shown),
        all => Some(format!("{shown} and {} more", all - MOST_NAMES)),
    }
}

/// Nothing for the calls that a `for` makes, which no one wrote, or for one that is given nothing.
fn callee(programs: &Programs, site: SiteId) -> Option<String> {
    let (program, id) = programs.site(site);
    let op = &program.data.ops[id];
    match &op.action {
        Action::Call(_) if program.flow.loops.rows().iter().any(|it| it.head_span == op.span) => {
            None
        }
        Action::Call(call) if call.arguments.is_empty() && call.callee.place().is_none() => None,
        Action::Call(call) => call.callee.name().map(|it| it.to_string()),
        _ => program.macro_name(id).map(|it| format!("{it}!")),
    }
}

fn excerpt(function: Function, mut roles: BTreeMap<usize, Role>) -> Excerpt {
    let source = &function.file.text.source;
    let text = |line| lines::text(source, line);
    let (head, last) = (function.place().line(), source.line(function.code.span.end));
    // What a line lies within shows in its indentation.
    let mut around: Vec<(usize, usize)> = Vec::new();
    for line in (head..=last).filter(|&it| !text(it).is_empty()) {
        let indent = text(line).len() - text(line).trim_start().len();
        around.truncate(around.partition_point(|it| it.0 < indent));
        if roles.contains_key(&line) {
            around.iter().for_each(|it| _ = roles.entry(it.1).or_insert(Role::Context));
        }
        around.push((indent, line));
    }
    roles.entry(head).or_insert(Role::Context);
    let shown: Vec<usize> = roles.keys().copied().chain([last + 1]).collect();
    for pair in shown.windows(2).filter(|it| it[1].saturating_sub(it[0]) <= SHORT_GAP + 1) {
        roles.extend((pair[0] + 1..pair[1]).map(|it| (it, Role::Context)));
    }
    let rows = roles.into_iter().map(|(line, role)| Row { line, role, text: text(line).into() });
    let (name, file) = (function.name.to_owned(), function.file.text.name.clone());
    Excerpt { name, file, line: head, end_line: last, rows: rows.collect() }
}
