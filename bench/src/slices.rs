//! `cfgmark slice`: how much dynamic slices leave out, whether they lie within static ones, and
//! what a long test costs.

use crate::Target;
use crate::corpus::crates;
use crate::corpus::workspace::Workspace;
use crate::peers::tools::build_cfgmark;
use crate::project::{checkout, output};
use crate::table::Table;
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

const LONG_TEST: &str = include_str!("slices/long_test.rs");

#[derive(clap::Args)]
pub struct Options {
    /// The crates of the corpus to slice the tests of
    #[arg(default_values = ["strsim", "semver", "roxmltree", "csv-core"])]
    names: Vec<String>,
    /// How many tests to take from each, at even steps through their names
    #[arg(long, default_value = "25")]
    tests: usize,
    /// Measure this program, and not a release build of the checkout
    #[arg(long, value_name = "PATH")]
    cfgmark: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<Vec<Target>> {
    let cfgmark = &match &options.cfgmark {
        Some(path) => std::path::absolute(path)?,
        None => build_cfgmark()?,
    };
    let headings = [
        "Crate",
        "Tests sliced",
        "All assertions",
        "One assertion",
        "Within the static slice",
        "Slowest static",
    ];
    let (mut table, mut all) = (Table::new(&headings), Vec::new());
    for name in &options.names {
        let subject = crates::ALL.iter().find(|it| it.name == name);
        let subject = subject.with_context(|| format!("the corpus has no `{name}`"))?;
        let workspace = Workspace::fetch(subject, &checkout().join("target/corpus"))?;
        let (figures, shares) = sample(cfgmark, &workspace, options.tests)?;
        table.row(name, figures);
        all.extend(shares);
    }
    println!("{table}");
    let share = median(&mut all)?;
    let claim =
        format!("the median dynamic slice has {share:.0}% of the statements that ran (at most 50)");
    Ok([Target { claim, met: share <= 50.0 }].into_iter().chain(long_test(cfgmark)?).collect())
}

/// A row of the table, and the share of the slice from one assertion of each test, in percent.
fn sample(cfgmark: &Path, workspace: &Workspace, most: usize) -> Result<([String; 5], Vec<f64>)> {
    let listing =
        output(workspace.command(env!("CARGO")).args(["test", "--tests", "--", "--list"]))?;
    let names = BTreeSet::from_iter(listing.lines().filter_map(|it| it.strip_suffix(": test")));
    let slice = |arguments: &[&str]| -> Result<Value> {
        let mut command = workspace.command(cfgmark);
        Ok(serde_json::from_str(&output(
            command.args(["slice", "--format=json"]).args(arguments),
        )?)?)
    };
    let lines = |slice: &Value| -> BTreeSet<String> {
        let all = slice["lines"].as_array().into_iter().flatten();
        all.map(|it| format!("{}:{}", it["file"].as_str().unwrap_or_default(), it["line"]))
            .collect()
    };
    let (mut shares, mut within, mut compared, mut slowest) = (Vec::new(), 0, 0, 0.0_f64);
    let share = |slice: &Value| -> Result<f64> {
        let count = |key| slice["statements"][key].as_f64().context("a count is missing");
        Ok(100.0 * count("in_slice")? / count("ran")?)
    };
    let mut of_all = Vec::new();
    let tests = Vec::from_iter(names.iter().step_by(names.len().div_ceil(most.max(1)).max(1)));
    for test in &tests {
        let dynamic = match slice(&[test]) {
            Ok(it) => it,
            Err(error) => {
                let error = error.to_string();
                eprintln!(
                    "{test}: {}",
                    error.lines().rfind(|it| it.starts_with("error")).unwrap_or(&error)
                );
                continue;
            }
        };
        of_all.push(share(&dynamic)?);

        let first = &dynamic["functions"][0];
        let mut rows = first["rows"].as_array().into_iter().flatten();
        let Some(start) = rows.find(|it| it["role"] == "start") else { continue };
        let at = format!("--at={}:{}", first["file"].as_str().unwrap_or_default(), start["line"]);
        let dynamic = slice(&[test, &at])?;
        shares.push(share(&dynamic)?);
        let (dynamic, began) = (lines(&dynamic), Instant::now());
        let possible = lines(&slice(&[&at])?);
        slowest = slowest.max(began.elapsed().as_secs_f64());
        let outside = Vec::from_iter(dynamic.difference(&possible));
        (within, compared) = (within + usize::from(outside.is_empty()), compared + 1);
        if !outside.is_empty() {
            eprintln!("{test} {at}: the static slice lacks {outside:?}");
        }
    }
    let figures = [
        format!("{} of {}", of_all.len(), tests.len()),
        format!("{:.0}%", median(&mut of_all)?),
        format!("{:.0}%", median(&mut shares)?),
        format!("{within} of {compared}"),
        format!("{slowest:.2} s"),
    ];
    Ok((figures, shares))
}

fn median(values: &mut [f64]) -> Result<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().context("no test could be sliced")
}

/// Each figure is for the whole command, with the run of the test, once that has been built.
fn long_test(cfgmark: &Path) -> Result<[Target; 2]> {
    let directory = tempfile::TempDir::with_prefix("cfgmark-bench-")?;
    let manifest =
        "[package]\nname = 'long'\nedition = '2021'\n[lib]\npath = 'lib.rs'\n[workspace]\n";
    std::fs::write(directory.path().join("Cargo.toml"), manifest)?;
    std::fs::write(directory.path().join("lib.rs"), LONG_TEST)?;
    let workspace = Workspace { root: directory.path().to_owned() };
    let story = output(workspace.command(cfgmark).args(["trace", "sorts", "--format=json"]))?;
    let steps = serde_json::from_str::<Value>(&story)?["length"].as_u64().unwrap_or(0);
    ensure!(steps >= 10_000_000, "the test has only {steps} steps");

    let mut table = Table::new(&[&format!("{steps} steps"), "Time", "Peak memory"]);
    let (mut time, mut memory) = (0.0_f64, 0.0_f64);
    for flag in ["--kind=dynamic", "--kind=relevant", "--phases", "--format=html"] {
        let (seconds, megabytes) = cost(workspace.command(cfgmark).args(["slice", "sorts", flag]))?;
        table.row(&format!("`{flag}`"), [format!("{seconds:.1} s"), format!("{megabytes:.0} MB")]);
        (time, memory) = (time.max(seconds), memory.max(megabytes));
    }
    println!("{table}");
    Ok([(time, "s", 10.0), (memory, "MB", 1000.0)].map(|(figure, unit, most)| Target {
        claim: format!("a slice of {steps} steps takes {figure:.1} {unit} at worst (under {most})"),
        met: figure < most,
    }))
}

/// The wall time, and the peak memory of the command or of any process that it started.
fn cost(command: &mut Command) -> Result<(f64, f64)> {
    let (began, mut status) = (Instant::now(), 0);
    let id = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.id() as libc::pid_t;
    // SAFETY: `rusage` holds only integers, so zeros are a valid one. The call only fills it and
    // `status`, and nothing else waits for this child.
    let (waited, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(id, &mut status, 0, &mut usage), usage)
    };
    ensure!(waited == id && status == 0, "{command:?} failed");
    Ok((began.elapsed().as_secs_f64(), usage.ru_maxrss as f64 * 1024.0 / 1e6))
}
