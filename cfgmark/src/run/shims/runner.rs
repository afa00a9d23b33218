//! Stands between cargo or nextest and a test binary, and notes what the binary's tests came to.

use super::doctests;
use super::process::{become_this, cannot_run, end_like, run_logged};
use crate::platform;
use crate::records::{About, RunDir, Style};
use crate::run::plan::{self, Built, Plan};
use crate::run::{Launch, Purpose};
use crate::words::count;
use anyhow::{Context, Result};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant, SystemTime};

/// Set for a runner that another runner has started, to run one test again.
const AGAIN: &str = "CFGMARK_AGAIN";

/// A test that needs others beside it may never end alone. It gets this long, and ten times what
/// it took before.
const PATIENCE: Duration = Duration::from_secs(5);

/// A program to run on one platform.
pub struct Program<'a> {
    pub plan: &'a Plan,
    pub triple: &'a OsStr,
    pub binary: &'a Path,
}

pub fn run(plan: &Plan, arguments: Vec<OsString>) -> Result<ExitCode> {
    let [triple, binary, arguments @ ..] = &arguments[..] else {
        anyhow::bail!("no program was named")
    };
    let program = Program { plan, triple, binary: Path::new(binary) };
    if let Some(directory) = doctests::current() {
        return doctests::run(&program, &directory, arguments);
    }
    if plan.build.has_faults() {
        return super::process::stop_cargo();
    }
    let mut command = program.command(arguments);
    let name = program.binary.file_name().unwrap_or_default().to_string_lossy();
    let built = plan::read_json::<Built>(&plan.build.built(&name)).ok();
    let Some(built) = built else { return become_this(command) };

    let style = match built.has_harness {
        _ if arguments.iter().any(|it| it == "--list") => Style::Listing,
        _ if std::env::var_os(AGAIN).is_some() => Style::Again,
        _ if plan.nextest => Style::OneTest,
        true => Style::Harness,
        false => Style::Program,
    };
    let about = About {
        gaps: plan.build.gaps(built.gaps, built.links),
        suite: built.suite,
        started: SystemTime::now(),
        style,
        binary: program.binary.canonicalize()?,
        arguments: arguments.iter().map(|it| it.to_string_lossy().into_owned()).collect(),
    };
    let directory = RunDir::create(&plan.root, &about)?;
    if plan.purpose != Purpose::Record {
        Launch::save(plan, &command, program.binary, program.binary, &directory.launch(0))?;
    }
    if plan.purpose.is_deep() || plan.patience.is_some() {
        return Ok(ExitCode::SUCCESS);
    }
    platform::untag();
    let status = match style {
        Style::Harness => run_logged(command, &directory.output())?,
        _ => command.status().with_context(|| cannot_run(&command))?,
    };
    directory.finish(status.success())?;
    if style == Style::Harness {
        program.run_alone(&directory.tests_in_doubt(&plan.root, plan.each_alone)?)?;
    }
    end_like(status)
}

impl Program<'_> {
    /// Runs it as cargo would have, through the user's own runner if there is one.
    pub fn command(&self, arguments: &[OsString]) -> Command {
        let words = self.users_runner().iter().map(|it| &**it).chain([self.binary.as_os_str()]);
        let words: Vec<&OsStr> = words.collect();
        let mut command = self.plan.command(words[0]);
        command.args(&words[1..]).args(arguments).env_remove(AGAIN);
        command
    }

    pub fn users_runner(&self) -> &[OsString] {
        self.triple.to_str().and_then(|it| self.plan.runners.get(it)).map_or(&[], Vec::as_slice)
    }

    /// One at a time, since tests that share a process may count on its locks to keep them apart.
    fn run_alone(&self, tests: &[(String, Duration)]) -> Result<()> {
        if !tests.is_empty() && !self.plan.each_alone {
            let what = format!(
                "{} alone, since threads or processes outlived the test that began them",
                count(tests.len(), "test")
            );
            crate::terminal::progress("Rerunning", what);
        }
        for (name, took) in tests {
            let mut command = Command::new(self.plan.build.shims().join(super::RUNNER));
            command
                .arg(self.triple)
                .arg(self.binary)
                .args(["--exact", name, "--include-ignored"])
                .env(AGAIN, "1");
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            platform::in_own_group(&mut command);
            let (mut child, started) =
                (command.spawn().with_context(|| cannot_run(&command))?, Instant::now());
            while child.try_wait()?.is_none() {
                if started.elapsed() > PATIENCE + *took * 10 {
                    platform::kill_group(&child)?;
                    // The others would be of no use without this one.
                    return Ok(child.wait().map(drop)?);
                }
                std::thread::sleep((started.elapsed() / 20).max(Duration::from_micros(500)));
            }
        }
        Ok(())
    }
}
