//! `cfgmark test`.

use super::running::{NextestFlags, Running};
use super::{Exit, export, report, say, waiting};
use crate::records::{self, Recording, Store};
use crate::run::{Driver, Purpose};
use anyhow::Result;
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
    /// Run the tests with cargo-nextest, which runs no doctests
    #[arg(long)]
    nextest: bool,
    /// Only record
    #[arg(long)]
    no_report: bool,
    /// Build the tests, and run none
    #[arg(long, hide_short_help = true)]
    no_run: bool,
    /// Also write the records to this file, for `cfgmark merge`
    #[arg(long, value_name = "PATH")]
    export: Option<PathBuf>,
    #[command(flatten, next_help_heading = "The report")]
    report: report::Options,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    nextests: NextestFlags,
}

impl Test {
    pub fn run(self) -> Result<Exit> {
        let (project, toolchain) = &self.running.start()?;
        let config = &self.report.config(project)?;
        let store = &Store::of(&project.workspace);
        let lock = store.lock(waiting)?;
        // A run that was cut off has left its records unsealed, and its faults are not this run's.
        let _ = store.seal(project, &lock);

        let mut invocation = self.running.invocation(self.nextest.then_some(&self.nextests));
        invocation.run_flags.take_if(|_| self.no_run);
        let progress = &|verb: &str, detail| self.running.progress(verb, detail);
        let driver =
            Driver { project, config, toolchain, store, purpose: Purpose::Record, progress };
        let status = driver.run(&invocation, &lock)?;
        let sealed = store.seal(project, &lock)?;
        if self.no_run && status.success() {
            return Ok(Exit::Clean);
        }
        self.running.check(status, sealed.tests_failed, sealed.sessions)?;
        let tests = if status.success() { Exit::Clean } else { Exit::TestsFailed };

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
}
