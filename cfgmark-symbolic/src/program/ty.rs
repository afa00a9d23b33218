//! Types, as far as the source spells them out.

use super::*;
use std::rc::Rc;
use syn::{BinOp, Expr, GenericArgument, PathArguments, Type};

/// Aliases and constants are followed this deep.
const MOST_DEPTH: usize = 24;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ty {
    /// Left to inference, or an associated type. A value of it can be anything.
    Any,
    Parameter(String),
    /// An `impl Trait`, by its address.
    Impl(Bounds),
    /// One that is not modelled, with its last name.
    Foreign(String, Rc<[Ty]>),
    Dyn,
    Bool,
    Char,
    Int(IntTy),
    Float(u32),
    Str,
    String,
    Tuple(Rc<[Ty]>),
    Ref {
        is_mutable: bool,
        to: Rc<Ty>,
    },
    Slice(Rc<Ty>),
    Array(Rc<Ty>, Option<usize>),
    Vec(Rc<Ty>),
    Boxed(Rc<Ty>),
    Adt(AdtId, Rc<[Ty]>),
}

#[derive(Clone, Copy)]
pub struct Bounds(pub &'static syn::TypeImplTrait);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntTy {
    pub width: u32,
    pub is_signed: bool,
    pub is_size: bool,
}

/// What is in sight of a piece of code, apart from its variables.
#[derive(Clone, Copy)]
pub struct Context {
    pub scope: ScopeId,
    pub owner: Option<Owner>,
    pub generics: Option<&'static syn::Generics>,
}

impl PartialEq for Bounds {
    fn eq(&self, other: &Bounds) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Bounds {}

impl std::fmt::Debug for Bounds {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        quote::ToTokens::to_token_stream(self.0).fmt(f)
    }
}

impl IntTy {
    /// Proofs are for this many bits in a `usize`.
    pub const POINTER_WIDTH: u32 = 64;
    pub const USIZE: IntTy = IntTy { width: IntTy::POINTER_WIDTH, is_signed: false, is_size: true };
    pub const U8: IntTy = IntTy::unsigned(8);
    pub const U32: IntTy = IntTy::unsigned(32);

    pub const fn unsigned(width: u32) -> IntTy {
        IntTy { width, is_signed: false, is_size: false }
    }

    pub(crate) fn named(name: &str) -> Option<IntTy> {
        let (sign, size) = name.split_at_checked(1).filter(|it| ["u", "i"].contains(&it.0))?;
        let width = match size {
            "size" => IntTy::POINTER_WIDTH,
            "8" | "16" | "32" | "64" | "128" => size.parse().ok()?,
            _ => return None,
        };
        Some(IntTy { width, is_signed: sign == "i", is_size: size == "size" })
    }

    /// The bits of its least value.
    pub fn least(self) -> u128 {
        u128::from(self.is_signed) << (self.width - 1)
    }

    pub fn most(self) -> u128 {
        crate::solver::mask(self.width) >> u32::from(self.is_signed)
    }
}

impl std::fmt::Display for IntTy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let size = if self.is_size { "size".to_owned() } else { self.width.to_string() };
        write!(f, "{}{size}", if self.is_signed { 'i' } else { 'u' })
    }
}

pub(super) fn primitive(name: &str) -> Option<Ty> {
    Some(match name {
        "bool" => Ty::Bool,
        "char" => Ty::Char,
        "str" => Ty::Str,
        "f32" => Ty::Float(32),
        "f64" => Ty::Float(64),
        _ => Ty::Int(IntTy::named(name)?),
    })
}

pub(super) fn standard(name: &str) -> Option<Ty> {
    Some(match name {
        "String" => Ty::String,
        "Vec" => Ty::Vec(Ty::Any.into()),
        "Box" => Ty::Boxed(Ty::Any.into()),
        _ => return None,
    })
}

/// Whether code can use this name with no import.
pub(super) fn is_standard(name: &str) -> bool {
    primitive(name).or_else(|| standard(name)).is_some()
        || ["Option", "Some", "None", "Result", "Ok", "Err", "Iterator", "drop"].contains(&name)
}

impl Context {
    pub fn all_generics(self, program: &Program) -> impl Iterator<Item = &'static syn::Generics> {
        let outer = self.owner.map(|owner| match owner {
            Owner::Impl(id) => &program.impls[id].syntax.generics,
            Owner::Trait(id) => &program.traits[id].1.generics,
        });
        outer.into_iter().chain(self.generics)
    }

    pub fn is_generic(self, program: &Program) -> bool {
        let mut parameters = self.all_generics(program).flat_map(|it| &it.params);
        parameters.any(|it| !matches!(it, syn::GenericParam::Lifetime(_)))
    }

    pub fn declares(self, program: &Program, name: &str) -> bool {
        self.all_generics(program).flat_map(|it| &it.params).any(|it| match it {
            syn::GenericParam::Type(it) => it.ident == name,
            syn::GenericParam::Const(it) => it.ident == name,
            syn::GenericParam::Lifetime(_) => false,
        })
    }
}

