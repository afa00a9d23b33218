//! One function's graph, with the words and lines that every format shows.

use crate::diagnostic::Place;
use crate::project::Function;
use crate::steps::Steps;
use crate::words::Words;
use cfgmark_flow::{Event, Flow, Id, NodeKind, Way};
use serde::Serialize;

#[derive(Serialize)]
pub struct Drawing {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
}

#[derive(Serialize)]
pub struct Node {
    pub id: usize,
    pub kind: &'static str,
    pub line: usize,
    /// The code that it makes its choice on, if it makes one.
    #[serde(skip)]
    pub subject: String,
}

#[derive(Serialize)]
pub struct Link {
    pub name: String,
    pub from: usize,
    pub to: usize,
    /// What sends a call down it, as an intent would say it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<Words>,
    /// The same without what its node's subject says.
    #[serde(skip)]
    pub way: Option<String>,
    /// It follows a condition that does not settle its decision.
    #[serde(skip)]
    pub is_undecided: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// The first and last line of its code, unless it is empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<[usize; 2]>,
}

impl Drawing {
    pub fn new(function: Function, flow: &Flow) -> Drawing {
        let (source, steps) = (&function.file.text.source, Steps::new(flow));
        let nodes = flow.graph.nodes.iter().map(|(id, node)| Node {
            id: id.index(),
            kind: node.kind.name(),
            line: source.line(node.span.start),
            subject: match node.out.first().and_then(|&it| flow.graph.links[it].outcome.as_ref()) {
                _ if node.kind == NodeKind::Case => source.excerpt(node.span),
                outcome => outcome.map(|it| it.subject.clone()).unwrap_or_default(),
            },
        });
        let events = flow.events_by_link();
        let links = flow.graph.links.iter().map(|(id, link)| Link {
            name: id.to_string(),
            from: link.from.index(),
            to: link.to.index(),
            step: steps.words(id),
            way: link.outcome.as_ref().map(|it| match it.way {
                Way::Arm => format!("{} =>", it.subject),
                Way::LaterArms => "later arms".to_owned(),
                way => way.words().trim_start_matches("is ").to_owned(),
            }),
            is_undecided: matches!(events[id][..], [Event::Condition(..), ..])
                && !events[id].iter().any(|it| matches!(it, Event::Decided(..))),
            labels: link.labels.clone(),
            lines: link.code.map(|span| [span.start, span.end].map(|offset| source.line(offset))),
        });
        let (name, place) = (function.name.to_owned(), function.place());
        Drawing { name, place, nodes: nodes.collect(), links: links.collect() }
    }

    /// The links that leave each node.
    pub fn links_by_node(&self) -> Vec<Vec<&Link>> {
        let mut leaving = vec![Vec::new(); self.nodes.len()];
        self.links.iter().for_each(|link| leaving[link.from].push(link));
        leaving
    }
}

impl Link {
    /// Its letter, its step and its labels.
    pub fn caption(&self) -> String {
        match self.step_and_labels() {
            step if step.is_empty() => self.name.clone(),
            step => format!("{}: {step}", self.name),
        }
    }

    pub fn step_and_labels(&self) -> String {
        let labels = self.labels.iter().map(|label| format!("[{label}]"));
        let step = self.step.iter().map(|step| step.plain().to_owned());
        step.chain(labels).collect::<Vec<_>>().join(" ")
    }
}
