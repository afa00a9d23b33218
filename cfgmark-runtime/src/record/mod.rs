//! Records calls into a file that is mapped into memory.
//!
//! This code is reached from allocators, signal handlers, thread-local destructors and forked
//! children. So it takes no lock, never uses the global allocator, and leaves `errno` as it was.

#[cfg(cfgmark_driven)]
mod diverted;
#[cfg(cfgmark_driven)]
mod driven;
mod file;
mod log;
mod run;
mod sys;
mod threads;

pub use file::start;

use crate::format::{DURING_PANIC, Ends, Entry, Slot};
use core::panic::{RefUnwindSafe, UnwindSafe};
use std::thread::panicking;
use threads::Recorder;

/// Puts ids in the binary's catalog.
#[macro_export]
#[doc(hidden)]
macro_rules! __compiled {
    ($count:literal; $($id:expr),*) => {
        const _: () = {
            #[used]
            #[unsafe(link_section = "cfgmark_catalog")]
            static __CFGMARK_IDS: [$crate::format::Id; $count] = [$($id),*];
            $crate::__start!();
        };
    };
}

/// Has the recorder start with the program. Under `cfgmark test` it does so by itself.
#[cfg(not(cfgmark_driven))]
#[macro_export]
#[doc(hidden)]
macro_rules! __start {
    () => {
        #[used]
        #[unsafe(link_section = ".init_array")]
        static __CFGMARK_START: extern "C" fn() = $crate::__private::start;
    };
}

#[cfg(cfgmark_driven)]
#[macro_export]
#[doc(hidden)]
macro_rules! __start {
    () => {};
}

/// One call in progress. Probes write to its slot, and dropping it files the call.
#[repr(transparent)]
pub struct Frame {
    pub s: &'static mut Slot,
}

// A future that holds a frame keeps the auto traits that it had without one.
impl UnwindSafe for Frame {}
impl RefUnwindSafe for Frame {}

// In `enter` and `leave`, anything unusual is a tail call, so the usual case saves one register.
// `extern "C"` tells callers that they cannot unwind, which spares them a landing pad.
#[inline(never)]
pub extern "C" fn enter(function: u64) -> Frame {
    #[cfg(cfgmark_driven)]
    if cfg!(cfgmark_diverting)
        && let Some(frame) = diverted::enter_unfiled(function)
    {
        return frame;
    }
    if !panicking()
        && let Some(frame) = threads::with_own(|recorder| recorder.begin(function, recorder.owner))
    {
        return frame;
    }
    enter_slowly(function)
}

#[cold]
#[inline(never)]
extern "C" fn enter_slowly(function: u64) -> Frame {
    let during_panic = if panicking() { DURING_PANIC } else { 0 };
    threads::with(|recorder| {
        loop {
            match recorder.begin(function, recorder.owner | during_panic) {
                Some(frame) => return frame,
                None => recorder.refill(),
            }
        }
    })
}

impl Drop for Frame {
    #[inline(always)]
    fn drop(&mut self) {
        leave(self.s);
    }
}

#[inline(never)]
extern "C" fn leave(slot: &mut Slot) {
    #[cfg(cfgmark_driven)]
    if cfg!(cfgmark_diverting) && slot.parent == 0 {
        return diverted::leave_unfiled(slot);
    }
    let count_again = |recorder: &mut Recorder| {
        if slot.owner != recorder.owner || slot.held_count != 0 {
            return None;
        }
        recorder.log.count_again(&slot.stretch(Ends::LEFT, slot.owner))?;
        recorder.release(slot);
        Some(())
    };
    if panicking() || threads::with_own(count_again).is_none() {
        leave_slowly(slot);
    }
}

#[cold]
#[inline(never)]
extern "C" fn leave_slowly(slot: &mut Slot) {
    let panicked = panicking() && slot.owner & DURING_PANIC == 0;
    leave_as(slot, if panicked { Ends::PANICKED } else { Ends::LEFT });
}

fn leave_as(slot: &mut Slot, ending: u16) {
    // A forked child starts with blank slots for the calls that its parent was in.
    if slot.parent == 0 {
        return;
    }
    let owner = slot.owner & !DURING_PANIC;
    threads::with(|recorder| {
        slot.file_held(recorder);
        recorder.log.count(&slot.stretch(ending, owner));
        if owner == recorder.owner { recorder.release(slot) } else { threads::send_back(slot) }
    });
}

/// Notes that a part of a pattern did something. Marks are filed as calls with `number` as their word.
#[inline(never)]
pub extern "C" fn mark(marks: u64, number: u64) {
    let entry = |owner| Entry {
        parent: marks,
        word: number,
        ends: Ends { last: 0, then: Ends::LEFT },
        owner,
        count: 1,
    };
    if threads::with_own(|recorder| recorder.log.count_again(&entry(recorder.owner))).is_none() {
        threads::with(|recorder| recorder.log.count(&entry(recorder.owner)));
    }
}

impl Slot {
    /// Ends the path word, because it is full or because a hidden jump has landed. The next word
    /// starts at the probe `next`.
    #[inline(never)]
    pub extern "C" fn spill(&mut self, next: u16) {
        let ends = Ends { last: self.at as u16, then: next };
        let repeats = self.held_word == self.w && self.held_ends == ends;
        if self.held_count > 0 && (!repeats || self.held_count == u32::MAX) && self.parent != 0 {
            threads::with(|recorder| self.file_held(recorder));
        }
        (self.held_word, self.held_ends) = (self.w, ends);
        self.held_count = self.held_count.wrapping_add(1);
        self.w = 1;
    }

    fn file_held(&mut self, recorder: &mut Recorder) {
        if self.held_count > 0 {
            let (word, ends, count) = (self.held_word, self.held_ends, self.held_count.into());
            self.parent =
                recorder.log.intern(&Entry { parent: self.parent, word, ends, owner: 0, count });
            self.held_count = 0;
        }
    }

    #[inline(always)]
    fn stretch(&self, then: u16, owner: u32) -> Entry {
        Entry {
            parent: self.parent,
            word: self.w,
            ends: Ends { last: self.at as u16, then },
            owner,
            count: 1,
        }
    }
}

/// Writes a note about the current thread.
#[cfg(not(cfgmark_driven))]
pub(super) fn note(kind: u64, text: &str) {
    threads::with(|recorder| recorder.log.note(kind, recorder.owner, text.as_bytes()));
}
