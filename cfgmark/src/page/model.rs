//! All that the page's script reads. It is written and read by one version, and is no schema.
//!
//! Links go by their letters, and tests, files and paths by their positions.

use super::diversions::Diversions;
use crate::criteria::detail::Detail;
use crate::diagnostic::{Note, Severity};
use crate::harness::Outcome;
use crate::intent::Verdict;
use crate::picture::{Picture, Standing};
use crate::report::model::{self as report, Summary};
use crate::words::Words;
use serde::{Serialize, Serializer};
use std::collections::BTreeMap;

/// Offsets in a file's text as the script counts them, in UTF-16 units.
pub type Range = [usize; 2];

#[derive(Serialize)]
pub struct Page<'a> {
    pub title: String,
    pub version: &'static str,
    pub filter: Option<&'a str>,
    /// The revision, if only what touches the lines changed since then is counted.
    pub diff: Option<&'a str>,
    /// Whether `cfgmark divert` has been run.
    pub diverted: bool,
    pub summary: &'a Summary,
    pub criteria: Vec<Criterion>,
    pub problems: Vec<Message<'a>>,
    pub tests: Vec<Test<'a>>,
    #[serde(serialize_with = "crate::render::html::packed")]
    pub functions: Vec<Function<'a>>,
    pub unmeasured: Vec<Unmeasured<'a>>,
    pub files: Vec<File<'a>>,
}

#[derive(Serialize)]
pub struct Criterion {
    pub name: &'static str,
    pub each: &'static str,
    pub figures: Figures,
}

/// The numbers are text, since a count of paths can be too large for the script's.
#[derive(Serialize)]
pub struct Figures {
    pub covered: String,
    pub total: String,
    #[serde(skip_serializing_if = "is_default")]
    pub missing: String,
    /// Nothing if there is nothing to cover, or some of it could not be counted.
    pub percent: Option<u128>,
    /// How many functions hit a limit.
    #[serde(skip_serializing_if = "is_default")]
    pub limited: usize,
}

#[derive(Serialize)]
pub struct File<'a> {
    pub name: &'a str,
    pub text: &'a str,
    /// One for each criterion, if it has measured functions.
    pub figures: Vec<Figures>,
}

#[derive(Serialize)]
pub struct Spot {
    pub name: String,
    /// Nothing if the page does not hold the file.
    pub file: Option<usize>,
    pub line: usize,
    pub range: Range,
}

/// A diagnostic.
#[derive(Serialize)]
pub struct Message<'a> {
    pub level: Severity,
    pub code: Option<&'static str>,
    pub text: &'a str,
    pub labels: Vec<Label<'a>>,
    pub notes: &'a [Note],
}

#[derive(Serialize)]
pub struct Label<'a> {
    pub spot: Spot,
    pub text: &'a str,
    /// Its first line: what comes before it, itself, and what comes after.
    pub excerpt: [&'a str; 3],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Test<'a> {
    pub key: String,
    pub suite: String,
    pub spot: Option<Spot>,
    pub outcome: Outcome,
    pub verdict: Verdict,
    pub is_off_path: bool,
    pub reason: Option<&'a str>,
    /// Only those in functions that the page lacks. The others are with their intents.
    pub findings: Vec<Message<'a>>,
}

#[derive(Serialize)]
pub struct Unmeasured<'a> {
    pub name: &'a str,
    pub spot: Spot,
    pub lines: usize,
    pub reason: &'a str,
}

#[derive(Serialize)]
pub struct Function<'a> {
    pub key: String,
    pub file: usize,
    pub line: usize,
    pub range: Range,
    pub calls: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub changed: bool,
    #[serde(serialize_with = "crate::render::html::drawn")]
    pub picture: Picture,
    pub links: Vec<Link>,
    /// The line of each node.
    pub nodes: Vec<usize>,
    /// Each comes before those inside it.
    pub regions: Vec<Region>,
    /// One for each criterion, unless it has nothing to say of this function.
    pub criteria: Vec<Option<Coverage<'a>>>,
    pub visits: Vec<Visit>,
    pub paths: Vec<Path>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub intents: Vec<Intent<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub broken: Vec<Break<'a>>,
    /// Nothing if no verdict of `cfgmark divert` holds for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diversions: Option<Diversions<'a>>,
}

