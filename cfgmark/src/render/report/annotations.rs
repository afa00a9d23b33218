//! The workflow commands that make GitHub Actions show messages beside the code.

use super::repository::Repository;
use crate::diagnostic::{Diagnostic, Place, Severity};
use crate::render::{shorten, visible_lines};
use crate::report::model::Report;
use crate::words::count;
use std::io::{Result, Write};

/// GitHub shows this many of each level from one step, and drops the rest.
const MOST_OF_A_LEVEL: usize = 10;
/// GitHub cuts a message at 4,096 characters.
const LONGEST: usize = 4000;

struct Annotation<'a> {
    title: String,
    place: Option<&'a Place>,
    lines: Vec<String>,
}

pub fn write(out: &mut dyn Write, report: &Report, repository: &Repository) -> Result<()> {
    // The gaps of a whole workspace are no news on each run, but those of a change are.
    let results = || report.results().filter(|_| report.diff.is_some());
    let gaps = results().flat_map(|(function, criterion, result)| {
        result.missing.iter().map(move |it| {
            let notes = it.notes.iter().map(ToString::to_string);
            let lines = [it.sentence(function)].into_iter().chain(notes);
            let title = format!("cfgmark: missing for {criterion}");
            Annotation { title, place: Some(&it.place), lines: lines.collect() }
        })
    });
    let gap_count = results().map(|it| it.2.missing_count()).fold(0, u128::saturating_add);
    write_with_gaps(out, repository, report.diagnostics().collect(), gaps, gap_count)
}

pub fn write_messages(
    out: &mut dyn Write,
    all: &[Diagnostic],
    repository: &Repository,
) -> Result<()> {
    write_with_gaps(out, repository, all.iter().collect(), std::iter::empty(), 0)
}

fn write_with_gaps<'a>(
    out: &mut dyn Write,
    repository: &Repository,
    diagnostics: Vec<&'a Diagnostic>,
    gaps: impl Iterator<Item = Annotation<'a>>,
    gap_count: u128,
) -> Result<()> {
    let of =
        |severity| diagnostics.iter().filter(move |it| it.severity == severity).map(|it| said(it));
    let errors = level(out, repository, "error", of(Severity::Error))?;
    let shown = errors + level(out, repository, "warning", of(Severity::Warning).chain(gaps))?;
    match gap_count.saturating_add(diagnostics.len() as u128) - shown {
        0 => Ok(()),
        more => {
            let more = count(more, "more message");
            writeln!(out, "::notice title=cfgmark::It has {more} than GitHub can show.")
        }
    }
}

fn said(diagnostic: &Diagnostic) -> Annotation<'_> {
    let title = diagnostic.code.map_or("cfgmark".to_owned(), |code| format!("cfgmark: {code}"));
    Annotation { title, place: diagnostic.place(), lines: diagnostic.sentences() }
}

/// Returns how many it wrote.
fn level<'a>(
    out: &mut dyn Write,
    repository: &Repository,
    name: &str,
    annotations: impl Iterator<Item = Annotation<'a>>,
) -> Result<u128> {
    let mut written = 0;
    for Annotation { title, place, lines } in annotations.take(MOST_OF_A_LEVEL) {
        write!(out, "::{name} ")?;
        if let Some(place) = place {
            let (file, at) = (property(&repository.path(&place.text.name)), place.position());
            write!(out, "file={file},line={},col={},", at.line, at.column)?;
        }
        let text = visible_lines(&lines);
        writeln!(out, "title={}::{}", property(&title), data(&shorten(&text, LONGEST)))?;
        written += 1;
    }
    Ok(written)
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// Puts a space of no width into whatever GitHub would take for a command in `text`.
pub fn defused(text: &str) -> String {
    let lines = text.split_inclusive(['\n', '\r']).map(|line| {
        let plain = anstream::adapter::strip_str(line).to_string();
        let name = plain.trim_start().strip_prefix("::");
        let is_command = name.is_some_and(|it| it.starts_with(char::is_alphabetic));
        line.replacen("::", ":\u{200b}:", usize::from(is_command)).replace("##[", "##\u{200b}[")
    });
    lines.collect()
}

/// The same for a format that programs read, by its name. No line of those starts with `::`, and
/// where the format has an escape, what it says stays the same.
pub fn defused_in(format: &str, text: &str) -> String {
    let safe = match format {
        "json" | "sarif" => r"##\u005b",
        "cobertura" | "junit" | "svg" => "##&#91;",
        _ => "##\u{200b}[",
    };
    text.replace("##[", safe)
}
