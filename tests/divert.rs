//! `cfgmark divert`.

use crate::support::Project;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

/// Both ways give the same answer for zero.
const SIZE: &str = "pub fn size(n: i32) -> i32 {\n    if n < 0 { -n } else { n }\n}\n";
const ZERO: &str = "#[test]\nfn zero() { assert_eq!(size(0), 0); }\n";

fn project(code: &str) -> Project {
    Project::library("2021", code)
}

#[track_caller]
fn divert(project: &Project, arguments: &[&str], status: i32) -> Value {
    project.cfgmark(&[&["divert", "--format=json"], arguments].concat()).exits_with(status).json()
}

/// One line for each diversion of a list, sorted.
fn verdicts(list: &Value) -> Vec<String> {
    let line = |it: &Value| {
        let [step, to, result] = ["step", "to", "result"].map(|key| it[key].as_str().unwrap());
        format!("{}: {step} -> {to}: {result}", it["line"]).replace('`', "")
    };
    let mut lines: Vec<String> = list.as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

#[test]
fn one_test_of_shrink_passes_on_every_arm_and_the_other_notices() {
    let project = Project::fixture("textbook");
    let found = divert(&project, &["--lib", "--function=shrink"], 1);
    assert_eq!(
        verdicts(&found["diversions"]),
        [
            "10: _ => -> 0 =>: noticed",
            "10: _ => -> 1 =>: noticed",
            "10: _ => -> 2 =>: noticed",
            "10: _ => -> 3 =>: noticed",
            "8: 2 => -> 0 =>: unnoticed",
            "8: 2 => -> 1 =>: unnoticed",
            "8: 2 => -> 3 =>: unnoticed",
            "8: 2 => -> _ =>: unnoticed",
        ]
    );
    for it in found["diversions"].as_array().unwrap() {
        let expected = match it["line"] == 8 {
            true => json!([["coincidence::eighth_of_sixteen"], []]),
            false => json!([[], ["coincidence::remainder_of_forty"]]),
        };
        assert_eq!(json!([it["coincidental_tests"], it["noticing_tests"]]), expected);
    }
    project
        .cfgmark(&["divert", "--lib", "--function=shrink"])
        .exits_with(1)
        .says("no test notices being sent away from `2 =>`")
        .says("8 diversions: 4 unnoticed, 4 noticed");
}

#[test]
fn shards_add_up_to_the_whole() {
    let project = Project::fixture("textbook");
    let run = |shard| {
        let arguments = ["divert", "--format=json", "--lib", "--function=shrink", "--shard", shard];
        verdicts(&project.cfgmark(&arguments).json()["diversions"])
    };
    let parts = ["1/2", "2/2"].map(run);
    assert!(parts.iter().all(|part| !part.is_empty()), "{parts:?}");
    let mut all = parts.concat();
    all.sort();
    assert_eq!(all, run("1/1"));
    project.cfgmark(&["divert", "--shard=3/2"]).exits_with(2).says("K from 1 to N");
}

#[test]
fn the_hazards_build_with_every_choice_ready_to_be_forced() {
    // A shard this small leaves little to do but the build and the normal run.
    let arguments = ["divert", "--format=json", "--workspace", "--tests", "--shard=1/1000000"];
    let output = Project::fixture("hazards").cfgmark(&arguments);
    assert!(!output.stderr.contains("Retracing"), "{output}");
    assert_eq!(output.json()["no_evidence"], json!([]));
}

#[test]
fn a_loop_that_never_ends_is_stopped_and_an_exit_is_put_off_by_one_lap() {
    let project = project(
        "pub fn laps(mut n: u32, step: bool) -> u32 {
            let mut laps = 0u32;
            while n > 0 {
                if step { n = n.saturating_sub(1) }
                laps = laps.wrapping_add(1);
            }
            laps
        }
        #[test]
        fn two() { assert!(laps(2, true) >= 2); }",
    );
    let found = divert(&project, &["--lib"], 1);
    assert_eq!(
        verdicts(&found["diversions"]),
        [
            "3: n > 0 is false -> n > 0 is true: unnoticed",
            "3: n > 0 is true -> n > 0 is false: noticed",
            "4: step is true -> step is false: timeout",
        ]
    );
    for it in found["diversions"].as_array().unwrap() {
        assert_eq!(it["put_off"] == true, it["result"] == "unnoticed", "{it}");
    }
}

