//! What `sensitize` found.

use crate::diagnostic::Place;
use crate::report::model::PairReport;
use crate::words::Words;
use serde::{Serialize, Serializer};

#[derive(Serialize)]
pub struct Sensitized {
    pub schema: u32,
    pub function: String,
    pub criterion: &'static str,
    pub obligations: Vec<Settled>,
    /// How many are left out because the user, or the code itself, has given a reason.
    pub justified: u128,
    /// One for each place that panicked.
    pub findings: Vec<Panic>,
    /// The inputs that met a limit, and so show nothing.
    pub stopped: Vec<Stopped>,
    /// Why no input could be tried, if none could.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub untried: Option<String>,
    pub runs: u64,
    /// The clock ended the search before its budget did, so another run may find other things.
    pub out_of_time: bool,
    /// Whether any test's calls are on record. Without them, nothing counts as covered.
    pub has_records: bool,
    /// What the proofs take a `usize` to be.
    pub pointer_width: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written: Option<Written>,
    #[serde(skip)]
    pub was_to_write: bool,
    /// All that some obligation was solved by.
    #[serde(skip)]
    pub inputs: Vec<Solution>,
}

#[derive(Serialize)]
pub struct Settled {
    #[serde(flatten)]
    pub place: Place,
    pub path: String,
    pub text: Words,
    #[serde(flatten)]
    pub pair: Option<PairReport>,
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Serialize)]
#[serde(tag = "result", rename_all = "lowercase")]
pub enum Verdict {
    Covered,
    Solved {
        #[serde(flatten)]
        by: Example,
        /// A condition takes two calls to show that it decides.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        with: Vec<Example>,
        /// The call begins every link and panics on the last, so a report will not count it.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        broken: bool,
    },
    Infeasible {
        reason: Words,
        conflict: Vec<Words>,
        needs_overflow_checks: bool,
    },
    Unknown {
        reason: Words,
    },
}

/// One call that was made.
#[derive(Clone, Serialize)]
pub struct Example {
    #[serde(serialize_with = "as_map")]
    pub inputs: Vec<(String, String)>,
    /// As Rust, with any `let` that it needs.
    pub call: String,
    /// What it returned, if that can be shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub panic: Option<String>,
}

#[derive(Serialize)]
pub struct Panic {
    pub file: String,
    pub line: u32,
    #[serde(flatten)]
    pub example: Example,
}

#[derive(Serialize)]
pub struct Stopped {
    pub reason: String,
    pub count: u64,
    #[serde(flatten)]
    pub example: Example,
}

#[derive(Serialize)]
pub struct Written {
    pub file: String,
    pub tests: Vec<String>,
    /// The file that has their intents, if that is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub intents: Option<String>,
}

/// What a test needs of an input.
pub struct Solution {
    pub call: cfgmark_symbolic::Call,
    pub shown: Vec<cfgmark_runtime::trial_format::Shown>,
    pub panic: Option<String>,
    /// The obligations that it helps to meet.
    pub meets: Vec<Words>,
    /// Its choices, in order.
    pub steps: Vec<String>,
}

fn as_map<S: Serializer>(pairs: &[(String, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|it| (&it.0, &it.1)))
}

impl Verdict {
    pub fn name(&self) -> &'static str {
        match self {
            Verdict::Covered => "covered",
            Verdict::Solved { .. } => "solved",
            Verdict::Infeasible { .. } => "infeasible",
            Verdict::Unknown { .. } => "unknown",
        }
    }
}
