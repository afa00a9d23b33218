//! The attributes as users write them: with mistakes, with other attributes, and on whole scopes.

use crate::support::{Diagnostic, Project};
use serde_json::Value;

const BUILD: [&str; 5] = ["test", "--lib", "--no-run", "--message-format", "json"];

#[test]
fn each_mistake_gives_one_error_on_its_own_tokens() {
    let code = include_str!("sample/mistakes.rs");
    let project = Project::library("2024", code);
    project.init();
    let errors = project.cargo(&BUILD).exits_with(101).diagnostics();

    let notes = (1..).zip(code.lines()).filter_map(|(line, text)| {
        let (tokens, message) = text.split_once("// error at `")?.1.split_once("`: ")?;
        Some((line, tokens, message))
    });
    let notes: Vec<_> = notes.collect();
    let fits = |error: &Diagnostic, &(line, tokens, message): &(u64, &str, &str)| {
        error.line == line && error.tokens == tokens && error.message.starts_with(message)
    };
    let unexpected: Vec<_> =
        errors.iter().filter(|it| !notes.iter().any(|note| fits(it, note))).collect();
    assert!(unexpected.is_empty(), "{unexpected:#?}");
    assert_eq!(errors.len(), notes.len(), "{errors:#?}");
}

#[test]
fn they_stack_with_other_attributes_in_either_order() {
    let project = Project::library("2024", include_str!("sample/stacking.rs"));
    let dependencies = r#"
        [dependencies]
        async-trait = "0.1"
        tokio = { version = "1", features = ["macros", "rt"] }
        tracing = "0.1"
    "#;
    project.append("Cargo.toml", &dependencies.replace("        ", ""));
    let report = run_and_report(&project);
    let functions = [
        "Above::get",
        "Below::get",
        "Inside::get",
        "Store::provided",
        "above_instrument",
        "async_above_instrument",
        "async_below_instrument",
        "below_instrument",
    ];
    assert_eq!(true_paths(&report, "calls_each_once"), functions);
    for test in ["traced_above_tokio", "traced_below_tokio"] {
        assert_eq!(true_paths(&report, test), [test]);
    }
    let tests = report["tests"].as_array().unwrap().iter();
    let intents = tests.filter(|test| test["name"].as_str().unwrap().starts_with("intent"));
    assert_eq!(
        intents.map(|test| &test["verdict"]).collect::<Vec<_>>(),
        ["confirmed"; 5],
        "{report:#}"
    );
}

#[test]
fn on_a_scope_or_in_a_template_it_covers_every_function_but_tests() {
    let report = run_and_report(&Project::library("2024", include_str!("sample/scopes.rs")));
    let called = [
        "Measure::flag",
        "Stack::marked_twice",
        "Stack::top",
        "chooser!::$name",
        "outer::free",
        "outer::free::nested",
        "outer::inner::PICK::{closure#0}",
    ];
    assert_eq!(true_paths(&report, "outer::calls_each_once"), called);
    let functions = report["functions"].as_array().unwrap().iter();
    let others: Vec<_> = functions.filter(|it| !called.contains(&name(&it["name"]))).collect();
    assert_eq!(
        others.iter().map(|it| name(&it["name"])).collect::<Vec<_>>(),
        ["Stack::never_called"]
    );
}

#[test]
fn a_hidden_jump_is_not_taken_for_the_open_way_to_the_same_place() {
    let report = run_and_report(&Project::library("2021", include_str!("sample/jumps.rs")));
    for (name, complete) in [("stays", true), ("jumps", false)] {
        let test = report["tests"].as_array().unwrap().iter().find(|it| it["name"] == name);
        let paths = test.unwrap()["paths"].as_array().unwrap();
        assert_eq!(paths.len(), 7, "{paths:#?}");
        assert!(paths.iter().all(|path| path["complete"] == complete), "{paths:#?}");
    }
}

#[test]
fn warnings_and_panics_stay_where_they_were() {
    let code = include_str!("sample/positions.rs");
    let project = Project::library("2021", code);
    project.init();
    let observe = || {
        let warnings = project.cargo(&BUILD).succeeds().diagnostics();
        let run = project.cargo(&["test", "--lib", "--", "--nocapture"]).succeeds().stdout;
        let panics = run.lines().skip_while(|line| !line.contains("panicked at"));
        (warnings, panics.take(2 * 13).map(str::to_owned).collect::<Vec<_>>())
    };
    let (mut warnings, panics) = observe();
    assert!(warnings.len() > 15 && panics.len() == 2 * 13, "{warnings:#?} {panics:#?}");

    project.annotate("src");
    warnings.retain(|it| !code.lines().nth(it.line as usize - 1).unwrap().ends_with("// lost"));
    assert_eq!(observe(), (warnings, panics));
}

fn run_and_report(project: &Project) -> Value {
    project.init();
    assert_eq!(project.cargo(&BUILD).diagnostics(), []);
    project.cargo(&["test", "--lib"]).succeeds();
    project.cfgmark(&["report", "--format", "json", "--filter", ""]).succeeds().json()
}

/// The functions that a test called, each of which must have gone once through a true `if`.
fn true_paths<'r>(report: &'r Value, test: &str) -> Vec<&'r str> {
    let test = report["tests"].as_array().unwrap().iter().find(|it| it["name"] == test).unwrap();
    let paths = test["paths"].as_array().unwrap();
    for path in paths {
        assert!(path["markers"] == "a a' b b' d d'" && path["count"] == 1, "{path}");
    }
    let mut names: Vec<_> = paths.iter().map(|path| name(&path["function"])).collect();
    names.sort_unstable();
    names
}

fn name(function: &Value) -> &str {
    function.as_str().unwrap().trim_start_matches("sample::")
}
