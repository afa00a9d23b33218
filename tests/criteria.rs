//! What the criteria say is lacking, and how users shape them.

use crate::support::{Project, Report};
use serde_json::{Value, json};

fn tested(code: &str) -> Project {
    let project = Project::library("2024", code);
    project.cfgmark(&["test", "--lib", "--no-report"]).succeeds();
    project
}

fn texts<'r>(report: &'r Report, function: &str, criterion: &str, list: &str) -> Vec<&'r str> {
    let listed =
        report.function(function)["criteria"][criterion][list].as_array().into_iter().flatten();
    listed.map(|it| it["text"].as_str().unwrap()).collect()
}

const PATTERNS: &str = r#"
pub enum Token { Word { text: String, upper: bool }, Number(u8), End }

pub fn kind(token: Option<Token>) -> u8 {
    match token {
        None => 0,
        Some(Token::Number(0 | 1)) => 1,
        Some(Token::Word { text, upper: true }) if text.len() > 1 => { drop(text); 2 }
        Some(Token::Number(_) | Token::End) => 3,
        Some(Token::Word { .. }) => 4,
    }
}

pub const fn is_space(byte: u8) -> bool { matches!(byte, b' ' | b'\t'..=b'\r') }

pub fn origin(pair: (u8, Option<u8>), boxed: Box<(u8, u8)>) -> bool {
    let (0, Some(_)) = pair else { return false };
    if let (1 | 2, _) = *boxed { return true }
    let message = std::panic::catch_unwind(|| assert!(matches!(pair, (7 | 8, _)))).unwrap_err();
    message.downcast_ref() == Some(&"assertion failed: matches!(pair, (7 | 8, _))")
}

#[test]
fn some() {
    assert_eq!([None, Some(Token::Number(1)), Some(Token::Number(9))].map(kind), [0, 1, 3]);
    assert!(is_space(b'\n') && !origin((0, None), Box::new((0, 0))) && origin((0, Some(1)), Box::new((0, 0))));
}
"#;

#[test]
fn the_alternatives_and_the_parts_of_patterns_are_told_apart() {
    let report = tested(PATTERNS).report(&["--criterion=pattern"]);
    // `Some` cannot fail after the arm for `None`, and the last arm cannot fail at all.
    assert_eq!(
        texts(&report, "kind", "pattern", "missing"),
        [
            "in Some(Token::Number(0 | 1)), 0 matches",
            "in Some(Token::Number(0 | 1)), Token::Number(0 | 1) is the first part not to match",
            "in Some(Token::Word { text, upper: true }), true is the first part not to match",
            "in Some(Token::Number(_) | Token::End), Token::End matches",
            "in Some(Token::Number(_) | Token::End), Token::Number(_) | Token::End is the first part not to match",
        ]
    );
    assert_eq!(report.figures("kind", "pattern"), [4, 9]);
    assert_eq!(
        texts(&report, "is_space", "pattern", "missing"),
        [r"in b' ' | b'\t'..=b'\r', b' ' matches"]
    );
    assert_eq!(
        texts(&report, "origin", "pattern", "missing"),
        ["in (0, Some(_)), 0 is the first part not to match"]
    );
    assert_eq!(
        report.function("origin")["criteria"]["pattern"]["detail"],
        json!({ "unmeasured": [18] })
    );
}

const CODE: &str = r#"
pub fn fee(member: bool, items: &[&str]) -> Result<u32, std::num::ParseIntError> {
    let mut sum = 0;
    for item in items {
        sum += item.parse::<u32>()?;
    }
    if sum > 1000 {
        sum = if member { 900 } else { 1000 };
    }
    Ok(if member && sum > 10 { discount(sum) } else { sum })
}

fn discount(sum: u32) -> u32 { sum - 1 }

pub fn grid(size: usize) -> usize {
    let mut cells = 0;
    for _ in 0..size {
        for _ in 0..4 { cells += Cell.area(); }
    }
    if cells > 99 { discount(1) as usize } else { cells }
}

struct Cell;
impl Cell { fn area(&self) -> usize { 1 } }

#[test]
fn member() { fee(true, &["20"]).unwrap(); }
#[test]
fn guest() { fee(false, &["1", "2", "3"]).unwrap(); grid(2); }
"#;

#[test]
fn each_gap_says_what_would_meet_it() {
    let project = tested(CODE);
    let report = project.report(&["--criterion=all"]);
    let criteria = &report.function("fee")["criteria"];
    let table = &criteria["mcdc"]["detail"]["decisions"][0];
    let rows = json!([
        { "values": [true, true], "outcome": true, "seen": true, "test": "member" },
        { "values": [false, null], "outcome": false, "seen": true, "test": "guest" },
        { "values": [true, false], "outcome": false, "seen": false },
    ]);
    assert_eq!(table["rows"], rows);
    assert_eq!(
        [&table["conditions"][0]["pair"], &table["conditions"][1]["pair"]],
        [&json!([0, 1]), &json!([0, 2])]
    );
    let missing = criteria["branch"]["missing"].as_array().unwrap();
    assert_eq!(
        missing.iter().find(|it| it["text"] == "sum > 10 is false").unwrap()["nearest"]["test"],
        "member"
    );
    assert_eq!(criteria["path"]["detail"]["laps"], 2);

    let own = &criteria["loop-boundary"]["detail"]["loops"][0];
    assert_eq!((&own["seen"], &own["wanted"]), (&json!([[1, 1], [3, 3]]), &json!(["0 laps"])));
    assert_eq!(own["class"], "tangled");
    let nest = &report.function("grid")["criteria"]["loop-boundary"]["detail"]["loops"][0];
    assert!(
        nest["class"] == "nested" && nest["plan"][0].as_str().unwrap().contains("0..4"),
        "{nest}"
    );
    assert_eq!(report.figures("grid", "loop-range"), [1, 1]);

    let graph = project.cfgmark(&["graph", "--calls", "--format=json"]).succeeds().json();
    let name =
        |id: &Value| graph["functions"][id.as_u64().unwrap() as usize]["name"].as_str().unwrap();
    let edges = graph["calls"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (name(&it["from"]), name(&it["to"]), it["status"].as_str().unwrap()));
    let expected = [
        ("sample::fee", "sample::discount", "covered"),
        ("sample::grid", "sample::discount", "missing"),
        ("sample::grid", "sample::Cell::area", "guess"),
    ];
    assert_eq!(edges.collect::<Vec<_>>(), expected);
}

