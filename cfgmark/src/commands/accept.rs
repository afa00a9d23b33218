//! `cfgmark accept`.

use super::running::Running;
use super::{Exit, Format, Output};
use crate::accepted::{Accepted, Observation};
use crate::config::Config;
use crate::diagnostic::Diagnostic;
use crate::render;
use crate::run::Invocation;
use crate::terminal::say;
use anyhow::Result;

/// Keep the paths that passing tests take now, in cfgmark.paths, as their intents
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark accept
  cfgmark accept --dry-run
  cfgmark accept --filter parser --function Parser::term")]
pub struct Accept {
    /// Accept only the tests whose names contain this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Accept only the paths through this function
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Show what would change, and exit with 1 if anything would
    #[arg(long)]
    dry_run: bool,
    /// How many runs a test's paths must be the same in; above 1, each test also runs alone
    #[arg(long, value_name = "N", default_value = "3", value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    #[command(flatten)]
    output: Output<Format>,
    #[command(flatten)]
    running: Running,
}

impl Accept {
    pub fn run(self) -> Result<Exit> {
        let (project, toolchain) = &self.running.start()?;
        let workspace = &project.workspace;
        let config = &Config::read(workspace)?;
        let scope = self.function.iter().map(|name| project.pick_function(name));
        let scope = scope.collect::<Result<Vec<_>, _>>()?;
        let runner = self.running.runner(project, config, toolchain)?;
        let before = Accepted::read(workspace)?;

        let has_both = self.running.selection.targets.is_default();
        let (mut exit, filter) = (Exit::Clean, self.filter.as_deref().unwrap_or_default());
        let mut observe = |each_alone: bool, what: String| -> Result<Observation> {
            self.running.progress("Observing", what);
            let mut invocation = Invocation { each_alone, ..self.running.invocation(None) };
            // Each doctest has a process to itself in any case.
            invocation.build_flags.extend((each_alone && has_both).then(|| "--tests".into()));
            let ran = runner.record(&invocation)?;
            ran.warnings.iter().for_each(|warning| say(warning.render()));
            exit = exit.max(ran.exit);
            let seen = Observation::new(project, &runner.recording_of(&ran), filter, &scope);
            if seen.is_empty() && !each_alone {
                let error = Diagnostic::error("no test ran whose paths could be accepted");
                return Err(error.help("check the filter").into());
            }
            Ok(seen)
        };
        let mut runs = (1..=self.runs).map(|run| format!("run {run} of {}", self.runs));
        let mut seen = observe(false, runs.next().unwrap_or_default())?;
        if self.runs > 1 {
            // It is not the last, so that the records that stay are of an ordinary run.
            let alone = observe(true, "each test alone".to_owned())?;
            let others = runs.map(|run| observe(false, run)).collect::<Result<Vec<_>>>()?;
            seen = seen.steady(&others, &alone);
        }
        runner.sweep();

        let update = seen.update(project, &before);
        if update.file_changes && !self.dry_run {
            update.accepted.write(workspace)?;
        }
        self.output.emit(|out, format| match format {
            Format::Text => render::accept::write(out, &update, self.dry_run),
            Format::Json => render::json(out, &update),
        })?;
        if update.file_changes && !self.dry_run {
            say("Next: commit the file. `cfgmark test` then holds each test to its path.");
        }
        Ok(exit.max(if update.file_changes && self.dry_run { Exit::Findings } else { Exit::Clean }))
    }
}
