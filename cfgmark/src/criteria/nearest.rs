//! Finds the test that followed each missing path the furthest.

use super::{Obligation, PrefixId, Status, Subject, Trie};
use crate::calls::OwnerId;
use cfgmark_flow::{Event, LinkId};

#[derive(Clone, Copy, Debug)]
pub struct Nearest {
    pub owner: OwnerId,
    /// The first link of the path that it did not go on to, unless it broke the last one.
    pub parts_at: Option<LinkId>,
}

pub fn find(subject: &Subject, obligations: &mut [Obligation]) {
    let mut wanted: Vec<_> = obligations
        .iter_mut()
        .filter(|it| it.status == Status::Missing && !it.links.is_empty())
        .collect();
    if wanted.is_empty() || subject.calls.list().is_empty() {
        return;
    }
    let mut trie = Trie::default();
    for obligation in wanted.iter().filter(|it| it.links.len() > 1) {
        trie.add(trie.empty(), obligation.links.iter().copied());
    }
    // The state is each beginning of a wanted path that the call has just followed.
    let mut reached = trie.table(None::<OwnerId>);
    if trie.size() > 1 {
        subject.calls.walk(Vec::<PrefixId>::new(), |open, event, owner| match event {
            Event::Begin(link) => {
                open.push(trie.empty());
                open.retain_mut(|prefix| {
                    trie.longer(*prefix, link).map(|longer| *prefix = longer).is_some()
                });
                open.iter().for_each(|&prefix| reached[prefix] = reached[prefix].or(Some(owner)));
            }
            Event::Broke | Event::Skipped => open.clear(),
            _ => {}
        });
    }
    let graph = &subject.flow.graph;
    for obligation in &mut wanted {
        let followed: Vec<OwnerId> =
            trie.follow(&obligation.links).map_while(|prefix| reached[prefix]).collect();
        // One that took another way from the path's first node came as near as any.
        let beside = || {
            graph.nodes[graph.links[obligation.links[0]].from]
                .out
                .iter()
                .find_map(|&it| subject.takers()[it])
        };
        let parts_at = obligation.links.get(followed.len()).copied();
        obligation.nearest =
            followed.last().copied().or_else(beside).map(|owner| Nearest { owner, parts_at });
    }
}
