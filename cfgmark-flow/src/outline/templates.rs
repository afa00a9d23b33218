//! Functions written in `macro_rules!` templates.
//!
//! A template is measured as it is written, and all its expansions share that one graph, as the
//! instances of a generic function do. Each `$name` becomes an identifier that syn can parse.

use super::attrs::{group, is_punct};
use super::functions::BORROWED_BODY;
use super::items::{LOOSE_CODE, Scanner, Scope};
use super::macros::Takes;
use super::*;
use crate::build::REPETITION;
use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, TokenStream, TokenTree};
use std::collections::HashMap;

const NAME: &str = "__cfgmark_name_";
const CODE: &str = "__cfgmark_code_";
const BLOCK: &str = "__cfgmark_block_";

pub(crate) fn is_metavariable(ident: &Ident) -> bool {
    written_form(ident).is_some()
}

/// Whether this stands for an expression or a block, which could jump.
pub(crate) fn is_code_metavariable(ident: &Ident) -> bool {
    let text = ident.to_string();
    text.starts_with(CODE) || text.starts_with(BLOCK)
}

pub(super) fn is_block_metavariable(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident.to_string().starts_with(BLOCK))
}

pub(crate) fn written_form(ident: &Ident) -> Option<String> {
    let text = ident.to_string();
    [NAME, CODE, BLOCK]
        .iter()
        .find_map(|prefix| text.strip_prefix(prefix))
        .map(|name| format!("${name}"))
}

impl Scanner<'_> {
    pub(super) fn macro_definition(&mut self, name: &TokenTree, rules: &Group, outer: &Scope) {
        let takes = self.outline.macros.takes(&name.to_string());
        let is_measured_at_calls = matches!(takes, Some(Takes::Bodies(_)));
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
            if is_measured_at_calls {
                let is_moot = |it: &mut Unmeasured| it.reason == BORROWED_BODY;
                self.outline.unmeasured.extract_if(known.1.., is_moot).for_each(drop);
            }
            // One entry for the whole template says more than one for each piece of an expression.
            let listed = &self.outline.unmeasured[known.1..];
            if known.0 == self.outline.functions.len()
                && listed.iter().any(|it| it.reason == LOOSE_CODE)
            {
                self.outline.unmeasured.truncate(known.1);
                self.list(&scope, self.source.span(template.span()), LOOSE_CODE);
            }
        }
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
                    Some("block") => BLOCK.to_owned() + &word,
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
                // In `f(a $(, $b)*)` the repetition stands for further arguments.
                if inner.stream().into_iter().next().is_some_and(|first| is_punct(&first, ',')) {
                    plain.push(punct(',', Spacing::Alone, dollar.span()));
                }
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
