//! Finds the links that calls began and never ended.

use super::{Calls, OwnerId};
use cfgmark_flow::{Event, Flow, LinkId, Span, StatementId, Then};
use std::collections::{BTreeMap, BTreeSet};

/// The calls that left one link at one statement for one reason.
pub struct Break {
    pub link: LinkId,
    /// The last code on the link that is known to have started.
    pub span: Span,
    pub cause: Cause,
    pub calls: u64,
    pub owners: BTreeSet<OwnerId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Panic,
    /// The call ended with no panic.
    Left,
    /// The call went on from somewhere else.
    Jump,
    Unfinished,
    /// A `const fn` has no guard to tell a panic from a return.
    Unknown,
}

type Spot = (LinkId, Option<StatementId>);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Trail {
    open: Option<Spot>,
    /// The latest break, if nothing has come after it.
    last: Option<Spot>,
    jumps: BTreeSet<Spot>,
}

impl Cause {
    pub fn words(self) -> &'static str {
        match self {
            Cause::Panic => "a panic",
            Cause::Left => "a `return` in a macro, or a dropped future",
            Cause::Jump => "a `break` or `continue` in a macro",
            Cause::Unknown => "a panic, or a `return` in a macro",
            Cause::Unfinished => "the call never ended",
        }
    }
}

pub fn breaks(flow: &Flow, calls: &Calls) -> Vec<Break> {
    if calls.list().iter().all(|call| calls.is_complete(call)) {
        return Vec::new();
    }
    let trails = calls.walk(Trail::default(), |trail, event, _| {
        trail.jumps.extend(trail.last.take());
        match (event, &mut trail.open) {
            (Event::Begin(link), open) => *open = Some((link, None)),
            (Event::End(_), open) => *open = None,
            (Event::Statement(id), Some((_, statement))) => *statement = Some(id),
            (Event::Broke, open) => trail.last = open.take(),
            _ => {}
        }
    });
    let mut found = BTreeMap::<(Spot, Cause), Break>::new();
    for (call, trail) in calls.list().iter().zip(trails) {
        let ending = match calls.ending(call) {
            Then::Panicked => Cause::Panic,
            Then::Left | Then::Probe(_) => Cause::Left,
            Then::Lost => Cause::Unknown,
            Then::Nothing => Cause::Unfinished,
        };
        let jumps = trail.jumps.into_iter().map(|spot| (spot, Cause::Jump));
        for key @ ((link, statement), cause) in jumps.chain(trail.last.map(|spot| (spot, ending))) {
            let own = &flow.graph.links[link];
            let span = statement.map(|id| flow.statements[id]).or(own.code);
            let span = span.unwrap_or(flow.graph.nodes[own.from].span);
            let known = found.entry(key).or_insert(Break {
                link,
                span,
                cause,
                calls: 0,
                owners: BTreeSet::new(),
            });
            known.calls += call.count;
            known.owners.insert(call.owner);
        }
    }
    found.into_values().collect()
}
