//! Builds what the HTML report shows: a report, with the source, the graphs and each test's paths.

mod diversions;
mod excerpts;
mod function;
pub mod model;
mod regions;
mod route;
mod visits;

pub use function::MOST_LONG;

use crate::calls::OwnerId;
use crate::criteria;
use crate::divert::model::{Diverted, Findings};
use crate::intent::Comparison;
use crate::project::{FunctionId, Project};
use crate::records::Recording;
use crate::report::model::{Report, TestReport};
use cfgmark_flow::Span;
use excerpts::Files;
use model::*;
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};

pub struct Request<'a> {
    pub project: &'a Project,
    pub recording: &'a Recording,
    pub report: &'a Report,
    /// Nothing if `cfgmark divert` has not been run.
    pub diverted: Option<&'a Findings>,
    /// Only tests with this in their names were counted.
    pub filter: Option<&'a str>,
    /// Every gap that the report lists is wanted, however large that makes the page.
    pub is_full: bool,
}

/// What is the same for every function.
struct Context<'a> {
    request: &'a Request<'a>,
    files: Files<'a>,
    /// The position of the test that each owner is, or is a run of.
    tests: HashMap<OwnerId, usize>,
    /// Each with the position of its test.
    comparisons: HashMap<FunctionId, Vec<(usize, &'a Comparison)>>,
    /// Those of each file's functions, in order.
    spans: HashMap<&'a str, Vec<Span>>,
    diverted: HashMap<FunctionId, Vec<&'a Diverted>>,
}

pub fn build<'a>(request: &'a Request<'a>) -> Page<'a> {
    let Request { project, report, filter, diverted, .. } = *request;
    let (tests, comparisons) = Default::default();
    let mut context = Context {
        request,
        files: Files::new(report),
        tests,
        comparisons,
        spans: spans_by_file(project),
        diverted: diversions::by_function(diverted),
    };
    for (position, test) in report.tests.iter().enumerate() {
        context.tests.extend(test.owners.iter().map(|&owner| (owner, position)));
        for it in &test.comparisons {
            context.comparisons.entry(it.function).or_default().push((position, it));
        }
    }
    let keys = keys(&report.functions, |it| &it.name, |it| it.place.to_string());
    let functions = report.functions.par_iter().zip(keys);
    let functions = functions.map(|(it, key)| function::build(&context, it, key)).collect();

    let (files, summary) = (&context.files, &report.summary);
    let criteria = summary.criteria.0.iter().map(|&(name, figures)| Criterion {
        name,
        each: criteria::named(name).map_or("", |it| it.each),
        figures: figures.into(),
    });
    let unmeasured = report.unmeasured.iter().map(|it| Unmeasured {
        name: &it.name,
        spot: files.spot(&it.place),
        lines: it.lines,
        reason: &it.reason,
    });
    let thresholds = report.missed_thresholds.iter().map(|it| &it.finding);
    let problems = report.problems.iter().chain(diverted.into_iter().flat_map(|it| &it.problems));
    Page {
        title: title(project),
        version: env!("CARGO_PKG_VERSION"),
        filter,
        diverted: diverted.is_some(),
        diff: report.diff.as_deref(),
        summary,
        criteria: criteria.collect(),
        problems: problems.chain(thresholds).map(|it| files.message(it)).collect(),
        tests: tests_of(report, files),
        functions,
        unmeasured: unmeasured.collect(),
        files: files.list(report),
    }
}

fn spans_by_file(project: &Project) -> HashMap<&str, Vec<Span>> {
    let files = project.files.rows().iter().map(|file| {
        let mut spans: Vec<Span> = file.outline.functions.iter().map(|it| it.span).collect();
        spans.sort_unstable();
        (&*file.text.name, spans)
    });
    files.collect()
}

fn title(project: &Project) -> String {
    let packages = project.workspace.packages.rows().iter().filter(|it| it.selected);
    match &packages.collect::<Vec<_>>()[..] {
        [only] => only.name.clone(),
        _ => project.workspace.root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
    }
}

fn tests_of<'a>(report: &'a Report, files: &Files) -> Vec<Test<'a>> {
    let suite = |it: &TestReport| format!("{} {}", it.package, it.target);
    let tests = report.tests.iter().zip(keys(&report.tests, |it| &it.name, suite));
    let shown: HashSet<FunctionId> = report.functions.iter().map(|it| it.id).collect();
    let elsewhere = |test: &'a TestReport| {
        let outside = test.comparisons.iter().filter(|it| !shown.contains(&it.function));
        outside.filter_map(|it| Some(files.message(it.finding.as_ref()?))).collect()
    };
    let tests = tests.map(|(it, key)| Test {
        key,
        suite: suite(it),
        spot: it.place.as_ref().map(|place| files.spot(place)),
        outcome: it.outcome,
        verdict: it.verdict,
        is_off_path: it.verdict.is_off_path(),
        reason: it.reason.as_deref(),
        findings: elsewhere(it),
    });
    tests.collect()
}

/// Names for addresses, which should outlast an edit. Only one that is shared says more.
fn keys<T>(items: &[T], name: fn(&T) -> &String, more: impl Fn(&T) -> String) -> Vec<String> {
    let mut uses = HashMap::<&String, usize>::new();
    items.iter().for_each(|it| *uses.entry(name(it)).or_default() += 1);
    let key = |it| match uses[name(it)] {
        1 => name(it).clone(),
        _ => format!("{} ({})", name(it), more(it)),
    };
    items.iter().map(key).collect()
}
