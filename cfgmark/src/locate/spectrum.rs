//! Which tests ran each line, and which took each outcome of its choices.

use super::cases::{Failure, TestId, Tests};
use super::lines::{self, Line};
use crate::calls::Calls;
use crate::project::Function;
use crate::records::Recording;
use crate::steps::Steps;
use crate::words::Words;
use cfgmark_flow::{Decoder, Event, Flow, Id, Table};
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// What a passing test counts for where it is known to pass by coincidence.
const COINCIDENTAL: f64 = 0.25;

pub struct Spectrum<'p> {
    pub lines: BTreeMap<Line, Row<'p>>,
    /// The lines and outcomes that each test passed, numbered in no particular way.
    marks: Table<TestId, FixedBitSet>,
    /// How many statements each test ran.
    pub steps: Table<TestId, u64>,
}

pub struct Row<'p> {
    /// The first that has code on the line.
    pub function: Function<'p>,
    pub tests: FixedBitSet,
    pub outcomes: Vec<(Words, FixedBitSet)>,
    pub operations: u32,
    /// As in [`lines::work`]. The pattern of an arm counts too.
    pub work: u32,
}

/// How many tests of each kind passed something, and what that says.
#[derive(Clone, Copy)]
pub struct Tally {
    pub failing: usize,
    pub passing: usize,
    /// Among the passing ones.
    pub coincidental: usize,
    all_failing: usize,
}

impl<'p> Row<'p> {
    fn new(function: Function<'p>) -> Row<'p> {
        Row { function, tests: FixedBitSet::new(), outcomes: Vec::new(), operations: 0, work: 0 }
    }
}

impl Tally {
    pub fn new(tests: &Tests, line: Line, takers: &FixedBitSet) -> Tally {
        let failing = takers.intersection_count(&tests.failing);
        let passing = takers.intersection(&tests.passing);
        Tally {
            failing,
            passing: takers.intersection_count(&tests.passing),
            coincidental: passing
                .filter(|&it| tests.is_coincidental(TestId::new(it), line))
                .count(),
            all_failing: tests.failing.count_ones(..),
        }
    }

    pub fn plain_ochiai(self) -> f64 {
        Tally { coincidental: 0, ..self }.ochiai()
    }

