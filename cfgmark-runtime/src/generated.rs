//! What generated code calls. None of it is a stable interface.

use core::pin::Pin;
use core::task::{Context, Poll};

#[cfg_attr(
    not(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "riscv64"),
        not(miri)
    )),
    path = "inert.rs"
)]
#[cfg_attr(all(cfgmark_deep, not(cfgmark_trial)), path = "deep/mod.rs")]
#[cfg_attr(cfgmark_trial, path = "trial/mod.rs")]
mod record;

#[cfg(not(cfgmark_driven))]
mod outcome;

pub use crate::__compiled as compiled;
#[cfg(not(cfgmark_driven))]
pub use cfgmark_macros::{__intend_last as intend_last, __trace as trace};
pub use core::cfg;
#[cfg(not(cfgmark_driven))]
pub use outcome::{Expect, Judge, run_test};
pub use record::start;
#[cfg(not(cfgmark_deep))]
pub use record::{Frame, enter, mark};
#[cfg(cfgmark_trial)]
pub use record::{Trial, serve, shown as showing, shown::Showing};

/// Runs a probe after `value` is made.
#[inline(always)]
pub const fn pass<T>(value: T, (): ()) -> T {
    value
}

/// Gives a type to an `else` that cannot run.
pub const fn never<T>() -> T {
    panic!("cfgmark puts this only behind a condition that is always true")
}

/// Runs `probe` when `future` is ready, and not if it is dropped first.
#[inline(always)]
pub fn watch<F: IntoFuture, P: FnMut()>(future: F, probe: P) -> Watch<F::IntoFuture, P> {
    Watch { future: future.into_future(), probe }
}

pub struct Watch<F, P> {
    future: F,
    probe: P,
}

impl<F: Future, P: FnMut()> Future for Watch<F, P> {
    type Output = F::Output;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: `future` is never moved out of the pinned `Watch`, which has no destructor and
        // is `Unpin` only if `future` is.
        let (future, probe) = unsafe {
            let this = self.get_unchecked_mut();
            (Pin::new_unchecked(&mut this.future), &mut this.probe)
        };
        let poll = future.poll(context);
        if poll.is_ready() {
            probe();
        }
        poll
    }
}
