//! What patterns bind, and what written types tell of it.

use crate::data::Ty;
use crate::{Source, Span};
use syn::Pat;
use syn::visit::{self, Visit};

const SCALARS: [&str; 16] = [
    "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32",
    "u64", "u128", "usize",
];

pub struct Variable {
    pub name: String,
    pub span: Span,
    /// It surely has no destructor, and can be sent to another thread.
    pub is_plain: bool,
}

/// What a pattern binds. `is_plain` is about the whole value.
pub fn variables(source: &Source, pattern: &Pat, is_plain: bool) -> Vec<Variable> {
    struct Finder<'a>(&'a Source, bool, Vec<Variable>);
    impl Visit<'_> for Finder<'_> {
        fn visit_pat(&mut self, pattern: &Pat) {
            match pattern {
                Pat::Or(it) => it.cases.iter().take(1).for_each(|it| self.visit_pat(it)),
                Pat::Type(it) if it.attrs.is_empty() => {
                    self.1 |= self::is_plain(&Ty::read(&it.ty, None));
                    self.visit_pat(&it.pat);
                }
                // The whole is moved if a part is, and is lent if a part is.
                Pat::Ident(it)
                    if it.attrs.is_empty()
                        && it
                            .subpat
                            .as_ref()
                            .is_none_or(|it| variables(self.0, &it.1, false).is_empty()) =>
                {
                    let (span, is_plain) = (self.0.span(it.ident.span()), self.1);
                    self.2.extend(name_of(&it.ident).map(|name| Variable { name, span, is_plain }));
                }
                Pat::Ident(_) | Pat::Type(_) | Pat::Const(_) => {}
                _ => visit::visit_pat(self, pattern),
            }
        }

        fn visit_field_pat(&mut self, field: &syn::FieldPat) {
            if field.attrs.is_empty() {
                self.visit_pat(&field.pat);
            }
        }
    }
    let mut finder = Finder(source, is_plain, Vec::new());
    finder.visit_pat(pattern);
    finder.2
}

/// Nothing for what could be a constant, a variant or a macro's argument.
pub fn name_of(ident: &syn::Ident) -> Option<String> {
    Some(ident.to_string())
        .filter(|it| !it.starts_with(char::is_uppercase) && !crate::is_metavariable(ident))
}

pub fn is_scalar(ty: &Ty) -> bool {
    matches!(ty, Ty::Named(name, _) if SCALARS.contains(&&**name))
}

pub fn is_plain(ty: &Ty) -> bool {
    match ty {
        Ty::Reference { to, .. } => is_plain(to) && !matches!(**to, Ty::Reference { .. }),
        Ty::Named(name, items) if **name == *Ty::SLICE => items.iter().all(is_plain),
        Ty::Named(name, _) if &**name == "str" => true,
        _ => is_scalar(ty),
    }
}

/// Only such a result is passed through a note, since no coercion to it needs the bare expression.
pub fn can_be_shown(ty: &Ty) -> bool {
    match ty {
        Ty::Named(name, items)
            if ["Option", "Vec", "Range", "Cow", "String"].contains(&&**name) =>
        {
            items.iter().all(can_be_shown)
        }
        _ => is_plain(ty),
    }
}
