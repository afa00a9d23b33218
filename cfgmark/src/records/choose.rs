//! Picks each test's newest record, and decides whose each thread's calls are.

use super::file::{RecordFile, Thread};
use super::freshness::Freshness;
use super::harness::{self, Listing, Request};
use super::session::{Session, Suite};
use super::{Evidence, Outcome, Owner, OwnerKind, Recording, Run, RunId};
use crate::calls::{CallTrees, OwnerId};
use crate::diagnostic::Diagnostic;
use crate::project::{Project, TargetId};
use cfgmark_flow::Id;
use cfgmark_runtime::format::Header;
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

/// What a test binary holds.
enum Binary {
    Listed(Listing),
    /// It could not be asked, so only the source tells its tests.
    Guessed(Listing),
    /// It has a `main` of its own, and is one test.
    Whole,
}

/// What one session did.
struct Account {
    /// Each test that it was asked to run, with its outcome if it left a record.
    tests: BTreeMap<String, Option<Outcome>>,
    /// All its calls are this one's, whatever thread or process made them.
    sole: Option<String>,
}

struct Chooser<'p> {
    freshness: Freshness<'p>,
    recording: Recording,
    trees: CallTrees,
    /// The tests that a newer session has spoken for.
    settled: HashSet<(Suite, String)>,
    suites_seen: HashSet<Suite>,
}

/// `sessions` come newest first.
pub fn newest(project: &Project, sessions: Vec<Session>, recording: Recording) -> Recording {
    let binaries = sessions.iter().filter_map(|session| match session.suite {
        Suite::Target(target) => Some((&*session.files[0].subject, target)),
        Suite::Doctests(_) => None,
    });
    let binaries: HashMap<&str, TargetId> = binaries.collect();
    let binaries: HashMap<&str, Binary> = binaries
        .into_par_iter()
        .map(|(path, target)| (path, Binary::ask(project, target, path)))
        .collect();

    let (trees, settled, suites_seen) = Default::default();
    let mut chooser =
        Chooser { freshness: Freshness::new(project), recording, trees, settled, suites_seen };
    let mut newest_listings = BTreeMap::new();
    for session in &sessions {
        let binary = binaries.get(&*session.files[0].subject);
        if let Some(Binary::Listed(listing)) = binary {
            newest_listings.entry(session.suite).or_insert((session, listing));
        }
        let account = match (session.suite, binary) {
            (_, Some(Binary::Listed(listing) | Binary::Guessed(listing))) => {
                Account::of_harness(session, listing)
            }
            (Suite::Target(target), _) => Account::of_one(&project.workspace.targets[target].name),
            (Suite::Doctests(_), _) => Account::of_one("doctests"),
        };
        chooser.add(session, &account, binary);
    }
    for (session, listing) in newest_listings.into_values() {
        chooser.add_tests_not_run(session, listing);
    }
    let mut recording = Recording { trees: chooser.trees.finish(), ..chooser.recording };
    let catalogs = recording.runs.rows().iter().flat_map(|run| &run.catalogs);
    let distinct: HashMap<_, _> = catalogs.map(|it| (std::sync::Arc::as_ptr(it), it)).collect();
    recording.compiled.0.extend(distinct.into_values().flat_map(|catalog| &catalog.0));
    recording
}

impl Binary {
    fn ask(project: &Project, target: TargetId, path: &str) -> Binary {
        if !project.workspace.has_harness(&project.workspace.targets[target]) {
            return Binary::Whole;
        }
        harness::list(Path::new(path)).map(Binary::Listed).unwrap_or_else(|| {
            let written =
                project.tests().filter(|test| test.mount.target == target && !test.code.template);
            Binary::Guessed(written.map(|test| (test.name(), false)).collect())
        })
    }
}

impl Account {
    fn of_one(name: &str) -> Account {
        Account {
            tests: [(name.to_owned(), Some(Outcome::Unknown))].into(),
            sole: Some(name.to_owned()),
        }
    }

    fn of_harness(session: &Session, listing: &Listing) -> Account {
        let arguments = session.files[0].arguments.as_ref();
        let asked = arguments.map(|it| Request::parse(it).select(listing)).unwrap_or_default();
        let mut tests: BTreeMap<_, _> = asked.iter().map(|&name| (name.to_owned(), None)).collect();
        let own = session.files.iter().filter(|file| file.header.role == Header::HARNESS);
        for thread in own.flat_map(|file| file.threads.values()) {
            if listing.contains_key(&thread.name) {
                let known = tests.entry(thread.name.clone()).or_default();
                *known = outcome(thread).or(*known).or(Some(Outcome::Unknown));
            }
        }
        let exact = arguments.is_some_and(|it| Request::parse(it).names_one_test());
        let sole = tests.keys().next().filter(|_| exact && tests.len() == 1).cloned();
        if let Some(known) = sole.as_ref().and_then(|name| tests.get_mut(name)) {
            known.get_or_insert(Outcome::Unknown);
        }
        Account { tests, sole }
    }

