//! Watches a replay for calls on one object.
//!
//! Each outer call gives its object a new mark, which moves with the value. The next call that finds
//! that mark takes over the history. A mark is good for one call, so a copy cannot share in it.

use super::class::{Act, ClassId, MethodId};
use super::lifecycle::Lifecycles;
use super::{Classes, Pair, Proof, Span};
use crate::deep::{CallNumber, Ending};
use crate::replay::{Certainty, Frame, Key, Mark, Node, Pointer, Watcher, World};
use cfgmark_flow::data::{Action, Ty};
use cfgmark_flow::{Event, Id};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// What the tests did, each with the best proof that it was to one object.
#[derive(Default)]
pub struct Seen {
    pub pairs: FxHashMap<(ClassId, Pair), Proof>,
    /// One method of a lifecycle and then another, with a test that made them.
    pub successions: FxHashMap<(ClassId, MethodId, MethodId), (Proof, String)>,
}

pub struct Watch<'a> {
    classes: &'a Classes<'a>,
    lifecycles: &'a Lifecycles,
    test: &'a str,
    pub seen: Seen,
    marks: u32,
    /// By mark, the objects that are in an outer call, and those that are between two.
    open: FxHashMap<u32, Open>,
    resting: FxHashMap<u32, History>,
    /// The object of each call of a method.
    calls: FxHashMap<CallNumber, u32>,
    /// The latest outer call at each address, and the latest there whose object was not known.
    latest: FxHashMap<Address, u32>,
    strays: FxHashMap<Address, u32>,
    /// All that any object of each type has been left with, which one that is not known may have.
    possible: FxHashMap<ClassId, (FixedBitSet, BTreeSet<MethodId>)>,
}

/// An object and its first field share an address, so the type is part of it.
type Address = (ClassId, u64);

/// What an outer call left.
struct History {
    class: ClassId,
    /// Marks go up, so this also tells when.
    mark: u32,
    facts: FixedBitSet,
    /// The latest call that its lifecycle names.
    step: Step,
    address: Option<u64>,
    place: Option<Pointer>,
}

#[derive(Clone, Copy)]
enum Step {
    None,
    Known(MethodId),
    Unknown,
}

struct Open {
    call: CallNumber,
    /// What is left of the call before.
    before: Option<(FixedBitSet, Proof)>,
    now: History,
}

impl Seen {
    pub fn and(mut self, other: Seen) -> Seen {
        other.pairs.into_iter().for_each(|(pair, proof)| self.add_pair(pair, proof));
        other
            .successions
            .into_iter()
            .for_each(|(key, (proof, test))| self.add_succession(key, proof, &test));
        self
    }

    fn add_pair(&mut self, pair: (ClassId, Pair), proof: Proof) {
        let known = self.pairs.entry(pair).or_insert(proof);
        *known = proof.max(*known);
    }

    fn add_succession(&mut self, key: (ClassId, MethodId, MethodId), proof: Proof, test: &str) {
        if self.successions.get(&key).is_none_or(|known| (proof, &*known.1) > (known.0, test)) {
            self.successions.insert(key, (proof, test.to_owned()));
        }
    }
}

