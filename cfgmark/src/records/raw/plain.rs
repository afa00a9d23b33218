//! Sessions from plain `cargo test`, where only a thread's name tells whose its calls are.

use super::file::{RecordFile, Thread};
use super::{Collector, Opener, Processes, entries};
use crate::calls::OwnerId;
use crate::diagnostic::Diagnostic;
use crate::harness::{self, Listing, Outcome, Request};
use crate::project::{Project, Suite, Workspace};
use crate::records::session::{Part, Session, TestRecord, Tracing};
use cfgmark_flow::Id;
use cfgmark_runtime::format::{self, Header};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// A test binary, or a package's doctests.
struct Subject {
    suite: Suite,
    /// Nothing if it has no standard harness, and so counts as one test.
    listing: Option<Listing>,
    /// When the binary that gave the listing was built. Nothing if only the source told its tests.
    built: Option<SystemTime>,
    newest_run: u64,
}

pub fn read_all(project: &Project) -> (Vec<Session>, Vec<Diagnostic>) {
    let root = &project.workspace.build_dir;
    let paths = entries(&root.join(format::RECORDS)).into_iter().flat_map(|it| entries(&it));
    let paths: Vec<PathBuf> = paths.collect();
    // A name starts with the id of the run, so even a damaged file tells whose it was.
    let run_of =
        |path: &Path| Some(path.with_file_name(path.file_name()?.to_str()?.split('-').next()?));
    let runs: Vec<&[PathBuf]> = paths.chunk_by(|a, b| run_of(a) == run_of(b)).collect();
    let opener = Opener::new(root);
    let runs: Vec<Processes> = runs.par_iter().map(|run| opener.open_all(run.to_vec())).collect();

    let mut newest = HashMap::<&str, &RecordFile>::new();
    for file in runs.iter().filter_map(|run| Some(&run.sound.first()?.file)) {
        let known = newest.entry(&file.subject).or_insert(file);
        *known = std::cmp::max_by_key(*known, file, |file| file.header.started);
    }
    let subjects = newest
        .into_par_iter()
        .filter_map(|(name, file)| Some((name, Subject::find(project, file)?)));
    let subjects: HashMap<&str, Subject> = subjects.collect();

    let read = runs.par_iter().map(|run| match run.sound.first() {
        Some(first) => {
            subjects.get(&*first.file.subject).map(|it| it.session(project, run)).unzip()
        }
        None => {
            let left_out = |(path, error): &(PathBuf, _)| {
                crate::records::left_out(path, &project.workspace.root, error)
            };
            (None, Some(run.damaged.iter().map(left_out).collect()))
        }
    });
    let (sessions, warnings): (Vec<_>, Vec<_>) = read.unzip();
    (sessions.into_iter().flatten().collect(), warnings.into_iter().flatten().flatten().collect())
}

impl Subject {
    fn find(project: &Project, newest: &RecordFile) -> Option<Subject> {
        let (workspace, binary) = (&project.workspace, Path::new(&newest.subject));
        let suite = suite_of(workspace, newest)?;
        let mut subject =
            Subject { suite, listing: None, built: None, newest_run: newest.header.started };
        if let Suite::Target(target) = suite
            && workspace.has_harness(&workspace.targets[target])
        {
            let listed = harness::list(binary);
            subject.built = listed.as_ref().and_then(|_| binary.metadata().ok()?.modified().ok());
            let written = || {
                let tests =
                    project.tests().filter(|it| it.mount.target == target && !it.code.template);
                tests.map(|test| (test.name(), false)).collect()
            };
            subject.listing = Some(listed.unwrap_or_else(written));
        }
        Some(subject)
    }

