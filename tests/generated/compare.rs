//! Holds what `cfgmark` reports against the interpreter's account.

use super::Run;
use super::interpret::{Call, Ending, Sight, Step};
use crate::support::{Project, outline};
use cfgmark_flow::{Flow, Id, Way};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

const MODULE: &str = "sample::traced::";

#[derive(Debug, PartialEq)]
struct Graph {
    exit: u64,
    links: HashMap<String, Link>,
}

#[derive(Debug, PartialEq)]
struct Link {
    from: u64,
    to: u64,
    step: Option<String>,
}

/// Calls along one path, as the report gives them.
struct Recorded<'a> {
    function: &'a str,
    markers: Vec<&'a str>,
    steps: Vec<&'a str>,
    complete: bool,
    unmatched: u64,
}

pub fn report(project: &Project, runs: &[Run]) {
    let arguments = ["report", "--format", "json", "--criterion", "statement", "--filter", ""];
    let report = project.cfgmark(&arguments).succeeds().json();
    assert_eq!(list(&report["unmeasured"]), [] as [Value; 0]);

    let mut calls = BTreeMap::<&str, Vec<&Call>>::new();
    for call in runs.iter().flat_map(|run| &run.account.calls) {
        calls.entry(call.function).or_default().push(call);
    }
    let outline = outline(&project.read("src/traced.rs"));
    let graphs = outline.functions.iter().map(|it| (&*it.name, graph(it.flow.as_ref().unwrap())));
    let graphs: HashMap<&str, Graph> = graphs.collect();
    // Each run of `cfgmark graph` reads the whole crate, so one function has to stand for all.
    let (name, largest) = graphs.iter().max_by_key(|(name, it)| (it.links.len(), *name)).unwrap();
    assert_eq!(printed_graph(project, name), *largest);
    for run in runs {
        let test = list(&report["tests"]).iter().find(|test| test["name"] == run.name);
        check_paths(run, test.unwrap_or_else(|| panic!("{} is not listed", run.name)), &graphs);
    }
    for function in list(&report["functions"]) {
        let name = short_name(&function["name"]);
        check_totals(name, function, calls.get(name).map_or(&[], Vec::as_slice));
    }
}

fn check_totals(name: &str, function: &Value, calls: &[&Call]) {
    assert_eq!(function["calls"], calls.len(), "calls of {name}");
    let statements: HashSet<_> = calls.iter().flat_map(|call| &call.statements).collect();
    let reported = &function["criteria"]["statement"];
    assert_eq!(reported["covered"], statements.len(), "statements of {name}: {reported}");
}

fn check_paths(run: &Run, test: &Value, graphs: &HashMap<&str, Graph>) {
    let mut paths: Vec<_> = list(&test["paths"]).iter().map(|it| recorded(it, graphs)).collect();
    let mut calls: Vec<&Call> = run.account.calls.iter().collect();
    // A call that fits several records chooses last.
    calls.sort_by_key(|call| call.steps.iter().filter(|it| it.sight == Sight::Doubtful).count());
    for call in calls {
        let fitting = |path: &&mut Recorded| path.unmatched > 0 && fits(call, path, graphs);
        let Some(path) = paths.iter_mut().find(fitting) else {
            let Call { function, ending, jumped, steps, .. } = call;
            let steps: Vec<_> = steps.iter().map(words).collect();
            let others = paths.iter().filter(|it| it.function == *function && it.unmatched > 0);
            let others =
                others.map(|it| format!("\n{} {:?} {:?}", it.complete, it.markers, it.steps));
            let (name, others) = (&run.name, others.collect::<String>());
            panic!("{name}: {function} took {steps:?} ({ending:?}, jumped: {jumped}), not{others}");
        };
        path.unmatched -= 1;
    }
    for Recorded { function, markers, unmatched, .. } in paths {
        assert_eq!(unmatched, 0, "{}: no call of {function} took {markers:?}", run.name);
    }
}

