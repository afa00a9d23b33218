//! Brings the two sides of a comparison together, by moving one number of an input at a time.

use super::Search;
use super::mutate::{as_float, float, part, places, replaced, with_bits};
use crate::sensitize::trial::Run;
use anyhow::Result;
use cfgmark_symbolic::{Comparison, Effort, Input, Number, Shape};
use std::cmp::Ordering;

/// How many numbers of one input are tried.
const MOST_NUMBERS: usize = 12;

/// What is known of one comparison.
pub struct Site {
    /// Whether its left side has been less, equal and greater.
    seen: [bool; 3],
    is_own: bool,
    distance: f64,
    /// The input that came nearest to an order that has not been seen.
    nearest: Input,
    climbs: u32,
}

/// The order of the operands, and how far apart they are.
fn gap(comparison: &Comparison) -> Option<(Ordering, f64)> {
    match comparison.operands {
        [Number::Signed(a), Number::Signed(b)] => Some((a.cmp(&b), a.abs_diff(b) as f64)),
        [Number::Unsigned(a), Number::Unsigned(b)] => Some((a.cmp(&b), a.abs_diff(b) as f64)),
        [Number::Float(a), Number::Float(b)] => {
            Some((a.partial_cmp(&b)?, (a - b).abs())).filter(|it| !it.1.is_nan())
        }
        _ => None,
    }
}

fn distance(run: &Run, site: usize) -> f64 {
    let own = run.seen.comparisons.iter().filter(|it| it.site == site);
    own.filter_map(gap).map(|it| it.1).fold(f64::INFINITY, f64::min)
}

impl Search<'_> {
    pub(super) fn note_comparisons(&mut self, input: &Input, run: &Run) {
        for comparison in &run.seen.comparisons {
            let Some((order, distance)) = gap(comparison) else { continue };
            let first = || Site {
                seen: [false; 3],
                is_own: comparison.is_own,
                distance,
                nearest: input.clone(),
                climbs: 0,
            };
            let site = self.sites.entry(comparison.site).or_insert_with(first);
            site.seen[(order as isize + 1) as usize] = true;
            if distance < site.distance {
                (site.distance, site.nearest) = (distance, input.clone());
            }
        }
    }

    /// Works on the comparisons that have not yet gone every way, the function's own first.
    pub(super) fn climb(&mut self, budget: Effort) -> Result<()> {
        let limit = self.child.spent + budget;
        while self.child.spent < limit && !self.clock.is_late() {
            let open = self.sites.iter_mut().filter(|it| it.1.seen != [true; 3] && it.1.climbs < 2);
            let Some((&at, site)) = open.min_by_key(|it| (it.1.climbs, !it.1.is_own)) else {
                break;
            };
            site.climbs += 1;
            let (mut input, mut best) = (site.nearest.clone(), site.distance);
            let whole = &self.plan.arguments;
            let is_number = |place: &Vec<usize>| {
                matches!(
                    part(whole, &input, place).0,
                    Shape::Int { .. } | Shape::Float(_) | Shape::Char
                )
            };
            let mut numbers = Vec::from_iter(places(whole, &input).into_iter().filter(is_number));
            self.mutator.rng.shuffle(&mut numbers);
            numbers.truncate(MOST_NUMBERS);
            loop {
                let before = best;
                for place in &numbers {
                    self.move_number(&mut input, place, (at, &mut best), limit)?;
                }
                if best >= before || self.sites[&at].seen == [true; 3] || self.child.spent > limit {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Tries steps of every size, and then sizes near that of the step that helped most.
    fn move_number(
        &mut self,
        input: &mut Input,
        place: &[usize],
        (site, best): (usize, &mut f64),
        limit: Effort,
    ) -> Result<()> {
        let (plan, mut sizes) = (self.plan, None);
        while self.child.spent < limit && self.sites[&site].seen != [true; 3] {
            let (shape, old) = part(&plan.arguments, input, place);
            let (least, most) = match shape {
                Shape::Int { ty, .. } => (0, ty.width as i32 - 1),
                Shape::Float(_) => (-70, 70),
                _ => (0, 16),
            };
            let powers = match sizes {
                Some(last) => Vec::from_iter(least.max(last - 6)..=most.min(last + 2)),
                None => Vec::from_iter((least..=most).step_by(2)),
            };
            let steps = powers.into_iter().flat_map(|power| [(power, false), (power, true)]).map(
                |(power, is_down)| {
                    let new = match shape {
                        Shape::Float(width) => float(
                            *width,
                            as_float(*width, old)
                                + if is_down { -1.0 } else { 1.0 } * 2_f64.powi(power),
                        ),
                        _ if is_down => with_bits(shape, old.number().wrapping_sub(1 << power)),
                        _ => with_bits(shape, old.number().wrapping_add(1 << power)),
                    };
                    (power, new)
                },
            );
            let steps = steps
                .filter(|it| it.1 != *old && shape.fits(&it.1))
                .map(|it| (it.0, replaced(input, place, it.1)));
            let mut steps = Vec::from_iter(steps);
            // Small steps come first, since a large one may end the process and the rest with it.
            steps.sort_by_key(|it| it.0.abs());
            let (powers, inputs): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
            let distances =
                Vec::from_iter(self.try_some(&inputs)?.iter().map(|it| distance(it, site)));
            match (0..distances.len()).min_by(|&a, &b| distances[a].total_cmp(&distances[b])) {
                Some(at) if distances[at] < *best => {
                    (*input, *best, sizes) = (inputs[at].clone(), distances[at], Some(powers[at]))
                }
                _ if sizes.take().is_some() => {}
                _ => break,
            }
        }
        Ok(())
    }
}
