//! Builds the tokens of one group from the user's tokens and the parts of inserts.

use crate::item::code;
use cfgmark_flow::rewrite::{self, HELPERS, Part};
use proc_macro::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use std::ops::Range;

pub const RUNTIME: &str = "::cfgmark_runtime::__private";

pub struct Output {
    tokens: Vec<TokenTree>,
    /// Inserted groups that are not yet closed.
    open: Vec<Open>,
    /// The user's latest token.
    latest: Span,
    /// The part of `tokens` that holds inserted statements with nothing after them yet.
    waiting: Range<usize>,
}

struct Open {
    part: Part,
    /// Where its tokens start in [`Output::tokens`].
    start: usize,
    /// The user's first token in it.
    first: Option<Span>,
}

impl Output {
    pub fn new(group: Span) -> Output {
        Output { tokens: Vec::new(), open: Vec::new(), latest: group, waiting: 0..0 }
    }

    pub fn push(&mut self, token: TokenTree) {
        self.tokens.push(token);
    }

    /// Notes a token of the user's, whose span the wrappers around it will borrow.
    pub fn note_users(&mut self, token: &TokenTree) {
        self.latest = token.span();
        for inserted in &mut self.tokens[std::mem::take(&mut self.waiting)] {
            inserted.set_span(inserted.span().located_at(self.latest));
        }
        for open in self.open.iter_mut().rev().take_while(|open| open.first.is_none()) {
            open.first = Some(self.latest);
        }
    }

    /// Returns nothing if the part closes a group that is not open here.
    pub fn add(&mut self, part: &Part) -> Option<()> {
        match part {
            Part::Code(text) => self.tokens.extend(code(&text.replace(rewrite::RUNTIME, RUNTIME))),
            Part::Statements(text) => {
                let start = self.tokens.len();
                self.tokens.extend(code(text));
                self.waiting = start..self.tokens.len();
            }
            Part::Label => {
                for mut token in code(&format!("'{}", rewrite::FRAME)) {
                    token.set_span(self.latest);
                    self.push(token);
                }
            }
            Part::Imports => {
                let names = HELPERS.map(|helper| format!("{helper} as {}", short_name(helper)));
                self.tokens.extend(code(&format!("use {RUNTIME}::{{{}}};", names.join(","))));
            }
            Part::OpenCall(_) | Part::OpenBrace | Part::OpenParen => {
                self.open.push(Open { part: part.clone(), start: self.tokens.len(), first: None });
            }
            Part::CloseParen | Part::CloseBrace => {
                let Open { part, start, first } = self.open.pop()?;
                self.waiting = 0..0;
                let delimiter =
                    if part == Part::OpenBrace { Delimiter::Brace } else { Delimiter::Parenthesis };
                let mut group = Group::new(delimiter, self.tokens.drain(start..).collect());
                if part != Part::OpenParen {
                    group.set_span(self.latest);
                }
                if let Part::OpenCall(helper) = part {
                    self.push(Ident::new(&short_name(helper), first.unwrap_or(self.latest)).into());
                }
                self.push(group.into());
            }
        }
        Some(())
    }

    pub fn finish(self) -> Option<TokenStream> {
        self.open.is_empty().then(|| self.tokens.into_iter().collect())
    }
}

/// A full path with the user's span would resolve differently in the 2015 edition.
fn short_name(helper: &str) -> String {
    format!("{}_{helper}", rewrite::FRAME)
}
