//! Dynamic and relevant slices, from the replay of one test.

use super::Sites;
use super::counts::Counter;
use super::model::{Kind, Line, Origin, Slice, What};
use super::phases::{self, Recorder, Scope};
use super::start::Start;
use super::view::{self, Found};
use crate::deep::{CallNumber, Ending, Omissions, TestRun};
use crate::diagnostic::Diagnostic;
use crate::harness::Outcome;
use crate::project::FunctionId;
use crate::replay::{Frame, Keep, Node, Programs, Replayed, Watcher, World, replay};
use crate::words::{count, grouped};
use anyhow::Result;
use cfgmark_flow::data::{Action, OpId, Place};
use cfgmark_flow::{Event, Id, StatementId, Table};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

pub struct Question<'a, 'p> {
    pub kind: Kind,
    /// Without one, it starts from the failure or else from every assertion.
    pub start: Option<&'a Start<'p>>,
    /// Which time that the line ran, from 1. The default is the last.
    pub time: Option<u64>,
    pub phases: Option<Scope>,
    pub wants_counts: bool,
}

struct Watch<'a, 'p> {
    line: Option<LineWatch<'a, 'p>>,
    ran: Table<FunctionId, FixedBitSet>,
    /// Where the rule for untraced code was used.
    untraced: Sites,
    last_choice: Node,
    phases: Option<Recorder>,
    counter: Option<Counter>,
}

/// Gathers the values of one time that a line ran.
struct LineWatch<'a, 'p> {
    start: &'a Start<'p>,
    wanted: Option<u64>,
    times: u64,
    /// For each call that has been on the line, which time that was and how far it came.
    calls: FxHashMap<CallNumber, (u64, OpId)>,
    roots: Vec<Node>,
}

pub fn of_run<'p>(
    programs: &'p Programs<'p>,
    run: &TestRun,
    omissions: &Omissions,
    question: &Question<'_, 'p>,
) -> Result<Slice> {
    let line = question.start.map(|start| {
        let (calls, roots) = Default::default();
        LineWatch { start, wanted: question.time, times: 0, calls, roots }
    });
    let ran = programs.project.functions().map(|_| FixedBitSet::new()).collect();
    let phases = question.phases.clone().map(Recorder::new);
    let counter = question.wants_counts.then(Counter::default);
    let mut watch =
        Watch { line, ran, phases, counter, untraced: Sites::default(), last_choice: Node::NONE };
    let keep = if question.kind == Kind::Relevant { Keep::Relevant } else { Keep::Dynamic };
    let replayed = replay(programs, run, keep, &mut watch)?;
    let (roots, mut from) = match watch.line.take() {
        Some(line) => line.finish(run, &replayed)?,
        None => ending(run, &replayed, watch.last_choice)?,
    };

    let (mut sites, mut starts) = (Sites::default(), Sites::default());
    let mut members = FixedBitSet::with_capacity(
        watch.phases.as_ref().map_or(0, |_| replayed.log.now().index() + 1),
    );
    let mut of_statements = Sites::default();
    let mut unmet = roots.iter().rev().peekable();
    replayed.log.sweep(&roots, |node, site, _| {
        if let Some(site) = site.filter(|&it| !sites.has(it)) {
            sites.add(site);
            if view::first_line(programs, site).is_some() {
                of_statements.add(site);
            }
        }
        if watch.phases.is_some() && site.is_some_and(|it| of_statements.has(it)) {
            members.insert(node.index());
        }
        while unmet.next_if(|&&root| root >= node).is_some() {
            site.into_iter().for_each(|it| starts.add(it));
        }
    });
    if from.place.is_none() && from.what != What::Assertions {
        from.place = sites.all.iter().find_map(|&site| view::first_line(programs, site));
    }
    if from.what != What::Assertions {
        starts = Sites::default();
    }
    let ran = watch.ran.rows().iter().map(|it| it.count_ones(..)).sum();
    let counts =
        watch.counter.map(|it| it.finish(programs, (&replayed.log, &roots), &watch.untraced));
    let found = Found { kind: question.kind, from, sites, starts, untraced: watch.untraced };
    let mut slice = view::slice(programs, found);
    (slice.test, slice.outcome) = (Some(run.test.name.clone()), Some(run.outcome));
    (slice.statements.ran, slice.statements.counts) = (Some(ran), counts);
    slice.notes.extend(doubts(programs, run, omissions, &replayed));
    let phases =
        watch.phases.map(|it| phases::find(programs, it, (&replayed.log, &roots), &members));
    slice.phases = phases.transpose()?;
    Ok(slice)
}

