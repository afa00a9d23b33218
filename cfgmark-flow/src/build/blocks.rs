//! Blocks and statements, with `let … else` and `#[cfg]`.

use super::*;
use syn::spanned::Spanned;
use syn::{AttrStyle, Attribute, Local, Stmt};

/// Statements in braces.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    pub braces: &'a proc_macro2::extra::DelimSpan,
    /// The attributes of the enclosing expression or function, since inner ones come first.
    pub attrs: &'a [Attribute],
    pub stmts: &'a [Stmt],
}

impl<'a> Block<'a> {
    pub fn new(block: &'a syn::Block, attrs: &'a [Attribute]) -> Block<'a> {
        Block { braces: &block.brace_token.span, attrs, stmts: &block.stmts }
    }

    /// The block that `expr` is, if it is nothing more.
    pub fn plain(expr: &'a Expr) -> Option<Block<'a>> {
        match expr {
            Expr::Block(e) if e.label.is_none() => Some(Block::new(&e.block, &e.attrs)),
            _ => None,
        }
    }

    /// From after the opening brace and any inner attributes, to before the closing brace.
    pub fn inside(&self, source: &Source) -> Span {
        let inner = self.attrs.iter().rfind(|attr| matches!(attr.style, AttrStyle::Inner(_)));
        let open = inner.map_or(self.braces.open(), |attr| attr.bracket_token.span.join());
        let (mut start, end) = (source.span(open).end, source.span(self.braces.close()).start);
        // Code after a `//!` comment has to go on the next line.
        let text = source.text();
        if text[source.span(open).range()].starts_with("//") {
            start += text[start..end].find('\n').map_or(0, |newline| newline + 1);
        }
        Span { start, end }
    }
}

impl Builder<'_, '_> {
    pub(super) fn inside(&self, block: &Block) -> Span {
        block.inside(self.context.source)
    }

    /// Builds a block with a probe first in it.
    pub(super) fn probed_block(&mut self, block: &Block) {
        let start = self.place(self.inside(block).start);
        self.probe(Shape::Statement(start));
        self.block(block);
    }

    pub(super) fn block(&mut self, block: &Block) {
        let inside = self.inside(block);
        self.sight_block(inside, block);
        let mut previous_end = inside.start;
        let mut reachable = true;
        for stmt in block.stmts {
            let span = statement_span(self.context.source, stmt);
            let gap = std::mem::replace(&mut previous_end, span.end);
            let attrs = match stmt {
                Stmt::Item(item) => {
                    self.note_labels_in_macro(span);
                    self.context.items.push(quote::ToTokens::to_token_stream(item));
                    continue;
                }
                Stmt::Expr(Expr::Verbatim(nothing), _) if nothing.is_empty() => continue,
                Stmt::Local(local) => &local.attrs[..],
                Stmt::Expr(expr, _) => leading_attributes(expr),
                Stmt::Macro(call) => &call.attrs[..],
            };
            if self.tail.is_none()
                && std::mem::take(&mut reachable)
                && self.has_path_before(block, span)
            {
                self.flow.dead_code.push(span);
            }
            let gap = self.place(gap);
            if let Some(predicate) = self.cfg_predicate(attrs) {
                self.cfg_statement(stmt, span, gap, predicate);
                continue;
            }
            // A probe would raise the very lint that the statement's own attribute deals with.
            let lint = "unreachable_code";
            let excused = attrs.iter().any(|attr| self.text(self.span(attr.span())).contains(lint));
            if self.tail.is_some_and(|tail| tail.unsure) && !excused {
                self.probe(Shape::Statement(gap));
            }
            self.statement(stmt, span, Probing::Around(gap));
            self.sight_statement(stmt, Span { start: span.end, end: inside.end });
        }
        self.flow.block_ends.extend(self.tail.map(|tail| (inside.end, tail.point)));
        if block.stmts.iter().any(|stmt| matches!(stmt, Stmt::Local(_))) {
            self.drops();
        }
    }

    /// Whether the path ended inside this block, and not before it.
    fn has_path_before(&self, block: &Block, dead: Span) -> bool {
        let start = self.inside(block).start;
        self.flow
            .statements
            .rows()
            .last()
            .is_some_and(|last| (start..dead.start).contains(&last.start))
    }

    /// An expression that stands for a whole body or arm.
    pub(super) fn lone_statement(&mut self, expr: &Expr) {
        self.begin_statement(self.extent(expr));
        self.expr(expr);
    }

    fn begin_statement(&mut self, span: Span) {
        if self.tail.is_some() {
            let statement = self.flow.statements.push(span);
            self.event(Event::Statement(statement));
        }
    }

