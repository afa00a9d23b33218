//! The required paths of a function, and the table of those that cover them.

use super::table::{Cell, Table};
use super::{FAINT, HEADING, UNSURE, shorten};
use crate::criteria::detail::Detail;
use crate::predicates::Expression;
use crate::required::Required;
use crate::words::count;
use std::io::{Result, Write};

/// A table with more decisions and links than this would not fit on any screen.
const MOST_COLUMNS: usize = 60;
/// An expression goes on to another line at about this length.
const LINE: usize = 94;

pub fn text(out: &mut dyn Write, paths: &Required) -> Result<()> {
    let Required { function, criterion, required, cover, .. } = paths;
    let Some(total) = paths.total else {
        let limit = paths.limit.as_deref().unwrap_or_default();
        return writeln!(out, "{HEADING}{criterion} of {function} is limited{HEADING:#}: {limit}");
    };
    writeln!(
        out,
        "{HEADING}{function} has {} for {criterion}{HEADING:#}",
        count(total, "obligation")
    )?;
    let mut table = Table::default();
    for it in required {
        table.row([
            Cell::left(format!("line {}", it.place.line())),
            Cell::left(&it.path),
            Cell::left(&it.text),
        ]);
        it.notes.iter().for_each(|note| {
            table.row([
                Cell::default(),
                Cell::default(),
                Cell::left(format!("  {note}")).styled(FAINT),
            ])
        });
        predicate(&mut table, it.predicate.as_ref());
    }
    table.write(out, 2)?;
    if let Detail::Laps(laps) = paths.detail {
        writeln!(
            out,
            "  {FAINT}These go round each loop at most {laps} times; `--laps` sets that.{FAINT:#}"
        )?;
    }
    let unlisted = total - required.len() as u128;
    if unlisted > 0 {
        writeln!(out, "  … and {unlisted} more, which the paths below may not cover")?;
    }
    if cover.is_empty() {
        return Ok(());
    }

    writeln!(out, "\n{HEADING}Covered by {}{HEADING:#}", count(cover.len(), "path"))?;
    let mut table = Table::default();
    for (number, path) in (1..).zip(cover) {
        table.row([Cell::right(number), Cell::left(&path.path), Cell::left(&path.text)]);
        predicate(&mut table, path.predicate.as_ref());
    }
    table.write(out, 2)?;
    if paths.decisions.len() + paths.links.len() > MOST_COLUMNS {
        writeln!(
            out,
            "\n{FAINT}The table of paths is too wide to print; `--format json` has it.{FAINT:#}"
        )?;
        return if paths.correlated.is_some() { legend(out, paths) } else { Ok(()) };
    }
    grid(out, paths)?;
    legend(out, paths)
}

fn predicate(table: &mut Table, predicate: Option<&Expression>) {
    let Some(Expression { parts, names, conflict, .. }) = predicate else { return };
    let mut lines = vec![format!("   when {}", parts[0])];
    for part in &parts[1..] {
        match lines.last_mut().filter(|line| line.len() + part.len() < LINE) {
            Some(line) => line.extend([" && ", part]),
            None => lines.push(format!("     && {part}")),
        }
    }
    lines.into_iter().for_each(|line| table.row([Cell::left(line)]));
    for it in names {
        let line = format!("        {} (line {}): {}", it.name, it.line, it.text);
        table.row([Cell::left(line).styled(FAINT)]);
    }
    if let Some(conflict) = conflict {
        let line = format!("   no input takes it: `{conflict}` cannot hold");
        table.row([Cell::left(line).styled(UNSURE)]);
    }
}

fn label(number: usize) -> String {
    format!("D{number}")
}

fn grid(out: &mut dyn Write, paths: &Required) -> Result<()> {
    let names = (1..=paths.decisions.len()).map(label);
    let bar = || Cell::left("|").styled(FAINT);
    let mark = |text: String| {
        if text.is_empty() { Cell::left("·").styled(FAINT) } else { Cell::left(text) }
    };
    let mut table = Table::default();
    let columns = names.map(Cell::left).chain([bar()]).chain(paths.links.iter().map(Cell::left));
    table.heading([Cell::left("path")].into_iter().chain(columns));
    for (number, path) in (1..).zip(&paths.cover) {
        let choices = path.choices.iter().map(|choices| mark(choices.join(",")));
        let counts = path
            .counts
            .iter()
            .map(|&times| mark(if times == 0 { String::new() } else { times.to_string() }));
        table.row([Cell::right(number)].into_iter().chain(choices).chain([bar()]).chain(counts));
    }
    writeln!(out)?;
    table.write(out, 2)
}

fn legend(out: &mut dyn Write, paths: &Required) -> Result<()> {
    let mut legend = Table::default();
    for (number, decision) in (1..).zip(&paths.decisions) {
        let reading = decision.reading.iter().flat_map(|it| {
            let kind = if it.process_dependent { "dependent" } else { "independent" };
            let inputs =
                if it.inputs.is_empty() { "no input".into() } else { it.inputs.join(", ") };
            [format!("process {kind}"), format!("reads {inputs}")]
        });
        let own = [label(number), format!("line {}", decision.line), shorten(&decision.text, 80)];
        legend.row(own.into_iter().chain(reading).map(Cell::left));
    }
    if !paths.decisions.is_empty() {
        writeln!(out)?;
    }
    legend.write(out, 2)?;

    let Some(correlated) = &paths.correlated else { return Ok(()) };
    if correlated.is_empty() {
        return writeln!(out, "\n{HEADING}No predicates are correlated{HEADING:#}");
    }
    writeln!(out, "\n{HEADING}Correlated predicates{HEADING:#}")?;
    let mut table = Table::default();
    for it in correlated {
        let labels: Vec<_> = it.decisions.iter().copied().map(label).collect();
        table.row([labels.join(", "), format!("share `{}`", it.input)].map(Cell::left));
    }
    table.write(out, 2)
}
