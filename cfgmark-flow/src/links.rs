//! Derives the nodes and links from the points, and notes on each point which link it lies on.

use crate::points::Kind;
use crate::*;

/// A link whose ends are still points, and which may yet be merged away.
struct Draft {
    first: PointId,
    from: PointId,
    to: Option<PointId>,
    link: Link,
}

pub(crate) fn derive(flow: &mut Flow) {
    let (drafts, on, is_node) = draft(flow);
    let points = &mut flow.points;
    let is_junction = |id: PointId| matches!(points[id].kind, Kind::Join(_));

    // Junctions with no code between them are one node.
    let mut merged_into: Table<PointId, PointId> = points.ids().collect();
    let find = |merged_into: &Table<PointId, PointId>, mut id: PointId| {
        while merged_into[id] != id {
            id = merged_into[id];
        }
        id
    };
    let mut kept = Vec::new();
    for (id, draft) in drafts.iter() {
        let to = draft.to.unwrap_or(points.exit());
        let empty = draft.link.code.is_none() && is_junction(draft.from) && is_junction(to);
        if empty && find(&merged_into, to) != draft.from {
            merged_into[draft.from] = find(&merged_into, to);
        } else {
            kept.push(id);
        }
    }
    kept.sort_by_key(|&id| points[drafts[id].first].turn);

    let graph = &mut flow.graph;
    let mut node_at = points.with(None);
    let exit = points.exit();
    for id in points.ids().filter(|&id| id != exit && is_node[id]).chain([exit]) {
        let (kind, span) = match points[id].kind {
            _ if merged_into[id] != id => continue,
            Kind::Entry(span) => (NodeKind::Entry, span),
            Kind::Exit(span) => (NodeKind::Exit, span),
            Kind::Fork(Some(kind), span) => (kind, span),
            Kind::Join(span) | Kind::Landing(span) => (NodeKind::Junction, span),
            _ => unreachable!("no other point starts or ends a link"),
        };
        node_at[id] = Some(graph.nodes.push(Node { kind, span, out: Vec::new() }));
    }
    let node = |id| node_at[find(&merged_into, id)].expect("links run between nodes");
    let mut renamed = drafts.with(None);
    for id in kept {
        let draft = &drafts[id];
        let (from, to) = (node(draft.from), node(draft.to.unwrap_or(exit)));
        renamed[id] = Some(graph.links.push(Link { from, to, ..draft.link.clone() }));
        points[draft.first].begins = renamed[id];
    }
    // Drafts were made in the order of each node's outcomes.
    for link in renamed.rows().iter().flatten() {
        graph.nodes[graph.links[*link].from].out.push(*link);
    }
    for id in points.ids() {
        points[id].link = on[id].and_then(|draft| renamed[draft]);
        points[id].ends = is_node[id] || points[id].is_skip();
    }
}

type Drafts = (Table<LinkId, Draft>, Table<PointId, Option<LinkId>>, Table<PointId, bool>);

/// Returns the links, the link that leaves each point, and which points are nodes.
fn draft(flow: &Flow) -> Drafts {
    let points = &flow.points;
    let roots = points.roots();
    let live = points.reach(roots.clone(), |point| !point.is_skip());
    let mut before = points.with(Vec::new());
    for (id, point) in points.iter().filter(|(id, _)| live[*id]) {
        point.next.iter().for_each(|&next| before[next].push(id));
    }

    let mut drafts = Table::<LinkId, Draft>::default();
    let mut on = points.with(None);
    let mut is_node = points.with(false);
    is_node[points.exit()] = true;
    for (id, point) in points.iter().filter(|(id, _)| live[*id] && *id != points.exit()) {
        let previous = before[id].first().copied();
        is_node[id] = match point.kind {
            Kind::Fork(kind, _) => kind.is_some(),
            Kind::Join(_) => {
                before[id].iter().any(|&from| from >= id || on[from] != on[before[id][0]])
            }
            _ => roots.contains(&id),
        };
        let after_choice =
            previous.filter(|&from| matches!(points[from].kind, Kind::Fork(Some(_), _)));
        let from = match point.kind {
            Kind::Fork(Some(_), _) => continue,
            _ if is_node[id] => Some(id),
            _ => after_choice,
        };
        on[id] = match from {
            Some(from) => Some(drafts.push(Draft { first: id, from, to: None, link: blank() })),
            None => previous.and_then(|from| on[from]),
        };
        let link = &mut drafts[on[id].expect("a live point lies on a link")].link;
        match &point.kind {
            Kind::Outcome(outcome) if after_choice.is_some() => {
                link.outcome = Some((**outcome).clone())
            }
            Kind::Code(_, span) => {
                let known = link.code.unwrap_or(*span);
                link.code =
                    Some(Span { start: known.start.min(span.start), end: known.end.max(span.end) });
            }
            Kind::Event(Event::Label(label)) => link.labels.push(flow.labels[*label].clone()),
            Kind::Event(Event::Exit(exit)) => {
                link.unreachable = flow.exits[*exit].kind == ExitKind::Unreachable;
            }
            _ => {}
        }
    }
    for id in points.ids().filter(|&id| is_node[id]) {
        for link in before[id].iter().filter_map(|&from| on[from]) {
            drafts[link].to = Some(id);
        }
    }
    (drafts, on, is_node)
}

fn blank() -> Link {
    let node = NodeId::new(0);
    Link { from: node, to: node, outcome: None, labels: Vec::new(), code: None, unreachable: false }
}
