//! Runs one test in a process of its own, and reads what it left.

use super::pack::{self, Functions};
use super::trace::{Shelf, Trace};
use super::{MOST_BYTES, Request, Test};
use crate::harness::{Outcome, Panic, Transcript};
use anyhow::{Context, Result};
use cfgmark_runtime::deep_format::VARIABLE;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Child, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Only the end of what a test prints is read.
const MOST_PRINTED: u64 = 1 << 20;

pub struct TestRun {
    pub test: Test,
    pub outcome: Outcome,
    /// On any thread and in order, with those that were caught or expected.
    pub panics: Vec<Panic>,
    /// Why it did not pass, where that is not just a panic.
    pub reason: Option<String>,
    pub trace: Trace,
}

/// What the tests of one run share.
pub(super) struct Bench<'a> {
    request: &'a Request<'a>,
    directory: &'a Path,
    functions: Functions,
    shelf: Arc<Shelf>,
}

impl TestRun {
    /// The last panic on the test's own thread, or else on any.
    pub fn last_panic(&self) -> Option<&Panic> {
        self.panics.iter().rfind(|it| it.thread == self.test.name).or(self.panics.last())
    }
}

impl<'a> Bench<'a> {
    pub fn new(request: &'a Request<'a>, directory: &'a Path) -> Result<Bench<'a>> {
        let shelf = Shelf::new(directory).with_context(|| cannot_write(directory))?;
        Ok(Bench { request, directory, functions: pack::functions(request.project), shelf })
    }

    pub fn run(&self, test: &Test) -> Result<TestRun> {
        let Request { most_bytes, shows_values, patience, .. } = *self.request;
        let prepare = || -> std::io::Result<_> {
            let mut log = tempfile::NamedTempFile::new_in(self.directory)?;
            pack::begin(log.as_file_mut(), most_bytes.min(MOST_BYTES), shows_values)?;
            Ok((
                log,
                tempfile::tempfile_in(self.directory)?,
                tempfile::tempfile_in(self.directory)?,
            ))
        };
        let (log, output, errors) = prepare().with_context(|| cannot_write(self.directory))?;
        let mut command = test.launch.command();
        if test.has_harness {
            // What the harness captures is lost if the test passes or aborts.
            command.args([
                "--exact",
                "--include-ignored",
                "--nocapture",
                "--color=never",
                &test.name,
            ]);
        }
        command.env(VARIABLE.to_str()?, log.path()).env("RUST_BACKTRACE", "0");
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(errors.try_clone()?);
        let child = command.spawn().with_context(|| format!("cannot run `{}`", test.name))?;
        let process = child.id();
        let status = wait(child, patience)?;

        let trace = pack::pack(log.as_file(), process, &self.functions, self.shelf.clone())
            .with_context(|| format!("cannot keep the trace of `{}`", test.name))?;
        let (output, errors) = (end_of(output)?, end_of(errors)?);
        let (outcome, reason) = match status {
            Some(status) => judge(test, status, &output, &errors),
            None => {
                let seconds = patience.unwrap_or_default().as_secs_f64();
                (Outcome::Unfinished, Some(format!("it was stopped after {seconds} s")))
            }
        };
        Ok(TestRun { test: test.clone(), outcome, panics: Panic::all_in(&errors), reason, trace })
    }
}

fn judge(test: &Test, status: ExitStatus, output: &str, errors: &str) -> (Outcome, Option<String>) {
    let ending = match crate::platform::signal_of(status) {
        Some(signal) => format!("its process died of signal {signal}"),
        None => format!("its process exited with status {}", status.code().unwrap_or(0)),
    };
    match (test.has_harness, Transcript::parse(output).failures) {
        (false, _) if status.success() => (Outcome::Passed, None),
        (false, _) => (Outcome::Failed, Some(ending)),
        (true, Some(failures)) if failures.is_empty() => (Outcome::Passed, None),
        (true, Some(_)) => {
            // The harness says why a `should_panic` was not met, and std prints a returned error.
            let summary = output.rsplit_once(" stdout ----\n").map_or("", |it| it.1);
            let note = summary.strip_prefix("note: ").and_then(|it| it.split("\n\n").next());
            let error = errors.rfind("Error: ").filter(|_| Panic::all_in(errors).is_empty());
            let error = error.map(|at| format!("it returned {}", errors[at..].trim_end()));
            (Outcome::Failed, note.map(str::to_owned).or(error))
        }
        (true, None) => {
            let last = errors.lines().rfind(|it| it.starts_with("fatal runtime error: "));
            (Outcome::Unfinished, Some(last.map_or(ending, str::to_owned)))
        }
    }
}

/// Nothing if it had to be killed.
pub fn wait(mut child: Child, patience: Option<Duration>) -> Result<Option<ExitStatus>> {
    let Some(patience) = patience else { return Ok(Some(child.wait()?)) };
    let began = Instant::now();
    while began.elapsed() < patience {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep((began.elapsed() / 20).max(Duration::from_micros(200)));
    }
    child.kill()?;
    Ok(child.wait().map(|_| None)?)
}

pub fn end_of(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MOST_PRINTED)))?;
    file.take(MOST_PRINTED).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn cannot_write(directory: &Path) -> String {
    format!("cannot write to {}", directory.display())
}
