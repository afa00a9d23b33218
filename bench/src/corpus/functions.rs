//! Checks that a report has every function that the compiler built.

use super::compiler::{self, Body};
use super::report::{Function, Report};
use super::workspace::Workspace;
use anyhow::Result;

/// Those that are neither measured nor listed as unmeasured.
pub fn missing(workspace: &Workspace, package: &str, report: &Report) -> Result<Vec<String>> {
    let mut missing = Vec::new();
    for body in compiler::bodies(workspace, package)? {
        let text = std::fs::read_to_string(workspace.root.join(&body.file))?;
        let is_measured = report.functions.iter().any(|function| is_same(function, &body, &text));
        if !is_measured && !report.lists_as_unmeasured(&body.file, body.start.line) {
            missing.push(format!("{}:{} is not in the report", body.file, body.start.line));
        }
    }
    Ok(missing)
}

fn is_same(function: &Function, body: &Body, text: &str) -> bool {
    let is_closure = function.name.ends_with('}');
    let is_async = || text.lines().nth(function.line - 1).is_some_and(|it| it.contains("async "));
    function.file == body.file
        && (function.line..=function.end_line).contains(&body.start.line)
        && (is_closure == body.is_closure || (body.is_closure && is_async()))
}
