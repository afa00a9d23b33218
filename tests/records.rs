//! Whose each call is under plain `cargo test`, and what counts from one run to the next.

use crate::support::Project;
use std::fs;
use std::path::PathBuf;

const CODE: &str = r#"
use cfgmark_runtime::trace_paths;

/// ```
/// assert_eq!(sample::side(false), 1);
/// ```
#[trace_paths]
pub fn side(left: bool) -> i32 {
    if left { -1 } else { 1 }
}

#[trace_paths]
pub fn depth(n: u32) -> u32 {
    if n == 0 { 0 } else { 1 + depth(n - 1) }
}

#[trace_paths]
pub fn idle() {}

#[cfg(any())]
#[trace_paths]
pub fn removed() {}

#[test]
fn left() { side(true); }

#[test]
fn recursive() { depth(3); }

#[test]
fn on_threads() {
    std::thread::spawn(|| depth(0)).join().unwrap();
    std::thread::Builder::new().name("worker".into()).spawn(|| depth(0)).unwrap().join().unwrap();
}

#[test]
#[ignore]
fn slow() { side(true); }
"#;

fn tested() -> Project {
    let project = Project::library("2021", CODE);
    project.write(
        "tests/outside.rs",
        "#[test]\nfn twice() { sample::side(true); sample::side(true); }\n",
    );
    project.init();
    project.cargo(&["test"]).succeeds();
    project
}

fn record_files(project: &Project) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(project.target_dir().join("cfgmark/records")).min_depth(2);
    entries.into_iter().map(|entry| entry.unwrap().into_path()).collect()
}

#[test]
fn each_call_goes_to_the_test_that_made_it_or_to_none() {
    let project = tested();
    let report = project.report(&["--filter="]);
    assert_eq!(
        report.names("tests"),
        ["left", "on_threads", "recursive", "slow", "twice", "doctests"]
    );
    assert_eq!(report.paths("left", "side"), [("a a' b b' d d'", 1)]);
    assert_eq!(report.paths("twice", "side"), [("a a' b b' d d'", 2)]);
    assert_eq!(report.paths("doctests", "side"), [("a a' c c' d d'", 1)]);
    assert_eq!(report.paths("recursive", "depth"), [("a a' b b' d d'", 1), ("a a' c c' d d'", 3)]);
    assert_eq!(report.paths("on_threads", "depth"), []);
    assert_eq!(report.test("slow")["outcome"], "ignored");

    let report = project.report(&[]);
    assert_eq!(report.names("functions"), ["sample::side", "sample::depth", "sample::idle"]);
    assert_eq!(report.names("unmeasured"), [""; 0]);
    assert_eq!((report.calls("depth"), report.figures("idle", "branch")), (6, [0, 1]));
    assert_eq!(project.report(&["--test=outside"]).calls("side"), 2);
}

#[test]
fn a_thread_with_the_name_of_another_test_is_not_that_test() {
    let project = tested();
    project.edit("src/lib.rs", "\"worker\"", "\"recursive\"");
    project.edit(
        "src/lib.rs",
        "fn recursive",
        "#[cfgmark_runtime::intend(depth, takes = [\"n == 0 is true\"])]\nfn recursive",
    );
    project.cargo(&["test", "--lib"]).succeeds();
    let report = project.report(&["--filter=recursive"]);
    assert_eq!(report.paths("recursive", "depth"), [("a a' b b' d d'", 1), ("a a' c c' d d'", 3)]);
}

#[test]
fn a_test_run_alone_owns_its_threads() {
    let project = tested();
    // These are the arguments that nextest gives each test.
    project.cargo(&["test", "--lib", "--", "--exact", "on_threads", "--nocapture"]).succeeds();
    let report = project.report(&["--filter=on_threads"]);
    assert_eq!(report.paths("on_threads", "depth"), [("a a' b b' d d'", 2)]);
    assert_eq!(project.report(&[]).calls("depth"), 6);
}

