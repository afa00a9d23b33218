//! What the test runs recorded, as far as it still holds for the source.

pub mod archive;
mod choose;
mod freshness;
mod raw;
mod session;
mod store;

pub use choose::{Choice, choose};
pub use freshness::UnchangedTests;
pub use raw::driven::{About, RunDir, Style, prepare};
pub use raw::entries;
pub use raw::trials::{TrialReader, starts};
pub use session::{Catalog, Gap, Session, Snapshot, Tracing};
pub use store::{Lock, Store};

use crate::calls::{CallTree, OwnerId};
use crate::criteria::Reach;
use crate::diagnostic::Diagnostic;
use crate::harness::Outcome;
use crate::project::naming::unraw;
use crate::project::{Function, Suite};
use cfgmark_flow::{Fingerprint, Id, Marks, Table, ids, relative_path};
use cfgmark_flow::{Flow, cfg_fingerprint};
use choose::{Chosen, Fate};
use rustc_hash::FxHashMap;
use session::{Loss, Part};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

ids! { pub RunId; }

#[derive(Default)]
pub struct Recording {
    pub tracing: Tracing,
    /// A test that ran on several machines is several of these.
    pub owners: Table<OwnerId, Owner>,
    pub runs: Table<RunId, Run>,
    trees: FxHashMap<u64, CallTree>,
    /// All that the runs were compiled with.
    pub compiled: Catalog,
    /// Why the function with each of these ids was left as it is.
    pub refused: BTreeMap<u64, String>,
    pub gaps: BTreeSet<Gap>,
    /// How many tests left a record and can no longer be found in the source.
    pub forgotten: usize,
    /// The files that have been edited since each suite last ran.
    pub edited: Vec<(Suite, String)>,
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

/// A test, or the calls of one run that no test is known to have made.
pub struct Owner {
    /// Nothing for stray calls.
    pub test: Option<String>,
    pub suite: Suite,
    pub outcome: Outcome,
    pub evidence: Evidence,
}

/// The better kinds come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// It ran, and its calls count.
    Current(RunId),
    /// Its code may have changed since it ran.
    Outdated,
    /// It left no record, so it may not have run.
    Absent,
}

impl Recording {
    pub fn new(choice: Choice, warnings: Vec<Diagnostic>) -> Recording {
        let mut recording = Recording {
            forgotten: choice.forgotten,
            edited: choice.edited,
            warnings,
            ..Recording::default()
        };
        choice.sessions.into_iter().for_each(|chosen| recording.add(chosen));
        let mut seen = HashSet::new();
        let catalogs = recording.runs.rows().iter().flat_map(|run| &run.catalogs);
        let distinct = catalogs.filter(|catalog| seen.insert(Arc::as_ptr(catalog)));
        recording.compiled.0.extend(distinct.flat_map(|catalog| &catalog.0));
        recording
    }

    fn add(&mut self, Chosen { mut session, suite, fates, strays_count }: Chosen) {
        let current = Evidence::Current(RunId::new(self.runs.len()));
        let tests = session.tests.iter().zip(fates).map(|(test, fate)| {
            let (evidence, outcome) = match (fate, test.part) {
                (Fate::Dropped, _) => return None,
                (Fate::Outdated, _) => (Evidence::Outdated, Outcome::Unknown),
                (Fate::Kept, Part::Ran) => (current, test.outcome),
                (Fate::Kept, Part::Asked | Part::Listed) => (Evidence::Absent, test.outcome),
            };
            let id =
                self.owners.push(Owner { test: Some(unraw(&test.name)), suite, outcome, evidence });
            Some(id).filter(|_| evidence == current)
        });
        let mut owners: Vec<Option<OwnerId>> = tests.collect();
        // Stray calls that do not count still cast doubt on verdicts.
        let evidence = if strays_count { current } else { Evidence::Outdated };
        let stray =
            self.owners.push(Owner { test: None, suite, outcome: Outcome::Unknown, evidence });
        owners.push(Some(stray));

        session.renumber(|owner| owners[owner.index()]);
        for (function, tree) in session.trees {
            self.trees.entry(function).or_default().append(tree);
        }
        self.tracing = session.tracing;
        self.refused.extend(session.snapshot.iter().flat_map(|it| it.refused.clone()));
        self.gaps.extend(session.gaps);
        self.runs.push(Run {
            catalogs: session.catalogs,
            stray,
            incomplete: session.loss != Loss::None,
        });
    }

    /// Whether the recorded builds were meant to trace the function.
    pub fn traces(&self, function: Function) -> bool {
        self.tracing.covers(function.marks()) || self.compiled.has(function.code.name_id)
    }

    /// The names of the tests that called any of `functions`, if there are some and that is known.
    pub fn callers(&self, functions: &[Function]) -> Option<HashSet<&str>> {
        let trees: Option<Vec<_>> = functions.iter().map(|it| self.tree(it.code.id)).collect();
        let calls = trees.filter(|it| !it.is_empty())?.into_iter().flat_map(|it| &it.calls);
        calls.map(|call| self.owners[call.owner].test.as_deref()).collect()
    }

    /// What the recorded builds have of a function. Of one that has changed since, it is all.
    pub fn reach(&self, function: Function, flow: &Flow) -> Reach {
        let (id, compiled) = (function.code.id, &self.compiled);
        Reach::new(flow, |cfg, on| !compiled.has(id) || compiled.has(cfg_fingerprint(id, cfg, on)))
    }

    /// Why the function has no probes, though it has a graph.
    pub fn why_untraced(&self, function: Function) -> Option<&str> {
        if function.code.is_const && self.tracing == Tracing::Annotated {
            return Some("only `cfgmark test` can trace a `const fn`");
        }
        self.refused.get(&function.code.id.bits()).map(String::as_str)
    }

    /// `owner` must be current.
    pub fn run_of(&self, owner: OwnerId) -> &Run {
        let Evidence::Current(run) = self.owners[owner].evidence else {
            panic!("only a current owner has a run")
        };
        &self.runs[run]
    }

    pub fn tree(&self, function: Fingerprint) -> Option<&CallTree> {
        self.trees.get(&function.bits())
    }
}

impl Tracing {
    /// Whether code with these marks is to be traced.
    pub fn covers(self, marks: Marks) -> bool {
        marks.annotated || (self == Tracing::Everything && !marks.test_code)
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

fn left_out(path: &Path, workspace_root: &Path, error: &anyhow::Error) -> Diagnostic {
    let name = relative_path(path, workspace_root);
    Diagnostic::warning(format!("the record {name} is left out: {error:#}"))
        .help("run the tests again, or run `cfgmark clean`")
}
