//! `cfgmark divert`.

use super::output::annotate;
use super::running::Running;
use super::{Exit, Format, Output, read_project, read_records};
use crate::changes::Changes;
use crate::config::Config;
use crate::diagnostic::{Diagnostic, Severity};
use crate::divert::{self, Job, model::Findings};
use crate::project::Workspace;
use crate::render;
use crate::render::report::{annotations, repository::Repository};
use crate::terminal::{in_github_actions, say};
use anyhow::Result;
use std::time::Instant;

/// Force tests down other links than those they took, and report where none notices
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark divert
  cfgmark divert --function shrink
  cfgmark divert --diff origin/main --shard 1/4

A diverted test runs code on inputs that it was not written for, with your rights to files.")]
pub struct Divert {
    /// Ask only the tests whose names contain this, and give each one's answer
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Divert only this function, and give each test's answer; it can be repeated
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Divert only the choices at lines that have changed since this git revision
    #[arg(long, value_name = "REV")]
    diff: Option<String>,
    /// Do one of N parts of the work, counting from 1
    #[arg(long, value_name = "K/N", default_value = "1/1", value_parser = shard, hide_default_value = true)]
    shard: (u64, u64),
    /// Also divert in modules that hold `unsafe` code, which may then do anything
    #[arg(long)]
    in_unsafe: bool,
    /// Run nothing, and show the verdicts of earlier runs that still hold
    #[arg(long, conflicts_with_all = ["filter", "function", "diff", "shard", "in_unsafe"])]
    kept: bool,
    /// List every diversion, and every place that was not diverted
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    output: Output<Format>,
    /// In GitHub Actions, put no messages beside the code
    #[arg(long, hide_short_help = true)]
    no_annotations: bool,
    #[command(flatten)]
    running: Running,
}

impl Divert {
    pub fn run(self) -> Result<Exit> {
        let findings = if self.kept { self.earlier()? } else { self.divert()? };
        let in_full = self.full || self.filter.is_some() || !self.function.is_empty();
        self.output.emit(|out, format| match format {
            Format::Text => render::divert::text(out, &findings, in_full),
            Format::Json => render::json(out, &findings),
        })?;
        if in_github_actions() && !self.no_annotations {
            let root = Workspace::find(&self.running.selection)?.root;
            let messages = render::divert::messages(&findings, false);
            annotate(|out| annotations::write_messages(out, &messages, &Repository::around(&root)));
        }
        Ok(if findings.problems.iter().any(|it| it.severity == Severity::Error) {
            Exit::NotDone
        } else if findings.unnoticed().any(|it| it.reason.is_none()) {
            Exit::Findings
        } else {
            Exit::Clean
        })
    }

    fn earlier(&self) -> Result<Findings> {
        let project = &read_project(&self.running.selection)?;
        let config = &Config::read(&project.workspace)?;
        let findings = divert::kept(project, config, &read_records(project));
        if let Some(findings) = findings {
            if !findings.diversions.is_empty() || !findings.justified.is_empty() {
                return Ok(findings);
            }
            findings.problems.iter().for_each(|problem| say(problem.render()));
        }
        let error = Diagnostic::error("no verdict is kept that holds for the source as it is now");
        Err(error.help("run `cfgmark divert`").into())
    }

    fn divert(&self) -> Result<Findings> {
        let (project, toolchain) = &self.running.start()?;
        let config = &Config::read(&project.workspace)?;
        let names = project.function_names(|it| !project.is_selected(it.file));
        let functions = self.function.iter().map(|name| Ok(names.pick(name)?[0].value));
        let functions = functions.collect::<Result<Vec<_>, Diagnostic>>()?;
        let changes =
            self.diff.as_ref().map(|it| Changes::since(it, &project.workspace.root)).transpose()?;

        let runner = self.running.runner(project, config, toolchain)?;
        let (progress, began) =
            (&|verb: &str, detail| self.running.progress(verb, detail), Instant::now());
        let mut invocation = self.running.invocation(None);
        // This build is seldom made twice, and the compiler's cache adds up to a third to it.
        invocation.build_flags.push("--config=build.incremental=false".into());
        let recording = &runner.rehearse(&invocation)?;
        let filter = self.filter.as_deref();
        let ran = recording.owners.rows().iter().filter(|it| it.is_current());
        if !ran
            .filter_map(|it| it.test.as_ref())
            .any(|name| name.contains(filter.unwrap_or_default()))
        {
            let what = filter.map(|part| format!(" that has `{part}` in its name"));
            return Err(
                Diagnostic::error(format!("no test ran{}", what.unwrap_or_default())).into()
            );
        }

        let root = &runner.store.diverted();
        let (took, shard, in_unsafe_modules, jobs) =
            (began.elapsed(), self.shard, self.in_unsafe, self.running.jobs());
        let findings = Job {
            project,
            config,
            recording,
            root,
            took,
            filter,
            functions,
            changes,
            shard,
            in_unsafe_modules,
            jobs,
            progress,
        }
        .run()?;
        runner.store.forget_diverted(&runner.lock)?;
        say("");
        Ok(findings)
    }
}

fn shard(text: &str) -> Result<(u64, u64), &'static str> {
    let numbers = text.split_once('/').and_then(|(part, parts)| {
        Some((part.parse::<u64>().ok()?.checked_sub(1)?, parts.parse().ok()?))
    });
    numbers.filter(|(part, parts)| part < parts).ok_or("give K/N with K from 1 to N, as in 1/4")
}
