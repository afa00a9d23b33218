//! `checked`: every statement is in the dynamic slice of some test's assertion.

use super::{Coverage, Status, Subject};
use crate::data::control::Control;
use crate::words::Words;
use cfgmark_flow::data::{Action, Op, OpId};
use cfgmark_flow::{Event, StatementId, Table};

pub fn measure(subject: &Subject) -> Coverage {
    subject.with_followed(|followed, function| {
        let is_checked =
            statements(subject, followed.checked.get(&function).map_or(&[], Vec::as_slice));
        let built =
            subject.flow.statements.ids().filter(|&id| subject.reach.allows(Event::Statement(id)));
        let mut built: Vec<StatementId> = built.collect();
        // Those that ran are what other criteria cannot show.
        built.sort_by_key(|&id| !subject.saw(Event::Statement(id)));
        let is_check = |it: &(_, &Op)| matches!(it.1.action, Action::Check(_));
        let (data, body) = subject.flow.data.as_ref().expect("a deeper run needs it");
        let checks = data.ops_within(*body).filter(is_check).filter(|it| it.1.body == *body);
        let checks: Vec<StatementId> = checks.filter_map(|it| it.1.statement).collect();
        let excuse = |id| {
            let own = checks.contains(&id).then_some("it is an assertion itself");
            subject
                .reach
                .excuse_for(Event::Statement(id))
                .or(own.filter(|_| subject.saw(Event::Statement(id))))
        };
        let statuses = built.into_iter().map(|id| (Status::new(is_checked[id], excuse(id)), id));
        subject.tally_with(statuses, |status, id| {
            let (event, span) = (Event::Statement(id), subject.flow.statements[id]);
            let words =
                Words::new("an assertion depends on ").and(&super::statement::code(subject, span));
            let links = subject.reach.links_of(event).iter().take(1).copied().collect();
            let mut obligation = super::Obligation::new(status, span, words, links);
            if obligation.status == Status::Missing && !subject.saw(event) {
                obligation.notes.push(Words::new("no test runs it"));
            }
            obligation
        })
    })
}

fn statements(subject: &Subject, checked: &[OpId]) -> Table<StatementId, bool> {
    let (flow, mut is_checked) = (subject.flow, subject.flow.statements.with(false));
    let Some((data, body)) = flow.data.as_ref().filter(|_| !checked.is_empty()) else {
        return is_checked;
    };
    checked.iter().filter_map(|&op| data.ops[op].statement).for_each(|it| is_checked[it] = true);

    // A jump or a bare `let` makes no value. It counts if it ran and the choice that led to it does.
    let mut makes_value = flow.statements.with(false);
    for (_, op) in data.ops_within(*body).filter(|it| it.1.body == *body) {
        let is_empty = match op.action {
            Action::Return(from) | Action::Write { from, .. } => {
                let text = &subject.source.text()[data.variables[from].span.range()];
                ["return", "()"].contains(&text)
                    || text.starts_with("break")
                    || text.starts_with("continue")
            }
            _ => false,
        };
        op.statement.into_iter().for_each(|it| makes_value[it] |= !is_empty);
    }
    let spans = flow.statements.rows();
    let control = Control::new(flow, data);
    for (run, event) in
        control.runs.iter().flat_map(|(id, run)| run.events.iter().map(move |&it| (id, it)))
    {
        let Event::Statement(id) = event else { continue };
        let holds_more = spans
            .get(cfgmark_flow::Id::index(id) + 1)
            .is_some_and(|&next| flow.statements[id].contains(next));
        if !makes_value[id] && !holds_more && subject.saw(event) {
            let deciders = &control.deciders[run];
            is_checked[id] |=
                deciders.is_empty() || deciders.iter().any(|it| checked.binary_search(it).is_ok());
        }
    }

    // A block or a loop counts with anything inside it.
    let mut around = Vec::<StatementId>::new();
    let mut in_order: Vec<StatementId> = flow.statements.ids().collect();
    in_order
        .sort_by_key(|&id| (flow.statements[id].start, std::cmp::Reverse(flow.statements[id].end)));
    for id in in_order {
        around.truncate(
            around
                .iter()
                .take_while(|&&it| flow.statements[it].contains(flow.statements[id]))
                .count(),
        );
        if is_checked[id] {
            around.iter().for_each(|&it| is_checked[it] = true);
        }
        around.push(id);
    }
    is_checked
}
