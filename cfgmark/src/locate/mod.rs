//! Ranks the lines that may have made tests fail.

mod align;
mod bearing;
mod cases;
mod comparison;
mod course;
mod evidence;
mod follow;
mod idle;
mod lines;
pub mod model;
mod score;
mod spectrum;

use crate::config::Config;
use crate::data::Declared;
use crate::diagnostic::Diagnostic;
use crate::divert::{Cures, Mishaps, Search};
use crate::project::selection::Selection;
use crate::project::{Function, Project};
use crate::records::Recording;
use crate::replay::Programs;
use crate::words::{Words, count};
use anyhow::Result;
use cases::{TestId, Tests};
use cfgmark_flow::Id;
use evidence::Evidence;
use follow::Followed;
use lines::Line;
use model::{Comparison, FailingTest, Located, Suspect};
use rustc_hash::FxHashMap;
use spectrum::{Spectrum, Tally};
use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

/// How many failing tests are set against the most similar passing one.
const MOST_PAIRS: usize = 32;
/// How many lines are kept on each side of a suspect.
const CONTEXT: usize = 3;

pub struct Job<'p> {
    /// It must have data.
    pub project: &'p Project,
    pub config: &'p Config,
    pub selection: &'p Selection,
    /// For the deep build, on top of the selection's.
    pub build_flags: Vec<OsString>,
    /// Of a run in the build for diversions, which left what its tests are started by under `root`.
    pub recording: &'p Recording,
    pub mishaps: &'p Mishaps,
    pub root: &'p Path,
    pub patience: Duration,
    pub most_diversions: usize,
    pub progress: &'p (dyn Fn(&str, String) + Sync),
}

impl<'p> Job<'p> {
    pub fn run(&self) -> Result<Located> {
        let mut located = Located { schema: 1, ..Located::default() };
        let missing = &mut located.missing;
        let functions = self.project.functions();
        let functions: Vec<Function> =
            functions.filter(|it| !it.marks().test_code && !self.config.excludes(*it)).collect();
        let mut tests = Tests::new(self, &functions, missing)?;
        located.passing = tests.passed().count();
        located.failing.extend(tests.all.rows().iter().filter_map(|it| {
            Some(FailingTest { name: it.name.clone(), reason: it.failure.as_ref()?.words() })
        }));
        let unexplained = self.mishaps.unexplained.iter();
        let mut unexplained = unexplained.map(|it| format!("the test binary of {it} failed"));
        if located.failing.is_empty() {
            let Some(what) = unexplained.next() else { return Ok(located) };
            let error = Diagnostic::error(format!("{what}, and none of its tests fails alone"));
            return Err(error.help("see what it printed above").into());
        }
        missing.extend(unexplained.map(|it| Words::new(format!("why {it} as a whole"))));

        let spectrum = &Spectrum::new(&functions, self.recording, &tests);
        let (idle, mut failing): (Vec<_>, Vec<_>) =
            tests.failed().partition(|&it| spectrum.steps[it] == 0);
        idle.iter().for_each(|it| tests.failing.remove(it.index()));
        failing.sort_by_key(|&it| spectrum.steps[it]);
        let tests = &tests;
        let pairs = failing.iter().take(MOST_PAIRS);
        let pairs =
            pairs.filter_map(|&it| Some((it, *spectrum.most_like(it, tests.passed()).first()?)));
        let pairs = Vec::from_iter(pairs);
        let doctests = failing.extract_if(.., |it| tests.all[*it].is_doctest()).count();
        self.note_gaps(&functions, (idle.len(), doctests, located.passing), missing);

        let declared = &Declared::of(self.project);
        let programs = &Programs::new(self.project, declared);
        let (mut followed, mut cures) = (Followed::default(), Cures::default());
        if !failing.is_empty() {
            match follow::follow(self, programs, (tests, spectrum), &failing, missing) {
                Ok(found) => followed = found,
                Err(error) => missing.push(Words::new(format!(
                    "slices and aligned runs, since the deeper run failed: {error:#}"
                ))),
            }
            cures = self.search(functions, (tests, spectrum), &failing, &followed, missing)?;
        }
        let differences = followed.failing.iter().filter_map(|run| {
            let (test, alignment) = run.nearest.as_ref()?;
            let sites = alignment.differences.iter().map(|&it| run.course.steps[it].site);
            Some((*test, sites.filter_map(|it| comparison::line_of(programs, it)).collect()))
        });
        let mut sizes = FxHashMap::default();
        for (_, row) in spectrum.suspects(tests) {
            *sizes.entry(row.function.id).or_default() += row.operations;
        }
        let evidence = Evidence {
            sizes,
            tests,
            spectrum,
            pairs,
            followed: &followed,
            differences: differences.collect(),
            cures: &cures,
            predicates: followed.predicates(programs),
            diverted: cures.tried.iter().map(|it| Line::at(it.0, it.1)).collect(),
        };
        let ranked = rank(&evidence);
        let scores: FxHashMap<Line, f64> = ranked.iter().map(|it| (it.0, it.1.score)).collect();
        located.comparisons = compare(programs, &evidence, &scores);
        located.suspects = ranked.into_iter().map(|it| it.1).collect();
        Ok(located)
    }

