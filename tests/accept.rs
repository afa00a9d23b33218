//! `cfgmark accept`, and the verdicts that follow from its file.

use crate::support::{Project, Report};

const CODE: &str = "
pub fn price(amount: u32, coupon: bool) -> u32 {
    if amount >= 100 {
        amount - 10
    } else if coupon {
        amount - 10
    } else {
        amount
    }
}

pub fn odd_ones(all: &[u32]) -> usize {
    all.iter().filter(|&&it| if it % 2 == 1 { true } else { false }).count()
}

pub fn signs(all: &[i32]) -> i32 {
    let mut sum = 0;
    for &one in all {
        sum += if one < 0 { -1 } else { 1 };
    }
    sum
}

#[test]
fn at_the_limit() { assert_eq!(price(100, true), 90); }
#[test]
fn small() { assert_eq!(price(5, false), 5); }
#[test]
fn lists() { assert_eq!((odd_ones(&[1, 2, 3]), signs(&[-1, 1])), (2, 0)); }
";

fn accepted() -> Project {
    let project = Project::library("2021", CODE);
    project.cfgmark(&["accept", "--runs=1"]).succeeds().says("3 new tests");
    project
}

#[track_caller]
fn tested(project: &Project, status: i32) -> Report {
    Report(project.cfgmark(&["test", "--lib", "--format=json"]).exits_with(status).json())
}

#[test]
fn edits_that_change_no_path_raise_no_alarm() {
    let project = accepted();
    let file = project.read("cfgmark.paths");
    project.write("cfgmark.paths", format!("\u{feff}{}", file.replace('\n', " \r\n")));
    project.cfgmark(&["accept", "--runs=1", "--dry-run"]).succeeds().says("3 the same");

    project.edit("src/lib.rs", "it % 2 == 1", "it%2\n==1");
    project.cfgmark(&["accept", "--runs=1", "--dry-run"]).succeeds().says("stays as it is");

    project.edit("src/lib.rs", "pub fn price", "pub fn new(a: bool) { if a {} }\npub fn price");
    project.edit(
        "src/lib.rs",
        "    if amount >= 100",
        "if amount == 7 { return 0; }\nif 100\n<= amount",
    );
    project.edit(
        "src/lib.rs",
        "    all.iter()",
        "let _ = |a: bool| if a { 1 } else { 2 };\nall.iter()",
    );
    assert_eq!(tested(&project, 0).0["summary"]["verdicts"], serde_json::json!({"confirmed": 3}));
    let update = project.cfgmark(&["accept", "--runs=1", "--dry-run", "--format=json"]);
    assert_eq!(
        update.exits_with(1).json()["changed"][0],
        serde_json::json!({"test": "sample --lib at_the_limit", "function": "sample::price", "only_edited": true})
    );
}

#[test]
fn which_test_fills_a_shared_value_raises_no_alarm() {
    let project = Project::library("2021", CODE);
    let user = |name| {
        format!(
            "#[test]\nfn {name}() {{ assert_eq!(price(shared(), false) + signs(&[1]) as u32, 3); }}\n"
        )
    };
    project.append(
        "src/lib.rs",
        "pub fn shared() -> u32 {
            static SUM: std::sync::OnceLock<i32> = std::sync::OnceLock::new();
            *SUM.get_or_init(|| signs(&[1, 1, 1, -1])) as u32
        }\n",
    );
    project.append("src/lib.rs", &["user_b", "user_c"].map(user).concat());
    let update = project.cfgmark(&["accept", "--format=json", "--", "--test-threads=1"]);
    assert_eq!(
        update.succeeds().json()["shared"],
        serde_json::json!({"sample::signs": ["sample --lib user_b", "sample --lib user_c"]})
    );
    project.cfgmark(&["test", "--lib", "user_c"]).succeeds();
    project.append("src/lib.rs", &user("user_a"));
    project.cfgmark(&["test", "--lib", "--", "--test-threads=1"]).succeeds();

    // Their other paths are kept, and so are other tests' paths through that function.
    project.edit("src/lib.rs", "one < 0", "one > 0");
    assert_eq!(tested(&project, 3).verdict("lists"), "coincidental");
    assert!(project.read("cfgmark.paths").contains("test sample --lib user_b = 1: 2x1 4x1"));
}