#[test]
fn a_diversion_that_asks_for_too_much_memory_is_noticed() {
    // The pages are never touched, so only the limit can make this fail.
    let project = project(
        "pub fn room(large: bool) -> Vec<u8> {
            Vec::with_capacity(if large { 2 << 30 } else { 1 })
        }
        #[test]
        fn small() { assert!(room(false).is_empty()); }",
    );
    assert_eq!(
        verdicts(&divert(&project, &["--lib"], 0)["diversions"]),
        ["2: large is false -> large is true: noticed"]
    );
}

#[test]
fn a_module_with_unsafe_code_is_left_alone_unless_asked_for() {
    let project = project(&format!(
        "{SIZE}{ZERO}mod raw {{
            pub fn one(on: bool) -> u8 {{ if on {{ unsafe {{ *(&1u8 as *const u8) }} }} else {{ 0 }} }}
            #[test]
            fn on() {{ assert_eq!(one(true), 1); }}
        }}"
    ));
    let outside = "2: n < 0 is false -> n < 0 is true: unnoticed";
    let found = divert(&project, &["--lib"], 1);
    assert_eq!(verdicts(&found["diversions"]), [outside]);
    assert_eq!(found["not_diverted"][0]["function"], "sample::raw::one");
    assert!(found["not_diverted"][0]["reason"].as_str().unwrap().contains("`unsafe`"));
    assert_eq!(
        verdicts(&divert(&project, &["--lib", "--in-unsafe"], 1)["diversions"]),
        [outside, "7: on is true -> on is false: noticed"]
    );
}

#[test]
fn doctests_count_and_a_failing_test_does_not() {
    for edition in ["2021", "2024"] {
        let code = format!(
            "/// ```\n/// assert_eq!(sample::size(3), 3);\n/// ```\n\
            /// ```should_panic\n/// assert_eq!(sample::size(-3), -3);\n/// ```\n\
            {SIZE}{ZERO}#[test]\nfn wrong() {{ assert_eq!(size(1), 2); }}"
        );
        let found = divert(&Project::library(edition, &code), &[], 0);
        assert_eq!(
            verdicts(&found["diversions"]),
            [
                "8: n < 0 is false -> n < 0 is true: noticed",
                "8: n < 0 is true -> n < 0 is false: noticed"
            ],
            "{edition}"
        );
        for it in found["diversions"].as_array().unwrap() {
            assert!(it["noticing_tests"][0].as_str().unwrap().contains("(line "), "{it}");
        }
        assert_eq!(found["no_evidence"], json!(["wrong"]));
    }
}

#[test]
fn a_justified_diversion_is_no_finding() {
    let project = project(&format!("{SIZE}{ZERO}"));
    let comment = "// cfgmark: justified(divert: n < 0 is false): zero has no sign\n";
    project.edit("src/lib.rs", "    if n", &format!("{comment}    if n"));
    let found = divert(&project, &["--lib"], 0);
    assert_eq!(verdicts(&found["justified"]), ["3: n < 0 is false -> n < 0 is true: unnoticed"]);
    assert_eq!(found["justified"][0]["reason"], "zero has no sign");
    assert_eq!(json!([found["diversions"], found["problems"]]), json!([[], []]));

    project.edit("src/lib.rs", comment, "");
    let rule = "function = 'size'\ncriterion = 'divert'\nobligation = 'n < 0 is false'";
    project.write("cfgmark.toml", format!("[[justify]]\n{rule}\nreason = 'no sign'"));
    assert_eq!(divert(&project, &["--lib"], 0)["justified"][0]["reason"], "no sign");

    project.append("src/lib.rs", "#[test]\nfn one() { assert_eq!(size(1), 1); }\n");
    project.cfgmark(&["divert", "--lib"]).succeeds().says("a diversion that a test notices");
}

#[test]
fn a_comment_does_not_justify_an_equal_step_further_off() {
    let project = project(
        "pub fn size(n: i32, twice: bool) -> i32 {
            if twice {
                // cfgmark: justified(divert: n < 0 is false): no test comes here
                return if n < 0 { -2 * n } else { 2 * n };
            }
            if n < 0 { -n } else { n }
        }
        #[test]
        fn zero() { assert_eq!(size(0, false), 0); }",
    );
    let found = divert(&project, &["--lib"], 1);
    assert_eq!(found["justified"], json!([]));
    assert_eq!(found["problems"][0]["message"], "this justifies nothing");
}

