//! The part of a graph that the recorded builds compiled, and the links that need no test.

use cfgmark_flow::{CfgId, Event, Flow, Graph, LinkId, NodeId, Table, Way};
use rustc_hash::FxHashMap;
use std::sync::Arc;

#[derive(Clone)]
pub struct Reach {
    /// Every event that some call could pass, sorted.
    pub events: Vec<Event>,
    /// The links that a `?` takes when it fails, even if they have been set apart.
    pub error_links: Vec<LinkId>,
    built: Table<LinkId, bool>,
    excuses: Table<LinkId, Option<Arc<str>>>,
    events_on: Table<LinkId, Vec<Event>>,
    links_of: FxHashMap<Event, Vec<LinkId>>,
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
        let mut links_of = FxHashMap::<Event, Vec<LinkId>>::default();
        let mut events_on = flow.events_by_link();
        flow.events_after_link().iter().for_each(|(link, after)| events_on[link].extend(after));
        for (link, events) in events_on.iter().filter(|(link, _)| built[*link]) {
            events
                .iter()
                .chain([&Event::Begin(link)])
                .for_each(|&event| links_of.entry(event).or_default().push(link));
        }
        let fails = |link: &LinkId| {
            graph.links[*link].outcome.as_ref().is_some_and(|it| it.way == Way::Fails)
        };
        let error_links = graph.links.ids().filter(|&link| built[link]).filter(fails).collect();
        let mut reach = Reach {
            events,
            error_links,
            excuses: graph.links.with(None),
            built,
            events_on,
            links_of,
        };
        let unreachable: Vec<LinkId> =
            graph.links.ids().filter(|&link| graph.links[link].unreachable).collect();
        reach.excuse_backward(
            graph,
            unreachable,
            &"it leads only to code marked as unreachable".into(),
        );
        reach
    }

    /// Takes the links of failing `?`s out of the graph, for every criterion but their own.
    pub fn set_errors_apart(&mut self) {
        self.error_links.iter().for_each(|&link| self.built[link] = false);
        let Reach { events, built, links_of, .. } = self;
        events.retain(|event| {
            links_of.get(event).is_none_or(|links| links.iter().any(|&it| built[it]))
        });
    }

    /// Excuses `links`, those that lead only to excused links, and those that only they lead to.
    pub fn justify(&mut self, graph: &Graph, links: &[LinkId], reason: &str) {
        let reason: Arc<str> = reason.into();
        let before = self.needed_from_entry(graph);
        self.excuse_backward(graph, links.to_vec(), &reason);
        let after = self.needed_from_entry(graph);
        for (id, _) in graph.links.iter().filter(|(_, link)| before[link.from] && !after[link.from])
        {
            self.excuses[id].get_or_insert_with(|| reason.clone());
        }
    }

    fn is_needed(&self, link: LinkId) -> bool {
        self.built[link] && self.excuses[link].is_none()
    }

    fn excuse_backward(&mut self, graph: &Graph, mut found: Vec<LinkId>, reason: &Arc<str>) {
        if found.is_empty() {
            return;
        }
        let mut into = graph.nodes.with(Vec::new());
        graph.links.iter().for_each(|(id, link)| into[link.to].push(id));
        while let Some(link) = found.pop() {
            if self.is_needed(link) {
                self.excuses[link] = Some(reason.clone());
                let from = graph.links[link].from;
                if !graph.nodes[from].out.iter().any(|&other| self.is_needed(other)) {
                    found.extend(&into[from]);
                }
            }
        }
    }

    fn needed_from_entry(&self, graph: &Graph) -> Table<NodeId, bool> {
        let (mut seen, mut open) = (graph.nodes.with(false), vec![graph.entry()]);
        while let Some(node) = open.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                let onward = graph.nodes[node].out.iter().filter(|&&link| self.is_needed(link));
                open.extend(onward.map(|&link| graph.links[link].to));
            }
        }
        seen
    }

    pub fn has(&self, link: LinkId) -> bool {
        self.built[link]
    }

    pub fn allows(&self, event: Event) -> bool {
        self.events.binary_search(&event).is_ok()
    }

    /// Why no test need take this link, if none need.
    pub fn excuse(&self, link: LinkId) -> Option<&str> {
        self.excuses[link].as_deref()
    }

    /// Why no test need pass this event, if none need by any of its links.
    pub fn excuse_for(&self, event: Event) -> Option<&str> {
        let excuses: Option<Vec<&str>> =
            self.links_of(event).iter().map(|&link| self.excuse(link)).collect();
        excuses?.first().copied()
    }

    /// What a call passes from the start of `link` to the start of the next, in order.
    pub fn events_on(&self, link: LinkId) -> &[Event] {
        &self.events_on[link]
    }

    /// The links that `event` lies on. One between two merged junctions has those that lead to it.
    pub fn links_of(&self, event: Event) -> &[LinkId] {
        self.links_of.get(&event).map_or(&[], Vec::as_slice)
    }
}
