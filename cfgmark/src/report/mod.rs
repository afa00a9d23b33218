//! Builds the report from the source, the settings and the records.

mod function;
pub mod line_model;
mod lines;
pub mod model;
pub mod runners;
mod scope;
mod thresholds;
mod touched;

use crate::accepted::{self, Accepted};
use crate::calls::OwnerId;
use crate::changes::Changes;
use crate::config::Config;
use crate::criteria::Criterion;
use crate::diagnostic::Diagnostic;
use crate::followed::Followed;
use crate::intent::{self, Test};
use crate::project::naming::last_part;
use crate::project::{Function, Project, Suite, SuiteName};
use crate::records::{Evidence, Recording};
use crate::study::Rules;
use crate::words::{count, likeliest};
use cfgmark_flow::{FunctionKind, Table};
use function::{Context, Interest, Measured};
use model::*;
use rayon::prelude::*;
use scope::Scoper;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub struct Request<'p> {
    /// Only tests with this in their names count.
    pub filter: Option<&'p str>,
    /// If there are any, only these are measured.
    pub functions: Vec<Function<'p>>,
    pub criteria: Vec<&'static Criterion>,
    /// How many missing obligations to list for each function and criterion.
    pub list_at_most: usize,
    /// A lower number for obligations that are runs of several links, if no format shows more.
    pub list_long_at_most: Option<usize>,
    pub finds_nearest: bool,
    pub accepted: &'p Accepted,
    /// A revision, and what has changed since. Only what touches that is counted.
    pub changes: Option<(&'p str, &'p Changes)>,
    pub extras: Extras,
    pub followed: Option<&'p Followed<'p>>,
    pub proofs: &'p crate::sensitize::Proofs,
}

/// What only some formats show, and the others should not wait for.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    pub lines: bool,
    /// The kind of MC/DC to give with the lines.
    pub conditions: Option<&'static Criterion>,
    /// The place and the words of each link.
    pub steps: bool,
}

pub fn build(
    project: &Project,
    config: &Config,
    recording: &Recording,
    request: &Request,
) -> Result<Report, Diagnostic> {
    let (mut tests, mut problems) = intent::gather(project, config, recording);
    let is_kept = |suite: Suite, name: &str| {
        suite.is_selected(&project.workspace)
            && request.filter.is_none_or(|part| name.contains(part))
    };
    if let Some(part) =
        request.filter.filter(|_| !tests.iter().any(|it| is_kept(it.suite, &it.name)))
    {
        let guess = likeliest(part, tests.iter().map(|it| last_part(&it.name)));
        let error = Diagnostic::error(format!("no recorded test has `{part}` in its name"));
        return Err(error.suggest(guess));
    }
    tests.retain(|test| is_kept(test.suite, &test.name));
    let interest = interest(project, recording, request, &tests);

    let scoper = Scoper { project, config, recording, changes: request.changes.map(|it| it.1) };
    let scope = match &request.functions[..] {
        [] => scoper.packages(),
        chosen => scoper.functions(chosen.iter().copied()),
    };
    let mut rules = Rules::new(project, config, request.followed, |it| {
        !recording.compiled.has(it.code.name_id)
    });
    rules.proofs = Some(request.proofs);
    problems.extend(request.followed.into_iter().flat_map(|it| it.problems.clone()));
    let names = recording.owners.rows().iter().map(|owner| owner.test.as_deref()).collect();
    let context = Context { recording, rules: &rules, request, interest: &interest, tests: &names };
    let measured = scope.measured.par_iter().map(|&it| function::measure(context, it));
    let mut measured: Vec<Measured> = measured.collect();
    let callers: HashSet<OwnerId> =
        measured.iter().flat_map(|it| it.report.callers.iter().copied()).collect();
    tests.retain(|test| {
        test.owners.iter().any(|it| callers.contains(it)) || is_about(project, request, test)
    });
    let tests = judge_all(project, recording, request, tests, &mut measured, &mut problems);

    problems.extend(rules.problems.iter().cloned());
    problems.extend(measured.iter_mut().flat_map(|it| it.problems.drain(..)));
    problems.dedup_by(|a, b| a.render() == b.render());
    problems.extend(idle_filters(project, config));
    problems.extend(recording.warnings.iter().cloned());
    let changed = measured.iter().filter(|it| it.report.changed).count();
    let unreadable = measured.iter().map(|it| it.unreadable_calls).sum();
    problems.extend(warnings(project, recording, changed, unreadable, is_kept));
    let lines = scope.measured.iter().zip(&mut measured);
    let lines =
        lines::by_file(project, lines.filter_map(|(it, own)| Some((it.0, own.lines.take()?))));
    let mut verdicts = BTreeMap::new();
    tests.iter().for_each(|test| *verdicts.entry(test.verdict).or_default() += 1);
    let stray_calls = measured.iter().map(|it| it.stray_calls).sum();
    let functions: Vec<FunctionReport> = measured.into_iter().map(|it| it.report).collect();
    let outermost = scope
        .measured
        .iter()
        .zip(&functions)
        .filter(|it| it.0.0.code.kind == FunctionKind::Function);
    let summary = Summary {
        criteria: sum(request, &functions),
        verdicts,
        measured_lines: outermost.map(|(_, it)| it.end_line - it.place.line() + 1).sum(),
        unmeasured_lines: scope.unmeasured.iter().map(|it| it.lines).sum(),
        untraced_functions: scope.untraced,
        excluded_functions: scope.excluded,
        stray_calls,
    };
    let pairs: Vec<_> = scope.measured.iter().map(|it| it.0).zip(&functions).collect();
    let missed_thresholds =
        config.thresholds.iter().flat_map(|it| thresholds::check(it, &pairs)).collect();
    let files = functions.chunk_by(|a, b| a.place.text.name == b.place.text.name);
    let files = files.map(|all| FileReport {
        file: all[0].place.text.name.clone(),
        criteria: sum(request, all),
    });
    let files = files.collect();
    Ok(Report {
        schema: SCHEMA,
        diff: request.changes.map(|it| it.0.to_owned()),
        summary,
        files,
        functions,
        unmeasured: scope.unmeasured,
        tests,
        missed_thresholds,

        problems,
        lines,
    })
}

