//! Sessions from `cfgmark test`. Each run of a binary or of rustdoc has a directory, which its
//! shim makes and its processes write to, so a run that is cut off can still be read.

use super::threads::Attribution;
use super::{Collector, Opener, Processes, entries};
use crate::calls::OwnerId;
use crate::diagnostic::Diagnostic;
use crate::harness::{self, Outcome, Request, Transcript};
use crate::project::{Project, Suite, SuiteName};
use crate::records::session::{Gap, Loss, Part, Session, Snapshot, TestRecord, Tracing};
use anyhow::{Context, Result};
use cfgmark_flow::Id;
use cfgmark_runtime::format::{self, FULL};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

const ABOUT: &str = "about";
const OUTPUT: &str = "output";
const STATUS: &str = "status";
const TURNS: &str = "turns";
/// Beside the runs' directories.
const SNAPSHOT: &str = "snapshot";

pub struct RunDir(pub PathBuf);

#[derive(Serialize, Deserialize)]
pub struct About {
    pub suite: SuiteName,
    pub started: SystemTime,
    pub style: Style,
    pub binary: PathBuf,
    pub arguments: Vec<String>,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Style {
    /// The standard harness, whose output tells the outcomes.
    Harness,
    /// The standard harness with one test, whose outcome is the exit status.
    OneTest,
    /// The same, for a test that has just run beside others.
    Again,
    /// A program with a `main` of its own, which counts as one test.
    Program,
    /// It runs no test, but tells what it holds. Nextest starts a binary with no tests only so.
    Listing,
    Doctests,
}

/// A run's directory, read.
struct Run {
    directory: RunDir,
    about: About,
    processes: Processes,
    transcript: Transcript,
    /// Nothing if the run was cut off.
    succeeded: Option<bool>,
}

/// Says what the runs that are about to start are built from.
pub fn prepare(root: &Path, snapshot: &Snapshot) -> Result<()> {
    let path = root.join(format::PENDING).join(SNAPSHOT);
    let bytes = postcard::to_stdvec(snapshot)?;
    crate::files::replace_quickly(&path, &bytes)
}

/// Sessions, warnings, and whether any test failed.
pub fn read_all(project: &Project, root: &Path) -> (Vec<Session>, Vec<Diagnostic>, bool) {
    let pending = root.join(format::PENDING);
    let snapshot =
        std::fs::read(pending.join(SNAPSHOT)).ok().and_then(|it| postcard::from_bytes(&it).ok());
    let snapshot: Option<Arc<Snapshot>> = snapshot.map(Arc::new);
    let opener = Opener::new(root);
    let directories: Vec<PathBuf> =
        entries(&pending).into_iter().filter(|it| it.is_dir()).collect();
    let runs: Vec<_> =
        directories.par_iter().map(|path| Run::read(RunDir(path.clone()), &opener)).collect();

    let (mut by_binary, mut warnings) = (BTreeMap::<_, Vec<Run>>::new(), Vec::new());
    for (path, run) in directories.iter().zip(runs) {
        match run {
            Ok(run) => by_binary
                .entry((run.about.suite.clone(), run.about.binary.clone()))
                .or_default()
                .push(run),
            Err(error) => {
                warnings.push(crate::records::left_out(path, &project.workspace.root, &error))
            }
        }
    }
    let mut all = by_binary.values().flatten();
    let failed = all.any(|run| {
        ![Style::Again, Style::Listing].contains(&run.about.style) && run.succeeded == Some(false)
    });
    let read = by_binary.into_par_iter().filter_map(|((suite, _), runs)| {
        let suite = Suite::find(&project.workspace, &suite)?;
        let started = runs.iter().map(|run| run.about.started).min()?;
        let mut session = Session::new(project, suite, started, Tracing::Everything);
        (session.snapshot, session.gaps) = (snapshot.clone(), runs[0].about.gaps.clone());
        if runs.iter().any(|run| run.directory.0.join(FULL).exists()) {
            session.lose(Loss::NoRoom);
        }
        let collector = Collector::new(session, &project.workspace.root);
        Some(if runs[0].about.style == Style::Doctests {
            doctests(collector, &runs[0])
        } else {
            tests(collector, &runs)
        })
    });
    let (sessions, more): (Vec<_>, Vec<_>) = read.unzip();
    (sessions, warnings.into_iter().chain(more.into_iter().flatten()).collect(), failed)
}

impl RunDir {
    /// The directory that this process's descendants will record in.
    pub fn create(root: &Path, about: &About) -> Result<RunDir> {
        RunDir::create_numbered(root, crate::platform::own_run()?, about)
    }

