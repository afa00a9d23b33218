//! The commands that are timed, in an order in which each finds what it needs.

use super::cost::{Cost, measure};
use super::subject::{Names, Subject};
use crate::project::{self, Project};
use anyhow::Result;
use std::fs;
use std::path::Path;

/// The exit statuses of a command that may have findings.
const DONE: &[i32] = &[0, 1];

/// The steps on one subject, and what each has cost.
pub struct Steps<'a> {
    cfgmark: &'a Path,
    subject: &'a Subject,
    pub costs: Vec<(String, Cost)>,
}

/// Steps that belong together.
pub type Group = fn(&mut Steps) -> Result<()>;

impl<'a> Steps<'a> {
    pub fn new(cfgmark: &'a Path, subject: &'a Subject) -> Steps<'a> {
        Steps { cfgmark, subject, costs: Vec::new() }
    }

    /// `line` starts with `cargo`, or else with a command of cfgmark.
    fn run_in(&self, project: &Project, line: &str, statuses: &[i32], proof: &str) -> Result<Cost> {
        let (program, arguments) = match line.strip_prefix("cargo ") {
            Some(arguments) => (Path::new(env!("CARGO")), arguments),
            None => (self.cfgmark, line),
        };
        measure(
            project.command(program).args(arguments.split(' ')),
            project.root(),
            statuses,
            proof,
        )
    }

    fn run(&self, line: &str, proof: &str) -> Result<Cost> {
        self.run_in(&self.subject.project, line, &[0], proof)
    }

    fn keep(&mut self, name: &str, cost: Cost) {
        eprintln!("  {name}: {}", cost.figures().join(" / "));
        self.costs.push((name.to_owned(), cost));
    }

    fn time(&mut self, name: &str, line: &str, proof: &str) -> Result<()> {
        let cost = self.run(line, proof)?;
        self.keep(name, cost);
        Ok(())
    }

    /// For a command that needs no more words than its name has.
    fn time_as_named(&mut self, line: &str, proof: &str) -> Result<()> {
        self.time(&format!("`{line}`"), line, proof)
    }

    fn remove(&self, path: &str) -> Result<()> {
        Ok(fs::remove_dir_all(self.subject.project.root().join(path))?)
    }
}

pub fn cold(steps: &mut Steps) -> Result<()> {
    steps.time("`cargo llvm-cov`, cold", "cargo llvm-cov --workspace --tests", "TOTAL")?;
    steps.time("`test`, cold", "test --workspace --tests", "branch")
}

pub fn edited(steps: &mut Steps) -> Result<()> {
    steps.subject.edit()?;
    steps.time("`cargo llvm-cov`, edited", "cargo llvm-cov --workspace --tests", "TOTAL")?;
    steps.time("`test`, edited", "test --workspace --tests", "Compiling")
}

/// Only cfgmark's, where the peer would take as long as it did cold.
pub fn edited_alone(steps: &mut Steps) -> Result<()> {
    steps.subject.edit()?;
    steps.time("`test`, edited", "test --workspace --tests", "Compiling")
}

pub fn reports(steps: &mut Steps) -> Result<()> {
    steps.time_as_named("cargo llvm-cov report", "TOTAL")?;
    steps.time_as_named("report", "branch")?;
    steps.time_as_named("report -c all", "all-du-paths")?;
    steps.time("`cargo llvm-cov report`, HTML", "cargo llvm-cov report --html", "html")?;
    steps.time("`report`, HTML", "report --format html -o page.html", "")?;
    steps.time("`report`, lcov", "report --format lcov", "end_of_record")?;
    steps.time("`who`", &format!("who {}", steps.subject.place()?), "is run by")
}

/// The commands that need no build.
pub fn source(steps: &mut Steps) -> Result<()> {
    let (function, place) = (steps.subject.names.function, steps.subject.place()?);
    steps.time("`graph`", &format!("graph {function}"), function)?;
    steps.time("`paths`", &format!("paths {function} --predicates"), function)?;
    steps.time("`slice`, static", &format!("slice --at {place}"), "slice")
}

pub fn archive(steps: &mut Steps) -> Result<()> {
    steps.time("`export`", "export all.cfgmark", "Wrote")?;
    steps.time_as_named("clean", "Removed")?;
    steps.time("`merge`", "merge all.cfgmark", "Merged")
}

pub fn accept(steps: &mut Steps) -> Result<()> {
    accept_by(steps, "accept")
}

