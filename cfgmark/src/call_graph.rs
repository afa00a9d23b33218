//! Who calls whom, as far as names tell, and which of those calls the tests made.
//!
//! There are no types to go by. So a call is tied to a function only where its path or `self` says
//! which, and any other tie is shown as a guess and is never claimed as covered.

use crate::calls::{CallTree, Calls};
use crate::diagnostic::Place;
use crate::project::naming::last_part;
use crate::project::{Function, FunctionId, Project};
use crate::records::Recording;
use cfgmark_flow::{CallSite, Decoder, Event, FunctionKind, Receiver};
use rayon::prelude::*;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet, HashMap};

#[derive(Serialize)]
pub struct CallGraph {
    pub functions: Vec<Node>,
    pub calls: Vec<Edge>,
}

#[derive(Serialize)]
pub struct Node {
    pub id: usize,
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Serialize)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub lines: BTreeSet<usize>,
    pub status: EdgeStatus,
    /// How many times its sites ran, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum EdgeStatus {
    Covered,
    Missing,
    /// No record tells whether its sites ran.
    Unknown,
    /// The name fits, but the call may be to another function.
    Guess,
}

/// One call site, tied to one function.
struct Tie {
    ends: (FunctionId, FunctionId),
    is_guess: bool,
    line: usize,
    count: Option<u64>,
}

impl Edge {
    pub fn label(&self) -> String {
        match self.status {
            EdgeStatus::Covered => crate::words::count(self.count.unwrap_or(0), "call"),
            EdgeStatus::Missing => "never".to_owned(),
            EdgeStatus::Unknown => "no records".to_owned(),
            EdgeStatus::Guess => "guess".to_owned(),
        }
    }
}

impl CallGraph {
    /// With a `centre`, only the functions that lead to it or that it leads to.
    pub fn new(project: &Project, recording: &Recording, centre: Option<Function>) -> CallGraph {
        let product: Vec<Function> =
            project.functions().filter(|it| !it.marks().test_code).collect();
        let mut by_name = HashMap::<&str, Vec<Function>>::new();
        for &function in product.iter().filter(|it| it.code.kind == FunctionKind::Function) {
            by_name.entry(last_part(&function.code.name)).or_default().push(function);
        }
        let callers =
            product.par_iter().filter(|it| centre.is_some() || project.is_selected(it.file));
        let mut ties: Vec<Tie> =
            callers.flat_map_iter(|&it| ties(project, recording, &by_name, it)).collect();
        if let Some(centre) = centre {
            let [down, up] = [|(a, b)| (a, b), |(a, b)| (b, a)]
                .map(|turn| reachable(centre.id, ties.iter().map(|it| turn(it.ends))));
            ties.retain(|tie| down.contains(&tie.ends.0) || up.contains(&tie.ends.1));
        }

        let ids: BTreeSet<FunctionId> = ties
            .iter()
            .flat_map(|it| [it.ends.0, it.ends.1])
            .chain(centre.map(|it| it.id))
            .collect();
        let positions: HashMap<FunctionId, usize> = ids.iter().copied().zip(0..).collect();
        let mut edges = BTreeMap::<_, Edge>::new();
        for Tie { ends, is_guess, line, count } in ties {
            let (from, to) = (positions[&ends.0], positions[&ends.1]);
            let new =
                Edge { from, to, lines: BTreeSet::new(), status: EdgeStatus::Guess, count: None };
            let edge = edges.entry((from, to, is_guess)).or_insert(new);
            edge.lines.insert(line);
            if !is_guess {
                edge.count = count.map(|count| count + edge.count.unwrap_or(0)).or(edge.count);
                edge.status = edge.count.map_or(EdgeStatus::Unknown, |it| {
                    if it > 0 { EdgeStatus::Covered } else { EdgeStatus::Missing }
                });
            }
        }
        let functions = ids.into_iter().map(|id| project.function(id)).enumerate();
        let functions =
            functions.map(|(id, it)| Node { id, name: it.name.to_owned(), place: it.place() });
        CallGraph { functions: functions.collect(), calls: edges.into_values().collect() }
    }
}

