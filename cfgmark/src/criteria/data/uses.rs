//! `all-defs`, `all-uses` and the criteria between them.

use super::live::{self, Follow};
use super::{Analysis, Pair, measured};
use crate::criteria::budget::Limit;
use crate::criteria::{Coverage, Status, Subject};
use crate::data::{Course, MOST_PAIRS, TOO_LARGE};
use cfgmark_flow::{Id, LinkId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::LazyCell;
use std::collections::VecDeque;

/// What a criterion asks for of each definition.
#[derive(Clone, Copy)]
struct Demand {
    /// Whether it wants every c-use, and every p-use.
    every: [bool; 2],
    /// One that has no such use must still reach some other.
    some: bool,
}

pub fn all_defs(subject: &Subject) -> Coverage {
    measure(subject, Demand { every: [false, false], some: true })
}

pub fn all_c_uses(subject: &Subject) -> Coverage {
    measure(subject, Demand { every: [true, false], some: false })
}

pub fn all_p_uses(subject: &Subject) -> Coverage {
    measure(subject, Demand { every: [false, true], some: false })
}

pub fn all_uses(subject: &Subject) -> Coverage {
    measure(subject, Demand { every: [true, true], some: false })
}

pub fn all_c_some_p(subject: &Subject) -> Coverage {
    measure(subject, Demand { every: [true, false], some: true })
}

pub fn all_p_some_c(subject: &Subject) -> Coverage {
    measure(subject, Demand { every: [false, true], some: true })
}

fn measure(subject: &Subject, demand: Demand) -> Coverage {
    measured(subject, |analysis| {
        let all =
            analysis.pairs.get_or_init(|| pairs(subject, analysis)).as_ref().map_err(|it| *it)?;
        let mut obligations = Vec::new();
        for own in all.chunk_by(|a, b| a.1.definition == b.1.definition) {
            let known = obligations.len();
            let wanted = own.iter().filter(|it| demand.every[usize::from(it.1.outcome.is_some())]);
            obligations.extend(wanted.map(|(status, pair)| (status.clone(), (*pair, false))));
            let is_asked =
                obligations[known..].iter().any(|it| !matches!(it.0, Status::Justified(_)));
            let rank = |it: &&(Status, Pair)| (it.0 != Status::Covered, it.0 != Status::Missing);
            let best = own.iter().min_by_key(rank).filter(|it| {
                demand.some
                    && !is_asked
                    && (obligations.len() == known || !matches!(it.0, Status::Justified(_)))
            });
            obligations.extend(best.map(|(status, pair)| (status.clone(), (*pair, true))));
        }
        // A pair whose two ends have both run is what other criteria cannot show.
        obligations.sort_by_cached_key(|(_, (pair, _))| !analysis.has_run(subject, *pair));
        Ok(subject.tally_with(obligations, |status, (pair, is_any)| {
            let course = analysis.needed.as_ref().filter(|_| status == Status::Missing);
            let path = clear_path(analysis, course.unwrap_or(&analysis.course), pair);
            analysis.obligation(subject, status, pair, path, is_any)
        }))
    })
}

fn pairs(subject: &Subject, analysis: &Analysis) -> Result<Vec<(Status, Pair)>, Limit> {
    let possible = analysis.over(&analysis.course).pairs()?;
    let needed = analysis.needed.as_ref().map(|it| analysis.over(it).pairs()).transpose()?;
    let seen: FxHashSet<Pair> =
        live::find(subject, analysis, Follow::Pairs)?.pairs.into_iter().map(|it| it.0).collect();
    let mut pairs = Vec::new();
    for (definition, used) in possible {
        let is_needed =
            needed.as_ref().is_none_or(|it| it.binary_search(&(definition, used)).is_ok());
        let on_the_way = LazyCell::new(|| {
            let path =
                clear_path(analysis, &analysis.course, Pair { definition, used, outcome: None });
            path.iter().find_map(|&it| subject.reach.excuse(it))
        });
        for outcome in analysis.outcomes(subject, used) {
            let pair = Pair { definition, used, outcome };
            let is_covered = seen.contains(&pair);
            let excuse = outcome.and_then(|it| subject.reach.excuse_for(it));
            let excuse = excuse.or_else(|| (!is_needed && !is_covered).then(|| *on_the_way)?);
            pairs.push((Status::new(is_covered, excuse), pair));
        }
        if pairs.len() > MOST_PAIRS {
            return Err(TOO_LARGE);
        }
    }
    Ok(pairs)
}

/// A shortest run of links from the definition to the use, on which nothing overwrites it.
fn clear_path(analysis: &Analysis, course: &Course, pair: Pair) -> Vec<LinkId> {
    let reaching = analysis.over(course);
    let facts = reaching.seen_by(pair.used);
    let fact =
        facts[facts.partition_point(|&it| analysis.facts.definition_of[it] < pair.definition)];
    // Each step is a link, the first visit on it that counts, and the step before.
    let mut steps: Vec<(LinkId, usize, Option<usize>)> = Vec::new();
    let starts = analysis.definition_at[pair.definition].iter();
    let starts = starts.filter(|it| course.links.binary_search(&it.0).is_ok());
    steps.extend(starts.map(|it| (it.0, it.1 + 1, None)));
    let (mut open, mut entered) = (VecDeque::from_iter(0..steps.len()), FxHashMap::default());
    while let Some(step) = open.pop_front() {
        let ((link, first, _), mut is_there) = (steps[step], false);
        let (lasts, _) = analysis.follow(fact, (link, first), |it| is_there |= it == pair.used);
        if is_there {
            let back = std::iter::successors(Some(step), |&it| steps[it].2);
            let mut path: Vec<_> = back.map(|it| steps[it].0).collect();
            path.reverse();
            return path;
        }
        let is_wanted = |it: &&LinkId| lasts && analysis.wanted[**it].contains(fact.index());
        for &next in course.next[link].iter().filter(is_wanted) {
            entered.entry(next).or_insert_with(|| {
                open.push_back(steps.len());
                steps.push((next, 0, Some(step)));
            });
        }
    }
    Vec::new()
}
