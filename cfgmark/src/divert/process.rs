//! Runs a program that may loop, crash or eat memory, and leaves nothing of it behind.

use anyhow::{Context, Result, ensure};
use cfgmark_runtime::format::Trial;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{self, Pid, Signal};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A run may take this many times as much as the normal one, and this much on top.
const SLACK: u32 = 10;
const MORE_CPU: Duration = Duration::from_millis(100);
const MORE_TIME: Duration = Duration::from_secs(2);
const MORE_MEMORY: u64 = 512 << 20;
const LOOK_EVERY: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };
/// The signals by which a user or a CI job ends a command.
const STOPS: [i32; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];

/// The one of those that has come, or zero.
static STOPPED_BY: AtomicI32 = AtomicI32::new(0);

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub time: Duration,
    pub cpu: Duration,
    pub memory: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Succeeded,
    Failed,
    /// It used up its time on a core.
    Spun,
    /// It used up its time by the clock, which a busy machine can bring about too.
    Stalled,
}

impl Ending {
    pub fn is_cut_off(self) -> bool {
        matches!(self, Ending::Spun | Ending::Stalled)
    }
}

impl Cost {
    /// As the normal cost, it gives a run this long on a core, and three times that by the clock.
    pub fn allowing(cpu: Duration) -> Cost {
        Cost { time: cpu * 3 / SLACK, cpu: cpu / SLACK, memory: u64::MAX }
    }

    /// Of running this and then `next` in one process.
    pub fn and(self, next: Cost) -> Cost {
        Cost {
            time: self.time + next.time,
            cpu: self.cpu + next.cpu,
            memory: self.memory.max(next.memory),
        }
    }
}

/// A program that spins is stopped by the time that it has had on a core, which a busy machine
/// does not inflate. Only one that waits is stopped by the clock.
pub fn run(command: &mut Command, trial: Trial, normal: Cost) -> Result<(Ending, Cost)> {
    ensure!(STOPPED_BY.load(Relaxed) == 0, "interrupted");
    let (began, most_cpu) = (Instant::now(), normal.cpu * SLACK + MORE_CPU);
    // Its children inherit these limits, though nothing here watches them.
    let (memory, seconds) = (most_memory(normal.memory), most_cpu.as_secs() + 2);
    let trial = Trial { leader: std::process::id().into(), memory, seconds, ..trial };
    command.env(Trial::VARIABLE.to_str()?, trial.to_string());
    let child = command
        .process_group(0)
        .spawn()
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let pid = Pid::from_child(&child);
    let ended = watch(pid).context("cannot watch a test's process")?;
    let mut cut_off = None;
    while cut_off.is_none()
        && !poll(&mut [PollFd::new(&ended, PollFlags::IN)], Some(&LOOK_EVERY))
            .is_ok_and(|ready| ready > 0)
    {
        let is_late = began.elapsed() > normal.time * SLACK + MORE_TIME;
        if cpu_time(pid).is_some_and(|it| it > most_cpu) {
            cut_off = Some(Ending::Spun);
        } else if is_late || STOPPED_BY.load(Relaxed) != 0 {
            cut_off = Some(Ending::Stalled);
        }
    }
    // It has not been waited for, so the group's number is still its own.
    let _ = process::kill_process_group(pid, Signal::KILL);
    let _ = process::kill_process(pid, Signal::KILL);
    let mut status = 0;
    // SAFETY: `rusage` holds only integers, so zeros are a valid one, and the call only fills it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(pid.as_raw_nonzero().get(), &mut status, 0, &mut usage);
        usage
    };
    let duration = |it: libc::timeval| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000);
    let cost = Cost {
        time: began.elapsed(),
        cpu: duration(usage.ru_utime) + duration(usage.ru_stime),
        memory: usage.ru_maxrss as u64 * 1024,
    };
    let ending = if status == 0 { Ending::Succeeded } else { Ending::Failed };
    Ok((cut_off.unwrap_or(ending), cost))
}

/// A child's peak is never below what this process held when it started it, so that much of it is not
/// multiplied.
fn most_memory(peak: u64) -> u64 {
    // SAFETY: `rusage` holds only integers, so zeros are a valid one, and the call only fills it.
    let own = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage.ru_maxrss as u64 * 1024
    };
    peak.saturating_sub(own).saturating_mul(SLACK.into()).saturating_add(own + MORE_MEMORY)
}

/// A descriptor that can be read once the process has ended.
#[cfg(target_os = "linux")]
fn watch(pid: Pid) -> Result<OwnedFd> {
    Ok(process::pidfd_open(pid, process::PidfdFlags::empty())?)
}

#[cfg(not(target_os = "linux"))]
fn watch(_: Pid) -> Result<OwnedFd> {
    anyhow::bail!("that needs Linux")
}

/// The fields of a process's `stat` file, from its state on.
fn status(process: impl std::fmt::Display) -> Option<Vec<String>> {
    let text = std::fs::read(format!("/proc/{process}/stat")).ok()?;
    let fields = String::from_utf8_lossy(text.rsplit(|&byte| byte == b')').next()?).into_owned();
    Some(fields.split_whitespace().map(str::to_owned).collect())
}

fn cpu_time(pid: Pid) -> Option<Duration> {
    let ticks: u64 = status(pid.as_raw_nonzero())?
        .get(11..13)?
        .iter()
        .filter_map(|it| it.parse::<u64>().ok())
        .sum();
    Some(Duration::from_secs(ticks) / rustix::param::clock_ticks_per_second() as u32)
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
        #[cfg(target_os = "linux")]
        process::set_child_subreaper(Some(process::getpid()))?;
        let is_heeded = |&signal: &i32| on_signal(signal, libc::SIG_IGN) != libc::SIG_IGN;
        let caught: Vec<i32> = STOPS.into_iter().filter(is_heeded).collect();
        for &signal in &caught {
            on_signal(signal, note_stop as extern "C" fn(i32) as libc::sighandler_t);
        }
        Ok(Reaper { caught })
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