    /// The first two counts are of failing tests: those with no readable call, and doctests.
    fn note_gaps(
        &self,
        functions: &[Function],
        (idle, doctests, passing): (usize, usize, usize),
        missing: &mut Vec<Words>,
    ) {
        let is_untraced =
            |it: &&Function| it.code.flow.is_err() || self.recording.why_untraced(**it).is_some();
        let untraced = functions.iter().filter(is_untraced).count();
        let is_incomplete = self.recording.runs.rows().iter().any(|it| it.incomplete);
        let gaps = [
            (
                idle > 0,
                format!(
                    "anything on {} with no readable call of traced code",
                    count(idle, "failing test")
                ),
            ),
            (
                doctests > 0,
                format!(
                    "slices, aligned runs and diversions for {}: only the spectrum covers doctests",
                    count(doctests, "failing doctest")
                ),
            ),
            (passing == 0, "all that passing tests could tell, since none passed".to_owned()),
            (
                untraced > 0,
                format!("anything on {} that could not be traced", count(untraced, "function")),
            ),
            (is_incomplete, "some calls, whose records were lost".to_owned()),
        ];
        missing.extend(gaps.into_iter().filter(|it| it.0).map(|it| Words::new(it.1)));
    }

    fn search(
        &self,
        functions: Vec<Function<'p>>,
        (tests, spectrum): (&Tests, &Spectrum),
        failing: &[TestId],
        followed: &Followed,
        missing: &mut Vec<Words>,
    ) -> Result<Cures<'p>> {
        let Job { project, recording, root, patience, progress, most_diversions: budget, .. } =
            *self;
        if budget == 0 {
            missing
                .push(Words::new("diversions, which ").code("--diversions 0").text(" turns off"));
            return Ok(Cures::default());
        }
        // No weight of the score has a say here, so the signals do not change with the weights.
        let suspicion = spectrum.lines.iter().map(|(&line, row)| {
            let sets = row.outcomes.iter().map(|it| &it.1).chain([&row.tests]);
            let ochiai = sets.map(|it| Tally::new(tests, line, it).ochiai()).fold(0.0, f64::max);
            let mut slices = followed.failing.iter().flat_map(|it| &it.slice);
            (line, if slices.any(|it| it.contains_key(&line)) { 2.0 * ochiai } else { ochiai })
        });
        let suspicion: FxHashMap<Line, f64> = suspicion.collect();
        let failing = failing.iter().map(|&it| (tests.all[it].owner, tests.all[it].was_stopped()));
        let (failing, mut passing) =
            (failing.collect(), Vec::from_iter(tests.passed().map(|it| tests.all[it].owner)));
        passing.sort();
        let search = Search {
            project,
            recording,
            root,
            functions,
            failing,
            passing,
            budget,
            patience,
            progress,
        };
        let cures = search.run(|function, span| {
            suspicion.get(&Line::at(function, span)).copied().unwrap_or_default()
        })?;

        for name in &cures.unsteady {
            let words = Words::new("diversions for ").code(name);
            missing.push(words.text(", which also passes with nothing diverted"));
        }
        if cures.asked == 0 && cures.unsteady.is_empty() {
            missing.push(Words::new("diversions, which need a test with the standard harness"));
        }
        if cures.beside_unsafe > 0 {
            let words = format!("diversions in {} beside ", count(cures.beside_unsafe, "function"));
            missing.push(Words::new(words).code("unsafe").text(" code"));
        }
        if cures.untried > 0 {
            let words = format!("{} beyond the budget; see ", count(cures.untried, "diversion"));
            missing.push(Words::new(words).code("--diversions"));
        }
        Ok(cures)
    }
}

fn rank(evidence: &Evidence) -> Vec<(Line, Suspect)> {
    let lines = Vec::from_iter(evidence.spectrum.suspects(evidence.tests));
    let charges = Vec::from_iter(lines.iter().map(|it| evidence.against(*it.0)));
    let terms = score::terms(&Vec::from_iter(charges.iter().map(|it| it.signals)));
    let mut suspects = Vec::new();
    for (((&line, row), charge), terms) in lines.into_iter().zip(charges).zip(terms) {
        let text = &row.function.file.text;
        let code = |line| {
            let start = text.source.offset(cfgmark_flow::Position { line, column: 1 })?;
            text.source.text()[start..].lines().next()
        };
        let around = line.number.saturating_sub(CONTEXT)..=line.number + CONTEXT;
        let suspect = Suspect {
            file: text.name.clone(),
            line: line.number,
            function: row.function.name.to_owned(),
            code: code(line.number).unwrap_or_default().trim().to_owned(),
            context: around.filter_map(|it| Some((it, code(it)?.to_owned()))).collect(),
            score: score::score(&terms, &score::WEIGHTS.map(|it| it.1)),
            why: Words::join(charge.reasons.clone(), "; "),
            reasons: charge.reasons,
            signals: charge.signals,
        };
        suspects.push((line, suspect));
    }
    suspects.sort_by(|a, b| b.1.score.total_cmp(&a.1.score).then(a.1.file.cmp(&b.1.file)));
    suspects
}

fn compare(
    programs: &Programs,
    &Evidence { tests, followed, .. }: &Evidence,
    scores: &FxHashMap<Line, f64>,
) -> Vec<Comparison> {
    let comparisons = followed.failing.iter().filter_map(|run| {
        let (nearest, alignment) = run.nearest.as_ref()?;
        let (failing, passing) = (&run.course, &followed.passing[nearest].course);
        let pair = comparison::Pair { programs, failing, passing, alignment };
        Some(Comparison {
            failing: tests.all[run.test].name.clone(),
            passing: tests.all[*nearest].name.clone(),
            differences: alignment.differences.len(),
            is_cut_short: failing.is_cut_short || passing.is_cut_short,
            rows: pair.rows(|line| scores.get(&line).copied().unwrap_or_default()),
        })
    });
    let mut comparisons = Vec::from_iter(comparisons);
    // One with no difference has the least to show.
    comparisons.sort_by_key(|it| (it.differences == 0, it.differences));
    comparisons
}
