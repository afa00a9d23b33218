//! Finds the operation at which a call left a link half way, and what a panic there went by.

use super::{Frame, Machine, Node, Value, Watcher, World, ops_ahead};
use cfgmark_flow::data::{Action, Op, OpId, Place, Position, Step};
use cfgmark_flow::{Id, Then};

/// How std's message starts when an index is not below a length.
const OUT_OF_BOUNDS: &str = "index out of bounds";
/// The methods that can give that message with their caller's line.
const INDEXING: [&str; 3] = ["swap", "index", "index_mut"];

impl<'p, W: Watcher<'p>> Machine<'p, '_, W> {
    /// Does the operations that no probe vouches for, up to the one that must have broken the link.
    pub(super) fn break_off(&mut self, frame: &mut Frame<'p>, then: Then) {
        let ops = &frame.program.data.ops;
        match then {
            Then::Panicked | Then::Lost if frame.callee_panicked => {}
            Then::Panicked | Then::Lost => self.panic_within(frame),
            Then::Left | Then::Probe(_) | Then::Nothing => {
                let can_jump = then != Then::Nothing && !frame.callee_panicked;
                let macros = ops_ahead(frame)
                    .filter(|it| can_jump && matches!(ops[it.1].action, Action::Opaque { .. }));
                self.advance(frame, macros.last().map_or(0, |it| it.0 + 1));
                frame.result = Value::plain(frame.doubt);
            }
        }
    }

    /// A panic gives its line and its message. Its column is of no use, since probes move it.
    fn panic_within(&mut self, frame: &mut Frame<'p>) {
        let (ops, text) = (&frame.program.data.ops, &frame.program.function.file.text);
        let panic =
            self.panic.filter(|it| text.name.ends_with(&it.file) || it.file.ends_with(&text.name));
        let is_on_line = |op: &Op| {
            let [first, last] = [op.span.start, op.span.end].map(|it| text.source.line(it));
            panic.is_some_and(|it| (first..=last).contains(&it.line))
        };
        let fallible = ops_ahead(frame)
            .filter(|it| !matches!(ops[it.1].action, Action::Return(_) | Action::Test(_)));
        let on_line = fallible.clone().filter(|it| is_on_line(&ops[it.1]));
        let is_index = panic.is_some_and(|it| it.message.starts_with(OUT_OF_BOUNDS));
        let indexing = on_line.clone().filter(|it| is_index && has_indexed(frame, &ops[it.1]));
        let mut suspects = Vec::from_iter(indexing);
        let is_index = !suspects.is_empty();
        if !is_index {
            let check = on_line.clone().find(|it| matches!(ops[it.1].action, Action::Check(_)));
            let end = on_line.last().or(fallible.last()).map_or(0, |it| it.0 + 1);
            suspects = match check {
                Some(check) => vec![check],
                None => ops_ahead(frame).take_while(|it| it.0 < end).collect(),
            };
        }

        let mut causes = Vec::new();
        for (at, op) in suspects {
            self.advance(frame, at);
            causes.push(match place_of(&ops[op].action) {
                Some(place) if is_index && !is_indexing_call(&ops[op]) => {
                    self.world.bounds(frame, op, place)
                }
                _ => self.world.inputs(frame, op),
            });
            self.advance(frame, at + 1);
        }
        if !causes.is_empty() {
            self.failure = Some(self.world.memory.log.join_all(&causes));
        }
    }
}

impl<'p> World<'p> {
    /// A node for the indexes on the way to `place`, and the lengths of what they go into.
    fn bounds(&mut self, frame: &mut Frame<'p>, op: OpId, place: &Place) -> Node {
        let mut lengths = Node::NONE;
        for at in (0..place.steps.len()).filter(|&it| matches!(place.steps[it], Step::Index(..))) {
            let list = Place { root: place.root, steps: place.steps[..at].to_vec() };
            let list = self.target(frame, &list);
            let list = self.memory.load(&list);
            let length = self.memory.shallow(&list);
            lengths = self.memory.log.join(lengths, length);
        }
        let indexes = self.locate(frame, place).by;
        frame.stamp(&mut self.memory, op, [indexes, lengths])
    }
}

/// Whether it takes an index, and the notes do not show that the call never came so far.
fn has_indexed(frame: &Frame, op: &Op) -> bool {
    let mut steps = place_of(&op.action).into_iter().flat_map(|it| &it.steps);
    is_indexing_call(op)
        || steps.any(|step| match step {
            Step::Index(_, Position::Noted(id)) => {
                frame.indexes.iter().any(|it| it.0 as usize == id.index())
            }
            Step::Index(_, position) => *position != Position::Range,
            _ => false,
        })
}

fn is_indexing_call(op: &Op) -> bool {
    let Action::Call(call) = &op.action else { return false };
    call.callee.name().is_some_and(|it| INDEXING.contains(&&**it))
}

fn place_of(action: &Action) -> Option<&Place> {
    match action {
        Action::Read { from: place, .. }
        | Action::Borrow { of: place, .. }
        | Action::Write { to: place, .. }
        | Action::Inspect(place) => Some(place),
        Action::Bind(binding) => Some(&binding.from),
        Action::Call(call) => call.callee.place(),
        _ => None,
    }
}