impl<'a> Watch<'a> {
    pub fn new(classes: &'a Classes<'a>, lifecycles: &'a Lifecycles, test: &'a str) -> Watch<'a> {
        let (seen, marks, open, resting, calls, latest, strays, possible) = Default::default();
        Watch {
            classes,
            lifecycles,
            test,
            seen,
            marks,
            open,
            resting,
            calls,
            latest,
            strays,
            possible,
        }
    }

    fn history(&mut self, class: ClassId) -> History {
        self.marks += 1;
        let facts = self.classes.all[class].flow.as_ref().map(|it| it.0.none()).unwrap_or_default();
        History { class, mark: self.marks, facts, step: Step::None, address: None, place: None }
    }

    /// Takes in what has been written to objects from outside their methods.
    fn settle(&mut self, world: &mut World) {
        for (mark, part) in world.memory.disturbed.drain(..) {
            let Some(part) = part else {
                self.resting.remove(&mark);
                continue;
            };
            let Some(history) = self.resting.get_mut(&mark) else { continue };
            let class = &self.classes.all[history.class];
            let cells = class.usage.cells.iter().filter(|it| {
                it.1.fields.iter().map(|it| Key::of(it)).take(part.len()).eq(part.iter().copied())
            });
            let ended = cells
                .flat_map(|(cell, _)| class.flow.iter().flat_map(move |it| &it.0.ended_by[cell]));
            ended.for_each(|fact| history.facts.remove(fact.index()));
        }
    }

    /// The history that the mark on an object proves to be that of its latest outer call.
    fn proved(
        &mut self,
        class: ClassId,
        mark: Mark,
        frame: &Frame,
        address: Option<u64>,
    ) -> Option<History> {
        let Mark::Named(mark) = mark else { return None };
        let history = self.resting.get(&mark).filter(|it| it.class == class)?;
        let is_in_place = || {
            history.place.as_ref().zip(frame.receiver.as_ref()).is_none_or(|(a, b)| a.is_same(b))
        };
        let has_stayed = history.address.is_some() && history.address == address;
        let is_latest = match history.address.map(|it| (class, it)) {
            Some(old) if has_stayed => self.latest.get(&old) == Some(&mark),
            old => old
                .into_iter()
                .chain(address.map(|it| (class, it)))
                .all(|it| self.strays.get(&it).is_none_or(|&it| it < mark)),
        };
        // The call has been matched by its name alone, or is a destructor's.
        let is_matched = frame.origin.is_some_and(|it| it.1 > Certainty::Doubtful);
        let is_good = is_latest
            && (is_matched || has_stayed)
            && (!self.classes.all[class].is_copied || is_in_place());
        is_good.then(|| self.resting.remove(&mark)).flatten()
    }

    fn open(
        &mut self,
        class: ClassId,
        method: MethodId,
        mark: Mark,
        frame: &Frame,
        address: Option<u64>,
    ) -> u32 {
        let proved = self.proved(class, mark, frame, address);
        let mut now = History { address, place: frame.receiver.clone(), ..self.history(class) };
        let is_stray = proved.is_none() && mark != Mark::Fresh;
        self.latest.extend(address.map(|it| ((class, it), now.mark)));
        self.strays.extend(address.filter(|_| is_stray).map(|it| ((class, it), now.mark)));
        let possible = self.possible.get(&class);
        now.step =
            proved.as_ref().map_or(if is_stray { Step::Unknown } else { Step::None }, |it| it.step);
        if self.lifecycles.names(class, method) {
            let mut add =
                |first, proof| self.seen.add_succession((class, first, method), proof, self.test);
            match std::mem::replace(&mut now.step, Step::Known(method)) {
                Step::Known(first) => add(first, Proof::Callers),
                Step::Unknown => {
                    possible.into_iter().flat_map(|it| &it.1).for_each(|&it| add(it, Proof::None))
                }
                Step::None => {}
            }
        }
        let guessed = || possible.filter(|_| is_stray).map(|it| (it.0.clone(), Proof::None));
        let (before, mark) =
            (proved.map(|it| (it.facts, Proof::Callers)).or_else(guessed), now.mark);
        self.open.insert(mark, Open { call: frame.call, before, now });
        mark
    }

    fn rest(&mut self, history: History) {
        let (facts, steps) = self.possible.entry(history.class).or_default();
        facts.union_with(&history.facts);
        if let Step::Known(method) = history.step {
            steps.insert(method);
        }
        self.resting.insert(history.mark, history);
    }
}

