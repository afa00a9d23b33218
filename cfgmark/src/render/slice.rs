//! A slice, as source.

use super::{BAD, FAINT, HEADING, UNSURE, shorten, visible};
use crate::slice::model::{Counts, Excerpt, Kind, Phase, PhaseKind, Role, Slice};
use crate::words::{count, grouped};
use anstyle::{AnsiColor, Style};
use std::io::{self, Write};

const SOURCE: Style = AnsiColor::Cyan.on_default();
/// How many of the phases that one depends on are named, the latest first.
const MOST_SOURCES: usize = 4;
const WIDEST_CODE: usize = 120;
/// How many of the functions that are left out are named.
const MOST_NAMED: usize = 12;

/// No more than about `most` lines of source are shown.
pub fn text(out: &mut dyn Write, slice: &Slice, most: usize) -> io::Result<()> {
    let kind = match slice.kind {
        Kind::Static => "Static",
        Kind::Dynamic => "Dynamic",
        Kind::Relevant => "Relevant",
    };
    let test = slice.test.as_ref().map(|it| format!(" of {it}")).unwrap_or_default();
    writeln!(out, "{HEADING}{kind} slice{test}{HEADING:#}, from {}", slice.from.text)?;
    match &slice.phases {
        Some(all) => phases(out, all)?,
        None => source(out, slice, most)?,
    }
    writeln!(out)?;
    for note in &slice.notes {
        writeln!(out, "{UNSURE}note{UNSURE:#}: {note}")?;
    }
    let (own, functions) = (slice.statements.in_slice, count(slice.functions.len(), "function"));
    match slice.statements.ran {
        Some(ran) => {
            let (own, ran) = (grouped(own as u64), count(ran, "statement"));
            writeln!(out, "The slice has {own} of the {ran} that ran, in {functions}")?;
            slice.statements.counts.iter().try_for_each(|it| counts(out, it))
        }
        None => writeln!(out, "The slice has {}, in {functions}", count(own, "statement")),
    }
}

fn counts(out: &mut dyn Write, counts: &Counts) -> io::Result<()> {
    let Counts { by_values, short_of_untraced, times_in_slice, times_ran } = *counts;
    let [values, traced, own, all] =
        [by_values, short_of_untraced, times_in_slice, times_ran].map(|it| grouped(it as u64));
    writeln!(out, "  {values} if no choice is followed")?;
    writeln!(out, "  {traced} if it stops at untraced code")?;
    writeln!(out, "  {own} of {all} if a statement counts each time that it ran")
}

fn phases(out: &mut dyn Write, all: &[Phase]) -> io::Result<()> {
    let (mut rows, mut open) = (Vec::new(), Vec::from_iter(all.iter().rev().map(|it| (it, 0))));
    while let Some((phase, depth)) = open.pop() {
        rows.push((phase, depth));
        open.extend(phase.phases.iter().rev().map(|it| (it, depth + 1)));
    }
    writeln!(out)?;
    if rows.is_empty() {
        return writeln!(out, "Nothing in this phase has part in the slice.");
    }
    let width = rows.iter().map(|it| it.0.id.len()).max().unwrap_or(0);
    for &(phase, depth) in &rows {
        let (id, guides) = (&phase.id, "│ ".repeat(depth));
        let style = if phase.kind == PhaseKind::Call { HEADING } else { Style::new() };
        let text = shorten(&visible(&phase.text), WIDEST_CODE / 2);
        write!(out, "{FAINT}{id:<width$}  {guides}{FAINT:#}{style}{text}{style:#}")?;
        if let Some(place) = phase.place.as_ref().filter(|_| phase.kind != PhaseKind::Statements) {
            write!(out, "  {FAINT}{}:{}{FAINT:#}", place.file, place.line)?;
        }
        if let Some(code) = &phase.code {
            write!(out, "  {FAINT}{}{FAINT:#}", shorten(&visible(code), WIDEST_CODE / 3))?;
        }
        if phase.folded {
            write!(out, "  {FAINT}… {}{FAINT:#}", count(phase.steps, "step"))?;
        }
        let sources = phase.depends_on.iter().map(|it| {
            let phase = it.phase.as_deref().unwrap_or("earlier");
            match shorten(&it.through.join(", "), WIDEST_CODE / 3) {
                through if through.is_empty() => format!("{SOURCE}{phase}{SOURCE:#}"),
                through => format!("{SOURCE}{phase}{SOURCE:#} ({through})"),
            }
        });
        let sources = Vec::from_iter(sources.rev());
        if !sources.is_empty() {
            write!(out, "   ← {}", sources[..sources.len().min(MOST_SOURCES)].join(", "))?;
        }
        if sources.len() > MOST_SOURCES {
            write!(out, " and {} more", sources.len() - MOST_SOURCES)?;
        }
        writeln!(out)?;
    }
    match rows.iter().rfind(|it| it.0.folded) {
        Some((it, _)) => {
            writeln!(out, "\nTo go into a phase, give its id, as in `--open {}`", it.id)
        }
        None => Ok(()),
    }
}

