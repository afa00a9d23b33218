//! Coverage criteria. Each is a pure function from a graph and its calls to obligations.

mod basis;
mod blocks;
mod branch;
mod budget;
mod checked;
mod data;
pub mod detail;
mod edge_pair;
mod lcsaj;
mod logic;
mod loops;
pub mod nearest;
mod objects;
mod order;
mod path_text;
mod pattern;
mod prime;
mod reach;
mod sites;
mod specified;
mod statement;
mod subgraph;
mod subject;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod trie;
mod whole;

pub use blocks::{BlockId, BlockView};
pub use budget::Limit;
pub use loops::LapRange;
pub use reach::Reach;
pub use subgraph::{Routes, Subgraph};
pub use subject::{DEFAULT_LAPS, Settings, Shared, Subject, TestNames};
pub use trie::{PrefixId, Trie};

use crate::diagnostic::{Diagnostic, Place};
use crate::words::{Words, likeliest};
use cfgmark_flow::{LinkId, Span};
use detail::Detail;
use nearest::Nearest;

pub struct Criterion {
    pub name: &'static str,
    /// What it has one obligation for.
    pub each: &'static str,
    pub measure: fn(&Subject) -> Coverage,
    /// Its obligations are paths, which a test can follow part of the way.
    pub has_paths: bool,
    pub needs: Needs,
}

/// What it takes to measure a criterion. All after the first need data.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needs {
    Graph,
    /// A project from [`crate::project::Project::with_data`].
    Data,
    /// A deeper run, watched for calls on one object.
    Objects,
    /// A deeper run, sliced from its assertions.
    Slices,
}

const fn of_places(
    name: &'static str,
    measure: fn(&Subject) -> Coverage,
    each: &'static str,
) -> Criterion {
    Criterion { name, each, measure, has_paths: false, needs: Needs::Graph }
}

const fn of_paths(
    name: &'static str,
    measure: fn(&Subject) -> Coverage,
    each: &'static str,
) -> Criterion {
    Criterion { name, each, measure, has_paths: true, needs: Needs::Graph }
}

const fn of_data(
    name: &'static str,
    measure: fn(&Subject) -> Coverage,
    each: &'static str,
) -> Criterion {
    Criterion { needs: Needs::Data, ..of_places(name, measure, each) }
}

const fn of_runs(
    name: &'static str,
    measure: fn(&Subject) -> Coverage,
    needs: Needs,
    each: &'static str,
) -> Criterion {
    Criterion { needs, ..of_places(name, measure, each) }
}

