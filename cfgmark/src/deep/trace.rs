//! One test's steps in order, kept compressed in a file and read a block at a time.
//!
//! The steps name no call. Writer and reader both keep a stack of calls for each thread, and a step
//! is about the top of the current one. So equal laps are equal bytes, which compress well.

use super::Value;
use crate::platform::FileExt;
use crate::project::FunctionId;
use anyhow::{Context, Result};
use cfgmark_flow::{Id, ProbeId, Table, Then, ids};
use cfgmark_runtime::deep_format::{put_number, take_number};
use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const BLOCK: usize = 1 << 18;

/// The first byte of a step. Any lower one is the number of a probe.
pub(super) mod step {
    /// These are followed by one number.
    pub const PROBE: u8 = 0xf0;
    pub const THREAD: u8 = 0xf1;
    pub const ENTER: u8 = 0xf2;
    pub const ENTER_IN_PANIC: u8 = 0xf3;
    pub const LEAVE: u8 = 0xf4;
    /// The number is how many calls began after the one that is meant.
    pub const RESUME: u8 = 0xf5;
    pub const FORSAKE: u8 = 0xf6;
    pub const DROP: u8 = 0xf7;
    /// The number is how many bytes follow.
    pub const NOTE: u8 = 0xf8;
    /// The number is zero.
    pub const SUSPEND: u8 = 0xf9;
}

ids! {
    /// Calls are numbered from zero as they begin.
    pub CallNumber;
    /// Likewise, as they first record.
    pub ThreadNumber;
}

pub struct Trace {
    shelf: Arc<Shelf>,
    /// Where each is on the shelf, and its length.
    blocks: Vec<(u64, usize)>,
    /// Whether each is in the test's own process. An address means nothing in another.
    pub threads: Table<ThreadNumber, bool>,
    pub calls: usize,
    pub probes: u64,
    /// It met its limit or a full disk, so the test went on beyond what it shows.
    pub is_cut_short: bool,
}

/// Each call has one `Enter` and one `Leave`, and its other moments lie between them. A `Probe`, a
/// `Note` or a `Suspend` is always of the innermost call that is running on its thread.
#[derive(Clone, Copy, Debug)]
pub enum Moment<'a> {
    /// It stands for probe 0. An async function is entered when it is first polled. `caller` is the
    /// innermost call that is running on the thread, and there may be untraced code between them.
    Enter {
        call: CallNumber,
        function: FunctionId,
        thread: ThreadNumber,
        caller: Option<CallNumber>,
        /// The thread is unwinding, so this is called from a destructor or the panic hook.
        in_panic: bool,
    },
    Probe {
        call: CallNumber,
        probe: ProbeId,
    },
    Note {
        call: CallNumber,
        site: u32,
        value: Value<'a>,
    },
    /// At an `.await` that a macro hides, this comes late: when an outer call next takes a step.
    Suspend {
        call: CallNumber,
    },
    Resume {
        call: CallNumber,
        thread: ThreadNumber,
        caller: Option<CallNumber>,
    },
    Leave {
        call: CallNumber,
        how: Ending,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    /// With no panic. A future that is dropped at an `.await` that a macro hides ends so too.
    Left,
    Panicked,
    /// Its future was dropped while it was suspended.
    Dropped,
    /// A `const fn` ended by none of its own ways out: by a panic, or a `return` in a macro.
    Lost,
    /// The process or the trace ended first.
    Unfinished,
}

/// A file with no name that holds the traces of one run, so that nothing is left behind.
pub(super) struct Shelf {
    file: File,
    length: AtomicU64,
}

pub(super) struct Writer {
    pub trace: Trace,
    block: Vec<u8>,
}

impl Ending {
    const ALL: [Ending; 5] =
        [Ending::Left, Ending::Panicked, Ending::Dropped, Ending::Lost, Ending::Unfinished];

    /// For [`cfgmark_flow::Decoder::after`].
    pub fn then(self) -> Then {
        match self {
            Ending::Left => Then::Left,
            Ending::Panicked => Then::Panicked,
            Ending::Lost => Then::Lost,
            Ending::Dropped | Ending::Unfinished => Then::Nothing,
        }
    }
}

