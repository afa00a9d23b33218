//! Calls of functions and closures.

use super::*;
use crate::program::{AdtId, ConstId, Def, address};
use quote::ToTokens;

const MOST_CALLS: usize = 60;
/// How many times a function may be on the stack in a proof, and else.
const MOST_RECURSION: [usize; 2] = [2, 12];
/// A call that takes more steps than this is taken as unknown.
const MOST_STEPS_IN_CALL: u64 = 30_000;

impl Machine<'_> {
    pub(super) fn call(&mut self, callee: Value, arguments: Vec<Value>) -> Outcome {
        match self.plain(&callee)? {
            Value::Closure(closure) => self.call_closure(closure, arguments),
            Value::Function(Def::Function(id)) => self.call_function(id, arguments),
            Value::Function(Def::Adt(id)) => self.construct(id, 0, arguments),
            Value::Function(Def::Variant(id, variant)) => self.construct(id, variant, arguments),
            Value::Function(Def::Builtin(name)) => self.builtin(&name, arguments),
            Value::Function(Def::Native(ty, name)) => {
                if let Some(value) = self.native_function(&ty, &name, &arguments)? {
                    return Ok(value);
                }
                if let (Ty::Int(_) | Ty::Char, [receiver, rest @ ..]) = (&ty, &arguments[..]) {
                    let receiver = self.plain(receiver)?;
                    let receiver = self.conform(receiver, &ty)?;
                    if let Some(value) = self.scalar_method(&receiver, &name, rest)? {
                        return Ok(value);
                    }
                }
                self.unknown_call(&arguments, &Ty::Any)
            }
            _ => self.unknown_call(&[&arguments[..], &[callee]].concat(), &Ty::Any),
        }
    }

    pub(super) fn unknown_call(&mut self, arguments: &[Value], returns: &Ty) -> Outcome {
        self.facts.has_pointer |=
            returns.is_raw_pointer() && arguments.iter().any(Value::is_pointer);
        arguments.iter().try_for_each(|it| self.escape(it))?;
        Ok(self.arbitrary(returns))
    }

    pub(super) fn construct(&mut self, id: AdtId, variant: usize, fields: Vec<Value>) -> Outcome {
        let adt = &self.program.adts[id];
        if !adt.is_plain {
            return self.unknown_call(&fields, &Ty::Any);
        }
        let mut variants = vec![Vec::new(); adt.variants.len()];
        if !fields.is_empty() {
            variants[variant] =
                self.conform_all(fields, &self.program.field_types(id, variant, &[]))?;
        }
        let tag = self.terms().constant(variant as u128, TAG_WIDTH);
        Ok(Value::Adt(Rc::new(Adt { id, tag, variants })))
    }

    pub(super) fn call_function(&mut self, id: FunctionId, arguments: Vec<Value>) -> Outcome {
        let function = &self.program.functions[id];
        let (signature, is_model) =
            (function.signature, self.program.is_library(function.context.scope));
        let (follows_calls, most) = match &self.mode {
            Mode::Proving(it) => (it.level.follows_calls, MOST_RECURSION[0]),
            Mode::Following(_) => (true, MOST_RECURSION[1]),
        };
        if !function.is_as_written
            || signature.asyncness.is_some()
            || signature.inputs.len() != arguments.len()
        {
            return self.unknown_call(&arguments, &Ty::Any);
        }
        let returns = self.program.return_type(function.context, &signature.output);
        let is_followed = follows_calls
            && !matches!(signature.safety, syn::Safety::Unsafe(_))
            && self.calls.iter().filter(|it| **it == Some(id)).count() < most;
        self.attempt(&arguments.clone(), &returns, |this| match is_model || is_followed {
            true => this.enter(id, arguments, false),
            false => beyond("it is not followed"),
        })
    }

    /// If the callee does what cannot be modelled, it is taken to have done anything that it could.
    fn attempt(
        &mut self,
        held: &[Value],
        returns: &Ty,
        run: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let (first_cell, last_step) = (self.cells.len(), self.last_step);
        self.last_step = last_step.min(self.steps + MOST_STEPS_IN_CALL);
        let result =
            if self.calls.len() < MOST_CALLS { run(self) } else { beyond("its calls go too deep") };
        self.last_step = last_step;
        if !matches!(result, Err(Stop::Beyond(_))) || self.steps > last_step {
            return result;
        }
        self.facts.has_lost_call = true;
        // It may have moved a reference out of an argument.
        for cell in (first_cell..self.cells.len()).map(CellId::new) {
            self.escape(&self.cells[cell].value.clone())?;
        }
        self.unknown_call(held, returns)
    }

    pub(super) fn enter(
        &mut self,
        id: FunctionId,
        arguments: Vec<Value>,
        is_target: bool,
    ) -> Outcome {
        let (program, function) = (self.program, &self.program.functions[id]);
        let returns = program.return_type(function.context, &function.signature.output);
        let frame = Frame { is_target, ..Frame::new(function.context, function.source, returns) };
        self.within(frame, Some(id), |this| {
            let parameters = function.signature.inputs.iter().zip(program.parameter_types(id));
            for ((parameter, ty), value) in parameters.zip(arguments) {
                let is_model = matches!(parameter, syn::FnArg::Receiver(_)) && this.in_library();
                let value = if is_model { value } else { this.conform(value, &ty)? };
                match parameter {
                    syn::FnArg::Typed(it) if crate::program::has_cfg(&it.attrs) => {
                        return beyond("a parameter is under `#[cfg]`");
                    }
                    syn::FnArg::Typed(it) => this.bind_value(&it.pat, value)?,
                    syn::FnArg::Receiver(it) => {
                        // A model takes `self` by value from behind a reference too, and may change it.
                        let cell =
                            this.allocate(value, address(it), is_model || it.mutability.is_some());
                        this.frame.locals.push((
                            this.facts
                                .self_name
                                .get_or_insert_with(|| Box::leak(Box::new(it.self_token.into()))),
                            cell,
                        ));
                    }
                }
            }
            this.block(function.body)
        })
    }

    fn within(
        &mut self,
        mut frame: Frame,
        id: Option<FunctionId>,
        body: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        frame.first_cell = self.cells.len();
        let outer = std::mem::replace(&mut self.frame, frame);
        self.calls.push(id);
        let result = match body(self) {
            Ok(value) | Err(Stop::Return(value)) => {
                self.conform(value, &self.frame.returns.clone())
            }
            stop => stop,
        };
        self.calls.pop();
        self.frame = outer;
        result
    }

    pub(super) fn constant(&mut self, id: ConstId) -> Outcome {
        if let Some(known) = self.constants.get(&id) {
            return Ok(known.clone());
        }
        let own = &self.program.constants[id];
        let ty = self.program.ty(own.context, own.ty);
        let frame = Frame::new(own.context, own.source, ty.clone());
        let before = self.constraints.len();
        let value = self.attempt(&[], &ty, |this| {
            this.within(frame, None, |this| this.expression(own.value))
        })?;
        // One that took a fork holds only on this side of it, and a merge may forget the side.
        // That of a generic type may be another for each of its instances.
        if self.constraints.len() == before && !own.context.is_generic(self.program) {
            self.constants.insert(id, value.clone());
        }
        Ok(value)
    }

    /// The variables that `syntax` may name. A macro can name one that is shadowed.
    pub(super) fn named_in(
        &mut self,
        syntax: &'static impl ToTokens,
    ) -> Vec<(&'static syn::Ident, CellId)> {
        let names = self
            .facts
            .names
            .entry(address(syntax))
            .or_insert_with(|| self.program.names_in(syntax));
        let is_named = |it: &&(&syn::Ident, CellId)| names.contains(&it.0.to_string());
        self.frame.locals.iter().filter(is_named).copied().collect()
    }

    pub(super) fn closure(&mut self, syntax: &'static syn::ExprClosure) -> Outcome {
        let mut locals = self.named_in(syntax);
        if syntax.capture.is_some() {
            for (_, cell) in &mut locals {
                *cell =
                    self.cells.push(memory::Cell { is_shared: true, ..self.cells[*cell].clone() });
            }
        }
        let returns = match &syntax.output {
            syn::ReturnType::Type(_, ty) => self.ty(ty),
            syn::ReturnType::Default => Ty::Any,
        };
        let assignments = locals.iter().map(|it| self.cells[it.1].assignments).collect();
        let frame = Frame { locals, ..Frame::new(self.frame.context, self.frame.source, returns) };
        let closure = Value::Closure(Rc::new(Closure { syntax, frame, assignments }));
        if syntax.asyncness.is_some() {
            self.unknown_call(&[closure], &Ty::Any)
        } else {
            Ok(closure)
        }
    }

    fn call_closure(&mut self, closure: Rc<Closure>, arguments: Vec<Value>) -> Outcome {
        let held = [&arguments[..], &[Value::Closure(closure.clone())]].concat();
        self.attempt(&held, &Ty::Any, |this| {
            // A variable can be assigned to again only if the closure took the old value with it.
            let now = closure.frame.locals.iter().map(|it| this.cells[it.1].assignments);
            if !now.eq(closure.assignments.iter().copied()) {
                return beyond("a closure has moved what it captures");
            }
            this.within(closure.frame.clone(), None, |this| {
                for (pattern, value) in closure.syntax.inputs.iter().zip(arguments) {
                    this.bind_value(pattern, value)?;
                }
                this.expression(&closure.syntax.body)
            })
        })
    }

    /// Calls a closure that the real code might not. So it may change nothing but its own variables, and
    /// a proof does not count on its panics.
    pub(super) fn purely(&mut self, closure: Value, argument: Value) -> Outcome {
        let outer = std::mem::replace(&mut self.first_changeable, self.cells.len());
        let result = self.call(closure, vec![argument]);
        self.first_changeable = outer;
        match (result, &self.mode) {
            (Err(Stop::Panic), Mode::Proving(_)) => Ok(Value::Unknown),
            (result, _) => result,
        }
    }
}
