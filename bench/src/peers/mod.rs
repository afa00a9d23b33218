//! `cfgmark test` beside `cargo llvm-cov`, on published crates.

mod crates;
pub mod tools;

pub use crates::edit;

use crate::Target;
use crate::table::{Table, geometric_mean};
use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use crates::{CRATES, Crate};
use std::path::Path;
use std::time::{Duration, Instant};
use tools::{Setup, Took, Tool};

/// In each round, a crate's test binaries run again until this has passed. Short ones are noisy.
const TESTS_FOR: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Options {
    /// Take the best of this many rounds
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Measure only these crates
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(CRATES.map(|it| it.name)))]
    crates: Vec<String>,
    /// Compare CPU time and not wall time, for a machine that is busy
    #[arg(long)]
    cpu_time: bool,
}

/// The best times on one crate, in seconds.
struct Times {
    name: &'static str,
    cold: Pair,
    edit: Pair,
    tests: Pair,
    plain_tests: f64,
    report: Pair,
    /// Plain `cargo test` with nothing to build, then the report on every criterion.
    all_criteria: Pair,
}

/// Coverage's figure, then cfgmark's.
type Pair = [f64; 2];

pub fn run(options: &Options) -> Result<Vec<Target>> {
    eprintln!("Building cfgmark, to compare with {}", tools::peer_version()?);
    let cfgmark = tools::build_cfgmark()?;
    let is_wanted = |it: &&Crate| {
        options.crates.is_empty() || options.crates.iter().any(|name| name == it.name)
    };
    let all = CRATES.iter().filter(is_wanted).map(|it| measure(it, &cfgmark, options));
    let all = all.collect::<Result<Vec<Times>>>()?;

    let whole = |title| [title, "`cargo llvm-cov`", "`cfgmark test`"];
    let cold = compare(whole("Cold"), &all, |times| times.cold);
    let edit = compare(whole("After an edit"), &all, |times| times.edit);
    let [coverage, traced] = added_time(&all);
    compare(["Report alone", "`cargo llvm-cov report`", "`cfgmark report`"], &all, |it| it.report);
    compare(["Every criterion", "`cargo test`", "`report -c all`"], &all, |it| it.all_criteria);
    let ratio = |[theirs, ours]: Pair| ours / theirs;
    let report = all.iter().map(|times| ratio(times.report)).fold(0.0, f64::max);
    let largest =
        all.iter().find(|times| times.name == "regex-syntax").map(|it| ratio(it.all_criteria));
    let every_criterion = largest.map(|ratio| Target {
        claim: format!(
            "every criterion on regex-syntax takes {ratio:.2} of a plain run's time (at most 2)"
        ),
        met: ratio <= 2.0,
    });
    let targets = [
        Target {
            claim: format!("a cold run takes {cold:.2} of coverage's time (at most 1)"),
            met: cold <= 1.0,
        },
        Target {
            claim: format!("an edit takes {edit:.2} of coverage's time to report (at most 0.5)"),
            met: edit <= 0.5,
        },
        Target {
            claim: format!(
                "tracing adds to the tests {:.2} of what coverage adds (at most 0.5)",
                traced / coverage
            ),
            met: traced <= coverage / 2.0,
        },
        Target {
            claim: format!(
                "a report takes at worst {report:.2} of the time of coverage's (at most 1)"
            ),
            met: report <= 1.0,
        },
    ];
    Ok(targets.into_iter().chain(every_criterion).collect())
}

/// The tools take turns at each step, so that a slow spell hits both alike.
fn measure(subject: &Crate, cfgmark: &Path, options: &Options) -> Result<Times> {
    let source = crate::project::download(subject.name, subject.version)?;
    let plain = Setup::new(&source, Tool::Plain)?;
    let setups =
        [Setup::new(&source, Tool::Coverage)?, Setup::new(&source, Tool::Cfgmark(cfgmark))?];
    subject.edit(plain.root())?;
    let expected = plain.build_and_test()?;

    let never = f64::INFINITY;
    let [cold, edit, tests, report, all_criteria] = [[never; 2]; 5];
    let mut times =
        Times { name: subject.name, cold, edit, tests, plain_tests: never, report, all_criteria };
    let keep = |best: &mut f64, took: &Took| {
        ensure!(took.results == expected.results, "the tools ran different tests");
        *best = best.min(if options.cpu_time { took.cpu } else { took.wall }.as_secs_f64());
        Ok(())
    };
    for round in 1..=options.rounds {
        eprintln!("Timing {}, round {round} of {}", subject.name, options.rounds);
        for (setup, best) in setups.iter().zip(&mut times.cold) {
            subject.undo_edit(&source, setup.root())?;
            setup.remove_build()?;
            keep(best, &setup.build_and_test()?)?;
        }
        let mut binaries = Vec::new();
        for (setup, best) in setups.iter().zip(&mut times.edit) {
            subject.edit(setup.root())?;
            let took = setup.build_and_test()?;
            keep(best, &took)?;
            binaries.push(took.binaries);
        }
        let began = Instant::now();
        while began.elapsed() < TESTS_FOR {
            keep(&mut times.plain_tests, &plain.test_alone(&expected.binaries)?)?;
            for ((setup, binaries), best) in setups.iter().zip(&binaries).zip(&mut times.tests) {
                keep(best, &setup.test_alone(binaries)?)?;
            }
        }
    }
    let [coverage, traced] = &setups;
    times.report =
        [coverage.time_command(&["llvm-cov", "report"])?, traced.time_command(&["report"])?];
    times.all_criteria = [
        plain.time_command(&["test", "--tests"])?,
        traced.time_command(&["report", "--criterion=all"])?,
    ];
    Ok(times)
}

/// Prints a table, and returns cfgmark's time as a share of the other's.
fn compare([title, theirs, ours]: [&str; 3], all: &[Times], pair: impl Fn(&Times) -> Pair) -> f64 {
    let mut table = Table::new(&[title, theirs, ours, "Ratio"]);
    let mut row = |name, [theirs, ours]: Pair| {
        let ratio = ours / theirs;
        table.row(name, [format!("{theirs:.2} s"), format!("{ours:.2} s"), format!("{ratio:.2}")]);
        ratio
    };
    for times in all {
        row(times.name, pair(times));
    }
    let means = [0, 1].map(|tool| geometric_mean(all.iter().map(|times| pair(times)[tool])));
    let ratio = row("geometric mean", means);
    println!("{table}");
    ratio
}

/// Prints a table, and returns the share of the plain tests' time that each tool adds.
fn added_time(all: &[Times]) -> Pair {
    let mut table = Table::new(&["Tests alone", "Plain", "Coverage adds", "Tracing adds"]);
    let mut row = |name, plain: f64, tests: Pair| {
        let added = tests.map(|time| time / plain - 1.0);
        let [coverage, traced] = added.map(|share| format!("{:.0}%", share * 100.0));
        table.row(name, [format!("{:.1} ms", plain * 1e3), coverage, traced]);
        added
    };
    for times in all {
        row(times.name, times.plain_tests, times.tests);
    }
    // The mean is of the times, since an added time can be zero or less within the noise.
    let means = [0, 1].map(|tool| geometric_mean(all.iter().map(|times| times.tests[tool])));
    let added = row("geometric mean", geometric_mean(all.iter().map(|it| it.plain_tests)), means);
    println!("{table}");
    added
}
