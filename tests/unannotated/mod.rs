//! `cfgmark test`, on workspaces that know nothing of cfgmark.

mod builds;
mod credit;
mod later_runs;
mod mishaps;
mod shards;

use crate::support::{Project, Report};

const SIDE: &str = "pub fn side(left: bool) -> i32 {\n    if left { -1 } else { 1 }\n}\n";
const LEFT: &str = "a a' b b' d d'";
const RIGHT: &str = "a a' c c' d d'";

/// A library with `side` in it, and then `code`.
fn project(code: &str) -> Project {
    Project::library("2021", &format!("{SIDE}{code}"))
}

/// The report of `cfgmark test`, with every test's paths.
#[track_caller]
fn traced(project: &Project, arguments: &[&str], status: i32) -> Report {
    let arguments = [&["test", "--format=json", "--filter="], arguments].concat();
    Report(project.cfgmark(&arguments).exits_with(status).json())
}

fn has_nextest(project: &Project) -> bool {
    let found = project.cargo(&["nextest", "--version"]).status == Some(0);
    assert!(found || std::env::var_os("CI").is_none(), "CI must have cargo-nextest");
    found
}
