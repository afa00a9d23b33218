//! Finds the operation that made a call, hands the callee its arguments, and takes its result.
//!
//! The trace does not say which operation it was, so this goes by name. A call that no operation
//! names came by way of untraced code. It is given all that the rest of the statement can reach.

use super::memory::{Blur, Spot};
use super::program::can_call;
use super::value::*;
use super::{Certainty, Frame, Machine, Node, Watcher, World, ops_ahead};
use crate::deep::Ending;
use cfgmark_flow::data::*;
use std::rc::Rc;

/// A method of one of these is no method of the workspace's own types.
pub const STANDARD: [&str; 20] = [
    "Vec",
    "String",
    "str",
    Ty::SLICE,
    Ty::NUMBER,
    "Option",
    "Result",
    "Box",
    "Rc",
    "Arc",
    "Cell",
    "RefCell",
    "Mutex",
    "HashMap",
    "HashSet",
    "BTreeMap",
    "BTreeSet",
    "VecDeque",
    "Range",
    "Formatter",
];

impl<'p, W: Watcher<'p>> Machine<'p, '_, W> {
    pub(super) fn link(&mut self, callee: &mut Frame<'p>, mut caller: Option<&mut Frame<'p>>) {
        let maker = match callee.program.signature() {
            Some(signature) if !signature.is_async => {
                return caller
                    .into_iter()
                    .for_each(|caller| self.link_function(callee, signature, caller));
            }
            Some(signature) => Maker::AsyncFunction(signature.name.clone()),
            None => Maker::Body(callee.program.function.id),
        };
        if !caller.as_deref_mut().is_some_and(|caller| self.catch_up(caller, &maker))
            && callee.caller.is_none()
        {
            // It runs on a thread of its own, whose starter may have passed no probe since.
            let mut frames = std::mem::take(&mut self.frames);
            frames.values_mut().any(|frame| self.catch_up(frame, &maker));
            self.frames = frames;
        }
        let direct = caller.as_deref_mut().and_then(|caller| self.find_invocation(caller, &maker));
        let mut outer = std::iter::successors(caller.as_deref(), |it| {
            self.frames.get(&it.caller?).map(|it| &**it)
        });
        let known = || outer.find_map(|frame| frame.made.iter().find(|it| it.of == maker).cloned());
        callee.closure = direct
            .as_ref()
            .and_then(|it| it.1.clone())
            .or_else(known)
            .or_else(|| self.world.made.get(&maker).cloned());
        let mut arguments = match (caller, &direct) {
            (Some(caller), &Some((op, ref made))) => {
                callee.origin =
                    Some((op, if made.is_some() { Certainty::Sure } else { Certainty::Likely }));
                self.world.arguments(caller, op, callee, None)
            }
            (Some(caller), None) => self.offer(caller, callee),
            (None, _) => Vec::new(),
        };
        if let (Maker::AsyncFunction(_), Some(made)) = (&maker, &callee.closure) {
            arguments.clone_from(&made.arguments);
        }
        self.world.receive(callee, arguments);
    }

    /// Has `frame` make the closure or the future, if that is among what it has yet to do.
    fn catch_up(&mut self, frame: &mut Frame<'p>, maker: &Maker) -> bool {
        let program = frame.program;
        let makes = |op: OpId| match (maker, &program.data.ops[op].action) {
            (Maker::Body(id), _) => program.facts(op).closure == Some(*id),
            (Maker::AsyncFunction(name), Action::Call(call)) => call.callee.name() == Some(name),
            _ => false,
        };
        let Some((at, _)) = ops_ahead(frame).find(|it| makes(it.1)) else { return false };
        // A thread can start before the call that spawned it has passed any probe.
        self.begin(frame, None);
        self.advance(frame, at + 1);
        true
    }

