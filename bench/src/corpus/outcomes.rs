//! Checks that each test has the same name and outcome with tracing as without.

use super::report::Report;
use super::workspace::Workspace;
use anyhow::{Result, ensure};
use std::collections::BTreeMap;

pub fn differences(workspace: &Workspace, report: &Report) -> Result<Vec<String>> {
    let plain = workspace.baseline("tests.txt", || {
        let mut command = workspace.command(env!("CARGO"));
        let done = command.args(["test", "--workspace", "--no-fail-fast"]).output()?;
        let [stdout, stderr] = [&done.stdout, &done.stderr].map(|it| String::from_utf8_lossy(it));
        ensure!(stdout.contains("test result: "), "`cargo test` ran nothing:\n{stderr}");
        Ok(stdout.into_owned())
    })?;
    // Two test binaries may each have a test of one name.
    let mut times = BTreeMap::<(&str, &str), [usize; 2]>::new();
    for result in plain.lines().filter_map(result) {
        times.entry(result).or_default()[0] += 1;
    }
    for test in &report.tests {
        times.entry((&test.name, &test.outcome)).or_default()[1] += 1;
    }
    let unequal = times.into_iter().filter(|(_, [plain, traced])| plain != traced);
    let described = unequal.map(|((name, outcome), [plain, traced])| {
        format!("`{name}` {outcome}: {plain} in `cargo test`, and {traced} in the report")
    });
    Ok(described.collect())
}

/// The name and outcome in one line of the harness's output.
fn result(line: &str) -> Option<(&str, &str)> {
    let (name, result) = line.strip_prefix("test ")?.split_once(" ... ")?;
    let modes = [" - should panic", " - compile", " - compile fail"];
    let name = modes.iter().find_map(|mode| name.strip_suffix(mode)).unwrap_or(name);
    let outcome = match result.split(',').next()? {
        "ok" => "passed",
        "FAILED" => "failed",
        "ignored" => "ignored",
        _ => return None,
    };
    Some((name, outcome))
}
