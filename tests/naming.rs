//! How tests, functions and targets are found by their names.

use crate::support::Project;

const SIGN: &str = "pub fn sign(x: i32) -> i32 { if x < 0 { -1 } else { 1 } }\n";

fn intent(test: &str) -> String {
    format!("[[intent]]\ntest = '{test}'\nfunction = 'sign'\ntakes = ['x < 0 is true']\n")
}

#[test]
fn a_test_with_a_raw_name_is_one_test() {
    let tests = r#"
        #[cfg(test)] mod r#async {
            #[test] #[cfgmark_runtime::intend(sign, takes = ["x < 0 is true"])]
            fn r#plain() { crate::sign(1); }
        }
        #[test] fn r#match() { sign(1); }"#;
    let project =
        Project::library("2021", &format!("#[cfgmark_runtime::trace_paths] {SIGN}{tests}"));
    project.init();
    let check = |verdict: &str| {
        for name in ["match", "r#match"] {
            project.write("cfgmark.toml", intent(name));
            let report = project.report(&[]);
            assert_eq!(report.names("tests"), ["async::plain", "match"]);
            assert_eq!(["plain", "match"].map(|it| report.verdict(it)), ["coincidental", verdict]);
            assert_eq!(project.report(&["--filter", name]).names("tests"), ["match"]);
        }
    };
    project.cargo(&["test", "--lib"]).succeeds();
    check("off-path");
    project.cfgmark(&["test", "--lib"]).exits_with(1);
    check("coincidental");
}

#[test]
fn a_members_settings_mean_its_own_tests_and_functions() {
    let project = Project::empty();
    project.write("Cargo.toml", "[workspace]\nmembers = ['a', 'b']\nresolver = '2'\n");
    for (name, argument) in [("a", 1), ("b", -1)] {
        let manifest = format!("[package]\nname = '{name}'\nversion = '0.0.0'\nedition = '2021'\n");
        project.write(format!("{name}/Cargo.toml"), manifest);
        project.write(
            format!("{name}/src/lib.rs"),
            format!("{SIGN}#[test] fn t() {{ sign({argument}); }}"),
        );
    }
    let justify = "[[justify]]\nfunction = 'sign'\nstep = 'x < 0 is false'\nreason = 'never'\n";
    project.write("b/cfgmark.toml", intent("t") + justify);
    project
        .cfgmark(&["test", "--workspace", "--lib"])
        .succeeds()
        .says("1 confirmed")
        .says("branch 2/3");
}

#[test]
fn a_target_that_does_not_exist_is_an_error() {
    let project = Project::library("2021", SIGN);
    project.write("tests/cli.rs", "");
    project.cfgmark(&["report", "--test", "clj"]).exits_with(2).says("did you mean `cli`?");
    for flag in ["--bin", "--example", "--bench"] {
        project
            .cfgmark(&["report", flag, "cli"])
            .exits_with(2)
            .says("target `cli`")
            .says("--filter");
    }
}
