//! Graphs, runs and flows for the tests of the path criteria.

use super::Reach;
use cfgmark_flow::{
    Fingerprint, Flow, Graph, Id, Link, LinkId, Node, NodeId, NodeKind, Outline, Source, Span,
};
use fastrand::Rng;

/// The entry is node 0, and the exit is the last of `nodes`.
pub fn graph(nodes: usize, edges: &[(usize, usize)]) -> Graph {
    let node = Node { kind: NodeKind::Junction, span: Span::default(), out: Vec::new() };
    let mut graph = Graph { nodes: vec![node; nodes].into_iter().collect(), ..Graph::default() };
    for &(from, to) in edges {
        let (from, to) = (NodeId::new(from), NodeId::new(to));
        let link =
            Link { from, to, outcome: None, labels: Vec::new(), code: None, unreachable: false };
        graph.nodes[from].out.push(graph.links.push(link));
    }
    graph
}

/// It may have self loops, parallel links, extra roots, dead ends and no way to the exit.
pub fn random_graph(rng: &mut Rng) -> Graph {
    let nodes = rng.usize(2..8);
    let mut edges = vec![(0, 1)];
    edges.extend((1..nodes - 1).filter(|_| rng.u8(..8) > 0).map(|from| (from, from + 1)));
    for _ in 0..rng.usize(..7) {
        edges.push((rng.usize(..nodes - 1), rng.usize(1..nodes)));
    }
    graph(nodes, &edges)
}

/// About one in eight of the links.
pub fn random_links(rng: &mut Rng, graph: &Graph) -> Vec<LinkId> {
    graph.links.ids().filter(|_| rng.u8(..8) == 0).collect()
}

/// A path from `start` of at most `length` links. It is shorter only if it can go no further.
pub fn random_run(rng: &mut Rng, graph: &Graph, start: NodeId, length: usize) -> Vec<LinkId> {
    let mut at = start;
    let step = || {
        let link = *rng.choice(&graph.nodes[at].out)?;
        at = graph.links[link].to;
        Some(link)
    };
    std::iter::from_fn(step).take(length).collect()
}

pub fn joins_up(graph: &Graph, path: &[LinkId]) -> bool {
    path.windows(2).all(|pair| graph.links[pair[0]].to == graph.links[pair[1]].from)
}

pub fn contains(path: &[LinkId], run: &[LinkId]) -> bool {
    run.is_empty() || path.windows(run.len()).any(|part| part == run)
}

pub fn letters(path: &[LinkId]) -> String {
    path.iter().map(LinkId::to_string).collect()
}

/// The source of `count` decisions in a row.
pub fn ifs(count: usize) -> String {
    (0..count).map(|at| format!("if c{at} {{ n += 1; }}\n")).collect()
}

/// A function with every `#[cfg]` built both ways.
pub struct Sample {
    pub flow: Flow,
    pub reach: Reach,
}

impl Sample {
    pub fn new(body: &str) -> Sample {
        let source = Source::new(format!("fn f() {{ {body} }}"));
        let mut outline = Outline::read(&source, Fingerprint::of_file("p", "f")).unwrap();
        let flow = outline.functions.remove(0).flow.unwrap();
        Sample { reach: Reach::new(&flow, |_, _| true), flow }
    }
}
