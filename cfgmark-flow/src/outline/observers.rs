//! Finds the macro calls whose values depend on where their file is, or on how its lines read.

use super::attrs::{is_punct, is_word, string_value};
use crate::{Source, Span};
use proc_macro2::{TokenStream, TokenTree};

#[derive(Debug)]
pub enum Observer {
    /// A whole `column!()`.
    Column,
    /// The path in an `include_str!` or an `include_bytes!`.
    File(String),
}

pub(super) fn find(source: &Source, tokens: TokenStream) -> Vec<(Span, Observer)> {
    let mut found = Vec::new();
    if ["column", "include_"].iter().any(|word| source.text().contains(word)) {
        search(source, tokens, &mut found);
    }
    found
}

fn search(source: &Source, tokens: TokenStream, found: &mut Vec<(Span, Observer)>) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else { continue };
        match &tokens[..index] {
            // In a template they speak of the place where the macro is called.
            [.., keyword, _, _] if is_word(keyword, "macro_rules") => {}
            [before @ .., name, bang] if is_punct(bang, '!') && is_word(name, "column") => {
                // The call starts at its path, as in `::core::column!()`.
                let is_path = |it: &&TokenTree| {
                    is_punct(it, ':') || is_word(it, "std") || is_word(it, "core")
                };
                let mut path =
                    &before[before.len() - before.iter().rev().take_while(is_path).count()..];
                while path.first().is_some_and(|first| is_punct(first, ':'))
                    && !starts_with_separator(path)
                {
                    path = &path[1..];
                }
                let first = source.span(path.first().unwrap_or(name).span());
                found.extend(
                    group
                        .stream()
                        .is_empty()
                        .then(|| (first.to(source.span(group.span())), Observer::Column)),
                );
            }
            [.., name, bang]
                if is_punct(bang, '!')
                    && (is_word(name, "include_str") || is_word(name, "include_bytes")) =>
            {
                let literal = group.stream().into_iter().next();
                let path =
                    literal.and_then(|it| Some((source.span(it.span()), string_value(it.into())?)));
                found.extend(path.map(|(span, path)| (span, Observer::File(path))));
            }
            _ => search(source, group.stream(), found),
        }
    }
}

/// Whether the first two tokens are a `::`, and not a field's colon and what follows it.
fn starts_with_separator(tokens: &[TokenTree]) -> bool {
    matches!(&tokens[0], TokenTree::Punct(first) if first.spacing() == proc_macro2::Spacing::Joint)
}
