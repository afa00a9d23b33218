//! Holds all that the textbook's page can light against the JSON report.

use super::reader::Reader;
use super::write_page;
use crate::support::Project;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// For each address, the lit links with their counts, and the figure of the chosen criterion.
const VISIT: &str = "(addresses) => addresses.map((fields) => {
    history.replaceState(null, '', '#' + new URLSearchParams(fields));
    dispatchEvent(new Event('hashchange'));
    const lit = [...document.querySelectorAll('.link.lit')].map((it) => [it.dataset.link, it.querySelector('.count').textContent]);
    return { lit: Object.fromEntries(lit), figure: document.querySelector('.figure[aria-current] b')?.textContent };
})";

fn rows(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

#[test]
fn every_test_and_every_gap_lights_the_links_that_the_json_gives() {
    let Some(mut page) = Reader::start() else { return };
    let project = Project::fixture("textbook");
    let flags = ["--criterion=all", "--filter=::", "--full"];
    page.open(&write_page(&project, &[&["test", "--lib"], &flags[..]].concat()), "");
    let report = project.report(&flags).0;
    let mut visit = |addresses: Vec<Value>| page.eval(&format!("({VISIT})({})", json!(addresses)));

    let mut counts = BTreeMap::<_, BTreeMap<&str, u64>>::new();
    for (test, path) in
        rows(&report["tests"]).flat_map(|it| rows(&it["paths"]).map(move |path| (it, path)))
    {
        let own = counts.entry((test["name"].as_str(), path["function"].as_str())).or_default();
        for link in path["markers"].as_str().unwrap().split(' ').filter(|it| !it.ends_with('\'')) {
            *own.entry(link).or_default() += path["count"].as_u64().unwrap();
        }
    }
    assert!(counts.len() > 25);
    let shown = visit(
        counts.keys().map(|(test, it)| json!({ "fn": it, "test": test, "path": "all" })).collect(),
    );
    for ((names, counts), shown) in counts.iter().zip(rows(&shown)) {
        let counts: BTreeMap<_, _> =
            counts.iter().map(|(link, it)| (link, format!("{it}×"))).collect();
        assert_eq!(
            shown["lit"].to_string().replace(", broke", ""),
            json!(counts).to_string(),
            "{names:?}"
        );
    }

    let mut gaps = 0;
    for function in rows(&report["functions"]) {
        for (name, own) in function["criteria"].as_object().unwrap() {
            let address =
                |gap: usize| json!({ "fn": function["name"], "criterion": name, "gap": gap + 1 });
            let links = |it: &Value| {
                it["path"].as_str().unwrap().split_whitespace().map(str::to_owned).collect()
            };
            let mut wanted: Vec<BTreeSet<String>> = rows(&own["missing"]).map(links).collect();
            if wanted.is_empty() {
                continue;
            }
            let shown = visit((0..wanted.len()).map(address).collect());
            let lit =
                rows(&shown).map(|it| it["lit"].as_object().unwrap().keys().cloned().collect());
            let mut lit: Vec<BTreeSet<String>> = lit.collect();
            wanted.sort();
            lit.sort();
            assert_eq!(lit, wanted, "{name} of {}", function["name"]);
            assert_eq!(shown[0]["figure"], format!("{}/{}", own["covered"], own["total"]));
            gaps += wanted.len();
        }
    }
    assert!(gaps > 300);

    let tabs = ["gaps", "tests", "links", "mcdc", "loops", "notes"];
    let views = rows(&report["functions"])
        .flat_map(|it| tabs.map(|tab| json!({ "fn": it["name"], "tab": tab })));
    let views = views.chain(rows(&report["tests"]).map(|it| json!({ "test": it["name"] })));
    let views = views.chain(rows(&report["files"]).map(|it| json!({ "file": it["file"] })));
    let others =
        [json!({ "view": "tests" }), json!({ "view": "functions" }), json!({ "fn": "gone" })];
    visit(views.chain(others).collect());
    page.sees("h1", "Not in this report");
    page.check();
}
