//! Sends tests down other links than those they took, to see whether they notice.

mod candidates;
mod cures;
mod findings;
mod kept;
pub mod model;
mod process;
mod survey;
mod trials;
mod witness;

pub use cures::{Cure, Cures, Search};
pub use kept::kept;
pub use survey::{Mishaps, Survey};

use crate::calls::OwnerId;
use crate::changes::Changes;
use crate::config::Config;
use crate::harness::Outcome;
use crate::project::{Function, Project};
use crate::records::{Recording, TrialReader};
use crate::words::count;
use anyhow::Result;
use candidates::Diversion;
use cfgmark_flow::{DecisionKind, Fingerprint, Safety, Span};
use findings::Ruling;
use model::{Findings, NotDiverted};
use process::{Cost, Reaper};
use rayon::prelude::*;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use trials::{Answer, Answers, Bench, LARGEST_BATCH};
use witness::{Witness, Witnesses};

/// Before a test's answer is believed, it must pass this many more times with nothing diverted.
const CONFIRMATIONS: usize = 4;
const TELL_EVERY: Duration = Duration::from_secs(5);

pub struct Job<'p> {
    pub project: &'p Project,
    pub config: &'p Config,
    /// Of the normal run, which left what its tests are started by under `root`.
    pub recording: &'p Recording,
    pub root: &'p Path,
    pub took: Duration,
    pub filter: Option<&'p str>,
    /// If there are any, only these are diverted.
    pub functions: Vec<Function<'p>>,
    pub changes: Option<Changes>,
    /// Which part of how many, counting from zero.
    pub shard: (u64, u64),
    pub in_unsafe_modules: bool,
    pub jobs: usize,
    pub progress: &'p (dyn Fn(&str, String) + Sync),
}

impl<'p> Job<'p> {
    /// Also keeps the verdicts, for [`kept`].
    pub fn run(&self) -> Result<Findings> {
        let (mut findings, mut witnesses) = (Findings::new(), witness::gather(self)?);
        let diversions = self.diversions(&witnesses, &mut findings);
        let needed: HashSet<OwnerId> =
            diversions.iter().flat_map(|it| it.takers.iter().map(|it| it.0)).collect();
        witnesses.retain(|owner, _| needed.contains(owner));
        let answers = self.ask(&diversions, &mut witnesses)?;

        let mut rulings = Vec::new();
        for (diversion, answers) in diversions.iter().zip(&answers) {
            let Diversion { function, step, to, .. } = diversion;
            match Ruling::new(answers, &witnesses) {
                Ok(ruling) => {
                    let is_own = |(owner, answer): &(OwnerId, Answer)| {
                        let test = &witnesses[owner];
                        test.always_asked
                            && test.is_evidence()
                            && matches!(answer, Answer::Passed(_))
                    };
                    let has_own_answer = !ruling.is_unnoticed() && answers.iter().any(is_own);
                    findings
                        .diversions
                        .push(model::Diverted { has_own_answer, ..ruling.on(diversion) });
                    rulings.push((diversion, ruling));
                }
                Err(why) => findings.not_diverted.push(NotDiverted {
                    function: function.name.to_owned(),
                    place: function.file.text.place(step.span),
                    reason: format!("{why}: {}, to {}", step.words, to.words),
                }),
            }
        }
        self.keep(&diversions, rulings)?;

        let failed = self.recording.owners.rows().iter().filter(|it| it.outcome == Outcome::Failed);
        let flaky = witnesses.values().filter(|it| !it.is_evidence());
        findings.no_evidence.extend(failed.filter_map(|it| it.test.clone()));
        findings.no_evidence.extend(flaky.map(|it| it.test.name.clone()));
        findings.no_evidence.sort();
        findings.filtered = self.leaves_tests_out();
        findings.justify(self.project, self.config, self.recording, self.is_whole());
        findings.not_diverted.sort_by_cached_key(|it| (it.place.text.name.clone(), it.place.span));
        findings.not_diverted.dedup_by(|a, b| {
            (a.place.span, &a.function, &a.reason) == (b.place.span, &b.function, &b.reason)
        });
        Ok(findings)
    }

