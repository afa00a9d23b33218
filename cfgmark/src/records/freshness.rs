//! Tells whether a test has been edited or deleted since a session ran it.

use super::session::{Session, Suite};
use crate::project::{File, Project, TargetId, TargetKind, WrittenTest};
use cfgmark_flow::tests_listed_fingerprint;
use std::collections::HashMap;
use std::time::SystemTime;

pub struct Freshness<'p> {
    project: &'p Project,
    /// `#[cfg]` twins share a name.
    tests: HashMap<(TargetId, String), Vec<WrittenTest<'p>>>,
    /// By the prefix of the names in them.
    files: HashMap<(TargetId, &'p str), Vec<&'p File>>,
    last_edit: HashMap<TargetId, SystemTime>,
}

impl<'p> Freshness<'p> {
    pub fn new(project: &'p Project) -> Freshness<'p> {
        let (tests, files, last_edit) = Default::default();
        let mut it = Freshness { project, tests, files, last_edit };
        for test in project.tests() {
            it.tests.entry((test.mount.target, test.name())).or_default().push(test);
        }
        for file in project.files.rows() {
            for mount in &file.mounts {
                it.files.entry((mount.target, &mount.prefix)).or_default().push(file);
                let last = it.last_edit.entry(mount.target).or_insert(file.modified);
                *last = file.modified.max(*last);
            }
        }
        it
    }

    pub fn is_written(&self, target: TargetId, name: &str) -> bool {
        self.tests.contains_key(&(target, name.to_owned()))
    }

    /// Whether no file of the session's suite has been saved since it started.
    pub fn is_untouched(&self, session: &Session) -> bool {
        let target = match session.suite {
            Suite::Target(target) => Some(target),
            Suite::Doctests(package) => {
                let mut targets = self.project.workspace.targets.iter();
                targets
                    .find(|(_, it)| it.package == package && it.kind == TargetKind::Lib)
                    .map(|it| it.0)
            }
        };
        target
            .and_then(|target| self.last_edit.get(&target))
            .is_some_and(|&last| last <= session.started)
    }

    /// Where the binary holds the test's fingerprint, that settles it. Otherwise any edit to the
    /// test's file may have been to the test.
    pub fn is_same(&self, session: &Session, target: TargetId, name: &str) -> bool {
        let is_older = |file: &File| file.modified <= session.started;
        if let Some(twins) = self.tests.get(&(target, name.to_owned())) {
            return twins.iter().all(|WrittenTest { file, code, .. }| {
                let listed = session.compiled(tests_listed_fingerprint(file.id))
                    || session.compiled(code.name_id(file.id));
                is_older(file) || (listed && session.compiled(code.id))
            });
        }
        // A macro wrote it, or it is gone.
        let prefixes = name.rmatch_indices("::").map(|(at, _)| &name[..at + 2]).chain([""]);
        let mut modules = prefixes.filter_map(|prefix| self.files.get(&(target, prefix)));
        modules.next().is_some_and(|files| files.iter().all(|file| is_older(file)))
    }
}
