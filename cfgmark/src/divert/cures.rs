//! Looks for diversions that make failing tests pass.

use super::candidates::{self, Diversion};
use super::model::TestName;
use super::process::{Cost, Reaper};
use super::trials::{Bench, unrecorded};
use super::witness::Witness;
use crate::calls::OwnerId;
use crate::harness::Outcome;
use crate::project::{Function, Project, SuiteName};
use crate::records::{self, Recording, Style, TrialReader};
use crate::run::Launch;
use crate::words::{Words, count};
use anyhow::Result;
use cfgmark_flow::{Event, Safety, Span};
use cfgmark_runtime::format::Trial;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// How many failing tests are asked about each diversion.
const MOST_FAILING: usize = 6;
/// How many cures are held against passing tests, and against how many.
const MOST_CHECKED: usize = 12;
const MOST_PASSING: usize = 24;
/// A `match` has a diversion for each pair of its arms.
const MOST_AT_ONE_CHOICE: usize = 8;
/// A trial that has to be stopped takes this much of the budget.
const PRICE_OF_A_HANG: usize = 8;
/// No trial is begun once they have had this long on a core.
const MOST_CPU: Duration = Duration::from_secs(10);
/// A cured test must fail this many more times with nothing diverted.
const CONFIRMATIONS: usize = 4;
/// What a test that has never been seen to end is taken to need.
const GUESS: Cost =
    Cost { time: Duration::from_millis(50), cpu: Duration::from_millis(10), memory: 0 };

pub struct Search<'p> {
    pub project: &'p Project,
    pub recording: &'p Recording,
    pub root: &'p Path,
    /// Only these are diverted.
    pub functions: Vec<Function<'p>>,
    /// The quickest first, each with whether it had to be stopped.
    pub failing: Vec<(OwnerId, bool)>,
    pub passing: Vec<OwnerId>,
    /// How many diversions may be tried.
    pub budget: usize,
    pub patience: Duration,
    pub progress: &'p (dyn Fn(&str, String) + Sync),
}

#[derive(Default)]
pub struct Cures<'p> {
    pub found: Vec<Cure<'p>>,
    /// How many failing tests were asked.
    pub asked: usize,
    /// Each choice that was diverted in some way.
    pub tried: Vec<(Function<'p>, Span)>,
    pub untried: usize,
    /// How many functions were left alone, since their modules hold `unsafe` code.
    pub beside_unsafe: usize,
    /// The failing tests that have also passed with nothing diverted.
    pub unsteady: Vec<String>,
}

pub struct Cure<'p> {
    pub function: Function<'p>,
    /// The step, and the choice that it is an outcome of.
    pub spans: Vec<Span>,
    /// What was done, as in "`a` is forced to be true".
    pub words: Words,
    pub cured: Vec<OwnerId>,
    /// Of the passing tests that take the step and were asked, how many still pass, and all.
    pub spared: Option<(usize, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Manner {
    Always,
    /// The condition's other outcome is diverted too.
    Negated,
    /// Only this time, which is the last, and only in the first test.
    Once(u64),
}

type Asked = Vec<(OwnerId, Witness)>;

struct Clinic<'a> {
    recording: &'a Recording,
    project: &'a Project,
    bench: Bench<'a>,
    launches: HashMap<SuiteName, Arc<Launch>>,
}

impl<'p> Search<'p> {
    /// The choices that have the most `suspicion` are tried first.
    pub fn run(&self, suspicion: impl Fn(Function, Span) -> f64) -> Result<Cures<'p>> {
        let (_reaper, reader) = (Reaper::new()?, TrialReader::new(self.root));
        let starts = records::starts(self.root).into_iter().filter(|it| it.style == Style::Harness);
        let launches = starts.map(|it| Ok((it.suite, Arc::new(Launch::read(&it.file)?))));
        let clinic = Clinic {
            recording: self.recording,
            project: self.project,
            bench: Bench::new(self.root, 1, &reader),
            launches: launches.collect::<Result<_>>()?,
        };
        let mut cures = Cures::default();
        let asked = self.admit(&clinic, &mut cures)?;
        let diversions = self.diversions(&asked, &mut cures);
        let mut trials = plan(&diversions, asked.first().map(|it| it.0));
        let weight = |it: &Diversion| suspicion(it.function, it.step.span);
        trials.sort_by(|a, b| weight(b.0).total_cmp(&weight(a.0)));
        if !trials.is_empty() {
            (self.progress)("Trying", count(trials.len().min(self.budget), "diversion"));
        }

