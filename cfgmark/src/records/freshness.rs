//! Tells whether a test has been edited or deleted since a session ran it.

use super::session::{Session, Snapshot, TestRecord, Tracing};
use crate::project::naming::unraw;
use crate::project::{File, Project, Suite, TargetId, TargetKind, WrittenTest};
use cfgmark_flow::tests_listed_fingerprint;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::SystemTime;

pub struct Freshness<'p> {
    project: &'p Project,
    /// `#[cfg]` twins share a name.
    tests: HashMap<(TargetId, String), Vec<WrittenTest<'p>>>,
    /// By the prefix of the names in them.
    files: HashMap<TargetId, HashMap<&'p str, Vec<&'p File>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Age {
    Same,
    Edited,
    /// It may have been deleted: the source does not show it, and has been edited where it was.
    Gone,
}

impl<'p> Freshness<'p> {
    pub fn new(project: &'p Project) -> Freshness<'p> {
        let mut it = Freshness { project, tests: HashMap::new(), files: HashMap::new() };
        for test in project.tests() {
            it.tests.entry((test.mount.target, test.name())).or_default().push(test);
        }
        for file in project.files.rows() {
            for mount in &file.mounts {
                it.files
                    .entry(mount.target)
                    .or_default()
                    .entry(&mount.prefix)
                    .or_default()
                    .push(file);
            }
        }
        it
    }

    /// Whether no file of the suite has been edited since the session.
    pub fn is_untouched(&self, session: &Session, suite: Suite) -> bool {
        let target = match suite {
            Suite::Target(target) => Some(target),
            Suite::Doctests(package) => {
                let mut targets = self.project.workspace.targets.iter();
                targets
                    .find(|(_, it)| it.package == package && it.kind == TargetKind::Lib)
                    .map(|it| it.0)
            }
        };
        let files = target.and_then(|target| self.files.get(&target));
        files.is_some_and(|files| files.values().flatten().all(|file| is_unchanged(session, file)))
    }

    /// Where the session holds the test's fingerprint, that settles it. Otherwise any edit to the
    /// test's file may have been to the test.
    pub fn age(
        &self,
        session: &Session,
        suite: Suite,
        TestRecord { name, .. }: &TestRecord,
    ) -> Age {
        let Suite::Target(target) = suite else {
            return if self.is_untouched(session, suite) { Age::Same } else { Age::Gone };
        };
        let name = unraw(name);
        if let Some(twins) = self.tests.get(&(target, name.clone())) {
            let is_same = |WrittenTest { file, code, .. }: &WrittenTest| match &session.snapshot {
                Some(snapshot) => snapshot.tests.has(code.id),
                None => {
                    let lists = [tests_listed_fingerprint(file.id), code.name_id(file.id)];
                    let is_listed = lists.into_iter().any(|id| session.compiled(id));
                    is_unchanged(session, file) || (is_listed && session.compiled(code.id))
                }
            };
            return if twins.iter().all(is_same) { Age::Same } else { Age::Edited };
        }
        // A macro wrote it, or it is gone.
        let module = self.modules(target, &name).next();
        let is_same =
            module.is_some_and(|files| files.iter().all(|file| is_unchanged(session, file)));
        if is_same { Age::Same } else { Age::Gone }
    }

    /// Whether an edit since the session may have put `#[ignore]` or `#[cfg]` on the test or on a
    /// module around it.
    pub fn may_be_switched_off(&self, session: &Session, suite: Suite, name: &str) -> bool {
        let Suite::Target(target) = suite else { return false };
        self.modules(target, &unraw(name)).flatten().any(|file| !is_unchanged(session, file))
    }

    /// The files of the suite, and of the libraries that it may call, which have been edited since.
    pub fn edited(&self, session: &Session, suite: Suite) -> impl Iterator<Item = &'p File> {
        let targets = &self.project.workspace.targets;
        let is_used =
            move |it: TargetId| Suite::Target(it) == suite || targets[it].kind == TargetKind::Lib;
        let files = self.project.files.rows().iter();
        files.filter(move |file| {
            file.mounts.iter().any(|it| is_used(it.target))
                && !is_unchanged(session, file)
                && session.snapshot.as_ref().is_none_or(|it| !it.code.has(file.code_digest()))
        })
    }

    /// The files of each module around a test, innermost first.
    fn modules(&self, target: TargetId, name: &str) -> impl Iterator<Item = &Vec<&'p File>> {
        let prefixes = name.rmatch_indices("::").map(|(at, _)| &name[..at + 2]).chain([""]);
        prefixes.filter_map(move |prefix| self.files.get(&target)?.get(prefix))
    }
}

/// The tests that are as they were in a snapshot.
pub struct UnchangedTests<'p> {
    freshness: Freshness<'p>,
    /// It holds only the snapshot. A workspace with no target has none.
    session: Option<Session>,
}

impl<'p> UnchangedTests<'p> {
    pub fn new(project: &'p Project, snapshot: Snapshot) -> UnchangedTests<'p> {
        let session = project.workspace.targets.ids().next().map(|any| Session {
            snapshot: Some(Arc::new(snapshot)),
            ..Session::new(project, Suite::Target(any), SystemTime::now(), Tracing::Everything)
        });
        UnchangedTests { freshness: Freshness::new(project), session }
    }

    pub fn has(&self, suite: Suite, name: &str) -> bool {
        let test = TestRecord::listed(name, false);
        self.session.as_ref().is_some_and(|it| self.freshness.age(it, suite, &test) == Age::Same)
    }
}

fn is_unchanged(session: &Session, file: &File) -> bool {
    match &session.snapshot {
        Some(snapshot) => snapshot.files.get(&file.text.name) == Some(&file.digest),
        None => file.modified <= session.started,
    }
}
