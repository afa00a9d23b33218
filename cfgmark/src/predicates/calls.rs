//! Calls, closures and macros: how their results are written, and what they may change.

use super::code::may_lend;
use super::memory::element;
use super::trail::Trail;
use super::value::{Shape, Value, listed};
use crate::data::{Cell, Effect, changed_captures, effect};
use crate::words::Words;
use cfgmark_flow::data::*;
use cfgmark_flow::phrase::Phrase;
use cfgmark_flow::{Id, Span};

/// A closure that is longer than this gets a name.
const LONGEST_CLOSURE: usize = 80;

impl Trail<'_> {
    pub(super) fn call(&mut self, call: &Call, span: Span) {
        if let (Callee::Method { receiver, name }, true) =
            (&call.callee, self.code.for_heads.contains(&span))
        {
            return self.iterate(call.to, receiver.root, name, span);
        }
        let (code, types) = (self.code, &self.code.types);
        let (changes, (_, is_own)) = (types.changes(call), types.callees(call));
        let receiver = call.callee.place();
        let target = receiver.map(|it| types.target(types.place(it)).ty).unwrap_or_default();
        let name = call.callee.name().map_or("value", |it| &**it);
        let is_method = matches!(call.callee, Callee::Method { .. });
        let only_reads = is_method
            && !is_own
            && code.is_steady(&target, name)
            && effect(name, call.arguments.len(), target.name().map(|it| &**it))
                == Some(Effect::Reads);
        let value = self.result(call, &target, only_reads, span);

        let mut loans = Vec::new();
        for (&argument, is_changed) in call.arguments.iter().zip(changes.arguments) {
            let is_only_read =
                is_own && !is_changed && matches!(types.of(argument), Ty::Reference { .. });
            if !is_only_read && !self.memory.loans(argument).is_empty() {
                self.memory.change_lent(argument, span);
                loans.extend(self.memory.loans(argument));
            }
        }
        if let Some(receiver) = receiver {
            let (cell, held) = (Cell::of(receiver).0, self.memory.loans(receiver.root));
            let is_awaited = matches!(call.callee, Callee::Await(_));
            let is_changed =
                changes.receiver || is_awaited || (changes.lent_receiver && !held.is_empty());
            if is_changed {
                self.memory.change(&cell, span);
                self.memory.lend(receiver.root, loans.clone());
            }
            // What these give was taken out of the receiver, and does not point into it.
            let takes = ["next", "pop", "remove", "take"].iter().any(|it| name.starts_with(it));
            loans.extend((is_changed && !takes).then_some(cell));
            loans.extend(held);
        }
        if !only_reads {
            self.stir(span);
        }
        let is_pointer = code.is_unsafe || may_lend(types.of(call.to));
        self.make(call.to, value, Vec::new(), span);
        self.memory.lend(call.to, if is_pointer { loans } else { Vec::new() });
    }

    /// Code that is out of sight has run.
    fn stir(&mut self, span: Span) {
        self.memory.is_stirred = true;
        for (&root, _) in self.code.statics.iter().filter(|it| *it.1) {
            self.memory.forget(&Cell { root, fields: Vec::new() }, span);
        }
    }

    /// The call as it is written, unless the same words could stand for another value.
    fn result(&mut self, call: &Call, target: &Ty, only_reads: bool, span: Span) -> Value {
        let (code, name) = (self.code, call.callee.name().map_or("value", |it| &**it));
        let Some(value) = self.written(call, target, span) else {
            return self.unwritten(name, span);
        };
        let looks_inside = match (name, call.arguments.len()) {
            ("get" | "borrow" | "borrow_mut" | "lock" | "read" | "upgrade", 0)
            | ("load" | "with", 1) => call.callee.place().is_some(),
            _ => false,
        };
        let mut operands = call.arguments.iter().map(|&it| code.types.of(it)).chain([target]);
        let text = Words::new("what ").code(&value.text);
        if looks_inside || (!only_reads && operands.any(|it| code.holds_cell(it))) {
            return self.memory.name(code, name, span, text.text(" gives at that moment"));
        }
        if !only_reads && self.called.contains(&value.text) {
            return self.memory.name(code, name, span, text.text(" gives when it is called again"));
        }
        self.called.insert_mut(value.text.clone());
        value
    }

    fn written(&mut self, call: &Call, target: &Ty, span: Span) -> Option<Value> {
        let arguments: Vec<_> = call.arguments.iter().map(|&it| self.value(it, span)).collect();
        let (list, phrase) = (listed(&arguments), self.code.phrase(span));
        let place = call.callee.place();
        // In `x.max({ x = 1; 2 })` the receiver was copied before the arguments changed it.
        let is_named = |it: &&Place| self.code.data.variables[it.root].name.is_some();
        if place.filter(is_named).is_some_and(|it| self.memory.was_written_within(it.root, span)) {
            return None;
        }
        let receiver = place.map(|it| self.read(it, span));
        Some(match (&call.callee, receiver, &*phrase) {
            (Callee::Await(_), Some(future), _) => future.then(".await"),
            (Callee::Value(_), Some(function), _) if function.text.contains('.') => {
                Value::loose(function.text).then(format_args!("({list})"))
            }
            (Callee::Value(_), Some(function), _) => function.then(format_args!("({list})")),
            (Callee::Method { name, .. }, Some(receiver), Phrase::Call(method)) => {
                let is_list = target.name().is_some_and(|it| [Ty::SLICE, "Vec"].contains(&&**it));
                let own = if name.starts_with("into") { &receiver } else { receiver.target() };
                own.then(format_args!(".{method}({list})")).shaped(match &**name {
                    "iter" | "iter_mut" if is_list => Shape::Elements(own.clone()),
                    "enumerate" => Shape::Enumerated(own.clone()),
                    _ => Shape::Unknown,
                })
            }
            (_, None, Phrase::Call(path)) => Value::tight(format!("{path}({list})")),
            _ => return None,
        })
    }

    /// The two calls that a `for` makes: one for its iterator, and one for each item.
    fn iterate(&mut self, to: VariableId, from: VariableId, method: &str, span: Span) {
        let (types, items) = (&self.code.types, self.value(from, span));
        let value = if method == "next" {
            let lap = self.laps.get(&from).copied().unwrap_or(0);
            self.laps.insert_mut(from, lap + 1);
            let (has_item, item) = item(&items, lap);
            self.has_item = Some(has_item);
            let some = Value::tight(format!("Some({})", item.text));
            some.shaped(Shape::Built(Some("Some".into()), vec![("0".into(), item)]))
        } else {
            self.laps.remove_mut(&to);
            self.memory.change_lent(from, span);
            let own = types.place(&Place::of(from));
            let is_borrowed = matches!(own.ty, Ty::Reference { .. });
            match (&*items.shape, types.target(own).ty.name().map(|it| &**it)) {
                (Shape::Range { .. } | Shape::Elements(_) | Shape::Enumerated(_), _) => items,
                (_, Some(Ty::SLICE | "Vec")) if is_borrowed => {
                    items.target().then(".iter()").shaped(Shape::Elements(items.target().clone()))
                }
                (_, Some("Iterator" | "Range")) => items,
                _ => items.then(".into_iter()"),
            }
        };
        self.make(to, value, self.memory.loans(from), span);
    }

    pub(super) fn closure(&mut self, to: VariableId, body: BodyId) {
        let (code, span) = (self.code, self.code.data.variables[to].span);
        let captures = &code.data.bodies[body].captures;
        let mut changed = changed_captures(&code.types, body);
        let has_macro =
            code.data.ops_within(body).any(|it| matches!(it.1.action, Action::Opaque { .. }));
        changed.extend(captures.iter().filter(|&&it| {
            let is_in_doubt =
                *code.types.of(it) == Ty::Unknown && !self.memory.loans(it).is_empty();
            is_in_doubt || (has_macro && self.can_change(it))
        }));
        let text = code.source.excerpt(span);
        let value = if changed.is_empty() && text.len() <= LONGEST_CLOSURE {
            match self.given_values(captures, span) {
                (names, _) if names.is_empty() => Value::loose(text),
                (names, values) if names.len() == 1 => Value::loose(format!(
                    "{{ let {} = {}; {text} }}",
                    names[0].text, values[0].text
                )),
                (names, values) => Value::loose(format!(
                    "{{ let ({}) = ({}); {text} }}",
                    listed(&names),
                    listed(&values)
                )),
            }
        } else {
            self.memory.name(code, "closure", span, Words::new("the closure on this line"))
        };
        let cells = changed.into_iter().map(|root| Cell { root, fields: Vec::new() });
        let loans: Vec<_> = cells.collect();
        loans.iter().for_each(|it| self.memory.change(it, span));
        self.make(to, value, loans, span);
    }

    /// The names and the values of those variables that no longer stand for themselves.
    fn given_values(&mut self, variables: &[VariableId], span: Span) -> (Vec<Value>, Vec<Value>) {
        let pairs = variables.iter().filter_map(|&it| {
            let name = Value::tight(self.code.source.excerpt(self.code.data.variables[it].span));
            Some((name, self.value(it, span))).filter(|(name, value)| name.text != value.text)
        });
        pairs.unzip()
    }

    /// `matches!` with the pattern and the guard at `test`, if the guard reads only plain inputs.
    pub(super) fn guarded_match(&mut self, id: OpId, subject: &Value, test: Span) -> Option<Value> {
        let data = self.code.data;
        let inside =
            data.ops.rows()[..id.index()].iter().rev().take_while(|it| test.contains(it.span));
        let places = inside
            .filter(|it| !matches!(it.action, Action::Bind(_)))
            .flat_map(|it| super::influence::reads(data, &it.action));
        let is_outer =
            |&it: &VariableId| data.is_named(it) && !test.contains(data.variables[it].span);
        let outer: Vec<_> = places.map(|it| it.root).filter(is_outer).collect();
        let text = format!("matches!({}, {})", subject.text, self.code.source.excerpt(test));
        self.given_values(&outer, test).0.is_empty().then(|| Value::tight(text))
    }

    fn can_change(&self, variable: VariableId) -> bool {
        self.code.data.variables[variable].is_mutable
            || !self.loans_at(&Place::of(variable)).is_empty()
    }

    pub(super) fn opaque(
        &mut self,
        to: VariableId,
        from: &[VariableId],
        named: &[VariableId],
        span: Span,
    ) {
        let value = self.unwritten("value", span);
        let changed = named.iter().filter(|&&it| self.can_change(it));
        let mut loans: Vec<_> = changed.map(|&root| Cell { root, fields: Vec::new() }).collect();
        loans.extend(from.iter().flat_map(|&it| self.memory.loans(it)));
        loans.iter().for_each(|it| self.memory.change(it, span));
        self.stir(span);
        self.make(to, value, loans, span);
    }
}

