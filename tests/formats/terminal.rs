//! Colours, closed pipes and completions.

use crate::support::{Output, Project};

const CODE: &str = "pub fn sign(n: i8) -> i8 {\n    if n < 0 { -1 } else { 1 }\n}\n\
    #[test]\nfn plus() { assert_eq!(sign(1), 1); }\n";

#[test]
fn a_reader_that_stops_changes_no_status_and_gets_no_complaint() {
    let project = Project::library("2021", CODE);
    let formats = ["json", "markdown", "lcov", "cobertura", "sarif", "junit"];
    let reports = formats.map(|format| format!("report --format={format}"));
    let others = [
        "test --lib",
        "who lib.rs:2",
        "graph sign",
        "paths sign",
        "divert --lib",
        "accept",
        "schema",
        "completions bash",
        "--help",
    ];
    let closed = || std::io::pipe().unwrap().1;
    let cfgmark = |words: &str| {
        let mut command = project.command(env!("CARGO_BIN_EXE_cfgmark"));
        command.args(words.split(' ')).stdout(closed());
        command
    };
    for words in others.into_iter().chain(reports.iter().map(String::as_str)) {
        let output = Output::of(&mut cfgmark(words)).succeeds();
        assert!(!output.stderr.contains("error") && !output.stderr.contains("pipe"), "{output}");
    }
    Output::of(cfgmark("report --fail-under=100 --also=lcov=lcov.info").stderr(closed()))
        .exits_with(1);
    assert!(project.read("lcov.info").ends_with("end_of_record\n"));

    let has_colour = |variables: &[&str]| {
        let mut command = project.command(env!("CARGO_BIN_EXE_cfgmark"));
        command.env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1")));
        Output::of(command.arg("report")).succeeds().stdout.contains('\u{1b}')
    };
    let settings = [&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]];
    assert_eq!(settings.map(has_colour), [false, true, false]);
}

#[test]
fn bash_completes_commands_formats_and_criteria() {
    let project = Project::empty();
    project.write("script", project.cfgmark(&["completions", "bash"]).succeeds().stdout);
    for (typed, offered) in [
        ("rep", "report"),
        ("report --format cob", "cobertura"),
        ("test --criterion mcd", "mcdc mcdc-masking"),
    ] {
        let script = format!(
            "source ./script; COMP_WORDS=(cfgmark {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _cfgmark cfgmark ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        let output = Output::of(project.command("bash").args(["-c", &script])).succeeds();
        assert_eq!(output.stdout.trim(), offered);
    }
}

#[test]
fn two_formats_cannot_share_a_file() {
    let project = Project::library("2021", CODE);
    let output = project.cfgmark(&["test", "--output=out", "--also=lcov=./out"]);
    output.exits_with(2).says("two formats would be written to");
    project.cfgmark(&["report", "--also=xml=out"]).exits_with(2).says("cobertura, sarif");
}

#[test]
fn unnoticed_diversions_are_annotated_up_to_what_github_shows() {
    let choices: String = (0..12).map(|it| format!("    if n > {it} {{ n += 0; }}\n")).collect();
    let code = format!("pub fn idle(mut n: u8) {{\n{choices}}}\n#[test]\nfn runs() {{ idle(0) }}");
    let project = Project::library("2021", &code);
    let output = super::in_github_actions(&project, &["divert", "--lib", "--format=json"]);
    assert_eq!(super::list(&output.json()["diversions"]).len(), 12);
    assert_eq!(output.stderr.matches("\n::error file=src/lib.rs,line=").count(), 10, "{output}");
    output.exits_with(1).says("::notice title=cfgmark::It has 2 more messages");
}
