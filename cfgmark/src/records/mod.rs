//! What the test runs recorded, as far as it still holds for the source.

mod choose;
mod file;
mod freshness;
mod harness;
mod session;

pub use session::{Catalog, Suite};

use crate::calls::{CallTree, OwnerId};
use crate::diagnostic::Diagnostic;
use crate::project::{Function, Project};
use cfgmark_flow::{Fingerprint, Marks, Table, ids};
use rustc_hash::FxHashMap;
use std::sync::Arc;

ids! { pub RunId; }

#[derive(Default)]
pub struct Recording {
    pub owners: Table<OwnerId, Owner>,
    pub runs: Table<RunId, Run>,
    trees: FxHashMap<u64, CallTree>,
    /// All that the runs were compiled with.
    pub compiled: Catalog,
    /// How many tests left a record and can no longer be found in the source.
    pub forgotten: usize,
    pub warnings: Vec<Diagnostic>,
}

/// One run of one suite that some record still comes from.
pub struct Run {
    pub catalogs: Vec<Arc<Catalog>>,
    /// The owner of its calls that no test is known to have made.
    pub stray: OwnerId,
    /// Some of its calls are missing.
    pub incomplete: bool,
}

/// A test, or a group of calls that are not one test's.
pub struct Owner {
    pub name: String,
    pub suite: Suite,
    pub kind: OwnerKind,
    pub outcome: Outcome,
    pub evidence: Evidence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnerKind {
    Test,
    /// Doctests that cannot be told apart.
    Group,
    /// Calls that no test is known to have made.
    Stray,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Passed,
    Failed,
    Ignored,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// It ran, and its calls count.
    Current(RunId),
    /// Its code may have changed since it ran.
    Outdated,
    /// It left no record, so it may not have run.
    Absent,
}

impl Recording {
    pub fn read(project: &Project) -> Recording {
        let (sessions, warnings) =
            session::read_all(&project.workspace, &project.workspace.build_dir);
        choose::newest(project, sessions, Recording { warnings, ..Recording::default() })
    }

    /// Whether the recorded builds were meant to trace the function.
    pub fn traces(&self, function: Function) -> bool {
        self.covers(function.marks()) || self.compiled.has(function.code.name_id)
    }

    /// Whether the recorded builds were meant to trace code with these marks.
    pub fn covers(&self, marks: Marks) -> bool {
        marks.annotated
    }

    pub fn tree(&self, function: Fingerprint) -> Option<&CallTree> {
        self.trees.get(&function.bits())
    }
}

impl Run {
    pub fn compiled(&self, id: Fingerprint) -> bool {
        self.catalogs.iter().any(|catalog| catalog.has(id))
    }
}

impl Owner {
    pub fn is_current(&self) -> bool {
        matches!(self.evidence, Evidence::Current(_))
    }
}
