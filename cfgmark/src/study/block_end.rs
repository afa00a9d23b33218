//! Finds the links that a block ends on, for a comment that has no code after it.

use cfgmark_flow::{Event, Flow, LinkId, Source, Span};

/// `close` is the offset of the block's `}`. Gives nothing unless the links are sure.
pub fn links(source: &Source, flow: &Flow, close: usize) -> Option<Vec<LinkId>> {
    let mut links = flow.links_to_brace(close);
    // No call comes to the end of a block that jumps away, so the jump is what is meant.
    if links.is_empty() {
        let event = last_statement(flow, block(source, close)?)?;
        let events = flow.events_by_link();
        links.extend(events.iter().filter(|(_, own)| own.contains(&event)).map(|(link, _)| link));
    }
    Some(links).filter(|links| !links.is_empty())
}

fn block(source: &Source, close: usize) -> Option<Span> {
    let (tokens, mut depth) = (source.token_spans(), 0);
    let mut before = tokens.iter().rev().skip_while(|token| token.start > close);
    let open = before.find(|token| {
        let text = &source.text()[token.range()];
        depth += i32::from(text == "}") - i32::from(text == "{");
        depth == 0
    });
    Some(Span { start: open?.start, end: close + 1 })
}

/// A statement that branches ends on another link than it starts on, so it gives nothing.
fn last_statement(flow: &Flow, block: Span) -> Option<Event> {
    let inside =
        flow.statements.iter().filter(|(_, span)| block.contains(**span) && **span != block);
    let (id, span) = inside.max_by_key(|(_, span)| (span.end, std::cmp::Reverse(span.start)))?;
    let mut choices = flow.graph.nodes.rows().iter().filter(|node| node.out.len() > 1);
    (!choices.any(|node| span.contains(node.span))).then_some(Event::Statement(id))
}
