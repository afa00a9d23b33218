//! Everything known about one function's control flow, and the events that a call can pass.

use crate::points::{Kind, Point, Points};
use crate::probes::Probe;
use crate::*;

#[derive(Clone, Debug, Default)]
pub struct Flow {
    pub graph: Graph,
    pub statements: Table<StatementId, Span>,
    pub calls: Table<CallId, CallSite>,
    pub conditions: Table<ConditionId, Condition>,
    pub decisions: Table<DecisionId, Decision>,
    pub arms: Table<ArmId, Arm>,
    pub loops: Table<LoopId, Loop>,
    pub exits: Table<ExitId, Exit>,
    pub labels: Table<LabelId, String>,
    /// The predicate of each `#[cfg]` inside the body.
    pub cfgs: Table<CfgId, String>,
    pub pattern_marks: Table<MarkId, PatternMark>,
    /// Patterns with alternatives or several parts that cannot be told apart.
    pub unmarked_patterns: Vec<Span>,
    pub switches: Table<SwitchId, Switch>,
    /// Choices or ways that cannot be forced, each with the reason.
    pub fixed: Vec<(Span, &'static str)>,
    /// The first statement of each run of code that no path reaches.
    pub dead_code: Vec<Span>,
    /// What its function does to variables, and which body of that it is, at [`Depth::Data`].
    pub data: Option<(std::sync::Arc<data::Data>, data::BodyId)>,
    /// Only an outline for a deep build has these.
    pub sights: Table<SightId, Sight>,
    pub(crate) points: Points,
    /// From each macro to each landing that it might `break` to.
    pub(crate) hidden_breaks: Vec<(PointId, PointId)>,
    /// The offset of each `}` that a call can come to, and the last point before it.
    pub(crate) block_ends: Vec<(usize, PointId)>,
    pub(crate) probes: Table<ProbeId, Probe>,
}

/// Something that a call is known to have passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Event {
    Begin(LinkId),
    End(LinkId),
    Statement(StatementId),
    Call(CallId),
    Condition(ConditionId, bool),
    Decided(DecisionId, bool),
    Arm(ArmId),
    LoopEnter(LoopId),
    Lap(LoopId),
    LoopLeave(LoopId),
    Exit(ExitId),
    Label(LabelId),
    Cfg(CfgId, bool),
    Op(data::OpId),
    /// The call left its link half way. If it goes on, it is from somewhere else.
    Broke,
    /// The call moved along no link: a guard ran again for another alternative of its pattern.
    Skipped,
}

#[derive(Clone, Debug)]
pub struct CallSite {
    /// The path of a function as written, or the name of a method.
    pub callee: String,
    pub receiver: Receiver,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receiver {
    /// Not a method call.
    None,
    SelfValue,
    Other,
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub text: String,
    pub span: Span,
    pub decision: DecisionId,
}

#[derive(Clone, Debug)]
pub struct Decision {
    pub kind: DecisionKind,
    pub text: String,
    pub span: Span,
    pub logic: Logic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DecisionKind {
    /// The test of an `if`, a `while` or a guard, or a boolean value.
    Boolean,
    For,
    Try,
    LetElse,
}

impl DecisionKind {
    pub fn way(self, value: bool) -> Way {
        match (self, value) {
            (DecisionKind::Boolean | DecisionKind::LetElse, true) => Way::True,
            (DecisionKind::Boolean | DecisionKind::LetElse, false) => Way::False,
            (DecisionKind::For, true) => Way::HasItem,
            (DecisionKind::For, false) => Way::Done,
            (DecisionKind::Try, true) => Way::Succeeds,
            (DecisionKind::Try, false) => Way::Fails,
        }
    }
}

/// How a decision combines its conditions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Logic {
    Condition(ConditionId),
    Not(Box<Logic>),
    Binary(Operator, Box<Logic>, Box<Logic>),
    /// An operand that yields no value, as in `ready || return`.
    Jump,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operator {
    /// The value of an operand that settles the result: true for `||`, false for `&&`.
    pub settled_by: bool,
    pub short_circuit: bool,
}

#[derive(Clone, Debug)]
pub struct Arm {
    pub pattern: String,
    pub span: Span,
}

/// A choice that a build for diversions can force. It goes by [`crate::switch_fingerprint`].
#[derive(Clone, Debug)]
pub enum Switch {
    /// Its ways are 0 and 1, for false and true, or the other way round if it is negated.
    Condition { condition: ConditionId, is_negated: bool },
    /// Its ways are numbered from 1. Each arm comes with whether a call can be sent to it.
    Arms(Vec<(ArmId, bool)>),
}

/// Something that one part of a pattern can do. It is recorded apart from the call's path, as a
/// call of [`crate::marks_fingerprint`] whose word is the mark's number plus one.
#[derive(Clone, Debug)]
pub struct PatternMark {
    pub kind: MarkKind,
    pub span: Span,
    pub pattern: Span,
    /// The pattern's arm, or a statement that is built whenever the pattern is.
    pub site: Event,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkKind {
    /// An alternative matched, and so did the rest of the pattern.
    Matched,
    /// The parts before it matched, and it did not.
    Failed,
}

/// A place where a deep build shows a value.
#[derive(Clone, Debug)]
pub struct Sight {
    /// Such as `total` or `self.next`. A result has none.
    pub name: String,
    pub span: Span,
    pub kind: SightKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SightKind {
    /// A parameter or a field of `self`, as the call begins.
    Argument,
    /// Just after it is bound or changed.
    Variable,
    Result,
}

impl SightId {
    /// The sites of all other notes are below this.
    const FIRST_SITE: u32 = 1 << 20;

