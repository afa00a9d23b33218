//! Follows the trace of a deeper run through the operations of each function, with values that say
//! only where they came from and what they point to.
//!
//! The trace has probes, and a probe shows what a call did only once it has been passed. So a
//! call's operations are done late: at its next probe, or as far as need be when it calls another.

mod broken;
mod callees;
mod frame;
mod log;
mod memory;
mod models;
mod ops;
mod program;
mod untraced;
mod value;

pub use callees::STANDARD;
pub use frame::{Certainty, Frame};
pub use log::{Log, Node};
pub use memory::Memory;
pub use program::{Program, Programs, SiteId};
pub use value::{Key, Mark, Pointer, Value};

use crate::deep::{CallNumber, Ending, Moment, Shown, TestRun};
use crate::harness::Panic;
use anyhow::Result;
use cfgmark_flow::data::{OpId, Ty};
use cfgmark_flow::{Event, Then};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use value::{Made, Maker};

/// Which dependences go into the log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Nothing,
    Dynamic,
    /// Also those on a choice or an index that could have led to a write.
    Relevant,
}

/// Is told what happens, in order. It can ask `world` what a value depends on.
pub trait Watcher<'p> {
    /// It puts marks on objects, which their clones must not take over.
    const MARKS_OBJECTS: bool = false;

    /// A call has its arguments. `address` is that of `self`, if it is a reference with a size.
    fn began(&mut self, _world: &mut World<'p>, _frame: &mut Frame<'p>, _address: Option<u64>) {}
    /// This comes before an operation is done.
    fn before(&mut self, _world: &mut World<'p>, _frame: &mut Frame<'p>, _op: OpId) {}
    /// For an operation, `node` is that time that it was done, if it has one.
    fn passed(
        &mut self,
        _world: &mut World<'p>,
        _frame: &mut Frame<'p>,
        _event: Event,
        _node: Node,
    ) {
    }
    fn left(&mut self, _world: &mut World<'p>, _frame: &mut Frame<'p>, _how: Ending) {}
}

impl Watcher<'_> for () {}

impl<'p, A: Watcher<'p>, B: Watcher<'p>> Watcher<'p> for (A, B) {
    const MARKS_OBJECTS: bool = A::MARKS_OBJECTS || B::MARKS_OBJECTS;

    fn began(&mut self, world: &mut World<'p>, frame: &mut Frame<'p>, address: Option<u64>) {
        self.0.began(world, frame, address);
        self.1.began(world, frame, address);
    }

    fn before(&mut self, world: &mut World<'p>, frame: &mut Frame<'p>, op: OpId) {
        self.0.before(world, frame, op);
        self.1.before(world, frame, op);
    }

    fn passed(&mut self, world: &mut World<'p>, frame: &mut Frame<'p>, event: Event, node: Node) {
        self.0.passed(world, frame, event, node);
        self.1.passed(world, frame, event, node);
    }

    fn left(&mut self, world: &mut World<'p>, frame: &mut Frame<'p>, how: Ending) {
        self.0.left(world, frame, how);
        self.1.left(world, frame, how);
    }
}

/// All that calls share.
pub struct World<'p> {
    pub programs: &'p Programs<'p>,
    pub memory: Memory,
    keep: Keep,
    has_marks: bool,
    globals: frame::Globals,
    /// The latest that any call has made of each.
    made: FxHashMap<Maker, Rc<Made>>,
    /// The checks that test code has made, whether they passed or not.
    oracles: Vec<Node>,
}

pub struct Replayed {
    pub log: Log,
    /// What the test's assertions went by, and the panic that it was meant to end in.
    pub oracles: Vec<Node>,
    /// What the latest panic went by, or else the error that the test returned.
    pub failure: Option<Node>,
    /// The end of the test was not followed.
    pub is_cut_short: bool,
}

struct Machine<'p, 'w, W> {
    world: World<'p>,
    watcher: &'w mut W,
    frames: FxHashMap<CallNumber, Box<Frame<'p>>>,
    /// The test's last.
    panic: Option<&'w Panic>,
    failure: Option<Node>,
}

pub fn replay<'p, W: Watcher<'p>>(
    programs: &'p Programs<'p>,
    run: &TestRun,
    keep: Keep,
    watcher: &mut W,
) -> Result<Replayed> {
    let memory = Memory::new(if keep == Keep::Nothing { Log::default() } else { Log::keeping() });
    let (globals, made, oracles) = Default::default();
    let world =
        World { programs, memory, keep, has_marks: W::MARKS_OBJECTS, globals, made, oracles };
    let panic = run.last_panic();
    let mut machine =
        Machine { world, watcher, frames: FxHashMap::default(), panic, failure: None };
    // Most moments are of the same call as the one before, which is kept out of the map.
    let mut current = None;
    run.trace.read(|moment| {
        if !machine.world.memory.log.is_full() {
            machine.step(&mut current, moment);
        }
    })?;
    let Machine { world: World { memory, oracles, .. }, failure, .. } = machine;
    let is_cut_short = run.trace.is_cut_short || memory.log.is_full();
    Ok(Replayed { log: memory.log, oracles, failure, is_cut_short })
}

