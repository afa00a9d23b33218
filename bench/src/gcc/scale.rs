//! Times both tools on functions with very many paths.

use super::Options;
use super::tools::{Bench, function, items, timed};
use super::twins::Twins;
use crate::Target;
use crate::table::Table;
use anyhow::{Context, Result, ensure};
use std::path::Path;

const ROUNDS: usize = 3;
/// Each timed run passes this many `if`s.
const DECISIONS: usize = 20_000_000;

/// Each tool goes from the source to the figure. A cold run of cfgmark also builds its recorder.
pub fn prime_paths(options: &Options, cfgmark: &Path) -> Result<Vec<Target>> {
    let mut table = Table::new(&[
        "`if`s",
        "Paths",
        "Cold `test`",
        "`test` after an edit",
        "`report`",
        "GCC's paths",
        "GCC",
        "gcov",
    ]);
    let mut measure = |ifs: usize| -> Result<(bool, Option<u64>, [f64; 3])> {
        let twins = Twins::ifs(ifs);
        let bench = Bench::new(options, cfgmark, &twins)?;
        let (_, cold) = timed(|| bench.cfgmark("test", "prime"))?;
        bench.write("src/lib.rs", &twins.rust.replace("+= 1", "+= 2"))?;
        let (report, edited) = timed(|| bench.cfgmark("test", "prime"))?;
        let (_, reporting) = timed(|| bench.cfgmark("report", "prime"))?;
        let ((), compiling) = timed(|| bench.gcc(&["-fpath-coverage"]))?;
        let (summary, summing) =
            timed(|| bench.gcov(&["--prime-paths", "--function-summaries", "--no-output"]))?;
        let ours = function(&report, "ifs")?["criteria"]["prime"]["total"].as_u64();
        let theirs = gcov_total(&summary);
        let total = |it: Option<u64>| it.map_or("gives up".to_owned(), |it| it.to_string());
        let times = [cold, edited, reporting];
        let seconds = |it: f64| format!("{it:.2} s");
        let cells = [total(ours)].into_iter().chain(times.map(seconds));
        table.row(
            &ifs.to_string(),
            cells.chain([total(theirs), seconds(compiling), seconds(summing)]),
        );
        Ok((ours == Some(1 << ifs), theirs, times.map(|it| it / (compiling + summing))))
    };
    let (is_right, theirs, [cold, edited, reporting]) = measure(17)?;
    ensure!(theirs == Some(1 << 17), "GCC did not count the paths of 17 `if`s");
    let (is_exact, ..) = measure(20)?;
    println!("{table}");
    let quick = |how: &str, ratio: f64| Target {
        claim: format!(
            "17 `if`s get their prime paths in a tenth of GCC's time, {how} ({ratio:.3})"
        ),
        met: is_right && ratio <= 0.1,
    };
    Ok(vec![
        quick("by a cold `test`", cold),
        quick("by `test` after an edit", edited),
        quick("by `report`", reporting),
        Target { claim: "20 `if`s get an exact figure".to_owned(), met: is_exact },
    ])
}

fn gcov_total(summary: &str) -> Option<u64> {
    let own = summary.split("\n\n").find(|it| it.contains("Function 'ifs'"))?;
    let line = own.lines().find(|it| it.starts_with("Prime paths covered"))?;
    line.rsplit(' ').next()?.parse().ok()
}

/// Random outcomes give most calls of the larger function a path that is new. Sixteen inputs, over
/// and over, tell the cost of that from the cost of its size.
pub fn markers(options: &Options, cfgmark: &Path) -> Result<Vec<Target>> {
    let mut table =
        Table::new(&["Function", "Calls", "Markers", "Plain", "Traced", "Added per marker"]);
    let mut cost = |ifs: usize, (inputs, state): (&str, &str)| -> Result<f64> {
        let (bench, calls) = (Bench::new(options, cfgmark, &Twins::ifs(ifs))?, DECISIONS / ifs);
        bench.write("tests/calls.rs", &timed_driver(calls, state))?;
        let seconds = || -> Result<f64> { Ok(bench.read("microseconds")?.parse::<f64>()? / 1e6) };
        let (mut plain, mut traced, mut markers) = (f64::MAX, f64::MAX, 0);
        for _ in 0..ROUNDS {
            bench.cargo_test()?;
            plain = plain.min(seconds()?);
            let report = bench.cfgmark("test", "branch")?;
            traced = traced.min(seconds()?);
            let own = function(&report, "ifs")?;
            ensure!(own["calls"] == calls, "some calls were not recorded");
            let counters = items(&own["links"]).iter().flat_map(|it| [&it["began"], &it["ended"]]);
            markers = counters.map(|it| it.as_u64()).sum::<Option<u64>>().context("no counters")?;
        }
        let each = (traced - plain) * 1e9 / markers as f64;
        let [plain, traced] = [plain, traced].map(|it| format!("{it:.3} s"));
        table.row(
            &format!("{ifs} `if`s, {inputs}"),
            [calls.to_string(), markers.to_string(), plain, traced, format!("{each:.2} ns")],
        );
        Ok(each)
    };
    let mut targets = Vec::new();
    for inputs in [("16 inputs", "(call % 16) << 58"), ("random inputs", "state")] {
        let (few, many) = (cost(4, inputs)?, cost(20, inputs)?);
        let claim = format!(
            "with {}, a marker costs no more in 20 `if`s than in 4 ({:.2})",
            inputs.0,
            many / few
        );
        targets.push(Target { claim, met: many <= few });
    }
    println!("{table}");
    Ok(targets)
}

/// `state` is the expression that gives each call its input.
fn timed_driver(calls: usize, state: &str) -> String {
    format!(
        r#"unsafe extern "C" {{ safe fn clock() -> std::ffi::c_long; }}
        #[test]
        fn calls() {{
            let (mut state, began) = (1, clock());
            for call in 0..{calls}_u64 {{
                state = {state};
                twins::ifs(&mut state, &mut 0);
            }}
            std::fs::write("microseconds", (clock() - began).to_string()).unwrap();
        }}"#
    )
}
