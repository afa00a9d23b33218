//! Sends calls down another link, in a process that `cfgmark divert` has started.

use super::sys;
use crate::format::Trial;
use core::cell::Cell;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The switch, the way that is not to be taken, and the way to take. No switch has the key zero.
static ORDER: [AtomicU64; 3] = [const { AtomicU64::new(0) }; 3];
static PUTS_OFF: AtomicU64 = AtomicU64::new(0);

// The last time that this thread came to the loop's exit, it was put off.
std::thread_local!(static WAS_PUT_OFF: Cell<bool> = const { Cell::new(false) });

/// Only for use before `main`.
pub(super) fn trial() -> Option<Trial> {
    Trial::parse(core::str::from_utf8(sys::variable(Trial::VARIABLE)?).ok()?)
}

pub(super) fn start() {
    let Some(trial) = trial() else { return };
    ORDER
        .iter()
        .zip([trial.switch, trial.from, trial.to])
        .for_each(|(it, value)| it.store(value, Relaxed));
    PUTS_OFF.store(trial.puts_off, Relaxed);
    // It is in a process group of its own, so Ctrl-C would leave it running.
    if u64::from(std::os::unix::process::parent_id()) == trial.leader {
        sys::die_with_parent();
    }
}

/// The way to take in place of `way`, if there is one.
fn other_way(switch: u64, way: u64) -> Option<u64> {
    let is_due = ORDER[0].load(Relaxed) == switch && ORDER[1].load(Relaxed) == way;
    if !is_due || (PUTS_OFF.load(Relaxed) != 0 && WAS_PUT_OFF.replace(!WAS_PUT_OFF.get())) {
        return None;
    }
    super::mark(switch, 1);
    Some(ORDER[2].load(Relaxed))
}

#[unsafe(no_mangle)]
extern "C" fn __cfgmark_flip(switch: u64, value: bool) -> bool {
    other_way(switch, value.into()).map_or(value, |way| way != 0)
}

/// Arms are numbered from one, and zero leaves the `match` to choose.
#[unsafe(no_mangle)]
extern "C" fn __cfgmark_steer(switch: u64, arm: u64) -> u64 {
    other_way(switch, arm).unwrap_or(0)
}
