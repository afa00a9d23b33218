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
mod paths;
mod report;
mod running;
mod schema;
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
use crate::render::report::annotations::{defused, defused_in};
use anyhow::Result;
use cfgmark_flow::Depth;
use clap::{Parser, Subcommand};
use std::ffi::OsString;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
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

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

/// How and where results are written. `F` must have a format named `text`.
#[derive(clap::Args)]
struct Output<F: clap::ValueEnum + Send + Sync + 'static> {
    /// How to print it
    #[arg(long, value_enum, default_value = "text")]
    format: F,
    /// Write to this file, in the format that its extension names if `--format` is not given
    #[arg(short = 'o', long = "output", value_name = "PATH")]
    file: Option<PathBuf>,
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

impl<F: clap::ValueEnum + Copy + Send + Sync> Output<F> {
    fn emit(&self, write: impl FnOnce(&mut dyn Write, F) -> io::Result<()>) -> Result<()> {
        let (file, write) = (self.file.as_deref(), |out: &mut dyn Write| write(out, self.format));
        match &*name_of(&self.format) {
            "text" => emit_text(file, write),
            format => emit_format(format, file, write),
        }
    }

    /// The same for a command that has a page.
    fn emit_or_page(
        &self,
        workspace: &Workspace,
        command: &str,
        write: impl FnOnce(&mut dyn Write, F) -> io::Result<()>,
    ) -> Result<()> {
        if name_of(&self.format) != "html" {
            return self.emit(write);
        }
        emit_page(self.file.as_deref(), workspace, command, |out| write(out, self.format))
    }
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

/// Tells the user something that is not a result.
fn say(message: impl std::fmt::Display) {
    let message = message.to_string();
    let message = if in_github_actions() { defused(&message) } else { message };
    let _ = writeln!(anstream::stderr(), "{message}");
}

fn in_github_actions() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// GitHub reads commands from both streams, and this one is neither a format nor sent to a file.
fn annotate(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    let _ = print(io::stderr().lock(), write);
}

/// A line in the style of cargo's own.
pub fn progress(verb: &str, detail: String) {
    let style = anstyle::AnsiColor::Cyan.on_default().bold();
    say(format!("{style}{verb:>12}{style:#} {detail}"));
}

pub fn waiting() {
    progress("Blocking", "until another cfgmark in this workspace is done".to_owned());
}

/// Writes text that people read to `file`, or else to standard output, where it must give no orders
/// to a CI job.
fn emit_text(
    file: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    if let Some(file) = file {
        return crate::files::replace(file, |out| {
            let mut coloured = Vec::new();
            write(&mut coloured)?;
            anstream::adapter::strip_bytes(&coloured).try_for_each(|plain| out.write_all(plain))
        });
    }
    print(anstream::stdout().lock(), |out| {
        if !in_github_actions() {
            return write(out);
        }
        let mut text = Vec::new();
        write(&mut text)?;
        out.write_all(defused(&String::from_utf8_lossy(&text)).as_bytes())
    })
}

/// The same for a format that programs read.
fn emit_format(
    format: &str,
    file: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    if file.is_some() || !in_github_actions() {
        return emit_exact(file, write);
    }
    emit_exact(None, |out| {
        let mut text = Vec::new();
        write(&mut text)?;
        out.write_all(defused_in(format, &String::from_utf8_lossy(&text)).as_bytes())
    })
}

fn name_of(format: &impl clap::ValueEnum) -> String {
    format.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default()
}

/// The same for what must arrive byte for byte.
fn emit_exact(
    file: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    match file {
        Some(file) => crate::files::replace(file, write),
        None => print(io::stdout().lock(), write),
    }
}

/// The same for a page, which nobody can read in a terminal.
fn emit_page(
    file: Option<&Path>,
    workspace: &Workspace,
    command: &str,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    if file.is_some() || !io::stdout().is_terminal() {
        return emit_format("html", file, write);
    }
    let path = page_path(workspace, command);
    emit_format("html", Some(&path), write).map(|()| progress("Wrote", path.display().to_string()))
}

/// Where a command's page goes if it needs a file and the user names none.
fn page_path(workspace: &Workspace, command: &str) -> PathBuf {
    workspace.build_dir.join(format!("cfgmark/{command}.html"))
}

/// The reader may stop when it likes.
fn print(out: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(anyhow::Error::new(error).context("cannot write the results"))
        }
        _ => Ok(()),
    }
}

/// The criteria, for the long help of a flag.
fn criteria_help(start: &str) -> String {
    let lines = criteria::ALL.iter().map(|it| format!("\n  {:<18} each {}", it.name, it.each));
    format!("{start}\n{}", lines.collect::<String>())
}
