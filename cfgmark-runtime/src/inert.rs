//! The recorder for platforms where cfgmark cannot record. Traced code runs and leaves nothing.

#[macro_export]
#[doc(hidden)]
macro_rules! __compiled {
    ($($ids:tt)*) => {};
}

pub struct Frame {
    pub s: Unrecorded,
}

pub struct Unrecorded {
    pub w: u64,
    pub at: u32,
}

impl Unrecorded {
    pub fn spill(&mut self, _next: u16) {
        self.w = 1;
    }
}

pub extern "C" fn start() {}

pub fn mark(_marks: u64, _number: u64) {}

pub fn enter(_function: u64) -> Frame {
    Frame { s: Unrecorded { w: 1, at: 0 } }
}

pub(super) fn note(_kind: u64, _text: &str) {}
