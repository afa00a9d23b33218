//! Decisions: `if`, boolean operators and `?`.

use super::*;
use syn::{BinOp, UnOp};

/// The paths on which a test came out true, and those on which it came out false.
#[derive(Default)]
pub(super) struct Split {
    pub yes: Vec<Side>,
    pub no: Vec<Side>,
}

/// Whether an operand needs a probe before it, because a choice leads to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lead {
    Probed,
    Bare,
}

pub enum Form<'e> {
    Not(&'e Expr),
    Binary(Operator, &'e Expr, &'e Expr),
    Leaf(&'e Expr),
}

pub fn form(expr: &Expr) -> Form<'_> {
    let operator = |settled_by, short_circuit| Operator { settled_by, short_circuit };
    match expr {
        Expr::Paren(e) => form(&e.expr),
        Expr::Unary(e) if matches!(e.op, UnOp::Not(_)) => Form::Not(&e.expr),
        Expr::Binary(e) => match e.op {
            BinOp::And(_) => Form::Binary(operator(false, true), &e.left, &e.right),
            BinOp::Or(_) => Form::Binary(operator(true, true), &e.left, &e.right),
            BinOp::BitAnd(_) | BinOp::BitOr(_) if compares(&e.left) && compares(&e.right) => {
                Form::Binary(operator(matches!(e.op, BinOp::BitOr(_)), false), &e.left, &e.right)
            }
            _ => Form::Leaf(expr),
        },
        _ => Form::Leaf(expr),
    }
}

/// Whether this is made of comparisons alone, and so is surely a `bool`.
fn compares(expr: &Expr) -> bool {
    match form(expr) {
        Form::Not(inner) => compares(inner),
        Form::Binary(operator, ..) => !operator.short_circuit,
        Form::Leaf(Expr::Binary(e)) => is_comparison(&e.op),
        Form::Leaf(_) => false,
    }
}

pub(super) fn is_comparison(op: &BinOp) -> bool {
    use BinOp::*;
    matches!(op, Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_))
}

/// The outermost operator between conditions, if there is more than one condition.
fn top_operator(expr: &Expr) -> Option<Operator> {
    match form(expr) {
        Form::Not(inner) => top_operator(inner),
        Form::Binary(operator, ..) => Some(operator),
        Form::Leaf(_) => None,
    }
}

/// Whether a test holds a `let`, whose bindings and temporaries outlive the test.
pub(super) fn binds(test: &Expr) -> bool {
    match form(test) {
        Form::Binary(_, left, right) => binds(left) || binds(right),
        Form::Leaf(leaf) => matches!(leaf, Expr::Let(_)),
        Form::Not(_) => false,
    }
}

pub fn is_compound(expr: &Expr) -> bool {
    top_operator(expr).is_some()
}

impl Builder<'_, '_> {
    pub(super) fn if_else(&mut self, e: &syn::ExprIf) {
        let split = self.decision(&e.cond, Lead::Bare, Some(NodeKind::Decision));
        let then = Block::new(&e.then_branch, &[]);
        let inside = self.inside(&then);
        self.join(split.yes, Span::at(inside.start));
        self.probed_block(&then);
        let after_then = self.suspend();

        let mut end = inside.end + 1;
        self.join(split.no, Span::at(end));
        match e.else_branch.as_ref().map(|(_, otherwise)| &**otherwise) {
            None => {
                let place = self.place(end);
                self.probe(Shape::Else(place));
            }
            Some(otherwise) => {
                let span = self.extent(otherwise);
                end = span.end;
                match Block::plain(otherwise) {
                    Some(block) => self.probed_block(&block),
                    None => self.probe_around(span, |this| this.expr(otherwise)),
                }
            }
        }
        let after_else = self.suspend();
        self.join(after_then.into_iter().chain(after_else), Span::at(end));
        if binds(&e.cond) {
            self.drops();
        }
    }

    /// A decision whose result is kept, as in `let ok = a && b`.
    pub(super) fn value_decision(&mut self, expr: &Expr) {
        let span = self.extent(expr);
        let short_circuit = top_operator(expr).is_some_and(|operator| operator.short_circuit);
        let node = short_circuit.then_some(NodeKind::Decision);
        let (around, split) = self.around(span, |this| this.decision(expr, Lead::Bare, node));
        let second = self.place(span.end);
        let shapes = match short_circuit {
            true => [Shape::IfTrue(around), Shape::IfFalse(second)],
            false => [Shape::MatchTrue(around), Shape::MatchFalse(second)],
        };
        self.rejoin(split, shapes, span);
    }

