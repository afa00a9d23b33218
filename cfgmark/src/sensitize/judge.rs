//! Says what calls cover, by the same criteria as a report. The calls may be real or only possible.

use super::Request;
use super::key::{Key, Keys};
use crate::calls::{Call, CallTree, Calls, OwnerId};
use crate::criteria::{self, Coverage, Criterion, Obligation, Reach, Shared, Status, TestNames};
use crate::diagnostic::Diagnostic;
use crate::project::Function;
use crate::steps::Steps;
use crate::study::{Rules, Study};
use cfgmark_flow::{Decoder, Event, Flow, Id, LinkId, ProbeId, Stretch, Then};
use std::rc::Rc;

/// The most obligations that are taken on at once.
pub const MOST_OBLIGATIONS: usize = 1_024;

/// One call: its stretches, each with how many times it repeats.
pub type Path = Rc<[(Stretch, u64)]>;

pub struct Judge<'a> {
    rules: &'a Rules<'a>,
    function: Function<'a>,
    pub flow: &'a Flow,
    pub steps: Steps<'a>,
    decoder: Decoder<'a>,
    reach: Reach,
    pub criterion: &'static Criterion,
    /// One call adds to this wherever it takes two to add to the criterion.
    finer: Option<&'static Criterion>,
    /// A few of the tests' calls, which cover all that the rest do.
    tests: Vec<Path>,
    keys: Keys,
}

impl<'a> Judge<'a> {
    pub fn new(request: &Request<'a>, rules: &'a Rules, flow: &'a Flow) -> Judge<'a> {
        let Request { function, recording, criterion, .. } = *request;
        let mut judge = Judge {
            rules,
            function,
            flow,
            steps: Steps::new(flow),
            decoder: Decoder::new(flow),
            reach: recording.reach(function, flow),
            criterion,
            finer: criteria::named("compound").ok().filter(|_| criterion.name.starts_with("mcdc")),
            tests: Vec::new(),
            keys: Keys::new(function),
        };
        if let Some(tree) = recording.tree(function.code.id) {
            let current = tree.calls.iter().filter(|it| recording.owners[it.owner].is_current());
            let mut all = Vec::from_iter(current.map(|&it| Call { owner: OwnerId::new(0), ..it }));
            all.sort_by_key(|it| it.last);
            all.dedup_by_key(|it| it.last);
            let mut kept = Vec::new();
            keep_gains(&mut kept, &all, &|calls| judge.score_in(tree, calls, true));
            let calls = Calls::new(flow, &judge.decoder, tree, kept);
            let paths = calls
                .list()
                .iter()
                .map(|call| calls.stretches(call).map(|it| tree.stretch(it.0)).collect());
            judge.tests = paths.collect();
        }
        judge
    }

    pub fn path(&self, probes: &[ProbeId], ending: Then) -> Path {
        self.flow.stretches(probes, ending).into_iter().map(|it| (it, 1)).collect()
    }

    /// The links that a call began, and whether it ended them all.
    pub fn links(&self, path: &Path) -> (Vec<LinkId>, bool) {
        let tree = tree([path]);
        let calls = Calls::new(self.flow, &self.decoder, &tree, tree.calls.iter().copied());
        let events = calls.list().iter().flat_map(|call| calls.events(call));
        let links =
            events.filter_map(|it| if let Event::Begin(link) = it { Some(link) } else { None });
        (links.collect(), calls.list().iter().all(|it| calls.is_complete(it)))
    }

    /// How many obligations the tests and `paths` cover.
    pub fn covered<'p>(&'p self, paths: impl IntoIterator<Item = &'p Path>) -> u128 {
        let tree = tree(self.tests.iter().chain(paths));
        self.score_in(&tree, &tree.calls, false)
    }

    /// It rises with each call that is a step towards an obligation.
    pub fn progress<'p>(&'p self, paths: impl IntoIterator<Item = &'p Path>) -> u128 {
        let tree = tree(self.tests.iter().chain(paths));
        self.score_in(&tree, &tree.calls, true)
    }

    fn score_in(&self, tree: &CallTree, calls: &[Call], counts_steps: bool) -> u128 {
        let criteria = [self.criterion].into_iter().chain(self.finer.filter(|_| counts_steps));
        criteria.map(|it| self.measure(tree, calls, it, 0).0.covered).sum()
    }

    /// Lists at most `most` obligations of each status.
    pub fn coverage<'p>(
        &'p self,
        paths: impl IntoIterator<Item = &'p Path>,
        most: usize,
    ) -> (Coverage, Vec<Diagnostic>) {
        let tree = tree(self.tests.iter().chain(paths));
        self.measure(&tree, &tree.calls, self.criterion, most)
    }

    pub fn missing<'p>(&'p self, paths: impl IntoIterator<Item = &'p Path>) -> Vec<Obligation> {
        let mut listed = self.coverage(paths, MOST_OBLIGATIONS).0.listed;
        listed.retain(|it| it.status == Status::Missing);
        listed
    }

    pub fn key(&self, obligation: &Obligation) -> Key {
        self.keys.of(self.criterion, obligation)
    }

    fn measure(
        &self,
        tree: &CallTree,
        calls: &[Call],
        criterion: &Criterion,
        most: usize,
    ) -> (Coverage, Vec<Diagnostic>) {
        let calls = Calls::new(self.flow, &self.decoder, tree, calls.iter().copied());
        let mut study =
            Study::new(self.rules, self.function, &self.steps, &calls, self.reach.clone());
        let (names, shared) = (TestNames::from_iter([None]), Shared::default());
        study.justify_links(&names);
        let mut problems = std::mem::take(&mut study.problems);
        let subject =
            criteria::Subject { lists_covered: true, ..study.subject(&names, &shared, most) };
        (study.measure(&subject, criterion, &mut problems), problems)
    }
}

fn tree<'p>(paths: impl IntoIterator<Item = &'p Path>) -> CallTree {
    let mut tree = CallTree::default();
    for path in paths {
        let last = path.iter().fold(None, |parent, it| Some(tree.push(parent, it.0, it.1)));
        tree.calls.extend(last.map(|last| Call { last, owner: OwnerId::new(0), count: 1 }));
    }
    tree
}

/// Adds to `kept` each of `offered` that raises its score, the earlier ones first. Halving finds
/// them without scoring each on its own.
pub fn keep_gains<T: Clone>(kept: &mut Vec<T>, offered: &[T], score: &dyn Fn(&[T]) -> u128) {
    let (mut best, mut open) = (score(kept), vec![offered]);
    while let Some(part) = open.pop() {
        let with_part = score(&[&kept[..], part].concat());
        match part {
            _ if with_part <= best => {}
            [one] => {
                kept.push(one.clone());
                best = with_part;
            }
            _ => open.extend([&part[part.len() / 2..], &part[..part.len() / 2]]),
        }
    }
}
