//! All that `cfgmark divert` found. Its JSON is the schema.

use crate::diagnostic::{Diagnostic, Place};
use crate::words::Words;
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Findings {
    pub schema: u32,
    pub diversions: Vec<Diverted>,
    /// Those that went unnoticed, and that the user has given a reason for.
    pub justified: Vec<Diverted>,
    pub not_diverted: Vec<NotDiverted>,
    /// The tests that failed with nothing diverted, at least once.
    pub no_evidence: Vec<String>,
    pub problems: Vec<Diagnostic>,
}

#[derive(Serialize)]
pub struct Diverted {
    pub function: String,
    #[serde(flatten)]
    pub place: Place,
    pub step: Words,
    pub to: Words,
    /// The step leaves a loop, and was put off by one lap.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub put_off: bool,
    pub result: Verdict,
    /// Those that were asked, and passed all the same.
    pub coincidental_tests: Vec<String>,
    pub noticing_tests: Vec<String>,
    /// Whether any of the passing tests then made other choices in the function.
    pub path_changed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Noticed,
    Unnoticed,
    Timeout,
}

#[derive(Serialize)]
pub struct NotDiverted {
    pub function: String,
    #[serde(flatten)]
    pub place: Place,
    pub reason: String,
}
