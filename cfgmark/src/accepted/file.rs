//! Reads and writes `cfgmark.paths`. Each fact has a line to itself, so that a diff is small.

use super::{Accepted, Course, Shape, Step, TestKey};
use crate::diagnostic::{Diagnostic, Text};
use crate::project::Workspace;
use anyhow::{Context, Result};
use cfgmark_flow::{Span, Way};
use std::collections::BTreeMap;
use std::io::Write;

pub const FILE_NAME: &str = "cfgmark.paths";
const VERSION: &str = "1";
const REMEDY: &str = "restore the file from version control, or remove it and run `cfgmark accept`";
const HEADER: &str = "\
# The paths that `cfgmark accept` saw. Commit this file, and change it only with that command.
# test NAME = CALLS: STEPxTIMES ... #DIGEST OF THE ORDER";

impl Accepted {
    /// A workspace with no such file has accepted nothing.
    pub fn read(workspace: &Workspace) -> Result<Accepted> {
        let path = workspace.root.join(FILE_NAME);
        if !path.exists() {
            return Ok(Accepted::default());
        }
        let text = std::fs::read_to_string(&path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Accepted::parse(&text)?)
    }

    fn parse(text: &str) -> Result<Accepted, Diagnostic> {
        let mut parser = Parser::default();
        let mut start = 0;
        for line in text.split_inclusive(['\n', '\r']) {
            if let Err(why) = parser.line(line.trim_start_matches('\u{feff}').trim()) {
                let place = Text::new(FILE_NAME, text.to_owned())
                    .place(Span { start, end: start + line.trim_end().len() });
                return Err(Diagnostic::error("the accepted paths cannot be read")
                    .at(place, why)
                    .help(REMEDY));
            }
            start += line.len();
        }
        // An emptied file would otherwise switch every check off without a word.
        if !parser.has_version {
            return Err(Diagnostic::error(format!("{FILE_NAME} is empty")).help(REMEDY));
        }
        parser.end_function();
        Ok(parser.accepted)
    }

    pub fn write(&self, workspace: &Workspace) -> Result<()> {
        crate::files::replace(&workspace.root.join(FILE_NAME), |out| self.print(out))
    }

    fn print(&self, out: &mut dyn Write) -> std::io::Result<()> {
        writeln!(out, "{HEADER}\nversion {VERSION}")?;
        for (shape, tests) in &self.0 {
            writeln!(out, "\nfunction {}", shape.function)?;
            for (Step { subject, way, labels }, number) in shape.steps.iter().zip(1..) {
                writeln!(out, "  step {number} {subject} {way}")?;
                labels.iter().try_for_each(|label| writeln!(out, "    label {label}"))?;
            }
            for (test, Course { calls, counts, order }) in tests {
                write!(out, "  test {test} = {calls}:")?;
                counts.iter().try_for_each(|(step, times)| write!(out, " {}x{times}", step + 1))?;
                writeln!(out, " #{order:08x}")?;
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Parser {
    accepted: Accepted,
    has_version: bool,
    function: Option<(Shape, BTreeMap<TestKey, Course>)>,
}

impl Parser {
    fn line(&mut self, line: &str) -> Result<(), &'static str> {
        let (word, rest) = first_word(line);
        match (word, &mut self.function) {
            _ if line.is_empty() || line.starts_with('#') => {}
            ("version", _) if rest == VERSION => self.has_version = true,
            ("version", _) => return Err("a later cfgmark wrote this; upgrade to read it"),
            _ if !self.has_version => return Err("the file must start with its version"),
            ("function", _) => {
                self.end_function();
                self.function =
                    Some((Shape { function: rest.to_owned(), steps: Vec::new() }, BTreeMap::new()));
            }
            ("step", Some((shape, _))) => {
                let (number, text) = first_word(rest);
                let mut ways = Way::ALL.into_iter().map(Way::words);
                let step = ways.find_map(|way| {
                    Some(Step {
                        subject: text.strip_suffix(way)?.trim_end().to_owned(),
                        way,
                        labels: Vec::new(),
                    })
                });
                let step = step.filter(|_| number.parse() == Ok(shape.steps.len() + 1));
                shape.steps.push(step.ok_or("this is not the function's next step")?);
            }
            ("label", Some((shape, _))) => {
                shape
                    .steps
                    .last_mut()
                    .ok_or("a label must follow a step")?
                    .labels
                    .push(rest.to_owned());
            }
            ("test", Some((shape, tests))) => {
                let (test, course) =
                    test(rest, shape.steps.len()).ok_or("this is no path of the function above")?;
                tests.insert(test, course);
            }
            _ => return Err("this line is of no known kind"),
        }
        Ok(())
    }

    fn end_function(&mut self) {
        if let Some((shape, mut tests)) = self.function.take() {
            self.accepted.0.entry(shape.into()).or_default().append(&mut tests);
        }
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace)
        .map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

fn test(text: &str, steps: usize) -> Option<(TestKey, Course)> {
    let (name, rest) = text.rsplit_once('=')?;
    let (calls, rest) = rest.split_once(':')?;
    let (counts, order) = rest.split_once('#')?;
    let counts = counts.split_whitespace().map(|count| {
        let (step, times) = count.split_once('x')?;
        let step = step.parse::<usize>().ok()?.checked_sub(1).filter(|&step| step < steps)?;
        Some((step, times.parse().ok()?))
    });
    let course = Course {
        calls: calls.trim().parse().ok()?,
        counts: counts.collect::<Option<_>>()?,
        order: u32::from_str_radix(order, 16).ok()?,
    };
    Some((TestKey(crate::words::one_line(name)), course))
}

#[test]
fn a_damaged_file_is_refused_or_is_written_back_as_it_was_read() {
    let stored = include_str!("../../../tests/fixtures/formats/1/cfgmark.paths");
    let labelled = "version 1\nfunction f\nstep 1 A =>\nlabel é\ntest p --lib t = 2: 1x2 #0\n";
    crate::mutate::fuzz_text(&[stored, labelled], 2000, |text| match Accepted::parse(text) {
        Ok(accepted) => {
            let mut printed = Vec::new();
            accepted.print(&mut printed).unwrap();
            assert!(Accepted::parse(str::from_utf8(&printed).unwrap()).unwrap() == accepted);
        }
        Err(error) => assert!(error.render().contains(FILE_NAME)),
    });
}
