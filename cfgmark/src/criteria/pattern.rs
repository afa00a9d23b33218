//! `pattern`: every alternative of an or-pattern has matched, and every part of a pattern has been
//! the first not to.

use super::detail::Detail;
use super::{Coverage, Status, Subject};
use crate::words::Words;
use cfgmark_flow::{Event, MarkKind};

pub fn measure(subject: &Subject) -> Coverage {
    let (flow, reach) = (subject.flow, subject.reach);
    let built = flow.pattern_marks.iter().filter(|(_, mark)| reach.allows(mark.site));
    let statuses = built.map(|(id, mark)| {
        // A part that fails sends the value to a later arm, which this arm's excuse does not cover.
        let is_own = mark.kind == MarkKind::Matched || !matches!(mark.site, Event::Arm(_));
        let excuse =
            if is_own { reach.excuse_for(mark.site) } else { later_excuse(subject, mark.site) };
        (Status::new(subject.marks.contains(&id), excuse), mark)
    });
    let mut coverage = subject.tally(statuses, |mark| {
        let [part, whole] = [mark.span, mark.pattern].map(|span| subject.source.excerpt(span));
        let words = Words::new("in ").code(whole).text(", ").code(part);
        match mark.kind {
            MarkKind::Matched => {
                (mark.span, words.text(" matches"), reach.links_of(mark.site).to_vec())
            }
            MarkKind::Failed => {
                (mark.span, words.text(" is the first part not to match"), Vec::new())
            }
        }
    });
    if !flow.unmarked_patterns.is_empty() {
        coverage.detail = Detail::Unmeasured(
            flow.unmarked_patterns.iter().map(|it| subject.source.line(it.start)).collect(),
        );
    }
    coverage
}

/// Why no value need get past an arm, if every other way out of its case is excused.
fn later_excuse<'a>(subject: &Subject<'a>, arm: Event) -> Option<&'a str> {
    let own = *subject.reach.links_of(arm).first()?;
    let ways = &subject.built.out[subject.flow.graph.links[own].from];
    let later = ways.iter().skip_while(|&&link| link != own).skip(1);
    later.map(|&link| subject.reach.excuse(link)).collect::<Option<Vec<_>>>()?.first().copied()
}
