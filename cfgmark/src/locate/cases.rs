//! The tests that count as evidence, and why the failing ones failed.

use super::Job;
use super::lines::Line;
use crate::accepted::{self, Accepted};
use crate::calls::OwnerId;
use crate::harness::{Outcome, Panic};
use crate::intent::{self, Verdict};
use crate::project::{Function, Suite};
use crate::words::{Words, count, one_line};
use anyhow::Result;
use cfgmark_flow::{Id, Table, ids};
use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

ids! { pub TestId; }

/// Those that passed or failed.
#[derive(Default)]
pub struct Tests {
    pub all: Table<TestId, Test>,
    pub failing: FixedBitSet,
    pub passing: FixedBitSet,
    by_owner: FxHashMap<OwnerId, TestId>,
    /// Each test with the lines of a link that it does not notice being sent away from.
    heedless: FxHashSet<(TestId, Line)>,
}

pub struct Test {
    pub name: String,
    pub suite: Suite,
    pub owner: OwnerId,
    pub failure: Option<Failure>,
    /// It is off its intended or accepted path.
    is_astray: bool,
}

pub enum Failure {
    Panicked(Panic),
    /// With the last that it said.
    Aborted(String),
    Stopped,
    /// As when it returns an error, or is a doctest.
    Other,
}

impl Tests {
    /// Adds to `missing` what it had to leave out.
    pub fn new(job: &Job, functions: &[Function], missing: &mut Vec<Words>) -> Result<Tests> {
        let Job { project, config, recording, mishaps, .. } = *job;
        let accepted = Accepted::read(&project.workspace)?;
        let mut standings = accepted::compare(project, recording, &accepted, functions);
        let (mut all, mut unfinished) = (Vec::new(), 0);
        for test in intent::gather(project, config, recording).0 {
            let Some(&owner) = test.owners.first() else { continue };
            let key = (test.suite.name(&project.workspace), test.name.clone());
            let failure = match test.outcome {
                Outcome::Passed => None,
                Outcome::Failed if mishaps.stopped.contains(&key) => Some(Failure::Stopped),
                Outcome::Failed => {
                    Some(match (mishaps.aborted.get(&key), mishaps.panics.get(&key)) {
                        (Some(words), _) => Failure::Aborted(words.clone()),
                        (None, Some(panic)) => Failure::Panicked(panic.clone()),
                        (None, None) => Failure::Other,
                    })
                }
                Outcome::Unfinished | Outcome::Unknown => {
                    unfinished += 1;
                    continue;
                }
                Outcome::Ignored => continue,
            };
            let verdict = intent::judge(recording, &test, standings.remove(&owner)).verdict;
            let is_astray = verdict == Verdict::Coincidental;
            all.push(Test { name: test.name, suite: test.suite, owner, failure, is_astray });
        }
        // A test that is only slow must not cloud the failures that are sure.
        if all.iter().any(|it| it.failure.is_some() && !it.was_stopped()) {
            unfinished += all.extract_if(.., |it| it.was_stopped()).count();
        }
        if unfinished > 0 {
            let tests = count(unfinished, "test");
            let words = Words::new(format!("the outcome of {tests} that did not end in time; "));
            missing.push(words.code("--timeout").text(" gives them longer"));
        }

        let mut tests = Tests { all: all.into_iter().collect(), ..Tests::default() };
        for (id, test) in tests.all.iter() {
            let kind = if test.failure.is_some() { &mut tests.failing } else { &mut tests.passing };
            kind.grow_and_insert(id.index());
            tests.by_owner.insert(test.owner, id);
        }
        tests.read_diversions(job);
        Ok(tests)
    }

    fn read_diversions(&mut self, &Job { project, config, recording, .. }: &Job) {
        let Some(findings) = crate::divert::kept(project, config, recording) else { return };
        let mut by_name = FxHashMap::<&str, Vec<TestId>>::default();
        self.all.iter().for_each(|(id, it)| by_name.entry(&it.name).or_default().push(id));
        for diversion in findings.diversions.iter().chain(&findings.justified) {
            let function = project.function(diversion.function_id);
            let Ok(flow) = &function.code.flow else { continue };
            let events = diversion.link.map(|it| flow.events_by_link()[it].clone());
            let code =
                events.into_iter().flatten().filter_map(|it| Line::of_event(function, flow, it));
            for line in code.chain([Line::at(function, diversion.place.span)]) {
                let tests = diversion.coincidental_tests.iter().filter_map(|it| by_name.get(&**it));
                self.heedless.extend(tests.flatten().map(|&test| (test, line)));
            }
        }
    }

    pub fn of_owner(&self, owner: OwnerId) -> Option<TestId> {
        self.by_owner.get(&owner).copied()
    }

    /// Whether its passing says little of this line.
    pub fn is_coincidental(&self, test: TestId, line: Line) -> bool {
        self.all[test].is_astray || self.heedless.contains(&(test, line))
    }

    pub fn failed(&self) -> impl Iterator<Item = TestId> + Clone {
        self.all.ids().filter(|it| self.failing.contains(it.index()))
    }

    pub fn passed(&self) -> impl Iterator<Item = TestId> + Clone {
        self.all.ids().filter(|it| self.passing.contains(it.index()))
    }
}

impl Test {
    pub fn was_stopped(&self) -> bool {
        matches!(self.failure, Some(Failure::Stopped))
    }

    pub fn is_doctest(&self) -> bool {
        matches!(self.suite, Suite::Doctests(_))
    }
}

impl Failure {
    pub fn words(&self) -> String {
        match self {
            Failure::Panicked(Panic { file, line, message, .. }) => {
                format!("panicked at {file}:{line}: {}", one_line(message))
            }
            Failure::Aborted(words) if words.is_empty() => "ended its process".to_owned(),
            Failure::Aborted(words) => format!("ended its process: {words}"),
            Failure::Stopped => "was stopped at the timeout".to_owned(),
            Failure::Other => "failed".to_owned(),
        }
    }
}
