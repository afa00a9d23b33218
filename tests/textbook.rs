//! The classic examples give their known figures.

use crate::support::Project;

#[test]
fn annotated_functions_give_the_expected_verdicts_and_figures() {
    let project = Project::fixture("textbook");
    project.init();
    project.annotate("src");
    project.cargo(&["test"]);
    let expected: toml::Table = project.read("expected.toml").parse().unwrap();

    // Plain `cargo test` does not tell the outcome of a test that has no `#[intend]`.
    let report = project.report(&[]);
    for (test, verdict) in expected["verdicts"].as_table().unwrap() {
        let verdict = verdict.as_str().unwrap();
        let verdict = verdict.replace("coincidental", "off-path").replace("confirmed", "on-path");
        assert_eq!(report.verdict(test), verdict, "{test}");
    }
    check_figures(&project, &expected);
}

#[test]
fn unannotated_functions_give_the_expected_verdicts_and_figures() {
    let project = Project::fixture("textbook");
    project.cfgmark(&["test", "--no-report"]);
    let expected: toml::Table = project.read("expected.toml").parse().unwrap();
    let report = project.report(&[]);
    for (test, verdict) in expected["verdicts"].as_table().unwrap() {
        assert_eq!(report.verdict(test), verdict.as_str().unwrap(), "{test}");
    }
    check_figures(&project, &expected);
}

fn check_figures(project: &Project, expected: &toml::Table) {
    for case in ["control", "data"].iter().flat_map(|kind| expected[*kind].as_array().unwrap()) {
        let [function, tests] = ["function", "tests"].map(|key| case[key].as_str().unwrap());
        let report =
            project.report(&["--function", function, "--filter", tests, "--criterion=all"]);
        for (criterion, pair) in case["figures"].as_table().unwrap() {
            let pair: [u64; 2] = pair.clone().try_into().unwrap();
            assert_eq!(
                report.figures(function, criterion),
                pair,
                "{criterion} of {function} by {tests}"
            );
        }
    }
}
