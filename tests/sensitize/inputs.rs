//! Inputs that are hard to come by, and inputs that must do no harm.

use super::*;

const HARD: &str = r#"
pub fn magic(key: u64) -> u8 { if key.rotate_left(7) ^ 0x55 == 0x0123_4567_89ab_cdef { 1 } else { 0 } }
pub fn divide(a: i32, b: i32) -> i32 {
    let mut by = 2;
    if a == 1234 { by -= 1; }
    if b < -77 { by -= 1; }
    100 / by
}
pub fn hashed(x: u32, y: u64) -> u8 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    if BuildHasherDefault::<DefaultHasher>::default().hash_one(x) == y.swap_bytes().swap_bytes() { return 2; }
    if BuildHasherDefault::<DefaultHasher>::default().hash_one(x + 1) == y ^ 0xff00 { 1 } else { 0 }
}
pub fn narrow(x: f64) -> u8 { let y = x.sqrt() * 3.0; if y > 123.456 && y < 123.457 { 1 } else { 0 } }
pub fn command(line: &str) -> u8 {
    match line.split_once('=') { Some((name, value)) if name.chars().rev().eq("tuo".chars()) && value.len() == 2 => 1, _ => 0 }
}
"#;

#[test]
fn it_finds_what_random_inputs_would_not() {
    let project = Project::library("2024", HARD);
    for function in ["magic", "hashed", "narrow", "command"] {
        let found = sensitize(&project, function, &[]);
        assert_eq!(with_result(&found, "solved").len(), obligations(&found).len(), "{found:#}");
        if function == "magic" {
            let key = (0x0123_4567_89ab_cdef_u64 ^ 0x55).rotate_right(7);
            assert_eq!(obligations(&found)[0]["inputs"]["key"], key.to_string());
        }
    }
    let output = project
        .cfgmark(&["sensitize", "divide", "--criterion=path", "--format=json", TIMEOUT])
        .exits_with(1);
    let (found, inputs) = (output.json(), serde_json::json!({ "a": "1234", "b": "-78" }));
    assert_eq!(
        (&found["findings"][0]["inputs"], &found["findings"][0]["line"]),
        (&inputs, &7.into())
    );
    assert_eq!(found["findings"][0]["panic"], "attempt to divide by zero");
    let path = by_text(&found, "a == 1234 is true, then b < -77 is true");
    assert_eq!((&path["inputs"], &path["broken"]), (&inputs, &true.into()));
}

#[test]
fn z3_gives_the_same_verdicts() {
    let project = Project::fixture("textbook");
    let output =
        project.cfgmark(&["sensitize", "meet", "--criterion=path", "--solver=z3", TIMEOUT]);
    // `.ci/run` installs z3 and sets this.
    if std::env::var_os("Z3").is_some() || output.status == Some(0) {
        output.succeeds().says("3 solved, 1 infeasible, 0 unknown");
    } else {
        output.exits_with(2).says("install z3");
    }
}

const HARMFUL: &str = r#"
pub fn wild(n: u8) -> u8 {
    match n {
        1 => { std::fs::remove_file("precious.txt").unwrap(); 1 }
        2 => { std::fs::write("new.txt", "").unwrap(); 2 }
        3 => { std::process::Command::new("touch").arg("new.txt").status().unwrap(); 3 }
        4 => loop {},
        5 => std::process::exit(0),
        6 => vec![1_u8; 3 << 30][7],
        7 => { println!("noise"); std::io::stdin().lines().count() as u8 }
        _ => 0,
    }
}
pub unsafe fn raw(n: u8) -> u8 { if n > 1 { std::process::abort() } else if n > 2 { 1 } else { 0 } }
"#;

#[test]
fn an_input_can_harm_nothing_and_none_goes_to_an_unsafe_fn() {
    let project = Project::library("2024", HARMFUL);
    project.write("precious.txt", "kept");
    let found =
        project.cfgmark(&["sensitize", "wild", "--format=json", "--timeout=4"]).succeeds().json();
    assert_eq!(project.read("precious.txt"), "kept");
    assert!(!project.root().join("new.txt").exists());
    let solved = Vec::from_iter(with_result(&found, "solved").iter().map(|it| it["text"].clone()));
    assert_eq!(solved, ["7 =>", "_ =>"], "{found:#}");
    assert_eq!(with_result(&found, "unknown").len(), 6);
    for reason in ["too long", "change a file", "out of memory", "ended the process"] {
        assert!(found["stopped"].to_string().contains(reason), "{found:#}");
    }

    let found = sensitize(&project, "raw", &["--write"]);
    assert_eq!(
        (&found["runs"], &by_text(&found, "n > 2 is true")["result"]),
        (&0.into(), &"infeasible".into())
    );
    assert!(by_text(&found, "n > 1 is true")["reason"].as_str().unwrap().contains("`unsafe fn`"));
    assert_eq!(project.read("src/lib.rs"), HARMFUL);
}
