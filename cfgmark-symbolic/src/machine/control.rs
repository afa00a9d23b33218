//! Blocks, decisions, loops and jumps.

use super::regions::Laps;
use super::*;
use crate::program::{address, has_cfg};
use crate::solver::Op;
use syn::spanned::Spanned;
use syn::{Expr, Pat, Stmt};
use syntax::Form;

impl Machine<'_> {
    pub(super) fn control(&mut self, expr: &'static Expr) -> Outcome {
        let label = |it: &'static Option<syn::Lifetime>| it.as_ref().map(|it| &it.ident);
        match expr {
            Expr::Block(e) if e.label.is_none() => self.block(&e.block),
            Expr::Block(e) => match self.jump_target(|this| this.block(&e.block)) {
                Err(Stop::Break(to @ Some(_), value))
                    if to == e.label.as_ref().map(|it| &it.name.ident) =>
                {
                    Ok(value)
                }
                other => other,
            },
            Expr::Unsafe(e) if self.frame.is_target => {
                self.facts.has_unsafe = true;
                self.block(&e.block)
            }
            Expr::If(e) => {
                let then = self.scoped(|this| {
                    this.decide(&e.cond)?.then(|| this.block(&e.then_branch)).transpose()
                })?;
                match (then, &e.else_branch) {
                    (Some(value), _) => Ok(value),
                    (None, Some((_, otherwise))) => self.expression(otherwise),
                    (None, None) => Ok(Value::unit()),
                }
            }
            Expr::Match(e) => self.arms(e),
            Expr::Loop(e) => {
                self.repeat(expr, &e.label, |this, _| this.block(&e.body).map(|_| true))
            }
            Expr::While(e) => self.repeat(expr, &e.label, |this, _| {
                Ok(this.decide(&e.cond)? && this.block(&e.body).map(|_| true)?)
            }),
            Expr::ForLoop(e) => self.for_loop(expr, e),
            Expr::Try(e) => self.question_mark(expr, e),
            Expr::Return(e) => Err(Stop::Return(self.carried(&e.expr)?)),
            Expr::Break(e) => Err(Stop::Break(label(&e.label), self.carried(&e.expr)?)),
            Expr::Continue(e) => Err(Stop::Continue(label(&e.label))),
            Expr::Verbatim(nothing) if nothing.is_empty() => Ok(Value::unit()),
            _ => beyond("it has syntax that cfgmark does not model"),
        }
    }

    fn carried(&mut self, value: &'static Option<Box<Expr>>) -> Outcome {
        value.as_ref().map_or(Ok(Value::unit()), |it| self.expression(it))
    }

    pub(super) fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let (locals, scope) = (self.frame.locals.len(), self.frame.context.scope);
        let result = inside(self);
        self.frame.locals.truncate(locals);
        self.frame.context.scope = scope;
        result
    }

    fn jump_target<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.frame.jump_targets += 1;
        let result = inside(self);
        self.frame.jump_targets -= 1;
        result
    }

    pub(super) fn block(&mut self, block: &'static syn::Block) -> Outcome {
        self.scoped(|this| {
            this.enter_items(block)?;
            let mut value = Value::unit();
            for (at, stmt) in block.stmts.iter().enumerate() {
                let attributes = match stmt {
                    Stmt::Item(_) => continue,
                    Stmt::Local(it) => &it.attrs[..],
                    Stmt::Expr(it, _) => syntax::leading_attributes(it),
                    Stmt::Macro(it) => &it.attrs[..],
                };
                if has_cfg(attributes) {
                    let is_built = this.variable(1, true);
                    if !this
                        .test_at(is_built, |this| syntax::statement_span(this.frame.source, stmt))?
                    {
                        continue;
                    }
                }
                // What follows may be under `#[cfg]`, which would make this the tail.
                let may_be_tail = block.stmts.get(at + 1).is_none_or(|it| match it {
                    Stmt::Expr(it, _) => has_cfg(syntax::leading_attributes(it)),
                    other => !matches!(other, Stmt::Local(it) if it.attrs.is_empty()),
                });
                match stmt {
                    Stmt::Expr(tail, None) if may_be_tail => value = this.expression(tail)?,
                    Stmt::Macro(it) if it.semi_token.is_none() => {
                        value = this.macro_call(&it.mac)?
                    }
                    _ => this.merged(address(stmt), |this| this.statement(stmt))?,
                }
            }
            Ok(value)
        })
    }

    fn enter_items(&mut self, block: &'static syn::Block) -> Outcome<()> {
        let mut items = block
            .stmts
            .iter()
            .filter_map(|it| if let Stmt::Item(item) = it { Some(item) } else { None })
            .peekable();
        if items.peek().is_none() {
            return Ok(());
        }
        let Some(scope) = self.program.scope_of(block) else {
            return beyond("it has an item in a macro's arguments");
        };
        self.frame.context.scope = scope;
        let hides_local = |it: &(&syn::Ident, CellId)| self.program.declares_value(scope, it.0);
        if self.frame.locals.iter().any(hides_local) {
            beyond("an item in it hides a variable")
        } else {
            Ok(())
        }
    }

    fn statement(&mut self, stmt: &'static Stmt) -> Outcome<()> {
        let local = match stmt {
            Stmt::Local(local) => local,
            Stmt::Expr(expr, _) => return self.expression(expr).map(drop),
            Stmt::Macro(call) => return self.macro_call(&call.mac).map(drop),
            Stmt::Item(_) => return Ok(()),
        };
        let Some(init) = &local.init else { return self.bind_value(&local.pat, Value::Unknown) };
        let Some((_, otherwise)) = &init.diverge else {
            // A pattern that takes a value apart may borrow from the place that it is in.
            return match &local.pat {
                Pat::Ident(it) if it.by_ref.is_none() => {
                    let value = self.expression(&init.expr)?;
                    self.bind_value(&local.pat, value)
                }
                pattern => {
                    let place = self.place(&init.expr)?;
                    self.bind(pattern, place)
                }
            };
        };
        let place = self.place(&init.expr)?;
        let matches = self.matches(&local.pat, &place)?;
        let span =
            |this: &Self| this.frame.source.span(local.let_token.span).to(this.span(&init.expr));
        if self.test_at(matches, span)? {
            return self.bind(&local.pat, place);
        }
        // The compiler has seen that it does not end, so a macro in it must have left.
        self.expression(otherwise)?;
        if self.frame.is_target { Err(Stop::Panic) } else { beyond("a macro in it jumps") }
    }

    /// Evaluates a decision as the graph does. Its bindings stay in scope.
    pub(super) fn decide(&mut self, expr: &'static Expr) -> Outcome<bool> {
        match syntax::form(expr) {
            Form::Not(inner) => Ok(!self.decide(inner)?),
            Form::Binary(operator, left, right) if operator.short_circuit => {
                if self.decide(left)? == operator.settled_by {
                    Ok(operator.settled_by)
                } else {
                    self.decide(right)
                }
            }
            Form::Binary(..) => {
                let test = self.eager(expr)?;
                self.test_at(test, |this| this.span(syntax::unwrapped(expr)))
            }
            Form::Leaf(leaf @ Expr::Let(e)) => {
                let place = self.place(&e.expr)?;
                let matches = self.matches(&e.pat, &place)?;
                Ok(self.test_at(matches, |this| this.span(leaf))?
                    && self.bind(&e.pat, place).map(|()| true)?)
            }
            Form::Leaf(leaf) => {
                let test = self.condition(leaf)?;
                self.test_at(test, |this| this.span(leaf))
            }
        }
    }

    fn condition(&mut self, leaf: &'static Expr) -> Outcome<Term> {
        let value = self.expression(leaf)?;
        let test = self.as_test(&value)?;
        // A variable that was unknown has been seen now, and will be the same the next time.
        if let (Value::Unknown, Expr::Path(e)) = (value, leaf)
            && let Some(cell) = e.path.get_ident().and_then(|it| self.frame.local(it))
            && !self.cells[cell].is_shared
        {
            self.cells[cell].value = Value::Bool(test);
        }
        Ok(test)
    }

    /// Conditions under `|` and `&`, which all run.
    fn eager(&mut self, expr: &'static Expr) -> Outcome<Term> {
        Ok(match syntax::form(expr) {
            Form::Not(inner) => {
                let inner = self.eager(inner)?;
                self.terms().not(inner)
            }
            Form::Binary(operator, left, right) => {
                let (left, right) = (self.eager(left)?, self.eager(right)?);
                self.terms().binary(if operator.settled_by { Op::Or } else { Op::And }, left, right)
            }
            Form::Leaf(leaf) if self.frame.is_target => {
                let test = self.condition(leaf)?;
                let holds = self.test_at(test, |this| this.span(leaf))?;
                self.truth(holds)
            }
            Form::Leaf(leaf) => self.condition(leaf)?,
        })
    }

    /// Outside the function under study, the last condition needs no fork.
    pub(super) fn decision_value(&mut self, expr: &'static Expr) -> Outcome {
        let test = match syntax::form(expr) {
            Form::Binary(operator, left, right)
                if !self.frame.is_target && operator.short_circuit =>
            {
                if self.decide(left)? != operator.settled_by {
                    return self.expression(right);
                }
                self.truth(operator.settled_by)
            }
            Form::Binary(..) if !self.frame.is_target => self.eager(expr)?,
            _ => {
                let holds = self.decide(expr)?;
                self.truth(holds)
            }
        };
        Ok(Value::Bool(test))
    }

    fn arms(&mut self, e: &'static syn::ExprMatch) -> Outcome {
        let place = self.place(&e.expr)?;
        for (at, arm) in e.arms.iter().enumerate() {
            let (pattern, guard) = patterns::guarded(&arm.pat)?;
            let mut matches =
                match at + 1 == e.arms.len() && guard.is_none() && !has_cfg(&arm.attrs) {
                    true => self.truth(true),
                    false => self.matches(pattern, &place)?,
                };
            if has_cfg(&arm.attrs) {
                let is_built = self.variable(1, true);
                matches = self.terms().binary(Op::And, matches, is_built);
            }
            if !self.arm_at(matches, |this| this.frame.source.span(pattern.span()))? {
                continue;
            }
            let value = self.scoped(|this| {
                this.bind(pattern, place.clone())?;
                guard
                    .map_or(Ok(true), |it| this.decide(it))?
                    .then(|| this.expression(&arm.body))
                    .transpose()
            });
            if let Some(value) = value? {
                return Ok(value);
            }
        }
        Err(Stop::Panic)
    }

    /// `lap` is told whether the state has been loosened, and says whether to go on.
    fn repeat(
        &mut self,
        expr: &'static Expr,
        label: &'static Option<syn::Label>,
        mut lap: impl FnMut(&mut Self, bool) -> Outcome<bool>,
    ) -> Outcome {
        let is_own =
            |to: Option<&syn::Ident>| to.is_none() || to == label.as_ref().map(|it| &it.name.ident);
        let mut laps = Laps::default();
        let all = |this: &mut Self| loop {
            this.steps += 1;
            if this.steps > this.last_step {
                return beyond("a call of it takes too many steps");
            }
            let is_loose = this.begin_lap(&mut laps)?;
            match this.scoped(|this| lap(this, is_loose)) {
                Ok(false) => return Ok(Value::unit()),
                Err(Stop::Break(to, value)) if is_own(to) => return Ok(value),
                Err(Stop::Continue(to)) if is_own(to) => {}
                other => drop(other?),
            }
        };
        self.jump_target(|this| this.region(address(expr), all))
    }

    fn for_loop(&mut self, expr: &'static Expr, e: &'static syn::ExprForLoop) -> Outcome {
        let items = self.expression(&e.expr)?;
        let first = self.iterator_over(items)?;
        let iterator = self.temporary(first.clone(), address(&e.for_token));
        self.repeat(expr, &e.label, |this, is_loose| {
            if is_loose {
                let now = this.read(&iterator)?;
                this.keep_within(&first, &now)?;
            }
            let next = this.dispatch(iterator.clone(), "next", |_| Ok(Vec::new()))?;
            let (has_item, item, _) = this.success(next)?;
            if !this.test_at(has_item, |this| {
                this.frame.source.span(e.for_token.span).to(this.span(&e.expr))
            })? {
                return Ok(false);
            }
            this.bind_value(&e.pat, item)?;
            this.block(&e.body).map(|_| true)
        })
    }

    /// Whether a value is `Some` or `Ok`, what it then holds, and the error that it holds if not.
    fn success(&mut self, value: Value) -> Outcome<(Term, Value, Value)> {
        let field =
            |adt: &Adt, at: usize| adt.variants[at].first().cloned().unwrap_or(Value::Unknown);
        let (adt, at) = match self.force(value)? {
            Value::Adt(adt) if self.is_standard(&adt, "Option") => (adt, 1),
            Value::Adt(adt) if self.is_standard(&adt, "Result") => (adt, 0),
            other => {
                return self
                    .escape(&other)
                    .map(|()| (self.variable(1, true), Value::Unknown, Value::Unknown));
            }
        };
        Ok((self.terms().with(Op::Eq, adt.tag, at as u128), field(&adt, at), field(&adt, 1 - at)))
    }

    fn question_mark(&mut self, expr: &'static Expr, e: &'static syn::ExprTry) -> Outcome {
        let value = self.expression(&e.expr)?;
        let value = self.force(value)?;
        let (succeeds, inside, error) = self.success(value.clone())?;
        if self.test_at(succeeds, |this| this.span(expr))? {
            return Ok(inside);
        }
        // `From` runs on it now.
        let error =
            if self.can_change(&error) { self.unknown_call(&[error], &Ty::Any)? } else { error };
        let id = match (&value, &self.frame.returns) {
            (Value::Adt(adt), _) => adt.id,
            (_, Ty::Adt(id, _)) => *id,
            _ => return Err(Stop::Return(Value::Unknown)),
        };
        Err(Stop::Return(match &*self.program.adts[id].name.to_string() {
            "Option" => self.construct(id, 0, Vec::new())?,
            "Result" => self.construct(id, 1, vec![Value::Pending(Rc::new(error))])?,
            _ => Value::Unknown,
        }))
    }
}
