//! Settles a test's verdict from its intents, its outcome and its calls.

use super::comparison::{Comparison, Split};
use super::gather::{Stated, Test};
use super::goal::{Goal, Resolver};
use super::judge::Finding;
use super::parting::Explainer;
use crate::accepted::{self, Departure};
use crate::calls::{Call, CallTree, Calls, OwnerId};
use crate::diagnostic::Diagnostic;
use crate::harness::Outcome;
use crate::project::Function;
use crate::records::{Evidence, Recording};
use crate::steps::Steps;
use crate::words::{Words, count, quoted};
use cfgmark_flow::intent::Intent;
use cfgmark_flow::{Decoder, Flow};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Coincidental,
    FailedOffPath,
    OffPath,
    FailedOnPath,
    Undecided,
    Confirmed,
    OnPath,
    Unstated,
}

pub struct Judgement {
    pub verdict: Verdict,
    /// One for each intent that the test is off.
    pub findings: Vec<Diagnostic>,
    /// One for each intent that the records settle.
    pub comparisons: Vec<Comparison>,
    /// Why the records cannot settle it.
    pub doubt: Option<String>,
    /// Mistakes in its intents.
    pub errors: Vec<Diagnostic>,
}

enum Standing {
    On(Comparison),
    Off(Comparison),
    Unsure(String),
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Coincidental => "coincidental",
            Verdict::FailedOffPath => "failed-off-path",
            Verdict::OffPath => "off-path",
            Verdict::FailedOnPath => "failed-on-path",
            Verdict::Undecided => "undecided",
            Verdict::Confirmed => "confirmed",
            Verdict::OnPath => "on-path",
            Verdict::Unstated => "unstated",
        }
    }

    pub fn is_off_path(self) -> bool {
        self <= Verdict::OffPath
    }

    /// The verdicts on the intended path and off it.
    fn for_outcome(outcome: Outcome) -> (Verdict, Verdict) {
        match outcome {
            Outcome::Passed => (Verdict::Confirmed, Verdict::Coincidental),
            Outcome::Failed => (Verdict::FailedOnPath, Verdict::FailedOffPath),
            Outcome::Ignored | Outcome::Unknown | Outcome::Unfinished => {
                (Verdict::OnPath, Verdict::OffPath)
            }
        }
    }
}

impl serde::Serialize for Verdict {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// `accepted` is how it stands to its accepted paths, if it has any.
pub fn judge(
    recording: &Recording,
    test: &Test,
    accepted: Option<accepted::Standing>,
) -> Judgement {
    let (mut comparisons, mut errors, mut doubt) = (Vec::new(), Vec::new(), None);
    for stated in &test.intents {
        let standing = stated.as_ref().map(|stated| standing(recording, test, stated));
        match standing.and_then(|standing| standing.map_err(|error| errors.push(error)).ok()) {
            Some(Standing::On(it) | Standing::Off(it)) => comparisons.push(it),
            Some(Standing::Unsure(why)) => doubt = Some(why),
            None => doubt = Some("its intent has an error".to_owned()),
        }
    }
    let is_unstated = test.intents.is_empty() && accepted.is_none();
    match accepted {
        Some(accepted::Standing::Off(departure)) => comparisons.push(departed(test, departure)),
        Some(accepted::Standing::Unsure(why)) => doubt = Some(why),
        Some(accepted::Standing::On) | None => {}
    }
    let findings: Vec<_> = comparisons.iter().filter_map(|it| it.finding.clone()).collect();
    let (on, off) = Verdict::for_outcome(test.outcome);
    let verdict = match (&findings[..], &doubt) {
        _ if is_unstated => Verdict::Unstated,
        ([_, ..], _) => off,
        ([], Some(_)) => Verdict::Undecided,
        ([], None) => on,
    };
    Judgement {
        verdict,
        findings,
        comparisons,
        doubt: doubt.filter(|_| verdict == Verdict::Undecided),
        errors,
    }
}

fn standing(recording: &Recording, test: &Test, stated: &Stated) -> Result<Standing, Diagnostic> {
    let (function, name) = (stated.function, stated.function.name);
    let unsure = |why: &str| Ok(Standing::Unsure(why.to_owned()));
    let Some(owners) = &stated.owners else {
        return unsure("the records do not show whether `cfg` kept its intent; run `cfgmark test`");
    };
    let flow = match &function.code.flow {
        Ok(flow) => flow,
        Err(reason) => return unsure(&format!("`{name}` is not measured: {reason}")),
    };
    let steps = Steps::new(flow);
    let goal = Resolver { function: name, flow, steps: &steps }.goal(stated.intent, stated.text)?;
    if let Some(reason) = recording.why_untraced(function) {
        return unsure(&format!("`{name}` is not measured: {reason}"));
    }
    let trial = Trial {
        recording,
        test,
        function,
        flow,
        steps: &steps,
        intent: stated.intent,
        goal: &goal,
    };
    let standings = owners.iter().map(|&owner| trial.standing(owner));
    let badness =
        |it: &Standing| (matches!(it, Standing::Off(_)), matches!(it, Standing::Unsure(_)));
    match (standings.max_by_key(badness), test.evidence) {
        (Some(worst), _) => Ok(worst),
        (None, Some(Evidence::Outdated)) => unsure("it may have been edited since it ran"),
        (None, _) if test.outcome == Outcome::Ignored => unsure("it is ignored"),
        (None, _) => unsure("it left no record, so it may not have run"),
    }
}

/// One intent of one test.
#[derive(Clone, Copy)]
struct Trial<'a> {
    recording: &'a Recording,
    test: &'a Test<'a>,
    function: Function<'a>,
    flow: &'a Flow,
    steps: &'a Steps<'a>,
    intent: &'a Intent,
    goal: &'a Goal,
}

