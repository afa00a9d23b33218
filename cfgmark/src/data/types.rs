//! The types of a function's variables, as far as declarations tell them.

use super::Declared;
use super::declared::{Inferred, agreed};
use cfgmark_flow::data::*;
use std::sync::Arc;

pub struct Types<'a> {
    pub data: &'a Data,
    pub declared: &'a Declared<'a>,
    of: Inferred,
}

/// Whether code may write to a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Right {
    /// It is part of a variable that is declared `mut`.
    Owned,
    /// It lies behind `&mut`.
    Lent,
    /// It is part of a variable that is not `mut`.
    Frozen,
    /// It lies behind `&`.
    Shared,
    /// It may lie behind `&mut`. Its variable is not `mut`.
    Unknown,
}

#[derive(Clone)]
pub struct Typed {
    pub ty: Ty,
    pub right: Right,
}

impl<'a> Types<'a> {
    pub fn new(data: &'a Data, declared: &'a Declared<'a>) -> Types<'a> {
        let of = declared.inferred(data, || {
            let of = Arc::new(data.variables.rows().iter().map(|it| it.ty.clone()).collect());
            let mut types = Types { data, declared, of };
            for op in data.ops.rows() {
                if let Some((to, ty)) = types.result(&op.action)
                    && types.of[to] == Ty::Unknown
                {
                    Arc::get_mut(&mut types.of).expect("it is not shared yet")[to] = ty;
                }
            }
            types.of
        });
        Types { data, declared, of }
    }

    pub fn of(&self, variable: VariableId) -> &Ty {
        &self.of[variable]
    }

    pub fn place(&self, place: &Place) -> Typed {
        self.along(place.root, &place.steps)
    }

    fn along(&self, root: VariableId, steps: &[Step]) -> Typed {
        let right = if self.data.variables[root].is_mutable { Right::Owned } else { Right::Frozen };
        let start = Typed { ty: self.declared.unalias(self.of[root].clone()), right };
        steps.iter().fold(start, |from, step| self.step(from, step))
    }

    /// Goes through references and smart pointers, as `.` does.
    pub fn target(&self, mut typed: Typed) -> Typed {
        // An alias can be a pointer to itself only in code that does not build.
        for _ in 0..8 {
            match self.pointee(&typed) {
                Some(inner) => typed = inner,
                None => break,
            }
        }
        let is_in_doubt = typed.ty == Ty::Unknown && typed.right == Right::Frozen;
        Typed { right: if is_in_doubt { Right::Unknown } else { typed.right }, ..typed }
    }

    fn pointee(&self, Typed { ty, right }: &Typed) -> Option<Typed> {
        let (ty, right) = match ty {
            Ty::Reference { is_mutable: true, to } if *right != Right::Shared => {
                (&**to, Right::Lent)
            }
            Ty::Reference { to, .. } => (&**to, Right::Shared),
            Ty::Named(name, arguments) if !self.declared.has_type(name) => match &**name {
                "Box" | "Pin" | "RefMut" | "MutexGuard" | "ManuallyDrop" => {
                    (arguments.first()?, *right)
                }
                "Rc" | "Arc" | "Ref" => (arguments.first()?, Right::Shared),
                _ => return None,
            },
            _ => return None,
        };
        Some(Typed { ty: self.declared.unalias(ty.clone()), right })
    }

    fn step(&self, from: Typed, step: &Step) -> Typed {
        if let Step::Deref = step {
            return self.pointee(&from).unwrap_or(Typed { ty: Ty::Unknown, ..self.target(from) });
        }
        let Typed { ty, right } = self.target(from);
        let part = match (step, &ty) {
            (Step::Field(name), Ty::Tuple(parts)) => {
                name.parse().ok().and_then(|at: usize| parts.get(at)).cloned().unwrap_or_default()
            }
            (Step::Field(field), Ty::Named(name, _)) => {
                self.declared.field(name, Some(name), field)
            }
            (Step::Variant(name, _), Ty::Named(_, arguments))
                if ["Some", "Ok", "Err"].contains(&&**name) =>
            {
                arguments.get(usize::from(&**name == "Err")).cloned().unwrap_or_default()
            }
            (Step::Variant(name, field), _) => self.declared.field(name, ty.name(), field),
            (Step::Index(_, Position::Range), _) => ty,
            (Step::Index(..), _) => element(&ty),
            _ => Ty::Unknown,
        };
        Typed { ty: self.declared.unalias(part), right }
    }

    /// Whether a pattern binds by reference, and if so whether by `&mut`.
    pub fn binding(&self, binding: &Binding) -> (Ty, Option<bool>) {
        let (outer, inner) = binding.from.steps.split_at(binding.outer_steps);
        let (mut typed, mut lends) = (self.along(binding.from.root, outer), None);
        for step in inner {
            lends = match (step, &typed.ty) {
                (Step::Deref, _) => None,
                (_, Ty::Reference { is_mutable, .. }) => Some(*is_mutable && lends != Some(false)),
                // Its own type is known, but not whether it is reached through a reference.
                (_, Ty::Unknown) if binding.mode == Mode::Default => return (Ty::Unknown, lends),
                _ => lends,
            };
            typed = self.step(typed, step);
        }
        let lends = match binding.mode {
            Mode::Default => lends,
            mode => Some(mode == Mode::MutableReference),
        };
        (lends.into_iter().fold(typed.ty, |ty, is_mutable| Ty::reference(is_mutable, ty)), lends)
    }

    /// The workspace's functions that a call may be to, and whether it can be to no other.
    pub fn callees(&self, call: &Call) -> (Vec<&'a Signature>, bool) {
        let (name, count, owner) = match &call.callee {
            Callee::Function { owner, name } => (name, call.arguments.len(), owner.clone()),
            Callee::Method { receiver, name } => (
                name,
                call.arguments.len() + 1,
                self.target(self.place(receiver)).ty.name().cloned(),
            ),
            Callee::Value(_) | Callee::Await(_) => return (Vec::new(), false),
        };
        let is_method = call.callee.place().is_some();
        let owner = owner.filter(|it| is_method || it.starts_with(char::is_uppercase));
        let all = self.declared.functions(name, count).filter(|it| it.has_self || !is_method);
        if is_method && owner.is_none() {
            return (all.collect(), false);
        }
        let mut own = match &owner {
            Some(owner) => self.declared.functions_of(owner, name, count),
            None => all.clone().filter(|it| it.owner.is_none()).collect(),
        };
        own.retain(|it| it.has_self || !is_method);
        if own.is_empty() && owner.is_some() {
            let is_generic =
                |it: &&Signature| !it.owner.as_ref().is_some_and(|it| self.declared.has_type(it));
            let is_own_type = owner.is_some_and(|it| self.declared.has_type(&it));
            // A type of the workspace's own can also hand the call on through `Deref`.
            return (
                all.filter(|it| is_own_type || (it.is_of_trait && is_generic(it))).collect(),
                false,
            );
        }
        let is_sure = !own.is_empty();
        (own, is_sure)
    }

    fn result(&self, action: &Action) -> Option<(VariableId, Ty)> {
        Some(match action {
            Action::Read { to, from } => (*to, self.place(from).ty),
            Action::Borrow { to, of, is_mutable } => {
                (*to, Ty::reference(*is_mutable, self.place(of).ty))
            }
            Action::Bind(binding) => (binding.to, self.binding(binding).0),
            Action::Write { to, from, .. } if to.steps.is_empty() => {
                (to.root, self.of[*from].clone())
            }
            Action::Compute { to, method: Some("eq" | "partial_cmp"), .. } => {
                (*to, Ty::named("bool", []))
            }
            Action::Compute { to, from, method: Some(_) } => {
                // An operator gives a value of its own, of a type that only numbers tell.
                let left = self.target(self.along(from[0], &[])).ty;
                (*to, Some(left).filter(is_number).unwrap_or(Ty::named(OWNED, [])))
            }
            Action::Build { to, name, parts, .. } => {
                let mut types = parts.iter().map(|part| self.of[part.value].clone());
                (
                    *to,
                    match name.as_deref() {
                        None => Ty::Tuple(types.collect()),
                        Some("Some") => Ty::named("Option", types),
                        Some("Ok") => Ty::named("Result", types),
                        Some(name @ (Ty::SLICE | "Vec")) => Ty::named(name, types.next()),
                        Some(name) => {
                            agreed(self.declared.shapes(name, None).map(|it| Ty::named(&it.ty, [])))
                        }
                    },
                )
            }
            Action::Closure { to, .. } => (*to, Ty::named(CLOSURE, [])),
            Action::Call(call) => (call.to, self.returned(call)),
            _ => return None,
        })
    }

    fn returned(&self, call: &Call) -> Ty {
        let (callees, is_sure) = self.callees(call);
        let declared =
            || agreed(callees.iter().filter(|it| !it.is_async).map(|it| it.returns.clone()));
        match &call.callee {
            _ if is_sure => declared(),
            Callee::Function { owner: Some(owner), name }
                if owner.starts_with(char::is_uppercase) =>
            {
                let is_maker =
                    ["new", "default", "from", "from_iter", "with_capacity"].contains(&&**name);
                let inner = call
                    .arguments
                    .first()
                    .filter(|_| &**name == "new")
                    .map(|&it| self.of[it].clone());
                if is_maker && &**owner != "Default" {
                    Ty::named(owner, inner)
                } else {
                    Ty::Unknown
                }
            }
            Callee::Method { receiver, name } => {
                let is_standard =
                    super::standard::effect(name, call.arguments.len(), None).is_some();
                let own = self.place(receiver);
                if is_standard {
                    standard_result(name, &own.ty, &self.target(own.clone()).ty)
                } else {
                    declared()
                }
            }
            _ => Ty::Unknown,
        }
    }
}

/// Some type that is not a reference.
const OWNED: &str = "{value}";
pub const CLOSURE: &str = "{closure}";

pub fn is_number(ty: &Ty) -> bool {
    let is_sized = |it: &str| it == "size" || it.parse::<u8>().is_ok();
    ty.name().is_some_and(|name| {
        [Ty::NUMBER, "bool", "char"].contains(&&**name)
            || name.strip_prefix(['u', 'i', 'f']).is_some_and(is_sized)
    })
}

fn element(ty: &Ty) -> Ty {
    match ty {
        Ty::Named(name, arguments) => match &**name {
            Ty::SLICE
            | "Vec"
            | "VecDeque"
            | "Option"
            | "Result"
            | "Iterator"
            | "RefCell"
            | "Cell" => arguments.first().cloned().unwrap_or_default(),
            "Range" => Ty::named(Ty::NUMBER, []),
            _ => Ty::Unknown,
        },
        _ => Ty::Unknown,
    }
}

/// `own` is the receiver's type, and `target` is that without its references.
fn standard_result(method: &str, own: &Ty, target: &Ty) -> Ty {
    let item = element(target);
    let (option, iterator) = (|it| Ty::named("Option", [it]), |it| Ty::named("Iterator", [it]));
    match (method, own) {
        ("clone", Ty::Reference { to, .. }) => (**to).clone(),
        ("clone" | "rev" | "skip" | "filter" | "peekable" | "step_by", _) => own.clone(),
        ("unwrap" | "expect" | "unwrap_or" | "unwrap_or_else" | "unwrap_or_default", _) => item,
        ("len" | "count" | "capacity", _) => Ty::named(Ty::NUMBER, []),
        ("to_string", _) => Ty::named("String", []),
        ("as_str" | "trim", _) => Ty::reference(false, Ty::named("str", [])),
        ("as_bytes" | "as_slice", _) => Ty::reference(false, Ty::named(Ty::SLICE, [item])),
        ("to_vec", _) => Ty::named("Vec", [item]),
        ("chars" | "bytes", _) => iterator(Ty::named(Ty::NUMBER, [])),
        ("iter", _) => iterator(Ty::reference(false, item)),
        ("iter_mut" | "values_mut", _) => iterator(Ty::reference(true, item)),
        ("into_iter", Ty::Reference { is_mutable, .. })
            if target.name().is_some_and(|it| [Ty::SLICE, "Vec"].contains(&&**it)) =>
        {
            iterator(Ty::reference(*is_mutable, item))
        }
        ("into_iter", _) => iterator(item),
        ("enumerate", _) => iterator(Ty::Tuple([Ty::named(Ty::NUMBER, []), item].into())),
        ("next" | "next_back" | "pop" | "pop_front" | "pop_back", _) => option(item),
        ("first" | "peek", _) => option(Ty::reference(false, item)),
        ("first_mut" | "last_mut" | "peek_mut", _) => option(Ty::reference(true, item)),
        ("borrow_mut", _) => Ty::reference(true, item),
        ("borrow", _) => Ty::reference(false, item),
        _ if is_number(target)
            && ["min", "max", "pow", "abs", "wrapping_", "saturating_"]
                .iter()
                .any(|it| method.starts_with(it)) =>
        {
            target.clone()
        }
        _ => Ty::Unknown,
    }
}
