//! The verdict on each obligation of a function, with its input or its reason.

use super::table::{Cell, Table};
use super::{BAD, FAINT, GOOD, HEADING, UNSURE, shorten, visible};
use crate::sensitize::model::{Example, Sensitized, Verdict};
use crate::words::{count, grouped, quoted};
use anstyle::Style;
use std::io::{Result, Write};

const LONGEST_VALUE: usize = 60;

pub fn text(out: &mut dyn Write, found: &Sensitized) -> Result<()> {
    let Sensitized { function, criterion, obligations, .. } = found;
    writeln!(
        out,
        "{HEADING}{function} has {} for {criterion}{HEADING:#}",
        count(obligations.len(), "obligation")
    )?;
    let (mut table, mut last_reason) = (Table::default(), None);
    for it in obligations.iter().filter(|it| !matches!(it.verdict, Verdict::Covered)) {
        let (style, lines) = match &it.verdict {
            Verdict::Solved { by, with, broken } => {
                let note = broken.then(|| {
                    "it leaves its last link half way, so a report will not count it".to_owned()
                });
                (GOOD, [by].into_iter().chain(with).map(call).chain(note).collect())
            }
            Verdict::Infeasible { reason, .. } => (Style::new(), vec![reason.to_string()]),
            Verdict::Unknown { reason } => {
                last_reason = Some(reason);
                (UNSURE, Vec::new())
            }
            Verdict::Covered => continue,
        };
        let place = Cell::left(format!("line {}", it.place.line()));
        table.row([Cell::left(it.verdict.name()).styled(style), place, Cell::left(&it.text)]);
        lines.into_iter().for_each(|line| {
            table.row([Cell::default(), Cell::default(), Cell::left(format!("  {line}"))])
        });
    }
    table.write(out, 2)?;
    if let Some(reason) = last_reason {
        writeln!(out, "\n{UNSURE}Unknown{UNSURE:#}: {}", visible(&reason.to_string()))?;
    }
    for it in &found.findings {
        writeln!(
            out,
            "\n{BAD}Panic{BAD:#} at {}:{}\n  {}",
            visible(&it.file),
            it.line,
            visible(&call(&it.example))
        )?;
    }
    for it in &found.stopped {
        let (inputs, first) = (count(grouped(it.count), "input"), shorten(&it.example.call, 200));
        writeln!(
            out,
            "\n{FAINT}{inputs} {}, and showed nothing. The first was{FAINT:#}\n  {}",
            it.reason,
            visible(&first)
        )?;
    }
    summary(out, found)
}

fn call(example: &Example) -> String {
    match (&example.panic, &example.value) {
        (Some(message), _) => format!("{}  panics: {message}", example.call),
        (None, Some(value)) => format!("{}  gives {}", example.call, shorten(value, LONGEST_VALUE)),
        (None, None) => example.call.clone(),
    }
}

fn summary(out: &mut dyn Write, found: &Sensitized) -> Result<()> {
    let number = |name| found.obligations.iter().filter(|it| it.verdict.name() == name).count();
    let mut parts = Vec::from_iter(
        ["covered", "solved", "infeasible", "unknown"].map(|it| format!("{} {it}", number(it))),
    );
    parts.extend((found.justified > 0).then(|| format!("and {} justified", found.justified)));
    writeln!(out, "\n{HEADING}{}{HEADING:#}", parts.join(", "))?;
    let mut notes = Vec::new();
    if !found.has_records {
        notes.push("No test run of this code is on record, so nothing counts as covered. `cfgmark test` makes one.".to_owned());
    }
    if found.out_of_time {
        notes.push("Time ran out. `--timeout` gives it more.".to_owned());
    }
    match &found.written {
        Some(written) => {
            let intents = written
                .intents
                .as_ref()
                .map(|it| format!(", with intents in {it}"))
                .unwrap_or_default();
            let tests = count(written.tests.len(), "test");
            writeln!(
                out,
                "Added {tests} to {}{}. Check each value marked CONFIRM.",
                visible(&written.file),
                visible(&intents)
            )?;
        }
        None if number("solved") > 0 && !found.was_to_write => {
            notes.push(format!(
                "`cfgmark sensitize {} -c {} --write` adds these as tests.",
                quoted(&found.function),
                found.criterion
            ));
        }
        None if found.was_to_write => writeln!(out, "There was no new test to add.")?,
        None => {}
    }
    notes.iter().try_for_each(|it| writeln!(out, "{FAINT}{}{FAINT:#}", visible(it)))
}
