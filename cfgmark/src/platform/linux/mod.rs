//! Linux, where tests can be recorded.

mod children;
mod confined;

pub use children::{Reaper, Watched, own_peak_memory};
pub use confined::{ABORT_SIGNAL, Channel, FORBIDDEN_SIGNAL, KILL_SIGNAL, channel_to, confine};
pub use std::os::unix::fs::FileExt;

use anyhow::{Context, Result};
use cfgmark_runtime::format::{UNTAGGED, parent_and_run};
use rustix::process::{self, Pid, Signal};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

/// The recorder knows the C library's constants for these.
pub const CAN_RECORD: bool =
    cfg!(any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "riscv64"));

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// The number by which the recorder knows a run that this process leads.
pub fn own_run() -> Result<u64> {
    let status = std::fs::read("/proc/self/stat").ok();
    let found = status.and_then(|it| parent_and_run(std::process::id(), &it));
    Ok(found.context("cannot read /proc")?.1)
}

/// Makes the processes that this thread starts belong to no test.
pub fn untag() {
    let _ = rustix::thread::set_current_timer_slack(std::num::NonZeroU64::new(UNTAGGED.into()));
}

/// Replaces this process, and so returns only if it fails.
pub fn exec(command: &mut Command) -> io::Error {
    command.exec()
}

/// Has the command's process told to stop when this one ends.
pub fn end_with_us(command: &mut Command) {
    let ask = || Ok(process::set_parent_process_death_signal(Some(Signal::TERM))?);
    // SAFETY: the closure makes one system call, so it needs no lock and no allocator.
    unsafe { command.pre_exec(ask) };
}

pub fn in_own_group(command: &mut Command) {
    command.process_group(0);
}

pub fn kill_group(leader: &Child) -> io::Result<()> {
    Ok(process::kill_process_group(Pid::from_child(leader), Signal::KILL)?)
}

pub fn stop_parent() -> Result<()> {
    let parent = process::getppid().context("this process has no parent")?;
    Ok(process::kill_process(parent, Signal::TERM)?)
}

/// The signal that ended a process, if one did.
pub fn signal_of(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// Ends this process by `signal`, and so returns only if it fails.
pub fn die_of(signal: i32) -> io::Error {
    // Rust's own handlers would swallow some signals, and a shell has none.
    Command::new("/bin/sh").args(["-c", &format!("ulimit -c 0; kill -{signal} $$")]).exec()
}

/// Takes the start of a mapped file out of this process's memory. It comes back if it is read.
pub fn let_go(file: &memmap2::Mmap, length: usize) {
    // SAFETY: the mapping is shared and read-only, so its pages come back as they were.
    let _ = unsafe { file.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, 0, length) };
}
