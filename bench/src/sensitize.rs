//! `cfgmark sensitize` on every function of some published crates, with their tests removed.

use crate::Target;
use crate::corpus::crates;
use crate::peers::tools::build_cfgmark;
use crate::project::{Project, download};
use crate::table::Table;
use anyhow::{Context, Result};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use walkdir::WalkDir;

/// With the build, this keeps a function within ten seconds.
const SEARCH_SECONDS: &str = "7";

#[derive(clap::Args)]
pub struct Options {
    /// The crates of the corpus
    #[arg(default_values = ["strsim", "semver", "csv-core"])]
    names: Vec<String>,
    /// Measure this program, and not a release build of the checkout
    #[arg(long, value_name = "PATH")]
    cfgmark: Option<PathBuf>,
}

/// Branches are counted only in the functions whose inputs can be built.
#[derive(Default)]
struct Tally {
    functions: usize,
    built: usize,
    branches: usize,
    solved: usize,
    refuted: usize,
    random: usize,
    seconds: Vec<f64>,
}

pub fn run(options: &Options) -> Result<Vec<Target>> {
    let cfgmark =
        options.cfgmark.as_ref().map_or_else(build_cfgmark, |it| Ok(std::path::absolute(it)?))?;
    let mut table = Table::new(&[
        "Crate",
        "Functions",
        "With inputs",
        "Their branches",
        "Solved",
        "Refuted",
        "Both",
        "Random",
        "Median s",
        "Most s",
    ]);
    let mut targets = Vec::new();
    for krate in crates::ALL.iter().filter(|it| it.is_among(&options.names)) {
        let mut it =
            measure(&cfgmark, &without_tests(&download(krate.name, krate.members[0].1)?)?)?;
        it.seconds.sort_by(f64::total_cmp);
        let (settled, slowest) =
            (it.solved + it.refuted, it.seconds.last().copied().unwrap_or_default());
        let share =
            |part: usize, whole: usize| format!("{:.0}%", 100.0 * part as f64 / whole as f64);
        let counts =
            [it.functions.to_string(), format!("{} ({})", it.built, share(it.built, it.functions))];
        let branches = [it.branches, it.solved, it.refuted].map(|it| it.to_string());
        let shares = [settled, it.random].map(|part| share(part, it.branches));
        let times = [it.seconds.get(it.seconds.len() / 2).copied().unwrap_or_default(), slowest]
            .map(|it| format!("{it:.1}"));
        table.row(krate.name, counts.into_iter().chain(branches).chain(shares).chain(times));
        targets.extend(
            [
                ("90% of the branches are covered or refuted", settled * 10 >= it.branches * 9),
                ("that is more than random inputs cover", settled > it.random),
                ("no function takes more than 10 s", slowest <= 10.0),
            ]
            .map(|(claim, met)| Target { claim: format!("on {}, {claim}", krate.name), met }),
        );
    }
    println!("{table}");
    Ok(targets)
}

/// Their literals would be guesses at inputs. Each file of these crates has its tests at its end.
fn without_tests(source: &Path) -> Result<Project> {
    let project = Project::copy(source)?;
    for entry in WalkDir::new(project.root().join("src")) {
        let path = entry?.into_path();
        if path.is_file() {
            let text = fs::read_to_string(&path)?;
            fs::write(&path, text.split("\n#[cfg(test)]\nmod test").next().unwrap_or_default())?;
        }
    }
    let manifest = project.root().join("Cargo.toml");
    let mut settings: toml::Table = fs::read_to_string(&manifest)?.parse()?;
    settings.retain(|key, _| !["dev-dependencies", "test", "bench"].contains(&key));
    fs::write(manifest, settings.to_string() + "\n[workspace]\n")?;
    for directory in
        ["tests", "benches"].map(|it| project.root().join(it)).iter().filter(|it| it.exists())
    {
        fs::remove_dir_all(directory)?;
    }
    Ok(project)
}

fn measure(cfgmark: &Path, project: &Project) -> Result<Tally> {
    let json = |arguments: &[&str]| -> Result<(Value, f64)> {
        let (mut command, began) = (Command::new(cfgmark), Instant::now());
        command
            .args(arguments)
            .arg("--format=json")
            .current_dir(project.root())
            .env("CARGO_TARGET_DIR", project.target());
        let output = command.output()?;
        let value = serde_json::from_slice(&output.stdout)
            .with_context(|| format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)))?;
        Ok((value, began.elapsed().as_secs_f64()))
    };
    let number = |found: &Value, result: &str| {
        found["obligations"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|it| it["result"] == result)
            .count()
    };
    let (report, mut tally) = (json(&["test", "--lib"])?.0, Tally::default());
    let names =
        report["functions"].as_array().into_iter().flatten().filter_map(|it| it["name"].as_str());
    for (at, name) in names.filter(|it| !it.ends_with('}')).enumerate() {
        if at == 0 {
            // The first run also builds the recorder and the crate's dependencies.
            json(&["sensitize", name, "--timeout=0.01"])?;
        }
        let (found, seconds) = json(&["sensitize", name, "--timeout", SEARCH_SECONDS])?;
        tally.functions += 1;
        if let Some(reason) = found["untried"].as_str() {
            eprintln!("{name}: {reason}");
            continue;
        }
        // Random inputs get as long for their search as the whole command took.
        let random = number(
            &json(&["sensitize", name, "--solver=none", &format!("--timeout={seconds}")])?.0,
            "solved",
        );
        let [solved, refuted, unknown] =
            ["solved", "infeasible", "unknown"].map(|it| number(&found, it));
        eprintln!(
            "{name}: {solved} solved, {refuted} refuted, {unknown} unknown, {random} at random, {seconds:.1} s"
        );
        tally.built += 1;
        tally.branches += solved + refuted + unknown;
        (tally.solved, tally.refuted, tally.random) =
            (tally.solved + solved, tally.refuted + refuted, tally.random + random);
        tally.seconds.push(seconds);
    }
    Ok(tally)
}
