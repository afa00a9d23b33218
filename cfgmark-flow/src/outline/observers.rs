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
                let first = source.span(path_start(before).unwrap_or(name).span());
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

/// The first token of the `::core::` or `std::` that `tokens` end in.
fn path_start(tokens: &[TokenTree]) -> Option<&TokenTree> {
    match before_separator(tokens)? {
        [rest @ .., root] if is_word(root, "std") || is_word(root, "core") => {
            tokens.get(before_separator(rest).unwrap_or(rest).len())
        }
        rest => tokens.get(rest.len()),
    }
}

/// Nothing unless they end in a `::`. A field's colon is none.
fn before_separator(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let [rest @ .., TokenTree::Punct(first), second] = tokens else { return None };
    let is_joint = first.as_char() == ':' && first.spacing() == proc_macro2::Spacing::Joint;
    (is_joint && is_punct(second, ':')).then_some(rest)
}

#[test]
fn each_observer_is_found_with_its_own_path_and_no_more() {
    let found = |code: &str| {
        let source = Source::new(code.to_owned());
        let found = find(&source, source.tokens().unwrap()).into_iter();
        Vec::from_iter(found.map(|(span, observer)| match observer {
            Observer::Column => code[span.range()].to_owned(),
            Observer::File(path) => path,
        }))
    };
    for call in ["column!()", "std::column![]", "::core::column! {}"] {
        for before in ["", "a: ", "core: ", "std: "] {
            assert_eq!(found(&format!("S {{ {before}{call} }}")), [call], "{before}");
        }
    }
    assert_eq!(found(r#"f(include_str!("a\\b"), [include_bytes!(r"c")])"#), [r"a\b", "c"]);
    assert_eq!(found("column!(id); macro_rules! m { () => { column!() } }"), [""; 0]);
}
