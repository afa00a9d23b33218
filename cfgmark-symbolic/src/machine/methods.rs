//! Method calls: finds the method by the receiver's value, and passes the receiver as it asks.

use super::*;
use crate::IntTy;
use crate::program::{Def, Head, Space};
use crate::solver::Op;

/// A receiver with the pointers to it followed.
struct Receiver {
    outermost: Place,
    /// The last of those pointers.
    pointer: Option<Value>,
    pointers: usize,
    place: Place,
    head: Option<Head>,
}

impl Machine<'_> {
    pub(super) fn method_call(&mut self, call: &'static syn::ExprMethodCall) -> Outcome {
        let (place, name) = (self.place(&call.receiver)?, call.method.to_string());
        let lost_before = std::mem::take(&mut self.facts.has_lost_call);
        let result = self.dispatch(place, &name, |this| this.expressions(&call.args))?;
        if std::mem::replace(&mut self.facts.has_lost_call, lost_before) {
            self.note_unmodelled(|| format!(".{name}()"));
        }
        let wanted = call.turbofish.as_ref().filter(|_| name == "collect" || name == "sum");
        match wanted.map(|it| self.program.listed(self.frame.context, it)).as_deref() {
            Some([ty]) if matches!(result, Value::Pending(_) | Value::Untyped(..)) => {
                self.conform(result, ty)
            }
            _ => Ok(result),
        }
    }

    pub(super) fn call_method(
        &mut self,
        receiver: Value,
        name: &str,
        arguments: Vec<Value>,
    ) -> Outcome {
        let place = self.temporary(receiver, 0);
        self.dispatch(place, name, |_| Ok(arguments))
    }

    fn receiver(&mut self, outermost: Place) -> Outcome<Receiver> {
        let (mut place, mut pointer, mut pointers) = (outermost.clone(), None, 0);
        while let Some(inner) = self.pointee(&place)? {
            (pointer, pointers) = (Some(self.read(&place)?), pointers + 1);
            place = inner;
        }
        let head = match place.at.as_ref().and_then(|it| it.window) {
            Some(window) => Some(if window.is_text { Head::Str } else { Head::Slice }),
            None => self.read(&place)?.head(),
        };
        Ok(Receiver { outermost, pointer, pointers, place, head })
    }

    pub(super) fn dispatch(
        &mut self,
        place: Place,
        name: &str,
        arguments: impl FnOnce(&mut Self) -> Outcome<Vec<Value>>,
    ) -> Outcome {
        let receiver = self.receiver(place)?;
        let is_in_box = matches!(receiver.pointer, Some(Value::Boxed(_)));
        let def = match receiver.head {
            Some(_)
                if is_in_box
                    && (self.program.member(Head::Boxed, name) == Def::Unknown
                        || name.starts_with("as_")) =>
            {
                Def::Unknown
            }
            Some(head) => self.program.member(head, name),
            None => Def::Unknown,
        };
        if let Def::Function(id) = def
            && let Some(own) = self.pass_receiver(&receiver, id)?
        {
            let arguments = [vec![own], arguments(self)?].concat();
            return self.call_function(id, arguments);
        }
        // The arguments may change the receiver, which is passed as it was before them.
        let (value, outermost) = (self.read(&receiver.place)?, self.read(&receiver.outermost)?);
        let arguments = arguments(self)?;
        if let Def::Native(..) = def
            && !arguments.iter().any(|it| self.can_change(it))
            && let Some(result) = self.native_method(&receiver, value, name, &arguments)?
        {
            return Ok(result);
        }
        // Where the receiver is unknown, what made it so is to blame.
        self.facts.has_lost_call |= receiver.head.is_some() || self.facts.unmodelled.is_empty();
        self.facts.has_pointer |= receiver.head.is_some() && name.contains("ptr");
        // It may take `&mut self` of the receiver or of any pointer to it.
        let own = if receiver.outermost.is_mutable {
            receiver.outermost.borrowed(true)
        } else {
            outermost
        };
        self.unknown_call(&[&arguments[..], &[own]].concat(), &Ty::Any)
    }

    fn pass_receiver(&mut self, receiver: &Receiver, id: FunctionId) -> Outcome<Option<Value>> {
        let function = &self.program.functions[id];
        let Some(syn::FnArg::Receiver(own)) = function.signature.inputs.first() else {
            return Ok(None);
        };
        let is_iterators = matches!(function.context.owner, Some(crate::program::Owner::Trait(_)))
            && self.program.is_library(function.context.scope);
        Ok(match &own.kind {
            syn::ReceiverKind::Reference(_, _, mutability) => {
                let place = match Head::of(&self.program.self_ty(function.context)) {
                    Head::Slice | Head::Str => {
                        self.view_at(&receiver.place)?.map(|it| it.place(true))
                    }
                    _ => Some(receiver.place.clone()),
                };
                place.map(|it| it.borrowed(mutability.is_some()))
            }
            // `&mut I` is an iterator too, and one that moves `I` on.
            syn::ReceiverKind::Value if is_iterators && receiver.pointers > 0 => {
                Some(receiver.place.borrowed(true))
            }
            syn::ReceiverKind::Value => Some(self.read(&receiver.place)?),
            _ => None,
        })
    }

    fn native_method(
        &mut self,
        receiver: &Receiver,
        value: Value,
        name: &str,
        arguments: &[Value],
    ) -> Outcome<Option<Value>> {
        let view = self.view_at(&receiver.place)?;
        let is_slice = receiver.place.at.as_ref().is_some_and(|it| it.window.is_some());
        Ok(match (name, arguments, view) {
            ("len", [], Some(view)) => Some(Value::Int(view.window.len, IntTy::USIZE)),
            ("as_bytes", [], Some(mut view)) if view.window.is_text => {
                view.window.is_text = false;
                Some(view.place(false).borrowed(false))
            }
            ("to_owned", [], Some(view)) if is_slice && receiver.pointers == 1 => {
                let name = if view.window.is_text { "to_string" } else { "to_vec" };
                Some(self.call_method(view.place(false).borrowed(false), name, Vec::new())?)
            }
            ("clone", [], _) => match (&receiver.pointer, receiver.pointers) {
                (Some(Value::Boxed(_)), _) | (_, 2..) => None,
                // The rest of an array is a slice here, but its clone is a copy.
                (pointer, _) if is_slice => {
                    pointer.clone().filter(|_| receiver.head == Some(Head::Str))
                }
                _ => self.is_cloned_plainly(&value).then_some(value),
            },
            ("into", [], _) => {
                let whole = self.read(&receiver.outermost)?;
                (!self.can_change(&whole)).then(|| Value::Pending(Rc::new(whole)))
            }
            // Whether it fails depends on a type that is not known yet. A real call is taken to go on.
            ("try_into", [], view)
                if is_slice || (receiver.pointers == 0 && matches!(value, Value::Int(..))) =>
            {
                let whole = view.map_or(value, |it| it.place(false).borrowed(false));
                let fails = if matches!(self.mode, Mode::Proving(_)) {
                    self.variable(1, true)
                } else {
                    self.truth(false)
                };
                let is_shared = !receiver.place.is_mutable
                    || !is_slice
                    || matches!(self.mode, Mode::Following(_));
                is_shared.then(|| {
                    self.either(
                        "Result",
                        fails,
                        [vec![Value::Pending(Rc::new(whole))], vec![Value::Unknown]],
                    )
                })
            }
            ("unwrap_or_default", [], None) => match &value {
                Value::Adt(adt) if self.is_standard(adt, "Option") => {
                    let inside =
                        self.force(adt.variants[1].first().cloned().unwrap_or(Value::Unknown))?;
                    inside.term().map(|term| {
                        let terms = self.terms();
                        let (is_some, zero) =
                            (terms.with(Op::Eq, adt.tag, 1), terms.constant(0, terms.width(term)));
                        inside.with_term(terms.select(is_some, term, zero))
                    })
                }
                _ => None,
            },
            ("into_iter", [], _) => {
                let whole = self.read(&receiver.outermost)?;
                // Before the 2021 edition, this method of an array lends its items.
                let is_array = receiver.pointers == 0 && receiver.head == Some(Head::Slice);
                if is_array || receiver.pointers > 1 {
                    None
                } else {
                    Some(self.iterator_over(whole)?)
                }
            }
            ("cmp" | "partial_cmp", [other], None) => match self.order(&value, other)? {
                Some(order) if !matches!(&value, Value::Adt(it) if self.is_iterator(it)) => {
                    let ordering = self.ordering(order);
                    let is_some = self.truth(true);
                    Some(if name == "cmp" {
                        ordering
                    } else {
                        self.either("Option", is_some, [Vec::new(), vec![ordering]])
                    })
                }
                _ => None,
            },
            _ => self.scalar_method(&value, name, arguments)?,
        })
    }

    pub(super) fn scalar_method(
        &mut self,
        value: &Value,
        name: &str,
        arguments: &[Value],
    ) -> Outcome<Option<Value>> {
        let value = match (value, name, arguments) {
            (Value::Untyped(..), "min" | "max", [other]) => {
                let other = self.plain(other)?;
                self.unify(value.clone(), other)?.0
            }
            _ => value.clone(),
        };
        if let (Some(result), Value::Char(_) | Value::Int(_, IntTy::U8)) =
            (self.ascii_method(&value, name), &value)
        {
            return Ok(Some(result));
        }
        let Value::Int(term, ty) = value else { return Ok(None) };
        self.integer_method(term, ty, name, arguments)
    }

    fn ordering(&mut self, (less, same): (Term, Term)) -> Value {
        let Def::Adt(id) = self.program.standard("Ordering", Space::Types) else {
            return Value::Unknown;
        };
        let terms = self.terms();
        let [first, second, third] = [0, 1, 2].map(|it| terms.constant(it, TAG_WIDTH));
        let tag = terms.select(same, second, third);
        Value::Adt(Rc::new(Adt {
            id,
            tag: terms.select(less, first, tag),
            variants: vec![Vec::new(); 3],
        }))
    }

    /// A type with a `clone` of its own is never modelled, so any other's copies its fields.
    fn is_cloned_plainly(&self, value: &Value) -> bool {
        match value {
            Value::Adt(adt) => {
                let own = &self.program.adts[adt.id];
                own.derives("Clone") || self.program.is_library(own.context.scope)
            }
            _ => value.head().is_some(),
        }
    }

    fn is_iterator(&self, adt: &Adt) -> bool {
        let is_real = |it: &crate::program::Impl| {
            it.of_trait
                .as_ref()
                .is_some_and(|it| it.1 == self.program.standard("Iterator", Space::Types))
        };
        self.program.impls_of(adt.id, "Iterator").any(is_real)
    }

    /// What `IntoIterator` makes of a value.
    pub(super) fn iterator_over(&mut self, value: Value) -> Outcome {
        let value = self.force(value)?;
        match (&value, self.plain(&value)?) {
            (Value::Adt(_) | Value::Ref { is_mutable: true, .. }, Value::Adt(adt))
                if self.is_iterator(&adt) =>
            {
                Ok(value)
            }
            (Value::List(_), _) => {
                let make = Value::Function(self.program.standard("owned_items", Space::Values));
                self.call(make, vec![value])
            }
            (Value::Ref { is_mutable, .. }, _) if self.view(&value)?.is_some() => self.call_method(
                value.clone(),
                if *is_mutable { "iter_mut" } else { "iter" },
                Vec::new(),
            ),
            _ => self.unknown_call(&[value], &Ty::Any),
        }
    }

    /// However many laps a `for` loop has made, its range has only shrunk.
    pub(super) fn keep_within(&mut self, first: &Value, now: &Value) -> Outcome<()> {
        let (Value::Adt(first), Value::Adt(now)) = (first, now) else { return Ok(()) };
        let (before, after) = (&first.variants[0], &now.variants[0]);
        if self.is_standard(first, "Rev") {
            return self.keep_within(&before[0], &after[0]);
        }
        if self.is_standard(first, "Range") || self.is_standard(first, "RangeInclusive") {
            for (low, high) in [(&before[0], &after[0]), (&after[1], &before[1])] {
                if let Some((less, same)) = self.order(low, high)? {
                    let holds = self.terms().binary(Op::Or, less, same);
                    self.check(holds, Cause::Check)?;
                }
            }
        }
        Ok(())
    }
}
