//! Runs tests under one diversion, to see whether any of them notices.

use super::candidates::{self, Choices, Diversion, Order};
use super::process::{self, Cost, Ending};
use crate::calls::OwnerId;
use crate::harness::Outcome;
use crate::records::{RunDir, Style, TrialReader};
use crate::run::Launch;
use anyhow::{Context, Result};
use cfgmark_flow::{Decoder, Id};
use cfgmark_runtime::format::{PENDING, Trial};
use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, OnceLock};

/// Before a test's failure is believed, it must pass this many more times with nothing diverted.
const CONFIRMATIONS: usize = 4;
/// Tests that keep passing share a process in ever larger batches, up to this size.
const LARGEST_BATCH: usize = 256;

/// A test that passed in the normal run.
pub struct Witness {
    pub name: String,
    pub launch: Arc<Launch>,
    pub style: Style,
    /// Its own answer is wanted even once another test has noticed.
    pub always_asked: bool,
    /// How its program ends when it passes, and what that takes. Nothing if it fails alone.
    pub normal: Option<(Ending, Cost)>,
    pub is_steady: OnceLock<bool>,
}

/// What the tests made of one diversion.
#[derive(Default)]
pub struct Answers {
    /// Each with whether its other choices in the function changed, if that could be read.
    pub passed: Vec<(OwnerId, Option<bool>)>,
    pub noticed: Vec<OwnerId>,
    pub timed_out: Vec<OwnerId>,
}

/// One core's place to run tests.
pub struct Bench<'a> {
    number: u64,
    directory: RunDir,
    reader: &'a TrialReader,
}

impl Witness {
    pub fn is_evidence(&self) -> bool {
        self.normal.is_some() && self.is_steady.get() != Some(&false)
    }
}

