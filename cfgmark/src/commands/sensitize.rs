//! `cfgmark sensitize`.

use super::{Bounds, Exit, Format, Output, criteria_help, read_project, read_records};
use crate::criteria::{self, Needs};
use crate::diagnostic::{Diagnostic, Severity};
use crate::project::selection::Selection;
use crate::render;
use crate::sensitize::{self, Method, Request};
use crate::terminal::{progress, say};
use anyhow::Result;
use std::time::Duration;

/// Find inputs for the paths that no test takes, or prove that there are none
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark sensitize price
  cfgmark sensitize advice --criterion path
  cfgmark sensitize decode --criterion mcdc --write")]
pub struct Sensitize {
    /// Any unique end of the function's path, or its FILE:LINE
    function: String,
    /// What to cover
    #[arg(short, long, value_name = "NAME", default_value = "branch", long_help = criteria_help("What to cover"))]
    criterion: String,
    /// Add a test for each input, with its intent
    #[arg(long)]
    write: bool,
    /// What solves the conditions
    #[arg(long, value_enum, default_value = "embedded")]
    solver: Method,
    /// Search for at most this long
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    #[command(flatten)]
    output: Output<Format>,
    #[command(flatten)]
    bounds: Bounds,
    #[command(flatten)]
    selection: Selection,
}

impl Sensitize {
    pub fn run(self) -> Result<Exit> {
        let criterion = criteria::named(&self.criterion)?;
        if criterion.is_deep() || criterion.name == "pattern" {
            let error = Diagnostic::error(format!(
                "`sensitize` cannot serve {}, which a call's path does not show",
                criterion.name
            ));
            return Err(error
                .help("use a criterion such as `branch`, `mcdc`, `prime` or `all-uses`")
                .into());
        }
        let plain = read_project(&self.selection)?;
        let (recording, with_data) =
            (read_records(&plain), (criterion.needs == Needs::Data).then(|| plain.with_data()));
        let project = with_data.as_ref().unwrap_or(&plain);
        let request = Request {
            project,
            config: &self.bounds.config(project)?,
            selection: &self.selection,
            recording: &recording,
            function: project.pick_function(&self.function)?,
            criterion,
            method: self.solver,
            time: self.timeout,
            writes: self.write,
            progress: &progress,
        };
        let (sensitized, problems) = sensitize::run(&request)?;
        problems.iter().for_each(|problem| say(problem.render()));
        self.output.emit(|out, format| match format {
            Format::Text => render::sensitize::text(out, &sensitized),
            Format::Json => render::json(out, &sensitized),
        })?;
        Ok(match () {
            _ if problems.iter().any(|it| it.severity == Severity::Error) => Exit::NotDone,
            _ if !sensitized.findings.is_empty() => Exit::Findings,
            _ => Exit::Clean,
        })
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse::<f64>().ok().filter(|it| *it > 0.0 && *it <= 86_400.0);
    seconds.map(Duration::from_secs_f64).ok_or("it must be more than 0 and at most 86400")
}