    fn session(&self, project: &Project, run: &Processes) -> (Session, Vec<Diagnostic>) {
        let first = &run.sound[0].file;
        let started = SystemTime::UNIX_EPOCH + Duration::from_nanos(first.header.started);
        let mut session = Session::new(project, self.suite, started, Tracing::Annotated);
        session.knows_its_tests = self.built.is_some_and(|built| built <= started);
        let request = first.arguments.as_deref().map(Request::parse);
        session.tests = match (&self.listing, self.suite) {
            (Some(listing), _) => tests(run, request.as_ref(), listing),
            (None, Suite::Doctests(_)) => {
                vec![TestRecord::new("doctests", Part::Ran, Outcome::Unknown)]
            }
            (None, Suite::Target(id)) => {
                vec![TestRecord::new(
                    &project.workspace.targets[id].name,
                    Part::Ran,
                    Outcome::Unknown,
                )]
            }
        };
        let is_alone = session.tests.len() == 1 && request.is_some_and(|it| it.names_one_test());
        if is_alone {
            session.tests[0].part = Part::Ran;
        }
        mark_unfinished(run, &mut session.tests);
        let positions: HashMap<String, usize> =
            session.tests.iter().map(|it| it.name.clone()).zip(0..).collect();
        if first.header.started == self.newest_run && self.built.is_some() {
            let others =
                self.listing.iter().flatten().filter(|(name, _)| !positions.contains_key(*name));
            session.tests.extend(others.map(|(name, &ignored)| TestRecord::listed(name, ignored)));
        }

        // A test may give a thread the name of another test.
        let mut namesakes = HashMap::<&str, usize>::new();
        first.threads.values().for_each(|it| *namesakes.entry(&it.name).or_default() += 1);
        let is_own = |it: &&Thread| {
            namesakes.get(&*it.name).is_none_or(|&all| all == 1) || outcome(it).is_some()
        };

        let stray = session.stray();
        let mut collector = Collector::new(session, &project.workspace.root);
        collector.add(run, |process, thread| {
            let file = &run.sound[process].file;
            // A child process may name its threads as it likes.
            let name = file
                .threads
                .get(&thread)
                .filter(|_| file.header.role == Header::HARNESS)
                .filter(is_own)
                .map(|it| &*it.name);
            match name.and_then(|name| positions.get(name)) {
                Some(&position) => OwnerId::new(position),
                None if self.listing.is_none() || (is_alone && name != Some("main")) => {
                    OwnerId::new(0)
                }
                None => stray,
            }
        });
        collector.finish()
    }
}

/// The tests that the run was asked for, and those that it left records of.
fn tests(run: &Processes, request: Option<&Request>, listing: &Listing) -> Vec<TestRecord> {
    let asked = request.into_iter().flat_map(|request| request.select(listing));
    let mut tests: BTreeMap<&str, _> =
        asked.map(|name| (name, (Part::Asked, Outcome::Unknown))).collect();
    let files =
        run.sound.iter().map(|it| &it.file).filter(|file| file.header.role == Header::HARNESS);
    for thread in
        files.flat_map(|file| file.threads.values()).filter(|it| listing.contains_key(&it.name))
    {
        let known = tests.entry(&thread.name).or_insert((Part::Ran, Outcome::Unknown));
        *known = (Part::Ran, outcome(thread).unwrap_or(known.1));
    }
    tests.into_iter().map(|(name, (part, outcome))| TestRecord::new(name, part, outcome)).collect()
}

/// A test whose thread had not ended when the harness was cut short may have had more calls to make.
fn mark_unfinished(run: &Processes, tests: &mut [TestRecord]) {
    let harness = run.sound.iter().map(|it| &it.file).find(|it| it.header.role == Header::HARNESS);
    let Some(harness) = harness.filter(|it| it.header.ended == Header::RUNNING) else { return };
    // A test may give its name to another thread, so all of that name must have ended.
    let mut has_ended = HashMap::<&str, bool>::new();
    for thread in harness.threads.values() {
        *has_ended.entry(&thread.name).or_insert(true) &= thread.ended.is_some();
    }
    for test in tests.iter_mut().filter(|it| it.part == Part::Ran) {
        if test.outcome == Outcome::Unknown && has_ended.get(&*test.name) != Some(&true) {
            test.outcome = Outcome::Unfinished;
        }
    }
}

/// A test may call another that has `#[intend]`, so the note must bear the thread's own name.
fn outcome(thread: &Thread) -> Option<Outcome> {
    let own = thread.name.rsplit("::").next()?.trim_start_matches("r#");
    let (_, outcome) =
        thread.outcomes.iter().rfind(|(name, _)| name.trim_start_matches("r#") == own)?;
    Some(*outcome)
}

/// Nothing if the target is gone, or belongs to another workspace with the same build directory.
fn suite_of(workspace: &Workspace, file: &RecordFile) -> Option<Suite> {
    if file.header.role == Header::DOCTEST {
        let package = workspace.packages.iter().find(|(_, package)| package.name == file.subject);
        return package.map(|(id, _)| Suite::Doctests(id));
    }
    // A library and a binary may share a name. The compiler's list of inputs starts with the root.
    let binary = Path::new(&file.subject);
    let (crate_name, _) = binary.file_name()?.to_str()?.rsplit_once('-')?;
    let inputs = crate::files::compiler_inputs(&binary.with_extension("d"));
    let root = workspace.root.join(inputs.first()?).canonicalize().ok()?;
    let found = workspace.targets.iter().find(|(_, target)| {
        target.crate_name() == crate_name
            && target.root_file.canonicalize().is_ok_and(|it| it == root)
    });
    found.map(|(id, _)| Suite::Target(id))
}
