//! Runs a few failing tests again in depth, with the passing tests that are most like them.

use super::Job;
use super::align::Alignment;
use super::bearing::{Slice, slice};
use super::cases::{TestId, Tests};
use super::course::{Course, Site};
use super::idle::IdleCalls;
use super::lines::Line;
use super::spectrum::Spectrum;
use crate::deep::{self, TestRun};
use crate::harness::Outcome;
use crate::project::FunctionId;
use crate::project::naming::unraw;
use crate::replay::{Keep, Programs, Replayed, replay};
use crate::words::Words;
use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

const MOST_FAILING: usize = 8;
/// They are picked from this many of the shortest.
const SHORTLIST: usize = 32;
/// Each failing test brings this many of those most like it, and the first then fills the rest.
const PASSING_FOR_EACH: usize = 3;
const MOST_PASSING: usize = MOST_FAILING * PASSING_FOR_EACH;
/// One test of each kind is always followed, and more while all have fewer statements than this.
const MOST_STATEMENTS: u64 = 1_000_000;
const MOST_BYTES: u64 = 128 << 20;
/// Of a test that never ends, the start is enough.
const BYTES_OF_A_HANG: u64 = 2 << 20;
const WAIT_FOR_A_HANG: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Followed {
    pub failing: Vec<FailingRun>,
    pub passing: BTreeMap<TestId, PassingRun>,
}

pub struct FailingRun {
    pub test: TestId,
    pub course: Course,
    /// That of its panic or its error. If the trace shows neither, that of its last choice.
    pub slice: Option<Slice>,
    has_end: bool,
    /// What the assertions that passed before depend on, if there are any.
    pub earlier: Option<Slice>,
    pub nearest: Option<(TestId, Alignment)>,
}

pub struct PassingRun {
    pub course: Course,
    /// What its assertions depend on, if it has any.
    pub checked: Option<Slice>,
}

impl Followed {
    /// For each test that has assertions that passed, what those depend on.
    pub fn passed_checks(&self) -> impl Iterator<Item = &Slice> + Clone {
        let earlier = self.failing.iter().flat_map(|it| &it.earlier);
        self.passing.values().flat_map(|it| &it.checked).chain(earlier)
    }

    /// Each function that a failing run called to make a choice, with the line of that call.
    pub fn predicates(&self, programs: &Programs) -> BTreeSet<(FunctionId, Line)> {
        let steps = self.failing.iter().flat_map(|it| it.course.steps.rows());
        let sites: FxHashSet<Site> = steps.map(|it| it.site).collect();
        let calls = sites.into_iter().filter_map(|site| {
            let Site::Call(callee, Some(site)) = site else { return None };
            let (program, op) = programs.site(site);
            program.data.ops[op].predicate?;
            Some((callee, Line::of_op(program.function, program.flow, op)?))
        });
        calls.collect()
    }
}

/// `failing` has the shortest first. Adds to `missing` what could not be had.
pub fn follow<'p>(
    job: &Job,
    programs: &'p Programs<'p>,
    (tests, spectrum): (&Tests, &Spectrum),
    failing: &[TestId],
    missing: &mut Vec<Words>,
) -> Result<Followed> {
    let (failing, passing) = choose(tests, spectrum, failing);
    let is_hang = failing.iter().all(|&it| tests.all[it].was_stopped());
    let build = deep::Request {
        flags: job.build_flags.clone(),
        patience: Some(if is_hang { WAIT_FOR_A_HANG } else { job.patience * 10 }),
        most_bytes: if is_hang { BYTES_OF_A_HANG } else { MOST_BYTES },
        progress: job.progress,
        ..deep::Request::new(job.project, job.config, job.selection)
    }
    .build()?;
    let found = failing.iter().chain(&passing).filter_map(|&id| {
        let own = &tests.all[id];
        Some((
            id,
            build.tests.iter().find(|it| it.suite == own.suite && unraw(&it.name) == own.name)?,
        ))
    });
    let (ids, wanted): (Vec<TestId>, Vec<&deep::Test>) = found.unzip();
    let mut runs = Vec::from_iter(ids.into_iter().zip(build.run(&wanted)?));
    runs.retain(|(id, run)| (run.outcome == Outcome::Passed) != failing.contains(id));

    let passed = runs.par_iter().filter(|it| passing.contains(&it.0)).map(|(id, run)| {
        let (replayed, course) = retrace(programs, run)?;
        let checked = slice(programs, &replayed.log, &course, &replayed.oracles);
        Ok((*id, PassingRun { course, checked }))
    });
    let passing = passed.collect::<Result<BTreeMap<_, _>>>()?;
    let failed = runs.par_iter().filter(|it| failing.contains(&it.0));
    let failed = failed.map(|(id, run)| study(programs, *id, run, &passing));
    let followed = Followed { failing: failed.collect::<Result<_>>()?, passing };

    for id in failing {
        let lacks = |what, why| Words::new(what).code(&tests.all[id].name).text(why);
        let Some(run) = followed.failing.iter().find(|it| it.test == id) else {
            missing.push(lacks("the trace of ", ", which did not fail when it ran again alone"));
            continue;
        };
        if run.slice.is_none() {
            missing.push(lacks("the slice of ", ", whose trace ends in no panic or error"));
        } else if !run.has_end {
            let why = ": its trace ends in no panic or error, so it is sliced from its last choice";
            missing.push(lacks("the failure of ", why));
        }
        if run.nearest.is_none() && !tests.passing.is_clear() {
            let why = ": none that was followed calls the same function";
            missing.push(lacks("a passing run to compare with ", why));
        }
    }
    let mut functions = spectrum.lines.values().map(|it| it.function);
    if let Some(function) = functions.find(|&it| build.omissions.refusal(it).is_some()) {
        let words = Words::new("slices and differences within ").code(function.name);
        missing.push(words.text(", and any other function that the deeper run could not trace"));
    }
    Ok(followed)
}

