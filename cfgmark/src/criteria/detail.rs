//! What some criteria show beside their obligations.

use crate::words::Words;
use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Detail {
    #[default]
    #[serde(skip)]
    None,
    /// The most laps of any loop in a path that counts.
    Laps(u32),
    /// Those with more than one condition.
    Decisions(Vec<TruthTable>),
    Loops(Vec<LoopAccount>),
    /// The lines of the code that this criterion cannot measure.
    Unmeasured(Vec<usize>),
}

#[derive(Clone, Debug, Serialize)]
pub struct TruthTable {
    pub line: usize,
    pub text: String,
    pub conditions: Vec<Column>,
    /// Those that were seen, and then those that are lacking.
    pub rows: Vec<TruthRow>,
    pub unlisted_rows: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Column {
    pub text: String,
    pub proved: bool,
    /// The positions of the rows that prove it, or that would.
    pub pair: Vec<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TruthRow {
    /// Nothing for a condition that is skipped.
    pub values: Vec<Option<bool>>,
    pub outcome: bool,
    pub seen: bool,
    /// One test that made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct LoopAccount {
    pub line: usize,
    pub text: String,
    pub class: LoopClass,
    /// The first and last of each run of lap counts that were seen.
    pub seen: Vec<[u64; 2]>,
    pub wanted: Vec<String>,
    /// Counts just outside its range, which a test should try for and fail to get.
    pub attempts: Vec<u64>,
    /// For the outermost loop of a nest, how to test the nest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub plan: Vec<Words>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LoopClass {
    Single,
    Nested,
    Concatenated,
    Tangled,
}

impl Detail {
    pub fn is_none(&self) -> bool {
        matches!(self, Detail::None)
    }
}

impl LoopClass {
    pub fn name(self) -> &'static str {
        match self {
            LoopClass::Single => "single",
            LoopClass::Nested => "nested",
            LoopClass::Concatenated => "concatenated",
            LoopClass::Tangled => "tangled",
        }
    }
}
