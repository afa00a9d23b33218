//! `cfgmark locate`.

use super::running::Running;
use super::{Exit, Output};
use crate::config::Config;
use crate::diagnostic::Diagnostic;
use crate::divert::Survey;
use crate::locate::Job;
use crate::render;
use crate::run::Invocation;
use crate::terminal::say;
use anyhow::Result;
use std::time::Duration;

/// Run the tests, and rank the lines that may have made some fail
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark locate
  cfgmark locate --lib parser --top 10
  cfgmark locate --diversions 0
  cfgmark locate --format html -o suspects.html

A diverted test runs code on inputs that it was not written for, with your rights to files.")]
pub struct Locate {
    /// Show this many suspects; JSON has them all
    #[arg(long, value_name = "N", default_value_t = 5)]
    top: usize,
    /// Try at most this many diversions on the failing tests
    #[arg(long, value_name = "N", default_value_t = 100)]
    diversions: usize,
    /// Stop a test after this long on a core, or three times as long by the clock
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    #[command(flatten)]
    output: Output<Format>,
    #[command(flatten)]
    running: Running,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Html,
}

impl Locate {
    pub fn run(self) -> Result<Exit> {
        let (project, toolchain) = &self.running.start()?;
        let config = &Config::read(&project.workspace)?;
        let runner = self.running.runner(project, config, toolchain)?;
        let progress = &|verb: &str, detail| self.running.progress(verb, detail);
        let (root, patience) = (&runner.store.diverted(), Duration::from_secs(self.timeout.into()));
        let invocation = Invocation { patience: Some(patience), ..self.running.invocation(None) };
        let echo = &|printed: &str| say(printed.trim_end());
        let survey = Survey { root, patience, progress, echo };
        let (recording, mishaps) = &runner.rehearse_with(&invocation, || survey.run())?;
        if !recording.owners.rows().iter().any(|it| it.is_current() && it.test.is_some()) {
            return Err(Diagnostic::error("no test ran").into());
        }
        recording.warnings.iter().for_each(|warning| say(warning.render()));

        let located = Job {
            project: &project.with_data(),
            config,
            selection: &self.running.selection,
            build_flags: self.running.build_flags(),
            recording,
            mishaps,
            root,
            patience,
            most_diversions: self.diversions,
            progress,
        }
        .run()?;
        runner.store.forget_diverted(&runner.lock)?;
        say("");
        self.output.emit_or_page(&project.workspace, "locate", |out, format| match format {
            Format::Text => render::locate::text(out, &located, self.top),
            Format::Html => render::locate::html(out, &located, self.top),
            Format::Json => render::json(out, &located),
        })?;
        Ok(if located.failing.is_empty() { Exit::Clean } else { Exit::Findings })
    }
}
