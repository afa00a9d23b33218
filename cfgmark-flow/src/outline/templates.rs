//! Functions written in `macro_rules!` templates and in the arguments of item macros.
//!
//! A template is measured as it is written, and all its expansions share that one graph, as the
//! instances of a generic function do. Each `$name` becomes an identifier that syn can parse.

use super::attrs::{group, is_punct, is_word};
use super::items::{Scanner, Scope};
use super::*;
use crate::build::{REPETITION, tokens_branch};
use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, TokenStream, TokenTree};
use std::collections::HashMap;

const NAME: &str = "__cfgmark_name_";
const CODE: &str = "__cfgmark_code_";

pub(crate) fn is_metavariable(ident: &Ident) -> bool {
    written_form(ident).is_some()
}

/// Whether this stands for an expression or a block, which could jump.
pub(crate) fn is_code_metavariable(ident: &Ident) -> bool {
    ident.to_string().starts_with(CODE)
}

pub(super) fn written_form(ident: &Ident) -> Option<String> {
    let text = ident.to_string();
    text.strip_prefix(NAME).or_else(|| text.strip_prefix(CODE)).map(|name| format!("${name}"))
}

/// Whether a macro with these rules could show the text of an item given to it, or take it apart.
pub(super) fn may_quote(rules: TokenStream) -> bool {
    let mut fragments = HashMap::new();
    collect_fragments(rules.clone(), &mut fragments);
    let whole_items = fragments
        .values()
        .all(|kind| ["item", "meta", "vis", "ident", "literal"].contains(&&**kind));
    !whole_items || !fragments.values().any(|kind| kind == "item") || has_word(rules, "stringify")
}

impl Scanner<'_> {
    pub(super) fn macro_definition(&mut self, name: &TokenTree, rules: &Group, outer: &Scope) {
        let name = format!("{name}!");
        let scope = outer.within(&name, &name, Marks { template: true, ..outer.marks });
        let rules: Vec<TokenTree> = rules.stream().into_iter().collect();
        for rule in rules.split(|token| is_punct(token, ';')) {
            let [TokenTree::Group(matcher), _, _, TokenTree::Group(template)] = rule else {
                continue;
            };
            let mut fragments = HashMap::new();
            collect_fragments(matcher.stream(), &mut fragments);
            let known = (self.outline.functions.len(), self.outline.unmeasured.len());
            self.items(substitute(template.stream(), &fragments), &scope);
            let found = known != (self.outline.functions.len(), self.outline.unmeasured.len());
            if !found && tokens_branch(template.stream()) {
                self.list(&scope, template, "branches in a macro's template, outside any function");
            }
        }
    }

    pub(super) fn macro_arguments(&mut self, name: &TokenTree, arguments: &Group, scope: &Scope) {
        let name = name.to_string();
        if self.local_macros.contains(&name) && !self.quoting_macros.contains(&name) {
            return self.items(arguments.stream(), scope);
        }
        let holds_code = has_function_body(arguments.stream()) || tokens_branch(arguments.stream());
        if holds_code && !has_word(arguments.stream(), "test") {
            let scope = scope.within(&format!("{name}!"), "", scope.marks);
            self.list(&scope, arguments, &format!("code in the arguments of `{name}!`"));
        }
    }

    fn list(&mut self, scope: &Scope, code: &Group, reason: &str) {
        let (name, span) = (scope.name.clone(), self.source.span(code.span()));
        self.outline.unmeasured.push(Unmeasured {
            name,
            span,
            marks: scope.marks,
            reason: reason.to_owned(),
        });
    }
}

/// Notes the kind of each `$name:kind`.
fn collect_fragments(matcher: TokenStream, fragments: &mut HashMap<String, String>) {
    let tokens: Vec<TokenTree> = matcher.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        match (token, &tokens[index + 1..]) {
            (TokenTree::Group(inner), _) => collect_fragments(inner.stream(), fragments),
            (dollar, [TokenTree::Ident(name), colon, TokenTree::Ident(kind), ..])
                if is_punct(dollar, '$') && is_punct(colon, ':') =>
            {
                fragments.entry(name.to_string()).or_insert_with(|| kind.to_string());
            }
            _ => {}
        }
    }
}

