//! Runs a program that may loop, crash or eat memory, and leaves nothing of it behind.

pub use crate::platform::Reaper;

use crate::platform::{self, Usage, Watched};
use anyhow::{Context, Result, ensure};
use cfgmark_runtime::format::Trial;
use std::process::Command;
use std::time::{Duration, Instant};

/// A run may take this many times as much as the normal one, and this much on top.
const SLACK: u32 = 10;
const MORE_CPU: Duration = Duration::from_millis(100);
const MORE_TIME: Duration = Duration::from_secs(2);
const MORE_MEMORY: u64 = 512 << 20;
const LOOK_EVERY: Duration = Duration::from_millis(10);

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
    ensure!(!Reaper::is_stopping(), "interrupted");
    let (began, most_cpu) = (Instant::now(), normal.cpu * SLACK + MORE_CPU);
    // Its children inherit these limits, though nothing here watches them.
    let (memory, seconds) = (most_memory(normal.memory), most_cpu.as_secs() + 2);
    let trial = Trial { leader: std::process::id().into(), memory, seconds, ..trial };
    command.env(Trial::VARIABLE.to_str()?, trial.to_string());
    platform::in_own_group(command);
    let child = command
        .spawn()
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let child = Watched::new(child).context("cannot watch a test's process")?;
    let mut cut_off = None;
    while cut_off.is_none() && !child.ends_within(LOOK_EVERY) {
        let is_late = began.elapsed() > normal.time * SLACK + MORE_TIME;
        if child.cpu_time().is_some_and(|it| it > most_cpu) {
            cut_off = Some(Ending::Spun);
        } else if is_late || Reaper::is_stopping() {
            cut_off = Some(Ending::Stalled);
        }
    }
    let Usage { succeeded, cpu, memory } = child.finish();
    let cost = Cost { time: began.elapsed(), cpu, memory };
    let ending = if succeeded { Ending::Succeeded } else { Ending::Failed };
    Ok((cut_off.unwrap_or(ending), cost))
}

/// A child's peak is never below what this process held when it started it, so that much of it is not
/// multiplied.
fn most_memory(peak: u64) -> u64 {
    let own = platform::own_peak_memory();
    peak.saturating_sub(own).saturating_mul(SLACK.into()).saturating_add(own + MORE_MEMORY)
}
