//! One function as a criterion sees it, with what several criteria would each work out.

use super::Limit;
use super::data::Analysis;
use super::logic::{self, Evaluations};
use super::loops::LapRange;
use super::loops::laps::{self, Laps};
use super::{Coverage, Obligation, Reach, Status, Subgraph, Total};
use crate::calls::{Calls, OwnerId};
use crate::data::Declared;
use crate::diagnostic::Text;
use crate::followed::Followed;
use crate::intent::Goal;
use crate::project::FunctionId;
use crate::steps::Steps;
use crate::words::Words;
use cfgmark_flow::{Event, Flow, LinkId, LoopId, MarkId, Source, Span, Table};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::sync::Arc;

/// How many laps of a loop a path may have for `path`, unless the user says.
pub const DEFAULT_LAPS: u32 = 2;

/// The name of the test that each owner is, if it is one.
pub type TestNames<'a> = Table<OwnerId, Option<&'a str>>;

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub text: &'a Arc<Text>,
    pub source: &'a Source,
    /// The function's name, for obligations that have no other place.
    pub head: Span,
    pub flow: &'a Flow,
    pub reach: &'a Reach,
    /// The links that the recorded builds have.
    pub built: &'a Subgraph<'a>,
    pub steps: &'a Steps<'a>,
    pub settings: &'a Settings,
    pub calls: &'a Calls<'a>,
    /// The marks that those calls left in patterns.
    pub marks: &'a [MarkId],
    pub tests: &'a TestNames<'a>,
    /// There if the project has data.
    pub declared: Option<&'a Declared<'a>>,
    /// What a deeper run showed, if one was made, and which function of it this is.
    pub followed: Option<(&'a Followed<'a>, FunctionId)>,
    pub shared: &'a Shared,
    /// How many obligations of each status to list. Totals are exact whatever this is.
    pub list_at_most: usize,
    pub lists_covered: bool,
}

/// What the user has said of one function.
pub struct Settings {
    pub laps: u32,
    pub ranges: Vec<(LoopId, LapRange)>,
    pub specified: Vec<(Words, Goal)>,
}

/// Each of these is worked out when a criterion first asks for it.
#[derive(Default)]
pub struct Shared {
    counts: OnceCell<FxHashMap<Event, u64>>,
    evaluations: OnceCell<Evaluations>,
    laps: OnceCell<Laps>,
    data: OnceCell<Result<Analysis, Limit>>,
    takers: OnceCell<Table<LinkId, Option<OwnerId>>>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { laps: DEFAULT_LAPS, ranges: Vec::new(), specified: Vec::new() }
    }
}

impl<'a> Subject<'a> {
    /// How many times the calls passed `event`.
    pub fn times(&self, event: Event) -> u64 {
        self.shared
            .counts
            .get_or_init(|| self.calls.event_counts())
            .get(&event)
            .copied()
            .unwrap_or(0)
    }

    pub fn saw(&self, event: Event) -> bool {
        self.times(event) > 0
    }

    pub fn test_name(&self, owner: OwnerId) -> Option<&'a str> {
        self.tests[owner]
    }

    pub(super) fn evaluations(&self) -> &'a Evaluations {
        self.shared.evaluations.get_or_init(|| logic::find_evaluations(self))
    }

    pub(super) fn laps(&self) -> &'a Laps {
        self.shared.laps.get_or_init(|| laps::find(self.flow, self.calls))
    }

    pub fn data(&self) -> Result<&'a Analysis, Limit> {
        self.shared.data.get_or_init(|| Analysis::new(self)).as_ref().map_err(|limit| *limit)
    }

    pub(super) fn with_followed(
        &self,
        measure: impl FnOnce(&Followed, FunctionId) -> Coverage,
    ) -> Coverage {
        match self.followed {
            _ if self.flow.data.is_none() => Limit("cfgmark cannot read its signature").into(),
            Some((followed, id)) if !followed.refused.contains(&id) => {
                if self.calls.list().is_empty() || followed.called.binary_search(&id).is_ok() {
                    return measure(followed, id);
                }
                Limit("only doctests, ignored tests or a build with other features called it")
                    .into()
            }
            _ => Limit("the deeper run could not trace it").into(),
        }
    }

    /// An owner that began each link.
    pub(super) fn takers(&self) -> &'a Table<LinkId, Option<OwnerId>> {
        self.shared.takers.get_or_init(|| {
            let mut takers = self.flow.graph.links.with(None);
            self.calls.walk((), |(), event, owner| {
                if let Event::Begin(link) = event {
                    takers[link].get_or_insert(owner);
                }
            });
            takers
        })
    }

    pub fn covered_at_most(&self) -> usize {
        if self.lists_covered { self.list_at_most } else { 0 }
    }

    /// The status of an obligation that lies on `links`.
    pub fn status(&self, covered: bool, links: &[LinkId]) -> Status {
        Status::new(covered, links.iter().find_map(|&link| self.reach.excuse(link)))
    }

    /// A run of links that passes `stops` in order, by the shortest ways between them.
    pub fn connect(&self, stops: &[LinkId]) -> Vec<LinkId> {
        let (links, mut run) = (&self.flow.graph.links, Vec::<LinkId>::new());
        for &stop in stops {
            if let Some(at) =
                run.last().map(|&last| links[last].to).filter(|&at| at != links[stop].from)
            {
                let routes = self.built.routes_to(links[stop].from);
                if routes.length(at).is_none() {
                    break;
                }
                run.extend(routes.links(at));
            }
            run.push(stop);
        }
        run
    }

    /// Counts obligations that are few enough to go through one by one. `describe` is called only
    /// for those that get listed.
    pub fn tally_with<T>(
        &self,
        obligations: impl IntoIterator<Item = (Status, T)>,
        describe: impl Fn(Status, T) -> Obligation,
    ) -> Coverage {
        let mut counts = [0_u128; 3];
        let mut listed = Vec::new();
        for (status, item) in obligations {
            let (count, most) = match status {
                Status::Covered => (&mut counts[0], self.covered_at_most()),
                Status::Missing => (&mut counts[1], self.list_at_most),
                Status::Justified(_) | Status::Infeasible(_) => (&mut counts[2], self.list_at_most),
            };
            *count += 1;
            if *count <= most as u128 {
                listed.push(describe(status, item));
            }
        }
        let [covered, missing, excused] = counts;
        Coverage {
            covered,
            total: Total::Exact(covered + missing),
            excused,
            listed,
            ..Coverage::default()
        }
    }

    pub fn tally<T>(
        &self,
        obligations: impl IntoIterator<Item = (Status, T)>,
        describe: impl Fn(T) -> (Span, Words, Vec<LinkId>),
    ) -> Coverage {
        self.tally_with(obligations, |status, item| {
            let (span, words, links) = describe(item);
            Obligation::new(status, span, words, links)
        })
    }

    /// One obligation for each event, which is met when a call passes it.
    pub fn tally_events(
        &self,
        events: impl Iterator<Item = Event>,
        describe: impl Fn(Event) -> (Span, Words),
    ) -> Coverage {
        let statuses = events.map(|it| (Status::new(self.saw(it), self.reach.excuse_for(it)), it));
        self.tally(statuses, |event| {
            let (span, words) = describe(event);
            let links = self.reach.links_of(event).iter().copied();
            (
                span,
                words,
                links.min_by_key(|&link| self.reach.excuse(link).is_some()).into_iter().collect(),
            )
        })
    }
}
