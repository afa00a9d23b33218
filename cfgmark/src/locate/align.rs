//! Aligns two runs by control dependence, and finds the choices that went different ways.

use cfgmark_flow::{Id, Table, ids};
use rustc_hash::FxHashMap;
use std::hash::Hash;

ids! { pub StepId; }

/// One call or one choice in a run. `S` tells places in the code apart, and `W` outcomes.
pub struct Step<S, W> {
    pub site: S,
    /// The earlier step that it is control dependent on. A call from the test has none.
    pub parent: Option<StepId>,
    /// Nothing for a call, and for a choice that was never settled.
    pub way: Option<W>,
}

pub type Steps<S, W> = Table<StepId, Step<S, W>>;

pub struct Alignment {
    /// For each step of the failing run, the one of the passing run that it is aligned with.
    pub partners: Table<StepId, Option<StepId>>,
    /// The steps of the failing run whose partners went another way, in order.
    pub differences: Vec<StepId>,
}

impl Alignment {
    /// Two steps are aligned if they have one site, and their parents are aligned or they have none.
    /// Where several fit, as when an iterator calls a closure, they are paired in order. The test's
    /// own calls are paired from the last, since that is the nearest to a failure.
    pub fn new<S: Copy + Eq + Hash, W: PartialEq>(
        failing: &Steps<S, W>,
        passing: &Steps<S, W>,
    ) -> Alignment {
        let keys = passing.iter().zip(turns(passing));
        let known: FxHashMap<_, _> =
            keys.map(|((id, it), turn)| ((it.parent, it.site, turn), id)).collect();
        let (mut partners, mut differences) = (Table::default(), Vec::new());
        for ((id, step), turn) in failing.iter().zip(turns(failing)) {
            let parent = step.parent.map_or(Some(None), |it| Option::map(partners[it], Some));
            let partner = parent.and_then(|parent| known.get(&(parent, step.site, turn))).copied();
            let ways = step.way.as_ref().zip(partner.and_then(|it| passing[it].way.as_ref()));
            differences.extend(ways.is_some_and(|(own, other)| own != other).then_some(id));
            partners.push(partner);
        }
        Alignment { partners, differences }
    }

    /// The nearest run has the least. Runs with nothing aligned cannot be compared.
    pub fn distance(&self) -> Option<impl Ord + use<>> {
        let latest = Vec::from_iter(self.differences.iter().map(|&it| std::cmp::Reverse(it)));
        self.partners.rows().iter().any(Option::is_some).then_some((latest.len(), latest))
    }
}

/// Which each step is among those that have its site and its parent.
fn turns<S: Copy + Eq + Hash, W>(steps: &Steps<S, W>) -> Vec<u32> {
    let (mut seen, mut turns) = (FxHashMap::<_, u32>::default(), vec![0; steps.len()]);
    let inner = steps.iter().filter(|it| it.1.parent.is_some());
    for (id, step) in inner.chain(steps.iter().rev().filter(|it| it.1.parent.is_none())) {
        let earlier = seen.entry((step.parent, step.site)).or_default();
        turns[id.index()] = *earlier;
        *earlier += 1;
    }
    turns
}

#[cfg(test)]
mod tests {
    use super::*;

    type Run = Steps<u8, bool>;

    fn run(rng: &mut fastrand::Rng) -> Run {
        let steps = (0..rng.usize(..30)).map(|at| Step {
            site: rng.u8(..2),
            parent: rng.usize(..=at).checked_sub(1).map(StepId::new),
            way: (rng.u8(..4) > 0).then(|| rng.bool()),
        });
        steps.collect()
    }

    /// The definition, read word for word.
    fn are_aligned(runs: [&Run; 2], ids: [StepId; 2]) -> bool {
        let [a, b] = [0, 1].map(|side| &runs[side][ids[side]]);
        let [before_a, before_b] = [0, 1].map(|side| {
            let (own, step) = (ids[side], &runs[side][ids[side]]);
            let twins =
                runs[side].iter().filter(|it| (it.1.site, it.1.parent) == (step.site, step.parent));
            twins.filter(|it| if step.parent.is_some() { it.0 < own } else { it.0 > own }).count()
        });
        (a.site, before_a) == (b.site, before_b)
            && match (a.parent, b.parent) {
                (None, None) => true,
                (Some(a), Some(b)) => are_aligned(runs, [a, b]),
                _ => false,
            }
    }

    #[test]
    fn it_finds_the_pairs_and_differences_that_trying_every_pair_does() {
        let (mut rng, mut all_differences) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..1000 {
            let (failing, passing) = (run(&mut rng), run(&mut rng));
            let every = failing.ids().flat_map(|a| passing.ids().map(move |b| [a, b]));
            let mut pairs =
                Vec::from_iter(every.filter(|&it| are_aligned([&failing, &passing], it)));
            let Alignment { partners, differences } = Alignment::new(&failing, &passing);
            let found = partners.iter().filter_map(|(id, partner)| Some([id, (*partner)?]));
            assert_eq!(Vec::from_iter(found), pairs);
            pairs.retain(
                |&[a, b]| matches!((failing[a].way, passing[b].way), (Some(a), Some(b)) if a != b),
            );
            assert_eq!(differences, Vec::from_iter(pairs.iter().map(|it| it[0])));
            all_differences += differences.len();
        }
        assert!(all_differences > 500, "{all_differences}");
    }

    #[test]
    fn the_nearest_run_has_the_fewest_differences_and_then_the_latest() {
        let chain = |site, ways: [bool; 3]| -> Run {
            let parent = |at: usize| at.checked_sub(1).map(StepId::new);
            (0..3).map(|at| Step { site, parent: parent(at), way: Some(ways[at]) }).collect()
        };
        let failing = chain(0, [true; 3]);
        let to = |ways| Alignment::new(&failing, &chain(0, ways)).distance().unwrap();
        assert!(to([true, true, false]) < to([false, true, true]));
        assert!(to([false, true, true]) < to([true, false, false]));
        assert!(Alignment::new(&failing, &chain(1, [true; 3])).distance().is_none());
    }
}