impl Ty {
    pub fn unit() -> Ty {
        Ty::Tuple(Rc::default())
    }

    pub fn foreign(name: &str) -> Ty {
        Ty::Foreign(name.to_owned(), Rc::default())
    }

    pub fn parts(&self) -> &[Ty] {
        match self {
            Ty::Tuple(parts) | Ty::Adt(_, parts) => parts,
            Ty::Ref { to: it, .. }
            | Ty::Slice(it)
            | Ty::Array(it, _)
            | Ty::Vec(it)
            | Ty::Boxed(it) => std::slice::from_ref(it),
            _ => &[],
        }
    }

    pub fn is_raw_pointer(&self) -> bool {
        matches!(self, Ty::Foreign(name, _) if name.starts_with('*') || name == "NonNull")
    }

    pub fn has_dyn(&self) -> bool {
        *self == Ty::Dyn || self.parts().iter().any(Ty::has_dyn)
    }

    /// The same with each part that `replace` gives another for replaced.
    pub fn with(&self, replace: &impl Fn(&Ty) -> Option<Ty>) -> Ty {
        let all = |parts: &[Ty]| parts.iter().map(|it| it.with(replace)).collect();
        let one = |it: &Ty| Rc::new(it.with(replace));
        replace(self).unwrap_or_else(|| match self {
            Ty::Tuple(parts) => Ty::Tuple(all(parts)),
            Ty::Adt(id, parts) => Ty::Adt(*id, all(parts)),
            Ty::Foreign(name, parts) => Ty::Foreign(name.clone(), all(parts)),
            Ty::Ref { is_mutable, to } => Ty::Ref { is_mutable: *is_mutable, to: one(to) },
            Ty::Slice(it) => Ty::Slice(one(it)),
            Ty::Array(it, length) => Ty::Array(one(it), *length),
            Ty::Vec(it) => Ty::Vec(one(it)),
            Ty::Boxed(it) => Ty::Boxed(one(it)),
            other => other.clone(),
        })
    }

    /// With `arguments` for the type parameters of `generics`.
    pub fn applied(&self, generics: &syn::Generics, arguments: &[Ty]) -> Ty {
        self.with(&|ty| {
            let Ty::Parameter(name) = ty else { return None };
            let at = generics.type_params().position(|it| it.ident == name);
            Some(at.and_then(|at| arguments.get(at)).cloned().unwrap_or(Ty::Any))
        })
    }
}