#[test]
fn settings_shape_the_obligations_with_no_new_run() {
    let project = tested(CODE);
    let ranges = "[[loop]]\nfunction = 'fee'\nmin = 1\nmax = 10\nexcluded = [3]\n";
    let paths = "[[path]]\nfunction = 'fee'\ntakes = ['sum > 10 is true']\n[[path]]\nname = 'a large order'\nfunction = 'fee'\ntakes = ['sum > 1000 is true']\n";
    project.write("cfgmark.toml", [ranges, paths].concat());
    let report = project.report(&["--criterion=loop-range,specified"]);
    let own = &report.function("fee")["criteria"]["loop-range"]["detail"]["loops"][0];
    assert_eq!(
        own["wanted"],
        json!(["2 laps", "4 laps", "5 laps", "6 to 8 laps", "9 laps", "10 laps"])
    );
    assert_eq!(own["attempts"], json!([0, 3, 11]));
    project.cfgmark(&["report", "-c", "loop-range"]).says("this loop made 3 laps in `guest`");
    assert_eq!(
        (report.figures("fee", "specified"), texts(&report, "fee", "specified", "missing")),
        ([1, 2], vec!["a large order"])
    );

    assert_eq!(project.report(&[]).figures("fee", "branch"), [7, 12]);
    let apart = project.report(&["--errors-apart"]);
    assert_eq!(
        [apart.figures("fee", "branch"), apart.figures("fee", "error-link")],
        [[7, 11], [0, 1]]
    );
    assert_eq!(project.report(&["-c", "path", "--laps=0"]).figures("grid", "path"), [0, 2]);
}

#[test]
fn a_justification_leaves_the_totals_until_it_is_shown_to_be_wrong() {
    let project = tested(CODE);
    let justify = |rest: &str| {
        project.write(
            "cfgmark.toml",
            format!("[[justify]]\nfunction = 'fee'\nreason = 'capped upstream'\n{rest}"),
        )
    };
    // The two links behind the justified one go with it.
    justify("step = 'sum > 1000 is true'");
    let report = project.report(&[]);
    assert_eq!(report.figures("fee", "branch"), [7, 9]);
    assert_eq!(
        report.function("fee")["criteria"]["branch"]["justified"][0]["reason"],
        "capped upstream"
    );
    justify("criterion = 'mcdc'\nobligation = '`sum > 10` decides the outcome by itself'");
    assert_eq!(project.report(&["-c", "mcdc"]).figures("fee", "mcdc"), [2, 5]);

    justify("step = 'sum > 10 is true'");
    project
        .cfgmark(&["report"])
        .succeeds()
        .says("justifies something that ran")
        .says("`member` did it");
    justify("step = 'sum > 2000 is true'");
    project
        .cfgmark(&["report"])
        .succeeds()
        .says("justifies nothing")
        .says("did you mean `sum > 1000 is true`?");

    project.write("cfgmark.toml", "");
    project.edit(
        "src/lib.rs",
        "if sum > 1000 {",
        "if sum > 1000 {\n        // cfgmark: justified: capped upstream",
    );
    project.edit(
        "src/lib.rs",
        "    Ok(if member",
        "    // cfgmark: justified(sum > 10 is false): every item costs more\n    Ok(if member",
    );
    project.edit("src/lib.rs", "pub fn fee", "\n\npub fn fee");
    let report = project.report(&[]);
    assert_eq!((report.figures("fee", "branch"), &report.0["problems"]), ([7, 8], &json!([])));
}

#[test]
fn a_missed_threshold_is_a_finding() {
    let project = tested(CODE);
    project.cfgmark(&["report", "--function=fee", "--fail-under=branch=58.3"]).succeeds();
    project
        .cfgmark(&["report", "--function=fee", "--fail-under=branch=58.4"])
        .exits_with(1)
        .says("7/12, which is under 58.4%");
    project
        .cfgmark(&["report", "--fail-under=brunch=1"])
        .exits_with(2)
        .says("did you mean `branch`?");

    let threshold = |rest: &str| {
        project.write(
            "cfgmark.toml",
            format!("[[threshold]]\ncriterion = 'statement'\npercent = 100\n{rest}"),
        )
    };
    threshold("functions = ['discount', 'Cell::*']");
    project.cfgmark(&["report"]).succeeds();
    threshold("files = ['src/*.rs']\nfunctions = ['discount', 'grid']");
    let missed = project.report(&[]).0["missed_thresholds"].clone();
    assert_eq!(
        missed.as_array().unwrap().iter().map(|it| &it["of"]).collect::<Vec<_>>(),
        ["src/lib.rs", "sample::grid"]
    );
    threshold("functions = ['gone']");
    project.cfgmark(&["report"]).exits_with(2).says("this threshold is for nothing");
}
