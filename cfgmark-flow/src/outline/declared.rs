//! Reads signatures and the definitions of types, for an outline with data.

use super::attrs::{group, is_punct, is_word, split_at_commas};
use super::items::{Angles, Item, Scanner, Scope};
use super::*;
use crate::data::{Signature, Ty};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::parse::Parser;

impl Scanner<'_> {
    pub(super) fn declare_type(&mut self, item: &Item) {
        let derives = item.attrs.named("derive").filter_map(|it| it.list());
        let is_copied = derives.flat_map(|it| it.stream()).any(|it| is_word(&it, "Copy"));
        if self.depth == Depth::Data
            && self.too_deep(item.tokens).is_none()
            && let Ok(item) = syn::parse2(item.tokens.iter().cloned().collect())
        {
            self.outline.declarations.add_type(&item, is_copied);
        }
    }

    pub(super) fn declare_function(
        &mut self,
        item: &Item,
        scope: &Scope,
    ) -> Option<(syn::Signature, Signature)> {
        (self.depth == Depth::Data).then_some(())?;
        let head = item.tokens.split_last()?.1.iter().cloned().collect::<TokenStream>();
        let modern = || syn::parse2(functions::as_modern(head.clone()));
        let plain = syn::parse2(head.clone()).or_else(|_| modern()).ok();
        let is_plain = plain.is_some();
        let syntax: syn::Signature = plain.or_else(|| bare_signature(item.tokens))?;
        let owner = scope.owner.as_ref().map(|it| &it.0);
        let has = |word| item.qualifiers.iter().any(|it| is_word(it, word));
        let is_of_trait = scope.owner.as_ref().is_some_and(|it| it.1);
        let signature = Signature {
            owner: owner.cloned(),
            name: Ty::name_of(&syntax.ident),
            has_self: syntax.receiver().is_some(),
            parameters: syntax.inputs.iter().map(|it| Ty::of_parameter(it, owner)).collect(),
            returns: Ty::of_output(&syntax.output, owner),
            is_of_trait,
            is_private: !has("pub") && !is_of_trait,
            is_async: has("async"),
        };
        self.outline.declarations.functions.extend(is_plain.then(|| signature.clone()));
        Some((syntax, signature))
    }
}

/// What can be read of a signature that is not plain Rust, as in a macro: its parameters.
fn bare_signature(tokens: &[TokenTree]) -> Option<syn::Signature> {
    let (name, mut angles) = (tokens.get(1)?, Angles::default());
    let list = tokens.iter().filter(|it| angles.depth_after(it) == 0);
    let list = list.filter_map(|it| group(it, Delimiter::Parenthesis)).next()?;
    let inputs = split_at_commas(list.stream()).into_iter().filter_map(|part| {
        syn::parse2::<syn::FnArg>(part.iter().cloned().collect()).ok().or_else(|| {
            let pattern = part.into_iter().take_while(|it| !is_punct(it, ':')).collect();
            let pattern = syn::Pat::parse_single.parse2(pattern).ok()?;
            syn::parse2(quote::quote!(#pattern: _)).ok()
        })
    });
    let mut signature: syn::Signature = syn::parse2(quote::quote!(fn #name())).ok()?;
    signature.inputs.extend(inputs);
    Some(signature)
}
