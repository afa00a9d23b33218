//! Reads and writes, and what becomes of values that the machine loses sight of.

use super::*;
use crate::IntTy;

#[derive(Clone)]
pub struct Cell {
    pub value: Value,
    /// The syntax that made it, which is the same in every run.
    pub site: usize,
    pub is_mutable: bool,
    /// A `move` closure owns it, and the closure's copies would each have their own.
    pub is_shared: bool,
    pub assignments: u32,
}

impl Machine<'_> {
    pub(super) fn allocate(&mut self, value: Value, site: usize, is_mutable: bool) -> CellId {
        self.cells.push(Cell { value, site, is_mutable, is_shared: false, assignments: 0 })
    }

    pub(super) fn temporary(&mut self, value: Value, site: usize) -> Place {
        Place { at: Some(Pointer::to(self.allocate(value, site, true))), is_mutable: true }
    }

    /// A shared reference to a value of its own.
    pub(super) fn lend(&mut self, value: Value) -> Value {
        self.temporary(value, 0).borrowed(false)
    }

    /// What is there, without noting a change: for giving shape to what was there already.
    pub(super) fn slot_at(&mut self, at: &Pointer) -> Option<&mut Value> {
        at.steps
            .iter()
            .try_fold(&mut self.cells[at.cell].value, |value, &step| value.part_mut(step))
    }

    pub(super) fn peek(&self, at: &Pointer) -> Option<&Value> {
        at.steps.iter().try_fold(&self.cells[at.cell].value, |value, &step| value.part(step))
    }

    /// Never lazy. For a window, it is the whole list.
    pub(super) fn load(&mut self, at: &Pointer) -> Outcome {
        let value = self.peek(at).cloned().unwrap_or(Value::Unknown);
        if !matches!(value, Value::Lazy(_)) {
            return Ok(value);
        }
        let value = self.force(value)?;
        self.slot_at(at).into_iter().for_each(|slot| *slot = value.clone());
        Ok(value)
    }

    pub(super) fn read(&mut self, place: &Place) -> Outcome {
        match &place.at {
            Some(at) if at.window.is_none() => self.load(at),
            _ => Ok(Value::Unknown),
        }
    }

    pub(super) fn write(&mut self, place: &Place, value: Value) -> Outcome<()> {
        let Some(at) = &place.at else { return self.escape(&value) };
        let value = match self.peek(at).cloned() {
            Some(old) if at.window.is_none() => self.fit(value, &old)?,
            Some(_) => return beyond("it writes to a place that cfgmark has lost track of"),
            // What it was a part of has been forgotten, and is still borrowed.
            None => self.escape(&value).map(|()| Value::Unknown)?,
        };
        self.note_change(at)?;
        self.note_lent(&value, at.cell);
        self.slot_at(at).into_iter().for_each(|slot| *slot = value.clone());
        Ok(())
    }

    /// What a pointer leads to, if the value at `place` is one.
    pub(super) fn pointee(&mut self, place: &Place) -> Outcome<Option<Place>> {
        Ok(match self.read(place)? {
            Value::Ref { to, is_mutable } => Some(Place { at: Some(to), is_mutable }),
            Value::Boxed(_) => Some(place.then(Step::Unbox)),
            _ => None,
        })
    }

    /// Where all the pointers from `place` on lead.
    pub(super) fn innermost(&mut self, mut place: Place) -> Outcome<Place> {
        while let Some(inner) = self.pointee(&place)? {
            place = inner;
        }
        Ok(place)
    }

    /// A value with the pointers to it taken away. A slice stays a reference.
    pub(super) fn plain(&mut self, value: &Value) -> Outcome {
        match self.force(value.clone())? {
            Value::Ref { to, .. } if to.window.is_none() => {
                let inner = self.load(&to)?;
                self.plain(&inner)
            }
            Value::Boxed(inner) => self.plain(&inner),
            other => Ok(other),
        }
    }

    /// The places that whoever holds `value` can change.
    pub(super) fn changeable(&self, value: &Value, found: &mut Vec<Pointer>) {
        let reached = match value {
            Value::Ref { to, is_mutable: true } => vec![(to.clone(), true)],
            Value::Closure(it) => {
                let cells = it.frame.locals.iter().map(|it| it.1);
                cells.map(|id| (Pointer::to(id), self.cells[id].is_mutable)).collect()
            }
            _ => return value.parts().into_iter().for_each(|it| self.changeable(it, found)),
        };
        for (at, is_mutable) in reached {
            if !found
                .iter()
                .any(|it| it.cell == at.cell && it.steps == at.steps && it.window.is_none())
            {
                found.extend(is_mutable.then(|| at.clone()));
                self.peek(&at).into_iter().for_each(|it| self.changeable(it, found));
            }
        }
    }

    pub(super) fn can_change(&self, value: &Value) -> bool {
        let mut found = Vec::new();
        self.changeable(value, &mut found);
        !found.is_empty()
    }

    /// Code that is not modelled has `value`. The borrow checker lets nothing read what it can
    /// change until it is done with that, so forgetting those places once, now, is enough.
    pub(super) fn escape(&mut self, value: &Value) -> Outcome<()> {
        let mut found = Vec::new();
        self.changeable(value, &mut found);
        for at in found.iter().rev() {
            self.facts.has_escape = true;
            self.note_loss(at)?;
            self.forget(at);
        }
        Ok(())
    }

    pub(super) fn forget(&mut self, at: &Pointer) {
        let Some(old) = self.peek(at).cloned() else { return };
        // The copies of a closure may differ from now on.
        let mut new = if self.cells[at.cell].is_shared { Value::Unknown } else { self.like(&old) };
        if let (Some(_), Value::List(old), Value::List(new)) = (at.window, &old, &mut new) {
            Rc::make_mut(new).len = old.len;
        }
        self.slot_at(at).into_iter().for_each(|slot| *slot = new.clone());
    }

    /// Any value that a place which holds `old` could hold.
    pub(super) fn like(&mut self, old: &Value) -> Value {
        match old {
            Value::Bool(_) => self.arbitrary(&Ty::Bool),
            Value::Char(_) => self.arbitrary(&Ty::Char),
            Value::Int(_, ty) => self.arbitrary(&Ty::Int(*ty)),
            Value::Untyped(literal, _) => Value::Untyped(*literal, None),
            Value::Lazy(id) => match self.lazies[*id].clone() {
                Ok(value) | Err(Origin::Like(value)) => self.like(&value),
                Err(Origin::Type(ty)) => self.arbitrary(&ty),
                Err(Origin::Input(_)) => Value::Unknown,
            },
            Value::Tuple(parts) => {
                Value::Tuple(Rc::new(parts.iter().map(|it| self.like(it)).collect()))
            }
            Value::Adt(adt) => {
                let Value::Adt(mut new) = self.any_variant(adt.id, &[]) else {
                    return Value::Unknown;
                };
                let fields = Rc::make_mut(&mut new).variants.iter_mut().zip(&adt.variants);
                for (new, old) in fields.flat_map(|(new, old)| new.iter_mut().zip(old)) {
                    if !matches!(old, Value::Unknown | Value::Boxed(_)) {
                        *new = self.like(old);
                    }
                }
                Value::Adt(new)
            }
            Value::List(list) => {
                let len = if list.kind == ListKind::Array {
                    list.len
                } else {
                    self.any_len(list.kind == ListKind::String)
                };
                Value::List(Rc::new(self.list_like(list, len)))
            }
            Value::Ref { to, is_mutable: false } => match self.peek(to).cloned() {
                // A reference to an array may stand where one to any slice can.
                Some(Value::List(list)) if to.window.is_some() || list.kind == ListKind::Array => {
                    let is_text = to.window.is_some_and(|it| it.is_text);
                    let len = self.any_len(is_text);
                    let list = List { kind: ListKind::Vec, ..self.list_like(&list, len) };
                    self.slice_of(list, is_text, 0, false)
                }
                Some(inner) => {
                    let inner = self.like(&inner);
                    self.lend(inner)
                }
                None => Value::Unknown,
            },
            _ => Value::Unknown,
        }
    }

    fn list_like(&mut self, list: &List, len: Term) -> List {
        let origin = match (&list.rest, list.slots.first()) {
            _ if list.kind == ListKind::String => Origin::Type(Ty::Int(IntTy::U8)),
            (Rest::Each(origin @ (Origin::Type(_) | Origin::Like(_))), _) => origin.clone(),
            (_, Some((_, item))) | (Rest::Same(item), _) => Origin::Like(item.clone()),
            _ => Origin::Type(Ty::Any),
        };
        List {
            first_slot: list.first_slot + list.slots.len(),
            ..List::new(list.kind, len, Rest::Each(origin))
        }
    }
}
