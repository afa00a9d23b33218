//! What `cfgmark divert` found, as text for a terminal.

use super::table::{Cell, Table};
use super::{BAD, FAINT, GOOD, HEADING};
use crate::diagnostic::Diagnostic;
use crate::divert::model::{Diverted, Findings, Verdict};
use crate::words::{Words, count};
use std::collections::BTreeMap;
use std::io::{Result, Write};

/// How many tests a line names.
const MOST_NAMED: usize = 3;

/// `in_full` lists what was not diverted place by place, and every test's own answer.
pub fn text(out: &mut dyn Write, findings: &Findings, in_full: bool) -> Result<()> {
    let Findings { diversions, justified, not_diverted, no_evidence, .. } = findings;
    for diagnostic in messages(findings, in_full) {
        writeln!(out, "{}\n", diagnostic.render())?;
    }

    let mut table = Table::default();
    let is_shown =
        |it: &&Diverted| it.result != Verdict::Unnoticed && (in_full || it.has_own_answer);
    for it in diversions.iter().filter(is_shown).chain(justified.iter().filter(|_| in_full)) {
        table.row([Cell::left(&it.place), Cell::left(format!("{}, sent to {}", it.step, it.to))]);
        let verb = if it.result == Verdict::Timeout { "never ended" } else { "noticed" };
        let lists = [(verb, &it.noticing_tests, GOOD), ("passed", &it.coincidental_tests, BAD)];
        for (verb, tests, style) in lists.into_iter().filter(|it| !it.1.is_empty()) {
            table.row([
                Cell::default(),
                Cell::left(format!("  {verb}: {}", tests.join(", "))).styled(style),
            ]);
        }
        it.reason.iter().for_each(|reason| {
            table.row([Cell::default(), Cell::left(format!("  justified: {reason}"))])
        });
    }
    table.write_section(out, "Each test's answer")?;

    let (mut table, mut reasons) = (Table::default(), BTreeMap::<&str, usize>::new());
    for it in not_diverted {
        match in_full {
            true => table.row([Cell::left(&it.place), Cell::left(&it.reason)]),
            false => {
                *reasons.entry(it.reason.split(": ").next().unwrap_or_default()).or_default() += 1
            }
        }
    }
    reasons.iter().for_each(|(reason, places)| {
        table.row([Cell::right(count(places, "place")), Cell::left(reason)])
    });
    (!reasons.is_empty()).then(|| table.row([Cell::left("`--full` lists them").styled(FAINT)]));
    table.write_section(out, "Not diverted")?;
    if !no_evidence.is_empty() {
        writeln!(
            out,
            "{HEADING}Failing or flaky, and so no evidence{HEADING:#}\n  {}\n",
            named(no_evidence, in_full)
        )?;
    }

    let mut table = Table::default();
    if findings.outdated > 0 {
        let outdated = count(findings.outdated, "kept verdict");
        table.row([Cell::left(format!("{outdated}; run `cfgmark divert` again"))]);
    }
    table.write_section(out, "Out of date, and left out")?;
    if let Some(first) = diversions.iter().find(|it| it.result == Verdict::Unnoticed) {
        let comment = format!("// cfgmark: justified(divert: {}): REASON", first.step.plain());
        writeln!(
            out,
            "Add a test that depends on each unnoticed step, or justify it above its line:"
        )?;
        writeln!(out, "  {FAINT}{comment}{FAINT:#}\n")?;
    }

    let number = |verdict| diversions.iter().filter(|it| it.result == verdict).count();
    let [unnoticed, noticed, timeouts] =
        [Verdict::Unnoticed, Verdict::Noticed, Verdict::Timeout].map(number);
    let (all, style) = (
        count(diversions.len() + justified.len(), "diversion"),
        if unnoticed == 0 { GOOD } else { BAD },
    );
    write!(out, "{HEADING}{all}{HEADING:#}: {style}{unnoticed} unnoticed{style:#}, ")?;
    writeln!(out, "{noticed} noticed, {timeouts} timed out, {} justified", justified.len())
}

/// The unnoticed diversions, and then the problems.
pub fn messages(findings: &Findings, in_full: bool) -> Vec<Diagnostic> {
    let unnoticed: Vec<&Diverted> =
        findings.diversions.iter().filter(|it| it.result == Verdict::Unnoticed).collect();
    let alike = |a: &&Diverted, b: &&Diverted| {
        (&a.function, a.place.span, &a.step, &a.coincidental_tests)
            == (&b.function, b.place.span, &b.step, &b.coincidental_tests)
    };
    let found = unnoticed.chunk_by(alike).map(|it| finding(it, findings.filtered, in_full));
    found.chain(findings.problems.iter().cloned()).collect()
}

/// One step, with the other ways that the same tests pass on.
fn finding(group: &[&Diverted], filtered: bool, in_full: bool) -> Diagnostic {
    let (first, ways) = (group[0], Words::join(group.iter().map(|it| it.to.clone()), ", or "));
    let how = if first.put_off { "for one more lap" } else { "each time" };
    let path = match group.iter().map(|it| it.path_changed).collect::<Option<Vec<bool>>>() {
        Some(changes) if changes.contains(&true) => "the function's other choices changed after it",
        Some(_) => "the function's other choices stayed the same",
        None => "whether the function's other choices changed is not known",
    };
    Diagnostic::error(format!(
        "in `{}`, no {} notices being sent away from {}",
        first.function,
        if filtered { "test that was asked" } else { "test" },
        first.step
    ))
    .code("unnoticed")
    .at(first.place.clone(), format!("forced {how}: {ways}"))
    .note("passed", named(&first.coincidental_tests, in_full))
    .note("  path", path)
}

fn named(tests: &[String], in_full: bool) -> String {
    match tests.split_at_checked(MOST_NAMED).filter(|_| !in_full) {
        Some((first, rest @ [_, ..])) => format!("{}, and {} more", first.join(", "), rest.len()),
        _ => tests.join(", "),
    }
}
