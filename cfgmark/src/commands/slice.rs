//! `cfgmark slice`.

use super::deeper::Deeper;
use super::who::{file_and_line, pick_file};
use super::{Exit, Output, read_project_with_data};
use crate::data::Declared;
use crate::deep::{Build, TestRun};
use crate::diagnostic::Diagnostic;
use crate::harness::Outcome;
use crate::render;
use crate::replay::Programs;
use crate::slice::model::{self, Kind};
use crate::slice::{self, Focus, Question, Scope, Start};
use anyhow::Result;
use std::path::PathBuf;

/// How many failing tests an error lists.
const MOST_LISTED: usize = 20;

/// How many levels of phases are shown, if there are then no more phases than the second number.
const IN_TEXT: (usize, usize) = (6, 40);
const ON_PAGE: (usize, usize) = (12, 3000);

/// Show what a value depends on
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark slice                                      From the failure of the one test that fails
  cfgmark slice parses_dates --kind relevant
  cfgmark slice parses_dates --at src/date.rs:40 --variable month --time 2
  cfgmark slice --at src/date.rs:40                  In any run, with no build
  cfgmark slice parses_dates --phases
  cfgmark slice parses_dates --format html -o slice.html")]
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
    /// What counts as bearing on the value [default: dynamic, or static for `--at` with no test]
    #[arg(long, value_enum)]
    kind: Option<Kind>,
    /// Show the run's calls and loops, and which of them depend on which
    #[arg(long)]
    phases: bool,
    /// Go into the phase with this id
    #[arg(long, visible_alias = "phase", value_name = "ID")]
    open: Option<Focus>,
    /// Show this many levels of phases [default: as many as fit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    depth: Option<u8>,
    /// Show about this many lines
    #[arg(long, value_name = "N", default_value = "120")]
    lines: usize,
    /// Show every line of the slice, however many there are
    #[arg(long, conflicts_with = "lines")]
    full: bool,
    /// Also count what the slice owes to choices and to untraced code, and each time a statement ran
    #[arg(long)]
    counts: bool,
    #[command(flatten)]
    output: Output<Format>,
    #[command(flatten)]
    deeper: Deeper,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Html,
}

impl Slice {
    pub fn run(self) -> Result<Exit> {
        let project = &read_project_with_data(&self.deeper.selection)?;
        let declared = Declared::of(project);
        let programs = &Programs::new(project, &declared);
        let start = self.at.as_ref().map(|(path, line)| {
            Start::new(programs, pick_file(project, path)?, *line, self.variable.as_deref())
        });
        let start = start.transpose()?;
        let needs_run = self.time.is_some() || self.counts || self.wants_phases();
        let is_line_alone = start.is_some() && self.name.is_none() && !needs_run;
        let slice =
            match self.kind.unwrap_or(if is_line_alone { Kind::Static } else { Kind::Dynamic }) {
                Kind::Static if needs_run => {
                    let error = Diagnostic::error(
                        "a static slice is of no run, so it has no times, counts or phases",
                    );
                    return Err(error.help("name a test, and leave out `--kind static`").into());
                }
                Kind::Static => {
                    let tests = project.function_names(|it| !it.marks().test_code);
                    let test =
                        self.name.as_ref().map(|name| tests.pick(name).map(|it| it[0].value));
                    slice::of_source(programs, start.as_ref(), test.transpose()?)?
                }
                kind => self.of_run(programs, kind, start.as_ref())?,
            };
        let most = if self.full { usize::MAX } else { self.lines };
        self.output.emit_or_page(&project.workspace, "slice", |out, format| match format {
            Format::Text => render::slice::text(out, &slice, most),
            Format::Json => render::json(out, &slice),
            Format::Html => render::html::slice::write(out, &slice::page(project, &slice)),
        })?;
        Ok(Exit::Clean)
    }

    fn wants_phases(&self) -> bool {
        self.phases || self.open.is_some() || self.depth.is_some()
    }

    fn scope(&self) -> Option<Scope> {
        let is_page = self.output.format == Format::Html;
        let (levels, most) = if is_page || self.depth.is_some() { ON_PAGE } else { IN_TEXT };
        let (focus, levels) =
            (self.open.clone().unwrap_or_default(), self.depth.map_or(levels, usize::from));
        (is_page || self.wants_phases()).then_some(Scope { focus, levels, most })
    }

    fn of_run<'p>(
        &self,
        programs: &'p Programs<'p>,
        kind: Kind,
        start: Option<&Start<'p>>,
    ) -> Result<model::Slice> {
        let question = Question {
            kind,
            start,
            time: self.time,
            phases: self.scope(),
            wants_counts: self.counts,
        };
        self.deeper.with_build(programs.project, self.name.as_deref(), false, |build| {
            let run = match &self.name {
                Some(name) => build.run(&[build.pick(name)?])?.remove(0),
                None => the_failing_test(build)?,
            };
            slice::of_run(programs, &run, &build.omissions, &question)
        })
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
