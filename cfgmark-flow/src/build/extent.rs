//! Where an expression or statement starts and ends.
//!
//! `Spanned` prints the whole tree to find its two ends, which is quadratic in nested code.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Label, Stmt};

pub fn expression_span(source: &crate::Source, expr: &Expr) -> crate::Span {
    source.span(first(expr)).to(source.span(last(expr)))
}

/// Tells a comparison from every other in its file.
pub fn operator_offset(source: &crate::Source, operator: &syn::BinOp) -> usize {
    source.span(operator.span()).start
}

pub fn statement_span(source: &crate::Source, stmt: &Stmt) -> crate::Span {
    let (first, last) = of_statement(stmt);
    source.span(first).to(source.span(last))
}

pub fn attributes(expr: &Expr) -> &[Attribute] {
    macro_rules! of {
        ($($variant:ident)*) => {
            match expr {
                $(Expr::$variant(inner) => &inner.attrs,)*
                _ => &[],
            }
        };
    }
    of!(Array Assign Async Await Binary Block Break Call Cast Closure Const Continue Field ForLoop
        Group If Index Infer Let Lit Loop Macro Match MethodCall Paren Path Range RawAddr Reference
        Repeat Return Struct Try TryBlock Tuple Unary Unsafe While Yield)
}

/// The first token, not counting attributes.
pub(super) fn first(mut expr: &Expr) -> Span {
    let labelled =
        |label: &Option<Label>, or: Span| label.as_ref().map_or(or, |l| l.name.apostrophe);
    loop {
        expr = match expr {
            Expr::Assign(e) => &e.left,
            Expr::Await(e) => &e.base,
            Expr::Binary(e) => &e.left,
            Expr::Call(e) => &e.func,
            Expr::Cast(e) => &e.expr,
            Expr::Field(e) => &e.base,
            Expr::Index(e) => &e.expr,
            Expr::MethodCall(e) => &e.receiver,
            Expr::Try(e) => &e.expr,
            Expr::Range(e) => match &e.start {
                Some(start) => start,
                None => return e.limits.span(),
            },
            Expr::Array(e) => return e.bracket_token.span.open(),
            Expr::Repeat(e) => return e.bracket_token.span.open(),
            Expr::Async(e) => return e.async_token.span,
            Expr::Block(e) => return labelled(&e.label, e.block.brace_token.span.open()),
            Expr::Break(e) => return e.break_token.span,
            Expr::Closure(e) => {
                let keywords = [
                    e.lifetimes.as_ref().map(|binder| binder.for_token.span),
                    e.constness.as_ref().map(|token| token.span),
                    e.asyncness.as_ref().map(|token| token.span),
                    e.capture.as_ref().map(|token| token.span),
                ];
                return keywords.into_iter().flatten().next().unwrap_or(e.inputs_begin.span);
            }
            Expr::ForLoop(e) => return labelled(&e.label, e.for_token.span),
            Expr::If(e) => return e.if_token.span,
            Expr::Let(e) => return e.let_token.span,
            Expr::Lit(e) => return e.lit.span(),
            Expr::Loop(e) => return labelled(&e.label, e.loop_token.span),
            Expr::Macro(e) => return path_start(&e.mac.path),
            Expr::Match(e) => return e.match_token.span,
            Expr::Paren(e) => return e.paren_token.span.open(),
            Expr::Path(e) if e.qself.is_none() => return path_start(&e.path),
            Expr::Struct(e) if e.qself.is_none() => return path_start(&e.path),
            Expr::Reference(e) => return e.and_token.span,
            Expr::Return(e) => return e.return_token.span,
            Expr::Tuple(e) => return e.paren_token.span.open(),
            Expr::Unary(e) => return e.op.span(),
            Expr::Unsafe(e) => return e.unsafe_token.span,
            Expr::While(e) => return labelled(&e.label, e.while_token.span),
            other => return other.span(),
        }
    }
}

pub(super) fn path_start(path: &syn::Path) -> Span {
    path.leading_colon
        .as_ref()
        .map_or_else(|| path.segments[0].ident.span(), |colons| colons.spans[0])
}

pub(super) fn last(mut expr: &Expr) -> Span {
    loop {
        expr = match expr {
            Expr::Assign(e) => &e.right,
            Expr::Binary(e) => &e.right,
            Expr::Closure(e) => &e.body,
            Expr::Let(e) => &e.expr,
            Expr::RawAddr(e) => &e.expr,
            Expr::Reference(e) => &e.expr,
            Expr::Unary(e) => &e.expr,
            Expr::Break(syn::ExprBreak { expr: Some(value), .. })
            | Expr::Return(syn::ExprReturn { expr: Some(value), .. })
            | Expr::Range(syn::ExprRange { end: Some(value), .. }) => value,
            Expr::If(e) => match &e.else_branch {
                Some((_, otherwise)) => otherwise,
                None => return e.then_branch.brace_token.span.close(),
            },
            Expr::Array(e) => return e.bracket_token.span.close(),
            Expr::Index(e) => return e.bracket_token.span.close(),
            Expr::Repeat(e) => return e.bracket_token.span.close(),
            Expr::Async(syn::ExprAsync { block, .. })
            | Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. })
            | Expr::ForLoop(syn::ExprForLoop { body: block, .. })
            | Expr::Loop(syn::ExprLoop { body: block, .. })
            | Expr::While(syn::ExprWhile { body: block, .. }) => {
                return block.brace_token.span.close();
            }
            Expr::Await(e) => return e.await_token.span,
            Expr::Call(e) => return e.paren_token.span.close(),
            Expr::MethodCall(e) => return e.paren_token.span.close(),
            Expr::Paren(e) => return e.paren_token.span.close(),
            Expr::Tuple(e) => return e.paren_token.span.close(),
            Expr::Cast(e) => return e.ty.span(),
            Expr::Field(e) => return e.member.span(),
            Expr::Lit(e) => return e.lit.span(),
            Expr::Macro(e) => return e.mac.delimiter.span().close(),
            Expr::Match(e) => return e.brace_token.span.close(),
            Expr::Struct(e) => return e.brace_token.span.close(),
            Expr::Try(e) => return e.question_token.span,
            Expr::Path(e) => match e.path.get_ident() {
                Some(ident) => return ident.span(),
                None => return e.path.span(),
            },
            other => return other.span(),
        }
    }
}

pub(super) fn of_statement(stmt: &Stmt) -> (Span, Span) {
    match stmt {
        Stmt::Local(local) => (local.let_token.span, local.semi_token.span),
        Stmt::Item(item) => (item.span(), item.span()),
        Stmt::Expr(Expr::Verbatim(nothing), Some(semi)) if nothing.is_empty() => {
            (semi.span, semi.span)
        }
        Stmt::Expr(expr, semi) => {
            (first(expr), semi.as_ref().map_or_else(|| last(expr), |semi| semi.span))
        }
        Stmt::Macro(call) => {
            let close = call.mac.delimiter.span().close();
            (path_start(&call.mac.path), call.semi_token.as_ref().map_or(close, |semi| semi.span))
        }
    }
}
