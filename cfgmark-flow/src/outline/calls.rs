//! Macro calls that stand where an item could.

use super::attrs::{self, Attributes, group, is_punct, is_word};
use super::items::{Item, Scanner, Scope};
use super::macros::{CHOOSERS, Takes};
use super::wrappers::tokens_of;
use super::*;
use crate::build::tokens_hold_code;
use proc_macro2::{Delimiter, Group, TokenTree};

impl Scanner<'_> {
    /// `path` ends in the macro's name.
    pub(super) fn macro_call(&mut self, path: &[TokenTree], arguments: &Group, scope: &Scope) {
        let [qualifier @ .., name] = path else { return };
        let name = name.to_string();
        if name == "include" {
            let (path, included) = (scope.modules.clone(), attrs::string_value(arguments.stream()));
            if included.is_some() {
                self.outline.modules.push(Module { path, included, marks: scope.marks });
            }
            return;
        }
        if CHOOSERS.contains(&&*name) {
            for arm in tokens_of(arguments).iter().filter_map(|it| group(it, Delimiter::Brace)) {
                self.items(arm.stream(), scope);
            }
            return;
        }
        let is_own = qualifier
            .first()
            .is_none_or(|root| ["crate", "self", "super"].iter().any(|word| is_word(root, word)));
        let tokens = tokens_of(arguments);
        let has_attribute = has_word(&tokens, "trace_paths");
        // An attribute sees only its own file, so it cannot reach into another file's macro.
        let is_local = self.outline.macros.takes(&name).is_some();
        let mut inner = Scope { calls: format!("{}{name}!", scope.calls), ..scope.clone() };
        inner.marks.annotated &= is_local;
        self.outline.called_macros.insert(name.clone());
        match self.package.as_ref().unwrap_or(&self.outline.macros).takes(&name).filter(|_| is_own)
        {
            Some(Takes::Items) => return self.items(arguments.stream(), &inner),
            Some(Takes::TestItems) => {
                inner.marks.test_code = true;
                return self.items(arguments.stream(), &inner);
            }
            Some(Takes::Bodies(bodies)) => {
                let call = bodies.split(&tokens);
                if let Some(call) =
                    call.filter(|it| !tokens_hold_code(it.rest.iter().cloned().collect()))
                {
                    inner.marks.annotated = false;
                    for (tokens, signature) in &call.functions {
                        let item = Item { attrs: Attributes::default(), qualifiers: &[], tokens };
                        self.function(&item, *signature, &inner);
                    }
                    return;
                }
            }
            Some(Takes::Function(rules)) => {
                if let Some(function) = rules.function(&tokens) {
                    return self.items(function.iter().cloned().collect(), &inner);
                }
            }
            // The compiler expands an attribute in here only if the macro has kept its item.
            None if has_attribute && self.package.is_none() => {
                return self.items(arguments.stream(), &inner);
            }
            None => {}
        }
        if tokens_hold_code(arguments.stream()) && !has_test(&tokens) {
            let marks = Marks { annotated: scope.marks.annotated || has_attribute, ..scope.marks };
            let scope = scope.within(&format!("{name}!"), "", marks);
            self.list(
                &scope,
                self.source.span(arguments.span()),
                &format!("code in the arguments of `{name}!`"),
            );
        }
    }
}

/// Whether these tokens define a test of their own, and not only within a module.
fn has_test(tokens: &[TokenTree]) -> bool {
    let mut attrs = Attributes::default();
    for pair in tokens.windows(2) {
        if let Some(list) = group(&pair[1], Delimiter::Bracket).filter(|_| is_punct(&pair[0], '#'))
        {
            attrs.add(tokens_of(list));
        }
    }
    attrs.make_a_test()
}

fn has_word(tokens: &[TokenTree], word: &str) -> bool {
    tokens.iter().any(|token| match token {
        TokenTree::Group(inner) => has_word(&tokens_of(inner), word),
        _ => is_word(token, word),
    })
}
