//! Runs `cfgmark test` on many small published crates, and holds it against `cargo test` alone.

use super::crates::{Subject, one};
use super::outcomes;
use super::report::Report;
use super::workspace::Workspace;
use crate::Target;
use crate::project::checkout;
use crate::table::Table;
use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use std::path::PathBuf;

const fn without_criterion(member: &'static [(&'static str, &'static str); 1]) -> Subject {
    Subject { unused: &["criterion"], ..one(member) }
}

/// Each comes with what it was chosen for. None of their tests uses the network.
const ALL: &[(Subject, &str)] = &[
    (one(&[("async-channel", "1.9.0")]), "async, threads"),
    (one(&[("async-once-cell", "0.5.4")]), "async, unsafe"),
    (one(&[("const_fn", "0.4.10")]), "procedural macro, build script"),
    (without_criterion(&[("corosensei", "0.2.1")]), "switches stacks, assembly"),
    (without_criterion(&[("crc", "3.2.1")]), "`const fn`, `no_std`"),
    (one(&[("fixedbitset", "0.4.2")]), "2015, iterators"),
    (one(&[("futures-lite", "1.13.0")]), "async, `pin_project!`, many doctests"),
    (one(&[("hex-literal", "0.3.4")]), "procedural macro"),
    (without_criterion(&[("httparse", "1.10.1")]), "SIMD, jumps in macros, build script"),
    (one(&[("itoa", "1.0.14")]), "functions in templates, `no_std`"),
    (one(&[("json", "0.12.4")]), "jumps in macros, unsafe"),
    (one(&[("lazy_static", "1.4.0")]), "2015, exported macros"),
    (one(&[("lexopt", "0.3.0")]), "`cfg` in bodies, examples"),
    (one(&[("memoffset", "0.9.1")]), "2015, macros, build script"),
    (one(&[("nanoserde", "0.1.37")]), "tests of derived code"),
    (one(&[("pom", "3.4.0")]), "closures, operators"),
    (one(&[("quick-error", "1.2.3")]), "2015, recursive macros"),
    (one(&[("rustc-demangle", "0.1.24")]), "2015, deep recursion, `no_std`"),
    (one(&[("scopeguard", "1.2.0")]), "2015, destructors in panics"),
    (one(&[("shlex", "1.3.0")]), "2015, labelled loops"),
    (one(&[("stats_alloc", "0.1.10")]), "a global allocator"),
    (one(&[("stdext", "0.3.3")]), "macros that name their function"),
    (without_criterion(&[("thread_local", "1.1.8")]), "thread-local destructors"),
    (one(&[("yaml-rust", "0.4.5")]), "2018, large state machines"),
    (one(&[("xmlparser", "0.13.6")]), "`no_std`, tests that macros write"),
];

#[derive(clap::Args)]
pub struct Options {
    /// Only these crates
    #[arg(value_parser = PossibleValuesParser::new(ALL.iter().map(|it| it.0.name)))]
    names: Vec<String>,
    /// Check this program, and not a release build of the checkout
    #[arg(long, value_name = "PATH")]
    cfgmark: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<Vec<Target>> {
    let cfgmark = super::program(options.cfgmark.as_deref())?;
    let headings = ["Crate", "Chosen for", "Tests", "Measured lines", "Unmeasured lines"];
    let (mut table, mut is_same, mut is_whole) = (Table::new(&headings), true, true);
    for (subject, why) in ALL.iter().filter(|it| it.0.is_among(&options.names)) {
        eprintln!("Checking {}", subject.name);
        let workspace = Workspace::fetch(subject, &checkout().join("target/corpus"))?;
        let report = Report::of(&workspace, &cfgmark, &[]).context(subject.name)?;
        let differences = outcomes::differences(&workspace, &report).context(subject.name)?;
        let refusals = report.refusals();
        differences.iter().chain(&refusals).for_each(|fault| eprintln!("  {fault}"));
        is_same &= differences.is_empty();
        is_whole &= refusals.is_empty();
        let lines = [report.summary.measured_lines, report.summary.unmeasured_lines];
        let figures = [report.tests.len()].into_iter().chain(lines).map(|it| it.to_string());
        table.row(subject.name, [why.to_string()].into_iter().chain(figures));
    }
    println!("{table}");
    Ok(vec![
        Target { claim: super::SAME_OUTCOMES.to_owned(), met: is_same },
        Target { claim: super::NONE_REFUSED.to_owned(), met: is_whole },
    ])
}
