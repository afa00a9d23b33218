//! Proves obligations infeasible: measures the criterion over every run that cannot be ruled out.
//! What even those leave missing, no input can cover.

use super::judge::{Judge, Path};
use super::key::Key;
use crate::criteria::{Criterion, DEFAULT_LAPS, Obligation};
use crate::words::Words;
use cfgmark_flow::{Source, Turn};
use cfgmark_symbolic::{Effort, Engine, Exploration, Level, Obstacle};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Bounded loops are followed to their ends if they have at most this many laps.
const MANY_LAPS: usize = 40;

#[derive(Clone, Serialize, Deserialize)]
pub struct Proof {
    /// The steps that cannot all be taken, in source order, as text and code by turns.
    pub conflict: Vec<Vec<String>>,
    pub needs_overflow_checks: bool,
}

pub struct Prover<'a> {
    judge: &'a Judge<'a>,
    source: &'a Source,
    /// What is left to try, the last first.
    levels: Vec<Level>,
    is_local: bool,
    /// The links that every exploration has left open.
    possible: Option<BTreeSet<cfgmark_flow::LinkId>>,
    pub proofs: BTreeMap<Key, Proof>,
    /// Why there are no more proofs.
    pub doubt: Words,
}

/// How many laps of a loop one obligation can span, and whether it lies within one decision.
fn extent(criterion: &Criterion, laps: Option<u32>) -> Option<(usize, bool)> {
    Some(match criterion.name {
        "statement" | "decision" | "branch" | "condition" | "compound" | "mcdc"
        | "mcdc-masking" | "error-link" => (1, true),
        "edge-pair" | "prime" | "basis" | "boundary-interior" => (2, false),
        name if name.starts_with("all-") => (2, false),
        "loop-boundary" => (3, false),
        "path" => (laps.unwrap_or(DEFAULT_LAPS) as usize + 1, false),
        _ => return None,
    })
}

