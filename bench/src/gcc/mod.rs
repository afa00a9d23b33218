//! `mcdc-masking` and `prime` beside GCC's condition and path coverage, on the same functions.

mod agreement;
mod logic;
mod scale;
mod tools;
mod twins;

use crate::Target;
use crate::peers::tools::build_cfgmark;
use crate::project::output;
use anyhow::{Context, Result};
use std::path::PathBuf;
use std::process::Command;
use tools::Bench;
use twins::Twins;

#[derive(clap::Args)]
pub struct Options {
    /// GCC 15 or later, if it is not in CC
    #[arg(long, default_value_os_t = program("CC", "gcc"))]
    cc: PathBuf,
    /// The gcov of that compiler, if it is not in GCOV
    #[arg(long, default_value_os_t = program("GCOV", "gcov"))]
    gcov: PathBuf,
    /// Generate other functions and inputs
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Generate this many functions
    #[arg(long, default_value_t = 300)]
    functions: usize,
    /// Only compare the figures
    #[arg(long)]
    no_timings: bool,
}

fn program(variable: &str, usual: &str) -> PathBuf {
    std::env::var_os(variable).map_or_else(|| usual.into(), PathBuf::from)
}

pub fn run(options: &Options) -> Result<Vec<Target>> {
    let version = output(Command::new(&options.cc).arg("--version"));
    let version = version.context("this benchmark needs GCC; name it with --cc")?;
    println!("{}\n", version.lines().next().unwrap_or_default());
    let (cfgmark, twins) = (build_cfgmark()?, Twins::random(options.seed, options.functions));
    let mut targets = agreement::check(&Bench::new(options, &cfgmark, &twins)?, &twins)?;
    if !options.no_timings {
        targets.extend(scale::prime_paths(options, &cfgmark)?);
        targets.extend(scale::markers(options, &cfgmark)?);
    }
    Ok(targets)
}
