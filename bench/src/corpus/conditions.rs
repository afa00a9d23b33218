//! Checks each condition's counts against the compiler's.

use super::compiler::{self, Branches, Position};
use super::report::{Condition, Function, Report};
use super::workspace::Workspace;
use anyhow::Result;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Comparison {
    pub equal: usize,
    pub explained: BTreeMap<Kind, usize>,
    pub differences: Vec<String>,
}

/// A known reason why the two do not count the same thing. `docs/corpus.md` explains each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Desugared,
    NeverCalled,
    BehindConstant,
    InTemplate,
    MacroCall,
    Panic,
}

impl Kind {
    pub fn describe(self) -> &'static str {
        match self {
            Kind::Desugared => "`for` and `?`",
            Kind::NeverCalled => "in a function that never ran",
            Kind::BehindConstant => "behind a constant operand",
            Kind::InTemplate => "in a function that a macro writes",
            Kind::MacroCall => "a macro call",
            Kind::Panic => "in a function that panicked",
        }
    }
}

struct Source {
    text: String,
    line_starts: Vec<usize>,
}

/// `flags` picked the tests that the report is of.
pub fn compare(workspace: &Workspace, report: &Report, flags: &[&str]) -> Result<Comparison> {
    let (mut all, mut comparison) = (compiler::branches(workspace, flags)?, Comparison::default());
    for functions in report.functions.chunk_by(|a, b| a.file == b.file) {
        let file = &functions[0].file;
        let source = Source::new(std::fs::read_to_string(workspace.root.join(file))?);
        let mut branches = all.remove(file).unwrap_or_default();
        let mut conditions: Vec<_> = functions
            .iter()
            .flat_map(|function| function.conditions.iter().map(move |it| (function, it)))
            .collect();
        // Of two that start together, as in `if f()? {`, the compiler counts the outer.
        conditions.reverse();
        for (function, condition) in conditions {
            let ours = [condition.when_true, condition.when_false];
            let theirs = source.take_counts(&mut branches, condition);
            if theirs == Some(ours) {
                comparison.equal += 1;
            } else if let Some(kind) = explain(function, condition, theirs) {
                *comparison.explained.entry(kind).or_default() += 1;
            } else {
                let Condition { line, column, text, .. } = condition;
                comparison.differences.push(format!(
                    "{file}:{line}:{column} `{text}`: {ours:?}, and the compiler has {theirs:?}"
                ));
            }
        }
        for ([start, _], counts) in branches {
            let is_inside =
                functions.iter().any(|it| (it.line..=it.end_line).contains(&start.line));
            if is_inside && !report.lists_as_unmeasured(file, start.line) {
                let Position { line, column } = start;
                comparison
                    .differences
                    .push(format!("{file}:{line}:{column}: only the compiler has {counts:?}"));
            }
        }
    }
    Ok(comparison)
}

fn explain(function: &Function, condition: &Condition, theirs: Option<[u64; 2]>) -> Option<Kind> {
    let Condition { text, when_true, when_false, .. } = condition;
    let Some([yes, no]) = theirs else {
        let is_name = |it: &str| it.chars().all(|it| it.is_alphanumeric() || "_:".contains(it));
        let is_macro_call =
            text.ends_with(')') && text.split_once("!(").is_some_and(|it| is_name(it.0));
        let kinds = [
            (text.starts_with("for ") || text.ends_with('?'), Kind::Desugared),
            (function.calls == 0, Kind::NeverCalled),
            (
                when_true + when_false == 0 && follows_constant(function, condition),
                Kind::BehindConstant,
            ),
            (function.name.contains("!::"), Kind::InTemplate),
            (is_macro_call, Kind::MacroCall),
        ];
        return kinds.into_iter().find_map(|(holds, kind)| holds.then_some(kind));
    };
    // Each panic can put a count that the compiler infers out by one.
    let panics = function.broken.iter().filter(|it| it.cause == "panic").map(|it| it.calls).sum();
    (yes.abs_diff(*when_true).max(no.abs_diff(*when_false)) <= panics).then_some(Kind::Panic)
}

fn follows_constant(function: &Function, condition: &Condition) -> bool {
    let is_before = |it: &&Condition| it.line == condition.line && it.column < condition.column;
    let before = function.conditions.iter().rfind(is_before);
    before.is_some_and(|it| it.text.chars().all(|it| it.is_ascii_uppercase() || it == '_'))
}

impl Source {
    fn new(text: String) -> Source {
        let after_breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        Source { line_starts: std::iter::once(0).chain(after_breaks).collect(), text }
    }

    fn position(&self, offset: usize) -> Position {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        Position { line, column: offset - self.line_starts[line - 1] + 1 }
    }

    /// The compiler counts a `let` at its pattern, and a `!` or a parenthesis as part of the condition.
    fn take_counts(&self, branches: &mut Branches, condition: &Condition) -> Option<[u64; 2]> {
        let line = self.line_starts[condition.line - 1];
        let mut start = line + self.text[line..].char_indices().nth(condition.column - 1)?.0;
        if condition.text.starts_with("let ") {
            start = self.text.len() - self.text[start + "let".len()..].trim_start().len();
        }
        let mut is_negated = false;
        loop {
            let at = self.position(start);
            if let Some(&key) = branches.keys().rfind(|key| key[0] == at) {
                let [yes, no] = branches.remove(&key)?;
                return Some(if is_negated { [no, yes] } else { [yes, no] });
            }
            let before = self.text[..start].trim_end();
            start = before.strip_suffix(['!', '('])?.len();
            is_negated ^= before.ends_with('!');
        }
    }
}