fn interest(
    project: &Project,
    recording: &Recording,
    request: &Request,
    tests: &[Test],
) -> Table<OwnerId, Interest> {
    let owners = recording.owners.rows().iter().map(|owner| {
        let counts = owner.test.is_none() && owner.is_current() && request.filter.is_none();
        if counts && owner.suite.is_selected(&project.workspace) {
            Interest::Coverage
        } else {
            Interest::None
        }
    });
    let mut interest: Table<OwnerId, Interest> = owners.collect();
    for test in tests {
        for &owner in &test.owners {
            interest[owner] =
                if wants_paths(request, test) { Interest::Paths } else { Interest::Coverage };
        }
    }
    interest
}

fn wants_paths(request: &Request, test: &Test) -> bool {
    request.filter.is_some() || !test.intents.is_empty()
}

/// Whether a test belongs in the report even if it called nothing in it.
fn is_about(project: &Project, request: &Request, test: &Test) -> bool {
    let mut stated = test.intents.iter().flatten();
    match &request.functions[..] {
        [] => project.workspace.packages[test.suite.package(&project.workspace)].selected,
        chosen => {
            stated.any(|stated| chosen.iter().any(|function| function.id == stated.function.id))
        }
    }
}

fn judge_all(
    project: &Project,
    recording: &Recording,
    request: &Request,
    tests: Vec<Test>,
    measured: &mut [Measured],
    problems: &mut Vec<Diagnostic>,
) -> Vec<TestReport> {
    let mut paths = HashMap::<OwnerId, Vec<PathReport>>::new();
    for (owner, path) in measured.iter_mut().flat_map(|it| it.paths.drain(..)) {
        paths.entry(owner).or_default().push(path);
    }
    let mut standings = accepted::compare(project, recording, request.accepted, &request.functions);
    let worst = |test: &Test| {
        test.owners.iter().filter_map(|it| standings.remove(it)).reduce(accepted::Standing::and)
    };
    let standings: Vec<_> = tests.iter().map(worst).collect();
    let judgements =
        tests.par_iter().zip(standings).map(|(test, it)| intent::judge(recording, test, it));
    let judgements: Vec<_> = judgements.collect();
    let reports = tests.into_iter().zip(judgements).map(|(test, judgement)| {
        problems.extend(judgement.errors);
        let own = test.owners.iter().filter_map(|owner| paths.remove(owner)).flatten().collect();
        let SuiteName { package, target } = test.suite.name(&project.workspace);
        let followed = request.followed.into_iter().flat_map(|it| &it.findings);
        let followed = followed.filter(|it| it.0 == test.name).map(|it| it.1.clone());
        let findings = judgement.findings.into_iter().chain(followed).collect();
        TestReport {
            paths: wants_paths(request, &test).then_some(own),
            name: test.name,
            package,
            target,
            place: test.place,
            outcome: test.outcome,
            verdict: judgement.verdict,
            reason: judgement.doubt,
            findings,
            comparisons: judgement.comparisons,
            owners: test.owners,
        }
    });
    reports.collect()
}

