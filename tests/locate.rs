//! `cfgmark locate`.

use crate::support::Project;
use serde_json::{Value, json};

/// The limit on line 3 should be included.
const PRICES: &str = "\
pub fn price(amount: u32, is_member: bool) -> u32 {
    let mut due = amount;
    if amount > 100 {
        due -= 10;
    }
    let fee = fee(is_member);
    due
}
fn fee(is_member: bool) -> u32 {
    if is_member { 0 } else { 5 }
}
#[cfg(test)]
fn check(amount: u32, is_member: bool, due: u32) { assert_eq!(price(amount, is_member), due); }
#[test]
fn at_the_limit() { check(100, true, 90); }
#[test]
fn above() { check(200, true, 190); }
#[test]
fn far_above() { check(900, false, 890); }
";

#[track_caller]
fn locate(project: &Project, arguments: &[&str], status: i32) -> Value {
    project.cfgmark(&[&["locate", "--format=json"], arguments].concat()).exits_with(status).json()
}

#[track_caller]
fn suspect(found: &Value, line: u64) -> &Value {
    let mut suspects = found["suspects"].as_array().unwrap().iter();
    suspects.find(|it| it["line"] == line).unwrap_or_else(|| panic!("no line {line} in {found:#}"))
}

#[track_caller]
fn assert_says(value: &Value, text: &str) {
    assert!(value.to_string().contains(text), "no {text:?} in {value:#}");
}

#[test]
fn a_wrong_condition_comes_first_with_every_kind_of_reason() {
    let project = Project::library("2021", PRICES);
    let found = locate(&project, &["--lib"], 1);
    let mut lines =
        Vec::from_iter(found["suspects"].as_array().unwrap().iter().map(|it| it["line"].as_u64()));
    assert_eq!(lines[0], Some(3), "{found:#}");
    lines.sort();
    assert_eq!(
        lines,
        [2, 3, 6, 7, 10].map(Some),
        "test code is no suspect, nor is what did not run"
    );
    assert_eq!(found["missing"], json!([]));

    let (first, fee) = (suspect(&found, 3), &suspect(&found, 10)["signals"]);
    assert_says(&first["why"], "at_the_limit passes when amount > 100 is forced to be true");
    assert_says(&first["why"], "in 1 of 1 failing test and 0 of 2 passing");
    let signals = ["link_ochiai", "difference", "slice", "cure"];
    assert_eq!(signals.map(|it| first["signals"][it].as_f64()), [Some(1.0); 4]);
    assert!(
        (first["signals"]["plain_ochiai"].as_f64().unwrap() - 3_f64.sqrt().recip()).abs() < 1e-9
    );
    assert_eq!(["difference", "slice", "cure"].map(|it| fee[it].as_f64()), [Some(0.0); 3]);

    let choice = json!({
        "kind": "choice", "file": "src/lib.rs", "line": 3, "column": 8, "times": 1,
        "failing": "amount > 100 is false", "passing": "amount > 100 is true",
    });
    let rest = json!({ "kind": "folded", "alike": 1, "different": 0, "only_failing": 0, "only_passing": 0 });
    let comparison = json!({
        "failing": "at_the_limit", "passing": "above", "differences": 1, "is_cut_short": false,
        "rows": [choice, rest],
    });
    assert_eq!(found["comparisons"], json!([comparison]));

    project
        .cfgmark(&["locate", "--lib", "--top=1", "at_the_limit"])
        .exits_with(1)
        .says("1. src/lib.rs:3 in `sample::price`")
        .says("all that passing tests could tell, since none passed");
    project
        .cfgmark(&["locate", "--lib", "--format=html"])
        .exits_with(1)
        .says("<mark><i>3</i>    if amount &#62; 100 {</mark>")
        .says(
            "<td><code>amount &#62; 100</code> is false<td><code>amount &#62; 100</code> is true",
        );
    project
        .cfgmark(&["locate", "--lib", "above"])
        .succeeds()
        .says("2 tests passed and none failed");
    project.cfgmark(&["locate", "--lib", "no_such_test"]).exits_with(2).says("no test ran");
}

