//! Fits the weights of the score.

use super::faults::Caught;
use super::score::{self, TERMS};

const ROUNDS: usize = 300;
const PACE: f64 = 1.0;
const MOMENTUM: f64 = 0.9;
/// How hard each weight is pulled towards the same small value. It keeps a signal that two crates
/// happen to have little use for, and tames one that they happen to like.
const PULL: f64 = 0.004;
const PLAIN_WEIGHT: f64 = 1.0;
/// So every signal can at least break a tie.
const LEAST_WEIGHT: f64 = 0.2;

/// Takes a line's chance of being the faulty one to grow exponentially with its weighted terms, and
/// climbs to the weights under which the real faults are likeliest.
pub fn fit(faults: &[Caught]) -> [f64; TERMS] {
    let cases = faults.iter().filter_map(|it| Some((score::terms(&it.lines), it.faulty?)));
    let cases = Vec::from_iter(cases);
    let (mut weights, mut speeds) = ([PLAIN_WEIGHT; TERMS], [0.0; TERMS]);
    for _ in 0..ROUNDS {
        let mut slopes = weights.map(|it| PULL * (PLAIN_WEIGHT - it));
        let total: f64 = weights.iter().sum();
        for (lines, faulty) in &cases {
            let odds =
                Vec::from_iter(lines.iter().map(|it| (total * score::score(it, &weights)).exp()));
            let all: f64 = odds.iter().sum();
            for (term, slope) in slopes.iter_mut().enumerate() {
                let expected: f64 = lines.iter().zip(&odds).map(|(it, odds)| it[term] * odds).sum();
                *slope += (lines[*faulty][term] - expected / all) / cases.len() as f64;
            }
        }
        for ((weight, speed), slope) in weights.iter_mut().zip(&mut speeds).zip(slopes) {
            *speed = MOMENTUM * *speed + PACE * slope;
            *weight = (*weight + *speed).max(LEAST_WEIGHT);
        }
    }
    weights.map(|it| (it * 10.0).round() / 10.0)
}
