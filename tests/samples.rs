//! The samples show what their comments say.

use crate::support::{Project, checkout};

fn tested(sample: &str) -> Project {
    let code = std::fs::read_to_string(checkout().join("samples").join(sample).join("src/lib.rs"));
    let project = Project::library("2024", &code.unwrap());
    project.init();
    project.cargo(&["test"]).succeeds();
    project
}

#[test]
fn a_passing_test_on_the_wrong_path_is_caught_at_the_line_where_it_parts() {
    let project = tested("coincidence");
    let output = project.cfgmark(&["report"]).exits_with(1);
    let readme = std::fs::read_to_string(checkout().join("README.md")).unwrap();
    let shown = output.stdout.replace("sample::", "coincidence::");
    // The crate has another name here, which moves the columns.
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words(&readme).contains(&words(&shown)), "the README lacks:\n{shown}");

    let report = project.report(&[]);
    assert_eq!(report.verdict("bulk_discount_at_the_limit"), "coincidental");
    assert_eq!(report.paths("bulk_discount_at_the_limit", "price"), [("a a' c c' d d' f f'", 1)]);
    assert_eq!(report.test("bulk_discount_at_the_limit")["findings"][0]["labels"][0]["line"], 9);
    assert_eq!(
        report.function("price")["criteria"]["branch"]["missing"][0]["text"],
        "coupon is false"
    );

    project.edit("src/lib.rs", "amount > 100", "amount >= 100");
    project.cargo(&["test"]).succeeds();
    project.cfgmark(&["report"]).succeeds().says("3 tests: 3 confirmed");
}

#[test]
fn each_way_to_break_a_link_leaves_its_end_marker_out() {
    let report = tested("broken-links").report(&[]);
    let cases = [
        ("broken_by_a_panic", "average", "panic", 10),
        ("broken_by_a_return_in_a_macro", "double", "left", 24),
        ("broken_by_a_dropped_future", "save", "left", 31),
    ];
    for (test, function, cause, line) in cases {
        assert_eq!(report.paths(test, function), [("a", 1)]);
        assert_eq!(report.test(test)["paths"][0]["complete"], false);
        assert_eq!(report.verdict(test), "coincidental");
        let broken = &report.function(function)["broken"][0];
        assert_eq!((&broken["cause"], &broken["line"]), (&cause.into(), &line.into()));
    }
}
