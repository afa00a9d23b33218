//! The formats that other tools read, `--diff`, and `who`.

mod diff;
mod lines;
mod odd_text;
mod readers;
mod schema;
mod terminal;
mod totals;

use crate::support::{Output, Project};
use serde_json::Value;
use std::collections::BTreeMap;

/// Each goes to a file with the format's name.
const EVERY_FORMAT: [&str; 6] = [
    "--also=json=out/json",
    "--also=lcov=out/lcov",
    "--also=cobertura=out/cobertura",
    "--also=sarif=out/sarif",
    "--also=junit=out/junit",
    "--also=markdown=out/markdown",
];

fn in_every_format(project: &Project, arguments: &[&str]) -> Output {
    project.cfgmark(&[arguments, &EVERY_FORMAT].concat())
}

fn in_github_actions(project: &Project, arguments: &[&str]) -> Output {
    let mut command = project.command(env!("CARGO_BIN_EXE_cfgmark"));
    Output::of(command.args(arguments).env("GITHUB_ACTIONS", "true"))
}

fn json(project: &Project, file: &str) -> Value {
    serde_json::from_str(&project.read(file)).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

/// Covered and total, over the whole report.
fn figures(report: &Value, criterion: &str) -> [u64; 2] {
    ["covered", "total"].map(|key| report["summary"]["criteria"][criterion][key].as_u64().unwrap())
}

/// What follows the colon in each lcov record of one kind.
fn records<'a>(lcov: &'a str, kind: &str) -> Vec<&'a str> {
    lcov.lines().filter_map(|line| line.strip_prefix(kind)?.strip_prefix(':')).collect()
}

/// The count of each line, in the lcov of one file.
fn hits(lcov: &str) -> BTreeMap<usize, u64> {
    let pairs = records(lcov, "DA").into_iter().map(|it| it.split_once(',').unwrap());
    pairs.map(|(line, count)| (line.parse().unwrap(), count.parse().unwrap())).collect()
}