    /// A child process may name its threads as it likes, so only the harness's names are trusted.
    fn test_of<'a>(&'a self, file: &RecordFile, thread: Option<&'a Thread>) -> Option<&'a str> {
        let named = thread
            .filter(|it| file.header.role == Header::HARNESS && self.tests.contains_key(&it.name));
        self.sole.as_deref().or(named.map(|thread| &*thread.name))
    }
}

/// A test may call another that has `#[intend]`, so the note must bear the thread's own name.
fn outcome(thread: &Thread) -> Option<Outcome> {
    let own = thread.name.rsplit("::").next()?.trim_start_matches("r#");
    let (_, passed) =
        thread.ended.iter().rfind(|(name, _)| name.trim_start_matches("r#") == own)?;
    Some(if *passed { Outcome::Passed } else { Outcome::Failed })
}

impl Chooser<'_> {
    fn add(&mut self, session: &Session, account: &Account, binary: Option<&Binary>) {
        let (suite, run) = (session.suite, RunId::new(self.recording.runs.len()));
        let mut owners = HashMap::<&str, OwnerId>::new();
        let mut all_current = true;
        for (name, outcome) in &account.tests {
            let is_newest = self.settled.insert((suite, name.clone()));
            let is_same = match (suite, binary) {
                (Suite::Target(target), Some(Binary::Listed(_) | Binary::Guessed(_))) => {
                    self.freshness.is_same(session, target, name)
                }
                _ => self.freshness.is_untouched(session),
            };
            all_current &= is_newest && is_same;
            let is_gone = matches!((suite, binary), (Suite::Target(target), Some(Binary::Listed(_)))
                if !is_same && !self.freshness.is_written(target, name));
            self.recording.forgotten += usize::from(is_newest && is_gone && outcome.is_some());
            let evidence = match outcome {
                _ if !is_newest || is_gone => continue,
                None => Evidence::Absent,
                Some(_) if is_same => Evidence::Current(run),
                Some(_) => Evidence::Outdated,
            };
            let outcome = outcome.filter(|_| is_same).unwrap_or(Outcome::Unknown);
            let kind = if binary.is_some() { OwnerKind::Test } else { OwnerKind::Group };
            let id = self.recording.owners.push(Owner {
                name: name.clone(),
                suite,
                kind,
                outcome,
                evidence,
            });
            owners.extend(self.recording.owners[id].is_current().then_some((&**name, id)));
        }
        if !self.suites_seen.insert(suite) && owners.is_empty() {
            return;
        }

        // A stray call may be from any test of the session, a deleted one included.
        let knows_tests = matches!(binary, Some(Binary::Listed(_))) && !is_rebuilt(session);
        let counts = all_current && (knows_tests || self.freshness.is_untouched(session));
        let stray = self.recording.owners.push(Owner {
            name: String::new(),
            suite,
            kind: OwnerKind::Stray,
            outcome: Outcome::Unknown,
            evidence: if counts { Evidence::Current(run) } else { Evidence::Outdated },
        });
        let mut incomplete = session.incomplete;
        for file in &session.files {
            let added = file.add_calls(&mut self.trees, |thread| {
                match account.test_of(file, file.threads.get(&thread)) {
                    Some(test) => owners.get(test).copied(),
                    None => Some(stray),
                }
            });
            if let Err(error) = added {
                incomplete = true;
                let message =
                    format!("part of the record {} is left out: {error:#}", file.path.display());
                self.recording.warnings.push(Diagnostic::warning(message));
            }
        }
        self.recording.runs.push(Run { catalogs: session.catalogs.clone(), stray, incomplete });
    }

    fn add_tests_not_run(&mut self, session: &Session, listing: &Listing) {
        let Suite::Target(target) = session.suite else { return };
        for (name, &ignored) in listing {
            let exists = self.freshness.is_written(target, name)
                || self.freshness.is_same(session, target, name);
            if exists && self.settled.insert((session.suite, name.clone())) {
                self.recording.owners.push(Owner {
                    name: name.clone(),
                    suite: session.suite,
                    kind: OwnerKind::Test,
                    outcome: if ignored { Outcome::Ignored } else { Outcome::Unknown },
                    evidence: Evidence::Absent,
                });
            }
        }
    }
}

fn is_rebuilt(session: &Session) -> bool {
    let built = Path::new(&session.files[0].subject).metadata().and_then(|it| it.modified());
    !built.is_ok_and(|built| built <= session.started)
}
