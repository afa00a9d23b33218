//! Puts a file's inserts into the compiler's tokens, which keep their spans.

use crate::file::File;
use crate::item;
use crate::output::Output;
use cfgmark_flow::rewrite::{self, FRAME, Insert, Part};
use cfgmark_flow::{Unit, tests_listed_fingerprint};
use proc_macro::{Delimiter, Group, Span, TokenStream, TokenTree};

/// Returns nothing if the item is already traced, or is not what the file holds.
pub fn trace(tokens: TokenStream) -> Option<TokenStream> {
    let top = item::top_level(tokens.clone());
    let file = File::around(top[item::keyword(&top)?.0].span())?;
    let mut units = Vec::new();
    find_units(&file, tokens.clone(), &mut units)?;

    let tests = list_tests(&file, &units);
    let mut inserts: Vec<&Insert> =
        units.iter().flat_map(|unit| &unit.inserts).chain(&tests).collect();
    inserts.sort_by_key(|insert| std::cmp::Reverse((insert.offset, insert.turn)));
    let mut splicer = Splicer { file: &file, units, inserts, inside: None };
    let traced = splicer.stream(tokens, None)?;
    splicer.inserts.is_empty().then_some(traced)
}

/// Collects the units whose names are among `tokens`.
fn find_units<'f>(file: &'f File, tokens: TokenStream, units: &mut Vec<&'f Unit>) -> Option<()> {
    let mut keyword: Option<Span> = None;
    for token in tokens {
        if let Some(keyword) = keyword.take() {
            let name = file.offset(token.span());
            // The name in a template can come from the macro's caller, but the keyword cannot.
            let next = file.offset(keyword.end()).map(|end| file.source.next_token(end));
            let wanted = |unit: &&Unit| {
                let start = Some(unit.anchor.start);
                (start == name || (unit.marks.template && start == next))
                    && (unit.marks.annotated || !unit.marks.test_code)
            };
            let new = |unit: &&Unit| !units.iter().any(|known| known.anchor == unit.anchor);
            let found = file.outline.units.iter().find(wanted).filter(new);
            units.extend(found);
        }
        match token {
            TokenTree::Group(group) => find_units(file, group.stream(), units)?,
            TokenTree::Ident(word) => match &*word.to_string() {
                FRAME => return None,
                "fn" | "const" | "static" | "mut" => keyword = Some(word.span()),
                _ => {}
            },
            _ => {}
        }
    }
    Some(())
}

/// The file's first traced function also lists its tests, so that an edited one can be told.
fn list_tests(file: &File, units: &[&Unit]) -> Option<Insert> {
    let is_function =
        |unit: &Unit| file.outline.functions[unit.functions.start].head == unit.anchor;
    let usable = |unit: &&Unit| {
        unit.marks.annotated
            && !unit.marks.template
            && is_function(unit)
            && !unit.inserts.is_empty()
    };
    let first = file
        .outline
        .units
        .iter()
        .find(usable)
        .filter(|first| units.iter().any(|unit| unit.anchor == first.anchor))?;
    let tests = file.outline.tests.iter().flat_map(|test| {
        std::iter::once(test.id).chain((!test.intents.is_empty()).then(|| test.intents_id()))
    });
    let ids: Vec<String> =
        tests.chain([tests_listed_fingerprint(file.id)]).map(|id| id.bits().to_string()).collect();
    Some(Insert {
        offset: first.body.start,
        turn: 0,
        parts: vec![Part::Code(rewrite::catalog_entry(&ids))],
    })
}

struct Splicer<'f> {
    file: &'f File,
    units: Vec<&'f Unit>,
    /// Those not yet placed, the next one last.
    inserts: Vec<&'f Insert>,
    /// The outermost body that has begun.
    inside: Option<cfgmark_flow::Span>,
}

