//! What `cfgmark locate` found, as text for a terminal.

mod page;

pub use page::html;

use super::table::{Cell, Table};
use super::{BAD, FAINT, GOOD, HEADING, UNSURE, shorten, visible};
use crate::locate::model::{Comparison, Located, Row};
use crate::words::{Words, count};
use anstyle::Style;
use std::io::{Result, Write};

const MOST_FAILING: usize = 5;
/// Of a line of code or a panic's message, and of one side of a comparison.
const WIDTH: usize = 100;
const SIDE: usize = 44;

const BESIDE: &str = "Beside the nearest passing run";
const MISSING: &str = "Evidence that is missing";
const DIFFERS: &str = "≠";

pub fn text(out: &mut dyn Write, located: &Located, top: usize) -> Result<()> {
    let Located { failing, suspects, comparisons, missing, .. } = located;
    let style = if failing.is_empty() { GOOD } else { BAD };
    writeln!(out, "{style}{}{style:#}", outcome(located))?;
    let mut table = Table::default();
    for test in failing.iter().take(MOST_FAILING) {
        table.row([Cell::left(&test.name), Cell::left(shorten(&test.reason, WIDTH)).styled(FAINT)]);
    }
    if failing.len() > MOST_FAILING {
        table.row([Cell::left(format!("and {} more", failing.len() - MOST_FAILING))]);
    }
    table.write(out, 2)?;

    if !suspects.is_empty() {
        writeln!(out, "\n{HEADING}Suspects{HEADING:#}: {}", extent(located, top))?;
    }
    for (suspect, rank) in suspects.iter().take(top).zip(1..) {
        let (file, function) = (visible(&suspect.file), visible(&suspect.function));
        write!(out, "\n{HEADING}{rank:>3}. {file}:{}{HEADING:#} in `{function}`", suspect.line)?;
        writeln!(out, "  {FAINT}score {:.2}{FAINT:#}", suspect.score)?;
        writeln!(out, "     {UNSURE}{}{UNSURE:#}", visible(&shorten(&suspect.code, WIDTH)))?;
        for reason in &suspect.reasons {
            writeln!(out, "     - {}", visible(&reason.to_string()))?;
        }
    }
    if let Some(comparison) = comparisons.first() {
        side_by_side(out, comparison)?;
    }
    if !missing.is_empty() {
        writeln!(out, "\n{HEADING}{MISSING}{HEADING:#}")?;
    }
    missing.iter().try_for_each(|it| writeln!(out, "  - {}", visible(&it.to_string())))
}

fn side_by_side(out: &mut dyn Write, comparison: &Comparison) -> Result<()> {
    writeln!(out, "\n{HEADING}{BESIDE}{HEADING:#}: {}", verdict(comparison))?;
    let mut table = Table::default();
    table.row([
        Cell::default(),
        Cell::default(),
        Cell::left(format!("fails: {}", comparison.failing)).styled(BAD),
        Cell::left(format!("passes: {}", comparison.passing)).styled(GOOD),
    ]);
    for row in &comparison.rows {
        let (mark, remark) = mark_and_remark(row);
        match row {
            Row::Choice { place, failing, passing, .. } => {
                let style = if mark == DIFFERS { UNSURE } else { Style::new() };
                let cells = [mark.into(), place.to_string(), side(failing), side(passing), remark];
                table.row(cells.map(|it| Cell::left(it).styled(style)));
            }
            Row::Folded { .. } => {
                table.row([Cell::left(format!("{mark}  {remark}")).styled(FAINT)])
            }
        }
    }
    table.write(out, 2)
}

fn outcome(Located { failing, passing, .. }: &Located) -> String {
    match failing.len() {
        0 => format!(
            "{} passed and none failed, so there is nothing to locate",
            count(passing, "test")
        ),
        failed => format!("{} failed, and {passing} passed", count(failed, "test")),
    }
}

fn extent(Located { suspects, .. }: &Located, top: usize) -> String {
    format!(
        "{} of the {} that failing tests ran",
        top.min(suspects.len()),
        count(suspects.len(), "line")
    )
}

fn verdict(comparison: &Comparison) -> String {
    let differences = match comparison.differences {
        0 => "no aligned choice differs".to_owned(),
        1 => "1 aligned choice differs".to_owned(),
        many => format!("{many} aligned choices differ"),
    };
    differences + if comparison.is_cut_short { ", as far as they were followed" } else { "" }
}

fn mark_and_remark(row: &Row) -> (&'static str, String) {
    match row {
        Row::Choice { failing, passing, times, .. } => {
            let mark = match (failing, passing) {
                (Some(own), Some(other)) if own == other => "=",
                (Some(_), Some(_)) => DIFFERS,
                (Some(_), None) => "<",
                (None, _) => ">",
            };
            (mark, if *times > 1 { format!("{times} times") } else { String::new() })
        }
        Row::Folded { alike, different, only_failing, only_passing } => {
            let parts = [
                (alike, "alike"),
                (different, "different"),
                (only_failing, "in the failing run alone"),
                (only_passing, "in the passing run alone"),
            ];
            let parts = parts.iter().filter(|it| *it.0 > 0).map(|it| format!("{} {}", it.0, it.1));
            ("…", Vec::from_iter(parts).join(", "))
        }
    }
}

/// The outcome is at the end of a step, so it is the code that is cut.
fn side(step: &Option<Words>) -> String {
    let parts = step.iter().flat_map(Words::parts).zip([false, true].into_iter().cycle());
    let shown = |(part, is_code): (&str, bool)| match is_code {
        true => format!("`{}`", shorten(part, SIDE - " has an item".len())),
        false => part.to_owned(),
    };
    parts.map(shown).collect()
}