impl<'a> Bench<'a> {
    pub fn new(root: &Path, number: u64, reader: &'a TrialReader) -> Bench<'a> {
        Bench {
            number,
            directory: RunDir(root.join(PENDING).join(format!("{number:016x}"))),
            reader,
        }
    }

    /// `at_most` is what the whole normal run took.
    pub fn run_alone(&self, witness: &Witness, at_most: Cost) -> Result<Option<(Ending, Cost)>> {
        let (ending, cost) = self.run(&[witness], Order::default(), at_most)?;
        // A doctest that is meant to panic passes by failing.
        let passed = ending == Ending::Succeeded
            || (witness.style == Style::Doctests && ending == Ending::Failed);
        Ok(passed.then_some((ending, cost)))
    }

    pub fn ask(
        &self,
        diversion: &Diversion,
        witnesses: &HashMap<OwnerId, Witness>,
    ) -> Result<Answers> {
        let takers =
            diversion.takers.iter().map(|(owner, choices)| (*owner, &witnesses[owner], &**choices));
        let mut waiting: Vec<(OwnerId, &Witness, &Choices)> =
            takers.filter(|it| it.1.is_evidence()).collect();
        waiting.sort_by_key(|it| it.1.normal.map(|normal| normal.1.cpu));
        let (mut answers, mut size) = (Answers::default(), 1);
        while let Some(&(_, first, _)) = waiting.first() {
            let mut room = if first.style == Style::Harness { 0..size } else { 0..1 };
            let batch: Vec<_> = waiting
                .extract_if(.., |it| {
                    Arc::ptr_eq(&it.1.launch, &first.launch) && room.next().is_some()
                })
                .collect();
            let tests: Vec<&Witness> = batch.iter().map(|it| it.1).collect();
            match (self.attempt(&tests, diversion.order)?, &batch[..]) {
                (Ending::Succeeded, _) => {
                    answers.passed.extend(self.diverted(diversion, &batch));
                    size = (size * 4).min(LARGEST_BATCH);
                    continue;
                }
                (Ending::TimedOut, &[(owner, test, _)]) if self.is_steady(test)? => {
                    answers.timed_out.push(owner)
                }
                // A failure that does not come again was not the diversion's doing.
                (Ending::Failed, &[(owner, test, _)])
                    if self.attempt(&tests, diversion.order)? != Ending::Succeeded
                        && self.is_steady(test)? =>
                {
                    answers.noticed.push(owner)
                }
                (_, [_]) => {}
                _ => {
                    // They ran in the order of their names. The first that did not pass goes next, alone.
                    let transcript = self.directory.transcript();
                    let passed = |name: &str| {
                        transcript.results.iter().any(|it| it.0 == name && it.1 == Outcome::Passed)
                    };
                    let mut batch = batch;
                    batch.sort_by_key(|it| (passed(&it.1.name), &it.1.name));
                    waiting.splice(..0, batch);
                }
            }
            size = 1;
            if !answers.noticed.is_empty() || !answers.timed_out.is_empty() {
                waiting.retain(|it| it.1.always_asked);
            }
        }
        Ok(answers)
    }

    /// Whether the tests pass, fail, or take too long.
    fn attempt(&self, tests: &[&Witness], order: Order) -> Result<Ending> {
        let normals = tests.iter().filter_map(|test| test.normal);
        let (expected, normal) =
            normals.reduce(|all, it| (all.0, all.1.and(it.1))).context("they have run")?;
        Ok(match self.run(tests, order, normal)?.0 {
            Ending::TimedOut => Ending::TimedOut,
            ending if ending == expected => Ending::Succeeded,
            _ => Ending::Failed,
        })
    }

    fn is_steady(&self, test: &Witness) -> Result<bool> {
        if test.is_steady.get().is_none() {
            let runs = (0..CONFIRMATIONS).map(|_| self.attempt(&[test], Order::default()));
            let _ = test
                .is_steady
                .set(runs.collect::<Result<Vec<_>>>()?.iter().all(|&it| it == Ending::Succeeded));
        }
        Ok(test.is_evidence())
    }

    fn run(&self, tests: &[&Witness], order: Order, normal: Cost) -> Result<(Ending, Cost)> {
        let prepare = || {
            let _ = fs::remove_dir_all(&self.directory.0);
            fs::create_dir(&self.directory.0)?;
            fs::File::create(self.directory.output())
        };
        let output =
            prepare().with_context(|| format!("cannot write to {}", self.directory.0.display()))?;
        let (mut command, has_harness) =
            (tests[0].launch.command(), tests[0].style == Style::Harness);
        if has_harness {
            command
                .args(["--exact", "--include-ignored", "--test-threads=1"])
                .args(tests.iter().map(|it| &it.name));
        }
        let Order { switch, from, to, puts_off } = order;
        let trial = Trial {
            run: self.number,
            leader: std::process::id().into(),
            switch,
            from,
            to,
            puts_off: puts_off.into(),
        };
        command
            .env(Trial::VARIABLE.to_str()?, trial.to_string())
            .stdin(Stdio::null())
            .stdout(output)
            .stderr(Stdio::null());
        // Nobody will read a backtrace, and making one takes longer than most tests.
        let (ending, cost) = process::run(command.env("RUST_BACKTRACE", "0"), normal)?;
        let is_cut_short = ending == Ending::Succeeded
            && has_harness
            && self.directory.transcript().failures.is_none();
        Ok((if is_cut_short { Ending::Failed } else { ending }, cost))
    }

    /// Of tests that have just passed, those that were really sent the other way.
    fn diverted(
        &self,
        diversion: &Diversion,
        batch: &[(OwnerId, &Witness, &Choices)],
    ) -> Vec<(OwnerId, Option<bool>)> {
        let names: Vec<&str> = batch.iter().map(|it| &*it.1.name).collect();
        let trees = self
            .reader
            .read(&self.directory, &batch[0].1.launch.binary, &names)
            .unwrap_or_default();
        let (Some(marks), Ok(flow)) =
            (trees.get(&diversion.order.switch), &diversion.function.code.flow)
        else {
            return Vec::new();
        };
        let (decoder, tree) = (Decoder::new(flow), trees.get(&diversion.function.code.id.bits()));
        let others = |choices: &Choices| -> Choices {
            choices
                .iter()
                .copied()
                .filter(|(link, _)| Some(flow.graph.links[*link].from) != diversion.node)
                .collect()
        };
        let sent = batch
            .iter()
            .enumerate()
            .filter(|(position, _)| !marks.calls_of(OwnerId::new(*position)).is_empty());
        let changes = sent.map(|(position, &(owner, _, normal))| {
            let events = tree.and_then(|tree| {
                candidates::events_of(flow, &decoder, tree, OwnerId::new(position))
            });
            (
                owner,
                events.map(|events| others(&candidates::choices(flow, &events)) != others(normal)),
            )
        });
        changes.collect()
    }
}