    /// The directory of the processes that are told this number in a [`format::Trial`].
    pub fn create_numbered(root: &Path, number: u64, about: &About) -> Result<RunDir> {
        let path = root.join(format::PENDING).join(format!("{number:016x}"));
        let create = || {
            std::fs::create_dir(&path)?;
            std::fs::write(path.join(ABOUT), serde_json::to_vec(about)?)
        };
        create().with_context(|| format!("cannot write to {}", path.display()))?;
        Ok(RunDir(path))
    }

    pub fn number(&self) -> Result<u64> {
        Ok(u64::from_str_radix(&self.0.file_name().unwrap_or_default().to_string_lossy(), 16)?)
    }

    pub fn about(&self) -> Result<About> {
        serde_json::from_slice(&std::fs::read(self.0.join(ABOUT))?).context("it is damaged")
    }

    pub(super) fn processes(&self, opener: &Opener) -> Processes {
        let is_record = |path: &PathBuf| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().contains(&b'-'))
        };
        // A process that was killed before it wrote anything had made no call.
        let has_begun = |path: &PathBuf| {
            let mut start = [0; 8];
            std::fs::File::open(path)
                .and_then(|mut it| std::io::Read::read(&mut it, &mut start))
                .is_err()
                || start != [0; 8]
        };

        opener.open_all(entries(&self.0).into_iter().filter(is_record).filter(has_begun))
    }

    /// The file that tells how to start the program of one turn again. A binary has only turn 0.
    pub fn launch(&self, turn: usize) -> PathBuf {
        self.0.join(format!("launch{turn}"))
    }

    /// The file for the harness's standard output.
    pub fn output(&self) -> PathBuf {
        self.0.join(OUTPUT)
    }

    pub fn transcript(&self) -> Transcript {
        let coloured = std::fs::read(self.output()).unwrap_or_default();
        let plain: Vec<u8> = anstream::adapter::strip_bytes(&coloured).flatten().copied().collect();
        Transcript::parse(&String::from_utf8_lossy(&plain))
    }

    pub fn finish(&self, succeeded: bool) -> Result<()> {
        std::fs::write(self.0.join(STATUS), succeeded.to_string())
            .with_context(|| format!("cannot write to {}", self.0.display()))
    }

    /// Waits until no other doctest is running and the last one's result is printed, so that
    /// programs and results come in the same order. Returns the number of the turn, and a file that
    /// ends the turn when it is dropped.
    pub fn take_turn(&self) -> Result<(usize, std::fs::File)> {
        const PATIENCE: Duration = Duration::from_secs(10);
        let mut file =
            std::fs::File::options().create(true).append(true).open(self.0.join(TURNS))?;
        fs4::FileExt::lock(&file)?;
        let (before, began) = (self.turns(), std::time::Instant::now());
        let mut in_step = before.iter().all(Option::is_some);
        while in_step && self.transcript().programs().count() < before.len() {
            std::thread::sleep(Duration::from_micros(200));
            in_step = began.elapsed() < PATIENCE;
        }
        let now = SystemTime::UNIX_EPOCH.elapsed()?.as_nanos();
        file.write_all(if in_step { format!("{now}\n") } else { "lost\n".to_owned() }.as_bytes())?;
        Ok((before.len(), file))
    }

    fn turns(&self) -> Vec<Option<u64>> {
        let text = std::fs::read_to_string(self.0.join(TURNS)).unwrap_or_default();
        text.lines().map(|line| line.parse().ok()).collect()
    }

    /// The tests of a finished run that must run again alone before their calls can be told
    /// apart, each with how long it took. With `doubts_all` that is every test that ran.
    pub fn tests_in_doubt(self, root: &Path, doubts_all: bool) -> Result<Vec<(String, Duration)>> {
        let run = Run::read(self, &Opener::new(root))?;
        let Attribution { lives, in_doubt, .. } = run.attribution();
        let whole = run.about.started.elapsed().unwrap_or_default();
        let time = |name: &String| {
            Duration::from_nanos(lives[name].end().saturating_sub(*lives[name].start())).min(whole)
        };
        let finished = run.transcript.failures.is_some();
        let names =
            lives.keys().filter(|name| finished && (doubts_all || in_doubt.contains(*name)));
        Ok(names.map(|name| (name.clone(), time(name))).collect())
    }
}