impl Trace {
    /// Gives every moment in order. Memory goes with the depth of the calls alone.
    pub fn read(&self, mut visit: impl FnMut(Moment)) -> Result<()> {
        let mut reader =
            Reader { stacks: self.threads.with(Vec::new()), thread: Id::new(0), calls: 0 };
        let (mut packed, mut block) = (Vec::new(), vec![0; 2 * BLOCK]);
        for &(offset, length) in &self.blocks {
            packed.resize(length, 0);
            self.shelf.file.read_exact_at(&mut packed, offset).context("cannot read a trace")?;
            let length = lz4_flex::block::decompress_into(&packed, &mut block)?;
            let mut rest = &block[..length];
            while !rest.is_empty() {
                reader.step(&mut rest, &mut visit).context("a trace is damaged")?;
            }
        }
        Ok(())
    }
}

struct Reader {
    stacks: Table<ThreadNumber, Vec<CallNumber>>,
    thread: ThreadNumber,
    calls: usize,
}

impl Reader {
    #[inline]
    fn step(&mut self, rest: &mut &[u8], visit: &mut impl FnMut(Moment)) -> Option<()> {
        let (kind, thread) = (*rest.split_off_first()?, self.thread);
        let number = if kind < step::PROBE { kind.into() } else { take_number(rest)? as usize };
        let stack = self.stacks.rows_mut().get_mut(thread.index())?;
        let (top, calls) = (stack.last().copied(), self.calls);
        let earlier = || Some(CallNumber::new(calls.checked_sub(number + 1)?));
        visit(match kind {
            ..=step::PROBE => Moment::Probe { call: top?, probe: ProbeId::new(number) },
            step::THREAD => {
                self.thread = ThreadNumber::new(number);
                return Some(());
            }
            step::ENTER | step::ENTER_IN_PANIC => {
                let (call, function) = (CallNumber::new(calls), FunctionId::new(number));
                stack.push(call);
                self.calls += 1;
                let in_panic = kind == step::ENTER_IN_PANIC;
                Moment::Enter { call, function, thread, caller: top, in_panic }
            }
            step::NOTE => {
                let mut payload = rest.split_off(..number)?;
                let site = take_number(&mut payload)? as u32;
                Moment::Note { call: top?, site, value: Value(payload) }
            }
            step::LEAVE => Moment::Leave { call: stack.pop()?, how: *Ending::ALL.get(number)? },
            step::SUSPEND => Moment::Suspend { call: stack.pop()? },
            step::RESUME => {
                stack.push(earlier()?);
                Moment::Resume { call: earlier()?, thread, caller: top }
            }
            step::DROP => Moment::Leave { call: earlier()?, how: Ending::Dropped },
            step::FORSAKE => Moment::Leave { call: earlier()?, how: Ending::Unfinished },
            _ => return None,
        });
        Some(())
    }
}

impl Shelf {
    pub fn new(directory: &Path) -> std::io::Result<Arc<Shelf>> {
        Ok(Arc::new(Shelf { file: tempfile::tempfile_in(directory)?, length: 0.into() }))
    }
}

impl Writer {
    pub fn new(shelf: Arc<Shelf>) -> Writer {
        let (blocks, threads, calls, probes, is_cut_short) = Default::default();
        let trace = Trace { shelf, blocks, threads, calls, probes, is_cut_short };
        Writer { trace, block: Vec::new() }
    }

    #[inline]
    pub fn probe(&mut self, probe: u16) -> std::io::Result<()> {
        self.trace.probes += 1;
        match u8::try_from(probe) {
            Ok(short) if short < step::PROBE => self.room()?.push(short),
            _ => self.put(step::PROBE, probe.into())?,
        }
        Ok(())
    }

    #[inline]
    pub fn note(&mut self, payload: &[u8]) -> std::io::Result<()> {
        self.put(step::NOTE, payload.len())?;
        self.block.extend_from_slice(payload);
        Ok(())
    }

    #[inline]
    pub fn put(&mut self, kind: u8, number: usize) -> std::io::Result<()> {
        let block = self.room()?;
        block.push(kind);
        put_number(number as u128, |byte| block.push(byte));
        Ok(())
    }

    pub fn finish(mut self) -> std::io::Result<Trace> {
        self.flush().map(|()| self.trace)
    }

    #[inline]
    fn room(&mut self) -> std::io::Result<&mut Vec<u8>> {
        if self.block.len() >= BLOCK {
            self.flush()?;
        }
        Ok(&mut self.block)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        let (packed, shelf) = (lz4_flex::block::compress(&self.block), &self.trace.shelf);
        let offset = shelf.length.fetch_add(packed.len() as u64, Relaxed);
        self.trace.blocks.push((offset, packed.len()));
        self.block.clear();
        shelf.file.write_all_at(&packed, offset)
    }
}
