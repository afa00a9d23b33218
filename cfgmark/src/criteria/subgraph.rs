//! Some of a graph's links, and the shortest routes over them.

use cfgmark_flow::{Graph, LinkId, NodeId, Table};
use std::collections::VecDeque;

pub struct Subgraph<'a> {
    pub graph: &'a Graph,
    pub out: Table<NodeId, Vec<LinkId>>,
    pub into: Table<NodeId, Vec<LinkId>>,
}

/// The shortest routes between one node and all others.
pub struct Routes {
    /// For each node, the link that joins it to a nearer one, and that nearer node.
    nearer: Table<NodeId, Option<(LinkId, NodeId)>>,
    lengths: Table<NodeId, Option<usize>>,
}

impl<'a> Subgraph<'a> {
    pub fn new(graph: &'a Graph, keep: impl Fn(LinkId) -> bool) -> Self {
        let (mut out, mut into) = (graph.nodes.with(Vec::new()), graph.nodes.with(Vec::new()));
        for (id, link) in graph.links.iter().filter(|(id, _)| keep(*id)) {
            out[link.from].push(id);
            into[link.to].push(id);
        }
        Subgraph { graph, out, into }
    }

    pub fn links(&self) -> impl Iterator<Item = LinkId> {
        self.out.rows().iter().flatten().copied()
    }

    /// Whether a call that took `link` could have taken another.
    pub fn is_choice(&self, link: LinkId) -> bool {
        self.out[self.graph.links[link].from].len() > 1
    }

    pub fn routes_from_entry(&self) -> Routes {
        Routes::new(self.graph.entry(), &self.out, |link| self.graph.links[link].to)
    }

    pub fn routes_to_exit(&self) -> Routes {
        self.routes_to(self.graph.exit())
    }

    pub fn routes_to(&self, node: NodeId) -> Routes {
        Routes::new(node, &self.into, |link| self.graph.links[link].from)
    }
}

impl Routes {
    fn new(
        origin: NodeId,
        links: &Table<NodeId, Vec<LinkId>>,
        far_end: impl Fn(LinkId) -> NodeId,
    ) -> Routes {
        let mut routes = Routes { nearer: links.with(None), lengths: links.with(None) };
        routes.lengths[origin] = Some(0);
        let mut queue = VecDeque::from([(origin, 0)]);
        while let Some((node, length)) = queue.pop_front() {
            for &link in &links[node] {
                let far = far_end(link);
                if routes.lengths[far].is_none() {
                    routes.lengths[far] = Some(length + 1);
                    routes.nearer[far] = Some((link, node));
                    queue.push_back((far, length + 1));
                }
            }
        }
        routes
    }

    /// How many links the route of `node` has, if there is one.
    pub fn length(&self, node: NodeId) -> Option<usize> {
        self.lengths[node]
    }

    /// The links of the route of `node`, starting at that node's end of it.
    pub fn links(&self, node: NodeId) -> impl Iterator<Item = LinkId> {
        std::iter::successors(self.nearer[node], |&(_, node)| self.nearer[node]).map(|step| step.0)
    }
}
