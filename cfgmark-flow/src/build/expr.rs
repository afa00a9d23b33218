//! Expressions, in the order that Rust evaluates their parts.

use super::*;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

impl Builder<'_, '_> {
    pub(super) fn expr(&mut self, expr: &Expr) {
        let closers = self.open_sights(expr);
        self.evaluate(expr);
        self.close_sights(expr, closers);
        self.note_end(|this| this.extent(expr));
    }

    fn evaluate(&mut self, expr: &Expr) {
        match expr {
            Expr::Binary(_) if branches::is_compound(expr) => self.value_decision(expr),
            Expr::Unary(_) if branches::is_compound(expr) => self.value_decision(expr),
            Expr::If(e) => self.if_else(e),
            Expr::Match(e) => self.match_arms(e),
            Expr::Try(e) => {
                let (around, ()) = self.around(self.extent(expr), |this| this.question_mark(e));
                self.probe(Shape::After(around));
            }
            Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_) => self.repeat(expr),
            Expr::Block(e) => match &e.label {
                Some(label) => self.labelled_block(label, &Block::new(&e.block, &e.attrs)),
                None => self.block(&Block::new(&e.block, &e.attrs)),
            },
            Expr::Unsafe(e) => self.block(&Block::new(&e.block, &e.attrs)),
            Expr::Break(e) => {
                e.expr.iter().for_each(|value| self.settled(value));
                self.break_out(e.label.as_ref());
            }
            Expr::Continue(e) => self.continue_at(e.label.as_ref()),
            Expr::Return(e) => {
                let open = self.place(self.span(e.return_token.span).end);
                match (&e.expr, self.returns) {
                    (Some(value), Returns::Plainly) => self.settled(value),
                    (Some(value), Returns::Closure | Returns::Delicately) => {
                        self.note_result(value);
                        self.expr(value)
                    }
                    (None, _) => {}
                }
                let leaving = if e.expr.is_some() { Leaving::Value } else { Leaving::Nothing };
                self.leave_const(open, self.extent(expr).end, leaving);
                self.exit(ExitKind::Return, self.extent(expr));
            }
            Expr::Await(e) => {
                let base = self.extent(&e.base);
                let (around, (inner, ())) =
                    self.around(base, |this| this.around(base, |this| this.expr(&e.base)));
                self.context.deep.extend(rewrite::awaited(inner));
                self.code(Risk::Leaves, self.span(e.await_token.span));
                if let Some(point) = self.push(Kind::Probe(None)) {
                    self.after_awaits.push(point);
                    self.shapes.push((point, Shape::Ready(around)));
                }
            }
            Expr::Macro(e) => self.macro_call(&e.mac),
            Expr::Closure(_) | Expr::Async(_) | Expr::Const(_) => {
                self.visit_expr(expr);
                self.code(Risk::None, self.span(extent::first(expr)));
            }
            Expr::Call(e) => {
                self.expr(&e.func);
                self.list(&e.args);
                self.call(e, self.extent(expr));
            }
            Expr::MethodCall(e) => {
                self.expr(&e.receiver);
                self.list(&e.args);
                let on_self =
                    matches!(&*e.receiver, Expr::Path(path) if path.path.is_ident("self"));
                let receiver = if on_self { Receiver::SelfValue } else { Receiver::Other };
                let span = self.span(e.method.span()).to(self.span(e.paren_token.span.close()));
                self.call_site(CallSite { callee: e.method.to_string(), receiver, span });
            }
            Expr::Paren(e) => self.expr(&e.expr),
            Expr::Group(e) => self.expr(&e.expr),
            Expr::Tuple(e) if e.elems.is_empty() => {}
            Expr::Path(e) if self.is_macro_argument(&e.path) => self.may_leave(self.extent(expr)),
            _ => self.operation(expr),
        }
    }

    /// A value on its way to a jump, which a jump hidden in the value must not be taken for.
    pub(super) fn settled(&mut self, value: &Expr) {
        let (around, ()) = self.around(self.extent(value), |this| this.expr(value));
        self.settle(Shape::After(around));
    }

    /// Expressions that only combine their operands.
    fn operation(&mut self, expr: &Expr) {
        let mut risk = Risk::None;
        match expr {
            Expr::Array(e) => self.list(&e.elems),
            Expr::Tuple(e) => self.list(&e.elems),
            Expr::Struct(e) => {
                e.fields.iter().for_each(|field| self.element(&field.attrs, &field.expr));
                e.rest.iter().for_each(|rest| self.expr(rest));
            }
            Expr::Repeat(e) => self.expr(&e.expr),
            Expr::Range(e) => e.start.iter().chain(&e.end).for_each(|bound| self.expr(bound)),
            Expr::Cast(e) => self.expr(&e.expr),
            Expr::Field(e) => {
                self.expr(&e.base);
                // The base may be a pointer whose `deref` panics, as that of a `LazyLock` can.
                risk = Risk::Panics;
            }
            Expr::Reference(e) => self.expr(&e.expr),
            Expr::RawAddr(e) => self.expr(&e.expr),
            Expr::Let(e) => self.expr(&e.expr),
            Expr::Lit(_) | Expr::Path(_) | Expr::Infer(_) => {}
            _ => {
                risk = Risk::Panics;
                match expr {
                    Expr::Unary(e) => self.expr(&e.expr),
                    Expr::Index(e) => {
                        [&e.expr, &e.index].into_iter().for_each(|part| self.expr(part))
                    }
                    Expr::Assign(e) => {
                        [&e.right, &e.left].into_iter().for_each(|part| self.expr(part))
                    }
                    Expr::Binary(e) if is_compound_assignment(&e.op) => {
                        self.compound_assignment(&e.left, &e.right)
                    }
                    Expr::Binary(e) => self.operands(e),
                    _ => {
                        let span = self.extent(expr);
                        self.context
                            .unmeasured
                            .push((span, "cfgmark does not know this syntax".into()));
                        return self.may_leave(span);
                    }
                }
            }
        }
        let span = self.extent(expr);
        // Where the operands branched, only what is left of the expression lies on this link.
        let start = self.flow.decisions.rows().last().map_or(0, |decision| decision.span.start);
        self.code(risk, if start >= span.start { self.span(extent::last(expr)) } else { span });
    }

    /// A search for inputs is guided by the values that are compared.
    fn operands(&mut self, e: &syn::ExprBinary) {
        let is_noted = self.context.probing == rewrite::Probing::Deep
            && branches::is_comparison(&e.op)
            && !self.is_quoted
            && !self.identity.is_const;
        for (side, operand) in [&e.left, &e.right].into_iter().enumerate() {
            if !is_noted {
                self.expr(operand);
                continue;
            }
            let (around, ()) = self.around(self.extent(operand), |this| this.expr(operand));
            let site = operator_offset(self.context.source, &e.op) * 2 + side;
            self.context.comparisons.extend(rewrite::compared(around, site));
        }
    }

    /// `a += b` evaluates `b` first for primitive types and `a` first for others, and syn does not
    /// know types. So only one side can have probes.
    fn compound_assignment(&mut self, place: &Expr, value: &Expr) {
        let probed = |side| macros::Shapes::of(side).has_own_probes();
        if !probed(place) {
            self.expr(value);
            self.expr(place);
        } else if probed(value) {
            self.expr(value);
            self.unseen(place, "the left of a compound assignment whose right side branches too");
        } else {
            self.code(Risk::Panics, self.span(extent::first(place)));
            self.expr(place);
            self.code(Risk::Panics, self.span(extent::last(place)));
            self.expr(value);
        }
    }

    fn list<'e>(&mut self, elements: impl IntoIterator<Item = &'e Expr>) {
        elements.into_iter().for_each(|element| self.element(extent::attributes(element), element));
    }

    /// An argument or a field, which `#[cfg]` can remove with no place for a probe to say so.
    fn element(&mut self, attrs: &[syn::Attribute], value: &Expr) {
        if self.cfg_predicate(attrs).is_none() {
            return self.expr(value);
        }
        self.unseen(value, "an argument or field under `#[cfg]`");
    }

    fn call(&mut self, call: &syn::ExprCall, span: Span) {
        if is_constructor(call) {
            return self.code(Risk::None, self.span(call.paren_token.span.close()));
        }
        let callee = self.text(self.extent(&call.func));
        self.call_site(CallSite { callee, receiver: Receiver::None, span });
    }

    fn call_site(&mut self, site: CallSite) {
        let close = Span { start: site.span.end - 1, end: site.span.end };
        if self.tail.is_some() {
            let call = self.flow.calls.push(site);
            self.event(Event::Call(call));
        }
        self.code(Risk::Panics, close);
    }

    /// Code that may jump or suspend where no probe can see it.
    pub(super) fn may_leave(&mut self, span: Span) {
        let is_result = self.result_ends.contains(&span.end);
        self.code(if is_result { Risk::Panics } else { Risk::Leaves }, span);
        if let Some(tail) = &mut self.tail {
            tail.may_have_left = true;
            let from = tail.point;
            self.expect_hidden_jumps(from);
            self.note_labels_in_macro(span);
        }
    }
}

