//! Turns what a test's processes wrote into a [`Trace`], and works out who called whom.
//!
//! A step of a call shows that it is the innermost one running on its thread. So any that seemed to
//! be inside it have stopped unseen: a `const fn` by a panic, or a future at a hidden `.await`.

use super::trace::{Shelf, Writer, step};
use super::{CallNumber, Ending, ThreadNumber, Trace};
use crate::platform::FileExt;
use crate::project::{FunctionId, Project};
use cfgmark_flow::{Id, Table};
use cfgmark_runtime::deep_format::{CELL, HEADER_CELLS, Head, Header};
use rustc_hash::FxHashMap;
use std::fs::File;
use std::io::{BufReader, Read, Result, Seek, SeekFrom, Write};
use std::mem::offset_of;
use std::sync::Arc;

/// By id, each with whether it is a `const fn`.
pub type Functions = FxHashMap<u64, (FunctionId, bool)>;

#[derive(Clone, Copy)]
struct Call {
    /// What its records call it.
    place: u32,
    number: CallNumber,
    is_const: bool,
    began_in_panic: bool,
}

struct Thread {
    process: u32,
    stack: Vec<Call>,
}

struct Packer<'a> {
    functions: &'a Functions,
    out: Writer,
    threads: Table<ThreadNumber, Thread>,
    /// By what the records call them.
    numbers: Vec<Option<ThreadNumber>>,
    current: ThreadNumber,
    /// By process and place, each with whether it was seen to stop. A forked child goes on with the
    /// calls that its parent was in, and those steps are left out.
    suspended: FxHashMap<(u32, u32), (Call, bool)>,
}

pub fn functions(project: &Project) -> Functions {
    project.functions().map(|it| (it.code.id.bits(), (it.id, it.code.is_const))).collect()
}

/// Writes the header of an empty file.
pub fn begin(file: &mut File, most_bytes: u64, shows: bool) -> Result<()> {
    let mut header = [0; size_of::<Header>()];
    for (offset, value) in [
        (offset_of!(Header, next), HEADER_CELLS),
        (offset_of!(Header, room), HEADER_CELLS),
        (offset_of!(Header, limit), HEADER_CELLS.max(most_bytes / CELL as u64)),
        (offset_of!(Header, cut), u64::MAX),
        (offset_of!(Header, shows), shows.into()),
    ] {
        header[offset..][..CELL].copy_from_slice(&value.to_ne_bytes());
    }
    file.write_all(&header)
}

/// `own` is the id of the test's process.
pub fn pack(mut file: &File, own: u32, functions: &Functions, shelf: Arc<Shelf>) -> Result<Trace> {
    let field = |offset: usize| {
        let mut cell = [0; CELL];
        file.read_exact_at(&mut cell, offset as u64).map(|()| u64::from_ne_bytes(cell))
    };
    let cut = field(offset_of!(Header, cut))?;
    let end = field(offset_of!(Header, next))?.min(field(offset_of!(Header, room))?).min(cut);
    let mut packer = Packer {
        functions,
        out: Writer::new(shelf),
        threads: Table::default(),
        numbers: Vec::new(),
        current: ThreadNumber::new(0),
        suspended: FxHashMap::default(),
    };
    file.seek(SeekFrom::Start(size_of::<Header>() as u64))?;
    let (mut cells, mut payload) = (BufReader::with_capacity(1 << 16, file), Vec::new());
    let (mut place, mut cell) = (HEADER_CELLS, [0; CELL]);
    while place < end {
        cells.read_exact(&mut cell)?;
        let head = Head::unpack(u64::from_ne_bytes(cell));
        let more = head.payload().div_ceil(CELL);
        if place + more as u64 >= end {
            break;
        }
        if more > 0 {
            payload.resize(more * CELL, 0);
            cells.read_exact(&mut payload)?;
        }
        packer.take(head, place as u32, &payload[..head.payload()])?;
        place += 1 + more as u64;
    }
    packer.out.trace.is_cut_short = cut != u64::MAX;
    packer.finish(own)
}

