//! Which of the workspace's functions each operation may run. It goes by names, and by the types
//! that the source spells out.

use super::macros::Macros;
use crate::data::{Types, is_number};
use crate::project::{Function, FunctionId};
use crate::replay::{Program, Programs, STANDARD};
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

struct Resolver<'a, 'p> {
    by_name: &'a FxHashMap<&'p str, Vec<(Function<'p>, &'p Signature)>>,
    macros: &'a Macros<'p>,
    program: &'a Program<'p>,
    types: Types<'p>,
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

impl<'p> Resolver<'_, 'p> {
    fn named(&self, name: &str) -> impl Iterator<Item = (Function<'p>, &'p Signature)> + Clone {
        let all = self.by_name.get(name).into_iter().flatten().copied();
        all.filter(|it| self.program.is_test_code || it.1.is_of_trait || !it.0.marks().test_code)
    }

    fn reach(&self, id: OpId, op: &Op) -> Reach {
        let mut reach = match &op.action {
            Action::Call(call) => self.callees(call, self.program.facts(id).owner.as_ref()),
            _ => Reach::default(),
        };
        let operands = super::operands(&op.action);
        if let Some(first) = operands.first().filter(|_| !reach.is_sure) {
            let ty = self.types.target(self.types.place(first)).ty;
            let own = ty.name().filter(|it| self.types.declared.has_type(it));
            let mut names = hidden_methods(&op.action, &self.types);
            if matches!(op.action, Action::Call(_)) && own.is_some() {
                names.extend(["next", "deref"]);
            }
            let is_made = |name: &str| name.starts_with("from") || name == "try_from";
            for name in names.into_iter().filter(|it| is_made(it) || !is_plain(&ty)) {
                let fits = |it: &Signature| {
                    is_made(name) || own.is_none_or(|own| it.owner.as_ref() == Some(own))
                };
                let all = self.named(name).filter(|it| it.1.is_of_trait && fits(it.1));
                reach.callbacks.extend(all.map(|it| it.0.id));
            }
        }
        // A derived `default` calls those of the fields.
        if matches!(&op.action, Action::Call(call) if !reach.is_sure && call.callee.name().is_some_and(|it| &**it == "default"))
            && self
                .program
                .facts(id)
                .owner
                .as_ref()
                .is_some_and(|it| self.types.declared.has_type(it))
        {
            reach.callbacks.extend(self.named("default").map(|it| it.0.id));
        }
        if let Action::Opaque { .. } = op.action {
            let names = self
                .macros
                .called_by(&self.program.function.file.text.source.text()[op.span.range()]);
            reach
                .callbacks
                .extend(names.into_iter().flat_map(|it| self.named(it)).map(|it| it.0.id));
        }
        reach.callbacks.extend(operands.iter().flat_map(|it| self.function_value(it.root)));
        reach
    }

    /// The functions that a path such as `Token::parse` may stand for.
    fn function_value(&self, variable: VariableId) -> Vec<FunctionId> {
        // An argument has the place of its function's name.
        if self.program.own().arguments.contains(&variable) {
            return Vec::new();
        }
        let variable = &self.program.data.variables[variable];
        let text = &self.program.function.file.text.source.text()[variable.span.range()];
        let is_path = text.bytes().all(|it| it.is_ascii_alphanumeric() || b"_:".contains(&it));
        let mut names = text.rsplit("::").filter(|_| is_path && variable.name.is_none());
        let Some(name) = names.next() else { return Vec::new() };
        let owner = names.next().filter(|it| it.starts_with(char::is_uppercase));
        let is_read = name == text
            && self.program.data.variables.rows().iter().any(|it| it.name.as_deref() == Some(name));
        let fits = |it: &Signature| match owner {
            Some(owner) if !self.types.declared.has_type(owner) => {
                it.owner.is_some() && !STANDARD.contains(&owner)
            }
            _ => it.owner.as_deref() == owner,
        };
        self.named(name).filter(|it| !is_read && fits(it.1)).map(|it| it.0.id).collect()
    }

