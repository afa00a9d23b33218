//! Turns the evidence against each line into one number.
//!
//! The benchmark compiles this file too, so it names nothing else in the crate.

use serde::{Deserialize, Serialize};

/// The evidence against one line, from 0 to 1. What could not be had is `None`.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Signals {
    /// The share of the failing tests that run it.
    pub failing: f64,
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
    /// The failures depend on it, and the assertions of similar passing tests do not.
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
}

pub const TERMS: usize = 15;

/// What each term of a score is called, and how much it counts. `cfgmark-bench locate --tune`
/// gives the weights.
pub const WEIGHTS: [(&str, f64); TERMS] = [
    ("failing", 3.2),
    ("line_ochiai", 2.3),
    ("link_ochiai", 3.0),
    ("only_failing", 2.7),
    ("difference", 0.2),
    ("slice", 0.2),
    ("closeness", 0.8),
    ("unchecked", 1.3),
    ("fresh", 0.9),
    ("panic", 2.1),
    ("cure", 1.8),
    ("harmless_cure", 1.0),
    ("near_cure", 1.8),
    ("feeds_cure", 2.1),
    ("operations", 2.8),
];

/// A line with this many operations is half as likely a place for a fault as the longest.
const MIDDLING: f64 = 4.0;

/// The terms of each line's score, in the order of [`WEIGHTS`].
pub fn terms(lines: &[Signals]) -> Vec<[f64; TERMS]> {
    // With one failing test among hundreds every coefficient is small, and they still differ.
    let best = lines.iter().map(|it| it.link_ochiai).fold(f64::MIN_POSITIVE, f64::max);
    let terms = lines.iter().map(|it| {
        [
            Some(it.failing),
            Some(it.line_ochiai / best),
            Some(it.link_ochiai / best),
            it.only_failing,
            it.difference,
            it.slice,
            it.closeness,
            it.unchecked,
            it.fresh,
            it.panic,
            it.cure,
            it.harmless_cure,
            it.near_cure,
            it.feeds_cure,
            Some(f64::from(it.operations) / (f64::from(it.operations) + MIDDLING)),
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