impl Trial<'_> {
    fn standing(self, owner: OwnerId) -> Standing {
        let Trial { recording, test, function, flow, steps, intent, goal } = self;
        let (name, unsure) = (function.name, |why: &str| Standing::Unsure(why.to_owned()));
        let run = recording.run_of(owner);
        if !run.compiled(function.code.id) {
            return unsure(&if run.compiled(function.code.name_id) {
                format!("`{name}` has changed since the test ran")
            } else if recording.traces(function) {
                format!("`{name}` was not traced in the build that the test ran in")
            } else {
                format!("`{name}` is not traced; put `#[trace_paths]` on it")
            });
        }

        let (decoder, no_calls) = (Decoder::new(flow), CallTree::default());
        let tree = recording.tree(function.code.id).unwrap_or(&no_calls);
        let read = |calls: &[Call]| Calls::new(flow, &decoder, tree, calls.iter().copied());
        let (own, stray) = (read(tree.calls_of(owner)), read(tree.calls_of(run.stray)));
        let fits = goal.fits(&own);
        let finding = goal.find(&fits);
        if let Some(why) =
            could_turn(goal, &finding, &stray, run.incomplete || own.unreadable > 0, name)
        {
            return unsure(&why);
        }
        if recording.owners[owner].outcome == Outcome::Unfinished && !is_final(goal, &finding, &own)
        {
            return unsure("it did not finish");
        }
        let wish = goal.words(intent);
        let compare =
            |call, split, finding| Comparison { function: function.id, wish, call, split, finding };
        let Finding::OffPath(fit) = finding else {
            let call = fits.iter().find(|fit| fit.miss.is_none()).map(|fit| fit.call);
            return Standing::On(compare(call, Split::default(), None));
        };
        let what = if fit.is_some() { "left its intended path through" } else { "never called" };
        let diagnostic = headline(test, what, name);
        let (finding, split) = match fit {
            None => (
                diagnostic
                    .at(goal.place.clone(), "intended here")
                    .at(function.place(), "never called"),
                Split { intended: goal.plan.finish(&goal.plan.start()), parting: None },
            ),
            Some(fit) => {
                let explainer =
                    Explainer { function, flow, steps, goal, calls: &read(&[fit.call]) };
                let others = own.total() - fit.call.count;
                let note = (others > 0).then(|| match goal.is_spoilt_by(&fit) {
                    true => format!("the test also made {}", count(others, "other call")),
                    false => format!("this is the nearest of its {}", count(own.total(), "call")),
                });
                let (finding, split) = explainer.explain(&fit, diagnostic);
                (note.into_iter().fold(finding, |it, note| it.note("    note", note)), split)
            }
        };
        Standing::Off(compare(fit.map(|it| it.call), split, Some(finding)))
    }
}

/// Whether the finding would stand however the test had gone on.
fn is_final(goal: &Goal, finding: &Finding, own: &Calls) -> bool {
    match finding {
        Finding::OnPath => !goal.speaks_of_every_call(),
        Finding::OffPath(fit) => fit.is_some_and(|fit| {
            fit.trespass.is_some() || (goal.is_spoilt_by(&fit) && own.is_complete(&fit.call))
        }),
    }
}

/// Why calls that are not among the test's own could change the finding, if they could.
fn could_turn(
    goal: &Goal,
    finding: &Finding,
    stray: &Calls,
    some_lost: bool,
    name: &str,
) -> Option<String> {
    let fits = goal.fits(stray);
    let (by_stray, by_lost) = match finding {
        Finding::OffPath(Some(fit)) if goal.is_spoilt_by(fit) => return None,
        Finding::OffPath(_) => {
            (fits.iter().any(|fit| fit.miss.is_none() && fit.trespass.is_none()), true)
        }
        Finding::OnPath => {
            (fits.iter().any(|fit| goal.is_spoilt_by(fit)), goal.speaks_of_every_call())
        }
    };
    if by_stray {
        return Some(format!(
            "calls of `{name}` on another thread or in a child process may have been its own"
        ));
    }
    (by_lost && (some_lost || stray.unreadable > 0))
        .then(|| "some calls of its run were not recorded".to_owned())
}

fn departed(
    test: &Test,
    Departure { function, id, place, label, split, others, .. }: Departure,
) -> Comparison {
    let finding = headline(test, "left its accepted path through", &function).at(place, label);
    let note = (others > 0)
        .then(|| format!("its path also differs in {}", count(others, "other function")));
    let finding = note.into_iter().fold(finding, |it, note| it.note("note", note));
    let help = format!("if that is right, run `cfgmark accept --filter {}`", quoted(&test.name));
    let wish = Words::new("its calls make the choices that were accepted");
    Comparison { function: id, wish, call: None, split, finding: Some(finding.help(help)) }
}

fn headline(test: &Test, what: &str, function: &str) -> Diagnostic {
    let (name, (_, verdict)) = (&test.name, Verdict::for_outcome(test.outcome));
    let start = match test.outcome {
        Outcome::Passed => format!("`{name}` passed, but"),
        Outcome::Failed => format!("`{name}` failed, and"),
        Outcome::Unfinished => format!("`{name}` did not finish, and"),
        Outcome::Ignored | Outcome::Unknown => format!("`{name}`"),
    };

    Diagnostic::error(format!("{start} {what} `{function}`")).code(verdict.name())
}
