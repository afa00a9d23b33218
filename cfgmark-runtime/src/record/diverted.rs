//! Sends calls down another link, in a process that `cfgmark divert` has started.

use super::{Frame, sys, threads};
use crate::format::{Slot, Trial};
use core::cell::Cell;
use core::ffi::c_int;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The switch, the way that is not to be taken, and the way to take. No switch has the key zero.
static ORDER: [AtomicU64; 3] = [const { AtomicU64::new(0) }; 3];
static PUTS_OFF: AtomicU64 = AtomicU64::new(0);
/// As in [`Trial::only`], and how many times have been due.
static ONLY: AtomicU64 = AtomicU64::new(0);
static TIMES: AtomicU64 = AtomicU64::new(0);
/// As in [`Trial::function`].
static FUNCTION: AtomicU64 = AtomicU64::new(0);

const RLIMIT_CPU: c_int = 0;
const RLIMIT_DATA: c_int = 2;
const RLIMIT_CORE: c_int = 4;

unsafe extern "C" {
    /// The limits are the soft one and the hard one.
    safe fn setrlimit(resource: c_int, limits: &[u64; 2]) -> c_int;
}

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
    ONLY.store(trial.only, Relaxed);
    FUNCTION.store(trial.function, Relaxed);
    // From outside they could come too late, and to set them before `exec` takes a costly `fork`.
    let _errno = sys::KeepErrno::new();
    for (resource, most) in
        [(RLIMIT_DATA, trial.memory), (RLIMIT_CPU, trial.seconds), (RLIMIT_CORE, 0)]
    {
        setrlimit(resource, &[most; 2]);
    }
    // It is in a process group of its own, so Ctrl-C would leave it running.
    if u64::from(std::os::unix::process::parent_id()) == trial.leader {
        sys::die_with_parent();
    }
}

/// A frame whose slot has no parent, so that nothing of the call is filed. Nothing if it should be.
#[inline(always)]
pub(super) fn enter_unfiled(function: u64) -> Option<Frame> {
    let wanted = FUNCTION.load(Relaxed);
    if wanted == function || wanted == 0 {
        return None;
    }
    threads::with_own(|recorder| recorder.begin(0, recorder.owner))
}

#[inline(always)]
pub(super) fn leave_unfiled(slot: &mut Slot) {
    slot.held_count = 0;
    let release = |recorder: &mut threads::Recorder| {
        (slot.owner == recorder.owner).then(|| recorder.release(slot))
    };
    if threads::with_own(release).is_none() {
        threads::send_back(slot);
    }
}

#[inline(always)]
fn is_due(switch: u64, way: u64) -> bool {
    ORDER[0].load(Relaxed) == switch && [way, Trial::EITHER_WAY].contains(&ORDER[1].load(Relaxed))
}

/// The way to take in place of the one that is due, if any. Those before `first` are out of reach.
#[cold]
fn other_way(switch: u64, first: u64) -> Option<u64> {
    let (to, only) = (ORDER[2].load(Relaxed), ONLY.load(Relaxed));
    if only != 0 && TIMES.fetch_add(1, Relaxed) + 1 != only {
        return None;
    }
    if to < first {
        super::mark(Trial::missed(switch), 1);
        return None;
    }
    if PUTS_OFF.load(Relaxed) != 0 && WAS_PUT_OFF.replace(!WAS_PUT_OFF.get()) {
        return None;
    }
    super::mark(switch, 1);
    Some(to)
}

#[unsafe(no_mangle)]
extern "C" fn __cfgmark_flip(switch: u64, value: bool) -> bool {
    value != (is_due(switch, value.into()) && other_way(switch, 0).is_some())
}

/// Arms are numbered from one, and zero leaves the `match` to choose. The arms before `first` have
/// been passed.
#[unsafe(no_mangle)]
extern "C" fn __cfgmark_steer(switch: u64, arm: u64, first: u64) -> u64 {
    if is_due(switch, arm) { other_way(switch, first).unwrap_or(0) } else { 0 }
}
