//! Each call goes to the test that it was made for.

use super::{LEFT, RIGHT, has_nextest, project, traced};
use crate::support::Project;

#[test]
fn the_hazards_pass_and_worker_threads_are_credited_exactly() {
    let report = traced(&Project::fixture("hazards"), &[], 0);
    assert_eq!(report.paths("only_left_4000_times", "side"), [(LEFT, 4000)]);
    assert_eq!(report.paths("only_right_4000_times", "side"), [(RIGHT, 4000)]);
    // The call in a `const` block is made at compile time.
    assert_eq!(report.calls("bits"), 1);
    assert_eq!(report.paths("aborts", "layout::main"), [("a a' c", 1)]);
    let tests = report.0["tests"].as_array().unwrap();
    assert_eq!(tests.iter().filter(|test| test["outcome"] == "passed").count(), 73);
    assert!(
        !report.0["unmeasured"].to_string().contains("does not compile"),
        "{:#}",
        report.0["unmeasured"]
    );
}

const POOL: &str = r#"
#[cfg(test)]
mod tests {
    use std::sync::{LazyLock, mpsc::{Sender, channel}};

    /// One worker, which the first test to come starts and every test shares.
    static POOL: LazyLock<Sender<(bool, Sender<i32>)>> = LazyLock::new(|| {
        let (sender, jobs) = channel::<(bool, Sender<i32>)>();
        std::thread::spawn(move || jobs.iter().for_each(|(left, reply)| reply.send(super::side(left)).unwrap()));
        sender
    });

    fn ask(left: bool) -> i32 {
        let (reply, answer) = channel();
        POOL.send((left, reply)).unwrap();
        answer.recv().unwrap()
    }

    #[test]
    fn left_in_the_pool() { assert_eq!(ask(true) + ask(true), -2); }
    #[test]
    fn right_in_the_pool() { assert_eq!(ask(false) + super::side(false), 2); }
    #[test]
    #[ignore]
    fn skipped() {}
}
"#;

const CHILDREN: &str = r#"
fn run(way: &str) {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_sample"));
    assert!(command.arg(way).env_clear().status().unwrap().success());
}
#[test]
fn left_in_a_child() { run("left"); }
#[test]
fn right_in_a_child() { std::thread::spawn(|| run("right")).join().unwrap(); }
"#;

#[test]
fn a_shared_pool_and_child_processes_work_for_the_test_that_asked() {
    let project = project(POOL);
    project.write(
        "src/main.rs",
        "fn main() { sample::side(std::env::args().any(|it| it == \"left\")); }",
    );
    project.write("tests/children.rs", CHILDREN);
    let ways = [&["--", "--test-threads=2"][..], &["--nextest"]];
    for arguments in ways.into_iter().filter(|way| way[0] != "--nextest" || has_nextest(&project)) {
        project.cfgmark(&["clean"]).succeeds();
        let report = traced(&project, arguments, 0);
        assert_eq!(report.paths("left_in_the_pool", "side"), [(LEFT, 2)], "{arguments:?}");
        assert_eq!(report.paths("right_in_the_pool", "side"), [(RIGHT, 2)]);
        assert_eq!(report.paths("left_in_a_child", "side"), [(LEFT, 1)]);
        assert_eq!(report.paths("right_in_a_child", "side"), [(RIGHT, 1)]);
        assert_eq!(report.test("skipped")["outcome"], "ignored");
        assert_eq!(
            report.names("functions"),
            ["sample::side", "sample::main", "sample::main::{closure#0}"]
        );
        assert_eq!(project.report(&[]).calls("side"), 6);
    }
}

const DOCTESTS: &str = r#"
/// ```
/// assert_eq!(sample::first(), 0);
/// sample::side(true);
/// ```
/// ```
/// fn main() { assert_eq!(sample::first(), 0); std::thread::spawn(|| sample::side(false)).join().unwrap(); }
/// ```
/// ```no_run
/// sample::side(true);
/// ```
/// ```
/// assert_eq!(sample::side(true), sample::side(false));
/// ```
/// ```
/// let _ = "uses nothing";
/// ```
pub fn first() -> u8 {
    static CALLS: std::sync::atomic::AtomicU8 = std::sync::atomic::AtomicU8::new(0);
    CALLS.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
}
"#;

#[test]
fn each_doctest_has_its_own_process_name_outcome_and_calls() {
    let project = project(DOCTESTS);
    for edition in ["2021", "2024"] {
        project.write("Cargo.toml", project.read("Cargo.toml").replace("2021", edition));
        let report = traced(&project, &["--doc", "--quiet"], 3);
        let name = |line: u32| format!("src/lib.rs - first (line {line})");
        let outcomes =
            [5, 9, 12, 15, 18].map(|line| report.test(&name(line))["outcome"].as_str().unwrap());
        assert_eq!(outcomes, ["passed", "passed", "passed", "failed", "passed"], "{edition}");
        assert_eq!(report.paths(&name(5), "side"), [(LEFT, 1)]);
        assert_eq!(report.paths(&name(9), "side"), [(RIGHT, 1)]);
        assert_eq!(report.paths(&name(12), "side"), []);
        assert_eq!(report.paths(&name(15), "side"), [(LEFT, 1), (RIGHT, 1)]);
    }
}

const CONSTANTS: &str = r#"
macro_rules! give_up { () => { return 0 } }
pub const fn halve(n: u32) -> u32 {
    if n == 1 { give_up!(); }
    if n == 3 { return 9; }
    if n % 2 == 1 { panic!("odd") }
    n / 2
}
pub const FOUR: u32 = halve(8);
#[test]
fn every_way_out() {
    for _ in 0..1000 { halve(1); }
    halve(3);
    halve(FOUR);
    std::panic::catch_unwind(|| halve(5)).unwrap_err();
}
"#;

#[test]
fn a_const_fn_records_each_call_at_run_time_however_it_ends() {
    let project = project(CONSTANTS);
    project.append("Cargo.toml", "\n[profile.release]\nlto = true\n");
    for arguments in [&["--lib"][..], &["--lib", "--release"]] {
        let report = traced(&project, arguments, 0);
        let paths = report.test("every_way_out")["paths"].as_array().unwrap().iter();
        let paths: Vec<_> =
            paths.map(|it| (it["count"].as_u64().unwrap(), it["complete"] == true)).collect();
        assert_eq!(paths, [(1000, false), (1, true), (1, true), (1, true)], "{arguments:?}");
        assert_eq!(report.figures("halve", "branch"), [6, 6]);
    }
}

#[test]
fn an_annotated_function_is_traced_once_and_its_intent_is_judged() {
    let project = project(
        "#[test]\n#[cfgmark_runtime::intend(side, takes = [\"left is false\"])]\nfn wrong() { side(true); }",
    );
    project.init();
    project.annotate("src");
    let report = traced(&project, &["--lib"], 1);
    assert_eq!((report.calls("side"), report.verdict("wrong")), (1, "coincidental"));
}
