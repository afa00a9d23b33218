//! The calls and choices of one run in order, each with the one that it is control dependent on.

use super::align::{Step, StepId, Steps};
use crate::deep::{CallNumber, Ending};
use crate::project::FunctionId;
use crate::replay::{Frame, Node, Program, SiteId, Watcher, World};
use cfgmark_flow::Event;
use cfgmark_flow::data::OpId;
use rustc_hash::FxHashMap;

/// A longer run is compared only this far.
const MOST_STEPS: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Site {
    /// With the operation that made it, if that is known and is not in test code.
    Call(FunctionId, Option<SiteId>),
    Choice(SiteId),
}

/// Test code has no steps, since no two tests share it.
#[derive(Default)]
pub struct Course {
    pub steps: Steps<Site, Event>,
    pub is_cut_short: bool,
    /// Even if the steps are cut short.
    pub last_choice: Node,
    /// Each step that is a choice with its node, in order.
    choices: Vec<(Node, StepId)>,
    calls: FxHashMap<CallNumber, Call>,
}

struct Call {
    /// Its own step, or for test code that of the innermost call around it.
    step: Option<StepId>,
    /// The latest time that each of its choices was made.
    choices: Vec<Option<StepId>>,
    /// The choice whose outcome comes next.
    open: Option<StepId>,
    function: FunctionId,
}

impl Call {
    fn decider(&self, program: &Program, op: OpId) -> Option<StepId> {
        let deciders = program.facts(op).deciders.iter();
        deciders.map(|&it| self.choices[it as usize]).fold(self.step, Option::max)
    }
}

impl Course {
    /// Which way it went, if `node` came of a choice at `site`.
    pub fn outcome(&self, node: Node, site: SiteId) -> Option<Event> {
        let (before, after) =
            self.choices.split_at(self.choices.partition_point(|it| it.0 <= node));
        let (step, is_kept) =
            (&self.steps[before.last()?.1], !self.is_cut_short || !after.is_empty());
        step.way.filter(|_| is_kept && step.site == Site::Choice(site))
    }

    fn has_room(&mut self) -> bool {
        self.is_cut_short |= self.steps.len() >= MOST_STEPS;
        !self.is_cut_short
    }
}

impl<'p> Watcher<'p> for Course {
    fn began(&mut self, world: &mut World<'p>, frame: &mut Frame<'p>, _: Option<u64>) {
        if !self.has_room() {
            return;
        }
        let caller = frame.caller.and_then(|it| self.calls.get(&it));
        let origin = caller.zip(frame.origin).and_then(|(caller, (op, _))| {
            let program = world.programs.get(caller.function).filter(|it| !it.is_test_code)?;
            Some((caller.decider(program, op), program.site(op)))
        });
        let parent = origin.map_or(caller.and_then(|it| it.step), |it| it.0);
        let function = frame.program.function.id;
        let site = Site::Call(function, origin.map(|it| it.1));
        let step = match frame.program.is_test_code {
            true => parent,
            false => Some(self.steps.push(Step { site, parent, way: None })),
        };
        let choices = vec![None; frame.program.tests];
        self.calls.insert(frame.call, Call { step, choices, open: None, function });
    }

    fn passed(&mut self, _: &mut World<'p>, frame: &mut Frame<'p>, event: Event, node: Node) {
        let program = frame.program;
        let choice = match event {
            _ if program.is_test_code => return,
            Event::Op(op) => match program.facts(op).test {
                Some(number) => Some((op, number as usize)),
                None => return,
            },
            Event::Begin(link) if program.flow.graph.links[link].outcome.is_some() => None,
            Event::Condition(..) => None,
            _ => return,
        };
        self.last_choice = choice.map_or(self.last_choice, |_| node);
        let has_room = self.has_room();
        let Some(call) = self.calls.get_mut(&frame.call).filter(|_| has_room) else { return };
        if let Some((op, number)) = choice {
            let (site, parent) = (Site::Choice(program.site(op)), call.decider(program, op));
            call.open = Some(self.steps.push(Step { site, parent, way: None }));
            call.choices[number] = call.open;
            self.choices.extend(call.open.map(|it| (node, it)));
        } else if let Some(step) = call.open.take() {
            self.steps[step].way = Some(event);
        }
    }

    fn left(&mut self, _: &mut World<'p>, frame: &mut Frame<'p>, _: Ending) {
        self.calls.remove(&frame.call);
    }
}
