//! Any system but Linux. The commands that run tests stop at [`CAN_RECORD`], before the rest.

use super::{CANNOT_RECORD, Usage};
use anyhow::Result;
use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

pub const CAN_RECORD: bool = false;

fn unsupported() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, CANNOT_RECORD)
}

pub fn symlink(_: &Path, _: &Path) -> io::Result<()> {
    Err(unsupported())
}

pub fn own_run() -> Result<u64> {
    Err(unsupported().into())
}

pub fn untag() {}

pub fn exec(_: &mut Command) -> io::Error {
    unsupported()
}

pub fn end_with_us(_: &mut Command) {}

pub fn in_own_group(_: &mut Command) {}

pub fn kill_group(_: &Child) -> io::Result<()> {
    Err(unsupported())
}

pub fn stop_parent() -> Result<()> {
    Err(unsupported().into())
}

pub fn signal_of(_: ExitStatus) -> Option<i32> {
    None
}

pub fn die_of(_: i32) -> io::Error {
    unsupported()
}

pub const FORBIDDEN_SIGNAL: i32 = -1;
pub const ABORT_SIGNAL: i32 = -2;
pub const KILL_SIGNAL: i32 = -3;

/// No value of it is ever made.
pub type Channel = std::net::TcpStream;

pub fn channel_to(_: &mut Command) -> io::Result<Channel> {
    Err(unsupported())
}

pub fn confine(_: &mut Command) -> Result<()> {
    Err(unsupported().into())
}

pub fn let_go(_: &memmap2::Mmap, _: usize) {}

pub fn own_peak_memory() -> u64 {
    0
}

pub trait FileExt {
    fn read_exact_at(&self, _: &mut [u8], _: u64) -> io::Result<()> {
        Err(unsupported())
    }

    fn write_all_at(&self, _: &[u8], _: u64) -> io::Result<()> {
        Err(unsupported())
    }
}

impl FileExt for std::fs::File {}

pub enum Watched {}

impl Watched {
    pub fn new(_: Child) -> Result<Watched> {
        Err(unsupported().into())
    }

    pub fn ends_within(&self, _: Duration) -> bool {
        match *self {}
    }

    pub fn cpu_time(&self) -> Option<Duration> {
        match *self {}
    }

    pub fn finish(self) -> Usage {
        match self {}
    }
}

pub struct Reaper;

impl Reaper {
    pub fn new() -> Result<Reaper> {
        Err(unsupported().into())
    }

    pub fn is_stopping() -> bool {
        false
    }
}
