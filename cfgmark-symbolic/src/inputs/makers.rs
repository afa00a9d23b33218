//! The ways to make a value of a type, with only what a test in one module can name.

use super::*;
use crate::program::{Context, Def, Head, Owner, Program, ScopeId, Space, Ty};

/// How often a type may hold itself.
const MOST_NESTED: usize = 3;
/// After this many shapes, a type gets only its first maker and no longer holds itself.
const MOST_SHAPES: usize = 400;
const MOST_CONSTRUCTORS: usize = 8;
const MOST_DEPTH: usize = 8;

pub(super) struct Builder<'p> {
    pub program: &'p Program,
    /// The function's, and then those of the constructors that are being looked into.
    pub contexts: Vec<Context>,
    pub open: Vec<AdtId>,
    pub shapes: usize,
}

impl<'p> Builder<'p> {
    pub fn new(program: &'p Program, context: Context) -> Builder<'p> {
        Builder { program, contexts: vec![context], open: Vec::new(), shapes: 0 }
    }

    fn module(&self) -> ScopeId {
        self.program.module_of(self.contexts[0].scope)
    }

    pub fn can_see(&self, home: ScopeId, visibility: &syn::Visibility) -> bool {
        self.program.can_see(self.module(), home, visibility)
    }

    /// The error names the type that cannot be built.
    pub fn shape(&mut self, ty: &Ty) -> Result<Shape, String> {
        self.shapes += 1;
        let list = |item, form| Shape::List { item: Box::new(item), form };
        Ok(match ty {
            Ty::Bool => Shape::Bool,
            Ty::Char => Shape::Char,
            Ty::Int(ty) => Shape::Int { ty: *ty, is_spelt: false },
            Ty::Float(width) => Shape::Float(*width),
            Ty::String => Shape::made("String::from({0})", vec![Shape::Text], Meaning::Owned),
            Ty::Tuple(parts) => {
                let template = format!(
                    "({}{})",
                    holes(0..parts.len()),
                    if parts.len() == 1 { "," } else { "" }
                );
                Shape::made(template, self.shapes(parts)?, Meaning::Tuple)
            }
            Ty::Ref { is_mutable, to } => match &**to {
                Ty::Str if !is_mutable => Shape::Text,
                Ty::Foreign(name, _) if name == "Path" => {
                    Shape::made("std::path::Path::new({0})", vec![Shape::Text], Meaning::Opaque)
                }
                Ty::Slice(item) => {
                    list(self.shape(item)?, ListForm::Slice { is_mutable: *is_mutable })
                }
                _ => {
                    let template = if *is_mutable { "&mut {0}" } else { "&{0}" };
                    Shape::made(
                        template,
                        vec![self.shape(to)?],
                        Meaning::Ref { is_mutable: *is_mutable },
                    )
                }
            },
            Ty::Array(item, Some(len @ ..=Input::LONGEST)) => {
                list(self.shape(item)?, ListForm::Array(*len))
            }
            Ty::Vec(item) => match self.shape(item) {
                Ok(item) => list(item, ListForm::Vec),
                Err(_) if !self.open.is_empty() => {
                    Shape::made("Vec::new()", Vec::new(), Meaning::Opaque)
                }
                Err(reason) => return Err(reason),
            },
            Ty::Boxed(inner) => match &**inner {
                Ty::Str => Shape::made("Box::<str>::from({0})", vec![Shape::Text], Meaning::Opaque),
                Ty::Slice(item) => Shape::made(
                    "{0}.into_boxed_slice()",
                    vec![self.shape(&Ty::Vec(item.clone()))?],
                    Meaning::Opaque,
                ),
                _ => Shape::made("Box::new({0})", vec![self.shape(inner)?], Meaning::Boxed),
            },
            Ty::Adt(id, arguments) => self.adt(*id, arguments)?,
            Ty::Parameter(_) | Ty::Impl(_) => self.generic(ty)?,
            Ty::Foreign(name, arguments) => self.foreign(name, arguments)?,
            Ty::Dyn => return Err("a trait object".to_owned()),
            Ty::Array(..) => return Err("an array of that length".to_owned()),
            Ty::Any | Ty::Str | Ty::Slice(_) => return Err("a value of that type".to_owned()),
        })
    }

    fn shapes(&mut self, types: &[Ty]) -> Result<Vec<Shape>, String> {
        types.iter().map(|it| self.shape(it)).collect()
    }

    /// Some of the standard library's types go by their last names.
    fn foreign(&mut self, name: &str, arguments: &[Ty]) -> Result<Shape, String> {
        let (template, part) = match (name, arguments) {
            ("PhantomData", _) => {
                return Ok(Shape::made("std::marker::PhantomData", Vec::new(), Meaning::Opaque));
            }
            ("Duration", []) => {
                ("std::time::Duration::from_millis({0})".to_owned(), Ty::Int(IntTy::unsigned(64)))
            }
            ("PathBuf", []) => (
                "std::path::PathBuf::from({0})".to_owned(),
                Ty::Ref { is_mutable: false, to: Ty::Str.into() },
            ),
            (_, []) if name.starts_with("NonZero") => {
                let ty = IntTy::named(&name["NonZero".len()..].to_lowercase())
                    .ok_or_else(|| format!("a `{name}`"))?;
                (format!("std::num::{name}::new({{0}}).unwrap()"), Ty::Int(ty))
            }
            ("Cow", [inner]) => (
                "std::borrow::Cow::Borrowed({0})".to_owned(),
                Ty::Ref { is_mutable: false, to: inner.clone().into() },
            ),
            ("Rc", [inner]) => ("std::rc::Rc::new({0})".to_owned(), inner.clone()),
            ("Arc" | "Mutex", [inner]) => (format!("std::sync::{name}::new({{0}})"), inner.clone()),
            ("Cell" | "RefCell", [inner]) => {
                (format!("std::cell::{name}::new({{0}})"), inner.clone())
            }
            ("VecDeque" | "BTreeSet" | "HashSet" | "BinaryHeap", [_])
            | ("BTreeMap" | "HashMap", [_, _]) => {
                let item =
                    if let [one] = arguments { one.clone() } else { Ty::Tuple(arguments.into()) };
                (
                    format!(
                        "{{0}}.into_iter().collect::<std::collections::{name}<{}>>()",
                        vec!["_"; arguments.len()].join(", ")
                    ),
                    Ty::Vec(item.into()),
                )
            }
            _ => return Err(format!("a `{name}`")),
        };
        Ok(Shape::made(template, vec![self.shape(&part)?], Meaning::Opaque))
    }

    fn adt(&mut self, id: AdtId, arguments: &[Ty]) -> Result<Shape, String> {
        let (program, own) = (self.program, &self.program.adts[id]);
        let is_standard = program.is_library(own.context.scope);
        let (nested, most) = (
            self.open.iter().filter(|&&it| it == id).count(),
            if self.shapes > MOST_SHAPES { 1 } else { MOST_NESTED },
        );
        let failure = format!("a `{}`", own.name);
        let path = match &*own.name.to_string() {
            _ if !is_standard && (nested >= most || self.open.len() >= MOST_DEPTH) => {
                return Err(failure);
            }
            _ if !is_standard => {
                self.type_path(&Ty::Adt(id, arguments.into())).ok_or(&failure)? + "::"
            }
            "Option" | "Result" => String::new(),
            "Ordering" => "std::cmp::Ordering::".to_owned(),
            "Range" => {
                return Ok(Shape::made(
                    "({0}..{1})",
                    self.shapes(&program.field_types(id, 0, arguments))?,
                    Meaning::Variant(id, 0),
                ));
            }
            _ => return Err(failure),
        };
        self.open.extend((!is_standard).then_some(id));
        let mut makers = Vec::from_iter(
            (0..own.variants.len()).filter_map(|at| self.literal(id, at, arguments, &path)),
        );
        // The variants of an enum are all its values.
        if makers.len() < own.variants.len()
            || (!own.is_enum && !is_standard && self.shapes <= MOST_SHAPES)
        {
            let is_public = |it: &syn::Field| matches!(it.vis, syn::Visibility::Public(_));
            let constructors = self.constructors(id, arguments, &path);
            // Private fields may have to agree with each other, so their constructors come first.
            match own.is_enum || own.variants[0].fields.iter().all(is_public) {
                true => makers.extend(constructors),
                false => drop(makers.splice(..0, constructors)),
            }
        }
        self.open.truncate(self.open.len() - usize::from(!is_standard));
        if makers.is_empty() { Err(failure) } else { Ok(Shape::Choice(makers)) }
    }

    fn literal(&mut self, id: AdtId, at: usize, arguments: &[Ty], path: &str) -> Option<Maker> {
        let (program, own) = (self.program, &self.program.adts[id]);
        let (variant, home) = (&own.variants[at], own.context.scope);
        let is_ours = program.scopes[home].krate == program.scopes[self.module()].krate;
        let is_open = |it: &syn::Field| {
            matches!(it.vis, syn::Visibility::Public(_))
                || (self.can_see(home, &it.vis) && !program.keeps_promise(id))
        };
        let is_sealed =
            !is_ours && variant.attributes.iter().any(|it| it.path().is_ident("non_exhaustive"));
        let is_conditional = (own.is_enum && crate::program::has_cfg(variant.attributes))
            || variant.fields.iter().any(|it| crate::program::has_cfg(&it.attrs));
        if is_sealed || is_conditional || !(own.is_enum || variant.fields.iter().all(is_open)) {
            return None;
        }
        let parts = self.shapes(&program.field_types(id, at, arguments)).ok()?;
        let name = if own.is_enum {
            format!("{path}{}", variant.name)
        } else {
            path.trim_end_matches("::").to_owned()
        };
        let template = match variant.fields {
            syn::Fields::Unit => name,
            syn::Fields::Unnamed(_) => format!("{name}({})", holes(0..parts.len())),
            syn::Fields::Named(fields) => {
                let names = fields.named.iter().filter_map(|it| it.ident.as_ref()).enumerate();
                format!(
                    "{name} {{ {} }}",
                    Vec::from_iter(names.map(|(at, name)| format!("{name}: {{{at}}}"))).join(", ")
                )
            }
        };
        Some(Maker { parts, template, meaning: Meaning::Variant(id, at) })
    }

    fn constructors(&mut self, id: AdtId, arguments: &[Ty], path: &str) -> Vec<Maker> {
        let (program, mut makers) = (self.program, Vec::new());
        let of_it = |context: Context| match context.owner {
            Some(Owner::Impl(own)) => Some(&program.impls[own])
                .filter(|it| matches!(it.self_ty, Ty::Adt(of, _) if of == id)),
            _ => None,
        };
        let is_it = |ty: &Ty| matches!(ty, Ty::Adt(of, _) if *of == id);
        if program.adts[id].derives("Default") {
            makers.push(Maker {
                parts: Vec::new(),
                template: format!("{path}default()"),
                meaning: Meaning::Default(id),
            });
        }
        for (function, own) in program.functions.iter() {
            let (signature, context) = (own.signature, own.context);
            let Some(of) = of_it(context).filter(|_| makers.len() < MOST_CONSTRUCTORS) else {
                continue;
            };
            let unwraps = match program.return_type(context, &signature.output) {
                ty if is_it(&ty) => false,
                Ty::Adt(outer, parts)
                    if program.is_library(program.adts[outer].context.scope)
                        && parts.first().is_some_and(is_it) =>
                {
                    true
                }
                _ => continue,
            };
            let is_callable = self.can_see(context.scope, own.visibility)
                && !own.is_conditional
                && signature.asyncness.is_none()
                && !matches!(signature.safety, syn::Safety::Unsafe(_))
                && !matches!(signature.inputs.first(), Some(syn::FnArg::Receiver(_)))
                && (matches!(own.visibility, syn::Visibility::Public(_))
                    || !program.keeps_promise(id));
            let (name, all) = (&signature.ident, holes(0..signature.inputs.len()));
            let call = match of.of_trait.as_ref().map(|it| &*it.0) {
                _ if !is_callable => continue,
                None | Some("Default") => format!("{path}{name}({all})"),
                Some("FromStr") => format!("{{0}}.parse::<{}>()", path.trim_end_matches("::")),
                Some(_) => continue,
            };
            let given = |ty: &Ty| {
                Some(
                    arguments
                        .get(
                            of.self_ty
                                .parts()
                                .iter()
                                .position(|it| it == ty && matches!(it, Ty::Parameter(_)))?,
                        )?
                        .clone(),
                )
            };
            let types =
                Vec::from_iter(program.parameter_types(function).iter().map(|it| it.with(&given)));
            self.contexts.push(Context { owner: None, ..context });
            let parts = self.shapes(&types);
            self.contexts.pop();
            let template = call + if unwraps { ".unwrap()" } else { "" };
            makers.extend(parts.ok().map(|parts| Maker {
                parts,
                template,
                meaning: Meaning::Call { function, unwraps },
            }));
        }
        let constants = program.constants.iter().filter(|(_, it)| {
            of_it(it.context).is_some_and(|it| it.of_trait.is_none())
                && is_it(&program.ty(it.context, it.ty))
                && self.can_see(it.context.scope, it.visibility)
        });
        let constants = constants.take(MOST_CONSTRUCTORS).map(|(id, it)| Maker {
            parts: Vec::new(),
            template: format!("{path}{}", it.name),
            meaning: Meaning::Constant(id),
        });
        makers.extend(constants);
        makers.sort_by_key(|it| it.parts.len());
        makers
    }

    /// How an expression can name a struct or an enum.
    pub fn type_path(&self, ty: &Ty) -> Option<String> {
        let Ty::Adt(id, arguments) = ty else { return None };
        let path = self.program.path_to(
            self.module(),
            &self.program.adts[*id].name.to_string(),
            &Def::Adt(*id),
        )?;
        // Nothing else may tell what a type parameter is.
        let mut own = Builder {
            contexts: self.contexts.clone(),
            ..Builder::new(self.program, self.contexts[0])
        };
        let names = Vec::from_iter(arguments.iter().map(|it| match it {
            Ty::Parameter(_) if self.open.len() < 2 => match own.shape(it) {
                Ok(Shape::Int { ty, .. }) => ty.to_string(),
                _ => "_".to_owned(),
            },
            _ => "_".to_owned(),
        }));
        Some(if names.iter().all(|it| it == "_") {
            path
        } else {
            format!("{path}::<{}>", names.join(", "))
        })
    }

    /// A type that implements one of the workspace's traits.
    pub fn implementor(&mut self, wanted: &Def) -> Option<Shape> {
        let program = self.program;
        let impls = program
            .impls
            .rows()
            .iter()
            .filter(|it| it.of_trait.as_ref().is_some_and(|it| it.1 == *wanted));
        impls
            .filter(|it| Head::of(&it.self_ty) != Head::Any)
            .find_map(|it| self.shape(&it.self_ty).ok().map(Shape::spelt))
    }

    pub fn trait_at(&self, context: Context, path: &'static syn::Path) -> Option<Def> {
        let def = self.program.resolve(context, path, Space::Types);
        matches!(def, Def::Trait(id) if !self.program.is_library(self.program.traits[id].0))
            .then_some(def)
    }
}