        let (mut spent, mut cpu, mut found) = (0, Duration::ZERO, Vec::new());
        for (diversion, manner) in trials {
            if spent >= self.budget || cpu > MOST_CPU {
                cures.untried += 1;
                continue;
            }
            let tests = if matches!(manner, Manner::Once(_)) { &asked[..1] } else { &asked };
            let heard = clinic.ask(tests, manner.trial(diversion))?;
            spent += if heard.is_cut_off { PRICE_OF_A_HANG } else { 1 };
            cpu += heard.cost.cpu;
            cures.tried.extend(spans(diversion).into_iter().map(|it| (diversion.function, it)));
            found.extend((!heard.passed.is_empty()).then_some((diversion, manner, heard.passed)));
        }

        let needs_confirming = !found.is_empty() && self.failing.iter().any(|it| !it.1);
        for _ in (0..CONFIRMATIONS).filter(|_| needs_confirming) {
            for owner in clinic.ask(&asked, unrecorded(Default::default()))?.passed {
                cures.unsteady.extend(self.recording.owners[owner].test.clone());
                found.iter_mut().for_each(|it| it.2.retain(|&it| it != owner));
            }
        }
        cures.unsteady.sort();
        cures.unsteady.dedup();
        found.retain(|it| !it.2.is_empty());
        found.sort_by_key(|it| (matches!(it.1, Manner::Once(_)), std::cmp::Reverse(it.2.len())));
        for (position, (diversion, manner, cured)) in found.into_iter().enumerate() {
            let is_once = matches!(manner, Manner::Once(_));
            let spared = (position < MOST_CHECKED && !is_once)
                .then(|| self.spared(&clinic, &asked[0].1, diversion, manner));
            cures.found.push(Cure {
                function: diversion.function,
                spans: spans(diversion),
                words: manner.words(diversion),
                cured,
                spared: spared.transpose()?,
            });
        }
        Ok(Cures { asked: asked.len(), ..cures })
    }

    /// Tests of one binary that fail alone too. One that ends its process can have no company.
    fn admit(&self, clinic: &Clinic, cures: &mut Cures) -> Result<Asked> {
        let (mut asked, mut loner) = (Asked::new(), None);
        for &(owner, was_stopped) in self.failing.iter().take(2 * MOST_FAILING) {
            let Some(test) = clinic.witness(owner, Cost::allowing(self.patience)) else { continue };
            if asked.first().is_some_and(|it| !it.1.can_share_a_process_with(&test)) {
                continue;
            }
            if was_stopped {
                loner = loner.or(clinic.witness(owner, GUESS).map(|it| (owner, it)));
                continue;
            }
            let name = test.test.name.clone();
            let heard = clinic.ask(&[(owner, test)], unrecorded(Default::default()))?;
            let timed = clinic.witness(owner, heard.cost).map(|it| (owner, it));
            match (heard.passed.len(), heard.answered) {
                (1.., _) => cures.unsteady.push(name),
                (0, 0) => loner = loner.or(timed),
                (0, 1..) => asked.extend(timed),
            }
            if asked.len() == MOST_FAILING || heard.cost.cpu > MOST_CPU / self.budget.max(1) as u32
            {
                break;
            }
        }
        Ok(if asked.is_empty() { Vec::from_iter(loner) } else { asked })
    }

    fn diversions(&self, asked: &Asked, cures: &mut Cures) -> Vec<Diversion<'p>> {
        let (mut all, is_asked) = (Vec::new(), |owner| asked.iter().any(|it| it.0 == owner));
        for functions in self.functions.chunk_by(|a, b| a.file.id == b.file.id) {
            let safety = Safety::of(&functions[0].file.text.source);
            for &function in functions {
                let Ok(flow) = &function.code.flow else { continue };
                let found = candidates::find(self.recording, function, flow, is_asked);
                match !found.is_empty() && safety.has_unsafe_beside(function.code.span) {
                    true => cures.beside_unsafe += 1,
                    false => all.extend(found),
                }
            }
        }
        all
    }

    /// Each passing test is taken to need about what the `failing` one did.
    fn spared(
        &self,
        clinic: &Clinic,
        failing: &Witness,
        diversion: &Diversion,
        manner: Manner,
    ) -> Result<(usize, usize)> {
        let Diversion { function, flow, step, to, .. } = diversion;
        let is_passing = |owner| self.passing.binary_search(&owner).is_ok();
        let takers = candidates::takers(self.recording, *function, flow, is_passing);
        let steps = [Some(step), Some(to).filter(|_| manner == Manner::Negated)];
        let takers = steps.iter().flatten().filter_map(|it| takers.get(&it.event));
        let mut owners = Vec::from_iter(takers.flat_map(|it| it.iter().map(|it| it.0)));
        owners.sort();
        owners.dedup();
        let cost = failing.normal.map_or(GUESS, |it| it.1);
        let mut tests: Asked =
            owners.into_iter().filter_map(|it| Some((it, clinic.witness(it, cost)?))).collect();
        let suite = tests.first().map(|it| it.1.test.suite.clone());
        tests.retain(|it| Some(&it.1.test.suite) == suite.as_ref());
        let stride = tests.len().div_ceil(MOST_PASSING).max(1);
        let tests: Asked = tests.into_iter().step_by(stride).collect();
        if tests.is_empty() {
            return Ok((0, 0));
        }
        let heard = clinic.ask(&tests, manner.trial(diversion))?;
        // The first with no answer ended the process, and the rest never began.
        Ok((heard.passed.len(), tests.len().min(heard.answered + 1)))
    }
}

