//! The paths that the tests took in one run.

use super::course::Reader;
use super::doctests::lasting_name;
use super::{Paths, Shape, TestKey, full_name};
use crate::harness::Outcome;
use crate::project::{Function, Project, Suite};
use crate::records::Recording;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// What each test did in one run, or in several that agree.
pub struct Observation {
    pub(super) tests: BTreeMap<TestKey, Seen>,
    /// What the keys of each suite that ran start with, and every test that is known to exist.
    pub(super) suites: BTreeSet<String>,
    pub(super) existing: BTreeSet<TestKey>,
    /// The functions that were looked at, if not all were.
    pub(super) scope: Option<BTreeSet<String>>,
}

pub(super) struct Seen {
    pub suite: Suite,
    /// The filter keeps it. The others only show what it shares with them.
    pub is_wanted: bool,
    /// Or why it has none to accept.
    pub paths: Result<Paths, LeftOut>,
    /// The functions that are not among its paths, since other tests bear on them.
    pub shared: BTreeSet<Arc<Shape>>,
}

#[derive(Clone, PartialEq)]
pub(super) enum LeftOut {
    NotPassed,
    Lost,
    Nameless,
    /// With the function where it shows.
    Unsteady(String),
}

impl Observation {
    /// Of the tests whose names contain `filter`, in the functions of `scope` or else in all.
    pub fn new(
        project: &Project,
        recording: &Recording,
        filter: &str,
        scope: &[Function],
    ) -> Observation {
        let (mut tests, mut keys) = (BTreeMap::new(), BTreeMap::new());
        let written = project
            .tests()
            .map(|it| TestKey::new(project, Suite::Target(it.mount.target), &it.name()));
        let (mut suites, mut existing) = (BTreeSet::new(), written.collect::<BTreeSet<_>>());
        let calls = project
            .functions()
            .filter_map(|it| recording.tree(it.code.id))
            .flat_map(|it| &it.calls);
        let strayed: BTreeSet<_> = calls
            .map(|call| call.owner)
            .filter(|&it| recording.owners[it].test.is_none())
            .collect();
        for (id, owner) in recording.owners.iter() {
            let Some(name) = &owner.test else { continue };
            let key = TestKey::new(project, owner.suite, name);
            suites.extend(filter.is_empty().then(|| TestKey::start(project, owner.suite)));
            existing.insert(key.clone());
            if owner.is_current() {
                let is_doctest = matches!(owner.suite, Suite::Doctests(_));
                let paths = match owner.outcome {
                    _ if is_doctest && lasting_name(project, name).is_none() => {
                        Err(LeftOut::Nameless)
                    }
                    // When one doctest does not build, the calls of the rest are credited to none.
                    Outcome::Passed
                        if is_doctest && strayed.contains(&recording.run_of(id).stray) =>
                    {
                        Err(LeftOut::Lost)
                    }
                    Outcome::Passed if recording.run_of(id).incomplete => Err(LeftOut::Lost),
                    Outcome::Passed => Ok(Paths::new()),
                    _ => Err(LeftOut::NotPassed),
                };
                let (suite, is_wanted) = (owner.suite, name.contains(filter));
                tests
                    .insert(key.clone(), Seen { suite, is_wanted, paths, shared: BTreeSet::new() });
                keys.insert(id, key);
            }
        }

        let all = || {
            project
                .functions()
                .filter(|it| project.is_selected(it.file) && !it.marks().test_code)
                .collect()
        };
        let functions: Vec<Function> = if scope.is_empty() { all() } else { scope.to_vec() };
        let courses = functions.par_iter().filter_map(|&function| {
            let (flow, tree) =
                (function.code.flow.as_ref().ok()?, recording.tree(function.code.id)?);
            let (shape, links) = Shape::of(project, function, flow)?;
            let reader = Reader::new(flow, tree, links.into_iter().zip(0..));
            let owners = tree.calls.chunk_by(|a, b| a.owner == b.owner).map(|calls| calls[0].owner);
            let courses = owners
                .filter_map(|owner| Some((keys.get(&owner)?, reader.course(owner).map(|it| it.0))));
            Some((Arc::new(shape), courses.collect::<Vec<_>>()))
        });
        for (shape, courses) in courses.collect::<Vec<_>>() {
            for (key, course) in courses {
                match (tests.get_mut(key).map(|it| &mut it.paths), course) {
                    (Some(Ok(paths)), Some(course)) => drop(paths.insert(shape.clone(), course)),
                    (Some(paths @ Ok(_)), None) => *paths = Err(LeftOut::Lost),
                    _ => {}
                }
            }
        }
        let scope =
            (!scope.is_empty()).then(|| scope.iter().map(|&it| full_name(project, it)).collect());
        Observation { tests, suites, existing, scope }
    }

    pub fn is_empty(&self) -> bool {
        !self.tests.values().any(|it| it.is_wanted)
    }

    pub(super) fn paths(&self, test: &TestKey) -> Result<&Paths, &LeftOut> {
        self.tests.get(test).map_or(Err(&LeftOut::NotPassed), |it| it.paths.as_ref())
    }
}

/// The functions that the two do not pass alike. One that both call comes twice.
pub(super) fn differences<'a>(a: &'a Paths, b: &'a Paths) -> impl Iterator<Item = &'a Arc<Shape>> {
    a.keys().chain(b.keys()).filter(|&shape| a.get(shape) != b.get(shape))
}

impl LeftOut {
    pub fn words(&self) -> String {
        match self {
            LeftOut::NotPassed => "it did not pass in every run".to_owned(),
            LeftOut::Lost => "some of its calls were not recorded".to_owned(),
            LeftOut::Nameless => "its code is not between fences in a source file".to_owned(),
            LeftOut::Unsteady(function) => {
                format!("its path through `{function}` differs between runs")
            }
        }
    }
}
