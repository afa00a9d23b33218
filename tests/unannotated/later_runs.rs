//! What a run leaves of the records of the runs before it.

use super::{RIGHT, project, traced};

#[test]
fn a_test_that_an_edit_switches_off_stops_counting() {
    let tests = "#[test]\nfn left() { side(true); }\nmod inner {\n#[test]\nfn right() { super::side(false); }\n}";
    for (before, attribute) in
        [("fn right", "#[ignore]"), ("fn right", "#[cfg(any())]"), ("mod inner", "#[cfg(any())]")]
    {
        let project = project(tests);
        assert_eq!(traced(&project, &["--lib"], 0).figures("side", "branch"), [2, 2]);
        project.edit("src/lib.rs", before, &format!("{attribute} {before}"));
        assert_eq!(
            traced(&project, &["--lib"], 0).figures("side", "branch"),
            [1, 2],
            "{attribute} {before}"
        );
    }
}

#[test]
fn a_test_that_only_the_flags_leave_out_still_counts() {
    let project = project(
        "#[test]\nfn left() { side(true); }\n#[test]\n#[ignore]\nfn slow() { side(false); }",
    );
    traced(&project, &["--lib", "--", "--ignored"], 0);
    assert_eq!(traced(&project, &["--lib"], 0).figures("side", "branch"), [2, 2]);
}

#[test]
fn an_edit_outside_any_function_is_pointed_out() {
    let project = project("pub const WAY: bool = true;\n#[test]\nfn either() { side(WAY); }");
    let warning = "ran before the last edit to src/lib.rs";
    let first = project.cfgmark(&["test", "--lib"]).succeeds();
    assert!(!format!("{}{}", first.stdout, first.stderr).contains(warning));
    project.edit("src/lib.rs", "= true", "= false");
    project.cfgmark(&["report"]).succeeds().says(warning);
}

#[test]
fn a_doctest_is_named_and_counted_once_in_any_format() {
    let project = project("/// ```\n/// sample::side(false);\n/// ```\npub struct Shown;");
    for format in [&["--format=pretty"][..], &["--format", "terse"], &["--format=terse"]] {
        let report = traced(&project, &[&["--doc", "--"], format].concat(), 0);
        assert_eq!(report.paths(report.names("tests")[0], "side"), [(RIGHT, 1)]);
        assert_eq!(report.calls("side"), 1);
    }
}
