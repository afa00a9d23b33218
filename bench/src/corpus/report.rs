//! Runs `cfgmark test`, and reads the parts of its JSON that the checks need.

use super::workspace::Workspace;
use crate::project::output;
use anyhow::{Context, Result};
use serde::Deserialize;
use std::path::Path;

#[derive(Deserialize)]
pub struct Report {
    pub summary: Summary,
    pub functions: Vec<Function>,
    pub unmeasured: Vec<Unmeasured>,
    pub tests: Vec<Test>,
    pub problems: Vec<Problem>,
}

#[derive(Deserialize)]
pub struct Summary {
    pub measured_lines: usize,
    pub unmeasured_lines: usize,
}

#[derive(Deserialize)]
pub struct Function {
    pub name: String,
    pub file: String,
    pub line: usize,
    pub end_line: usize,
    pub calls: u64,
    pub conditions: Vec<Condition>,
    pub broken: Vec<Broken>,
}

#[derive(Deserialize)]
pub struct Broken {
    pub cause: String,
    pub calls: u64,
}

#[derive(Deserialize)]
pub struct Condition {
    pub line: usize,
    pub column: usize,
    pub text: String,
    #[serde(rename = "true")]
    pub when_true: u64,
    #[serde(rename = "false")]
    pub when_false: u64,
}

#[derive(Deserialize)]
pub struct Unmeasured {
    pub name: String,
    pub file: String,
    pub line: usize,
    pub lines: usize,
    pub reason: String,
}

#[derive(Deserialize)]
pub struct Test {
    pub name: String,
    pub outcome: String,
}

#[derive(Deserialize)]
pub struct Problem {
    /// Only what is said of the code itself has one, as an anomaly does.
    pub code: Option<String>,
    pub message: String,
}

impl Report {
    /// The report on one run alone. It is also left in the target directory, for people to read.
    pub fn of(workspace: &Workspace, cfgmark: &Path, flags: &[&str]) -> Result<Report> {
        output(workspace.command(cfgmark).arg("clean"))?;
        let mut command = workspace.command(cfgmark);
        // Its status tells of failed tests too, and those may fail with no tracing as well.
        let done = command
            .args(["test", "--workspace", "--format=json", "--criterion=all"])
            .args(flags)
            .output()?;
        let name = format!("target/report{}.json", flags.first().unwrap_or(&""));
        std::fs::write(workspace.root.join(name), &done.stdout)?;
        serde_json::from_slice(&done.stdout).with_context(|| {
            format!("`cfgmark test` gave no report:\n{}", String::from_utf8_lossy(&done.stderr))
        })
    }

    /// The functions whose rewrite did not compile, and the report's own complaints.
    pub fn refusals(&self) -> Vec<String> {
        let refused = self
            .unmeasured
            .iter()
            .filter(|it| it.reason.starts_with("its rewrite does not compile"));
        let refused = refused.map(|it| format!("{}: {}", it.name, it.reason));
        let problems = self.problems.iter().filter(|it| it.code.is_none());
        refused.chain(problems.map(|it| it.message.clone())).collect()
    }

    pub fn lists_as_unmeasured(&self, file: &str, line: usize) -> bool {
        let holds = |it: &Unmeasured| (it.line..it.line + it.lines).contains(&line);
        self.unmeasured.iter().any(|it| it.file == file && holds(it))
    }
}
