//! Gives each obligation its verdict, and the inputs or the proof behind it.

use super::Request;
use super::judge::{Judge, MOST_OBLIGATIONS, Path};
use super::key::Key;
use super::model::*;
use super::prove::Prover;
use super::search::{Found, Harvest};
use super::trial::{Fate, Run};
use crate::criteria::{Obligation, Status};
use crate::diagnostic::Diagnostic;
use crate::report::model::{PairReport, SCHEMA};
use crate::steps::{CALLED, letters};
use crate::words::{Words, grouped};
use cfgmark_runtime::trial_format::Shown;
use cfgmark_symbolic::{Input, IntTy, Plan};
use std::collections::BTreeSet;

/// An intent with more steps than this names each only once.
const MOST_STEPS: usize = 12;

/// `found` has the reason if no input could be tried.
pub fn gather(
    request: &Request,
    judge: &Judge,
    prover: &Prover,
    found: Result<(&Plan, &Harvest), &str>,
    out_of_time: bool,
) -> (Sensitized, Vec<Diagnostic>) {
    let covering = found.map_or(&[][..], |it| &it.1.covering);
    let (coverage, problems) = judge.coverage(covering.iter().map(|it| &it.1), MOST_OBLIGATIONS);
    let (by_tests, alone) =
        (covered(judge, []), Vec::from_iter(covering.iter().map(|it| covered(judge, [&it.1]))));
    let mut meets = vec![Vec::new(); covering.len() + found.map_or(0, |it| it.1.breaking.len())];
    let mut listed = Vec::from_iter(
        coverage
            .listed
            .into_iter()
            .filter(|it| matches!(it.status, Status::Covered | Status::Missing)),
    );
    listed.sort_by_cached_key(|it| match judge.criterion.has_paths {
        true => (it.links.clone(), it.span),
        false => (Vec::new(), it.span),
    });

    let obligations = listed.into_iter().map(|obligation| {
        let key = judge.key(&obligation);
        let breaking = found.ok().and_then(|it| {
            it.1.breaking_on(&obligation.links).filter(|_| judge.criterion.has_paths)
        });
        let verdict = match (found, &obligation.status, breaking) {
            (_, Status::Covered, _) if by_tests.contains(&key) => Verdict::Covered,
            (Ok((plan, _)), Status::Covered, _) => {
                let one = alone.iter().position(|it| it.contains(&key));
                let needed = one.map_or_else(|| together(judge, covering, &key), |at| vec![at]);
                needed.iter().for_each(|&at| meets[at].push(obligation.words.clone()));
                let mut examples = needed.iter().map(|&at| example_of(plan, &covering[at].0));
                examples.next().map_or(Verdict::Covered, |by| Verdict::Solved {
                    by,
                    with: examples.collect(),
                    broken: false,
                })
            }
            (Ok((plan, harvest)), _, Some(at)) => {
                meets[covering.len() + at].push(obligation.words.clone());
                Verdict::Solved {
                    by: example_of(plan, &harvest.breaking[at].0),
                    with: Vec::new(),
                    broken: true,
                }
            }
            _ => match prover.proofs.get(&key) {
                Some(proof) => Verdict::Infeasible {
                    reason: proof.reason(),
                    conflict: proof.steps().collect(),
                    needs_overflow_checks: proof.needs_overflow_checks,
                },
                None => Verdict::Unknown { reason: why_unknown(request, prover, found) },
            },
        };
        settled(request, obligation, verdict)
    });
    let obligations = obligations.collect();

    let (mut inputs, mut findings, mut stopped) = Default::default();
    if let Ok((plan, harvest)) = found {
        let all = covering.iter().map(|it| &it.0).chain(harvest.breaking.iter().map(|it| &it.0));
        inputs = all
            .zip(meets)
            .filter(|it| !it.1.is_empty())
            .map(|(found, meets)| solution(judge, plan, found, meets))
            .collect();
        findings = Vec::from_iter(harvest.panics.iter().map(|it| {
            let (file, line) = place_of(request, judge, &it.run);
            Panic { file, line, example: example_of(plan, it) }
        }));
        stopped = Vec::from_iter(harvest.stopped.iter().filter_map(|(fate, count, input)| {
            Some(Stopped {
                reason: fate.words()?,
                count: *count,
                example: example(plan, input, None),
            })
        }));
    }
    let sensitized = Sensitized {
        schema: SCHEMA,
        function: request.function.name.to_owned(),
        criterion: request.criterion.name,
        obligations,
        justified: coverage.excused,
        findings,
        stopped,
        untried: found.err().filter(|it| !it.is_empty()).map(str::to_owned),
        runs: found.map_or(0, |it| it.1.runs),
        out_of_time,
        has_records: request.recording.compiled.has(request.function.code.id),
        pointer_width: IntTy::POINTER_WIDTH,
        written: None,
        was_to_write: request.writes,
        inputs,
    };
    (sensitized, problems)
}

