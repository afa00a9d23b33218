//! Puts the trimmed tree into words.

use super::code::{Code, Codes};
use super::model::{Named, Spot, Step, StepKind, Story};
use super::part::{Kind, Part, Stuff};
use crate::deep::{Omissions, TestRun, ThreadNumber, Value};
use crate::harness::Outcome;
use crate::project::{Function, Project};
use crate::run::Notes;
use crate::words::count;
use cfgmark_flow::{Id, SightKind, Span, Way};

pub struct Teller<'a> {
    pub project: &'a Project,
    pub codes: &'a Codes<'a>,
    pub run: &'a TestRun,
    pub home: ThreadNumber,
}

impl Teller<'_> {
    pub fn story(&self, whole: &Part, omissions: &Omissions) -> Story {
        let TestRun { test, outcome, reason, trace, .. } = self.run;
        let lessened = self.project.functions().filter(|it| omissions.notes(*it) != Notes::All);
        let (untraced, without_values) = lessened.partition(|it| omissions.refusal(*it).is_some());
        let names = |all: Vec<Function>| all.iter().map(|it| it.name.to_owned()).collect();
        let top = match &whole.parts[..] {
            [only] if matches!(only.kind, Kind::Thread(it) if it == self.home) => &only.parts,
            threads => threads,
        };
        let panic = self.run.last_panic().filter(|_| *outcome != Outcome::Passed);
        let others =
            self.run.panics.iter().filter(|&it| panic.is_none_or(|own| !std::ptr::eq(own, it)));
        Story {
            schema: 1,
            test: test.name.clone(),
            outcome: *outcome,
            panic: panic.cloned(),
            other_panics: others.cloned().collect(),
            reason: reason.clone(),
            length: whole.steps,
            cut_short: trace.is_cut_short,
            untraced: names(untraced),
            without_values: names(without_values),
            steps: top.iter().filter_map(|part| self.step(part, None)).collect(),
        }
    }

    /// `code` is that of the call that it is in.
    fn step(&self, part: &Part, code: Option<&Code>) -> Option<Step> {
        let code = match part.kind {
            Kind::Call { function, .. } => self.codes.get(function),
            _ => code,
        };
        let (kind, text, span) = self.words(part, code)?;
        let spot = span.zip(code).map(|(span, code)| code.function.file.text.place(span));
        let own = u64::from(part.is_call());
        let is_folded = match part.kind {
            Kind::Gap(..) => true,
            Kind::Call { .. } | Kind::Loop(..) | Kind::Lap(..) | Kind::Thread(_) => {
                part.parts.is_empty() && part.steps > own
            }
            _ => false,
        };
        let mut step = Step {
            kind,
            at: part.at,
            spot: spot.map(|it| Spot { file: it.text.name.clone(), line: it.line() }),
            text,
            function: None,
            markers: None,
            ending: None,
            laps: None,
            result: None,
            values: Vec::new(),
            folded: is_folded.then(|| part.steps - own),
            steps: part.parts.iter().filter_map(|it| self.step(it, code)).collect(),
        };
        match &part.kind {
            Kind::Call { ending, markers, .. } => {
                step.function = Some(code?.function.name.to_owned());
                (step.ending, step.markers) =
                    (Some(*ending), markers.as_deref().map(str::to_owned));
            }
            Kind::Statement(_, result) => step.result = result.map(|it| it.to_string()),
            Kind::Loop(_, laps) => step.laps = Some(*laps),
            Kind::Levels(_) => step.folded = Some(part.steps - part.parts.first()?.steps),
            Kind::Failure if !self.run.trace.is_cut_short => {
                let panic = self.run.last_panic().filter(|_| self.run.reason.is_none());
                step.spot = panic.map(|it| Spot { file: it.file.clone(), line: it.line });
            }
            _ => {}
        }
        for (site, bytes) in &part.values {
            let (sight, Some(value)) = (&code?.sights[*site], Value(bytes).read()) else {
                continue;
            };
            match sight.kind {
                SightKind::Result => step.result = Some(value.to_string()),
                _ => {
                    step.values.retain(|it| it.name != sight.name);
                    step.values.push(Named { name: sight.name.clone(), value: value.to_string() });
                }
            }
        }
        Some(step)
    }

    fn words(&self, part: &Part, code: Option<&Code>) -> Option<(StepKind, String, Option<Span>)> {
        let flow = code.map(|it| it.flow);
        Some(match part.kind {
            Kind::Test => return None,
            Kind::Thread(thread) => {
                let text = match self.run.trace.threads[thread] {
                    _ if thread == self.home => "the test's thread".to_owned(),
                    true => format!("thread {}", thread.index() + 1),
                    false => format!("thread {}, in another process", thread.index() + 1),
                };
                (StepKind::Thread, text, None)
            }
            Kind::Call { .. } => {
                let function = code?.function.code;
                (StepKind::Call, function.name.clone(), Some(function.head))
            }
            Kind::Statement(id, _) => {
                (StepKind::Statement, code?.statement(id), Some(flow?.statements[id]))
            }
            Kind::Condition(id, value) => {
                let condition = &flow?.conditions[id];
                let way = flow?.decisions[condition.decision].kind.way(value);
                (
                    StepKind::Outcome,
                    format!("{} {}", condition.text, way.words()),
                    Some(condition.span),
                )
            }
            Kind::Arm(id) => {
                let arm = &flow?.arms[id];
                (StepKind::Outcome, format!("{} {}", arm.pattern, Way::Arm.words()), Some(arm.span))
            }
            Kind::Loop(id, _) => {
                (StepKind::Loop, flow?.loops[id].head.clone(), Some(flow?.loops[id].head_span))
            }
            Kind::Lap(_, number, _) => (StepKind::Lap, format!("lap {number}"), None),
            Kind::Wait => (StepKind::Wait, "it waits".to_owned(), None),
            Kind::Jump => (StepKind::Jump, "a macro jumps from here".to_owned(), None),
            Kind::Failure if self.run.trace.is_cut_short => (
                StepKind::Failure,
                "the trace was full here, and the test went on".to_owned(),
                None,
            ),
            Kind::Failure => {
                let panic = self.run.last_panic().map(|it| format!("panicked: {}", it.message));
                let why = self.run.reason.clone().or(panic);
                (StepKind::Failure, why.unwrap_or_else(|| "it failed".to_owned()), None)
            }
            Kind::Gap(stuff, number) => {
                let text = match stuff {
                    Stuff::Laps => count(number, "lap"),
                    Stuff::Calls(None) => count(number, "call"),
                    Stuff::Calls(Some(function)) => {
                        let name = &self.project.function(function).code.name;
                        format!("{} of {name}", count(number, "call"))
                    }
                    Stuff::Mixed => String::new(),
                };
                (StepKind::Fold, text, None)
            }
            Kind::Levels(number) => {
                (StepKind::Fold, format!("{} of calls", count(number, "level")), None)
            }
        })
    }
}
