//! The report as GitHub's Markdown, for a pull request or a job's summary.
//!
//! All of the user's text goes into code spans and fenced blocks. There it can make no markup, and
//! neither `@name` nor `#2` is a link.

use super::Length;
use crate::diagnostic::Diagnostic;
use crate::harness::Outcome;
use crate::render::{plain_lines, shorten, visible};
use crate::report::model::*;
use crate::words::count;
use std::cmp::Reverse;
use std::io::{Result, Write};

/// In bytes. GitHub takes 65,536 characters in a comment, and 1 MiB in the summary of a step.
const COMMENT_ROOM: usize = 64_000;
const SUMMARY_ROOM: usize = 1_000_000;
/// What is kept for a section's last line, which says how many rows it leaves out.
const LAST_LINE_ROOM: usize = 100;
const WIDEST: usize = 300;
const MOST_LINES: usize = 40;

struct Section {
    head: String,
    rows: Vec<String>,
    /// How many rows it would have if it had room. Some of them may not be in `rows`.
    wanted: u128,
    tail: &'static str,
}

pub fn write(out: &mut dyn Write, report: &Report, length: Length) -> Result<()> {
    let mut sections = vec![findings(report), totals(report), files(report)];
    sections.extend((0..report.summary.criteria.0.len()).map(|at| missing(report, at, length)));
    sections.extend(lists(report));
    sections.retain(|it| it.wanted > 0);

    let headline = headline(report);
    let room = if length == Length::Full { SUMMARY_ROOM } else { COMMENT_ROOM };
    let frames = sections.iter().map(|it| it.head.len() + it.tail.len() + LAST_LINE_ROOM);
    share_out(room.saturating_sub(headline.len() + frames.sum::<usize>()), &mut sections);
    write!(out, "{headline}")?;
    for Section { head, rows, wanted, tail } in sections {
        write!(out, "\n{head}{}", rows.concat())?;
        if let more @ 1.. = wanted - rows.len() as u128 {
            writeln!(out, "\n… and {more} more.")?;
        }
        write!(out, "{tail}")?;
    }
    Ok(())
}

/// Each section gets an equal part of the room, and what one does not need goes to the longer ones.
fn share_out(mut room: usize, sections: &mut [Section]) {
    let mut order: Vec<&mut Section> = sections.iter_mut().collect();
    order.sort_by_cached_key(|it| it.rows.iter().map(String::len).sum::<usize>());
    for (left, section) in (1..=order.len()).rev().zip(order) {
        let floor = room - room / left;
        let fits = |row: &&String| {
            room.checked_sub(row.len()).filter(|&it| it >= floor).map(|it| room = it).is_some()
        };
        let kept = section.rows.iter().take_while(fits).count();
        section.rows.truncate(kept);
    }
}

impl Section {
    fn open(head: &str, rows: impl Iterator<Item = String>) -> Section {
        let rows: Vec<String> = rows.collect();
        Section { head: head.to_owned(), wanted: rows.len() as u128, rows, tail: "" }
    }

    fn folded(self, title: &str) -> Section {
        let Section { head, wanted, .. } = &self;
        let head = format!("<details><summary>{title} ({wanted})</summary>\n\n{head}");
        Section { head, tail: "\n</details>\n", ..self }
    }
}

fn headline(Report { summary, tests, functions, diff, .. }: &Report) -> String {
    let verdicts = summary.verdicts.iter().map(|(it, number)| format!("{number} {}", it.name()));
    let verdicts = verdicts.collect::<Vec<_>>().join(", ");
    let mut parts = vec![format!("**{}**", count(tests.len(), "test"))];
    parts.extend((!verdicts.is_empty()).then(|| format!(": {verdicts}")));
    parts.extend(super::mishaps(tests).map(|it| format!("; **{it}**")));
    parts.push(format!(". **{}**", count(functions.len(), "function")));
    parts.extend(diff.iter().map(|it| format!(" changed since {}", code(it))));
    parts.extend(super::left_out(summary).map(|it| format!("; {it}")));
    format!("## cfgmark\n\n{}.\n", parts.concat())
}

fn findings(report: &Report) -> Section {
    let block = |diagnostic: &Diagnostic| {
        let all = plain_lines(diagnostic);
        let lines = all.iter().take(MOST_LINES).map(|line| shorten(line, WIDEST) + "\n");
        let text: String = lines.chain((all.len() > MOST_LINES).then(|| "…\n".into())).collect();
        let fence = "`".repeat(longest_run(&text).max(2) + 1);
        format!("\n{fence}text\n{text}{fence}\n")
    };
    // A missed threshold or a mistake must not be crowded out by tests that one edit sent astray.
    let mut all: Vec<&Diagnostic> = report.diagnostics().collect();
    all.rotate_left(report.tests.iter().map(|test| test.findings.len()).sum());
    Section::open("### Findings\n", all.into_iter().map(block))
}