impl Program {
    pub(crate) fn ty(&self, context: Context, syntax: &'static Type) -> Ty {
        if let Some(known) = self.types.borrow().get(&address(syntax)) {
            return known.clone();
        }
        // An alias that leads back to itself then ends here.
        self.types.borrow_mut().insert(address(syntax), Ty::Dyn);
        let part = |it| Rc::new(self.ty(context, it));
        let ty = match syntax {
            Type::Reference(it) => {
                Ty::Ref { is_mutable: it.mutability.is_some(), to: part(&it.elem) }
            }
            Type::Slice(it) => Ty::Slice(part(&it.elem)),
            Type::Array(it) => {
                let length = self.number(context, &it.len, 0).and_then(|it| it.try_into().ok());
                Ty::Array(part(&it.elem), length)
            }
            Type::Tuple(it) => Ty::Tuple(it.elems.iter().map(|it| self.ty(context, it)).collect()),
            Type::Paren(it) => self.ty(context, &it.elem),
            Type::ImplTrait(it) => Ty::Impl(Bounds(it)),
            Type::Path(it) if it.qself.is_none() => self.ty_at(context, &it.path),
            Type::Path(_) | Type::Infer(_) => Ty::Any,
            Type::Ptr(_) | Type::Never(_) | Type::FnPtr(_) => {
                Ty::foreign(&quote::quote!(#syntax).to_string())
            }
            _ => Ty::Dyn,
        };
        self.types.borrow_mut().insert(address(syntax), ty.clone());
        ty
    }

    fn ty_at(&self, context: Context, path: &'static syn::Path) -> Ty {
        let (first, last) = (&path.segments[0].ident, &path.segments[path.segments.len() - 1]);
        let is_generic = context.declares(self, &first.to_string());
        match path.segments.len() {
            1 if is_generic => Ty::Parameter(first.to_string()),
            1 if first == "Self" => self.self_ty(context),
            _ if is_generic || first == "Self" => Ty::Any,
            _ => match self.resolve(context, path, Space::Types) {
                Def::Trait(_) => Ty::Dyn,
                def => match self.ty_of(def, self.arguments(context, &last.arguments)) {
                    Ty::Foreign(name, _) if name.is_empty() => Ty::Foreign(
                        last.ident.to_string(),
                        self.arguments(context, &last.arguments).into(),
                    ),
                    ty => ty,
                },
            },
        }
    }

    pub(crate) fn arguments(&self, context: Context, syntax: &'static PathArguments) -> Vec<Ty> {
        let PathArguments::AngleBracketed(list) = syntax else { return Vec::new() };
        self.listed(context, list)
    }

    pub(crate) fn listed(
        &self,
        context: Context,
        list: &'static syn::AngleBracketedGenericArguments,
    ) -> Vec<Ty> {
        let types = list.args.iter().filter_map(|it| match it {
            GenericArgument::Type(ty) => Some(self.ty(context, ty)),
            _ => None,
        });
        types.collect()
    }

    pub(super) fn ty_of(&self, def: Def, arguments: Vec<Ty>) -> Ty {
        // A constant among the arguments can look like a type.
        let fitted = |generics: &syn::Generics| match generics.const_params().next() {
            Some(_) => Vec::new(),
            None => arguments.clone(),
        };
        match def {
            Def::Adt(id) => {
                Ty::Adt(id, self.adts[id].context.generics.map(fitted).unwrap_or_default().into())
            }
            Def::Primitive(ty) => {
                ty.with(&|it| arguments.first().filter(|_| *it == Ty::Any).cloned())
            }
            Def::Alias(id) => {
                let (scope, alias) = self.aliases[id];
                let context = Context { scope, owner: None, generics: Some(&alias.generics) };
                self.ty(context, &alias.ty).applied(&alias.generics, &fitted(&alias.generics))
            }
            _ => Ty::foreign(""),
        }
    }

    pub(crate) fn self_ty(&self, context: Context) -> Ty {
        match context.owner {
            Some(Owner::Impl(id)) => self.impls[id].self_ty.clone(),
            _ => Ty::Parameter("Self".to_owned()),
        }
    }

    pub(crate) fn field_types(&self, id: AdtId, variant: usize, arguments: &[Ty]) -> Vec<Ty> {
        let adt = &self.adts[id];
        let own =
            |ty: &Ty| (*ty == Ty::Parameter("Self".to_owned())).then(|| Ty::Adt(id, Rc::default()));
        let types =
            adt.variants[variant].fields.iter().map(|it| self.ty(adt.context, &it.ty).with(&own));
        types
            .map(|ty| adt.context.generics.map_or(Ty::Any, |it| ty.applied(it, arguments)))
            .collect()
    }

    pub(crate) fn parameter_types(&self, id: FunctionId) -> Vec<Ty> {
        let Function { context, signature, .. } = self.functions[id];
        let types = signature.inputs.iter().map(|input| match input {
            syn::FnArg::Typed(it) => self.ty(context, &it.ty),
            syn::FnArg::Receiver(it) => match &it.kind {
                syn::ReceiverKind::Reference(_, _, mutability) => {
                    Ty::Ref { is_mutable: mutability.is_some(), to: self.self_ty(context).into() }
                }
                syn::ReceiverKind::Typed(_, ty) => self.ty(context, ty),
                _ => self.self_ty(context),
            },
        });
        types.collect()
    }

    pub(crate) fn return_type(&self, context: Context, output: &'static syn::ReturnType) -> Ty {
        match output {
            syn::ReturnType::Type(_, ty) => self.ty(context, ty),
            syn::ReturnType::Default => Ty::unit(),
        }
    }

    /// The value of a length or a discriminant. The compiler has checked that nothing overflows.
    pub(crate) fn number(
        &self,
        context: Context,
        syntax: &'static Expr,
        depth: usize,
    ) -> Option<i128> {
        let part = |it| self.number(context, it, depth + 1);
        match syntax {
            _ if depth > MOST_DEPTH => None,
            Expr::Lit(it) => match &it.lit {
                syn::Lit::Int(it) => it.base10_parse().ok(),
                syn::Lit::Byte(it) => Some(it.value().into()),
                _ => None,
            },
            Expr::Paren(it) => part(&it.expr),
            Expr::Unary(it) if matches!(it.op, syn::UnOp::Neg(_)) => part(&it.expr)?.checked_neg(),
            Expr::Binary(it) => match it.op {
                BinOp::Add(_) => part(&it.left)?.checked_add(part(&it.right)?),
                BinOp::Sub(_) => part(&it.left)?.checked_sub(part(&it.right)?),
                BinOp::Mul(_) => part(&it.left)?.checked_mul(part(&it.right)?),
                BinOp::Div(_) => part(&it.left)?.checked_div(part(&it.right)?),
                _ => None,
            },
            Expr::Path(it) if it.qself.is_none() => {
                let Def::Constant(id) = self.resolve(context, &it.path, Space::Values) else {
                    return None;
                };
                self.number(self.constants[id].context, self.constants[id].value, depth + 1)
            }
            _ => None,
        }
    }
}
