//! Calls and closures.

use super::*;

impl Lowerer<'_> {
    pub(super) fn call(&mut self, e: &syn::ExprCall, span: Span) -> VariableId {
        let is_variable = |this: &Self, path: &syn::Path| {
            let name = path.get_ident().map(Ty::name_of);
            name.and_then(|name| this.visible.get(&name)).is_some_and(|it| !it.is_empty())
        };
        let callee = match &*e.func {
            Expr::Path(it) if !is_variable(self, &it.path) => {
                let owner = match &it.qself {
                    Some(own) => self.ty(&own.ty).name().cloned(),
                    None => it.path.segments.iter().nth_back(1).map(|it| self.type_name(&it.ident)),
                };
                Callee::Function { owner, name: self.last_name(&it.path) }
            }
            callee => Callee::Value(self.place(callee)),
        };
        let arguments = e.args.iter().map(|argument| self.value(argument)).collect();
        self.call_at_end(callee, arguments, span)
    }

    pub(super) fn method_call(&mut self, e: &syn::ExprMethodCall, span: Span) -> VariableId {
        let callee =
            Callee::Method { receiver: self.place(&e.receiver), name: Ty::name_of(&e.method) };
        let arguments = e.args.iter().map(|argument| self.value(argument)).collect();
        self.finish(span);
        // In a chain over several lines, each call belongs to its own line.
        let is_on_place =
            callee.place().is_some_and(|it| self.data.variables[it.root].name.is_some());
        let own = if is_on_place { span } else { self.span(e.method.span()).to(span) };
        self.make(own, |to| Action::Call(Call { to, callee, arguments }))
    }

    pub(super) fn call_at_end(
        &mut self,
        callee: Callee,
        arguments: Vec<VariableId>,
        span: Span,
    ) -> VariableId {
        self.finish(span);
        self.make(span, |to| Action::Call(Call { to, callee, arguments }))
    }

    pub(super) fn closure(&mut self, e: &syn::ExprClosure, span: Span) -> VariableId {
        let parameters = e.inputs.iter().map(|it| Parameter { pattern: Ok(it), ty: Ty::Unknown });
        let returns = match &e.output {
            syn::ReturnType::Type(_, ty) => self.ty(ty),
            syn::ReturnType::Default => Ty::Unknown,
        };
        let code = Block::plain(&e.body).map_or(Code::Expr(&e.body), Code::Block);
        self.inner_body(span, parameters.collect(), returns, code, e.capture.is_some())
    }

    /// One with no graph of its own counts as unseen code of the body around it.
    pub(super) fn inner_body(
        &mut self,
        span: Span,
        parameters: Vec<Parameter>,
        returns: Ty,
        code: Code,
        moves: bool,
    ) -> VariableId {
        let to = self.temporary(span);
        if self.positions.contains_key(&span) {
            let body = self.body(span, parameters, returns, code).expect("it has a graph");
            self.finish(span);
            self.emit(Action::Closure { to, body, moves }, self.data.bodies[body].head);
            return to;
        }
        self.seen_as(Sight::Unseen, |this| {
            this.scoped(|this| {
                for parameter in parameters {
                    let argument = this.temporary(span);
                    this.parameter(parameter, argument);
                }
                this.code_into(to, code);
            })
        });
        to
    }
}
