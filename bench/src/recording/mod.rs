//! The time and memory that tracing adds to a debug build.

mod builds;

use crate::Target;
use crate::records::Records;
use crate::table::{Table, geometric_mean};
use anyhow::{Result, ensure};
use builds::Build;
use std::time::Duration;

const KERNELS: [&str; 8] = [
    "decoder",
    "edit_distance",
    "fibonacci",
    "iterators",
    "matrix",
    "quicksort",
    "tokenizer",
    "tree",
];
const LONG_RUNS: [&str; 2] = ["repetitive", "random"];
/// As in the kernels' `tests/measure.rs`, where they make 10⁹ markers.
const LONG_RUN_LAPS: u64 = 250_000_000;
const MAX_EXTRA_MEGABYTES: f64 = 64.0;

#[derive(clap::Args)]
pub struct Options {
    /// Take the best of this many runs
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Compare CPU time and not wall time, for a machine that is busy
    #[arg(long)]
    cpu_time: bool,
}

struct Builds {
    plain: Build,
    coverage: Build,
    traced: Build,
}

/// The best times of one kernel, in seconds.
#[derive(Clone, Copy)]
struct Times {
    plain: f64,
    coverage: f64,
    traced: f64,
    records: Records,
}

pub fn run(options: &Options) -> Result<Vec<Target>> {
    eprintln!("Building the kernels: plain, with coverage, and traced");
    let builds =
        Builds { plain: Build::plain()?, coverage: Build::coverage()?, traced: Build::traced()? };
    let (coverage, traced) = added_time(&builds, options, 1)?;
    let one_thread = Target {
        claim: format!(
            "on one thread, tracing adds {:.2} of what coverage adds (at most 1)",
            traced / coverage
        ),
        met: traced <= coverage,
    };
    let (coverage, traced) = added_time(&builds, options, 2)?;
    let two_threads = Target {
        claim: format!(
            "on two threads, tracing adds {:.2} of what coverage adds (at most 0.5)",
            traced / coverage
        ),
        met: traced <= coverage / 2.0,
    };
    let extra = extra_memory(&builds)?;
    let memory = Target {
        claim: format!("10⁹ markers take {extra:.1} MB more memory (under {MAX_EXTRA_MEGABYTES})"),
        met: extra < MAX_EXTRA_MEGABYTES,
    };
    Ok(vec![one_thread, two_threads, memory])
}

/// Prints a table, and returns the share of the plain time that coverage and tracing add.
fn added_time(builds: &Builds, options: &Options, threads: usize) -> Result<(f64, f64)> {
    let title = if threads == 1 { "1 thread".to_owned() } else { format!("{threads} threads") };
    eprintln!("Timing on {title}");
    let all = best_times(builds, options, threads)?;
    let mut table =
        Table::new(&[&title, "Plain", "Coverage adds", "Tracing adds", "Calls", "Records"]);
    for (kernel, times) in KERNELS.iter().zip(&all) {
        let figures = [
            format!("{:.0} ms", times.plain * 1e3),
            percent(times.coverage / times.plain - 1.0),
            percent(times.traced / times.plain - 1.0),
            times.records.calls.to_string(),
            format!("{:.1} MB", megabytes(times.records.bytes)),
        ];
        table.row(kernel, figures);
    }
    // The mean is of the slowdowns, since an added time can be zero or less within the noise.
    let coverage = geometric_mean(all.map(|times| times.coverage / times.plain)) - 1.0;
    let traced = geometric_mean(all.map(|times| times.traced / times.plain)) - 1.0;
    table.row("geometric mean", [String::new(), percent(coverage), percent(traced)]);
    println!("{table}");
    Ok((coverage, traced))
}

/// Each round runs every build of every kernel, so that a slow spell hits them all alike.
fn best_times(
    builds: &Builds,
    options: &Options,
    threads: usize,
) -> Result<[Times; KERNELS.len()]> {
    let never = f64::INFINITY;
    let none = Times { plain: never, coverage: never, traced: never, records: Records::default() };
    let mut all = [none; KERNELS.len()];
    let (mut wall, mut cpu) = (Duration::ZERO, Duration::ZERO);
    for _ in 0..options.rounds {
        for (kernel, times) in KERNELS.iter().zip(&mut all) {
            let mut first_result = None;
            for (build, best) in [
                (&builds.plain, &mut times.plain),
                (&builds.coverage, &mut times.coverage),
                (&builds.traced, &mut times.traced),
            ] {
                let run = build.run(kernel, threads)?;
                let expected = *first_result.get_or_insert(run.result);
                ensure!(run.result == expected, "the builds of `{kernel}` give different results");
                (wall, cpu) = (wall + run.wall, cpu + run.cpu);
                *best = best.min(if options.cpu_time { run.cpu } else { run.wall }.as_secs_f64());
            }
            times.records = builds.traced.take_records()?;
        }
    }
    // Threads that take turns on one core do not contend for coverage's counters.
    let waited = 1.0 - cpu.div_duration_f64(wall);
    if waited > 0.1 {
        eprintln!(
            "warning: runs spent {} of their time waiting; use a quiet machine",
            percent(waited)
        );
    }
    Ok(all)
}

/// Prints a table, and returns the most that tracing adds to a long run's peak, in megabytes.
fn extra_memory(builds: &Builds) -> Result<f64> {
    eprintln!("Measuring memory");
    let mut table = Table::new(&["10⁹ markers", "Plain", "Traced", "Extra peak memory", "Records"]);
    let mut most = 0.0_f64;
    for kernel in LONG_RUNS {
        let (plain, traced) = (builds.plain.run(kernel, 1)?, builds.traced.run(kernel, 1)?);
        ensure!(plain.result == traced.result, "the builds of `{kernel}` give different results");
        let records = builds.traced.take_records()?;
        ensure!(records.bits >= LONG_RUN_LAPS, "the records of `{kernel}` lack some of its laps");
        let extra = megabytes(traced.peak_bytes.saturating_sub(plain.peak_bytes));
        most = most.max(extra);
        let times = [plain, traced].map(|run| format!("{:.2} s", run.wall.as_secs_f64()));
        let sizes = [extra, megabytes(records.bytes)].map(|size| format!("{size:.1} MB"));
        table.row(kernel, times.into_iter().chain(sizes));
    }
    println!("{table}");
    Ok(most)
}

fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

fn megabytes(bytes: u64) -> f64 {
    bytes as f64 / 1e6
}
