//! Tells which parts of a file are in a module that holds `unsafe` code.

use super::attrs::{is_punct, is_word};
use crate::{Source, Span};
use proc_macro2::{TokenStream, TokenTree};

/// The file and each of its inline modules, with whether it has `unsafe` code of its own.
pub struct Safety(Vec<(Span, bool)>);

impl Safety {
    /// `source` must have been outlined, which shows that it is not nested too deep.
    pub fn of(source: &Source) -> Safety {
        let mut safety = Safety(vec![(Span { start: 0, end: source.text().len() }, false)]);
        if let Some(tokens) =
            source.text().contains("unsafe").then(|| source.tokens().ok()).flatten()
        {
            safety.search(source, tokens, 0);
        }
        safety
    }

    fn search(&mut self, source: &Source, tokens: TokenStream, module: usize) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            match (token, &tokens[..index]) {
                (TokenTree::Group(_), [.., hash]) if is_punct(hash, '#') => {}
                (TokenTree::Group(body), [.., keyword, _]) if is_word(keyword, "mod") => {
                    self.0.push((source.span(body.span()), false));
                    self.search(source, body.stream(), self.0.len() - 1);
                }
                (TokenTree::Group(group), _) => self.search(source, group.stream(), module),
                _ => self.0[module].1 |= is_word(token, "unsafe"),
            }
        }
    }

    pub fn has_unsafe_beside(&self, code: Span) -> bool {
        self.0.iter().rfind(|(module, _)| module.contains(code)).is_some_and(|it| it.1)
    }
}

#[test]
fn unsafe_code_counts_for_its_own_module_alone() {
    let code = "fn top() {} #[unsafe(no_mangle)] fn named() { \"unsafe\"; } \
                mod a { fn beside() {} fn f() { unsafe {} } mod b { fn below() {} } }";
    let safety = Safety::of(&Source::new(code.to_owned()));
    let is_unsafe = |name| safety.has_unsafe_beside(Span::at(code.find(name).unwrap()));
    assert_eq!(["top", "named", "beside", "below"].map(is_unsafe), [false, false, true, false]);
}
