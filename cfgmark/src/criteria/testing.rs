//! Graphs, runs and flows for the tests of the path criteria.

use super::{Coverage, Reach, Settings, Shared, Status, Subgraph, Subject, Total};
use crate::calls::{Call, CallTree, Calls, OwnerId};
use crate::data::Declared;
use crate::diagnostic::Text;
use crate::steps::Steps;
use cfgmark_flow::*;
use fastrand::Rng;
use std::sync::Arc;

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

/// The links of each block, and the edges between blocks, found by merging one edge at a time.
pub fn merged_blocks(
    graph: &Graph,
    keep: impl Fn(LinkId) -> bool,
) -> (Vec<Vec<LinkId>>, Vec<(usize, usize)>) {
    let mut blocks = vec![Vec::new(); graph.nodes.len()];
    let mut edges = Vec::new();
    for (id, link) in graph.links.iter().filter(|(id, _)| keep(*id)) {
        edges.extend([(link.from.index(), blocks.len()), (blocks.len(), link.to.index())]);
        blocks.push(vec![id]);
    }
    while let Some(at) = edges.iter().position(|&(from, to)| {
        from != to && edges.iter().filter(|edge| edge.0 == from || edge.1 == to).count() == 1
    }) {
        let (kept, merged) = edges.remove(at);
        let links = std::mem::take(&mut blocks[merged]);
        blocks[kept].extend(links);
        edges.iter_mut().filter(|edge| edge.0 == merged).for_each(|edge| edge.0 = kept);
    }
    (blocks, edges)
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
    text: Arc<Text>,
    declarations: data::Declarations,
    pub flow: Flow,
    pub reach: Reach,
    pub settings: Settings,
}

impl Sample {
    pub fn new(body: &str) -> Sample {
        Sample::of_file(&format!("fn f() {{ {body} }}"))
    }

    /// The first function of a file.
    pub fn of_file(code: &str) -> Sample {
        let (text, file) = (Text::new("f.rs", code.to_owned()), Fingerprint::of_file("p", "f"));
        let mut outline =
            Outline::read_among(&text.source, file, &Macros::default(), Depth::Data).unwrap();
        let flow = outline.functions.remove(0).flow.unwrap();
        Sample {
            reach: Reach::new(&flow, |_, _| true),
            flow,
            text,
            declarations: outline.declarations,
            settings: Settings::default(),
        }
    }

    /// Measures calls given by the letters of their links. One that ends in `!` panics in its last.
    pub fn measure(
        &self,
        criterion: fn(&Subject) -> Coverage,
        calls: &[&str],
        list_at_most: usize,
    ) -> Coverage {
        let decoder = Decoder::new(&self.flow);
        let calls: Vec<_> = calls.iter().map(|call| vec![(recording(&decoder, call), 1)]).collect();
        self.measure_stretches(criterion, &calls, list_at_most)
    }

    /// Measures calls given as stretches, each with how many times it repeats.
    pub fn measure_stretches(
        &self,
        criterion: fn(&Subject) -> Coverage,
        calls: &[Vec<(Stretch, u64)>],
        list_at_most: usize,
    ) -> Coverage {
        let Sample { text, declarations, flow, reach, settings } = self;
        let mut tree = CallTree::default();
        for call in calls {
            let last = call
                .iter()
                .fold(None, |parent, &(stretch, repeat)| Some(tree.push(parent, stretch, repeat)));
            tree.calls.push(Call { last: last.unwrap(), owner: OwnerId::new(0), count: 1 });
        }
        let (decoder, head) = (Decoder::new(flow), Span::default());
        let calls = &Calls::new(flow, &decoder, &tree, tree.calls.iter().copied());
        let (steps, shared) = (&Steps::new(flow), &Shared::default());
        let built = &Subgraph::new(&flow.graph, |link| reach.has(link));
        let (tests, lists_covered) = (&[None].into_iter().collect(), true);
        criterion(&Subject {
            text,
            declared: Some(&Declared::new([declarations])),
            source: &text.source,
            followed: None,
            head,
            flow,
            reach,
            built,
            steps,
            settings,
            calls,
            marks: &[],
            tests,
            shared,
            list_at_most,
            lists_covered,
        })
    }

