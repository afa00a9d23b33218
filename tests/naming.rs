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

#[test]
fn features_are_known_or_unknown_as_they_are_to_cargo() {
    let project = Project::library("2021", SIGN);
    project.append("Cargo.toml", "[features]\nfast = []\n[dependencies]\n");
    project.append("Cargo.toml", "alias = { package = 'inner', path = 'inner', optional = true }");
    project.write("inner/Cargo.toml", "[package]\nname = 'inner'\n[features]\ndeep = []");
    project.write("inner/src/lib.rs", "");
    let lists =
        ["fast alias,", "sample/fast", "alias?/deep", "default", "deep", "sample/slow", "no/deep"];
    for list in lists {
        let by_cargo = project.cargo(&["tree", "--offline", "--features", list]).status == Some(0);
        let output = project.cfgmark(&["graph", "sign", "--features", list]);
        assert_eq!(output.status == Some(0), by_cargo, "{output}");
    }
    project.cfgmark(&["report", "-F", "fats"]).exits_with(2).says("did you mean `fast`?");
}

#[test]
fn the_branch_of_a_function_with_no_choice_is_a_step() {
    let project = Project::library("2021", "pub fn plain() {}\n#[test]\nfn calls() { plain() }");
    let intent = "[[intent]]\ntest = 'calls'\nfunction = 'plain'\ntakes = ['it is called']";
    project.write("cfgmark.toml", intent);
    project.cfgmark(&["test", "--lib"]).succeeds().says("1 confirmed");
}

#[test]
fn a_file_that_is_mounted_twice_has_both_names() {
    let project = Project::library(
        "2021",
        r#"#[cfg(test)] #[path = "sign.rs"] mod first;
        #[path = "sign.rs"] pub mod second;"#,
    );
    let itself = r#"#[cfg(any())] #[path = "sign.rs"] mod again;"#;
    project.write("src/sign.rs", format!("{SIGN}{itself}\n#[test] fn t() {{ sign(1); }}"));
    project.write("cfgmark.toml", intent("second::t").replace("'sign'", "'second::sign'"));
    project.cfgmark(&["test", "--lib"]).exits_with(1);
    let report = project.report(&[]);
    assert_eq!(
        ["first::t", "second::t"].map(|it| report.verdict(it)),
        ["unstated", "coincidental"]
    );
    assert_eq!(report.calls("sign"), 2);
}
