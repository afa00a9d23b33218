//! The compiler is the judge: an expression must hold for just those inputs that take its path.

use super::*;
use std::process::Command;

const FUNCTIONS: usize = 60;
const MOST_PATHS: usize = 20;

const FRAME: &str = r#"
#![allow(warnings, arithmetic_overflow, unconditional_panic)]
thread_local!(static LOG: std::cell::RefCell<String> = Default::default());
fn m(choice: &str) -> bool { LOG.with_borrow_mut(|log| log.push_str(choice)); true }
fn t(truth: bool) -> bool { m(if truth { "T" } else { "F" }); truth }
fn q(value: Option<u8>) -> Option<u8> { t(value.is_some()); value }
type Path = (&'static str, bool, fn(u8, bool) -> bool);
fn check(seed: u64, function: fn(u8, bool) -> Option<u8>, paths: &[Path]) {
    for (a, c) in (0..=255).flat_map(|a| [(a, false), (a, true)]) {
        function(a, c);
        let taken = LOG.take();
        for &(path, has_conflict, holds) in paths {
            assert_eq!(holds(a, c), path == taken, "seed {seed}, path {path}, a = {a}, c = {c}");
            assert!(!has_conflict || path != taken, "seed {seed}, path {path} has an input");
            if path == taken { println!("{seed} {path}"); }
        }
    }
}
"#;

/// The call that checks one function, unless it has too few paths or too many.
fn checks(seed: u64) -> Option<String> {
    let marked = generate::function(seed);
    let plain: String = marked.split(['«', '»']).step_by(2).collect();
    let rows = with_predicates(&format!("fn f{plain}"), |flow, predicates| {
        let paths: Vec<_> = whole_paths(flow).take(MOST_PATHS + 1).collect();
        (4..=MOST_PATHS).contains(&paths.len()).then_some(())?;
        let rows = paths.iter().map(|path| {
            let Expression { expression, names, conflict, .. } =
                predicates.expression(path).unwrap();
            // Closures, because a name's value may panic on another path.
            let mut lets = String::new();
            for (at, it) in names.iter().enumerate() {
                let value = it.value.as_ref().unwrap_or_else(|| panic!("{it:?} in {plain}"));
                lets += &format!("let {} = || {};", it.name, called(value, &names[..at]));
            }
            let expression = called(&expression, &names);
            format!(
                "({:?}, {}, |a, c| {{ {lets} {expression} }}),\n",
                choices(flow, path),
                conflict.is_some()
            )
        });
        Some(rows.collect::<String>())
    })?;
    Some(format!("{{ fn f{}\ncheck({seed}, f, &[\n{rows}]); }}\n", marked.replace(['«', '»'], "")))
}

fn called(code: &str, names: &[StandIn]) -> String {
    let pieces = code.split_inclusive(|it| !value::is_in_word(it)).map(|piece| {
        let word = piece.trim_end_matches(|it| !value::is_in_word(it));
        let call = if names.iter().any(|it| it.name == word) { "()" } else { "" };
        format!("{word}{call}{}", &piece[word.len()..])
    });
    pieces.collect()
}

#[test]
fn an_expression_holds_exactly_when_its_path_is_taken() {
    let directory = tempfile::tempdir().unwrap();
    let (source, program) = (directory.path().join("paths.rs"), directory.path().join("paths"));
    let calls: String = (0..).filter_map(checks).take(FUNCTIONS).collect();
    std::fs::write(&source, format!("{FRAME}fn main() {{\n{calls}}}")).unwrap();
    let run = |command: &mut Command| {
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    run(Command::new("rustc")
        .args(["--edition=2024", "-Coverflow-checks=off", "-o"])
        .args([&program, &source]));
    let taken = run(&mut Command::new(program));
    let count = taken.lines().collect::<FxHashSet<_>>().len();
    assert!(count > 2 * FUNCTIONS, "only {count} paths had an input");
}
