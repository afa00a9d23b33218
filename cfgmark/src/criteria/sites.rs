//! `entry-exit`, `call` and `error-link`: every place of one kind has been passed.

use super::{Coverage, Subject};
use crate::steps::CALLED;
use crate::words::Words;
use cfgmark_flow::{Event, ExitKind, Id, LinkId, Way};

pub fn entry_exit(subject: &Subject) -> Coverage {
    let exits = &subject.flow.exits;
    let is_return = |event: &Event| matches!(*event, Event::Exit(id) if !matches!(exits[id].kind, ExitKind::Panic | ExitKind::Unreachable));
    let returns = subject.reach.events.iter().copied().filter(is_return);
    subject.tally_events([Event::Begin(LinkId::new(0))].into_iter().chain(returns), |event| {
        let Event::Exit(id) = event else { return (subject.head, Words::new(CALLED)) };
        let (span, code) = (exits[id].span, || subject.source.excerpt(exits[id].span));
        match exits[id].kind {
            ExitKind::End => (span, Words::new("it runs to its end")),
            ExitKind::Try => (span, subject.steps.words_at(&code(), Way::Fails, span)),
            _ => (span, Words::new("it leaves by ").code(code())),
        }
    })
}

pub fn call(subject: &Subject) -> Coverage {
    let calls =
        subject.reach.events.iter().copied().filter(|event| matches!(event, Event::Call(_)));
    subject.tally_events(calls, |event| {
        let Event::Call(id) = event else { unreachable!("only those were kept") };
        let site = &subject.flow.calls[id];
        (site.span, Words::new("it calls ").code(&site.callee))
    })
}

pub fn error_link(subject: &Subject) -> Coverage {
    let links = subject.reach.error_links.iter().copied();
    let statuses =
        links.map(|link| (subject.status(subject.saw(Event::Begin(link)), &[link]), link));
    subject.tally(statuses, |link| {
        let span =
            subject.flow.graph.links[link].outcome.as_ref().map_or(subject.head, |it| it.span);
        (span, subject.steps.words(link).unwrap_or_default(), vec![link])
    })
}