    /// The answers to each diversion. Every test that gave one is by then confirmed or discredited.
    fn ask(&self, diversions: &[Diversion], witnesses: &mut Witnesses) -> Result<Vec<Answers>> {
        let _reaper = Reaper::new()?;
        let whole = Cost { time: self.took, cpu: self.took * self.jobs as u32, memory: u64::MAX };
        let alone: Vec<&Witness> = witnesses.values().collect();
        let normals =
            self.on_all_cores("Timing", "test", &alone, |bench, it| bench.run_alone(it, whole))?;
        witnesses.values_mut().zip(normals).for_each(|(it, normal)| it.normal = normal);

        let (witnesses, mut confirmed) = (&*witnesses, BTreeSet::new());
        let mut answers = vec![Answers::new(); diversions.len()];
        let mut open: Vec<usize> = (0..diversions.len()).collect();
        while !open.is_empty() {
            let given = self.on_all_cores("Trying", "diversion", &open, |bench, &index| {
                bench.ask(&diversions[index], witnesses)
            })?;
            let spoke: BTreeSet<OwnerId> = given.iter().flatten().map(|it| it.0).collect();
            self.confirm(spoke.difference(&confirmed).map(|it| &witnesses[it]).collect())?;
            confirmed.extend(spoke);
            open.iter().zip(given).for_each(|(&index, given)| answers[index] = given);
            // The asking stopped at a test that has turned out flaky, so the rest are yet to be heard.
            let is_cut_short = |&index: &usize| {
                let mut noticed = answers[index].iter().filter(|it| it.1.notices()).peekable();
                noticed.peek().is_some() && noticed.all(|it| !witnesses[&it.0].is_evidence())
            };
            open = (0..diversions.len()).filter(is_cut_short).collect();
        }
        Ok(answers)
    }

    /// The tests of one suite must be together.
    fn confirm(&self, tests: Vec<&Witness>) -> Result<()> {
        let suites = tests.chunk_by(|a, b| a.can_share_a_process_with(b));
        let batches = suites.flat_map(|suite| suite.chunks(LARGEST_BATCH));
        let runs = batches.collect::<Vec<_>>().repeat(CONFIRMATIONS);
        self.on_all_cores("Confirming", "run", &runs, |bench, it| bench.confirm(it)).map(drop)
    }

    /// That a few tests did not notice is no finding about the suite, so it is not kept.
    fn keep(&self, tried: &[Diversion], mut rulings: Vec<(&Diversion, Ruling)>) -> Result<()> {
        let mut replaced: HashSet<_> = tried.iter().map(|it| it.order).collect();
        if self.leaves_tests_out() {
            rulings.retain(|it| !it.1.is_unnoticed());
            replaced = rulings.iter().map(|it| it.0.order).collect();
        }
        let is_whole = self.is_whole();
        kept::keep(self.project, self.recording, rulings.iter().map(|it| (it.0, &it.1)), |it| {
            replaced.contains(&it.order) || (is_whole && self.is_chosen(it.function))
        })
    }

    /// Whether a filter of ours or of the harness keeps some tests of the suites from being asked.
    fn leaves_tests_out(&self) -> bool {
        let mut tests = self.recording.owners.rows().iter().filter(|it| it.test.is_some());
        self.filter.is_some() || tests.any(|it| !it.is_current() && it.outcome != Outcome::Ignored)
    }

    /// Whether every test is asked about every choice of the chosen functions.
    fn is_whole(&self) -> bool {
        !self.leaves_tests_out() && self.changes.is_none() && self.shard.1 == 1
    }

    fn is_chosen(&self, function: Function) -> bool {
        let ids = [function.id, self.project.lead_of(function).id];
        match &self.functions[..] {
            [] => self.project.is_selected(function.file),
            named => named.iter().any(|it| ids.contains(&it.id)),
        }
    }

