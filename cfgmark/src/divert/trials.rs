//! Runs tests under one diversion, to see whether any of them notices.

use super::candidates::{self, Choices, Diversion, Order};
use super::process::{self, Cost, Ending};
use super::witness::{Witness, Witnesses};
use crate::calls::OwnerId;
use crate::harness::{Outcome, Transcript};
use crate::records::{RunDir, Style, TrialReader};
use anyhow::{Context, Result};
use cfgmark_flow::{Decoder, Id};
use cfgmark_runtime::format::{PENDING, Trial};
use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::Stdio;

/// A test that has both failed and passed under one diversion is run this many times with none.
const SCRUTINY: usize = 20;
/// Tests that keep passing share a process in ever larger batches, up to this size.
pub const LARGEST_BATCH: usize = 256;

/// What one test made of one diversion.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    /// With whether its other choices in the function changed, if that could be read.
    Passed(Option<bool>),
    Failed,
    TimedOut,
    /// It passed, but came to the arm after a failed guard, from where there is no way back.
    PastTheArm,
    /// It passed, and was never seen to take the step.
    NotSent,
    /// It failed once, and then passed.
    Wavered,
}

pub type Answers = Vec<(OwnerId, Answer)>;

/// One core's place to run tests.
pub struct Bench<'a> {
    number: u64,
    directory: RunDir,
    reader: &'a TrialReader,
}

#[derive(Clone, Copy)]
struct Taker<'a> {
    owner: OwnerId,
    witness: &'a Witness,
    choices: &'a Choices,
}

impl Answer {
    pub fn notices(self) -> bool {
        matches!(self, Answer::Failed | Answer::TimedOut)
    }
}

impl<'a> Bench<'a> {
    pub fn new(root: &Path, number: u64, reader: &'a TrialReader) -> Bench<'a> {
        let directory = RunDir(root.join(PENDING).join(format!("{number:016x}")));
        Bench { number, directory, reader }
    }

    /// `at_most` is what the whole normal run took. Every call is recorded, so that no trial is
    /// slower for recording some.
    pub fn run_alone(&self, witness: &Witness, at_most: Cost) -> Result<Option<(Ending, Cost)>> {
        let trial = Trial { run: self.number, ..Trial::default() };
        let (ending, cost) = self.run(&[witness], trial, at_most)?;
        // A doctest that is meant to panic passes by failing.
        let passed = ending == Ending::Succeeded
            || (witness.style == Style::Doctests && ending == Ending::Failed);
        Ok(passed.then_some((ending, cost)))
    }

    /// Runs tests that can share a process with nothing diverted, and discredits those that fail.
    pub fn confirm(&self, tests: &[&Witness]) -> Result<()> {
        let tests: Vec<&Witness> = tests.iter().copied().filter(|it| it.is_evidence()).collect();
        let trial = unrecorded(Order::default());
        if tests.is_empty() || self.attempt(&tests, trial)? == Ending::Succeeded {
            return Ok(());
        }
        let outcomes = self.outcomes();
        let outcome = |it: &Witness| outcomes.get(&it.test.name).copied();
        let failed = tests.iter().filter(|it| outcome(it) == Some(Outcome::Failed));
        failed.for_each(|it| it.discredit());
        // They run in the order of their names, so the first with no result ended the process.
        let unheard = tests.iter().copied().filter(|it| outcome(it).is_none());
        let mut unheard: Vec<&Witness> = unheard.collect();
        unheard.sort_by_key(|it| &it.test.name);
        match (&tests[..], &unheard[..]) {
            ([only], _) => only.discredit(),
            (_, [first, rest @ ..]) => {
                first.discredit();
                self.confirm(rest)?;
            }
            _ => {}
        }
        Ok(())
    }

    pub fn ask(&self, diversion: &Diversion, witnesses: &Witnesses) -> Result<Answers> {
        let takers = diversion.takers.iter().map(|(owner, choices)| Taker {
            owner: *owner,
            witness: &witnesses[owner],
            choices,
        });
        let mut waiting: Vec<Taker> = takers.filter(|it| it.witness.is_evidence()).collect();
        waiting.sort_by_key(|it| it.witness.normal.map(|normal| normal.1.cpu));
        let function = diversion.function.code.id.bits();
        let mut trial = Trial { run: self.number, function, ..unrecorded(diversion.order) };
        let (mut answers, mut size, mut suspect) = (Answers::new(), 1, None);
        while !waiting.is_empty() {
            let (first, mut room) = (waiting.remove(0), 1..size);
            let fits = |it: &mut Taker| {
                first.witness.can_share_a_process_with(it.witness) && room.next().is_some()
            };
            let mut batch: Vec<Taker> =
                [first].into_iter().chain(waiting.extract_if(.., fits)).collect();
            let tests: Vec<&Witness> = batch.iter().map(|it| it.witness).collect();
            let ending = self.attempt(&tests, trial)?;
            size = if ending == Ending::Succeeded { (size * 4).min(LARGEST_BATCH) } else { 1 };
            if ending == Ending::Succeeded {
                let passes = self.read_passes(diversion, &batch);
                // The function is recorded only to tell this, and one test is enough.
                if passes.iter().any(|it| it.1 == Answer::Passed(Some(true))) {
                    trial.function = Trial::NO_FUNCTION;
                }
                answers.extend(passes);
                if suspect == Some(first.owner) {
                    self.scrutinise(first.witness)?;
                }
            } else if batch.len() == 1 {
                let answer = self.judge_failure(first.witness, diversion.order, ending)?;
                answers.push((first.owner, answer));
                waiting.retain(|it| it.witness.always_asked || !answer.notices());
            } else {
                // They ran in the order of their names. The first that did not pass goes next, alone.
                let outcomes = self.outcomes();
                batch.sort_by_key(|it| {
                    let name = &it.witness.test.name;
                    (outcomes.get(name) == Some(&Outcome::Passed), name)
                });
                suspect = Some(batch[0].owner);
                waiting.splice(..0, batch);
            }
        }
        Ok(answers)
    }

    /// A failure that does not come again may not have been the diversion's doing.
    fn judge_failure(&self, test: &Witness, order: Order, ending: Ending) -> Result<Answer> {
        if ending != Ending::Spun && self.attempt(&[test], unrecorded(order))? == Ending::Succeeded
        {
            self.scrutinise(test)?;
            return Ok(Answer::Wavered);
        }
        Ok(if ending == Ending::Failed { Answer::Failed } else { Answer::TimedOut })
    }

    fn scrutinise(&self, test: &Witness) -> Result<()> {
        (0..SCRUTINY).try_for_each(|_| self.confirm(&[test]))
    }

    /// Of the tests that the last run got to the end of.
    pub fn outcomes(&self) -> HashMap<String, Outcome> {
        let results = self.directory.transcript().results.into_iter();
        results.map(|(name, outcome)| (Transcript::bare(&name).to_owned(), outcome)).collect()
    }

    /// It succeeds if the tests pass, whatever their program's status then is.
    fn attempt(&self, tests: &[&Witness], trial: Trial) -> Result<Ending> {
        let normals = tests.iter().filter_map(|test| test.normal);
        let (expected, normal) =
            normals.reduce(|all, it| (all.0, all.1.and(it.1))).context("they have run")?;
        Ok(match self.run(tests, trial, normal)?.0 {
            ending if ending == expected => Ending::Succeeded,
            Ending::Succeeded => Ending::Failed,
            ending => ending,
        })
    }

    pub fn run(&self, tests: &[&Witness], trial: Trial, normal: Cost) -> Result<(Ending, Cost)> {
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
                .args(tests.iter().map(|it| &it.test.name));
        }
        command.stdin(Stdio::null()).stdout(output).stderr(Stdio::null());
        // Nobody will read a backtrace, and making one takes longer than most tests.
        let (ending, cost) = process::run(command.env("RUST_BACKTRACE", "0"), trial, normal)?;
        let is_cut_short = ending == Ending::Succeeded
            && has_harness
            && self.directory.transcript().failures.is_none();
        Ok((if is_cut_short { Ending::Failed } else { ending }, cost))
    }

