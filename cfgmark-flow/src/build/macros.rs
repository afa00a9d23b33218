//! Macro calls. The standard ones are known by name; any other may hide a jump.

use super::*;
use proc_macro2::{Delimiter, Spacing, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::visit::{self, Visit};

/// The macro that stands for a `$(…)*` in a template.
pub(crate) const REPETITION: &str = "__cfgmark_repetition";

/// What a standard macro does with its arguments.
#[derive(Clone, Copy)]
pub(super) enum Known {
    /// Evaluates this many, in order, and cannot show how they are written.
    Evaluates(usize),
    /// Evaluates the first, and can print its text.
    Quotes,
    /// May evaluate them or not.
    Perhaps,
    Exits(ExitKind),
    /// Runs no code of the caller's.
    Inert,
}

pub(super) fn known(name: &str) -> Option<Known> {
    Some(match name {
        "vec" | "format" | "format_args" | "print" | "println" | "eprint" | "eprintln"
        | "write" | "writeln" => Known::Evaluates(usize::MAX),
        "assert_eq" | "assert_ne" => Known::Evaluates(2),
        "matches" => Known::Evaluates(1),
        "assert" | "dbg" => Known::Quotes,
        "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => Known::Perhaps,
        "panic" | "todo" | "unimplemented" => Known::Exits(ExitKind::Panic),
        "unreachable" => Known::Exits(ExitKind::Unreachable),
        "cfg" | "column" | "compile_error" | "concat" | "env" | "file" | "include_bytes"
        | "include_str" | "line" | "module_path" | "option_env" | "stringify" | "offset_of" => {
            Known::Inert
        }
        _ => return None,
    })
}

impl Builder<'_, '_> {
    /// Handles `label!("name")`, and returns whether that is what `call` is.
    pub(super) fn label(&mut self, call: &syn::Macro) -> bool {
        let is_label = standard_name(call, &["cfgmark_runtime"], self.context.local_macros)
            .is_some_and(|name| name == "label");
        let Some(name) = is_label.then(|| call.parse_body::<syn::LitStr>().ok()).flatten() else {
            return false;
        };
        let label = self.flow.labels.push(name.value());
        self.event(Event::Label(label));
        self.code(Risk::None, self.span(name.span()));
        true
    }

    pub(super) fn macro_call(&mut self, call: &syn::Macro) {
        if self.label(call) {
            return;
        }
        let span = extent(self.context.source, call);
        let name = call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        let place = match &*name {
            REPETITION => "a repetition in a macro's template".to_owned(),
            _ => format!("the arguments of `{name}!`"),
        };
        let known = standard_name(call, &["std", "core", "alloc"], self.context.local_macros)
            .and_then(|name| known(&name));
        if let Some(Known::Inert) = known {
            return self.code(Risk::None, span);
        }
        // What follows the first argument of `matches!` is a pattern, and part of one condition.
        let wanted = if name == "matches" { 1 } else { usize::MAX };
        let arguments = (|input: ParseStream| arguments(input, wanted)).parse2(call.tokens.clone());
        let (Some(known), Ok(arguments)) = (known, &arguments) else {
            let branches = match arguments {
                Ok(arguments) => arguments.iter().any(|argument| Shapes::of(argument).hides_code()),
                Err(_) => tokens_hold_code(call.tokens.clone()),
            };
            if branches {
                self.unmeasured(span, &place);
            }
            return match known {
                Some(Known::Exits(kind)) => self.exit(kind, span),
                _ => self.may_leave(span),
            };
        };
        if name == "matches" {
            self.mark_matches(call, span);
        }
        for (index, argument) in arguments.iter().enumerate() {
            match known {
                Known::Evaluates(count) if index < count => match argument {
                    Expr::Assign(named) if index > 0 && name != "vec" => self.expr(&named.right),
                    _ => self.expr(argument),
                },
                Known::Quotes if index == 0 => self.frozen(argument, &place),
                // Whatever a `panic!` does with its message, the call ends in a panic here.
                Known::Exits(_) if Shapes::of(argument).hides_code() => {
                    self.unmeasured(span, &place)
                }
                Known::Exits(_) => {}
                _ => self.unseen(argument, &place),
            }
        }
        match known {
            Known::Exits(kind) => {
                self.code(Risk::None, span);
                self.exit(kind, span);
            }
            _ => self.code(Risk::Panics, self.span(call.delimiter.span().close())),
        }
    }

    /// A call in code that is not itself measured, such as the value of a `static`.
    pub(super) fn passed_macro(&mut self, call: &syn::Macro) {
        let mut shapes = Shapes::default();
        shapes.visit_macro(call);
        let is_plain =
            (|input: ParseStream| arguments(input, usize::MAX)).parse2(call.tokens.clone());
        if shapes.closures || (shapes.branches && is_plain.is_err()) {
            let span = self.span(call.delimiter.span().join());
            self.unmeasured(span, "the arguments of a macro");
        }
    }

    /// An expression that surely runs, but that must stay as it is written.
    fn frozen(&mut self, expr: &Expr, place: &str) {
        let shapes = Shapes::of(expr);
        if shapes.has_own_probes() || shapes.closures {
            self.unseen(expr, place)
        } else {
            self.walked.quoted.push(self.extent(expr));
            let outer = std::mem::replace(&mut self.is_quoted, true);
            self.expr(expr);
            self.is_quoted = outer;
        }
    }

    /// An expression that gets no probes and no events.
    pub(super) fn unseen(&mut self, expr: &Expr, place: &str) {
        let (shapes, span) = (Shapes::of(expr), self.extent(expr));
        if shapes.hides_code() {
            self.unmeasured(span, place);
        }
        if shapes.leaves { self.may_leave(span) } else { self.code(Risk::Panics, span) }
    }

    fn unmeasured(&mut self, span: Span, place: &str) {
        if self.tail.is_some() {
            self.context.unmeasured.push((span, format!("branches or closures in {place}")));
        }
    }

    /// Whether this is a `$name` that stands for any code that the macro's caller wrote.
    pub(super) fn is_macro_argument(&self, path: &syn::Path) -> bool {
        path.get_ident().is_some_and(crate::is_code_metavariable)
    }
}

/// The macro's name, if it is bare or under one of `crates`, and the file has not taken it.
pub(super) fn standard_name(
    call: &syn::Macro,
    crates: &[&str],
    taken: &HashSet<String>,
) -> Option<String> {
    let segments = &call.path.segments;
    let name = segments.last()?.ident.to_string();
    let standard = match segments.len() {
        1 => !taken.contains(&name),
        _ => crates.iter().any(|root| segments[0].ident == root),
    };
    standard.then_some(name)
}

pub(super) fn extent(source: &Source, call: &syn::Macro) -> Span {
    source.span(extent::path_start(&call.path)).to(source.span(call.delimiter.span().close()))
}

/// Up to `wanted` expressions between commas. The count of `vec![x; n]` is one too.
pub(super) fn arguments(input: ParseStream, wanted: usize) -> syn::Result<Vec<Expr>> {
    let mut arguments = Vec::new();
    while !input.is_empty() && arguments.len() < wanted {
        arguments.push(input.parse()?);
        if !input.is_empty() && input.parse::<Option<syn::Token![;]>>()?.is_none() {
            input.parse::<syn::Token![,]>()?;
        }
    }
    input.parse::<TokenStream>()?;
    Ok(arguments)
}

/// What an expression holds that matters to the rewrite.
#[derive(Default)]
pub(super) struct Shapes {
    branches: bool,
    /// Async blocks and functions count too.
    closures: bool,
    /// A jump, an `.await` or an unknown macro.
    leaves: bool,
    /// Statements, jumps or `.await`, which get probes even where nothing branches.
    steps: bool,
}

impl Shapes {
    pub fn of(expr: &Expr) -> Shapes {
        let mut shapes = Shapes::default();
        shapes.visit_expr(expr);
        shapes
    }

    pub fn has_own_probes(&self) -> bool {
        self.branches || self.steps
    }

    pub fn hides_code(&self) -> bool {
        self.branches || self.closures
    }
}

impl Visit<'_> for Shapes {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Closure(_) | Expr::Async(_) => return self.closures = true,
            Expr::If(_) | Expr::Match(_) | Expr::While(_) | Expr::ForLoop(_) | Expr::Loop(_) => {
                self.branches = true;
            }
            Expr::Binary(_) => self.branches |= branches::is_compound(expr),
            Expr::Try(_) => (self.branches, self.leaves) = (true, true),
            Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) | Expr::Await(_) => {
                (self.steps, self.leaves) = (true, true);
            }
            Expr::Path(e) => {
                self.leaves |= e.path.get_ident().is_some_and(crate::is_code_metavariable)
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_signature(&mut self, _: &syn::Signature) {
        self.closures = true;
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.steps = true;
        visit::visit_block(self, block);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let name = call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        let wanted = if name == "matches" { 1 } else { usize::MAX };
        match (
            known(&name),
            (|input: ParseStream| arguments(input, wanted)).parse2(call.tokens.clone()),
        ) {
            (Some(Known::Inert), _) => {}
            (known, Ok(arguments)) => {
                self.leaves |= known.is_none();
                arguments.iter().for_each(|argument| self.visit_expr(argument));
            }
            (_, Err(_)) => {
                (self.branches, self.leaves) =
                    (self.branches || tokens_hold_code(call.tokens.clone()), true)
            }
        }
    }
}

