//! Reads signatures and the definitions of types, for an outline with data.

use super::attrs::is_word;
use super::items::{Item, Scanner, Scope};
use super::*;
use crate::data::{Signature, Ty};
use proc_macro2::TokenStream;

impl Scanner<'_> {
    pub(super) fn declare_type(&mut self, item: &Item) {
        let derives = item.attrs.named("derive").filter_map(|it| it.list());
        let is_copied = derives.flat_map(|it| it.stream()).any(|it| is_word(&it, "Copy"));
        if self.depth == Depth::Data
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
        let syntax: syn::Signature = syn::parse2(head.clone()).or_else(|_| modern()).ok()?;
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
        self.outline.declarations.functions.push(signature.clone());
        Some((syntax, signature))
    }
}