    /// Probes both results of a test and joins them again. The two shapes are halves of one
    /// expression, so a result that cannot occur gets its probe too, on no path.
    fn rejoin(&mut self, split: Split, shapes: [Shape; 2], span: Span) {
        if split.yes.is_empty() && split.no.is_empty() {
            return;
        }
        let mut ends = Vec::new();
        for (sides, shape) in [split.yes, split.no].into_iter().zip(shapes) {
            self.join(sides, Span::at(span.end));
            if self.tail.is_none() {
                let nowhere = Point::new(Kind::Probe(Some(ProbeId::new(0))));
                self.shapes.push((self.flow.points.push(nowhere), shape));
                continue;
            }
            self.probe(shape);
            ends.extend(self.suspend());
        }
        self.join(ends, Span::at(span.end));
    }

    pub(super) fn decision(&mut self, expr: &Expr, lead: Lead, node: Option<NodeKind>) -> Split {
        if self.tail.is_none() {
            self.skip(expr);
            return Split::default();
        }
        let id = self.declare_decision(DecisionKind::Boolean, self.extent(expr));
        let (logic, mut split) = self.operand(expr, id, lead, node);
        self.flow.decisions[id].logic = logic;
        for (sides, value) in [(&mut split.yes, true), (&mut split.no, false)] {
            for side in sides {
                self.tail = Some(side.tail);
                self.event(Event::Decided(id, value));
                side.tail = self.tail.take().expect("the side is on a path");
            }
        }
        split
    }

    /// Code that no path reaches still holds closures and items.
    fn skip(&mut self, expr: &Expr) {
        syn::visit::Visit::visit_expr(self, expr);
    }

    fn declare_decision(&mut self, kind: DecisionKind, span: Span) -> DecisionId {
        self.flow.decisions.push(Decision { kind, text: self.text(span), span, logic: Logic::Jump })
    }

    fn operand(
        &mut self,
        expr: &Expr,
        id: DecisionId,
        lead: Lead,
        node: Option<NodeKind>,
    ) -> (Logic, Split) {
        let branches_inside = top_operator(expr).is_some_and(|operator| operator.short_circuit);
        if lead == Lead::Probed && !branches_inside {
            // Only a whole leaf is wrapped: the compiler tracks moves along each edge of `&&`.
            let span = self.extent(expr);
            if !matches!(expr, Expr::Let(_)) {
                return self.probe_around(span, |this| this.operand(expr, id, Lead::Bare, node));
            }
            let place = self.place(span.start);
            self.probe(Shape::BeforeLet(place));
        }
        match form(expr) {
            Form::Not(inner) => {
                self.is_negated = matches!(form(inner), Form::Leaf(_));
                let (logic, Split { yes, no }) = self.operand(inner, id, lead, node);
                (Logic::Not(Box::new(logic)), Split { yes: no, no: yes })
            }
            Form::Binary(operator, left, right) if operator.short_circuit => {
                let (first, Split { yes, no }) = self.operand(left, id, lead, node);
                let (mut settled, open) = if operator.settled_by { (yes, no) } else { (no, yes) };
                self.join(open, self.span(extent::first(right)));
                let (second, mut split) = self.operand(right, id, Lead::Probed, node);
                let same = if operator.settled_by { &mut split.yes } else { &mut split.no };
                settled.append(same);
                *same = settled;
                (Logic::Binary(operator, Box::new(first), Box::new(second)), split)
            }
            Form::Binary(..) => {
                let logic = self.eager_operand(expr, id);
                let span = self.extent(unwrapped(expr));
                (logic, self.two_ways(node, DecisionKind::Boolean, span, |_| Vec::new()))
            }
            Form::Leaf(leaf) => {
                let is_negated = std::mem::take(&mut self.is_negated);
                let (around, ()) = self.around(self.extent(leaf), |this| this.leaf(leaf));
                let (logic, split) = self.condition(id, self.extent(leaf), node);
                self.switch_condition(&logic, leaf, around, is_negated);
                (logic, split)
            }
        }
    }

