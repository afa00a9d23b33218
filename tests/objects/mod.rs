//! The criteria that follow one object across calls.

use crate::support::Project;
use serde_json::Value;

fn missing<'a>(report: &'a crate::support::Report, function: &str, criterion: &str) -> &'a [Value] {
    report.function(function)["criteria"][criterion]["missing"].as_array().unwrap()
}

fn lines(obligations: &[Value]) -> Vec<[u64; 2]> {
    obligations
        .iter()
        .map(|it| ["def_line", "use_line"].map(|key| it[key].as_u64().unwrap()))
        .collect()
}

#[test]
fn a_pair_is_credited_only_where_the_callers_show_one_object() {
    // Each test gets a type of its own, so that one run judges them all apart.
    let (types, tests) = include_str!("sample.rs").split_once("#[test]").unwrap();
    let types = types.split_once("\n\n").unwrap().1;
    let tests: Vec<(&str, &str)> =
        tests.split("#[test]").map(|it| (it.trim()[3..].split('(').next().unwrap(), it)).collect();
    let project = Project::library(
        "2024",
        &tests.iter().map(|it| format!("pub mod {};\n", it.0)).collect::<String>(),
    );
    for (name, test) in &tests {
        project.write(format!("src/{name}.rs"), format!("{types}#[test]{test}"));
    }
    project.cfgmark(&["test", "--no-report"]);
    // With `checked`, the same replay also keeps what depends on what.
    for criteria in ["class-pairs", "class-pairs,checked"] {
        let report = project.report(&["--criterion", criteria]);
        for (name, _) in &tests {
            let function = format!("{name}::Dial::get");
            let found = match missing(&report, &function, "class-pairs") {
                [] => "same",
                [only] if only["unknown"] == true => "unknown",
                _ => "apart",
            };
            assert_eq!(report.figures(&function, "class-pairs")[1], 1, "{name}");
            assert_eq!(Some(found), name.split('_').next(), "{name}, {criteria}");
        }
    }
}

#[test]
fn the_textbook_pair_is_missing_until_one_box_is_refunded_and_vends() {
    let project = Project::fixture("textbook");
    project.init();
    project.annotate("src");
    project.cargo(&["test"]);
    let expected: toml::Table = project.read("expected.toml").parse().unwrap();
    let report = project.report(&["--criterion", "class-pairs,checked"]);
    let pair = &expected["missing_pair"][0];
    let function = pair["function"].as_str().unwrap();
    let pair = ["def_line", "use_line"].map(|key| pair[key].as_integer().unwrap() as u64);
    assert!(lines(missing(&report, function, "class-pairs")).contains(&pair));
    for unchecked in expected["unchecked"].as_array().unwrap() {
        let found = missing(&report, unchecked["function"].as_str().unwrap(), "checked");
        let found: Vec<u64> = found.iter().map(|it| it["line"].as_u64().unwrap()).collect();
        assert_eq!(found, unchecked["lines"].clone().try_into::<Vec<u64>>().unwrap());
    }

    let test = "#[test] fn refunded() { let mut it = CoinBox::default(); it.insert(); it.refund(); it.vend(); }";
    project.append("src/coin_box.rs", test);
    project.cargo(&["test"]);
    let report = project.report(&["--criterion", "class-pairs"]);
    assert!(!lines(missing(&report, function, "class-pairs")).contains(&pair));
    assert!(
        project.report(&["--criterion", "all"]).function(function)["criteria"]["class-pairs"]
            .is_null()
    );
}

const FILE: &str = "\
pub struct File { open: bool, size: u32 }
impl File {
    pub fn new() -> File { File { open: false, size: 0 } }
    pub fn open(&mut self) { self.open = true; }
    pub fn write(&mut self, fresh: bool) -> u32 {
        if fresh { self.size = 0; }
        self.grow();
        self.size
    }
    fn grow(&mut self) { if self.open { self.size += 1; } }
    pub fn size(&self) -> u32 { self.size }
    pub fn close(&mut self) { self.open = false; }
}
#[test] fn in_order() { let mut it = File::new(); it.open(); it.size(); it.write(false); it.close(); }
#[test] fn too_late() { let mut it = File::new(); it.open(); it.close(); it.write(true); }
";

#[test]
fn pairs_within_a_call_and_lifecycles_go_by_the_order_of_calls() {
    let project = Project::library("2024", FILE);
    let lifecycle = "[[lifecycle]]\ntype = \"File\"\n[lifecycle.next]\nnew = [\"open\"]\nopen = [\"write\", \"close\"]\nwrite = [\"write\", \"close\"]\n";
    project.write("cfgmark.toml", lifecycle);
    project.cfgmark(&["test", "--no-report"]);
    let report = project.report(&["--criterion", "method-pairs,lifecycle"]);
    assert_eq!(report.figures("File::write", "method-pairs"), [1, 1]);
    assert_eq!(lines(missing(&report, "File::grow", "method-pairs")), [[6, 10]]);
    let figures =
        ["open", "write", "close"].map(|it| report.figures(&format!("File::{it}"), "lifecycle"));
    assert_eq!(figures, [[1, 1], [1, 2], [2, 2]]);
    assert!(report.test("in_order")["findings"].is_null());
    let finding = report.test("too_late")["findings"][0]["message"].as_str().unwrap();
    assert!(finding.contains("`write` after `close`"), "{finding}");
    project.cfgmark(&["report", "--criterion", "lifecycle"]).exits_with(1).says("error[lifecycle]");

    project.edit("cfgmark.toml", "new = [\"open\"]", "new = [\"opne\"]");
    project
        .cfgmark(&["report", "--criterion", "lifecycle"])
        .exits_with(2)
        .says("did you mean `open`?");
}
