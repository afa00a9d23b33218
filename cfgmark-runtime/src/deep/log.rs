//! Appends records to the test's file, which all its threads and processes share.

use super::sys::{self, Text};
use crate::deep_format::{CELL, Head, Header, VARIABLE};
use core::cell::{Cell, UnsafeCell};
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicPtr, AtomicU64, compiler_fence};

/// The file doubles until it grows by this many cells at a time.
const LARGEST_STEP: u64 = 1 << 20;

static MAPPED: AtomicPtr<Header> = AtomicPtr::new(null_mut());
// SAFETY: a `Text` is made of integers, so zeros are a valid one.
static PATH: Path = Path(UnsafeCell::new(unsafe { core::mem::zeroed() }));

struct Path(UnsafeCell<Text>);
// SAFETY: it is written once, before `MAPPED` is set, and read only after that.
unsafe impl Sync for Path {}

// Zero until the thread first records.
std::thread_local!(static THREAD: Cell<u16> = const { Cell::new(0) });

#[used]
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = start;

pub extern "C" fn start() {
    let _errno = sys::KeepErrno::new();
    let Some(name) = sys::variable(VARIABLE) else { return };
    // SAFETY: the loader runs this once, and `MAPPED` is not yet set.
    let path = unsafe { &mut *PATH.0.get() }.add(name);
    let Some(first) = sys::map_ahead(path, size_of::<Header>()) else { return };
    // SAFETY: whoever names the file has written its header, and nothing else has this mapping.
    let whole = unsafe {
        let limit = (*first.cast::<Header>()).limit.load(Relaxed);
        let whole = sys::map_ahead(path, limit as usize * CELL);
        if whole.is_none() {
            Log(first.cast()).cut_at((*first.cast::<Header>()).next.load(Relaxed));
        }
        sys::unmap(first, size_of::<Header>());
        whole
    };
    extern "C" fn forked() {
        THREAD.set(0);
    }
    sys::in_forked_child(forked);
    MAPPED.store(whole.unwrap_or(null_mut()).cast(), Release);
}

/// The mapping, which lasts as long as the process and reaches as far as the file may grow.
#[derive(Clone, Copy)]
pub(super) struct Log(*mut Header);

impl Log {
    #[inline(always)]
    pub fn open() -> Option<Log> {
        let log = Some(Log(MAPPED.load(Acquire))).filter(|it| !it.0.is_null())?;
        (log.header().cut.load(Relaxed) == u64::MAX).then_some(log)
    }

    pub fn shows(self) -> bool {
        self.header().shows.load(Relaxed) != 0
    }

    #[inline(always)]
    pub fn put(self, kind: u8, call: u32, small: u16) -> Option<()> {
        let head = Head { kind, call, thread: self.thread()?, small };
        self.cell(self.take(1)?).store(head.pack(), Relaxed);
        Some(())
    }

    /// Returns the record's place.
    #[inline(always)]
    pub fn put_with(self, kind: u8, call: u32, payload: &[u8]) -> Option<u32> {
        self.write(
            Head { kind, call, thread: self.thread()?, small: payload.len() as u16 },
            payload,
        )
    }

    #[inline(always)]
    fn write(self, head: Head, payload: &[u8]) -> Option<u32> {
        let place = self.take(1 + payload.len().div_ceil(CELL) as u64)?;
        // If the thread dies here, the reader must still know how much to skip.
        self.cell(place).store(Head { kind: Head::UNFINISHED, ..head }.pack(), Relaxed);
        compiler_fence(SeqCst);
        let after = self.cell(place + 1).as_ptr().cast::<u8>();
        // SAFETY: these cells are in the file, and were given to this record alone.
        unsafe { after.copy_from_nonoverlapping(payload.as_ptr(), payload.len()) };
        self.cell(place).store(head.pack(), Release);
        Some(place as u32)
    }

    #[inline(always)]
    fn thread(self) -> Option<u16> {
        Some(THREAD.get()).filter(|&it| it != 0).or_else(|| self.announce_thread())
    }

    #[cold]
    fn announce_thread(self) -> Option<u16> {
        let header = self.header();
        let Ok(thread) = u16::try_from(header.threads.fetch_add(1, Relaxed) + 1) else {
            return self.cut_at(header.next.load(Relaxed)).map(|()| 0);
        };
        let process = u64::from(sys::process_id()).to_ne_bytes();
        self.write(Head { kind: Head::THREAD, call: 0, thread, small: CELL as u16 }, &process)?;
        THREAD.set(thread);
        Some(thread)
    }

    /// The counter is relaxed, so that it orders nothing that the test itself does not.
    #[inline(always)]
    fn take(self, cells: u64) -> Option<u64> {
        let place = self.header().next.fetch_add(cells, Relaxed);
        if place + cells > self.header().room.load(Relaxed) {
            self.grow(place, place + cells)?;
        }
        Some(place)
    }

    /// Any number of threads may do this at once, since none of it can be undone by another.
    #[cold]
    fn grow(self, place: u64, end: u64) -> Option<()> {
        let (_errno, header) = (sys::KeepErrno::new(), self.header());
        let had = header.room.load(Relaxed);
        let room = end.next_power_of_two().min(end.next_multiple_of(LARGEST_STEP));
        let room = room.min(header.limit.load(Relaxed)).max(had);
        // SAFETY: `MAPPED` is set, so the path no longer changes.
        let path = unsafe { &*PATH.0.get() };
        let (offset, more) = (had * CELL as u64, (room - had) as usize * CELL);
        if end > room || (more > 0 && !sys::lengthen(path, offset, more)) {
            return self.cut_at(place);
        }
        header.room.fetch_max(room, Relaxed);
        if had >= LARGEST_STEP {
            // SAFETY: it is the start of the mapping, which is of a file and is shared.
            unsafe { sys::let_go(self.0.cast(), offset as usize) };
        }
        Some(())
    }

    fn cut_at(self, place: u64) -> Option<()> {
        self.header().cut.fetch_min(place, Relaxed);
        None
    }

    #[inline(always)]
    fn header(self) -> &'static Header {
        // SAFETY: the mapping starts with it, and it changes only through its atomics.
        unsafe { &*self.0 }
    }

    #[inline(always)]
    fn cell(self, place: u64) -> &'static AtomicU64 {
        // SAFETY: callers have the place from `take`, so it is within the mapping and the file.
        unsafe { &*self.0.cast::<AtomicU64>().add(place as usize) }
    }
}
