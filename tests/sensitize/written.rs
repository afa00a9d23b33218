//! The tests that `--write` adds.

use super::*;

/// Runs the tests, and checks that each is on its intended path and that nothing is missing.
#[track_caller]
fn assert_complete(project: &Project, functions: &[&str], criteria: &str) {
    let mut command = vec!["test", "--lib", "--format=json", "--criterion", criteria];
    command.extend(functions.iter().flat_map(|it| ["--function", it]));
    let report = project.cfgmark(&command).succeeds().json();
    assert!(
        report["tests"].as_array().unwrap().iter().all(|it| it["verdict"] == "confirmed"),
        "{:#}",
        report["tests"]
    );
    assert_eq!(report["functions"].as_array().unwrap().len(), functions.len());
    for criterion in criteria.split(',') {
        let figures = &report["summary"]["criteria"][criterion];
        assert_eq!(figures["covered"], figures["total"], "{:#}", report["functions"]);
    }
}

#[test]
fn from_no_tests_it_brings_decode_and_admit_to_full_branch_and_mcdc() {
    let textbook = Project::fixture("textbook");
    let without_tests =
        |file: &str| textbook.read(file).split("\n#[test]").next().unwrap().to_owned();
    let (decode, admit) = (without_tests("src/form_decode.rs"), without_tests("src/conditions.rs"));
    drop(textbook);
    let project = Project::library("2024", "pub mod admit;\npub mod decode;\n");
    project.write("src/decode.rs", &decode);
    project.write("src/admit.rs", format!("\u{feff}{}// no line end", admit.replace('\n', "\r\n")));
    for function in ["decode::decode", "admit::admit"] {
        assert!(
            sensitize(&project, function, &["--criterion=mcdc", "--write"])["written"].is_object()
        );
    }
    assert!(project.read("src/decode.rs").starts_with(&decode));
    assert!(project.read("src/decode.rs").contains("// CONFIRM"));
    assert!(!project.read("src/admit.rs").replace("\r\n", "").contains('\n'));
    let before = project.read("src/decode.rs");
    assert!(
        sensitize(&project, "decode::decode", &["--criterion=mcdc", "--write"])["written"]
            .is_null()
    );
    assert_eq!(project.read("src/decode.rs"), before);
    assert_complete(&project, &["decode::decode", "admit::admit"], "branch,mcdc");
    crate::support::Output::of(project.command("rustfmt").args([
        "--check",
        "--edition=2024",
        "src/decode.rs",
    ]))
    .succeeds();
}

const KINDS: &str = r#"#![no_std]
extern crate alloc;
use alloc::{string::String, vec::Vec};
use core::fmt;

pub mod outer {
    pub struct Even(u8);
    impl Even {
        pub fn new(n: u8) -> Option<Even> { (n % 2 == 0).then_some(Even(n)) }
        pub fn get(&self) -> u8 { self.0 }
    }
    fn private(text: &str, out: &mut [u8]) -> bool {
        if text == "a\"\\{0}\n" && out.len() == 2 { out[0] = 1; true } else { false }
    }
}
pub fn of_2015(_: &Fn(u8)) {}
pub trait Old { fn unnamed(u8); }
pub enum Tree { Leaf, Node { left: alloc::boxed::Box<Tree>, weight: (i8, char) } }
fn nested(tree: &Tree, even: outer::Even, names: Vec<String>) -> Result<u8, Tree> {
    match tree {
        Tree::Node { left, weight: (-3, 'é') } if matches!(**left, Tree::Node { .. }) => Err(Tree::Leaf),
        _ if even.get() == 200 && names.len() > 1 => panic!("too \"many\""),
        _ => Ok(0),
    }
}
fn grown(n: u8) -> Tree { if n > 1 { Tree::Node { left: alloc::boxed::Box::new(Tree::Leaf), weight: (0, 'a') } } else { Tree::Leaf } }
fn filled(n: u8) -> Stack<u8> { Stack { items: if n > 1 { alloc::vec![n] } else { Vec::new() } } }
pub struct Stack<T> { items: Vec<T> }
impl<T: PartialOrd> Stack<T> {
    fn offer(&mut self, item: T, wanted: impl Fn(&T) -> bool) { if wanted(&item) && self.items.is_empty() { self.items.push(item); } }
}
impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result { if f.width().is_some() { f.pad("tree") } else { Ok(()) } }
}
"#;

#[test]
fn it_calls_private_functions_methods_and_generics_with_values_of_many_kinds() {
    let project = Project::library("2015", KINDS);
    let functions = ["private", "nested", "offer", "fmt", "grown", "filled"];
    for function in functions {
        let found = sensitize(&project, function, &["--write"]);
        assert!(with_result(&found, "unknown").is_empty(), "{found:#}");
    }
    assert!(project.read("src/lib.rs").contains(r#"#[should_panic(expected = "too \"many\"")]"#));
    for assertion in
        ["assert!(matches!(grown(2), Tree::Node { .. }));", "assert_eq!(result.items, vec![2]);"]
    {
        assert!(project.read("src/lib.rs").contains(assertion), "{}", project.read("src/lib.rs"));
    }
    assert_complete(&project, &functions, "branch");
}

#[test]
fn an_annotated_function_gets_its_intents_as_attributes() {
    let project = Project::library(
        "2024",
        "#[cfgmark_runtime::trace_paths]\npub fn sign(n: i8) -> i8 { if n < 0 { -1 } else { 1 } }\n",
    );
    project.init();
    sensitize(&project, "sign", &["--write"]);
    assert!(!project.root().join("cfgmark.toml").exists());
    project.cargo(&["test", "--lib"]).succeeds();
    let tests = &project.report(&[]).0["tests"];
    assert_eq!([&tests[0]["verdict"], &tests[1]["verdict"]], ["confirmed"; 2]);
}
