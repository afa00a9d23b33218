//! Builds the graphs of published source and rewrites it, with no build, to find what breaks.

mod crates;
mod file;

use crate::Target;
use crate::project::download;
use crate::table::Table;
use anyhow::{Context, Result};
use cfgmark_flow::{Macros, Outline, STACK_BYTES, Source};
use file::{File, Findings, SIZES};
use rayon::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

const FEWEST_LINES: usize = 1_000_000;

#[derive(clap::Args)]
pub struct Options {
    /// The directories of packages to take in place of the pinned ones
    packages: Vec<PathBuf>,
    /// List each function that has no graph
    #[arg(long)]
    verbose: bool,
}

/// One file's path, its lines, and what it showed.
type Checked = (PathBuf, usize, Findings);

pub fn run(options: &Options) -> Result<Vec<Target>> {
    let mut packages = options.packages.clone();
    for (name, version) in crates::ALL.iter().filter(|_| options.packages.is_empty()) {
        packages.push(download(name, version)?);
    }
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build()?;
    let mut all = Vec::new();
    for package in &packages {
        eprintln!("Rewriting {}", package.file_name().unwrap_or_default().display());
        for (path, lines, findings) in pool.install(|| check(package))? {
            findings.faults.iter().for_each(|fault| eprintln!("  {}: {fault}", path.display()));
            for (line, why) in findings.refused.iter().filter(|_| options.verbose) {
                eprintln!("  {}:{line}: no graph: {why}", path.display());
            }
            all.push((path, lines, findings));
        }
    }
    let lines = all.iter().filter(|it| !it.2.is_invalid).map(|it| it.1).sum();
    print_tables(packages.len(), lines, &all);
    let claim = "nothing panics, and each rewrite parses and moves no line".to_owned();
    let mut targets = vec![Target { claim, met: all.iter().all(|it| it.2.faults.is_empty()) }];
    let enough =
        Target { claim: format!("at least {FEWEST_LINES} lines"), met: lines >= FEWEST_LINES };
    targets.extend(options.packages.is_empty().then_some(enough));
    Ok(targets)
}

fn check(package: &Path) -> Result<Vec<Checked>> {
    let manifest = std::fs::read_to_string(package.join("Cargo.toml"));
    let manifest: toml::Table = manifest.with_context(|| package.display().to_string())?.parse()?;
    let edition = manifest.get("package").and_then(|it| it.get("edition")?.as_str());
    let mut sources = Vec::new();
    for entry in WalkDir::new(package).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_file() && path.extension().is_some_and(|it| it == "rs") {
            let text = String::from_utf8_lossy(&std::fs::read(&path)?).into_owned();
            sources.push((path, Source::new(text)));
        }
    }
    // A file that panics here does so again below, where that is reported.
    let defining = sources.par_iter().filter(|it| it.1.text().contains("macro_rules"));
    let defined = defining.filter_map(|(_, source)| {
        Some(catch_unwind(|| Outline::read(source, file::id())).ok()?.ok()?.macros)
    });
    let mut macros = Macros::default();
    defined.collect::<Vec<_>>().iter().for_each(|it| macros.extend(it));
    let checked = sources.par_iter().map(|(path, source)| {
        let file = File { source, edition: edition.unwrap_or("2015"), macros: &macros };
        let panicked = Findings { faults: vec!["it panics".to_owned()], ..Findings::default() };
        let findings = catch_unwind(AssertUnwindSafe(|| file.check())).unwrap_or(Ok(panicked))?;
        // Spans are numbered in 32 bits, which a thread would run out of.
        proc_macro2::extra::invalidate_current_thread_spans();
        let name = path.strip_prefix(package.parent().unwrap_or(package))?;
        Ok((name.to_owned(), source.text().lines().count(), findings))
    });
    checked.collect()
}

fn print_tables(packages: usize, lines: usize, all: &[Checked]) {
    let sum = |count: fn(&Findings) -> usize| all.iter().map(|it| count(&it.2)).sum();
    let mut totals = Table::new(&["Read", "Number"]);
    for (name, number) in [
        ("Crates", packages),
        ("Files", all.len()),
        ("Of those, not valid Rust", sum(|it| it.is_invalid.into())),
        ("Lines of the rest", lines),
        ("Functions and closures", sum(|it| it.functions)),
        ("Of those, with no graph", sum(|it| it.refused.len())),
    ] {
        totals.row(name, [number.to_string()]);
    }
    let mut sizes = Table::new(&["Largest", "Size", "In"]);
    for (index, name) in SIZES.iter().enumerate() {
        if let Some((path, _, findings)) = all.iter().max_by_key(|it| it.2.sizes[index]) {
            sizes.row(name, [findings.sizes[index].to_string(), path.display().to_string()]);
        }
    }
    println!("{totals}\n{sizes}");
}
