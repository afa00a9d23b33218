//! Makes up inputs, and changes them at random.

use cfgmark_symbolic::{Constant, Input, ListForm, Shape};
use fastrand::Rng;

/// Characters that code often treats in their own way.
const ODD_CHARACTERS: &str = "ab AZ09-.,_+\"\n\r\t\0\u{7f}é香\u{1f600}";
const ODD_FLOATS: [f64; 10] =
    [0.0, 1.0, -1.0, 0.5, 1e-9, 1e9, -1e9, f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
/// Changes make no list longer than this.
const LONGEST: usize = 300;

pub struct Mutator {
    pub rng: Rng,
    /// The function's own literals, and those of its crate.
    pub constants: [Vec<Constant>; 2],
}

/// The positions that lead to each part of an input. A text has no parts.
pub fn places(shape: &Shape, input: &Input) -> Vec<Vec<usize>> {
    let mut all = vec![Vec::new()];
    for (at, part) in input.parts().iter().enumerate().filter(|_| !matches!(shape, Shape::Text)) {
        all.extend(
            places(shape.part(input, at), part).into_iter().map(|it| [&[at], &it[..]].concat()),
        );
    }
    all
}

pub fn part<'a>(shape: &'a Shape, input: &'a Input, place: &[usize]) -> (&'a Shape, &'a Input) {
    place
        .iter()
        .fold((shape, input), |(shape, input), &at| (shape.part(input, at), &input.parts()[at]))
}

pub fn replaced(input: &Input, place: &[usize], new: Input) -> Input {
    let mut whole = input.clone();
    *place.iter().fold(&mut whole, |input, &at| &mut input.parts_mut()[at]) = new;
    whole
}

pub fn float(width: u32, value: f64) -> Input {
    Input::Bits(if width == 32 { (value as f32).to_bits().into() } else { value.to_bits().into() })
}

pub fn as_float(width: u32, input: &Input) -> f64 {
    if width == 32 {
        f32::from_bits(input.number() as u32).into()
    } else {
        f64::from_bits(input.number() as u64)
    }
}

pub fn with_bits(shape: &Shape, bits: u128) -> Input {
    let mut input = shape.simplest();
    shape.set(&mut input, bits);
    input
}

impl Mutator {
    fn constant(&mut self) -> Option<Constant> {
        let own = &self.constants[usize::from(self.rng.bool() || self.constants[0].is_empty())];
        self.rng.choice(own).cloned()
    }

    fn character(&mut self) -> char {
        match (self.rng.u8(..8), self.constant()) {
            (0..4, Some(Constant::Bytes(bytes))) if !bytes.is_empty() => {
                char::from(bytes[self.rng.usize(..bytes.len())])
            }
            (0..5, _) => self.rng.choice(Vec::from_iter(ODD_CHARACTERS.chars())).unwrap_or('a'),
            (5, _) => self.rng.char('a'..='d'),
            (6, _) => self.rng.digit(10),
            _ => self.rng.char(' '..='~'),
        }
    }

    pub fn any(&mut self, shape: &Shape) -> Input {
        let length =
            |rng: &mut Rng| if rng.u8(..8) == 0 { rng.usize(..24) } else { rng.usize(..5) };
        match shape {
            Shape::Bool => Input::Bits(self.rng.u128(..2)),
            Shape::Char => Input::Bits(self.character().into()),
            Shape::Int { ty, .. } => {
                let bits = match (self.rng.u8(..16), self.constant()) {
                    (0..6, _) if ty.width == 8 => self.character().into(),
                    (0..5, Some(Constant::Integer(it))) => {
                        it.wrapping_add(self.rng.i128(-1..=1) as u128)
                    }
                    (0..12, _) => self.rng.u128(..6),
                    (12 | 13, _) => self.rng.u128(..300),
                    (14, _) => self.rng.u128(..) >> (127 - self.rng.u32(..ty.width)),
                    _ => [ty.most(), ty.least(), self.rng.u128(..)][self.rng.usize(..3)],
                };
                with_bits(
                    shape,
                    if ty.is_signed && self.rng.u8(..4) == 0 { bits.wrapping_neg() } else { bits },
                )
            }
            Shape::Float(width) => {
                let value = match (self.rng.u8(..4), self.constant()) {
                    (0, Some(Constant::Float(it))) => it,
                    (0 | 1, _) => ODD_FLOATS[self.rng.usize(..ODD_FLOATS.len())],
                    _ => (self.rng.f64() - 0.3) * 10_f64.powi(self.rng.i32(0..4)),
                };
                float(*width, value)
            }
            Shape::Text => match self.constant().filter(|_| self.rng.u8(..3) == 0) {
                Some(Constant::Bytes(bytes)) => {
                    Input::of_bytes(String::from_utf8_lossy(&bytes).as_bytes())
                }
                _ => Input::of_bytes(
                    String::from_iter((0..length(&mut self.rng)).map(|_| self.character()))
                        .as_bytes(),
                ),
            },
            Shape::List { item, form } => {
                let length = if let ListForm::Array(length) = form {
                    *length
                } else {
                    length(&mut self.rng)
                };
                Input::List((0..length).map(|_| self.any(item)).collect())
            }
            Shape::Choice(makers) => {
                let at = self.rng.usize(..makers.len());
                Input::Made(at, makers[at].parts.iter().map(|it| self.any(it)).collect())
            }
        }
    }

