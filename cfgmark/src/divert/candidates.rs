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

/// The tests that took a step, with their choices when nothing is diverted.
pub type Takers = Arc<[(OwnerId, Arc<Choices>)]>;

pub struct Diversion<'p> {
    pub function: Function<'p>,
    pub flow: &'p Flow,
    pub step: Step,
    pub to: Step,
    pub order: Order,
    /// The node whose choice is forced. One under `&` or `|` has none of its own.
    pub node: Option<NodeId>,
    pub takers: Takers,
}

/// One way out of a switch.
#[derive(Clone)]
pub struct Step {
    pub span: Span,
    pub words: Words,
    /// Nothing for an operand of `&` or `|`, which has no link of its own.
    pub link: Option<LinkId>,
    pub event: Event,
    /// What the recorder knows it by.
    number: u64,
    can_be_forced: bool,
}

/// What the recorder is told to do.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Order {
    pub switch: u64,
    pub from: u64,
    pub to: u64,
    /// The step leaves a loop, so it is only put off by a lap.
    pub puts_off: bool,
}

/// Those that start from a step which some test took. Only the tests that `counts` holds for do.
pub fn find<'p>(
    recording: &Recording,
    function: Function<'p>,
    flow: &'p Flow,
    counts: impl Fn(OwnerId) -> bool,
) -> Vec<Diversion<'p>> {
    let takers = takers(recording, function, flow, counts);
    if takers.is_empty() {
        return Vec::new();
    }
    let id = function.code.id;
    let reach = Reach::new(flow, |cfg, on| recording.compiled.has(cfg_fingerprint(id, cfg, on)));
    from_steps(function, flow, &reach, |event| takers.get(&event).cloned())
}

/// Those that any build could have, whether or not their steps have `takers`.
pub fn possible<'p>(
    function: Function<'p>,
    flow: &'p Flow,
    takers: &FxHashMap<Event, Takers>,
) -> Vec<Diversion<'p>> {
    let reach = Reach::new(flow, |_, _| true);
    from_steps(function, flow, &reach, |event| {
        Some(takers.get(&event).cloned().unwrap_or_default())
    })
}

/// Of each step, among the tests that `counts` holds for.
pub fn takers(
    recording: &Recording,
    function: Function,
    flow: &Flow,
    counts: impl Fn(OwnerId) -> bool,
) -> FxHashMap<Event, Takers> {
    let Some(tree) = recording.tree(function.code.id).filter(|_| !flow.switches.is_empty()) else {
        return FxHashMap::default();
    };
    let decoder = Decoder::new(flow);
    let owners = tree.calls.chunk_by(|a, b| a.owner == b.owner).map(|calls| calls[0].owner);
    let mut takers = FxHashMap::<Event, Vec<_>>::default();
    for owner in owners.filter(|&it| counts(it)) {
        let events = events_of(flow, &decoder, tree, owner).unwrap_or_default();
        let choices = Arc::new(choices(flow, &events));
        let chosen =
            events.into_keys().filter(|it| matches!(it, Event::Condition(..) | Event::Arm(_)));
        chosen.for_each(|event| takers.entry(event).or_default().push((owner, choices.clone())));
    }
    takers.into_iter().map(|(event, takers)| (event, takers.into())).collect()
}

/// From each step that `takers` has an answer for.
fn from_steps<'p>(
    function: Function<'p>,
    flow: &'p Flow,
    reach: &Reach,
    takers: impl Fn(Event) -> Option<Takers>,
) -> Vec<Diversion<'p>> {
    let steps = Steps::new(flow);
    let (events, mut found) = (flow.events_by_link(), Vec::new());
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
        let ways = ways(flow, &steps, reach, switch);
        for step in &ways {
            let Some(takers) = takers(step.event) else { continue };
            let others = ways.iter().filter(|it| it.event != step.event && it.can_be_forced);
            found.extend(others.map(|to| Diversion {
                function,
                flow,
                step: step.clone(),
                to: to.clone(),
                order: Order {
                    switch: switch_fingerprint(function.code.id, number).bits(),
                    from: step.number,
                    to: to.number,
                    puts_off: step.link.is_some_and(leaves_loop)
                        && !to.link.is_some_and(leaves_loop),
                },
                node: step.link.map(|link| flow.graph.links[link].from),
                takers: takers.clone(),
            }));
        }
    }
    found.sort_by_key(|diversion| diversion.step.span);
    found
}

fn ways(flow: &Flow, steps: &Steps, reach: &Reach, switch: &Switch) -> Vec<Step> {
    let link_of = |event, span| {
        let is_own = |&link: &LinkId| {
            flow.graph.links[link].outcome.as_ref().is_some_and(|it| it.span == span)
        };
        reach.links_of(event).first().copied().filter(is_own)
    };
    // To force a way into `unreachable!` would show nothing about the tests.
    let is_open = |event| reach.allows(event) && reach.excuse_for(event).is_none();
    match *switch {
        Switch::Condition { condition, is_negated } => {
            let (text, span) = (&flow.conditions[condition].text, flow.conditions[condition].span);
            let step = |(value, way): (bool, Way)| {
                let event = Event::Condition(condition, value);
                Step {
                    span,
                    words: steps.words_at(text, way, span),
                    link: link_of(event, span),
                    event,
                    number: u64::from(value != is_negated),
                    can_be_forced: is_open(event),
                }
            };
            [(true, Way::True), (false, Way::False)].map(step).into()
        }
        Switch::Arms(ref arms) => {
            let step = |(&(arm, is_target), number)| {
                let (event, span) = (Event::Arm(arm), flow.arms[arm].span);
                let words = steps.words(*reach.links_of(event).first()?)?;
                let (link, can_be_forced) = (link_of(event, span), is_target && is_open(event));
                Some(Step { span, words, link, event, number, can_be_forced })
            };
            arms.iter().zip(1..).filter_map(step).collect()
        }
    }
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
