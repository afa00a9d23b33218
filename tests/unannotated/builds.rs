//! The traced build honours the user's set-up, and leaves it as it was.

use super::{has_nextest, project, traced};
use crate::support::{Output, Project};
use std::os::unix::fs::PermissionsExt;

fn script(project: &Project, name: &str, body: &str) {
    project.write(name, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(project.root().join(name), PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn the_plain_build_is_neither_changed_nor_made_stale() {
    let project = project("#[test]\nfn left() { side(true); }");
    project.cargo(&["test", "--lib"]).succeeds();
    let files = || ["src/lib.rs", "Cargo.toml", "Cargo.lock"].map(|file| project.read(file));
    let before = files();
    assert_eq!(traced(&project, &["--lib"], 0).calls("side"), 1);
    assert_eq!(files(), before);
    let again = project.cargo(&["test", "--lib"]).succeeds();
    assert!(!again.stderr.contains("Compiling"), "{again}");
    assert_eq!(project.report(&[]).calls("side"), 1);

    let unchanged = project.cfgmark(&["test", "--lib", "--no-report"]).succeeds();
    assert!(!unchanged.stderr.contains("Compiling") && unchanged.stdout.is_empty(), "{unchanged}");
    project.edit("src/lib.rs", "side(true);", "side(true); side(false);");
    assert_eq!(traced(&project, &["--lib"], 0).figures("side", "branch"), [2, 2]);
}

#[test]
fn rustflags_wrappers_runners_and_features_all_apply() {
    let project = project(
        r#"#[cfg(all(flagged, wrapped, feature = "extra"))]
        #[test]
        fn sees_them() {
            side(true);
            assert_eq!(std::env::var("RAN_BY").unwrap(), "runner");
            assert!(std::env::vars().all(|(name, value)| !name.starts_with("CFGMARK") && !value.contains("cfgmark-r")));
        }"#,
    );
    project.append("Cargo.toml", "\n[features]\nextra = []\n");
    script(&project, "my tools/wrap", r#"exec "$@" --cfg wrapped"#);
    script(&project, "my tools/run", r#"RAN_BY=runner exec "$@""#);
    let config = "[build]\nrustflags = ['--cfg=flagged']\nrustc-wrapper = 'my tools/wrap'\n[target.'cfg(unix)']\nrunner = ['my tools/run']";
    project.write(".cargo/config.toml", config);
    let mut command = project.command(env!("CARGO_BIN_EXE_cargo-cfgmark"));
    command
        .args(["cfgmark", "test", "--lib", "--features", "extra"])
        .env("CARGO_TARGET_DIR", "built here");
    Output::of(&mut command).succeeds().says("test sees_them ... ok").says("branch 1/2");
}

#[test]
fn settings_from_the_command_line_and_from_included_files_apply() {
    let project = project(
        r#"#[cfg(wrapped)] #[test] fn sees_them() { side(true); std::env::var("RAN_BY").unwrap(); }"#,
    );
    script(&project, "tools/wrap", r#"exec "$@" --cfg wrapped"#);
    script(&project, "tools/run", r#"export RAN_BY=$1; shift; exec "$@""#);
    let version = project.cargo(&["-vV"]).stdout;
    let host = version.lines().find_map(|line| line.strip_prefix("host: ")).unwrap();
    let wrapper = "build.rustc-wrapper = 'tools/wrap'";
    let check = |runner: &str, more: &[&str]| {
        let flags = [&["--lib", "--config", wrapper, "--config", runner], more].concat();
        assert_eq!(traced(&project, &flags, 0).calls("side"), 1, "{runner}");
    };
    let (text, list) = ("runner = 'tools/run x'", "runner = ['tools/run', 'x']");
    check(&format!("target.'cfg(unix)'.{text}"), &[]);
    check(&format!("target.{host}.{text}"), &[]);
    check(
        &format!("target.{host}.{list}"),
        if has_nextest(&project) { &["--nextest"] } else { &[] },
    );
    project.write(".cargo/more.toml", format!("target.{host}.{list}"));
    check(".cargo/more.toml", &[]);
    project.write(
        ".cargo/config.toml",
        "include = ['more.toml', { path = 'no.toml', optional = true }]",
    );
    check("term.verbose = false", &[]);
}

#[test]
fn errors_and_panics_point_at_the_users_lines() {
    let project = project("pub fn broken(n: u8) -> u8 { if n > 0 { \"one\" } else { 0 } }\n");
    let output = project.cfgmark(&["test"]).exits_with(2).says("--> src/lib.rs:4:41");
    assert!(!output.stderr.contains("__cfgmark") && output.stdout.is_empty(), "{output}");

    project.edit(
        "src/lib.rs",
        "\"one\" } else { 0 } }",
        "panic!() } else { 0 } }\n#[test]\nfn fails() { broken(1); }",
    );
    project
        .cfgmark(&["test", "--lib"])
        .exits_with(3)
        .says("panicked at src/lib.rs:4:")
        .says("1 failed");
}

#[test]
fn a_function_whose_rewrite_does_not_compile_costs_no_other() {
    let project = project(
        "pub fn clash(left: bool) -> bool { let __cfgmark = 1; if left { true } else { __cfgmark > 0 } }\n\
         #[test]\nfn both() { side(clash(true)); }",
    );
    let report = traced(&project, &[], 0);
    assert_eq!(
        (report.names("functions"), report.names("unmeasured")),
        (vec!["sample::side"], vec!["sample::clash"])
    );
    assert_eq!(report.calls("side"), 1);
}

#[test]
fn excluded_code_and_test_code_stay_out_of_the_totals() {
    let project = project(
        "pub mod generated;\npub struct Shown;\nimpl Shown { pub fn fmt(&self) -> Option<u8> { None.or_else(|| None) } }\n\
         #[cfg_attr(coverage_nightly, coverage(off))]\npub fn off() {}\n#[cfg(test)]\nfn helper() {}\n#[test]\nfn uses() { helper(); off(); }",
    );
    project.write("src/generated/mod.rs", "pub fn table() {}");
    project.write(
        "cfgmark.toml",
        "[exclude]\nfiles = ['src/generated']\nfunctions = ['Sh*::fmt', 'gone']\n",
    );
    let report = traced(&project, &["--lib"], 0);
    assert_eq!(
        (report.names("functions"), report.names("unmeasured")),
        (vec!["sample::side"], vec![])
    );
    assert_eq!(report.0["summary"]["excluded_functions"], 3);
    project.cfgmark(&["report"]).succeeds().says("this excludes nothing").says("cfgmark.toml:3:26");
}

#[test]
fn members_are_chosen_as_cargo_chooses_them() {
    let project = Project::empty();
    project.write("Cargo.toml", "[workspace]\nresolver = '2'\nmembers = ['core', 'app', 'bare']");
    let manifest =
        |name: &str, more: &str| format!("[package]\nname = 'my-{name}'\nedition = '2021'\n{more}");
    project.write("core/Cargo.toml", manifest("core", ""));
    project.write(
        "core/src/lib.rs",
        format!("#![no_std]\n{}#[test]\nfn left() {{ side(true); }}", super::SIDE),
    );
    let uses_core = "[dependencies]\nmy-core.path = '../core'";
    project.write("app/Cargo.toml", manifest("app", uses_core));
    project.write(
        "app/src/lib.rs",
        "pub fn run() { my_core::side(false); }\n#[test]\nfn runs() { run(); }",
    );
    project.write("bare/Cargo.toml", manifest("bare", uses_core));
    let handler =
        "#[cfg(not(test))]\n#[panic_handler]\nfn halt(_: &core::panic::PanicInfo) -> ! { loop {} }";
    project.write("bare/src/lib.rs", format!("#![no_std]\npub use my_core::side;\n{handler}"));

    let report = traced(&project, &["-p", "my-app", "--lib"], 0);
    assert_eq!(
        (report.names("functions"), report.names("tests")),
        (vec!["my_app::run"], vec!["runs"])
    );
    let report = traced(&project, &["--workspace", "--exclude", "my-bare", "--lib"], 0);
    assert_eq!(report.figures("side", "branch"), [2, 2]);
    // The handler's crate cannot link a recorder, so neither can what it depends on.
    let report = traced(&project, &[], 0);
    assert_eq!(report.figures("side", "branch"), [1, 2]);
    assert!(report.names("unmeasured").contains(&"my_core::*"));
}

#[test]
fn traced_code_links_into_libraries_that_are_loaded_at_run_time() {
    let project = Project::empty();
    let members = "members = ['core', 'app']\nexclude = ['between', 'derive']";
    project.write("Cargo.toml", format!("[workspace]\nresolver = '2'\n{members}"));
    let package = |name: &str, more: &str, code: &str| {
        let manifest = format!("[package]\nname = 'my-{name}'\nedition = '2021'\n{more}");
        project.write(format!("{name}/Cargo.toml"), manifest);
        project.write(format!("{name}/src/lib.rs"), code);
    };
    let uses = |name: &str| format!("[dependencies]\nmy-{name}.path = '../{name}'\n");
    package("core", "", super::SIDE);
    package("between", &uses("core"), "pub use my_core::side;");
    package(
        "derive",
        &(uses("between") + "[lib]\nproc-macro = true"),
        "#[proc_macro]\npub fn left(_: proc_macro::TokenStream) -> proc_macro::TokenStream {\n\
         my_between::side(true).to_string().parse().unwrap() }",
    );
    package(
        "app",
        &(uses("derive")
            + "my-core.path = '../core'\n[lib]\ncrate-type = ['rlib', 'cdylib', 'staticlib']"),
        "#[no_mangle]\npub extern \"C\" fn run() -> i32 { my_core::side(false) + my_derive::left!() }",
    );
    project.write("app/tests/runs.rs", "#[test]\nfn runs() { assert_eq!(my_app::run(), 0); }");
    let report = traced(&project, &["--workspace", "--tests"], 0);
    assert_eq!(report.figures("side", "branch"), [1, 2]);
    assert!(report.names("unmeasured").is_empty());
}

#[test]
fn workspaces_share_a_recorder_and_a_bad_one_is_built_again() {
    let cache = tempfile::tempdir().unwrap();
    let test = |cache: &std::path::Path| {
        let project = project("#[test]\nfn left() { side(true); }");
        let mut command = project.command(env!("CARGO_BIN_EXE_cfgmark"));
        command.args(["test", "--lib"]).env("CARGO_TARGET_DIR", "own").env("XDG_CACHE_HOME", cache);
        // This linker takes each library once, in order.
        command.env("RUSTFLAGS", "-Clink-arg=-fuse-ld=bfd");
        Output::of(&mut command).succeeds().says("branch 1/2");
    };
    test(cache.path());
    let mut kept = std::fs::read_dir(cache.path().join("cfgmark/recorders")).unwrap();
    let kept = kept.next().unwrap().unwrap().path();
    let written = || kept.metadata().unwrap().modified().unwrap();
    let first = written();
    test(cache.path());
    assert_eq!(written(), first);

    // This is an empty library with the right checksum, which only the compiler can refuse.
    std::fs::write(&kept, [0; 4]).unwrap();
    test(cache.path());
    assert!(kept.metadata().unwrap().len() > 4);
    // Nothing can be written under a file.
    test(&kept);
}