/// What to start from when no line is given. The nodes are sorted.
fn ending(
    run: &TestRun,
    replayed: &Replayed,
    last: Node,
) -> Result<(Vec<Node>, Origin), Diagnostic> {
    let panic = run.last_panic().filter(|_| run.outcome != Outcome::Passed);
    let place = panic.map(|it| Line { file: it.file.clone(), line: it.line });
    let failure = replayed.failure.filter(|it| it.is_some() || panic.is_some());
    let (mut roots, from) = match (run.outcome, failure) {
        (Outcome::Failed, Some(failure)) if !replayed.is_cut_short => {
            let text = match panic {
                Some(it) => format!("the panic at {}:{}", it.file, it.line),
                None => "the error that the test returned".to_owned(),
            };
            (vec![failure], Origin::new(What::Failure, text, place))
        }
        (Outcome::Passed | Outcome::Failed, _) if !replayed.oracles.is_empty() => {
            let text = match run.outcome {
                Outcome::Passed => "all the assertions, since the test passed",
                _ => "all the assertions, since the trace does not show the failure",
            };
            (replayed.oracles.clone(), Origin::new(What::Assertions, text, None))
        }
        (outcome, _) if outcome != Outcome::Passed && last.is_some() => {
            let text = "the last choice that the trace shows";
            (vec![last], Origin::new(What::LastChoice, text, None))
        }
        _ => {
            let error = format!("`{}` has no failure or assertion to slice from", run.test.name);
            return Err(Diagnostic::error(error).help("give a line with `--at FILE:LINE`"));
        }
    };
    roots.sort_unstable();
    Ok((roots, from))
}

fn doubts(programs: &Programs, run: &TestRun, omitted: &Omissions, all: &Replayed) -> Vec<String> {
    let mut notes = Vec::new();
    if all.is_cut_short {
        notes.push("The trace is cut short, so nothing that ran after its end is here.".to_owned());
    }
    if run.trace.threads.len() > 1 {
        notes.push(format!(
            "The test ran on {}. This follows the order that they took in this run, and misses \
             what passed between them outside captured values, statics and std's channels.",
            count(run.trace.threads.len(), "thread")
        ));
    }
    let refused = programs.project.functions().filter(|&it| omitted.refusal(it).is_some());
    notes.extend(view::listed(refused.map(|it| it.name.to_owned())).map(|names| {
        format!("These do not compile with probes, so they count as untraced code: {names}.")
    }));
    notes
}

impl<'p> Watcher<'p> for Watch<'_, 'p> {
    fn began(&mut self, world: &mut World<'p>, frame: &mut Frame<'p>, _: Option<u64>) {
        self.phases.iter_mut().for_each(|it| it.began(frame, world.memory.log.now()));
        self.counter.iter_mut().for_each(|it| it.began(world.programs, frame));
    }

    #[inline]
    fn before(&mut self, world: &mut World<'p>, frame: &mut Frame<'p>, op: OpId) {
        self.phases.iter_mut().for_each(|it| it.before(frame, op, world.memory.log.now()));
        self.counter.iter_mut().for_each(|it| it.before(frame, op, world.memory.log.now()));
        if let Some(line) = self.line.as_mut().filter(|it| it.is_at(frame, op)) {
            line.before(world, frame, op);
        }
    }

    #[inline]
    fn passed(&mut self, world: &mut World<'p>, frame: &mut Frame<'p>, event: Event, node: Node) {
        match event {
            Event::Statement(id) => {
                self.ran[frame.program.function.id].grow_and_insert(id.index());
                self.line.iter_mut().for_each(|it| it.came_to(frame, id));
                self.counter.iter_mut().for_each(|it| it.came_to(frame, id));
            }
            Event::Op(op) => {
                if frame.by_rule == Some(op) {
                    self.untraced.add(frame.program.site(op));
                }
                if frame.program.facts(op).test.is_some() {
                    self.last_choice = node;
                }
                if let Some(line) = self.line.as_mut().filter(|it| it.is_at(frame, op)) {
                    line.after(world, frame, op);
                }
            }
            _ => self
                .phases
                .iter_mut()
                .for_each(|it| it.passed(frame, event, world.memory.log.now())),
        }
    }

