//! Measures how deep code goes where no brackets show it, as in `a + b + …` or `else if …`.
//!
//! Parsing such a chain takes stack in proportion, and the texts of its parts take memory by its
//! square. So it is measured on the tokens, before it is parsed.

use super::MAX_NESTING;
use super::attrs::{group, is_punct, is_word};
use super::items::Scanner;
use proc_macro2::{Delimiter, Spacing, TokenTree};

/// A function with a longer chain than this is refused.
pub const MAX_CHAIN: usize = 10_000;

/// Words that an operand follows.
const LEADING: [&str; 10] =
    ["async", "break", "if", "in", "match", "move", "mut", "return", "static", "while"];

/// The tokens of one expression, type or pattern up to some place, and of those around it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Chain {
    pub tokens: usize,
    closures: usize,
}

impl Chain {
    /// The longest anywhere in `tokens`, whose brackets must be within [`MAX_NESTING`].
    pub fn longest(tokens: &[TokenTree]) -> Chain {
        let (mut longest, mut now) = (Chain::default(), Chain::default());
        // A comma between a closure's bars or a type's angles ends nothing.
        let (mut in_bars, mut angles) = (false, 0_usize);
        for (index, token) in tokens.iter().enumerate() {
            let (before, after) = (&tokens[..index], tokens.get(index + 1));
            if starts_afresh(before, token) {
                (now, in_bars, angles) = (Chain::default(), false, 0);
            }
            now.tokens += 1;
            let mut inner = Chain::default();
            match token {
                TokenTree::Group(it) => inner = Chain::longest(&Vec::from_iter(it.stream())),
                TokenTree::Punct(sign) => match sign.as_char() {
                    ',' if !in_bars && angles == 0 => now = Chain::default(),
                    '|' if in_bars => in_bars = false,
                    '|' if wants_operand(before) => {
                        (in_bars, now.closures) = (true, now.closures + 1)
                    }
                    '<' if opens_angle(before, after) => angles += 1,
                    '>' if !ends_in(before, '-') => angles = angles.saturating_sub(1),
                    _ => {}
                },
                _ => {}
            }
            longest.tokens = longest.tokens.max(now.tokens + inner.tokens);
            longest.closures = longest.closures.max(now.closures + inner.closures);
        }
        longest
    }
}

impl Scanner<'_> {
    /// Why these tokens are not to be parsed, if they are not.
    pub(super) fn too_deep(&self, tokens: &[TokenTree]) -> Option<String> {
        // Nearly all code is too short to need measuring.
        let text = self.source.text().as_bytes().get(self.span(tokens).range()).unwrap_or_default();
        let bars = text.iter().filter(|&&byte| byte == b'|').count();
        let chain =
            (text.len() > MAX_CHAIN || bars > MAX_NESTING).then(|| Chain::longest(tokens))?;
        if chain.tokens > MAX_CHAIN {
            return Some(format!("one expression in it runs on for more than {MAX_CHAIN} tokens"));
        }
        (chain.closures > MAX_NESTING)
            .then(|| format!("its closures are nested more than {MAX_NESTING} deep"))
    }
}

/// Whether `token` begins a statement, an item, an attribute, an arm or the body of an arm.
fn starts_afresh(before: &[TokenTree], token: &TokenTree) -> bool {
    let goes_on = match token {
        TokenTree::Punct(sign) => !"#'".contains(sign.as_char()),
        word => ["else", "as", "in"].iter().any(|it| is_word(word, it)),
    };
    match before {
        [.., last] if is_punct(last, ';') => true,
        [rest @ .., last] if is_punct(last, '>') => ends_in(rest, '='),
        [.., last] if group(last, Delimiter::Brace).is_some() => !goes_on,
        [.., last] if group(last, Delimiter::Bracket).is_some() => is_punct(token, '#'),
        _ => false,
    }
}

/// Whether the last of `tokens` is `sign`, joined to what follows.
fn ends_in(tokens: &[TokenTree], sign: char) -> bool {
    matches!(tokens.last(), Some(TokenTree::Punct(it)) if it.as_char() == sign && it.spacing() == Spacing::Joint)
}

fn wants_operand(before: &[TokenTree]) -> bool {
    match before {
        // This is the second bar of `a || b`.
        _ if ends_in(before, '|') => false,
        [.., TokenTree::Punct(sign)] => sign.as_char() != '?',
        [.., word] => LEADING.iter().any(|it| is_word(word, it)),
        [] => true,
    }
}

/// Shifts, `<=` and comparisons with a literal are left out, since a long table can be full of them.
fn opens_angle(before: &[TokenTree], after: Option<&TokenTree>) -> bool {
    let is_operator = |it: &TokenTree| {
        matches!(it, TokenTree::Literal(_)) || is_punct(it, '<') || is_punct(it, '=')
    };
    !ends_in(before, '<') && !after.is_some_and(is_operator)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the chain of `start` and then many of `part` is longer than that of a few.
    fn grows(start: &str, part: &str) -> bool {
        let [few, many] = [3, 30].map(|times| {
            let tokens: proc_macro2::TokenStream =
                (start.to_owned() + &part.repeat(times)).parse().unwrap();
            Chain::longest(&Vec::from_iter(tokens))
        });
        many != few
    }

    #[test]
    fn what_nests_is_a_chain() {
        let parts = [" + x", ".a()?", "!", " else if a {}", "|a, b| ", "A<u8, ", " as u8", "[0]"];
        parts.into_iter().for_each(|part| assert!(grows("", part), "{part}"));
        assert!(grows("x", " + if a {1} else {2}"));
    }

    #[test]
    fn what_stands_side_by_side_is_none() {
        let lists = ["1 << 3, ", "a | b, ", "a || b, ", "|a, b| a, ", "f::<A, B>(), ", "a < 1, "];
        let runs = ["f();", "if a {} ", "{} ", "/// Text.\n", "x if x < y => {} ", "fn f() {} "];
        lists.into_iter().chain(runs).for_each(|part| assert!(!grows("", part), "{part}"));
    }
}
