//! How one expression or pattern is worded, which is what its operation leaves out.

use crate::{Source, Span};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Expr, Lit, Pat, Token};

/// Each operation in a chain would otherwise parse all the chain before it.
const LONGEST_READ: usize = 2_000;

/// The outermost form of an expression, without its operands.
#[derive(Clone, Debug)]
pub enum Phrase {
    Integer {
        value: i128,
        has_suffix: bool,
    },
    /// Any other literal, a path, or `()`.
    Atom,
    Unary(char),
    /// With its operator, which for `+=` is `+`.
    Binary(String),
    /// With its type.
    Cast(String),
    /// With its length.
    Repeat(String),
    Range {
        has_start: bool,
        is_inclusive: bool,
    },
    /// With the function's path or the method's name, and any type arguments.
    Call(String),
    Struct(String),
    Matches {
        pattern: Pattern,
        guard: Option<Span>,
    },
    Macro,
    Other,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub span: Span,
    /// With `_` for each name that it binds.
    pub text: String,
    /// Whatever matches it has one of these at the top. Constants and tuples do not tell.
    pub heads: Option<Vec<Head>>,
    /// Whatever has one of those heads matches it. With no heads, everything does.
    pub is_shallow: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Head {
    Variant(String),
    /// The integers, bytes or characters from one to the other.
    Between(i128, i128),
}

/// A piece of source that is parsed alone.
struct Piece<'a> {
    source: &'a Source,
    span: Span,
}

impl Phrase {
    pub fn read(source: &Source, span: Span) -> Phrase {
        let piece = Piece { source, span };
        piece.parse(|input| input.parse()).map_or(Phrase::Other, |expr| piece.phrase(&expr))
    }
}

impl Pattern {
    pub fn read(source: &Source, span: Span) -> Option<Pattern> {
        let piece = Piece { source, span };
        Some(piece.pattern(&piece.parse(Pat::parse_multi_with_leading_vert)?))
    }

    /// The pattern of the `let` at `span`.
    pub fn of_let(source: &Source, span: Span) -> Option<Pattern> {
        let piece = Piece { source, span };
        let pattern = piece.parse_any_length(|input| {
            input.parse::<Token![let]>()?;
            let pattern = Pat::parse_multi_with_leading_vert(input)?;
            input.parse::<proc_macro2::TokenStream>()?;
            Ok(pattern)
        });
        Some(piece.pattern(&pattern?))
    }
}

impl Head {
    /// Whether no value has a head from both lists.
    pub fn are_apart(some: &[Head], others: &[Head]) -> bool {
        let is_apart = |a: &Head, b: &Head| match (a, b) {
            (Head::Variant(a), Head::Variant(b)) => a != b,
            (Head::Between(a, b), Head::Between(c, d)) => b < c || d < a,
            _ => false,
        };
        some.iter().all(|a| others.iter().all(|b| is_apart(a, b)))
    }
}

