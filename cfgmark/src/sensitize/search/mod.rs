//! Looks for inputs. Every one is run, and kept only for what its own markers show.

mod climb;
mod mutate;
mod settle;
mod shrink;

pub use settle::{Harvest, contains};

use super::Clock;
use super::judge::{Judge, Path, keep_gains};
use super::trial::{Child, Fate, Run};
use anyhow::Result;
use cfgmark_symbolic::{Constant, Effort, Engine, Input, Plan, Seen};
use fixedbitset::FixedBitSet;
use mutate::Mutator;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::hash::BuildHasher;

const BATCH: usize = 64;
/// Paths wait to be judged until there are this many.
const MOST_UNJUDGED: usize = 256;
/// How many calls that broke off are remembered.
const MOST_BROKEN: usize = 200;
/// How many inputs wait for the solver.
const MOST_WAITING: usize = 2_000;
const FEATURES: usize = 1 << 19;

#[derive(Clone)]
pub struct Found {
    pub input: Input,
    pub run: Run,
}

pub struct Search<'a> {
    plan: &'a Plan,
    judge: &'a Judge<'a>,
    clock: &'a Clock,
    pub child: Child,
    mutator: Mutator,
    features: FixedBitSet,
    paths: FxHashSet<u64>,
    /// The inputs that showed something new, which others are made from.
    corpus: Vec<Input>,
    /// Those to negate the conditions of, by how little they promise and then by their size.
    waiting: BTreeMap<(u8, usize, Input), Seen>,
    sites: BTreeMap<usize, climb::Site>,
    unjudged: Vec<(Found, Path)>,
    /// Calls that returned, and that each add to the coverage.
    kept: Vec<(Found, Path)>,
    /// Calls that panicked, or that left a link half way in some other way.
    broken: Vec<(Found, Path)>,
    /// One for each place that panicked.
    panics: BTreeMap<(String, u32, String), Found>,
    /// How many inputs met each limit, and the first of them.
    stopped: BTreeMap<Fate, (u64, Input)>,
}

