//! What a report says of each line, for the formats that know nothing of graphs.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::path::PathBuf;

/// By their numbers.
pub type Lines = BTreeMap<usize, Line>;

#[derive(Default)]
pub struct FileLines {
    /// Relative to the workspace root.
    pub name: String,
    pub path: PathBuf,
    pub package: String,
    pub functions: Vec<FunctionLines>,
    pub lines: Lines,
    pub totals: LineTotals,
}

pub struct FunctionLines {
    /// No other in its file has the same.
    pub name: String,
    pub line: usize,
    pub calls: u64,
    pub lines: Lines,
    pub totals: LineTotals,
}

#[derive(Default)]
pub struct Line {
    /// How often the busiest code on it is known to have run.
    pub hits: u64,
    /// For each choice on it, how often each of its ways on this line was taken.
    pub choices: Vec<Vec<u64>>,
    /// Each with whether it has met MC/DC.
    pub conditions: Vec<(String, bool)>,
}

#[derive(Clone, Copy, Default)]
pub struct LineTotals {
    pub lines: Share,
    pub branches: Share,
    pub conditions: Share,
}

#[derive(Clone, Copy, Default)]
pub struct Share {
    pub covered: usize,
    pub total: usize,
}

impl FileLines {
    pub fn called(&self) -> Share {
        self.functions.iter().map(|function| function.calls > 0).collect()
    }
}

impl Line {
    pub fn branches(&self) -> Share {
        self.choices.iter().flatten().map(|&taken| taken > 0).collect()
    }
}

impl LineTotals {
    pub fn of(files: &[FileLines]) -> LineTotals {
        let sum = |part: fn(&LineTotals) -> Share| files.iter().map(|it| part(&it.totals)).sum();
        LineTotals {
            lines: sum(|it| it.lines),
            branches: sum(|it| it.branches),
            conditions: sum(|it| it.conditions),
        }
    }
}

impl Sum for Share {
    fn sum<I: Iterator<Item = Share>>(shares: I) -> Share {
        shares.fold(Share::default(), |all, it| Share {
            covered: all.covered + it.covered,
            total: all.total + it.total,
        })
    }
}

/// From whether each of some things is covered.
impl FromIterator<bool> for Share {
    fn from_iter<I: IntoIterator<Item = bool>>(all: I) -> Share {
        all.into_iter().map(|it| Share { covered: usize::from(it), total: 1 }).sum()
    }
}
