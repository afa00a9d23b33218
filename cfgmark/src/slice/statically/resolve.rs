//! Which of the workspace's functions one operation may run. It goes by names, and by the types that
//! the source spells out.

use super::calls::Reach;
use super::macros::Macros;
use crate::data::{Types, is_number};
use crate::project::{Function, FunctionId};
use crate::replay::{Program, STANDARD};
use cfgmark_flow::data::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// A method that a type of the workspace does not have itself may come down to these.
const UNDERLYING: [&str; 6] = ["next", "next_back", "nth", "fold", "size_hint", "deref"];

pub struct Resolver<'a, 'p> {
    pub by_name: &'a FxHashMap<&'p str, Vec<(Function<'p>, &'p Signature)>>,
    pub macros: &'a Macros<'p>,
    pub program: &'a Program<'p>,
    pub types: Types<'p>,
}

impl<'p> Resolver<'_, 'p> {
    fn named(&self, name: &str) -> impl Iterator<Item = (Function<'p>, &'p Signature)> + Clone {
        let all = self.by_name.get(name).into_iter().flatten().copied();
        all.filter(|it| self.program.is_test_code || it.1.is_of_trait || !it.0.marks().test_code)
    }

    pub fn reach(&self, id: OpId, op: &Op) -> Reach {
        let mut reach = match &op.action {
            Action::Call(call) => self.callees(call, self.program.facts(id).owner.as_ref()),
            _ => Reach::default(),
        };
        let operands = op.action.operands();
        if !reach.is_sure {
            reach.callbacks = self.unnamed(id, op, &operands);
        }
        let names = self.hidden_in_macros(id, op).into_iter();
        reach.callbacks.extend(names.flat_map(|it| self.named(it)).map(|it| it.0.id));
        reach.callbacks.extend(operands.iter().flat_map(|it| self.function_value(it.root)));
        reach
    }

    /// The methods of traits that std, or a derived `impl`, may call for an operation.
    fn unnamed(&self, id: OpId, op: &Op, operands: &[Place]) -> Vec<FunctionId> {
        let (declared, is_call) = (self.types.declared, matches!(op.action, Action::Call(_)));
        let operands = operands.iter().take(if is_call { 1 } else { usize::MAX });
        let mut types =
            Vec::from_iter(operands.map(|it| self.types.target(self.types.place(it)).ty));
        let mut found = Vec::new();
        if let Some(own) = types.first().and_then(Ty::name).filter(|it| declared.has_type(it)) {
            let all = UNDERLYING.into_iter().flat_map(|it| self.named(it));
            let is_own = |it: &Signature| it.is_of_trait && it.owner.as_ref() == Some(own);
            found.extend(all.filter(|it| is_call && is_own(it.1)));
        }
        if types.is_empty() {
            let owner = self.program.facts(id).owner.iter().filter(|it| declared.has_type(it));
            types.extend(owner.map(|it| Ty::named(it, [])));
        }
        for &name in self.hidden_methods(id, op).iter().filter(|_| !types.is_empty()) {
            let all = self.named(name).filter(|it| it.1.is_of_trait);
            // What a conversion makes is not among its operands.
            let is_any = name.starts_with("from") || name == "try_from";
            let owners = std::cell::LazyCell::new(|| self.derived_from(types.clone(), name));
            found.extend(all.filter(|it| {
                let is_generic = !it.1.owner.iter().any(|it| declared.has_type(it));
                is_any
                    || owners.as_ref().is_none_or(|all| {
                        it.1.owner.iter().any(|it| all.contains(it))
                            || (is_generic && !all.is_empty())
                    })
            }));
        }
        found.into_iter().map(|it| it.0.id).collect()
    }

    /// The methods of std's traits that it may call without naming them.
    fn hidden_methods<'o>(&self, id: OpId, op: &'o Op) -> &'o [&'static str] {
        match &op.action {
            Action::Compute { method: Some("partial_cmp"), .. } => &["partial_cmp", "cmp"],
            Action::Compute { method: Some(name), .. } => std::slice::from_ref(name),
            Action::Compute { .. } => match self.program.macro_name(id) {
                None | Some("matches") => &[],
                Some("vec") => &["clone"],
                Some(_) => &["fmt"],
            },
            Action::Check(values) if values.len() == 2 => &["eq"],
            Action::Call(call) => match call.callee.name().map_or("", |it| &**it) {
                "to_string" | "fmt" => &["fmt"],
                "parse" => &["from_str"],
                "into" => &["from"],
                "try_into" => &["try_from"],
                "collect" => &["from_iter", "next", "size_hint"],
                "len" => &["size_hint"],
                "clone" | "cloned" | "to_vec" | "to_owned" => &["clone"],
                "default" => &["default"],
                "hash" => &["hash"],
                "eq" | "ne" | "contains" | "dedup" => &["eq"],
                "cmp" | "partial_cmp" | "sort" | "sort_unstable" | "binary_search" | "min"
                | "max" => &["partial_cmp", "cmp"],
                _ => &[],
            },
            _ => &[],
        }
    }

    /// The types whose `method` that of the `open` ones comes down to, since a derived one calls
    /// those of the fields. Nothing if it could be any.
    fn derived_from(&self, mut open: Vec<Ty>, method: &str) -> Option<FxHashSet<Name>> {
        let (declared, mut seen) = (self.types.declared, FxHashSet::default());
        while let Some(ty) = open.pop() {
            match declared.unalias(ty) {
                ty if is_plain(&ty) => {}
                Ty::Reference { to, .. } => open.push(Ty::clone(&to)),
                Ty::Tuple(parts) => open.extend(parts.iter().cloned()),
                Ty::Named(name, arguments)
                    if declared.has_type(&name)
                        || (STANDARD.contains(&&*name) && !arguments.is_empty()) =>
                {
                    open.extend(arguments.iter().cloned());
                    if seen.insert(name.clone()) && !declared.implements(&name, method) {
                        open.extend(declared.fields_of(&name).cloned());
                    }
                }
                Ty::Named(..) | Ty::Unknown => return None,
            }
        }
        Some(seen)
    }

    /// The names that a macro's rules call, or that a metavariable may stand for calls of.
    fn hidden_in_macros(&self, id: OpId, op: &Op) -> Vec<&'p str> {
        let given = || self.macros.given_at(self.program.function.file.id, op.span.start);
        match &op.action {
            Action::Opaque { .. } => {
                let called = self.program.macro_name(id).map(|it| self.macros.called_by(it));
                [called.unwrap_or_default(), given()].concat()
            }
            Action::Call(call) if call.callee.name().is_some_and(|it| it.starts_with('$')) => {
                given()
            }
            _ => Vec::new(),
        }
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
            Some(owner) if owner.starts_with('$') => those(&|_, _| true, false),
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