#[derive(Serialize)]
pub struct Link {
    pub name: String,
    pub from: usize,
    pub to: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<Phrase>,
    /// The choice that leads down it, or else the start of its code.
    pub range: Range,
    /// The line that its letter stands beside, unless it has no choice and no code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    pub began: u64,
    pub ended: u64,
    pub standing: Standing,
    /// Why no test need take it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excuse: Option<String>,
}

/// Code that runs as one, apart from the regions inside it.
#[derive(Serialize)]
pub struct Region {
    pub range: Range,
    pub kind: RegionKind,
    /// The links that it lies on.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub links: String,
    #[serde(skip_serializing_if = "is_default")]
    pub count: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RegionKind {
    Ran,
    Never,
    /// It is justified, or no recorded build had it.
    Aside,
    Dead,
    Unmeasured,
    /// A closure or an inner function, which has a graph of its own.
    Inner,
}

#[derive(Serialize)]
pub struct Coverage<'a> {
    pub figures: Figures,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<&'a str>,
    /// In source order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<Gap<'a>>,
    /// How many more are missing than are listed.
    #[serde(skip_serializing_if = "is_default")]
    pub unlisted: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub justified: Vec<Gap<'a>>,
    /// How many more are left out of the total than are listed.
    #[serde(skip_serializing_if = "is_default")]
    pub excused: String,
    #[serde(skip_serializing_if = "Detail::is_none")]
    pub detail: &'a Detail,
}

/// An obligation that is not met.
#[derive(Serialize)]
pub struct Gap<'a> {
    pub line: usize,
    pub range: Range,
    pub text: Phrase,
    pub path: &'a str,
    /// A second run of links, if it takes two.
    #[serde(skip_serializing_if = "is_default")]
    pub other: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Phrase>,
    /// It may have been met, but nothing shows that it was.
    #[serde(skip_serializing_if = "is_default")]
    pub unknown: bool,
    /// Its reason is a proof.
    #[serde(skip_serializing_if = "is_default")]
    pub infeasible: bool,
    /// Where a data-flow pair starts, and whether that only may be a definition. `range` is its use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition: Option<(Spot, bool)>,
    /// The test that came nearest, and the step that it did not take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nearest: Option<(&'a str, Option<Phrase>)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'a str>,
}

/// What some calls passed.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Trace {
    /// How many times each link began.
    pub counts: BTreeMap<String, u64>,
    /// The links that began more often than they ended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub broken: Vec<String>,
    /// The regions that ran though none of their links began, or did not though one did.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub odd: Vec<usize>,
}

/// All of one test's calls of one function.
#[derive(Serialize)]
pub struct Visit {
    /// Nothing for the calls that are credited to no test.
    pub test: Option<usize>,
    pub calls: u64,
    /// The commonest paths, each with how many calls took it.
    pub paths: Vec<(usize, u64)>,
    /// How many calls took paths that are not listed.
    #[serde(skip_serializing_if = "is_default")]
    pub unlisted: u64,
    /// Nothing if there is only one call, whose path then says the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Path {
    /// Its letters, with repeats folded: `a (b c)×3 d`.
    pub text: String,
    /// How many links come after those of the text.
    #[serde(skip_serializing_if = "is_default")]
    pub cut: u64,
    pub trace: Trace,
}

/// One of a test's intents, or its accepted path, held against its calls.
#[derive(Serialize)]
pub struct Intent<'a> {
    pub test: usize,
    pub wish: Phrase,
    /// The path of the call that was judged.
    pub path: Option<usize>,
    pub intended: String,
    pub parting: Option<String>,
    pub finding: Option<Message<'a>>,
}

#[derive(Serialize)]
pub struct Break<'a> {
    pub link: &'a str,
    pub line: usize,
    pub range: Range,
    pub cause: &'static str,
    pub calls: u64,
    pub tests: &'a [String],
}

/// Written as its parts, which are text and code by turns.
pub struct Phrase(pub Words);

impl Serialize for Phrase {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.parts().serialize(serializer)
    }
}

impl From<report::Figures> for Figures {
    fn from(figures: report::Figures) -> Figures {
        let report::Figures { covered, total, limited_functions: limited } = figures;
        Figures {
            covered: covered.to_string(),
            total: total.to_string(),
            missing: unless_zero(total - covered),
            percent: figures.percent().filter(|_| limited == 0),
            limited,
        }
    }
}

pub fn unless_zero(number: u128) -> String {
    if number == 0 { String::new() } else { number.to_string() }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
