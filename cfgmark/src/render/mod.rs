//! Turns models into what people and tools read.

pub mod accept;
pub mod calls;
pub mod divert;
pub mod graph;
pub mod html;
pub mod locate;
pub mod paths;
pub mod report;
pub mod runners;
pub mod sensitize;
pub mod slice;
pub mod svg;
mod table;
pub mod trace;

use crate::diagnostic::Diagnostic;
use crate::words::shorten;
use anstyle::{AnsiColor, Style};
use std::borrow::Cow;
use std::io::{self, Write};

const HEADING: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default();
const BAD: Style = AnsiColor::Red.on_default().bold();
const UNSURE: Style = AnsiColor::Yellow.on_default();

pub fn json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

/// `text` on one line, with an escape for each character that a terminal would obey or XML refuse.
fn visible(text: &str) -> Cow<'_, str> {
    let is_odd = |it: char| it.is_control() || "\u{2028}\u{2029}\u{fffe}\u{ffff}".contains(it);
    if !text.contains(is_odd) {
        return text.into();
    }
    let shown =
        |it: char| if is_odd(it) { it.escape_default().collect() } else { String::from(it) };
    text.chars().map(shown).collect()
}

/// The same for each of `lines`, with a line break between them.
fn visible_lines(lines: &[String]) -> String {
    lines.iter().map(|line| visible(line)).collect::<Vec<_>>().join("\n")
}

/// The lines of a message as a terminal shows it, with no colours.
fn plain_lines(diagnostic: &Diagnostic) -> Vec<String> {
    let text = anstream::adapter::strip_str(&diagnostic.render()).to_string();
    text.lines().map(|line| visible(line).into_owned()).collect()
}
