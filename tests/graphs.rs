//! `graph` and `paths`, which need no build.

use crate::support::Project;
use serde_json::{Value, json};

const CODE: &str = r#"
pub fn sign(text: &str) -> i32 {
    if text == "a\"<b>|`c`" { 1 } else { -1 }
}

pub fn sum(values: &[i32]) -> i32 {
    let mut sum = 0;
    for value in values {
        sum += value;
    }
    sum
}

pub struct Cell<T>(T);
impl Cell<u8> {
    pub fn get(&self) {}
}
impl Cell<u16> {
    pub fn get(&self) {}
}

#[path = "elsewhere/other name.rs"]
mod renamed;
mod outer;

#[cfg(test)]
mod tests {
    #[test]
    fn sum() {}
}
"#;

fn project() -> Project {
    let project = Project::library("2021", CODE);
    project.write("src/elsewhere/other name.rs", "\u{feff}mod beside;\r\nfn first() {}\r\n");
    project.write("src/elsewhere/beside.rs", "fn second() {}");
    project.write("src/outer.rs", "mod inline { mod deep; }");
    project.write("src/outer/inline/deep/mod.rs", "fn third() {}");
    project
}

fn graph(project: &Project, name: &str) -> Value {
    project.cfgmark(&["graph", name, "--format=json"]).succeeds().json()
}

#[test]
fn a_loop_has_a_junction_a_decision_and_a_link_back() {
    let graph = graph(&project(), "sum");
    let column = |list: &str, key: &str| -> Value {
        graph[list].as_array().unwrap().iter().map(|row| row[key].clone()).collect()
    };
    assert_eq!(graph["name"], "sample::sum");
    assert_eq!(column("nodes", "kind"), json!(["entry", "junction", "decision", "exit"]));
    assert_eq!(column("links", "from"), json!([0, 1, 2, 2]));
    assert_eq!(column("links", "to"), json!([1, 2, 1, 3]));
}

#[test]
fn functions_are_found_in_every_kind_of_module_file() {
    let project = project();
    assert_eq!(graph(&project, "first")["name"], "sample::renamed::first");
    assert_eq!(graph(&project, "second")["file"], "src/elsewhere/beside.rs");
    assert_eq!(graph(&project, "third")["name"], "sample::outer::inline::deep::third");
}

#[test]
fn an_ambiguous_name_lists_ways_to_pick_that_work() {
    let project = project();
    project.cfgmark(&["graph", "get"]).exits_with(2).says("sample::Cell<u8>::get  (src/lib.rs:16)");
    assert_eq!(graph(&project, "Cell<u8>::get")["line"], 16);
    assert_eq!(graph(&project, "src/lib.rs:19")["name"], "sample::Cell<u16>::get");
    project.cfgmark(&["graph", "sing"]).exits_with(2).says("did you mean `sign`?");
}

#[test]
fn source_text_stays_text_in_dot_and_mermaid() {
    let project = project();
    project
        .cfgmark(&["graph", "sign", "--format=dot"])
        .says(r#"[label="b: text == \"a\\\"<b>|`c`\" is true"]"#);
    let mermaid = project.cfgmark(&["graph", "sign", "--format=mermaid"]);
    mermaid.says(r#"-->|"b: text == #34;a#92;#34;#60;b#62;#124;#96;c#96;#34; is true"|"#);
}

#[test]
fn each_required_path_lies_in_a_covering_path() {
    let paths = project().cfgmark(&["paths", "sum", "--criterion=prime", "--format=json"]).json();
    let letters = |list: &str| -> Vec<String> {
        paths[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| format!(" {} ", it["path"].as_str().unwrap()))
            .collect()
    };
    assert_eq!((paths["total"].clone(), letters("required").len()), (json!(5), 5));
    for required in letters("required") {
        assert!(letters("cover").iter().any(|path| path.contains(&required)), "{required}");
    }
}

#[test]
fn a_drawing_takes_its_format_from_its_file() {
    let project = project();
    project.cfgmark(&["graph", "sum", "-o", "sum.svg"]).succeeds();
    roxmltree::Document::parse(&project.read("sum.svg")).unwrap();
}

#[test]
fn paths_takes_one_criterion_and_says_nothing_of_tests() {
    let project = project();
    project.cfgmark(&["paths", "sum", "-c", "all"]).exits_with(2).says("one criterion at a time");
    let listed = project.cfgmark(&["paths", "sum", "-c", "checked"]).says("an assertion depends");
    assert!(!listed.stdout.contains("no test"), "{listed}");
}

#[test]
fn the_paths_that_cover_correlated_predicates_have_inputs() {
    let arguments = ["paths", "advice", "--predicates", "--format=json"];
    let paths = Project::fixture("textbook").cfgmark(&arguments).succeeds().json();
    let cover = paths["cover"].as_array().unwrap().iter();
    let expressions: Vec<_> = cover.map(|it| it["predicate"]["expression"].clone()).collect();
    assert_eq!(
        expressions,
        ["climbing && gap > 150 && 1 > 0", "!climbing && gap + 100 <= 150 && 0 <= 0"]
    );
    assert_eq!(paths["correlated"][1], json!({ "input": "gap", "decisions": [2, 3] }));
}
