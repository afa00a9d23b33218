//! One call in progress, which turns its probes into statements, outcomes and laps.
//!
//! The way from a probe is known only at the next, so the calls and values between them wait.

use super::code::{Code, Codes, Role};
use super::part::{Folder, Kind, Part};
use super::trim::Limits;
use crate::deep::{Ending, Value};
use cfgmark_flow::{
    DecisionKind, Event, Id, Logic, LoopId, ProbeId, SightId, SightKind, Span, Then,
};
use rustc_hash::FxHashSet;
use std::fmt::Write;

pub struct Frame<'c, 'p> {
    codes: &'c Codes<'p>,
    code: &'c Code<'p>,
    limits: Limits,
    call: Part,
    /// Outermost first.
    loops: Vec<OpenLoop>,
    probe: ProbeId,
    /// The position of that probe.
    at: u64,
    callees: Vec<Part>,
    folder: Folder,
    values: Vec<(SightId, Box<[u8]>)>,
    markers: Option<String>,
}

struct OpenLoop {
    id: LoopId,
    whole: Part,
    lap: Option<Part>,
    laps: u64,
    folder: Folder,
    /// The outcomes that its laps have had, and whether this lap added any.
    seen: FxHashSet<Event>,
    is_novel: bool,
}

impl<'c, 'p> Frame<'c, 'p> {
    pub fn new(codes: &'c Codes<'p>, code: &'c Code<'p>, at: u64, limits: Limits) -> Self {
        let (loops, callees, folder, values) = Default::default();
        // It has its true kind once it has ended.
        let call = Part { steps: 1, ..Part::new(Kind::Test, at) };
        let markers = limits.lines.is_none().then(String::new);
        let mut frame = Frame {
            codes,
            code,
            limits,
            call,
            loops,
            probe: Id::new(0),
            at,
            callees,
            folder,
            values,
            markers,
        };
        code.decoder.hops()[code.decoder.start()].iter().for_each(|&it| frame.event(it, at));
        frame
    }

    /// Puts the focus on whatever is open.
    pub fn take_focus(&mut self) {
        self.innermost().has_focus = true;
    }

    pub fn probe(&mut self, probe: ProbeId, at: u64) {
        self.go(Then::Probe(probe), at);
        (self.probe, self.at) = (probe, at);
    }

    pub fn value(&mut self, site: SightId, value: Value) {
        let Some(sight) = self.code.sights.rows().get(site.index()) else { return };
        match sight.kind {
            SightKind::Variable => self.values.push((site, value.0.into())),
            SightKind::Argument | SightKind::Result => {
                self.call.values.push((site, value.0.into()))
            }
        }
    }

    pub fn callee(&mut self, part: Part) {
        match self.limits.lines {
            Some(_) => self.folder.add_call(&mut self.callees, part),
            None => self.callees.push(part),
        }
    }

    /// `failure` is added where the call had come to.
    pub fn leave(mut self, ending: Ending, failure: Option<Part>) -> Part {
        self.go(ending.then(), self.at);
        self.innermost().parts.extend(failure);
        self.close_loops(0);
        let markers = self.markers.map(|it| it.trim_end().into());
        self.call.kind = Kind::Call { function: self.code.function.id, ending, markers };
        self.call.seal();
        self.call
    }

    /// `next` is the position of what `then` stands for.
    fn go(&mut self, then: Then, next: u64) {
        let decoder = &self.code.decoder;
        let mut is_first = true;
        decoder.after(self.probe, then, |hop| {
            let mut events = &decoder.hops()[hop][..];
            if std::mem::take(&mut is_first) {
                events = self.place_waiting(events, next);
            }
            if matches!((events, then), ([Event::Broke], Then::Probe(_))) {
                self.add(Kind::Jump, None);
            }
            events.iter().for_each(|&event| self.event(event, next));
        });
    }

