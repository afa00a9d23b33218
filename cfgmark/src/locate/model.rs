//! All that `cfgmark locate` found. Its JSON is the schema.

use super::score::Signals;
use crate::diagnostic::Place;
use crate::words::Words;
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Located {
    pub schema: u32,
    pub failing: Vec<FailingTest>,
    /// How many tests passed.
    pub passing: usize,
    /// Every line that a failing test ran, the most suspicious first.
    pub suspects: Vec<Suspect>,
    pub comparisons: Vec<Comparison>,
    /// Evidence that could not be had.
    pub missing: Vec<Words>,
}

#[derive(Serialize)]
pub struct FailingTest {
    pub name: String,
    pub reason: String,
}

#[derive(Serialize)]
pub struct Suspect {
    pub file: String,
    pub line: usize,
    pub function: String,
    pub code: String,
    /// It and the lines around it, each with its number.
    #[serde(skip)]
    pub context: Vec<(usize, String)>,
    pub score: f64,
    /// The reasons, as one sentence.
    pub why: Words,
    #[serde(skip)]
    pub reasons: Vec<Words>,
    pub signals: Signals,
}

/// A failing run beside the nearest passing one.
#[derive(Serialize)]
pub struct Comparison {
    pub failing: String,
    pub passing: String,
    /// How many aligned choices went different ways.
    pub differences: usize,
    /// The end of a run was not compared.
    pub is_cut_short: bool,
    pub rows: Vec<Row>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Row {
    /// An aligned choice, or one that only one run made.
    Choice {
        #[serde(flatten)]
        place: Place,
        failing: Option<Words>,
        passing: Option<Words>,
        /// How many times the runs differ in just this way. It is 1 for any other row.
        times: usize,
    },
    /// Choices that are not shown.
    Folded { alike: usize, different: usize, only_failing: usize, only_passing: usize },
}
