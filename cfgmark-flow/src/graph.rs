//! The flow graph that users see: nodes, and the lettered links between them.

use crate::{Id, LinkId, NodeId, Span, Table};

#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// In source order. The first is the entry and the last is the exit.
    pub nodes: Table<NodeId, Node>,
    pub links: Table<LinkId, Link>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    pub span: Span,
    /// The links that leave it, in the order of its outcomes.
    pub out: Vec<LinkId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Entry,
    Exit,
    Decision,
    Case,
    Junction,
    /// Branching code under `#[cfg]`. One build takes only one of its two links.
    Cfg,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub from: NodeId,
    pub to: NodeId,
    /// What sends a call down this link, if it leaves a node with a choice.
    pub outcome: Option<Outcome>,
    /// The names that `label!` gives it.
    pub labels: Vec<String>,
    /// From the first code on the link to the last. An empty link has none.
    pub code: Option<Span>,
    /// It ends in `unreachable!` or an empty `match`.
    pub unreachable: bool,
}

/// One way out of a decision or a case.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The condition, the pattern, or the expression under `?`.
    pub subject: String,
    pub way: Way,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Way {
    True,
    False,
    Arm,
    /// No pattern matched up to and including a guarded arm, so the later arms are tried.
    LaterArms,
    Succeeds,
    Fails,
    HasItem,
    Done,
    Enabled,
    Disabled,
}

impl Way {
    pub const ALL: [Way; 10] = [
        Way::True,
        Way::False,
        Way::Arm,
        Way::LaterArms,
        Way::Succeeds,
        Way::Fails,
        Way::HasItem,
        Way::Done,
        Way::Enabled,
        Way::Disabled,
    ];

    /// The words that follow the subject in a step.
    pub fn words(self) -> &'static str {
        match self {
            Way::True => "is true",
            Way::False => "is false",
            Way::Arm => "=>",
            Way::LaterArms => "does not match",
            Way::Succeeds => "succeeds",
            Way::Fails => "fails",
            Way::HasItem => "has an item",
            Way::Done => "is done",
            Way::Enabled => "is enabled",
            Way::Disabled => "is disabled",
        }
    }

    /// Whether a test can choose this way. A build chooses `#[cfg]`, and passing over arms is
    /// already counted by the later arm that matches.
    pub fn is_branch(self) -> bool {
        !matches!(self, Way::LaterArms | Way::Enabled | Way::Disabled)
    }
}

impl Graph {
    pub fn entry(&self) -> NodeId {
        NodeId::new(0)
    }

    pub fn exit(&self) -> NodeId {
        NodeId::new(self.nodes.len() - 1)
    }
}

impl NodeKind {
    pub fn name(self) -> &'static str {
        match self {
            NodeKind::Entry => "entry",
            NodeKind::Exit => "exit",
            NodeKind::Decision => "decision",
            NodeKind::Case => "case",
            NodeKind::Junction => "junction",
            NodeKind::Cfg => "cfg",
        }
    }
}
