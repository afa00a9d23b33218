//! `cfgmark trace`, and the deeper run that it makes.

use crate::support::{Output, Project};
use serde_json::Value;
use std::collections::BTreeMap;

/// How many calls took each path, by function and markers.
pub type Paths = BTreeMap<(String, String), u64>;

#[track_caller]
fn trace(project: &Project, arguments: &[&str]) -> Output {
    project.cfgmark(&[&["trace"], arguments].concat()).succeeds()
}

/// Every step within `outer`, in order.
fn steps(outer: &Value) -> Vec<&Value> {
    let inner = outer["steps"].as_array().into_iter().flatten();
    inner.flat_map(|step| [vec![step], steps(step)].concat()).collect()
}

/// The paths within `outer` of the functions that `counts`.
pub fn traced_paths(outer: &Value, counts: impl Fn(&str) -> bool) -> Paths {
    let mut paths = Paths::new();
    for call in steps(outer).into_iter().filter(|it| it["function"].as_str().is_some_and(&counts)) {
        *paths.entry(path_of(call)).or_default() += 1;
    }
    paths
}

/// The same from a test in a report.
pub fn recorded_paths(test: &Value) -> Paths {
    let mut paths = Paths::new();
    for path in test["paths"].as_array().unwrap() {
        *paths.entry(path_of(path)).or_default() += path["count"].as_u64().unwrap();
    }
    paths
}

fn path_of(call: &Value) -> (String, String) {
    ["function", "markers"].map(|key| call[key].as_str().unwrap().to_owned()).into()
}

#[test]
fn the_hazards_pass_and_take_the_paths_that_ordinary_records_show() {
    let project = Project::fixture("hazards");
    let report =
        project.cfgmark(&["test", "--tests", "--format=json", "--filter="]).succeeds().json();
    let functions = report["functions"].as_array().unwrap();
    let is_measured = |name: &str| functions.iter().any(|it| it["name"] == name);
    let tests = report["tests"].as_array().unwrap();
    assert_eq!(tests.len(), 70);
    for test in tests {
        let [name, package, target] =
            ["name", "package", "target"].map(|it| test[it].as_str().unwrap());
        let whole = format!("{}::{name}", target.strip_prefix("test ").unwrap_or(package));
        // These nest too deep for JSON, run on a thread of the harness or for as long as a race
        // takes, or start a program with no environment.
        let is_alike = target == "lib" && package != "alloc_count";
        let length = if is_alike { "--full" } else { "--lines=20" };
        let story = trace(&project, &[&whole, "--tests", "--format=json", length]).json();
        assert_eq!(story["outcome"], "passed", "{story:#}");
        assert_eq!(story["untraced"], Value::Array(Vec::new()));
        assert_eq!(story["without_values"], Value::Array(Vec::new()));
        if is_alike {
            assert_eq!(traced_paths(&story, is_measured), recorded_paths(test), "{whole}");
        }
    }
    assert_eq!(project.report(&["--tests", "--filter="]).0, report);
}

#[test]
fn showing_values_breaks_no_build_and_changes_nothing() {
    let project = Project::library("2024", "pub mod packed;\npub mod values;\n");
    project.write("src/packed.rs", include_str!("sample/packed.rs"));
    project.write("src/values.rs", include_str!("sample/values.rs"));
    project.cargo(&["test", "--lib"]).succeeds();
    let story = trace(&project, &["nothing_changes", "--full"]);
    assert!(!story.stdout.contains("would not compile"), "{story}");
    story
        .says("values::nothing_changes passed")
        .says("self.inner.count += 1;   ▸ self.inner.count = 3\n")
        .says("late = second;   ▸ late = \"bc\"\n")
        .says("(text, n) =>   ▸ text = \"bc\", n = 1\n")
        .says("let after = n + 1;   ▸ after = 2\n")
        .says("coerces(text = \"abc\", long = false) → \"c\"\n")
        .says("keeps\n");

    // Only the compiler can tell that this `push` takes its receiver away.
    let taker = "pub struct Once(String);\nimpl Once {\n pub fn push(self) -> String { self.0 }\n}\n\
        #[test]\nfn takes() {\n let once = Once(String::new());\n once.push();\n}\n";
    project.append("src/lib.rs", taker);
    trace(&project, &["takes"])
        .says("│ once.push();\n")
        .says("Once::push → \"\"\n")
        .says("No values are shown where that would not compile: sample::takes\n");
}

