//! Every function that is called here takes the path `a b d`.

use cfgmark_runtime::trace_paths;

pub struct Stack(Vec<u32>);

#[trace_paths]
impl Stack {
    pub fn top(&self) -> u32 {
        if let Some(top) = self.0.last() { *top } else { 0 }
    }

    #[trace_paths]
    pub fn marked_twice(&self) -> u32 {
        if self.0.len() == 1 { 1 } else { 0 }
    }

    pub fn never_called(&self) {}

    #[cfg(any())]
    pub fn never_built(&self) {}
}

#[trace_paths]
pub trait Measure {
    fn size(&self) -> u32;

    fn flag(&self) -> u32 {
        if self.size() > 0 { 1 } else { 0 }
    }
}

impl Measure for Stack {
    fn size(&self) -> u32 {
        self.0.len() as u32
    }
}

macro_rules! chooser {
    ($name:ident, $test:expr, $($before:expr),*) => {
        #[trace_paths]
        pub fn $name(n: u32) -> u32 {
            $(assert!($before);)*
            if $test { n } else { 9 }
        }
    };
}
chooser!(from_template, 1 < 2, true, 2 < 3);

macro_rules! caller {
    ($callee:ident, $($before:expr),*) => {
        /// No token of the template's own shows where the last statement begins.
        #[trace_paths]
        pub fn left_alone() -> u32 {
            $(assert!($before);)*
            $callee(1)
        }
    };
}
caller!(from_template, true);

#[trace_paths]
pub mod outer {
    pub fn free(n: u32) -> u32 {
        fn nested(n: u32) -> u32 {
            if n > 0 { n } else { 9 }
        }
        if n > 0 { nested(n) } else { 9 }
    }

    pub mod inner {
        pub static PICK: fn(u32) -> u32 = |n| if n > 0 { n } else { 9 };
    }

    #[test]
    fn calls_each_once() {
        use super::{Measure, Stack};
        assert_eq!(super::left_alone(), 1);
        let stack = Stack(vec![1]);
        assert_eq!(
            [stack.top(), stack.marked_twice(), stack.flag(), free(1), inner::PICK(1)],
            [1; 5]
        );
    }
}
