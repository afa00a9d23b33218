//! The values that notes carry.

use cfgmark_runtime::deep_format::{tag, take_number};
use std::fmt;

/// As the recorder wrote it. Equal bytes are equal values, as far as they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value<'a>(pub &'a [u8]);

/// References are looked through. It prints as Rust's `{:?}` would, but for what is left out.
#[derive(Clone, Debug, PartialEq)]
pub enum Shown<'a> {
    Natural(u128),
    Negative(i128),
    Bool(bool),
    Char(char),
    F32(f32),
    F64(f64),
    /// Each of these has its start, and its whole length.
    Text(&'a str, usize),
    Bytes(&'a [u8], usize),
    List(Vec<Shown<'a>>, usize),
    Option(Option<Box<Shown<'a>>>),
    Range {
        start: Option<usize>,
        end: Option<usize>,
        is_closed: bool,
    },
    Address {
        at: u64,
        size: u64,
    },
}

impl<'a> Value<'a> {
    /// Nothing if its type cannot be shown.
    #[inline]
    pub fn read(mut self) -> Option<Shown<'a>> {
        self.next()
    }

    fn next(&mut self) -> Option<Shown<'a>> {
        let kind = *self.0.split_off_first()?;
        Some(match kind {
            tag::NATURAL => Shown::Natural(self.number()?),
            tag::NEGATIVE => Shown::Negative(!self.number::<i128>()?),
            tag::FALSE | tag::TRUE => Shown::Bool(kind == tag::TRUE),
            tag::CHAR => Shown::Char(char::from_u32(self.number()?)?),
            tag::F32 => Shown::F32(f32::from_bits(self.number()?)),
            tag::F64 => Shown::F64(f64::from_bits(self.number()?)),
            tag::TEXT | tag::BYTES => {
                let (length, shown) = (self.number()?, self.number::<usize>()?);
                let start = self.0.split_off(..shown)?;
                // It may have been cut within a character.
                let text = start.utf8_chunks().next().map_or("", |it| it.valid());
                if kind == tag::TEXT {
                    Shown::Text(text, length)
                } else {
                    Shown::Bytes(start, length)
                }
            }
            tag::LIST => {
                let (length, shown) = (self.number()?, self.number::<usize>()?);
                Shown::List((0..shown).map(|_| self.next()).collect::<Option<_>>()?, length)
            }
            tag::NONE => Shown::Option(None),
            tag::SOME => Shown::Option(Some(self.next()?.into())),
            tag::RANGE | tag::CLOSED_RANGE => {
                let (start, end) = (self.bound()?, self.bound()?);
                Shown::Range { start, end, is_closed: kind == tag::CLOSED_RANGE }
            }
            tag::ADDRESS => Shown::Address { at: self.number()?, size: self.number()? },
            _ => return None,
        })
    }

    fn bound(&mut self) -> Option<Option<usize>> {
        match self.0.split_off_first()? {
            &tag::NONE => Some(None),
            _ => self.0.split_off_first().and_then(|_| self.number()).map(Some),
        }
    }

    fn number<T: TryFrom<u128>>(&mut self) -> Option<T> {
        take_number(&mut self.0)?.try_into().ok()
    }
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rest = |f: &mut fmt::Formatter, shown: usize, length: usize| match shown < length {
            true => write!(f, "… ({length} bytes)"),
            false => Ok(()),
        };
        let is_text = |bytes: &[u8]| {
            let legible = bytes.iter().filter(|it| it.is_ascii_graphic() || **it == b' ');
            4 * legible.count() >= 3 * bytes.len()
        };
        match self {
            Shown::Natural(it) => write!(f, "{it}"),
            Shown::Negative(it) => write!(f, "{it}"),
            Shown::Bool(it) => write!(f, "{it}"),
            Shown::Char(it) => write!(f, "{it:?}"),
            Shown::F32(it) => write!(f, "{it:?}"),
            Shown::F64(it) => write!(f, "{it:?}"),
            Shown::Text(start, length) => {
                write!(f, "{start:?}").and_then(|()| rest(f, start.len(), *length))
            }
            Shown::Bytes(start, length) if !start.is_empty() && is_text(start) => {
                write!(f, "b\"{}\"", start.escape_ascii())
                    .and_then(|()| rest(f, start.len(), *length))
            }
            Shown::Bytes(start, length) => list(f, &start[..start.len().min(16)], *length),
            Shown::List(start, length) => list(f, start, *length),
            Shown::Option(None) => write!(f, "None"),
            Shown::Option(Some(it)) => write!(f, "Some({it})"),
            Shown::Range { start, end, is_closed } => {
                let [start, end] =
                    [start, end].map(|it| it.map(|it| it.to_string()).unwrap_or_default());
                write!(f, "{start}..{}{end}", if *is_closed { "=" } else { "" })
            }
            Shown::Address { at, .. } => write!(f, "{at:#x}"),
        }
    }
}

