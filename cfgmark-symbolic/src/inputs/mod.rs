//! The arguments that a function can be given: their shapes, their values, and their source text.

mod constants;
mod generics;
mod harness;
mod makers;
mod plan;
mod spell;

pub use constants::Constant;
pub use spell::Call;

use crate::IntTy;
use crate::machine::Part;
use crate::program::{AdtId, ConstId, FunctionId};
use crate::solver::{Term, mask};

/// How to call one function from a child of its module.
pub struct Plan {
    /// A choice among ways to make the call, whose parts are the parameters.
    pub arguments: Shape,
    parameters: Vec<Parameter>,
    returns: Returns,
}

/// How to show a call's result.
enum Returns {
    Nothing,
    Value,
    /// A struct with no `Debug`, by what follows it to name each field.
    Fields(Vec<String>),
    /// An enum with no `Debug`, by a pattern for each variant.
    Variants(Vec<String>),
}

struct Parameter {
    name: String,
    /// A test binds the argument to this first, and passes that after the prefix.
    variable: Option<(String, &'static str)>,
    /// What follows the variable in each expression that shows what the call did to it.
    watched: Vec<String>,
}

#[derive(Clone)]
pub enum Shape {
    Bool,
    Char,
    /// It is spelt with its type where nothing else would fix that.
    Int {
        ty: IntTy,
        is_spelt: bool,
    },
    /// With its width.
    Float(u32),
    /// A `&str`.
    Text,
    List {
        item: Box<Shape>,
        form: ListForm,
    },
    Choice(Vec<Maker>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListForm {
    Vec,
    Slice { is_mutable: bool },
    Array(usize),
}

/// One way to make a value out of others.
#[derive(Clone)]
pub struct Maker {
    pub parts: Vec<Shape>,
    /// Its source text, with `{0}`, `{1}` and so on for the parts.
    template: String,
    pub(crate) meaning: Meaning,
}

/// What a maker does, for the machine.
#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    Tuple,
    Ref {
        is_mutable: bool,
    },
    Boxed,
    /// A `String` of a text.
    Owned,
    Variant(AdtId, usize),
    Constant(ConstId),
    Call {
        function: FunctionId,
        unwraps: bool,
    },
    Default(AdtId),
    /// One that always gives its part.
    Closure,
    Opaque,
}

/// A value of a [`Shape`]. A text is a list of its bytes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Input {
    Bits(u128),
    List(Vec<Input>),
    Made(usize, Vec<Input>),
}

static BYTE: Shape = Shape::Int { ty: IntTy::U8, is_spelt: false };

impl Input {
    /// A list in an input has fewer items than this many bits can count.
    pub const LEN_WIDTH: u32 = 11;
    pub const LONGEST: usize = (1 << Input::LEN_WIDTH) - 1;

    pub fn of_bytes(bytes: &[u8]) -> Input {
        Input::List(bytes.iter().map(|&it| Input::Bits(it.into())).collect())
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.parts().iter().map(|it| it.number() as u8).collect()
    }

    /// Its bits, its length or its maker.
    pub fn number(&self) -> u128 {
        match self {
            Input::Bits(bits) => *bits,
            Input::List(items) => items.len() as u128,
            Input::Made(maker, _) => *maker as u128,
        }
    }

    pub fn parts(&self) -> &[Input] {
        if let Input::List(parts) | Input::Made(_, parts) = self { parts } else { &[] }
    }

    pub fn parts_mut(&mut self) -> &mut [Input] {
        if let Input::List(parts) | Input::Made(_, parts) = self { parts } else { &mut [] }
    }

    /// The numbers that the harness builds it from.
    pub fn encode(&self, numbers: &mut Vec<u128>) {
        numbers.push(self.number());
        self.parts().iter().for_each(|it| it.encode(numbers));
    }

    fn position(&self, part: Part, index: impl FnOnce(Term) -> u128) -> Option<usize> {
        match part {
            Part::Of { maker, at } => (self.number() == maker as u128).then_some(at),
            Part::Item(term) => index(term).try_into().ok(),
        }
    }