    fn callees(&self, call: &Call, owner: Option<&Name>) -> Reach {
        let (Some(name), declared) = (call.callee.name(), self.types.declared) else {
            return Reach::default();
        };
        let is_method = call.callee.place().is_some();
        let count = call.arguments.len() + usize::from(is_method);
        let all = self.named(name);
        let all = all.filter(|it| it.1.parameters.len() == count && (it.1.has_self || !is_method));
        let those = |fits: &dyn Fn(Function, &Signature) -> bool, is_sure: bool| {
            let callees =
                Vec::from_iter(all.clone().filter(|it| fits(it.0, it.1)).map(|it| it.0.id));
            Some(Reach { callees, is_sure, callbacks: Vec::new() })
                .filter(|it| !it.callees.is_empty())
        };
        let found = match owner {
            None if is_method => those(&|_, _| true, false),
            None => {
                let file = self.program.function.file.id;
                those(&|it, own| own.owner.is_none() && it.file.id == file, true)
                    .or_else(|| those(&|_, own| own.owner.is_none(), true))
            }
            Some(module) if !is_method && !module.starts_with(char::is_uppercase) => {
                let is_in = |it: Function| it.name.rsplit("::").nth(1) == Some(module);
                let is_near = ["self", "super", "crate"].contains(&&**module);
                those(&|it, own| own.owner.is_none() && is_in(it), true).or_else(|| {
                    those(&|_, own| own.owner.as_ref().is_none_or(|it| it == module), is_near)
                })
            }
            Some(owner) => {
                let ty = declared.unalias(Ty::named(owner, []));
                let owner = ty.name().unwrap_or(owner);
                let is_own = |it: &Signature| it.owner.as_ref() == Some(owner);
                let is_generic = |it: &Signature| {
                    it.is_of_trait && !it.owner.as_ref().is_some_and(|it| declared.has_type(it))
                };
                if declared.has_type(owner) {
                    those(&|_, it| is_own(it), true).or_else(|| {
                        those(&|_, it| is_generic(it) || declared.has_deref(owner), false)
                    })
                } else if STANDARD.contains(&&**owner) || is_number(&ty) {
                    those(&|_, it| is_generic(it), false)
                } else {
                    those(&|_, it| is_own(it) || it.is_of_trait, false)
                }
            }
        };
        found.unwrap_or_default()
    }
}

/// The methods of std's traits that it may call without naming them.
fn hidden_methods(action: &Action, types: &Types) -> Vec<&'static str> {
    match action {
        Action::Compute { method: Some("partial_cmp"), .. } => vec!["partial_cmp", "cmp"],
        Action::Compute { method: Some(name), .. } => vec![name],
        Action::Compute { to, .. } if types.of(*to).name().is_some_and(|it| &**it == "String") => {
            vec!["fmt"]
        }
        Action::Check(values) if values.len() == 2 => vec!["eq"],
        Action::Call(call) => match call.callee.name().map_or("", |it| &**it) {
            "to_string" => vec!["fmt"],
            "parse" => vec!["from_str"],
            "into" => vec!["from"],
            "try_into" => vec!["try_from"],
            "collect" => vec!["from_iter", "next"],
            "cloned" | "to_vec" | "to_owned" => vec!["clone"],
            "contains" | "dedup" => vec!["eq"],
            "sort" | "sort_unstable" | "binary_search" | "min" | "max" => {
                vec!["partial_cmp", "cmp"]
            }
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

/// Whether a value of this type surely has nothing of the workspace's in it, and lends nothing.
pub fn is_plain(ty: &Ty) -> bool {
    match ty {
        Ty::Unknown | Ty::Reference { is_mutable: true, .. } => false,
        Ty::Reference { to, .. } => is_plain(to),
        Ty::Tuple(parts) => parts.iter().all(is_plain),
        Ty::Named(name, arguments) => match &**name {
            "String" | "str" | "Range" => true,
            "Vec" | "Option" | Ty::SLICE => arguments.first().is_some_and(is_plain),
            _ => is_number(ty),
        },
    }
}