/// By convention a capital names a tuple struct or a variant, which runs no code.
pub(super) fn is_constructor(call: &syn::ExprCall) -> bool {
    let Expr::Path(callee) = &*call.func else { return false };
    let name = callee.path.segments.last().map(|segment| segment.ident.to_string());
    name.is_some_and(|name| name.starts_with(char::is_uppercase))
}

pub fn is_compound_assignment(op: &syn::BinOp) -> bool {
    use syn::BinOp::*;
    matches!(
        op,
        AddAssign(_)
            | SubAssign(_)
            | MulAssign(_)
            | DivAssign(_)
            | RemAssign(_)
            | BitXorAssign(_)
            | BitAndAssign(_)
            | BitOrAssign(_)
            | ShlAssign(_)
            | ShrAssign(_)
    )
}

/// As a visitor, the builder finds the closures, async blocks and items in code that it does not
/// walk itself, and builds each on its own.
impl<'ast> Visit<'ast> for Builder<'_, '_> {
    fn visit_expr(&mut self, expr: &'ast Expr) {
        match expr {
            Expr::Closure(closure) => {
                let span = self.extent(expr);
                let head = span.to(self.span(closure.inputs_end.span));
                let code =
                    Block::plain(&closure.body).map_or(Code::Expr(&closure.body), Code::Block);
                let never = matches!(&closure.output, syn::ReturnType::Type(_, ty) if matches!(**ty, syn::Type::Never(_)));
                let returns = if never { Returns::Delicately } else { Returns::Plainly };
                self.sight_closure(closure);
                self.child(FunctionKind::Closure, head, span, code, returns);
            }
            Expr::Async(block) => {
                let code = Code::Block(Block::new(&block.block, &block.attrs));
                let (head, span) = (self.span(block.async_token.span()), self.extent(expr));
                self.child(FunctionKind::AsyncBlock, head, span, code, Returns::Plainly);
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        self.passed_macro(call);
    }

    fn visit_item(&mut self, item: &'ast syn::Item) {
        self.context.items.push(quote::ToTokens::to_token_stream(item));
    }
}
