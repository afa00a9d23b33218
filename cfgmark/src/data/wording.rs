//! How definitions and uses read.

use super::{Definition, Kind};
use crate::steps::Steps;
use crate::words::{Words, shorten};
use cfgmark_flow::data::Op;
use cfgmark_flow::{Event, Flow, Source, Span, Way};

/// Longer code is cut to this many characters.
const WIDEST: usize = 48;

/// Such as "`fee` from `fee = 4` (line 6)".
pub fn definition(flow: &Flow, source: &Source, name: &str, definition: &Definition) -> Words {
    let (words, line) = (Words::default().code(name), source.line(definition.span.start));
    let op = definition.op.zip(flow.data.as_ref()).map(|(op, data)| &data.0.ops[op]);
    let words = match (definition.kind, op) {
        (Kind::Parameter, _) => words.text(" as passed in"),
        (_, None) => words.text(" as captured"),
        (Kind::Possible, Some(op)) => {
            words.text(" maybe changed by ").code(code(flow, source, op, definition.span))
        }
        (_, Some(op)) => words.text(" from ").code(code(flow, source, op, definition.span)),
    };
    words.text(format!(" (line {line})"))
}

pub fn outcome(steps: &Steps, outcome: Event) -> Words {
    let flow = steps.flow();
    match outcome {
        Event::Arm(id) => steps.words_at(&flow.arms[id].pattern, Way::Arm, flow.arms[id].span),
        Event::Condition(id, value) => {
            let condition = &flow.conditions[id];
            steps.words_at(
                &condition.text,
                flow.decisions[condition.decision].kind.way(value),
                condition.span,
            )
        }
        _ => unreachable!("only arms and conditions are outcomes"),
    }
}

/// The code around `span`: its arm's pattern, or else its statement up to any block.
pub fn code(flow: &Flow, source: &Source, op: &Op, span: Span) -> String {
    let statement = op.statement.map_or(span, |it| flow.statements[it]);
    let mut arms = flow.arms.rows().iter().map(|arm| arm.span);
    let around = arms.rfind(|arm| arm.contains(span)).unwrap_or(statement);
    let (text, span) = (source.text(), if around.contains(span) { span } else { around });
    // The last `else if` or `} else {` before it starts what matters.
    let start = text[around.start..span.start]
        .rfind("else if ")
        .map_or(around.start, |at| around.start + at + 5);
    let opens = text[span.end..around.end].find('{').filter(|_| around == statement);
    let end = opens.map_or(around.end, |at| span.end + at);
    let before = source.excerpt(Span { start, end: span.start }).chars().count();
    let (start, lead) = if before > WIDEST / 2 { (span.start, "…") } else { (start, "") };
    let code = source.excerpt(Span { start, end });
    let code = code.split_whitespace().collect::<Vec<_>>().join(" ");
    lead.to_owned() + &shorten(code.trim_end_matches(';'), WIDEST)
}
