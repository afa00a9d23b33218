//! Turns the evidence against each line into one number.
//!
//! The benchmark compiles this file too, so it names nothing else in the crate.

use serde::{Deserialize, Serialize};

/// The evidence against one line, from 0 to 1. What could not be had is `None`.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Signals {
    /// The share of the failing tests that run it.
    pub failing: f64,
    /// The same of the passing tests.
    pub passing: Option<f64>,
    /// Its Ochiai coefficient, with every passing test at full weight. No score uses it.
    pub plain_ochiai: f64,
    /// The same, with less weight on tests that pass by coincidence.
    pub line_ochiai: f64,
    /// The highest such figure among the line itself and the links that its choices lead to.
    pub link_ochiai: f64,
    /// The share of the failing tests whose most similar passing test does not run it.
    pub only_failing: Option<f64>,
    /// A choice on it goes the other way in the nearest passing run, and few others do.
    pub difference: Option<f64>,
    /// The share of the followed failures that depend on it.
    pub slice: Option<f64>,
    /// The same, and less for each line that lies between it and the failure.
    pub closeness: Option<f64>,
    /// The same, and less for each line that comes into the slice only after it does.
    pub lateness: Option<f64>,
    /// More of the failures comes down to it than of the assertions that pass.
    pub blame: Option<f64>,
    /// The failures depend on it, and little of the assertions that pass comes down to it.
    pub unchecked: Option<f64>,
    /// The failures depend on it, and the assertions that passed before them do not.
    pub fresh: Option<f64>,
    /// The share of the failing tests that panic on it.
    pub panic: Option<f64>,
    /// The share of the failing tests that were asked, and pass with a choice on it diverted.
    pub cure: Option<f64>,
    /// The same, times the share of the passing tests that this diversion leaves passing.
    pub harmless_cure: Option<f64>,
    /// The best cure in its function, and less for each line between them.
    pub near_cure: Option<f64>,
    /// The best cure at a choice that goes by what its function returns.
    pub feeds_cure: Option<f64>,
    /// How many operations it has.
    pub operations: u32,
    /// How many operators, calls, choices and constants it has.
    pub work: u32,
    /// Its share of the operations that its function has on lines that failing tests ran.
    pub share_of_function: f64,
}

pub const TERMS: usize = 20;

/// What each term of a score is called, and how much it counts. `cfgmark-bench locate --tune`
/// gives the weights.
pub const WEIGHTS: [(&str, f64); TERMS] = [
    ("failing", 1.3),
    ("all_failing", 3.2),
    ("no_passing", 2.6),
    ("line_ochiai", 1.6),
    ("link_ochiai", 1.5),
    ("only_failing", 0.5),
    ("difference", 0.5),
    ("slice", 1.6),
    ("closeness", 1.5),
    ("lateness", 4.8),
    ("blame", 4.0),
    ("unchecked", 2.5),
    ("fresh", 0.9),
    ("panic", 2.1),
    ("cure", 1.1),
    ("harmless_cure", 0.5),
    ("near_cure", 2.8),
    ("feeds_cure", 0.2),
    ("work", 3.5),
    ("share_of_function", 2.9),
];

/// A line with this much work is half as likely a place for a fault as the longest.
const MIDDLING: f64 = 2.0;

/// The terms of each line's score, in the order of [`WEIGHTS`].
pub fn terms(lines: &[Signals]) -> Vec<[f64; TERMS]> {
    // With one failing test among hundreds every coefficient is small, and they still differ.
    let best = lines.iter().map(|it| it.link_ochiai).fold(f64::MIN_POSITIVE, f64::max);
    let terms = lines.iter().map(|it| {
        [
            Some(it.failing),
            Some(f64::from(it.failing >= 1.0)),
            it.passing.map(|it| f64::from(it <= 0.0)),
            Some(it.line_ochiai / best),
            Some(it.link_ochiai / best),
            it.only_failing,
            it.difference,
            it.slice,
            it.closeness,
            it.lateness,
            it.blame,
            it.unchecked,
            it.fresh,
            it.panic,
            it.cure,
            it.harmless_cure,
            it.near_cure,
            it.feeds_cure,
            Some(f64::from(it.work) / (f64::from(it.work) + MIDDLING)),
            Some(it.share_of_function),
        ]
        .map(Option::unwrap_or_default)
    });
    terms.collect()
}

/// A weighted mean of the terms, so from 0 to 1.
pub fn score(terms: &[f64; TERMS], weights: &[f64; TERMS]) -> f64 {
    let sum: f64 = terms.iter().zip(weights).map(|(term, weight)| term * weight).sum();
    sum / weights.iter().sum::<f64>()
}
