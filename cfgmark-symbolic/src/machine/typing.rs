//! Learns the types of literals, and makes values fit the types that the code declares.

use super::*;
use crate::IntTy;
use crate::program::Head;

impl Machine<'_> {
    /// The literal that stands for all of its type, and that type if it is known.
    fn representative(&self, literal: Literal) -> (Literal, Option<IntTy>) {
        match self.facts.types.get(&literal) {
            Some(&Err(other)) => self.representative(other),
            known => (literal, known.and_then(|it| it.ok())),
        }
    }

    pub(super) fn integer_literal(
        &mut self,
        literal: Option<Literal>,
        number: Option<i128>,
    ) -> Value {
        match literal.and_then(|it| self.representative(it).1) {
            Some(ty) => Value::Int(self.bits(number, ty), ty),
            None => Value::Untyped(literal, number),
        }
    }

    fn bits(&mut self, number: Option<i128>, ty: IntTy) -> Term {
        match number {
            Some(number) => self.terms().constant(number as u128, ty.width),
            None => self.variable(ty.width, true),
        }
    }

    /// A value that the compiler knows to be of this type.
    pub(super) fn as_int(&mut self, value: &Value, ty: IntTy) -> Outcome<Term> {
        Ok(match self.plain(value)? {
            Value::Int(term, own) if own == ty => term,
            Value::Untyped(literal, number) => {
                if let Some((literal, None)) = literal.map(|it| self.representative(it)) {
                    self.facts.types.insert(literal, Ok(ty));
                    self.facts.are_new = true;
                }
                self.bits(number, ty)
            }
            _ => self.bits(None, ty),
        })
    }

    /// Two values of one type. If either is an integer of a known type, both then are.
    pub(super) fn unify(&mut self, a: Value, b: Value) -> Outcome<(Value, Value)> {
        Ok(match (&a, &b) {
            (Value::Int(_, ty), Value::Untyped(..)) => {
                (a.clone(), Value::Int(self.as_int(&b, *ty)?, *ty))
            }
            (Value::Untyped(..), Value::Int(_, ty)) => {
                (Value::Int(self.as_int(&a, *ty)?, *ty), b.clone())
            }
            (Value::Untyped(Some(first), _), Value::Untyped(Some(second), _)) => {
                match (self.representative(*first), self.representative(*second)) {
                    (first, second) if first.0 == second.0 => {}
                    ((open, None), (other, ty)) | ((other, ty), (open, None)) => {
                        self.facts.types.insert(open, Err(other));
                        self.facts.are_new |= ty.is_some();
                    }
                    _ => {}
                }
                (a, b)
            }
            _ => (a, b),
        })
    }

    /// A value on its way to the place that holds `old`.
    pub(super) fn fit(&mut self, value: Value, old: &Value) -> Outcome {
        match (old, &value) {
            (
                Value::Bool(_) | Value::Char(_) | Value::Int(..) | Value::Untyped(..),
                Value::Unknown | Value::Pending(_),
            ) => {
                self.escape(&value)?;
                Ok(self.like(old))
            }
            (Value::Int(..) | Value::Untyped(..), _) => Ok(self.unify(value, old.clone())?.0),
            (_, Value::Unknown | Value::Lazy(_) | Value::Pending(_)) => Ok(value),
            _ if old.is_pointer() && !value.is_pointer() => {
                beyond("it writes through a reference that was coerced out of sight")
            }
            _ => Ok(value),
        }
    }

    /// A value where the code declares a type. If the two do not agree, the value is the one in doubt.
    pub(super) fn conform(&mut self, value: Value, ty: &Ty) -> Outcome {
        let fitting = match (&value, ty) {
            (_, Ty::Any | Ty::Parameter(_) | Ty::Impl(_)) => Some(value.clone()),
            (Value::Ref { .. } | Value::Pending(_), _) if ty.is_raw_pointer() => {
                self.facts.has_pointer = true;
                None
            }
            _ if ty.has_dyn() => None,
            (Value::Lazy(_), Ty::Ref { .. }) => {
                let value = self.force(value)?;
                return self.conform(value, ty);
            }
            (Value::Lazy(_), _) | (Value::Bool(_), Ty::Bool) | (Value::Char(_), Ty::Char) => {
                Some(value.clone())
            }
            (Value::Int(..) | Value::Untyped(..), Ty::Int(ty)) => {
                Some(Value::Int(self.as_int(&value, *ty)?, *ty))
            }
            (Value::Pending(inner), _) => self.convert(inner, ty)?,
            (Value::Tuple(parts), Ty::Tuple(types)) if parts.len() == types.len() => {
                Some(Value::Tuple(Rc::new(self.conform_all(parts.to_vec(), types)?)))
            }
            (Value::Adt(adt), Ty::Adt(id, arguments)) if adt.id == *id => {
                let mut adt = Adt::clone(adt);
                for (at, fields) in
                    adt.variants.iter_mut().enumerate().filter(|_| !arguments.is_empty())
                {
                    if !fields.is_empty() {
                        *fields = self.conform_all(
                            std::mem::take(fields),
                            &self.program.field_types(*id, at, arguments),
                        )?;
                    }
                }
                Some(Value::Adt(Rc::new(adt)))
            }
            (Value::List(_), Ty::String | Ty::Vec(_) | Ty::Array(..))
                if value.head() == Some(Head::of(ty)) =>
            {
                self.learn_items(&value, ty)?;
                Some(value.clone())
            }
            (Value::Boxed(inner), Ty::Boxed(ty)) if !matches!(**ty, Ty::Slice(_) | Ty::Str) => {
                Some(Value::Boxed(Rc::new(self.conform(Value::clone(inner), ty)?)))
            }
            (Value::Ref { to, .. }, Ty::Ref { is_mutable, to: ty }) => self
                .coerce(Place { at: Some(to.clone()), is_mutable: *is_mutable }, ty)?
                .map(|it| it.borrowed(*is_mutable)),
            _ => None,
        };
        match fitting {
            Some(value) => Ok(value),
            None => self.escape(&value).map(|()| self.arbitrary(ty)),
        }
    }

    pub(super) fn conform_all(&mut self, values: Vec<Value>, types: &[Ty]) -> Outcome<Vec<Value>> {
        values.into_iter().zip(types).map(|(value, ty)| self.conform(value, ty)).collect()
    }

    fn learn_items(&mut self, list: &Value, ty: &Ty) -> Outcome<()> {
        if let ([Ty::Int(ty)], Some(first @ Value::Untyped(..))) =
            (ty.parts(), list.parts().first())
        {
            self.as_int(first, *ty)?;
        }
        Ok(())
    }

    /// Dereferences `place` until it has the type `to`.
    fn coerce(&mut self, place: Place, to: &Ty) -> Outcome<Option<Place>> {
        let place = match to {
            Ty::Any | Ty::Parameter(_) | Ty::Impl(_) | Ty::Ref { .. } | Ty::Boxed(_) => {
                return Ok(Some(place));
            }
            _ => self.innermost(place)?,
        };
        if let Ty::Slice(_) | Ty::Str = to {
            let Some(view) = self.view_at(&place)? else { return Ok(None) };
            let list = self.load(&view.list)?;
            self.learn_items(&list, to)?;
            return Ok(Some(view.place(place.is_mutable)));
        }
        let value = self.read(&place)?;
        if let (Value::Untyped(..), Ty::Int(ty)) = (&value, to) {
            self.as_int(&value, *ty)?;
        }
        Ok((value.head() == Some(Head::of(to))).then_some(place))
    }

    /// What `From` makes of a value, where that is a standard conversion.
    pub(super) fn convert(&mut self, value: &Value, ty: &Ty) -> Outcome<Option<Value>> {
        Ok(match (self.force(value.clone())?, ty) {
            (value @ (Value::Bool(_) | Value::Char(_) | Value::Int(..)), Ty::Int(_) | Ty::Char) => {
                Some(self.cast(value, ty)?)
            }
            (Value::Untyped(_, number), Ty::Int(ty)) => {
                Some(Value::Int(self.bits(number, *ty), *ty))
            }
            (Value::Adt(adt), Ty::Adt(id, _))
                if adt.id == *id
                    && self.program.adts[*id]
                        .context
                        .generics
                        .is_some_and(|it| it.type_params().next().is_none()) =>
            {
                Some(Value::Adt(adt))
            }
            // It is a slice that `try_into` has found to be of this length.
            (
                Value::Ref { to: at @ Pointer { window: Some(window), .. }, .. },
                Ty::Array(_, Some(len @ ..=32)),
            ) => {
                let (view, mut items) =
                    (lists::View { list: Pointer { window: None, ..at }, window }, Vec::new());
                for at in 0..*len {
                    let index = self.size(at);
                    items.push(self.item_value(&view, index)?);
                }
                let is_plain =
                    ty.parts() == [Ty::Int(IntTy::U8)] && items.iter().all(Value::is_scalar);
                is_plain.then(|| Value::List(Rc::new(self.list(ListKind::Array, items))))
            }
            (Value::List(list), Ty::Vec(_)) if list.kind == ListKind::Vec => {
                Some(Value::List(list))
            }
            (text @ Value::Ref { .. }, Ty::String)
                if self.view(&text)?.is_some_and(|it| it.window.is_text) =>
            {
                Some(self.call_method(text, "to_string", Vec::new())?)
            }
            _ => None,
        })
    }
}
