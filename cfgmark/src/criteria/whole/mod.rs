//! `path` and `boundary-interior`: every path from the entry has been taken, up to a bound.
//!
//! The paths are numbered, so they are counted with no list, and a call gives its path's number.

mod unrolled;

use super::budget::{Budget, Limit};
use super::detail::Detail;
use super::path_text::PathText;
use super::{Coverage, Status, Subject, Total};
use cfgmark_flow::{Event, LinkId};
use std::collections::BTreeSet;
use unrolled::{AtBackLink, Numbering, StopId, Unrolled};

/// The work allowed for one function's calls, in different beginnings of paths.
const TRAIL_STEPS: usize = 20_000_000;
/// How many links may be looked at to list the paths of one status.
const LISTING_STEPS: usize = 500_000;

/// How far a call has come along the numbered paths. `stop` is nothing once it is on a last link.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Trail {
    stop: Option<StopId>,
    number: u128,
}

pub fn path(subject: &Subject) -> Coverage {
    measure(subject, AtBackLink::Lap(subject.settings.laps)).unwrap_or_else(Coverage::from)
}

pub fn boundary_interior(subject: &Subject) -> Coverage {
    measure(subject, AtBackLink::End).unwrap_or_else(Coverage::from)
}

fn measure(subject: &Subject, at_back_link: AtBackLink) -> Result<Coverage, Limit> {
    let (built, reach) = (subject.built, subject.reach);
    let unrolled = Unrolled::new(built, at_back_link)?;
    let is_needed = |link: LinkId| reach.excuse(link).is_none();
    let (all, needed) = (unrolled.number(&|_| true), unrolled.number(&is_needed));
    let taken = taken(subject, &all, unrolled.start())?;
    let ran_anyway = match all.total() == needed.total() {
        true => 0,
        false => {
            taken.iter().filter(|&&number| !all.path(number).into_iter().all(is_needed)).count()
        }
    };
    let total = needed.total() + ran_anyway as u128;
    let mut coverage = Coverage {
        covered: taken.len() as u128,
        total: Total::Exact(total),
        excused: all.total() - total,
        ..Coverage::default()
    };
    if let (AtBackLink::Lap(laps), true) = (at_back_link, unrolled.goes_back) {
        coverage.detail = Detail::Laps(laps);
    }

    let (text, most) = (PathText { subject, built }, subject.list_at_most);
    let is_new = |path: &Vec<LinkId>| all.number_of(path).is_some_and(|it| !taken.contains(&it));
    let missing = first_paths(&needed, 0..needed.total(), taken.len()).filter(is_new);
    // Justified paths may be few among very many, so only the first paths are looked through.
    let looked_at = if coverage.excused > 0 { all.total().min(most as u128 * 16) } else { 0 };
    let excused = first_paths(&all, 0..looked_at, 0)
        .filter(|it| is_new(it) && !it.iter().copied().all(is_needed));
    for path in missing.take(most).chain(excused.take(most)) {
        coverage.listed.push(text.obligation(subject.status(false, &path), path, 0));
    }
    let covered = first_paths(&all, taken.iter().copied().take(subject.covered_at_most()), 0);
    coverage.listed.extend(covered.map(|path| text.obligation(Status::Covered, path, 0)));
    Ok(coverage)
}

/// With many laps allowed, even the first paths are too long to list them all. `spare` more are
/// given, for a caller that will pass over that many.
fn first_paths(
    numbering: &Numbering,
    numbers: impl Iterator<Item = u128>,
    spare: usize,
) -> impl Iterator<Item = Vec<LinkId>> {
    let mut spent = 0;
    let paths = numbers.map(|number| numbering.path(number)).enumerate();
    paths.map_while(move |(at, path)| {
        let has_room = spent < LISTING_STEPS;
        spent += if at < spare { 0 } else { path.len() };
        has_room.then_some(path)
    })
}

fn taken(subject: &Subject, numbering: &Numbering, start: StopId) -> Result<BTreeSet<u128>, Limit> {
    let mut budget = Budget::new(TRAIL_STEPS, "its calls took too many different paths to count");
    let mut taken = BTreeSet::new();
    subject.calls.walk(Some(Trail { stop: Some(start), number: 0 }), |state, event, _| {
        *state = state.and_then(|trail| match (event, trail.stop) {
            (Event::Begin(link), stop) => {
                let (way, more) =
                    numbering.step(stop?, link).filter(|_| budget.spend(1).is_ok())?;
                Some(Trail { stop: way.next, number: trail.number + more })
            }
            (Event::End(_), None) => {
                taken.insert(trail.number);
                None
            }
            (Event::Broke | Event::Skipped, _) => None,
            _ => Some(trail),
        });
    });
    budget.check().map(|()| taken)
}
