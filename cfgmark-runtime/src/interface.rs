//! The root of the crate that code traced by `cfgmark test` calls. Cargo never builds it.
//!
//! The bodies of the `no_mangle` functions here run only at compile time. Their machine code is
//! left out of the library, and `record/driven.rs` defines the same symbols for run time.

#![no_std]

// It comes first, so that the linker finds it after the recorder that needs it.
extern crate __cfgmark_place;

pub use __cfgmark_recorder::__private::*;
use __cfgmark_recorder::format::Slot;

/// A call of a `const fn` in progress. It has no destructor, since a `const fn` can run none.
pub struct ConstFrame<'a> {
    pub s: &'a mut ConstSlot,
}

/// Laid out as the recorder's slot, whose first two fields probes write to.
#[repr(C)]
pub struct ConstSlot {
    pub w: u64,
    pub at: u32,
    rest: [u32; (size_of::<Slot>() - 12) / 4],
}

impl ConstSlot {
    pub const SPARE: ConstSlot = ConstSlot { w: 1, at: 0, rest: [0; (size_of::<Slot>() - 12) / 4] };

    #[inline(always)]
    pub const fn spill(&mut self, next: u16) {
        __cfgmark_spill_const(self, next);
    }
}

#[unsafe(no_mangle)]
#[inline(never)]
pub const extern "C" fn __cfgmark_enter_const(
    _function: u64,
    spare: &mut ConstSlot,
) -> &mut ConstSlot {
    spare
}

#[unsafe(no_mangle)]
#[inline(never)]
pub const extern "C" fn __cfgmark_leave_const(_slot: &mut ConstSlot) {}

#[unsafe(no_mangle)]
#[inline(never)]
pub const extern "C" fn __cfgmark_spill_const(slot: &mut ConstSlot, _next: u16) {
    slot.w = 1;
}

#[unsafe(no_mangle)]
#[inline(never)]
pub const extern "C" fn __cfgmark_mark_const(_marks: u64, _number: u64) {}

#[unsafe(no_mangle)]
#[inline(never)]
pub const extern "C" fn __cfgmark_flip(_switch: u64, value: bool) -> bool {
    value
}

#[unsafe(no_mangle)]
#[inline(never)]
pub const extern "C" fn __cfgmark_steer(_switch: u64, _arm: u64, _first: u64) -> u64 {
    0
}
