//! Who may call whom, over the whole workspace.

use super::macros::Macros;
use super::resolve::Resolver;
use crate::data::Types;
use crate::project::{Function, FunctionId};
use crate::replay::{Program, Programs};
use cfgmark_flow::data::*;
use cfgmark_flow::{FunctionKind, Table};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub struct Calls {
    reaches: Table<FunctionId, FxHashMap<OpId, Reach>>,
    /// With the operation that makes each closure.
    pub callers: Table<FunctionId, Vec<(FunctionId, OpId)>>,
    /// It, or something that it calls, changes a value behind a shared reference.
    pub changes_inside: Table<FunctionId, bool>,
}

#[derive(Default)]
pub struct Reach {
    /// Those that it may hand its own arguments to.
    pub callees: Vec<FunctionId>,
    /// It can be a call of no other.
    pub is_sure: bool,
    /// Those that untraced code may call on its behalf.
    pub callbacks: Vec<FunctionId>,
}

impl Calls {
    /// Functions that are not `is_wanted` call nothing.
    pub fn new<'p>(
        programs: &'p Programs<'p>,
        is_wanted: impl Fn(Function<'p>) -> bool + Sync,
    ) -> Calls {
        let functions: Vec<Function> = programs.project.functions().collect();
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for &function in functions.iter().filter(|it| it.code.kind == FunctionKind::Function) {
            let data = function.code.flow.iter().flat_map(|it| &it.data);
            for signature in data.flat_map(|it| &it.0.signature) {
                by_name.entry(&*signature.name).or_default().push((function, signature));
            }
        }
        let macros = &Macros::of(programs.project);
        let each = functions.par_iter().map(|&function| {
            let program = programs.get(function.id).filter(|_| is_wanted(function))?;
            let types = Types::new(program.data, programs.declared);
            let resolver = Resolver { by_name: &by_name, macros, program, types };
            let all = program.own_ops().map(|(id, op)| (id, resolver.reach(id, op)));
            Some(all.filter(|it| it.1.callees.len() + it.1.callbacks.len() > 0).collect())
        });
        let reaches: Table<_, FxHashMap<_, _>> =
            each.map(Option::unwrap_or_default).collect::<Vec<_>>().into_iter().collect();
        let (mut callers, mut open) = (reaches.with(Vec::new()), Vec::new());
        for (id, program) in reaches.ids().filter_map(|id| Some((id, programs.get(id)?))) {
            for (op, own) in program.own_ops() {
                let reach = reaches[id].get(&op).into_iter();
                let all = reach.flat_map(|it| it.callees.iter().chain(&it.callbacks));
                all.chain(&program.facts(op).closure).for_each(|&it| callers[it].push((id, op)));
                open.extend(works_inside(program, op, own).then_some(id));
            }
        }
        let mut changes_inside = reaches.with(false);
        while let Some(id) = open.pop() {
            if !std::mem::replace(&mut changes_inside[id], true) {
                open.extend(callers[id].iter().map(|it| it.0));
            }
        }
        Calls { reaches, callers, changes_inside }
    }

    pub fn of(&self, program: &Program, op: OpId) -> &Reach {
        static NONE: Reach = Reach { callees: Vec::new(), is_sure: false, callbacks: Vec::new() };
        self.reaches[program.function.id].get(&op).unwrap_or(&NONE)
    }
}

/// Whether it changes a value behind a shared reference, or gives the right to.
pub fn works_inside(program: &Program, id: OpId, op: &Op) -> bool {
    let Action::Call(call) = &op.action else { return false };
    let facts = program.facts(id);
    facts.model.changes_inside()
        || match call.callee.name().map_or("", |it| &**it) {
            "borrow_mut" | "lock" | "write" => call.arguments.is_empty(),
            "set" | "replace" | "take" => facts.owner.as_deref() == Some("Cell"),
            _ => false,
        }
}