    fn left(&mut self, world: &mut World<'p>, frame: &mut Frame<'p>, _: Ending) {
        self.phases.iter_mut().for_each(|it| it.left(frame, world.memory.log.now()));
        self.counter.iter_mut().for_each(|it| it.left(frame));
        if let Some(line) = &mut self.line {
            line.calls.remove(&frame.call);
        }
    }
}

impl<'p> LineWatch<'_, 'p> {
    fn is_at(&self, frame: &Frame, op: OpId) -> bool {
        frame.program.function.id == self.start.program.function.id && self.start.has(op)
    }

    fn came_to(&mut self, frame: &Frame, statement: StatementId) {
        let is_own = frame.program.function.id == self.start.program.function.id;
        let Some((_, deciders)) = self.start.jump.filter(|it| is_own && it.0 == statement) else {
            return;
        };
        self.times += 1;
        if self.wanted.is_none_or(|it| it == self.times) {
            let numbers = deciders.iter().filter_map(|&it| frame.program.facts(it).test);
            self.roots =
                vec![numbers.map(|it| frame.choices[it as usize]).fold(frame.called_by, Node::max)];
        }
    }

    fn is_wanted(&self, frame: &Frame) -> bool {
        self.calls[&frame.call].0 == self.wanted.unwrap_or(self.times)
    }

    fn before(&mut self, world: &mut World<'p>, frame: &mut Frame<'p>, op: OpId) {
        match self.calls.get_mut(&frame.call).filter(|it| it.1 < op) {
            Some(known) => known.1 = op,
            None => {
                self.times += 1;
                self.calls.insert(frame.call, (self.times, op));
                if self.wanted.is_none() {
                    self.roots.clear();
                }
            }
        }
        let action = &frame.program.data.ops[op].action;
        let is_used_up = match action {
            Action::Call(call) => self.start.results.contains(&call.to),
            Action::Inspect(_) => self.start.ops.len() == 1,
            _ => action.made().is_none(),
        };
        if is_used_up && self.start.variable.is_none() && self.is_wanted(frame) {
            self.roots.push(world.inputs(frame, op));
        }
    }

    fn after(&mut self, world: &mut World<'p>, frame: &mut Frame<'p>, op: OpId) {
        if !self.is_wanted(frame) {
            return;
        }
        let result = frame.program.data.ops[op].action.made();
        let value = match (&self.start.variable, result) {
            (Some((_, place)), _) => {
                self.roots.clear();
                world.read(frame, place)
            }
            (None, Some(to)) if self.start.results.contains(&to) => {
                world.read(frame, &Place::of(to))
            }
            _ => return,
        };
        let value = world.memory.deep(&value);
        self.roots.push(frame.stamp(&mut world.memory, op, [value, Node::NONE]));
    }

    fn finish(self, run: &TestRun, replayed: &Replayed) -> Result<(Vec<Node>, Origin), Diagnostic> {
        let (mut from, times) = (self.start.origin(), self.times);
        let time = self.wanted.unwrap_or(times);
        if !(1..=times).contains(&time) {
            let (test, program) = (&run.test.name, self.start.program);
            let place = program.function.file.text.place(self.start.span);
            let error = match times {
                0 => Diagnostic::error(format!("`{test}` does not run this line"))
                    .help(format!("`cfgmark who {place}` lists the tests that do")),
                _ => Diagnostic::error(format!("`{test}` runs this line {}", count(times, "time")))
                    .help(format!("give `--time` a number from 1 to {times}")),
            };
            let cut =
                replayed.is_cut_short.then_some("the trace is cut short, so it may do so later");
            return Err(cut.into_iter().fold(error.at(place, ""), |it, cut| it.note("note", cut)));
        }
        if times > 1 {
            from.text += &format!(", time {} of {}", grouped(time), grouped(times));
        }
        Ok((self.roots, Origin { time: Some(time), times: Some(times), ..from }))
    }
}
