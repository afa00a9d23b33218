//! Follows a function's graph by the choices of a call that was never made, to find its probes.

use crate::points::Kind;
use crate::probes::{Probe, WORD_LIMIT};
use crate::{Flow, Id, LinkId, NodeKind, PointId, ProbeId, Span, Stretch, Then, Way};

/// One choice of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Turn {
    /// A condition, or a statement under `#[cfg]`, and whether it held.
    Test(Span, bool),
    /// The pattern of the arm that matched.
    Arm(Span),
}

impl Turn {
    /// Passing over arms is no choice of its own.
    pub fn of(outcome: &crate::Outcome) -> Option<Turn> {
        Some(match outcome.way {
            Way::Arm => Turn::Arm(outcome.span),
            Way::LaterArms => return None,
            Way::True | Way::Succeeds | Way::HasItem | Way::Enabled => {
                Turn::Test(outcome.span, true)
            }
            Way::False | Way::Fails | Way::Done | Way::Disabled => Turn::Test(outcome.span, false),
        })
    }

    pub fn span(self) -> Span {
        let (Turn::Test(span, _) | Turn::Arm(span)) = self;
        span
    }
}

/// It always stands at the next choice, or as far on as it can go without one.
#[derive(Clone)]
pub struct Walk<'f> {
    flow: &'f Flow,
    at: PointId,
    pub probes: Vec<ProbeId>,
    pub links: Vec<LinkId>,
}

impl<'f> Walk<'f> {
    pub fn new(flow: &'f Flow) -> Walk<'f> {
        let entry = flow.points.entry();
        let mut walk = Walk { flow, at: entry, probes: Vec::new(), links: Vec::new() };
        walk.go_on_from(entry);
        walk
    }

    pub fn has_ended(&self) -> bool {
        self.at == self.flow.points.exit()
    }

    /// Whether the graph has this choice. It lacks those in the arguments of most macros.
    pub fn knows(&self, turn: Turn) -> bool {
        self.flow.points.ids().any(|id| self.is_side(id, turn))
    }

    /// Returns false, and stays where it is, if this is not one of the next choices.
    pub fn take(&mut self, turn: Turn) -> bool {
        let points = &self.flow.points;
        let sides = points[self.at].next.iter().copied();
        if !matches!(points[self.at].kind, Kind::Fork(..)) {
            return false;
        }
        if let Some(side) = sides.clone().find(|&it| self.is_side(it, turn)) {
            self.go_on_from(side);
            return true;
        }
        let passes_over = |&id: &PointId| matches!(&points[id].kind, Kind::Outcome(it) if it.way == Way::LaterArms);
        let (Turn::Arm(_), Some(later)) = (turn, sides.clone().find(passes_over)) else {
            return false;
        };
        let (at, probes, links) = (self.at, self.probes.len(), self.links.len());
        self.go_on_from(later);
        let is_taken = self.take(turn);
        if !is_taken {
            self.at = at;
            self.probes.truncate(probes);
            self.links.truncate(links);
        }
        is_taken
    }

    /// The first probe that it would pass by taking `turn`, before any other choice.
    pub fn probe_after(&self, turn: Turn) -> Option<ProbeId> {
        let mut trial = Walk { probes: Vec::new(), links: Vec::new(), ..*self };
        trial.take(turn);
        trial.probes.first().copied()
    }

    fn is_side(&self, id: PointId, turn: Turn) -> bool {
        matches!(&self.flow.points[id].kind, Kind::Outcome(it) if Turn::of(it) == Some(turn))
    }

    fn go_on_from(&mut self, start: PointId) {
        let points = &self.flow.points;
        self.at = start;
        // A loop with no choice in it never ends. Three laps show all that any criterion asks.
        let mut laps = 0;
        while laps < 3 {
            let point = &points[self.at];
            self.probes.extend(point.probe());
            self.links.extend(point.begins);
            let mut onward = point.next.iter().filter(|&&it| !points[it].is_skip());
            let next = match (&point.kind, onward.next(), onward.next()) {
                (Kind::Never | Kind::Fork(Some(NodeKind::Case), _), ..) => return,
                (_, Some(&next), None) => next,
                _ => return,
            };
            laps += usize::from(next <= self.at && next.index() > 1);
            self.at = next;
        }
    }
}

impl Flow {
    /// What the recorder would have kept of a call that passed these probes.
    pub fn stretches(&self, probes: &[ProbeId], ending: Then) -> Vec<Stretch> {
        let mut stretches = Vec::<Stretch>::new();
        for &id in probes.iter().filter(|it| it.index() < self.probes.len()) {
            let Probe { width, code, expects, .. } = &self.probes[id];
            let follows = |it: &&mut Stretch| {
                it.word < WORD_LIMIT && expects.as_ref().is_none_or(|all| all.contains(&it.last))
            };
            if let Some(open) = stretches.last_mut().filter(follows) {
                (open.word, open.last) = (open.word << width | code, id);
                continue;
            }
            stretches.last_mut().into_iter().for_each(|it| it.then = Then::Probe(id));
            stretches.push(Stretch { first: id, word: 1 << width | code, last: id, then: ending });
        }
        stretches
    }
}
