//! The criteria over the definitions and uses within one function.

pub mod du_paths;
mod live;
pub mod uses;
mod wording;

use super::budget::Limit;
use super::detail::Detail;
use super::{Coverage, Subject};
use crate::data::anomalies::{self, Anomaly};
use crate::data::{Access, Course, DefinitionId, FactId, Facts, Reaching, Types, Usage, UseId};
use cfgmark_flow::data::{Data, Predicate, VariableId};
use cfgmark_flow::{Event, LinkId, Table};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;

/// A definition, a use that it reaches, and for a p-use one outcome of its predicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pair {
    definition: DefinitionId,
    used: UseId,
    outcome: Option<Event>,
}

/// What these criteria share for one function.
pub struct Analysis {
    pub usage: Usage,
    facts: Facts,
    course: Course,
    /// The same without the links that need no test, if there are any.
    needed: Option<Course>,
    /// The facts that are of any use at the start of each link.
    wanted: Table<LinkId, FixedBitSet>,
    /// The link of each definition that was built, and its position among the visits there.
    definition_at: Table<DefinitionId, Vec<(LinkId, usize)>>,
    /// The positions of the uses and definitions of each variable on each link.
    visits_to: FxHashMap<(VariableId, LinkId), Vec<usize>>,
    pairs: OnceCell<Result<Vec<(super::Status, Pair)>, Limit>>,
}

impl Analysis {
    pub(super) fn new(subject: &Subject) -> Result<Analysis, Limit> {
        let (flow, reach) = (subject.flow, subject.reach);
        let (Some((data, body)), Some(declared)) = (&flow.data, subject.declared) else {
            return Err(Limit("cfgmark cannot read its signature"));
        };
        let usage = Usage::new(&Types::new(data, declared), *body);
        let facts = Facts::new(&usage, flow.graph.links.len())?;
        let course = Course::new(flow, reach, &usage, |_| true);
        let has_excuses = course.links.iter().any(|&it| reach.excuse(it).is_some());
        let needed =
            has_excuses.then(|| Course::new(flow, reach, &usage, |it| reach.excuse(it).is_none()));
        let wanted = Reaching { usage: &usage, facts: &facts, course: &course }.wanted();
        let mut definition_at = usage.definitions.with(Vec::new());
        let mut visits_to = FxHashMap::<_, Vec<usize>>::default();
        for (link, visits) in course.visits.iter() {
            for (position, visit) in visits.iter().enumerate() {
                let cell = match visit.access {
                    Access::Use(id) => usage.uses[id].cell,
                    Access::Define(id) => {
                        definition_at[id].push((link, position));
                        usage.definitions[id].cell
                    }
                    _ => continue,
                };
                visits_to.entry((usage.cells[cell].root, link)).or_default().push(position);
            }
        }
        let pairs = OnceCell::new();
        Ok(Analysis { usage, facts, course, needed, wanted, definition_at, visits_to, pairs })
    }

    /// Gives each use of `fact` on a link from its visit `first` on. Returns whether the fact
    /// outlasts the link, and how many visits were looked at.
    fn follow(
        &self,
        fact: FactId,
        (link, first): (LinkId, usize),
        mut each: impl FnMut(UseId),
    ) -> (bool, usize) {
        let (reaching, own) = (self.over(&self.course), self.facts.definition_of[fact]);
        let root = self.usage.cells[self.usage.definitions[own].cell].root;
        let all = self.visits_to.get(&(root, link)).map_or(&[][..], Vec::as_slice);
        let later = &all[all.partition_point(|&it| it < first)..];
        let end = later.iter().position(|&position| {
            let visit = self.course.visits[link][position];
            if let Access::Use(id) = visit.access
                && reaching.seen_by(id).binary_search(&fact).is_ok()
            {
                each(id);
            }
            visit.access == Access::Define(own)
                || reaching.ended(visit).binary_search(&fact).is_ok()
        });
        (end.is_none(), end.unwrap_or(later.len()))
    }

    pub fn anomalies(&self, subject: &Subject) -> Vec<Anomaly> {
        anomalies::find(subject.flow, subject.operations(), &self.usage, &self.facts)
    }

    fn over<'a>(&'a self, course: &'a Course) -> Reaching<'a> {
        Reaching { usage: &self.usage, facts: &self.facts, course }
    }

    /// The outcomes that a use is wanted with, or else one that stands for none.
    fn outcomes(&self, subject: &Subject, used: UseId) -> Vec<Option<Event>> {
        let all = match self.usage.uses[used].predicate {
            None => return vec![None],
            Some(Predicate::Condition(id)) => {
                [true, false].map(|it| Event::Condition(id, it)).to_vec()
            }
            Some(Predicate::Case(id)) => {
                subject.operations().cases[id].iter().map(|it| Event::Arm(it.0)).collect()
            }
        };
        all.into_iter().filter(|&it| subject.reach.allows(it)).map(Some).collect()
    }
}

impl Subject<'_> {
    /// Only for a subject that has an [`Analysis`].
    pub fn operations(&self) -> &Data {
        &self.flow.data.as_ref().expect("an analysis was made of them").0
    }
}

/// Runs a criterion, and adds the lines where it is blind.
fn measured(
    subject: &Subject,
    criterion: impl FnOnce(&Analysis) -> Result<Coverage, Limit>,
) -> Coverage {
    let coverage = subject.data().and_then(|analysis| {
        let mut lines: Vec<_> =
            analysis.usage.unseen.iter().map(|it| subject.source.line(it.start)).collect();
        lines.sort_unstable();
        lines.dedup();
        let detail = if lines.is_empty() { Detail::None } else { Detail::Unmeasured(lines) };
        Ok(Coverage { detail, ..criterion(analysis)? })
    });
    coverage.unwrap_or_else(Coverage::from)
}
