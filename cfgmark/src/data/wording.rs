//! How definitions and uses read.

use super::{Definition, Kind};
use crate::steps::Steps;
use crate::words::Words;
use cfgmark_flow::data::{Action, Op};
use cfgmark_flow::{Event, Flow, Source, Span, Way, is_in_word};

/// Code is cut to this many characters, of which half may come before what it is about. Spaces do
/// not count, so that the text of a justification holds for any layout.
const WIDEST: usize = 44;
/// How many bytes are looked at on each side.
const REACH: usize = 1000;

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
        (Kind::Element, Some(op)) => {
            words.text(" partly from ").code(code(flow, source, op, definition.span))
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
    let arm = matches!(op.action, Action::Bind(_)).then(|| arms.rfind(|it| it.contains(span)));
    let around = match arm.flatten() {
        _ if matches!(op.action, Action::Closure { .. }) => Span { end: statement.end, ..span },
        _ if matches!(op.action, Action::Build { .. }) => span,
        arm => arm.unwrap_or(statement),
    };
    let (text, around) = (source.text(), if around.contains(span) { around } else { span });
    let near = |from: usize, to: usize| {
        let mut ends = (from..=to).filter(|&it| text.is_char_boundary(it));
        let from = ends.next().unwrap_or(to);
        &text[from..ends.next_back().unwrap_or(from)]
    };
    let before = near(around.start.max(span.start.saturating_sub(REACH)), span.start);
    // The last `else if` before it starts what matters.
    let before = before.rfind("else if ").map_or(before, |at| &before[at + "else ".len()..]);
    let rest = near(span.start, around.end.min(span.start + REACH));
    let own = rest.len().min(span.range().len());
    let opens = rest[own..].find('{').filter(|_| around.end == statement.end);
    let is_block =
        |&at: &usize| rest[..own + at].ends_with(char::is_whitespace) && !before.contains('"');
    let rest = opens.filter(is_block).map_or(rest, |at| &rest[..own + at]);

    let all = tidy(&[before, rest].concat());
    let (all, passed) = (all.trim_end_matches(';'), width(&tidy(before)));
    let mut marks = all.char_indices().filter(|it| it.1 != ' ').map(|it| it.0);
    let mut start = 0;
    if passed > WIDEST / 2 && width(all) > WIDEST {
        let mut lead = marks.clone().skip(passed - WIDEST / 2).take(WIDEST / 2 + 1);
        let starts_word =
            |&at: &usize| all[at..].starts_with(is_in_word) && !all[..at].ends_with(is_in_word);
        start = lead.clone().find(starts_word).or(lead.next()).unwrap_or(0);
    }
    let end = marks.by_ref().filter(|&at| at >= start).nth(WIDEST);
    let [lead, trail] = [start > 0, end.is_some()].map(|it| if it { "…" } else { "" });
    [lead, all[start..end.unwrap_or(all.len())].trim_end(), trail].concat()
}

fn width(code: &str) -> usize {
    code.chars().filter(|&it| it != ' ').count()
}

/// On one line, with no line comments. It need not be whole tokens.
fn tidy(code: &str) -> String {
    let words =
        code.lines().flat_map(|it| it.split_whitespace().take_while(|it| !it.starts_with("//")));
    words.fold(String::new(), |mut line, word| {
        let hugs = line.ends_with(['(', '['])
            || (word.starts_with(['.', ')', ']', '?']) && !word.starts_with(".."));
        line.extend((!hugs && !line.is_empty()).then_some(' '));
        line + word
    })
}
