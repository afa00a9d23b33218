//! Gives each thread a recorder of its own, and takes it back when the thread ends.

use super::{Frame, file, log::Log, sys};
use crate::format::{ChunkHead, Entry, GRANULE, Plain, Slot};
use core::cell::Cell;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, compiler_fence};

const MAX_SLOT_CHUNK: usize = 1 << 20;

pub(super) struct Recorder {
    pub free: *mut Slot,
    /// The number of the thread that is using it.
    pub owner: u32,
    pub log: Log,
    #[cfg(cfgmark_driven)]
    pub unguarded: super::driven::Unguarded,
    slot_chunk: usize,
    seat: &'static Seat,
}

/// A recorder's place in the pool. Seats are never freed.
struct Seat {
    taken: AtomicBool,
    recorder: AtomicPtr<Recorder>,
    next: AtomicPtr<Seat>,
}

static POOL: AtomicPtr<Seat> = AtomicPtr::new(null_mut());
/// Slots of futures that ended on another thread than they began on.
static SENT_BACK: AtomicPtr<Slot> = AtomicPtr::new(null_mut());
static OWNERS: AtomicU32 = AtomicU32::new(0);

/// One thread-local, so that a call looks up one address.
struct Local {
    /// There is a recorder, and it is not in use. This keeps signal handlers from it, and unlike
    /// a pointer that is taken and put back, it makes no call wait on the one before.
    ready: Cell<bool>,
    /// Zero until the thread first records.
    owner: Cell<u32>,
    recorder: Cell<*mut Recorder>,
}

std::thread_local! {
    static LOCAL: Local = const {
        Local { ready: Cell::new(false), owner: Cell::new(0), recorder: Cell::new(null_mut()) }
    };
}

#[inline(always)]
fn local() -> &'static Local {
    // SAFETY: with no destructor it lasts as long as its thread, and not being `Sync`, it cannot
    // be reached from another.
    unsafe { &*LOCAL.with(core::ptr::from_ref) }
}

/// Runs `work` with this thread's recorder, unless that is busy or gone.
#[inline(always)]
pub(super) fn with_own<T>(work: impl FnOnce(&mut Recorder) -> Option<T>) -> Option<T> {
    let local = local();
    let result = work(local.take()?);
    local.put_back();
    result
}

impl Local {
    #[inline(always)]
    fn take(&self) -> Option<&'static mut Recorder> {
        if !self.ready.get() {
            return None;
        }
        self.ready.set(false);
        compiler_fence(SeqCst);
        // SAFETY: recorders are never unmapped, and `ready` showed that this one was not in use.
        Some(unsafe { &mut *self.recorder.get() })
    }

    #[inline(always)]
    fn put_back(&self) {
        compiler_fence(SeqCst);
        self.ready.set(true);
    }
}

/// Runs `work` with this thread's recorder, or with a spare if that is busy or gone.
#[inline]
pub(super) fn with<T>(work: impl FnOnce(&mut Recorder) -> T) -> T {
    let (recorder, own) = local().take().map_or_else(borrow, |recorder| (recorder, true));
    let result = work(recorder);
    if own {
        local().recorder.set(recorder);
        local().put_back();
    } else {
        give_back(recorder);
    }
    result
}

/// Returns a recorder from the pool, and whether the thread is to keep it.
#[cold]
fn borrow() -> (&'static mut Recorder, bool) {
    let _errno = sys::KeepErrno::new();
    let first = local().owner.get() == 0;
    if first {
        local().owner.set(OWNERS.fetch_add(1, Relaxed) + 1);
    }
    let recorder = from_pool();
    recorder.owner = local().owner.get();
    if first {
        let thread = std::thread::current();
        recorder.log.note(Entry::THREAD, recorder.owner, thread.name().unwrap_or("").as_bytes());
        #[cfg(cfgmark_driven)]
        super::driven::note_birth(&mut recorder.log, recorder.owner);
        sys::at_thread_exit(thread_ended);
    }
    (recorder, first)
}