pub static ALL: &[Criterion] = &[
    of_places("statement", statement::measure, "statement or tail expression"),
    of_places("decision", logic::decision, "outcome of a whole decision, and each arm"),
    of_paths("branch", branch::measure, "link that leaves a decision or a case"),
    of_places("condition", logic::condition, "truth value of a condition"),
    of_paths("compound", logic::compound::measure, "way to evaluate a decision"),
    of_places("mcdc", logic::mcdc::unique_cause, "condition, shown to decide by itself"),
    of_places("mcdc-masking", logic::mcdc::masking, "condition, seen both ways unmasked"),
    of_places("pattern", pattern::measure, "alternative or refutable part of a pattern"),
    of_paths("edge-pair", edge_pair::measure, "path of two edges between blocks"),
    of_paths("prime", prime::measure, "simple path that lies in no longer one"),
    of_paths(
        "boundary-interior",
        whole::boundary_interior,
        "path to the exit or to its first repeat",
    ),
    of_paths("path", whole::path, "entry-to-exit path, up to a bound on laps"),
    of_paths("basis", basis::measure, "unit of the cyclomatic number"),
    of_paths("lcsaj", lcsaj::measure, "run of code in text order, with its jump"),
    of_places("loop-boundary", loops::boundary, "loop, times zero, one and many laps"),
    of_places("loop-range", loops::range, "lap count of interest in a known range"),
    of_places("entry-exit", sites::entry_exit, "entry, `return`, `?` and end"),
    of_places("call", sites::call, "call site"),
    of_paths("error-link", sites::error_link, "`?`, which must fail"),
    of_paths("specified", specified::measure, "path that cfgmark.toml lists"),
    of_data("all-defs", data::uses::all_defs, "definition, which must reach some use"),
    of_data("all-c-uses", data::uses::all_c_uses, "definition and use outside a predicate"),
    of_data("all-p-uses", data::uses::all_p_uses, "definition, use in a predicate, and outcome"),
    of_data("all-c-some-p", data::uses::all_c_some_p, "c-use of a definition, or else one p-use"),
    of_data("all-p-some-c", data::uses::all_p_some_c, "p-use of a definition, or else one c-use"),
    of_data("all-uses", data::uses::all_uses, "definition and use that it reaches"),
    Criterion {
        has_paths: true,
        ..of_data("all-du-paths", data::du_paths::measure, "simple path from a definition to a use")
    },
    of_runs(
        "method-pairs",
        objects::method_pairs,
        Needs::Objects,
        "field set in one method and used in another, in one call",
    ),
    of_runs(
        "class-pairs",
        objects::class_pairs,
        Needs::Objects,
        "field set in one call and used in the next on that object",
    ),
    of_runs(
        "lifecycle",
        objects::lifecycle,
        Needs::Objects,
        "method that cfgmark.toml lets follow another",
    ),
    of_runs(
        "checked",
        checked::measure,
        Needs::Slices,
        "statement, which an assertion must depend on",
    ),
];

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub covered: u128,
    /// Covered and missing obligations, or the reason that they could not be counted.
    pub total: Total,
    /// How many obligations are left out of the total because they cannot or need not be met.
    pub excused: u128,
    /// Some or all of the obligations, the most useful first.
    pub listed: Vec<Obligation>,
    pub detail: Detail,
    /// What the calls did that the user said they could not.
    pub flags: Vec<(Span, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Total {
    Exact(u128),
    Limited(String),
}

#[derive(Clone, Debug)]
pub struct Obligation {
    pub status: Status,
    /// Where a reader should look.
    pub span: Span,
    /// What meets it. Justifications go by this, so it does not depend on the calls.
    pub words: Words,
    /// The run of links that a call must take to meet it. It may be empty.
    pub links: Vec<LinkId>,
    /// A second run, if it takes two.
    pub other_links: Vec<LinkId>,
    /// How it stands with the calls so far.
    pub notes: Vec<Words>,
    pub nearest: Option<Nearest>,
    /// For a data-flow obligation, whose own span is that of the use.
    pub defined: Option<Defined>,
    /// It is not known to be covered, though it may be.
    pub is_unknown: bool,
}

#[derive(Clone, Debug)]
pub struct Defined {
    pub place: Place,
    /// It is a method or a `&mut` that may change the variable, and may not.
    pub is_possible: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Covered,
    Missing,
    Justified(String),
    /// With what the proof found in conflict.
    Infeasible(String),
}

pub fn named(name: &str) -> Result<&'static Criterion, Diagnostic> {
    ALL.iter().find(|criterion| criterion.name == name.trim()).ok_or_else(|| {
        let names: Vec<&str> = ALL.iter().map(|criterion| criterion.name).collect();
        Diagnostic::error(format!("there is no criterion `{name}`"))
            .suggest(likeliest(name, &names))
            .note("note", format!("the criteria are {}", names.join(", ")))
    })
}

impl Criterion {
    /// Whether it takes a run of its own, and so is not part of `all`.
    pub fn is_deep(&self) -> bool {
        self.needs > Needs::Data
    }
}

impl PartialEq for Criterion {
    fn eq(&self, other: &Criterion) -> bool {
        self.name == other.name
    }
}

impl Default for Total {
    fn default() -> Total {
        Total::Exact(0)
    }
}

impl Obligation {
    pub fn new(status: Status, span: Span, words: Words, links: Vec<LinkId>) -> Obligation {
        Obligation {
            status,
            span,
            words,
            links,
            other_links: Vec::new(),
            notes: Vec::new(),
            nearest: None,
            defined: None,
            is_unknown: false,
        }
    }
}

impl Coverage {
    /// Cuts the list to what `subject` asks for.
    pub fn trim(&mut self, subject: &Subject) {
        let mut room = [subject.covered_at_most(), subject.list_at_most, subject.list_at_most];
        self.listed.retain(|obligation| {
            let room = &mut room[obligation.status.rank()];
            room.checked_sub(1).map(|left| *room = left).is_some()
        });
    }
}

impl Status {
    /// Its position among covered, missing and excused.
    pub fn rank(&self) -> usize {
        match self {
            Status::Covered => 0,
            Status::Missing => 1,
            Status::Justified(_) | Status::Infeasible(_) => 2,
        }
    }

    pub fn new(covered: bool, excuse: Option<&str>) -> Status {
        match excuse {
            _ if covered => Status::Covered,
            Some(reason) => Status::Justified(reason.to_owned()),
            None => Status::Missing,
        }
    }
}
