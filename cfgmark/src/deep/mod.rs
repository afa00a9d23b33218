//! The deeper run: chosen tests run again in a build of its own, and each leaves an ordered trace.
//!
//! Test code is traced too. Each test has a process to itself, so all that is recorded is its own.
//! Doctests are never run, and nothing here enters the coverage.

mod naming;
mod pack;
mod process;
#[cfg(test)]
mod tests;
mod trace;
mod value;

pub use naming::narrowed;
pub use process::TestRun;
pub(crate) use process::{end_of, wait};
pub use trace::{CallNumber, Ending, Moment, ThreadNumber, Trace};
pub use value::{Shown, Value};

use crate::config::Config;
use crate::diagnostic::Diagnostic;
use crate::harness;
use crate::project::selection::{Flags, Selection};
use crate::project::{Function, Project, Suite};
use crate::records::{self, Lock, RunDir, Store, Style};
use crate::run::{Driver, Invocation, Launch, Notes, Purpose, Refusals, Toolchain};
use crate::words::count;
use anyhow::{Context, Result};
use cfgmark_runtime::deep_format::{CELL, MOST_CELLS};
use cfgmark_runtime::format::PENDING;
use rayon::prelude::*;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// How much one test may record, before it is compressed. A probe takes 8 bytes, an entry 16, and a
/// note 16 or more.
pub const MOST_BYTES: u64 = MOST_CELLS * CELL as u64;

pub struct Request<'p> {
    pub project: &'p Project,
    pub config: &'p Config,
    pub selection: &'p Selection,
    /// For cargo, on top of the selection's.
    pub flags: Vec<OsString>,
    /// Whether `show` notes anything. It makes no difference to the build.
    pub shows_values: bool,
    /// A test that takes longer is killed, and is unfinished.
    pub patience: Option<Duration>,
    /// No more than [`MOST_BYTES`] counts.
    pub most_bytes: u64,
    pub progress: &'p (dyn Fn(&str, String) + Sync),
}

/// The deep build, which no other command can change while this lives.
pub struct Build<'p> {
    request: Request<'p>,
    /// By suite and name.
    pub tests: Vec<Test>,
    pub omissions: Omissions,
    directory: PathBuf,
    _lock: Lock,
}

#[derive(Clone)]
pub struct Test {
    pub suite: Suite,
    /// As the harness gives it. A program with a `main` of its own is one test, named after it.
    pub name: String,
    pub is_ignored: bool,
    has_harness: bool,
    launch: Arc<Launch>,
}

/// What the build went without, since it did not compile.
pub struct Omissions(Refusals);

impl<'p> Request<'p> {
    pub fn new(project: &'p Project, config: &'p Config, selection: &'p Selection) -> Request<'p> {
        Request {
            project,
            config,
            selection,
            flags: Vec::new(),
            shows_values: false,
            patience: None,
            most_bytes: MOST_BYTES,
            progress: &crate::terminal::progress,
        }
    }

    /// Builds, and runs each test that `is_wanted`, even one that is ignored.
    pub fn run(self, is_wanted: impl Fn(&Test) -> bool) -> Result<(Vec<TestRun>, Omissions)> {
        let build = self.build()?;
        let tests = Vec::from_iter(build.tests.iter().filter(|it| is_wanted(it)));
        Ok((build.run(&tests)?, build.omissions))
    }

    /// Cargo reuses what it can of the last deep build.
    pub fn build(self) -> Result<Build<'p>> {
        let Request { project, config, selection, progress, .. } = self;
        crate::run::check_platform()?;
        if selection.targets.doc {
            return Err(Diagnostic::error("a deeper run cannot follow doctests")
                .help("leave out `--doc`")
                .into());
        }
        let toolchain = &Toolchain::find(selection)?;
        let store = &Store::of(&project.workspace);
        let lock = store.lock_deep(crate::terminal::waiting)?;
        let own = Flags::default()
            .values("--profile", &selection.build.profile)
            .switch("--tests", selection.targets.is_default());
        let build_flags = [selection.flags().0, own.0, self.flags.clone()].concat();
        let invocation = Invocation::of_build(build_flags);
        let driver = Driver {
            project,
            config,
            toolchain,
            store,
            purpose: Purpose::Deep,
            addition: None,
            progress,
        };
        if !driver.run(&invocation, &lock)?.success() {
            return Err(Diagnostic::error("cargo failed, and no test ran").into());
        }

        let directory = store.deep().join(PENDING);
        let binaries = records::entries(&directory).into_par_iter().filter(|it| it.is_dir());
        let tests = binaries.map(|it| tests_of(project, &RunDir(it)));
        let mut tests = tests.collect::<Result<Vec<_>>>()?.concat();
        tests.sort_by(|a, b| (a.suite, &a.name).cmp(&(b.suite, &b.name)));
        let omissions = Omissions(driver.refusals()?);
        Ok(Build { request: self, tests, omissions, directory, _lock: lock })
    }
}

impl Build<'_> {
    /// The runs are in the order of `tests`. Their traces outlive the build, and leave no file.
    pub fn run(&self, tests: &[&Test]) -> Result<Vec<TestRun>> {
        (self.request.progress)("Following", count(tests.len(), "test"));
        let bench = process::Bench::new(&self.request, &self.directory)?;
        tests.par_iter().with_max_len(1).map(|test| bench.run(test)).collect()
    }
}

impl Omissions {
    /// Why it has no probes.
    pub fn refusal(&self, function: Function) -> Option<&str> {
        self.0.functions.get(&function.code.id.bits()).map(String::as_str)
    }

    pub fn notes(&self, function: Function) -> Notes {
        self.0.notes(function)
    }
}

fn tests_of(project: &Project, directory: &RunDir) -> Result<Vec<Test>> {
    let (about, launch) = (directory.about()?, Arc::new(Launch::read(&directory.launch(0))?));
    let Some(suite @ Suite::Target(target)) = Suite::find(&project.workspace, &about.suite) else {
        return Ok(Vec::new());
    };
    let has_harness = about.style != Style::Program;
    let listing = match has_harness {
        true => harness::list_by(|| launch.command())
            .with_context(|| format!("cannot list the tests of {}", about.suite))?,
        false => [(project.workspace.targets[target].name.clone(), false)].into(),
    };
    let test =
        |(name, is_ignored)| Test { suite, name, is_ignored, has_harness, launch: launch.clone() };
    Ok(listing.into_iter().map(test).collect())
}
