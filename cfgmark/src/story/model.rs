//! What `cfgmark trace` shows.

use crate::deep::Ending;
use crate::harness::{Outcome, Panic};
use serde::Serialize;

#[derive(Serialize)]
pub struct Story {
    pub schema: u32,
    pub test: String,
    pub outcome: Outcome,
    /// The last one of a test that did not pass.
    pub panic: Option<Panic>,
    /// Those that were caught or expected, or were on other threads.
    pub other_panics: Vec<Panic>,
    /// Why it did not pass, where that is not just a panic.
    pub reason: Option<String>,
    /// How many statements, outcomes and calls the filters keep, folded or not.
    pub length: u64,
    pub cut_short: bool,
    /// The functions that have no probes, since they did not compile with them.
    pub untraced: Vec<String>,
    /// Those that have probes and show no values, for the same reason.
    pub without_values: Vec<String>,
    pub steps: Vec<Step>,
}

#[derive(Serialize)]
pub struct Step {
    pub kind: StepKind,
    /// Its position in the trace.
    pub at: u64,
    #[serde(flatten)]
    pub spot: Option<Spot>,
    pub text: String,
    /// Of a call: its function's full name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// Of a call, where nothing is folded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markers: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ending: Option<Ending>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub laps: Option<u64>,
    /// What a call returned, or what the test of an `if` came to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<Named>,
    /// How many steps it stands for that are not shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folded: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StepKind {
    Thread,
    Call,
    Statement,
    Outcome,
    Loop,
    Lap,
    Wait,
    /// A macro left the way that the graph shows.
    Jump,
    Fold,
    Failure,
}

#[derive(Serialize)]
pub struct Spot {
    pub file: String,
    pub line: usize,
}

#[derive(Serialize)]
pub struct Named {
    pub name: String,
    pub value: String,
}