    pub fn ochiai(self) -> f64 {
        let takers =
            (self.failing + self.passing) as f64 - self.coincidental as f64 * (1.0 - COINCIDENTAL);
        self.failing as f64 / (self.all_failing as f64 * takers).sqrt().max(f64::MIN_POSITIVE)
    }
}

impl<'p> Spectrum<'p> {
    pub fn new(functions: &[Function<'p>], recording: &Recording, tests: &Tests) -> Spectrum<'p> {
        let parts = functions.par_iter().filter_map(|&function| {
            Some((
                function,
                Passed::new(function, function.code.flow.as_ref().ok()?, recording, tests)?,
            ))
        });
        let (mut lines, mut steps) = (BTreeMap::new(), tests.all.with(0_u64));
        for (function, Passed { flow, events, statements }) in parts.collect::<Vec<_>>() {
            statements
                .into_iter()
                .for_each(|(it, more)| steps[it] = more.saturating_add(steps[it]));
            let (words, work) = (Steps::new(flow), flow.data.as_ref().map(|it| lines::work(&it.0)));
            for (event, takers) in events {
                let new = || Row::new(function);
                if let Some(line) = Line::of_event(function, flow, event) {
                    let row = lines.entry(line).or_insert_with(new);
                    row.tests.union_with(&takers);
                    row.operations += u32::from(matches!(event, Event::Op(_)));
                    row.work += match (event, &work) {
                        (Event::Op(op), Some(work)) => work[op],
                        _ => u32::from(matches!(event, Event::Arm(_))),
                    };
                }
                if let Some(line) = Line::of_short_circuit(function, flow, event) {
                    lines.entry(line).or_insert_with(new).tests.union_with(&takers);
                }
                if let Some((span, words)) = outcome(&words, event) {
                    let row = lines.entry(Line::at(function, span)).or_insert_with(new);
                    row.tests.union_with(&takers);
                    row.outcomes.push((words, takers));
                }
            }
        }
        // The records show a statement that panics only as far as its start.
        for (id, test) in tests.all.iter() {
            let Some(Failure::Panicked(panic)) = &test.failure else { continue };
            let mut in_file = functions.iter().filter(|it| it.file.text.name == panic.file);
            let holds = |it: &&Function| {
                let [first, last] =
                    [it.code.span.start, it.code.span.end].map(|at| it.file.text.source.line(at));
                (first..=last).contains(&panic.line)
            };
            if let Some(&function) = in_file.find(holds) {
                let line = Line { file: function.file.id, number: panic.line };
                lines.entry(line).or_insert(Row::new(function)).tests.grow_and_insert(id.index());
            }
        }
        let mut marks = tests.all.with(FixedBitSet::new());
        let sets = lines.values().flat_map(|row: &Row| {
            [&row.tests].into_iter().chain(row.outcomes.iter().map(|it| &it.1))
        });
        for (mark, takers) in sets.enumerate() {
            takers.ones().for_each(|test| marks[TestId::new(test)].grow_and_insert(mark));
        }
        Spectrum { lines, marks, steps }
    }

    /// The lines that some failing test ran.
    pub fn suspects(&self, tests: &Tests) -> impl Iterator<Item = (&Line, &Row<'p>)> {
        self.lines.iter().filter(|it| !it.1.tests.is_disjoint(&tests.failing))
    }

    /// The share that two tests have in common, of the lines and outcomes that either passed.
    pub fn likeness(&self, a: TestId, b: TestId) -> f64 {
        let (a, b) = (&self.marks[a], &self.marks[b]);
        a.intersection_count(b) as f64 / a.union_count(b).max(1) as f64
    }

    /// Those of `others` that have anything in common with `test`, the most alike first.
    pub fn most_like(&self, test: TestId, others: impl Iterator<Item = TestId>) -> Vec<TestId> {
        let mut alike = Vec::from_iter(others.map(|it| (self.likeness(test, it), it)));
        alike.retain(|it| it.0 > 0.0);
        alike.sort_by(|a, b| b.0.total_cmp(&a.0).then(self.steps[a.1].cmp(&self.steps[b.1])));
        alike.into_iter().map(|it| it.1).collect()
    }
}

/// What the tests did in one function.
struct Passed<'p> {
    flow: &'p Flow,
    events: BTreeMap<Event, FixedBitSet>,
    statements: Vec<(TestId, u64)>,
}

impl<'p> Passed<'p> {
    fn new(
        function: Function,
        flow: &'p Flow,
        recording: &Recording,
        tests: &Tests,
    ) -> Option<Passed<'p>> {
        let (tree, decoder) = (recording.tree(function.code.id)?, Decoder::new(flow));
        let (mut events, mut statements) = (FxHashMap::<Event, FixedBitSet>::default(), Vec::new());
        for calls in tree.calls.chunk_by(|a, b| a.owner == b.owner) {
            let Some(test) = tests.of_owner(calls[0].owner) else { continue };
            let counts = Calls::new(flow, &decoder, tree, calls.iter().copied()).event_counts();
            counts
                .keys()
                .for_each(|&it| events.entry(it).or_default().grow_and_insert(test.index()));
            let ran = counts.iter().filter(|it| matches!(it.0, Event::Statement(_)));
            statements.push((test, ran.fold(0, |sum, it| it.1.saturating_add(sum))));
        }
        Some(Passed { flow, events: events.into_iter().collect(), statements })
    }
}

/// Where the choice is that `event` is an outcome of, and the step.
pub fn outcome(steps: &Steps, event: Event) -> Option<(cfgmark_flow::Span, Words)> {
    let flow = steps.flow();
    match event {
        Event::Begin(id) => {
            let link = &flow.graph.links[id];
            link.outcome.as_ref().filter(|it| it.way.is_branch())?;
            Some((flow.graph.nodes[link.from].span, steps.words(id)?))
        }
        Event::Condition(id, value) => {
            let condition = &flow.conditions[id];
            let way = flow.decisions[condition.decision].kind.way(value);
            Some((condition.span, steps.words_at(&condition.text, way, condition.span)))
        }
        _ => None,
    }
}
