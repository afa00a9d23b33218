//! A slice, as source.

use super::{BAD, FAINT, HEADING, UNSURE, shorten, visible};
use crate::slice::model::{Excerpt, Kind, Role, Slice};
use crate::words::{count, grouped};
use std::io::{self, Write};

const WIDEST_CODE: usize = 120;
/// How many of the functions that are left out are named.
const MOST_NAMED: usize = 12;

/// No more than about `most` lines of source are shown.
pub fn text(out: &mut dyn Write, slice: &Slice, most: usize) -> io::Result<()> {
    let kind = match slice.kind {
        Kind::Dynamic => "Dynamic",
        Kind::Relevant => "Relevant",
    };
    let test = slice.test.as_ref().map(|it| format!(" of {it}")).unwrap_or_default();
    writeln!(out, "{HEADING}{kind} slice{test}{HEADING:#}, from {}", slice.from.text)?;
    source(out, slice, most)?;
    writeln!(out)?;
    for note in &slice.notes {
        writeln!(out, "{UNSURE}note{UNSURE:#}: {note}")?;
    }
    let (own, functions) = (slice.statements.in_slice, count(slice.functions.len(), "function"));
    match slice.statements.ran {
        Some(ran) => {
            let (own, ran) = (grouped(own as u64), count(ran, "statement"));
            writeln!(out, "The slice has {own} of the {ran} that ran, in {functions}")
        }
        None => writeln!(out, "The slice has {}, in {functions}", count(own, "statement")),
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
    for Excerpt { name, file, line, rows } in rest.iter().take(MOST_NAMED) {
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
    let Excerpt { name, file, line, rows } = excerpt;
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
    }
    Ok(())
}
