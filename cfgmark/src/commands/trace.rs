//! `cfgmark trace`.

use super::deeper::Deeper;
use super::{Exit, Format, Output, read_project};
use crate::diagnostic::Diagnostic;
use crate::{render, story};
use anyhow::Result;

/// Show one test step by step: its calls, statements and outcomes, with values
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark trace bulk_discount_at_the_limit
  cfgmark trace parses_dates --function month --depth 1
  cfgmark trace parses_dates --open 1204")]
pub struct Trace {
    /// Any unique end of the test's path, or its FILE:LINE
    #[arg(value_name = "TEST")]
    name: String,
    /// Show only the calls of this function, and what they call
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Open no more than this many levels of calls
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    /// Open the folded part that is marked @N
    #[arg(long, value_name = "N", value_parser = position)]
    open: Option<u64>,
    /// Fold it to about this many lines
    #[arg(long, value_name = "N", default_value = "80")]
    lines: usize,
    /// Fold nothing, however long it is
    #[arg(long, conflicts_with_all = ["lines", "open"])]
    full: bool,
    #[command(flatten)]
    output: Output<Format>,
    #[command(flatten)]
    deeper: Deeper,
}

impl Trace {
    pub fn run(self) -> Result<Exit> {
        let project = &read_project(&self.deeper.selection)?;
        let names = project.function_names(|it| !project.is_selected(it.file));
        let functions = self.function.iter().map(|name| Ok(names.pick(name)?[0].value.id));
        let options = story::Options {
            functions: functions.collect::<Result<_, Diagnostic>>()?,
            depth: self.depth.unwrap_or(usize::MAX),
            open: self.open,
            lines: Some(self.lines).filter(|_| !self.full),
        };
        let story = self.deeper.with_build(project, Some(&self.name), true, |build| {
            let runs = build.run(&[build.pick(&self.name)?])?;
            story::tell(project, &runs[0], &build.omissions, &options)
        })?;
        self.output.emit(|out, format| match format {
            Format::Text => render::trace::text(out, &story),
            Format::Json => render::json(out, &story),
        })?;
        Ok(Exit::Clean)
    }
}

fn position(text: &str) -> Result<u64, std::num::ParseIntError> {
    text.trim_start_matches('@').parse()
}
