//! Calls, and the rule for those that go into untraced code.
//!
//! The result of such a call depends on all that can be reached from its receiver and arguments,
//! and on what any traced callback gave it. So does all that it was lent mutably.

use super::memory::{Blur, Spot};
use super::value::*;
use super::{Certainty, Frame, Node, World};
use cfgmark_flow::data::*;

impl<'p> World<'p> {
    pub(super) fn call(&mut self, frame: &mut Frame<'p>, id: OpId, call: &Call) -> Node {
        let facts = frame.program.facts(id);
        if !frame.has_result(id)
            && frame.returned.is_none()
            && !frame.program.data.ops[id].is_unseen
        {
            if facts.is_async
                && let Some(name) = call.callee.name()
            {
                return self.defer(frame, id, call, name);
            }
            if let Some((value, node)) = self.model(frame, id, call) {
                frame.put(call.to, value);
                return node;
            }
        }
        self.conclude(frame, id, call.to, Some(&call.callee), &call.arguments)
    }

    /// An async function takes its arguments now, and starts when it is first polled.
    fn defer(&mut self, frame: &mut Frame<'p>, id: OpId, call: &Call, name: &Name) -> Node {
        let own = frame.stamp(&mut self.memory, id, [Node::NONE; 2]);
        let signature = self
            .programs
            .declared
            .functions(name, call.arguments.len() + 1)
            .find(|it| it.is_async && it.has_self);
        let receiver = call.callee.place().zip(signature).map(|(place, signature)| {
            let spot = self.target(frame, place);
            let value = self.memory.load(&spot);
            self.receiver(spot, value, &signature.parameters[0])
        });
        let arguments =
            receiver.into_iter().chain(call.arguments.iter().map(|&it| frame.take(it))).collect();
        let kind = self.make(frame, Maker::AsyncFunction(name.clone()), Vec::new(), arguments);
        frame.put(call.to, Value { own, kind, ..Value::default() });
        own
    }

    /// Gives `to` what a traced callee returned, or else what the rule says.
    pub(super) fn conclude(
        &mut self,
        frame: &mut Frame<'p>,
        id: OpId,
        to: VariableId,
        callee: Option<&Callee>,
        arguments: &[VariableId],
    ) -> Node {
        let facts = frame.program.facts(id);
        let mut blur = frame.returned.clone().unwrap_or_default();
        if let Some(at) = frame.results.iter().position(|it| it.0 == id) {
            let (_, value, certainty) = frame.results.swap_remove(at);
            if certainty == Certainty::Sure || frame.returned.is_none() {
                arguments.iter().for_each(|&it| drop(frame.take(it)));
                let via = frame.stamp(&mut self.memory, id, [value.via, blur.node]);
                frame.put(to, Value { via, ..value });
                return via;
            }
            self.memory.add_blur(&mut blur, &value);
        }
        frame.by_rule = callee.map(|_| id);
        let values: Vec<Value> = arguments.iter().map(|&it| frame.take(it)).collect();
        values.iter().for_each(|it| self.memory.add_blur(&mut blur, it));
        let (given, mut holds_loan) = (blur.targets.clone(), false);
        let receiver = callee.and_then(Callee::place).map(|place| {
            let spot = self.target(frame, place);
            let is_temporary =
                frame.program.data.variables[place.root].name.is_none() && !spot.is_lent;
            let lends = facts.model.lends() || !(is_temporary || facts.changes_receiver);
            let hold = if facts.model.lends() { Hold::Mutable } else { Hold::Shared };
            let own = self.memory.load(&spot);
            holds_loan = matches!(&own.kind, Kind::Opaque(targets) if targets.can_write());
            self.memory.add_blur(&mut blur, &own);
            if lends {
                blur.targets.add(&Targets::one(Pointer {
                    hold: hold.min(spot.at.hold),
                    ..spot.at.clone()
                }));
            }
            spot
        });
        blur.node = frame.stamp(&mut self.memory, id, [blur.node, Node::NONE]);

        let changes = |spot: &Spot| {
            let is_lent = spot.is_lent && spot.at.hold == Hold::Mutable;
            facts.changes_receiver || (facts.changes_lent_receiver && (is_lent || holds_loan))
        };
        let change = Blur { node: blur.node, targets: given };
        match receiver {
            Some(spot) if facts.model.changes_inside() => {
                self.memory.smear(&spot.at, &change, Hold::Shared)
            }
            Some(spot) if changes(&spot) && !facts.model.lends() => {
                self.memory.smear(&spot.at, &change, Hold::Mutable)
            }
            _ => {}
        }
        for value in values.iter().filter(|_| callee.is_some()) {
            let lent = match &value.kind {
                Kind::Pointer(pointer) if pointer.hold == Hold::Mutable => (**pointer).clone(),
                // The write goes on from there to whatever it can write to.
                Kind::Opaque(targets) if targets.can_write() => {
                    Pointer::to(value.clone().housed(), Hold::Mutable)
                }
                _ => continue,
            };
            self.memory.smear(&lent, &Blur { node: blur.node, ..Blur::default() }, Hold::Mutable);
        }
        let node = blur.node;
        let is_made_here = arguments.is_empty() && matches!(callee, Some(Callee::Function { .. }));
        let value = if facts.gives_plain { Value::plain(node) } else { blur.value() };
        frame.put(to, Value { mark: if is_made_here { Mark::Fresh } else { Mark::None }, ..value });
        node
    }
}