    /// The operation that calls or awaits a value of `maker`'s, with that value if it is known.
    fn find_invocation(
        &mut self,
        caller: &mut Frame<'p>,
        maker: &Maker,
    ) -> Option<(OpId, Option<Rc<Made>>)> {
        let data = caller.program.data;
        let open = ops_ahead(caller)
            .filter(|it| can_call(&data.ops[it.1].action) && !caller.has_result(it.1));
        for (rank, (at, op)) in open.collect::<Vec<_>>().into_iter().enumerate() {
            let Action::Call(Call { callee: Callee::Value(place) | Callee::Await(place), .. }) =
                &data.ops[op].action
            else {
                continue;
            };
            if rank == 0 {
                self.advance(caller, at);
            }
            let spot = self.world.target(caller, place);
            match self.world.memory.fetch(&spot.at).kind {
                Kind::Made(made) if made.of == *maker && spot.is_exact => {
                    self.advance(caller, at);
                    return Some((op, Some(made)));
                }
                Kind::Opaque(_) if rank == 0 => return Some((op, None)),
                _ => {}
            }
        }
        None
    }

    fn link_function(
        &mut self,
        callee: &mut Frame<'p>,
        signature: &Signature,
        caller: &mut Frame<'p>,
    ) {
        let mut sites = ops_ahead(caller).filter(|it| !caller.has_result(it.1));
        let mut sites = sites
            .by_ref()
            .filter_map(|(at, op)| Some((at, op, self.world.fit(caller, op, signature)?)));
        let arguments = match (sites.next(), sites.next()) {
            (Some((at, op, certainty)), other) => {
                let is_clear =
                    certainty == Certainty::Sure && !caller.program.data.ops[op].is_unseen;
                let certainty =
                    if other.is_none() || is_clear { certainty } else { Certainty::Doubtful };
                self.advance(caller, at);
                callee.origin = Some((op, certainty));
                self.world.arguments(caller, op, callee, Some(signature))
            }
            _ if signature.is_destructor() => self.dropped(caller, callee, signature),
            _ if signature.name.ends_with("_assign") && signature.is_of_trait => {
                self.updated(caller, callee)
            }
            _ => self.offer(caller, callee),
        };
        self.world.receive(callee, arguments);
    }

    /// Brings the caller to the first operation that could be making a call.
    fn settle(&mut self, caller: &mut Frame<'p>, callee: &Frame<'p>) -> Option<OpId> {
        let name = callee.program.signature().map_or("", |it| &*it.name);
        let (data, is_step) =
            (caller.program.data, name.starts_with("index") || name.starts_with("deref"));
        let could_call = |op: OpId| match &data.ops[op].action {
            Action::Read { from: place, .. }
            | Action::Borrow { of: place, .. }
            | Action::Write { to: place, .. }
            | Action::Inspect(place) => is_step && !place.steps.is_empty(),
            action => can_call(action) && !caller.has_result(op),
        };
        let first = ops_ahead(caller).find(|it| could_call(it.1));
        let end = first.or(ops_ahead(caller)
            .filter(|it| caller.has_result(it.1))
            .last()
            .map(|it| (it.0 + 1, it.1)));
        if let Some((end, _)) = end.filter(|it| it.0 > caller.done) {
            self.advance(caller, end);
            caller.offered = None;
        }
        first.map(|it| it.1)
    }

    fn offer(&mut self, caller: &mut Frame<'p>, callee: &mut Frame<'p>) -> Vec<Value> {
        let first = self.settle(caller, callee);
        if caller.offered.is_none() {
            let mut offered = Blur::default();
            ops_ahead(caller).for_each(|(_, op)| self.world.add_inputs(caller, op, &mut offered));
            let called_by = first.map_or(caller.last, |op| {
                caller.stamp(&mut self.world.memory, op, [offered.node, Node::NONE])
            });
            caller.offered = Some(Blur { node: called_by, ..offered });
        }
        // What one such callee gave back can be what the next is given, as in `fold`.
        let mut offered = caller.offered.clone().unwrap_or_default();
        if let Some(returned) = &caller.returned {
            offered.node = self.world.memory.log.join(offered.node, returned.node);
            offered.targets.add(&returned.targets);
        }
        callee.called_by = offered.node;
        let types =
            callee.program.own().arguments.iter().map(|&it| &callee.program.data.variables[it].ty);
        let given = types.map(|ty| match ty {
            Ty::Reference { is_mutable: false, .. } => {
                Value::opaque(offered.node, offered.targets.shared())
            }
            Ty::Reference { is_mutable: true, .. } => {
                let sink = callee.sink.get_or_insert_default().clone();
                let mut targets = offered.targets.clone();
                targets.add(&Targets::one(Pointer::to(sink, Hold::Mutable)));
                Value::opaque(offered.node, targets)
            }
            ty if crate::data::is_number(ty) => Value::plain(offered.node),
            _ => offered.clone().value(),
        });
        given.collect()
    }