#[test]
fn a_test_that_passes_by_coincidence_weighs_less() {
    let project = Project::library("2021", PRICES);
    project.cfgmark(&["divert", "--lib", "--function=fee"]).exits_with(1);
    let intent =
        "[[intent]]\ntest = 'far_above'\nfunction = 'price'\navoids = ['amount > 100 is true']\n";
    let weight_of_passing = |line| {
        let found = locate(&project, &["--lib", "--diversions=0"], 1);
        assert_eq!(suspect(&found, 3)["signals"]["cure"], Value::Null);
        let ochiai = suspect(&found, line)["signals"]["line_ochiai"].as_f64().unwrap();
        ((ochiai.powi(-2) - 1.0) * 100.0).round()
    };
    assert_eq!(weight_of_passing(10), 50.0, "neither test notices a diversion there");
    project.write("cfgmark.toml", intent);
    assert_eq!(weight_of_passing(2), 125.0, "one test is off its path");
}

#[test]
fn laps_are_aligned_by_their_number_and_folded() {
    let code = "\
pub fn evens(items: &[u32]) -> u32 {
    let mut count = 0;
    for item in items {
        if item % 2 == 0 {
            if *item < 500 { count += 1; }
        }
    }
    count
}
#[test]
fn fails() { let mut items = [2; 1000]; items[700] = 600; assert_eq!(evens(&items), 1000); }
#[test]
fn passes() { let mut items = [2; 1000]; items[20] = 1; assert_eq!(evens(&items), 999); }
";
    let found = locate(&Project::library("2021", code), &["--lib"], 1);
    assert_eq!(found["suspects"][0]["line"], 5, "{found:#}");
    let row = |it: &Value| match it["kind"] == "folded" {
        true => it["alike"].to_string(),
        false => format!("{} | {}", it["failing"], it["passing"]).replace('"', ""),
    };
    // A lap makes three choices, and the loop one more as it ends.
    assert_eq!(
        Vec::from_iter(found["comparisons"][0]["rows"].as_array().unwrap().iter().map(row)),
        [
            "60",
            "for item in items has an item | for item in items has an item",
            "item % 2 == 0 is true | item % 2 == 0 is false",
            "*item < 500 is true | null",
            "2038",
            "item % 2 == 0 is true | item % 2 == 0 is true",
            "*item < 500 is false | *item < 500 is true",
            "898",
        ]
    );
}

#[test]
fn tests_that_hang_or_end_their_process_cost_the_others_nothing() {
    let code = "\
pub fn halve(mut n: u64) -> u64 {
    while n != 1 { n /= 2; }
    n
}
pub fn depth(n: i64) -> i64 {
    if n == 0 { return 0; }
    1 + depth(n - 2)
}
#[test]
fn a_hang() { halve(0); }
#[test]
fn an_overflow() { depth(3); }
#[test]
fn passes() { assert_eq!(halve(1) as i64, depth(2)); }
";
    let (project, flags) = (Project::library("2021", code), ["--lib", "--timeout=3", "--"]);
    let found = locate(&project, &[&flags[..], &["--test-threads=1"]].concat(), 1);
    assert_eq!((found["failing"].as_array().unwrap().len(), &found["passing"]), (1, &json!(1)));
    assert_says(&found["failing"][0]["reason"], "ended its process: stack overflow");
    assert_says(&suspect(&found, 6)["why"], "an_overflow passes when");
    assert_eq!(suspect(&found, 6)["signals"]["slice"], 1.0);
    assert_says(&found["missing"], "the failure of an_overflow: its trace ends in no panic");
    assert_says(&found["missing"], "the outcome of 1 test that did not end in time");

    let found = locate(&project, &[&flags[..], &["--skip=overflow"]].concat(), 1);
    assert_eq!(
        found["failing"],
        json!([{ "name": "a_hang", "reason": "was stopped at the timeout" }])
    );
    assert_eq!(found["suspects"][0]["line"], 2);
    assert_says(&found["suspects"][0]["why"], "a_hang passes when");
}

#[test]
fn a_failing_doctest_has_only_the_spectrum() {
    let code = "\
/// ```
/// assert_eq!(sample::size(-2), 2);
/// ```
pub fn size(n: i32) -> i32 {
    if n < 0 {
        return n;
    }
    n
}
#[test]
fn positive() { assert_eq!(size(2), 2); }
";
    let found = locate(&Project::library("2021", code), &[], 1);
    let signals = &suspect(&found, 6)["signals"];
    assert_eq!(
        json!([signals["line_ochiai"], signals["slice"], signals["cure"]]),
        json!([1.0, null, null])
    );
    assert_says(&found["missing"], "only the spectrum covers doctests");
}

