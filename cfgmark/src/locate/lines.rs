//! Which line each piece of code counts for.

use crate::project::Function;
use cfgmark_flow::data::{Action, OpId};
use cfgmark_flow::{Event, Fingerprint, Flow, Source, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Line {
    pub file: Fingerprint,
    pub number: usize,
}

impl Line {
    /// The one that `span` starts on.
    pub fn at(function: Function, span: Span) -> Line {
        Line { file: function.file.id, number: function.file.text.source.line(span.start) }
    }

    /// Of code that a call passes. A link itself has no line.
    pub fn of_event(function: Function, flow: &Flow, event: Event) -> Option<Line> {
        let span = match event {
            Event::Statement(id) => flow.statements[id],
            Event::Condition(id, _) => flow.conditions[id].span,
            Event::Arm(id) => flow.arms[id].span,
            Event::Op(op) => return Line::of_op(function, flow, op),
            _ => return None,
        };
        Some(Line::at(function, span))
    }

    /// Of the `&&` or `||` after a condition, which is at work even if what follows it is skipped.
    pub fn of_short_circuit(function: Function, flow: &Flow, event: Event) -> Option<Line> {
        let Event::Condition(id, _) = event else { return None };
        let source = &function.file.text.source;
        let start = operator_after(source, flow.conditions[id].span);
        let is_one = ["&&", "||"].iter().any(|it| source.text()[start..].starts_with(it));
        is_one.then(|| Line::at(function, Span::at(start)))
    }

    /// Nothing for what no statement does, such as binding a parameter.
    pub fn of_op(function: Function, flow: &Flow, op: OpId) -> Option<Line> {
        let (data, source) = (&flow.data.as_ref()?.0, &function.file.text.source);
        let op = &data.ops[op];
        op.statement?;
        // In an expression of several lines, an operator counts where it stands.
        let start = match &op.action {
            Action::Compute { from, method: Some(_), .. } if from.len() == 2 => {
                let left = data.variables[from[0]].span;
                if op.span.contains(left) { operator_after(source, left) } else { op.span.start }
            }
            _ => op.span.start,
        };
        (!source.text()[start..].starts_with('}')).then(|| Line::at(function, Span::at(start)))
    }
}

/// Where the first token after `operand` is that does not close parentheses.
fn operator_after(source: &Source, operand: Span) -> usize {
    let mut start = source.next_token(operand.end);
    while source.text()[start..].starts_with(')') {
        start = source.next_token(start + 1);
    }
    start
}