impl<'a> Search<'a> {
    pub fn new(
        plan: &'a Plan,
        judge: &'a Judge,
        clock: &'a Clock,
        child: Child,
        constants: [Vec<Constant>; 2],
    ) -> Search<'a> {
        let mutator = Mutator { rng: fastrand::Rng::with_seed(0), constants };
        let (paths, corpus, waiting, sites, unjudged, kept, broken, panics, stopped) =
            Default::default();
        let features = FixedBitSet::with_capacity(FEATURES);
        Search {
            plan,
            judge,
            clock,
            child,
            mutator,
            features,
            paths,
            corpus,
            waiting,
            sites,
            unjudged,
            kept,
            broken,
            panics,
            stopped,
        }
    }

    /// The calls that add to the coverage, and with `all` those that broke off too.
    pub fn paths(&mut self, all: bool) -> Vec<Path> {
        self.judge_new();
        self.kept.iter().chain(self.broken.iter().filter(|_| all)).map(|it| it.1.clone()).collect()
    }

    pub fn has_more_to_solve(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Directed testing, from the simplest input on.
    pub fn solve(&mut self, engine: &mut Engine, budget: Effort) -> Result<()> {
        let limit = engine.spent() + self.child.spent + budget;
        if self.child.runs == 0 {
            self.try_all(&[self.plan.arguments.simplest()], true)?;
        }
        while let Some(left) =
            limit.checked_sub(engine.spent() + self.child.spent).filter(|_| !self.clock.is_late())
        {
            let Some(((.., input), seen)) = self.waiting.pop_first() else { break };
            let neighbours = engine.neighbours(
                self.plan,
                &input,
                &seen,
                self.child.checks_overflow,
                left.min(budget / 4),
            );
            self.try_all(&neighbours, true)?;
        }
        Ok(())
    }

    /// Search that the markers and the compared values guide.
    pub fn explore(&mut self, budget: Effort) -> Result<()> {
        let (limit, whole) = (self.child.spent + budget, &self.plan.arguments);
        self.climb(budget / 3)?;
        while self.child.spent < limit && !self.clock.is_late() {
            let inputs = Vec::from_iter((0..BATCH).map(|_| {
                let rng = &mut self.mutator.rng;
                if self.corpus.is_empty() || rng.u8(..12) == 0 {
                    return self.mutator.any(whole);
                }
                // The latest have got furthest.
                let [start, other] = [0; 2].map(|_| {
                    &self.corpus[rng.usize(..self.corpus.len()).max(rng.usize(..self.corpus.len()))]
                });
                let changes = 1 << rng.u32(..3).min(rng.u32(..3));
                (0..changes).fold(start.clone(), |it, _| self.mutator.change(whole, &it, other))
            }));
            self.try_some(&inputs)?;
        }
        Ok(())
    }

    /// Inputs at random with nothing to guide them, to measure the rest against.
    pub fn guess(&mut self) -> Result<()> {
        for _ in (0..8).take_while(|_| !self.clock.is_late()) {
            let inputs =
                Vec::from_iter((0..BATCH).map(|_| self.mutator.uniform(&self.plan.arguments)));
            self.try_some(&inputs)?;
        }
        Ok(())
    }

    fn try_all(&mut self, mut inputs: &[Input], are_solved: bool) -> Result<()> {
        while !inputs.is_empty() && !self.clock.is_late() {
            let runs = self.child.run(inputs)?;
            inputs.iter().zip(&runs).for_each(|(input, run)| self.note(input, run, are_solved));
            inputs = &inputs[runs.len()..];
        }
        Ok(())
    }

    fn try_some(&mut self, inputs: &[Input]) -> Result<Vec<Run>> {
        let runs = self.child.run(inputs)?;
        inputs.iter().zip(&runs).for_each(|(input, run)| self.note(input, run, false));
        Ok(runs)
    }

    fn note(&mut self, input: &Input, run: &Run, is_solved: bool) {
        if run.fate.words().is_some() {
            self.stopped.entry(run.fate).or_insert_with(|| (0, input.clone())).0 += 1;
            return;
        }
        let features = run.reply.features.iter().map(|&it| it as usize % FEATURES);
        let is_novel = features.filter(|&it| !self.features.put(it)).count() > 0;
        self.corpus.extend(is_novel.then(|| input.clone()));
        let Some(ending) = run.ending() else { return };
        self.note_comparisons(input, run);
        let found = || Found { input: input.clone(), run: run.clone() };
        if run.fate == Fate::Panicked {
            self.panics.entry(settle::panic_key(run)).or_insert_with(found);
        }
        let is_new_path =
            self.paths.insert(rustc_hash::FxBuildHasher.hash_one((&run.reply.probes, ending)));
        if is_solved || is_novel {
            let promise = u8::from(!is_novel) + u8::from(!is_new_path);
            self.waiting.insert((promise, parts(input), input.clone()), run.seen.clone());
            if self.waiting.len() > MOST_WAITING {
                self.waiting.pop_last();
            }
        }
        if is_new_path {
            self.unjudged.push((found(), self.judge.path(&run.seen.probes, ending)));
            if self.unjudged.len() >= MOST_UNJUDGED {
                self.judge_new();
            }
        }
    }

    fn judge_new(&mut self) {
        let (judge, mut new) = (self.judge, std::mem::take(&mut self.unjudged));
        new.sort_by_cached_key(|it| parts(&it.0.input));
        let paths =
            Vec::from_iter(self.kept.iter().chain(&self.broken).chain(&new).map(|it| it.1.clone()));
        self.child.spent += paths.iter().map(|it| it.len() as u64).sum::<u64>() / 2;
        let score = |chosen: &[usize]| judge.progress(chosen.iter().map(|&it| &paths[it]));
        let (first_broken, first_new) = (self.kept.len(), self.kept.len() + self.broken.len());
        let (returned, panicked): (Vec<_>, Vec<_>) = (first_new..paths.len())
            .partition(|&it| new[it - first_new].0.run.fate == Fate::Returned);

        let mut chosen = Vec::from_iter(0..first_broken);
        keep_gains(&mut chosen, &returned, &score);
        self.kept.extend(chosen[first_broken..].iter().map(|&it| new[it - first_new].clone()));
        let known = chosen.len() + self.broken.len();
        chosen.extend(first_broken..first_new);
        keep_gains(&mut chosen, &panicked, &score);
        // One that adds nothing may still be the only call to begin every link of a path.
        let is_kept = |at: &usize| {
            chosen[known..].contains(at)
                || (self.broken.len() < MOST_BROKEN && judge.criterion.has_paths)
        };
        let broken = Vec::from_iter(
            panicked.into_iter().filter(is_kept).map(|it| new[it - first_new].clone()),
        );
        self.broken.extend(broken);
    }
}

fn parts(input: &Input) -> usize {
    1 + input.parts().iter().map(parts).sum::<usize>()
}
