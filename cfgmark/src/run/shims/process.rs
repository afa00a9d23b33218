//! Runs a program so that whoever started the shim cannot tell the difference.

use crate::platform;
use anyhow::{Context, Result};
use std::fs::File;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

const COPY_EVERY: Duration = Duration::from_millis(20);

pub fn cannot_run(command: &Command) -> String {
    format!("cannot run {}", command.get_program().display())
}

/// Returns only if it fails.
pub fn become_this(mut command: Command) -> Result<ExitCode> {
    let error = platform::exec(&mut command);
    Err(error).context(cannot_run(&command))
}

/// Runs `command` with its standard output in the file `log`, and copies that to ours as it grows.
/// Unlike a pipe, the file loses nothing if we are killed, and no process that lingers holds us up.
pub fn run_logged(mut command: Command, log: &Path) -> Result<ExitStatus> {
    let writer = File::options().create(true).append(true).open(log);
    let writer = writer.with_context(|| format!("cannot write {}", log.display()))?;
    let mut reader = File::open(log)?;
    let mut child = command.stdout(writer).spawn().with_context(|| cannot_run(&command))?;
    let (sender, ended) = channel();
    std::thread::spawn(move || sender.send(child.wait()));
    loop {
        let waited = ended.recv_timeout(COPY_EVERY);
        let mut out = std::io::stdout();
        let _ = std::io::copy(&mut reader, &mut out).and_then(|_| std::io::Write::flush(&mut out));
        if !matches!(waited, Err(RecvTimeoutError::Timeout)) {
            return Ok(waited??);
        }
    }
}

/// Ends this process in the way that `status` says another ended.
pub fn end_like(status: ExitStatus) -> Result<ExitCode> {
    let Some(signal) = platform::signal_of(status) else {
        return Ok(ExitCode::from(status.code().unwrap_or(1) as u8));
    };
    Err(platform::die_of(signal)).context("cannot end by a signal")
}

/// The build is done and is to be done again, so cargo need not go on to the tests.
pub fn stop_cargo() -> Result<ExitCode> {
    platform::stop_parent()?;
    Ok(ExitCode::SUCCESS)
}