fn covered<'p>(
    judge: &'p Judge,
    paths: impl IntoIterator<Item = &'p Path> + Clone,
) -> BTreeSet<Key> {
    let listed = judge.coverage(paths.clone(), judge.covered(paths) as usize).0.listed;
    listed.iter().filter(|it| it.status == Status::Covered).map(|it| judge.key(it)).collect()
}

/// The inputs that meet an obligation between them, where no one does.
fn together(judge: &Judge, covering: &[(Found, Path)], key: &Key) -> Vec<usize> {
    let mut needed = Vec::from_iter(0..covering.len());
    for spare in (0..covering.len()).rev() {
        let others = needed.iter().filter(|&&it| it != spare).map(|&it| &covering[it].1);
        if covered(judge, others).contains(key) {
            needed.retain(|&it| it != spare);
        }
    }
    needed
}

fn settled(request: &Request, obligation: Obligation, verdict: Verdict) -> Settled {
    let place = request.function.file.text.place(obligation.span);
    let pair = obligation.defined.map(|it| PairReport::new(it, &place));
    Settled { place, path: letters(&obligation.links), text: obligation.words, pair, verdict }
}

fn why_unknown(
    request: &Request,
    prover: &Prover,
    found: Result<(&Plan, &Harvest), &str>,
) -> Words {
    let search = match found {
        Ok((_, harvest)) => format!("none of {} inputs met it", grouped(harvest.runs)),
        Err(reason) => format!("no input was tried, since {reason}"),
    };
    match prover.doubt.is_empty() || request.method == super::Method::None {
        true => Words::new(search),
        false => Words::new(search).text(", and there is no proof: ").and(&prover.doubt),
    }
}

fn example_of(plan: &Plan, found: &Found) -> Example {
    example(plan, &found.input, Some(&found.run))
}

fn example(plan: &Plan, input: &Input, run: Option<&Run>) -> Example {
    let call = plan.call(input);
    let value =
        run.and_then(|it| it.reply.shown.first()).filter(|_| call.returns_value).and_then(|it| {
            match it {
                Shown::Literal(text) | Shown::Debug(text) | Shown::Pattern(text) => {
                    Some(text.clone())
                }
                _ => None,
            }
        });
    let statements = call.setup.iter().chain([&call.expression]).map(String::as_str);
    Example {
        call: Vec::from_iter(statements).join(" "),
        inputs: call.inputs,
        value,
        panic: run.and_then(panic_of),
    }
}

/// Some functions of the standard library give their own place, and then the last link stands in.
fn place_of(request: &Request, judge: &Judge, run: &Run) -> (String, u32) {
    if !run.reply.place.0.starts_with("/rustc/") {
        return run.reply.place.clone();
    }
    let links = judge.links(&judge.path(&run.seen.probes, cfgmark_flow::Then::Panicked)).0;
    let code = links.last().and_then(|&it| judge.flow.graph.links[it].code);
    let text = &request.function.file.text;
    (text.name.clone(), text.source.line(code.unwrap_or(request.function.code.head).start) as u32)
}

fn panic_of(run: &Run) -> Option<String> {
    (run.fate == Fate::Panicked).then(|| run.reply.message.clone())
}

fn solution(judge: &Judge, plan: &Plan, found: &Found, meets: Vec<Words>) -> Solution {
    let links = found
        .run
        .ending()
        .map(|it| judge.links(&judge.path(&found.run.seen.probes, it)).0)
        .unwrap_or_default();
    let is_chosen = |link: &_| {
        judge.flow.graph.links[*link].outcome.as_ref().is_some_and(|it| it.way.is_branch())
    };
    let mut chosen = Vec::from_iter(links.into_iter().filter(is_chosen));
    if chosen.len() > MOST_STEPS {
        let mut seen = BTreeSet::new();
        chosen.retain(|&it| seen.insert(it));
    }
    let mut steps = Vec::from_iter(
        chosen.into_iter().filter_map(|it| Some(judge.steps.words(it)?.plain().to_owned())),
    );
    steps.extend(steps.is_empty().then(|| CALLED.to_owned()));
    Solution {
        call: plan.call(&found.input),
        shown: found.run.reply.shown.clone(),
        panic: panic_of(&found.run),
        meets,
        steps,
    }
}
