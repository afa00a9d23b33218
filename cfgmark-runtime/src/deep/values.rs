//! Writes down a value, given only where it is and the name of its type.
//!
//! A trait would put a bound on the user's code, and would run code of theirs. So the name picks one
//! of the standard types, and the value is read as just that type. None of them has padding that is
//! read, or anything in it that can change behind a shared reference.

extern crate alloc;

use crate::deep_format::{put_number, tag};
use alloc::{boxed::Box, string::String, vec::Vec};
use core::ops::{Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};

const MOST_ITEMS: usize = 8;
/// Of a string, or of a list of bytes.
const MOST_BYTES: usize = 48;
/// Of a string in a list.
const MOST_INNER_BYTES: usize = 16;
/// The longest value is a list of strings.
const ROOM: usize = 32 + MOST_ITEMS * (12 + MOST_INNER_BYTES);

/// The payload of one record.
pub struct Note {
    length: usize,
    bytes: [u8; ROOM],
    most_bytes: usize,
}

trait Shown {
    fn put(&self, note: &mut Note);

    fn put_all(all: &[Self], note: &mut Note)
    where
        Self: Sized,
    {
        let some = &all[..all.len().min(MOST_ITEMS)];
        note.tagged(tag::LIST, all.len() as u128).number(some.len() as u128);
        note.most_bytes = MOST_INNER_BYTES;
        some.iter().for_each(|item| item.put(note));
    }
}

/// Evaluates `$then` with `$leaf` as the type that has this name, or else `$otherwise`.
macro_rules! with_leaf {
    ($name:expr, $leaf:ident => $then:expr, $otherwise:expr) => {
        with_leaf!(@ $name, $leaf, $then, $otherwise,
            "usize" usize, "u8" u8, "u16" u16, "u32" u32, "u64" u64, "u128" u128,
            "isize" isize, "i8" i8, "i16" i16, "i32" i32, "i64" i64, "i128" i128,
            "bool" bool, "char" char, "f32" f32, "f64" f64,
            "&str" &'static str, "&[u8]" &'static [u8], "alloc::string::String" String,
            "core::ops::range::Range<usize>" Range<usize>)
    };
    (@ $name:expr, $leaf:ident, $then:expr, $otherwise:expr, $($text:literal $type:ty),*) => {
        match $name {
            $($text => {
                type $leaf = $type;
                $then
            })*
            _ => $otherwise,
        }
    };
}

impl Note {
    #[inline]
    pub fn new(site: u32) -> Note {
        let mut note = Note { length: 0, bytes: [0; ROOM], most_bytes: MOST_BYTES };
        note.number(site.into());
        note
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    pub fn address(&mut self, at: usize, size: usize) {
        self.tagged(tag::ADDRESS, at as u128).number(size as u128);
    }

    /// Adds nothing for a type that it does not know.
    ///
    /// # Safety
    /// `at` must point at a value whose `type_name` is `name`.
    pub unsafe fn value(&mut self, name: &str, at: *const u8) {
        // SAFETY: each arm reads the type that the name says is there. A reference to a
        // sized type is one pointer. One of another type is never followed, since no arm has its name.
        unsafe {
            if let Some(target) = name.strip_prefix('&') {
                return match target.strip_prefix("mut ").unwrap_or(target) {
                    "str" => self.read::<&str>(at),
                    target => match slice_item(target) {
                        Some(item) => self.items(item, *at.cast::<*const [()]>()),
                        None => self.value(target, *at.cast()),
                    },
                };
            }
            with_leaf!(name, Leaf => self.read::<Leaf>(at), self.compound(name, at).unwrap_or(()))
        }
    }

    /// # Safety
    /// As for [`Note::value`].
    unsafe fn compound(&mut self, name: &str, at: *const u8) -> Option<()> {
        // SAFETY: each arm reads the type that the name says is there.
        unsafe {
            if let Some(array) = name.strip_prefix('[') {
                let (item, length) = array.strip_suffix(']')?.rsplit_once("; ")?;
                self.items(item, core::ptr::slice_from_raw_parts(at.cast(), length.parse().ok()?));
            } else if let Some(item) = argument(name, "alloc::vec::Vec<") {
                with_leaf!(item, Leaf => self.read::<Vec<Leaf>>(at), return None);
            } else if let Some(item) = argument(name, "core::option::Option<") {
                with_leaf!(item, Leaf => self.read::<Option<Leaf>>(at), {
                    with_leaf!(item.strip_prefix('&')?, Leaf => self.read::<Option<&Leaf>>(at), return None)
                });
            } else {
                match name.strip_prefix("core::ops::range::Range").unwrap_or(name) {
                    "alloc::boxed::Box<str>" => self.read::<Box<str>>(at),
                    "alloc::borrow::Cow<'_, str>" | "alloc::borrow::Cow<str>" => {
                        self.read::<alloc::borrow::Cow<str>>(at)
                    }
                    _ if !name.starts_with("core::") => return None,
                    "Inclusive<usize>" => {
                        let range = &*at.cast::<RangeInclusive<usize>>();
                        self.range(tag::CLOSED_RANGE, Some(*range.start()), Some(*range.end()));
                    }
                    "From<usize>" => {
                        self.range(tag::RANGE, Some((*at.cast::<RangeFrom<usize>>()).start), None)
                    }
                    "To<usize>" => {
                        self.range(tag::RANGE, None, Some((*at.cast::<RangeTo<usize>>()).end))
                    }
                    "ToInclusive<usize>" => {
                        let end = (*at.cast::<RangeToInclusive<usize>>()).end;
                        self.range(tag::CLOSED_RANGE, None, Some(end));
                    }
                    "Full" => self.range(tag::RANGE, None, None),
                    _ => return None,
                }
            }
        }
        Some(())
    }

    /// Of items that cannot be shown, it gives only how many there are.
    ///
    /// # Safety
    /// `all` must be a slice of values whose `type_name` is `name`.
    unsafe fn items(&mut self, name: &str, all: *const [()]) {
        // SAFETY: the name says that the items have this type.
        with_leaf!(name, Leaf => unsafe { &*(all as *const [Leaf]) }.put(self), {
            self.tagged(tag::LIST, all.len() as u128).number(0);
        })
    }

    /// # Safety
    /// `at` must point at a `T`.
    unsafe fn read<T: Shown>(&mut self, at: *const u8) {
        // SAFETY: the caller promises it.
        unsafe { &*at.cast::<T>() }.put(self);
    }

    fn range(&mut self, tag: u8, start: Option<usize>, end: Option<usize>) {
        self.byte(tag);
        [start, end].iter().for_each(|bound| bound.put(self));
    }

    fn prefix(&mut self, tag: u8, all: &[u8]) {
        let some = &all[..all.len().min(self.most_bytes)];
        self.tagged(tag, all.len() as u128).number(some.len() as u128);
        some.iter().for_each(|&byte| self.byte(byte));
    }

    fn tagged(&mut self, tag: u8, number: u128) -> &mut Note {
        self.byte(tag);
        self.number(number);
        self
    }

    fn number(&mut self, number: u128) {
        put_number(number, |byte| self.byte(byte));
    }

    #[inline]
    fn byte(&mut self, byte: u8) {
        if let Some(free) = self.bytes.get_mut(self.length) {
            (*free, self.length) = (byte, self.length + 1);
        }
    }
}

fn argument<'a>(name: &'a str, start: &str) -> Option<&'a str> {
    name.strip_prefix(start)?.strip_suffix('>')
}