fn totals(report: &Report) -> Section {
    let rows = report.summary.criteria.0.iter();
    let rows = rows.map(|(name, figures)| format!("| {name} | {} |\n", share(figures)));
    Section::open("| Criterion | Covered |\n|---|--:|\n", rows)
}

/// Those with the most gaps come first.
fn files(report: &Report) -> Section {
    let names: String = report.summary.criteria.0.iter().map(|it| format!(" {} |", it.0)).collect();
    let head =
        format!("| File |{names}\n|---|{}\n", "--:|".repeat(report.summary.criteria.0.len()));
    let mut files: Vec<&FileReport> = report.files.iter().collect();
    files.sort_by_key(|file| Reverse(file.criteria.0.first().map(|it| it.1.total - it.1.covered)));
    let rows = files.into_iter().map(|file| {
        let cells: String =
            file.criteria.0.iter().map(|it| format!(" {} |", share(&it.1))).collect();
        format!("| {} |{cells}\n", code(&file.file).replace('|', r"\|"))
    });
    Section::open(&head, rows).folded("Files")
}

/// As in a terminal, functions that tests already reach come first.
fn missing(report: &Report, index: usize, length: Length) -> Section {
    let mut gaps: Vec<_> =
        report.functions.iter().map(|it| (it, &it.criteria.0[index].1)).collect();
    gaps.sort_by_key(|(function, result)| (function.calls == 0, Reverse(result.missing_count())));
    let most = length.max(Length::Chosen).per_function();
    let rows = gaps.iter().flat_map(|(function, result)| {
        let name = code(&function.name);
        let listed = result.missing.iter().take(most);
        listed.map(move |it| {
            let doubt = if it.unknown { " (unknown)" } else { "" };
            format!("- {} in {name}: {}{doubt}\n", code(&it.place), code(it.text.plain()))
        })
    });
    let wanted = gaps.iter().map(|it| it.1.missing_count()).fold(0, u128::saturating_add);
    let title = format!("Missing for {}", report.summary.criteria.0[index].0);
    Section { wanted, ..Section::open("", rows) }.folded(&title)
}

fn lists(report: &Report) -> [Section; 5] {
    let row =
        |first: String, name: &str, why: &str| format!("- {first} {}: {}\n", code(name), code(why));
    let has_failed = |it: &&TestReport| matches!(it.outcome, Outcome::Failed | Outcome::Unfinished);
    let failed = report.tests.iter().filter(has_failed).map(|it| format!("- {}\n", code(&it.name)));
    let undecided = report
        .tests
        .iter()
        .filter_map(|it| Some(format!("- {}: {}\n", code(&it.name), code(it.reason.as_ref()?))));
    let idle = report.functions.iter().filter(|it| it.calls == 0 && !it.changed);
    let idle = idle.map(|it| format!("- {} {}\n", code(&it.place), code(&it.name)));
    let limited = report.results().filter_map(|(function, name, result)| match &result.count {
        Count::Limited { limit } => Some(row(format!("{name} of"), &function.name, limit)),
        Count::Exact { .. } => None,
    });
    let unmeasured = report.unmeasured.iter().map(|it| row(code(&it.place), &it.name, &it.reason));
    [
        Section::open("", failed).folded("Tests that did not pass"),
        Section::open("", undecided).folded("Undecided"),
        Section::open("", idle).folded("Never called"),
        Section::open("", limited).folded("Limited, and not in the totals"),
        Section::open("", unmeasured).folded("Unmeasured"),
    ]
}

fn share(figures: &Figures) -> String {
    let Figures { covered, total, limited_functions } = *figures;
    match (limited_functions, figures.percent()) {
        (0, Some(percent)) => format!("{covered}/{total} ({percent}%)"),
        (0, None) => "0/0".to_owned(),
        _ => format!("{covered}/{total}, and {} limited", count(limited_functions, "function")),
    }
}

fn code(text: impl ToString) -> String {
    let text = shorten(&visible(&text.to_string()), WIDEST);
    let ticks = "`".repeat(longest_run(&text) + 1);
    let space = if ticks.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{ticks}{space}{text}{space}{ticks}")
}

/// The most backticks in a row.
fn longest_run(text: &str) -> usize {
    text.split(|it| it != '`').map(str::len).max().unwrap_or(0)
}