    fn leaf(&mut self, leaf: &Expr) {
        if let Expr::Let(test) = leaf {
            self.pass_let(test);
        }
        if !self.may_end_own_loop(self.extent(leaf)) {
            return self.expr(leaf);
        }
        let Expr::Let(syn::ExprLet { expr: value, .. }) = leaf else { return self.settled(leaf) };
        if matches!(unwrapped(value), Expr::Field(_) | Expr::Index(_) | Expr::Unary(_)) {
            return self.unseen(value, "a place that can jump to the loop that tests it");
        }
        // Before the 2024 edition, nothing can go in front of the `let` itself.
        let probe = self.reserve_probe();
        let (around, ()) = self.around(self.extent(value), |this| this.settled(value));
        self.shapes.extend(probe.map(|point| (point, Shape::Before(around))));
    }

    /// Conditions under `|` and `&` all run, so they fork and rejoin within one link.
    fn eager_operand(&mut self, expr: &Expr, id: DecisionId) -> Logic {
        match form(expr) {
            Form::Not(inner) => Logic::Not(Box::new(self.eager_operand(inner, id))),
            Form::Binary(operator, left, right) => {
                let first = self.eager_operand(left, id);
                Logic::Binary(operator, Box::new(first), Box::new(self.eager_operand(right, id)))
            }
            Form::Leaf(leaf) => {
                let span = self.extent(leaf);
                let (around, (inner, ())) =
                    self.around(span, |this| this.around(span, |this| this.expr(leaf)));
                let (logic, split) = self.condition(id, span, None);
                self.switch_condition(&logic, leaf, inner, false);
                let second = self.place(span.end);
                self.rejoin(split, [Shape::MatchTrue(around), Shape::MatchFalse(second)], span);
                logic
            }
        }
    }

    fn condition(
        &mut self,
        decision: DecisionId,
        span: Span,
        node: Option<NodeKind>,
    ) -> (Logic, Split) {
        if self.tail.is_none() {
            return (Logic::Jump, Split::default());
        }
        let id = self.flow.conditions.push(Condition { text: self.text(span), span, decision });
        let kind = self.flow.decisions[decision].kind;
        let events = |value| match kind {
            DecisionKind::Boolean => vec![Event::Condition(id, value)],
            _ => vec![Event::Condition(id, value), Event::Decided(decision, value)],
        };
        (Logic::Condition(id), self.two_ways(node, kind, span, events))
    }

    fn two_ways(
        &mut self,
        node: Option<NodeKind>,
        kind: DecisionKind,
        span: Span,
        events: impl Fn(bool) -> Vec<Event>,
    ) -> Split {
        let Some(fork) = self.fork(node, span) else { return Split::default() };
        let [yes, no] = [true, false].map(|value| {
            let outcome = Outcome { subject: self.text(span), way: kind.way(value), span };
            vec![self.side(fork, outcome, &events(value))]
        });
        Split { yes, no }
    }

    /// A decision of one condition that has already been evaluated.
    pub(super) fn single_decision(
        &mut self,
        kind: DecisionKind,
        span: Span,
    ) -> (Vec<Side>, Vec<Side>) {
        if self.tail.is_none() {
            return Default::default();
        }
        let id = self.declare_decision(kind, span);
        let (logic, split) = self.condition(id, span, Some(NodeKind::Decision));
        self.flow.decisions[id].logic = logic;
        (split.yes, split.no)
    }

    /// Leaves the path on the side of success, for the caller to probe. Failure needs no probe:
    /// it is the only way to leave the function before the next one.
    pub(super) fn question_mark(&mut self, e: &syn::ExprTry) {
        let operand = self.extent(&e.expr);
        self.settled(&e.expr);
        let span = operand.to(self.span(e.question_token.span));
        let (succeeded, failed) = self.single_decision(DecisionKind::Try, span);
        self.join(failed, span);
        self.exit(ExitKind::Try, span);
        self.join(succeeded, span);
    }
}

pub fn unwrapped(expr: &Expr) -> &Expr {
    if let Expr::Paren(e) = expr { unwrapped(&e.expr) } else { expr }
}
