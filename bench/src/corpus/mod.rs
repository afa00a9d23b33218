//! Runs `cfgmark test` on published crates, and holds it against `cargo test` and the compiler.

mod compiler;
mod conditions;
pub mod crates;
mod functions;
mod outcomes;
mod report;
pub mod wider;
pub mod workspace;

use crate::Target;
use crate::peers::tools::build_cfgmark;
use crate::project::checkout;
use crate::table::Table;
use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use conditions::Comparison;
use crates::{Counts, Subject};
use report::Report;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use workspace::Workspace;

const SAME_OUTCOMES: &str = "each test has the outcome that it has under `cargo test`";
const NONE_REFUSED: &str = "every rewrite compiles, and every record is read";

#[derive(clap::Args)]
pub struct Options {
    /// Only these crates
    #[arg(value_parser = PossibleValuesParser::new(crates::ALL.iter().map(|it| it.name)))]
    names: Vec<String>,
    /// Check this program, and not a release build of the checkout
    #[arg(long, value_name = "PATH")]
    cfgmark: Option<PathBuf>,
}

/// What one subject showed. Each list is empty if all is well.
struct Findings {
    report: Report,
    outcomes: Vec<String>,
    refused: Vec<String>,
    missing: Vec<String>,
    conditions: Comparison,
}

pub fn run(options: &Options) -> Result<Vec<Target>> {
    let cfgmark = program(options.cfgmark.as_deref())?;
    let mut all = Vec::new();
    for subject in crates::ALL.iter().filter(|it| it.is_among(&options.names)) {
        eprintln!("Checking {}", subject.name);
        let findings = check(subject, &cfgmark).with_context(|| subject.name)?;
        let Findings { outcomes, refused, missing, conditions, .. } = &findings;
        for fault in [outcomes, refused, missing, &conditions.differences].into_iter().flatten() {
            eprintln!("  {fault}");
        }
        all.push((subject, findings));
    }
    print_tables(&all);
    let target = |claim: &str, faults: fn(&Findings) -> &Vec<String>| Target {
        claim: claim.to_owned(),
        met: all.iter().all(|(_, findings)| faults(findings).is_empty()),
    };
    Ok(vec![
        target(SAME_OUTCOMES, |it| &it.outcomes),
        target(NONE_REFUSED, |it| &it.refused),
        target("each function that the compiler built is in the report", |it| &it.missing),
        target("each condition has the compiler's counts, or a known reason not to", |it| {
            &it.conditions.differences
        }),
    ])
}

/// The one that was given, or else a release build of the checkout.
fn program(given: Option<&Path>) -> Result<PathBuf> {
    given.map_or_else(build_cfgmark, |path| Ok(std::path::absolute(path)?))
}

fn check(subject: &Subject, cfgmark: &Path) -> Result<Findings> {
    let workspace = &Workspace::fetch(subject, &checkout().join("target/corpus"))?;
    let report = Report::of(workspace, cfgmark, &[])?;
    let mut missing = Vec::new();
    for (name, version) in subject.members {
        let package = &format!("{name}@{version}");
        missing.extend(functions::missing(workspace, package, &report)?);
    }
    let conditions = match subject.counts {
        Counts::RepeatUnder(flags) => {
            conditions::compare(workspace, &Report::of(workspace, cfgmark, flags)?, flags)?
        }
        Counts::Vary => Comparison::default(),
    };
    Ok(Findings {
        outcomes: outcomes::differences(workspace, &report)?,
        refused: report.refusals(),
        missing,
        conditions,
        report,
    })
}

fn print_tables(all: &[(&Subject, Findings)]) {
    let mut table = Table::new(&[
        "Crate",
        "Tests",
        "Functions",
        "Measured lines",
        "Unmeasured lines",
        "Equal conditions",
        "Explained",
    ]);
    let mut kinds = BTreeMap::<_, usize>::new();
    for (subject, Findings { report, conditions, .. }) in all {
        let mut figures = vec![
            report.tests.len(),
            report.functions.len(),
            report.summary.measured_lines,
            report.summary.unmeasured_lines,
        ];
        if subject.counts != Counts::Vary {
            figures.extend([conditions.equal, conditions.explained.values().sum()]);
        }
        table.row(subject.name, figures.iter().map(usize::to_string));
        for (kind, count) in &conditions.explained {
            *kinds.entry(kind).or_default() += count;
        }
    }
    let mut explained = Table::new(&["Explained difference", "Conditions"]);
    kinds.iter().for_each(|(kind, count)| explained.row(kind.describe(), [count.to_string()]));
    println!("{table}\n{explained}");
}
