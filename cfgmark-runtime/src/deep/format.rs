//! What the processes of one test write in a deeper run. It lasts only until the test has ended.
//!
//! They all map one file of 64-bit cells, which starts with a [`Header`]. A record is a [`Head`],
//! and for some kinds a payload that is padded to whole cells. Records take their places from one
//! counter, so their order respects what happened before what. A cell of zeros is a place that was
//! taken by a thread which did not live to fill it.

use core::sync::atomic::AtomicU64;

/// Holds the file's path.
pub const VARIABLE: &core::ffi::CStr = c"CFGMARK_DEEP";
pub const CELL: usize = size_of::<u64>();
pub const HEADER_CELLS: u64 = (size_of::<Header>() / CELL) as u64;
/// A call goes by the place of its entry, which must fit in a [`Head`].
pub const MOST_CELLS: u64 = 1 << 28;

/// Places count cells from the start of the file.
#[repr(C)]
pub struct Header {
    /// The first place that is not taken.
    pub next: AtomicU64,
    /// The file has this many cells.
    pub room: AtomicU64,
    /// It may not grow beyond this many.
    pub limit: AtomicU64,
    /// The first place whose record was lost, or all ones.
    pub cut: AtomicU64,
    pub threads: AtomicU64,
    /// Zero if `show` is to note nothing.
    pub shows: AtomicU64,
}

#[derive(Clone, Copy)]
pub struct Head {
    pub kind: u8,
    pub call: u32,
    pub thread: u16,
    /// The length of the payload in bytes, or what the kind says.
    pub small: u16,
}

impl Head {
    /// Its payload was still being written.
    pub const UNFINISHED: u8 = 1;
    /// A thread's first record. The payload is the id of its process.
    pub const THREAD: u8 = 2;
    /// The payload is the function's id.
    pub const ENTER: u8 = 3;
    pub const ENTER_IN_PANIC: u8 = 4;
    /// The payload is the site as a number, and then a value.
    pub const NOTE: u8 = 5;
    /// `small` is its number.
    pub const PROBE: u8 = 6;
    pub const LEAVE: u8 = 7;
    pub const LEAVE_IN_PANIC: u8 = 8;
    pub const SUSPEND: u8 = 9;
    pub const RESUME: u8 = 10;

    #[inline]
    pub fn pack(self) -> u64 {
        let Head { kind, call, thread, small } = self;
        u64::from(kind) << 60 | u64::from(call) << 32 | u64::from(thread) << 16 | u64::from(small)
    }

    #[inline]
    pub fn unpack(cell: u64) -> Head {
        let call = (cell >> 32 & (MOST_CELLS - 1)) as u32;
        Head { kind: (cell >> 60) as u8, call, thread: (cell >> 16) as u16, small: cell as u16 }
    }

    /// In bytes.
    #[inline]
    pub fn payload(self) -> usize {
        if self.kind <= Head::NOTE { self.small.into() } else { 0 }
    }
}

/// When a value is to be noted.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Want {
    Always,
    /// If the run shows values, and this one can be shown.
    Shown,
    /// The same, without following any pointer in it.
    Scalar,
}

/// The first byte of a value. A value that is not shown has no bytes.
pub mod tag {
    /// A number.
    pub const NATURAL: u8 = 1;
    /// A number, which is the value with its bits inverted.
    pub const NEGATIVE: u8 = 2;
    pub const FALSE: u8 = 3;
    pub const TRUE: u8 = 4;
    /// These three have their bits as a number.
    pub const CHAR: u8 = 5;
    pub const F32: u8 = 6;
    pub const F64: u8 = 7;
    /// These three have their length, how many bytes or values follow, and those.
    pub const TEXT: u8 = 8;
    pub const BYTES: u8 = 9;
    pub const LIST: u8 = 10;
    pub const NONE: u8 = 11;
    /// A value follows.
    pub const SOME: u8 = 12;
    /// Two optional values follow.
    pub const RANGE: u8 = 13;
    pub const CLOSED_RANGE: u8 = 14;
    /// An address and a size, as numbers.
    pub const ADDRESS: u8 = 15;
}

/// Gives the bytes of a number: seven bits in each, lowest first, with the top bit set if more follow.
#[inline]
pub fn put_number(mut number: u128, mut put: impl FnMut(u8)) {
    while number >= 0x80 {
        put(number as u8 | 0x80);
        number >>= 7;
    }
    put(number as u8);
}

#[inline]
pub fn take_number(bytes: &mut &[u8]) -> Option<u128> {
    let mut number = 0;
    for shift in (0..u128::BITS).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u128::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}
