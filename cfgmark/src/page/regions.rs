//! Ties a function's source to its links, and counts how often each part of it ran.

use super::excerpts::Held;
use super::model::{Region, RegionKind, Trace};
use crate::criteria::Reach;
use crate::project::Function;
use crate::steps::letters;
use cfgmark_flow::{Event, Flow, LinkId, Span};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;

pub type EventCounts = FxHashMap<Event, u64>;

/// Each comes before those inside it.
pub struct Regions(Vec<Draft>);

struct Draft {
    span: Span,
    /// Its kind until some call is known to have passed it.
    kind: RegionKind,
    /// Passing any of them is running it.
    events: Vec<Event>,
    links: Vec<LinkId>,
    count: u64,
}

impl Regions {
    /// `all` are the spans of the functions of its file, in order.
    pub fn new(function: Function, flow: &Flow, reach: &Reach, all: &[Span]) -> Regions {
        let statements = flow.statements.iter().map(|(id, &it)| (it, vec![Event::Statement(id)]));
        let arms = flow.arms.iter().map(|(id, it)| (it.span, vec![Event::Arm(id)]));
        let conditions = (flow.conditions.iter())
            .map(|(id, it)| (it.span, [true, false].map(|way| Event::Condition(id, way)).to_vec()));
        // A statement can begin and never come to a call in it. The arguments may have run all the same.
        let text = function.file.text.source.text();
        let calls =
            flow.calls.iter().filter(|(_, it)| text[it.span.range()].starts_with(&it.callee));
        let calls = calls.map(|(id, it)| {
            (Span { end: it.span.start + it.callee.len(), ..it.span }, vec![Event::Call(id)])
        });
        // A condition has its value only after the statement that it is the whole of has begun.
        let measured =
            conditions.chain(arms).chain(statements).chain(calls).map(|(span, events)| {
                let links = events.iter().flat_map(|&it| reach.links_of(it)).copied().collect();
                let is_needed = |&it: &Event| reach.allows(it) && reach.excuse_for(it).is_none();
                let kind = if events.iter().any(is_needed) {
                    RegionKind::Never
                } else {
                    RegionKind::Aside
                };
                Draft { span, kind, events, links, count: 0 }
            });
        let mut drafts: Vec<Draft> = measured.collect();

        let whole = function.code.span;
        let dead =
            flow.dead_code.iter().map(|&it| (dead_run(text, &drafts, whole, it), RegionKind::Dead));
        let dead: Vec<_> = dead.collect();
        let blind = function.code.blind_spots.iter().map(|it| (it.0, RegionKind::Unmeasured));
        let [first, end] =
            [whole.start, whole.end].map(|at| all.partition_point(|it| it.start < at));
        let inner = all[first..end].iter().filter(|&&it| it != whole && whole.contains(it));
        let others = dead.into_iter().chain(blind).chain(inner.map(|&it| (it, RegionKind::Inner)));
        drafts.extend(others.map(|(span, kind)| Draft {
            span,
            kind,
            events: Vec::new(),
            links: Vec::new(),
            count: 0,
        }));
        drafts.sort_by_key(|it| (it.span.start, Reverse(it.span.end)));
        Regions(drafts)
    }

    /// Adds some calls to the totals.
    pub fn count(&mut self, counts: &EventCounts) {
        self.0.iter_mut().for_each(|it| it.count = it.count.saturating_add(it.times(counts)));
    }

    pub fn trace(&self, counts: &EventCounts) -> Trace {
        let begun = counts.iter().filter_map(|(event, &times)| match event {
            Event::Begin(link) => Some((*link, times)),
            _ => None,
        });
        let begun: BTreeMap<LinkId, u64> = begun.collect();
        let ended = |link| counts.get(&Event::End(link)).copied().unwrap_or(0);
        let broken = begun.iter().filter(|&(&link, &times)| ended(link) < times);
        let is_odd = |it: &Draft| {
            (it.times(counts) > 0) != it.links.iter().any(|link| begun.contains_key(link))
        };
        Trace {
            counts: begun.iter().map(|(link, &times)| (link.to_string(), times)).collect(),
            broken: broken.map(|(link, _)| link.to_string()).collect(),
            odd: (0..self.0.len()).filter(|&at| is_odd(&self.0[at])).collect(),
        }
    }

    /// Nothing is known of a function that `is_changed`.
    pub fn finish(self, held: &Held, is_changed: bool) -> Vec<Region> {
        let regions = self.0.into_iter().map(|it| Region {
            range: held.range(it.span),
            kind: match it.kind {
                _ if it.count > 0 => RegionKind::Ran,
                RegionKind::Never if is_changed => RegionKind::Aside,
                kind => kind,
            },
            links: letters(&it.links),
            count: it.count,
        });
        regions.collect()
    }
}

impl Draft {
    fn times(&self, counts: &EventCounts) -> u64 {
        self.events
            .iter()
            .filter_map(|it| counts.get(it))
            .fold(0, |sum, &it| sum.saturating_add(it))
    }
}

/// The graph knows only the `first` statement of dead code, which lasts until there is live code.
fn dead_run(text: &str, live: &[Draft], whole: Span, first: Span) -> Span {
    let bounds = live.iter().flat_map(|it| [it.span.start, it.span.end]);
    let end = bounds.filter(|&it| it >= first.end).fold(whole.end, usize::min);
    let rest =
        text[first.end..end].trim_end_matches(|it: char| it.is_whitespace() || "},".contains(it));
    Span { start: first.start, end: first.end + rest.len() }
}
