//! Which line each piece of code counts for.

use crate::project::Function;
use crate::replay::Program;
use cfgmark_flow::data::{Action, Data, Op, OpId, Origin, Predicate, VariableId};
use cfgmark_flow::{Event, Fingerprint, Flow, Source, Span, Table};
use rustc_hash::FxHashSet;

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

/// The lines that take part in one step of a replay, that of `op` first. Test code has none.
/// `outcome` is the way that it went, if it is a choice.
pub fn at_work(program: &Program, op: OpId, outcome: Option<Event>) -> Vec<Line> {
    if program.is_test_code {
        return Vec::new();
    }
    let &Program { function, flow, data, .. } = program;
    let mut events = vec![Event::Op(op)];
    // Reads, operators and constructors leave no step in a replay, so they count with what uses them.
    let mut wanted = data.ops[op].action.operands();
    for (id, earlier) in data.ops_within(program.body).rev().skip_while(|it| it.0 >= op) {
        let is_silent = !matches!(earlier.action, Action::Call(_) | Action::Bind(_));
        let made = earlier.action.made();
        if is_silent && wanted.iter().any(|it| Some(it.root) == made) {
            wanted.extend(earlier.action.operands());
            events.push(Event::Op(id));
        }
    }
    if let (Action::Test(_), Some(Predicate::Condition(id))) =
        (&data.ops[op].action, data.ops[op].predicate)
    {
        events.push(Event::Condition(id, true));
    }
    if let Some(Event::Begin(link)) = outcome {
        events.extend(flow.events_by_link()[link].iter().find(|it| matches!(it, Event::Arm(_))));
    }
    let lines = events.into_iter().flat_map(|event| {
        [Line::of_event(function, flow, event), Line::of_short_circuit(function, flow, event)]
    });
    let mut seen = FxHashSet::default();
    lines.flatten().filter(|&it| seen.insert(it)).collect()
}

/// For each operation, how many things in it make a value or a choice, and do not only move one: an
/// operator, a call or a test, and each constant that it takes.
pub fn work(data: &Data) -> Table<OpId, u32> {
    let mut is_constant: Table<VariableId, bool> = data
        .variables
        .rows()
        .iter()
        .map(|it| it.name.is_none() || it.origin == Origin::Global)
        .collect();
    let given = data.bodies.rows().iter().flat_map(|it| it.arguments.iter().copied());
    let made = data.ops.rows().iter().filter_map(|op| match &op.action {
        Action::Write { to, .. } => Some(to.root),
        action => action.made(),
    });
    given.chain(made).for_each(|it| is_constant[it] = false);
    let each = data.ops.rows().iter().map(|Op { action, .. }| {
        let constants = action.operands().iter().filter(|it| is_constant[it.root]).count();
        let is_work = matches!(
            action,
            Action::Compute { .. } | Action::Call(_) | Action::Test(_) | Action::Opaque { .. }
        );
        constants as u32 + u32::from(is_work)
    });
    each.collect()
}

/// Where the first token after `operand` is that does not close parentheses.
fn operator_after(source: &Source, operand: Span) -> usize {
    let mut start = source.next_token(operand.end);
    while source.text()[start..].starts_with(')') {
        start = source.next_token(start + 1);
    }
    start
}