    /// `a += b` works on the temporary that holds the old value of `a`.
    fn updated(&mut self, caller: &mut Frame<'p>, callee: &mut Frame<'p>) -> Vec<Value> {
        let ops = &caller.program.data.ops;
        let found = ops_ahead(caller).zip(ops_ahead(caller).skip(1)).find_map(
            |((at, op), (_, next))| match (&ops[op].action, &ops[next].action) {
                (Action::Compute { from, .. }, Action::Write { kind: WriteKind::Update, .. }) => {
                    Some((at, op, from))
                }
                _ => None,
            },
        );
        let Some((at, op, operands)) = found else { return self.offer(caller, callee) };
        self.advance(caller, at);
        callee.called_by = caller.stamp(&mut self.world.memory, op, [Node::NONE; 2]);
        vec![self.world.lend(caller, operands[0]), caller.peek(operands[1])]
    }

    /// A destructor is taken to be of the caller's last variable that is named as having its type.
    fn dropped(
        &mut self,
        caller: &mut Frame<'p>,
        callee: &mut Frame<'p>,
        signature: &Signature,
    ) -> Vec<Value> {
        let mut variables = caller.program.variables_of_types.iter().rev();
        let Some(&(variable, _)) = variables.find(|it| Some(&it.1) == signature.owner.as_ref())
        else {
            return self.offer(caller, callee);
        };
        let mentions = ops_ahead(caller)
            .filter(|it| caller.program.written(it.1).is_some_and(|it| it.root == variable));
        mentions.last().into_iter().for_each(|(at, _)| self.advance(caller, at + 1));
        self.settle(caller, callee);
        callee.called_by = caller.last;
        vec![self.world.lend(caller, variable)]
    }

    pub(super) fn hand_back(
        &mut self,
        callee: &mut Frame<'p>,
        caller: Option<&mut Frame<'p>>,
        how: Ending,
    ) {
        let result = match how {
            Ending::Panicked | Ending::Lost => Value::plain(self.failure.unwrap_or_default()),
            _ => std::mem::take(&mut callee.result),
        };
        let memory = &mut self.world.memory;
        let Some(caller) = caller else {
            let outlet = callee.closure.as_ref().map(|it| &it.outlet.changed);
            return outlet.into_iter().for_each(|it| {
                let result = memory.deep(&result);
                it.set(memory.log.join(it.get(), result));
            });
        };
        caller.callee_panicked |= how == Ending::Panicked;
        match callee.origin {
            Some((op, certainty)) => caller.results.push((op, result, certainty)),
            None if callee.program.signature().is_some_and(Signature::is_destructor) => {}
            None => {
                let returned = caller.returned.get_or_insert_default();
                memory.add_blur(returned, &result);
                let written = callee.sink.as_ref().map_or(Node::NONE, |it| it.changed.get());
                returned.node = memory.log.join(returned.node, written);
            }
        }
    }
}

