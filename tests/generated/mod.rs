//! Random programs are compiled with and without the attribute, and run by an interpreter too.
//! All three must agree, and the report must show the paths that the interpreter took.
//!
//! To try other programs, set `SEEDS` to a range such as `100..120`.

mod compare;
mod deep;
mod dice;
mod generate;
mod interpret;
mod pairs;
mod print;
mod tree;

use crate::support::Project;
use dice::Dice;
use fastrand::Rng;
use interpret::Account;
use std::fmt::Write;
use tree::{Expr, Function, FunctionId, Future};

const FUNCTIONS: usize = 60;
const RUNS_PER_FUNCTION: usize = 6;

#[derive(Clone, Copy)]
enum Edition {
    E2021,
    E2024,
}

/// One test of the generated crate.
struct Run<'p> {
    name: String,
    dice: Dice,
    entry: &'p Expr,
    account: Account<'p>,
}

#[test]
fn programs_of_the_2021_edition() {
    seeds().for_each(|seed| check(Edition::E2021, 2 * seed));
}

#[test]
fn programs_of_the_2024_edition() {
    seeds().for_each(|seed| check(Edition::E2024, 2 * seed + 1));
}

fn seeds() -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("SEEDS") else { return 0..1 };
    let (start, end) = range.split_once("..").expect("SEEDS is a range");
    start.parse().unwrap()..end.parse().unwrap()
}

fn check(edition: Edition, seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let functions = generate::functions(&mut rng, edition, FUNCTIONS);
    let entries: Vec<Expr> = functions.iter().enumerate().map(entry).collect();
    let mut runs = Vec::new();
    for entry in entries.iter().flat_map(|entry| [entry; RUNS_PER_FUNCTION]) {
        let (name, dice) = (format!("run_{}", runs.len()), Dice(rng.u64(..)));
        let account = interpret::run(&functions, entry, dice);
        runs.extend(account.map(|account| Run { name, dice, entry, account }));
    }

    let project = write_crate(edition, &functions, &runs);
    println!("checking a copy of {}", keep_copy(&project, seed));
    check_warnings(&project);
    project.cargo(&["test", "--lib", "--quiet", "--message-format", "short"]).succeeds();
    compare::report(&project, &runs);
    deep::compare(&project, &runs);
}

fn check_warnings(project: &Project) {
    let all =
        project.cargo(&["test", "--lib", "--no-run", "--message-format", "json"]).diagnostics();
    let (plain, traced): (Vec<_>, Vec<_>) = all.iter().partition(|it| it.file == "src/plain.rs");
    for (these, those) in [(&plain, &traced), (&traced, &plain)] {
        for this in these {
            let has_twin =
                those.iter().any(|that| (that.line, &that.code) == (this.line, &this.code));
            assert!(this.level == "warning" && has_twin, "{this:#?}");
        }
    }
}

fn entry((index, function): (usize, &Function)) -> Expr {
    match function.is_async {
        true => Expr::Drive(2, Future::Call(FunctionId(index))),
        false => Expr::Call(FunctionId(index)),
    }
}

fn write_crate(edition: Edition, functions: &[Function], runs: &[Run]) -> Project {
    let mut root =
        "mod dice;\n#[macro_use]\npub mod world;\npub mod plain;\npub mod traced;\n".to_owned();
    for Run { name, dice, entry, account } in runs {
        let call = entry.to_string().replace("depth + 1", "0");
        let [plain, traced] =
            ["plain", "traced"].map(|it| format!("|w| {{ use {it}::*; {call} }}"));
        let expected = (account.result, account.dice);
        let check = format!("check({dice:?}, {plain}, {traced}, {expected:?})");
        writeln!(root, "#[test]\nfn {name}() {{ use {{dice::Dice, world::*}}; {check} }}").unwrap();
    }
    let year = match edition {
        Edition::E2021 => "2021",
        Edition::E2024 => "2024",
    };
    let project = Project::library(year, &root);
    project.write("src/dice.rs", include_str!("dice.rs"));
    project.write("src/world.rs", include_str!("sample/world.rs"));
    for (file, attribute) in [("plain", ""), ("traced", "#[cfgmark_runtime::trace_paths]")] {
        let code = functions.iter().map(|function| format!("\n{attribute}\n{function}\n"));
        let code: String = code.collect();
        project.write(format!("src/{file}.rs"), format!("use crate::world::*;\n{code}"));
    }
    project.init();
    project
}

/// The project is removed when a test fails, but its code is needed to see why.
fn keep_copy(project: &Project, seed: u64) -> String {
    let path = format!("{}/generated-{seed}.rs", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, project.read("src/traced.rs")).unwrap();
    path
}
