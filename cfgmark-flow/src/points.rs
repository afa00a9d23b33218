//! The fine-grained graph that the builder makes. Links and probe codes both derive from it.
//!
//! Points are numbered so that every edge goes forward, except the edges to the exit, to the head
//! of a loop, and out of a [`Event::Skipped`].

use crate::data::OpId;
use crate::{Event, Id, LinkId, NodeKind, Outcome, PointId, ProbeId, Span, Table};

pub(crate) type Points = Table<PointId, Point>;

#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub kind: Kind,
    pub next: Vec<PointId>,
    /// When the builder took up the code after this point, which orders the links' letters.
    pub turn: usize,
    /// Arriving here ends the link that the call was on.
    pub ends: bool,
    /// Arriving here begins this link.
    pub begins: Option<LinkId>,
    /// The link that a call is on as it leaves this point.
    pub link: Option<LinkId>,
    /// A call that has passed this point has done these.
    pub ops: Vec<OpId>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Entry(Span),
    Exit(Span),
    Event(Event),
    Code(Risk, Span),
    /// The end of a scope, where destructors run and may panic.
    Drops,
    /// A choice. Without a node kind, its sides rejoin within one link.
    Fork(Option<NodeKind>, Span),
    /// Boxed, since there are several points to a line and this is much the largest kind.
    Outcome(Box<Outcome>),
    Join(Span),
    /// Where a `break` or `continue` hidden in a macro would arrive.
    Landing(Span),
    /// The compiler has proved that no call gets past this.
    Never,
    /// A place for a probe. It has an id if the probe is really there.
    Probe(Option<ProbeId>),
}

/// How a call might fail to come out of a piece of code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Risk {
    None,
    Panics,
    /// It may panic, or jump or suspend out of sight: an unknown macro or an `.await`.
    Leaves,
}

impl Point {
    pub fn new(kind: Kind) -> Point {
        let (next, ops) = Default::default();
        Point { kind, next, turn: 0, ends: false, begins: None, link: None, ops }
    }

    /// What a call does here, apart from beginning and ending links.
    pub fn events(&self) -> impl Iterator<Item = Event> {
        let own = if let Kind::Event(event) = self.kind { Some(event) } else { None };
        own.into_iter().chain(self.ops.iter().copied().map(Event::Op))
    }

    pub fn probe(&self) -> Option<ProbeId> {
        match self.kind {
            Kind::Entry(_) => Some(ProbeId::new(0)),
            Kind::Probe(probe) => probe,
            _ => None,
        }
    }

    pub fn is_skip(&self) -> bool {
        matches!(self.kind, Kind::Event(Event::Skipped))
    }
}

impl Points {
    pub(crate) fn entry(&self) -> PointId {
        PointId::new(0)
    }

    pub(crate) fn exit(&self) -> PointId {
        PointId::new(1)
    }

    /// The entry, and each landing with code after it that only a hidden jump leads to.
    pub(crate) fn roots(&self) -> Vec<PointId> {
        let mut roots = vec![self.entry()];
        let mut reached = self.reach(roots.clone(), |_| true);
        for (id, point) in self.iter() {
            if reached[id] || !matches!(point.kind, Kind::Landing(_)) {
                continue;
            }
            let beyond = self.reach(vec![id], |_| true);
            let new = || self.iter().filter(|(id, _)| beyond[*id] && !reached[*id]);
            let is_work =
                |kind: &Kind| matches!(kind, Kind::Event(Event::Statement(_)) | Kind::Fork(..));
            if new().any(|(_, point)| is_work(&point.kind)) {
                roots.push(id);
                reached = self.reach(roots.clone(), |_| true);
            }
        }
        roots
    }

    /// The points that can be reached from `stack` through points that are `open`.
    pub(crate) fn reach(
        &self,
        mut stack: Vec<PointId>,
        open: impl Fn(&Point) -> bool,
    ) -> Table<PointId, bool> {
        let mut reached = self.with(false);
        while let Some(id) = stack.pop() {
            if !reached[id] && open(&self[id]) {
                reached[id] = true;
                stack.extend(&self[id].next);
            }
        }
        reached
    }

    /// Calls `visit` with each way from `start` to a probe or to the exit that passes no probe.
    /// A way includes both its ends.
    pub(crate) fn routes(&self, start: PointId, mut visit: impl FnMut(&[PointId])) {
        let mut route = vec![start];
        let mut stack: Vec<_> = self[start].next.iter().rev().map(|&next| (1, next)).collect();
        while let Some((depth, id)) = stack.pop() {
            route.truncate(depth);
            route.push(id);
            let point = &self[id];
            if point.probe().is_some() || id == self.exit() {
                visit(&route);
            } else if !matches!(point.kind, Kind::Never) {
                stack.extend(point.next.iter().rev().map(|&next| (depth + 1, next)));
            }
        }
    }
}
