//! The recorder of a build that tries inputs. It takes the place of the usual one, and defines the
//! symbols that `../deep/interface.rs` declares.
//!
//! It notes only the steps of one thread, into room that was set aside beforehand, so that it can be
//! reached from an allocator.

mod serve;
pub mod shown;

pub use serve::{Trial, serve};

use crate::deep_format::Want;
use crate::trial_format::{Comparison, Kind};
use std::cell::RefCell;
use std::vec::Vec;

/// A call that passes more probes than this, its callees' included, is stopped.
const MOST_STEPS: u64 = 1_000_000;
/// The same for building its arguments.
const MOST_SETUP_STEPS: u64 = 4_000_000;
const MOST_PROBES: usize = 300_000;
const MOST_COMPARISONS: usize = 200;
const FEATURES: usize = 1 << 16;
/// The number of the outermost call of the function. Other calls go by a hash of their function.
const OWN: u32 = 1;

/// Nothing reads this build's catalog.
#[macro_export]
#[doc(hidden)]
macro_rules! __compiled {
    ($($ids:tt)*) => {};
}

struct Notes {
    function: u64,
    /// The next call of the function is the one to note.
    is_awaited: bool,
    steps: u64,
    last_step: u64,
    last_probe: u32,
    probes: Vec<u16>,
    counts: Vec<u8>,
    /// The positions in `counts` that are not zero.
    touched: Vec<u16>,
    comparisons: Vec<Comparison>,
    /// Left operands whose right ones have yet to come, with their sites.
    lefts: Vec<(u32, u128)>,
}

std::thread_local! {
    static NOTES: RefCell<Option<&'static mut Notes>> = const { RefCell::new(None) };
}

pub fn start() {}

fn with_notes<T>(change: impl FnOnce(&mut Notes) -> T) -> Option<T> {
    NOTES.with(|notes| notes.try_borrow_mut().ok()?.as_deref_mut().map(change))
}

fn push<T>(list: &mut Vec<T>, item: T) {
    if list.len() < list.capacity() {
        list.push(item);
    }
}

#[unsafe(no_mangle)]
extern "C" fn __cfgmark_enter(function: u64) -> u32 {
    let is_own = with_notes(|it| it.function == function && std::mem::take(&mut it.is_awaited));
    let call = if is_own == Some(true) { OWN } else { function as u32 | 2 };
    __cfgmark_probe(call, 0);
    call
}

#[unsafe(no_mangle)]
extern "C" fn __cfgmark_probe(call: u32, probe: u16) {
    let is_too_long = with_notes(|notes| {
        if call == OWN {
            push(&mut notes.probes, probe);
        }
        let own = call.wrapping_add(u32::from(probe) << 8).wrapping_mul(0x9e37_79b1) >> 16;
        let feature = (own ^ std::mem::replace(&mut notes.last_probe, own >> 1)) as u16;
        let count = &mut notes.counts[usize::from(feature)];
        if *count == 0 {
            push(&mut notes.touched, feature);
        }
        *count = count.saturating_add(1);
        notes.steps += 1;
        notes.steps > notes.last_step || notes.probes.len() == MOST_PROBES
    });
    if is_too_long == Some(true) {
        serve::give_up();
    }
}

#[unsafe(no_mangle)]
extern "C" fn __cfgmark_leave(_call: u32) {}

#[unsafe(no_mangle)]
extern "C" fn __cfgmark_wait(_call: u32, _is_over: bool) {}

#[unsafe(no_mangle)]
extern "C" fn __cfgmark_address(_call: u32, _site: u32, _at: *const u8, _size: usize) {}

/// Notes an operand of a comparison. The site of a right one is odd.
///
/// # Safety
/// `value` must point at a value of the type that `name` gives the name of.
#[allow(improper_ctypes_definitions, reason = "one compiler builds both sides")]
#[unsafe(no_mangle)]
unsafe extern "C" fn __cfgmark_value(
    call: u32,
    site: u32,
    value: *const u8,
    name: fn() -> &'static str,
    _want: Want,
) {
    with_notes(|notes| {
        // Those of the call itself tell the most, so its callees may fill only half the room.
        let room = if call == OWN { MOST_COMPARISONS } else { MOST_COMPARISONS / 2 };
        if notes.comparisons.len() >= room {
            return None;
        }
        // SAFETY: the caller's promise is passed on.
        let (kind, bits) = unsafe { number(name(), value)? };
        if site.is_multiple_of(2) {
            push(&mut notes.lefts, (site, bits));
            return None;
        }
        let at = notes.lefts.iter().rposition(|it| it.0 + 1 == site)?;
        let operands = [notes.lefts.drain(at..).next()?.1, bits];
        push(
            &mut notes.comparisons,
            Comparison { site: site / 2, is_own: call == OWN, kind, operands },
        );
        Some(())
    });
}

/// # Safety
/// `value` must point at a value of the type that is named.
unsafe fn number(name: &str, value: *const u8) -> Option<(Kind, u128)> {
    macro_rules! read {
        ($($ty:ident: $kind:ident $bits:expr),*) => {
                        match name {
                // SAFETY: it has this type.
                $(stringify!($ty) => Some((Kind::$kind, convert(unsafe { *value.cast::<$ty>() }, $bits) as u128)),)*
                // SAFETY: it has this type.
                $(concat!("&", stringify!($ty)) => Some((Kind::$kind, convert(unsafe { **value.cast::<&$ty>() }, $bits) as u128)),)*
                _ => None,
            }
};
    }

    fn convert<T, U>(value: T, to_bits: impl Fn(T) -> U) -> U {
        to_bits(value)
    }
    use std::convert::identity as same;
    read!(
        u8: Unsigned same, u16: Unsigned same, u32: Unsigned same, u64: Unsigned same,
        u128: Unsigned same, usize: Unsigned same, char: Unsigned u32::from,
        i8: Signed same, i16: Signed same, i32: Signed same, i64: Signed same,
        i128: Signed same, isize: Signed same,
        f32: Float |it| f64::from(it).to_bits(), f64: Float f64::to_bits
    )
}
