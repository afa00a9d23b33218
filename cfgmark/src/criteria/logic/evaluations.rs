//! The ways in which calls evaluated each decision.

use super::rows::{Formula, Row};
use crate::calls::OwnerId;
use crate::criteria::Subject;
use crate::words::Words;
use cfgmark_flow::{ConditionId, DecisionId, Event, LinkId, Logic, Table};
use std::collections::BTreeMap;

/// The rows of each decision, each with its outcome and an owner that made it.
pub type Evaluations = Table<DecisionId, BTreeMap<Row, (bool, OwnerId)>>;

/// A decision that some recorded build has.
pub struct Built<'a> {
    pub subject: &'a Subject<'a>,
    pub id: DecisionId,
    pub formula: Formula<'a>,
}

pub fn find(subject: &Subject) -> Evaluations {
    let flow = subject.flow;
    let mut found: Evaluations = flow.decisions.with(BTreeMap::new());
    if flow.decisions.is_empty() {
        return found;
    }
    let formulas: Table<DecisionId, Formula> =
        flow.decisions.rows().iter().map(|it| Formula::new(&it.logic)).collect();
    let decision_of = |id: ConditionId| flow.conditions[id].decision;
    // The state is the values so far of the decisions that are under way. One may hold another.
    subject.calls.walk(Vec::<(ConditionId, bool)>::new(), |values, event, owner| match event {
        Event::Condition(id, value) => {
            // An operand that jumped away has left its decision's values behind.
            if formulas[decision_of(id)].conditions[0] == id {
                values.retain(|(earlier, _)| decision_of(*earlier) != decision_of(id));
            }
            values.push((id, value));
        }
        Event::Decided(id, outcome) => {
            let (formula, mut row) = (&formulas[id], formulas[id].blank());
            for (condition, value) in values.extract_if(.., |(it, _)| decision_of(*it) == id) {
                row[formula.column(condition)] = Some(value);
            }
            if formula.run(&row).is_some_and(|whole| whole == (row.clone(), outcome)) {
                found[id].entry(row).or_insert((outcome, owner));
            }
        }
        Event::Broke => values.clear(),
        _ => {}
    });
    found
}

pub fn built<'a>(subject: &'a Subject) -> impl Iterator<Item = Built<'a>> {
    let decisions = subject.flow.decisions.iter().filter(|(_, it)| it.logic != Logic::Jump);
    let all = decisions.map(|(id, decision)| Built {
        subject,
        id,
        formula: Formula::new(&decision.logic),
    });
    all.filter(|it| {
        it.formula.conditions.first().is_some_and(|&first| {
            [true, false].iter().any(|&value| subject.reach.allows(Event::Condition(first, value)))
        })
    })
}

impl Built<'_> {
    fn values<'r>(&'r self, row: &'r Row) -> impl Iterator<Item = (ConditionId, bool)> + 'r {
        self.formula.conditions.iter().zip(row).filter_map(|(&id, value)| Some((id, (*value)?)))
    }

    pub fn events<'r>(&'r self, row: &'r Row, outcome: bool) -> impl Iterator<Item = Event> + 'r {
        self.values(row)
            .map(|(id, value)| Event::Condition(id, value))
            .chain([Event::Decided(self.id, outcome)])
    }

    /// Why no test need make this row, if none need.
    pub fn excuse(&self, row: &Row, outcome: bool) -> Option<&str> {
        self.events(row, outcome).find_map(|event| self.subject.reach.excuse_for(event))
    }

    /// "`a` is true, `b` is false".
    pub fn words(&self, row: &Row) -> Words {
        Words::join(
            self.values(row).map(|(id, value)| super::valued(self.subject, id, value)),
            ", ",
        )
    }

    /// The run of links that a call takes to make the row.
    pub fn links(&self, row: &Row, outcome: bool) -> Vec<LinkId> {
        let reach = self.subject.reach;
        let only = |event| {
            Some(reach.links_of(event)).filter(|links| links.len() == 1).map(|links| links[0])
        };
        let mut links: Vec<LinkId> = self.events(row, outcome).filter_map(only).collect();
        links.dedup();
        self.subject.connect(&links)
    }
}
