//! What the standard macros read, and what any other may.

use super::*;
use crate::build::macros::{Known, Shapes, arguments, known, standard_name};
use proc_macro2::{TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};

impl Lowerer<'_> {
    pub(super) fn macro_call(&mut self, call: &syn::Macro) -> VariableId {
        let span = crate::build::macros::extent(self.source, call);
        let name =
            standard_name(call, &["std", "core", "alloc", "cfgmark_runtime"], self.local_macros);
        let name = name.unwrap_or_default();
        let parsed =
            (|input: ParseStream| arguments(input, usize::MAX)).parse2(call.tokens.clone());
        let value = match (&*name, known(&name), parsed.as_deref()) {
            ("label", ..) | (_, Some(Known::Inert), _) => self.temporary(span),
            ("matches", ..) => self.matches(call, span),
            ("vec", _, Ok(elements)) if !has_semicolon(call) => {
                self.build(Some("Vec".into()), elements, span)
            }
            ("vec", _, Ok(parts)) => self.made_of(parts, "Vec", span),
            ("dbg", _, Ok([only])) => self.value(only),
            ("write" | "writeln", _, Ok([target, message @ ..])) => {
                let callee =
                    Callee::Method { receiver: self.place(target), name: "write_fmt".into() };
                let text = self.message(message, span);
                self.call_at_end(callee, vec![text], span)
            }
            (_, Some(Known::Exits(_)), Ok(message)) => {
                let branches = message.iter().any(|it| Shapes::of(it).hides_code());
                let sight = if branches { Sight::Unseen } else { Sight::Sure };
                self.deciding(None, |it| it.seen_as(sight, |it| it.message(message, span)))
            }
            (_, Some(kind), Ok(all)) if name.contains("assert") => {
                let count = if name.ends_with("assert") { 1 } else { 2 };
                let (checked, message) = all.split_at(count.min(all.len()));
                let values = checked.iter().map(|it| self.value(it)).collect();
                self.finish(span);
                let sight =
                    if matches!(kind, Known::Perhaps) { Sight::Unseen } else { Sight::Built };
                self.seen_as(sight, |this| this.emit(Action::Check(values), span));
                self.seen_as(Sight::Unseen, |this| this.message(message, span));
                self.temporary(span)
            }
            (_, Some(_), Ok(message)) => {
                let text = self.message(message, span);
                self.data.variables[text].ty = Ty::named("String", []);
                text
            }
            (_, _, parsed) => self.opaque(call, parsed.ok(), span),
        };
        self.finish(span);
        value
    }

    fn made_of(&mut self, parts: &[Expr], ty: &str, span: Span) -> VariableId {
        let from = parts.iter().map(|part| self.value(part)).collect();
        self.finish(span);
        let value = self.make(span, |to| Action::Compute { to, from, method: None });
        self.data.variables[value].ty = Ty::named(ty, []);
        value
    }

    /// A format string and its arguments.
    fn message(&mut self, arguments: &[Expr], span: Span) -> VariableId {
        if arguments.is_empty() {
            return self.temporary(span);
        }
        let (mut from, mut given) = (Vec::new(), Vec::new());
        for argument in arguments {
            from.push(match argument {
                Expr::Assign(named) => {
                    given.push(self.source.excerpt(self.extent(&named.left)));
                    self.value(&named.right)
                }
                _ => self.value(argument),
            });
        }
        if let Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(format), .. }) = &arguments[0] {
            let (text, at) = (format.value(), self.span(format.span()));
            for name in captured_names(&text).filter(|name| !given.iter().any(|it| it == name)) {
                if let Some(variable) = self.resolve(name) {
                    let all = self.source.text();
                    let written = captured_names(&all[at.range()]).find(|&it| it == name);
                    let start = written.map(|it| it.as_ptr().addr() - all.as_ptr().addr());
                    let own = start.map_or(at, |start| Span { start, end: start + name.len() });
                    from.push(self.take(Place::of(variable), own));
                }
            }
        }
        // A macro that panics ends on no path.
        if let Some(&Some(end)) = self.now.anchors.ends.get(&span) {
            self.now.at = Some(end);
        }
        self.make(span, |to| Action::Compute { to, from, method: None })
    }

    fn matches(&mut self, call: &syn::Macro, span: Span) -> VariableId {
        let Ok((value, pattern, guard)) = matches_arguments(call) else {
            return self.opaque(call, None, span);
        };
        let value = self.value(&value);
        let mut from = vec![value];
        if let Some(guard) = guard {
            self.seen_as(Sight::Unseen, |this| {
                this.scoped(|this| {
                    this.bind(this.matching(&pattern, Place::of(value)));
                    from.push(this.value(&guard));
                })
            });
        }
        self.finish(span);
        let result = self.make(span, |to| Action::Compute { to, from, method: None });
        self.data.variables[result].ty = Ty::named("bool", []);
        result
    }

    fn opaque(&mut self, call: &syn::Macro, arguments: Option<&[Expr]>, span: Span) -> VariableId {
        self.finish(span);
        self.seen_as(Sight::Unseen, |this| {
            let (mut from, mut named) = (Vec::new(), this.named_by_macros.clone());
            named.retain(|&it| this.capture(it));
            for argument in arguments.unwrap_or_default() {
                match argument {
                    Expr::Path(_) | Expr::Lit(_) | Expr::Field(_) | Expr::Index(_) => {
                        named.extend(this.named_in(quote::ToTokens::to_token_stream(argument)))
                    }
                    _ => from.push(this.value(argument)),
                }
            }
            if arguments.is_none() {
                named.extend(this.named_in(call.tokens.clone()));
            }
            named.sort_unstable();
            named.dedup();
            this.make(span, |to| Action::Opaque { to, from, named })
        })
    }

    /// The variables whose names are among the tokens, or in braces in their strings.
    pub(super) fn named_in(&mut self, tokens: TokenStream) -> Vec<VariableId> {
        let (mut named, mut follows_dot) = (Vec::new(), false);
        for token in tokens {
            match &token {
                TokenTree::Group(group) => named.extend(self.named_in(group.stream())),
                TokenTree::Ident(name) if !follows_dot => {
                    named.extend(self.resolve(&Ty::name_of(name)))
                }
                TokenTree::Literal(text) => named
                    .extend(captured_names(&text.to_string()).filter_map(|it| self.resolve(it))),
                _ => {}
            }
            // The second dot of `..` comes before a value.
            follows_dot =
                matches!(&token, TokenTree::Punct(it) if it.as_char() == '.') && !follows_dot;
        }
        named
    }
}

