//! What the recorder does only under `cfgmark test`: it follows tests into the threads and
//! processes that they start, and it records calls of a `const fn`.

use super::log::Log;
use super::{enter, file, leave, leave_as, sys, threads};
use crate::format::{Birth, Ends, Entry, Plain, Slot, UNGUARDED, UNTAGGED};
use core::cell::Cell;
use core::ffi::{c_char, c_int};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[used]
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = {
    extern "C" fn start() {
        super::diverted::start();
        file::start();
    }
    start
};

#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = file::note_exit;

std::thread_local!(static IS_TEST: Cell<bool> = const { Cell::new(false) });

/// The harness names each test's thread, and std passes the name on from that thread as it starts.
/// So standing in for this function shows every test begin, whatever macro wrote it.
///
/// The thread then takes its tag: a timer slack a few nanoseconds above the usual. Linux copies
/// that to each thread and process that it starts, even one with an empty environment.
///
/// # Safety
/// As for the C library's function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pthread_setname_np(thread: usize, name: *const c_char) -> c_int {
    static TESTS: AtomicU32 = AtomicU32::new(0);
    // SAFETY: the caller's promises are passed on.
    let Some(result) = (unsafe { sys::name_own_thread(thread, name) }) else {
        // SAFETY: likewise.
        return unsafe { sys::name_other_thread(thread, name) };
    };
    if sys::timer_slack() == UNTAGGED && file::is_open() {
        sys::set_timer_slack(UNTAGGED + 1 + TESTS.fetch_add(1, Relaxed));
        IS_TEST.set(true);
        threads::with(|_| ());
    }
    result
}

pub(super) fn note_birth(log: &mut Log, owner: u32) {
    let birth = Birth { time: sys::now(), tag: sys::timer_slack(), is_test: IS_TEST.get().into() };
    log.note(Entry::BIRTH, owner, birth.bytes());
}

/// Calls of a `const fn` that have begun and not left, by a hash of where their frames are.
///
/// A `const fn` can have no guard, so a panic or a `return` in a macro leaves its slot taken. Two
/// live frames never share an address, so when a call begins where one of these did, that one is
/// over and can be filed.
pub(super) struct Unguarded([*mut Slot; 256]);

impl Unguarded {
    pub const EMPTY: Unguarded = Unguarded([core::ptr::null_mut(); 256]);

    fn place(&mut self, frame: u64) -> &mut *mut Slot {
        &mut self.0[(frame.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize]
    }
}

/// `spare` is the slot that the call would use at compile time.
#[unsafe(no_mangle)]
extern "C" fn __cfgmark_enter_const(function: u64, spare: &mut Slot) -> &'static mut Slot {
    let frame = core::mem::ManuallyDrop::new(enter(function));
    // SAFETY: the frame is never used or dropped, so this is the only reference to its slot.
    let slot = unsafe { core::ptr::read(&frame.s) };
    // A slot in use is on no free list, so `next` can hold the frame's address.
    (slot.owner, slot.next) = (slot.owner | UNGUARDED, (&raw const *spare).addr() as u64);
    let earlier = threads::with_own(|it| {
        Some(core::mem::replace(it.unguarded.place(slot.next), &raw mut *slot))
    });
    // SAFETY: the table holds only slots that have not been left, and slots are never unmapped.
    let earlier = earlier.and_then(|it| unsafe { it.as_mut() });
    if let Some(earlier) = earlier.filter(|it| it.next == slot.next) {
        earlier.owner &= !UNGUARDED;
        leave_as(earlier, Ends::LOST);
    }
    slot
}

#[unsafe(no_mangle)]
extern "C" fn __cfgmark_leave_const(slot: &mut Slot) {
    threads::with_own(|recorder| {
        let place = recorder.unguarded.place(slot.next);
        core::ptr::eq(*place, slot).then(|| *place = core::ptr::null_mut())
    });
    slot.owner &= !UNGUARDED;
    leave(slot);
}

#[unsafe(no_mangle)]
extern "C" fn __cfgmark_spill_const(slot: &mut Slot, next: u16) {
    slot.spill(next);
}

#[unsafe(no_mangle)]
extern "C" fn __cfgmark_mark_const(marks: u64, number: u64) {
    super::mark(marks, number);
}
