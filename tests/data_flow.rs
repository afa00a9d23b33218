//! The data-flow criteria as users meet them.

use crate::support::Project;
use serde_json::json;

const CODE: &str = r#"
pub fn fee(text: &str, member: bool) -> Option<u32> {
    let mut fee = 10;
    if member {
        fee = 4;
    }
    #[cfg(any())]
    { fee = 0; }
    let items: u32 = text.parse().ok()?;
    debug_assert!(items < 100);
    if items > 9 { Some(fee * 3) } else { Some(fee + 1) }
}

pub fn listed(mut all: Vec<u8>, more: bool) -> usize {
    let mut size = 1;
    if more { all.push(0); }
    size = all.len();
    size
}

#[test]
fn branches() {
    assert_eq!((fee("10", true), fee("1", false)), (Some(12), Some(11)));
    assert_eq!(listed(Vec::new(), false), 0);
}
"#;

#[test]
fn a_report_shows_both_ends_of_each_gap_and_gates_apply_to_it() {
    let project = Project::library("2024", CODE);
    project.cfgmark(&["test", "--lib", "--no-report"]).succeeds();
    let report = project.report(&["--criterion=all-c-uses,all-uses"]);
    let missing = |function| &report.function(function)["criteria"]["all-c-uses"]["missing"];
    let ends =
        missing("fee").as_array().unwrap().iter().map(|it| [&it["def_line"], &it["use_line"]]);
    assert_eq!(json!(ends.collect::<Vec<_>>()), json!([[3, 11], [5, 11]]));
    assert_eq!(
        missing("listed")[1]["text"],
        "all maybe changed by all.push(0) (line 16) reaches size = all.len()"
    );
    assert_eq!(missing("listed")[1]["may_define"], true);
    assert_eq!(report.figures("fee", "all-uses"), [7, 10]);
    let apart = project.report(&["--criterion=all-uses", "--errors-apart"]);
    assert_eq!(apart.figures("fee", "all-uses"), [7, 9]);

    let gate = ["report", "--function=fee", "--criterion=all-defs,all-uses", "--errors-apart"];
    let gate = [&gate[..], &["--fail-under=all-uses=100"]].concat();
    project
        .cfgmark(&gate)
        .exits_with(1)
        .says("`fee` from `fee = 4` (line 5) reaches `Some(fee + 1)`")
        .says("(`member` is true, then `items > 9` is false)")
        .says("Unmeasured for all-defs, all-uses\n  src/lib.rs:10");
    let justify = |text| {
        format!(
            "[[justify]]\nfunction = 'fee'\ncriterion = 'all-uses'\nobligation = '{text}'\nreason = 'r'\n"
        )
    };
    let texts = [
        "fee from fee=4 (line 1) reaches Some(fee+1)",
        "fee from let mut fee = 10 (line 3) reaches Some(fee * 3)",
    ];
    project.write("cfgmark.toml", texts.map(justify).concat());
    project.cfgmark(&gate).succeeds();

    project
        .cfgmark(&["paths", "listed", "--criterion=all-defs"])
        .succeeds()
        .says("this value of `size` is always overwritten before it is used")
        .says("overwritten here");
}