fn source(out: &mut dyn Write, slice: &Slice, most: usize) -> io::Result<()> {
    let (mut rest, mut room) = (&slice.functions[..], most);
    while let [first, later @ ..] = rest
        && room > 0
    {
        excerpt(out, first, room)?;
        (rest, room) = (later, room.saturating_sub(first.rows.len() + 2));
    }
    if !rest.is_empty() {
        writeln!(out, "\n{HEADING}Further off{HEADING:#} {FAINT}(`--full` shows them){FAINT:#}")?;
    }
    for Excerpt { name, file, line, rows, .. } in rest.iter().take(MOST_NAMED) {
        let lines = count(rows.iter().filter(|it| it.role != Role::Context).count(), "line");
        writeln!(out, "  {name}: {lines}  {FAINT}{file}:{line}{FAINT:#}")?;
    }
    if rest.len() > MOST_NAMED {
        writeln!(out, "  and {} more", rest.len() - MOST_NAMED)?;
    }
    Ok(())
}

/// If it is too long, the part that leads up to the start is shown, or else the end.
fn excerpt(out: &mut dyn Write, excerpt: &Excerpt, room: usize) -> io::Result<()> {
    let Excerpt { name, file, line, end_line, rows } = excerpt;
    writeln!(out, "\n{HEADING}{name}{HEADING:#}  {FAINT}{file}:{line}{FAINT:#}")?;
    let room = room.max(MOST_NAMED);
    let start = rows.iter().rposition(|it| it.role == Role::Start).map_or(rows.len(), |it| it + 1);
    let end = start.max(room).min(rows.len());
    let (shown, mut previous) = (&rows[end.saturating_sub(room)..end], line - 1);
    let indents = shown.iter().filter(|it| !it.text.is_empty());
    let indent = indents.map(|it| it.text.len() - it.text.trim_ascii_start().len()).min();
    for row in shown {
        if row.line > std::mem::replace(&mut previous, row.line) + 1 {
            writeln!(out, "{FAINT}{:>7}{FAINT:#}", "⋮")?;
        }
        let text = row.text.get(indent.unwrap_or(0)..).unwrap_or_default().replace('\t', "    ");
        let (line, text) = (row.line, shorten(&visible(&text), WIDEST_CODE));
        match row.role {
            Role::Start => writeln!(out, "{BAD}▶{BAD:#} {line:>5}  {HEADING}{text}{HEADING:#}")?,
            Role::Slice => writeln!(out, "● {line:>5}  {text}")?,
            Role::Context => {
                writeln!(out, "{FAINT}{}{FAINT:#}", format!("  {line:>5}  {text}").trim_end())?
            }
        }
    }
    if shown.len() < rows.len() {
        let more = count(rows.len() - shown.len(), "line");
        writeln!(out, "{FAINT}{:>7}  `--full` shows {more} more{FAINT:#}", "⋮")?;
    } else if previous < *end_line {
        writeln!(out, "{FAINT}{:>7}{FAINT:#}", "⋮")?;
    }
    Ok(())
}
