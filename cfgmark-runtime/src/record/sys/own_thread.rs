//! What Linux keeps for the calling thread: its name, its timer slack, and when it is to die.

use core::ffi::{CStr, c_char, c_int, c_ulong, c_void};

const PR_SET_PDEATHSIG: c_int = 1;
const SIGKILL: c_ulong = 9;
const PR_SET_NAME: c_int = 15;
const PR_SET_TIMERSLACK: c_int = 29;
const PR_GET_TIMERSLACK: c_int = 30;
const RTLD_NEXT: *mut c_void = usize::MAX as *mut c_void;
const ERANGE: c_int = 34;
const ENOSYS: c_int = 38;
/// With the zero after it.
const MAX_NAME: usize = 16;

type SetName = unsafe extern "C" fn(usize, *const c_char) -> c_int;

unsafe extern "C" {
    fn dlsym(library: *mut c_void, name: *const c_char) -> Option<SetName>;
    fn prctl(option: c_int, ...) -> c_int;
}

pub fn timer_slack() -> u32 {
    // SAFETY: this option takes no pointer.
    unsafe { prctl(PR_GET_TIMERSLACK) as u32 }
}

pub fn set_timer_slack(nanoseconds: u32) {
    // SAFETY: this option takes no pointer.
    unsafe { prctl(PR_SET_TIMERSLACK, c_ulong::from(nanoseconds)) };
}

pub fn die_with_parent() {
    // SAFETY: this option takes no pointer.
    unsafe { prctl(PR_SET_PDEATHSIG, SIGKILL) };
}

/// Does what `pthread_setname_np` does, if `thread` is the caller.
///
/// # Safety
/// `name` must end in a zero.
pub unsafe fn name_own_thread(thread: usize, name: *const c_char) -> Option<c_int> {
    // SAFETY: both calls only read the name.
    (thread == super::c::pthread_self()).then(|| unsafe {
        if CStr::from_ptr(name).count_bytes() < MAX_NAME {
            prctl(PR_SET_NAME, name)
        } else {
            ERANGE
        }
    })
}

/// # Safety
/// As for `pthread_setname_np`.
pub unsafe fn name_other_thread(thread: usize, name: *const c_char) -> c_int {
    // SAFETY: the C library's function of this name has this type.
    unsafe {
        dlsym(RTLD_NEXT, c"pthread_setname_np".as_ptr()).map_or(ENOSYS, |real| real(thread, name))
    }
}
