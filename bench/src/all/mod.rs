//! Every command, on published crates and at ten times the usual size.

mod cost;
mod generate;
mod steps;
mod subject;

use crate::Target;
use crate::peers::tools::{build_cfgmark, peer_version};
use crate::project::checkout;
use crate::table::Table;
use anyhow::{Context, Result};
use clap::ValueEnum;
use cost::Cost;
use generate::MODULE_LINES;
use std::path::{Path, PathBuf};
use std::time::Instant;
use steps::{Group, Steps};
use subject::{PUBLISHED, Subject};

/// Ten times the job may cost this many times as much, which leaves room for caches and noise.
const MOST_GROWTH: f64 = 15.0;
/// The size of the code where only the tests grow.
const MODULES: usize = 10;
const SHARDS: usize = 100;
const PAGE: &str = "docs/speed.md";

#[derive(clap::Args)]
pub struct Options {
    /// Run only these
    #[arg(value_enum, value_name = "PART")]
    parts: Vec<Part>,
    /// Put each table into docs/speed.md too
    #[arg(long)]
    write: bool,
    /// Time this program, and not a release build of the checkout
    #[arg(long, value_name = "PATH")]
    cfgmark: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// A small published crate and two large ones
    Crates,
    /// 500,000 lines
    Lines,
    /// 20,000 tests
    Tests,
    /// 10⁹ markers with random branching
    Markers,
    /// 100 merged shards
    Shards,
}

type Costs = Vec<(String, Cost)>;

pub fn run(options: &Options) -> Result<Vec<Target>> {
    eprintln!("Comparing with {}", peer_version()?);
    let cfgmark =
        options.cfgmark.as_ref().map_or_else(build_cfgmark, |it| Ok(it.canonicalize()?))?;
    let parts = if options.parts.is_empty() { Part::value_variants() } else { &options.parts };
    let mut targets = Vec::new();
    for part in parts {
        let name = part.to_possible_value().context("no part is hidden")?.get_name().to_owned();
        let began = Instant::now();
        // One part's failure does not cost the others.
        let (table, target) = match part.measure(&cfgmark) {
            Ok(measured) => measured,
            Err(error) => {
                eprintln!("error: {error:#}");
                targets.push(Target { claim: format!("`{name}` runs to its end"), met: false });
                continue;
            }
        };
        eprintln!("`{name}` took {:.0?}", began.elapsed());
        println!("{table}");
        if options.write {
            write_table(&name, &table)?;
        }
        targets.extend(target);
    }
    Ok(targets)
}

impl Part {
    fn measure(self, cfgmark: &Path) -> Result<(Table, Option<Target>)> {
        use steps::*;
        let time = |subject: Subject, groups: &[Group]| time(cfgmark, &subject, groups);
        match self {
            Part::Crates => Ok((published(cfgmark)?, None)),
            Part::Lines => growth("500,000 lines", 500_000, |lines| {
                let groups = [
                    cold,
                    edited_alone,
                    reports,
                    source,
                    archive,
                    deep,
                    diverted,
                    sensitize,
                    attributes,
                ];
                time(generate::modules(10, lines / 10 / MODULE_LINES, 4)?, &groups)
            }),
            Part::Tests => growth("20,000 tests", 20_000, |tests| {
                let groups = [cold, reports, archive, accept_at_once, diverted];
                time(generate::modules(1, MODULES, tests / MODULES)?, &groups)
            }),
            Part::Markers => growth("10⁹ markers", 1_000_000_000, |markers| {
                time(generate::markers(markers as u64)?, &[cold, reports, archive])
            }),
            Part::Shards => growth("100 shards", SHARDS, |count| {
                let subject = generate::modules(1, MODULES, SHARDS)?;
                let mut steps = Steps::new(cfgmark, &subject);
                shards(&mut steps, count, MODULES).map(|()| steps.costs)
            }),
        }
    }
}

fn time(cfgmark: &Path, subject: &Subject, groups: &[Group]) -> Result<Costs> {
    let mut steps = Steps::new(cfgmark, subject);
    groups.iter().try_for_each(|group| group(&mut steps))?;
    Ok(steps.costs)
}

fn published(cfgmark: &Path) -> Result<Table> {
    use steps::*;
    let groups = [
        cold, edited, reports, source, archive, accept, deep, diverted, sensitize, attributes,
        fixed,
    ];
    let all = PUBLISHED.iter().map(|it| {
        eprintln!("Timing {}", it.1.package);
        time(cfgmark, &Subject::published(it)?, &groups)
    });
    let all = all.collect::<Result<Vec<Costs>>>()?;
    let mut table = Table::new(&[&["Published"][..], &PUBLISHED.map(|it| it.1.package)].concat());
    for (row, (name, _)) in all[0].iter().enumerate() {
        table.row(name, all.iter().map(|costs| costs[row].1.figures().join(" / ")));
    }
    Ok(table)
}

/// Measures a job at a tenth of `size`, and then whole.
fn growth(
    title: &str,
    size: usize,
    measure: impl Fn(usize) -> Result<Costs>,
) -> Result<(Table, Option<Target>)> {
    eprintln!("Timing a tenth of {title}");
    let tenth = measure(size / 10)?;
    eprintln!("Timing {title}");
    let mut table = Table::new(&[title, "Wall", "CPU", "Memory", "Disk", "Growth"]);
    let mut worst = (0.0, String::new());
    for ((name, whole), (_, tenth)) in measure(size)?.into_iter().zip(tenth) {
        let growth = whole.growth_from(&tenth);
        let shown = growth.map(|it| format!("{it:.1}")).join(" / ");
        table.row(&name, whole.figures().into_iter().chain([shown]));
        let most = growth.into_iter().fold(0.0, f64::max);
        if most > worst.0 && !name.starts_with("`cargo") {
            worst = (most, name);
        }
    }
    let (most, name) = worst;
    let claim = format!(
        "{title} cost at worst {most:.1} times what a tenth does, in {name} (at most {MOST_GROWTH})"
    );
    Ok((table, Some(Target { claim, met: most <= MOST_GROWTH })))
}

/// Replaces what the page has between the part's two comments.
fn write_table(part: &str, table: &Table) -> Result<()> {
    let path = checkout().join(PAGE);
    let page = std::fs::read_to_string(&path)?;
    let (start, end) = (format!("<!-- all {part} -->\n"), "<!-- end -->");
    let (before, after) = page
        .split_once(&start)
        .and_then(|(before, rest)| Some((before, rest.split_once(end)?.1)))
        .with_context(|| format!("{PAGE} has no place for `{part}`"))?;
    Ok(std::fs::write(path, format!("{before}{start}\n{table}\n{end}{after}"))?)
}
