//! Finds the link that a block ends on, for a comment that has no code after it.

use cfgmark_flow::{Event, Flow, LinkId, Source, Span};

/// `close` is the offset of the block's `}`. Gives nothing unless the links are sure.
pub fn links(source: &Source, flow: &Flow, close: usize) -> Option<Vec<LinkId>> {
    let tokens = source.token_spans();
    let text = |index: usize| &source.text()[tokens[index].range()];
    let opening = |close: usize| {
        let mut depth = 0;
        (0..=close).rev().find(|&index| {
            depth += i32::from(text(index) == "}") - i32::from(text(index) == "{");
            depth == 0
        })
    };
    let decided_before = |open: usize, value| {
        let end = tokens[open.checked_sub(1)?].end;
        let decisions = flow.decisions.iter().filter(|(_, it)| it.span.end == end);
        decisions.min_by_key(|(_, it)| it.span.start).map(|(id, _)| Event::Decided(id, value))
    };
    let close = tokens.iter().position(|token| token.start == close)?;
    let open = opening(close)?;
    let event = if open + 1 < close {
        last_statement(flow, tokens[open].to(tokens[close]))?
    } else {
        match [text(open.checked_sub(2)?), text(open - 1)] {
            ["}", "else"] => decided_before(opening(open - 2)?, false)?,
            ["=", ">"] => {
                let before = flow.arms.iter().filter(|(_, it)| it.span.start < tokens[open].start);
                Event::Arm(before.max_by_key(|(_, it)| it.span.start)?.0)
            }
            _ => decided_before(open, true)?,
        }
    };
    let events = flow.events_by_link();
    let links = events.iter().filter(|(_, own)| own.contains(&event)).map(|(link, _)| link);
    Some(links.collect::<Vec<_>>()).filter(|links| !links.is_empty())
}

/// A statement that branches ends on another link than it starts on, so it gives nothing.
fn last_statement(flow: &Flow, block: Span) -> Option<Event> {
    let inside =
        flow.statements.iter().filter(|(_, span)| block.contains(**span) && **span != block);
    let (id, span) = inside.max_by_key(|(_, span)| (span.end, std::cmp::Reverse(span.start)))?;
    let mut choices = flow.graph.nodes.rows().iter().filter(|node| node.out.len() > 1);
    (!choices.any(|node| span.contains(node.span))).then_some(Event::Statement(id))
}
