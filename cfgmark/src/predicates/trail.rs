//! Follows links one at a time, and does their operations on values that are code.

use super::code::{Code, integer_type, may_lend};
use super::facts::Facts;
use super::memory::Memory;
use super::value::{Shape, Value, listed};
use crate::data::{Cell, is_number};
use crate::words::Words;
use cfgmark_flow::data::*;
use cfgmark_flow::phrase::Phrase;
use cfgmark_flow::{DecisionId, Event, LinkId, Span};
use rpds::{RedBlackTreeMap, RedBlackTreeSet, Vector};
use std::rc::Rc;

/// A variable's value gets a name once it is longer than this, so no expression can double for ever.
const LONGEST_KEPT: usize = 80;
const LONGEST_MADE: usize = 400;

/// A path from the entry as far as it has been followed. A clone costs next to nothing.
#[derive(Clone)]
pub struct Trail<'a> {
    pub(super) code: &'a Code<'a>,
    pub(super) memory: Memory,
    pub(super) facts: Facts,
    pub(super) claims: Vector<Value>,
    /// The first claim that plainly cannot hold.
    pub(super) conflict: Option<Value>,
    /// What each choice last went by: a condition's value, or what patterns were held against.
    pub(super) tested: RedBlackTreeMap<Predicate, Value>,
    pub(super) decided: RedBlackTreeMap<DecisionId, bool>,
    pub(super) last_test: Option<Predicate>,
    /// How many items the iterator of each `for` has been asked for.
    pub(super) laps: RedBlackTreeMap<VariableId, usize>,
    pub(super) has_item: Option<Value>,
    /// The calls so far that might give another result the next time.
    pub(super) called: RedBlackTreeSet<Rc<str>>,
    /// The operation in hand may not happen, or not just once.
    is_doubtful: bool,
}

