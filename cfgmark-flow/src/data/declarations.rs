//! What signatures and the definitions of types say. Types go by their last names alone.

use std::sync::Arc;
use syn::ext::IdentExt;
use syn::{GenericArgument, PathArguments, Type, TypeParamBound};

pub type Name = Arc<str>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Ty {
    #[default]
    Unknown,
    /// Raw pointers too.
    Reference {
        is_mutable: bool,
        to: Arc<Ty>,
    },
    /// With its type arguments. `dyn` and `impl` types go by their first trait.
    Named(Name, Arc<[Ty]>),
    Tuple(Arc<[Ty]>),
}

#[derive(Clone, Debug)]
pub struct Signature {
    /// The type or trait that it belongs to.
    pub owner: Option<Name>,
    pub name: Name,
    /// Its first parameter is `self`.
    pub has_self: bool,
    pub parameters: Vec<Ty>,
    pub returns: Ty,
    /// It is in a trait, or in the `impl` of one.
    pub is_of_trait: bool,
    pub is_private: bool,
    pub is_async: bool,
}

/// A struct, or one variant of an enum.
#[derive(Clone, Debug)]
pub struct Shape {
    pub ty: Name,
    /// The same as `ty` for a struct.
    pub name: Name,
    /// Those of a tuple are named `0`, `1` and so on.
    pub fields: Vec<(Name, Ty)>,
}

#[derive(Debug, Default)]
pub struct Declarations {
    pub functions: Vec<Signature>,
    pub shapes: Vec<Shape>,
    pub aliases: Vec<(Name, Ty)>,
    /// The types that are `Copy`.
    pub copied: Vec<Name>,
}

impl Ty {
    /// The name of slices and arrays.
    pub const SLICE: &str = "[]";

    /// The type of a literal that is some number.
    pub const NUMBER: &str = "{number}";

    pub fn name(&self) -> Option<&Name> {
        match self {
            Ty::Named(name, _) => Some(name),
            _ => None,
        }
    }

    pub fn named(name: &str, arguments: impl IntoIterator<Item = Ty>) -> Ty {
        Ty::Named(name.into(), arguments.into_iter().collect())
    }

    pub fn reference(is_mutable: bool, to: Ty) -> Ty {
        Ty::Reference { is_mutable, to: Arc::new(to) }
    }

    pub(crate) fn name_of(ident: &syn::Ident) -> Name {
        crate::written_form(ident).unwrap_or_else(|| ident.unraw().to_string()).into()
    }

    /// `owner` is what `Self` stands for.
    pub(crate) fn read(ty: &Type, owner: Option<&Name>) -> Ty {
        let read = |ty: &Type| Ty::read(ty, owner);
        match ty {
            Type::Reference(it) => Ty::reference(it.mutability.is_some(), read(&it.elem)),
            Type::Ptr(it) => {
                let is_mutable = matches!(it.mutability, syn::PointerMutability::Mut(_));
                Ty::reference(is_mutable, read(&it.elem))
            }
            Type::Array(it) => Ty::named(Ty::SLICE, [read(&it.elem)]),
            Type::Slice(it) => Ty::named(Ty::SLICE, [read(&it.elem)]),
            Type::Tuple(it) => Ty::Tuple(it.elems.iter().map(read).collect()),
            Type::Paren(it) => read(&it.elem),
            Type::Group(it) => read(&it.elem),
            Type::Path(it) if it.qself.is_none() => Ty::of_path(&it.path, owner),
            Type::ImplTrait(syn::TypeImplTrait { bounds, .. })
            | Type::TraitObject(syn::TypeTraitObject { bounds, .. }) => {
                let first = bounds.iter().find_map(|bound| match bound {
                    TypeParamBound::Trait(it) => Some(Ty::of_path(&it.path, owner)),
                    _ => None,
                });
                first.unwrap_or_default()
            }
            _ => Ty::Unknown,
        }
    }

    fn of_path(path: &syn::Path, owner: Option<&Name>) -> Ty {
        let Some(last) = path.segments.last() else { return Ty::Unknown };
        if path.segments[0].ident == "Self" {
            let own = owner.filter(|_| path.segments.len() == 1);
            return own.map_or(Ty::Unknown, |name| Ty::named(name, []));
        }
        let arguments = match &last.arguments {
            PathArguments::AngleBracketed(list) => Some(&list.args),
            _ => None,
        };
        let arguments = arguments.into_iter().flatten().filter_map(|argument| match argument {
            GenericArgument::Type(ty) => Some(Ty::read(ty, owner)),
            _ => None,
        });
        Ty::Named(Ty::name_of(&last.ident), arguments.collect())
    }

    pub(crate) fn of_output(output: &syn::ReturnType, owner: Option<&Name>) -> Ty {
        match output {
            syn::ReturnType::Type(_, ty) => Ty::read(ty, owner),
            syn::ReturnType::Default => Ty::Tuple(Arc::default()),
        }
    }

    pub(crate) fn of_parameter(parameter: &syn::FnArg, owner: Option<&Name>) -> Ty {
        let own = || owner.map_or(Ty::Unknown, |name| Ty::named(name, []));
        match parameter {
            syn::FnArg::Typed(it) => Ty::read(&it.ty, owner),
            syn::FnArg::Receiver(it) => match &it.kind {
                syn::ReceiverKind::Reference(_, _, mutability) => {
                    Ty::reference(mutability.is_some(), own())
                }
                syn::ReceiverKind::Typed(_, ty) => Ty::read(ty, owner),
                _ => own(),
            },
        }
    }
}

impl Signature {
    pub fn is_destructor(&self) -> bool {
        self.is_of_trait && &*self.name == "drop"
    }
}

impl Declarations {
    /// `item` is the definition of a type, from its keyword on.
    pub(crate) fn add_type(&mut self, item: &syn::Item, is_copied: bool) {
        let (ty, shapes) = match item {
            syn::Item::Struct(it) => (&it.ident, vec![(&it.ident, &it.fields)]),
            syn::Item::Enum(it) => {
                (&it.ident, it.variants.iter().map(|it| (&it.ident, &it.fields)).collect())
            }
            syn::Item::Type(it) => {
                return self.aliases.push((Ty::name_of(&it.ident), Ty::read(&it.ty, None)));
            }
            _ => return,
        };
        let ty = Ty::name_of(ty);
        for (name, fields) in shapes {
            let fields = fields.iter().enumerate().map(|(position, field)| {
                let name = field.ident.as_ref().map(Ty::name_of);
                (
                    name.unwrap_or_else(|| position.to_string().into()),
                    Ty::read(&field.ty, Some(&ty)),
                )
            });
            let (name, fields) = (Ty::name_of(name), fields.collect());
            self.shapes.push(Shape { ty: ty.clone(), name, fields });
        }
        self.copied.extend(is_copied.then_some(ty));
    }
}
