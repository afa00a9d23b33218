//! Lists the tests, and gives each the intents that its attributes and `cfgmark.toml` state.

use super::presence::was_compiled;
use crate::calls::OwnerId;
use crate::config::{self, Config, ConfiguredIntent};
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
    /// Those of the test's owners whose builds had it. Nothing if that is not known.
    pub owners: Option<Vec<OwnerId>>,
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
    let state = |intent: &'a Intent, text: &'a Arc<Text>, home, owners, errors: &mut Vec<_>| {
        let found =
            functions.pick_preferring(&intent.function.text, |it| Some(it.file.package) == home);
        let found =
            found.map_err(|error| errors.push(error.at(text.place(intent.function.span), "")));
        found.ok().map(|found| Stated { function: found[0].value, intent, text, owners })
    };
    let in_templates = project.tests().filter(|it| it.code.template && !it.code.intents.is_empty());
    errors.extend(in_templates.map(|it| in_template(it.place())));
    for ((target, name), twins) in project.twin_tests() {
        let test = tests.entry((Suite::Target(target), name)).or_insert_with_key(Test::new);
        let compiled = twins.iter().find(|it| recording.compiled.has(it.code.twin_id));
        let likeliest = compiled.unwrap_or(&twins[0]);
        test.place = Some(likeliest.place());
        // With no run to go by there is no verdict, and one twin is enough to say so.
        let speakers =
            if test.owners.is_empty() { std::slice::from_ref(likeliest) } else { &twins };
        for twin in speakers {
            let text = &twin.file.text;
            for written in &twin.code.intents {
                let had_it = |&owner: &OwnerId| {
                    was_compiled(
                        recording.run_of(owner),
                        &twins,
                        twin,
                        written.predicate.as_deref(),
                    )
                };
                let is_known = test.owners.iter().all(|it| had_it(it).is_some());
                let owners = test.owners.iter().filter(|it| had_it(it) == Some(true));
                let owners: Vec<OwnerId> = owners.copied().collect();
                if is_known && owners.is_empty() && !test.owners.is_empty() {
                    continue;
                }
                test.intents.push(match &written.intent {
                    Ok(intent) => {
                        state(intent, text, None, is_known.then_some(owners), &mut errors)
                    }
                    Err(problem) => {
                        errors.push(
                            Diagnostic::error(&problem.message).at(text.place(problem.span), ""),
                        );
                        None
                    }
                });
            }
        }
    }

    let mut tests: Vec<Test> = tests.into_values().collect();
    if !config.intents.is_empty() {
        let (names, workspace) = (test_names(project, &tests), &project.workspace);
        for ConfiguredIntent { text, test, intent } in &config.intents {
            let home = workspace.package_beside(&text.name);
            let is_own = |&index: &usize| Some(tests[index].suite.package(workspace)) == home;
            let found = names.pick_preferring(&test.text, is_own);
            let found = found.map_err(|error| errors.push(error.at(text.place(test.span), "")));
            for candidate in found.unwrap_or_default() {
                let test = &mut tests[candidate.value];
                test.intents.push(state(
                    intent,
                    text,
                    home,
                    Some(test.owners.clone()),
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
