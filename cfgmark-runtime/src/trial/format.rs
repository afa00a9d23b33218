//! What cfgmark and a process that tries inputs say to each other, over its standard input.
//!
//! Each message is a count and then that many numbers. The same build of cfgmark is on both sides.

use std::io::{Read, Result, Write};
use std::string::String;
use std::vec::Vec;

/// The first message of the process.
pub struct Greeting {
    pub checks_overflow: bool,
    pub pointer_width: u32,
}

/// What came of one input.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub end: End,
    /// The probes of every function, those that built the arguments included.
    pub steps: u64,
    /// Those of the outermost call of the function.
    pub probes: Vec<u16>,
    /// A hash of each pair of probes in a row, with a rough count of how often it came.
    pub features: Vec<u32>,
    pub comparisons: Vec<Comparison>,
    /// The file and line of a panic.
    pub place: (String, u32),
    pub message: String,
    /// The result, and then the arguments that the call may have changed.
    pub shown: Vec<Shown>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum End {
    #[default]
    Returned,
    Panicked,
    /// A constructor of an argument panicked.
    Rejected,
    /// It passed the limit on probes. The process ends after saying so.
    TooLong,
}

#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    pub site: u32,
    pub is_own: bool,
    pub kind: Kind,
    /// A float is the bits of an `f64`, and a signed integer has its sign extended.
    pub operands: [u128; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Unsigned,
    Signed,
    Float,
}

/// The most that can be said of a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shown {
    /// Rust that gives an equal one.
    Literal(String),
    Debug(String),
    /// A method that is true of it, such as `is_ok`.
    Test(String),
    /// One that it matches.
    Pattern(String),
    Nothing,
}

pub fn send(mut to: impl Write, numbers: &[u128]) -> Result<()> {
    let mut bytes = Vec::with_capacity(numbers.len() * 2 + 16);
    bytes.extend([0; 4]);
    for &(mut number) in numbers {
        while number >= 0x80 {
            bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        bytes.push(number as u8);
    }
    let length = bytes.len() as u32 - 4;
    bytes[..4].copy_from_slice(&length.to_ne_bytes());
    to.write_all(&bytes)
}

pub fn receive(mut from: impl Read) -> Result<Vec<u128>> {
    let (mut length, mut bytes) = ([0; 4], Vec::new());
    from.read_exact(&mut length)?;
    from.take(u32::from_ne_bytes(length).into()).read_to_end(&mut bytes)?;
    let numbers = bytes.split_inclusive(|it| *it < 0x80);
    Ok(numbers
        .map(|it| it.iter().rfold(0, |high, low| high << 7 | u128::from(low & 0x7f)))
        .collect())
}

impl Greeting {
    pub fn encode(&self) -> [u128; 2] {
        [self.checks_overflow.into(), self.pointer_width.into()]
    }

    pub fn decode(numbers: &[u128]) -> Option<Greeting> {
        let &[checks, width] = numbers else { return None };
        Some(Greeting { checks_overflow: checks == 1, pointer_width: width as u32 })
    }
}

impl Reply {
    pub fn encode(&self) -> Vec<u128> {
        let mut all = Vec::from([self.end as u128, self.steps.into(), self.place.1.into()]);
        let mut list = |items: &mut dyn Iterator<Item = u128>| {
            let start = all.len();
            all.extend([0].into_iter().chain(items));
            all[start] = (all.len() - start - 1) as u128;
        };
        list(&mut self.probes.iter().map(|&it| it.into()));
        list(&mut self.features.iter().map(|&it| it.into()));
        list(&mut self.comparisons.iter().flat_map(|it| {
            [it.site.into(), it.is_own.into(), it.kind as u128, it.operands[0], it.operands[1]]
        }));
        list(&mut self.place.0.chars().map(u128::from));
        list(&mut self.message.chars().map(u128::from));
        for shown in &self.shown {
            let (kind, text) = match shown {
                Shown::Literal(text) => (0, &**text),
                Shown::Debug(text) => (1, &**text),
                Shown::Test(text) => (2, &**text),
                Shown::Pattern(text) => (3, &**text),
                Shown::Nothing => (4, ""),
            };
            list(&mut [kind].into_iter().chain(text.chars().map(u128::from)));
        }
        all
    }

    pub fn decode(numbers: &[u128]) -> Option<Reply> {
        let (&[end, steps, line], mut rest) = numbers.split_first_chunk()?;
        let mut list = || {
            let (&length, after) = rest.split_first()?;
            let items;
            (items, rest) = after.split_at_checked(length as usize)?;
            Some(items)
        };
        let text =
            |codes: &[u128]| codes.iter().filter_map(|&it| char::from_u32(it as u32)).collect();
        let comparison = |it: &[u128]| {
            let kind = *[Kind::Unsigned, Kind::Signed, Kind::Float].get(it[2] as usize)?;
            Some(Comparison {
                site: it[0] as u32,
                is_own: it[1] == 1,
                kind,
                operands: [it[3], it[4]],
            })
        };
        let shown = |it: &[u128]| match it {
            [0, codes @ ..] => Shown::Literal(text(codes)),
            [1, codes @ ..] => Shown::Debug(text(codes)),
            [2, codes @ ..] => Shown::Test(text(codes)),
            [3, codes @ ..] => Shown::Pattern(text(codes)),
            _ => Shown::Nothing,
        };
        Some(Reply {
            end: *[End::Returned, End::Panicked, End::Rejected, End::TooLong].get(end as usize)?,
            steps: steps as u64,
            probes: list()?.iter().map(|&it| it as u16).collect(),
            features: list()?.iter().map(|&it| it as u32).collect(),
            comparisons: list()?.chunks_exact(5).map(comparison).collect::<Option<_>>()?,
            place: (text(list()?), line as u32),
            message: text(list()?),
            shown: std::iter::from_fn(list).map(shown).collect(),
        })
    }
}
