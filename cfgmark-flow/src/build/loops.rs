//! Loops, labelled blocks, and the jumps that name them.

use super::branches::Lead;
use super::*;
use syn::visit::{self, Visit};
use syn::{Label, Lifetime};

/// A loop or labelled block that is being built.
pub(super) struct Target {
    label: Option<syn::Ident>,
    /// The loop, and its head if a path leads there. A labelled block has neither.
    repeats: Option<(LoopId, Option<PointId>)>,
    breaks: Vec<Side>,
    /// The macros inside that might `break` or `continue` to here.
    hidden_jumps: Vec<PointId>,
    /// Its label is written in a macro's arguments or definition.
    named_in_macro: bool,
    /// The test of this `while` is being built.
    in_test: bool,
}

impl Target {
    fn is_named_in(&self, text: &str) -> bool {
        self.label.as_ref().is_some_and(|label| text.contains(&format!("'{label}")))
    }
}

impl Builder<'_, '_> {
    pub(super) fn repeat(&mut self, expr: &Expr) {
        let (kind, label, body) = match expr {
            Expr::Loop(e) => (LoopKind::Loop, &e.label, Block::new(&e.body, &e.attrs)),
            Expr::While(e) => (LoopKind::While, &e.label, Block::new(&e.body, &e.attrs)),
            Expr::ForLoop(e) => (LoopKind::For, &e.label, Block::new(&e.body, &e.attrs)),
            _ => unreachable!("only loops repeat"),
        };
        let span = self.extent(expr);
        let (head_span, literal_laps) = match expr {
            Expr::ForLoop(e) => {
                self.expr(&e.expr);
                self.code(Risk::Panics, self.span(extent::last(&e.expr)));
                (self.span(e.for_token.span).to(self.extent(&e.expr)), literal_length(&e.expr))
            }
            Expr::While(e) => (self.span(e.while_token.span).to(self.extent(&e.cond)), None),
            Expr::Loop(e) => (self.span(e.loop_token.span), None),
            _ => (span, None),
        };
        let parent = self.targets.iter().rev().find_map(|target| Some(target.repeats?.0));
        let (head, early_exits, crossed) = (self.text(head_span), 0, false);
        let id = self.flow.loops.push(Loop {
            kind,
            head,
            head_span,
            span,
            parent,
            literal_laps,
            early_exits,
            crossed,
        });
        self.event(Event::LoopEnter(id));
        let head = self.push(Kind::Join(head_span));
        if let (Some(head), Some(tail)) = (head, &mut self.tail) {
            tail.unsure = true;
            self.flow.points[head].turn = self.next_turn();
        }
        // This becomes a landing if the body turns out to hold a macro.
        let landing = self.push(Kind::Probe(None));
        self.open_target(label.as_ref(), Some((id, head)));

        let (onward, mut done) = match expr {
            Expr::While(e) => {
                let own = self.targets.len() - 1;
                self.targets[own].in_test = true;
                // A `continue` in the test makes a lap that the body's probe would not count.
                let jumps = self.may_end_own_loop(self.extent(&e.cond));
                let is_let = matches!(*e.cond, Expr::Let(_));
                let lead = if jumps && !is_let { Lead::Probed } else { Lead::Bare };
                let split = self.decision(&e.cond, lead, Some(NodeKind::Decision));
                self.targets[own].in_test = false;
                (split.yes, split.no)
            }
            Expr::ForLoop(_) => {
                self.code(Risk::Panics, head_span);
                self.single_decision(DecisionKind::For, head_span)
            }
            _ => (self.suspend().into_iter().collect(), Vec::new()),
        };
        self.join(onward, head_span);
        self.event(Event::Lap(id));
        let inside = self.inside(&body);
        let start = self.place(inside.start);
        self.probe(Shape::Statement(start));
        let (around, ()) = self.around(inside, |this| this.block(&body));
        self.settle(Shape::AfterStatements(around));
        head.into_iter().for_each(|head| self.jump_to(head));

        for side in &mut done {
            self.tail = Some(side.tail);
            self.event(Event::LoopLeave(id));
            side.tail = self.tail.take().expect("the side is on a path");
        }
        if self.close_target(done, span) {
            landing
                .into_iter()
                .for_each(|point| self.flow.points[point].kind = Kind::Landing(head_span));
        }
    }

    pub(super) fn labelled_block(&mut self, label: &Label, block: &Block) {
        self.open_target(Some(label), None);
        let inside = self.inside(block);
        let (around, ()) = self.around(inside, |this| this.block(block));
        let named = self.targets.last().is_some_and(|target| target.named_in_macro);
        if named && !lends_temporary(block) {
            self.settle(Shape::AfterLabelled(around));
        }
        let end = self.suspend();
        self.close_target(end.into_iter().collect(), self.span(block.braces.join()));
    }

    /// Whether this part of the test of a `while` could jump to that very loop. Such a jump leads
    /// where the test's own outcomes do, so it takes extra probes to tell them apart.
    pub(super) fn may_end_own_loop(&self, code: Span) -> bool {
        let text = &self.context.source.text()[code.range()];
        self.targets.iter().any(|target| target.in_test && target.is_named_in(text))
    }