fn fits(call: &Call, path: &Recorded, graphs: &HashMap<&str, Graph>) -> bool {
    let complete = call.ending == Ending::AtExit && !call.jumped;
    path.function == call.function
        && path.complete == complete
        && has_steps(&path.steps, &call.steps)
        && (call.jumped || is_walk(call, &path.markers, &graphs[call.function]))
}

/// Whether the record holds just the steps that were taken, save for some doubtful ones.
fn has_steps(recorded: &[&str], taken: &[Step]) -> bool {
    let mut places = BTreeSet::from([0]);
    for step in taken {
        let text = words(step);
        let onward =
            places.iter().filter(|&&at| recorded.get(at) == Some(&&*text)).map(|at| at + 1);
        let stay = places.iter().copied().filter(|_| step.sight == Sight::Doubtful);
        places = onward.chain(stay).collect();
    }
    places.contains(&recorded.len())
}

/// Whether the markers come in pairs along the graph, from its entry to where the call ended.
fn is_walk(call: &Call, markers: &[&str], graph: &Graph) -> bool {
    let mut at = 0;
    for pair in markers.chunks(2) {
        let Some(link) = graph.links.get(pair[0]).filter(|it| it.from == at || call.retried) else {
            return false;
        };
        match pair.get(1) {
            Some(end) if end.strip_suffix('\'') == Some(pair[0]) => at = link.to,
            Some(_) => return false,
            None => return call.ending == Ending::Broken,
        }
    }
    match call.ending {
        Ending::AtExit => at == graph.exit,
        // The last probe can stand on a lone jump between two junctions, which are one node.
        Ending::Broken => at != 0 && graph.links.values().filter(|it| it.from == at).count() == 1,
    }
}

fn words(step: &Step) -> String {
    format!("{} {}", step.site, step.way)
}

fn recorded<'a>(path: &'a Value, graphs: &'a HashMap<&str, Graph>) -> Recorded<'a> {
    let function = short_name(&path["function"]);
    let markers: Vec<&str> = path["markers"].as_str().unwrap().split_whitespace().collect();
    let begun = markers.iter().filter(|marker| !marker.ends_with('\''));
    let steps = begun.filter_map(|&link| graphs[function].links[link].step.as_deref()).collect();
    let (complete, unmatched) = (path["complete"] == true, path["count"].as_u64().unwrap());
    Recorded { function, markers, steps, complete, unmatched }
}

fn graph(flow: &Flow) -> Graph {
    let links = flow.graph.links.iter().map(|(id, link)| {
        let [from, to] = [link.from, link.to].map(|end| end.index() as u64);
        let step = link.outcome.as_ref().map(|it| format!("{} {}", it.subject, it.way.words()));
        (id.to_string(), Link { from, to, step: step.as_deref().and_then(shorten) })
    });
    Graph { exit: flow.graph.exit().index() as u64, links: links.collect() }
}

fn printed_graph(project: &Project, function: &str) -> Graph {
    let name = format!("{MODULE}{function}");
    let graph = project.cfgmark(&["graph", &name, "--format", "json"]).succeeds().json();
    let links = list(&graph["links"]).iter().map(|link| {
        let [from, to] = ["from", "to"].map(|end| link[end].as_u64().unwrap());
        let step = link["step"].as_str().and_then(shorten);
        (link["name"].as_str().unwrap().to_owned(), Link { from, to, step })
    });
    let exit = list(&graph["nodes"]).iter().find(|node| node["kind"] == "exit").unwrap();
    Graph { exit: exit["id"].as_u64().unwrap(), links: links.collect() }
}

/// Leaves only the site and the way of a step. A `#[cfg]` is no choice of the run's.
fn shorten(step: &str) -> Option<String> {
    let site = step.split(|it: char| !it.is_ascii_digit()).find(|it| !it.is_empty());
    let way = Way::ALL.iter().map(|way| way.words()).find(|way| step.ends_with(way));
    (!step.starts_with("cfg(")).then(|| format!("{} {}", site.unwrap(), way.unwrap()))
}

fn short_name(name: &Value) -> &str {
    name.as_str().and_then(|name| name.strip_prefix(MODULE)).expect("it is a traced function")
}

fn list(value: &Value) -> &[Value] {
    value.as_array().expect("it is a list")
}
