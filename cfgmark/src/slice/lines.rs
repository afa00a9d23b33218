//! Which lines an operation stands for.

use crate::replay::Program;
use cfgmark_flow::data::{Action, OpId};
use cfgmark_flow::{Position, Source, Span};

/// All of a plain statement. Of one with others inside it, such as a `match`, only the first line
/// and the operation's own part. Binding a parameter is part of no statement, and has no line.
pub fn of(program: &Program, op: OpId) -> Vec<usize> {
    let (op, source) = (&program.data.ops[op], &program.function.file.text.source);
    let Some(statement) = op.statement.map(|it| program.flow.statements[it]) else {
        return Vec::new();
    };
    let mut lines = vec![source.line(statement.start), source.line(op.span.start)];
    if let Some(whole) = [statement, op.span].into_iter().find(|&it| is_plain(program, it)) {
        let closures = program.data.ops_within(program.body).filter_map(|it| match it.1.action {
            Action::Closure { to, .. } => Some(program.data.variables[to].span),
            _ => None,
        });
        let closures: Vec<Span> = closures.filter(|&it| whole.contains(it)).collect();
        let starts = line_starts(source, whole);
        let own = starts.filter(|&at| !closures.iter().any(|it| it.start < at && at < it.end));
        lines.extend(own.map(|at| source.line(at)));
    }
    lines.sort_unstable();
    lines.dedup();
    lines
}

/// With its indentation, and without its end.
pub fn text(source: &Source, line: usize) -> &str {
    let start = source.offset(Position { line, column: 1 });
    start.and_then(|at| source.text()[at..].lines().next()).unwrap_or_default().trim_end()
}

/// Whether no statement lies inside `span`.
pub fn is_plain(program: &Program, span: Span) -> bool {
    !program.flow.statements.rows().iter().any(|&it| it != span && span.contains(it))
}

/// The first token of each later line of `span`, unless the line only closes brackets.
fn line_starts(source: &Source, span: Span) -> impl Iterator<Item = usize> {
    let breaks = source.text()[span.range()].match_indices('\n');
    breaks.map(move |it| source.next_token(span.start + it.0)).filter(move |&at| {
        let line = source.text()[at..].lines().next().unwrap_or_default();
        at < span.end && !line.chars().all(|it| ")]};, \t".contains(it))
    })
}
