//! Everything that a report says. Renderers read this and compute nothing; its JSON is the schema.

use super::line_model::FileLines;
use crate::calls::{Cause, OwnerId};
use crate::criteria::detail::Detail;
use crate::criteria::{Defined, Reach};
use crate::diagnostic::{Diagnostic, Place, Severity};
use crate::harness::Outcome;
use crate::intent::{Comparison, Verdict};
use crate::project::FunctionId;
use crate::words::Words;
use cfgmark_flow::LinkId;
use serde::Serialize;
use std::collections::BTreeMap;

pub const SCHEMA: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    pub schema: u32,
    /// The revision, if only what touches the lines changed since then is counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    pub summary: Summary,
    pub files: Vec<FileReport>,
    pub functions: Vec<FunctionReport>,
    pub unmeasured: Vec<Unmeasured>,
    pub tests: Vec<TestReport>,
    pub missed_thresholds: Vec<MissedThreshold>,
    /// Mistakes in intents and settings, and records that were left out.
    pub problems: Vec<Diagnostic>,
    /// Empty unless it was asked for.
    #[serde(skip)]
    pub lines: Vec<FileLines>,
}

/// One value for each criterion that was asked for, in that order.
pub struct ByCriterion<T>(pub Vec<(&'static str, T)>);

#[derive(Serialize)]
pub struct Summary {
    pub criteria: ByCriterion<Figures>,
    pub verdicts: BTreeMap<Verdict, usize>,
    pub measured_lines: usize,
    pub unmeasured_lines: usize,
    /// Functions with no attribute, under plain `cargo test`.
    pub untraced_functions: usize,
    /// Functions that `cfgmark.toml` or `coverage(off)` leaves out.
    pub excluded_functions: usize,
    /// Calls that count for coverage, though no test is known to have made them.
    pub stray_calls: u64,
}

#[derive(Serialize)]
pub struct FileReport {
    pub file: String,
    pub criteria: ByCriterion<Figures>,
}

/// A sum over functions. Those that hit a limit are in neither `covered` nor `total`.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Figures {
    pub covered: u128,
    pub total: u128,
    pub limited_functions: usize,
}

#[derive(Serialize)]
pub struct FunctionReport {
    #[serde(skip)]
    pub id: FunctionId,
    /// Those whose calls of it count.
    #[serde(skip)]
    pub callers: Vec<OwnerId>,
    #[serde(skip)]
    pub reach: Reach,
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    pub end_line: usize,
    pub calls: u64,
    /// It was edited after the tests ran, so none of their calls count.
    pub changed: bool,
    pub criteria: ByCriterion<CriterionReport>,
    pub conditions: Vec<ConditionReport>,
    pub links: Vec<LinkReport>,
    pub broken: Vec<BrokenLink>,
    /// Where each run of code that no path reaches starts.
    pub dead_code: Vec<Place>,
}

#[derive(Serialize)]
pub struct CriterionReport {
    #[serde(flatten)]
    pub count: Count,
    /// The most useful first. The list may stop short, but the figures do not.
    pub missing: Vec<ObligationReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub justified: Vec<ObligationReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub infeasible: Vec<ObligationReport>,
    #[serde(skip_serializing_if = "Detail::is_none")]
    pub detail: Detail,
}

#[derive(Serialize)]
pub struct MissedThreshold {
    pub criterion: &'static str,
    pub percent: f64,
    /// The file or function that missed it, unless the total did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub of: Option<String>,
    #[serde(flatten)]
    pub figures: Figures,
    pub finding: Diagnostic,
}

/// The test that followed a missing path the furthest.
#[derive(Serialize)]
pub struct NearestTest {
    pub test: String,
    /// The first step of the path that it did not take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parts_at: Option<Words>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Count {
    Exact {
        covered: u128,
        total: u128,
        /// How many more are left out of the total, because they cannot or need not be met.
        excused: u128,
    },
    Limited {
        limit: String,
    },
}

#[derive(Serialize)]
pub struct ObligationReport {
    #[serde(flatten)]
    pub place: Place,
    pub text: Words,
    /// The letters of the links that meet it.
    pub path: String,
    #[serde(flatten)]
    pub pair: Option<PairReport>,
    /// It may have been met, but nothing shows that it was.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unknown: bool,
    /// The runs of links that meet it. MC/DC can take two.
    #[serde(skip)]
    pub runs: [Vec<LinkId>; 2],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Words>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nearest: Option<NearestTest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The two ends of a data-flow obligation. The obligation's own place is that of the use.
#[derive(Serialize)]
pub struct PairReport {
    pub definition: Place,
    pub def_line: usize,
    pub use_line: usize,
    /// The definition is a method or a `&mut` that may change the variable, and may not.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub may_define: bool,
}

#[derive(Serialize)]
pub struct ConditionReport {
    pub line: usize,
    pub column: usize,
    pub text: String,
    #[serde(rename = "true")]
    pub when_true: u64,
    #[serde(rename = "false")]
    pub when_false: u64,
}

/// A link's two counters.
#[derive(Serialize)]
pub struct LinkReport {
    pub name: String,
    pub began: u64,
    pub ended: u64,
    /// Where it starts, and what sends a call down it, if that was asked for.
    #[serde(skip)]
    pub step: Option<(Place, Words)>,
}

#[derive(Serialize)]
pub struct BrokenLink {
    pub link: String,
    #[serde(flatten)]
    pub place: Place,
    pub cause: Cause,
    pub calls: u64,
    pub tests: Vec<String>,
}

#[derive(Serialize)]
pub struct Unmeasured {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    pub lines: usize,
    pub reason: String,
}

#[derive(Serialize)]
pub struct TestReport {
    pub name: String,
    pub package: String,
    /// `lib`, `bin NAME`, `test NAME`, `doc` and so on.
    pub target: String,
    #[serde(flatten)]
    pub place: Option<Place>,
    pub outcome: Outcome,
    pub verdict: Verdict,
    /// Why it is undecided.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Diagnostic>,
    #[serde(skip)]
    pub comparisons: Vec<Comparison>,
    /// One for each machine that ran it.
    #[serde(skip)]
    pub owners: Vec<OwnerId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paths: Option<Vec<PathReport>>,
}

#[derive(Clone, Serialize)]
pub struct PathReport {
    pub function: String,
    pub markers: String,
    pub count: u64,
    pub complete: bool,
    /// The marker string is only the start of a longer one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cut: bool,
}

impl<T: Serialize> Serialize for ByCriterion<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl Figures {
    pub fn of(count: &Count) -> Figures {
        let mut figures = Figures::default();
        figures.add(count);
        figures
    }

    /// Rounded down, so that only full coverage reads as 100%.
    pub fn percent(&self) -> Option<u128> {
        self.covered.saturating_mul(100).checked_div(self.total)
    }

    /// A total too large to hold is as unknown as one that was never counted.
    pub fn add(&mut self, count: &Count) {
        match *count {
            Count::Exact { covered, total, .. } if self.total.checked_add(total).is_some() => {
                (self.covered, self.total) = (self.covered + covered, self.total + total);
            }
            _ => self.limited_functions += 1,
        }
    }
}

impl PairReport {
    pub fn new(Defined { place, is_possible }: Defined, used: &Place) -> PairReport {
        let (def_line, use_line) = (place.line(), used.line());
        PairReport { definition: place, def_line, use_line, may_define: is_possible }
    }
}

impl Report {
    /// Those of the tests, and then those of the thresholds.
    pub fn findings(&self) -> impl Iterator<Item = &Diagnostic> {
        let tests = self.tests.iter().flat_map(|test| &test.findings);
        tests.chain(self.missed_thresholds.iter().map(|it| &it.finding))
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.findings().chain(&self.problems)
    }

    /// Whether some intent or setting is wrong.
    pub fn has_errors(&self) -> bool {
        self.problems.iter().any(|problem| problem.severity == Severity::Error)
    }

    /// How each function does by each criterion.
    pub fn results(
        &self,
    ) -> impl Iterator<Item = (&FunctionReport, &'static str, &CriterionReport)> {
        let functions = self.functions.iter();
        functions.flat_map(|it| it.criteria.0.iter().map(move |(name, own)| (it, *name, own)))
    }
}

impl ObligationReport {
    /// Says that it is missing, where nothing around it says so.
    pub fn sentence(&self, function: &FunctionReport) -> String {
        let start = if self.unknown { "Not known to be covered" } else { "Not covered" };
        format!("{start} in `{}`: {}", function.name, self.text)
    }
}

impl std::fmt::Display for NearestTest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "nearest: {}", self.test)?;
        self.parts_at.iter().try_for_each(|step| write!(f, ", which parts from it before {step}"))
    }
}

impl CriterionReport {
    pub fn missing_count(&self) -> u128 {
        match self.count {
            Count::Exact { covered, total, .. } => total - covered,
            Count::Limited { .. } => 0,
        }
    }
}