impl<'p> World<'p> {
    /// How surely `op` is a call of a function with this signature, if it can be one.
    fn fit(&self, caller: &Frame, op: OpId, signature: &Signature) -> Option<Certainty> {
        let (name, count) = match &caller.program.data.ops[op].action {
            Action::Call(Call { callee: Callee::Method { name, .. }, arguments, .. })
                if signature.has_self =>
            {
                (&**name, arguments.len() + 1)
            }
            Action::Call(Call { callee: Callee::Function { name, .. }, arguments, .. }) => {
                (&**name, arguments.len())
            }
            Action::Compute { from, method: Some(name), .. } if signature.is_of_trait => {
                (*name, from.len())
            }
            _ => return None,
        };
        (name == &*signature.name && count == signature.parameters.len()).then_some(())?;
        let declared = self.programs.declared;
        match (&caller.program.facts(op).owner, &signature.owner) {
            (Some(named), Some(own)) if named == own => Some(Certainty::Sure),
            (Some(named), Some(own))
                if declared.has_type(own)
                    && (STANDARD.contains(&&**named)
                        || (declared.has_type(named) && !declared.has_deref(named))) =>
            {
                None
            }
            (Some(named), None) if named.starts_with(char::is_uppercase) => None,
            (_, None) => Some(Certainty::Sure),
            _ => Some(Certainty::Likely),
        }
    }

    fn lend(&mut self, frame: &mut Frame, variable: VariableId) -> Value {
        Value::pointer(
            Node::NONE,
            Pointer::to(frame.home(&mut self.globals, variable), Hold::Mutable),
        )
    }

    /// Where a place leads, once every pointer there has been followed.
    pub(super) fn target(&mut self, frame: &mut Frame, place: &Place) -> Spot {
        let mut spot = frame.locate(&mut self.memory, &mut self.globals, place, 0).0;
        self.memory.follow_all(&mut spot);
        spot
    }

    /// They are left where they are, in case untraced code lies between the two calls.
    fn arguments(
        &mut self,
        caller: &mut Frame,
        op: OpId,
        callee: &mut Frame,
        signature: Option<&Signature>,
    ) -> Vec<Value> {
        let (mut values, mut chosen_by) = (Vec::new(), Node::NONE);
        let is_sure = callee.origin.is_some_and(|it| it.1 == Certainty::Sure);
        let temporaries = match &caller.program.data.ops[op].action {
            Action::Call(call) => {
                if let Some(place) = call.callee.place() {
                    let spot = self.target(caller, place);
                    let own = self.memory.load(&spot);
                    // Which function a closure or a trait object is can depend on anything that made it.
                    if signature.is_none_or(|it| it.is_of_trait && !is_sure) {
                        chosen_by = self.memory.log.join(own.via, own.own);
                    }
                    values.extend(signature.map(|it| self.receiver(spot, own, &it.parameters[0])));
                }
                &call.arguments
            }
            Action::Compute { from, .. } => from,
            _ => unreachable!("no other operation makes a call by name"),
        };
        values.extend(
            temporaries.iter().map(|&it| if is_sure { caller.take(it) } else { caller.peek(it) }),
        );
        callee.called_by = caller.stamp(&mut self.memory, op, [chosen_by, Node::NONE]);
        values
    }

    pub(super) fn receiver(&mut self, spot: Spot, own: Value, wanted: &Ty) -> Value {
        match wanted {
            Ty::Reference { is_mutable: true, .. } => self.memory.borrow(spot, Hold::Mutable),
            Ty::Reference { .. } => self.memory.borrow(spot, Hold::Shared),
            // `Pin<&mut Self>`, `Rc<Self>`, or the `Self` of an impl for a reference.
            _ if spot.is_lent => self.memory.borrow(spot, Hold::Mutable),
            _ => own,
        }
    }

    fn receive(&mut self, callee: &mut Frame, arguments: Vec<Value>) {
        if let Some(Value { kind: Kind::Pointer(pointer), .. }) = arguments.first()
            && callee.program.signature().is_some_and(|it| it.has_self)
        {
            let mut spot = Spot { at: (**pointer).clone(), ..Spot::of(pointer.home.clone()) };
            self.memory.follow_all(&mut spot);
            callee.receiver = Some(spot.at);
        }
        callee.last = callee.called_by;
        callee
            .program
            .own()
            .arguments
            .iter()
            .zip(arguments)
            .for_each(|(&slot, value)| callee.put(slot, value));
    }
}

impl Frame<'_> {
    pub fn has_result(&self, op: OpId) -> bool {
        self.results.iter().any(|it| it.0 == op)
    }
}
