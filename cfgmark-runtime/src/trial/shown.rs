//! Says what a value is, as exactly as its type allows.
//!
//! `(&&&&Showing(&value)).shown()` finds the first of the traits here that the type can have.

use crate::trial_format::Shown;
use std::fmt::Debug;
use std::format;
use std::string::{String, ToString};
use std::vec::Vec;

pub struct Showing<'a, T: ?Sized>(pub &'a T);

macro_rules! ways {
    ($($name:ident for $ty:ty, [$($generics:tt)*], |$value:ident| $body:expr;)*) => {$(
        impl<$($generics)*> $name for $ty {
            fn shown(&self) -> Shown {
                let $value = self.0;
                $body
            }
        }
    )*};
}

macro_rules! traits {
    ($($name:ident)*) => {$(
        pub trait $name {
            fn shown(&self) -> Shown;
        }
    )*};
}

traits!(CfgmarkLiteral CfgmarkDebug CfgmarkVariant CfgmarkNothing);

ways! {
    CfgmarkLiteral for &&&Showing<'_, T>, [T: Spell + ?Sized],
        |it| it.alone().map_or_else(|| Shown::Debug(format!("{it:?}")), Shown::Literal);
    CfgmarkDebug for &&Showing<'_, T>, [T: Debug + ?Sized], |it| Shown::Debug(format!("{it:?}"));
    CfgmarkVariant for &Showing<'_, Option<T>>, [T],
        |it| Shown::Test(if it.is_some() { "is_some" } else { "is_none" }.to_string());
    CfgmarkVariant for &Showing<'_, Result<T, E>>, [T, E],
        |it| Shown::Test(if it.is_ok() { "is_ok" } else { "is_err" }.to_string());
    CfgmarkNothing for Showing<'_, T>, [T: ?Sized], |_it| Shown::Nothing;
}

/// The harness imports all that is public above, and must not get these methods with it.
mod spell {
    use super::*;

    pub trait Spell: Debug {
        /// Nothing if no literal equals it.
        fn spell(&self) -> Option<String>;

        fn borrowed(&self) -> Option<String> {
            Some(format!("&{}", self.spell()?))
        }

        /// As the right side of an `assert_eq!`, where an empty list would have no type.
        fn alone(&self) -> Option<String> {
            self.spell().filter(|it| !it.contains("[]") || it.contains('('))
        }
    }

    macro_rules! spell {
        ($([$($generics:tt)*] $ty:ty => |$value:ident| $body:expr;)*) => {$(
            impl<$($generics)*> Spell for $ty {
                fn spell(&self) -> Option<String> {
                    let $value = self;
                    Some($body)
                }
            }
        )*};
        ($($ty:ty)*) => { spell! { $([] $ty => |it| format!("{it:?}");)* } };
    }

    fn all<T: Spell>(items: &[T]) -> Option<String> {
        Some(items.iter().map(T::spell).collect::<Option<Vec<_>>>()?.join(", "))
    }

    use Spell as S;
    spell!(() bool char u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
    spell! {
        [] f32 => |it| it.is_finite().then(|| format!("{it:?}"))?;
        [] f64 => |it| it.is_finite().then(|| format!("{it:?}"))?;
        [T: S + ?Sized] &T => |it| (**it).borrowed()?;
        [T: S] Vec<T> => |it| format!("vec![{}]", all(it)?);
        [T: S, const N: usize] [T; N] => |it| format!("[{}]", all(it)?);
        [T: S] Option<T> => |it| match it {
            Some(it) => format!("Some({})", it.spell()?),
            None => "None".to_string(),
        };
        [T: S, E: S] Result<T, E> => |it| match it {
            Ok(it) => format!("Ok({})", it.spell()?),
            Err(it) => format!("Err({})", it.spell()?),
        };
        [A: S, B: S] (A, B) => |it| format!("({}, {})", it.0.spell()?, it.1.spell()?);
        [A: S, B: S, C: S] (A, B, C) => |it| format!("({}, {}, {})", it.0.spell()?, it.1.spell()?, it.2.spell()?);
    }

    impl<T: S> S for [T] {
        fn spell(&self) -> Option<String> {
            Some(format!("[{}]", all(self)?))
        }

        fn borrowed(&self) -> Option<String> {
            Some(format!("&{}[..]", self.spell()?))
        }
    }

    impl S for str {
        fn spell(&self) -> Option<String> {
            None
        }

        fn borrowed(&self) -> Option<String> {
            Some(format!("{self:?}"))
        }
    }

    impl S for String {
        fn spell(&self) -> Option<String> {
            Some(format!("String::from({self:?})"))
        }

        fn alone(&self) -> Option<String> {
            Some(format!("{self:?}"))
        }
    }
}

use spell::Spell;