impl<'a> Prover<'a> {
    pub fn new(judge: &'a Judge, source: &'a Source, laps: Option<u32>) -> Prover<'a> {
        let extent = extent(judge.criterion, laps);
        let level = |exact_laps, loose_laps| Level {
            exact_laps,
            loose_laps,
            follows_calls: true,
            merges: false,
        };
        let levels = match extent {
            // A path with more laps than it asks for counts for nothing, so those need no stand-in.
            Some((laps, _)) if judge.criterion.name == "path" => {
                vec![level(MANY_LAPS.max(laps), 1), level(laps, 1)]
            }
            Some((laps, _)) => vec![level(MANY_LAPS, laps), level(3, laps), level(0, laps)],
            None => Vec::new(),
        };
        let doubt = Words::new(format!("cfgmark makes no proofs for {}", judge.criterion.name));
        Prover {
            judge,
            source,
            levels,
            is_local: extent.is_some_and(|it| it.1),
            possible: None,
            proofs: BTreeMap::new(),
            doubt,
        }
    }

    pub fn is_done(&self) -> bool {
        self.levels.is_empty()
    }

    /// Tries the next level. `real` are calls that have been made.
    pub fn advance(
        &mut self,
        engine: &mut Engine,
        real: &[Path],
        checks_overflow: bool,
        budget: Effort,
        is_late: &dyn Fn() -> bool,
    ) {
        let Some(level) = self.levels.pop() else { return };
        let is_closer = level.exact_laps > 0 && self.doubt.plain().contains("loop");
        let exploration = match engine.explore(level, checks_overflow, budget, is_late) {
            Ok(exploration) => exploration,
            Err(obstacle) => {
                self.levels.clear();
                let reason = match obstacle {
                    _ if is_closer => return,
                    Obstacle::TooManyPaths => {
                        self.levels.extend(self.looser(level));
                        "it has too many paths to follow them all".to_owned()
                    }
                    Obstacle::Unmodelled(reason) => reason,
                };
                return self.doubt = Words::new(reason);
            }
        };
        let possible =
            BTreeSet::from_iter(exploration.runs.iter().flat_map(|it| it.links.iter().copied()));
        self.possible = Some(self.possible.take().map_or(possible.clone(), |it| &it & &possible));
        let proved = self.proved(engine, &exploration, real);
        // A proof that holds when arithmetic wraps holds under every profile.
        let wrapping = (exploration.assumes_checks && !proved.is_empty())
            .then(|| engine.explore(level, false, budget, is_late));
        let general = wrapping.and_then(Result::ok).map(|it| self.proved(engine, &it, real));
        for (key, conflict) in general.into_iter().flatten() {
            self.proofs.insert(key, Proof { conflict, needs_overflow_checks: false });
        }
        for (key, conflict) in proved {
            self.proofs
                .entry(key)
                .or_insert(Proof { conflict, needs_overflow_checks: exploration.assumes_checks });
        }
        if !exploration.has_loose_laps {
            self.levels.clear();
        }
        self.doubt = doubt(&exploration, level);
    }

    /// A real call that did what was ruled out shows the model to be wrong, and no proof stands then.
    pub fn check_against<'p>(&mut self, real: impl Iterator<Item = &'p Path> + Clone) {
        let (judge, Some(possible)) = (self.judge, &self.possible) else { return };
        let open = BTreeSet::from_iter(
            judge.missing(real.clone().collect::<Vec<_>>()).iter().map(|it| judge.key(it)),
        );
        let is_met =
            judge.criterion.name != "basis" && self.proofs.keys().any(|it| !open.contains(it));
        if is_met || real.flat_map(|it| judge.links(it).0).any(|it| !possible.contains(&it)) {
            self.proofs.clear();
            self.doubt =
                Words::new("a real call went a way that cfgmark's model of the code rules out");
        }
    }

    fn looser(&self, level: Level) -> Option<Level> {
        match level {
            Level { merges: false, .. } if self.is_local => Some(Level { merges: true, ..level }),
            Level { follows_calls: true, .. } => Some(Level { follows_calls: false, ..level }),
            _ => None,
        }
    }

    fn proved(
        &self,
        engine: &mut Engine,
        exploration: &Exploration,
        real: &[Path],
    ) -> Vec<(Key, Vec<Vec<String>>)> {
        let (judge, mut distinct) = (self.judge, BTreeSet::new());
        let runs = exploration
            .runs
            .iter()
            .filter(|it| distinct.insert((&it.probes, format!("{:?}", it.ending))));
        let possible = Vec::from_iter(runs.map(|it| judge.path(&it.probes, it.ending)));
        let open = BTreeSet::from_iter(judge.missing(real).iter().map(|it| judge.key(it)));
        let missing = judge.missing(real.iter().chain(&possible)).into_iter();
        let missing = missing.filter(|it| !it.is_unknown && open.contains(&judge.key(it)));
        let new = missing
            .filter(|it| self.proofs.get(&judge.key(it)).is_none_or(|it| it.needs_overflow_checks));
        new.filter_map(|it| Some((judge.key(&it), self.conflict(engine, exploration, &it)?)))
            .collect()
    }

    /// Nothing if some call may take all its links, and only the markers cannot show that it did.
    fn conflict(
        &self,
        engine: &mut Engine,
        exploration: &Exploration,
        obligation: &Obligation,
    ) -> Option<Vec<Vec<String>>> {
        let mut runs = [&obligation.links, &obligation.other_links].into_iter();
        let steps = match runs.find_map(|links| engine.conflict(exploration, links)) {
            Some(turns) => Vec::from_iter(turns.into_iter().map(|it| self.words(it))),
            // The conditions under `|` and `&` have no links.
            None if self.is_local && self.judge.criterion.name != "statement" => {
                let lacking = obligation.notes.iter().filter_map(|it| it.after("lacks: "));
                lacking.chain([obligation.words.clone()]).take(1).collect()
            }
            None => return None,
        };
        Some(steps.iter().map(|it| it.parts().into_iter().map(str::to_owned).collect()).collect())
    }

    fn words(&self, (turn, is_made): (Turn, bool)) -> Words {
        let links = &self.judge.flow.graph.links;
        let link =
            links.ids().find(|&it| links[it].outcome.as_ref().and_then(Turn::of) == Some(turn));
        let code = Words::default().code(self.source.excerpt(turn.span()));
        match (link.and_then(|it| self.judge.steps.words(it)), turn) {
            _ if !is_made => code.text(" does not match"),
            (Some(words), _) => words,
            (None, Turn::Test(_, value)) => code.text(format!(" is {value}")),
            (None, Turn::Arm(_)) => code.text(" matches"),
        }
    }
}

fn doubt(exploration: &Exploration, level: Level) -> Words {
    let unmodelled = exploration.unmodelled.iter().take(3).map(|it| Words::default().code(it));
    let reasons = [
        (!exploration.unmodelled.is_empty())
            .then(|| Words::new("cfgmark does not follow ").and(&Words::join(unmodelled, ", "))),
        exploration.solver_gave_up.then(|| Words::new("the solver ran out of budget")),
        exploration.has_loose_laps.then(|| Words::new("a loop may make any number of laps")),
        level.merges.then(|| Words::new("it has too many paths to follow one by one")),
    ];
    let reasons = Words::join(reasons.into_iter().flatten(), "; ");
    if reasons.is_empty() {
        Words::new("it may depend on values that cfgmark does not model or cannot build")
    } else {
        reasons
    }
}

impl Proof {
    pub fn steps(&self) -> impl Iterator<Item = Words> {
        self.conflict.iter().map(|parts| {
            parts.iter().enumerate().fold(Words::default(), |all, (at, part)| {
                if at % 2 == 0 { all.text(part) } else { all.code(part) }
            })
        })
    }

    pub fn reason(&self) -> Words {
        let mut steps = Vec::from_iter(self.steps());
        let words = match steps.pop() {
            None => Words::new("every call panics, or never ends, before it gets there"),
            Some(last) if steps.is_empty() => Words::new("no input makes it so that ").and(&last),
            Some(last) => last.text(" conflicts with ").and(&Words::join(steps, " and ")),
        };
        words.text(if self.needs_overflow_checks { ", while overflow checks are on" } else { "" })
    }
}
