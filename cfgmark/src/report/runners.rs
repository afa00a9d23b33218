//! Finds the tests that run one line.

use super::lines::{Spot, spots};
use super::model::SCHEMA;
use super::scope::{Scope, Scoper};
use crate::calls::Calls;
use crate::config::Config;

use crate::diagnostic::{Diagnostic, Place};
use crate::harness::Outcome;
use crate::project::{File, Function, Project, Suite, SuiteName};
use crate::records::Recording;
use cfgmark_flow::{Decoder, Flow, Position, Span};
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Serialize)]
pub struct Runners {
    pub schema: u32,
    pub file: String,
    /// The line that was asked for, or else the first of the statement that it goes on.
    pub line: usize,
    pub functions: Vec<String>,
    pub tests: Vec<Runner>,
    /// How often it ran in calls that no test is known to have made.
    pub stray_count: u64,
    pub problems: Vec<Diagnostic>,
}

#[derive(Serialize)]
pub struct Runner {
    pub name: String,
    pub package: String,
    pub target: String,
    pub outcome: Outcome,
    pub count: u64,
}

/// The code of one function that starts on the line.
struct Part<'p> {
    function: Function<'p>,
    flow: &'p Flow,
    spots: Vec<Spot>,
}

pub fn find(
    project: &Project,
    config: &Config,
    recording: &Recording,
    file: &File,
    asked: usize,
) -> Result<Runners, Diagnostic> {
    let (text, source) = (&file.text, &file.text.source);
    let start = source
        .offset(Position { line: asked, column: 1 })
        .ok_or_else(|| Diagnostic::error(format!("{} has no line {asked}", text.name)))?;
    let code = source.next_token(start);
    let place = text.place(Span::at(if source.line(code) == asked { code } else { start }));
    let is_on = |span: Span| (source.line(span.start)..=source.line(span.end)).contains(&asked);
    let around = project.functions().filter(|it| it.file.path == file.path && is_on(it.code.span));
    let scope = Scoper { project, config, recording, changes: None }.functions(around);

    let mut parts = parts_on(recording, &scope, asked);
    let mut line = asked;
    if parts.is_empty() {
        line = statement_around(&scope, &place)?;
        parts = parts_on(recording, &scope, line);
    }
    if parts.is_empty() {
        return Err(unknown(&place, "`cfg` left it out of every recorded build"));
    }
    if let Some(part) = parts.iter().find(|it| !recording.compiled.has(it.function.code.id)) {
        let why = format!("`{}` has changed since the tests ran", part.function.name);
        return Err(unknown(&place, &why).help("run the tests again"));
    }

    let is_kept = |suite: Suite| suite.is_selected(&project.workspace);
    let (mut hits, mut unreadable) = (BTreeMap::<_, u64>::new(), 0);
    for Part { function, flow, spots } in &parts {
        let Some(tree) = recording.tree(function.code.id) else { continue };
        let decoder = Decoder::new(flow);
        for own in tree.calls.chunk_by(|a, b| a.owner == b.owner) {
            let owner = &recording.owners[own[0].owner];
            if owner.is_current() && is_kept(owner.suite) {
                let calls = Calls::new(flow, &decoder, tree, own.iter().copied());
                let counts = calls.event_counts();
                let times = |event| counts.get(&event).copied().unwrap_or(0);
                let known = hits.entry(own[0].owner).or_default();
                *known = spots.iter().map(|spot| spot.hits(times)).fold(*known, u64::max);
                unreadable += calls.unreadable;
            }
        }
    }
    // A test that ran on several machines is several owners.
    let (mut tests, mut stray_count) = (BTreeMap::new(), 0_u64);
    for (owner, count) in hits.into_iter().filter(|it| it.1 > 0) {
        let owner = &recording.owners[owner];
        let Some(name) = &owner.test else {
            stray_count = stray_count.saturating_add(count);
            continue;
        };
        let runner = tests.entry((owner.suite, name)).or_insert_with(|| {
            let SuiteName { package, target } = owner.suite.name(&project.workspace);
            Runner { name: name.clone(), package, target, outcome: owner.outcome, count: 0 }
        });
        runner.outcome = runner.outcome.min(owner.outcome);
        runner.count = runner.count.saturating_add(count);
    }
    let warnings = super::warnings(project, recording, 0, unreadable, |suite, _| is_kept(suite));
    Ok(Runners {
        schema: SCHEMA,
        file: text.name.clone(),
        line,
        functions: parts.iter().map(|it| it.function.name.to_owned()).collect(),
        tests: tests.into_values().collect(),
        stray_count,
        problems: [recording.warnings.clone(), warnings].concat(),
    })
}

fn parts_on<'p>(recording: &Recording, scope: &Scope<'p>, line: usize) -> Vec<Part<'p>> {
    let parts = scope.measured.iter().map(|&(function, flow)| {
        let source = &function.file.text.source;
        let reach = recording.reach(function, flow);
        let mut spots = spots(function.code.head, source, flow);
        spots.retain(|it| source.line(it.span.start) == line);
        spots.retain(|it| it.events.iter().any(|&event| reach.allows(event)));
        Part { function, flow, spots }
    });
    parts.filter(|it| !it.spots.is_empty()).collect()
}

/// The first line of the statement that `place` goes on, if the line must have run with it.
fn statement_around(scope: &Scope, place: &Place) -> Result<usize, Diagnostic> {
    let source = &place.text.source;
    if let Some(code) = scope.unmeasured.iter().find(|it| it.place.span.contains(place.span)) {
        return Err(unknown(place, &format!("it is not measured: {}", code.reason)));
    }
    let around = scope.measured.iter().rfind(|it| it.0.code.span.contains(place.span));
    let Some((_, flow)) = around else {
        return Err(unknown(place, "it is in no function that is measured"));
    };
    let statements = flow.statements.rows().iter();
    let innermost = statements.filter(|it| it.contains(place.span)).max_by_key(|it| it.start);
    // After a choice or an inner statement, the rest of a statement need not run with its start.
    let is_straight = |statement: &&Span| {
        let before = statement.start..place.span.start;
        let choices = flow.graph.nodes.rows().iter().filter(|node| node.out.len() > 1);
        let inner = flow.statements.rows().iter().filter(|it| it != statement).copied();
        !choices.map(|node| node.span).chain(inner).any(|it| before.contains(&it.start))
    };
    let start = innermost.filter(is_straight).map(|it| source.line(it.start));
    start.ok_or_else(|| {
        unknown(place, "nothing that is recorded starts on it")
            .help("give the line where a statement, a call, a condition or an arm starts")
    })
}

fn unknown(place: &Place, why: &str) -> Diagnostic {
    Diagnostic::error(format!("the records do not tell which tests run {place}"))
        .at(place.clone(), why)
}
