//! How long a report with the data-flow criteria takes on a large crate.

use crate::Target;
use crate::peers::tools::{build_cfgmark, cpu_time_of_children};
use crate::project::{Project, download, output};
use crate::table::Table;
use anyhow::{Context, Result};
use std::process::Command;
use std::time::{Duration, Instant};

const CRATE: (&str, &str) = ("regex-syntax", "0.8.12");
const CRITERIA: &str =
    "all-defs,all-c-uses,all-p-uses,all-c-some-p,all-p-some-c,all-uses,all-du-paths";
const LONGEST: Duration = Duration::from_secs(2);
const ROUNDS: usize = 3;

pub fn run() -> Result<Vec<Target>> {
    let (cfgmark, project) = (build_cfgmark()?, Project::copy(&download(CRATE.0, CRATE.1)?)?);
    let command = |arguments: &[&str]| {
        let mut command = Command::new(&cfgmark);
        command.args(arguments).current_dir(project.root());
        command.env("CARGO_TARGET_DIR", project.target());
        command
    };
    output(&mut command(&["test", "--tests", "--no-report"]))?;
    let mut table = Table::new(&["Criteria", "Text", "CPU", "JSON", "CPU"]);
    let mut slowest = Duration::ZERO;
    for (name, criteria) in [("`branch`", "branch"), ("data flow", CRITERIA), ("`all`", "all")] {
        let mut figures = Vec::new();
        for format in ["text", "json"] {
            let arguments = ["report", "--criterion", criteria, "--format", format];
            let rounds = (0..ROUNDS).map(|_| time(&mut command(&arguments)));
            let best = rounds.collect::<Result<Vec<_>>>()?.into_iter().min();
            let (wall, cpu) = best.context("there was no round")?;
            slowest = if criteria == CRITERIA { slowest.max(wall) } else { slowest };
            figures.extend([wall, cpu].map(|it| format!("{:.2} s", it.as_secs_f64())));
        }
        table.row(name, figures);
    }
    println!("{table}");
    let claim = format!("all the data-flow criteria on {} take under {LONGEST:?}", CRATE.0);
    Ok(vec![Target { claim, met: slowest < LONGEST }])
}

/// The wall time and the CPU time.
fn time(command: &mut Command) -> Result<(Duration, Duration)> {
    let (began, cpu_before) = (Instant::now(), cpu_time_of_children());
    output(command)?;
    Ok((began.elapsed(), cpu_time_of_children() - cpu_before))
}
