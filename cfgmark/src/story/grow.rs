//! Grows the tree from a trace's moments.
//!
//! An async call is told whole, under the call that polled it last.

use super::Options;
use super::code::Codes;
use super::focus::Survey;
use super::frame::Frame;
use super::part::{Folder, Kind, Part};
use super::trim::Limits;
use crate::deep::{CallNumber, Ending, Moment, ThreadNumber};
use crate::project::FunctionId;
use cfgmark_flow::{Id, SightId};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

pub struct Grower<'c, 'p> {
    codes: &'c Codes<'p>,
    options: &'c Options,
    survey: &'c Survey,
    limits: Limits,
    /// Only those that the filters keep.
    running: FxHashMap<CallNumber, Running<'c, 'p>>,
    /// The calls that have no caller in the story.
    threads: BTreeMap<ThreadNumber, (Vec<Part>, Folder)>,
    at: u64,
    /// The caller of the call that last began to wait, whose own wait then needs no telling.
    kept_waiting: Option<CallNumber>,
}

struct Running<'c, 'p> {
    frame: Frame<'c, 'p>,
    thread: ThreadNumber,
    caller: Option<CallNumber>,
    /// 1 if it has no caller in the story.
    depth: usize,
}

impl<'c, 'p> Grower<'c, 'p> {
    pub fn new(codes: &'c Codes<'p>, options: &'c Options, survey: &'c Survey) -> Self {
        let looks_back = options.open.is_none() && survey.failed.is_some();
        let (limits, (running, threads)) =
            (Limits { lines: options.lines, looks_back, opened: options.open }, Default::default());
        Grower { codes, options, survey, limits, running, threads, at: 0, kept_waiting: None }
    }

    pub fn take(&mut self, moment: Moment) {
        match moment {
            Moment::Enter { call, function, thread, caller, .. } => {
                self.at += 1;
                self.enter(call, function, thread, caller);
            }
            Moment::Probe { call, probe } => {
                self.at += 1;
                let Some(Running { frame, .. }) = self.running.get_mut(&call) else { return };
                frame.probe(probe, self.at);
                if self.options.open == Some(self.at) {
                    frame.take_focus();
                }
            }
            Moment::Note { call, site, value } => {
                if let Some((sight, it)) = SightId::of_site(site).zip(self.running.get_mut(&call)) {
                    it.frame.value(sight, value);
                }
            }
            Moment::Suspend { call } => {
                let Some(running) = self.running.get_mut(&call) else { return };
                if std::mem::replace(&mut self.kept_waiting, running.caller) != Some(call) {
                    running.frame.callee(Part::new(Kind::Wait, self.at));
                }
            }
            Moment::Resume { call, thread, caller } => {
                self.kept_waiting = None;
                self.running.entry(call).and_modify(|it| (it.thread, it.caller) = (thread, caller));
            }
            Moment::Leave { call, how } => self.leave(call, how),
        }
    }

    fn enter(
        &mut self,
        call: CallNumber,
        function: FunctionId,
        thread: ThreadNumber,
        caller: Option<CallNumber>,
    ) {
        let (Options { functions, open, .. }, Survey { own, failed, .. }) =
            (self.options, self.survey);
        let above = caller.and_then(|it| self.running.get(&it)).map(|it| it.depth);
        let is_kept = above.is_some() || functions.is_empty() || functions.contains(&function);
        let Some(code) = self.codes.get(function).filter(|_| is_kept) else { return };
        let mut frame = Frame::new(self.codes, code, self.at, self.limits);
        if open.map_or(failed.is_none() && *own == Some(call), |it| it == self.at) {
            frame.take_focus();
        }
        self.running.insert(call, Running { frame, thread, caller, depth: above.unwrap_or(0) + 1 });
    }

    fn leave(&mut self, call: CallNumber, how: Ending) {
        let Some(Running { frame, thread, caller, depth }) = self.running.remove(&call) else {
            return;
        };
        let failure = (self.survey.failed == Some(call)).then(|| Part {
            has_focus: self.limits.looks_back,
            ..Part::new(Kind::Failure, self.at)
        });
        let mut part = frame.leave(how, failure);
        if depth > self.options.depth {
            part.close();
        }
        self.limits.bound(&mut part);
        match caller.and_then(|it| self.running.get_mut(&it)) {
            Some(caller) => caller.frame.callee(part),
            None => {
                let (parts, folder) = self.threads.entry(thread).or_default();
                if self.limits.lines.is_some() {
                    folder.add_call(parts, part)
                } else {
                    parts.push(part)
                }
            }
        }
    }

    /// The test's own thread comes first.
    pub fn finish(self) -> Part {
        let mut threads = Vec::from_iter(self.threads);
        threads.sort_by_key(|(thread, _)| (*thread != self.survey.home, thread.index()));
        let mut whole = Part::new(Kind::Test, 0);
        for (thread, (parts, _)) in threads {
            let at = parts.iter().map(|it| it.at).min().unwrap_or(0);
            let mut thread = Part { parts, ..Part::new(Kind::Thread(thread), at) };
            thread.seal();
            whole.parts.push(thread);
        }
        whole.seal();
        self.limits.trim(&mut whole);
        whole
    }
}
