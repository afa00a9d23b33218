//! Holds the traces of a deeper run against the ordinary records, which the interpreter vouches for.

use super::Run;
use crate::support::Project;
use crate::trace::{recorded_paths, traced_paths};

pub fn compare(project: &Project, runs: &[Run]) {
    // Every function's first run is enough, and keeps the story short.
    let runs =
        Vec::from_iter(runs.chunk_by(|a, b| std::ptr::eq(a.entry, b.entry)).map(|it| &it[0]));
    let report = project.report(&["--filter="]);
    let calls = runs.iter().map(|run| format!("{}();", run.name)).collect::<String>();
    project.append("src/lib.rs", &format!("#[test]\nfn every_run() {{ {calls} }}\n"));
    let story =
        project.cfgmark(&["trace", "every_run", "--full", "--format=json"]).succeeds().json();
    assert_eq!(story["outcome"], "passed");
    assert_eq!(story["without_values"].to_string() + &story["untraced"].to_string(), "[][]");
    let all = story["steps"][0]["steps"].as_array().unwrap();
    for Run { name, .. } in runs {
        let call = all.iter().find(|it| it["kind"] == "call" && it["text"] == **name).unwrap();
        let traced = traced_paths(call, |function| function.starts_with("sample::traced::"));
        assert_eq!(traced, recorded_paths(report.test(name)), "{name}");
    }
}
