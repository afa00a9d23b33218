//! Records that are exported on several machines and merged on one.

use super::{SIDE, has_nextest, project};
use crate::support::{Project, checkout};

const TESTS: &str = "#[test]\nfn left() { side(true); }\n#[test]\nfn right() { side(false); }\n";
const INTENT: &str = "[[intent]]\ntest = 'right'\nfunction = 'side'\ntakes = ['left is true']";

#[test]
fn shards_merge_in_any_order_to_the_report_of_one_run() {
    let tested = project(TESTS);
    tested.write("src/main.rs", "fn main() {}");
    tested.write("cfgmark.toml", INTENT);
    let whole = tested.cfgmark(&["test", "--tests", "--format=json"]).exits_with(1).json();
    let shards = match has_nextest(&tested) {
        true => [["--nextest", "--partition=count:1/2"], ["--nextest", "--partition=count:2/2"]],
        false => [["--", "left"], ["--", "right"]],
    };
    let files = ["one.cfgmark", "two.cfgmark"].map(|name| tested.root().join("shards").join(name));
    let [one, two] = files.each_ref().map(|path| path.to_str().unwrap());
    for (file, shard) in [one, two].into_iter().zip(shards) {
        tested.cfgmark(&["clean"]).succeeds();
        tested
            .cfgmark(&[&["test", "--tests", "--no-report", "--export", file], &shard[..]].concat())
            .succeeds();
        let root = tested.root().as_os_str().as_encoded_bytes();
        assert!(!std::fs::read(file).unwrap().windows(root.len()).any(|it| it == root));
    }

    let merging = Project::library("2021", &format!("{SIDE}{TESTS}").replace('\n', "\r\n"));
    merging.write("cfgmark.toml", INTENT);
    merging.write("src/main.rs", "fn main() {}");
    let directory = tested.root().join("shards");
    for order in [&[one, two][..], &[two, one, two], &[directory.to_str().unwrap()]] {
        merging.cfgmark(&["clean"]).succeeds();
        merging.cfgmark(&[&["merge"], order].concat()).succeeds();
        assert_eq!(merging.report(&[]).0, whole, "{order:?}");
    }
    // The second shard is also here as it was run, and must not count twice.
    tested.cfgmark(&["merge", one, two]).succeeds();
    assert_eq!(tested.report(&[]).0, whole);

    merging.cfgmark(&["clean"]).succeeds();
    merging.edit("src/lib.rs", "-1", "-2");
    merging
        .cfgmark(&["merge", one, two])
        .exits_with(2)
        .says("one.cfgmark")
        .says("they differ in src/lib.rs");
    merging.cfgmark(&["report"]).exits_with(2).says("no records");
}

#[test]
fn an_export_in_the_first_format_still_opens_whole() {
    let stored = checkout().join("tests/fixtures/formats/1");
    let project =
        Project::library("2021", &std::fs::read_to_string(stored.join("lib.rs")).unwrap());
    project.write("cfgmark.toml", std::fs::read(stored.join("cfgmark.toml")).unwrap());
    project.cfgmark(&["merge", stored.join("records.cfgmark").to_str().unwrap()]).succeeds();
    let report = project.report(&[]);
    assert_eq!((report.calls("side"), report.figures("side", "branch")), (2, [2, 2]));
    assert_eq!(report.verdict("right"), "coincidental");
}
