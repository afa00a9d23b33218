//! Counts what a slice of a run owes to each kind of dependence, and the times that statements ran.

use super::Sites;
use super::model::Counts;
use crate::deep::CallNumber;
use crate::project::FunctionId;
use crate::replay::{Frame, Log, Node, Program, Programs};
use cfgmark_flow::data::OpId;
use cfgmark_flow::{Id, StatementId};
use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

/// Numbers the times that statements run, from 1, and keeps which one each node came about in.
#[derive(Default)]
pub struct Counter {
    times: u32,
    /// Each call's function, and the latest time of each of its statements.
    calls: FxHashMap<CallNumber, (FunctionId, Vec<u32>)>,
    /// The index of the first node of each stretch of the log, with its time or 0.
    stretches: Vec<(usize, u32)>,
}

impl Counter {
    pub fn began(&mut self, programs: &Programs, frame: &Frame) {
        // The node that stands for the call is the caller's, and comes before its operation is done.
        if let Some((caller, (op, _))) = frame.caller.zip(frame.origin)
            && let Some(program) = self.calls.get(&caller).and_then(|it| programs.get(it.0))
        {
            self.switch(frame.called_by.index(), caller, program.data.ops[op].statement);
        }
        let Program { function, flow, .. } = frame.program;
        self.calls.insert(frame.call, (function.id, vec![0; flow.statements.len()]));
    }

    pub fn came_to(&mut self, frame: &Frame, statement: StatementId) {
        self.times += 1;
        if let Some((_, latest)) = self.calls.get_mut(&frame.call) {
            latest[statement.index()] = self.times;
        }
    }

    pub fn before(&mut self, frame: &Frame, op: OpId, now: Node) {
        self.switch(now.index() + 1, frame.call, frame.program.data.ops[op].statement);
    }

    pub fn left(&mut self, frame: &Frame) {
        self.calls.remove(&frame.call);
    }

    fn switch(&mut self, first: usize, call: CallNumber, statement: Option<StatementId>) {
        let time = self.calls.get(&call).zip(statement).map_or(0, |(own, it)| own.1[it.index()]);
        while self.stretches.pop_if(|it| it.0 >= first).is_some() {}
        if self.stretches.last().is_none_or(|it| it.1 != time) {
            self.stretches.push((first, time));
        }
    }

    /// `roots` must be sorted.
    pub fn finish(
        mut self,
        programs: &Programs,
        (log, roots): (&Log, &[Node]),
        untraced: &Sites,
    ) -> Counts {
        let (mut by_values, mut traced) = (Part::new(roots), Part::new(roots));
        let mut times = FixedBitSet::with_capacity(self.times as usize + 1);
        log.sweep(roots, |node, site, sources| {
            let op = site.map(|it| programs.site(it));
            let statement =
                op.and_then(|(it, op)| Some((it.function.id, it.data.ops[op].statement?)));
            let is_choice = op.is_some_and(|(it, op)| it.facts(op).test.is_some());
            if !is_choice || roots.binary_search(&node).is_ok() {
                by_values.visit(node, statement, sources);
            }
            let is_untraced = site.is_some_and(|it| untraced.has(it));
            traced.visit(node, statement, if is_untraced { &[] } else { sources });
            while self.stretches.pop_if(|it| it.0 > node.index()).is_some() {}
            times.extend(statement.and(self.stretches.last()).map(|it| it.1 as usize));
        });
        Counts {
            by_values: by_values.statements.len(),
            short_of_untraced: traced.statements.len(),
            times_in_slice: times.count_ones(1..),
            times_ran: self.times as usize,
        }
    }
}

type Statement = (FunctionId, StatementId);

/// What a sweep comes to by only some of its ways.
struct Part {
    nodes: FixedBitSet,
    statements: FxHashSet<Statement>,
}

impl Part {
    fn new(roots: &[Node]) -> Part {
        let nodes = roots.iter().map(|it| it.index()).collect();
        Part { nodes, statements: FxHashSet::default() }
    }

    fn visit(&mut self, node: Node, statement: Option<Statement>, sources: &[Node]) {
        if self.nodes.contains(node.index()) {
            self.statements.extend(statement);
            self.nodes.extend(sources.iter().map(|it| it.index()));
        }
    }
}
