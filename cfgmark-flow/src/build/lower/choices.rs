//! Decisions, loops and jumps.

use super::patterns::Matching;
use super::*;
use crate::build::branches::{Form, form, unwrapped};
use crate::{ConditionId, DecisionKind};

impl Lowerer<'_> {
    /// The expressions that steer, and those that cfgmark does not know.
    pub(super) fn control(&mut self, expr: &Expr, span: Span) -> VariableId {
        let result = self.temporary(span);
        match expr {
            Expr::If(e) => self.if_else(e, result),
            Expr::Match(e) => self.match_arms(e, result),
            Expr::Try(e) => return self.question_mark(e, span),
            Expr::Block(e) if e.label.is_none() => self.block_into(result, &e.block.stmts),
            Expr::Unsafe(e) => self.block_into(result, &e.block.stmts),
            Expr::Block(e) => {
                self.in_target(&e.label, false, result, |it| it.block_into(result, &e.block.stmts))
            }
            Expr::Loop(e) => self.in_target(&e.label, true, result, |it| it.lap(&e.body, span)),
            Expr::While(e) => self.in_target(&e.label, true, result, |this| {
                let head = this.span(e.while_token.span).to(this.extent(&e.cond));
                this.decision(&e.cond, &mut Vec::new());
                this.lap(&e.body, head);
            }),
            Expr::ForLoop(e) => self.for_loop(e, result),
            Expr::Break(e) => {
                let value = e.expr.as_ref().map(|value| self.leaving(value));
                let label = e.label.as_ref().map(|it| Ty::name_of(&it.ident));
                let mut targets = self.now.targets.iter().rev();
                let target =
                    targets.find(|it| if label.is_some() { it.label == label } else { it.is_loop });
                if let (Some(value), Some(target)) = (value, target) {
                    self.write(Place::of(target.value), value, WriteKind::Yield, span);
                }
            }
            Expr::Return(e) => {
                let value = e.expr.as_ref().map_or(result, |value| self.leaving(value));
                self.emit(Action::Return(value), span);
            }
            Expr::Const(e) => {
                self.seen_as(Sight::Unseen, |it| it.block_into(result, &e.block.stmts))
            }
            Expr::Continue(_) | Expr::Infer(_) => {}
            _ => {
                let named = self.named_in(quote::ToTokens::to_token_stream(expr));
                if !named.is_empty() {
                    let action = Action::Opaque { to: result, from: Vec::new(), named };
                    self.seen_as(Sight::Unseen, |this| this.emit(action, span));
                }
            }
        }
        result
    }

    /// A value that jumps out of a condition has no part in deciding it.
    fn leaving(&mut self, value: &Expr) -> VariableId {
        self.deciding(None, |this| this.value(value))
    }

    fn in_target(
        &mut self,
        label: &Option<syn::Label>,
        is_loop: bool,
        value: VariableId,
        inside: impl FnOnce(&mut Self),
    ) {
        let label = label.as_ref().map(|it| Ty::name_of(&it.name.ident));
        self.now.targets.push(Target { label, is_loop, value });
        self.scoped(|this| this.deciding(this.now.predicate.filter(|_| !is_loop), inside));
        self.now.targets.pop();
    }

    fn lap(&mut self, body: &syn::Block, head: Span) {
        let nothing = self.temporary(head);
        self.block_into(nothing, &body.stmts);
    }

    fn for_loop(&mut self, e: &syn::ExprForLoop, result: VariableId) {
        let head = self.span(e.for_token.span).to(self.extent(&e.expr));
        let condition = self.condition_at(head, DecisionKind::For);
        let items = self.deciding(condition.map(Predicate::Condition), |it| it.value(&e.expr));
        let call = |this: &mut Self, receiver, name: &str| {
            let callee = Callee::Method { receiver: Place::of(receiver), name: name.into() };
            this.make(head, |to| Action::Call(Call { to, callee, arguments: Vec::new() }))
        };
        let iterator = call(self, items, "into_iter");
        if let Some(fork) = self.fork_of(condition) {
            self.now.at = self.now.anchors.before(fork);
        }
        let next = Place::of(call(self, iterator, "next"));
        self.test(condition, vec![Tested { place: next.clone(), is_shallow: true }], head);
        self.take_way(condition, true);
        self.in_target(&e.label, true, result, |this| {
            this.bind(this.matching(&e.pat, next.then(Step::Variant("Some".into(), numbered(0)))));
            this.lap(&e.body, head);
        });
    }

    fn if_else(&mut self, e: &syn::ExprIf, result: VariableId) {
        self.scoped(|this| {
            this.decision(&e.cond, &mut Vec::new());
            this.block_into(result, &e.then_branch.stmts);
        });
        if let Some((_, otherwise)) = &e.else_branch {
            match &**otherwise {
                Expr::If(inner) => self.if_else(inner, result),
                block => self.branch_into(result, block),
            }
        }
    }

    pub(super) fn branch_into(&mut self, result: VariableId, body: &Expr) {
        self.code_into(result, Block::plain(body).map_or(Code::Expr(body), Code::Block));
    }

    fn match_arms(&mut self, e: &syn::ExprMatch, result: VariableId) {
        let parts = e.arms.iter().map(|arm| match &arm.pat {
            Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
            pattern => (pattern, None),
        });
        let ids =
            parts.clone().map(|it| self.now.anchors.arms.get(&self.span(it.0.span())).copied());
        let ids: Vec<_> = ids.collect();
        let ways =
            ids.iter().zip(parts.clone()).filter_map(|(id, it)| Some(((*id)?, it.1.is_some())));
        let ways: Vec<_> = ways.collect();
        let case = (!ways.is_empty()).then(|| Predicate::Case(self.data.cases.push(ways)));
        let place = self.deciding(case, |this| this.inspect(&e.expr));
        let mut matchings: Vec<_> =
            parts.clone().map(|it| self.matching(it.0, place.clone())).collect();

        // The arms up to each guard share a fork.
        let forks: Vec<_> =
            ids.iter().map(|&id| self.now.anchors.fork_of(Event::Arm(id?))).collect();
        let (head, mut rest) =
            (self.span(e.match_token.span).to(self.extent(&e.expr)), &mut matchings[..]);
        for group in forks.chunk_by(|a, b| a == b) {
            let own = rest.split_off_mut(..group.len()).expect("each arm has a matching");
            let mut tested: Vec<_> = own.iter_mut().flat_map(|it| it.tested.drain(..)).collect();
            tested.dedup_by(|a, b| a.is_shallow == b.is_shallow && a.place.has_steps_of(&b.place));
            self.now.at = group[0].or(self.now.at);
            self.deciding(case, |this| this.emit(Action::Test(tested), head));
        }
        for (((arm, (_, guard)), id), matching) in e.arms.iter().zip(parts).zip(ids).zip(matchings)
        {
            id.into_iter().for_each(|id| self.go_to(Event::Arm(id)));
            self.scoped(|this| {
                this.bind(matching);
                guard.into_iter().for_each(|guard| this.decision(guard, &mut Vec::new()));
                this.branch_into(result, &arm.body);
            });
        }
    }

    fn question_mark(&mut self, e: &syn::ExprTry, span: Span) -> VariableId {
        let condition = self.condition_at(span, DecisionKind::Try);
        let operand = self.deciding(condition.map(Predicate::Condition), |it| it.value(&e.expr));
        let mark = self.span(e.question_token.span);
        self.test(condition, vec![Tested { place: Place::of(operand), is_shallow: true }], mark);
        self.take_way(condition, false);
        let error = self.make(mark, |to| Action::Read { to, from: Place::of(operand) });
        self.emit(Action::Return(error), mark);
        self.take_way(condition, true);
        self.take(Place::of(operand).then(Step::Variant("Ok".into(), numbered(0))), mark)
    }

    pub(super) fn decision_value(&mut self, expr: &Expr) -> VariableId {
        let (span, mut from) = (self.extent(expr), Vec::new());
        self.decision(expr, &mut from);
        self.finish(span);
        let value = self.make(span, |to| Action::Compute { to, from, method: None });
        self.data.variables[value].ty = Ty::named("bool", []);
        value
    }

    /// Adds the value of each condition to `values`. What its patterns bind stays in scope.
    fn decision(&mut self, expr: &Expr, values: &mut Vec<VariableId>) {
        match form(expr) {
            Form::Not(inner) => self.decision(inner, values),
            Form::Binary(operator, left, right) => {
                let known = values.len();
                [left, right].into_iter().for_each(|operand| self.decision(operand, values));
                let span = self.extent(unwrapped(expr));
                if !operator.short_circuit
                    && let Some(&fork) = self.now.anchors.forks.get(&span)
                {
                    self.now.at = Some(fork);
                    self.emit(Action::Test(values[known..].iter().map(whole).collect()), span);
                }
            }
            Form::Leaf(leaf) => {
                let span = self.extent(leaf);
                let condition = self.condition_at(span, DecisionKind::Boolean);
                if let Expr::Let(test) = leaf {
                    let matching = self.test_pattern(condition, &test.pat, &test.expr);
                    self.take_way(condition, true);
                    return self.bind(matching);
                }
                let value = self.deciding(condition.map(Predicate::Condition), |it| it.value(leaf));
                self.test(condition, vec![whole(&value)], span);
                values.push(value);
            }
        }
    }

    pub(super) fn test_pattern<'e>(
        &mut self,
        condition: Option<ConditionId>,
        pattern: &'e Pat,
        value: &Expr,
    ) -> Matching<'e> {
        let place = self.deciding(condition.map(Predicate::Condition), |it| it.inspect(value));
        let mut matching = self.matching(pattern, place);
        self.test(condition, std::mem::take(&mut matching.tested), self.extent(value));
        matching
    }

    pub(super) fn condition_at(&self, span: Span, kind: DecisionKind) -> Option<ConditionId> {
        self.now.anchors.conditions.get(&(span, kind)).copied()
    }

    fn fork_of(&self, condition: Option<ConditionId>) -> Option<PointId> {
        self.now.anchors.fork_of(Event::Condition(condition?, true))
    }

    fn test(&mut self, condition: Option<ConditionId>, tested: Vec<Tested>, span: Span) {
        self.now.at = self.fork_of(condition).or(self.now.at);
        self.deciding(condition.map(Predicate::Condition), |it| {
            it.emit(Action::Test(tested), span)
        });
    }

    /// In unseen code every way is taken, one after the other.
    pub(super) fn take_way(&mut self, condition: Option<ConditionId>, value: bool) {
        condition.into_iter().for_each(|it| self.go_to(Event::Condition(it, value)));
    }
}

fn whole(value: &VariableId) -> Tested {
    Tested { place: Place::of(*value), is_shallow: false }
}