#[test]
fn a_fault_that_no_assertion_sees_is_reported_at_its_line() {
    let project = accepted();
    project.edit("src/lib.rs", ">= 100", "> 100");
    let report = tested(&project, 1);
    assert_eq!(
        [report.verdict("at_the_limit"), report.verdict("small")],
        ["coincidental", "confirmed"]
    );
    let label = &report.test("at_the_limit")["findings"][0]["labels"][0];
    assert_eq!(label["line"], 3);
    assert_eq!(
        label["text"],
        "`amount > 100` is false 1 time; accepted: 0 times, as `amount >= 100`"
    );

    let before = project.read("cfgmark.paths");
    project.cfgmark(&["accept", "--runs=1", "--dry-run", "limit"]).exits_with(1).says("1 changed");
    assert_eq!(project.read("cfgmark.paths"), before);
    project.cfgmark(&["accept", "--runs=1", "limit"]).succeeds();
    assert_eq!(tested(&project, 0).0["summary"]["verdicts"], serde_json::json!({"confirmed": 3}));
}

#[test]
fn the_same_steps_in_another_order_are_another_path() {
    let project = accepted();
    project.edit("src/lib.rs", "one < 0", "one > 0");
    assert_eq!(tested(&project, 1).verdict("lists"), "coincidental");
}

#[test]
fn failing_unsteady_and_deleted_tests_are_left_out() {
    let project = accepted();
    project.edit("src/lib.rs", "#[test]\nfn small() { assert_eq!(price(5, false), 5); }", "");
    project.append(
        "src/lib.rs",
        "#[test]\nfn fails() { assert_eq!(price(1, false), 2); }\n\
         #[test]\nfn unsteady() { price(50, std::fs::create_dir(\"seen\").is_ok()); }",
    );
    project
        .cfgmark(&["accept"])
        .exits_with(3)
        .says("differs between runs")
        .says("1 removed, 2 left out");
    let file = project.read("cfgmark.paths");
    assert!(["small", "fails", "unsteady"].iter().all(|name| !file.contains(name)), "{file}");
}

#[test]
fn the_first_format_still_opens_and_a_damaged_file_is_named() {
    let project = Project::library("2021", CODE);
    let stored = include_str!("fixtures/formats/1/cfgmark.paths");
    project.write("cfgmark.paths", stored);
    assert_eq!(tested(&project, 0).0["summary"]["verdicts"], serde_json::json!({"confirmed": 3}));
    for (damage, says) in [
        ("<<<<<<< HEAD", "no known kind"),
        ("version 2", "upgrade"),
        ("test t = 1: 9x1 #0", "no path"),
    ] {
        project.write("cfgmark.paths", format!("{stored}{damage}\n"));
        let place = format!("cfgmark.paths:{}", stored.lines().count() + 1);
        project.cfgmark(&["report"]).exits_with(2).says(says).says(&place);
    }
    project.write("cfgmark.paths", "");
    project.cfgmark(&["report"]).exits_with(2).says("is empty");
    project.write("cfgmark.paths", stored.replace('\n', "\r"));
    assert_eq!(project.report(&[]).verdict("small"), "confirmed");
}

#[test]
fn a_doctest_keeps_its_paths_wherever_it_moves() {
    let doctest =
        |call: &str| format!("/// ```\n/// assert_eq!(sample::price({call}), 90);\n/// ```\n");
    let project = Project::library("2021", &(doctest("100, true") + CODE.trim_start()));
    project.cfgmark(&["accept", "--runs=2"]).succeeds().says("4 new tests");

    project.write("src/lib.rs", doctest("90, false") + &project.read("src/lib.rs"));
    project.cfgmark(&["accept", "--runs=1", "--dry-run", "--", "small"]).succeeds();
    project.edit("src/lib.rs", ">= 100", "> 100");
    let report = Report(project.cfgmark(&["test", "--doc", "--format=json"]).exits_with(1).json());
    let verdicts = [1, 4].map(|line| report.verdict(&format!("src/lib.rs - price (line {line})")));
    assert_eq!(verdicts, ["unstated", "coincidental"]);

    project.edit("src/lib.rs", &doctest("100, true"), "");
    project
        .cfgmark(&["accept", "--runs=1", "--doc"])
        .succeeds()
        .says("1 new test")
        .says("1 removed");
}
