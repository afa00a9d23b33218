//! Notes when each phase within the scope begins and ends, in a few bytes.
//!
//! Phases nest. What other threads do, and a future that is taken up again, falls in whichever
//! phase is going on at the time.

use super::{Label, Scope};
use crate::deep::CallNumber;
use crate::project::FunctionId;
use crate::replay::{Frame, Node};
use cfgmark_flow::data::OpId;
use cfgmark_flow::{Event, Id, LoopId};
use cfgmark_runtime::deep_format::{put_number, take_number};

pub struct Recorder {
    scope: Scope,
    /// The whole run comes first. Their calls are in order.
    open: Vec<Open>,
    marks: Marks,
}

struct Open {
    call: Option<CallNumber>,
    label: Option<Label>,
    children: u64,
    /// It is the focus, or lies around that.
    is_on_path: bool,
    is_marked: bool,
}

/// Each is a time, and the label of a phase that begins or else nothing for one that ends.
#[derive(Default)]
pub(super) struct Marks {
    bytes: Vec<u8>,
    time: usize,
}

impl Recorder {
    pub fn new(scope: Scope) -> Recorder {
        let run = Open { call: None, label: None, children: 0, is_on_path: true, is_marked: false };
        Recorder { scope, open: vec![run], marks: Marks::default() }
    }

    pub fn began(&mut self, frame: &Frame, now: Node) {
        // The test's own call is the whole run.
        if let [run @ Open { call: None, .. }] = &mut self.open[..]
            && frame.program.is_test_code
        {
            run.call = Some(frame.call);
        } else if self.return_to(frame.caller, now) {
            // The node that says why it was called belongs to it.
            let start = now.index() - usize::from(frame.last == now && now.is_some());
            self.close_while(start, |it| it == Label::Statements);
            self.begin(frame.call, Label::Call(frame.program.function.id), start);
        }
    }

    #[inline]
    pub fn before(&mut self, frame: &Frame, op: OpId, now: Node) {
        let top = &self.open[self.open.len() - 1];
        if (top.call, top.label) != (Some(frame.call), Some(Label::Statements))
            && frame.program.data.ops[op].statement.is_some()
            && self.return_to(Some(frame.call), now)
        {
            self.begin(frame.call, Label::Statements, now.index());
        }
    }

    #[inline]
    pub fn passed(&mut self, frame: &Frame, event: Event, now: Node) {
        let (Event::LoopEnter(id) | Event::Lap(id) | Event::LoopLeave(id)) = event else { return };
        if !self.return_to(Some(frame.call), now) {
            return;
        }
        let (label, time) = (Label::Loop(frame.program.function.id, id), now.index());
        let mut own = self.open.iter().rev().take_while(|it| it.call == Some(frame.call));
        let is_open = own.any(|it| it.label == Some(label));
        self.close_while(time, |it| it == Label::Statements || (is_open && it != label));
        match event {
            Event::Lap(_) if is_open => self.begin(frame.call, Label::Lap, time),
            _ if is_open => self.close(time),
            _ => {}
        }
        if let Event::LoopEnter(_) = event {
            self.begin(frame.call, label, time);
        }
    }

    pub fn left(&mut self, frame: &Frame, now: Node) {
        while self.open.len() > 1 && self.return_to(Some(frame.call), now) {
            self.close(now.index());
        }
        if self.open[0].call == Some(frame.call) {
            self.open[0].call = None;
        }
    }

    pub(super) fn finish(mut self, now: Node) -> (Scope, Marks) {
        self.close_while(now.index(), |_| true);
        (self.scope, self.marks)
    }

    /// Ends the phases of the calls that `call` has made, and says whether it has any of its own.
    fn return_to(&mut self, call: Option<CallNumber>, now: Node) -> bool {
        let count = self.open.partition_point(|it| it.call <= call);
        let is_open = self.open[..count].last().is_some_and(|it| it.call == call);
        // A call with no caller is on another thread, unless nothing else is going on.
        if !is_open || (call.is_none() && self.open.len() > 1) {
            return false;
        }
        (count..self.open.len()).for_each(|_| self.close(now.index()));
        true
    }

    fn begin(&mut self, call: CallNumber, label: Label, time: usize) {
        let (Scope { focus, levels, .. }, depth) = (&self.scope, self.open.len() - 1);
        let parent = &mut self.open[depth];
        parent.children += 1;
        let is_on_path = parent.is_on_path && focus.path.get(depth) == Some(&parent.children);
        let is_first_level = parent.is_on_path && depth == focus.path.len();
        let is_marked = (is_first_level && focus.range.contains(&parent.children))
            || (parent.is_marked && depth - focus.path.len() < *levels);
        if is_marked {
            self.marks.put(time, Some(label));
        }
        self.open.push(Open {
            call: Some(call),
            label: Some(label),
            children: 0,
            is_on_path,
            is_marked,
        });
    }

    fn close_while(&mut self, time: usize, is_over: impl Fn(Label) -> bool) {
        while self.open[self.open.len() - 1].label.is_some_and(&is_over) {
            self.close(time);
        }
    }

    fn close(&mut self, time: usize) {
        if self.open.pop().is_some_and(|it| it.is_marked) {
            self.marks.put(time, None);
        }
    }
}

impl Marks {
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    fn put(&mut self, time: usize, label: Option<Label>) {
        let since = time.saturating_sub(self.time);
        self.time += since;
        let mut put = |number: usize| put_number(number as u128, |byte| self.bytes.push(byte));
        let numbers: &[usize] = match label {
            None => &[0],
            Some(Label::Statements) => &[1],
            Some(Label::Lap) => &[2],
            Some(Label::Call(function)) => &[3, function.index()],
            Some(Label::Loop(function, id)) => &[4, function.index(), id.index()],
        };
        put(since << 3 | numbers[0]);
        numbers[1..].iter().for_each(|&it| put(it));
    }

    pub fn read(&self) -> impl Iterator<Item = (usize, Option<Label>)> {
        let (mut rest, mut time) = (&self.bytes[..], 0);
        std::iter::from_fn(move || {
            let mut take = || take_number(&mut rest).map(|it| it as usize);
            let first = take()?;
            time += first >> 3;
            let label = match first & 7 {
                0 => None,
                1 => Some(Label::Statements),
                2 => Some(Label::Lap),
                3 => Some(Label::Call(FunctionId::new(take()?))),
                _ => Some(Label::Loop(FunctionId::new(take()?), LoopId::new(take()?))),
            };
            Some((time, label))
        })
    }
}