/// Failing tests that are short and unlike each other, since what their slices share says the most.
fn choose(tests: &Tests, spectrum: &Spectrum, failing: &[TestId]) -> (Vec<TestId>, Vec<TestId>) {
    let (mut chosen, mut passing, mut steps) = (Vec::<TestId>::new(), Vec::new(), 0_u64);
    let mut fits = |test, is_first| {
        let sum = steps.saturating_add(spectrum.steps[test]);
        (is_first || sum <= MOST_STATEMENTS).then(|| steps = sum).is_some()
    };
    let alike =
        |test| spectrum.most_like(test, tests.passed().filter(|&it| !tests.all[it].is_doctest()));
    let mut left = Vec::from_iter(failing.iter().copied().take(SHORTLIST));
    while chosen.len() < MOST_FAILING && !left.is_empty() {
        let likeness =
            |test| chosen.iter().map(|&it| spectrum.likeness(it, test)).fold(0.0, f64::max);
        let next = (0..left.len()).min_by(|&a, &b| likeness(left[a]).total_cmp(&likeness(left[b])));
        let test = left.remove(next.unwrap_or_default());
        if !fits(test, chosen.is_empty()) {
            continue;
        }
        chosen.push(test);
        for other in alike(test).into_iter().take(PASSING_FOR_EACH) {
            if !passing.contains(&other) && fits(other, passing.is_empty()) {
                passing.push(other);
            }
        }
    }
    for other in chosen.first().into_iter().flat_map(|&it| alike(it)) {
        if passing.len() < MOST_PASSING && !passing.contains(&other) && fits(other, false) {
            passing.push(other);
        }
    }
    (chosen, passing)
}

fn study<'p>(
    programs: &'p Programs<'p>,
    test: TestId,
    run: &TestRun,
    passing: &BTreeMap<TestId, PassingRun>,
) -> Result<FailingRun> {
    let (replayed, course) = retrace(programs, run)?;
    let is_whole = run.outcome == Outcome::Failed && !replayed.is_cut_short;
    let failure = replayed.failure.filter(|it| is_whole && it.is_some());
    // The last two are the assertion that failed, and the panic that it ended in.
    let earlier = &replayed.oracles[..replayed.oracles.len().saturating_sub(2)];
    let aligned =
        passing.iter().map(|(&id, it)| (id, Alignment::new(&course.steps, &it.course.steps)));
    let comparable = aligned.filter_map(|it| Some((it.1.distance()?, it)));
    let end = failure.or(Some(course.last_choice).filter(|it| it.is_some()));
    Ok(FailingRun {
        test,
        slice: slice(programs, &replayed.log, &course, end.as_slice()),
        has_end: failure.is_some(),
        earlier: slice(programs, &replayed.log, &course, earlier),
        nearest: comparable.min_by(|a, b| a.0.cmp(&b.0)).map(|it| it.1),
        course,
    })
}

/// Passing and failing runs are followed alike, or some lines would seem to bear on failures alone.
fn retrace<'p>(programs: &'p Programs<'p>, run: &TestRun) -> Result<(Replayed, Course)> {
    let mut watchers = (Course::default(), IdleCalls::default());
    let replayed = replay(programs, run, Keep::Relevant, &mut watchers)?;
    watchers.0.is_cut_short |= replayed.is_cut_short;
    Ok((replayed, watchers.0))
}
