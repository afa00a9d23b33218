//! Works out what accepting the present paths would change.

use super::course::Reader;
use super::{Accepted, Course, Shape, TestKey, full_name};
use crate::harness::Outcome;
use crate::project::{Function, Project, Suite};
use crate::records::Recording;
use cfgmark_flow::Decoder;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

type Paths = Vec<(Arc<Shape>, Course)>;

/// What each test did in one run, or in several that agree.
pub struct Observation {
    /// Or why it has no paths to accept.
    tests: BTreeMap<TestKey, Result<Paths, LeftOut>>,
    /// What the keys of each suite that ran start with, and every test that is known to exist.
    suites: BTreeSet<String>,
    existing: BTreeSet<TestKey>,
    /// The functions that were looked at, if not all were.
    scope: Option<BTreeSet<String>>,
}

#[derive(Clone, PartialEq)]
enum LeftOut {
    NotPassed,
    Lost,
    /// With the function where it shows.
    Unsteady(String),
}

#[derive(Default)]
pub struct Update {
    pub accepted: Accepted,
    pub added: Vec<TestKey>,
    /// With the first function where its entry changes.
    pub changed: Vec<(TestKey, String)>,
    pub removed: Vec<TestKey>,
    /// With the reason.
    pub left_out: Vec<(TestKey, String)>,
    pub unchanged: usize,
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
        // A doctest's name holds its line, so any edit above it would make it another test.
        for (id, owner) in
            recording.owners.iter().filter(|it| matches!(it.1.suite, Suite::Target(_)))
        {
            let Some(name) = &owner.test else { continue };
            let key = TestKey::new(project, owner.suite, name);
            suites.extend(filter.is_empty().then(|| TestKey::start(project, owner.suite)));
            existing.insert(key.clone());
            if owner.is_current() && name.contains(filter) {
                let paths = match owner.outcome {
                    Outcome::Passed if recording.run_of(id).incomplete => Err(LeftOut::Lost),
                    Outcome::Passed => Ok(Paths::new()),
                    _ => Err(LeftOut::NotPassed),
                };
                tests.insert(key.clone(), paths);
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
            let mut steps = flow.graph.links.with(None);
            links.iter().enumerate().for_each(|(step, &link)| steps[link] = Some(step));
            let reader = Reader { flow, decoder: &Decoder::new(flow), tree, steps: &steps };
            let owners = tree.calls.chunk_by(|a, b| a.owner == b.owner).map(|calls| calls[0].owner);
            let courses = owners
                .filter_map(|owner| Some((keys.get(&owner)?, reader.course(owner).map(|it| it.0))));
            Some((Arc::new(shape), courses.collect::<Vec<_>>()))
        });
        for (shape, courses) in courses.collect::<Vec<_>>() {
            for (key, course) in courses {
                match (tests.get_mut(key), course) {
                    (Some(Ok(paths)), Some(course)) => paths.push((shape.clone(), course)),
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
        self.tests.is_empty()
    }

    /// Leaves out the tests that went another way in `other`.
    #[must_use]
    pub fn agreeing_with(mut self, mut other: Observation) -> Observation {
        for (test, known) in &mut self.tests {
            let Ok(paths) = known else { continue };
            match other.tests.remove(test).unwrap_or(Err(LeftOut::NotPassed)) {
                Ok(again) => {
                    if let Some(function) = first_difference(paths, &again) {
                        *known = Err(LeftOut::Unsteady(function));
                    }
                }
                Err(why) => *known = Err(why),
            }
        }
        self
    }

    /// A test that did not run, or did not pass, keeps what it had.
    pub fn update(self, before: &Accepted) -> Update {
        let mut old = BTreeMap::<TestKey, Paths>::new();
        let mut update = Update::default();
        for (shape, tests) in &before.0 {
            let shape = Arc::new(shape.clone());
            let is_in_scope = self.scope.as_ref().is_none_or(|it| it.contains(&shape.function));
            for (test, course) in tests {
                let is_deleted = !self.existing.contains(test)
                    && self.suites.iter().any(|it| test.0.starts_with(it));
                let is_replaced =
                    matches!(self.tests.get(test), Some(Ok(_) | Err(LeftOut::Unsteady(_))));
                if is_in_scope && (is_deleted || is_replaced) {
                    old.entry(test.clone()).or_default().push((shape.clone(), course.clone()));
                } else {
                    update.accepted.add(&shape, test.clone(), course.clone());
                }
            }
        }
        for (test, paths) in self.tests {
            let mut paths = match paths {
                Ok(paths) => paths,
                Err(why) => {
                    update.left_out.push((test, why.words()));
                    continue;
                }
            };
            paths.sort_by(|a, b| a.0.cmp(&b.0));
            match old.remove(&test).map(|old| first_difference(&old, &paths)) {
                None => update.added.extend((!paths.is_empty()).then(|| test.clone())),
                Some(None) => update.unchanged += 1,
                Some(Some(function)) => update.changed.push((test.clone(), function)),
            }
            paths
                .into_iter()
                .for_each(|(shape, course)| update.accepted.add(&shape, test.clone(), course));
        }
        update.removed = old.into_keys().collect();
        update
    }
}

/// The name of a function that the two do not pass alike. They list functions in the same order.
fn first_difference(a: &Paths, b: &Paths) -> Option<String> {
    let at = (0..a.len().max(b.len())).find(|&at| a.get(at) != b.get(at))?;
    let is_only_in_b =
        b.get(at).is_some_and(|(shape, _)| a.iter().all(|it| it.0.function != shape.function));
    Some(if is_only_in_b { &b[at] } else { a.get(at).or(b.get(at))? }.0.function.clone())
}

impl Accepted {
    fn add(&mut self, shape: &Shape, test: TestKey, course: Course) {
        match self.0.get_mut(shape) {
            Some(tests) => drop(tests.insert(test, course)),
            None => drop(self.0.insert(shape.clone(), BTreeMap::from([(test, course)]))),
        }
    }
}

impl LeftOut {
    fn words(&self) -> String {
        match self {
            LeftOut::NotPassed => "it did not pass in every run".to_owned(),
            LeftOut::Lost => "some of its calls were not recorded".to_owned(),
            LeftOut::Unsteady(function) => {
                format!("its path through `{function}` differs between runs")
            }
        }
    }
}
