//! The slices of generated programs, against an interpreter and against changing what they leave out.

mod generate;
mod interpret;

use crate::support::Project;
use generate::Generator;
use interpret::{Fault, Interpreter, Lines};

const PROGRAMS: u32 = 60;

#[test]
fn dynamic_slices_are_the_interpreters_and_relevant_ones_hold_all_that_matters() {
    let mut generator = Generator::new(8);
    let mut programs = Vec::new();
    for number in 0..PROGRAMS {
        let (start, entry) = (generator.lines.len(), generator.program());
        programs.push((start..generator.lines.len(), entry, number % 7));
    }
    let lines = &generator.lines;
    let deciders = &interpret::deciders(lines);
    let run = |entry, input, fault| Interpreter::run(lines, deciders, entry, input, fault);

    // No two programs share a line, so one slice from all the assertions has the slice of each.
    let mut code: String = lines.iter().map(|it| it.text.clone() + "\n").collect();
    code += "#[test] fn all() {\n";
    for &(_, entry, input) in &programs {
        code +=
            &format!("assert_eq!(f{entry}({input}, &mut 1), {});\n", run(entry, input, None).0.0);
    }
    let project = Project::library("2024", &(code + "}"));
    let [dynamic, relevant] = ["dynamic", "relevant"].map(|kind| {
        let slice = project
            .cfgmark(&["slice", "all", "--kind", kind, "--format", "json"])
            .succeeds()
            .json();
        let found = slice["lines"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["line"].as_u64().unwrap() as usize - 1);
        found.collect::<Lines>()
    });

    let (mut left_out, mut only_relevant) = (0, 0);
    for (range, entry, input) in programs {
        let listing = || {
            let mark = |set: &Lines, at, sign| if set.contains(&at) { sign } else { ' ' };
            let marked = range.clone().map(|at| {
                format!(
                    "{at:5} {}{} {}\n",
                    mark(&dynamic, at, 'd'),
                    mark(&relevant, at, 'r'),
                    lines[at].text
                )
            });
            marked.collect::<String>()
        };
        let (result, ran) = run(entry, input, None);
        let found: Lines = dynamic.range(range.clone()).copied().collect();
        assert!(
            found == result.1,
            "too many {:?}, too few {:?}\n{}",
            &found - &result.1,
            &result.1 - &found,
            listing()
        );
        assert!(
            found.is_subset(&relevant) && relevant.range(range.clone()).all(|it| ran.contains(it)),
            "{}",
            listing()
        );
        only_relevant += relevant.range(range.clone()).count() - found.len();
        for &line in ran.difference(&relevant) {
            for fault in [Fault::Value(line), Fault::Index(line)] {
                assert!(
                    run(entry, input, Some(fault)).0.0 == result.0,
                    "line {line} matters\n{}",
                    listing()
                );
            }
            left_out += 1;
        }
    }
    assert!(left_out > 1000 && only_relevant > 100, "{left_out} {only_relevant}");
}

#[test]
fn slices_follow_the_idioms_of_real_code() {
    let code = include_str!("idioms.rs");
    let project = Project::library("2024", code);
    let slice = project
        .cfgmark(&["slice", "all", "--kind", "dynamic", "--format", "json"])
        .succeeds()
        .json();
    let found: Lines = slice["lines"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["line"].as_u64().unwrap() as usize)
        .collect();
    let is_wrong = |(number, line): &(usize, &str)| {
        line.ends_with(if found.contains(number) { "// out" } else { "// in" })
    };
    let wrong: Vec<_> = (1..).zip(code.lines()).filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