    fn diversions(&self, witnesses: &Witnesses, findings: &mut Findings) -> Vec<Diversion<'p>> {
        let Job { project, recording, .. } = *self;
        let chosen: Vec<Function> = project
            .functions()
            .filter(|it| self.is_chosen(*it) && recording.traces(*it) && !self.config.excludes(*it))
            .collect();
        let by_file: Vec<&[Function]> = chosen.chunk_by(|a, b| a.file.id == b.file.id).collect();
        let found = by_file.par_iter().flat_map_iter(|functions| {
            let safety = Safety::of(&functions[0].file.text.source);
            functions.iter().map(move |&function| self.of_function(function, &safety, witnesses))
        });
        let (diversions, left): (Vec<_>, Vec<_>) = found.unzip();
        findings.not_diverted.extend(left.into_iter().flatten());
        diversions.into_iter().flatten().collect()
    }

    fn of_function(
        &self,
        function: Function<'p>,
        safety: &Safety,
        witnesses: &Witnesses,
    ) -> (Vec<Diversion<'p>>, Vec<NotDiverted>) {
        let is_changed =
            |span: Span| self.changes.as_ref().is_none_or(|it| it.touch(function.file, span));
        let left = |span: Span, reason: &str| NotDiverted {
            function: function.name.to_owned(),
            place: function.file.text.place(span),
            reason: reason.to_owned(),
        };
        let whole = |reason| {
            (
                Vec::new(),
                Vec::from_iter(
                    is_changed(function.code.span).then(|| left(function.code.head, reason)),
                ),
            )
        };
        let flow = match (&function.code.flow, self.recording.why_untraced(function)) {
            (Err(reason), _) => return whole(reason),
            (_, Some(reason)) => return whole(reason),
            (Ok(flow), None) => flow,
        };
        let mut diversions =
            candidates::find(self.recording, function, flow, |it| witnesses.contains_key(&it));
        let has_run = self.recording.tree(function.code.id).is_some();
        // Someone who asks for one function is owed a word on why there is nothing to say.
        let is_named = self.functions.iter().any(|it| it.id == function.id);
        if is_named && diversions.is_empty() && (!has_run || !flow.switches.is_empty()) {
            return whole("no passing test that was asked makes a choice in it that can be forced");
        }
        if !diversions.is_empty()
            && !self.in_unsafe_modules
            && safety.has_unsafe_beside(function.code.span)
        {
            return whole("its module holds `unsafe` code, which its checks may guard");
        }
        // A change to the code behind a choice calls for that choice too.
        diversions.retain(|it| {
            let links = it.node.into_iter().flat_map(|node| &flow.graph.nodes[node].out);
            let mut spans =
                links.filter_map(|&link| flow.graph.links[link].code).chain([it.step.span]);
            let name = Fingerprint::of_text(function.name).and(&it.step.words).and(&it.to.words);
            spans.any(is_changed) && (name.bits() >> 8) % self.shard.1 == self.shard.0
        });
        let by_value = flow.decisions.rows().iter().filter(|it| it.kind != DecisionKind::Boolean);
        let fixed = by_value
            .map(|it| (it.span, "`for`, `?` and `let … else` are decided by a value"))
            .chain(flow.fixed.iter().copied());
        (
            diversions,
            fixed
                .filter(|it| has_run && is_changed(it.0))
                .map(|(span, reason)| left(span, reason))
                .collect(),
        )
    }

    /// These threads only wait for processes, so they are not the pool's.
    fn on_all_cores<T: Sync, R: Send>(
        &self,
        verb: &str,
        noun: &str,
        items: &[T],
        work: impl Fn(&Bench, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        (self.progress)(verb, count(items.len(), noun));
        let (reader, next, told) =
            (TrialReader::new(self.root), AtomicUsize::new(0), Mutex::new(Instant::now()));
        let results: Vec<Mutex<Option<Result<R>>>> =
            items.iter().map(|_| Mutex::new(None)).collect();
        let take_turns = |number: usize| {
            let bench = Bench::new(self.root, number as u64 + 1, &reader);
            while let index = next.fetch_add(1, Ordering::Relaxed)
                && let Some(item) = items.get(index)
            {
                *results[index].lock().expect("it is locked once") = Some(work(&bench, item));
                if let Some(mut last) =
                    told.try_lock().ok().filter(|last| last.elapsed() > TELL_EVERY)
                {
                    *last = Instant::now();
                    (self.progress)(verb, format!("{index} of {}", items.len()));
                }
            }
        };
        std::thread::scope(|scope| {
            (0..self.jobs).for_each(|number| drop(scope.spawn(move || take_turns(number))))
        });
        results.into_iter().filter_map(|result| result.into_inner().ok()?).collect()
    }
}
