//! The latest verdict on each diversion, kept among the records for as long as it holds.

use super::candidates::{self, Diversion, Order};
use super::findings::Ruling;
use super::model::{Findings, TestName};
use crate::config::Config;
use crate::diagnostic::Diagnostic;
use crate::harness::Outcome;
use crate::project::{Project, Suite};
use crate::records::{Recording, Snapshot, Store, UnchangedTests};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

/// An [`Order`] numbers switches and ways, so a change to that numbering needs a new version too.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct File {
    version: u32,
    /// The source that every ruling here held for.
    snapshot: Snapshot,
    /// By the function's fingerprint.
    functions: BTreeMap<u64, Vec<(Order, Ruling)>>,
}

/// The rulings of a file that still hold, and how many do not.
#[derive(Default)]
struct Holding<'p> {
    rulings: Vec<(Diversion<'p>, Ruling)>,
    outdated: usize,
}

#[derive(Deserialize)]
struct Header {
    version: u32,
}

/// What `cfgmark divert` has found, as far as it holds for the source as it is now. Nothing if it
/// has kept no findings. Justifications are those of now, and a damaged file is one of the problems.
///
/// A verdict holds while its function and the tests that were asked are unchanged. An unnoticed
/// one also ends when `recording` shows a new or edited test that takes its step.
pub fn kept(project: &Project, config: &Config, recording: &Recording) -> Option<Findings> {
    let mut findings = Findings::new();
    match read(project, recording).transpose()? {
        Ok(Holding { rulings, outdated }) => {
            findings.outdated = outdated;
            findings.diversions.extend(rulings.iter().map(|(it, ruling)| ruling.on(it)));
            findings.justify(project, config, recording, false);
        }
        Err(error) => findings.problems.push(
            Diagnostic::warning(format!(
                "the findings of `cfgmark divert` are left out: {error:#}"
            ))
            .help("run `cfgmark divert` again, or run `cfgmark clean`"),
        ),
    }
    Some(findings)
}

/// Stores `new`, along with the earlier rulings that still hold and that `is_replaced` spares.
pub fn keep<'a>(
    project: &Project,
    recording: &Recording,
    new: impl Iterator<Item = (&'a Diversion<'a>, &'a Ruling)>,
    is_replaced: impl Fn(&Diversion) -> bool,
) -> Result<()> {
    // A file that cannot be read holds nothing that another run would not find again.
    let earlier = read(project, recording).ok().flatten().unwrap_or_default().rulings;
    let mut functions = BTreeMap::<u64, Vec<_>>::new();
    let mut add = |(it, ruling): (&Diversion, &Ruling)| {
        functions.entry(it.function.code.id.bits()).or_default().push((it.order, ruling.clone()));
    };
    earlier.iter().filter(|it| !is_replaced(&it.0)).for_each(|it| add((&it.0, &it.1)));
    new.for_each(add);
    let file = File { version: VERSION, snapshot: Snapshot::of(project), functions };
    crate::files::replace_quickly(
        &Store::of(&project.workspace).diversions(),
        &serde_json::to_vec(&file)?,
    )
}

fn read<'p>(project: &'p Project, recording: &Recording) -> Result<Option<Holding<'p>>> {
    let path = Store::of(&project.workspace).diversions();
    if !path.exists() {
        return Ok(None);
    }
    let bytes = std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let Header { version } = serde_json::from_slice(&bytes).context("their file is damaged")?;
    ensure!(
        version == VERSION,
        "they are in format {version}, and this cfgmark reads format {VERSION}"
    );
    let File { snapshot, mut functions, .. } =
        serde_json::from_slice(&bytes).context("their file is damaged")?;

    let unchanged = UnchangedTests::new(project, snapshot);
    let mut suites = HashMap::new();
    let mut is_unchanged = |TestName { name, suite }: &TestName| {
        let suite =
            suites.entry(suite.clone()).or_insert_with(|| Suite::find(&project.workspace, suite));
        suite.is_some_and(|suite| unchanged.has(suite, name))
    };
    let is_new = |owner| {
        let owner = &recording.owners[owner];
        owner.outcome == Outcome::Passed
            && owner.test.as_ref().is_some_and(|name| !unchanged.has(owner.suite, name))
    };
    let (mut holding, all) = (Vec::new(), functions.values().map(Vec::len).sum::<usize>());
    for function in project.functions() {
        let (Some(rulings), Ok(flow)) =
            (functions.remove(&function.code.id.bits()), &function.code.flow)
        else {
            continue;
        };
        let mut rulings: HashMap<Order, Ruling> = rulings.into_iter().collect();
        let new_takers = candidates::takers(recording, function, flow, is_new);
        for diversion in candidates::possible(function, flow, &new_takers) {
            let Some(ruling) = rulings.remove(&diversion.order) else { continue };
            let may_be_noticed_now = ruling.is_unnoticed() && !diversion.takers.is_empty();
            if !may_be_noticed_now && ruling.tests().all(&mut is_unchanged) {
                holding.push((diversion, ruling));
            }
        }
    }
    Ok(Some(Holding { outdated: all - holding.len(), rulings: holding }))
}
