//! A line counts as run only if it is known to have run, and `who` says by which tests.

use super::readers::Readers;
use super::{figures, hits, in_every_format, json, list, records};
use crate::support::Project;
use serde_json::json;
use std::collections::BTreeMap;

/// Each line that should have a count ends with it.
const CODE: &str = r#"
macro_rules! quietly { ($($code:tt)*) => { stringify!($($code)*).len() } }
pub fn total(items: &[u32]) -> u32 { //= 3
    let mut sum = 0; //= 3
    for item in items { //= 7
        sum += 100 / item; //= 5
        sum += 1; //= 4
    }
    if sum > 1000 { //= 2
        // cfgmark: justified: the caller caps it
        sum = 1000;
    }
    #[cfg(any())]
    never_built();
    let pair = ( //= 2
        sum,
        1,
    );
    match pair.0 % 2 { //= 2
        0 => sum, //= 2
        1 if sum > 7 //= 0
            && sum < 9 => 0, //= 0
        1 => 1, //= 0
        _ => unreachable!(),
    }
}
pub fn hidden(items: &[u32]) -> usize { //= 1
    let length = items //= 1
        .iter() //= 1
        .filter(|item| { //= 1
            **item > 1 //= 0
        })
        .count(); //= 1
    length + quietly!( //= 1
        if length > 1 { 1 } else { 2 }
    )
}
// cfgmark: justified: only a debugger calls it
pub fn excused() -> u32 {
    1
}
pub fn idle() -> u32 { //= 0
    // cfgmark: justified(statement: drop(2); runs): for the sake of example
    drop(2);
    1 //= 0
}
#[test]
fn one() { total(&[100]); hidden(&[]); }
#[test]
fn three() { total(&[100, 100, 100]); }
#[test]
fn by_zero() { total(&[0]); }
#[test]
#[ignore]
fn later() {}
"#;

fn line(text: &str) -> usize {
    CODE.lines().position(|line| line.contains(text)).unwrap() + 1
}

#[test]
fn only_what_is_known_to_have_run_is_counted() {
    let project = Project::library("2021", CODE);
    in_every_format(&project, &["test", "--lib"]).exits_with(3);
    let counts = CODE
        .lines()
        .zip(1..)
        .filter_map(|(line, number)| Some((number, line.split_once("//= ")?.1.parse().unwrap())));
    let (counts, lcov): (BTreeMap<usize, u64>, _) = (counts.collect(), project.read("out/lcov"));
    assert_eq!(hits(&lcov), counts);
    assert!(!lcov.contains("excused"));
    let branches = records(&lcov, "BRDA");
    assert_eq!(branches.len() as u64, figures(&json(&project, "out/json"), "branch")[1]);
    let on = |text| {
        let start = format!("{},", line(text));
        branches.iter().filter_map(|it| it.strip_prefix(&start)).collect::<Vec<_>>()
    };
    assert_eq!(on("for item"), ["0,0,5", "0,1,2"]);
    assert_eq!(on("if sum > 1000"), ["0,0,2"]);
    assert_eq!(on("&& sum < 9"), ["0,0,-", "0,1,-"]);
    if let Some(readers) = Readers::of(&project) {
        let cases = json!({ "one": "", "three": "", "by_zero": "Failure", "later": "Skipped" });
        assert_eq!(readers.python(&["junit", "out/junit"]), cases);
    }

    let who = |text| project.cfgmark(&["who", &format!("lib.rs:{}", line(text)), "--format=json"]);
    let runners = |text| {
        let answer = who(text).succeeds().json();
        let tests =
            list(&answer["tests"]).iter().map(|it| format!("{} {}", it["name"], it["count"]));
        tests.collect::<Vec<_>>().join(", ").replace('"', "")
    };
    assert_eq!(runners("100 / item"), "by_zero 1, one 1, three 3");
    assert_eq!(runners("sum += 1;"), "one 1, three 3");
    assert_eq!(runners("**item"), "");
    assert_eq!(who("        sum,").json()["line"], line("let pair"));
    who("if length > 1").exits_with(2).says("it is not measured");
    who("never_built").exits_with(2).says("left it out of every recorded build");
    who("fn one").exits_with(2).says("in no function that is measured");
    project.cfgmark(&["who", "src/lib.rs:6:9"]).succeeds().says("is run by 3 tests").says("failed");
    project.cfgmark(&["who", "src/lib.rs:999"]).exits_with(2).says("has no line 999");
    project.cfgmark(&["who", "src/lob.rs:6"]).exits_with(2).says("did you mean `src/lib.rs`");

    project.edit("src/lib.rs", "sum += 1;", "sum += 2;");
    who("sum += 1;").exits_with(2).says("has changed since the tests ran");
    let stale = project.cfgmark(&["report", "--format=lcov"]).says("older than the code");
    assert_eq!(hits(&stale.stdout)[&line("let mut sum")], 0);
}
