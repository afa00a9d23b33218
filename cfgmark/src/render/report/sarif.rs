//! The report as a SARIF 2.1.0 log. Each finding and each gap is a result.

use super::repository::Repository;
use crate::criteria;
use crate::diagnostic::{Diagnostic, Place};
use crate::render::visible;
use crate::report::model::*;
use cfgmark_flow::{Id, LinkId};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::cell::Cell;
use std::io::{Result, Write};

/// GitHub refuses a log with more results than this.
const MOST_RESULTS: usize = 25_000;
/// It also refuses one of more than 10 MB after gzip, which leaves a tenth or less of such text.
const MOST_BYTES: usize = 30_000_000;
/// Code flows take most of the room, so they stop early enough to leave some for the other results.
const MOST_BYTES_WITH_FLOWS: usize = 12_000_000;
/// It shows 1,000 steps of a result, which can have two flows.
const MOST_STEPS: usize = 500;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// The rules other than the criteria, each with its level.
const RULES: [(&str, &str, &str); 8] = [
    ("coincidental", "error", "A test passed, but not by its intended path"),
    ("failed-off-path", "error", "A test failed, and left its intended path"),
    ("off-path", "error", "A test left its intended path"),
    ("lifecycle", "error", "A test calls methods in an order that their type's lifecycle forbids"),
    ("threshold", "error", "Coverage is under a threshold"),
    ("undecided", "note", "The records do not show whether a test kept to its intended path"),
    ("limited", "note", "A function has too many obligations to count or to list"),
    ("unmeasured", "note", "Code is not measured"),
];

struct Log<'a> {
    repository: &'a Repository<'a>,
    /// The size of the results so far.
    bytes: Cell<usize>,
    lacks_flows: Cell<bool>,
}

pub fn write(out: &mut dyn Write, report: &Report, repository: &Repository) -> Result<()> {
    let log = Log { repository, bytes: Cell::new(0), lacks_flows: Cell::new(false) };
    let (mut all, mut results) = (log.results(report), Vec::new());
    while results.len() < MOST_RESULTS
        && log.bytes.get() < MOST_BYTES
        && let Some(result) = all.next()
    {
        // As text, they take a small part of the room that they take as values.
        let text = serde_json::value::to_raw_value(&result)?;
        log.bytes.set(log.bytes.get() + text.get().len());
        results.push(text);
    }
    let cuts = [
        log.lacks_flows.get().then(|| "the later results have no code flows".to_owned()),
        all.next().map(|_| format!("only the first {} results are in this log", results.len())),
    ];
    let cuts: Vec<Diagnostic> = cuts.into_iter().flatten().map(Diagnostic::warning).collect();
    let notifications = report.problems.iter().chain(&cuts).map(|it| log.diagnostic(it));
    let invocation = json!({
        "executionSuccessful": !report.has_errors(),
        "toolExecutionNotifications": notifications.collect::<Value>(),
    });
    let driver =
        json!({ "name": "cfgmark", "version": env!("CARGO_PKG_VERSION"), "rules": rules(report) });
    let run = Run {
        tool: json!({ "driver": driver }),
        invocations: [invocation],
        column_kind: "unicodeCodePoints",
        results,
        properties: Properties { summary: &report.summary },
    };
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    crate::render::json(out, &Sarif { schema, version: "2.1.0", runs: [run] })
}

#[derive(serde::Serialize)]
struct Sarif<'a> {
    #[serde(rename = "$schema")]
    schema: &'a str,
    version: &'a str,
    runs: [Run<'a>; 1],
}

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<'a> {
    tool: Value,
    invocations: [Value; 1],
    column_kind: &'a str,
    results: Vec<Box<serde_json::value::RawValue>>,
    properties: Properties<'a>,
}

/// A total can be too large for a [`Value`].
#[derive(serde::Serialize)]
struct Properties<'a> {
    summary: &'a Summary,
}

fn rules(report: &Report) -> Value {
    let rule = |id: &str, level: &str, short: &str, full: &str| {
        json!({
            "id": id,
            "shortDescription": { "text": short },
            "fullDescription": { "text": full },
            "help": { "text": full },
            "defaultConfiguration": { "level": level },
        })
    };
    let is_asked = |name: &str| report.summary.criteria.0.iter().any(|it| it.0 == name);
    let criteria = criteria::ALL.iter().filter(|it| is_asked(it.name)).map(|it| {
        let full = format!(
            "`{}` has an obligation for each {}. Write a test that meets this one, or justify it.",
            it.name, it.each
        );
        rule(&format!("missing/{}", it.name), "warning", &format!("Missing for {}", it.name), &full)
    });
    let others = RULES.iter().map(|(id, level, text)| rule(id, level, text, &format!("{text}.")));
    others.chain(criteria).collect()
}

