//! Stands between cargo and rustdoc, and between rustdoc and each doctest.
//!
//! Nothing tells a doctest's process its name. So the programs take turns, though they are still
//! built side by side, and each is matched with the result that rustdoc prints after it.

use super::process::{become_this, cannot_run, end_like, run_logged};
use super::runner::Program;
use crate::project::SuiteName;
use crate::records::{About, RunDir, Style};
use crate::run::plan::Plan;
use crate::run::recorder::{Home, Recorder};
use crate::run::{Launch, Purpose};
use anyhow::{Context, Result};
use cfgmark_runtime::format::checksum;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::SystemTime;

/// Holds the directory of rustdoc's run.
const DIRECTORY: &str = "CFGMARK_DOCTESTS";
/// Holds the path of a binary of merged doctests.
const MERGED: &str = "CFGMARK_MERGED";
/// Such a binary runs each doctest in a new process of the program that this names. Rustdoc sets
/// it only if there is no runner, and without it they all share one process.
const PROGRAM: &str = "RUSTDOC_DOCTEST_BIN_PATH";

pub fn rustdoc(plan: &Plan, arguments: Vec<OsString>) -> Result<ExitCode> {
    let arguments = without_terse(arguments);
    let mut command = Command::new(&plan.rustdoc);
    command.args(&arguments);
    if !arguments.iter().any(|argument| argument == "--test") {
        return become_this(command);
    }
    if plan.build.has_faults() {
        return super::process::stop_cargo();
    }
    command.args(Recorder::new(plan, super::target(&arguments)).flags(Home::Program));
    if !super::values(&arguments, "--test-args")
        .any(|it| it.as_encoded_bytes().starts_with(b"--format"))
    {
        // Only this format names each test, and `--quiet` would choose another.
        command.args(["--test-args", "--format=pretty"]);
    }
    let about = About {
        suite: SuiteName::doctests(std::env::var("CARGO_PKG_NAME")?),
        started: SystemTime::now(),
        style: Style::Doctests,
        binary: plan.rustdoc.clone(),
        arguments: Vec::new(),
        gaps: plan.build.gaps(Vec::new(), super::links(&arguments)),
    };
    let directory = RunDir::create(&plan.root, &about)?;
    command.env(DIRECTORY, &directory.0).env(super::compiler::TRACED, "1");
    let status = run_logged(command, &directory.output())?;
    directory.finish(status.success())?;
    end_like(status)
}

/// That format names no test, so its calls could be credited to none.
fn without_terse(mut arguments: Vec<OsString>) -> Vec<OsString> {
    if !arguments.iter().any(|it| it == "--list") {
        for at in 2..arguments.len() {
            if arguments[at] == "--format=terse" {
                arguments[at] = "--format=pretty".into();
            } else if arguments[at] == "terse" && arguments[at - 2] == "--format" {
                arguments[at] = "pretty".into();
            }
        }
    }
    arguments
}

/// The run of rustdoc that this process is part of, if any.
pub fn current() -> Option<RunDir> {
    std::env::var_os(DIRECTORY).map(|path| RunDir(path.into()))
}

/// Runs a program that rustdoc has built.
pub fn run(program: &Program, directory: &RunDir, arguments: &[OsString]) -> Result<ExitCode> {
    let code = std::fs::read(program.binary)?;
    if memchr::memmem::find(&code, PROGRAM.as_bytes()).is_none() {
        return in_turn(program.plan, program.command(arguments), program.binary, directory);
    }
    if !program.users_runner().is_empty() {
        return become_this(program.command(arguments));
    }
    let mut command = Command::new(program.binary);
    command
        .args(arguments)
        .env(MERGED, program.binary)
        .env(PROGRAM, program.plan.build.shims().join(super::DOCTEST));
    become_this(command)
}

/// Runs one doctest for a binary of merged ones.
pub fn merged(plan: &Plan, arguments: Vec<OsString>) -> Result<ExitCode> {
    let (binary, directory) =
        std::env::var_os(MERGED).zip(current()).context("rustdoc did not start this")?;
    let mut command = plan.command(Path::new(&binary));
    command.args(arguments).env_remove(MERGED);
    in_turn(plan, command, Path::new(&binary), &directory)
}

fn in_turn(
    plan: &Plan,
    mut command: Command,
    binary: &Path,
    directory: &RunDir,
) -> Result<ExitCode> {
    let (turn, _held) = directory.take_turn()?;
    command.env_remove(DIRECTORY).env_remove(super::compiler::TRACED);
    if plan.purpose != Purpose::Record {
        // Rustdoc is about to remove it. Merged doctests share one.
        let kept =
            directory.0.join(format!("{:x}", checksum(binary.as_os_str().as_encoded_bytes())));
        if !kept.exists() {
            std::fs::copy(binary, &kept)
                .with_context(|| format!("cannot write {}", kept.display()))?;
        }
        Launch::save(plan, &command, binary, &kept, &directory.launch(turn))?;
    }
    let child = command.spawn().with_context(|| cannot_run(&command))?;
    let Some(status) = crate::deep::wait(child, plan.patience.map(|it| it * 3))? else {
        eprintln!("cfgmark stopped this doctest, since it did not end in time");
        return Ok(ExitCode::FAILURE);
    };
    end_like(status)
}
