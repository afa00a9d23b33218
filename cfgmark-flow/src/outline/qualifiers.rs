//! Macros that match `… fn $($rest:tt)*`, and choose only what comes before the `fn`.

use super::attrs::{is_punct, is_word};
use super::wrappers::{fragment, mentions, repetition, tokens_of};
use crate::build::tokens_hold_code;
use proc_macro2::TokenTree;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Qualifiers {
    /// The probes of a `const fn` suit its plain twin too, but not the other way round.
    may_be_const: bool,
}

impl Qualifiers {
    pub fn of(matcher: &[TokenTree], mut template: &[TokenTree]) -> Option<Qualifiers> {
        let keyword = matcher.iter().position(|token| is_word(token, "fn"))?;
        let (inner, []) = repetition(&matcher[keyword + 1..])? else { return None };
        let (name, []) = fragment(&inner, "tt")? else { return None };
        let (names, mut may_be_const) = ([name], false);
        while let [token, after @ ..] = template {
            may_be_const |= is_word(token, "const");
            template = match (token, repetition(after)) {
                (_, Some((inner, after)))
                    if is_word(token, "fn") && inner.len() == 2 && mentions(&inner, &names) =>
                {
                    after
                }
                (TokenTree::Group(inner), _) if mentions(&tokens_of(inner), &names) => return None,
                _ => after,
            };
        }
        Some(Qualifiers { may_be_const })
    }

    /// The function in a call's arguments, without any settings before it that end in a `;`.
    pub fn function(self, arguments: &[TokenTree]) -> Option<&[TokenTree]> {
        let keyword = arguments.iter().position(|token| is_word(token, "fn"))?;
        let settings_end = arguments[..keyword].iter().rposition(|token| is_punct(token, ';'));
        let start = settings_end.map_or(0, |semicolon| semicolon + 1);
        let is_const = arguments[start..keyword].iter().any(|token| is_word(token, "const"));
        let hides_code = tokens_hold_code(arguments[..start].iter().cloned().collect());
        (is_const == self.may_be_const && !hides_code).then_some(&arguments[start..])
    }
}
