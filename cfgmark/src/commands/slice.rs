//! `cfgmark slice`.

use super::who::{file_and_line, pick_file};
use super::{Exit, Format, Output, read_project, say};
use crate::config::Config;
use crate::data::Declared;
use crate::deep::{self, Build, Request, TestRun};
use crate::diagnostic::Diagnostic;
use crate::harness::Outcome;
use crate::project::selection::Selection;
use crate::render;
use crate::replay::Programs;
use crate::slice::model::{self, Kind};
use crate::slice::{self, Question, Start};
use anyhow::Result;
use std::path::PathBuf;
use std::time::Duration;

/// How many failing tests an error lists.
const MOST_LISTED: usize = 20;

/// Show what a value depends on
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark slice                    From the failure of the one test that fails
  cfgmark slice parses_dates --kind relevant
  cfgmark slice parses_dates --at src/date.rs:40 --variable month --time 2")]
pub struct Slice {
    /// Any unique end of the test's path, or its FILE:LINE [default: the one that fails]
    #[arg(value_name = "TEST")]
    name: Option<String>,
    /// Start from this line [default: the test's failure, or else all its assertions]
    #[arg(long, value_name = "FILE:LINE", value_parser = file_and_line)]
    at: Option<(PathBuf, usize)>,
    /// Start from only this variable or field, as that line leaves it
    #[arg(long, visible_alias = "var", value_name = "NAME", requires = "at")]
    variable: Option<String>,
    /// Which time that the line ran, from 1 [default: the last]
    #[arg(long, value_name = "N", requires = "at", value_parser = clap::value_parser!(u64).range(1..))]
    time: Option<u64>,
    /// What counts as bearing on the value [default: dynamic]
    #[arg(long, value_enum)]
    kind: Option<Kind>,
    /// Show about this many lines
    #[arg(long, value_name = "N", default_value = "120")]
    lines: usize,
    /// Show every line of the slice, however many there are
    #[arg(long, conflicts_with = "lines")]
    full: bool,
    /// Stop a test after this long
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    timeout: u64,
    #[command(flatten)]
    output: Output<Format>,
    #[command(flatten)]
    selection: Selection,
}

impl Slice {
    pub fn run(self) -> Result<Exit> {
        let project = &read_project(&self.selection)?.with_data();
        let declared = Declared::of(project);
        let programs = &Programs::new(project, &declared);
        let start = self.at.as_ref().map(|(path, line)| {
            Start::new(programs, pick_file(project, path)?, *line, self.variable.as_deref())
        });
        let start = start.transpose()?;
        let slice = self.of_run(programs, self.kind.unwrap_or(Kind::Dynamic), start.as_ref())?;
        let most = if self.full { usize::MAX } else { self.lines };
        self.output.emit(|out, format| match format {
            Format::Text => render::slice::text(out, &slice, most),
            Format::Json => render::json(out, &slice),
        })?;
        Ok(Exit::Clean)
    }

    fn of_run<'p>(
        &self,
        programs: &'p Programs<'p>,
        kind: Kind,
        start: Option<&Start<'p>>,
    ) -> Result<model::Slice> {
        let project = programs.project;
        let config = &Config::read(&project.workspace)?;
        let narrowed = self.name.as_ref().map(|it| deep::narrowed(project, &self.selection, it));
        let selection = narrowed.as_ref().unwrap_or(&self.selection);
        let patience = Some(Duration::from_secs(self.timeout));
        let build = Request { patience, ..Request::new(project, config, selection) }.build()?;
        let run = match &self.name {
            Some(name) => build.run(&[build.pick(name)?])?.remove(0),
            None => the_failing_test(&build)?,
        };
        let question = Question { kind, start, time: self.time };
        let slice = slice::of_run(programs, &run, &build.omissions, &question)?;
        say("");
        Ok(slice)
    }
}

fn the_failing_test(build: &Build) -> Result<TestRun> {
    let mut runs = build.run(&Vec::from_iter(build.tests.iter().filter(|it| !it.is_ignored)))?;
    runs.retain(|it| matches!(it.outcome, Outcome::Failed | Outcome::Unfinished));
    let names = runs.iter().take(MOST_LISTED).map(|it| format!("\n{}", it.test.name));
    let error = match runs.len() {
        1 => return Ok(runs.remove(0)),
        0 => Diagnostic::error("no test fails, so there is no failure to slice from")
            .help("name a test, as in `cfgmark slice TEST`"),
        many => Diagnostic::error(format!("{many} tests fail"))
            .help(format!("name one, as in `cfgmark slice TEST`:{}", names.collect::<String>())),
    };
    Err(error.into())
}
