//! A flow graph or the call graph as shapes with words in them, laid out.

use crate::call_graph::{CallGraph, EdgeStatus};
use crate::drawing::{self, Drawing};
use crate::layout::{self, Kind, Layout};
use crate::words::shorten;
use unicode_width::UnicodeWidthStr;

/// The most characters of code in a shape. Its tip has the rest.
const WIDEST: usize = 32;

pub struct Picture {
    pub title: String,
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    pub layout: Layout,
}

pub struct Node {
    pub shape: Shape,
    pub text: String,
    pub tip: String,
    /// What stands in the margin of its row.
    pub lines: String,
    /// What a stub of it says, if it can have one.
    pub stub: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Terminal,
    Decision,
    Case,
    Junction,
    Function,
}

pub struct Link {
    pub from: usize,
    pub to: usize,
    pub name: String,
    pub text: String,
    pub tip: String,
    pub lines: String,
    pub traffic: Traffic,
    is_main: bool,
}

/// What the records say of a link.
#[derive(Clone, Default)]
pub struct Traffic {
    pub standing: Standing,
    /// It says the same as `standing`, so that nothing rests on colour.
    pub text: String,
}

/// Where lines share a stretch, the later kinds are drawn on top.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// It need not be taken, or may not be there at all.
    Aside,
    Never,
    #[default]
    Plain,
    Taken,
    Broken,
}

impl Picture {
    pub fn of_flow(drawing: &Drawing, traffic: impl Fn(usize) -> Traffic) -> Picture {
        let nodes = drawing.nodes.iter().map(flow_node).collect();
        let links = drawing.links.iter().enumerate().map(|(id, link)| {
            let labels = link.labels.iter().map(|it| format!("[{}]", shorten(it, WIDEST / 2)));
            let words: Vec<String> =
                link.way.iter().map(|it| shorten(it, WIDEST)).chain(labels).collect();
            Link {
                from: link.from,
                to: link.to,
                name: link.name.clone(),
                text: words.join(" "),
                tip: link.caption(),
                lines: link.lines.map(|[first, _]| first.to_string()).unwrap_or_default(),
                traffic: traffic(id),
                is_main: link.is_undecided && link.to == link.from + 1,
            }
        });
        Picture::new(drawing.name.clone(), Kind::Flow, nodes, links.collect())
    }

    pub fn of_calls(graph: &CallGraph) -> Picture {
        let nodes = graph.functions.iter().map(|it| Node {
            shape: Shape::Function,
            text: it.name.clone(),
            tip: it.place.to_string(),
            lines: String::new(),
            stub: Some(it.name.clone()),
        });
        let links = graph.calls.iter().map(|edge| {
            let standing = match edge.status {
                EdgeStatus::Covered => Standing::Taken,
                EdgeStatus::Missing => Standing::Never,
                EdgeStatus::Unknown => Standing::Plain,
                EdgeStatus::Guess => Standing::Aside,
            };
            let [from, to] = [edge.from, edge.to].map(|it| &graph.functions[it].name);
            Link {
                from: edge.from,
                to: edge.to,
                name: String::new(),
                text: String::new(),
                tip: format!("{from} → {to}"),
                lines: edge.lines.first().map(usize::to_string).unwrap_or_default(),
                traffic: Traffic { standing, text: edge.label() },
                is_main: edge.status != EdgeStatus::Guess,
            }
        });
        Picture::new("Calls".to_owned(), Kind::Calls, nodes.collect(), links.collect())
    }

    fn new(title: String, kind: Kind, nodes: Vec<Node>, links: Vec<Link>) -> Picture {
        let boxes = nodes.iter().map(|it| layout::Node {
            width: (it.shape != Shape::Junction).then(|| text_width(&it.text) + 28),
            is_ordered: it.shape == Shape::Case,
            stub_width: it.stub.as_ref().map(|it| text_width(it) + 18),
        });
        let chips = links.iter().map(|it| {
            let parts = [&it.name, &it.text, &it.traffic.text];
            let widths = parts.iter().filter(|it| !it.is_empty()).map(|it| text_width(it) + 9);
            layout::Link {
                from: it.from,
                to: it.to,
                width: widths.sum::<i32>() + 11,
                is_main: it.is_main,
            }
        });
        let graph = layout::Graph { kind, nodes: boxes.collect(), links: chips.collect() };
        Picture { title, layout: Layout::new(&graph), nodes, links }
    }
}

fn flow_node(node: &drawing::Node) -> Node {
    let (shape, text) = match node.kind {
        "entry" | "exit" => (Shape::Terminal, node.kind),
        "junction" => (Shape::Junction, node.kind),
        "case" => (Shape::Case, &*node.subject),
        _ => (Shape::Decision, &*node.subject),
    };
    Node {
        shape,
        text: shorten(text, WIDEST),
        tip: text.to_owned(),
        lines: if shape == Shape::Junction { String::new() } else { node.line.to_string() },
        stub: (node.kind == "exit").then(|| node.kind.to_owned()),
    }
}

/// In pixels. No common monospace font has wider cells at the size that the styles give.
pub fn text_width(text: &str) -> i32 {
    (text.width() as f64 * 7.25).ceil() as i32
}
