//! Every key of an intent, and every verdict.

use crate::support::Project;
use std::fmt::Write;

const CODE: &str = r#"
use cfgmark_runtime::{intend, label, trace_paths};

/// Its links: a, then b c (d | e) f for each lap, then b g.
#[trace_paths]
pub fn odd_count(values: &[u32]) -> usize {
    let mut count = 0;
    for value in values {
        if value % 2 == 1 {
            label!("odd");
            count += 1;
        }
        std::hint::black_box(count);
    }
    count
}

#[trace_paths]
pub fn parse(text: Option<&str>) -> Result<u8, std::num::ParseIntError> {
    let Some(text) = text else { return Ok(0) };
    let mut number: u8 = text.parse()?;
    if number > 9 { number -= 9 }
    if number > 9 { number -= 9 }
    Ok(number)
}

pub fn untraced() {}
"#;

/// An intent, the body of its test, and the verdict.
const CASES: &[(&str, &str, &str)] = &[
    (r#"odd_count, path = "a (b c (odd | e) f)+ b g""#, "odd_count(&[1, 2]);", "confirmed"),
    (r#"odd_count, path = "a (b c odd f){2} . g""#, "odd_count(&[1, 2]);", "coincidental"),
    (r#"odd_count, path = "a (. . . .){300} b g""#, "odd_count(&[1; 300]);", "confirmed"),
    (r#"odd_count, path = "a (. . . .){300} b g""#, "odd_count(&[1; 301]);", "coincidental"),
    (r#"odd_count, takes = ["odd", "value%2==1 is false"]"#, "odd_count(&[2, 1, 2]);", "confirmed"),
    (r#"odd_count, takes = ["odd", "e"]"#, "odd_count(&[2, 1]);", "coincidental"),
    (r#"odd_count, takes = ["odd", "e"]"#, "odd_count(&[1]); odd_count(&[2]);", "coincidental"),
    (r#"odd_count, avoids = ["odd"]"#, "odd_count(&[2]); odd_count(&[]);", "confirmed"),
    (r#"odd_count, avoids = ["odd"]"#, "odd_count(&[2]); odd_count(&[1]);", "coincidental"),
    (r#"odd_count, avoids = ["odd"]"#, "", "coincidental"),
    ("odd_count, length = 7", "odd_count(&[]); odd_count(&[1]);", "confirmed"),
    ("odd_count, length = 7, each = true", "odd_count(&[]); odd_count(&[1]);", "coincidental"),
    ("odd_count, counts = { odd = 1000000, e = 0 }", "odd_count(&vec![1; 1000000]);", "confirmed"),
    ("odd_count, counts = { odd = 2 }", "odd_count(&[1]); odd_count(&[1]);", "coincidental"),
    (
        r#"odd_count, length = 7, takes = ["odd"]"#,
        "odd_count(&[2]); odd_count(&[1, 1]);",
        "coincidental",
    ),
    (r#"odd_count, takes = ["odd"]"#, "odd_count(&[1]); panic!();", "failed-on-path"),
    (r#"odd_count, takes = ["odd"]"#, "odd_count(&[2]); panic!();", "failed-off-path"),
    (
        r#"odd_count, takes = ["odd"]"#,
        "std::thread::spawn(|| odd_count(&[1; 5])).join().unwrap();",
        "undecided",
    ),
    (r#"parse, takes = ["text.parse()? fails"]"#, r#"parse(Some("x")).unwrap_err();"#, "confirmed"),
    (
        r#"parse, takes = ["number > 9 is true #2"]"#,
        r#"parse(Some("12")).unwrap();"#,
        "coincidental",
    ),
    ("untraced", "untraced();", "undecided"),
];

#[test]
fn each_key_holds_for_the_calls_that_it_should() {
    // A call on an unnamed thread casts doubt on every test that ran beside it.
    let (threaded, plain): (Vec<_>, Vec<_>) =
        CASES.iter().enumerate().partition(|it| it.1.1.contains("spawn"));
    let write = |cases: &[(usize, &(&str, &str, &str))]| {
        cases.iter().fold(String::new(), |mut code, (number, (intent, body, _))| {
            writeln!(code, "#[test]\n#[intend({intent})]\nfn case_{number}() {{ {body} }}")
                .unwrap();
            code
        })
    };
    let project = Project::library("2021", &(CODE.to_owned() + &write(&plain)));
    project.write(
        "tests/threads.rs",
        "use {cfgmark_runtime::intend, sample::*};\n".to_owned() + &write(&threaded),
    );
    project.init();
    project.cargo(&["test", "--no-fail-fast"]).says("2 failed");
    let report = project.report(&[]);
    for (number, case) in CASES.iter().enumerate() {
        assert_eq!(report.verdict(&format!("case_{number}")), case.2, "{case:?}");
    }
    project.cfgmark(&["report"]).exits_with(1).says("never called `sample::odd_count`");

    for function in ["odd_count", "parse"] {
        let graph = project.cfgmark(&["graph", function, "--format=json"]).json();
        let steps = graph["links"].as_array().unwrap().iter().filter_map(|link| link.get("step"));
        let intents = steps.map(|step| {
            format!("[[intent]]\ntest = 'case_0'\nfunction = '{function}'\ntakes = [{step}]\n")
        });
        project.write("cfgmark.toml", intents.collect::<String>());
        assert_eq!(
            project.report(&[]).0["problems"],
            serde_json::json!([]),
            "printed steps can be pasted"
        );
    }
}

#[test]
fn a_mistake_in_an_intent_is_pointed_at_and_the_rest_is_still_reported() {
    let tests = "#[test]\nfn one() { odd_count(&[1]); }\n#[test]\nfn two() { odd_count(&[2]); }\n#[test]\nfn silent() {}";
    let project = Project::library("2021", &(CODE.to_owned() + tests));
    project.init();
    project.cargo(&["test"]).succeeds();
    let intent = |test: &str, rest: &str| format!("[[intent]]\ntest = \"{test}\"\n{rest}\n");
    let takes_odd = "function = 'odd_count'\ntakes = ['odd']";
    project.write(
        "cfgmark.toml",
        ["one", "two", "silent"].map(|test| intent(test, takes_odd)).concat(),
    );
    let report = project.report(&[]);
    assert_eq!(
        ["one", "two", "silent"].map(|it| report.verdict(it)),
        ["on-path", "off-path", "undecided"]
    );

    let mistakes = [
        ("tow", "function = 'parse'", 2, "did you mean `two`?"),
        ("two", "function = 'prase'", 3, "did you mean `parse`?"),
        ("two", "function = 'odd_count'\ntakes = ['od']", 4, "did you mean `odd`?"),
        (
            "two",
            "function = 'parse'\navoids = ['number > 9 is true']",
            4,
            "`number > 9 is true #2`",
        ),
        ("two", "function = 'odd_count'\npath = 'a b c d b g'", 4, "did you mean `a b c d f b g`?"),
        ("two", "function = 'odd_count'\npath = 'a (b'", 4, "never closed"),
        ("two", "function = 'odd_count'\npath = '(.{999}){999}'", 4, "too large"),
        ("two", "function = 'odd_count'\ntakes = ['g', 'odd']", 4, "put it before `g`"),
        ("two", "function = 'odd_count'\nlength = 5", 1, "`length = 3` or `length = 7`"),
        ("two", "function = 'odd_count'\ncounts = { g = 2 }", 4, "more than once"),
        ("two", "function = 'odd_count'\ntakes = ['odd']\navoids = ['d']", 1, "avoids"),
    ];
    for (test, rest, line, advice) in mistakes {
        project.write("cfgmark.toml", intent(test, rest) + &intent("one", takes_odd));
        let output = project.cfgmark(&["report"]).exits_with(2);
        output
            .says(&format!("cfgmark.toml:{line}:"))
            .says(advice)
            .says("1 on-path")
            .says("Coverage");
    }
}