/// The `T` of `[T]`. The name of an array ends in its length, which no type's name does.
fn slice_item(name: &str) -> Option<&str> {
    let inside = name.strip_prefix('[')?.strip_suffix(']')?;
    (!inside.trim_end_matches(|it: char| it.is_ascii_digit()).ends_with("; ")).then_some(inside)
}

macro_rules! shown {
    ($($($type:ty),+ => |$value:ident, $note:ident| $put:expr;)*) => {$($(
        impl Shown for $type {
            fn put(&self, $note: &mut Note) {
                let $value = self;
                $put;
            }
        }
    )+)*};
}

shown! {
    usize => |it, note| note.tagged(tag::NATURAL, *it as u128);
    u16, u32, u64 => |it, note| note.tagged(tag::NATURAL, (*it).into());
    u128 => |it, note| note.tagged(tag::NATURAL, *it);
    isize, i8, i16, i32, i64, i128 => |it, note| match *it < 0 {
        true => note.tagged(tag::NEGATIVE, !*it as u128),
        false => note.tagged(tag::NATURAL, *it as u128),
    };
    bool => |it, note| note.byte(if *it { tag::TRUE } else { tag::FALSE });
    char => |it, note| note.tagged(tag::CHAR, (*it).into());
    f32 => |it, note| note.tagged(tag::F32, it.to_bits().into());
    f64 => |it, note| note.tagged(tag::F64, it.to_bits().into());
    str, String, Box<str>, alloc::borrow::Cow<'_, str> => |it, note| note.prefix(tag::TEXT, it.as_bytes());
    Range<usize> => |it, note| note.range(tag::RANGE, Some(it.start), Some(it.end));
}

impl Shown for u8 {
    fn put(&self, note: &mut Note) {
        note.tagged(tag::NATURAL, (*self).into());
    }

    fn put_all(all: &[u8], note: &mut Note) {
        note.prefix(tag::BYTES, all);
    }
}

impl<T: Shown> Shown for [T] {
    fn put(&self, note: &mut Note) {
        T::put_all(self, note);
    }
}

impl<T: Shown> Shown for Vec<T> {
    fn put(&self, note: &mut Note) {
        T::put_all(self, note);
    }
}

impl<T: Shown + ?Sized> Shown for &T {
    fn put(&self, note: &mut Note) {
        (**self).put(note);
    }
}

impl<T: Shown> Shown for Option<T> {
    fn put(&self, note: &mut Note) {
        note.byte(if self.is_some() { tag::SOME } else { tag::NONE });
        self.iter().for_each(|value| value.put(note));
    }
}
