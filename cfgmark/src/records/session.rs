//! One run of one suite, with each call given to its test. It names nothing on this machine.

use crate::calls::{CallTree, OwnerId};
use crate::harness::Outcome;
use crate::project::{File, Project, Suite, SuiteName};
use cfgmark_flow::{Fingerprint, Id};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

#[derive(Serialize, Deserialize)]
pub struct Session {
    /// With the suite, this tells one session from every other.
    pub started: SystemTime,
    pub suite: SuiteName,
    pub tracing: Tracing,
    /// Without one, only the times of files tell what has changed.
    pub snapshot: Option<Arc<Snapshot>>,
    /// One for each program that took part.
    pub catalogs: Vec<Arc<Catalog>>,
    /// Each owns the calls whose owner is its position. See [`Session::stray`] for the rest.
    pub tests: Vec<TestRecord>,
    /// `tests` holds all that ran, so no stray call is from a test that has since been deleted.
    pub knows_its_tests: bool,
    pub loss: Loss,
    pub gaps: Vec<Gap>,
    /// By the function's id.
    pub trees: BTreeMap<u64, CallTree>,
}

/// Why some of a session's calls are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Loss {
    None,
    /// A file was damaged, or a process could not reach its file.
    Some,
    /// The disk was full or read-only, so any share of them may be.
    NoRoom,
    /// A process reached the limit on the length of its file, with the same result.
    TooLong,
}

impl Loss {
    /// Whether none of the session's calls can count. Such a session is never stored.
    pub fn is_total(self) -> bool {
        self >= Loss::NoRoom
    }
}

/// Which functions a build was meant to trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Tracing {
    #[default]
    Annotated,
    Everything,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TestRecord {
    pub name: String,
    pub part: Part,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Part {
    Ran,
    /// The session was to run it, and has no record of it.
    Asked,
    /// The binary holds it, and the session was not to run it.
    Listed,
}

/// The source that a session was built from.
#[derive(Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// The digest of each file, by its name.
    pub files: BTreeMap<String, u64>,
    /// The [`File::code_digest`] of each.
    pub code: Catalog,
    pub tests: Catalog,
    /// Why the function with each of these ids was left as it is.
    pub refused: BTreeMap<u64, String>,
}

/// The ids of what was compiled into a program.
#[derive(Default, Serialize, Deserialize)]
pub struct Catalog(pub FxHashSet<u64>);

/// Code that a build compiled with no probes, which the source alone does not show.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Gap {
    pub package: String,
    pub name: String,
    pub file: String,
    pub lines: usize,
    pub reason: String,
}

impl Session {
    pub fn new(project: &Project, suite: Suite, started: SystemTime, tracing: Tracing) -> Session {
        Session {
            started,
            suite: suite.name(&project.workspace),
            tracing,
            snapshot: None,
            catalogs: Vec::new(),
            tests: Vec::new(),
            knows_its_tests: true,
            loss: Loss::None,
            gaps: Vec::new(),
            trees: BTreeMap::new(),
        }
    }

    /// The owner of the calls that no test is known to have made.
    pub fn stray(&self) -> OwnerId {
        OwnerId::new(self.tests.len())
    }

    /// Gives each call a new owner, or drops it. The owners must keep their order.
    pub fn renumber(&mut self, new: impl Fn(OwnerId) -> Option<OwnerId>) {
        self.trees.retain(|_, tree| {
            tree.calls.retain_mut(|call| new(call.owner).map(|owner| call.owner = owner).is_some());
            !tree.calls.is_empty()
        });
    }

    pub fn lose(&mut self, loss: Loss) {
        self.loss = self.loss.max(loss);
    }

    pub fn tests_run(&self) -> usize {
        self.tests.iter().filter(|test| test.part == Part::Ran).count()
    }

    pub fn compiled(&self, id: Fingerprint) -> bool {
        self.catalogs.iter().any(|catalog| catalog.has(id))
    }
}

impl TestRecord {
    pub fn new(name: impl Into<String>, part: Part, outcome: Outcome) -> TestRecord {
        TestRecord { name: name.into(), part, outcome }
    }

    pub fn listed(name: &str, ignored: bool) -> TestRecord {
        TestRecord::new(
            name,
            Part::Listed,
            if ignored { Outcome::Ignored } else { Outcome::Unknown },
        )
    }
}

impl Snapshot {
    pub fn of(project: &Project) -> Snapshot {
        let files = project.files.rows().iter().map(|file| (file.text.name.clone(), file.digest));
        let tests = project.tests().map(|test| test.code.id.bits());
        Snapshot {
            files: files.collect(),
            code: Catalog(
                project.files.rows().iter().map(File::code_digest).map(Fingerprint::bits).collect(),
            ),
            tests: Catalog(tests.collect()),
            refused: BTreeMap::new(),
        }
    }
}

impl Catalog {
    pub fn has(&self, id: Fingerprint) -> bool {
        self.0.contains(&id.bits())
    }
}
