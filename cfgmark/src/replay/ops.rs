//! What each operation does to the values of a replay.

use super::memory::{Blur, Spot};
use super::value::*;
use super::{Frame, Keep, Node, World};
use cfgmark_flow::LinkId;
use cfgmark_flow::data::*;
use smallvec::SmallVec;
use std::rc::Rc;

const NONE: Node = Node::NONE;

impl<'p> World<'p> {
    /// Returns the node for this time that it is done, if it has one.
    pub(super) fn perform(&mut self, frame: &mut Frame<'p>, id: OpId) -> Node {
        let (op, facts) = (&frame.program.data.ops[id], frame.program.facts(id));
        if facts.is_oracle && self.keep != Keep::Nothing {
            let oracle = self.inputs(frame, id);
            self.oracles.push(oracle);
        }
        if self.keep == Keep::Relevant
            && let Some(place) = frame.program.written(id)
        {
            self.aim_elsewhere(frame, id, place);
        }
        frame.by_rule = matches!(op.action, Action::Opaque { .. }).then_some(id);
        let node = match &op.action {
            Action::Read { to, from } => {
                let value = self.read(frame, from);
                frame.put(*to, value);
                NONE
            }
            Action::Borrow { to, of, is_mutable } => {
                let spot = self.locate(frame, of);
                let value = self
                    .memory
                    .borrow(spot, if *is_mutable { Hold::Mutable } else { Hold::Shared });
                frame.put(*to, value);
                NONE
            }
            Action::Inspect(_) => NONE,
            Action::Bind(binding) => self.bind(frame, id, binding),
            Action::Write { to, from, kind } => self.write(frame, id, to, *from, *kind),
            Action::Compute { to, from, .. } => self.compute(frame, id, *to, from),
            Action::Build { to, name, parts, rest } => {
                self.build(frame, *to, name.as_deref(), parts, *rest)
            }
            Action::Call(call) => self.call(frame, id, call),
            Action::Closure { to, body, moves } => self.closure(frame, id, *to, *body, *moves),
            Action::Test(tested) => {
                frame.tested = self.tested(frame, tested);
                let node = frame.stamp(&mut self.memory, id, [frame.tested, NONE]);
                match facts.test {
                    Some(number) => frame.choices[number as usize] = node,
                    None => self
                        .memory
                        .add_blur(frame.returned.get_or_insert_default(), &Value::plain(node)),
                }
                node
            }
            Action::Return(from) => {
                let value = frame.take(*from);
                let via = frame.stamp(&mut self.memory, id, [value.via, NONE]);
                frame.result = Value { via, ..value };
                via
            }
            Action::Check(values) => {
                values.iter().for_each(|&it| drop(frame.take(it)));
                NONE
            }
            Action::Opaque { to, from, named } => self.opaque(frame, id, *to, from, named),
        };
        frame.last = frame.last.max(node);
        node
    }

    /// A node for all that an operation is about to go by.
    pub fn inputs(&mut self, frame: &mut Frame<'p>, id: OpId) -> Node {
        let node = match &frame.program.data.ops[id].action {
            Action::Test(tested) => self.tested(frame, tested),
            // Only the variant decides whether `unwrap` fails.
            Action::Call(Call { callee: Callee::Method { receiver, .. }, .. })
                if frame.program.facts(id).model.unwraps() =>
            {
                self.tested(frame, &[Tested { place: receiver.clone(), is_shallow: true }])
            }
            Action::Call(_) if frame.has_result(id) => NONE,
            _ => {
                let mut blur = frame.returned.clone().unwrap_or_default();
                self.add_inputs(frame, id, &mut blur);
                blur.node
            }
        };
        frame.stamp(&mut self.memory, id, [node, NONE])
    }

