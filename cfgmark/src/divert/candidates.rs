//! The diversions of one function: each choice that a test made, with each other way to go.

use crate::calls::{CallTree, Calls, OwnerId};
use crate::criteria::Reach;
use crate::project::Function;
use crate::records::Recording;
use crate::steps::Steps;
use crate::words::Words;
use cfgmark_flow::{
    Decoder, Event, Flow, LinkId, NodeId, Span, Switch, Way, cfg_fingerprint, switch_fingerprint,
};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// How many times one test made each choice of one function.
pub type Choices = Vec<(LinkId, u64)>;

pub struct Diversion<'p> {
    pub function: Function<'p>,
    pub span: Span,
    pub step: Words,
    pub to: Words,
    pub order: Order,
    /// The node whose choice is forced. One under `&` or `|` has none of its own.
    pub node: Option<NodeId>,
    /// Those that took the step, with their choices when nothing is diverted.
    pub takers: Vec<(OwnerId, Arc<Choices>)>,
}

/// What the recorder is told to do.
#[derive(Clone, Copy, Default)]
pub struct Order {
    pub switch: u64,
    pub from: u64,
    pub to: u64,
    /// The step leaves a loop, so it is only put off by a lap.
    pub puts_off: bool,
}

pub fn find<'p>(
    recording: &Recording,
    function: Function<'p>,
    flow: &Flow,
    counts: impl Fn(OwnerId) -> bool,
) -> Vec<Diversion<'p>> {
    let id = function.code.id;
    let Some(tree) = recording.tree(id).filter(|_| !flow.switches.is_empty()) else {
        return Vec::new();
    };
    let (decoder, steps) = (Decoder::new(flow), Steps::new(flow));
    let reach = Reach::new(flow, |cfg, on| recording.compiled.has(cfg_fingerprint(id, cfg, on)));
    let owners = tree
        .calls
        .chunk_by(|a, b| a.owner == b.owner)
        .map(|calls| calls[0].owner)
        .filter(|&it| counts(it));
    let mut takers = FxHashMap::<Event, Vec<_>>::default();
    for owner in owners {
        let events = events_of(flow, &decoder, tree, owner).unwrap_or_default();
        let choices = Arc::new(choices(flow, &events));
        let chosen =
            events.into_keys().filter(|it| matches!(it, Event::Condition(..) | Event::Arm(_)));
        chosen.for_each(|event| takers.entry(event).or_default().push((owner, choices.clone())));
    }

    let (events, mut found) = (flow.events_by_link(), Vec::new());
    let link_of = |event| reach.links_of(event).first().copied();
    // The way from a choice to the `break` or `return` that it leads to may pass junctions.
    let leaves_loop = |link: LinkId| {
        let next = |&it: &LinkId| {
            Some(&flow.graph.nodes[flow.graph.links[it].to].out)
                .filter(|out| out.len() == 1)
                .map(|out| out[0])
        };
        let mut passed = std::iter::successors(Some(link), next)
            .take(flow.graph.links.len())
            .flat_map(|it| &events[it]);
        matches!(
            passed
                .find(|it| matches!(it, Event::Lap(_) | Event::LoopEnter(_) | Event::LoopLeave(_))),
            Some(Event::LoopLeave(_))
        )
    };
    for (number, switch) in flow.switches.iter() {
        // Each way's event, its number for the recorder, its place and words, and whether it can be forced.
        let ways: Vec<(Event, u64, Span, Words, bool)> = match *switch {
            Switch::Condition { condition, is_negated } => {
                let own = &flow.conditions[condition];
                let way = |value: bool, way| {
                    (
                        Event::Condition(condition, value),
                        u64::from(value != is_negated),
                        own.span,
                        steps.words_at(&own.text, way, own.span),
                        true,
                    )
                };
                vec![way(true, Way::True), way(false, Way::False)]
            }
            Switch::Arms(ref arms) => {
                let way = |(&(arm, is_target), number)| {
                    Some((
                        Event::Arm(arm),
                        number,
                        flow.arms[arm].span,
                        steps.words(link_of(Event::Arm(arm))?)?,
                        is_target,
                    ))
                };
                arms.iter().zip(1..).filter_map(way).collect()
            }
        };
        for (event, from, span, step, _) in &ways {
            let Some(takers) = takers.get(event) else { continue };
            let link = link_of(*event).filter(|&link| {
                flow.graph.links[link].outcome.as_ref().is_some_and(|it| it.span == *span)
            });
            // To force a way into `unreachable!` would show nothing about the tests.
            let others = ways.iter().filter(|it| {
                it.0 != *event && it.4 && reach.allows(it.0) && reach.excuse_for(it.0).is_none()
            });
            found.extend(others.map(|(other, to, _, words, _)| Diversion {
                function,
                span: *span,
                step: step.clone(),
                to: words.clone(),
                order: Order {
                    switch: switch_fingerprint(id, number).bits(),
                    from: *from,
                    to: *to,
                    puts_off: link.is_some_and(leaves_loop)
                        && !link_of(*other).is_some_and(leaves_loop),
                },
                node: link.map(|link| flow.graph.links[link].from),
                takers: takers.clone(),
            }));
        }
    }
    found.sort_by_key(|diversion| diversion.span);
    found
}

/// Every step that a diversion could start from, whether or not a test took it.
pub fn steps(flow: &Flow) -> Vec<(Words, Span)> {
    let steps = &Steps::new(flow);
    let conditions = flow.conditions.rows().iter().flat_map(|it| {
        [Way::True, Way::False].map(|way| (steps.words_at(&it.text, way, it.span), it.span))
    });
    let arms = flow.graph.links.iter().filter_map(|(id, link)| {
        let arm = link.outcome.as_ref().filter(|it| it.way == Way::Arm)?;
        Some((steps.words(id)?, arm.span))
    });
    conditions.chain(arms).collect()
}

/// Nothing if some of the owner's calls fit no path.
pub fn events_of(
    flow: &Flow,
    decoder: &Decoder,
    tree: &CallTree,
    owner: OwnerId,
) -> Option<FxHashMap<Event, u64>> {
    let calls = Calls::new(flow, decoder, tree, tree.calls_of(owner).iter().copied());
    (calls.unreadable == 0).then(|| calls.event_counts())
}

pub fn choices(flow: &Flow, events: &FxHashMap<Event, u64>) -> Choices {
    let branches = flow
        .graph
        .links
        .iter()
        .filter(|(_, link)| link.outcome.as_ref().is_some_and(|it| it.way.is_branch()));
    branches.filter_map(|(id, _)| Some((id, *events.get(&Event::Begin(id))?))).collect()
}
