//! Expressions that make a value or name a place, and assignments.

use super::*;
use crate::build::branches::is_compound;
use crate::build::expr::{is_compound_assignment, is_constructor};
use syn::{BinOp, UnOp};

impl Lowerer<'_> {
    /// Evaluates `expr` into a temporary.
    pub(super) fn value(&mut self, expr: &Expr) -> VariableId {
        let span = self.extent(expr);
        let value = self.within(expr, |this| this.evaluate(expr, span));
        self.finish(span);
        value
    }

    /// Does `inside`, as unseen if the builder passed over `expr`.
    pub(super) fn within<T>(&mut self, expr: &Expr, inside: impl FnOnce(&mut Self) -> T) -> T {
        let (span, anchors) = (self.extent(expr), &self.now.anchors);
        let is_walked = anchors.ends.contains_key(&span)
            || anchors.conditions.contains_key(&(span, crate::DecisionKind::Try));
        match self.now.sight {
            Sight::Built if !is_walked => self.seen_as(Sight::Unseen, inside),
            _ => inside(self),
        }
    }

    fn evaluate(&mut self, expr: &Expr, span: Span) -> VariableId {
        match expr {
            Expr::Binary(_) | Expr::Unary(_) if is_compound(expr) => self.decision_value(expr),
            Expr::Paren(e) => self.value(&e.expr),
            Expr::Group(e) => self.value(&e.expr),
            Expr::Lit(e) => self.typed_temporary(span, literal_type(&e.lit)),
            Expr::Path(e) if e.path.get_ident().is_some_and(crate::is_code_metavariable) => {
                self.finish(span);
                self.make(span, |to| Action::Opaque { to, from: Vec::new(), named: Vec::new() })
            }
            Expr::Path(_) | Expr::Field(_) | Expr::Index(_) => self.read(expr, span),
            Expr::Unary(e) => match e.op {
                UnOp::Deref(_) => self.read(expr, span),
                UnOp::Not(_) => self.compute([&*e.expr], Some("not"), span),
                _ => self.compute([&*e.expr], Some("neg"), span),
            },
            Expr::Reference(e) => self.borrow(&e.expr, e.mutability.is_some(), span),
            Expr::RawAddr(e) => {
                self.borrow(&e.expr, matches!(e.mutability, syn::PointerMutability::Mut(_)), span)
            }
            Expr::Binary(e) if is_compound_assignment(&e.op) => self.update(e, span),
            Expr::Binary(e) => self.compute([&*e.left, &*e.right], operator(&e.op), span),
            Expr::Assign(e) => {
                let value = self.value(&e.right);
                let mut writes = Vec::new();
                self.assignees(&e.left, Place::of(value), &mut writes);
                self.finish(span);
                for (to, part, span) in writes {
                    let from = self.take(part, span);
                    self.write(to, from, WriteKind::Assign, span);
                }
                self.temporary(span)
            }
            Expr::Cast(e) => {
                let value = self.compute([&*e.expr], None, span);
                self.data.variables[value].ty = self.ty(&e.ty);
                value
            }
            Expr::Repeat(e) => {
                let value = self.compute([&*e.expr], None, span);
                self.data.variables[value].ty = Ty::named(Ty::SLICE, []);
                value
            }
            Expr::Range(e) => {
                let value = self.compute(e.start.iter().chain(&e.end).map(|it| &**it), None, span);
                self.data.variables[value].ty = Ty::named("Range", []);
                value
            }
            Expr::Tuple(e) if e.elems.is_empty() => self.temporary(span),
            Expr::Tuple(e) => self.build(None, &e.elems, span),
            Expr::Array(e) => self.build(Some(Ty::SLICE.into()), &e.elems, span),
            Expr::Call(e) => match &*e.func {
                Expr::Path(path) if is_constructor(e) => {
                    self.build(Some(self.last_name(&path.path)), &e.args, span)
                }
                _ => self.call(e, span),
            },
            Expr::Struct(e) => {
                let parts = e.fields.iter().map(|field| Part {
                    name: self.member(&field.member),
                    span: self.span(field.member.span()).to(self.extent(&field.expr)),
                    value: self.value(&field.expr),
                });
                let (parts, name) = (parts.collect(), Some(self.last_name(&e.path)));
                let rest = e.rest.as_ref().map(|rest| self.value(rest));
                self.finish(span);
                self.make(span, |to| Action::Build { to, name, parts, rest })
            }
            Expr::MethodCall(e) => self.method_call(e, span),
            Expr::Await(e) => {
                let future = self.place(&e.base);
                self.call_at_end(Callee::Await(future), Vec::new(), span)
            }
            Expr::Closure(e) => self.closure(e, span),
            Expr::Async(e) => {
                let code = Code::Block(Block::new(&e.block, &e.attrs));
                self.inner_body(span, Vec::new(), Ty::Unknown, code, e.capture.is_some())
            }
            Expr::Macro(e) => self.macro_call(&e.mac),
            _ => self.control(expr, span),
        }
    }

    fn read(&mut self, expr: &Expr, span: Span) -> VariableId {
        let place = self.place(expr);
        self.take(place, span)
    }

    /// The value of a place. A whole temporary is its own.
    pub(super) fn take(&mut self, from: Place, span: Span) -> VariableId {
        if from.steps.is_empty() && self.data.variables[from.root].origin == Origin::Temporary {
            return from.root;
        }
        self.make(span, |to| Action::Read { to, from })
    }

    fn borrow(&mut self, expr: &Expr, is_mutable: bool, span: Span) -> VariableId {
        let of = self.place(expr);
        self.make(span, |to| Action::Borrow { to, of, is_mutable })
    }

    /// Evaluates as much of `expr` as it takes to name it. A value goes into a temporary.
    pub(super) fn place(&mut self, expr: &Expr) -> Place {
        let span = self.extent(expr);
        let place = match expr {
            Expr::Paren(e) => self.place(&e.expr),
            Expr::Group(e) => self.place(&e.expr),
            Expr::Path(e) if !e.path.get_ident().is_some_and(crate::is_code_metavariable) => {
                Place::of(self.named(&e.path, span))
            }
            Expr::Field(e) => self.place(&e.base).then(Step::Field(self.member(&e.member))),
            Expr::Unary(e) if matches!(e.op, UnOp::Deref(_)) => {
                self.place(&e.expr).then(Step::Deref)
            }
            Expr::Index(e) => self.place(&e.expr).then(self.index(e)),
            _ => Place::of(self.value(expr)),
        };
        self.finish(span);
        place
    }

    fn named(&mut self, path: &syn::Path, span: Span) -> VariableId {
        let name = self.last_name(path);
        match path.get_ident().and_then(|_| self.resolve(&name)) {
            Some(variable) => variable,
            None if is_in_capitals(&name) => self.global(name, span),
            None => self.temporary(span),
        }
    }

    fn index(&mut self, e: &syn::ExprIndex) -> Step {
        if let Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(number), .. }) = &*e.index {
            return Step::Index(
                None,
                number.base10_parse().map_or(Position::Unknown, Position::Literal),
            );
        }
        let brackets = e.bracket_token.span;
        let inside =
            Span { start: self.span(brackets.open()).end, end: self.span(brackets.close()).start };
        let is_open = self.now.sight == Sight::Built && !self.now.anchors.is_quoted(inside);
        let position = match &*e.index {
            Expr::Range(_) => Position::Range,
            Expr::Reference(_) | Expr::Lit(_) => Position::Unknown,
            // A call would keep `&TABLE[FIRST]` from being a constant.
            Expr::Path(it) if is_in_capitals(&self.last_name(&it.path)) => Position::Unknown,
            _ if is_open => Position::Noted(self.data.indexes.push(inside)),
            _ => Position::Unknown,
        };
        Step::Index(Some(self.value(&e.index)), position)
    }

    fn compute<'e>(
        &mut self,
        operands: impl IntoIterator<Item = &'e Expr>,
        method: Option<&'static str>,
        span: Span,
    ) -> VariableId {
        let from = operands.into_iter().map(|operand| self.value(operand)).collect();
        self.finish(span);
        self.make(span, |to| Action::Compute { to, from, method })
    }

    pub(super) fn build<'e>(
        &mut self,
        name: Option<Name>,
        elements: impl IntoIterator<Item = &'e Expr>,
        span: Span,
    ) -> VariableId {
        let parts = elements.into_iter().enumerate().map(|(position, element)| Part {
            name: numbered(position),
            span: self.extent(element),
            value: self.value(element),
        });
        let parts = parts.collect();
        self.finish(span);
        self.make(span, |to| Action::Build { to, name, parts, rest: None })
    }

    fn update(&mut self, e: &syn::ExprBinary, span: Span) -> VariableId {
        // The builder takes the left first if that is the side that branches.
        let ends = |expr| self.now.anchors.ends.get(&self.extent(expr)).copied().flatten();
        let (to, operand) =
            if ends(&e.left).zip(ends(&e.right)).is_some_and(|(left, right)| left < right) {
                let to = self.place(&e.left);
                (to, self.value(&e.right))
            } else {
                let operand = self.value(&e.right);
                (self.place(&e.left), operand)
            };
        self.finish(span);
        let target = self.extent(&e.left);
        let from =
            vec![self.make(target, |old| Action::Read { to: old, from: to.clone() }), operand];
        let new = self.make(span, |to| Action::Compute { to, from, method: None });
        self.write(to, new, WriteKind::Update, target);
        self.temporary(span)
    }

    /// Pairs each place on the left of `=` with its part of `value`.
    fn assignees(&mut self, left: &Expr, value: Place, writes: &mut Vec<(Place, Place, Span)>) {
        let elements = match left {
            Expr::Infer(_) | Expr::Range(_) => return,
            Expr::Paren(e) => return self.assignees(&e.expr, value, writes),
            Expr::Struct(e) => {
                for field in &e.fields {
                    let part = value.clone().then(Step::Field(self.member(&field.member)));
                    self.assignees(&field.expr, part, writes);
                }
                return;
            }
            Expr::Tuple(e) => &e.elems,
            Expr::Array(e) => &e.elems,
            Expr::Call(e) => &e.args,
            _ => return writes.push((self.place(left), value, self.extent(left))),
        };
        let rest = elements.iter().position(|it| matches!(it, Expr::Range(_)));
        for (position, element) in elements.iter().enumerate() {
            let step = match rest {
                Some(rest) if position > rest => Step::Index(None, Position::Unknown),
                _ => Step::Field(numbered(position)),
            };
            self.assignees(element, value.clone().then(step), writes);
        }
    }
}

fn literal_type(literal: &syn::Lit) -> Ty {
    let named = |name| Ty::named(name, []);
    match literal {
        syn::Lit::Str(_) => Ty::reference(false, named("str")),
        syn::Lit::ByteStr(_) => Ty::reference(false, named(Ty::SLICE)),
        syn::Lit::Bool(_) => named("bool"),
        syn::Lit::Char(_) => named("char"),
        _ => named(Ty::NUMBER),
    }
}

fn operator(op: &BinOp) -> Option<&'static str> {
    Some(match op {
        BinOp::Add(_) => "add",
        BinOp::Sub(_) => "sub",
        BinOp::Mul(_) => "mul",
        BinOp::Div(_) => "div",
        BinOp::Rem(_) => "rem",
        BinOp::BitXor(_) => "bitxor",
        BinOp::BitAnd(_) => "bitand",
        BinOp::BitOr(_) => "bitor",
        BinOp::Shl(_) => "shl",
        BinOp::Shr(_) => "shr",
        BinOp::Eq(_) | BinOp::Ne(_) => "eq",
        BinOp::Lt(_) | BinOp::Le(_) | BinOp::Ge(_) | BinOp::Gt(_) => "partial_cmp",
        _ => return None,
    })
}