impl Splicer<'_> {
    /// Other attributes may have wrapped a body in code of their own. So a body begins at its
    /// first token that is really the user's, and ends with the group that holds that token.
    fn stream(&mut self, tokens: TokenStream, group: Option<&Group>) -> Option<TokenStream> {
        let mut output = Output::new(group.map_or(Span::call_site(), Group::span));
        let outer = self.inside;
        let open =
            group.and_then(|group| self.locate(group.span_open(), opening(group.delimiter())?));
        if let Some(open) = open {
            let starts_blind =
                |unit: &&&Unit| unit.body.start == open.end && self.begins_unseen(unit);
            self.inside =
                self.inside.or(self.units.iter().find(starts_blind).map(|unit| unit.body));
            self.flush_past(open.end, &mut output)?;
        }
        for token in tokens {
            let place = self.place_of(&token);
            if let Some(place) = place {
                let holds =
                    |unit: &&&Unit| unit.body.start <= place.start && place.start < unit.body.end;
                self.inside = self.inside.or(self.units.iter().find(holds).map(|unit| unit.body));
                self.flush(place.start, &mut output)?;
            }
            if place.is_some() {
                output.note_users(&token);
            }
            output.push(match token {
                TokenTree::Group(old) => {
                    let before = self.inserts.len();
                    let stream = self.stream(old.stream(), Some(&old))?;
                    let mut new = Group::new(old.delimiter(), stream);
                    new.set_span(old.span());
                    if self.inserts.len() == before { old.into() } else { new.into() }
                }
                other => other,
            });
            if let Some(place) = place {
                self.flush_past(place.end, &mut output)?;
            }
        }
        if let (None, Some(body)) = (outer, self.inside) {
            self.flush(body.end, &mut output)?;
            self.inside = None;
        } else if let Some(close) =
            group.filter(|_| open.is_some()).and_then(|group| self.file.offset(group.span_close()))
        {
            self.flush(close, &mut output)?;
        }
        output.finish()
    }

    /// Whether a body has no first token of the user's: it is empty, or starts with a `$name`.
    fn begins_unseen(&self, unit: &Unit) -> bool {
        unit.marks.template || self.file.source.next_token(unit.body.start) >= unit.body.end
    }

    /// Where the token is in the file, if it is still what the user wrote there.
    fn place_of(&self, token: &TokenTree) -> Option<cfgmark_flow::Span> {
        match token {
            TokenTree::Group(group) => {
                let open = self.locate(group.span_open(), opening(group.delimiter())?)?;
                Some(open.to(cfgmark_flow::Span::at(self.file.offset(group.span_close())? + 1)))
            }
            // `#[async_trait]` renames `self` where it stands.
            TokenTree::Ident(word) if word.to_string() == "__self" => {
                self.locate(word.span(), "self")
            }
            TokenTree::Literal(literal) => {
                let text = literal.to_string();
                let first_line = self.locate(literal.span(), text.lines().next()?)?;
                Some(first_line.to(cfgmark_flow::Span::at(self.file.offset(literal.span().end())?)))
            }
            other => self.locate(other.span(), &other.to_string()),
        }
    }

    fn locate(&self, span: Span, text: &str) -> Option<cfgmark_flow::Span> {
        let start = self.file.offset(span)?;
        let found = cfgmark_flow::Span { start, end: start + text.len() };
        // A token that a macro's caller passed in lies outside the template.
        let in_reach = self.inside.is_none_or(|body| body.contains(found));
        (in_reach && self.file.source.text()[start..].starts_with(text)).then_some(found)
    }

    /// Places what goes before the next token in the file, in case that token has been replaced.
    fn flush_past(&mut self, offset: usize, output: &mut Output) -> Option<()> {
        self.flush(self.file.source.next_token(offset), output)
    }

    fn flush(&mut self, offset: usize, output: &mut Output) -> Option<()> {
        let Some(body) = self.inside else { return Some(()) };
        while let Some(insert) = self.inserts.pop_if(|insert| insert.offset <= offset.min(body.end))
        {
            // Between two things that a macro's caller passed in, the place cannot be found.
            let is_late = self.file.source.next_token(insert.offset) < offset.min(body.end);
            if is_late && self.units.iter().any(|unit| unit.marks.template && unit.body == body) {
                return None;
            }
            insert.parts.iter().try_for_each(|part| output.add(part))?;
        }
        Some(())
    }
}

fn opening(delimiter: Delimiter) -> Option<&'static str> {
    match delimiter {
        Delimiter::Parenthesis => Some("("),
        Delimiter::Brace => Some("{"),
        Delimiter::Bracket => Some("["),
        Delimiter::None => None,
    }
}
