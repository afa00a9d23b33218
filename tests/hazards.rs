//! Programs that a careless rewrite breaks.

use crate::support::Project;
use serde_json::Value;

const CRATES: [&str; 5] = ["e2015", "e2018", "e2021", "e2024", "strict"];

#[test]
fn the_attribute_on_every_function_changes_no_result_and_no_warning() {
    let project = Project::fixture("hazards");
    let selection: Vec<&str> = CRATES.iter().flat_map(|name| ["-p", name]).collect();
    let with = |words: &[&'static str]| [words, &selection].concat();
    let observe = || {
        let output =
            project.cargo(&with(&["test", "--lib", "--message-format", "json"])).succeeds();
        let results =
            output.stdout.lines().filter(|line| line.contains(" ... ")).map(str::to_owned);
        let mut results: Vec<String> = results.collect();
        results.sort();
        (results, output.diagnostics())
    };
    let plain = observe();

    let checkout = crate::support::checkout().to_str().unwrap();
    for name in CRATES {
        project.cfgmark(&["init", "--path", checkout, "-p", name]).succeeds();
        project.annotate(name);
    }
    project.annotate("shared");
    assert_eq!(observe(), plain);

    let report = project.cfgmark(&with(&["report", "--format", "json"])).succeeds().json();
    let names = |list: &str, wanted: fn(&Value) -> bool| -> Vec<&str> {
        let rows = report[list].as_array().unwrap().iter().filter(|row| wanted(row));
        rows.map(|row| row["name"].as_str().unwrap()).collect()
    };
    let is_const = |row: &Value| row["reason"].as_str().unwrap().contains("const fn");
    assert_eq!(names("unmeasured", is_const), ["e2021::const_contexts::bits"]);
    // A function that the attribute gave up on would pass its tests too, but have no calls.
    assert_eq!(
        names("functions", |row| row["calls"] == 0),
        ["e2021::diverging::halve::{closure#0}", "e2021::shadowed_names::drop"]
    );
    assert_eq!(names("unmeasured", |_| true).len(), 4, "{:#}", report["unmeasured"]);
}
