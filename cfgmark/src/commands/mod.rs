//! The command line, and one module for each command.

mod accept;
mod arguments;
mod clean;
mod completions;
mod deeper;
mod divert;
mod export;
mod graph;
mod init;
mod locate;
mod merge;
mod output;
mod paths;
mod report;
mod running;
mod schema;
mod sensitize;
mod slice;
mod test;
mod trace;
mod who;

use crate::config::Config;
use crate::criteria;
use crate::diagnostic::Diagnostic;
use crate::project::selection::Selection;
use crate::project::{Project, Workspace};
use crate::records::{self, Recording, Store};
use crate::terminal::{say, waiting};
use anyhow::Result;
use cfgmark_flow::Depth;
use clap::{Parser, Subcommand};
use output::{Format, Output};
use std::ffi::OsString;
use std::process::ExitCode;

/// Path testing for Rust: finds tests that get the right answer by the wrong path.
#[derive(Parser)]
#[command(name = "cfgmark", bin_name = "cfgmark", version, after_help = AFTER_HELP, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Examples:
  cfgmark test                     Run this workspace's tests, and see which way they went
  cfgmark divert                   Find the choices that no test would miss
  cfgmark trace bulk_discount      Follow one test step by step, with its values
  cfgmark sensitize price          Find inputs for the paths that no test takes
  cfgmark graph price              See a function's links and steps
  cfgmark init                     Add the attributes, to trace under plain `cargo test`

Exit status:
  0  Nothing found
  1  Findings, such as a test off its intended path
  2  The job could not be done
  3  Tests failed under `cfgmark test`";

#[derive(Subcommand)]
enum Command {
    Test(Box<test::Test>),
    Report(report::Report),
    Divert(Box<divert::Divert>),
    Locate(Box<locate::Locate>),
    Accept(Box<accept::Accept>),
    Who(who::Who),
    Trace(Box<trace::Trace>),
    Slice(Box<slice::Slice>),
    Graph(graph::Graph),
    Paths(paths::Paths),
    Init(init::Init),
    Sensitize(Box<sensitize::Sensitize>),
    Export(export::Export),
    Merge(merge::Merge),
    Clean(clean::Clean),
    Schema(schema::Schema),
    Completions(completions::Completions),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Clean = 0,
    Findings = 1,
    NotDone = 2,
    TestsFailed = 3,
}

/// Flags that change what the criteria require.
#[derive(clap::Args)]
struct Bounds {
    /// For `path`, how many times a path may go round each loop [default: 2]
    #[arg(long, value_name = "N")]
    laps: Option<u32>,
    /// Count the error links of `?` apart, under `error-link`, and in no other criterion
    #[arg(long)]
    errors_apart: bool,
}

/// `arguments` start with the program's name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    let done = crate::run::shims::dispatch(&arguments).unwrap_or_else(|| {
        let command = arguments::parse(arguments).command;
        // Parsing and walking syntax recurse as deep as the code is nested.
        let pool = rayon::ThreadPoolBuilder::new().stack_size(cfgmark_flow::STACK_BYTES).build();
        let pool = pool.map_err(|error| {
            Diagnostic::error(format!("cannot start a thread for each core: {error}"))
                .note("note", "each sets aside 1 GiB of address space, and uses little of it")
                .help(
                    "raise `ulimit -v` and `ulimit -d`, or set RAYON_NUM_THREADS to a lower number",
                )
        })?;
        pool.install(|| command.run()).map(|exit| ExitCode::from(exit as u8))
    });
    done.unwrap_or_else(|error| {
        let error =
            error.downcast().unwrap_or_else(|other| Diagnostic::error(format!("{other:#}")));
        say(error.render());
        ExitCode::from(Exit::NotDone as u8)
    })
}

impl Command {
    fn run(self) -> Result<Exit> {
        match self {
            Command::Test(command) => command.run(),
            Command::Init(command) => command.run(),
            Command::Report(command) => command.run(),
            Command::Divert(command) => command.run(),
            Command::Locate(command) => command.run(),
            Command::Accept(command) => command.run(),
            Command::Who(command) => command.run(),
            Command::Trace(command) => command.run(),
            Command::Slice(command) => command.run(),
            Command::Graph(command) => command.run(),
            Command::Paths(command) => command.run(),
            Command::Sensitize(command) => command.run(),
            Command::Export(command) => command.run(),
            Command::Merge(command) => command.run(),
            Command::Clean(command) => command.run(),
            Command::Schema(command) => command.run(),
            Command::Completions(command) => command.run(),
        }
    }
}

fn read_project(selection: &Selection) -> Result<Project> {
    Ok(read_source(Workspace::find(selection)?, Depth::Control))
}

fn read_project_with_data(selection: &Selection) -> Result<Project> {
    Ok(read_source(Workspace::find(selection)?, Depth::Data))
}

fn read_source(workspace: Workspace, depth: Depth) -> Project {
    let project = Project::read(workspace, depth);
    for file in project.files.rows().iter().filter(|file| project.is_selected(file)) {
        if let Some(problem) = &file.problem {
            let warning = Diagnostic::warning(format!("{} cannot be read as Rust", file.text.name));
            say(warning.at(file.text.place(problem.span), &problem.message).render());
        }
    }
    project
}

fn read_records(project: &Project) -> Recording {
    let (stored, warnings) = Store::of(&project.workspace).read_all(project, None, waiting);
    Recording::new(records::choose(project, stored), warnings)
}

impl Bounds {
    /// The workspace's settings, with these flags on top.
    fn config(&self, project: &Project) -> Result<Config> {
        let config = Config::read(&project.workspace)?;
        Ok(Config {
            laps: self.laps.or(config.laps),
            errors_apart: self.errors_apart || config.errors_apart,
            ..config
        })
    }
}

/// The criteria, for the long help of a flag.
fn criteria_help(start: &str) -> String {
    let lines = criteria::ALL.iter().map(|it| format!("\n  {:<18} each {}", it.name, it.each));
    format!("{start}\n{}", lines.collect::<String>())
}
