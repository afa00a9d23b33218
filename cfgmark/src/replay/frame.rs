//! One call in progress: its variables, and how places lead from them.

use super::log::Node;
use super::memory::{Blur, Memory, Spot};
use super::program::Program;
use super::value::*;
use crate::deep::CallNumber;
use cfgmark_flow::data::*;
use cfgmark_flow::{Id, ProbeId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

pub type Globals = FxHashMap<Name, Rc<Home>>;

pub struct Frame<'p> {
    pub program: &'p Program<'p>,
    pub call: CallNumber,
    /// The innermost traced call on its thread when it began.
    pub caller: Option<CallNumber>,
    /// The caller's operation that made it, if that was found.
    pub origin: Option<(OpId, Certainty)>,
    /// Where `self` points, if it is a reference that has been followed exactly.
    pub receiver: Option<Pointer>,
    pub(super) closure: Option<Rc<Made>>,
    slots: Vec<Slot>,
    /// The latest time that each of its choices was made.
    pub choices: Vec<Node>,
    /// What made it be called.
    pub called_by: Node,
    /// The latest macro that could have jumped.
    pub(super) doubt: Node,
    /// What its latest choice went by, without what made it be reached.
    pub(super) tested: Node,
    /// The latest of its operations, if the rule for untraced code stood in for that.
    pub by_rule: Option<OpId>,
    /// The latest node of its own.
    pub last: Node,
    pub(super) probe: ProbeId,
    /// How many events of the open way after that probe have been done.
    pub(super) done: usize,
    /// What has come back from the callees that have a known operation.
    pub(super) results: SmallVec<[(OpId, Value, Certainty); 1]>,
    /// What untraced code may hand to a callee from here, and what such callees have given back.
    pub(super) offered: Option<Blur>,
    pub(super) returned: Option<Blur>,
    pub(super) indexes: SmallVec<[(u32, u64); 2]>,
    /// The latest of each closure and future that it has made.
    pub(super) made: Vec<Rc<Made>>,
    pub(super) result: Value,
    /// Stands for what untraced code has lent it mutably, such as a formatter's buffer.
    pub(super) sink: Option<Rc<Home>>,
    pub(super) has_begun: bool,
    pub(super) callee_panicked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Another operation could have made the call.
    Doubtful,
    /// No other has the callee's name, but untraced code may lie between them.
    Likely,
    Sure,
}

#[derive(Clone)]
enum Slot {
    Value(Value),
    Housed(Rc<Home>),
}