    /// One change to one part. `other` is another input, which it may take a part of.
    pub fn change(&mut self, whole: &Shape, input: &Input, other: &Input) -> Input {
        let (place, donor) =
            (self.place(whole, input), if self.rng.bool() { input } else { other });
        let (shape, old) = part(whole, input, &place);
        let (donor_shape, donated) = part(whole, donor, &self.place(whole, donor));
        let is_alike = std::ptr::eq(shape, donor_shape)
            || match (shape, donor_shape) {
                (Shape::Text, Shape::Text) | (Shape::Char, Shape::Char) => true,
                (Shape::Int { ty, .. }, Shape::Int { ty: other, .. }) => ty == other,
                _ => false,
            };
        let new = match shape {
            _ if is_alike && donated != old && self.rng.u8(..3) == 0 => donated.clone(),
            _ if self.rng.u8(..8) == 0 => self.any(shape),
            Shape::Bool => Input::Bits(old.number() ^ 1),
            Shape::Int { ty, .. } if self.rng.bool() => {
                let step = if self.rng.u8(..4) == 0 {
                    1 << self.rng.u32(..ty.width)
                } else {
                    self.rng.u128(1..4)
                };
                with_bits(
                    shape,
                    old.number().wrapping_add(if self.rng.bool() {
                        step
                    } else {
                        step.wrapping_neg()
                    }),
                )
            }
            Shape::Float(width) if self.rng.bool() => float(
                *width,
                as_float(*width, old) * [-1.0, 2.0, 0.5, 10.0, 0.1][self.rng.usize(..5)],
            ),
            Shape::Text => {
                let mut text = Vec::from_iter(String::from_utf8_lossy(&old.bytes()).chars());
                let word = Vec::from_iter(String::from_utf8_lossy(&self.word()).chars());
                self.edit(&mut text, word, Mutator::character);
                Input::of_bytes(String::from_iter(text).as_bytes())
            }
            Shape::List { item, form: ListForm::Vec | ListForm::Slice { .. } } => {
                let mut items = old.parts().to_vec();
                let word = match **item {
                    Shape::Int { ty, .. } if ty.width == 8 => {
                        Input::of_bytes(&self.word()).parts().to_vec()
                    }
                    _ => vec![self.any(item)],
                };
                self.edit(&mut items, word, |this| this.any(item));
                Input::List(items)
            }
            _ => self.any(shape),
        };
        replaced(input, &place, new)
    }

    /// It goes down a level at a time, so that a long list does not take all the changes.
    fn place(&mut self, mut shape: &Shape, mut input: &Input) -> Vec<usize> {
        let mut place = Vec::new();
        loop {
            let stops = match shape {
                Shape::Choice(makers) => makers.len() > 1 && self.rng.u8(..6) == 0,
                Shape::List { form: ListForm::Array(_), .. } => false,
                Shape::List { .. } => self.rng.bool(),
                _ => true,
            };
            if stops || input.parts().is_empty() {
                return place;
            }
            let at = self.rng.usize(..input.parts().len());
            place.push(at);
            (shape, input) = (shape.part(input, at), &input.parts()[at]);
        }
    }

    fn word(&mut self) -> Vec<u8> {
        match self.constant() {
            Some(Constant::Bytes(bytes)) => bytes,
            Some(Constant::Integer(number)) => {
                format!("{}{number}", if self.rng.u8(..4) == 0 { "-" } else { "" }).into()
            }
            _ => self.rng.u64(..).to_string().into(),
        }
    }

    fn edit<T: Clone>(
        &mut self,
        items: &mut Vec<T>,
        word: Vec<T>,
        mut any: impl FnMut(&mut Mutator) -> T,
    ) {
        let start =
            if self.rng.u8(..4) == 0 { items.len() } else { self.rng.usize(..=items.len()) };
        let (one, some) = ((start + 1).min(items.len()), self.rng.usize(start..=items.len()));
        let (end, new) = match self.rng.u8(..12) {
            0..3 => (start, vec![any(self)]),
            3 | 4 => (one, vec![any(self)]),
            5 => (one, Vec::new()),
            6 => (some, Vec::new()),
            7 | 8 => (start, word),
            9 => (
                start,
                (0..1 << self.rng.u32(..6)).flat_map(|_| items[start..some].to_vec()).collect(),
            ),
            10 => (start, vec![any(self); self.rng.usize(2..40)]),
            _ => (some, items[start..some].iter().rev().cloned().collect()),
        };
        items.splice(start..end, new);
        items.truncate(LONGEST);
    }

    /// With no regard for the code: each value of a type is as likely as any other.
    pub fn uniform(&mut self, shape: &Shape) -> Input {
        match shape {
            Shape::Bool => Input::Bits(self.rng.u128(..2)),
            Shape::Char => Input::Bits(self.rng.char(' '..='~').into()),
            Shape::Int { .. } => {
                let most = if self.rng.bool() { 16 } else { u128::MAX };
                with_bits(shape, self.rng.u128(..=most))
            }
            Shape::Float(width) => float(*width, (self.rng.f64() - 0.5) * 2e3),
            Shape::Text => {
                Input::List((0..self.rng.usize(..12)).map(|_| self.uniform(&Shape::Char)).collect())
            }
            Shape::List { item, form } => {
                let length =
                    if let ListForm::Array(length) = form { *length } else { self.rng.usize(..12) };
                Input::List((0..length).map(|_| self.uniform(item)).collect())
            }
            Shape::Choice(makers) => {
                let at = self.rng.usize(..makers.len());
                Input::Made(at, makers[at].parts.iter().map(|it| self.uniform(it)).collect())
            }
        }
    }
}
