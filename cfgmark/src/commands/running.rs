//! The flags and steps that the commands which run tests share.

use super::{Exit, read_project};
use crate::config::Config;
use crate::diagnostic::Diagnostic;
use crate::project::Project;
use crate::project::selection::{Flags, Selection};
use crate::records::{self, Choice, Lock, Recording, Store};
use crate::run::{Driver, Invocation, Purpose, Toolchain};
use crate::terminal::{progress, waiting};
use anyhow::Result;
use std::ffi::OsString;
use std::process::ExitStatus;
use std::time::SystemTime;

#[derive(clap::Args)]
pub struct Running {
    /// Run only the tests whose names contain this
    #[arg(help_heading = None)]
    name: Option<OsString>,
    /// Arguments for the test harness
    #[arg(last = true, value_name = "HARNESS FLAGS", help_heading = None)]
    harness: Vec<OsString>,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    cargo: CargoFlags,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "With --nextest, as in nextest")]
#[group(id = "nextests", multiple = true, requires = "nextest")]
pub struct NextestFlags {
    /// Run one part of the tests, as in `count:1/4`
    #[arg(long, value_name = "SPEC")]
    partition: Option<String>,
    /// Run the tests that this expression picks
    #[arg(short = 'E', long, value_name = "EXPR", hide_short_help = true)]
    filterset: Vec<String>,
    /// Use this profile of nextest's
    #[arg(short = 'P', long, value_name = "NAME", hide_short_help = true)]
    nextest_profile: Option<String>,
    /// Run ignored tests: `only` or `all`
    #[arg(long, value_name = "WHICH", hide_short_help = true)]
    run_ignored: Option<String>,
    /// Try a failing test again up to this many times
    #[arg(long, value_name = "N", hide_short_help = true)]
    retries: Option<String>,
    /// How many tests to run at once
    #[arg(long, value_name = "N", hide_short_help = true)]
    test_threads: Option<String>,
    /// Show what tests print
    #[arg(long, hide_short_help = true)]
    no_capture: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Running, as in cargo")]
struct CargoFlags {
    /// Stop at the first test binary that fails
    #[arg(long, overrides_with = "no_fail_fast")]
    fail_fast: bool,
    /// Run every test whatever fails, which is the default
    #[arg(long, hide_short_help = true)]
    no_fail_fast: bool,
    /// How many jobs to run at once
    #[arg(short, long, value_name = "N", hide_short_help = true, allow_negative_numbers = true)]
    jobs: Option<String>,
    /// Print less
    #[arg(short, long, hide_short_help = true)]
    quiet: bool,
    /// Print more
    #[arg(short, long, action = clap::ArgAction::Count, hide_short_help = true)]
    verbose: u8,
    /// When to use colours
    #[arg(long, value_name = "WHEN", hide_short_help = true)]
    color: Option<clap::ColorChoice>,
    /// How cargo shows the compiler's messages
    #[arg(long, value_name = "FORMAT", hide_short_help = true)]
    message_format: Vec<String>,
    /// Build even if a package asks for a later Rust
    #[arg(long, hide_short_help = true)]
    ignore_rust_version: bool,
    /// Write a page on how long the build took
    #[arg(long, hide_short_help = true)]
    timings: bool,
    /// Report dependencies that a later Rust will reject
    #[arg(long, hide_short_help = true)]
    future_incompat_report: bool,
    /// One of nightly cargo's flags
    #[arg(short = 'Z', value_name = "FLAG", hide_short_help = true)]
    unstable: Vec<String>,
}

/// Runs a workspace's tests. No other command can change its records while this lives.
pub struct Runner<'p> {
    running: &'p Running,
    project: &'p Project,
    config: &'p Config,
    toolchain: &'p Toolchain,
    pub store: Store,
    pub lock: Lock,
}

/// A run in which every test binary was built and started.
pub struct Ran {
    /// Whether the tests passed.
    pub exit: Exit,
    pub warnings: Vec<Diagnostic>,
    began: SystemTime,
}

impl Running {
    pub fn start(&self) -> Result<(Project, Toolchain)> {
        crate::run::check_platform()?;
        match self.cargo.color {
            Some(clap::ColorChoice::Always) => anstream::ColorChoice::Always.write_global(),
            Some(clap::ColorChoice::Never) => anstream::ColorChoice::Never.write_global(),
            _ => {}
        }
        let (project, toolchain) = std::thread::scope(|scope| {
            let toolchain = scope.spawn(|| Toolchain::find(&self.selection));
            (read_project(&self.selection), toolchain.join().expect("it does not panic"))
        });
        Ok((project?, toolchain?))
    }

