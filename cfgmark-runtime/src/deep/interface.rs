//! The root of the crate that traced code calls in a deeper run. Cargo never builds it.
//!
//! It has the names of `../interface.rs`, so that only the probes are written in another way. As
//! there, the bodies of the `no_mangle` functions run only at compile time.

#![no_std]

// It comes first, so that the linker finds it after the recorder that needs it.
extern crate __cfgmark_place;

pub use __cfgmark_recorder::__private::*;
use __cfgmark_recorder::deep_format::Want;
use core::any::type_name;
use core::mem::ManuallyDrop;
use core::pin::Pin;
use core::task::{Context, Poll};

/// Names a call in progress. It is a copy, so passing it borrows nothing.
#[derive(Clone, Copy)]
pub struct Call(u32);

pub struct Frame {
    pub s: Call,
}

/// A `const fn` can run no destructor.
pub struct ConstFrame {
    pub s: Call,
}

pub struct ConstSlot;

impl ConstSlot {
    pub const SPARE: ConstSlot = ConstSlot;
}

impl Call {
    #[inline(always)]
    pub const fn probe(self, number: u16) {
        __cfgmark_probe(self.0, number);
    }
}

impl Drop for Frame {
    #[inline(always)]
    fn drop(&mut self) {
        __cfgmark_leave(self.s.0);
    }
}

#[inline(always)]
pub fn enter(function: u64) -> Frame {
    Frame { s: Call(__cfgmark_enter(function)) }
}

#[inline(always)]
pub const fn __cfgmark_enter_const(function: u64, _spare: &mut ConstSlot) -> Call {
    Call(__cfgmark_enter(function))
}

#[inline(always)]
pub const fn __cfgmark_leave_const(call: Call) {
    __cfgmark_leave(call.0);
}

/// The marks of patterns are no steps.
#[inline(always)]
pub const fn mark(_marks: u64, _number: u64) {}
pub use mark as __cfgmark_mark_const;

/// Notes a value that the trace cannot be followed without, and passes it on.
#[inline]
pub const fn index<T>(call: Call, site: u32, value: T) -> T {
    passed(call, site, Want::Always, value)
}

/// Notes a value for people to read, if the run is to have those and its type can be shown. Unless
/// it `follows` pointers, only a value that holds none can.
#[inline]
pub const fn show<T: ?Sized>(call: Call, site: u32, follows: bool, value: &T) {
    // SAFETY: each name is that of what its pointer leads to.
    unsafe {
        match follows {
            true => __cfgmark_value(
                call.0,
                site,
                (&raw const value).cast(),
                type_name::<&T>,
                Want::Shown,
            ),
            false => __cfgmark_value(
                call.0,
                site,
                (&raw const *value).cast(),
                type_name::<T>,
                Want::Scalar,
            ),
        }
    }
}

/// The same, for a value that is passed on.
#[inline]
pub const fn shown<T>(call: Call, site: u32, follows: bool, value: T) -> T {
    passed(call, site, if follows { Want::Shown } else { Want::Scalar }, value)
}

#[inline]
const fn passed<T>(call: Call, site: u32, want: Want, value: T) -> T {
    // A `const fn` may not borrow what it could have to drop.
    let value = ManuallyDrop::new(value);
    // SAFETY: the name is that of the value's type, which the wrapper is laid out as.
    unsafe { __cfgmark_value(call.0, site, (&raw const value).cast(), type_name::<T>, want) };
    ManuallyDrop::into_inner(value)
}

/// Notes an operand of a comparison, for a build that tries inputs.
#[inline]
pub const fn compared<T: ?Sized>(call: Call, site: u32, value: &T) -> &T {
    show(call, site, false, value);
    value
}

/// Notes where a value is, and its size.
#[inline]
pub const fn address<T: ?Sized>(call: Call, site: u32, value: &T) {
    __cfgmark_address(call.0, site, (&raw const *value).cast(), size_of_val(value));
}

/// Notes when `call` stops to wait for `future`, and when it goes on.
#[inline(always)]
pub fn awaited<F: IntoFuture>(call: Call, future: F) -> Awaited<F::IntoFuture> {
    Awaited { future: future.into_future(), call, is_waiting: false }
}

pub struct Awaited<F> {
    future: F,
    call: Call,
    is_waiting: bool,
}

impl<F: Future> Future for Awaited<F> {
    type Output = F::Output;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: `future` is never moved out of the pinned `Awaited`, which has no destructor and
        // is `Unpin` only if `future` is.
        let (future, call, is_waiting) = unsafe {
            let this = self.get_unchecked_mut();
            (Pin::new_unchecked(&mut this.future), this.call, &mut this.is_waiting)
        };
        if *is_waiting {
            __cfgmark_wait(call.0, true);
        }
        let poll = future.poll(context);
        *is_waiting = poll.is_pending();
        if *is_waiting {
            __cfgmark_wait(call.0, false);
        }
        poll
    }
}

#[unsafe(no_mangle)]
#[inline(never)]
pub const extern "C" fn __cfgmark_enter(_function: u64) -> u32 {
    0
}

#[unsafe(no_mangle)]
#[inline(never)]
pub const extern "C" fn __cfgmark_probe(_call: u32, _probe: u16) {}

#[unsafe(no_mangle)]
#[inline(never)]
pub const extern "C" fn __cfgmark_leave(_call: u32) {}

#[unsafe(no_mangle)]
#[inline(never)]
pub const extern "C" fn __cfgmark_wait(_call: u32, _is_over: bool) {}

/// `type_name` cannot be called in a `const fn`, so the recorder is given the function.
///
/// # Safety
/// `value` must point at a value of the type that `name` gives the name of.
#[unsafe(no_mangle)]
#[inline(never)]
pub const unsafe extern "C" fn __cfgmark_value(
    _call: u32,
    _site: u32,
    _value: *const u8,
    _name: fn() -> &'static str,
    _want: Want,
) {
}

#[unsafe(no_mangle)]
#[inline(never)]
pub const extern "C" fn __cfgmark_address(_call: u32, _site: u32, _at: *const u8, _size: usize) {}