/// Whether tokens that are not plain Rust look as if they held a branch, a closure or a function.
pub(crate) fn tokens_hold_code(tokens: TokenStream) -> bool {
    let (mut previous, mut in_signature) = (None::<TokenTree>, false);
    tokens.into_iter().any(|token| {
        let before = previous.replace(token.clone());
        let sign = match &before {
            Some(TokenTree::Punct(sign)) => Some((sign.as_char(), sign.spacing())),
            _ => None,
        };
        match token {
            TokenTree::Group(group) => {
                (in_signature && group.delimiter() == Delimiter::Brace)
                    || tokens_hold_code(group.stream())
            }
            TokenTree::Ident(word) => {
                in_signature |= word == "fn";
                ["if", "match", "while", "loop", "move"].iter().any(|keyword| word == keyword)
            }
            TokenTree::Punct(punct) => {
                in_signature &= punct.as_char() != ';';
                match (sign, punct.as_char()) {
                    (Some(('&', Spacing::Joint)), '&') | (Some(('|', Spacing::Joint)), '|') => true,
                    // With no operand before it, a bar can only open a closure.
                    (Some((',' | '=' | ':' | '>', _)), '|') => true,
                    (_, character) => character == '|' && before.is_none(),
                }
            }
            TokenTree::Literal(_) => false,
        }
    })
}