    /// Waits for any other command in the workspace.
    pub fn runner<'p>(
        &'p self,
        project: &'p Project,
        config: &'p Config,
        toolchain: &'p Toolchain,
    ) -> Result<Runner<'p>> {
        let store = Store::of(&project.workspace);
        let lock = store.lock(waiting)?;
        Ok(Runner { running: self, project, config, toolchain, store, lock })
    }

    pub fn progress(&self, verb: &str, detail: String) {
        if !self.cargo.quiet {
            progress(verb, detail);
        }
    }

    /// As in cargo, a negative number is that many fewer than there are cores.
    pub fn jobs(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        match self.cargo.jobs.as_ref().and_then(|it| it.parse::<isize>().ok()) {
            Some(jobs) if jobs > 0 => jobs as usize,
            fewer => cores.saturating_add_signed(fewer.unwrap_or(0)).max(1),
        }
    }

    /// What a deep build needs of the flags, on top of the selection's.
    pub fn build_flags(&self) -> Vec<OsString> {
        let flags = Flags::default()
            .values("--jobs", &self.cargo.jobs)
            .switch("--quiet", self.cargo.quiet)
            .switch("--ignore-rust-version", self.cargo.ignore_rust_version)
            .values("-Z", &self.cargo.unstable);
        flags.0
    }

    /// It is for nextest if its flags are given.
    pub fn invocation(&self, nextests: Option<&NextestFlags>) -> Invocation {
        let Running { selection, cargo, .. } = self;
        let (nextest, none) = (nextests.is_some(), NextestFlags::default());
        let nextests = nextests.unwrap_or(&none);
        // Nextest has its own meaning for some of cargo's flags, and other names for those.
        let name = |cargos, its| if nextest { its } else { cargos };
        let own = Flags::default()
            .values(name("--profile", "--cargo-profile"), &selection.build.profile)
            .values(name("--jobs", "--build-jobs"), &cargo.jobs)
            .values(name("--message-format", "--cargo-message-format"), &cargo.message_format)
            .switch(name("--quiet", "--cargo-quiet"), cargo.quiet)
            .switch(name("--verbose", "--cargo-verbose"), cargo.verbose > 0)
            .switch(name("--verbose", "--cargo-verbose"), cargo.verbose > 1)
            .switch("--ignore-rust-version", cargo.ignore_rust_version)
            .switch("--timings", cargo.timings)
            .switch("--future-incompat-report", cargo.future_incompat_report)
            .values("--profile", &nextests.nextest_profile)
            .values("--color", cargo.color.map(|it| it.to_string()))
            .values("-Z", &cargo.unstable);
        let mut run = Flags::default()
            .switch("--no-fail-fast", !cargo.fail_fast)
            .values("--partition", &nextests.partition)
            // One part of a few tests may well be empty.
            .switch("--no-tests=warn", nextests.partition.is_some())
            .values("--filterset", &nextests.filterset)
            .values("--run-ignored", &nextests.run_ignored)
            .values("--retries", &nextests.retries)
            .values("--test-threads", &nextests.test_threads)
            .switch("--no-capture", nextests.no_capture);
        run.0.extend(self.name.iter().cloned().chain(["--".into()]).chain(self.harness.clone()));
        let build_flags = [selection.flags().0, own.0].concat();
        Invocation {
            nextest,
            each_alone: false,
            patience: None,
            build_flags,
            run_flags: Some(run.0),
        }
    }
}

impl Runner<'_> {
    /// Runs the tests, and adds what they record to the store.
    pub fn record(&self, invocation: &Invocation) -> Result<Ran> {
        // A run that was cut off has left its records unsealed, and its faults are not this run's.
        let _ = self.store.seal(self.project, &self.lock);
        let began = SystemTime::now();
        let status = self.drive(Purpose::Record, invocation)?;
        let sealed = self.store.seal(self.project, &self.lock)?;
        if invocation.run_flags.is_some() || !status.success() {
            check(status, sealed.tests_failed, sealed.sessions)?;
        }
        let exit = if status.success() { Exit::Clean } else { Exit::TestsFailed };
        Ok(Ran { exit, warnings: sealed.warnings, began })
    }

    /// Runs the tests in the build for diversions, whose records never enter the store.
    pub fn rehearse(&self, invocation: &Invocation) -> Result<Recording> {
        self.rehearse_with(invocation, || Ok(())).map(|it| it.0)
    }

    /// The same, where `finish` runs the tests that cargo has left.
    pub fn rehearse_with<T>(
        &self,
        invocation: &Invocation,
        finish: impl FnOnce() -> Result<T>,
    ) -> Result<(Recording, T)> {
        self.store.forget_diverted(&self.lock)?;
        let status = self.drive(Purpose::Divert, invocation)?;
        let finished = finish()?;
        let (recording, tests_failed) = self.store.read_diverted(self.project, &self.lock)?;
        check(status, tests_failed, recording.runs.len())?;
        Ok((recording, finished))
    }

    /// What one run recorded, without the records of earlier runs or other machines.
    pub fn recording_of(&self, ran: &Ran) -> Recording {
        let (mut stored, _) = self.store.read_all(self.project, Some(&self.lock), waiting);
        stored.retain(|it| it.path.is_some() && it.session.started >= ran.began);
        Recording::new(records::choose(self.project, stored), Vec::new())
    }

    /// Removes the records that no longer count, and returns the rest.
    pub fn sweep(&self) -> (Choice, Vec<Diagnostic>) {
        let (stored, warnings) = self.store.read_all(self.project, Some(&self.lock), waiting);
        let choice = records::choose(self.project, stored);
        self.store.sweep(&choice, &self.lock);
        (choice, warnings)
    }

    fn drive(&self, purpose: Purpose, invocation: &Invocation) -> Result<ExitStatus> {
        let Runner { running, project, config, toolchain, ref store, ref lock } = *self;
        let progress = &|verb: &str, detail| running.progress(verb, detail);
        Driver { project, config, toolchain, store, purpose, addition: None, progress }
            .run(invocation, lock)
    }
}

/// Fails unless cargo built the tests and ran them.
fn check(status: ExitStatus, tests_failed: bool, sessions: usize) -> Result<(), Diagnostic> {
    match (status.success() || tests_failed, sessions) {
        (true, 1..) => Ok(()),
        (false, 0) => Err(Diagnostic::error("cargo failed, and no test ran")),
        (false, 1..) => Err(Diagnostic::error("cargo failed, and not every test ran")),
        // A report would be of older runs alone, and would pass for this one's.
        (true, 0) => Err(Diagnostic::error("no test binary ran under cfgmark")),
    }
}
