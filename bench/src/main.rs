//! Benchmarks, one subcommand each. They print Markdown, and exit with 1 if a target is missed.

mod all;
mod corpus;
mod data_flow;
mod divert;
mod gcc;
mod locate;
mod page;
mod peers;
mod project;
mod recording;
mod records;
mod rewrites;
mod sensitize;
mod slices;
mod table;

use clap::Parser;
use std::process::ExitCode;

/// Measures the figures in cfgmark's docs.
#[derive(Parser)]
enum Benchmark {
    /// Every command, on published crates and at ten times the usual size
    All(all::Options),
    /// `cfgmark test` on published crates, against `cargo test` and the compiler's own counts
    Corpus(corpus::Options),
    /// `cfgmark test` on 25 more published crates, against `cargo test`
    Wider(corpus::wider::Options),
    /// Each kind of rewrite of a million lines of published code, against the compiler's parser
    Rewrites(rewrites::Options),
    /// The time and memory that tracing adds to a test, against `-C instrument-coverage`
    Recording(recording::Options),
    /// The time that `cfgmark test` takes on published crates, against `cargo llvm-cov`
    Peers(peers::Options),
    /// Masking MC/DC and prime paths, against GCC's on the same functions in C
    Gcc(gcc::Options),
    /// `cfgmark divert`, against cargo-mutants and against the same changes in the source
    Divert(divert::Options),
    /// The time of a report with the data-flow criteria, on regex-syntax
    DataFlow,
    /// Where `cfgmark locate` ranks the lines of seeded faults, against plain line Ochiai
    Locate(locate::Options),
    /// The size of the HTML report on regex-syntax, and the time to write it and to open it
    Page(page::Options),
    /// The size of dynamic slices on published crates, and the time and memory for a long test
    Slices(slices::Options),
    /// The branches that `cfgmark sensitize` covers or refutes with no tests, against random inputs
    Sensitize(sensitize::Options),
}

/// A figure that cfgmark promises.
struct Target {
    claim: String,
    met: bool,
}

fn main() -> ExitCode {
    let targets = match Benchmark::parse() {
        Benchmark::All(options) => all::run(&options),
        Benchmark::Corpus(options) => corpus::run(&options),
        Benchmark::Wider(options) => corpus::wider::run(&options),
        Benchmark::Rewrites(options) => rewrites::run(&options),
        Benchmark::Recording(options) => recording::run(&options),
        Benchmark::Peers(options) => peers::run(&options),
        Benchmark::Divert(options) => divert::run(&options),
        Benchmark::Locate(options) => locate::run(&options),
        Benchmark::Page(options) => page::run(&options),
        Benchmark::DataFlow => data_flow::run(),
        Benchmark::Slices(options) => slices::run(&options),
        Benchmark::Sensitize(options) => sensitize::run(&options),
        Benchmark::Gcc(options) => gcc::run(&options),
    };
    let targets = match targets {
        Ok(targets) => targets,
        Err(error) => {
            eprintln!("error: {error:#}");
            return ExitCode::from(2);
        }
    };
    for target in &targets {
        println!("- {}: {}", if target.met { "Met" } else { "MISSED" }, target.claim);
    }
    if targets.iter().all(|target| target.met) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
