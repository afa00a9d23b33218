//! Finds a function's accepted steps again after it has been edited.

use super::Step;
use cfgmark_flow::spelling;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use std::ops::Range;

/// How alike two texts must be to count as one step, where its place alone does not tell.
const ALIKE: f64 = 0.5;

pub struct Alignment {
    /// For each present step, the accepted one that it is.
    pub accepted: Vec<Option<usize>>,
    /// For each present step, whether it reads otherwise than it did.
    pub edited: Vec<bool>,
}

/// A label is the best evidence, then the same text in order, the same text anywhere, and the place.
pub fn align(old: &[Step], new: &[Step]) -> Alignment {
    let spell = |steps: &[Step]| -> Vec<_> {
        steps.iter().map(|it| (spelling(&it.subject), it.way)).collect()
    };
    let (was, is) = (spell(old), spell(new));
    let mut pairs = Pairs { accepted: vec![None; new.len()], is_found: vec![false; old.len()] };
    if was != is {
        let share_a_label =
            |a: usize, b: usize| old[a].labels.iter().any(|it| new[b].labels.contains(it));
        pairs.join_all(0..old.len(), 0..new.len(), share_a_label);
    }
    let changes: Vec<_> = capture_diff_slices(Algorithm::Myers, &was, &is)
        .iter()
        .map(|it| it.as_tag_tuple())
        .collect();
    for (_, olds, news) in changes.iter().filter(|it| it.0 == DiffTag::Equal) {
        olds.clone().zip(news.clone()).for_each(|(a, b)| pairs.join(a, b));
    }
    pairs.join_all(0..old.len(), 0..new.len(), |a, b| was[a] == is[b]);
    for (_, olds, news) in changes.into_iter().filter(|it| it.0 == DiffTag::Replace) {
        let lost = olds.clone().filter(|&at| !pairs.is_found[at]).count();
        let is_one_for_one =
            lost == news.clone().filter(|&at| pairs.accepted[at].is_none()).count();
        if is_one_for_one {
            pairs.join_all(olds, news, |a, b| was[a].1 == is[b].1);
        } else {
            pairs.join_likeliest(olds, news, |a, b| {
                if was[a].1 == is[b].1 { strsim::sorensen_dice(&was[a].0, &is[b].0) } else { 0.0 }
            });
        }
    }
    let edited =
        pairs.accepted.iter().zip(&is).map(|(at, now)| at.is_some_and(|at| was[at] != *now));
    Alignment { edited: edited.collect(), accepted: pairs.accepted }
}

struct Pairs {
    accepted: Vec<Option<usize>>,
    is_found: Vec<bool>,
}

impl Pairs {
    fn join(&mut self, old: usize, new: usize) {
        if !self.is_found[old] && self.accepted[new].is_none() {
            (self.accepted[new], self.is_found[old]) = (Some(old), true);
        }
    }

    fn join_likeliest(
        &mut self,
        olds: Range<usize>,
        news: Range<usize>,
        likeness: impl Fn(usize, usize) -> f64,
    ) {
        let all = olds.flat_map(|old| news.clone().map(move |new| (old, new)));
        let mut alike: Vec<_> = all
            .map(|(old, new)| (likeness(old, new), old, new))
            .filter(|it| it.0 >= ALIKE)
            .collect();
        alike.sort_by(|a, b| b.0.total_cmp(&a.0));
        alike.into_iter().for_each(|(_, old, new)| self.join(old, new));
    }

    /// Gives each old step that is still lost the first free new one that `fits`.
    fn join_all(
        &mut self,
        olds: Range<usize>,
        news: Range<usize>,
        fits: impl Fn(usize, usize) -> bool,
    ) {
        for old in olds {
            if !self.is_found[old]
                && let Some(new) =
                    news.clone().find(|&new| self.accepted[new].is_none() && fits(old, new))
            {
                self.join(old, new);
            }
        }
    }
}

#[test]
fn steps_are_found_by_label_text_and_place() {
    let steps = |texts: &str| -> Vec<Step> {
        let step = |text: &str| {
            let mut parts = text.split('@').map(str::to_owned);
            Step { subject: parts.next().unwrap(), way: "is true", labels: parts.collect() }
        };
        texts.split(' ').map(step).collect()
    };
    let cases = [
        ("a b c", "a new b c", vec![Some(0), None, Some(1), Some(2)]),
        ("a b c", "a other c", vec![Some(0), Some(1), Some(2)]),
        ("a b c", "c a b", vec![Some(2), Some(0), Some(1)]),
        ("a b@x c", "z@x a c", vec![Some(1), Some(0), Some(2)]),
        ("a n>100 c", "a new n>=100 c", vec![Some(0), None, Some(1), Some(2)]),
        ("amount>=100", "amount==7 100<=amount", vec![None, Some(0)]),
        ("a b c", "a c", vec![Some(0), Some(2)]),
    ];
    for (old, new, expected) in cases {
        assert_eq!(align(&steps(old), &steps(new)).accepted, expected, "{old} to {new}");
    }
}
