//! Keeps the fewest and smallest inputs that do the job, and runs each again on its own.

use super::shrink::{shrink, weight};
use super::{Found, Search};
use crate::sensitize::judge::Path;
use crate::sensitize::trial::{Fate, Run};
use anyhow::Result;
use cfgmark_flow::LinkId;
use cfgmark_runtime::trial_format::Shown;
use cfgmark_symbolic::{Effort, Input};
use rustc_hash::FxHashMap;

/// How many places that panic are reported.
const MOST_PANICS: usize = 20;
/// What each input may take to shrink, however many there are.
const LEAST_EFFORT: Effort = 200;

pub struct Harvest {
    /// Each adds to the coverage.
    pub covering: Vec<(Found, Path)>,
    /// Each begins every link of a missing path, and then panics.
    pub breaking: Vec<(Found, Vec<LinkId>)>,
    pub panics: Vec<Found>,
    pub stopped: Vec<(Fate, u64, Input)>,
    pub runs: u64,
}

/// Messages hold the values that went wrong, so only their first words tell two panics apart.
pub fn panic_key(run: &Run) -> (String, u32, String) {
    let words =
        run.reply.message.split(|it: char| it.is_ascii_digit() || ":\"'`".contains(it)).next();
    let kind = words.filter(|it| it.starts_with("attempt to ")).unwrap_or_default();
    (run.reply.place.0.clone(), run.reply.place.1, kind.to_owned())
}

impl Search<'_> {
    pub fn settle(mut self, budget: Effort) -> Result<Harvest> {
        self.judge_new();
        let (judge, whole, runs) = (self.judge, &self.plan.arguments, self.child.runs);
        let mut covering = [std::mem::take(&mut self.kept), self.broken.clone()].concat();
        covering.sort_by_cached_key(|it| (it.0.run.fate, weight(whole, &it.0.input)));
        let mut fewer = Vec::new();
        crate::sensitize::judge::keep_gains(&mut fewer, &covering, &|some| {
            judge.progress(some.iter().map(|it| &it.1))
        });
        let mut covering = fewer;
        self.drop_needless(&mut covering);
        let each = (budget / (covering.len() + self.panics.len().min(MOST_PANICS) + 1) as u64)
            .max(LEAST_EFFORT);

        let goal = judge.covered(covering.iter().map(|it| &it.1));
        for at in 0..covering.len() {
            let (mut found, mut verdicts) = (covering[at].0.clone(), FxHashMap::default());
            verdicts.insert(found.run.reply.probes.clone(), true);
            let mut serves = |run: &Run| {
                *verdicts.entry(run.reply.probes.clone()).or_insert_with(|| {
                    let others =
                        covering.iter().enumerate().filter(|it| it.0 != at).map(|it| &it.1.1);
                    let own = run.ending().map(|it| judge.path(&run.seen.probes, it));
                    judge.covered(others.chain(&own)) >= goal
                })
            };
            shrink(&mut self.child, whole, &mut found, each, &mut serves)?;
            covering[at].1 = found
                .run
                .ending()
                .map_or_else(Path::default, |it| judge.path(&found.run.seen.probes, it));
            covering[at].0 = found;
        }
        let mut covering = self.confirmed(covering.into_iter().map(|it| it.0))?;
        self.drop_needless(&mut covering);

        let mut breaking = Vec::new();
        let broken =
            Vec::from_iter(self.broken.iter().map(|it| (it.0.clone(), judge.links(&it.1).0)));
        for missing in judge
            .missing(covering.iter().map(|it| &it.1))
            .iter()
            .filter(|_| judge.criterion.has_paths)
        {
            let Some((mut found, _)) =
                broken.iter().find(|it| contains(&it.1, &missing.links)).cloned()
            else {
                continue;
            };
            let probes = found.run.reply.probes.clone();
            shrink(&mut self.child, whole, &mut found, each, &mut |run| {
                run.reply.probes == probes
            })?;
            breaking.extend(
                self.confirmed([found])?.into_iter().map(|it| (it.0, judge.links(&it.1).0)),
            );
        }

        let mut panics = Vec::new();
        for (key, mut found) in std::mem::take(&mut self.panics).into_iter().take(MOST_PANICS) {
            shrink(&mut self.child, whole, &mut found, each, &mut |run| panic_key(run) == key)?;
            panics.extend(
                self.confirmed([found])?
                    .into_iter()
                    .map(|it| it.0)
                    .filter(|it| it.run.fate == Fate::Panicked),
            );
        }
        let stopped =
            self.stopped.into_iter().map(|(fate, (count, input))| (fate, count, input)).collect();
        Ok(Harvest { covering, breaking, panics, stopped, runs })
    }

    /// The last go first, so those that panic stay only if no other will do.
    fn drop_needless(&self, all: &mut Vec<(Found, Path)>) {
        let goal = self.judge.covered(all.iter().map(|it| &it.1));
        // Only where an obligation is a path does each input stand alone, and then there are many.
        for at in (0..all.len()).rev().filter(|_| self.judge.criterion.name != "path") {
            let others = all.iter().enumerate().filter(|it| it.0 != at).map(|it| &it.1.1);
            if self.judge.covered(others) >= goal {
                all.remove(at);
            }
        }
    }

    /// Earlier calls may have left state behind, so each runs in a process of its own, and twice.
    /// One that goes two ways is dropped, and a value that differs is not shown.
    fn confirmed(&mut self, all: impl IntoIterator<Item = Found>) -> Result<Vec<(Found, Path)>> {
        let mut confirmed = Vec::new();
        for Found { input, .. } in all {
            let (mut run, again) = (self.child.run_afresh(&input)?, self.child.run_afresh(&input)?);
            for (at, shown) in run.reply.shown.iter_mut().enumerate() {
                if again.reply.shown.get(at) != Some(shown) {
                    *shown = Shown::Nothing;
                }
            }
            if let Some(ending) = run
                .ending()
                .filter(|_| (run.fate, &run.reply.probes) == (again.fate, &again.reply.probes))
            {
                let path = self.judge.path(&run.seen.probes, ending);
                confirmed.push((Found { input, run }, path));
            }
        }
        Ok(confirmed)
    }
}

impl Harvest {
    pub fn breaking_on(&self, links: &[LinkId]) -> Option<usize> {
        self.breaking.iter().position(|it| contains(&it.1, links))
    }
}

pub fn contains(path: &[LinkId], run: &[LinkId]) -> bool {
    !run.is_empty() && path.windows(run.len()).any(|it| it == run)
}
