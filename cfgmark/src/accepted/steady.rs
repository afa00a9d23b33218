//! Tells the paths that a test will take again from those that chance or other tests decide.

use super::observe::{LeftOut, Observation, differences};
use super::{Course, Paths, Shape, TestKey};
use crate::project::Suite;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// What a test does only when no other has done it before, such as filling a cache.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Chore {
    suite: Suite,
    /// For each function that it bears on, how many more calls it makes and steps it takes.
    extra: BTreeMap<Arc<Shape>, Tally>,
}

/// Calls are counted under `None`, and steps under their positions. No count is zero.
type Tally = BTreeMap<Option<usize>, u64>;

impl Observation {
    /// Keeps what `others` agree with. In `alone`, each test had a process to itself.
    ///
    /// A test that differs between runs is left out whole. One that only differs alone shares some
    /// state with other tests, and loses just the functions where that shows.
    #[must_use]
    pub fn steady(mut self, others: &[Observation], alone: &Observation) -> Observation {
        let mut chores = BTreeSet::new();
        for (test, seen) in &mut self.tests {
            let (Ok(paths), Ok(by_itself)) = (&seen.paths, alone.paths(test)) else { continue };
            let is_steady = |shape: &&Arc<Shape>| {
                others
                    .iter()
                    .all(|run| run.paths(test).is_ok_and(|it| it.get(*shape) == paths.get(*shape)))
            };
            seen.shared = differences(paths, by_itself).filter(is_steady).cloned().collect();
            let extra =
                seen.shared.iter().map(|it| (it.clone(), excess(by_itself.get(it), paths.get(it))));
            let chore = Chore { suite: seen.suite, extra: extra.collect() };
            chores.extend(chore.extra.values().any(|it| !it.is_empty()).then_some(chore));
        }
        for (test, seen) in &mut self.tests {
            let Ok(paths) = &mut seen.paths else { continue };
            // The test that comes first does the chore in every run, until another is put before it.
            let by_itself = alone.paths(test).unwrap_or(paths);
            let own = chores.iter().filter(|it| it.suite == seen.suite && it.is_within(by_itself));
            seen.shared.extend(own.flat_map(|it| it.extra.keys().cloned()));
            paths.retain(|shape, _| !seen.shared.contains(shape));
            if let Some(why) =
                others.iter().find_map(|run| run.disagreement(test, paths, &seen.shared))
            {
                seen.paths = Err(why);
            }
        }
        self
    }

    fn disagreement(
        &self,
        test: &TestKey,
        paths: &Paths,
        shared: &BTreeSet<Arc<Shape>>,
    ) -> Option<LeftOut> {
        match self.paths(test) {
            Ok(own) => {
                let shape = differences(paths, own).find(|it| !shared.contains(*it))?;
                Some(LeftOut::Unsteady(shape.function.clone()))
            }
            Err(why) => Some(why.clone()),
        }
    }
}

impl Chore {
    fn is_within(&self, paths: &Paths) -> bool {
        self.extra.iter().all(|(shape, extra)| {
            extra.iter().all(|(&what, &more)| times(paths.get(shape), what) >= more)
        })
    }
}

fn times(course: Option<&Course>, what: Option<usize>) -> u64 {
    let count = |it: &Course| what.map_or(Some(it.calls), |step| it.counts.get(&step).copied());
    course.and_then(count).unwrap_or(0)
}

/// What the first has more of.
fn excess(more: Option<&Course>, less: Option<&Course>) -> Tally {
    let steps = more.into_iter().flat_map(|it| it.counts.keys().copied().map(Some));
    let all =
        steps.chain([None]).map(|what| (what, times(more, what).saturating_sub(times(less, what))));
    all.filter(|it| it.1 > 0).collect()
}

#[cfg(test)]
mod tests {
    use super::super::observe::Seen;
    use super::*;
    use cfgmark_flow::Id;

    /// Each test, with the functions that it calls once each. A function's name is one letter.
    fn run(tests: &[(&str, &str)]) -> Observation {
        let tests = tests.iter().map(|&(test, functions)| {
            let paths = functions.chars().map(|it| {
                let shape = Shape { function: it.into(), steps: Vec::new() };
                (Arc::new(shape), Course { calls: 1, ..Course::default() })
            });
            let (suite, paths) = (Suite::Doctests(Id::new(0)), Ok(paths.collect()));
            (TestKey(test.into()), Seen { suite, is_wanted: true, paths, shared: BTreeSet::new() })
        });
        let (suites, existing) = Default::default();
        Observation { tests: tests.collect(), suites, existing, scope: None }
    }

    fn kept(observation: &Observation, test: &str) -> Result<String, String> {
        let paths = observation.paths(&TestKey(test.into())).map_err(LeftOut::words)?;
        Ok(paths.keys().map(|it| &*it.function).collect())
    }

    #[test]
    fn a_test_that_differs_between_runs_is_left_out_whole() {
        let first = [("same", "f"), ("flaky", "fg"), ("fails", "f")];
        let steady = run(&first).steady(&[run(&[("same", "f"), ("flaky", "f")])], &run(&first));
        assert_eq!(kept(&steady, "same").unwrap(), "f");
        assert_eq!(kept(&steady, "flaky").unwrap_err(), LeftOut::Unsteady("g".into()).words());
        assert_eq!(kept(&steady, "fails").unwrap_err(), LeftOut::NotPassed.words());
    }

    #[test]
    fn filling_a_cache_is_left_out_even_for_the_test_that_always_does_it() {
        let together = [("first", "cf"), ("second", "g")];
        let alone = run(&[("first", "cf"), ("second", "cg")]);
        let steady = run(&together).steady(&[run(&together)], &alone);
        assert_eq!(["first", "second"].map(|it| kept(&steady, it).unwrap()), ["f", "g"]);
    }
}
