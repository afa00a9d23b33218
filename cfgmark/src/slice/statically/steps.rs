//! What each operation means for a value that matters.

use super::code::Code;
use super::effects::Cause;
use super::parts::Portion;
use super::search::{Goal, InquiryId, Search, Want};
use crate::project::FunctionId;
use crate::replay::{Key, Program};
use cfgmark_flow::data::*;

impl<'p> Search<'_, 'p> {
    /// Goes back past `id`. Returns whether nothing before it can bear on `want`.
    pub fn pass(&mut self, code: &Code<'p>, at: InquiryId, id: OpId, want: &Want) -> bool {
        let op = &code.program.data.ops[id];
        if op.action.made() == Some(want.root) {
            self.define(code.program, at, id, &want.portion);
            return true;
        }
        let mut is_settled = false;
        let effects = code.effects.get(&id).into_iter().flatten();
        for effect in effects.filter(|it| it.spot.root == want.root) {
            let Some(portion) = effect.spot.meets(&want.portion) else { continue };
            match (&op.action, effect.cause) {
                (Action::Write { to, from, .. }, cause) => {
                    self.mark(at, id);
                    self.want(at, id, &Place::of(*from), &portion);
                    self.aim(at, id, to);
                    is_settled |=
                        cause == Cause::Named && !op.is_unseen && effect.spot.covers(&want.portion);
                }
                (_, Cause::Argument(position)) => {
                    for &callee in &self.calls.of(code.program, id).callees {
                        let body = self.programs.get(callee).map(Program::own);
                        let goals =
                            body.map(|it| Goal::Change(it.arguments[position], portion.clone()));
                        goals.into_iter().for_each(|goal| self.ask(at, id, callee, goal));
                    }
                }
                _ => self.use_all(at, id),
            }
        }
        is_settled
    }

    /// What says where a write goes: its indexes, and the references on the way.
    fn aim(&mut self, at: InquiryId, id: OpId, to: &Place) {
        let code = self.code(at);
        for index in to.indexes() {
            self.want(at, id, &Place::of(index), &Portion::whole());
        }
        let Some((_, outer)) = to.steps.split_last() else { return };
        let is_pointer = code.effects[&id].iter().any(|it| it.cause == Cause::Aliased);
        if is_pointer || outer.len() > 1 {
            self.want(at, id, &Place { root: to.root, steps: outer.to_vec() }, &Portion::shallow());
        }
    }

    /// `portion` matters of what `id` makes.
    fn define(&mut self, program: &Program<'p>, at: InquiryId, id: OpId, portion: &Portion) {
        self.mark(at, id);
        match &program.data.ops[id].action {
            Action::Read { from, .. }
            | Action::Borrow { of: from, .. }
            | Action::Bind(Binding { from, .. }) => self.want(at, id, from, portion),
            Action::Build { name, parts, rest, .. } => {
                let wanted =
                    parts.iter().filter_map(|it| Some((it, portion.under(Key::of(&it.name))?)));
                let wanted: Vec<_> = wanted.collect();
                wanted.iter().for_each(|it| self.want(at, id, &Place::of(it.0.value), &it.1));
                if wanted.is_empty() || portion.keys.is_empty() {
                    rest.iter().for_each(|&it| self.want(at, id, &Place::of(it), portion));
                }
                // The field that matters may be one of what it leads to.
                if wanted.is_empty()
                    && name.as_ref().is_some_and(|it| self.programs.declared.has_deref(it))
                {
                    self.use_all(at, id);
                }
            }
            Action::Closure { .. } => {
                program.facts(id).closure.into_iter().for_each(|it| self.ask_all(at, id, it))
            }
            Action::Call(_) if self.calls.of(program, id).is_sure => {
                for &callee in &self.calls.of(program, id).callees {
                    self.ask(at, id, callee, Goal::Result(portion.clone()));
                }
            }
            _ => self.use_all(at, id),
        }
    }

    /// The rule for untraced code, and for operators: all that goes in matters.
    pub fn used(&mut self, at: InquiryId, id: OpId) {
        let program = self.code(at).program;
        let (action, reach) = (&program.data.ops[id].action, self.calls.of(program, id));
        if let Action::Test(tested) = action {
            for Tested { place, is_shallow } in tested {
                self.want(at, id, place, &Portion { is_shallow: *is_shallow, ..Portion::whole() });
            }
            return;
        }
        action.operands().iter().for_each(|it| self.want(at, id, it, &Portion::whole()));
        reach.callees.iter().for_each(|&it| self.ask(at, id, it, Goal::Result(Portion::whole())));
        if matches!(action, Action::Call(_) | Action::Opaque { .. }) && reach.callees.is_empty() {
            self.untraced.add(program.site(id));
        }
    }

    /// All that `function` gives back or changes matters.
    pub fn ask_all(&mut self, at: InquiryId, id: OpId, function: FunctionId) {
        let Some(body) = self.programs.get(function).map(Program::own) else { return };
        self.ask(at, id, function, Goal::Result(Portion::whole()));
        for &variable in body.arguments.iter().chain(&body.captures) {
            self.ask(at, id, function, Goal::Change(variable, Portion::whole()));
        }
    }
}

/// The calls that are given a closure, or that are of it.
pub fn takers(program: &Program, closure: VariableId) -> Vec<OpId> {
    let (mut holders, mut takers) = (vec![closure], Vec::new());
    for (id, op) in program.own_ops() {
        if op.action.operands().iter().any(|it| holders.contains(&it.root)) {
            match &op.action {
                Action::Call(_) | Action::Opaque { .. } => takers.push(id),
                Action::Write { to, .. } => holders.push(to.root),
                action => holders.extend(action.made()),
            }
        }
    }
    takers
}
