//! Runs inputs in a child process, and starts another whenever one ends it.

use super::{Refusal, confined};
use crate::platform::{self, Channel};
use crate::run::Launch;
use anyhow::{Context, Result};
use cfgmark_flow::{Id, ProbeId, Then};
use cfgmark_runtime::trial_format::{End, Greeting, Kind, Reply, receive, send};
use cfgmark_symbolic::{Comparison, Effort, Input, IntTy, Number, Seen};
use std::io::{BufReader, ErrorKind};
use std::time::Duration;

/// A call that passes no probe for this long is stopped.
pub const PATIENCE: Duration = Duration::from_secs(2);
/// The harness frees no argument, so a process gets only this much to do.
const EFFORT_PER_PROCESS: Effort = 50_000;
const EFFORT_TO_START: Effort = 150;
const EFFORT_TO_WAIT: Effort = 40_000;
const STEPS_PER_EFFORT: u64 = 700;
const NUMBERS_PER_EFFORT: u64 = 150;

pub struct Child {
    launch: Launch,
    process: Option<Process>,
    pub checks_overflow: bool,
    pub spent: Effort,
    pub runs: u64,
}

struct Process {
    child: std::process::Child,
    channel: BufReader<Channel>,
    /// What had been spent when it started.
    since: Effort,
}

/// What came of one input.
#[derive(Clone)]
pub struct Run {
    pub fate: Fate,
    pub seen: Seen,
    pub reply: Reply,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Returned,
    Panicked,
    /// The arguments could not be built, or the function was not called with them.
    Rejected,
    TooLong,
    /// It tried to reach outside its process.
    Forbidden,
    Signal(i32),
    Exited,
}

impl Child {
    pub fn start(launch: Launch) -> Result<Child, Refusal> {
        let (mut process, mut child) = (
            Process::start(&launch, 0),
            Child { launch, process: None, checks_overflow: false, spent: 0, runs: 0 },
        );
        match process.as_mut().map(|it| it.1.take()) {
            Ok(Some(Greeting { checks_overflow, pointer_width: IntTy::POINTER_WIDTH })) => {
                child.checks_overflow = checks_overflow
            }
            Ok(Some(_)) => return Err("its target does not have 64-bit pointers".to_owned()),
            Ok(None) => return Err("this build leaves it out, or has no test harness".to_owned()),
            Err(error) => return Err(format!("{error:#}")),
        }
        child.process = process.ok().map(|it| it.0);
        Ok(child)
    }

    /// In a process that has done nothing else, and with the values that it gave.
    pub fn run_afresh(&mut self, input: &Input) -> Result<Run> {
        self.process = None;
        let run = self.ask(std::slice::from_ref(input), true)?.remove(0);
        self.process = None;
        Ok(run)
    }

    /// It stops after an input that ends the process, so there may be fewer runs than inputs.
    pub fn run(&mut self, inputs: &[Input]) -> Result<Vec<Run>> {
        self.ask(inputs, false)
    }

    fn ask(&mut self, inputs: &[Input], shows: bool) -> Result<Vec<Run>> {
        let mut process =
            match self.process.take().filter(|it| self.spent - it.since < EFFORT_PER_PROCESS) {
                Some(process) => process,
                None => {
                    self.spent += EFFORT_TO_START;
                    Process::start(&self.launch, self.spent)?.0
                }
            };
        let (mut request, mut runs) = (vec![shows.into()], Vec::new());
        for input in inputs {
            let start = request.len();
            request.push(0);
            input.encode(&mut request);
            request[start] = (request.len() - start - 1) as u128;
        }
        self.spent += request.len() as u64 / NUMBERS_PER_EFFORT;
        // If it has died, reading says so.
        let _ = send(process.channel.get_ref(), &request);
        for _ in inputs {
            let answer = receive(&mut process.channel);
            self.runs += 1;
            let Some(reply) = answer.as_ref().ok().and_then(|it| Reply::decode(it)) else {
                let is_slow = answer.is_err_and(|it| {
                    matches!(it.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut)
                });
                self.spent += if is_slow { EFFORT_TO_WAIT } else { 0 };
                let fate = if is_slow { Fate::TooLong } else { process.fate()? };
                runs.push(Run { fate, seen: Seen::default(), reply: Reply::default() });
                return Ok(runs);
            };
            self.spent += 1
                + reply.steps / STEPS_PER_EFFORT
                + answer.map_or(0, |it| it.len() as u64) / NUMBERS_PER_EFFORT;
            runs.push(Run::of(reply));
            if runs[runs.len() - 1].fate == Fate::TooLong {
                return Ok(runs);
            }
        }
        self.process = Some(process);
        Ok(runs)
    }
}

impl Process {
    fn start(launch: &Launch, since: Effort) -> Result<(Process, Option<Greeting>)> {
        let mut command = confined(launch, "serve")?;
        let ours = platform::channel_to(&mut command)?;
        let child = command.spawn().context("cannot start a process to try inputs in")?;
        drop(command);
        let mut process = Process { child, channel: BufReader::new(ours), since };
        let greeting = receive(&mut process.channel).ok().and_then(|it| Greeting::decode(&it));
        process.channel.get_ref().set_read_timeout(Some(PATIENCE))?;
        Ok((process, greeting))
    }

    fn fate(&mut self) -> Result<Fate> {
        // One that has only closed the socket would never end.
        let _ = self.child.kill();
        Ok(match platform::signal_of(self.child.wait()?) {
            Some(platform::FORBIDDEN_SIGNAL) => Fate::Forbidden,
            Some(platform::KILL_SIGNAL) | None => Fate::Exited,
            Some(signal) => Fate::Signal(signal),
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.fate();
    }
}

impl Run {
    fn of(reply: Reply) -> Run {
        let fate = match reply.end {
            End::TooLong => Fate::TooLong,
            _ if reply.probes.is_empty() => Fate::Rejected,
            End::Returned => Fate::Returned,
            End::Panicked => Fate::Panicked,
            End::Rejected => Fate::Rejected,
        };
        let comparisons = reply.comparisons.iter().map(|it| Comparison {
            site: it.site as usize,
            is_own: it.is_own,
            operands: it.operands.map(|bits| match it.kind {
                Kind::Unsigned => Number::Unsigned(bits),
                Kind::Signed => Number::Signed(bits as i128),
                Kind::Float => Number::Float(f64::from_bits(bits as u64)),
            }),
        });
        let probes = reply.probes.iter().map(|&it| ProbeId::new(it.into())).collect();
        Run { fate, seen: Seen { probes, comparisons: comparisons.collect() }, reply }
    }

    /// Nothing unless its markers are known.
    pub fn ending(&self) -> Option<Then> {
        match self.fate {
            Fate::Returned => Some(Then::Left),
            Fate::Panicked => Some(Then::Panicked),
            _ => None,
        }
    }
}

impl Fate {
    /// What an input did, if that kept its path from being seen.
    pub fn words(self) -> Option<String> {
        Some(match self {
            Fate::Returned | Fate::Panicked | Fate::Rejected => return None,
            Fate::TooLong => {
                "ran for too long: past the limit on steps, or for 2 s with none".to_owned()
            }
            Fate::Forbidden => {
                "tried to change a file, open a socket or start a process".to_owned()
            }
            Fate::Signal(platform::ABORT_SIGNAL) => {
                "aborted, as a process does that runs out of memory or stack".to_owned()
            }
            Fate::Signal(signal) => format!("died of signal {signal}"),
            Fate::Exited => "ended the process".to_owned(),
        })
    }
}
