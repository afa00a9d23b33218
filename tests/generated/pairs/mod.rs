//! The pairs that a report shows as covered are those that an interpreter saw, which tags each
//! value with its definition. The compiled programs confirm the interpreter's values.

mod generate;
mod interpret;
mod memory;
mod tree;

use super::{Dice, seeds};
use crate::support::{Project, Report};
use fastrand::Rng;
use interpret::Pair;
use serde_json::Value;
use std::collections::BTreeSet;
use std::fmt::Write;

const FUNCTIONS: usize = 50;
const RUNS_PER_FUNCTION: usize = 6;

#[test]
fn under_the_attribute() {
    seeds().for_each(|seed| {
        check(2 * seed, "#[cfgmark_runtime::trace_paths]", |project| {
            project.init();
            project.cargo(&["test", "--lib", "--quiet"]).succeeds();
        })
    });
}

#[test]
fn under_cfgmark_test() {
    seeds().for_each(|seed| {
        check(2 * seed + 1, "", |project| {
            project.cfgmark(&["test", "--lib", "--no-report"]).succeeds();
        })
    });
}

fn check(seed: u64, attribute: &str, run_tests: impl FnOnce(&Project)) {
    let mut rng = Rng::with_seed(seed);
    let mut writer = generate::Writer::new(&mut rng);
    let functions: Vec<_> =
        (0..FUNCTIONS).map(|at| writer.function(attribute, &format!("f{at}"))).collect();
    let (lines, mut calls) = (writer.lines, String::new());
    let (mut sure, mut possible) = (BTreeSet::new(), BTreeSet::new());
    for (at, function) in functions.iter().enumerate() {
        for dice in [(); RUNS_PER_FUNCTION].map(|()| Dice(rng.u64(..))) {
            let Some(account) = interpret::run(function, dice) else { continue };
            let expected = (account.result, account.dice);
            writeln!(calls, "world::check({dice:?}, programs::f{at}, {expected:?});").unwrap();
            possible.extend(account.pairs.iter().cloned().chain(account.doubtful));
            sure.extend(account.pairs);
        }
    }
    let tests = format!("#[test] fn idle() {{}}\n#[test] fn runs() {{ use dice::Dice;\n{calls}}}");
    let project =
        Project::library("2024", &format!("mod dice; pub mod programs; pub mod world;\n{tests}"));
    project.write("src/dice.rs", include_str!("../dice.rs"));
    project.write("src/world.rs", include_str!("sample/world.rs"));
    project.write("src/programs.rs", lines.join("\n"));
    project.write("cfgmark.toml", "[[intent]]\ntest = 'idle'\nfunction = 'f0'\navoids = ['a']\n");
    run_tests(&project);

    let [all, left] =
        ["idle", "runs"].map(|test| project.report(&["--criterion=all-uses", "--filter", test]));
    let left: BTreeSet<_> = missing(&left).map(identity).collect();
    let covered = missing(&all).filter(|&it| !left.contains(&identity(it)));
    let covered: BTreeSet<Pair> = covered.map(pair).filter(|it| it.name != "w").collect();
    for (fault, mut pairs) in [
        ("was not seen", covered.difference(&possible)),
        ("is not covered", sure.difference(&covered)),
    ] {
        if let Some(pair @ Pair { def_line, use_line, .. }) = pairs.next() {
            let code = lines[def_line.min(use_line) - 1..*def_line.max(use_line)].join("\n");
            panic!("with seed {seed}, {pair:#?} {fault}, like {} more:\n{code}", pairs.count());
        }
    }
    println!("{} pairs, and {} in doubt", sure.len(), possible.len() - sure.len());
    assert!(sure.len() > 10 * FUNCTIONS && left.len() > 10 * FUNCTIONS);
}

/// Each missing pair of the programs, with whether it is in a closure.
fn missing(report: &Report) -> impl Iterator<Item = (bool, &Value)> {
    let functions = report.0["functions"].as_array().unwrap().iter();
    functions.filter(|it| it["file"] == "src/programs.rs").flat_map(|function| {
        let own = &function["criteria"]["all-uses"];
        let [covered, total] = ["covered", "total"].map(|key| own[key].as_u64().unwrap());
        let missing = own["missing"].as_array().unwrap();
        assert_eq!(missing.len() as u64, total - covered, "the list is whole");
        missing.iter().map(|it| (function["name"].as_str().unwrap().contains("closure"), it))
    })
}

fn identity((_, it): (bool, &Value)) -> [String; 4] {
    ["definition", "line", "column", "text"].map(|key| it[key].to_string())
}

fn pair((is_in_closure, it): (bool, &Value)) -> Pair {
    let text = it["text"].as_str().unwrap();
    let [def_line, use_line] =
        ["def_line", "use_line"].map(|key| it[key].as_u64().unwrap() as usize);
    let outcome = [") decides that ", ") decides on "].iter().find_map(|it| text.split_once(it));
    let outcome = outcome.map(|it| it.1.split(" #").next().unwrap().to_owned());
    let name = text.split(' ').next().unwrap().to_owned();
    Pair { is_in_closure, name, def_line, use_line, outcome }
}