impl Log<'_> {
    /// The weightiest come first, since the log may be cut short.
    fn results<'a>(&'a self, report: &'a Report) -> impl Iterator<Item = Value> + 'a {
        let findings = report.findings().map(|finding| {
            let mut result = self.diagnostic(finding);
            result["ruleId"] = json!(finding.code);
            // GitHub refuses a result with no place, as a threshold on the command line has.
            if finding.place().is_none() {
                result["locations"] = json!([self.file("Cargo.toml", json!({ "startLine": 1 }))]);
            }
            let related = finding.labels.iter().skip(1).zip(1..).map(|(label, id)| {
                let mut location = self.told(&label.place, &label.text);
                location["id"] = json!(id);
                location
            });
            result["relatedLocations"] = related.collect();
            result
        });
        let undecided = report.tests.iter().filter_map(|test| {
            let text = format!("`{}` is undecided: {}", test.name, test.reason.as_ref()?);
            Some(self.result("undecided", "note", test.place.as_ref()?, &[text]))
        });
        let unmeasured = report.unmeasured.iter().map(|it| {
            let text = format!("Code in `{}` is not measured: {}", it.name, it.reason);
            self.result("unmeasured", "note", &it.place, &[text])
        });
        let limited = report.results().filter_map(|(function, criterion, result)| {
            let why = match (&result.count, result.missing_count() - result.missing.len() as u128) {
                (Count::Limited { limit }, _) => format!("is not in the totals: {limit}"),
                (_, 0) => return None,
                (_, more) => format!("lacks {more} more than are listed"),
            };
            let text = format!("For {criterion}, `{}` {why}", function.name);
            Some(self.result("limited", "note", &function.place, &[text]))
        });
        let gaps = report.results().flat_map(|(function, criterion, result)| {
            result.missing.iter().enumerate().map(move |(rank, it)| (rank, function, criterion, it))
        });
        // The first gaps of every function and criterion come before the thousandth of any.
        let mut gaps: Vec<_> = gaps.collect();
        gaps.sort_by_key(|it| it.0);
        let gaps =
            gaps.into_iter().map(|(_, function, criterion, it)| self.gap(function, criterion, it));
        findings.chain(undecided).chain(limited).chain(unmeasured).chain(gaps)
    }

    fn gap(&self, function: &FunctionReport, criterion: &str, gap: &ObligationReport) -> Value {
        let nearest = gap.nearest.iter().map(ToString::to_string);
        let lines = [gap.sentence(function)].into_iter();
        let lines = lines.chain(gap.notes.iter().map(ToString::to_string)).chain(nearest);
        let rule = format!("missing/{criterion}");
        let mut result = self.result(&rule, "warning", &gap.place, &lines.collect::<Vec<_>>());
        result["locations"][0]["logicalLocations"] =
            json!([{ "fullyQualifiedName": function.name, "kind": "function" }]);
        if self.bytes.get() > MOST_BYTES_WITH_FLOWS {
            self.lacks_flows.set(true);
            return result;
        }
        let step = |at, text: &str| json!({ "location": self.told(at, text) });
        let flow = |run: &[LinkId]| {
            let definition = gap.pair.iter().map(|it| step(&it.definition, "the definition"));
            let used = gap.pair.iter().map(|_| step(&gap.place, "the use"));
            // A definition lies on the first link, and so after the choice that leads there.
            let links = run.iter().skip(usize::from(gap.pair.is_some())).take(MOST_STEPS);
            let links = links.filter_map(|link| function.links[link.index()].step.as_ref());
            let links = links.map(|(at, words)| step(at, &words.to_string()));
            json!({ "threadFlows": [{ "locations": definition.chain(links).chain(used).collect::<Value>() }] })
        };
        let [first, second] = &gap.runs;
        let first = (!first.is_empty() || gap.pair.is_some()).then(|| flow(first));
        let flows: Vec<Value> =
            first.into_iter().chain((!second.is_empty()).then(|| flow(second))).collect();
        if !flows.is_empty() {
            result["codeFlows"] = flows.into();
        }
        result
    }

    fn diagnostic(&self, diagnostic: &Diagnostic) -> Value {
        let locations: Value = diagnostic.place().iter().map(|it| self.location(it)).collect();
        let message = message(&diagnostic.sentences());
        json!({ "level": diagnostic.severity, "message": message, "locations": locations })
    }

    fn result(&self, rule: &str, level: &str, place: &Place, lines: &[String]) -> Value {
        let (message, location) = (message(lines), self.location(place));
        json!({ "ruleId": rule, "level": level, "message": message, "locations": [location] })
    }

    fn told(&self, place: &Place, text: &str) -> Value {
        let mut location = self.location(place);
        location["message"] = message(&[text.to_owned()]);
        location
    }

    fn location(&self, place: &Place) -> Value {
        let (start, end) = (place.position(), place.text.source.position(place.first_line().end));
        let region = json!({
            "startLine": start.line,
            "startColumn": start.column,
            "endLine": end.line,
            "endColumn": end.column,
        });
        self.file(&place.text.name, region)
    }

    fn file(&self, name: &str, region: Value) -> Value {
        let uri = utf8_percent_encode(&self.repository.path(name), ESCAPED).to_string();
        let artifact = json!({ "uri": uri, "uriBaseId": "%SRCROOT%" });
        json!({ "physicalLocation": { "artifactLocation": artifact, "region": region } })
    }
}

/// Even plain text has placeholders, such as `{0}`, and links, such as `[here](1)`.
fn message(lines: &[String]) -> Value {
    let text = lines.iter().map(|line| visible(line)).collect::<Vec<_>>().join("\n");
    let mut text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    }
    json!({ "text": text })
}
