//! The recorder of a deeper run, which takes the place of the usual one and writes every step down.
//!
//! It keeps the same rules: no lock, no global allocator, and `errno` as it was. Calls go by
//! number, and zero is a call that is not recorded. `interface.rs` declares the symbols here.

mod log;
#[allow(dead_code, unused_imports, reason = "the usual recorder needs more of it")]
#[path = "../record/sys.rs"]
mod sys;

pub use log::start;

use crate::deep_format::{Head, Want};
use crate::deep_values::Note;
use log::Log;
use std::thread::panicking;

/// Nothing reads this build's catalog.
#[macro_export]
#[doc(hidden)]
macro_rules! __compiled {
    ($($ids:tt)*) => {};
}

#[inline(always)]
fn log_of(call: u32) -> Option<Log> {
    Log::open().filter(|_| call != 0)
}

#[unsafe(no_mangle)]
extern "C" fn __cfgmark_enter(function: u64) -> u32 {
    let kind = if panicking() { Head::ENTER_IN_PANIC } else { Head::ENTER };
    Log::open().and_then(|log| log.put_with(kind, 0, &function.to_ne_bytes())).unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn __cfgmark_probe(call: u32, probe: u16) {
    log_of(call).and_then(|log| log.put(Head::PROBE, call, probe));
}

#[unsafe(no_mangle)]
extern "C" fn __cfgmark_leave(call: u32) {
    let kind = if panicking() { Head::LEAVE_IN_PANIC } else { Head::LEAVE };
    log_of(call).and_then(|log| log.put(kind, call, 0));
}

#[unsafe(no_mangle)]
extern "C" fn __cfgmark_wait(call: u32, is_over: bool) {
    log_of(call)
        .and_then(|log| log.put(if is_over { Head::RESUME } else { Head::SUSPEND }, call, 0));
}

/// # Safety
/// `value` must point at a value of the type that `name` gives the name of.
#[allow(improper_ctypes_definitions, reason = "one compiler builds both sides")]
#[unsafe(no_mangle)]
unsafe extern "C" fn __cfgmark_value(
    call: u32,
    site: u32,
    value: *const u8,
    name: fn() -> &'static str,
    want: Want,
) {
    let Some(log) = log_of(call).filter(|log| want == Want::Always || log.shows()) else { return };
    let (mut note, name) = (Note::new(site), name());
    if want == Want::Scalar && (name.contains('&') || name.contains("alloc::")) {
        return;
    }
    let bare = note.bytes().len();
    // SAFETY: the caller's promise is passed on.
    unsafe { note.value(name, value) };
    if want == Want::Always || note.bytes().len() > bare {
        log.put_with(Head::NOTE, call, note.bytes());
    }
}

#[unsafe(no_mangle)]
extern "C" fn __cfgmark_address(call: u32, site: u32, at: *const u8, size: usize) {
    let Some(log) = log_of(call) else { return };
    let mut note = Note::new(site);
    note.address(at.addr(), size);
    log.put_with(Head::NOTE, call, note.bytes());
}