#[test]
fn a_failure_is_told_with_what_led_to_it() {
    let project = Project::library("2021", include_str!("sample/stories.rs"));
    assert_eq!(trace(&project, &["overruns"]).stdout, include_str!("sample/overruns.txt"));
    trace(&project, &["overruns", "--open=@84"]).says("lap 16   ▸ at = 15\n");
    let shallow =
        trace(&project, &["overruns", "--depth=1"]).says("… 42 more]) → panicked   … 103 steps @");
    assert!(!shallow.stdout.contains("lap"), "{shallow}");
    let filtered = trace(&project, &["overruns", "--function=sum", "--format=json"]).json();
    let calls = steps(&filtered).into_iter().filter_map(|it| it["function"].as_str());
    assert_eq!(Vec::from_iter(calls), ["sample::sum"]);

    let deep =
        trace(&project, &["recurses"]).says("… 492 levels of calls").says("down(n = 0) → panicked");
    assert!(deep.stdout.lines().count() < 40, "{deep}");
    trace(&project, &["halves"])
        .says("│ │ half(n = 6) → 3\n")
        .says("│ │ │ ✗ panicked: odd\n")
        .says("On thread 2\n")
        .says("Thread `<unnamed>` panicked at src/lib.rs:17: odd\n");
    trace(&project, &["returns_an_error"]).says("failed: it returned Error: ParseIntError");
    trace(&project, &["aborts"])
        .says("std::process::abort();\n       │ ✗ its process died of signal 6");
    trace(&project, &["waits_for_ever", "--timeout=1"])
        .says("receiver.recv().unwrap();\n       │ ✗ it was stopped after 1 s");

    project
        .cfgmark(&["trace", "overrun"])
        .exits_with(2)
        .says("the source has none; did you mean `overruns`?")
        .says("help: did you mean `overruns`?");
    project.cfgmark(&["trace", "overruns", "--open=999"]).exits_with(2).says("no position 999");
    project.cfgmark(&["report"]).exits_with(2);
}

#[test]
fn however_short_a_story_is_it_accounts_for_every_step() {
    fn total(outer: &Value) -> u64 {
        let is_step =
            |it: &Value| ["call", "statement", "outcome"].iter().any(|kind| it["kind"] == *kind);
        steps(outer)
            .into_iter()
            .map(|it| it["folded"].as_u64().unwrap_or(0) + u64::from(is_step(it)))
            .sum()
    }
    let code = "fn f(n: u32) -> u32 {\n let mut sum = 0;\n for i in 0..n {\n  if i % 3 == 1 {\n   continue;\n  }\n  \
        sum += f(i) + (0..i).map(|x| x + 1).sum::<u32>();\n }\n sum\n}\n#[test]\nfn t() {\n assert_eq!(f(12), f(11));\n}\n";
    let project = Project::library("2021", code);
    let whole = trace(&project, &["t", "--full", "--format=json"]).json();
    let length = total(&whole);
    assert!(length > 2000 && steps(&whole).iter().all(|it| it["folded"].is_null()));
    for (lines, open) in [(5, None), (30, None), (30, Some("700")), (200, Some("41"))] {
        let limit = format!("--lines={lines}");
        let flags = ["t", "--format=json", &limit]
            .into_iter()
            .chain(open.into_iter().flat_map(|it| ["--open", it]));
        let story = trace(&project, &Vec::from_iter(flags)).json();
        assert_eq!((total(&story), &story["length"]), (length, &length.into()));
        assert!(steps(&story).len() <= lines.max(60), "{} lines for {lines}", steps(&story).len());
    }
}
