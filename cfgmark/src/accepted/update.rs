//! Works out what accepting the present paths would change.

use super::align::align;
use super::observe::{LeftOut, Observation, differences};
use super::{Accepted, Course, Paths, Shape, TestKey};
use crate::project::Project;
use cfgmark_flow::spelling;
use serde::Serialize;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Its JSON is the schema.
#[derive(Default, Serialize)]
pub struct Update {
    pub schema: u32,
    #[serde(skip)]
    pub accepted: Accepted,
    pub file_changes: bool,
    pub added: Vec<TestKey>,
    pub changed: Vec<Change>,
    pub removed: Vec<TestKey>,
    pub left_out: Vec<Omission>,
    /// For each function, the tests whose paths through it depend on the tests that ran before.
    pub shared: BTreeMap<String, Vec<TestKey>>,
    pub unchanged: usize,
}

#[derive(Serialize)]
pub struct Change {
    pub test: TestKey,
    /// One where its entry changes.
    pub function: String,
    /// Steps were edited, and the test takes each as often as it did.
    pub only_edited: bool,
}

#[derive(Serialize)]
pub struct Omission {
    pub test: TestKey,
    pub reason: String,
}

impl Observation {
    /// A test that did not run, or did not pass, keeps what it had.
    pub fn update(mut self, project: &Project, before: &Accepted) -> Update {
        self.tests.retain(|_, seen| seen.is_wanted);
        let mut old = BTreeMap::<TestKey, Paths>::new();
        let mut update = Update { schema: crate::report::model::SCHEMA, ..Update::default() };
        let mut deleted = BTreeMap::new();
        for (shape, tests) in &before.0 {
            let is_in_scope = self.scope.as_ref().is_none_or(|it| it.contains(&shape.function));
            for (test, course) in tests {
                let is_deleted = *deleted.entry(test).or_insert_with(|| {
                    !self.existing.contains(test)
                        && self.suites.iter().any(|it| test.0.starts_with(it))
                        && !test.is_written_doctest(project)
                });
                let is_replaced = matches!(self.paths(test), Ok(_) | Err(LeftOut::Unsteady(_)));
                if is_in_scope && (is_deleted || is_replaced) {
                    old.entry(test.clone()).or_default().insert(shape.clone(), course.clone());
                } else {
                    update.accepted.add(shape.clone(), test.clone(), course.clone());
                }
            }
        }
        let mut as_written = BTreeMap::new();
        for (test, seen) in self.tests {
            let paths = match seen.paths {
                Ok(paths) => paths,
                Err(why) => {
                    update.left_out.push(Omission { test, reason: why.words() });
                    continue;
                }
            };
            let paths = paths.into_iter().map(|(shape, course)| {
                (
                    as_written.entry(shape).or_insert_with_key(|it| before.wording_of(it)).clone(),
                    course,
                )
            });
            let paths: Paths = paths.collect();
            match old.remove(&test).map(|old| Change::between(&test, &old, &paths)) {
                None => update.added.extend((!paths.is_empty()).then(|| test.clone())),
                Some(None) => update.unchanged += 1,
                Some(Some(change)) => update.changed.push(change),
            }
            for shape in seen.shared {
                update.shared.entry(shape.function.clone()).or_default().push(test.clone());
            }
            paths
                .into_iter()
                .for_each(|(shape, course)| update.accepted.add(shape, test.clone(), course));
        }
        update.removed = old.into_keys().collect();
        update.file_changes = update.accepted != *before;
        update
    }
}

impl Accepted {
    /// The shape as it is written here, if only its layout has changed since.
    fn wording_of(&self, shape: &Arc<Shape>) -> Arc<Shape> {
        // rustfmt puts braces around the body of a closure that it wraps.
        let spelt = |it: &Shape| -> Vec<_> {
            let steps = it.steps.iter();
            steps
                .map(|it| {
                    (spelling(&it.subject).replace(['{', '}'], ""), it.way, it.labels.clone())
                })
                .collect()
        };
        let mut namesakes = namesakes(&self.0, shape).map(|it| it.0);
        namesakes.find(|&it| it == shape || spelt(it) == spelt(shape)).unwrap_or(shape).clone()
    }
}

impl Change {
    fn between(test: &TestKey, old: &Paths, new: &Paths) -> Option<Change> {
        let is_only_edited =
            |shape: &Shape| match (namesakes(old, shape).next(), namesakes(new, shape).next()) {
                (Some(old), Some(new)) => old.0 != new.0 && counts_agree(old, new),
                _ => false,
            };
        let all = differences(old, new).map(|shape| (is_only_edited(shape), &shape.function));
        let (only_edited, function) = all.min()?;
        Some(Change { test: test.clone(), function: function.clone(), only_edited })
    }
}

/// The entries for the function that `shape` is of, whatever its steps were.
fn namesakes<'a, T>(
    all: &'a BTreeMap<Arc<Shape>, T>,
    shape: &'a Shape,
) -> impl Iterator<Item = (&'a Arc<Shape>, &'a T)> {
    let least = Arc::new(Shape { function: shape.function.clone(), steps: Vec::new() });
    all.range(least..).take_while(|it| it.0.function == shape.function)
}

/// As in a verdict, steps that are new do not count.
fn counts_agree(old: (&Arc<Shape>, &Course), new: (&Arc<Shape>, &Course)) -> bool {
    let found = align(&old.0.steps, &new.0.steps).accepted;
    let counts = new.1.counts.iter().filter_map(|(&step, &times)| Some((found[step]?, times)));
    old.1.calls == new.1.calls && old.1.counts == counts.collect()
}
