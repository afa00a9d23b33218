//! `--diff` keeps the obligations that touch changed lines.

use super::{figures, hits, in_every_format, in_github_actions, json, list};
use crate::support::{Project, Report};

const CODE: &str = "\
pub fn fee(sum: u32, member: bool) -> u32 {
    let mut fee = 1;
    if sum > 10 {
        fee += 2;
        fee *= 2;
    }
    if member && sum > 5 {
        fee -= 1;
    }
    for _ in 0..sum {
        fee += 1;
    }
    fee
}
pub fn other(on: bool) -> u8 { if on { 1 } else { 2 } }
#[test]
fn small() { fee(1, true); }
";

#[test]
fn only_what_touches_a_change_is_counted_and_held_to_thresholds() {
    let project = Project::empty();
    project.write("app/Cargo.toml", "[workspace]\n[package]\nname = 'app'\nedition = '2021'");
    let (file, manifest) = ("app/src/lib.rs", "--manifest-path=app/Cargo.toml");
    project.write(file, CODE);
    project.commit();
    let unknown = project.cfgmark(&["test", manifest, "--diff=nowhere"]).exits_with(2);
    assert!(!unknown.says("cannot compare with `nowhere`").stderr.contains("Compiling"));

    project.edit(file, "fee += 2;", "fee += 3;");
    project.edit(file, "    fee\n", "    // A comment is no code.\n    fee\n");
    let flags = [manifest, "--diff=HEAD", "--criterion=all"];
    in_every_format(&project, &[&["test", "--lib", "--fail-under=1"], &flags[..]].concat())
        .exits_with(1)
        .says("branch coverage is 0/1")
        .says("1 function changed since HEAD");
    let report = json(&project, "out/json");
    let kept = ["statement", "branch", "mcdc", "loop-boundary"].map(|it| figures(&report, it));
    assert_eq!(kept, [[0, 1], [0, 1], [0, 0], [0, 0]]);
    let pairs = list(&report["functions"][0]["criteria"]["all-uses"]["missing"]).iter();
    let pairs: Vec<_> = pairs.map(|it| format!("{}-{}", it["def_line"], it["use_line"])).collect();
    assert_eq!(pairs, ["2-4", "4-5"]);
    let whole = project.report(&[manifest, "--criterion=all"]);
    let primes =
        |report: &Report| list(&report.function("fee")["criteria"]["prime"]["missing"]).to_vec();
    let mut through = primes(&whole);
    through.retain(|it| it["text"].as_str().unwrap().contains("sum > 10 is true"));
    assert_eq!((primes(&Report(report)), through.is_empty()), (through, false));
    assert_eq!(hits(&project.read("out/lcov")), [(1, 1), (3, 1), (4, 0)].into());
    assert!(project.read("out/sarif").contains(r#""uri":"app/src/lib.rs""#));
    let annotated = in_github_actions(&project, &["report", manifest, "--diff=HEAD"]).succeeds();
    assert_eq!(
        annotated.stderr,
        "::warning file=app/src/lib.rs,line=3,col=8,title=cfgmark%3A missing for branch::\
         Not covered in `app::fee`: `sum > 10` is true\n"
    );

    project.commit();
    project.cfgmark(&["report", manifest, "--diff=HEAD", "--fail-under=100"]).succeeds();
    project.edit(file, "member && sum > 5 {", "member && sum > 5 { // This line has code.");
    let report = project.report(&flags);
    let kept = ["statement", "branch", "mcdc"].map(|it| report.figures("fee", it));
    assert_eq!(kept, [[1, 1], [2, 4], [0, 2]]);

    // Only braces stay as they were, so each criterion must sort through all that it counts.
    let all = project.report(&[manifest, "--criterion=all"]);
    project.write(file, project.read(file).replace('\n', " \n").replace("    } \n", "    }\n"));
    assert_eq!(project.report(&flags).0["summary"], all.0["summary"]);
}
