//! `cfgmark slice`.

use crate::support::Project;
use serde_json::{Value, json};

const PHASED: &str = "fn fill(count: u32) -> Vec<u32> {
    let mut all = Vec::new();
    for n in 0..count {
        all.push(n % 7);
    }
    all
}
fn noise() -> u32 { 3 }
fn total(all: &[u32]) -> u32 {
    let mut sum = 0;
    for n in all {
        sum += n;
    }
    sum
}
#[test]
fn adds_up() {
    let all = fill(1000);
    let _unused = noise();
    let sum = total(&all);
    assert_eq!(sum, 0);
}
#[test]
fn passes() { noise(); }
";

fn slice(project: &Project, arguments: &str) -> Value {
    let arguments = ["slice", "--format=json"].into_iter().chain(arguments.split_whitespace());
    project.cfgmark(&Vec::from_iter(arguments)).succeeds().json()
}

fn lines(slice: &Value) -> Vec<i64> {
    slice["lines"].as_array().unwrap().iter().map(|it| it["line"].as_i64().unwrap()).collect()
}

#[test]
fn the_textbook_slices_are_as_expected() {
    let project = Project::fixture("textbook");
    let expected: toml::Table = project.read("expected.toml").parse().unwrap();
    let entries = expected["slice"].as_array().unwrap();
    assert_eq!(entries.len(), 4);
    for entry in entries {
        let text = |key| entry.get(key).and_then(|it| it.as_str()).unwrap_or_default();
        let arguments = format!("{} --at {} --kind {}", text("test"), text("at"), text("kind"));
        let found = lines(&slice(&project, &arguments));
        for (key, is_in) in [("has", true), ("lacks", false)] {
            for line in entry[key].as_array().unwrap().iter().filter_map(|it| it.as_integer()) {
                assert_eq!(found.contains(&line), is_in, "{arguments}: {line} in {found:?}");
            }
        }
    }

    let laps = "checks_the_sum_alone --at slicing.rs:28";
    assert_eq!(lines(&slice(&project, laps)), [25, 26, 28, 46]);
    let first = slice(&project, &format!("{laps} --variable sum --time 1"));
    assert_eq!(lines(&first), [24, 26, 27, 28, 46]);
    assert_eq!([&first["from"]["time"], &first["from"]["times"]], [1, 2]);
    assert_eq!(lines(&slice(&project, "--at slicing.rs:30 --variable peak")), [25, 26, 28, 30, 46]);
    let text = project.cfgmark(&["slice", "level_stays_low"]).succeeds().stdout;
    for part in
        ["since the test passed", "●     6      let mut level = 1;\n      ⋮\n", "3 of the 6"]
    {
        assert!(text.contains(part), "{text}");
    }
    for (arguments, error) in [
        ("level_stays_low --at slicing.rs:9", "does not run this line"),
        ("level_stays_low --at slicing.rs:12 --time 2", "runs this line 1 time"),
        ("level_stays_low --open 9", "there is no phase `9`"),
        ("--at slicing.rs:2", "nothing is worked out at src/slicing.rs:2"),
        ("--at slicing.rs:900", "the file has no such line"),
        ("--at slicing.rs:30 --variable value", "there is no variable `value` here"),
        ("--kind static", "needs somewhere to start"),
    ] {
        let arguments = Vec::from_iter(["slice"].into_iter().chain(arguments.split(' ')));
        project.cfgmark(&arguments).exits_with(2).says(error);
    }
}

#[test]
fn static_and_dynamic_slices_tell_apart_fields_callers_and_what_references_point_to() {
    let code = include_str!("fixtures/slicing.rs");
    let project = Project::library("2021", code);
    let marked = |mark: char| -> Vec<i64> {
        let has = |line: &str| line.split_once(" // ").is_some_and(|it| it.1.contains(mark));
        code.lines().zip(1..).filter(|it| has(it.0)).map(|it| it.1).collect()
    };
    let tests = "fields contexts references closures sharing dispatch macros kept text items variables_of_macros";
    for (test, letter) in tests.split(' ').zip("fcrlsdmktiv".chars()) {
        let start = marked(letter.to_ascii_uppercase())[0];
        let expected = [marked(letter), vec![start]].concat();
        for arguments in [test.to_owned(), format!("--at lib.rs:{start}")] {
            let mut found = lines(&slice(&project, &arguments));
            found.retain(|it| !marked('?').contains(it));
            assert_eq!(found, expected, "{test}: {arguments}");
        }
    }
}