#[test]
fn only_changed_lines_are_diverted_under_diff() {
    let project = project(&format!("{SIZE}{ZERO}"));
    project.commit();
    project.append(
        "src/lib.rs",
        &format!("{SIZE}{ZERO}").replace("size", "abs").replace("zero", "nil"),
    );
    assert_eq!(
        verdicts(&divert(&project, &["--lib", "--diff=HEAD"], 1)["diversions"]),
        ["7: n < 0 is false -> n < 0 is true: unnoticed"]
    );
}

#[test]
fn diverted_runs_do_not_change_the_coverage() {
    let project = project(&format!("{SIZE}{ZERO}"));
    project.cfgmark(&["test", "--lib", "--no-report"]).succeeds();
    let before = project.report(&[]).0;
    assert_eq!(before["summary"]["criteria"]["branch"]["covered"], 1);
    divert(&project, &["--lib"], 1);
    assert_eq!(project.report(&[]).0, before);
}

#[test]
fn verdicts_are_kept_across_runs_for_as_long_as_they_hold() {
    let twin = format!("{SIZE}{ZERO}").replace("size", "abs").replace("zero", "nil");
    let project = project(&format!("{SIZE}{ZERO}{twin}"));
    let kept = || {
        let found = project.cfgmark(&["divert", "--kept", "--format=json"]).json();
        let lines = |list: &str| -> Vec<Value> {
            found[list].as_array().unwrap().iter().map(|it| it["line"].clone()).collect()
        };
        json!([lines("diversions"), lines("justified")])
    };
    divert(&project, &["--lib", "--filter=zero"], 1);
    project.cfgmark(&["divert", "--kept"]).exits_with(2).says("run `cfgmark divert`");
    let fresh = divert(&project, &["--lib", "--function=size"], 1);
    assert_eq!(divert(&project, &["--kept"], 1)["diversions"], fresh["diversions"]);
    assert_eq!(
        json!([fresh["diversions"][0]["link"], fresh["diversions"][0]["to_link"]]),
        json!(["c", "b"])
    );
    divert(&project, &["--lib", "--function=abs"], 1);
    assert_eq!(kept(), json!([[2, 7], []]));

    project.edit(
        "src/lib.rs",
        "size(n: i32) -> i32 {\n",
        "size(n: i32) -> i32 {\n// cfgmark: justified(divert): no sign\n",
    );
    assert_eq!(kept(), json!([[8], [3]]));
    let source = project.read("src/lib.rs");
    for (old, new) in
        [("abs(n: i32) -> i32 {", "abs(n: i32) -> i32 { let n = n;"), ("abs(0), 0", "0, abs(0)")]
    {
        project.edit("src/lib.rs", old, new);
        assert_eq!(kept(), json!([[], [3]]), "{new}");
        project.write("src/lib.rs", &source);
    }
    project.append("src/lib.rs", "#[test]\nfn one() { assert_eq!(abs(1), 1); }\n");
    project.cfgmark(&["test", "--lib", "--no-report"]).succeeds();
    assert_eq!(kept(), json!([[], [3]]));

    assert_eq!(divert(&project, &["--kept"], 0)["outdated"], 1);

    let file = project.target_dir().join("cfgmark/findings/diversions.json");
    project.write(&file, "{\"version\": 2}");
    project.cfgmark(&["divert", "--kept"]).exits_with(2).says("in format 2");
    project.cfgmark(&["clean"]).succeeds();
    assert!(!file.exists());
}