impl Run {
    fn read(directory: RunDir, opener: &Opener) -> Result<Run> {
        let (about, processes) = (directory.about()?, directory.processes(opener));
        let succeeded =
            std::fs::read_to_string(directory.0.join(STATUS)).ok().and_then(|it| it.parse().ok());
        Ok(Run { transcript: directory.transcript(), directory, about, processes, succeeded })
    }

    fn harness(&self) -> Option<usize> {
        self.processes.sound.iter().position(|it| Path::new(&it.file.subject) == self.about.binary)
    }

    /// The test of a run that has only one.
    fn only_test(&self) -> Option<String> {
        match self.about.style {
            Style::Harness | Style::Listing | Style::Doctests => None,
            Style::OneTest | Style::Again => Request::parse(&self.about.arguments).first_filter(),
            Style::Program => self.about.suite.target.split_once(' ').map(|it| it.1.to_owned()),
        }
    }

    fn attribution(&self) -> Attribution {
        let only = self.only_test();
        let ran = self.transcript.results.iter().filter(|it| it.1 != Outcome::Ignored);
        let reported = ran.map(|it| Transcript::bare(&it.0)).chain(only.as_deref());
        self.harness().map(|it| Attribution::new(&self.processes, it, reported)).unwrap_or_default()
    }

    fn outcomes(&self, attribution: &Attribution) -> BTreeMap<String, Outcome> {
        if let Some(name) = self.only_test() {
            return BTreeMap::from([(name, outcome_of(self.succeeded))]);
        }
        let lines = self
            .transcript
            .results
            .iter()
            .map(|(name, outcome)| (Transcript::bare(name), *outcome));
        let lines: HashMap<&str, Outcome> = lines.collect();
        let failures = self.transcript.failures.as_ref().map(BTreeSet::from_iter);
        let outcome = |name: &String| match &failures {
            Some(failures) => outcome_of(Some(!failures.contains(name))),
            None => lines.get(&**name).copied().unwrap_or(match *attribution.lives[name].end() {
                u64::MAX => Outcome::Unfinished,
                _ => Outcome::Unknown,
            }),
        };
        attribution.lives.keys().map(|name| (name.clone(), outcome(name))).collect()
    }
}

fn outcome_of(succeeded: Option<bool>) -> Outcome {
    succeeded.map_or(Outcome::Unfinished, |it| if it { Outcome::Passed } else { Outcome::Failed })
}