    pub(super) fn add_inputs(&mut self, frame: &mut Frame<'p>, id: OpId, blur: &mut Blur) {
        let mut add = |this: &mut Self, frame: &mut Frame<'p>, place: &Place, hold| {
            let spot = this.locate(frame, place);
            let value = this.memory.borrow(spot, hold);
            this.memory.add_blur(blur, &value);
        };
        let facts = frame.program.facts(id);
        let temporaries: &[VariableId] = match &frame.program.data.ops[id].action {
            Action::Read { from: place, .. } | Action::Inspect(place) => {
                let value = self.read(frame, place);
                return self.memory.add_blur(blur, &value);
            }
            Action::Borrow { of, is_mutable, .. } => {
                return add(
                    self,
                    frame,
                    of,
                    if *is_mutable { Hold::Mutable } else { Hold::Shared },
                );
            }
            Action::Write { to, from, .. } => {
                let by = if to.steps.is_empty() { NONE } else { self.locate(frame, to).by };
                blur.node = self.memory.log.join(blur.node, by);
                std::slice::from_ref(from)
            }
            Action::Call(call) => {
                match call.callee.place() {
                    Some(place) if facts.changes_receiver => add(self, frame, place, Hold::Mutable),
                    Some(place) => {
                        let value = self.read(frame, place);
                        self.memory.add_blur(blur, &value);
                    }
                    None => {}
                }
                &call.arguments
            }
            Action::Opaque { from, named, .. } => {
                named.iter().for_each(|&it| add(self, frame, &Place::of(it), Hold::Shared));
                from
            }
            Action::Compute { from, .. } | Action::Check(from) => from,
            Action::Return(from) => std::slice::from_ref(from),
            Action::Build { parts, .. } => {
                return parts
                    .iter()
                    .for_each(|it| self.memory.add_blur(blur, &frame.peek(it.value)));
            }
            Action::Bind(_) | Action::Closure { .. } | Action::Test(_) => &[],
        };
        temporaries.iter().for_each(|&it| self.memory.add_blur(blur, &frame.peek(it)));
    }

    pub(super) fn locate(&mut self, frame: &mut Frame, place: &Place) -> Spot {
        let mut spot = frame.locate(&mut self.memory, &mut self.globals, place, 0).0;
        // A traced `index` or `deref` may have had a say.
        if let Some(returned) = frame
            .returned
            .as_ref()
            .filter(|_| place.steps.iter().any(|it| !matches!(it, Step::Variant(..))))
        {
            spot.by = self.memory.log.join(spot.by, returned.node);
        }
        spot
    }

    #[inline]
    pub fn read(&mut self, frame: &mut Frame, place: &Place) -> Value {
        if let Some(value) = frame.bare(place) {
            return value.clone();
        }
        let spot = self.locate(frame, place);
        self.memory.load(&spot)
    }

    fn bind(&mut self, frame: &mut Frame, id: OpId, binding: &Binding) -> Node {
        let (spot, is_lent) =
            frame.locate(&mut self.memory, &mut self.globals, &binding.from, binding.outer_steps);
        let value = match binding.mode {
            Mode::Reference => self.memory.borrow(spot, Hold::Shared),
            Mode::Default if !is_lent => self.memory.load(&spot),
            _ => self.memory.borrow(spot, Hold::Mutable),
        };
        let via = frame.stamp(&mut self.memory, id, [value.via, NONE]);
        frame.put(binding.to, Value { via, ..value });
        via
    }

    fn write(
        &mut self,
        frame: &mut Frame,
        id: OpId,
        to: &Place,
        from: VariableId,
        kind: WriteKind,
    ) -> Node {
        let (value, is_unseen) = (frame.take(from), frame.program.data.ops[id].is_unseen);
        if kind == WriteKind::Bind
            || (!is_unseen && (kind == WriteKind::Yield || frame.bare(to).is_some()))
        {
            let via = frame.stamp(&mut self.memory, id, [value.via, NONE]);
            frame.put(to.root, Value { via, ..value });
            return via;
        }
        let mut spot = self.locate(frame, to);
        spot.is_exact &= !is_unseen;
        let via = frame.stamp(&mut self.memory, id, [value.via, spot.by]);
        self.memory.store(&spot, Value { via, ..value });
        via
    }

    /// Another index could have made this write, or one through this loan, hit any element.
    fn aim_elsewhere(&mut self, frame: &mut Frame, id: OpId, to: &Place) {
        let Some(first) = to.steps.iter().position(|it| matches!(it, Step::Index(Some(_), _)))
        else {
            return;
        };
        let list = self.target(frame, &Place { root: to.root, steps: to.steps[..first].to_vec() });
        let by = self.locate(frame, to).by;
        let node = self.memory.log.add(Some(frame.program.site(id)), &[by]);
        self.memory.tinge(&list.at, node);
    }

    /// What the other outcomes of a choice could have written now depends on that choice.
    pub(super) fn pass_over(&mut self, frame: &mut Frame, link: LinkId) -> Node {
        let Some((test, places)) =
            frame.program.passed_over(link, self.programs.declared).filter(|it| !it.1.is_empty())
        else {
            return NONE;
        };
        let node = self.memory.log.add(Some(frame.program.site(test)), &[frame.tested]);
        for (place, is_through) in places {
            if let Some(value) = frame.bare(place).filter(|_| !is_through) {
                value.via = self.memory.log.join(value.via, node);
                continue;
            }
            let spot =
                if *is_through { self.target(frame, place) } else { self.locate(frame, place) };
            self.memory.tinge(&spot.at, node);
            let further: Vec<Pointer> = match self.memory.fetch(&spot.at).kind {
                Kind::Made(made) => {
                    made.captures.iter().map(|it| Pointer::to(it.1.clone(), it.2)).collect()
                }
                Kind::Opaque(targets) => targets.all().to_vec(),
                _ => Vec::new(),
            };
            further
                .iter()
                .filter(|it| it.hold == Hold::Mutable)
                .for_each(|it| self.memory.tinge(it, node));
        }
        node
    }

    fn compute(
        &mut self,
        frame: &mut Frame<'p>,
        id: OpId,
        to: VariableId,
        from: &[VariableId],
    ) -> Node {
        let gives_plain =
            frame.program.facts(id).gives_plain || from.iter().all(|&it| frame.peek(it).is_plain());
        if frame.has_result(id) || !gives_plain || frame.returned.is_some() {
            return self.conclude(frame, id, to, None, from);
        }
        let nodes = from.iter().map(|&it| self.memory.deep(&frame.take(it)));
        let nodes: SmallVec<[Node; 2]> = nodes.collect();
        frame.put(to, Value::plain(self.memory.log.join_all(&nodes)));
        NONE
    }

    fn build(
        &mut self,
        frame: &mut Frame,
        to: VariableId,
        name: Option<&str>,
        parts: &[Part],
        rest: Option<VariableId>,
    ) -> Node {
        let length = matches!(name, Some("Vec" | Ty::SLICE)).then_some(parts.len() as u32);
        let empty =
            || Value::of_parts(NONE, Parts { is_complete: true, length, ..Parts::default() });
        let mut value = Value { mark: Mark::Fresh, ..rest.map_or_else(empty, |it| frame.take(it)) };
        for part in parts {
            self.memory.put_part(&mut value, Key::of(&part.name), frame.take(part.value));
        }
        frame.put(to, value);
        NONE
    }

    fn closure(
        &mut self,
        frame: &mut Frame,
        id: OpId,
        to: VariableId,
        body: BodyId,
        moves: bool,
    ) -> Node {
        let (facts, node) = (frame.program.facts(id), frame.stamp(&mut self.memory, id, [NONE; 2]));
        let captures = frame.program.data.bodies[body].captures.iter().map(|&variable| {
            let home = frame.home(&mut self.globals, variable);
            let home = if moves { home.value.borrow().clone().housed() } else { home };
            (
                variable,
                home,
                if facts.changed.contains(&variable) { Hold::Mutable } else { Hold::Shared },
            )
        });
        let captures = captures.collect();
        let value = facts.closure.map(|it| self.make(frame, Maker::Body(it), captures, Vec::new()));
        frame.put(to, Value { own: node, kind: value.unwrap_or_default(), ..Value::default() });
        node
    }

    pub(super) fn make(
        &mut self,
        frame: &mut Frame,
        of: Maker,
        captures: Vec<(VariableId, Rc<Home>, Hold)>,
        arguments: Vec<Value>,
    ) -> Kind {
        let made = Rc::new(Made { of, captures, arguments, outlet: Rc::default() });
        frame.made.retain(|it| it.of != made.of);
        frame.made.push(made.clone());
        self.made.insert(made.of.clone(), made.clone());
        Kind::Made(made)
    }

    fn tested(&mut self, frame: &mut Frame, tested: &[Tested]) -> Node {
        if self.keep == Keep::Nothing {
            return NONE;
        }
        let nodes = tested.iter().map(|Tested { place, is_shallow }| {
            let value = match frame.bare(place) {
                Some(value) if !matches!(value.kind, Kind::Pointer(_)) => value.clone(),
                _ => {
                    let spot = self.target(frame, place);
                    self.memory.load(&spot)
                }
            };
            if *is_shallow { self.memory.shallow(&value) } else { self.memory.deep(&value) }
        });
        let nodes: SmallVec<[Node; 4]> = nodes.collect();
        self.memory.log.join_all(&nodes)
    }

    fn opaque(
        &mut self,
        frame: &mut Frame<'p>,
        id: OpId,
        to: VariableId,
        from: &[VariableId],
        named: &[VariableId],
    ) -> Node {
        let (mut blur, facts) =
            (frame.returned.clone().unwrap_or_default(), frame.program.facts(id));
        self.add_inputs(frame, id, &mut blur);
        blur.node = frame.stamp(&mut self.memory, id, [blur.node, NONE]);
        if facts.may_jump {
            frame.doubt = blur.node;
            for &variable in named {
                let spot = self.target(frame, &Place::of(variable));
                if spot.at.hold == Hold::Mutable
                    && (spot.is_lent || frame.program.data.variables[variable].is_mutable)
                {
                    self.memory.smear(&spot.at, &blur, Hold::Mutable);
                }
            }
        }
        from.iter().for_each(|&it| drop(frame.take(it)));
        frame.put(to, blur.clone().value());
        blur.node
    }
}
