//! The criteria that look inside decisions.

pub mod compound;
mod evaluations;
pub mod mcdc;
mod rows;

pub use evaluations::{Evaluations, find as find_evaluations};

use super::{Coverage, Subject};
use crate::words::Words;
use cfgmark_flow::{ConditionId, DecisionId, Event};

/// `decision`: every whole decision has come out both ways, and every arm has matched.
pub fn decision(subject: &Subject) -> Coverage {
    let outcomes = subject.reach.events.iter().copied();
    let outcomes = outcomes.filter(|event| matches!(event, Event::Decided(..) | Event::Arm(_)));
    subject.tally_events(outcomes, |event| match event {
        Event::Decided(id, value) => (subject.flow.decisions[id].span, decided(subject, id, value)),
        Event::Arm(id) => {
            let arm = &subject.flow.arms[id];
            let own =
                subject.reach.links_of(event).first().and_then(|&link| subject.steps.words(link));
            (arm.span, own.unwrap_or_else(|| Words::default().code(format!("{} =>", arm.pattern))))
        }
        _ => unreachable!("only those were kept"),
    })
}

/// `condition`: every condition has been true and has been false.
pub fn condition(subject: &Subject) -> Coverage {
    let values =
        subject.reach.events.iter().copied().filter(|it| matches!(it, Event::Condition(..)));
    subject.tally_events(values, |event| {
        let Event::Condition(id, value) = event else { unreachable!("only those were kept") };
        (subject.flow.conditions[id].span, valued(subject, id, value))
    })
}

fn decided(subject: &Subject, id: DecisionId, value: bool) -> Words {
    let decision = &subject.flow.decisions[id];
    subject.steps.words_at(&decision.text, decision.kind.way(value), decision.span)
}

fn valued(subject: &Subject, id: ConditionId, value: bool) -> Words {
    let condition = &subject.flow.conditions[id];
    let way = subject.flow.decisions[condition.decision].kind.way(value);
    subject.steps.words_at(&condition.text, way, condition.span)
}