impl Packer<'_> {
    #[inline]
    fn take(&mut self, head: Head, place: u32, payload: &[u8]) -> Result<()> {
        let number = || payload.first_chunk().map_or(0, |it| u64::from_ne_bytes(*it));
        let named = usize::from(head.thread);
        if head.kind == Head::THREAD {
            self.numbers.resize(self.numbers.len().max(named + 1), None);
            let thread = Thread { process: number() as u32, stack: Vec::new() };
            self.numbers[named] = Some(self.threads.push(thread));
        }
        let thread = self.numbers.get(named).copied().flatten();
        let Some(thread) = thread.filter(|_| head.kind > Head::THREAD) else { return Ok(()) };
        self.switch_to(thread)?;
        if matches!(head.kind, Head::ENTER | Head::ENTER_IN_PANIC) {
            return self.enter(number(), place, head.kind == Head::ENTER_IN_PANIC);
        }
        let is_leaving = matches!(head.kind, Head::LEAVE | Head::LEAVE_IN_PANIC);
        if self.stack().last().is_none_or(|top| top.place != head.call)
            && !self.bring_up(head.call, is_leaving)?
        {
            return Ok(());
        }
        match head.kind {
            Head::PROBE => self.out.probe(head.small),
            Head::NOTE => self.out.note(payload),
            Head::SUSPEND => self.suspend(true),
            _ if is_leaving => {
                let began_calmly = self.stack().pop().is_some_and(|it| !it.began_in_panic);
                let panicked = began_calmly && head.kind == Head::LEAVE_IN_PANIC;
                self.leave(if panicked { Ending::Panicked } else { Ending::Left })
            }
            _ => Ok(()),
        }
    }

    fn enter(&mut self, id: u64, place: u32, began_in_panic: bool) -> Result<()> {
        let Some(&(function, is_const)) = self.functions.get(&id) else { return Ok(()) };
        // A `const fn` can call no other kind.
        while !is_const && self.stack().last().is_some_and(|top| top.is_const) {
            self.suspend(false)?;
        }
        let number = CallNumber::new(self.out.trace.calls);
        self.out.trace.calls += 1;
        self.stack().push(Call { place, number, is_const, began_in_panic });
        self.out
            .put(if began_in_panic { step::ENTER_IN_PANIC } else { step::ENTER }, function.index())
    }

    /// Makes a call the innermost of the current thread. Returns whether it is there now.
    fn bring_up(&mut self, place: u32, is_leaving: bool) -> Result<bool> {
        let (thread, process) = (self.current, self.threads[self.current].process);
        if !self.suspended.contains_key(&(process, place)) {
            let holds = |it: &Thread| {
                it.process == process && it.stack.iter().rev().any(|it| it.place == place)
            };
            let mut threads = std::iter::once(thread).chain(self.threads.ids());
            let Some(holder) = threads.find(|&it| holds(&self.threads[it])) else {
                return Ok(false);
            };
            self.switch_to(holder)?;
            while self.stack().last().is_some_and(|top| top.place != place) {
                self.suspend(false)?;
            }
            if holder == thread {
                return Ok(true);
            }
            self.suspend(false)?;
            self.switch_to(thread)?;
        }
        let Some((call, was_seen)) = self.suspended.remove(&(process, place)) else {
            return Ok(false);
        };
        if was_seen && is_leaving {
            return self.recall(step::DROP, call).map(|()| false);
        }
        self.stack().push(call);
        self.recall(step::RESUME, call).map(|()| true)
    }

    /// Takes the innermost call off the current thread.
    fn suspend(&mut self, was_seen: bool) -> Result<()> {
        match self.stack().pop() {
            Some(call) if call.is_const => self.leave(Ending::Lost),
            Some(call) => {
                let process = self.threads[self.current].process;
                self.suspended.insert((process, call.place), (call, was_seen));
                self.out.put(step::SUSPEND, 0)
            }
            None => Ok(()),
        }
    }

    fn finish(mut self, own: u32) -> Result<Trace> {
        for thread in self.threads.ids() {
            while self.threads[thread].stack.pop().is_some() {
                self.switch_to(thread)?;
                self.leave(Ending::Unfinished)?;
            }
        }
        let mut waiting = Vec::from_iter(self.suspended.values().map(|it| it.0));
        waiting.sort_by_key(|it| it.number);
        waiting.into_iter().rev().try_for_each(|call| self.recall(step::FORSAKE, call))?;
        self.out.trace.threads = self.threads.rows().iter().map(|it| it.process == own).collect();
        self.out.finish()
    }

    fn leave(&mut self, how: Ending) -> Result<()> {
        self.out.put(step::LEAVE, how as usize)
    }

    fn recall(&mut self, kind: u8, call: Call) -> Result<()> {
        self.out.put(kind, self.out.trace.calls - 1 - call.number.index())
    }

    #[inline]
    fn switch_to(&mut self, thread: ThreadNumber) -> Result<()> {
        match std::mem::replace(&mut self.current, thread) == thread {
            true => Ok(()),
            false => self.out.put(step::THREAD, thread.index()),
        }
    }

    #[inline]
    fn stack(&mut self) -> &mut Vec<Call> {
        &mut self.threads[self.current].stack
    }
}