#[test]
fn a_line_that_makes_no_value_depends_on_the_choices_that_lead_to_it() {
    let code = "#[test]\nfn stops() {\nlet limit = 2;\nlet _other = 3;\nfor n in 0..9 {\nif n == limit {\nbreak;\n}\n}\nif limit > 1 {\nunreachable!()\n}\n}";
    let project = Project::library("2021", code);
    for test in ["", "stops"] {
        assert_eq!(lines(&slice(&project, &format!("{test} --at lib.rs:7"))), [3, 5, 6, 7]);
        assert_eq!(lines(&slice(&project, &format!("{test} --at lib.rs:11"))), [3, 10, 11]);
    }
}

#[test]
fn an_index_out_of_bounds_depends_on_the_index_and_the_length_alone() {
    let code = "#[test]\nfn reads() {
let mut list = vec![1];
list[0] = 2;
let (other, zero) = ([3], 0);
let term = 4;
let at = list.len();
let _sum = term + list[at] + other[zero];
}
#[test]\nfn writes() {
let mut list: Vec<u32> = (0..2).collect();
let value = 5;
let at = 2;
list[at] = value;
}";
    let project = Project::library("2021", code);
    assert_eq!(lines(&slice(&project, "reads")), [3, 7, 8]);
    assert_eq!(lines(&slice(&project, "writes")), [12, 14, 15]);
}

#[test]
fn counts_say_what_a_slice_owes_to_choices_and_to_untraced_code() {
    let code = "#[test]\nfn halves() {
let start = 8_u32;
let mut left = start.pow(1);
let mut laps = 0;
let mut latest = 0;
while laps < 3 {
    laps += 1;
    latest = laps;
    left /= 2;
}
assert_eq!(left + latest * 0, 1);
}";
    let project = Project::library("2021", code);
    // `latest` is written four times, and only the last counts.
    let all = json!({
        "in_slice": 8, "ran": 9, "by_values": 7, "short_of_untraced": 7,
        "times_in_slice": 12, "times_ran": 15,
    });
    assert_eq!(slice(&project, "halves --counts")["statements"], all);
}

#[test]
fn the_one_failing_test_is_cut_into_phases_that_can_be_gone_into() {
    let project = Project::library("2021", PHASED);
    let whole = slice(&project, "--depth 2");
    assert_eq!([&whole["test"], &whole["from"]["what"]], ["adds_up", "failure"]);
    assert_eq!(lines(&whole), [2, 3, 4, 6, 10, 11, 12, 14, 18, 20, 21]);
    let texts =
        |all: &Value| Vec::from_iter(all.as_array().unwrap().iter().map(|it| it["text"].clone()));
    assert_eq!(texts(&whole["phases"]), ["fill", "line 18", "total", "lines 20 to 21"]);
    let [fill, all, total] = [0, 1, 2].map(|it| &whole["phases"][it]);
    assert_eq!(fill["depends_on"], json!([]));
    assert_eq!(total["depends_on"][1], json!({ "phase": all["id"], "through": ["all"] }));

    let open = |phase: &Value| {
        assert_eq!(phase["folded"], true);
        slice(&project, &format!("--depth 1 --open {}", phase["id"].as_str().unwrap()))["phases"]
            .take()
    };
    let steps = |all: &Value| {
        all.as_array().unwrap().iter().map(|it| it["steps"].as_u64().unwrap()).sum::<u64>()
    };
    let laps = open(&total["phases"][1]);
    assert_eq!(total["phases"][1]["text"], "for n in all");
    assert!(laps.as_array().unwrap().len() < 10);
    let counts = texts(&laps).into_iter().filter_map(|it| match it.as_str()? {
        "lap" => Some(1),
        text => text.strip_suffix(" laps")?.parse::<u32>().ok(),
    });
    assert_eq!(counts.sum::<u32>(), 1000);
    assert_eq!(steps(&open(&laps[3])), laps[3]["steps"]);

    project.cfgmark(&["slice", "passes"]).exits_with(2).says("no failure or assertion");
    project.edit("src/lib.rs", "sum, 0", "sum, 2997");
    project.cfgmark(&["slice"]).exits_with(2).says("no test fails");
}

#[test]
fn a_static_slice_merges_fields_where_they_could_come_in_any_order() {
    let arms = (0..60).map(|it| format!("{it} => &pick(node, key / 60).f{it},\n"));
    let code = format!(
        "fn pick(node: &Node, key: u32) -> &Node {{\nlet _other = 1;\nmatch key % 61 {{\n{}_ => node,\n}}\n}}\n\
         fn first(node: &Node) -> &Node {{\npick(node, 7)\n}}",
        arms.collect::<String>()
    );
    let slice = slice(&Project::library("2021", &code), "--at lib.rs:68");
    assert_eq!(lines(&slice), Vec::from_iter((3..=64).chain([68])));
    assert!(slice["notes"].to_string().contains("the fields within a field count as one"));
}