    /// What the records show of tests that have just passed.
    fn read_passes(&self, diversion: &Diversion, batch: &[Taker]) -> Answers {
        let names: Vec<&str> = batch.iter().map(|it| &*it.witness.test.name).collect();
        let binary = &batch[0].witness.launch.binary;
        let trees = self.reader.read(&self.directory, binary, &names).unwrap_or_default();
        let Diversion { flow, node, order, .. } = *diversion;
        let (decoder, tree) = (Decoder::new(flow), trees.get(&diversion.function.code.id.bits()));
        let others = |choices: &Choices| -> Choices {
            let all = choices.iter().copied();
            all.filter(|(link, _)| Some(flow.graph.links[*link].from) != node).collect()
        };
        let answers = batch.iter().enumerate().map(|(position, taker)| {
            let own = OwnerId::new(position);
            let has_mark = |key| trees.get(&key).is_some_and(|it| !it.calls_of(own).is_empty());
            let answer = if has_mark(Trial::missed(order.switch)) {
                Answer::PastTheArm
            } else if has_mark(order.switch) {
                let events = tree.and_then(|tree| candidates::events_of(flow, &decoder, tree, own));
                let choices = events.map(|events| candidates::choices(flow, &events));
                Answer::Passed(choices.map(|it| others(&it) != others(taker.choices)))
            } else {
                Answer::NotSent
            };
            (taker.owner, answer)
        });
        answers.collect()
    }
}

/// A trial of which only the outcome is wanted.
pub fn unrecorded(Order { switch, from, to, puts_off }: Order) -> Trial {
    let (puts_off, function) = (puts_off.into(), Trial::NO_FUNCTION);
    Trial { switch, from, to, puts_off, function, ..Trial::default() }
}
