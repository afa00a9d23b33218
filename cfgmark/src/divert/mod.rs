//! Sends tests down other links than those they took, to see whether they notice.

mod candidates;
pub mod model;
mod process;
mod trials;

use crate::calls::OwnerId;
use crate::changes::Changes;
use crate::config::Config;
use crate::harness::Outcome;
use crate::project::{Function, Project};
use crate::records::{self, Recording, TrialReader};
use crate::run::Launch;
use crate::study::Rules;
use crate::words::count;
use anyhow::Result;
use candidates::Diversion;
use cfgmark_flow::{DecisionKind, Fingerprint, Safety, Span};
use model::*;
use process::{Cost, Reaper};
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};
use trials::{Answers, Bench, Witness};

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
    pub fn run(&self) -> Result<Findings> {
        let mut findings = Findings { schema: crate::report::model::SCHEMA, ..Findings::default() };
        let mut witnesses = self.witnesses()?;
        let diversions = self.diversions(&witnesses, &mut findings);
        let needed: HashSet<OwnerId> =
            diversions.iter().flat_map(|it| it.takers.iter().map(|it| it.0)).collect();
        witnesses.retain(|owner, _| needed.contains(owner));

        let _reaper = Reaper::new()?;
        let whole = Cost { time: self.took, cpu: self.took * self.jobs as u32, memory: u64::MAX };
        let alone: Vec<_> = witnesses.iter().collect();
        let normals = self.on_all_cores("Timing", "test", &alone, |bench, it| {
            Ok((*it.0, bench.run_alone(it.1, whole)?))
        })?;
        for (owner, normal) in normals {
            witnesses.entry(owner).and_modify(|it| it.normal = normal);
        }
        let answers = self.on_all_cores("Diverting", "step", &diversions, |bench, it| {
            bench.ask(it, &witnesses)
        })?;

        let failed = self
            .recording
            .owners
            .rows()
            .iter()
            .filter(|it| it.outcome == Outcome::Failed)
            .filter_map(|it| it.test.clone());
        findings.no_evidence = failed
            .chain(witnesses.values().filter(|it| !it.is_evidence()).map(|it| it.name.clone()))
            .collect();
        findings.no_evidence.sort();
        diversions
            .iter()
            .zip(answers)
            .for_each(|(it, answers)| findings.add(it, answers, &witnesses));
        self.justify(&mut findings);
        findings.not_diverted.sort_by_cached_key(|it| (it.place.text.name.clone(), it.place.span));
        findings.not_diverted.dedup_by(|a, b| {
            (a.place.span, &a.function, &a.reason) == (b.place.span, &b.function, &b.reason)
        });
        Ok(findings)
    }

    fn witnesses(&self) -> Result<HashMap<OwnerId, Witness>> {
        let mut launches = HashMap::new();
        // A doctest that failed to build has no program.
        for start in records::starts(self.root).into_iter().filter(|it| it.file.exists()) {
            launches.insert(
                (start.suite, start.doctest),
                (Arc::new(Launch::read(&start.file)?), start.style),
            );
        }
        let asks_all = self.filter.is_some() || !self.functions.is_empty();
        let (tests, _) = crate::intent::gather(self.project, self.config, self.recording);
        let passed = tests.into_iter().filter(|it| {
            it.outcome == Outcome::Passed && self.filter.is_none_or(|part| it.name.contains(part))
        });
        let witnesses = passed.filter_map(|test| {
            let suite = test.suite.name(&self.project.workspace);
            let (launch, style) = [Some(test.name.clone()), None]
                .into_iter()
                .find_map(|name| launches.get(&(suite.clone(), name)))?
                .clone();
            let always_asked = asks_all || !test.intents.is_empty();
            Some((
                *test.owners.first()?,
                Witness {
                    name: test.name,
                    launch,
                    style,
                    always_asked,
                    normal: None,
                    is_steady: OnceLock::new(),
                },
            ))
        });
        Ok(witnesses.collect())
    }

    fn diversions(
        &self,
        witnesses: &HashMap<OwnerId, Witness>,
        findings: &mut Findings,
    ) -> Vec<Diversion<'p>> {
        let Job { project, recording, .. } = *self;
        let is_named = |it: &Function| {
            self.functions
                .iter()
                .any(|named| named.id == it.id || named.id == project.lead_of(*it).id)
        };
        let is_chosen = |it: &Function| {
            if self.functions.is_empty() { project.is_selected(it.file) } else { is_named(it) }
        };
        let chosen: Vec<Function> = project
            .functions()
            .filter(|it| is_chosen(it) && recording.traces(*it) && !self.config.excludes(*it))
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
        witnesses: &HashMap<OwnerId, Witness>,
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
        if !diversions.is_empty()
            && !self.in_unsafe_modules
            && safety.has_unsafe_beside(function.code.span)
        {
            return whole("its module holds `unsafe` code, which its checks may guard");
        }
        // A change to the code behind a choice calls for that choice too.
        diversions.retain(|it| {
            let links = it.node.into_iter().flat_map(|node| &flow.graph.nodes[node].out);
            let mut spans = links.filter_map(|&link| flow.graph.links[link].code).chain([it.span]);
            let name = Fingerprint::of_text(function.name).and(&it.step).and(&it.to);
            spans.any(is_changed) && (name.bits() >> 8) % self.shard.1 == self.shard.0
        });
        let by_value = flow.decisions.rows().iter().filter(|it| it.kind != DecisionKind::Boolean);
        let fixed = by_value
            .map(|it| (it.span, "`for`, `?` and `let … else` are decided by a value"))
            .chain(flow.fixed.iter().copied());
        let has_run = self.recording.tree(function.code.id).is_some();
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

    fn justify(&self, findings: &mut Findings) {
        let rules = Rules::new(self.project, self.config, |it| {
            !self.recording.compiled.has(it.code.name_id)
        });
        let is_whole = self.filter.is_none() && self.changes.is_none() && self.shard.1 == 1;
        for function in self.project.functions() {
            for (justification, step) in rules.for_diversions(function) {
                let mut own: Vec<_> = findings
                    .diversions
                    .iter_mut()
                    .filter(|it| it.function == function.name)
                    .collect();
                let has_any = !own.is_empty();
                if let (Some(step), Ok(flow)) = (step, &function.code.flow) {
                    // The nearest of equal steps may be one that this run did not divert.
                    let mut meant = candidates::steps(flow);
                    justification.keep_meant(step, &mut meant, |it| (it.0.plain(), it.1));
                    own.retain(|it| meant.contains(&(it.step.clone(), it.place.span)));
                }
                let (is_known, mut is_used) = (!own.is_empty(), false);
                for diverted in own.into_iter().filter(|it| it.result == Verdict::Unnoticed) {
                    (diverted.reason, is_used) = (Some(justification.reason.clone()), true);
                }
                let message = if is_known {
                    "this justifies a diversion that a test notices"
                } else {
                    "this justifies nothing"
                };
                findings.problems.extend(
                    (!is_used && has_any && is_whole).then(|| justification.warning(message)),
                );
            }
        }
        findings.problems.extend(rules.problems);
        findings.justified = findings.diversions.extract_if(.., |it| it.reason.is_some()).collect();
    }
}