/// What some tests did in one process.
struct Heard {
    passed: Vec<OwnerId>,
    /// How many passed or failed.
    answered: usize,
    is_cut_off: bool,
    cost: Cost,
}

impl Clinic<'_> {
    /// Nothing unless the test has the standard harness.
    fn witness(&self, owner: OwnerId, normal: Cost) -> Option<Witness> {
        let owner = &self.recording.owners[owner];
        let suite = owner.suite.name(&self.project.workspace);
        let launch = self.launches.get(&suite)?.clone();
        Some(Witness::timed(TestName { name: owner.test.clone()?, suite }, launch, normal))
    }

    fn ask(&self, tests: &[(OwnerId, Witness)], trial: Trial) -> Result<Heard> {
        let witnesses = Vec::from_iter(tests.iter().map(|it| &it.1));
        let normals = witnesses.iter().filter_map(|it| it.normal);
        let normal = normals.fold(Cost::default(), |all, it| all.and(it.1));
        let (ending, cost) = self.bench.run(&witnesses, trial, normal)?;
        let outcomes = self.bench.outcomes();
        let passed =
            tests.iter().filter(|it| outcomes.get(&it.1.test.name) == Some(&Outcome::Passed));
        let (passed, answered) = (passed.map(|it| it.0).collect(), outcomes.len());
        Ok(Heard { passed, answered, is_cut_off: ending.is_cut_off(), cost })
    }
}

impl Manner {
    fn trial(self, diversion: &Diversion) -> Trial {
        let always = unrecorded(diversion.order);
        match self {
            Manner::Always => always,
            Manner::Negated => Trial { from: Trial::EITHER_WAY, ..always },
            Manner::Once(only) => Trial { only, puts_off: 0, ..always },
        }
    }

    fn words(self, Diversion { step, to, flow, order, .. }: &Diversion) -> Words {
        let is_once = matches!(self, Manner::Once(_));
        let words = match step.event {
            _ if order.puts_off && !is_once => {
                Words::new("the loop goes round once more after ").and(&step.words)
            }
            Event::Condition(id, value) => {
                let condition = Words::default().code(&flow.conditions[id].text);
                match self {
                    Manner::Negated => condition.text(" is negated"),
                    _ => condition.text(format!(" is forced to be {}", !value)),
                }
            }
            _ => step.words.clone().text(" is sent to ").and(&to.words),
        };
        words.text(if is_once { " just once, at the last chance" } else { "" })
    }
}

/// Every way to try each diversion, up to a limit for each choice.
fn plan<'d, 'p>(
    diversions: &'d [Diversion<'p>],
    first_test: Option<OwnerId>,
) -> Vec<(&'d Diversion<'p>, Manner)> {
    let mut by_choice = Vec::from_iter(diversions);
    by_choice.sort_by_key(|it| (it.function.id, it.node, it.order.switch));
    let mut trials = Vec::new();
    for ways in by_choice.chunk_by(|a, b| a.order.switch == b.order.switch) {
        let negated = match *ways {
            [a, b] if !a.order.puts_off && !b.order.puts_off => {
                matches!(a.step.event, Event::Condition(..)).then_some((a, Manner::Negated))
            }
            _ => None,
        };
        let once = ways.iter().filter_map(|&it| {
            let choices = &it.takers.iter().find(|it| Some(it.0) == first_test)?.1;
            let times = choices.iter().find(|choice| Some(choice.0) == it.step.link)?.1;
            (times > 1).then_some((it, Manner::Once(times)))
        });
        let always = ways.iter().map(|&it| (it, Manner::Always));
        trials.extend(always.chain(negated).chain(once).take(MOST_AT_ONE_CHOICE));
    }
    trials
}

fn spans(Diversion { step, node, flow, .. }: &Diversion) -> Vec<Span> {
    [step.span].into_iter().chain(node.map(|it| flow.graph.nodes[it].span)).collect()
}
