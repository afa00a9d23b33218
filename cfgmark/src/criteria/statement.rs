//! `statement`: every statement and tail expression has begun to run.

use super::{Coverage, Subject};
use crate::words::Words;
use cfgmark_flow::{Event, Span};

pub fn measure(subject: &Subject) -> Coverage {
    let statements =
        subject.reach.events.iter().copied().filter(|it| matches!(it, Event::Statement(_)));
    subject.tally_events(statements, |event| {
        let Event::Statement(id) = event else { unreachable!("only those were kept") };
        let span = subject.flow.statements[id];
        (span, code(subject, span).text(" runs"))
    })
}

/// The first line of a statement.
pub(super) fn code(subject: &Subject, span: Span) -> Words {
    let first_line = subject.source.text()[span.range()].lines().next().unwrap_or_default();
    Words::default().code(first_line.trim_end())
}