/// Whether an iterator has an item after `lap` others, and that item.
fn item(items: &Value, lap: usize) -> (Value, Value) {
    let count = Value::count(lap);
    match &*items.shape {
        Shape::Range { start, end, is_inclusive, ty } => {
            let after = |laps| match laps {
                0 => start.clone(),
                _ => start.binary("+", &Value::count(laps)).folded(start),
            };
            let has_item = match (is_inclusive, lap) {
                (false, _) => after(lap).compared("<", end, true),
                (true, 0) => start.compared("<=", end, true),
                // One more than the last item could overflow.
                (true, _) => after(lap - 1).compared("<", end, true),
            };
            (has_item, ty.iter().fold(after(lap), |item, ty| item.typed(ty)))
        }
        Shape::Elements(list) => {
            (list.then(".len()").compared(">", &count, true), element(list, &count).borrowed(false))
        }
        Shape::Enumerated(inner) => {
            let (has_item, inner) = item(inner, lap);
            let parts = [count.typed("usize"), inner];
            let pair = Value::tight(format!("({})", listed(&parts)));
            let parts = ["0".into(), "1".into()].into_iter().zip(parts).collect();
            (has_item, pair.shaped(Shape::Built(None, parts)))
        }
        _ => {
            let next = items.then(format_args!(".nth({lap})"));
            (next.then(".is_some()"), next.then(".unwrap()"))
        }
    }
}
