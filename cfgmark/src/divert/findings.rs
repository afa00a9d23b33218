//! Turns the tests' answers into verdicts, and sets apart those that the user has justified.

use super::candidates::{self, Diversion};
use super::model::{Diverted, Findings, TestName, Verdict};
use super::trials::{Answer, Answers};
use super::witness::Witnesses;
use crate::config::Config;
use crate::project::Project;
use crate::records::Recording;
use crate::study::Rules;
use serde::{Deserialize, Serialize};

/// What the tests that can be believed made of one diversion.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ruling {
    result: Verdict,
    passed: Vec<TestName>,
    noticed: Vec<TestName>,
    path_changed: Option<bool>,
}

impl Ruling {
    /// Or why there is none.
    pub fn new(answers: &Answers, witnesses: &Witnesses) -> Result<Ruling, &'static str> {
        let answers = answers.iter().filter(|it| witnesses[&it.0].is_evidence());
        let any = |wanted: Answer| answers.clone().any(|it| it.1 == wanted);
        let names = |is_wanted: fn(Answer) -> bool| {
            let wanted = answers.clone().filter(|it| is_wanted(it.1));
            let mut names: Vec<_> = wanted.map(|it| witnesses[&it.0].test.clone()).collect();
            names.sort();
            names
        };
        let passed = names(|it| matches!(it, Answer::Passed(_)));
        let result = if any(Answer::Failed) {
            Verdict::Noticed
        } else if any(Answer::TimedOut) {
            Verdict::Timeout
        } else if any(Answer::PastTheArm) {
            // That test might notice, so the others' passing does not show that none does.
            return Err("after a failed guard, no call can be sent back to an earlier arm");
        } else if !passed.is_empty() {
            Verdict::Unnoticed
        } else if any(Answer::Wavered) {
            return Err("its tests failed once, and then passed");
        } else if any(Answer::NotSent) {
            return Err("no test took the step again when it was run for the diversion");
        } else {
            return Err("only flaky tests, or tests that fail alone, take the step");
        };
        // A change in one test settles it. That there was none must be known of them all.
        let path_changed =
            [Some(true), None, Some(false)].into_iter().find(|&it| any(Answer::Passed(it)));
        Ok(Ruling {
            result,
            passed,
            noticed: names(Answer::notices),
            path_changed: path_changed.flatten(),
        })
    }

    pub fn is_unnoticed(&self) -> bool {
        self.result == Verdict::Unnoticed
    }

    /// Those that it rests on.
    pub fn tests(&self) -> impl Iterator<Item = &TestName> {
        self.passed.iter().chain(&self.noticed)
    }

    pub fn on(&self, diversion: &Diversion) -> Diverted {
        let Diversion { function, step, to, order, .. } = diversion;
        let names = |tests: &[TestName]| tests.iter().map(|it| it.name.clone()).collect();
        Diverted {
            function_id: function.id,
            function: function.name.to_owned(),
            place: function.file.text.place(step.span),
            step: step.words.clone(),
            to: to.words.clone(),
            to_place: function.file.text.place(to.span),
            link: step.link,
            to_link: to.link,
            put_off: order.puts_off,
            result: self.result,
            coincidental_tests: names(&self.passed),
            noticing_tests: names(&self.noticed),
            has_own_answer: false,
            path_changed: self.path_changed,
            reason: None,
        }
    }
}

impl Findings {
    pub(super) fn new() -> Findings {
        Findings { schema: crate::report::model::SCHEMA, ..Findings::default() }
    }

    /// Those that no test noticed, whether or not they are justified.
    pub fn unnoticed(&self) -> impl Iterator<Item = &Diverted> {
        self.diversions.iter().filter(|it| it.result == Verdict::Unnoticed).chain(&self.justified)
    }

    /// The diversions must be in the order of their functions. Only if each function's are all
    /// there, as `is_whole` says, can a justification be called needless.
    pub(super) fn justify(
        &mut self,
        project: &Project,
        config: &Config,
        recording: &Recording,
        is_whole: bool,
    ) {
        let rules =
            Rules::new(project, config, None, |it| !recording.compiled.has(it.code.name_id));
        for all in self.diversions.chunk_by_mut(|a, b| a.function_id == b.function_id) {
            let function = project.function(all[0].function_id);
            for (justification, step) in rules.for_diversions(function) {
                let mut own: Vec<&mut Diverted> = all.iter_mut().collect();
                if let (Some(step), Ok(flow)) = (step, &function.code.flow) {
                    // The nearest of equal steps may be one that this run did not divert.
                    let mut meant = candidates::steps(flow);
                    justification.keep_meant(step, &mut meant, |it| (it.0.plain(), it.1));
                    own.retain(|it| meant.contains(&(it.step.clone(), it.place.span)));
                }
                let message = match own.is_empty() {
                    true => "this justifies nothing",
                    false => "this justifies a diversion that a test notices",
                };
                own.retain(|it| it.result == Verdict::Unnoticed);
                self.problems
                    .extend((own.is_empty() && is_whole).then(|| justification.warning(message)));
                own.into_iter().for_each(|it| it.reason = Some(justification.reason.clone()));
            }
        }
        self.problems.extend(rules.problems);
        self.justified = self.diversions.extract_if(.., |it| it.reason.is_some()).collect();
    }
}