    /// Labels are hygienic, so a `macro_rules!` can jump only to one that its call or its
    /// definition spells out.
    pub(super) fn note_labels_in_macro(&mut self, code: Span) {
        let text = &self.context.source.text()[code.range()];
        self.targets
            .iter_mut()
            .for_each(|target| target.named_in_macro |= target.is_named_in(text));
    }

    fn open_target(&mut self, label: Option<&Label>, repeats: Option<(LoopId, Option<PointId>)>) {
        let label = label.map(|label| label.name.ident.clone());
        let (breaks, hidden_jumps, named_in_macro, in_test) = Default::default();
        self.targets.push(Target { label, repeats, breaks, hidden_jumps, named_in_macro, in_test });
    }

    /// Goes on after the innermost target, and returns whether a macro might jump to it.
    fn close_target(&mut self, ends: Vec<Side>, span: Span) -> bool {
        let target = self.targets.pop().expect("a target is open");
        let after = Span::at(span.end);
        self.join(target.breaks.into_iter().chain(ends), after);
        if target.hidden_jumps.is_empty() {
            return false;
        }
        if self.push(Kind::Landing(after)).is_none() {
            let turn = self.next_turn();
            let point = self.flow.points.push(Point { turn, ..Point::new(Kind::Landing(after)) });
            self.tail = Some(Tail { point, unsure: true, may_have_left: false });
        }
        if let Some(tail) = &mut self.tail {
            tail.unsure = true;
            self.flow.hidden_breaks.extend(target.hidden_jumps.iter().map(|&it| (it, tail.point)));
        }
        true
    }

    /// A macro can name the innermost loop, and any label.
    pub(super) fn expect_hidden_jumps(&mut self, from: PointId) {
        let innermost = self.find_target(None);
        for (index, target) in self.targets.iter_mut().enumerate() {
            if target.label.is_some() || Some(index) == innermost {
                target.hidden_jumps.push(from);
            }
        }
    }

    fn find_target(&self, label: Option<&Lifetime>) -> Option<usize> {
        use syn::ext::IdentExt;
        self.targets.iter().rposition(|target| match label {
            Some(label) => {
                target.label.as_ref().is_some_and(|name| name.unraw() == label.ident.unraw())
            }
            None => target.repeats.is_some(),
        })
    }

    pub(super) fn break_out(&mut self, label: Option<&Lifetime>) {
        let Some(index) = self.jump(label, 0) else { return };
        let side = self.suspend();
        self.turnings += 1;
        self.targets[index].breaks.extend(side);
    }

    pub(super) fn continue_at(&mut self, label: Option<&Lifetime>) {
        if let Some((_, Some(head))) =
            self.jump(label, 1).and_then(|index| self.targets[index].repeats)
        {
            self.jump_to(head);
        }
    }

    /// Finds a jump's target, and leaves the loops from `depth` below it inward.
    fn jump(&mut self, label: Option<&Lifetime>, depth: usize) -> Option<usize> {
        let Some(index) = self.find_target(label) else {
            // The target is outside a macro's template, or in another macro.
            self.may_leave(label.map_or(self.identity.head, |label| self.span(label.ident.span())));
            return None;
        };
        self.tail?;
        self.drops();
        let loops: Vec<_> =
            self.targets[index..].iter().filter_map(|target| target.repeats).collect();
        loops.iter().for_each(|(id, _)| self.flow.loops[*id].crossed |= loops.len() > 1);
        self.leave_loops(index + depth);
        Some(index)
    }

    pub(super) fn leave_loops(&mut self, outermost: usize) {
        for index in (outermost..self.targets.len()).rev() {
            if let Some((id, _)) = self.targets[index].repeats {
                self.flow.loops[id].early_exits += 1;
                self.event(Event::LoopLeave(id));
            }
        }
    }
}

/// Whether a `let` could extend the life of a temporary in the block's value. It could not once
/// the value had passed through a call.
fn lends_temporary(block: &Block) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_expr(&mut self, expr: &Expr) {
            match expr {
                Expr::Reference(_) => self.0 = true,
                Expr::MethodCall(_) => {}
                Expr::Call(call) if !super::expr::is_constructor(call) => {}
                _ => visit::visit_expr(self, expr),
            }
        }
    }
    let mut finder = Finder(false);
    if let Some(syn::Stmt::Expr(tail, None)) = block.stmts.last() {
        finder.visit_expr(tail);
    }
    finder.0
}

/// The number of items in `2..9`, `1..=4` or `[a, b]`.
fn literal_length(items: &Expr) -> Option<u64> {
    fn integer(expr: &Expr) -> Option<i128> {
        match expr {
            Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(int), .. }) => int.base10_parse().ok(),
            Expr::Unary(e) if matches!(e.op, syn::UnOp::Neg(_)) => integer(&e.expr)?.checked_neg(),
            _ => None,
        }
    }
    match items {
        Expr::Paren(e) => literal_length(&e.expr),
        Expr::Array(e) => u64::try_from(e.elems.len()).ok(),
        Expr::MethodCall(e) if e.method == "rev" => literal_length(&e.receiver),
        Expr::Range(e) => {
            let closed = i128::from(matches!(e.limits, syn::RangeLimits::Closed(_)));
            let length = integer(e.end.as_ref()?)?.checked_sub(integer(e.start.as_ref()?)?)?;
            u64::try_from(length.checked_add(closed)?.max(0)).ok()
        }
        _ => None,
    }
}
