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
    /// Leave out the time and the memory of a long test
    #[arg(long)]
    sizes_only: bool,
    /// Measure this program, and not a release build of the checkout
    #[arg(long, value_name = "PATH")]
    cfgmark: Option<PathBuf>,
}

const SHARES: usize = 5;
const ONE_ASSERTION: usize = 1;

/// What came of one test.
struct Sliced {
    /// In percent, and in the order of the table's columns.
    shares: [f64; SHARES],
    is_within_static: bool,
}

pub fn run(options: &Options) -> Result<Vec<Target>> {
    let cfgmark = &match &options.cfgmark {
        Some(path) => std::path::absolute(path)?,
        None => build_cfgmark()?,
    };
    let headings = [
        "Crate",
        "Tests",
        "All assertions",
        "One assertion",
        "No choices",
        "Short of untraced code",
        "By times run",
        "Within the static slice",
    ];
    let (mut table, mut all) = (Table::new(&headings), Vec::new());
    for name in &options.names {
        let subject = crates::ALL.iter().find(|it| it.name == name);
        let subject = subject.with_context(|| format!("the corpus has no `{name}`"))?;
        let workspace = Workspace::fetch(subject, &checkout().join("target/corpus"))?;
        let sliced = sample(cfgmark, &workspace, options.tests)?;
        table.row(name, figures(&sliced)?);
        all.extend(sliced);
    }
    table.row("All", figures(&all)?);
    println!("{table}");
    let share = median(all.iter().map(|it| it.shares[ONE_ASSERTION]))?;
    let within = all.iter().filter(|it| it.is_within_static).count();
    let mut targets = vec![
        Target {
            claim: format!(
                "the median dynamic slice has {share:.0}% of the statements that ran (at most 50)"
            ),
            met: share <= 50.0,
        },
        Target {
            claim: format!("{within} of {} lie within the static slice (all)", all.len()),
            met: within == all.len(),
        },
    ];
    if !options.sizes_only {
        targets.extend(long_test(cfgmark)?);
    }
    Ok(targets)
}

fn figures(sliced: &[Sliced]) -> Result<Vec<String>> {
    let mut figures = vec![sliced.len().to_string()];
    for column in 0..SHARES {
        figures.push(format!("{:.0}%", median(sliced.iter().map(|it| it.shares[column]))?));
    }
    figures.push(sliced.iter().filter(|it| it.is_within_static).count().to_string());
    Ok(figures)
}

/// A test that cannot be sliced, as when it has no assertion, is named and left out.
fn sample(cfgmark: &Path, workspace: &Workspace, most: usize) -> Result<Vec<Sliced>> {
    let listing =
        output(workspace.command(env!("CARGO")).args(["test", "--tests", "--", "--list"]))?;
    let names = BTreeSet::from_iter(listing.lines().filter_map(|it| it.strip_suffix(": test")));
    let slice = |arguments: &[&str]| -> Result<Value> {
        let mut command = workspace.command(cfgmark);
        Ok(serde_json::from_str(&output(
            command.args(["slice", "--format=json"]).args(arguments),
        )?)?)
    };
    let mut sliced = Vec::new();
    for test in names.iter().step_by(names.len().div_ceil(most.max(1)).max(1)) {
        let whole = match slice(&[test]) {
            Ok(it) => it,
            Err(error) => {
                let error = error.to_string();
                let reason = error.lines().rfind(|it| it.starts_with("error"));
                eprintln!("{test}: {}", reason.unwrap_or(&error));
                continue;
            }
        };
        let first = &whole["functions"][0];
        let mut rows = first["rows"].as_array().into_iter().flatten();
        let start = rows.find(|it| it["role"] == "start").context("a slice has no start")?;
        let at = format!("--at={}:{}", first["file"].as_str().unwrap_or_default(), start["line"]);
        let one = slice(&[test, &at, "--counts"])?;
        let outside = &lines(&one) - &lines(&slice(&[&at])?);
        if !outside.is_empty() {
            eprintln!("{test} {at}: the static slice lacks {outside:?}");
        }
        let shares = [
            share(&whole, "in_slice", "ran")?,
            share(&one, "in_slice", "ran")?,
            share(&one, "by_values", "ran")?,
            share(&one, "short_of_untraced", "ran")?,
            share(&one, "times_in_slice", "times_ran")?,
        ];
        sliced.push(Sliced { shares, is_within_static: outside.is_empty() });
    }
    Ok(sliced)
}

fn lines(slice: &Value) -> BTreeSet<String> {
    let all = slice["lines"].as_array().into_iter().flatten();
    all.map(|it| format!("{}:{}", it["file"].as_str().unwrap_or_default(), it["line"])).collect()
}

fn share(slice: &Value, part: &str, whole: &str) -> Result<f64> {
    let count = |key| slice["statements"][key].as_f64().context("a count is missing");
    Ok(100.0 * count(part)? / count(whole)?)
}

/// Of an even number, the greater of the two in the middle.
fn median(values: impl Iterator<Item = f64>) -> Result<f64> {
    let mut values = Vec::from_iter(values);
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
