//! `cfgmark accept`.

use super::running::Running;
use super::{Exit, emit, say};
use crate::accepted::{Accepted, Observation};
use crate::config::Config;
use crate::diagnostic::Diagnostic;
use crate::render;
use anyhow::Result;

/// Keep the paths that passing tests take now, in cfgmark.paths, as their intents
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark accept
  cfgmark accept --dry-run
  cfgmark accept parser --function Parser::term")]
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
    /// How many runs a test's paths must be the same in
    #[arg(long, value_name = "N", default_value = "3", value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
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

        let mut invocation = self.running.invocation(None);
        if workspace.doctests_selected && workspace.targets.rows().iter().any(|it| it.selected) {
            invocation.build_flags.push("--tests".into());
        }
        let (mut exit, filter) = (Exit::Clean, self.filter.as_deref().unwrap_or_default());
        let mut observe = |run: u32| -> Result<Observation> {
            self.running.progress("Observing", format!("run {run} of {}", self.runs));
            let ran = runner.record(&invocation)?;
            ran.warnings.iter().for_each(|warning| say(warning.render()));
            exit = exit.max(ran.exit);
            Ok(Observation::new(project, &runner.recording_of(&ran), filter, &scope))
        };
        let first = observe(1)?;
        if first.is_empty() {
            let error = Diagnostic::error("no test ran whose paths could be accepted");
            return Err(error.help("check the filter; doctests are never accepted").into());
        }
        let seen = (2..=self.runs)
            .try_fold(first, |seen, run| observe(run).map(|it| seen.agreeing_with(it)))?;
        runner.sweep();

        let update = seen.update(&before);
        let changes = update.accepted != before;
        if changes && !self.dry_run {
            update.accepted.write(workspace)?;
        }
        emit(None, |out| render::accept::write(out, &update, changes, self.dry_run))?;
        Ok(exit.max(if changes && self.dry_run { Exit::Findings } else { Exit::Clean }))
    }
}