    pub(crate) fn site(self) -> u32 {
        SightId::FIRST_SITE + self.index() as u32
    }

    pub fn of_site(site: u32) -> Option<SightId> {
        site.checked_sub(SightId::FIRST_SITE).map(|it| SightId::new(it as usize))
    }
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub kind: LoopKind,
    /// The code before the body, such as `for x in 0..9`.
    pub head: String,
    pub head_span: Span,
    pub span: Span,
    pub parent: Option<LoopId>,
    /// The number of items in a literal range or array.
    pub literal_laps: Option<u64>,
    /// How many `break`, `return`, `?` and outward `continue` expressions leave it.
    pub early_exits: usize,
    /// A labelled jump crosses its boundary to or from another loop.
    pub crossed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopKind {
    Loop,
    While,
    For,
}

#[derive(Clone, Debug)]
pub struct Exit {
    pub kind: ExitKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitKind {
    End,
    Return,
    Try,
    /// `panic!`, `todo!` or `unimplemented!`.
    Panic,
    /// `unreachable!`, or a `match` with no arms.
    Unreachable,
}

impl Flow {
    /// The events that some call could pass, given which sides of each `#[cfg]` were built.
    /// They are sorted, and each comes once.
    pub fn possible_events(&self, built: impl Fn(CfgId, bool) -> bool) -> Vec<Event> {
        let open = |kind: &Kind| match kind {
            Kind::Event(Event::Cfg(cfg, enabled)) => built(*cfg, *enabled),
            _ => true,
        };
        let reached = self.reach_by_any_jump(|point| {
            // An outcome is followed at once by its `Cfg` event, and stands or falls with it.
            let first = point.next.first().map(|&next| &self.points[next].kind);
            let is_outcome = matches!(point.kind, Kind::Outcome(_));
            open(&point.kind) && (!is_outcome || first.is_none_or(open))
        });
        let in_graph = self.points.reach(self.points.roots(), |_| true);
        let mut events = Vec::new();
        for (_, point) in self.points.iter().filter(|(id, _)| reached[*id] && in_graph[*id]) {
            events.extend(point.begins.map(Event::Begin));
            events.extend(point.events());
        }
        events.sort_unstable();
        events.dedup();
        events
    }

    /// The points that a call can come to through points that are `open`.
    fn reach_by_any_jump(&self, open: impl Fn(&Point) -> bool) -> Table<PointId, bool> {
        let mut starts = vec![self.points.entry()];
        loop {
            let reached = self.points.reach(starts.clone(), &open);
            let known = starts.len();
            let jumps = self.hidden_breaks.iter();
            let new = jumps.filter(|&&(from, to)| reached[from] && !reached[to]);
            starts.extend(new.map(|&(_, to)| to));
            if starts.len() == known {
                return reached;
            }
        }
    }

    /// The events that lie on each link, in order. Those in an empty stretch between two merged
    /// junctions lie on none.
    pub fn events_by_link(&self) -> Table<LinkId, Vec<Event>> {
        let mut events = self.graph.links.with(Vec::new());
        for point in self.points.rows() {
            if let Some(link) = point.link {
                events[link].extend(point.events());
            }
        }
        events
    }

    /// The operations that lie on the node that each link leaves. They make its choice.
    pub fn ops_before_link(&self) -> Table<LinkId, Vec<data::OpId>> {
        let mut ops = self.graph.links.with(Vec::new());
        for fork in self.points.rows().iter().filter(|it| matches!(it.kind, Kind::Fork(Some(_), _)))
        {
            for link in fork.next.iter().filter_map(|&side| self.points[side].begins) {
                ops[link].clone_from(&fork.ops);
            }
        }
        ops
    }

    /// The links on which a call comes to the `}` at `close`.
    pub fn links_to_brace(&self, close: usize) -> Vec<LinkId> {
        let mut is_wanted = self.points.with(false);
        self.block_ends.iter().filter(|it| it.0 == close).for_each(|it| is_wanted[it.1] = true);
        // A point between merged junctions is on no link, so it takes those that lead to it.
        let mut links = Vec::new();
        for id in self.points.ids().rev() {
            let leads_there = |&next: &PointId| is_wanted[next] && self.points[next].link.is_none();
            is_wanted[id] |= self.points[id].next.iter().any(leads_there);
            links.extend(self.points[id].link.filter(|_| is_wanted[id]));
        }
        links.sort_unstable();
        links.dedup();
        links
    }

    /// The events between merged junctions that a call passes at once after each link.
    pub fn events_after_link(&self) -> Table<LinkId, Vec<Event>> {
        let (points, mut events) = (&self.points, self.graph.links.with(Vec::new()));
        let is_merged =
            |point: &&Point| matches!(point.kind, Kind::Join(_)) && point.link.is_none();
        for (link, point) in points.rows().iter().filter_map(|it| Some((it.link?, it))) {
            if let Some(junction) = point.next.iter().map(|&id| &points[id]).find(is_merged) {
                let onward = std::iter::successors(Some(junction), |it| {
                    Some(&points[*it.next.first()?]).filter(|next| next.link.is_none())
                });
                events[link] = onward.flat_map(Point::events).collect();
            }
        }
        events
    }
}
