//! The names that items go by in reports.

use super::attrs::{is_punct, is_word};
use super::items::{Angles, Scanner};
use proc_macro2::{Ident, TokenTree};
use syn::ext::IdentExt;

pub(super) fn of_ident(ident: &Ident) -> String {
    super::templates::written_form(ident).unwrap_or_else(|| ident.unraw().to_string())
}

/// The short and the long name for the tokens between `impl` and its braces.
pub(super) fn of_impl(scanner: &Scanner, header: &[TokenTree]) -> (String, String) {
    let mut angles = Angles::default();
    let depths: Vec<usize> = header.iter().map(|token| angles.depth_after(token)).collect();
    let outside = |from: usize, word: &str| {
        // `for<'a>` is a binder, not the `for` of an impl.
        let binds = |at: usize| {
            header.get(at + 2).is_some_and(|next| is_punct(next, '\''))
                && is_punct(&header[at + 1], '<')
        };
        (from..header.len()).find(|&at| depths[at] == 0 && is_word(&header[at], word) && !binds(at))
    };
    let start = match header.first() {
        Some(first) if is_punct(first, '<') => {
            depths.iter().position(|&depth| depth == 0).map_or(0, |at| at + 1)
        }
        _ => 0,
    };
    let end = outside(start, "where").unwrap_or(header.len());
    let split = outside(start, "for").filter(|&at| at < end);
    let type_start = split.map_or(start, |at| at + 1);
    let text = |tokens: &[TokenTree]| scanner.source.excerpt(scanner.span(tokens));

    let self_type = text(&header[type_start..end]);
    let is_path = matches!(header.get(type_start), Some(TokenTree::Ident(_)));
    let last_name = (type_start..end).rev().find_map(|at| match &header[at] {
        TokenTree::Ident(name) if name == crate::build::REPETITION => None,
        TokenTree::Ident(name) if depths[at] == 0 && is_path && !self_type.contains('+') => {
            Some(of_ident(name))
        }
        _ => None,
    });
    let long_name = match split {
        Some(at) => format!("<{self_type} as {}>", text(&header[start..at])),
        None => self_type.clone(),
    };
    (last_name.unwrap_or_else(|| format!("<{self_type}>")), long_name)
}
