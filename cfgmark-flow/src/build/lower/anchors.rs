//! Finds the points of a graph by the code that they stand for.

use super::*;
use crate::points::Kind;
use crate::{ArmId, ConditionId, DecisionKind};

#[derive(Default)]
pub(super) struct Anchors {
    pub entry: Option<PointId>,
    /// Where each expression that the builder walked has been evaluated.
    pub ends: HashMap<Span, Option<PointId>>,
    /// Where the builds meet again after each statement under `#[cfg]`.
    pub joins: HashMap<Span, Option<PointId>>,
    pub statements: HashMap<Span, (StatementId, PointId)>,
    pub conditions: HashMap<(Span, DecisionKind), ConditionId>,
    pub arms: HashMap<Span, ArmId>,
    pub events: HashMap<Event, PointId>,
    /// The last with each span.
    pub forks: HashMap<Span, PointId>,
    /// The outermost code that must stay as it is written, in order.
    quoted: Vec<Span>,
    /// One point that leads to each, and whether that is a fork.
    previous: Table<PointId, Option<(PointId, bool)>>,
}

impl Anchors {
    pub fn of(body: &super::super::Body) -> Anchors {
        let Ok(flow) = &body.flow else { return Anchors::default() };
        let mut anchors = Anchors {
            entry: Some(flow.points.entry()),
            ends: body.walked.ends.iter().copied().collect(),
            previous: flow.points.with(None),
            quoted: body.walked.quoted.clone(),
            ..Anchors::default()
        };
        anchors.quoted.sort_by_key(|it| it.start);
        anchors.quoted.dedup_by(|inner, outer| outer.contains(*inner));
        for (id, point) in flow.points.iter() {
            for &next in &point.next {
                anchors.previous[next].get_or_insert((id, matches!(point.kind, Kind::Fork(..))));
            }
            match point.kind {
                Kind::Event(Event::Statement(statement)) => {
                    anchors.statements.insert(flow.statements[statement], (statement, id));
                }
                Kind::Event(event) => drop(anchors.events.insert(event, id)),
                Kind::Fork(_, span) => drop(anchors.forks.insert(span, id)),
                _ => {}
            }
        }
        for cfg in flow.cfgs.ids() {
            let left_out = Event::Cfg(cfg, false);
            let Some((fork, &point)) = anchors.fork_of(left_out).zip(anchors.events.get(&left_out))
            else {
                continue;
            };
            let next = flow.points[point].next.first().copied();
            let join = next.filter(|&it| matches!(flow.points[it].kind, Kind::Join(_)));
            if let Kind::Fork(_, span) = flow.points[fork].kind
                && flow.points[fork].next.len() == 2
                && join.is_some_and(
                    |it| matches!(flow.points[it].kind, Kind::Join(at) if at == Span::at(span.end)),
                )
            {
                anchors.joins.insert(span, join);
            }
        }
        let conditions = flow.conditions.iter();
        anchors.conditions =
            conditions.map(|(id, it)| ((it.span, flow.decisions[it.decision].kind), id)).collect();
        anchors.arms = flow.arms.iter().map(|(id, arm)| (arm.span, id)).collect();
        anchors
    }

    /// The choice that `event` is an outcome of.
    pub fn fork_of(&self, event: Event) -> Option<PointId> {
        let first = self.previous[*self.events.get(&event)?];
        let mut back = std::iter::successors(first, |&(point, _)| self.previous[point]);
        back.find(|it| it.1).map(|it| it.0)
    }

    pub fn is_quoted(&self, span: Span) -> bool {
        let earlier = &self.quoted[..self.quoted.partition_point(|it| it.start <= span.start)];
        earlier.last().is_some_and(|it| it.contains(span))
    }

    pub fn before(&self, point: PointId) -> Option<PointId> {
        self.previous[point].map(|it| it.0)
    }
}
