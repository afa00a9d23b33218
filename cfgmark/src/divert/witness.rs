//! The tests that can be asked about a diversion, and whether their answers can be believed.

use super::Job;
use super::model::TestName;
use super::process::{Cost, Ending};
use crate::calls::OwnerId;
use crate::harness::Outcome;
use crate::records::{self, Style};
use crate::run::Launch;
use anyhow::Result;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub type Witnesses = BTreeMap<OwnerId, Witness>;

/// A test that passed in the normal run.
pub struct Witness {
    pub test: TestName,
    pub launch: Arc<Launch>,
    pub style: Style,
    /// Its own answer is wanted even once another test has noticed.
    pub always_asked: bool,
    /// How its program ends when it passes, and what that takes. Nothing if it fails alone.
    pub normal: Option<(Ending, Cost)>,
    is_flaky: AtomicBool,
}

impl Witness {
    /// A test with the standard harness, whatever its outcome, that is known to need `normal`.
    pub fn timed(test: TestName, launch: Arc<Launch>, normal: Cost) -> Witness {
        let (style, normal) = (Style::Harness, Some((Ending::Succeeded, normal)));
        Witness { test, launch, style, always_asked: false, normal, is_flaky: false.into() }
    }

    pub fn is_evidence(&self) -> bool {
        self.normal.is_some() && !self.is_flaky.load(Relaxed)
    }

    /// It has failed with nothing diverted.
    pub fn discredit(&self) {
        self.is_flaky.store(true, Relaxed);
    }

    pub fn can_share_a_process_with(&self, other: &Witness) -> bool {
        self.style == Style::Harness && Arc::ptr_eq(&self.launch, &other.launch)
    }
}

pub fn gather(job: &Job) -> Result<Witnesses> {
    let mut launches = HashMap::new();
    // A doctest that failed to build has no program.
    for start in records::starts(job.root).into_iter().filter(|it| it.file.exists()) {
        let launch = Arc::new(Launch::read(&start.file)?);
        launches.insert((start.suite, start.doctest), (launch, start.style));
    }
    let asks_all = job.filter.is_some() || !job.functions.is_empty();
    let (tests, _) = crate::intent::gather(job.project, job.config, job.recording);
    let passed = tests.into_iter().filter(|it| {
        it.outcome == Outcome::Passed && job.filter.is_none_or(|part| it.name.contains(part))
    });
    let witnesses = passed.filter_map(|test| {
        let suite = test.suite.name(&job.project.workspace);
        let (launch, style) = [Some(test.name.clone()), None]
            .into_iter()
            .find_map(|name| launches.get(&(suite.clone(), name)))?
            .clone();
        let witness = Witness {
            always_asked: asks_all || !test.intents.is_empty(),
            test: TestName { name: test.name, suite },
            launch,
            style,
            normal: None,
            is_flaky: AtomicBool::new(false),
        };
        Some((*test.owners.first()?, witness))
    });
    Ok(witnesses.collect())
}