    fn statement(&mut self, stmt: &Stmt, span: Span, probing: Probing) {
        let call = match stmt {
            Stmt::Macro(call) => Some(&call.mac),
            Stmt::Expr(Expr::Macro(call), _) => Some(&call.mac),
            _ => None,
        };
        if call.is_some_and(|call| self.label(call)) {
            return;
        }
        self.begin_statement(span);
        match probing {
            Probing::Around(gap) => self.mark_statement(stmt, gap),
            Probing::Inside => self.pass_let_else(stmt),
        }
        let value = match stmt {
            Stmt::Local(local) => match &local.init {
                Some(init) if init.diverge.is_some() => return self.let_else(local, init),
                init => init.as_ref().map(|init| &*init.expr),
            },
            Stmt::Expr(expr, Some(_)) => Some(expr),
            Stmt::Expr(expr, None) => return self.expr(expr),
            Stmt::Macro(call) => {
                self.macro_call(&call.mac);
                return self.note_end(|this| macros::extent(this.context.source, &call.mac));
            }
            Stmt::Item(_) => None,
        };
        match value {
            // The probe for success can follow the statement, which spares a call.
            Some(Expr::Try(question)) if matches!(probing, Probing::Around(_)) => {
                self.question_mark(question);
                let end = self.place(span.end);
                self.probe(Shape::Statement(end));
            }
            Some(value) => self.expr(value),
            None => {}
        }
        if let Stmt::Local(local) = stmt {
            self.code(Risk::None, self.span(local.semi_token.span));
        }
    }

    fn let_else(&mut self, local: &Local, init: &syn::LocalInit) {
        self.expr(&init.expr);
        let span = self.span(local.let_token.span).to(self.extent(&init.expr));
        let (matched, refused) = self.single_decision(DecisionKind::LetElse, span);
        self.join(refused, span);
        if let Some(block) = init.diverge.as_ref().and_then(|(_, block)| Block::plain(block)) {
            self.probed_block(&block);
        }
        self.push(Kind::Never);
        self.jump_to(self.flow.points.exit());
        self.join(matched, span);
    }

    /// The condition under which code with these attributes is compiled, if it has one.
    pub(super) fn cfg_predicate(&self, attrs: &[Attribute]) -> Option<String> {
        let lists = attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
        let predicates: Vec<String> = lists
            .filter_map(|attr| attr.meta.require_list().ok())
            .map(|list| {
                let parens = self.span(list.delimiter.span().join());
                let text = self.text(Span { start: parens.start + 1, end: parens.end - 1 });
                text.trim().trim_end_matches(',').to_owned()
            })
            .collect();
        match &predicates[..] {
            [] => None,
            [only] => Some(only.clone()),
            _ => Some(format!("all({})", predicates.join(", "))),
        }
    }

    fn cfg_statement(&mut self, stmt: &Stmt, span: Span, gap: Place, predicate: String) {
        let Some(fork) = self.fork(None, span) else {
            return self.statement(stmt, span, Probing::Inside);
        };
        let cfg = self.flow.cfgs.push(predicate.clone());
        let [enabled, disabled] =
            [(Way::Enabled, true), (Way::Disabled, false)].map(|(way, on)| {
                let outcome = Outcome { subject: format!("cfg({predicate})"), way, span };
                self.side(fork, outcome, &[Event::Cfg(cfg, on)])
            });
        let turnings = self.turnings;
        self.join([enabled], span);
        self.probe(Shape::CfgStatement(gap, predicate));
        self.statement(stmt, span, Probing::Inside);
        if self.turnings > turnings {
            self.flow.points[fork.point].kind = Kind::Fork(Some(NodeKind::Cfg), span);
        }
        let end = self.suspend();
        self.join(end.into_iter().chain([disabled]), Span::at(span.end));
    }
}

/// Where a statement's probes may go. One under `#[cfg]` must take them all with it.
#[derive(Clone, Copy)]
enum Probing {
    Inside,
    /// Also after it, and at this place before it.
    Around(Place),
}

/// syn hangs the attributes of an expression statement on its leftmost operand.
pub fn leading_attributes(expr: &Expr) -> &[Attribute] {
    match (extent::attributes(expr), expr) {
        ([], Expr::Assign(e)) => leading_attributes(&e.left),
        ([], Expr::Binary(e)) => leading_attributes(&e.left),
        ([], Expr::Cast(e)) => leading_attributes(&e.expr),
        (attrs, _) => attrs,
    }
}
