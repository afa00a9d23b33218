//! Every format gives the figures of the report, to the tools that read it.

use super::readers::Readers;
use super::{figures, in_every_format, json, list, records};
use crate::support::Project;
use serde_json::{Value, json};

#[test]
fn each_reader_finds_the_totals_of_the_report() {
    let project = Project::fixture("textbook");
    let together = in_every_format(&project, &["test", "--lib", "-c", "all,mcdc"]).exits_with(1);
    assert_eq!(together.stdout, project.cfgmark(&["report", "-c", "all"]).stdout);
    let (report, lcov) = (json(&project, "out/json"), project.read("out/lcov"));
    let sum = |kind| records(&lcov, kind).iter().map(|it| it.parse::<u64>().unwrap()).sum::<u64>();
    let [lines, functions, branches, conditions] =
        [["LH", "LF"], ["FNH", "FNF"], ["BRH", "BRF"], ["MCH", "MCF"]].map(|it| it.map(sum));

    let all = list(&report["functions"]);
    let called = all.iter().filter(|it| it["calls"] != 0).count();
    assert_eq!(functions, [called as u64, all.len() as u64]);
    assert_eq!(branches, figures(&report, "branch"));
    assert_eq!(conditions, figures(&report, "mcdc").map(|it| 2 * it));
    assert_eq!(records(&lcov, "MCDC").len() as u64, conditions[1]);
    let plain = project.cfgmark(&["report", "--format=lcov"]).says("findings on 1 test");
    assert_eq!(records(&plain.stdout, "BRDA"), records(&lcov, "BRDA"));
    assert!(!plain.stdout.contains("MCDC"));
    assert_eq!(cobertura_figures(&project.read("out/cobertura")), [lines, branches]);

    let (sarif, markdown) = (json(&project, "out/sarif"), project.read("out/markdown"));
    let results = list(&sarif["runs"][0]["results"]);
    let of_rule = |rule: &str| results.iter().filter(|it| it["ruleId"] == rule).collect::<Vec<_>>();
    for criterion in report["summary"]["criteria"].as_object().unwrap().keys() {
        let [covered, total] = figures(&report, criterion);
        assert_eq!(of_rule(&format!("missing/{criterion}")).len() as u64, total - covered);
        assert!(markdown.contains(&format!("\n| {criterion} | {covered}/{total}")), "{criterion}");
    }
    let rules = list(&sarif["runs"][0]["tool"]["driver"]["rules"]);
    assert!(results.iter().all(|it| rules.iter().any(|rule| rule["id"] == it["ruleId"])));
    assert_eq!(line_of(&of_rule("coincidental")[0]["locations"][0]), 16);
    let in_price = |it: &&Value| it["message"]["text"].as_str().unwrap().contains("::price`");
    let gap = of_rule("missing/prime").into_iter().find(in_price).unwrap();
    let steps = list(&gap["codeFlows"][0]["threadFlows"][0]["locations"]).iter();
    let steps =
        steps.map(|it| json!([line_of(&it["location"]), it["location"]["message"]["text"]]));
    assert_eq!(
        steps.collect::<Vec<_>>()[1..3],
        [json!([16, "`amount > 100` is false"]), json!([18, "`coupon` is false"])]
    );

    let gap = of_rule("missing/all-uses").into_iter().find(in_price).unwrap();
    let steps = list(&gap["codeFlows"][0]["threadFlows"][0]["locations"]);
    let ends = [&steps[0], &steps[steps.len() - 1]].map(|it| line_of(&it["location"]));
    assert_eq!(ends, [15, 21]);

    let Some(readers) = Readers::of(&project) else { return };
    assert_eq!(readers.genhtml("out/lcov"), [lines, functions, branches]);
    let files: Value = list(&report["files"]).iter().map(|it| it["file"].clone()).collect();
    let rate = branches[0] as f64 / branches[1] as f64;
    assert_eq!(
        readers.python(&["cobertura", "out/cobertura"]),
        json!({ "files": files, "lines": lines, "branch_rate": rate })
    );
    readers.check_sarif("out/sarif");
    let cases = list(&report["tests"]).iter().map(|it| {
        (it["name"].as_str().unwrap(), if it["verdict"] == "coincidental" { "Failure" } else { "" })
    });
    assert_eq!(readers.python(&["junit", "out/junit"]), cases.collect::<Value>());
}

fn line_of(location: &Value) -> &Value {
    &location["physicalLocation"]["region"]["startLine"]
}

/// Lines and branches as the root gives them, once they are seen to agree with the lines below.
fn cobertura_figures(xml: &str) -> [[u64; 2]; 2] {
    let document = roxmltree::Document::parse(xml).unwrap();
    let mut counted = [[0; 2]; 2];
    let lines = document.descendants().filter(|it| it.has_tag_name("line"));
    for line in lines.filter(|it| !it.ancestors().any(|it| it.has_tag_name("method"))) {
        let share = line.attribute("condition-coverage").unwrap_or("(0/0)");
        let share: Vec<u64> = share.split(['(', '/', ')']).flat_map(str::parse).collect();
        let own = [u64::from(line.attribute("hits") != Some("0")), 1, share[0], share[1]];
        counted.iter_mut().flatten().zip(own).for_each(|(sum, more)| *sum += more);
    }
    let number = |key: String| document.root_element().attribute(&*key).unwrap().parse().unwrap();
    let declared: [[u64; 2]; 2] = ["lines", "branches"]
        .map(|kind| ["covered", "valid"].map(|part| number(format!("{kind}-{part}"))));
    assert_eq!(declared, counted);
    declared
}

#[test]
fn markdown_stays_within_what_github_takes_and_says_what_it_leaves_out() {
    let name = "long_".repeat(20);
    let function =
        |n| format!("pub fn {name}{n}(a: u8) -> u8 {{ if a > 1 {{ 1 }} else {{ 2 }} }}\n");
    let code: String = (0..400).map(function).collect();
    let project = Project::library("2021", &format!("{code}#[test]\nfn idle() {{}}\n"));
    let short = project.cfgmark(&["test", "--lib", "--format=markdown", "--fail-under=1"]);
    let short = short.exits_with(1).stdout;
    assert!((60_000..65_536).contains(&short.len()), "{}", short.len());
    assert!(short.contains("error[threshold]") && short.ends_with("</details>\n"));
    for (title, wanted) in [("Missing for branch", 800), ("Never called", 400)] {
        let section = short.split_once(&format!("{title} ({wanted})")).unwrap().1;
        let section = section.split_once("</details>").unwrap().0;
        let left_out = wanted - section.matches("\n- ").count();
        assert!(section.contains(&format!("… and {left_out} more.")), "{title}");
    }
    let full = project.cfgmark(&["report", "--format=markdown", "--full"]).succeeds().stdout;
    assert_eq!(full.matches("\n- ").count(), 1200);
}
