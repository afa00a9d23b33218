//! `cfgmark divert` on published crates: its pace beside cargo-mutants, and its verdicts beside
//! those of the same change made in the source.

mod sample;

use crate::Target;
use crate::peers::tools::build_cfgmark;
use crate::project::{Project, download, output};
use crate::table::Table;
use anyhow::{Context, Result, ensure};
use sample::{Diversion, Kind};
use serde::Deserialize;
use std::ffi::OsStr;
use std::fs;
use std::process::Command;
use std::time::Instant;

/// The name and version of each, and whether it is timed too.
const CRATES: [(&str, &str, bool); 3] =
    [("strsim", "0.11.1", true), ("csv-core", "0.1.13", true), ("roxmltree", "0.21.3", false)];

#[derive(clap::Args)]
pub struct Options {
    /// Make this many of each crate's diversions of each kind in the source, half of them unnoticed
    #[arg(long, default_value_t = 6)]
    sample: usize,
    /// Give cargo-mutants one in this many of its mutants, or none with 0
    #[arg(long, default_value_t = 1)]
    one_in: u32,
}

#[derive(Deserialize)]
struct Findings {
    diversions: Vec<Diversion>,
}

pub fn run(options: &Options) -> Result<Vec<Target>> {
    let cfgmark = build_cfgmark()?;
    let headings =
        ["Crate", "Diversions", "Time", "A minute", "Mutants", "Time", "A minute", "Ratio"];
    let (mut table, mut targets) = (Table::new(&headings), Vec::new());
    for (name, version, is_timed) in CRATES {
        eprintln!("Diverting {name}");
        let project = Project::copy(&download(name, version)?)?;
        output(command(&project, env!("CARGO")).arg("fetch"))?;
        let began = Instant::now();
        let done =
            command(&project, &cfgmark).args(["divert", "--tests", "--format=json"]).output()?;
        let seconds = began.elapsed().as_secs_f64();
        let Findings { diversions } = serde_json::from_slice(&done.stdout)
            .with_context(|| String::from_utf8_lossy(&done.stderr).into_owned())?;
        if is_timed && options.one_in > 0 {
            let both = [(diversions.len() as f64, seconds), mutants(&project, options.one_in)?];
            let [ours, theirs] = both.map(|(verdicts, seconds)| verdicts * 60.0 / seconds);
            let figures =
                both.iter().zip([ours, theirs]).flat_map(|((verdicts, seconds), pace)| {
                    [verdicts.to_string(), format!("{seconds:.1} s"), format!("{pace:.0}")]
                });
            let ratio = ours / theirs;
            table.row(name, figures.chain([format!("{ratio:.0}")]));
            let claim =
                format!("{name} gets {ratio:.0} times as many verdicts a minute (at least 20)");
            targets.push(Target { claim, met: ratio >= 20.0 });
        }
        for kind in Kind::ALL.into_iter().filter(|_| options.sample > 0) {
            let (agreed, tried) = sample::check(&project, &diversions, kind, options.sample)?;
            let claim =
                format!("on {name}, {agreed} of {tried} changes to {kind} give the same verdict");
            targets.push(Target { claim, met: agreed == tried && tried > 0 });
        }
    }
    println!("{table}");
    Ok(targets)
}

fn command(project: &Project, program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(project.root()).env_remove("CARGO_TARGET_DIR");
    command
}

/// How many verdicts cargo-mutants gave on every core, and in how many seconds.
fn mutants(project: &Project, one_in: u32) -> Result<(f64, f64)> {
    let mut mutants = command(project, env!("CARGO"));
    mutants.args(["mutants", "--cargo-arg=--tests", "--sharding=round-robin"]);
    mutants
        .arg(format!("--shard=0/{one_in}"))
        .arg(format!("--jobs={}", std::thread::available_parallelism()?));
    let began = Instant::now();
    let done = mutants.output()?;
    let seconds = began.elapsed().as_secs_f64();
    let outcomes = fs::read(project.root().join("mutants.out/outcomes.json"));
    let outcomes = outcomes.with_context(|| {
        format!("cargo-mutants failed:\n{}", String::from_utf8_lossy(&done.stderr))
    })?;
    let outcomes: serde_json::Value = serde_json::from_slice(&outcomes)?;
    let verdicts =
        ["caught", "missed", "timeout"].iter().filter_map(|kind| outcomes[kind].as_f64()).sum();
    ensure!(verdicts > 0.0, "cargo-mutants gave no verdict");
    Ok((verdicts, seconds))
}