/// One session from all the runs of one binary.
fn tests(mut collector: Collector, runs: &[Run]) -> (Session, Vec<Diagnostic>) {
    let mut runs: Vec<(&Run, Attribution)> =
        runs.iter().map(|run| (run, run.attribution())).collect();
    runs.sort_by_key(|(run, _)| run.about.started);
    // When nextest tries a test again, the last try counts.
    let mut last_tries = HashMap::new();
    for (run, _) in runs.iter().filter(|(run, _)| run.about.style != Style::Again) {
        last_tries.insert(run.only_test(), run.about.started);
    }
    runs.retain(|(run, _)| {
        run.about.style == Style::Again || last_tries[&run.only_test()] == run.about.started
    });
    let (again, mut runs): (Vec<_>, Vec<_>) =
        runs.into_iter().partition(|(run, _)| run.about.style == Style::Again);
    let outcomes: BTreeMap<_, _> = runs.iter().flat_map(|(run, it)| run.outcomes(it)).collect();

    // Runs alone stand in for the first only all together, or some calls would count twice.
    let repeated: BTreeMap<_, _> = again.iter().flat_map(|(run, it)| run.outcomes(it)).collect();
    let mut doubts = runs.iter().flat_map(|(_, it)| &it.in_doubt);
    let replaced = !again.is_empty() && doubts.all(|name| repeated.get(name) == outcomes.get(name));
    let first_runs = runs.len();
    runs.extend(again.into_iter().filter(|_| replaced));

    let about =
        runs.first().map(|(run, _)| &run.about).filter(|about| about.style != Style::Program);
    let listing = about.and_then(|about| harness::list(&about.binary)).unwrap_or_default();
    let others = listing.iter().filter(|(name, _)| !outcomes.contains_key(*name));
    let session = &mut collector.session;
    session.tests =
        outcomes.iter().map(|(name, &outcome)| TestRecord::new(name, Part::Ran, outcome)).collect();
    session.tests.extend(others.map(|(name, &ignored)| TestRecord::listed(name, ignored)));
    let said_more =
        |run: &Run| run.transcript.programs().next().is_some() || run.only_test().is_some();
    let unrecorded = runs.iter().any(|(run, _)| run.harness().is_none() && said_more(run));
    if unrecorded {
        session.lose(Loss::Some);
    }

    let (stray, dropped) = (session.stray(), OwnerId::new(session.tests.len() + 1));
    let owners: HashMap<&str, OwnerId> =
        outcomes.keys().zip(0..).map(|(it, at)| (&**it, OwnerId::new(at))).collect();
    for (index, (run, attribution)) in runs.iter().enumerate() {
        let gives_way = replaced && index < first_runs;
        collector.add(&run.processes, |process, thread| {
            match attribution.tests.get(&(process, thread)) {
                _ if run.about.style == Style::Program => OwnerId::new(0),
                Some(test) if gives_way && repeated.contains_key(test) => dropped,
                None if gives_way => dropped,
                test => test.and_then(|test| owners.get(&**test)).copied().unwrap_or(stray),
            }
        });
    }
    let (mut session, warnings) = collector.finish();
    session.renumber(|owner| Some(owner).filter(|&owner| owner != dropped));
    (session, warnings)
}

/// Doctests run one at a time, so a process belongs to the last turn that began before it.
fn doctests(mut collector: Collector, run: &Run) -> (Session, Vec<Diagnostic>) {
    let Run { directory, transcript, processes, .. } = run;
    let session = &mut collector.session;
    let results = transcript.results.iter().map(|(name, outcome)| {
        let part = if *outcome == Outcome::Ignored { Part::Listed } else { Part::Ran };
        TestRecord::new(Transcript::bare(name), part, *outcome)
    });
    session.tests = results.collect();
    let positions: HashMap<String, usize> =
        session.tests.iter().map(|it| it.name.clone()).zip(0..).collect();
    let programs: Vec<OwnerId> =
        transcript.programs().map(|name| OwnerId::new(positions[name])).collect();
    // One that failed to build has a result and no turn. A run that was cut off has the reverse.
    let fits = |turns: &Vec<u64>| {
        turns.len() == programs.len()
            || (run.succeeded.is_none() && turns.len() == programs.len() + 1)
    };
    let turns = directory.turns().into_iter().collect::<Option<Vec<u64>>>().filter(fits);
    let stray = session.stray();
    collector.add(processes, |process, _| {
        let started = processes.sound[process].file.header.started;
        let turn = turns
            .as_ref()
            .and_then(|turns| turns.partition_point(|&it| it <= started).checked_sub(1));
        turn.and_then(|turn| programs.get(turn)).copied().unwrap_or(stray)
    });
    collector.finish()
}
