//! All that `cfgmark divert` found. Its JSON is the schema.

use crate::diagnostic::{Diagnostic, Place};
use crate::project::{FunctionId, SuiteName};
use crate::words::Words;
use cfgmark_flow::LinkId;
use serde::{Deserialize, Serialize, Serializer};

#[derive(Default, Serialize)]
pub struct Findings {
    pub schema: u32,
    pub diversions: Vec<Diverted>,
    /// Those that went unnoticed, and that the user has given a reason for.
    pub justified: Vec<Diverted>,
    pub not_diverted: Vec<NotDiverted>,
    /// The tests that failed with nothing diverted, at least once.
    pub no_evidence: Vec<String>,
    /// A filter kept some tests from being asked.
    pub filtered: bool,
    /// How many kept verdicts no longer hold.
    pub outdated: usize,
    pub problems: Vec<Diagnostic>,
}

#[derive(Serialize)]
pub struct Diverted {
    #[serde(skip)]
    pub function_id: FunctionId,
    pub function: String,
    #[serde(flatten)]
    pub place: Place,
    pub step: Words,
    pub to: Words,
    pub to_place: Place,
    /// Those of the step and of the one that was forced. An operand of `&` or `|` has none.
    #[serde(serialize_with = "letters")]
    pub link: Option<LinkId>,
    #[serde(serialize_with = "letters")]
    pub to_link: Option<LinkId>,
    /// The step leaves a loop, and was put off by one lap.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub put_off: bool,
    pub result: Verdict,
    /// Those that were asked, and passed all the same.
    pub coincidental_tests: Vec<String>,
    pub noticing_tests: Vec<String>,
    /// A test whose own answer was wanted passed, though another noticed.
    #[serde(skip)]
    pub has_own_answer: bool,
    /// Whether any of the passing tests then made other choices in the function.
    pub path_changed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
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

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TestName {
    pub name: String,
    pub suite: SuiteName,
}

fn letters<S: Serializer>(link: &Option<LinkId>, serializer: S) -> Result<S::Ok, S::Error> {
    link.map(|it| it.to_string()).serialize(serializer)
}
