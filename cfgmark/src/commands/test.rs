//! `cfgmark test`.

use super::running::{NextestFlags, Running};
use super::{Exit, export, report};
use crate::records::Recording;
use crate::terminal::say;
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
        let runner = self.running.runner(project, config, toolchain)?;
        let mut invocation = self.running.invocation(self.nextest.then_some(&self.nextests));
        invocation.run_flags.take_if(|_| self.no_run);
        let ran = runner.record(&invocation)?;
        if self.no_run {
            return Ok(ran.exit);
        }

        let (choice, warnings) = runner.sweep();
        let (tests, warnings) = (ran.exit, [ran.warnings, warnings].concat());
        if let Some(path) = &self.export {
            export::write(project, runner.sweep().0, path)?;
        }
        drop(runner);
        if self.no_report {
            warnings.iter().for_each(|warning| say(warning.render()));
            return Ok(tests);
        }
        say("");
        let recording = &Recording::new(choice, warnings);
        let reported = self.report.report(project, config, recording, &self.running.selection)?;
        if tests == Exit::TestsFailed {
            say(
                "Next: `cfgmark locate` ranks the likely lines, and `cfgmark trace TEST` follows one test.",
            );
        }
        Ok(tests.max(reported))
    }
}
