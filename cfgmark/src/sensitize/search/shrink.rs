//! Makes an input small and readable, while it still does what it is kept for.

use super::Found;
use super::mutate::{as_float, float, part, places, replaced, with_bits};
use crate::sensitize::trial::{Child, Run};
use anyhow::Result;
use cfgmark_symbolic::{Effort, Input, ListForm, Shape};

/// Inputs are tried this many at a time.
const BATCH: usize = 8;

/// The smaller, the easier to read: its length, and then the size of its numbers.
pub fn weight(shape: &Shape, input: &Input) -> (usize, u128) {
    (shape.spell(input).len(), size(shape, input))
}

fn size(shape: &Shape, input: &Input) -> u128 {
    let bits = input.number();
    let plainness = |code: u128| {
        "ab01 cd2".chars().position(|it| u128::from(it) == code).map_or(code + 8, |at| at as u128)
    };
    match shape {
        Shape::Int { ty, .. } if bits > ty.most() => {
            (with_bits(shape, bits.wrapping_neg()).number()).saturating_add(1)
        }
        Shape::Char => plainness(bits),
        Shape::Float(width) => as_float(*width, input).abs().to_bits().into(),
        Shape::Text => input.parts().iter().map(|it| plainness(it.number())).sum(),
        Shape::Bool | Shape::Int { .. } => bits,
        _ => input
            .parts()
            .iter()
            .enumerate()
            .fold(bits, |sum, (at, it)| sum.saturating_add(size(shape.part(input, at), it))),
    }
}

/// Stops when `serves` holds of nothing lighter, or the budget is spent.
pub fn shrink(
    child: &mut Child,
    whole: &Shape,
    found: &mut Found,
    budget: Effort,
    serves: &mut dyn FnMut(&Run) -> bool,
) -> Result<()> {
    let limit = child.spent + budget;
    loop {
        let (before, mut next) = (found.input.clone(), 0);
        while let Some(place) =
            places(whole, &found.input).get(next).filter(|_| child.spent < limit)
        {
            let ((shape, old), heaviest) =
                (part(whole, &found.input, place), weight(whole, &found.input));
            let lighter =
                simpler(shape, old).into_iter().map(|it| replaced(&found.input, place, it));
            // The ways to make the call all take the same arguments.
            let ways = 0..if place.is_empty() { old.number() as usize } else { 0 };
            let lighter = ways.map(|way| Input::Made(way, old.parts().to_vec())).chain(lighter);
            let mut lighter = Vec::from_iter(
                lighter
                    .chain(together(whole, &found.input, place))
                    .filter(|it| weight(whole, it) < heaviest),
            );
            lighter.dedup();
            let mut better = None;
            while better.is_none() && !lighter.is_empty() && child.spent < limit {
                let runs = child.run(&lighter[..lighter.len().min(BATCH)])?;
                better = lighter
                    .drain(..runs.len())
                    .zip(runs)
                    .find(|it| it.1.fate == found.run.fate && serves(&it.1));
            }
            match better {
                Some((input, run)) => (found.input, found.run) = (input, run),
                None => next += 1,
            }
        }
        if found.input == before {
            return Ok(());
        }
    }
}

/// Parts that are equal may have to stay so.
fn together(whole: &Shape, input: &Input, place: &[usize]) -> Vec<Input> {
    let (shape, old) = part(whole, input, place);
    let is_twin = |it: &Vec<usize>| {
        let (other_shape, other) = part(whole, input, it);
        other == old
            && match (shape, other_shape) {
                (Shape::Int { ty, .. }, Shape::Int { ty: other, .. }) => ty == other,
                (Shape::Text, Shape::Text) | (Shape::Char, Shape::Char) => true,
                _ => false,
            }
    };
    let twins = Vec::from_iter(places(whole, input).into_iter().filter(is_twin));
    let all = |new: Input| {
        twins.iter().fold(input.clone(), |input, it| replaced(&input, it, new.clone()))
    };
    if twins.len() > 1 && twins[0] == place {
        simpler(shape, old).into_iter().map(all).collect()
    } else {
        Vec::new()
    }
}

/// The boldest come first.
fn simpler(shape: &Shape, old: &Input) -> Vec<Input> {
    let bits = old.number();
    let mut all = vec![shape.simplest()];
    match shape {
        Shape::Int { ty, .. } => {
            let (sign, size) = if bits > ty.most() {
                (u128::MAX, with_bits(shape, bits.wrapping_neg()).number())
            } else {
                (1, bits)
            };
            let nearer =
                (1..ty.width).map(|by| size - (size >> by)).chain([size.saturating_sub(1)]);
            let plain = [1, 2, size]
                .into_iter()
                .chain([b'a', b'0'].map(u128::from).into_iter().filter(|_| ty.width == 8));
            let smaller = [1, size >> 32, size >> 8]
                .into_iter()
                .chain(nearer)
                .map(|it| it.wrapping_mul(sign));
            all.extend(plain.chain(smaller).map(|it| with_bits(shape, it)));
        }
        Shape::Char => all.extend(['b', '0'].map(|it| Input::Bits(it.into()))),
        Shape::Float(width) => {
            let value = as_float(*width, old);
            let rounded = (0..17).filter_map(|digits| format!("{value:.digits$e}").parse().ok());
            let plain = [
                1.0,
                -1.0,
                value.trunc(),
                value.round(),
                value.ceil(),
                value.floor(),
                (value / 2.0).round(),
            ];
            all.extend(plain.into_iter().chain(rounded).map(|it| float(*width, it)));
        }
        Shape::Text => {
            let text = Vec::from_iter(String::from_utf8_lossy(&old.bytes()).chars());
            let plainer = (0..text.len()).flat_map(|at| "ab01".chars().map(move |it| (at, it)));
            let plainer = plainer.map(|(at, new)| [&text[..at], &[new], &text[at + 1..]].concat());
            all.extend(
                shorter(&text)
                    .chain(plainer)
                    .map(|it| Input::of_bytes(String::from_iter(it).as_bytes())),
            );
        }
        Shape::List { form: ListForm::Vec | ListForm::Slice { .. }, .. } => {
            all.extend(shorter(old.parts()).map(Input::List))
        }
        Shape::Choice(makers) => {
            all.extend((1..makers.len()).map(|at| with_bits(shape, at as u128)))
        }
        _ => {}
    }
    all
}

fn shorter<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    let sizes = std::iter::successors(Some(items.len().div_ceil(2)), |&it| {
        (it > 1).then(|| it.div_ceil(2))
    });
    let cuts =
        sizes.flat_map(|size| (0..items.len()).step_by(size.max(1)).map(move |at| (at, size)));
    cuts.map(|(at, size)| [&items[..at], &items[(at + size).min(items.len())..]].concat())
}
