//! One random function with its runs, and what a definition makes of them.

use super::generate;
use super::machine::{Machine, Run};
use crate::criteria::testing::{Sample, figures, letters};
use crate::criteria::{Coverage, LapRange, Obligation, Status, named};
use cfgmark_flow::{Event, Flow, LinkId, Span, Way};
use fastrand::Rng;
use std::collections::BTreeSet;
use std::hash::Hash;

/// Changes a generated body before it is read.
pub type Dress = fn(&mut Rng, &str) -> String;

pub struct Trial<'a> {
    pub sample: &'a Sample,
    pub flow: &'a Flow,
    pub machine: Machine<'a>,
    pub runs: Vec<Run>,
    pub errors_apart: bool,
    /// The links that the user justified.
    pub justified: Vec<LinkId>,
    /// For the message of a failure.
    pub about: String,
}

/// The things of one kind that calls can do.
pub struct Deeds<K> {
    pub possible: BTreeSet<K>,
    /// Those that take no excused link.
    pub needed: BTreeSet<K>,
    pub seen: BTreeSet<K>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Covered,
    Missing,
    Justified,
}

pub fn each_trial(seeds: u64, mut check: impl FnMut(&Trial)) {
    each_trial_with(seeds, |_, body| body.to_owned(), |trial| check(trial));
}

pub fn each_trial_with(seeds: u64, dress: Dress, mut check: impl FnMut(&mut Trial)) {
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let body = generate::body(rng);
        let body = dress(rng, &body);
        let mut sample = Sample::new(&body);
        let errors_apart = body.contains('?') && rng.bool();
        if errors_apart {
            sample.reach.set_errors_apart();
        }
        let links = sample.flow.graph.links.ids().skip(1).filter(|&it| sample.reach.has(it));
        let links: Vec<_> = links.collect();
        let justified: Vec<_> = (0..seed % 3).filter_map(|_| rng.choice(&links).copied()).collect();
        justified.iter().for_each(|&it| sample.reach.justify(&sample.flow.graph, &[it], "given"));
        sample.settings.laps = rng.u32(..3);
        for id in sample.flow.loops.ids() {
            let (min, max) = (rng.u64(..3), rng.u64(3..10));
            let excluded = (0..rng.u8(..3)).map(|_| rng.u64(..8)).collect();
            let range = LapRange { min, max: (max < 9).then_some(max), excluded };
            sample.settings.ranges.extend(rng.bool().then_some((id, range)));
        }
        let machine = Machine::new(&sample.flow);
        let runs = (0..rng.usize(..8)).map(|_| machine.random_run(rng)).collect();
        let about = format!(
            "seed {seed}, errors apart: {errors_apart}, justified: {}{body}",
            letters(&justified)
        );
        let (sample, flow) = (&sample, &sample.flow);
        check(&mut Trial { sample, flow, machine, runs, errors_apart, justified, about });
    }
}

impl Trial<'_> {
    pub fn has(&self, link: LinkId) -> bool {
        let outcome = self.flow.graph.links[link].outcome.as_ref();
        !self.errors_apart || outcome.is_none_or(|it| it.way != Way::Fails)
    }

    pub fn needs(&self, link: LinkId) -> bool {
        self.has(link) && self.sample.reach.excuse(link).is_none()
    }

    pub fn measure(&self, criterion: &str, runs: &[Run]) -> Coverage {
        let calls: Vec<_> = runs.iter().map(|run| run.stretches.clone()).collect();
        self.sample.measure_stretches(named(criterion).unwrap().measure, &calls, 100_000)
    }

    /// `watch` follows one call event by event, and names each deed as it is done.
    pub fn deeds<S: Clone + Default + Eq + Hash, K: Ord>(
        &self,
        watch: impl Fn(&mut S, Event) -> Option<K>,
    ) -> Deeds<K> {
        let over = |allows: &dyn Fn(LinkId) -> bool| {
            let mut found = BTreeSet::new();
            self.machine.explore(allows, |state, event| found.extend(watch(state, event)));
            found
        };
        let mut seen = BTreeSet::new();
        for run in &self.runs {
            let mut state = S::default();
            seen.extend(run.events.iter().filter_map(|&event| watch(&mut state, event)));
        }
        Deeds { possible: over(&|it| self.has(it)), needed: over(&|it| self.needs(it)), seen }
    }

    /// Holds the criterion's figures and its list to `expected`.
    pub fn compare<P: Ord + std::fmt::Debug>(
        &self,
        criterion: &str,
        expected: impl IntoIterator<Item = (P, Standing)>,
        place: impl Fn(&Obligation) -> P,
    ) -> Coverage {
        let coverage = self.measure(criterion, &self.runs);
        let mut expected: Vec<_> = expected.into_iter().collect();
        let listed = coverage.listed.iter().map(|it| match it.status {
            Status::Covered => (place(it), Standing::Covered),
            Status::Missing => (place(it), Standing::Missing),
            Status::Justified(_) | Status::Infeasible(_) => (place(it), Standing::Justified),
        });
        let mut listed: Vec<_> = listed.collect();
        listed.sort();
        expected.sort();
        assert_eq!(listed, expected, "{criterion}, {}", self.about);
        let count = |standing| expected.iter().filter(|it| it.1 == standing).count() as u128;
        let [covered, missing] = [Standing::Covered, Standing::Missing].map(count);
        assert_eq!(
            (figures(&coverage), coverage.excused),
            ([covered, covered + missing], count(Standing::Justified)),
            "{criterion}, {}",
            self.about
        );
        coverage
    }

    /// Each possible deed is one obligation, which is listed at its `span`.
    pub fn compare_deeds<K: Ord>(&self, name: &str, deeds: &Deeds<K>, span: impl Fn(&K) -> Span) {
        let expected = deeds.possible.iter().map(|it| (ends(span(it)), deeds.standing(it)));
        self.compare(name, expected, |it| ends(it.span));
    }
}

pub fn ends(span: Span) -> (usize, usize) {
    (span.range().start, span.range().end)
}

impl<K: Ord> Deeds<K> {
    pub fn standing(&self, deed: &K) -> Standing {
        Standing::new(self.seen.contains(deed), self.needed.contains(deed))
    }
}

impl Standing {
    pub fn new(is_covered: bool, is_needed: bool) -> Standing {
        match (is_covered, is_needed) {
            (true, _) => Standing::Covered,
            (false, true) => Standing::Missing,
            (false, false) => Standing::Justified,
        }
    }
}
