//! Runs that end badly, and records that are damaged.

use super::{LEFT, project, traced};
use crate::support::{Output, Project};
use rustix::process::{Pid, Signal, kill_process_group};
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::Duration;

const CFGMARK: &str = env!("CARGO_BIN_EXE_cfgmark");

fn with_two_tests(second: &str) -> String {
    format!(
        "#[test]\nfn first() {{ sample::side(true); }}\n#[test]\nfn second() {{ sample::side(true); {second} }}"
    )
}

#[test]
fn a_test_that_ends_its_process_loses_no_record() {
    let project = project("");
    let kill =
        "std::process::Command::new(\"sh\").args([\"-c\", \"kill -9 $PPID\"]).status().unwrap();";
    let endings = [
        ("panics", "panic!()"),
        ("aborts", "std::process::abort()"),
        ("exits", "std::process::exit(0)"),
        ("killed", kill),
    ];
    endings
        .iter()
        .for_each(|(name, code)| project.write(format!("tests/{name}.rs"), with_two_tests(code)));
    traced(&project, &["--tests", "--", "--test-threads=1"], 3);
    for (name, _) in endings {
        let report = project.report(&["--test", name, "--filter="]);
        assert_eq!(report.test("first")["outcome"], "passed", "{name}");
        assert_eq!(
            report.test("second")["outcome"],
            if name == "panics" { "failed" } else { "unfinished" },
            "{name}"
        );
        assert_eq!(
            [report.paths("first", "side"), report.paths("second", "side")],
            [[(LEFT, 1)]; 2],
            "{name}"
        );
    }
}

#[test]
fn a_run_stopped_with_ctrl_c_keeps_its_finished_tests() {
    let project = project("");
    project.write(
        "tests/waits.rs",
        with_two_tests("std::fs::write(\"begun\", \"\").unwrap(); loop { std::thread::park() }"),
    );
    // A shell starts its background jobs with this signal ignored, and they pass that on.
    let mut command = project.command("env");
    command
        .args(["--default-signal=INT", CFGMARK, "test", "--test=waits", "--", "--test-threads=1"])
        .process_group(0)
        .stderr(Stdio::null());
    let mut run = command.spawn().unwrap();
    while !project.root().join("begun").exists() {
        assert_eq!(run.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(20));
    }
    kill_process_group(Pid::from_child(&run), Signal::INT).unwrap();
    run.wait().unwrap();
    for _ in 0..2 {
        let report = project.report(&["--filter="]);
        assert_eq!(
            (&report.test("first")["outcome"], report.paths("first", "side")),
            (&"passed".into(), vec![(LEFT, 1)])
        );
        project.cfgmark(&["test", "--lib", "--no-report"]).succeeds();
    }
}

#[test]
fn two_runs_at_once_do_not_mix() {
    let project = project("#[test]\nfn left() { side(true); }");
    let run = || traced(&project, &["--lib"], 0).calls("side");
    let calls = std::thread::scope(|scope| {
        [scope.spawn(run), scope.spawn(run)].map(|it| it.join().unwrap())
    });
    assert_eq!(calls, [1, 1]);
}

#[test]
fn a_damaged_record_is_named_and_left_out() {
    let project = project("#[test]\nfn left() { side(true); }");
    project.write("tests/outside.rs", "#[test]\nfn right() { sample::side(false); }");
    traced(&project, &["--tests"], 0);
    let archives = fs::read_dir(project.target_dir().join("cfgmark/sessions"))
        .unwrap()
        .map(|it| it.unwrap().path());
    let path = archives
        .into_iter()
        .find(|it| fs::read(it).unwrap().windows(12).any(|it| it == b"test outside"))
        .unwrap();
    let whole = fs::read(&path).unwrap();
    let mut flipped = whole.clone();
    *flipped.last_mut().unwrap() ^= 2;
    for damaged in [&whole[..whole.len() / 2], &flipped] {
        fs::write(&path, damaged).unwrap();
        project
            .cfgmark(&["report"])
            .succeeds()
            .says(path.file_name().unwrap().to_str().unwrap())
            .says("branch 1/2");
    }
}

#[test]
fn a_disk_with_no_room_gives_an_error_and_no_report() {
    // A limit on the size of files fails the recorder just as a full disk does.
    let project = project(
        "pub fn walk() { let mut n = 1_u32; for _ in 0..3_000_000 { n = n.wrapping_mul(69069).wrapping_add(1); if n >> 31 == 1 { side(true); } } }\n\
         #[test]\nfn long() { walk(); }",
    );
    project.write(
        ".cargo/config.toml",
        r#"target.'cfg(unix)'.runner = ["sh", "-c", "trap '' XFSZ; ulimit -f 200; exec \"$0\""]"#,
    );
    let output =
        project.cfgmark(&["test", "--lib"]).exits_with(2).says("test long ... ok").says("no room");
    assert_eq!(output.stdout, "");
    project.cfgmark(&["report"]).exits_with(2).says("no records");
}

#[test]
fn a_build_directory_that_cannot_be_written_is_named() {
    let project = Project::library("2021", "");
    project.write("taken", "");
    let mut command = project.command(CFGMARK);
    Output::of(command.args(["test", "--target-dir=taken"]))
        .exits_with(2)
        .says("cannot write")
        .says("taken");
}

#[test]
fn a_test_that_is_cut_short_is_judged_only_on_what_cannot_change() {
    let code = "#[test]\n#[cfgmark_runtime::intend(side, takes = [\"left is false\"])]\n\
                fn cut() { side(true); std::process::abort(); }";
    let project = Project::library(
        "2021",
        &format!("#[cfgmark_runtime::trace_paths]\n{}{code}", super::SIDE),
    );
    project.init();
    project.cargo(&["test", "--lib"]).exits_with(101);
    assert_eq!(project.report(&[]).test("cut")["reason"], "it did not finish");
    assert_eq!(traced(&project, &["--lib"], 3).test("cut")["reason"], "it did not finish");
    project.cfgmark(&["report"]).says("1 undecided; 1 did not finish");

    project.write(
        "cfgmark.toml",
        "[[intent]]\ntest = 'cut'\nfunction = 'side'\navoids = ['left is true']",
    );
    assert_eq!(project.report(&[]).verdict("cut"), "off-path");
}
