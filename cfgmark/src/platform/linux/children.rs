//! Watches child processes, and leaves none of them behind.

use crate::platform::Usage;
use anyhow::Result;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{self, Pid, Signal};
use std::os::fd::OwnedFd;
use std::process::Child;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::time::Duration;

/// The signals by which a user or a CI job ends a command.
const STOPS: [i32; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];

/// The one of those that has come, or zero.
static STOPPED_BY: AtomicI32 = AtomicI32::new(0);

/// A child that leads a group of its own.
pub struct Watched {
    pid: Pid,
    /// It can be read once the process has ended.
    ended: OwnedFd,
}

impl Watched {
    pub fn new(child: Child) -> Result<Watched> {
        let pid = Pid::from_child(&child);
        Ok(Watched { pid, ended: process::pidfd_open(pid, process::PidfdFlags::empty())? })
    }

    pub fn ends_within(&self, time: Duration) -> bool {
        let time = Timespec::try_from(time).ok();
        poll(&mut [PollFd::new(&self.ended, PollFlags::IN)], time.as_ref())
            .is_ok_and(|ready| ready > 0)
    }

    pub fn cpu_time(&self) -> Option<Duration> {
        let fields = status(self.pid.as_raw_nonzero())?;
        let ticks: u64 = fields.get(11..13)?.iter().filter_map(|it| it.parse::<u64>().ok()).sum();
        Some(Duration::from_secs(ticks) / rustix::param::clock_ticks_per_second() as u32)
    }

    /// Kills what is left of it and of its group.
    pub fn finish(self) -> Usage {
        // It has not been waited for, so the group's number is still its own.
        let _ = process::kill_process_group(self.pid, Signal::KILL);
        let _ = process::kill_process(self.pid, Signal::KILL);
        let mut status = 0;
        // SAFETY: `rusage` holds only integers, so zeros are a valid one, and the call only fills it.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::wait4(self.pid.as_raw_nonzero().get(), &mut status, 0, &mut usage);
            usage
        };
        let time = |it: libc::timeval| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000);
        Usage {
            succeeded: status == 0,
            cpu: time(usage.ru_utime) + time(usage.ru_stime),
            memory: usage.ru_maxrss as u64 * 1024,
        }
    }
}

/// In bytes.
pub fn own_peak_memory() -> u64 {
    // SAFETY: `rusage` holds only integers, so zeros are a valid one, and the call only fills it.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage.ru_maxrss as u64 * 1024
    }
}

/// The fields of a process's `stat` file, from its state on.
fn status(process: impl std::fmt::Display) -> Option<Vec<String>> {
    let text = std::fs::read(format!("/proc/{process}/stat")).ok()?;
    let fields = String::from_utf8_lossy(text.rsplit(|&byte| byte == b')').next()?).into_owned();
    Some(fields.split_whitespace().map(str::to_owned).collect())
}

/// While this lives, a process that leaves its group and loses its parent becomes our child. When
/// it is dropped, all our children are killed. A signal to stop takes effect only after that.
pub struct Reaper {
    /// Those that were not being ignored, as they are under `nohup`.
    caught: Vec<i32>,
}

/// Returns what the signal did before.
fn on_signal(signal: i32, action: libc::sighandler_t) -> libc::sighandler_t {
    // SAFETY: the only handler that is ever set stores to an atomic, which is safe in a signal.
    unsafe { libc::signal(signal, action) }
}

extern "C" fn note_stop(signal: i32) {
    STOPPED_BY.store(signal, Relaxed);
}

impl Reaper {
    pub fn new() -> Result<Reaper> {
        process::set_child_subreaper(Some(process::getpid()))?;
        let is_heeded = |&signal: &i32| on_signal(signal, libc::SIG_IGN) != libc::SIG_IGN;
        let caught: Vec<i32> = STOPS.into_iter().filter(is_heeded).collect();
        for &signal in &caught {
            on_signal(signal, note_stop as extern "C" fn(i32) as libc::sighandler_t);
        }
        Ok(Reaper { caught })
    }

    /// Whether a signal to stop has come.
    pub fn is_stopping() -> bool {
        STOPPED_BY.load(Relaxed) != 0
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        let own = std::process::id().to_string();
        let children = || {
            let names = crate::records::entries("/proc".as_ref()).into_iter();
            let all = names.filter_map(|path| path.file_name()?.to_str()?.parse::<i32>().ok());
            all.filter(|pid| status(pid).is_some_and(|it| it.get(1) == Some(&own)))
                .filter_map(Pid::from_raw)
                .collect::<Vec<_>>()
        };
        // Each that dies hands its own children on to us.
        while let left @ [_, ..] = &children()[..] {
            for &pid in left {
                let _ = process::kill_process(pid, Signal::KILL);
                let _ = process::waitpid(Some(pid), process::WaitOptions::empty());
            }
        }
        for &signal in &self.caught {
            on_signal(signal, libc::SIG_DFL);
        }
        if let Some(signal) = Signal::from_named_raw(STOPPED_BY.load(Relaxed)) {
            let _ = process::kill_process(process::getpid(), signal);
        }
    }
}
