//! Arrays, vectors, slices and texts.

use super::*;
use crate::IntTy;
use crate::solver::Op;

/// Lists are compared item by item up to this length.
const MOST_COMPARED: usize = 256;

/// Some or all of a list.
#[derive(Clone)]
pub struct View {
    pub list: Pointer,
    pub window: Window,
}

impl View {
    pub fn place(&self, is_mutable: bool) -> Place {
        Place { at: Some(Pointer { window: Some(self.window), ..self.list.clone() }), is_mutable }
    }
}

impl Machine<'_> {
    pub(super) fn list(&mut self, kind: ListKind, items: Vec<Value>) -> List {
        let slots =
            Vec::from_iter(items.into_iter().enumerate().map(|(at, it)| (self.size(at), it)));
        List {
            kind,
            len: self.size(slots.len()),
            slots,
            first_slot: 0,
            rest: Rest::Same(Value::Unknown),
        }
    }

    pub(super) fn bytes(&mut self, kind: ListKind, bytes: &[u8]) -> List {
        let items =
            bytes.iter().map(|&it| Value::Int(self.terms().constant(it.into(), 8), IntTy::U8));
        let items = items.collect();
        self.list(kind, items)
    }

    pub(super) fn slice_of(
        &mut self,
        list: List,
        is_text: bool,
        site: usize,
        is_mutable: bool,
    ) -> Value {
        let window = Some(Window { start: self.size(0), len: list.len, is_text });
        let cell = self.allocate(Value::List(Rc::new(list)), site, is_mutable);
        Value::Ref { to: Pointer { window, ..Pointer::to(cell) }, is_mutable }
    }

    pub(super) fn view_at(&mut self, place: &Place) -> Outcome<Option<View>> {
        let Some(at) = &place.at else { return Ok(None) };
        let Value::List(list) = self.load(at)? else { return Ok(None) };
        let whole =
            Window { start: self.size(0), len: list.len, is_text: list.kind == ListKind::String };
        Ok(Some(View {
            list: Pointer { window: None, ..at.clone() },
            window: at.window.unwrap_or(whole),
        }))
    }

    pub(super) fn view(&mut self, value: &Value) -> Outcome<Option<View>> {
        let place = self.temporary(value.clone(), 0);
        let place = self.innermost(place)?;
        self.view_at(&place)
    }

    /// The slot of an item, with a fork for each slot that it could share its index with.
    pub(super) fn item(&mut self, view: &View, index: Term) -> Outcome<Pointer> {
        let index = self.terms().binary(Op::Add, view.window.start, index);
        let Value::List(list) = self.load(&view.list)? else {
            return beyond("it indexes a list that cfgmark has lost");
        };
        if let Some(at) = list.slots.iter().position(|it| it.0 == index) {
            return Ok(view.list.then(Step::Slot(list.first_slot + at)));
        }
        self.steps += list.slots.len() as u64 / 4;
        for (at, slot) in list.slots.iter().enumerate() {
            let is_same = self.terms().binary(Op::Eq, slot.0, index);
            if self.branch(is_same)? {
                return Ok(view.list.then(Step::Slot(list.first_slot + at)));
            }
        }
        let (value, at) = (self.unseen_item(&list, index), list.first_slot + list.slots.len());
        drop(list);
        if let Some(Value::List(list)) = self.slot_at(&view.list) {
            Rc::make_mut(list).slots.push((index, value));
        }
        Ok(view.list.then(Step::Slot(at)))
    }

    fn unseen_item(&mut self, list: &List, index: Term) -> Value {
        match &list.rest {
            Rest::Same(value) => value.clone(),
            Rest::Each(Origin::Input(path)) => {
                self.defer(Origin::Input(path.iter().copied().chain([Part::Item(index)]).collect()))
            }
            Rest::Each(origin) => self.defer(origin.clone()),
        }
    }

    /// Reads an item. In a table of numbers that takes no fork, whatever the index.
    pub(super) fn item_value(&mut self, view: &View, index: Term) -> Outcome {
        let at = self.terms().binary(Op::Add, view.window.start, index);
        if let (Value::List(list), None) = (self.load(&view.list)?, self.terms().value(at)) {
            let is_full = self.solver.terms.value(list.len) == Some(list.slots.len() as u128)
                && list
                    .slots
                    .iter()
                    .all(|it| self.solver.terms.value(it.0) < Some(list.slots.len() as u128))
                && list.slots.iter().all(|it| self.solver.terms.value(it.0).is_some());
            let other = match &list.rest {
                _ if is_full => list.slots.first().map(|it| &it.1),
                Rest::Same(value) => Some(value),
                Rest::Each(_) => None,
            };
            let terms: Option<Vec<_>> =
                list.slots.iter().map(|it| Some((it.0, it.1.term()?))).collect();
            if let (Some((other, start)), Some(slots)) =
                (other.and_then(|it| Some((it, it.term()?))), terms)
            {
                self.steps += slots.len() as u64 / 4;
                let term = slots.into_iter().fold(start, |so_far, (own, value)| {
                    let is_same = self.terms().binary(Op::Eq, own, at);
                    self.terms().select(is_same, value, so_far)
                });
                return Ok(other.with_term(term));
            }
        }
        let slot = self.item(view, index)?;
        self.load(&slot)
    }

    /// The start of a number or a range in `view`, its length if it is a range, and whether it fits.
    pub(super) fn extent(
        &mut self,
        view: &View,
        index: &Value,
    ) -> Outcome<Option<(Term, Option<Term>, Term)>> {
        let len = view.window.len;
        let range = match self.force(index.clone())? {
            index @ (Value::Int(_, IntTy::USIZE) | Value::Untyped(..)) => {
                let at = self.as_int(&index, IntTy::USIZE)?;
                return Ok(Some((
                    at,
                    None,
                    self.terms().binary(Op::Less { is_signed: false }, at, len),
                )));
            }
            Value::Adt(range)
                if self.program.is_library(self.program.adts[range.id].context.scope) =>
            {
                range
            }
            _ => return Ok(None),
        };
        let fields = &range.variants[0][..];
        let (start, end, includes_end) =
            match (&*self.program.adts[range.id].name.to_string(), fields) {
                ("Range", [start, end]) => (Some(start), Some(end), false),
                ("RangeInclusive", [start, end, Value::Bool(is_done)])
                    if self.terms().value(*is_done) == Some(0) =>
                {
                    (Some(start), Some(end), true)
                }
                ("RangeFrom", [start]) => (Some(start), None, false),
                ("RangeTo", [end]) => (None, Some(end), false),
                ("RangeToInclusive", [end]) => (None, Some(end), true),
                ("RangeFull", []) => (None, None, false),
                _ => return Ok(None),
            };
        let start = start
            .map(|it| self.as_int(it, IntTy::USIZE))
            .transpose()?
            .unwrap_or_else(|| self.size(0));
        let last = end.map(|it| self.as_int(it, IntTy::USIZE)).transpose()?.unwrap_or(len);
        let terms = self.terms();
        let end = terms.with(Op::Add, last, includes_end.into());
        let is_within = match includes_end {
            true => terms.binary(Op::Less { is_signed: false }, last, len),
            false => terms.at_most(end, len, false),
        };
        let is_ordered = terms.at_most(start, end, false);
        Ok(Some((
            start,
            Some(terms.binary(Op::Sub, end, start)),
            terms.binary(Op::And, is_ordered, is_within),
        )))
    }

    pub(super) fn part_of(&mut self, view: &View, start: Term, len: Term) -> View {
        let start = self.terms().binary(Op::Add, view.window.start, start);
        View { list: view.list.clone(), window: Window { start, len, ..view.window } }
    }

    /// Nothing if the items cannot be compared, or there may be too many.
    pub(super) fn same_items(&mut self, a: &View, b: &View) -> Outcome<Option<Term>> {
        let lens = [a.window.len, b.window.len];
        let same_len = self.terms().binary(Op::Eq, lens[0], lens[1]);
        if !self.branch(same_len)? {
            return Ok(Some(self.truth(false)));
        }
        let known = lens.into_iter().find(|&it| self.solver.terms.value(it).is_some());
        let most = if known.is_some() || matches!(self.mode, Mode::Following(_)) {
            MOST_COMPARED
        } else {
            0
        };
        let mut all = self.truth(true);
        for at in 0..=most {
            let is_done = self.terms().with(Op::Eq, known.unwrap_or(lens[0]), at as u128);
            if self.branch(is_done)? {
                return Ok(Some(all));
            }
            let at = self.size(at);
            let (first, second) = (self.item_value(a, at)?, self.item_value(b, at)?);
            let Some(same) = self.equal(&first, &second)? else { break };
            all = self.terms().binary(Op::And, all, same);
        }
        Ok(None)
    }
}
