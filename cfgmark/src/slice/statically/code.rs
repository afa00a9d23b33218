//! One function, laid out to be walked backward.

use super::calls::Calls;
use super::effects::{self, Effect};
use crate::data::control;
use crate::replay::{Program, Programs};
use cfgmark_flow::data::{Action, OpId, VariableId};
use cfgmark_flow::{RunId, Table};
use rustc_hash::{FxHashMap, FxHashSet};

/// In a run, after so many of its operations.
pub type Point = (RunId, usize);

pub struct Code<'p> {
    pub program: &'p Program<'p>,
    pub ops: Table<RunId, Vec<OpId>>,
    pub previous: Table<RunId, Vec<RunId>>,
    /// The point before each operation that a call can come to.
    pub before: FxHashMap<OpId, Point>,
    pub effects: FxHashMap<OpId, Vec<Effect>>,
    /// The variables that anything gives a value or changes.
    pub defined: FxHashSet<VariableId>,
    /// The macros that could hide a jump, and the choices in macros. The graph shows neither.
    hidden_choices: Vec<OpId>,
}

impl<'p> Code<'p> {
    pub fn new(programs: &Programs<'p>, program: &'p Program<'p>, calls: &Calls) -> Code<'p> {
        let runs = &program.control.runs;
        let ops: Table<RunId, Vec<_>> =
            runs.rows().iter().map(|it| control::ops(it).collect()).collect();
        let mut previous = runs.with(Vec::new());
        runs.iter().for_each(|(id, run)| run.next.iter().for_each(|&next| previous[next].push(id)));
        let points = ops
            .iter()
            .flat_map(|(run, ops)| ops.iter().zip(0..).map(move |(&op, at)| (op, (run, at))));
        let effects = effects::of(programs, program, calls);
        let written = effects.values().flatten().map(|it| it.spot.root);
        let hidden = program.own_ops().filter(|(id, op)| {
            program.facts(*id).may_jump || (op.is_unseen && matches!(op.action, Action::Test(_)))
        });
        Code {
            before: points.collect(),
            defined: program.own_ops().filter_map(|it| it.1.action.made()).chain(written).collect(),
            hidden_choices: hidden.map(|it| it.0).collect(),
            program,
            ops,
            previous,
            effects,
        }
    }

    /// What decides whether `op` is done.
    pub fn deciders(&self, op: OpId) -> impl Iterator<Item = OpId> {
        let (program, own) = (self.program, &self.program.data.ops[op]);
        let seen = self.before.get(&op).into_iter().flat_map(|it| &program.control.deciders[it.0]);
        let hidden = self.hidden_choices.iter().filter(move |&&id| {
            let (choice, mut loops) = (&program.data.ops[id], program.flow.loops.rows().iter());
            match choice.action {
                Action::Test(_) => id < op && choice.statement == own.statement,
                _ => {
                    id < op
                        || loops
                            .any(|it| it.span.contains(choice.span) && it.span.contains(own.span))
                }
            }
        });
        seen.chain(hidden).copied()
    }

    pub fn ends(&self) -> impl Iterator<Item = Point> {
        let last = self.program.control.runs.iter().filter(|it| it.1.next.is_empty());
        last.map(|(run, _)| (run, self.ops[run].len()))
    }
}