    /// A call of a lone `while` loop that laps it twice more than `repeat`.
    pub fn long_call(&self, repeat: u64) -> Vec<(Stretch, u64)> {
        let decoder = Decoder::new(&self.flow);
        let part = |wanted: &str, first: Option<ProbeId>, last: Option<ProbeId>| {
            let fits = |it: &Stretch| {
                first.is_none_or(|first| it.first == first)
                    && it.then == last.map_or(Then::Left, Then::Probe)
            };
            stretches().filter(fits).find(|&it| spelled(&decoder, it).as_deref() == Some(wanted))
        };
        let (start, lap, end) = (1..PROBES)
            .map(|probe| Some(ProbeId::new(probe)))
            .find_map(|at| {
                Some((part("abc", None, at)?, part("bc", at, at)?, part("bcbd", at, None)?))
            })
            .expect("the sample is a `while` loop");
        vec![(start, 1), (lap, repeat), (end, 1)]
    }
}

/// No sample that is given calls has more probes than this.
const PROBES: usize = 16;

/// Finds what the runtime would record for a call by trying every short stretch.
fn recording(decoder: &Decoder, call: &str) -> Stretch {
    let then = if call.ends_with('!') { Then::Panicked } else { Then::Left };
    let mut whole = stretches().filter(|it| it.first.index() == 0 && it.then == then);
    whole.find(|&it| spelled(decoder, it).as_deref() == Some(call)).expect("the graph has the path")
}

fn stretches() -> impl Iterator<Item = Stretch> {
    let probes = || (0..PROBES).map(ProbeId::new);
    let ends = move || [Then::Left, Then::Panicked].into_iter().chain(probes().map(Then::Probe));
    let spans = move || probes().flat_map(move |first| probes().map(move |last| (first, last)));
    (1..256).flat_map(move |word| {
        spans().flat_map(move |(first, last)| {
            ends().map(move |then| Stretch { first, word, last, then })
        })
    })
}

fn spelled(decoder: &Decoder, stretch: Stretch) -> Option<String> {
    let mut text = String::new();
    decoder.decode(stretch, |hop| {
        for event in &decoder.hops()[hop] {
            match event {
                Event::Begin(link) => text.push_str(&link.to_string()),
                Event::Broke => text.push('!'),
                _ => {}
            }
        }
    })?;
    Some(text)
}

/// The covered obligations and the total.
pub fn figures(coverage: &Coverage) -> [u128; 2] {
    match &coverage.total {
        Total::Exact(total) => [coverage.covered, *total],
        Total::Limited(reason) => panic!("{reason}"),
    }
}

pub fn sentences(coverage: &Coverage, status: &Status) -> Vec<String> {
    let listed = coverage.listed.iter().filter(|it| it.status == *status);
    listed.map(|it| it.words.to_string()).collect()
}

pub const POWER: &str = "while left > 0 { left -= 1; } product";
pub const BALANCE: &str = "while more { if vote { n += 1; } else { n -= 1; } at += 1; } n";
/// One of each shape that makes paths hard to tell apart.
pub const TANGLES: &[&str] = &[
    POWER,
    BALANCE,
    "x()",
    "loop { x() }",
    "loop { loop { x(); if a { break } } if a { return } }",
    "loop { if a { x() } hidden_break!(); } if b { y() } z()",
    "for i in v { match i { A | B if g => x(), A if h => continue, _ => y() } } z()",
    "loop { match i { A if g => return, _ => y() } }",
    "'o: while a || b { for i in v { if i? { continue 'o } if c { unreachable!() } } }",
    "#[cfg(unix)] if a { x() } while b { #[cfg(unix)] if a { y() } } z()",
];
