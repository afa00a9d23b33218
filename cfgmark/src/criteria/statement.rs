//! `statement`: every statement and tail expression has begun to run.

use super::{Coverage, Subject};
use crate::words::Words;
use cfgmark_flow::{Event, Span};

pub fn measure(subject: &Subject) -> Coverage {
    let statements = subject.reach.events.iter().filter_map(|&event| {
        let Event::Statement(id) = event else { return None };
        let links = subject.reach.links_of(event);
        Some((subject.status(subject.saw(event), links), (subject.flow.statements[id], links)))
    });
    subject.tally(statements, |(span, links): (Span, &[_])| {
        let first_line = subject.source.text()[span.range()].lines().next().unwrap_or_default();
        (span, Words::default().code(first_line.trim_end()).text(" runs"), links.to_vec())
    })
}
