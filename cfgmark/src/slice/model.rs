//! What `cfgmark slice` shows.

use crate::harness::Outcome;
use serde::Serialize;

#[derive(Serialize)]
pub struct Slice {
    pub schema: u32,
    pub kind: Kind,
    pub test: Option<String>,
    pub outcome: Option<Outcome>,
    pub from: Origin,
    pub statements: Statements,
    /// By file and line.
    pub lines: Vec<Line>,
    /// Those nearest to the start come first.
    pub functions: Vec<Excerpt>,
    /// Where it may hold too much or too little.
    pub notes: Vec<String>,
    /// Those that have part in the slice, in order, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phases: Option<Vec<Phase>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// All that may bear on it in any run, with no build
    Static,
    /// What did bear on it in one test
    Dynamic,
    /// That, and the choices and indexes that kept other writes from it
    Relevant,
}

#[derive(Serialize)]
pub struct Origin {
    pub what: What,
    /// The same as a phrase.
    pub text: String,
    #[serde(flatten)]
    pub place: Option<Line>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// Which time that the line ran, and how many there were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub times: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum What {
    Line,
    Failure,
    Assertions,
    /// Of a test that never came to an end.
    LastChoice,
}

/// Each counts once, however often it ran.
#[derive(Serialize)]
pub struct Statements {
    pub in_slice: usize,
    pub ran: Option<usize>,
    /// If they were asked for.
    #[serde(flatten)]
    pub counts: Option<Counts>,
}

#[derive(Serialize)]
pub struct Counts {
    /// The statements that are left if no choice is followed.
    pub by_values: usize,
    /// Those that are left if it stops at each call of untraced code.
    pub short_of_untraced: usize,
    /// These two count a statement each time that it ran.
    pub times_in_slice: usize,
    pub times_ran: usize,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Line {
    pub file: String,
    pub line: usize,
}

/// A function with its closures: the lines in the slice, and enough of the rest to read them by.
#[derive(Serialize)]
pub struct Excerpt {
    pub name: String,
    pub file: String,
    pub line: usize,
    pub end_line: usize,
    pub rows: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    pub line: usize,
    pub role: Role,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Start,
    Slice,
    Context,
}

#[derive(Serialize)]
pub struct Phase {
    pub id: String,
    pub kind: PhaseKind,
    pub text: String,
    /// Of statements: their first line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    #[serde(flatten)]
    pub place: Option<Line>,
    /// How many of the slice's values and choices came about in it.
    pub steps: u64,
    pub depends_on: Vec<Dependence>,
    /// Going into it would show more.
    pub folded: bool,
    /// Of one with no phases shown in it: its part of the slice.
    pub lines: Vec<Line>,
    pub phases: Vec<Phase>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PhaseKind {
    Call,
    Loop,
    Lap,
    /// What a call does between its own calls and loops.
    Statements,
    /// Several in a row.
    Fold,
}

#[derive(Serialize)]
pub struct Dependence {
    /// A neighbour, or none for what came before the phase that has been gone into.
    pub phase: Option<String>,
    /// Variables, `a choice` and `its result`.
    pub through: Vec<String>,
}

/// What the HTML page reads.
#[derive(Serialize)]
pub struct Page<'a> {
    pub slice: &'a Slice,
    /// The text of each file that the slice has lines in.
    pub files: std::collections::BTreeMap<&'a str, &'a str>,
}

impl Origin {
    pub(super) fn new(what: What, text: impl Into<String>, place: Option<Line>) -> Origin {
        Origin { what, text: text.into(), place, variable: None, time: None, times: None }
    }
}