/// A closure's calls count as those of the function that it is written in.
fn ties(
    project: &Project,
    recording: &Recording,
    by_name: &HashMap<&str, Vec<Function>>,
    function: Function,
) -> Vec<Tie> {
    let Ok(flow) = &function.code.flow else { return Vec::new() };
    let is_traced =
        |it: Function| recording.compiled.has(it.code.id) && recording.why_untraced(it).is_none();
    let (decoder, no_calls) = (Decoder::new(flow), CallTree::default());
    let tree = recording.tree(function.code.id).unwrap_or(&no_calls);
    let current = tree.calls.iter().filter(|call| recording.owners[call.owner].is_current());
    let counts = Calls::new(flow, &decoder, tree, current.copied()).event_counts();
    let (caller, mut ties) = (project.lead_of(function), Vec::new());
    for (id, site) in flow.calls.iter() {
        let count = is_traced(function).then(|| counts.get(&Event::Call(id)).copied().unwrap_or(0));
        let (mut callees, mut is_guess) = resolve(project, by_name, caller, site);
        // A site that ran cannot have called a function that never did.
        callees.retain(|&it| {
            count.unwrap_or(0) == 0 || !is_traced(it) || recording.tree(it.code.id).is_some()
        });
        is_guess |= callees.len() > 1;
        let line = function.file.text.source.line(site.span.start);
        ties.extend(callees.into_iter().map(|callee| Tie {
            ends: (caller.id, callee.id),
            is_guess,
            line,
            count,
        }));
    }
    ties
}

/// The functions that a site may call, and whether they are only a guess.
fn resolve<'p>(
    project: &Project,
    by_name: &HashMap<&str, Vec<Function<'p>>>,
    caller: Function,
    site: &CallSite,
) -> (Vec<Function<'p>>, bool) {
    let path = |it: Function| project.prefix(it.file) + &it.code.name;
    let parent = |it: Function| {
        path(it).rsplit_once("::").map(|(parent, _)| parent.to_owned()).unwrap_or_default()
    };
    let is_method = |it: Function| {
        !last_part(&parent(it)).starts_with(|it: char| it.is_lowercase() || it == '_')
    };
    let parts = segments(&site.callee);
    let Some(alike) = parts.last().and_then(|name| by_name.get(&**name)) else {
        return (Vec::new(), false);
    };
    let among = |fits: &dyn Fn(Function) -> bool| {
        alike.iter().copied().filter(|&it| fits(it)).collect::<Vec<_>>()
    };
    let of_own_type = || {
        among(&|it| {
            is_method(caller)
                && it.file.package == caller.file.package
                && last_part(&parent(it)) == last_part(&parent(caller))
        })
    };
    let sure = match (site.receiver, &parts[..]) {
        (Receiver::SelfValue, _) => of_own_type(),
        (Receiver::Other, _) => Vec::new(),
        (Receiver::None, [own, _]) if own == "Self" => of_own_type(),
        (Receiver::None, [_]) => {
            let module = if is_method(caller) {
                parent(caller).rsplit_once("::").unwrap_or_default().0.to_owned()
            } else {
                parent(caller)
            };
            among(&|it| [path(caller), module.clone()].contains(&parent(it)))
        }
        (Receiver::None, _) => {
            let named = parts.iter().filter(|it| !["crate", "self", "super"].contains(&&***it));
            let end: String = named.map(|part| format!("::{part}")).collect();
            return (
                among(&|it| {
                    format!("::{}", path(it)).ends_with(&end)
                        && (end.rfind("::") > Some(0) || !is_method(it))
                }),
                false,
            );
        }
    };
    if sure.is_empty() {
        (among(&|it| is_method(it) == (site.receiver != Receiver::None)), true)
    } else {
        (sure, false)
    }
}

/// The names in a path, without its type arguments.
fn segments(path: &str) -> Vec<String> {
    // The arrow of a function's type closes nothing.
    let (path, mut depth) = (path.replace("->", ""), 0_usize);
    let outside = path.chars().filter(|&it| {
        depth = (depth + usize::from(it == '<')).saturating_sub(usize::from(it == '>'));
        depth == 0 && it != '>' && !it.is_whitespace()
    });
    outside
        .collect::<String>()
        .split("::")
        .filter(|it| !it.is_empty())
        .map(|it| it.trim_start_matches("r#").to_owned())
        .collect()
}

fn reachable(
    start: FunctionId,
    edges: impl Iterator<Item = (FunctionId, FunctionId)>,
) -> BTreeSet<FunctionId> {
    let mut next = HashMap::<_, Vec<_>>::new();
    edges.for_each(|(from, to)| next.entry(from).or_default().push(to));
    let (mut seen, mut open) = (BTreeSet::from([start]), vec![start]);
    while let Some(function) = open.pop() {
        open.extend(next.get(&function).into_iter().flatten().filter(|&&it| seen.insert(it)));
    }
    seen
}

#[test]
fn type_arguments_are_no_part_of_a_path() {
    assert_eq!(segments("::a::r#B::<Vec<u8>> :: new"), ["a", "B", "new"]);
    assert_eq!(segments("<T as From<u8>>::from"), ["from"]);
    assert_eq!(segments("apply::<fn(u8) -> u8>"), ["apply"]);
    assert_eq!(segments("Lazy::<Box<dyn Fn() -> u8>>::new"), ["Lazy", "new"]);
}
