//! Patterns as trees of tests, which can be written out again with some of the tests left out.

mod feasible;

pub use feasible::can_fail_at;

use crate::{Source, Span, words_in};
use syn::Pat;
use syn::spanned::Spanned;

/// Names that are keywords in the edition that generated code is read in, and not in all.
const LATE_KEYWORDS: [&str; 5] = ["async", "await", "dyn", "gen", "try"];

pub struct Node {
    pub span: Span,
    pub kind: Kind,
    /// Its text before, between and after its children, with no binding in it.
    text: Vec<String>,
    /// Each with the name of its field or position.
    children: Vec<(String, Node)>,
}

#[derive(PartialEq, Eq)]
pub enum Kind {
    /// It matches whatever its children do.
    Plain,
    /// A variant, a constant or a literal. Two with different names never both match.
    Named {
        name: String,
        is_variant: bool,
    },
    /// A range, which may overlap others.
    Range,
    /// It may be an array's, which cannot fail.
    Slice,
    Alternatives,
}

impl Node {
    pub fn any() -> Node {
        Node {
            span: Span::default(),
            kind: Kind::Plain,
            text: vec!["_".to_owned()],
            children: Vec::new(),
        }
    }

    /// Nothing if a copy of the pattern might not mean the same.
    pub fn read(source: &Source, pattern: &Pat) -> Option<Node> {
        let written = &source.text()[source.span(pattern.span()).range()];
        let is_odd = written.contains(['$', '#']) && !written.contains(['\'', '"'])
            || words_in(written).any(|it| LATE_KEYWORDS.contains(&it));
        Node::of(source, pattern).filter(|_| !is_odd)
    }

    fn of(source: &Source, pattern: &Pat) -> Option<Node> {
        let span = source.span(pattern.span());
        let node =
            |kind, open: String, children: Vec<(String, &Pat)>, between: &str, close: &str| {
                let mut text = vec![open];
                text.extend(children.iter().skip(1).map(|_| between.to_owned()));
                if children.is_empty() {
                    text[0] += close
                } else {
                    text.push(close.to_owned())
                }
                let children =
                    children.into_iter().map(|(field, it)| Some((field, Node::of(source, it)?)));
                Some(Node { span, kind, text, children: children.collect::<Option<_>>()? })
            };
        let leaf = |kind, text: String| node(kind, text, Vec::new(), "", "");
        let path = |path: &syn::Path, qself: &Option<syn::QSelf>| {
            let name = path.segments.last()?.ident.to_string();
            let parent = path.segments.iter().nth_back(1).map(|it| it.ident.to_string());
            let is_variant = parent.is_some_and(|it| it.starts_with(char::is_uppercase))
                || ["Some", "Ok", "Err"].contains(&&*name);
            // A leading `::` has another meaning in the 2015 edition.
            let is_plain = path.leading_colon.is_none()
                && qself.is_none()
                && !path.segments.iter().any(|it| crate::is_metavariable(&it.ident));
            is_plain.then(|| {
                (Kind::Named { name, is_variant }, source.excerpt(source.span(path.span())))
            })
        };
        match pattern {
            Pat::Wild(_) => leaf(Kind::Plain, "_".to_owned()),
            Pat::Rest(_) => leaf(Kind::Plain, "..".to_owned()),
            Pat::Ident(it) if crate::is_metavariable(&it.ident) => None,
            Pat::Ident(it) => match (&it.subpat, it.ident.to_string()) {
                (Some((_, inner)), _) => Node::of(source, inner),
                (None, name) if name.starts_with(char::is_uppercase) => leaf(Kind::Named { name: name.clone(), is_variant: true }, name),
                (None, _) => leaf(Kind::Plain, "_".to_owned()),
            },
            Pat::Lit(_) if source.text()[span.range()].contains('\n') => None,
            Pat::Lit(_) => leaf(Kind::Named { name: source.excerpt(span), is_variant: true }, source.excerpt(span)),
            Pat::Range(_) => leaf(Kind::Range, source.excerpt(span).replace("...", "..=")),
            Pat::Path(it) => path(&it.path, &it.qself).and_then(|(kind, text)| match kind {
                Kind::Named { name, .. } => leaf(Kind::Named { name, is_variant: true }, text),
                _ => None,
            }),
            Pat::Paren(it) => node(Kind::Plain, "(".to_owned(), vec![(String::new(), &it.pat)], "", ")"),
            Pat::Reference(it) => {
                let open = if it.mutability.is_some() { "&mut " } else { "&" };
                node(Kind::Plain, open.to_owned(), vec![(String::new(), &it.pat)], "", "")
            }
            Pat::Tuple(it) => node(Kind::Plain, "(".to_owned(), positions(&it.elems), ",", if it.elems.len() == 1 { ",)" } else { ")" }),
            Pat::Slice(it) => node(Kind::Slice, "[".to_owned(), positions(&it.elems), ",", "]"),
            Pat::TupleStruct(it) => path(&it.path, &it.qself).and_then(|(kind, text)| node(kind, text + "(", positions(&it.elems), ",", ")")),
            Pat::Struct(it) if it.fields.iter().any(|field| !field.attrs.is_empty()) => None,
            Pat::Struct(it) => {
                let (kind, text) = path(&it.path, &it.qself)?;
                let fields = it.fields.iter().map(|field| (source.excerpt(source.span(field.member.span())), &*field.pat));
                let mut own = node(kind, text + "{", fields.collect(), ",", if it.fields.is_empty() { "..}" } else { ",..}" })?;
                own.text.iter_mut().zip(&own.children).for_each(|(text, (field, _))| *text += &format!("{field}: "));
                Some(own)
            }
            // A name that is one whole alternative is a constant, whatever its case.
            Pat::Or(it) if it.cases.iter().any(|case| matches!(Node::of(source, case), Some(Node { kind: Kind::Plain, children, .. }) if children.is_empty())) => None,
            Pat::Or(it) => node(Kind::Alternatives, "(".to_owned(), it.cases.iter().map(|it| (String::new(), it)).collect(), "|", ")"),
            _ => None,
        }
    }

