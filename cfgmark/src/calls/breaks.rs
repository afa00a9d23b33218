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
    /// The last link that the call is known to have been on.
    latest: Option<Spot>,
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
    // A hidden jump can land in the middle of a link, which then shows only by its statements.
    let mut link_of = flow.statements.with(None);
    for (link, events) in flow.events_by_link().iter() {
        for event in events {
            if let Event::Statement(id) = *event {
                link_of[id] = Some(link);
            }
        }
    }
    let trails = calls.walk(Trail::default(), |trail, event, _| {
        trail.jumps.extend(trail.last.take());
        let on = trail.latest.map(|(link, _)| link);
        match event {
            Event::Begin(link) => trail.latest = Some((link, None)),
            Event::End(link) if on != Some(link) => trail.latest = Some((link, None)),
            Event::Statement(id) => trail.latest = link_of[id].or(on).map(|link| (link, Some(id))),
            Event::Broke => trail.last = trail.latest,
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

#[test]
fn every_call_that_is_not_complete_breaks_on_some_link() {
    use super::{Call, CallTree};
    use cfgmark_flow::{Decoder, Id, ProbeId, Stretch};
    let sample = crate::criteria::testing::Sample::new(
        "'a: { if a() { m!(break 'a); } b(); } c(); if d() { if e() { f() } } while g() { h(); }",
    );
    let (flow, mut random) = (&sample.flow, fastrand::Rng::with_seed(1));
    let (decoder, mut incomplete) = (Decoder::new(flow), 0);
    for _ in 0..50_000 {
        let [jumped, landed, last] = [(); 3].map(|()| ProbeId::new(random.usize(..10)));
        let mut tree = CallTree::default();
        let mut push = |parent, first, last, then| {
            let word = random.u64(..) >> random.u32(58..64);
            tree.push(parent, Stretch { first, word, last, then }, 1)
        };
        let before = push(None, ProbeId::new(0), jumped, Then::Probe(landed));
        let last = push(Some(before), landed, last, Then::Panicked);
        let calls = Calls::new(flow, &decoder, &tree, [Call { last, owner: OwnerId(0), count: 1 }]);
        if calls.list().iter().any(|call| !calls.is_complete(call)) {
            assert!(breaks(flow, &calls).iter().any(|it| it.cause == Cause::Panic));
            incomplete += 1;
        }
    }
    assert!(incomplete > 100);
}