impl<'p> Frame<'p> {
    pub(super) fn new(
        program: &'p Program<'p>,
        call: CallNumber,
        caller: Option<CallNumber>,
    ) -> Frame<'p> {
        Frame {
            program,
            call,
            caller,
            origin: None,
            receiver: None,
            closure: None,
            slots: vec![Slot::Value(Value::default()); program.own().slots],
            choices: vec![Node::NONE; program.tests],
            called_by: Node::NONE,
            doubt: Node::NONE,
            tested: Node::NONE,
            by_rule: None,
            last: Node::NONE,
            probe: ProbeId::new(0),
            done: 0,
            results: SmallVec::new(),
            offered: None,
            returned: None,
            indexes: SmallVec::new(),
            made: Vec::new(),
            result: Value::default(),
            sink: None,
            has_begun: false,
            callee_panicked: false,
        }
    }

    /// The node for doing `op` now. It depends on `sources`, and on the latest choice that decides
    /// whether `op` is done.
    #[inline]
    pub fn stamp(&self, memory: &mut Memory, op: OpId, sources: [Node; 2]) -> Node {
        let deciders = self.program.facts(op).deciders.iter();
        let control = deciders.map(|&it| self.choices[it as usize]).fold(self.called_by, Node::max);
        memory.log.add(Some(self.program.site(op)), &[sources[0], sources[1], control, self.doubt])
    }

    /// Its slot, if the variable is this body's own.
    #[inline]
    fn slot(&mut self, variable: VariableId) -> Option<&mut Slot> {
        let variable = &self.program.data.variables[variable];
        let is_own = variable.body == self.program.body && variable.origin != Origin::Global;
        is_own.then(|| &mut self.slots[variable.slot])
    }

    /// Starts a new life of one of its own variables.
    #[inline]
    pub fn put(&mut self, variable: VariableId, value: Value) {
        self.slots[self.program.data.variables[variable].slot] = Slot::Value(value);
    }

    /// Names the object in a temporary.
    pub fn mark(&mut self, temporary: VariableId, mark: Mark) {
        let value = self.take(temporary);
        self.put(temporary, Value { mark, ..value });
    }

    /// Uses up a temporary.
    #[inline]
    pub fn take(&mut self, temporary: VariableId) -> Value {
        let slot = &mut self.slots[self.program.data.variables[temporary].slot];
        match std::mem::replace(slot, Slot::Value(Value::default())) {
            Slot::Value(value) => value,
            Slot::Housed(home) => home.value.borrow().clone(),
        }
    }

    /// Looks at one of its own variables.
    #[inline]
    pub fn peek(&self, variable: VariableId) -> Value {
        match &self.slots[self.program.data.variables[variable].slot] {
            Slot::Value(value) => value.clone(),
            Slot::Housed(home) => home.value.borrow().clone(),
        }
    }

    /// What its arguments lend it to write to. Ask as it begins, before patterns take them apart.
    pub fn loans(&self) -> impl Iterator<Item = Pointer> {
        let lent = self.program.own().arguments.iter().filter(|&&it| {
            matches!(self.program.data.variables[it].ty, Ty::Reference { is_mutable: true, .. })
        });
        lent.filter_map(|&it| match self.peek(it).kind {
            Kind::Pointer(pointer) => Some(Pointer::clone(&pointer)),
            _ => None,
        })
    }

    /// The variable itself, if it is its own and nothing points to it.
    #[inline]
    pub(super) fn bare(&mut self, place: &Place) -> Option<&mut Value> {
        match self.slot(place.root).filter(|_| place.steps.is_empty())? {
            Slot::Value(value) => Some(value),
            Slot::Housed(_) => None,
        }
    }

    pub(super) fn home(&mut self, globals: &mut Globals, variable: VariableId) -> Rc<Home> {
        if let Some(slot) = self.slot(variable) {
            if let Slot::Value(value) = slot {
                *slot = Slot::Housed(std::mem::take(value).housed());
            }
            let Slot::Housed(home) = slot else { unreachable!("it has been housed") };
            return home.clone();
        }
        match &self.program.data.variables[variable] {
            Variable { origin: Origin::Global, name: Some(name), .. } => {
                globals.entry(name.clone()).or_default().clone()
            }
            _ => {
                let captures = self.closure.iter().flat_map(|it| &it.captures);
                captures
                    .clone()
                    .find(|it| it.0 == variable)
                    .map(|it| it.1.clone())
                    .unwrap_or_default()
            }
        }
    }

    /// Also whether the steps after the first `outer` went through a reference without saying so.
    pub(super) fn locate(
        &mut self,
        memory: &mut Memory,
        globals: &mut Globals,
        place: &Place,
        outer: usize,
    ) -> (Spot, bool) {
        let (mut spot, mut is_lent) = (Spot::of(self.home(globals, place.root)), false);
        for (position, step) in place.steps.iter().enumerate() {
            let key = match step {
                Step::Deref => {
                    if memory.follow(&mut spot).is_none() && spot.is_exact {
                        spot.is_exact = !matches!(&memory.fetch(&spot.at).kind, Kind::Opaque(to) if to.can_write());
                    }
                    is_lent = false;
                    continue;
                }
                Step::Field(name) | Step::Variant(_, name) => Some(Key::of(name)),
                Step::Index(value, position) => {
                    let index = value.map(|it| self.peek(it)).unwrap_or_default();
                    let index = memory.deep(&index);
                    spot.by = memory.log.join(spot.by, index);
                    match position {
                        Position::Literal(number) => Some(Key(*number)),
                        Position::Noted(id) => self
                            .indexes
                            .iter()
                            .rfind(|it| it.0 as usize == id.index())
                            .map(|it| Key(it.1)),
                        Position::Range | Position::Unknown => None,
                    }
                }
            };
            is_lent |= memory.enter(&mut spot, key) && position >= outer;
        }
        (spot, is_lent)
    }
}
