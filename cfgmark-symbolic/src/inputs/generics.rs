//! Picks a type for a type parameter, by its bounds. The compiler has the last word on each pick.

use super::makers::Builder;
use super::*;
use crate::program::{Context, Def, Owner, Ty};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::{GenericArgument, PathArguments, TypeParamBound, WherePredicate};

/// What stands in for a parameter that may be any number.
const USUAL: IntTy = IntTy { width: 32, is_signed: true, is_size: false };
/// Bounds can lead back to their own parameter.
const MOST_CONTEXTS: usize = 12;

impl Builder<'_> {
    pub fn generic(&mut self, ty: &Ty) -> Result<Shape, String> {
        let failure = || "a type that meets the bounds".to_owned();
        let (context, bounds) = self.bounds(ty);
        if self.contexts.len() > MOST_CONTEXTS {
            return Err(failure());
        }
        if let (Ty::Parameter(name), Some(Owner::Trait(id))) = (ty, context.owner)
            && name == "Self"
        {
            return self.implementor(&Def::Trait(id)).ok_or_else(failure);
        }
        self.contexts.push(context);
        let found = bounds
            .into_iter()
            .find_map(|(path, is_borrowed)| self.meeting(context, path, is_borrowed));
        self.contexts.pop();
        found.unwrap_or(Ok(Shape::Int { ty: USUAL, is_spelt: true }))
    }

    /// Each trait, with whether it is a reference to the type that must have it.
    fn bounds(&self, ty: &Ty) -> (Context, Vec<(&'static syn::Path, bool)>) {
        let traits = |bounds: &'static syn::punctuated::Punctuated<TypeParamBound, _>,
                      is_borrowed| {
            bounds.iter().filter_map(move |it| {
                if let TypeParamBound::Trait(it) = it {
                    Some((&it.path, is_borrowed))
                } else {
                    None
                }
            })
        };
        let name = match ty {
            Ty::Impl(own) => {
                return (
                    self.contexts[self.contexts.len() - 1],
                    traits(&own.0.bounds, false).collect(),
                );
            }
            Ty::Parameter(name) => name,
            _ => return (self.contexts[0], Vec::new()),
        };
        let context = self
            .contexts
            .iter()
            .rfind(|it| it.declares(self.program, name))
            .copied()
            .unwrap_or(self.contexts[0]);
        let mut found = Vec::new();
        for generics in context.all_generics(self.program) {
            found.extend(
                generics
                    .type_params()
                    .filter(|it| it.ident == name)
                    .flat_map(|it| traits(&it.bounds, false)),
            );
            for predicate in generics.where_clause.iter().flat_map(|it| &it.predicates) {
                let WherePredicate::Type(predicate) = predicate else { continue };
                match self.program.ty(context, &predicate.bounded_ty) {
                    own if own == *ty => found.extend(traits(&predicate.bounds, false)),
                    Ty::Ref { to, .. } if *to == *ty => {
                        found.extend(traits(&predicate.bounds, true))
                    }
                    _ => {}
                }
            }
        }
        (context, found)
    }

    /// Nothing if the bound tells nothing, as `Clone` does not.
    fn meeting(
        &mut self,
        context: Context,
        path: &'static syn::Path,
        is_borrowed: bool,
    ) -> Option<Result<Shape, String>> {
        if let Some(own) = self.trait_at(context, path) {
            return self.implementor(&own).map(Ok);
        }
        let (program, last) = (self.program, path.segments.last()?);
        let wrapped = |template: &str, part: Result<Shape, String>| {
            part.map(|it| Shape::made(template, vec![it], Meaning::Opaque))
        };
        let fixed = |template: &str| Ok(Shape::made(template, Vec::new(), Meaning::Opaque));
        let first = match &last.arguments {
            PathArguments::AngleBracketed(list) => list.args.iter().find_map(|it| match it {
                GenericArgument::Type(ty)
                | GenericArgument::AssocType(syn::AssocType { ty, .. }) => {
                    Some(program.ty(context, ty))
                }
                _ => None,
            }),
            _ => None,
        };
        let bytes =
            |this: &mut Self| this.shape(&Ty::Vec(Ty::Int(IntTy::U8).into())).map(Shape::spelt);
        let items = |this: &mut Self| {
            let item = match first.clone() {
                Some(Ty::Ref { to, .. }) if is_borrowed => Ty::clone(&to),
                item => item.unwrap_or(Ty::Int(USUAL)),
            };
            this.shape(&Ty::Vec(item.into())).map(Shape::spelt)
        };
        Some(match (&*last.ident.to_string(), &last.arguments, &first) {
            (_, PathArguments::Parenthesized(signature), _) => {
                // Only a closure that says so takes a reference of any lifetime.
                let parameters = signature.inputs.iter().map(|it| match &it.ty {
                    syn::Type::Reference(it) if it.mutability.is_some() => "_: &mut _",
                    syn::Type::Reference(_) => "_: &_",
                    _ => "_",
                });
                let parameters = Vec::from_iter(parameters).join(", ");
                let result = self.shape(&program.return_type(context, &signature.output));
                result.map(|it| {
                    Shape::made(format!("|{parameters}| {{0}}"), vec![it], Meaning::Closure)
                })
            }
            ("IntoIterator", ..) => items(self),
            ("Iterator" | "DoubleEndedIterator" | "ExactSizeIterator", ..) => {
                wrapped("{0}.into_iter()", items(self))
            }
            ("AsRef" | "Borrow", _, Some(Ty::Str)) => Ok(Shape::Text),
            ("AsRef" | "Borrow", _, Some(Ty::Slice(item))) => {
                self.shape(&Ty::Vec(item.clone())).map(Shape::spelt)
            }
            ("Into", _, Some(ty)) => self.shape(ty).map(Shape::spelt),
            ("Hasher", ..) => fixed("std::hash::DefaultHasher::new()"),
            ("Read" | "BufRead", ..) => wrapped("std::io::Cursor::new({0})", bytes(self)),
            ("Write", ..) if path.segments.iter().any(|it| it.ident == "fmt") => {
                fixed("String::new()")
            }
            // It has only so much room, so a write can fail.
            ("Write", ..) => wrapped("std::io::Cursor::new({0}.into_boxed_slice())", bytes(self)),
            _ => return None,
        })
    }

    /// A path from an `impl` line, with its generic parameters left to inference.
    pub fn as_written(&self, tokens: TokenStream) -> String {
        let mut text = String::new();
        for token in tokens {
            let is_word = |it: char| it.is_alphanumeric() || it == '_';
            let piece = match token {
                TokenTree::Ident(name) if name != "static" && text.ends_with('\'') => {
                    "_".to_owned()
                }
                TokenTree::Ident(name)
                    if self.contexts[0].declares(self.program, &name.to_string()) =>
                {
                    "_".to_owned()
                }
                TokenTree::Group(it) if it.delimiter() == Delimiter::Bracket => {
                    format!("[{}]", self.as_written(it.stream()))
                }
                TokenTree::Group(it) => format!("({})", self.as_written(it.stream())),
                other => other.to_string(),
            };
            text += if text.ends_with(is_word) && piece.starts_with(is_word) { " " } else { "" };
            text += &piece;
        }
        text
    }
}

impl Shape {
    /// The same, with its numbers spelt with their types.
    pub(super) fn spelt(self) -> Shape {
        match self {
            Shape::Int { ty, .. } => Shape::Int { ty, is_spelt: true },
            Shape::List { item, form } => Shape::List { item: Box::new(item.spelt()), form },
            other => other,
        }
    }
}
