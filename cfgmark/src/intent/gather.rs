//! Lists the tests, and gives each the intents that its attributes and `cfgmark.toml` state.

use crate::calls::OwnerId;
use crate::config::{self, Config};
use crate::diagnostic::{Diagnostic, Place, Text};
use crate::harness::Outcome;
use crate::project::naming::{Candidate, Names};
use crate::project::{Function, Project, Suite};
use crate::records::{Evidence, Recording};
use cfgmark_flow::intent::Intent;
use std::collections::BTreeMap;
use std::sync::Arc;

pub struct Test<'a> {
    pub suite: Suite,
    pub name: String,
    pub place: Option<Place>,
    /// One for each machine that ran it.
    pub owners: Vec<OwnerId>,
    /// The worst of theirs.
    pub outcome: Outcome,
    /// Nothing if no binary is known to hold it.
    pub evidence: Option<Evidence>,
    /// One that is in error is `None`, and keeps the test from being confirmed.
    pub intents: Vec<Option<Stated<'a>>>,
}

pub struct Stated<'a> {
    pub function: Function<'a>,
    pub intent: &'a Intent,
    /// The file that it is written in.
    pub text: &'a Arc<Text>,
}

/// Every test that a binary holds or that has an intent, by suite and name; and the mistakes in
/// their intents.
pub fn gather<'a>(
    project: &'a Project,
    config: &'a Config,
    recording: &Recording,
) -> (Vec<Test<'a>>, Vec<Diagnostic>) {
    let mut tests = BTreeMap::<(Suite, String), Test>::new();
    for (id, owner) in recording.owners.iter() {
        let Some(name) = &owner.test else { continue };
        let test = tests.entry((owner.suite, name.clone())).or_insert_with_key(Test::new);
        if owner.is_current() && !test.owners.is_empty() {
            test.outcome = test.outcome.min(owner.outcome);
        } else if test.evidence.is_none_or(|known| owner.evidence < known) {
            (test.evidence, test.outcome) = (Some(owner.evidence), owner.outcome);
        }
        test.owners.extend(owner.is_current().then_some(id));
    }

    let mut errors = Vec::new();
    // A name need only be unique among the functions that were traced.
    let functions = std::cell::LazyCell::new(|| {
        project.function_names(|it| !recording.compiled.has(it.code.name_id))
    });
    let state = |intent: &'a Intent, text: &'a Arc<Text>, errors: &mut Vec<Diagnostic>| {
        let found = functions.pick(&intent.function.text);
        let found =
            found.map_err(|error| errors.push(error.at(text.place(intent.function.span), "")));
        found.ok().map(|found| Stated { function: found[0].value, intent, text })
    };
    for written in project.tests() {
        let (text, suite) = (&written.file.text, Suite::Target(written.mount.target));
        if written.code.template {
            errors.extend(written.code.intents.first().map(|_| in_template(written.place())));
            continue;
        }
        let test = tests.entry((suite, written.name())).or_insert_with_key(Test::new);
        // Of `#[cfg]` twins, only the one that was compiled speaks.
        let is_compiled = recording.compiled.has(written.code.id);
        if test.place.is_some() && !is_compiled {
            continue;
        }
        test.place = Some(written.place());
        let intents = written.code.intents.iter().map(|intent| match intent {
            Ok(intent) => state(intent, text, &mut errors),
            Err(problem) => {
                errors.push(Diagnostic::error(&problem.message).at(text.place(problem.span), ""));
                None
            }
        });
        test.intents = intents.collect();
    }

    let mut tests: Vec<Test> = tests.into_values().collect();
    if !config.intents.is_empty() {
        let names = test_names(project, &tests);
        for configured in &config.intents {
            let place = configured.text.place(configured.test.span);
            let found =
                names.pick(&configured.test.text).map_err(|error| errors.push(error.at(place, "")));
            for candidate in found.unwrap_or_default() {
                tests[candidate.value].intents.push(state(
                    &configured.intent,
                    &configured.text,
                    &mut errors,
                ));
            }
        }
    }
    tests.retain(|test| test.evidence.is_some() || !test.intents.is_empty());
    (tests, errors)
}

impl Test<'_> {
    fn new((suite, name): &(Suite, String)) -> Self {
        let (place, owners, evidence, intents) = Default::default();
        Test {
            suite: *suite,
            name: name.clone(),
            place,
            owners,
            outcome: Outcome::Unknown,
            evidence,
            intents,
        }
    }
}

fn test_names(project: &Project, tests: &[Test]) -> Names<usize, ()> {
    let candidates = tests.iter().enumerate().map(|(index, test)| {
        let shown = format!("{}::{}", test.suite.crate_name(&project.workspace), test.name);
        Candidate {
            value: index,
            names: vec![shown.clone()],
            shown,
            place: test.place.clone(),
            rank: (),
        }
    });
    Names::new("test", candidates)
}

fn in_template(place: Place) -> Diagnostic {
    Diagnostic::error("an intent in a `macro_rules!` cannot be matched to the tests that it writes")
        .at(place, "")
        .help(format!("state the intent of each such test in {}", config::FILE_NAME))
}
