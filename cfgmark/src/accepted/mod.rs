//! Accepted paths: what passing tests did once, kept so that a later change of path shows.

mod align;
mod compare;
mod course;
mod doctests;
mod file;
mod observe;
mod steady;
mod update;

pub use compare::{Departure, Standing, compare};
pub use file::FILE_NAME;
pub use observe::Observation;
pub use update::Update;

use crate::project::{Function, Project, Suite};
use crate::words::one_line;
use cfgmark_flow::{Flow, LinkId, Way};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A function has several entries if its steps changed between two acceptances of different tests.
#[derive(Clone, Default, PartialEq)]
pub struct Accepted(BTreeMap<Arc<Shape>, BTreeMap<TestKey, Course>>);

/// A function as it was when paths through it were accepted.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Shape {
    function: String,
    steps: Vec<Step>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    subject: String,
    /// One of [`Way::words`].
    way: &'static str,
    labels: Vec<String>,
}

/// A test's package, target and name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct TestKey(String);

/// All the calls that one test made of one function. Its size does not grow with their length.
#[derive(Clone, Default, PartialEq, Eq)]
struct Course {
    calls: u64,
    /// How many times each step was taken, by its position in the shape. None is zero.
    counts: BTreeMap<usize, u64>,
    /// A digest of each call's steps in order. The order of the calls does not count.
    order: u32,
}

/// One test's course through each function that it calls.
type Paths = BTreeMap<Arc<Shape>, Course>;

impl Accepted {
    fn add(&mut self, shape: Arc<Shape>, test: TestKey, course: Course) {
        self.0.entry(shape).or_default().insert(test, course);
    }
}

impl Shape {
    /// With the link of each step. Nothing if the function has no choice to make.
    fn of(project: &Project, function: Function, flow: &Flow) -> Option<(Shape, Vec<LinkId>)> {
        let steps = flow.graph.links.iter().filter_map(|(id, link)| {
            let outcome = link.outcome.as_ref().filter(|it| Way::is_branch(it.way))?;
            let labels = link.labels.iter().map(|it| one_line(it)).collect();
            Some((
                Step { subject: one_line(&outcome.subject), way: outcome.way.words(), labels },
                id,
            ))
        });
        let (steps, links): (Vec<_>, Vec<_>) = steps.unzip();
        (!steps.is_empty())
            .then(|| (Shape { function: full_name(project, function), steps }, links))
    }
}

/// Unlike its short name, this stays the same when another function is added.
fn full_name(project: &Project, function: Function) -> String {
    one_line(&(project.prefix(function.file) + &function.code.long_name))
}

impl TestKey {
    pub fn new(project: &Project, suite: Suite, name: &str) -> TestKey {
        let lasting =
            matches!(suite, Suite::Doctests(_)).then(|| doctests::lasting_name(project, name));
        TestKey(
            TestKey::start(project, suite)
                + &one_line(lasting.flatten().as_deref().unwrap_or(name)),
        )
    }

    /// Whether it is of a doctest that is still in the source, whether or not any run has listed it.
    fn is_written_doctest(&self, project: &Project) -> bool {
        self.0.split_once(" --doc ").is_some_and(|(_, name)| doctests::is_written(project, name))
    }

    /// What the keys of a suite's tests start with.
    fn start(project: &Project, suite: Suite) -> String {
        let suite = suite.name(&project.workspace);
        format!("{} --{} ", suite.package, suite.target)
    }
}

impl std::fmt::Display for TestKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.0)
    }
}