fn list(f: &mut fmt::Formatter, start: &[impl fmt::Display], length: usize) -> fmt::Result {
    let more = (start.len() < length).then(|| match start.len() {
        0 => format!("… {}", crate::words::count(length, "item")),
        shown => format!("… {} more", length - shown),
    });
    let items: Vec<String> = start.iter().map(ToString::to_string).chain(more).collect();
    write!(f, "[{}]", items.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use cfgmark_runtime::deep_values::Note;

    fn shown<T: ?Sized>(value: &T) -> Option<String> {
        let mut note = Note::new(0);
        // SAFETY: the name is that of the reference's type.
        unsafe { note.value(std::any::type_name::<&T>(), (&raw const value).cast()) };
        Value(&note.bytes()[1..]).read().map(|it| it.to_string())
    }

    macro_rules! as_debug {
        ($($value:expr),* $(,)?) => {$(assert_eq!(shown(&$value), Some(format!("{:?}", &$value)));)*};
    }

    #[test]
    fn short_values_of_standard_types_read_as_their_debug_form() {
        as_debug!(
            0u8,
            u16::MAX,
            u128::MAX,
            i128::MIN,
            -1i8,
            isize::MAX,
            true,
            'é',
            0.1f32,
            -f64::INFINITY
        );
        as_debug!("a\n\"b", *"unsized", String::from("own"), Box::<str>::from("boxed"), &&&mut 7);
        as_debug!(
            std::borrow::Cow::from("cow"),
            [1u8, 200],
            [0u64; 0],
            [-1, 2][..],
            vec!["a", "b"]
        );
        as_debug!(vec![String::new()], &mut [1.5, 2.0][..], [u128::MAX; 8], [0..1usize, 4..9]);
        as_debug!(
            Some(3u8),
            None::<bool>,
            Some('x'),
            Some("s"),
            Some(&5i64),
            None::<&u8>,
            Some(String::new())
        );
        as_debug!(1..2usize, 1..=2usize, 1usize.., ..2usize, ..=2usize, ..);
    }

    #[test]
    fn long_values_say_how_much_is_left_out() {
        let text = format!("a{}", "é".repeat(40));
        assert_eq!(shown(&text).unwrap(), format!("{:?}… (81 bytes)", &text[..47]));
        assert_eq!(shown(&[7u32; 11]).unwrap(), "[7, 7, 7, 7, 7, 7, 7, 7, … 3 more]");
        assert_eq!(shown(b"GET /").unwrap(), "b\"GET /\"");
        assert_eq!(shown(&[[1u8; 2]; 3][..]).unwrap(), "[… 3 items]");
        assert!(shown(&vec![text; 300]).unwrap().ends_with("(81 bytes), … 292 more]"));
    }

    #[test]
    fn other_types_are_not_read() {
        #[expect(non_camel_case_types)]
        struct u8;
        let others = [
            shown(&u8),
            shown(&(1, 2)),
            shown(&Some(u8)),
            shown(&std::cell::Cell::new(1)),
            shown(&std::mem::MaybeUninit::<u32>::uninit()),
            shown(&std::ptr::null::<u32>()),
            shown(&7 as &dyn fmt::Debug),
            shown(&|| 1),
        ];
        assert!(others.iter().all(Option::is_none), "{others:?}");
    }
}

#[test]
fn a_value_that_is_cut_short_is_not_shown() {
    let bytes = [
        [tag::LIST, 4, 4].as_slice(),
        &[tag::NEGATIVE, 4],
        &[tag::SOME, tag::CHAR, b'x'],
        &[tag::TEXT, 2, 2, b'a', b'b'],
        &[tag::CLOSED_RANGE, tag::NONE, tag::SOME, tag::NATURAL, 7],
    ];
    let bytes = bytes.concat();
    assert_eq!(Value(&bytes).read().unwrap().to_string(), "[-5, Some('x'), \"ab\", ..=7]");
    (0..bytes.len()).for_each(|end| assert_eq!(Value(&bytes[..end]).read(), None, "{end}"));
}
