//! Makes a value depend on each call that was lent it mutably, and wrote nothing.
//!
//! A write that is missing from the source is in no slice, not even a relevant one. Such a call is
//! the likeliest place for it, so the last line that the call ran stands in for it.

use super::lines::Line;
use crate::deep::{CallNumber, Ending};
use crate::replay::{Frame, Node, Pointer, Watcher, World};
use cfgmark_flow::data::OpId;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct IdleCalls(FxHashMap<CallNumber, Call>);

struct Call {
    /// Each with how often its variable had been changed.
    loans: Vec<(Pointer, u64)>,
    last: Option<OpId>,
}

impl<'p> Watcher<'p> for IdleCalls {
    fn began(&mut self, _: &mut World<'p>, frame: &mut Frame<'p>, _: Option<u64>) {
        let loans = Vec::from_iter(frame.loans().map(|it| (it.clone(), it.home.updates.get())));
        self.0.extend((!loans.is_empty()).then_some((frame.call, Call { loans, last: None })));
    }

    fn before(&mut self, _: &mut World<'p>, frame: &mut Frame<'p>, op: OpId) {
        let program = frame.program;
        if let Some(call) = self.0.get_mut(&frame.call)
            && Line::of_op(program.function, program.flow, op).is_some()
        {
            call.last = Some(op);
        }
    }

    fn left(&mut self, world: &mut World<'p>, frame: &mut Frame<'p>, _: Ending) {
        let Some(Call { loans, last: Some(op) }) = self.0.remove(&frame.call) else { return };
        if loans.iter().all(|(loan, before)| loan.home.updates.get() == *before) {
            let node = frame.stamp(&mut world.memory, op, [Node::NONE; 2]);
            loans.iter().for_each(|it| world.memory.tinge(&it.0, node));
        }
    }
}
