//! All that a proof about a function can rest on.

use super::*;
use cfgmark_flow::Fingerprint;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Item;

impl Program {
    /// It changes with any item that the function names, with those that they name, and so on.
    /// Items go by their last names alone, so a new one that could shadow another changes it too.
    pub fn footprint(&self, function: FunctionId) -> Fingerprint {
        let mut by_name = FxHashMap::<String, Vec<(ScopeId, TokenStream)>>::default();
        let mut globs = FxHashMap::<ScopeId, Vec<TokenStream>>::default();
        for &(scope, item) in &self.items {
            let mut add =
                |name: String, tokens| by_name.entry(name).or_default().push((scope, tokens));
            let name = match item {
                Item::Fn(it) => &it.sig.ident,
                Item::Const(it) => &it.ident,
                Item::Static(it) => &it.ident,
                Item::Struct(it) => &it.ident,
                Item::Enum(it) => &it.ident,
                Item::Union(it) => &it.ident,
                Item::Type(it) => &it.ident,
                Item::Impl(it) => {
                    of_impl(it, &mut add);
                    // Its type may go by an alias there.
                    let own = self.impls.rows().iter().find(|own| std::ptr::eq(own.syntax, it));
                    if let (Some(Head::Adt(id)), true) =
                        (own.map(|it| Head::of(&it.self_ty)), it.trait_.is_some())
                    {
                        let (ty, of_trait) = (&it.self_ty, it.trait_.as_ref().map(|it| &it.0));
                        add(self.adts[id].name.to_string(), quote!(#of_trait #ty));
                    }
                    continue;
                }
                Item::Use(it) => {
                    each_import(&it.tree, TokenStream::new(), &mut |name, path| {
                        let (attributes, visibility) = (&it.attrs, &it.vis);
                        let tokens = quote!(#(#attributes)* #visibility #path);
                        match name {
                            Some(name) => add(name, tokens),
                            None => globs.entry(scope).or_default().push(tokens),
                        }
                    });
                    continue;
                }
                // A trait, a macro or an `extern` block, which can declare any name in it.
                _ => {
                    let (tokens, mut names) = (item.to_token_stream(), FxHashSet::default());
                    each_name(tokens.clone(), &mut |it| names.extend([it]));
                    let is_declared = |it: &String| match item {
                        Item::Trait(own) => own.ident == it || self.members.contains_key(it),
                        _ => {
                            self.hidden.contains(it)
                                || self.macros.contains_key(it)
                                || it.starts_with(char::is_uppercase)
                        }
                    };
                    names.into_iter().filter(is_declared).for_each(|it| add(it, tokens.clone()));
                    continue;
                }
            };
            add(name.to_string(), item.to_token_stream());
        }

        let mut open = vec![self.functions[function].signature.ident.to_string()];
        let mut parts = Vec::new();
        while let Some(name) = open.pop() {
            let mut items = by_name.remove(&name).unwrap_or_default();
            while let Some((scope, tokens)) = items.pop() {
                let modules = self.outward(scope).filter_map(|it| self.scopes[it].name.as_ref());
                let start = modules.fold(Fingerprint::of_text(&name), Fingerprint::and);
                parts.push(digest(start, tokens, &mut open).bits());
                for outer in self.outward(scope) {
                    items.extend(globs.remove(&outer).into_iter().flatten().map(|it| (outer, it)));
                }
            }
        }
        parts.sort_unstable();
        parts.into_iter().fold(Fingerprint::of_text("").and(self.is_partial()), Fingerprint::and)
    }
}

/// Each member goes by its own name. Operators and destructors run unnamed, so the impl of a trait
/// also goes by its type.
fn of_impl(syntax: &syn::ItemImpl, add: &mut impl FnMut(String, TokenStream)) {
    let syn::ItemImpl { attrs, generics, self_ty, .. } = syntax;
    let of_trait = syntax.trait_.as_ref().map(|it| &it.0);
    for item in &syntax.items {
        let tokens = quote!(#(#attrs)* #generics #of_trait #self_ty #item);
        match item {
            syn::ImplItem::Fn(it) => add(it.sig.ident.to_string(), tokens),
            syn::ImplItem::Const(it) => add(it.ident.to_string(), tokens),
            _ => each_name(self_ty.to_token_stream(), &mut |it| add(it, tokens.clone())),
        }
    }
    let is_shown = of_trait
        .and_then(|it| it.segments.last())
        .is_some_and(|it| it.ident == "Display" || it.ident == "Debug");
    if of_trait.is_some() && !is_shown {
        each_name(quote!(#self_ty), &mut |it| add(it, syntax.to_token_stream()));
    }
}

/// A glob has no name.
fn each_import(
    tree: &syn::UseTree,
    path: TokenStream,
    visit: &mut impl FnMut(Option<String>, TokenStream),
) {
    match tree {
        syn::UseTree::Path(it) => {
            let name = &it.ident;
            each_import(&it.tree, quote!(#path #name), visit);
        }
        syn::UseTree::Group(it) => {
            it.items.iter().for_each(|it| each_import(it, path.clone(), visit))
        }
        syn::UseTree::Name(it) if it.ident == "self" => {
            visit(path.clone().into_iter().last().map(|it| it.to_string()), path);
        }
        syn::UseTree::Name(it) => visit(Some(it.ident.to_string()), quote!(#path #it)),
        syn::UseTree::Rename(it) => visit(Some(it.rename.to_string()), quote!(#path #it)),
        syn::UseTree::Glob(_) => visit(None, path),
    }
}

/// Leaves out doc comments and trailing commas, and adds the names that it meets to `names`.
fn digest(mut hash: Fingerprint, tokens: TokenStream, names: &mut Vec<String>) -> Fingerprint {
    use proc_macro2::{Delimiter, TokenTree};
    let mut tokens = tokens.into_iter().peekable();
    let is_doc = |it: &TokenTree| {
        matches!(it, TokenTree::Group(it) if it.delimiter() == Delimiter::Bracket
            && it.stream().into_iter().next().is_some_and(|it| it.to_string() == "doc"))
    };
    while let Some(token) = tokens.next() {
        hash = match token {
            TokenTree::Punct(it) if it.as_char() == '#' && tokens.next_if(is_doc).is_some() => hash,
            TokenTree::Punct(it) if it.as_char() == ',' && tokens.peek().is_none() => hash,
            TokenTree::Group(it) => {
                digest(hash.and(it.delimiter() as u8), it.stream(), names).and(")")
            }
            TokenTree::Ident(it) => {
                names.push(it.to_string());
                hash.and(it)
            }
            other => hash.and(other),
        };
    }
    hash
}
