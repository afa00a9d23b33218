//! One test, step by step.

use super::{BAD, FAINT, GOOD, HEADING, UNSURE, shorten};
use crate::deep::Ending;
use crate::harness::{Outcome, Panic};
use crate::story::model::{Step, StepKind, Story};
use crate::words::{count, quoted};
use anstyle::{AnsiColor, Style};
use std::io::{self, Write};

const VALUE: Style = AnsiColor::Cyan.on_default();
const WIDEST_CODE: usize = 72;
const MOST_PANICS: usize = 5;
const MOST_MESSAGE_LINES: usize = 12;
/// Deeper lines have no more guides than this, but a number.
const MOST_GUIDES: usize = 40;

pub fn text(out: &mut dyn Write, story: &Story) -> io::Result<()> {
    let mut lines = Lines { out, file: "", has_folds: false };
    story.steps.iter().try_for_each(|step| lines.step(step, 0))?;
    let Lines { out, has_folds, .. } = lines;
    if !story.steps.is_empty() {
        writeln!(out)?;
    }
    if story.cut_short {
        writeln!(
            out,
            "{UNSURE}The trace is cut short{UNSURE:#}: the test went on after it was full."
        )?;
    }
    for (names, what) in [(&story.untraced, "steps"), (&story.without_values, "values")] {
        if !names.is_empty() {
            let names = shorten(&names.join(", "), 2 * WIDEST_CODE);
            writeln!(
                out,
                "{UNSURE}No {what} are shown{UNSURE:#} where that would not compile: {names}"
            )?;
        }
    }
    for Panic { thread, file, line, message } in story.other_panics.iter().take(MOST_PANICS) {
        let message = message.lines().next().unwrap_or_default();
        writeln!(out, "Thread `{thread}` panicked at {file}:{line}: {message}")?;
    }
    let (style, verb) = match story.outcome {
        Outcome::Passed => (GOOD, "passed"),
        Outcome::Failed => (BAD, "failed"),
        _ => (BAD, "did not finish"),
    };
    write!(out, "{} {style}{verb}{style:#}", story.test)?;
    let panic = story
        .panic
        .iter()
        .map(|it| format!("it panicked at {}:{}: {}", it.file, it.line, it.message));
    match story.reason.iter().cloned().chain(panic).next() {
        Some(why) => writeln!(out, ": {}", why.lines().next().unwrap_or_default())?,
        None => writeln!(out)?,
    }
    write!(out, "{} traced", count(story.length, "step"))?;
    if has_folds {
        write!(
            out,
            "; to open the part at @N, run `cfgmark trace {} --open N`",
            quoted(&story.test)
        )?;
    }
    writeln!(out)
}

struct Lines<'a> {
    out: &'a mut dyn Write,
    /// That of the call whose steps are being written.
    file: &'a str,
    has_folds: bool,
}

impl<'a> Lines<'a> {
    fn step(&mut self, step: &'a Step, depth: usize) -> io::Result<()> {
        let outer = self.file;
        let elsewhere = step.spot.as_ref().filter(|it| it.file != outer);
        let is_failure = step.kind == StepKind::Failure;
        let line = step.spot.as_ref().filter(|_| !is_failure || elsewhere.is_none());
        self.margin(line.map(|it| it.line), depth)?;
        let values =
            step.values.iter().map(|it| format!("{} = {VALUE}{}{VALUE:#}", it.name, it.value));
        let (values, out) = (Vec::from_iter(values).join(", "), &mut *self.out);
        match step.kind {
            StepKind::Call if values.is_empty() => {
                write!(out, "{HEADING}{}{HEADING:#}", step.text)?
            }
            StepKind::Call => write!(out, "{HEADING}{}{HEADING:#}({values})", step.text)?,
            StepKind::Thread => write!(out, "{HEADING}On {}{HEADING:#}", step.text)?,
            StepKind::Fold => {}
            StepKind::Wait | StepKind::Jump => write!(out, "{FAINT}({}){FAINT:#}", step.text)?,
            StepKind::Failure => {
                write!(out, "{BAD}✗ {}{BAD:#}", step.text.lines().next().unwrap_or_default())?
            }
            StepKind::Statement | StepKind::Loop => {
                write!(out, "{}", shorten(&step.text, WIDEST_CODE))?
            }
            StepKind::Outcome | StepKind::Lap => write!(out, "{}", step.text)?,
        }
        let ending = step.ending.and_then(|ending| match ending {
            Ending::Left => None,
            Ending::Panicked => Some("panicked"),
            Ending::Dropped => Some("dropped while it waited"),
            Ending::Lost => Some("broke off"),
            Ending::Unfinished => Some("never ended"),
        });
        match (ending, &step.result, step.laps) {
            (Some(ending), ..) => write!(out, " → {UNSURE}{ending}{UNSURE:#}")?,
            (_, Some(result), _) => write!(out, " → {VALUE}{result}{VALUE:#}")?,
            (.., Some(laps)) => write!(out, " → {VALUE}{}{VALUE:#}", count(laps, "lap"))?,
            _ => {}
        }
        if step.kind != StepKind::Call && !values.is_empty() {
            write!(out, "   {FAINT}▸{FAINT:#} {values}")?;
        }
        if let Some(folded) = step.folded {
            let start = match step.kind {
                StepKind::Fold if step.text.is_empty() => "… ".to_owned(),
                StepKind::Fold => format!("… {}, ", step.text),
                _ => "   … ".to_owned(),
            };
            write!(out, "{FAINT}{start}{} @{}{FAINT:#}", count(folded, "step"), step.at)?;
            self.has_folds = true;
        }
        if let Some(spot) = elsewhere {
            let line = if is_failure { format!(":{}", spot.line) } else { String::new() };
            write!(out, "   {FAINT}in {}{line}{FAINT:#}", spot.file)?;
            self.file = &spot.file;
        }
        writeln!(out)?;
        for more in step.text.lines().skip(1).take(MOST_MESSAGE_LINES).filter(|_| is_failure) {
            self.margin(None, depth)?;
            writeln!(self.out, "{BAD}  {}{BAD:#}", shorten(more, 2 * WIDEST_CODE))?;
        }
        step.steps.iter().try_for_each(|inner| self.step(inner, depth + 1))?;
        self.file = outer;
        Ok(())
    }

    fn margin(&mut self, line: Option<usize>, depth: usize) -> io::Result<()> {
        let line = line.map(|it| it.to_string()).unwrap_or_default();
        let number = if depth > MOST_GUIDES { format!("[{depth}] ") } else { String::new() };
        write!(
            self.out,
            "{FAINT}{line:>5}  {}{number}{FAINT:#}",
            "│ ".repeat(depth.min(MOST_GUIDES))
        )
    }
}