impl Piece<'_> {
    fn parse<T>(&self, parser: impl FnOnce(ParseStream) -> syn::Result<T>) -> Option<T> {
        (self.span.range().len() <= LONGEST_READ).then(|| self.parse_any_length(parser))?
    }

    fn parse_any_length<T>(&self, parser: impl FnOnce(ParseStream) -> syn::Result<T>) -> Option<T> {
        // A template's `$name` must parse, and keep its length.
        parser.parse_str(&self.source.text()[self.span.range()].replace('$', "x")).ok()
    }

    fn span_of(&self, part: &impl Spanned) -> Span {
        let range = part.span().byte_range();
        Span { start: self.span.start + range.start, end: self.span.start + range.end }
    }

    fn text(&self, part: &impl Spanned) -> String {
        self.source.excerpt(self.span_of(part))
    }

    fn phrase(&self, expr: &Expr) -> Phrase {
        match expr {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(it), .. }) if !it.suffix().starts_with('f') => {
                let has_suffix = !it.suffix().is_empty();
                it.base10_parse()
                    .map_or(Phrase::Atom, |value| Phrase::Integer { value, has_suffix })
            }
            Expr::Lit(syn::ExprLit { lit: Lit::Byte(it), .. }) => {
                Phrase::Integer { value: it.value().into(), has_suffix: true }
            }
            Expr::Lit(_) | Expr::Path(_) => Phrase::Atom,
            Expr::Tuple(e) if e.elems.is_empty() => Phrase::Atom,
            Expr::Unary(e) => self.text(&e.op).chars().next().map_or(Phrase::Other, Phrase::Unary),
            Expr::Binary(e) => {
                let mut operator = self.text(&e.op);
                if !["==", "!=", "<=", ">="].contains(&&*operator) {
                    operator.retain(|it| it != '=');
                }
                Phrase::Binary(operator)
            }
            Expr::Cast(e) => Phrase::Cast(self.text(&e.ty)),
            Expr::Repeat(e) => Phrase::Repeat(self.text(&e.len)),
            Expr::Range(e) => Phrase::Range {
                has_start: e.start.is_some(),
                is_inclusive: matches!(e.limits, syn::RangeLimits::Closed(_)),
            },
            Expr::Call(e) => Phrase::Call(self.text(&e.func)),
            Expr::MethodCall(e) => {
                let types = e.turbofish.as_ref().map(|it| self.text(it));
                Phrase::Call(self.text(&e.method) + &types.unwrap_or_default())
            }
            Expr::Struct(e) => Phrase::Struct(self.text(&e.path)),
            Expr::Macro(e) => self.matches(&e.mac).unwrap_or(Phrase::Macro),
            _ => Phrase::Other,
        }
    }

    fn matches(&self, call: &syn::Macro) -> Option<Phrase> {
        call.path.segments.last().filter(|it| it.ident == "matches")?;
        let (_, pattern, guard) = crate::build::matches_arguments(call).ok()?;
        let guard = guard.map(|it| self.span_of(&it));
        Some(Phrase::Matches { pattern: self.pattern(&pattern), guard })
    }

    fn pattern(&self, pattern: &Pat) -> Pattern {
        let mut blanks = Blanks { piece: self, edits: Vec::new() };
        blanks.visit_pat(pattern);
        let (whole, all) = (self.span_of(pattern), self.source.text());
        let (mut text, mut at) = (String::new(), whole.start);
        for (span, new) in blanks.edits {
            text.extend([&all[at..span.start], &new]);
            at = span.end;
        }
        let blanked = Source::new(text + &all[at..whole.end]);
        let text = blanked.excerpt(Span { start: 0, end: blanked.text().len() });
        let text = text.trim_start_matches(['|', ' ']).to_owned();
        let (heads, is_shallow) = self.heads(pattern);
        Pattern { span: whole, text, heads, is_shallow }
    }

    fn heads(&self, pattern: &Pat) -> (Option<Vec<Head>>, bool) {
        let is_open = |it: &Pat| matches!(self.heads(it), (None, true));
        let variant = |name: &syn::Ident, is_shallow| {
            // A name in capitals may be a constant, which can equal anything.
            let name =
                Some(name.to_string()).filter(|it| it.contains(char::is_lowercase) && it != "Self");
            name.map_or((None, false), |it| (Some(vec![Head::Variant(it)]), is_shallow))
        };
        let last = |path: &syn::Path| path.segments[path.segments.len() - 1].ident.clone();
        let between = |ends: Option<(i128, i128)>| {
            (ends.map(|(low, high)| vec![Head::Between(low, high)]), ends.is_some())
        };
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => (None, true),
            Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) => self.heads(inner),
            Pat::Ident(it) if self.binds(it) => (None, true),
            Pat::Ident(it) if self.text(it).starts_with('$') => (None, false),
            Pat::Ident(it) => variant(&it.ident, true),
            Pat::Path(it) if !self.text(it).contains('$') => variant(&last(&it.path), true),
            Pat::TupleStruct(it) => variant(&last(&it.path), it.elems.iter().all(is_open)),
            Pat::Struct(it) => {
                variant(&last(&it.path), it.fields.iter().all(|it| is_open(&it.pat)))
            }
            Pat::Paren(it) => self.heads(&it.pat),
            Pat::Reference(it) => self.heads(&it.pat),
            Pat::Tuple(it) => (None, it.elems.iter().all(is_open)),
            Pat::Lit(it) => between(number(&it.lit).map(|it| (it, it))),
            Pat::Range(it) => {
                let end = |end: &Option<Box<Expr>>, open| match end.as_deref() {
                    Some(Expr::Lit(it)) => number(&it.lit),
                    Some(_) => None,
                    None => Some(open),
                };
                let is_short =
                    it.end.is_some() && matches!(it.limits, syn::RangeLimits::HalfOpen(_));
                let high = end(&it.end, i128::MAX).map(|it| it.saturating_sub(is_short.into()));
                between(end(&it.start, i128::MIN).zip(high))
            }
            Pat::Or(it) => {
                let (heads, are_shallow): (Vec<_>, Vec<_>) =
                    it.cases.iter().map(|it| self.heads(it)).unzip();
                let heads: Option<Vec<_>> = heads.into_iter().collect();
                let is_shallow = heads.is_some() && !are_shallow.contains(&false);
                (heads.map(|it| it.concat()), is_shallow)
            }
            _ => (None, false),
        }
    }

    fn binds(&self, name: &syn::PatIdent) -> bool {
        crate::build::binds_name(name) && !self.text(name).starts_with('$')
    }
}

fn number(literal: &Lit) -> Option<i128> {
    match literal {
        Lit::Int(it) => it.base10_parse().ok(),
        Lit::Byte(it) => Some(it.value().into()),
        Lit::Char(it) => Some(u32::from(it.value()).into()),
        _ => None,
    }
}

/// What to replace, in order, so that a pattern binds nothing.
struct Blanks<'a> {
    piece: &'a Piece<'a>,
    edits: Vec<(Span, String)>,
}

impl Visit<'_> for Blanks<'_> {
    fn visit_pat_ident(&mut self, name: &syn::PatIdent) {
        let span = self.piece.span_of(name);
        if let Some((_, inner)) = &name.subpat {
            self.edits.push((Span { end: self.piece.span_of(inner).start, ..span }, String::new()));
            self.visit_pat(inner);
        } else if self.piece.binds(name) {
            self.edits.push((span, "_".to_owned()));
        }
    }

    fn visit_field_pat(&mut self, field: &syn::FieldPat) {
        if field.colon_token.is_some() {
            return self.visit_pat(&field.pat);
        }
        let blank = format!("{}: _", self.piece.text(&field.member));
        self.edits.push((self.piece.span_of(&field.pat), blank));
    }
}