#[test]
fn a_test_that_fails_only_once_is_cured_by_nothing() {
    let code = "\
pub fn size(n: i32) -> i32 { if n < 0 { -n } else { n } }
#[test]
fn first_time() { size(1); std::fs::File::create_new(\"seen\").unwrap_err(); }
";
    let found = locate(&Project::library("2021", code), &["--lib"], 1);
    assert_eq!(suspect(&found, 1)["signals"]["cure"], Value::Null);
    assert_says(
        &found["missing"],
        "diversions for first_time, which also passes with nothing diverted",
    );
    assert_says(&found["missing"], "the trace of first_time, which did not fail");
}

#[test]
fn a_failure_that_needs_other_tests_is_never_taken_for_a_pass() {
    let code = "\
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
static IS_USED: AtomicBool = AtomicBool::new(false);
pub fn is_first() -> bool { !IS_USED.swap(true, SeqCst) }
#[test]
fn a() { std::thread::spawn(|| { is_first(); loop { std::thread::park() } }); while !IS_USED.load(SeqCst) {} }
#[test]
fn b_aborts() { if !is_first() { std::process::abort() } }
#[test]
fn b_panics() { assert!(is_first()); }
";
    let project = Project::library("2021", code);
    let found = locate(&project, &["--lib", "--", "--test-threads=1", "--skip=aborts"], 1);
    assert_eq!(found["failing"][0]["name"], "b_panics");
    project
        .cfgmark(&["locate", "--lib", "--", "--test-threads=1"])
        .exits_with(2)
        .says("failed, and none of its tests fails alone");
}

#[test]
fn each_line_of_a_long_expression_answers_for_its_own_part() {
    let code = "\
pub fn mean(a: u32, b: u32) -> u32 {
    (a + b)
        % 2
}
pub fn is_small(n: u32) -> bool {
    n > 0
        || n < 10
}
pub fn pick(items: &[u32], n: u32) -> u32 {
    let at = if is_small(n) { 5 } else { 0 };
    std::cmp::max(
        n,
        items[at],
    )
}
#[test]
fn picks() { assert_eq!(pick(&[70], 50), 70); }
#[test]
fn means() { assert_eq!(mean(2, 4), 3); }
";
    let project = Project::library("2021", code);
    let found = locate(&project, &["--lib", "means"], 1);
    assert_eq!(suspect(&found, 3)["signals"]["operations"], 1);
    assert_eq!(suspect(&found, 3)["signals"]["slice"], 1.0);
    let found = locate(&project, &["--lib", "picks"], 1);
    assert_eq!(suspect(&found, 7)["signals"]["feeds_cure"], 1.0);
    assert_eq!(suspect(&found, 7)["signals"]["slice"], 1.0);
    assert_eq!(suspect(&found, 13)["signals"]["panic"], 1.0);
    assert_eq!(suspect(&found, 13)["signals"]["feeds_cure"], 0.0);
}

#[test]
fn slices_tell_apart_lines_that_every_test_runs() {
    let code = "\
pub struct Order { pub net: u32, pub tax: u32, pub is_closed: bool }
pub fn order(price: u32) -> Order {
    let net = price * 2;
    let tax = price / 5;
    let mut order = Order { net, tax, is_closed: false };
    close(&mut order);
    order
}
fn close(order: &mut Order) {
    let _ = order.is_closed;
}
#[test]
fn net() { assert_eq!(order(10).net, 20); }
#[test]
fn tax() { assert_eq!(order(10).tax, 1); }
#[test]
fn closed() { assert!(order(10).is_closed); }
";
    let project = Project::library("2021", code);
    let found = locate(&project, &["--lib", "--", "--skip=closed"], 1);
    assert_eq!(found["suspects"][0]["line"], 4, "{found:#}");
    assert_says(&suspect(&found, 4)["why"], "assertions that pass depend on it much less");
    let signal = |line, name: &str| suspect(&found, line)["signals"][name].as_f64().unwrap();
    assert_eq!([3, 4, 7].map(|it| signal(it, "line_ochiai")), [signal(4, "line_ochiai"); 3]);
    assert_eq!([3, 4, 7].map(|it| (signal(it, "blame") * 10.0).round()), [0.0, 10.0, 5.0]);
    assert_eq!([4, 7].map(|it| signal(it, "work")), [2.0, 0.0]);
    assert!(signal(4, "lateness") < signal(7, "lateness"));

    let found = locate(&project, &["--lib", "closed"], 1);
    assert_eq!(suspect(&found, 10)["signals"]["slice"], 1.0, "it could have written the field");
}
