//! `cfgmark test`.

use super::{Exit, export, progress, read_project, report, say, waiting};
use crate::diagnostic::Diagnostic;
use crate::project::selection::{Flags, Selection};
use crate::records::{self, Recording, Store};
use crate::run::{Driver, Invocation, Toolchain};
use anyhow::Result;
use std::ffi::OsString;
use std::path::PathBuf;

/// Run the tests with every function traced, and report; no set-up is needed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark test
  cfgmark test --workspace --all-features --criterion branch,prime
  cfgmark test parser -- --include-ignored
  cfgmark test --nextest --partition count:1/4 --export shard-1.cfgmark")]
pub struct Test {
    /// Run only the tests whose names contain this
    name: Option<OsString>,
    /// Run the tests with cargo-nextest, which runs no doctests
    #[arg(long)]
    nextest: bool,
    /// Only record
    #[arg(long)]
    no_report: bool,
    /// Also write the records to this file, for `cfgmark merge`
    #[arg(long, value_name = "PATH")]
    export: Option<PathBuf>,
    /// Arguments for the test harness
    #[arg(last = true, value_name = "HARNESS FLAGS")]
    harness: Vec<OsString>,
    #[command(flatten, next_help_heading = "The report")]
    report: report::Options,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    cargo: CargoFlags,
    #[command(flatten)]
    nextests: NextestFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "With --nextest, as in nextest")]
#[group(id = "nextests", multiple = true, requires = "nextest")]
struct NextestFlags {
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
    /// Build the tests, and run none
    #[arg(long, hide_short_help = true)]
    no_run: bool,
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

impl Test {
    pub fn run(self) -> Result<Exit> {
        if !cfg!(all(target_os = "linux", target_pointer_width = "64")) {
            return Err(Diagnostic::error("cfgmark records only on 64-bit Linux").into());
        }
        match self.cargo.color {
            Some(clap::ColorChoice::Always) => anstream::ColorChoice::Always.write_global(),
            Some(clap::ColorChoice::Never) => anstream::ColorChoice::Never.write_global(),
            _ => {}
        }
        let (project, toolchain) = std::thread::scope(|scope| {
            let toolchain = scope.spawn(|| Toolchain::find(&self.selection.build.target));
            (read_project(&self.selection), toolchain.join().expect("it does not panic"))
        });
        let (project, toolchain) = (&project?, &toolchain?);
        let config = &self.report.config(project)?;
        let store = &Store::of(&project.workspace);
        let lock = store.lock(waiting)?;
        // A run that was cut off has left its records unsealed, and its faults are not this run's.
        let _ = store.seal(project, &lock);

        let tell = |what: &str, detail| {
            if !self.cargo.quiet {
                progress(what, detail)
            }
        };
        let status = Driver { project, config, toolchain, store, progress: &tell }
            .run(&self.invocation(), &lock)?;
        let sealed = store.seal(project, &lock)?;
        if !status.success() && !sealed.tests_failed {
            let what = if sealed.sessions == 0 { "no test ran" } else { "not every test ran" };
            return Err(Diagnostic::error(format!("cargo failed, and {what}")).into());
        }
        let tests = if status.success() { Exit::Clean } else { Exit::TestsFailed };
        if self.cargo.no_run {
            return Ok(tests);
        } else if sealed.sessions == 0 {
            // A report would be of older runs alone, and would pass for this one's.
            let error = Diagnostic::error("no test binary ran under cfgmark");
            return Err(error
                .help("if you gave a runner with `--config`, put it in .cargo/config.toml")
                .into());
        }

        let (stored, warnings) = store.read_all(project, Some(&lock), waiting);
        let (choice, warnings) =
            (records::choose(project, stored), [sealed.warnings, warnings].concat());
        store.sweep(&choice, &lock);
        if let Some(path) = &self.export {
            let (stored, _) = store.read_all(project, Some(&lock), waiting);
            export::write(project, records::choose(project, stored), path)?;
        }
        drop(lock);
        if self.no_report {
            warnings.iter().for_each(|warning| say(warning.render()));
            return Ok(tests);
        }
        say("");
        Ok(tests.max(self.report.report(project, config, &Recording::new(choice, warnings))?))
    }

    fn invocation(&self) -> Invocation {
        let Test { selection, cargo, nextest, nextests, .. } = self;
        // Nextest has its own meaning for some of cargo's flags, and other names for those.
        let name = |cargos, its| if *nextest { its } else { cargos };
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
        Invocation { nextest: *nextest, build_flags, run_flags: (!cargo.no_run).then_some(run.0) }
    }
}