fn substitute(template: TokenStream, fragments: &HashMap<String, String>) -> TokenStream {
    let tokens: Vec<TokenTree> = template.into_iter().collect();
    let (mut rest, mut plain) = (&tokens[..], Vec::<TokenTree>::new());
    let regroup = |delimiter, inner: &Group, span| {
        let mut group = Group::new(delimiter, substitute(inner.stream(), fragments));
        group.set_span(span);
        TokenTree::from(group)
    };
    let cover = |first: &TokenTree, last: &TokenTree| {
        first.span().join(last.span()).unwrap_or(first.span())
    };
    while let [token, after @ ..] = rest {
        rest = after;
        match (token, after) {
            (TokenTree::Group(inner), _) => {
                plain.push(regroup(inner.delimiter(), inner, inner.span()))
            }
            (dollar, [name @ TokenTree::Ident(word), after @ ..]) if is_punct(dollar, '$') => {
                let (word, span) =
                    (syn::ext::IdentExt::unraw(word).to_string(), cover(dollar, name));
                let spelt = match fragments.get(&word).map(String::as_str) {
                    None if word == "crate" => word,
                    Some("ident" | "ty" | "path" | "literal" | "vis" | "pat" | "pat_param") => {
                        NAME.to_owned() + &word
                    }
                    Some("lifetime") => {
                        plain.push(punct('\'', Spacing::Joint, dollar.span()));
                        word
                    }
                    _ => CODE.to_owned() + &word,
                };
                plain.push(Ident::new(&spelt, span).into());
                rest = after;
            }
            (dollar, [TokenTree::Group(inner), after @ ..]) if is_punct(dollar, '$') => {
                let is_operator =
                    |token: &TokenTree| "*+?".chars().any(|operator| is_punct(token, operator));
                let Some(operator) = after.iter().take(3).position(is_operator) else { continue };
                // In `$(…)+*` the first operator is the separator.
                let operator = operator
                    + usize::from(
                        operator == 0 && after.get(1).is_some_and(|next| is_punct(next, '*')),
                    );
                plain.push(Ident::new(REPETITION, dollar.span()).into());
                plain.push(punct('!', Spacing::Alone, dollar.span()));
                // Braces let a statement follow. Anything else may be half of an expression or of
                // a signature, and a probe must not come between the halves.
                let whole = operator == 0 && ends_statement(inner, fragments);
                let delimiter = if whole { Delimiter::Brace } else { Delimiter::Parenthesis };
                plain.push(regroup(delimiter, inner, cover(dollar, &after[operator])));
                rest = &after[operator + 1..];
            }
            _ => plain.push(token.clone()),
        }
    }
    plain.into_iter().collect()
}

fn ends_statement(repeated: &Group, fragments: &HashMap<String, String>) -> bool {
    let tokens: Vec<TokenTree> = repeated.stream().into_iter().collect();
    match &tokens[..] {
        [.., dollar, TokenTree::Ident(name)] if is_punct(dollar, '$') => fragments
            .get(&name.to_string())
            .is_some_and(|kind| ["item", "stmt", "block"].contains(&&**kind)),
        [.., dollar, TokenTree::Group(inner), _] if is_punct(dollar, '$') => {
            ends_statement(inner, fragments)
        }
        [.., last] => is_punct(last, ';') || group(last, Delimiter::Brace).is_some(),
        [] => true,
    }
}

/// Text is cut from the file by the spans of tokens, so every token needs a place in it.
fn punct(character: char, spacing: Spacing, span: proc_macro2::Span) -> TokenTree {
    let mut punct = Punct::new(character, spacing);
    punct.set_span(span);
    punct.into()
}

fn has_word(tokens: TokenStream, word: &str) -> bool {
    tokens.into_iter().any(|token| match &token {
        TokenTree::Group(inner) => has_word(inner.stream(), word),
        _ => is_word(&token, word),
    })
}

fn has_function_body(tokens: TokenStream) -> bool {
    let mut in_function = false;
    tokens.into_iter().any(|token| {
        in_function = (in_function || is_word(&token, "fn")) && !is_punct(&token, ';');
        let is_body = in_function && group(&token, Delimiter::Brace).is_some();
        is_body || matches!(&token, TokenTree::Group(inner) if has_function_body(inner.stream()))
    })
}