    /// Returns the events after the last of the calls and values. A statement after code that can
    /// call has a probe, so those all come after every statement. Among the outcomes, a call goes
    /// where its name is written.
    fn place_waiting<'e>(&mut self, mut events: &'e [Event], next: u64) -> &'e [Event] {
        let mut pass = |this: &mut Self, find: &dyn Fn(&[Event]) -> Option<usize>| {
            let passed;
            (passed, events) = events.split_at(find(events).unwrap_or(0));
            passed.iter().for_each(|&event| this.event(event, next));
        };
        let is_statement = |it: &Event| matches!(it, Event::Statement(_));
        pass(self, &|events| Some(events.iter().rposition(is_statement)? + 1));
        let mut values = std::mem::take(&mut self.values);
        values.drain(..).for_each(|value| self.attach(value));
        self.values = values;

        let flow = self.code.flow;
        self.folder = Folder::default();
        for callee in std::mem::take(&mut self.callees) {
            let name = match callee.kind {
                Kind::Call { function, .. } => self.codes.get(function).map(|it| it.short_name),
                _ => None,
            };
            let is_written = |event: &Event| match *event {
                Event::Call(call) => flow.calls[call].callee.split("::").any(|it| Some(it) == name),
                Event::Condition(condition, _) => {
                    let decision = flow.conditions[condition].decision;
                    name == Some("next") && flow.decisions[decision].kind == DecisionKind::For
                }
                _ => false,
            };
            pass(self, &|events| events.iter().position(is_written));
            self.innermost().parts.push(callee);
        }
        events
    }

    /// Gives a value to the latest step whose code holds its variable.
    fn attach(&mut self, value: (SightId, Box<[u8]>)) {
        let (flow, span) = (self.code.flow, self.code.sights[value.0].span);
        let holds = |part: &Part| match part.kind {
            Kind::Statement(id, _) => flow.statements[id].contains(span),
            Kind::Condition(id, _) => flow.conditions[id].span.contains(span),
            Kind::Arm(id) => flow.arms[id].span.contains(span),
            Kind::Lap(id, ..) => flow.loops[id].head_span.contains(span),
            _ => false,
        };
        let laps = self.loops.iter_mut().rev().map(|it| it.lap.as_mut().unwrap_or(&mut it.whole));
        for open in laps.chain([&mut self.call]) {
            if let Some(part) = open.parts.iter_mut().rfind(|it| holds(it)) {
                return part.values.push(value);
            } else if holds(open) {
                return open.values.push(value);
            }
        }
    }

    fn event(&mut self, event: Event, next: u64) {
        let Code { flow, roles, .. } = self.code;
        match event {
            Event::Begin(link) | Event::End(link) => {
                let mark = if event == Event::End(link) { "'" } else { "" };
                self.markers.iter_mut().for_each(|all| write!(all, "{link}{mark} ").unwrap_or(()));
            }
            Event::Statement(id) => match roles[id] {
                // So the calls in its head come under it.
                Role::Loop(id) => self.open_loop(id),
                Role::Block => {}
                _ => self.add(Kind::Statement(id, None), Some(flow.statements[id])),
            },
            Event::Condition(id, value) => {
                let (condition, span) = (&flow.conditions[id], flow.conditions[id].span);
                let decision = &flow.decisions[condition.decision];
                let is_whole = match &decision.logic {
                    Logic::Not(inner) => **inner == Logic::Condition(id),
                    logic => *logic == Logic::Condition(id),
                };
                let is_of_loop = self
                    .loops
                    .last()
                    .is_some_and(|it| flow.loops[it.id].head_span.end == decision.span.end);
                let is_told = match decision.kind {
                    DecisionKind::Boolean if is_whole => {
                        !is_of_loop && self.waiting_if(condition.decision).is_none()
                    }
                    DecisionKind::Boolean => true,
                    DecisionKind::For => false,
                    DecisionKind::Try | DecisionKind::LetElse => !value,
                };
                if !(is_whole && is_of_loop) {
                    self.saw(event);
                }
                if is_told {
                    self.add(Kind::Condition(id, value), Some(span));
                }
            }
            Event::Decided(decision, value) => {
                self.waiting_if(decision).into_iter().for_each(|it| *it = Some(value));
            }
            Event::Arm(id) => {
                self.saw(event);
                self.add(Kind::Arm(id), Some(flow.arms[id].span));
            }
            Event::LoopEnter(id)
                if self.loops.last().is_none_or(|it| it.id != id || it.laps > 0) =>
            {
                self.open_loop(id)
            }
            Event::Lap(id) => self.lap(id, next),
            Event::LoopLeave(id) => {
                self.loops
                    .iter()
                    .position(|it| it.id == id)
                    .into_iter()
                    .for_each(|it| self.close_loops(it));
            }
            _ => {}
        }
    }

    /// Where the result of `decision` goes, if it is the test of the latest statement.
    fn waiting_if(&mut self, decision: cfgmark_flow::DecisionId) -> Option<&mut Option<bool>> {
        let roles = &self.code.roles;
        let latest = self.innermost().parts.iter_mut().rev().find_map(|it| match &mut it.kind {
            Kind::Statement(id, result) => Some((*id, result)),
            _ => None,
        });
        latest.filter(|it| roles[it.0] == Role::If(decision)).map(|it| it.1)
    }

    fn saw(&mut self, outcome: Event) {
        for open in self.loops.iter_mut().rev() {
            if !open.seen.insert(outcome) {
                break;
            }
            open.is_novel = true;
        }
    }

    fn add(&mut self, kind: Kind, span: Option<Span>) {
        span.into_iter().for_each(|span| self.close_loops_outside(span));
        let part = Part::new(kind, self.at);
        self.innermost().parts.push(part);
    }

    fn innermost(&mut self) -> &mut Part {
        match self.loops.last_mut() {
            Some(open) => open.lap.as_mut().unwrap_or(&mut open.whole),
            None => &mut self.call,
        }
    }

    fn open_loop(&mut self, id: LoopId) {
        self.close_loops_outside(self.code.flow.loops[id].span);
        if self.loops.last().is_some_and(|it| it.id == id) {
            self.close_loops(self.loops.len() - 1);
        }
        let (lap, laps, folder, seen, is_novel) = Default::default();
        let whole = Part::new(Kind::Loop(id, 0), self.at);
        self.loops.push(OpenLoop { id, whole, lap, laps, folder, seen, is_novel });
    }

    fn lap(&mut self, id: LoopId, at: u64) {
        match self.loops.iter().position(|it| it.id == id) {
            Some(depth) => self.close_loops(depth + 1),
            None => self.open_loop(id),
        }
        let Some(open) = self.loops.last_mut() else { return };
        open.close_lap(self.limits);
        open.laps += 1;
        if open.laps == 1 {
            open.whole.at = at;
        }
        open.lap = Some(Part::new(Kind::Lap(id, open.laps, true), at));
    }

    /// A jump in a macro leaves a loop with no event to say so.
    fn close_loops_outside(&mut self, span: Span) {
        let loops = &self.code.flow.loops;
        let around = self.loops.iter().rposition(|it| loops[it.id].span.contains(span));
        self.close_loops(around.map_or(0, |it| it + 1));
    }

    fn close_loops(&mut self, kept: usize) {
        while let Some(mut open) = (self.loops.len() > kept).then(|| self.loops.pop()).flatten() {
            open.close_lap(self.limits);
            open.whole.kind = Kind::Loop(open.id, open.laps);
            open.whole.seal();
            self.innermost().parts.push(open.whole);
        }
    }
}

impl OpenLoop {
    fn close_lap(&mut self, limits: Limits) {
        let Some(mut lap) = self.lap.take() else { return };
        let is_novel = std::mem::take(&mut self.is_novel) || self.laps == 1;
        lap.kind = Kind::Lap(self.id, self.laps, is_novel);
        lap.seal();
        limits.bound(&mut lap);
        match limits.lines {
            Some(_) => self.folder.add(&mut self.whole.parts, lap, is_novel),
            None => self.whole.parts.push(lap),
        }
    }
}