/// By default each test also runs alone, and the harness goes through all of them at each start.
pub fn accept_at_once(steps: &mut Steps) -> Result<()> {
    accept_by(steps, "accept --runs 1")
}

fn accept_by(steps: &mut Steps, line: &str) -> Result<()> {
    steps.time(&format!("`{line}`"), &format!("{line} --workspace --tests"), "cfgmark.paths")?;
    steps.time("`report`, accepted", "report", "branch")?;
    Ok(fs::remove_file(steps.subject.project.root().join("cfgmark.paths"))?)
}

/// `slice` reuses the build that `trace` makes.
pub fn deep(steps: &mut Steps) -> Result<()> {
    let Names { package, test, .. } = steps.subject.names;
    steps.time("`trace`, cold", &format!("trace -p {package} {test}"), "passed")?;
    steps.time("`slice`", &format!("slice -p {package} {test}"), "slice")
}

/// `locate` reuses what it can of the builds of `divert` and `trace`.
pub fn diverted(steps: &mut Steps) -> Result<()> {
    let (Subject { project, names }, place) = (steps.subject, steps.subject.place()?);
    let Names { package, function, .. } = names;
    let line = format!("divert -p {package} --lib --function {function}");
    steps.keep("`divert`, cold", steps.run_in(project, &line, DONE, "diversion")?);
    let (line, file) = (format!("locate -p {package} --lib"), place.split(':').next());
    let locate = || steps.run_in(project, &line, &[1], file.unwrap_or_default());
    steps.keep("`locate`", steps.subject.with_fault(locate)?);
    Ok(())
}

pub fn sensitize(steps: &mut Steps) -> Result<()> {
    let Names { package, plain, .. } = steps.subject.names;
    let line = format!("sensitize -p {package} {plain} -c prime --timeout 2");
    steps.keep("`sensitize`, cold", steps.run_in(&steps.subject.project, &line, DONE, "solved")?);
    Ok(())
}

/// Builds the tests without and with `#[trace_paths]` on the package's functions, in a copy. The
/// dependencies are built before either, and the attribute's own are timed apart.
pub fn attributes(steps: &mut Steps) -> Result<()> {
    let (project, package) =
        (&Project::copy(steps.subject.project.root())?, steps.subject.names.package);
    let (build, clean) =
        (format!("cargo test --no-run --lib -p {package}"), format!("cargo clean -p {package}"));
    let rebuild = |steps: &Steps| {
        steps.run_in(project, &clean, &[0], "Removed")?;
        steps.run_in(project, &build, &[0], "Compiling")
    };
    steps.run_in(project, &build, &[0], "Finished")?;
    steps.keep("a build of the unit tests", rebuild(steps)?);
    let init = format!("init -p {package}");
    steps.keep("`init`", steps.run_in(project, &init, &[0], "Changed")?);
    project::output(project.command(env!("CARGO")).arg("fetch"))?;
    let runtime = steps.run_in(project, &build, &[0], "Compiling cfgmark-runtime")?;
    project.annotate(steps.subject.source_directory())?;
    steps.keep("the same with `#[trace_paths]`", rebuild(steps)?);
    steps.keep("the first build after `init`", runtime);
    Ok(())
}

/// The commands that read no workspace.
pub fn fixed(steps: &mut Steps) -> Result<()> {
    steps.time_as_named("schema", "$schema")?;
    steps.time_as_named("completions bash", "cfgmark")
}

/// Runs the tests of one name in every module as a shard, and puts the shards together.
pub fn shards(steps: &mut Steps, shards: usize, modules: usize) -> Result<()> {
    for shard in 0..shards {
        let tests: String = (0..modules).map(|it| format!(" m{it}::t{shard}")).collect();
        let (tests, ran) = (format!("-- --exact{tests}"), format!("{modules} passed"));
        steps.run(&format!("cargo llvm-cov --lib --no-report {tests}"), &ran)?;
        steps.run(
            &format!("test --lib --no-report --export shards/{shard}.cfgmark {tests}"),
            &ran,
        )?;
        steps.run("clean", "Removed")?;
    }
    steps.time("`merge`", "merge shards", &format!("{shards} files"))?;
    steps.remove("shards")?;
    steps.time_as_named("cargo llvm-cov report", "TOTAL")?;
    steps.time_as_named("report", "branch")?;
    steps.time_as_named("report -c all", "all-du-paths")?;
    steps.time("`report`, HTML", "report --format html -o page.html", "")
}
