//! What is proved infeasible, and how long a report takes it to be.

use super::*;
use serde_json::json;

#[test]
fn the_textbook_figures_match_and_the_conflicts_are_named() {
    let project = Project::fixture("textbook");
    let expected: toml::Table = project.read("expected.toml").parse().unwrap();
    for (function, figures) in expected["sensitize"].as_table().unwrap() {
        let found = sensitize(&project, function, &["--criterion=path"]);
        let [total, infeasible] =
            ["total", "infeasible"].map(|it| figures[it].as_integer().unwrap() as usize);
        let counts = ["infeasible", "solved"].map(|it| with_result(&found, it).len());
        assert_eq!(counts, [infeasible, total - infeasible], "{found:#}");
        assert_eq!(obligations(&found).len(), total);
        match &**function {
            "meet" => assert_eq!(
                with_result(&found, "infeasible")[0]["conflict"],
                json!(["y > 0 is true", "z == x is true"])
            ),
            "advice" => {
                assert_eq!(
                    obligations(&found)[0]["inputs"],
                    json!({ "climbing": "true", "gap": "151" })
                );
                assert_eq!(
                    obligations(&found)[1]["conflict"],
                    json!(["margin > 150 is true", "upward > 0 is false"])
                );
                assert_eq!(found, sensitize(&project, function, &["--criterion=path"]));
            }
            _ => assert_eq!(obligations(&found)[0]["inputs"]["x"], "255"),
        }
    }
    project.cfgmark(&["test", "--lib", "--no-report"]);
    let after = sensitize(&project, "advice", &["--criterion=path"]);
    assert_eq!(
        ["covered", "solved", "infeasible"].map(|it| with_result(&after, it).len()),
        [1, 3, 4]
    );
    let cover = project.cfgmark(&["paths", "meet", "--format=json"]).json();
    assert!(
        !cover["cover"].to_string().contains("y > 0 is true, then z == x is true"),
        "{cover:#}"
    );
}

const RESTING: &str = "
const FLOOR: u8 = 10;
fn halve(x: u8) -> u8 { x / 2 }
pub fn nested(x: u8) -> u8 {
    if x > FLOOR {
        if halve(x) < 5 { return 1; }
    }
    2
}
pub fn grows(x: u8) -> u8 { if x + 1 < x { 1 } else { 0 } }
#[test]
fn runs() { assert_eq!(nested(0) + nested(20) + grows(1), 4); }
";

#[test]
fn a_proof_leaves_the_totals_until_what_it_rests_on_changes() {
    let project = Project::library("2024", RESTING);
    let total = |function: &str, flags: &[&str]| {
        let report = project.cfgmark(
            &[&["test", "--lib", "--format=json", "--function", function], flags].concat(),
        );
        report.json()["functions"][0]["criteria"]["branch"]["total"].clone()
    };
    assert_eq!(total("nested", &[]), 4);
    let found = sensitize(&project, "nested", &[]);
    assert_eq!(by_text(&found, "halve(x) < 5 is true")["needs_overflow_checks"], false);
    assert_eq!(total("nested", &[]), 3);
    project
        .cfgmark(&["report", "--function=nested"])
        .says("Proved infeasible")
        .says("conflicts with `x > FLOOR` is true");

    project.write(
        "src/lib.rs",
        format!(
            "/// Moved down.\npub fn other() {{}}\n{}",
            RESTING.replace("{ return 1; }", "{\nreturn 1;\n}")
        ),
    );
    assert_eq!(total("nested", &[]), 3);
    for (old, new) in [("FLOOR: u8 = 10", "FLOOR: u8 = 1"), ("x / 2", "x / 3")] {
        project.write("src/lib.rs", RESTING.replace(old, new));
        assert_eq!(total("nested", &[]), 4, "{new}");
    }

    let found = sensitize(&project, "grows", &[]);
    assert_eq!(by_text(&found, "x + 1 < x is true")["needs_overflow_checks"], true);
    assert_eq!(total("grows", &[]), 1);
    project.append("Cargo.toml", "[profile.test]\noverflow-checks = false\n");
    assert_eq!(total("grows", &[]), 2);
    assert_eq!(
        by_text(&sensitize(&project, "grows", &[]), "x + 1 < x is true")["inputs"]["x"],
        "255"
    );
}

#[test]
fn a_proof_rests_on_the_operators_of_its_types_under_any_alias() {
    let code = "pub struct Id(u8);
        type Alias = Id;
        impl PartialEq for Alias { fn eq(&self, other: &Id) -> bool { false } }
        pub fn same(a: u8) -> u8 { if Id(a) == Id(1) { 1 } else { 2 } }";
    let project = Project::library("2024", code);
    let total = || {
        project.cfgmark(&["test", "--lib", "--format=json", "--function=same"]).json()["summary"]["criteria"]["branch"]["total"].clone()
    };
    sensitize(&project, "same", &[]);
    assert_eq!(total(), 1);
    project.edit("src/lib.rs", "{ false }", "{ self.0 == other.0 }");
    assert_eq!(total(), 2);
}

#[test]
fn a_bound_is_no_proof_and_a_loop_is_no_obstacle_to_one() {
    let ifs =
        String::from_iter((0..24).map(|bit| format!("if flags & 1 << {bit} != 0 {{ n += 1; }}\n")));
    let code = format!(
        "pub fn long(items: &[u8]) -> u8 {{ if items.len() > 100_000 {{ 1 }} else {{ 0 }} }}
        pub fn late(n: u64) -> u8 {{ let mut i = 0; while i < n {{ if i == 1 << 40 {{ return 1; }} i += 1; }} 0 }}
        pub fn within(items: &[u8]) -> u8 {{ for i in 0..items.len() {{ if i >= items.len() {{ return 1; }} }} 0 }}
        pub fn wide(flags: u32, x: u8) -> u8 {{ let mut n = 0_u8; {ifs} if x > 9 && x < 5 {{ n = 0; }} n }}"
    );
    let project = Project::library("2024", &code);
    for (function, text, result) in [
        ("long", "items.len() > 100_000 is true", "unknown"),
        ("late", "i == 1 << 40 is true", "unknown"),
        ("within", "i >= items.len() is true", "infeasible"),
        ("wide", "x < 5 is true", "infeasible"),
    ] {
        let timeout = if result == "unknown" { "--timeout=1" } else { TIMEOUT };
        let found = project.cfgmark(&["sensitize", function, "--format=json", timeout]).json();
        assert_eq!(by_text(&found, text)["result"], result, "{found:#}");
    }
    project
        .cfgmark(&["sensitize", "wide", "--criterion=path"])
        .exits_with(2)
        .says("takes on at most 1024");
}