impl<'a> Trail<'a> {
    pub(super) fn new(code: &'a Code<'a>) -> Trail<'a> {
        let (memory, facts, claims, conflict, tested, decided) = Default::default();
        let (last_test, laps, has_item, called, is_doubtful) = Default::default();
        let mut trail = Trail {
            code,
            memory,
            facts,
            claims,
            conflict,
            tested,
            decided,
            last_test,
            laps,
            has_item,
            called,
            is_doubtful,
        };
        for root in code.data.variables.ids().filter(|&it| code.is_given(it)) {
            // With no type to go by, it may be a `&mut` that a call writes through.
            if *code.types.of(root) == Ty::Unknown {
                trail.memory.lend(root, vec![Cell { root, fields: Vec::new() }]);
            }
        }
        trail
    }

    pub fn has_conflict(&self) -> bool {
        self.conflict.is_some()
    }

    pub fn pass(&mut self, link: LinkId) {
        self.is_doubtful = false;
        self.code.ops_before[link].iter().for_each(|&op| self.apply(op));
        self.choose(link);
        // Both sides of a `#[cfg]` that holds no branch lie on one link.
        let (mut is_next_optional, mut optional) = (false, Span::default());
        let events = self.code.reach.events_on(link);
        for (at, event) in events.iter().enumerate() {
            match *event {
                Event::Cfg(cfg, false) => {
                    is_next_optional = events[..at].contains(&Event::Cfg(cfg, true))
                }
                Event::Statement(id) if std::mem::take(&mut is_next_optional) => {
                    let span = self.code.flow.statements[id];
                    optional = if optional.contains(span) { optional } else { span };
                }
                Event::Decided(id, truth) => self.decided.insert_mut(id, truth),
                Event::Op(id) => {
                    let op = &self.code.data.ops[id];
                    self.is_doubtful = op.is_unseen || optional.contains(op.span);
                    self.apply(id);
                }
                _ => {}
            }
        }
    }

    fn apply(&mut self, id: OpId) {
        let (code, op) = (self.code, &self.code.data.ops[id]);
        let span = op.span;
        match &op.action {
            Action::Read { to, from } => {
                let value = self.read(from, span);
                self.make(*to, value, self.loans_at(from), span);
            }
            Action::Borrow { to, of, is_mutable } => {
                let (value, mut loans) = (self.read(of, span).borrowed(*is_mutable), Vec::new());
                if *is_mutable {
                    loans = self.memory.loans(of.root);
                    loans.push(Cell::of(of).0);
                    self.memory.change(&Cell::of(of).0, span);
                }
                self.make(*to, value, loans, span);
            }
            Action::Inspect(place) => {
                if let Some(predicate) = op.predicate {
                    let value = self.read(place, span);
                    self.tested.insert_mut(predicate, value);
                }
            }
            Action::Bind(binding) if code.is_given(binding.to) && !self.is_doubtful => {}
            Action::Bind(binding) => self.bind(binding, span),
            Action::Write { to, kind: WriteKind::Bind, .. }
                if code.is_given(to.root) && !self.is_doubtful => {}
            Action::Write { to, from, .. } => {
                let (value, loans) = (self.value(*from, span), self.memory.loans(*from));
                self.write(to, value, loans, span);
            }
            Action::Compute { to, from, method } => {
                let value = self.compute(id, *to, from, *method);
                let value = value.unwrap_or_else(|| self.unwritten("value", span));
                let is_pointer = matches!(code.types.of(*to), Ty::Reference { .. });
                let loans =
                    from.iter().filter(|_| is_pointer).flat_map(|&it| self.memory.loans(it));
                self.make(*to, value, loans.collect(), span);
            }
            Action::Build { to, name, parts, rest } => {
                let value = self.build(name, parts, *rest, span);
                let held = parts.iter().map(|it| it.value).chain(*rest);
                let loans: Vec<_> = held.flat_map(|it| self.memory.loans(it)).collect();
                // A destructor can write through what it holds, and has no operation.
                if name.as_ref().is_some_and(|it| code.types.declared.has_destructor(it)) {
                    loans.iter().for_each(|it| self.memory.forget(it, span));
                }
                self.make(*to, value, loans, span);
            }
            Action::Call(call) => self.call(call, span),
            Action::Closure { to, body, .. } => self.closure(*to, *body),
            Action::Opaque { to, from, named } => self.opaque(*to, from, named, span),
            Action::Test(tested) => self.test(op, tested),
            Action::Return(_) | Action::Check(_) => {}
        }
    }

    pub(super) fn value(&mut self, variable: VariableId, span: Span) -> Value {
        self.memory.value(self.code, variable, span)
    }

    pub(super) fn read(&mut self, place: &Place, span: Span) -> Value {
        self.memory.read(self.code, place, span).unwrap_or_else(|| self.unwritten("value", span))
    }

    /// A name for what the code at `span` gives.
    pub(super) fn unwritten(&mut self, label: &str, span: Span) -> Value {
        self.memory.name(self.code, label, span, self.code.quote(span))
    }

    /// What can be changed through a copy of the place. A `&mut` is lent on, and so is itself.
    pub(super) fn loans_at(&self, place: &Place) -> Vec<Cell> {
        let (ty, mut loans) = (self.code.types.place(place).ty, self.memory.loans(place.root));
        if !may_lend(&ty) {
            return Vec::new();
        }
        let is_pointer = matches!(ty, Ty::Reference { .. });
        if is_pointer || (ty == Ty::Unknown && !loans.is_empty()) {
            let own = Cell::of(place).0;
            loans.retain(|it| *it != own);
            loans.push(own);
        }
        loans
    }

    pub(super) fn make(&mut self, to: VariableId, mut value: Value, loans: Vec<Cell>, span: Span) {
        if value.text.len() > LONGEST_MADE {
            value = self.memory.abbreviate(self.code, "value", span, &value);
        }
        self.memory.set(to, value, loans, span);
    }

    fn write(&mut self, to: &Place, mut value: Value, loans: Vec<Cell>, span: Span) {
        if self.is_doubtful {
            self.memory.change(&Cell::of(to).0, span);
            return self.memory.lend(to.root, loans);
        }
        if let Some(ty) = integer_type(&self.code.types.place(to).ty) {
            value = value.typed(ty);
        }
        let name = self.code.data.variables[to.root].name.as_deref();
        if let Some(name) = name.filter(|_| value.text.len() > LONGEST_KEPT) {
            value = self.memory.abbreviate(self.code, name, span, &value);
        }
        self.memory.write(to, value, loans, span);
    }

    fn bind(&mut self, binding: &Binding, span: Span) {
        let (code, from) = (self.code, &binding.from);
        let (ty, lends) = code.types.binding(binding);
        let (outer, inner) = from.steps.split_at(binding.outer_steps);
        let whole = Place { root: from.root, steps: outer.into() };
        let is_behind_reference = matches!(*self.read(&whole, span).shape, Shape::Reference(_))
            && !inner.is_empty()
            && !inner.iter().any(|it| matches!(it, Step::Deref));
        // `Ok(n) | Err(n)` comes as its first alternative.
        let is_either = inner
            .iter()
            .any(|it| matches!(it, Step::Variant(name, _) if ["Ok", "Err"].contains(&&**name)))
            && has_later_alternative(&code.source.text()[span.end..]);
        let value = match self.memory.read(code, from, span).filter(|_| !is_either) {
            Some(part) if lends.is_some() || is_behind_reference => {
                part.borrowed(lends == Some(true))
            }
            Some(part) => part,
            None => {
                let name = code.source.excerpt(span);
                let text = Words::new("what the pattern binds to ").code(&name).text(" in ");
                let text = text.code(&self.read(&whole, span).text);
                self.memory.name(code, &name, span, text)
            }
        };
        let mut loans = self.memory.loans(from.root);
        let is_lent = matches!(code.types.of(from.root), Ty::Reference { is_mutable: true, .. });
        if is_lent || !loans.is_empty() || lends == Some(true) || matches!(ty, Ty::Reference { .. })
        {
            let own = Cell::of(from).0;
            loans.retain(|it| *it != own);
            loans.push(own);
        }
        let loans = if may_lend(&ty) { loans } else { Vec::new() };
        self.write(&Place::of(binding.to), value, loans, span);
    }

    fn compute(
        &mut self,
        id: OpId,
        to: VariableId,
        from: &[VariableId],
        method: Option<&str>,
    ) -> Option<Value> {
        let (code, span) = (self.code, self.code.data.ops[id].span);
        let phrase = code.phrase(span);
        let is_decision = method.is_none()
            && code.data.variables[to].ty == Ty::named("bool", [])
            && matches!(*phrase, Phrase::Unary(_) | Phrase::Binary(_) | Phrase::Other);
        if is_decision {
            return self.decision_value(span);
        }
        let operands: Vec<_> = from.iter().map(|&it| self.value(it, span)).collect();
        let is_integer = |&it: &VariableId| integer_type(code.types.of(it)).is_some();
        Some(match (&*phrase, &operands[..]) {
            (Phrase::Unary('!'), [only]) => only.not(),
            (Phrase::Unary('-'), [only]) => only.minus(),
            (Phrase::Binary(operator), [left, right]) => match method {
                Some("eq" | "partial_cmp") => {
                    left.compared(operator, right, from.iter().any(is_integer))
                }
                Some("add" | "sub") | None => left.binary(operator, right).folded(left),
                Some(_) => left.binary(operator, right),
            },
            (Phrase::Cast(ty), [only]) => only.cast(ty),
            (Phrase::Repeat(length), [only]) => Value::tight(format!("[{}; {length}]", only.text)),
            (&Phrase::Range { is_inclusive, .. }, [start, end]) => {
                let is_count = |it: &VariableId| {
                    let ty = code.types.of(*it);
                    is_number(ty) && ty.name().is_some_and(|it| &**it != "char")
                };
                let range = Value::range(Some(start), Some(end), is_inclusive);
                let (start, end) = (start.clone(), end.clone());
                let ty = integer_type(code.types.of(from[1])).map(str::to_owned);
                let shape = from.iter().any(is_count).then_some(Shape::Range {
                    start,
                    end,
                    is_inclusive,
                    ty,
                });
                range.shaped(shape.unwrap_or_default())
            }
            (&Phrase::Range { has_start: true, .. }, ends) => {
                Value::range(ends.first(), None, false)
            }
            (&Phrase::Range { is_inclusive, .. }, ends) => {
                Value::range(None, ends.first(), is_inclusive)
            }
            (Phrase::Matches { pattern, guard: None }, [subject]) => subject.matching(pattern),
            (Phrase::Matches { pattern, guard: Some(guard) }, [subject, _]) => {
                return self.guarded_match(id, subject, pattern.span.to(*guard));
            }
            (Phrase::Macro, [item, count])
                if code.source.text()[span.range()].starts_with("vec!") =>
            {
                Value::tight(format!("vec![{}; {}]", item.text, count.text))
            }
            _ => return None,
        })
    }

    fn build(
        &mut self,
        name: &Option<Name>,
        parts: &[Part],
        rest: Option<VariableId>,
        span: Span,
    ) -> Value {
        let values: Vec<_> = parts.iter().map(|it| self.value(it.value, span)).collect();
        let list = listed(&values);
        let value = match (&*self.code.phrase(span), name.as_deref()) {
            (Phrase::Struct(path), _) => {
                let fields = parts
                    .iter()
                    .zip(&values)
                    .map(|(part, it)| format!("{}: {}", part.name, it.text));
                let rest = rest.map(|it| format!("..{}", self.value(it, span).text));
                let fields: Vec<_> = fields.chain(rest).collect();
                Value::loose(format!("{path} {{ {} }}", fields.join(", ")))
            }
            (Phrase::Call(path), _) => Value::tight(format!("{path}({list})")),
            (_, None) if parts.len() == 1 => Value::tight(format!("({list},)")),
            (_, None) => Value::tight(format!("({list})")),
            (_, Some(Ty::SLICE)) => Value::tight(format!("[{list}]")),
            (_, Some("Vec")) => Value::tight(format!("vec![{list}]")),
            _ => self.unwritten("value", span),
        };
        let parts = parts.iter().map(|it| it.name.clone()).zip(values).collect();
        value.shaped(Shape::Built(name.clone(), parts))
    }
}

/// Whether a `|` comes before the pattern that `rest` is the end of is over.
fn has_later_alternative(rest: &str) -> bool {
    let end = rest.match_indices('=').find(|it| !rest[..it.0].ends_with('.'));
    let pattern = &rest[..end.map_or(rest.len(), |it| it.0)];
    pattern.split(" if ").next().is_some_and(|it| it.contains('|'))
}