impl Findings {
    fn add(
        &mut self,
        diversion: &Diversion,
        mut answers: Answers,
        witnesses: &HashMap<OwnerId, Witness>,
    ) {
        answers.passed.retain(|it| witnesses[&it.0].is_evidence());
        let (function, place) = (
            diversion.function.name.to_owned(),
            diversion.function.file.text.place(diversion.span),
        );
        let result = match (&answers.noticed[..], &answers.timed_out[..], &answers.passed[..]) {
            ([_, ..], _, _) => Verdict::Noticed,
            (_, [_, ..], _) => Verdict::Timeout,
            (_, _, [_, ..]) => Verdict::Unnoticed,
            _ => {
                let reason =
                    format!("no steady test could be sent another way: {}", diversion.step);
                return self.not_diverted.push(NotDiverted { function, place, reason });
            }
        };
        let names = |owners: Vec<OwnerId>| {
            let mut names: Vec<String> =
                owners.iter().map(|owner| witnesses[owner].name.clone()).collect();
            names.sort();
            names
        };
        let changes = || answers.passed.iter().map(|it| it.1);
        let is_known = changes().any(|it| it == Some(true)) || changes().all(|it| it.is_some());
        self.diversions.push(Diverted {
            function,
            place,
            step: diversion.step.clone(),
            to: diversion.to.clone(),
            put_off: diversion.order.puts_off,
            result,
            coincidental_tests: names(answers.passed.iter().map(|it| it.0).collect()),
            noticing_tests: names([answers.noticed.clone(), answers.timed_out.clone()].concat()),
            path_changed: changes().max().flatten().filter(|_| is_known),
            reason: None,
        });
    }
}