    pub(crate) fn at(&self, path: &[Part], mut index: impl FnMut(Term) -> u128) -> Option<&Input> {
        path.iter().try_fold(self, |it, &part| it.parts().get(it.position(part, &mut index)?))
    }

    pub(crate) fn at_mut(
        &mut self,
        path: &[Part],
        mut index: impl FnMut(Term) -> u128,
    ) -> Option<&mut Input> {
        path.iter().try_fold(self, |it, &part| {
            let at = it.position(part, &mut index)?;
            it.parts_mut().get_mut(at)
        })
    }
}

impl Shape {
    pub fn simplest(&self) -> Input {
        match self {
            Shape::Char => Input::Bits('a'.into()),
            Shape::List { item, form: ListForm::Array(len) } => {
                Input::List(vec![item.simplest(); *len])
            }
            Shape::Text | Shape::List { .. } => Input::List(Vec::new()),
            Shape::Choice(makers) => {
                Input::Made(0, makers[0].parts.iter().map(Shape::simplest).collect())
            }
            _ => Input::Bits(0),
        }
    }

    /// The shape of one of the parts of `input`.
    pub fn part(&self, input: &Input, at: usize) -> &Shape {
        self.within(input.number() as usize, at)
    }

    fn within(&self, maker: usize, at: usize) -> &Shape {
        match self {
            Shape::Choice(makers) => &makers[maker].parts[at],
            Shape::List { item, .. } => item,
            _ => &BYTE,
        }
    }

    /// Gives `input` these bits, this length or this maker.
    pub fn set(&self, input: &mut Input, number: u128) {
        let is_set = input.number() == number;
        match (self, &mut *input) {
            _ if is_set => {}
            (Shape::List { form: ListForm::Array(_), .. }, _) => {}
            (Shape::List { item, .. }, Input::List(items)) => {
                items.resize(number as usize, item.simplest())
            }
            (Shape::Text, Input::List(bytes)) => {
                bytes.resize(number as usize, Input::Bits(b'a'.into()))
            }
            (Shape::Choice(makers), _) => {
                let at = number as usize % makers.len();
                *input = Input::Made(at, makers[at].parts.iter().map(Shape::simplest).collect());
            }
            (Shape::Int { ty, .. }, _) => *input = Input::Bits(number & mask(ty.width)),
            _ => *input = Input::Bits(number),
        }
    }

    /// Whether its characters and texts are valid, and its lists within their limit.
    pub fn fits(&self, input: &Input) -> bool {
        input.parts().len() <= Input::LONGEST
            && match self {
                Shape::Char => {
                    u32::try_from(input.number()).ok().and_then(char::from_u32).is_some()
                }
                Shape::Text => std::str::from_utf8(&input.bytes()).is_ok(),
                _ => input.parts().iter().enumerate().all(|(at, it)| self.part(input, at).fits(it)),
            }
    }

    fn made(template: impl Into<String>, parts: Vec<Shape>, meaning: Meaning) -> Shape {
        Shape::Choice(vec![Maker { parts, template: template.into(), meaning }])
    }
}

impl Maker {
    fn fill(&self, parts: &[String]) -> String {
        let mut pieces = self.template.split('{');
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |text, piece| {
            let part = piece
                .split_once('}')
                .and_then(|(at, rest)| Some((parts.get(at.parse::<usize>().ok()?)?, rest)));
            part.map_or_else(
                || format!("{text}{{{piece}"),
                |(part, rest)| format!("{text}{part}{rest}"),
            )
        })
    }
}

impl Plan {
    pub(crate) fn shape_at(&self, path: &[Part]) -> &Shape {
        path.iter().fold(&self.arguments, |shape, part| match *part {
            Part::Of { maker, at } => shape.within(maker, at),
            Part::Item(_) => shape.within(0, 0),
        })
    }
}

/// `{0}, {1}` and so on.
fn holes(range: std::ops::Range<usize>) -> String {
    Vec::from_iter(range.map(|at| format!("{{{at}}}"))).join(", ")
}