#[test]
fn a_later_run_replaces_only_the_tests_that_it_runs() {
    let project = tested();
    for arguments in [&["test"][..], &["test", "left"], &["test", "--", "--test-threads", "1"]] {
        project.cargo(arguments).succeeds();
        assert_eq!(project.report(&[]).calls("side"), 4, "after {arguments:?}");
    }
    project.cargo(&["test", "--lib", "--", "--ignored"]).succeeds();
    assert_eq!(project.report(&[]).calls("side"), 5);

    project.cfgmark(&["clean"]).succeeds();
    project.cfgmark(&["report"]).exits_with(2).says("no records");
}

#[test]
fn old_records_of_changed_code_never_count() {
    let project = tested();
    project.edit("src/lib.rs", "pub fn side", "// Moved down.\n\npub fn side");
    let report = project.report(&["--tests"]);
    assert_eq!((report.calls("side"), report.calls("depth")), (3, 6));

    project.edit("src/lib.rs", "{ -1 }", "{ -2 }");
    let report = project.report(&["--tests"]);
    assert_eq!((report.calls("side"), report.figures("side", "branch")), (0, [0, 2]));
    assert_eq!(report.function("side")["changed"], true);

    project.edit("src/lib.rs", "#[test]\nfn recursive() { depth(3); }", "");
    assert_eq!(project.report(&[]).calls("depth"), 0);
    project.cargo(&["test", "left"]).succeeds();
    let report = project.report(&[]);
    assert_eq!((report.calls("side"), report.calls("depth")), (1, 0));
    assert!(!report.names("tests").contains(&"recursive"));

    project.cargo(&["test", "--test=outside"]).succeeds();
    assert_eq!(project.report(&[]).calls("side"), 3);
    fs::remove_file(project.root().join("tests/outside.rs")).unwrap();
    assert_eq!(project.report(&[]).calls("side"), 1);
}

#[test]
fn a_damaged_record_is_named_and_left_out() {
    let project = tested();
    let is_outside =
        |path: &PathBuf| fs::read(path).unwrap().windows(8).any(|it| it == b"outside-");
    let path = record_files(&project).into_iter().find(is_outside).unwrap();
    let whole = fs::read(&path).unwrap();
    let mut scribbled = whole.clone();
    scribbled[4096..].fill(0x55);
    for damaged in [&whole[..whole.len() - 100], &scribbled, &[]] {
        fs::write(&path, damaged).unwrap();
        project.cfgmark(&["report"]).succeeds().says(path.file_name().unwrap().to_str().unwrap());
        assert_eq!(project.report(&[]).calls("side"), 2);
    }
}

#[test]
fn a_test_that_was_cut_short_is_not_off_its_path() {
    let project = Project::library("2021", CODE);
    project.append(
        "src/lib.rs",
        "#[test]\nfn stops() {
            let how = std::env::var(\"HOW\").unwrap();
            if how == \"at once\" { std::process::exit(0) }
            side(false);
            if how == \"abort\" { std::process::abort() }
            if how == \"exit\" { std::process::exit(0) }
        }",
    );
    let intent = |test, step| {
        format!("[[intent]]\ntest = '{test}'\nfunction = 'side'\ntakes = ['{step}']\n")
    };
    project
        .write("cfgmark.toml", intent("stops", "left is true") + &intent("left", "left is false"));
    project.init();
    let verdicts = |how: &str, flags: &[&str]| {
        let mut cargo = project.command(env!("CARGO"));
        cargo.args(["test", "--lib", "--"]).args(flags).env("HOW", how).output().unwrap();
        let report = project.report(&[]);
        ["left", "stops"].map(|test| report.verdict(test).to_owned())
    };
    assert_eq!(verdicts("well", &["--test-threads=1"]), ["off-path", "off-path"]);
    for how in ["abort", "exit"] {
        assert_eq!(verdicts(how, &["--test-threads=1"]), ["off-path", "undecided"], "{how}");
    }
    assert_eq!(verdicts("well", &["--exact", "stops"])[1], "off-path");
    assert_eq!(verdicts("at once", &["--exact", "stops"])[1], "undecided");
}
