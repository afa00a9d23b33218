//! `branch`: every link that leaves a decision or a case has begun.

use super::{Coverage, Subject};
use crate::steps::CALLED;
use crate::words::Words;
use cfgmark_flow::{Event, Id, LinkId};

pub fn measure(subject: &Subject) -> Coverage {
    let links = &subject.flow.graph.links;
    let is_branch = |&id: &LinkId| {
        subject.reach.has(id) && links[id].outcome.as_ref().is_some_and(|it| it.way.is_branch())
    };
    let mut branches: Vec<LinkId> = links.ids().filter(is_branch).collect();
    if branches.is_empty() {
        branches.push(LinkId::new(0));
    }
    // A branch whose decision has run is one input away, so those come first.
    let decided = |id: LinkId| {
        subject.flow.graph.nodes[links[id].from]
            .out
            .iter()
            .any(|&out| subject.saw(Event::Begin(out)))
    };
    branches.sort_by_key(|&id| !decided(id));
    let statuses =
        branches.into_iter().map(|id| (subject.status(subject.saw(Event::Begin(id)), &[id]), id));
    subject.tally(statuses, |id| {
        let span = links[id].outcome.as_ref().map_or(subject.head, |outcome| outcome.span);
        (span, subject.steps.words(id).unwrap_or_else(|| Words::new(CALLED)), vec![id])
    })
}