impl<'p> Watcher<'p> for Watch<'_> {
    const MARKS_OBJECTS: bool = true;

    fn began(&mut self, world: &mut World<'p>, frame: &mut Frame<'p>, address: Option<u64>) {
        let home = self.classes.home(frame.program.function.id);
        let Some((class, method)) =
            home.filter(|it| self.classes.all[it.0].methods[it.1].signature.has_self)
        else {
            return;
        };
        self.settle(world);
        let argument = frame.program.own().arguments[0];
        let is_owned = !matches!(frame.program.data.variables[argument].ty, Ty::Reference { .. })
            && frame.receiver.is_none();
        let found = match &frame.receiver {
            Some(pointer) => world.memory.fetch(pointer).mark,
            None if is_owned && frame.origin.is_some() => frame.peek(argument).mark,
            None => Mark::None,
        };
        // An object cannot move while it is borrowed, so within a call its address does name it.
        let by_address = address.and_then(|it| self.latest.get(&(class, it))).copied();
        let by_mark = if let Mark::Named(mark) = found { Some(mark) } else { None };
        let is_open = |mark: &u32| {
            self.open.get(mark).is_some_and(|it| {
                it.now.class == class && it.now.address.zip(address).is_none_or(|it| it.0 == it.1)
            })
        };
        let mark = by_address.filter(is_open).or(by_mark.filter(is_open)).unwrap_or_else(|| {
            let mark = self.open(class, method, found, frame, address);
            match &frame.receiver {
                Some(pointer) => world.memory.mark(pointer, Mark::Named(mark)),
                None => frame.mark(argument, Mark::Named(mark)),
            }
            mark
        });
        self.calls.insert(frame.call, mark);
    }

    fn passed(&mut self, _: &mut World<'p>, frame: &mut Frame<'p>, event: Event, _: Node) {
        let Some((id, method)) = self.classes.home(frame.program.function.id) else { return };
        let class = &self.classes.all[id];
        let Ok((facts, _)) = &class.flow else { return };
        let mark = self.calls.get(&frame.call).copied().unwrap_or(0);
        let acts = match (event, self.open.get_mut(&mark)) {
            (Event::Op(op), _) => class.methods[method].acts(op),
            (Event::Broke, Some(open)) => {
                open.now.facts.clear();
                return open.before = None;
            }
            _ => return,
        };
        for act in acts {
            if let (Act::Construct(fields), Event::Op(op)) = (act, event) {
                let mut history = self.history(id);
                fields.iter().for_each(|&it| history.facts.insert_range(facts.made_by[it].clone()));
                if self.lifecycles.names(id, method) {
                    history.step = Step::Known(method);
                }
                if let Action::Build { to, .. } = frame.program.data.ops[op].action {
                    frame.mark(to, Mark::Named(history.mark));
                }
                self.rest(history);
            }
            let Some(Open { before, now, .. }) = self.open.get_mut(&mark) else { continue };
            let mut end = |cell| {
                for set in [&mut now.facts].into_iter().chain(before.as_mut().map(|it| &mut it.0)) {
                    facts.ended_by[cell].iter().for_each(|fact| set.remove(fact.index()));
                }
            };
            match *act {
                Act::End(cell) => end(cell),
                Act::Define(definition) => {
                    let own = &class.usage.definitions[definition];
                    own.kind.kills().then(|| end(own.cell));
                    now.facts.insert_range(facts.made_by[definition].clone());
                }
                Act::Use(used) => {
                    let earlier = before.as_ref().map(|it| (Span::TwoCalls, &it.0, it.1));
                    for (span, set, proof) in
                        [(Span::OneCall, &now.facts, Proof::Callers)].into_iter().chain(earlier)
                    {
                        let live = facts.read_by[class.usage.uses[used].cell]
                            .iter()
                            .filter(|it| set.contains(it.index()));
                        live.for_each(|&fact| {
                            self.seen.add_pair((id, (span, facts.definition_of[fact], used)), proof)
                        });
                    }
                }
                Act::Call(..) | Act::Construct(_) => {}
            }
        }
    }

    fn left(&mut self, world: &mut World<'p>, frame: &mut Frame<'p>, _: Ending) {
        let Some(mark) = self.calls.remove(&frame.call) else { return };
        self.settle(world);
        if self.open.get(&mark).is_none_or(|it| it.call != frame.call) {
            return;
        }
        let mut history = self.open.remove(&mark).expect("it is open").now;
        // All of `self` has been replaced, and the old mark may have gone elsewhere with the value.
        if let Some(pointer) =
            frame.receiver.as_ref().filter(|it| world.memory.fetch(it).mark != Mark::Named(mark))
        {
            history.mark = self.history(history.class).mark;
            world.memory.mark(pointer, Mark::Named(history.mark));
        }
        self.latest.extend(history.address.map(|it| ((history.class, it), history.mark)));
        self.rest(history);
    }
}