fn sum(request: &Request, functions: &[FunctionReport]) -> ByCriterion<Figures> {
    let sums = request.criteria.iter().enumerate().map(|(index, criterion)| {
        let mut figures = Figures::default();
        functions.iter().for_each(|function| figures.add(&function.criteria.0[index].1.count));
        (criterion.name, figures)
    });
    ByCriterion(sums.collect())
}

fn idle_filters(project: &Project, config: &Config) -> Vec<Diagnostic> {
    let exclusions =
        config.exclusions.iter().map(|it| (it, Diagnostic::warning("this excludes nothing")));
    // A threshold on nothing would pass whatever the tests did.
    let thresholds = config
        .thresholds
        .iter()
        .flat_map(|it| &it.filters)
        .map(|it| (it, Diagnostic::error("this threshold is for nothing")));
    let idle = exclusions.chain(thresholds).filter(|(filter, _)| filter.is_idle(project));
    idle.map(|(filter, problem)| problem.at(filter.place.clone(), "")).collect()
}

/// What the figures lack because the records are old or cut short. `changed` counts the functions
/// that were edited after the run, and `unreadable` the calls that fit no path.
fn warnings(
    project: &Project,
    recording: &Recording,
    changed: usize,
    unreadable: u64,
    is_kept: impl Fn(Suite, &str) -> bool,
) -> Vec<Diagnostic> {
    let owners = recording
        .owners
        .rows()
        .iter()
        .filter(|it| it.test.as_ref().is_some_and(|name| is_kept(it.suite, name)));
    let outdated =
        owners.filter(|it| it.evidence == Evidence::Outdated).count() + recording.forgotten;
    let incomplete = recording.runs.rows().iter().filter(|run| run.incomplete).count();
    let mut warnings = Vec::new();
    let mut warn =
        |message: String, help: &str| warnings.push(Diagnostic::warning(message).help(help));
    let edited = [(changed, "function"), (outdated, "test")].into_iter().filter(|it| it.0 > 0);
    let edited: Vec<String> = edited.map(|(number, noun)| count(number, noun)).collect();
    if !edited.is_empty() {
        warn(
            format!(
                "the records of {} are older than the code, and do not count",
                edited.join(" and ")
            ),
            "run the tests again",
        );
    } else {
        // A constant or a type that has changed leaves every function's tokens as they were.
        let workspace = &project.workspace;
        let is_shown = |suite: Suite| {
            suite.is_selected(workspace) && workspace.packages[suite.package(workspace)].selected
        };
        let files: BTreeSet<&String> =
            recording.edited.iter().filter(|it| is_shown(it.0)).map(|it| &it.1).collect();
        if let Some(first) = files.first() {
            let others =
                (files.len() > 1).then(|| format!(" and {}", count(files.len() - 1, "other file")));
            warn(
                format!(
                    "some tests ran before the last edit to {first}{}",
                    others.unwrap_or_default()
                ),
                "their records still count; run them again if the edit could change their paths",
            );
        }
    }
    if unreadable > 0 {
        warn(
            format!("{} could not be read, and do not count", count(unreadable, "recorded call")),
            "run the tests again",
        );
    }
    if incomplete > 0 {
        warn(
            format!(
                "calls are missing from {}, so coverage may be higher than shown",
                count(incomplete, "run")
            ),
            "run the tests again",
        );
    }
    warnings
}
