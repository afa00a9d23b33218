//! `init` sets a crate up so that tests are traced, and nothing else is.

use crate::support::{Project, checkout};
use std::fs;

const PROGRAM: &str = "
#[cfgmark_runtime::trace_paths]
fn parity(n: usize) -> &'static str { if n % 2 == 0 { \"even\" } else { \"odd\" } }
fn main() { println!(\"{}\", parity(std::env::args().count())); }
#[test]
fn two_is_even() { assert_eq!(parity(2), \"even\"); }
";

fn is_traced(project: &Project, profile: &str) -> bool {
    let binary = fs::read(project.target_dir().join(profile).join("sample")).unwrap();
    binary.windows(15).any(|window| window == b"cfgmark_catalog")
}

#[test]
fn a_build_has_no_trace_even_in_an_edition_with_the_first_resolver() {
    let project = Project::library("2018", "");
    project.write("src/main.rs", PROGRAM);
    project.write("tests/cli.rs", "");
    project.init();
    project.cargo(&["test"]).succeeds();
    assert!(is_traced(&project, "debug"), "the binary that integration tests run is traced");
    assert_eq!(project.report(&[]).figures("parity", "branch"), [1, 2]);

    project.cargo(&["build"]).succeeds();
    assert!(!is_traced(&project, "debug"));
    project.cargo(&["test", "--release"]).succeeds();
    assert!(!is_traced(&project, "release"));
}

#[test]
fn the_first_resolver_is_refused_when_it_is_asked_for_by_name() {
    let project = Project::library("2021", "");
    project.edit("Cargo.toml", "[workspace]", "[workspace]\nresolver = \"1\"");
    let before = project.read("Cargo.toml");
    project.cfgmark(&["init", "--path", checkout().to_str().unwrap()]).exits_with(2).says("--dev");
    assert_eq!(project.read("Cargo.toml"), before);
}

#[test]
fn with_dev_the_crate_gains_no_dependency() {
    let project = Project::library("2015", "");
    project.write(
        "src/main.rs",
        PROGRAM.replace(
            "cfgmark_runtime::trace_paths",
            "cfg_attr(test, cfgmark_runtime::trace_paths)",
        ),
    );
    project.cfgmark(&["init", "--dev", "--path", checkout().to_str().unwrap()]).succeeds();
    assert!(!project.read("Cargo.toml").contains("[dependencies]"));
    project.cargo(&["test"]).succeeds();
    assert_eq!(project.report(&[]).calls("parity"), 1);
}

#[test]
fn a_manifest_keeps_its_comments_and_line_endings_and_a_second_run_changes_nothing() {
    let project = Project::library("2021", "");
    let before = format!("\u{feff}# Ours.\n{}", project.read("Cargo.toml")).replace('\n', "\r\n");
    project.write("Cargo.toml", &before);
    project.init();
    let after = project.read("Cargo.toml");
    assert!(after.starts_with(&before) && after.len() > before.len(), "{after:?}");
    assert_eq!(after.matches('\n').count(), after.matches("\r\n").count());
    project.cfgmark(&["init"]).succeeds().says("needs no change");
    assert_eq!(project.read("Cargo.toml"), after);
}

#[test]
fn with_no_records_the_report_says_what_is_lacking() {
    let project = Project::library("2021", "pub fn f() {}");
    project.cfgmark(&["report"]).exits_with(2).says("run `cfgmark test`");
    project.init();
    project.cfgmark(&["report"]).exits_with(2).says("no function is traced");
    project.annotate("src");
    project.cfgmark(&["report"]).exits_with(2).says("run `cargo test`");
}