extern "C" fn thread_ended(_: *mut core::ffi::c_void) {
    if let Some(recorder) = local().take() {
        recorder.log.note(Entry::ENDED, recorder.owner, sys::now().bytes());
        give_back(recorder);
    }
}

fn give_back(recorder: &'static mut Recorder) {
    recorder.seat.taken.store(false, Release);
}

fn from_pool() -> &'static mut Recorder {
    let mut next = POOL.load(Acquire);
    // SAFETY: seats are never unmapped, and change only through their atomics.
    while let Some(seat) = unsafe { next.as_ref() } {
        if !seat.taken.load(Relaxed) && !seat.taken.swap(true, Acquire) {
            // SAFETY: whoever takes a seat has its recorder to themselves.
            return unsafe { &mut *seat.recorder.load(Relaxed) };
        }
        next = seat.next.load(Relaxed);
    }
    let seat = sys::map_private(size_of::<Seat>() + size_of::<Recorder>()).cast::<Seat>();
    // SAFETY: the mapping is new and has room for both, which have the alignment of a pointer.
    let (seat, recorder) = unsafe {
        let recorder = seat.add(1).cast::<Recorder>();
        seat.write(Seat {
            taken: true.into(),
            recorder: recorder.into(),
            next: AtomicPtr::default(),
        });
        recorder.write(Recorder {
            free: null_mut(),
            owner: 0,
            log: Log::new(),
            #[cfg(cfgmark_driven)]
            unguarded: super::driven::Unguarded::EMPTY,
            slot_chunk: GRANULE,
            seat: &*seat,
        });
        (&*seat, &mut *recorder)
    };
    let _ = POOL.fetch_update(AcqRel, Acquire, |head| {
        seat.next.store(head, Relaxed);
        Some((&raw const *seat).cast_mut())
    });
    recorder
}

/// Frees a slot for any thread to take, so that a thread which only starts futures gets them back.
pub(super) fn send_back(slot: &mut Slot) {
    slot.parent = 0;
    let _ = SENT_BACK.fetch_update(AcqRel, Acquire, |head| {
        slot.next = head.expose_provenance() as u64;
        Some(&raw mut *slot)
    });
}

/// In a forked child, every recorder belongs to the parent's file.
pub(super) fn forget_all() {
    POOL.store(null_mut(), Relaxed);
    SENT_BACK.store(null_mut(), Relaxed);
    local().ready.set(false);
    local().owner.set(0);
}

impl Recorder {
    /// Returns nothing if there is no free slot.
    #[inline(always)]
    pub fn begin(&mut self, function: u64, owner: u32) -> Option<Frame> {
        // SAFETY: a free slot is in a chunk that is never unmapped, and nothing else refers to it.
        let slot = unsafe { self.free.as_mut() }?;
        self.free = core::ptr::with_exposed_provenance_mut(slot.next as usize);
        (slot.w, slot.at, slot.owner, slot.parent) = (1, 0, owner, function);
        Some(Frame { s: slot })
    }

    #[inline(always)]
    pub fn release(&mut self, slot: &mut Slot) {
        (slot.parent, slot.next) = (0, self.free.expose_provenance() as u64);
        self.free = slot;
    }

    /// Finds free slots when there are none.
    pub fn refill(&mut self) {
        self.free = SENT_BACK.swap(null_mut(), Acquire);
        if !self.free.is_null() {
            return;
        }
        let chunk = file::new_chunk(ChunkHead::SLOTS, self.slot_chunk);
        self.slot_chunk = (self.slot_chunk * 4).min(MAX_SLOT_CHUNK);
        for index in (0..chunk.room() / size_of::<Slot>()).rev() {
            // SAFETY: the slot lies within the new chunk, is aligned, and is all zeros.
            self.release(unsafe { &mut *chunk.contents().cast::<Slot>().add(index) });
        }
    }
}
