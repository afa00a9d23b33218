//! Picks the records that still count: each test's newest, unless its code has changed.

use super::freshness::{Age, Freshness};
use super::session::{Loss, Part, Session, Snapshot};
use super::store::Stored;
use crate::calls::OwnerId;
use crate::harness::Outcome;
use crate::project::{Project, Suite};
use cfgmark_flow::Id;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

#[derive(Default)]
pub struct Choice {
    /// They all traced the same functions.
    pub sessions: Vec<Chosen>,
    /// How many tests of the newest sessions can no longer be found in the source.
    pub forgotten: usize,
    /// The files that have been edited since each suite last ran.
    pub edited: Vec<(Suite, String)>,
    /// The archives that hold the newest record of some test, or the newest build of some suite.
    pub still_wanted: HashSet<PathBuf>,
}

pub struct Chosen {
    pub session: Session,
    pub suite: Suite,
    /// One for each of the session's tests.
    pub fates: Vec<Fate>,
    pub strays_count: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// What the session says of the test holds.
    Kept,
    /// The test has been edited since it ran.
    Outdated,
    Dropped,
}

pub fn choose(project: &Project, mut stored: Vec<Stored>) -> Choice {
    // Runs of the two kinds trace different functions, so their figures cannot be added up.
    let arrival = |it: &Stored| it.merged.unwrap_or(it.session.started);
    let tracing = stored.iter().max_by_key(|it| arrival(it)).map(|it| it.session.tracing);
    let mut choice = Choice::default();
    choice.still_wanted.extend(
        stored.extract_if(.., |it| Some(it.session.tracing) != tracing).filter_map(|it| it.path),
    );
    stored.sort_by_key(|it| (it.merged.is_some(), Reverse(it.session.started)));

    let freshness = Freshness::new(project);
    // When each test's newest session here started, and the sessions from elsewhere that ran it.
    let mut newest = HashMap::<(Suite, String), SystemTime>::new();
    let mut merged_in = HashSet::new();
    // When each suite's first session in this order started, and the tests that it would run.
    let mut leaders = HashMap::<Suite, (SystemTime, HashSet<String>)>::new();
    for Stored { session, path, merged } in stored {
        let Some(suite) = Suite::find(&project.workspace, &session.suite) else { continue };
        let leads = !leaders.contains_key(&suite);
        let (led_at, live) = leaders.entry(suite).or_insert_with(|| {
            let live = session.tests.iter().filter(|test| test.outcome != Outcome::Ignored);
            (session.started, live.map(|test| test.name.clone()).collect())
        });
        // A newer build may lack a test, or ignore it, only because it had other flags.
        let is_switched_off = |name: &str| {
            *led_at > session.started
                && !live.contains(name)
                && freshness.may_be_switched_off(&session, suite, name)
        };
        let fates = session.tests.iter().map(|test| {
            let key = (suite, test.name.clone());
            let is_replaced = match (merged, newest.get(&key)) {
                _ if test.part == Part::Listed => false,
                (None, known) => known.is_some(),
                (Some(merged), Some(&known)) if known > merged || known == session.started => true,
                // Other machines may have run it with other features, so each one's record counts.
                (Some(_), _) => !merged_in.insert((key.clone(), session.started)),
            };
            if merged.is_none() && test.part != Part::Listed {
                newest.entry(key).or_insert(session.started);
            }
            match freshness.age(&session, suite, test) {
                _ if is_replaced || (test.part == Part::Listed && !leads && merged.is_none()) => {
                    Fate::Dropped
                }
                _ if is_switched_off(&test.name) => Fate::Dropped,
                Age::Gone => {
                    choice.forgotten += usize::from(leads && test.part == Part::Ran);
                    Fate::Dropped
                }
                Age::Edited if test.part == Part::Ran => Fate::Outdated,
                Age::Same | Age::Edited => Fate::Kept,
            }
        });
        let fates: Vec<Fate> = fates.collect();
        let mut ran =
            session.tests.iter().zip(&fates).filter(|(test, _)| test.part != Part::Listed);
        let is_news =
            merged.is_some() && merged_in.insert(((suite, String::new()), session.started));
        if !leads && !is_news && ran.clone().all(|(_, fate)| *fate == Fate::Dropped) {
            continue;
        }
        // A stray call may be from any test of the session, a deleted one included.
        let strays_count = ran.all(|(_, fate)| *fate == Fate::Kept)
            && (session.knows_its_tests || freshness.is_untouched(&session, suite));
        choice.still_wanted.extend(path);
        let edited = freshness.edited(&session, suite).filter(|_| leads && session.tests_run() > 0);
        choice.edited.extend(edited.map(|file| (suite, file.text.name.clone())));
        choice.sessions.push(Chosen { session, suite, fates, strays_count });
    }
    choice
}

impl Choice {
    /// The sessions with only what counts left in them, as records of the source as it is now.
    pub fn into_export(self, project: &Project) -> Vec<Session> {
        let mut snapshot = Snapshot::of(project);
        for known in self.sessions.iter().filter_map(|it| it.session.snapshot.as_ref()) {
            snapshot.refused.extend(known.refused.clone());
        }
        let snapshot = Some(Arc::new(snapshot));
        let sessions =
            self.sessions.into_iter().map(|Chosen { mut session, fates, strays_count, .. }| {
                let kept: Vec<bool> =
                    fates.iter().map(|fate| *fate == Fate::Kept).chain([true]).collect();
                let positions = kept.iter().scan(0, |next, &is_kept| {
                    *next += usize::from(is_kept);
                    Some(is_kept.then(|| OwnerId::new(*next - 1)))
                });
                let positions: Vec<Option<OwnerId>> = positions.collect();
                let stray = session.stray();
                let has_strays =
                    session.trees.values().any(|tree| !tree.calls_of(stray).is_empty());
                // Its tests may have made the stray calls that are about to go.
                session.lose(if has_strays && !strays_count { Loss::Some } else { Loss::None });
                session.renumber(|owner| {
                    positions[owner.index()].filter(|_| strays_count || owner != stray)
                });
                let mut kept = kept.into_iter();
                session.tests.retain(|_| kept.next() == Some(true));
                Session { snapshot: snapshot.clone(), knows_its_tests: true, ..session }
            });
        sessions.collect()
    }
}
