//! The tests' verdicts as JUnit XML.

use super::xml::{self, Attributes, Xml};
use crate::harness::Outcome;
use crate::intent::Verdict;
use crate::render::plain_lines;
use crate::report::model::TestReport;
use std::io::{Result, Write};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mishap {
    Failure,
    Error,
    Skipped,
}

pub fn write(out: &mut dyn Write, tests: &[TestReport]) -> Result<()> {
    let mut suites = tests.chunk_by(|a, b| (&a.package, &a.target) == (&b.package, &b.target));
    xml::document(out, |xml| {
        counted(xml, "testsuites", "cfgmark", tests, |xml| {
            suites.try_for_each(|tests| {
                let name = format!("{} ({})", tests[0].package, tests[0].target);
                counted(xml, "testsuite", &name, tests, |xml| {
                    tests.iter().try_for_each(|test| case(xml, &name, test))
                })
            })
        })
    })
}

fn counted<'a>(
    xml: &mut Xml<'a>,
    element: &str,
    name: &str,
    tests: &[TestReport],
    children: impl FnOnce(&mut Xml<'a>) -> Result<()>,
) -> Result<()> {
    let count = |kind| tests.iter().filter_map(mishap).filter(|it| it.0 == kind).count();
    let attributes: &Attributes = &[
        ("name", &name),
        ("tests", &tests.len()),
        ("failures", &count(Mishap::Failure)),
        ("errors", &count(Mishap::Error)),
        ("skipped", &count(Mishap::Skipped)),
    ];
    xml.parent(element, attributes, children)
}

fn case(xml: &mut Xml, suite: &str, test: &TestReport) -> Result<()> {
    let named: &Attributes = &[("name", &test.name), ("classname", &suite)];
    let place = test.place.as_ref().map(|it| (&it.text.name, it.line()));
    let attributes = match &place {
        Some((file, line)) => [named, &[("file", file), ("line", line)]].concat(),
        None => named.to_vec(),
    };
    let verdict = test.verdict.name();
    xml.parent("testcase", &attributes, |xml| {
        let property: &Attributes = &[("name", &"verdict"), ("value", &verdict)];
        xml.parent("properties", &[], |xml| xml.empty("property", property))?;
        let Some((kind, message)) = mishap(test) else { return Ok(()) };
        let code = test.findings.first().and_then(|it| it.code).unwrap_or(verdict);
        let attributes: &Attributes = &[("message", &message), ("type", &code)];
        let findings: Vec<String> = test.findings.iter().flat_map(plain_lines).collect();
        match kind {
            Mishap::Failure => xml.text("failure", attributes, &findings),
            Mishap::Error => xml.text("error", attributes, &findings),
            Mishap::Skipped => xml.empty("skipped", &attributes[..1]),
        }
    })
}

/// A case with none reads as a pass, so a test that nothing is known of is skipped.
fn mishap(test: &TestReport) -> Option<(Mishap, &str)> {
    Some(match (test.findings.first(), test.outcome, &test.reason) {
        (Some(finding), ..) => (Mishap::Failure, &finding.message),
        (_, Outcome::Failed, _) => (Mishap::Failure, "it failed"),
        (_, Outcome::Unfinished, _) => (Mishap::Error, "it did not finish"),
        (_, _, Some(doubt)) => (Mishap::Skipped, doubt),
        (_, Outcome::Ignored, _) => (Mishap::Skipped, "it is ignored"),
        (_, Outcome::Unknown, _) if test.verdict == Verdict::Unstated => {
            (Mishap::Skipped, "it has no intent, and its outcome is not known")
        }
        (_, Outcome::Unknown | Outcome::Passed, _) => return None,
    })
}