/// The value, the pattern and the guard of `matches!`.
pub(crate) fn matches_arguments(call: &syn::Macro) -> syn::Result<(Expr, Pat, Option<Expr>)> {
    let parts = |input: ParseStream| {
        let (value, _): (Expr, syn::Token![,]) = (input.parse()?, input.parse()?);
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        let has_guard = input.parse::<Option<syn::Token![if]>>()?.is_some();
        let guard: Option<Expr> = has_guard.then(|| input.parse()).transpose()?;
        input.parse::<Option<syn::Token![,]>>()?;
        Ok((value, pattern, guard))
    };
    parts.parse2(call.tokens.clone())
}

fn has_semicolon(call: &syn::Macro) -> bool {
    call.tokens
        .clone()
        .into_iter()
        .any(|it| matches!(it, TokenTree::Punct(it) if it.as_char() == ';'))
}

/// The names in a format string, as in `{name:width$.precision$}`.
fn captured_names(format: &str) -> impl Iterator<Item = &str> {
    let mut rest = format;
    let specs = std::iter::from_fn(move || {
        loop {
            let after = rest.split_once('{')?.1;
            match after.strip_prefix('{') {
                Some(escaped) => rest = escaped,
                None => {
                    let (spec, later) = after.split_once('}')?;
                    rest = later;
                    return Some(spec);
                }
            }
        }
    });
    let names = specs.flat_map(|spec| {
        let (argument, style) = spec.split_once(':').unwrap_or((spec, ""));
        let counts = style.split_inclusive('$').filter_map(|it| it.strip_suffix('$'));
        let counts = counts.filter_map(|it| it.rsplit(|it| !crate::is_in_word(it)).next());
        counts.map(|it| it.trim_start_matches('0')).chain([argument.trim()])
    });
    names.filter(|name| name.starts_with(|it: char| it.is_alphabetic() || it == '_'))
}

#[test]
fn a_format_string_names_its_values_widths_and_precisions() {
    let names: Vec<_> =
        captured_names("{{no}} {} {0} {a} {b:?} {c:>0w$.p$} {:1$} {{{d}}}").collect();
    assert_eq!(names, ["a", "b", "w", "p", "c", "d"]);
}