impl<'p, W: Watcher<'p>> Machine<'p, '_, W> {
    fn step(&mut self, current: &mut Option<Box<Frame<'p>>>, moment: Moment) {
        let call = match moment {
            Moment::Enter { call, function, caller, in_panic, .. } => {
                self.switch(current, caller);
                let Some(program) = self.world.programs.get(function) else { return };
                let mut frame = Box::new(Frame::new(program, call, caller));
                if let Some(caller) = current {
                    self.begin(caller, None);
                }
                self.link(&mut frame, current.as_deref_mut().filter(|_| !in_panic));
                self.switch(current, None);
                return *current = Some(frame);
            }
            Moment::Suspend { .. } | Moment::Resume { .. } => return,
            Moment::Probe { call, .. } | Moment::Note { call, .. } | Moment::Leave { call, .. } => {
                call
            }
        };
        self.switch(current, Some(call));
        let Some(frame) = current else { return };
        match moment {
            Moment::Note { site, value, .. } if site <= frame.program.data.self_site() => {
                match value.read() {
                    Some(Shown::Address { at, size }) => {
                        self.begin(frame, Some(at).filter(|_| size > 0))
                    }
                    Some(Shown::Natural(index)) => {
                        frame.indexes.retain(|it| it.0 != site);
                        frame.indexes.push((site, index as u64));
                    }
                    _ => {}
                }
            }
            Moment::Probe { probe, .. } => {
                self.go_on(frame, Then::Probe(probe));
                (frame.probe, frame.done, frame.callee_panicked) = (probe, 0, false);
                (frame.offered, frame.returned) = (None, None);
                frame.results.clear();
                frame.indexes.clear();
            }
            Moment::Leave { how, .. } => {
                let mut frame = current.take().expect("it is there");
                self.leave(&mut frame, how);
                self.switch(current, frame.caller);
                self.hand_back(&mut frame, current.as_deref_mut(), how);
            }
            _ => {}
        }
    }

    fn switch(&mut self, current: &mut Option<Box<Frame<'p>>>, call: Option<CallNumber>) {
        if current.as_ref().map(|it| it.call) != call {
            self.frames.extend(current.take().map(|it| (it.call, it)));
            *current = call.and_then(|call| self.frames.remove(&call));
        }
    }

    /// The address of `self` comes just after a call's entry, so its start waits until then.
    fn begin(&mut self, frame: &mut Frame<'p>, address: Option<u64>) {
        if !std::mem::replace(&mut frame.has_begun, true) {
            self.watcher.began(&mut self.world, frame, address);
            let decoder = &frame.program.decoder;
            decoder.hops()[decoder.start()].iter().for_each(|&event| self.pass(frame, event));
        }
    }

    fn pass(&mut self, frame: &mut Frame<'p>, event: Event) {
        let node = match event {
            Event::Op(op) => {
                self.watcher.before(&mut self.world, frame, op);
                self.world.perform(frame, op)
            }
            Event::Begin(link) if self.world.keep == Keep::Relevant => {
                self.world.pass_over(frame, link)
            }
            _ => Node::NONE,
        };
        self.watcher.passed(&mut self.world, frame, event, node);
    }

    /// Does the events of the open way up to the one at `end`.
    fn advance(&mut self, frame: &mut Frame<'p>, end: usize) {
        let way = open_way(frame);
        while frame.done < end {
            frame.done += 1;
            self.pass(frame, way[frame.done - 1]);
        }
    }

    /// Does what is left between the latest probe and what came next.
    fn go_on(&mut self, frame: &mut Frame<'p>, then: Then) {
        self.begin(frame, None);
        let (decoder, way) = (&frame.program.decoder, open_way(frame));
        let (mut position, mut is_on_way) = (0, true);
        decoder.after(frame.probe, then, |hop| {
            for &event in &decoder.hops()[hop] {
                is_on_way &= way.get(position) == Some(&event);
                position += 1;
                if event == Event::Broke {
                    self.break_off(frame, then);
                }
                if is_on_way {
                    self.advance(frame, position);
                } else {
                    self.pass(frame, event);
                }
            }
        });
    }

    fn leave(&mut self, frame: &mut Frame<'p>, how: Ending) {
        let failure = self.failure;
        self.go_on(frame, how.then());
        // No link broke, so it ended in a `panic!` of its own.
        if how == Ending::Panicked && !frame.callee_panicked && self.failure == failure {
            self.failure = Some(frame.last);
        }
        self.watcher.left(&mut self.world, frame, how);
        if frame.caller.is_none() && frame.program.is_test_code && frame.closure.is_none() {
            let result = self.world.memory.deep(&frame.result);
            let returns_error = !matches!(&frame.program.own().returns, Ty::Tuple(_));
            self.failure = self
                .failure
                .filter(|_| how != Ending::Left)
                .or(returns_error.then_some(result))
                .or(self.failure);
            self.world.oracles.extend(self.failure.filter(|_| how == Ending::Panicked));
        }
    }
}

fn open_way<'p>(frame: &Frame<'p>) -> &'p [Event] {
    &frame.program.decoder.hops()[frame.program.open_ways[frame.probe]]
}

/// The operations on the open way that have not been done, each with its position on it.
fn ops_ahead<'p>(frame: &Frame<'p>) -> impl Iterator<Item = (usize, OpId)> + Clone + use<'p> {
    let events = open_way(frame).iter().enumerate().skip(frame.done);
    events.filter_map(|(at, event)| if let Event::Op(op) = event { Some((at, *op)) } else { None })
}
