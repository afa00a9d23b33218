//! The ways in which calls evaluated each decision.

use super::rows::{Formula, Row, each_condition};
use crate::calls::OwnerId;
use crate::criteria::Subject;
use crate::words::Words;
use cfgmark_flow::{ConditionId, DecisionId, Event, LinkId, Logic, NodeKind, Span, Table};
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

    /// The link that a call is on once `part` has come out as `value`, if `part` has its own.
    fn link(&self, part: &Logic, value: bool) -> Option<LinkId> {
        let Subject { flow, reach, .. } = self.subject;
        let link_of = |id| reach.links_of(Event::Condition(id, value)).first().copied();
        match part {
            Logic::Condition(id) => link_of(*id),
            // The operands of `|` and `&` lie on the link that leads to the choice of their result.
            Logic::Binary(operator, ..) if !operator.short_circuit => {
                let mut own = Vec::new();
                each_condition(part, &mut |id| own.push(id));
                let last = *own.last()?;
                let node = &flow.graph.nodes[flow.graph.links[link_of(last)?].to];
                let holds =
                    |outer: Span, inner: Span| outer.start <= inner.start && inner.end <= outer.end;
                let within = (self.formula.conditions.iter())
                    .filter(|&&id| holds(node.span, flow.conditions[id].span));
                let is_own = node.kind == NodeKind::Decision
                    && holds(flow.decisions[self.id].span, node.span)
                    && within.eq(&own);
                node.out.get(usize::from(!value)).copied().filter(|_| is_own)
            }
            _ => None,
        }
    }

    /// Whether some recorded build lets `part` come out as `value`.
    pub fn has(&self, part: &Logic, value: bool) -> bool {
        !matches!(part, Logic::Condition(id) if !self.subject.reach.allows(Event::Condition(*id, value)))
    }

    /// Whether a test must be able to make `part` come out as `value`.
    pub fn needs(&self, part: &Logic, value: bool) -> bool {
        let excuse = self.link(part, value).and_then(|link| self.subject.reach.excuse(link));
        self.has(part, value) && excuse.is_none()
    }

    fn stops(&self, row: &Row) -> impl Iterator<Item = LinkId> {
        self.formula.parts(row).into_iter().filter_map(|(part, value)| self.link(part, value))
    }

    /// Why no test need make this row, if none need.
    pub fn excuse(&self, row: &Row) -> Option<&str> {
        self.stops(row).find_map(|link| self.subject.reach.excuse(link))
    }

    /// "`a` is true, `b` is false".
    pub fn words(&self, row: &Row) -> Words {
        Words::join(
            self.values(row).map(|(id, value)| super::valued(self.subject, id, value)),
            ", ",
        )
    }

    /// The run of links that a call takes to make the row.
    pub fn links(&self, row: &Row) -> Vec<LinkId> {
        let mut stops: Vec<LinkId> = self.stops(row).collect();
        stops.dedup();
        self.subject.connect(&stops)
    }
}
