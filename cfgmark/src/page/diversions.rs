//! What `cfgmark divert` has found in each function.

use super::excerpts::Held;
use super::model::{Phrase, Range};
use crate::divert::model::{Diverted, Findings, Verdict};
use crate::project::FunctionId;
use serde::Serialize;
use std::collections::HashMap;

#[derive(Serialize)]
pub struct Diversions<'a> {
    /// How many a test noticed, or never came back from.
    pub noticed: usize,
    /// The justified ones have a reason.
    pub unnoticed: Vec<Diversion<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diversion<'a> {
    pub line: usize,
    pub range: Range,
    pub step: Phrase,
    pub to: Phrase,
    /// Those of the two steps.
    pub links: [Option<String>; 2],
    pub put_off: bool,
    pub tests: &'a [String],
    pub path_changed: Option<bool>,
    pub reason: Option<&'a str>,
}

pub fn by_function(findings: Option<&Findings>) -> HashMap<FunctionId, Vec<&Diverted>> {
    let mut all = HashMap::<_, Vec<_>>::new();
    for it in findings.into_iter().flat_map(|it| it.diversions.iter().chain(&it.justified)) {
        all.entry(it.function_id).or_default().push(it);
    }
    all
}

impl<'a> Diversions<'a> {
    pub fn new(held: &Held, all: &[&'a Diverted]) -> Diversions<'a> {
        let unnoticed = all.iter().filter(|it| it.result == Verdict::Unnoticed);
        let unnoticed = unnoticed.map(|it| Diversion {
            line: it.place.line(),
            range: held.range(it.place.span),
            step: Phrase(it.step.clone()),
            to: Phrase(it.to.clone()),
            links: [it.link, it.to_link].map(|link| Some(link?.to_string())),
            put_off: it.put_off,
            tests: &it.coincidental_tests,
            path_changed: it.path_changed,
            reason: it.reason.as_deref(),
        });
        let unnoticed: Vec<_> = unnoticed.collect();
        Diversions { noticed: all.len() - unnoticed.len(), unnoticed }
    }
}