/// Fails on its run of this number, counting from one, and on every `again`th after that.
fn flaky(name: &str, body: &str, first: usize, again: usize) -> String {
    format!(
        "#[test]\nfn {name}() {{
            let run = (1..).find(|run| std::fs::create_dir(format!(\"{name}-{{run}}\")).is_ok()).unwrap();
            {body};
            assert!(run < {first} || (run - {first}) % {again} != 0);
        }}\n"
    )
}

#[test]
fn a_flaky_test_is_no_evidence_whether_it_passes_or_fails() {
    // The first two runs are the normal one and the timed one, and the third is the diverted one.
    let unnoticed = ["2: n < 0 is false -> n < 0 is true: unnoticed"];
    let slow_zero = ZERO
        .replace("assert", "(0..3_000_000).for_each(|it| { std::hint::black_box(it); }); assert");
    for (first, again) in [(5, 100), (3, 1), (3, 10)] {
        let code = format!("{SIZE}{}", flaky("moody", "size(0)", first, again));
        let found = divert(&project(&code), &["--lib"], 0);
        assert_eq!(json!([found["diversions"], found["no_evidence"]]), json!([[], ["moody"]]));
        assert!(found["not_diverted"][0]["reason"].as_str().unwrap().contains("flaky"), "{found}");

        // The steady test is the dearer one, so it is heard only if the asking goes on.
        let found = divert(&project(&format!("{code}{slow_zero}")), &["--lib", "-j1"], 1);
        assert_eq!(verdicts(&found["diversions"]), unnoticed);
        assert_eq!(found["diversions"][0]["coincidental_tests"], json!(["zero"]));
    }
}

#[test]
fn a_filter_or_an_intent_gets_each_test_its_own_answer() {
    let test = |(name, n)| format!("#[test]\nfn {name}() {{ assert_eq!(size({n}), {n}); }}\n");
    let tests = [("a_one", 1), ("a_two", 2), ("a_zero", 0), ("b_three", 3)].map(test).concat();
    let project = project(&format!("{SIZE}{tests}"));
    let it = &divert(&project, &["--lib", "--filter=a_"], 0)["diversions"][0];
    assert_eq!(
        json!([it["noticing_tests"], it["coincidental_tests"]]),
        json!([["a_one", "a_two"], ["a_zero"]])
    );
    let it = &divert(&project, &["--lib"], 0)["diversions"][0];
    assert_eq!(it["noticing_tests"].as_array().unwrap().len(), 1);

    let intent = "[[intent]]\ntest = 'a_zero'\nfunction = 'size'\ntakes = ['n < 0 is false']";
    project.cfgmark(&["divert", "--lib", "nonesuch"]).exits_with(2).says("no test ran");
    project.cfgmark(&["divert", "--lib", "a_zero"]).exits_with(1).says("no test that was asked");
    project.append("src/lib.rs", "pub fn idle(on: bool) { if on {} }");
    project.cfgmark(&["divert", "--lib", "--function=idle"]).succeeds().says("no passing test");
    project.write("cfgmark.toml", intent);
    project.cfgmark(&["divert", "--lib"]).succeeds().says("passed: a_zero");
}

#[test]
fn no_process_is_left_behind_even_by_a_run_that_is_stopped() {
    // One child stays in the test's group, and one leaves it.
    let project = project(
        "use std::os::unix::process::CommandExt;
        pub fn start(wild: bool) {
            if wild {
                let mut sleep = std::process::Command::new(\"sleep\");
                let near = sleep.arg(\"600\").spawn().unwrap().id();
                let far = sleep.process_group(0).spawn().unwrap().id();
                std::fs::write(\"draft\", format!(\"{} {near} {far}\", std::process::id())).unwrap();
                std::fs::rename(\"draft\", \"started\").unwrap();
                while std::fs::exists(\"hang\").unwrap() { std::thread::park() }
            }
        }
        #[test]
        fn tame() { start(false); }",
    );
    let started = project.root().join("started");
    let none_is_left = || {
        for id in project.read("started").split(' ') {
            assert!(!std::fs::exists(format!("/proc/{id}")).unwrap(), "process {id} is left");
        }
        std::fs::remove_file(&started).unwrap();
    };
    divert(&project, &["--lib"], 1);
    none_is_left();

    project.write("hang", "");
    let mut command = project.command(env!("CARGO_BIN_EXE_cfgmark"));
    let mut child = command.args(["divert", "--lib"]).stderr(Stdio::null()).spawn().unwrap();
    while !started.exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    none_is_left();
}

#[test]
fn an_arm_after_a_failed_guard_is_sent_on_and_never_back() {
    let project = project(
        "pub fn kind(n: u8, on: bool) -> u8 {
            match n {
                0 => 0,
                1 | 2 if on => 1,
                7 => 3,
                _ if on => 2,
                2 => 3,
                8 => 3,
                _ => 4,
            }
        }
        #[test]
        fn two() { assert_eq!(kind(2, false), 3); }",
    );
    let found = divert(&project, &["--lib"], 1);
    let from_two = |list: Vec<String>| -> Vec<String> {
        list.into_iter().filter(|it| it.starts_with("7:")).collect()
    };
    assert_eq!(
        from_two(verdicts(&found["diversions"])),
        ["7: 2 => -> 8 =>: unnoticed", "7: 2 => -> _ => #2: noticed"]
    );
    let left = found["not_diverted"].as_array().unwrap().iter().filter(|it| it["line"] == 7);
    let reason = "after a failed guard, no call can be sent back to an earlier arm";
    assert_eq!(
        left.map(|it| it["reason"].as_str().unwrap()).collect::<Vec<_>>(),
        ["0", "7"].map(|arm| format!("{reason}: `2 =>`, to `{arm} =>`"))
    );
}
