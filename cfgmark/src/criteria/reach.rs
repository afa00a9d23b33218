//! The part of a graph that the recorded builds compiled, and the links that need no test.

use cfgmark_flow::{CfgId, Event, Flow, Id, LinkId, Table};
use rustc_hash::FxHashMap;

pub struct Reach {
    /// Every event that some call could pass, sorted.
    pub events: Vec<Event>,
    built: Table<LinkId, bool>,
    /// Every way on from the link ends in `unreachable!`.
    doomed: Table<LinkId, bool>,
    link_of: FxHashMap<Event, LinkId>,
}

impl Reach {
    /// `built` says whether some build had that side of a `#[cfg]`.
    pub fn new(flow: &Flow, built: impl Fn(CfgId, bool) -> bool) -> Reach {
        let (graph, events) = (&flow.graph, flow.possible_events(built));
        let built: Table<LinkId, bool> = graph
            .links
            .ids()
            .map(|link| events.binary_search(&Event::Begin(link)).is_ok())
            .collect();

        let mut doomed = graph.links.with(false);
        let mut open_ways: Vec<usize> = graph
            .nodes
            .rows()
            .iter()
            .map(|node| node.out.iter().filter(|&&link| built[link]).count())
            .collect();
        let mut into = graph.nodes.with(Vec::new());
        graph
            .links
            .iter()
            .filter(|(id, _)| built[*id])
            .for_each(|(id, link)| into[link.to].push(id));
        let mut found: Vec<LinkId> =
            graph.links.ids().filter(|&id| built[id] && graph.links[id].unreachable).collect();
        while let Some(link) = found.pop() {
            doomed[link] = true;
            let from = graph.links[link].from;
            open_ways[from.index()] -= 1;
            if open_ways[from.index()] == 0 {
                found.extend(&into[from]);
            }
        }

        let mut link_of = FxHashMap::default();
        for (link, events) in flow.events_by_link().iter() {
            link_of.extend(events.iter().map(|&event| (event, link)));
        }
        Reach { events, built, doomed, link_of }
    }

    pub fn has(&self, link: LinkId) -> bool {
        self.built[link]
    }

    /// Why no test need take this link, if none need.
    pub fn excuse(&self, link: LinkId) -> Option<&str> {
        self.doomed[link].then_some("it leads only to code marked as unreachable")
    }

    /// A link that `event` lies on, as a path of one link or of none.
    pub fn links_of(&self, event: Event) -> &[LinkId] {
        self.link_of.get(&event).map_or(&[], std::slice::from_ref)
    }
}
