// The files here model the standard library for the symbolic machine, which reads them as one
// module. They are never compiled, so their types are loose. `Integer` stands for every integer
// type, and each `builtin_` function is in `src/machine/builtins.rs`.
//
// A model must do what the real function does, for every input. One that is missing costs only
// precision. `&` and `|` on truth values make no new path, where `&&` and `||` do.

pub mod prelude {
    pub use crate::Option::{None, Some};
    pub use crate::Result::{Err, Ok};
    pub use crate::{Iterator, Option, Result};
}

pub mod boxed {
    pub use crate::Box;
}

pub mod cmp {
    pub use crate::{Ordering, max, min};
}

pub mod iter {
    pub use crate::Iterator;
}

pub mod mem {
    pub use crate::{replace, swap};
}

pub mod ops {
    pub use crate::{Range, RangeFrom, RangeInclusive};
}

pub mod option {
    pub use crate::Option;
}

pub mod result {
    pub use crate::Result;
}

pub mod string {
    pub use crate::String;
}

pub mod vec {
    pub use crate::Vec;
}

pub fn max<T>(a: T, b: T) -> T {
    builtin_integer(a).max(b)
}

pub fn min<T>(a: T, b: T) -> T {
    builtin_integer(a).min(b)
}

pub fn replace<T>(place: &mut T, new: T) -> T {
    let old = *place;
    *place = new;
    old
}

pub fn swap<T>(a: &mut T, b: &mut T) {
    builtin_alike(a, b);
    *b = replace(a, *b);
}

impl Integer {
    pub fn clamp<T>(self, least: T, most: T) -> T {
        assert!(least <= most);
        self.max(least).min(most)
    }

    pub fn div_ceil<T>(self, by: T) -> T {
        builtin_select(self % by == 0, self / by, self / by + 1)
    }

    pub fn div_euclid<T>(self, by: T) -> T {
        let (quotient, away) = (self / by, builtin_select(by > 0, self / by - 1, self / by + 1));
        builtin_select(self % by < 0, away, quotient)
    }

    pub fn rem_euclid<T>(self, by: T) -> T {
        let rest = self % by;
        builtin_select(rest < 0, builtin_select(by < 0, rest - by, rest + by), rest)
    }

    pub fn is_multiple_of<T>(self, by: T) -> bool {
        if by == 0 { self == 0 } else { self % by == 0 }
    }

    pub fn is_negative<T>(self) -> bool {
        self < 0
    }

    pub fn is_positive<T>(self) -> bool {
        self > 0
    }

    pub fn is_power_of_two<T>(self) -> bool {
        (self != 0) & (self & (self - 1) == 0)
    }
}

impl bool {
    pub fn then<F, T>(self, make: F) -> Option<T> {
        if self { Some(make()) } else { None }
    }

    pub fn then_some<T>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }
}
