//! Under each criterion, the verdicts against the coverage of a test that tries every input.

use super::*;
use std::collections::BTreeSet;

const CODE: &str = "
pub fn mixed(a: u8, b: i8) -> u8 {
    let mut n = 0;
    if a > 200 && (b < 0 || a < 100) {
        n = 1;
    }
    for _ in 0..a % 2 {
        n += 2;
    }
    match n {
        1 if b >= 0 => 7,
        _ => n,
    }
}
#[test]
fn every_input() {
    for a in 0..=u8::MAX { for b in i8::MIN..=i8::MAX { mixed(a, b); } }
}
";

#[test]
fn what_is_solved_is_what_some_input_covers_and_the_rest_is_proved() {
    let project = Project::library("2024", CODE);
    let criteria = ["branch", "mcdc", "prime", "basis", "path", "loop-boundary", "all-uses"];
    let all = [
        "test",
        "--lib",
        "--format=json",
        "--full",
        &format!("--criterion={}", criteria.join(",")),
    ];
    let truth = project.cfgmark(&all).json();
    project.cfgmark(&["clean"]).succeeds();
    for criterion in criteria {
        let (truth, found) = (
            &truth["functions"][0]["criteria"][criterion],
            sensitize(&project, "mixed", &["--criterion", criterion]),
        );
        let texts = |list: Vec<&Value>| {
            BTreeSet::from_iter(list.into_iter().map(|it| format!("{} {}", it["line"], it["text"])))
        };
        let missing = truth["missing"].as_array().unwrap();
        assert!(!missing.is_empty(), "{criterion}");
        assert_eq!(with_result(&found, "solved").len() as u64, truth["covered"], "{found:#}");
        assert_eq!(with_result(&found, "infeasible").len(), missing.len(), "{found:#}");
        if criterion != "prime" {
            assert_eq!(texts(with_result(&found, "infeasible")), texts(missing.iter().collect()));
        }
    }
    project.cfgmark(&["test", "--lib", "--no-report"]).succeeds();
    let report = project.cfgmark(&[&["report"], &all[2..]].concat()).json();
    for criterion in criteria {
        let figures = &report["functions"][0]["criteria"][criterion];
        assert_eq!(figures["covered"], figures["total"], "{criterion}");
    }
}