    /// The parts that can fail, in the order that they are written. An or-pattern is one part.
    pub fn parts(&self) -> Vec<&Node> {
        let inside = self
            .children
            .iter()
            .filter(|_| self.kind != Kind::Alternatives)
            .flat_map(|it| it.1.parts());
        Some(self).filter(|it| it.kind != Kind::Plain).into_iter().chain(inside).collect()
    }

    /// Every alternative of every or-pattern in it.
    pub fn alternatives(&self) -> Vec<&Node> {
        let own = |child| Some(child).filter(|_| self.kind == Kind::Alternatives);
        self.children
            .iter()
            .flat_map(|(_, child)| own(child).into_iter().chain(child.alternatives()))
            .collect()
    }

    /// The pattern with `_` for all but its first `parts`.
    pub fn up_to(&self, parts: &mut usize) -> String {
        if self.kind != Kind::Plain {
            let Some(left) = parts.checked_sub(1) else { return "_".to_owned() };
            *parts = left;
        }
        match self.kind {
            Kind::Alternatives => self.through(Span::default()),
            _ => self.write(|child| child.up_to(parts)),
        }
    }

    /// The pattern with no choice on the way to the alternative at `span`.
    pub fn through(&self, span: Span) -> String {
        let chosen = self
            .children
            .iter()
            .find(|it| self.kind == Kind::Alternatives && it.1.span.contains(span));
        chosen.map_or_else(
            || self.write(|child| child.through(span)),
            |it| format!("({})", it.1.through(span)),
        )
    }

    fn write(&self, mut child: impl FnMut(&Node) -> String) -> String {
        let rest =
            self.children.iter().zip(&self.text[1..]).map(|((_, it), after)| child(it) + after);
        rest.fold(self.text[0].clone(), |all, more| all + &more)
    }
}

/// Those after a `..` count from the end.
fn positions<P>(elements: &syn::punctuated::Punctuated<Pat, P>) -> Vec<(String, &Pat)> {
    let is_rest = |it: &Pat| {
        matches!(it, Pat::Rest(_))
            || matches!(it, Pat::Ident(name) if name.subpat.as_ref().is_some_and(|it| matches!(*it.1, Pat::Rest(_))))
    };
    let rest = elements.iter().position(is_rest).unwrap_or(elements.len());
    let name =
        |at: usize| if at > rest { format!("-{}", elements.len() - at) } else { at.to_string() };
    elements.iter().enumerate().map(|(at, it)| (name(at), it)).collect()
}
