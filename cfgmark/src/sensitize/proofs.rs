//! Keeps proofs for reports, until the code that they rest on changes.

use super::key::{Key, Keys};
use super::program::{self, Crates};
use super::prove::Proof;
use crate::criteria::{Coverage, Criterion, Status, Total};
use crate::project::selection::Selection;
use crate::project::{Function, Project};
use crate::records::Store;
use anyhow::Result;
use cfgmark_flow::Fingerprint;
use cfgmark_symbolic::Program;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

/// Proofs of any other version are made again, and never converted.
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Proofs {
    version: u32,
    entries: Vec<Entry>,
}

/// Those of one function and one criterion.
#[derive(Serialize, Deserialize)]
struct Entry {
    function: u64,
    criterion: String,
    /// While this is the same, the footprint is too.
    sources: u64,
    footprint: u64,
    /// All that can turn overflow checks on or off.
    profile: u64,
    proofs: BTreeMap<Key, Proof>,
}

impl Proofs {
    fn stored(project: &Project) -> Proofs {
        let bytes = std::fs::read(Store::of(&project.workspace).proofs()).unwrap_or_default();
        serde_json::from_slice(&bytes)
            .ok()
            .filter(|it: &Proofs| it.version == VERSION)
            .unwrap_or_default()
    }

    /// Those that still hold.
    pub fn read(project: &Project, selection: &Selection) -> Proofs {
        let mut all = Proofs::stored(project);
        if all.entries.is_empty() {
            return all;
        }
        let functions: HashMap<u64, Function> =
            project.functions().map(|it| (it.code.id.bits(), it)).collect();
        let (profile, mut programs) = (profile(project, selection), HashMap::new());
        all.entries.retain_mut(|entry| {
            entry.proofs.retain(|_, it| !it.needs_overflow_checks || entry.profile == profile);
            functions.get(&entry.function).is_some_and(|&function| {
                let crates = Crates::of(project, function);
                entry.sources == crates.digest()
                    || footprint(
                        programs.entry(crates.own()).or_insert_with(|| crates.read()),
                        function,
                    ) == Some(entry.footprint)
            })
        });
        all
    }

    /// Replaces what was kept for this function and criterion.
    pub fn keep(
        request: &super::Request,
        program: &Program,
        proofs: BTreeMap<Key, Proof>,
    ) -> Result<()> {
        let super::Request { project, function, criterion, selection, .. } = *request;
        let (store, id) = (Store::of(&project.workspace), function.code.id.bits());
        let _lock = store.lock(crate::terminal::waiting)?;
        let mut all = Proofs { version: VERSION, ..Proofs::stored(project) };
        let known = all.entries.len();
        all.entries.retain(|it| it.function != id || it.criterion != criterion.name);
        if proofs.is_empty() && all.entries.len() == known {
            return Ok(());
        }
        all.entries.extend(footprint(program, function).map(|footprint| Entry {
            function: id,
            criterion: criterion.name.to_owned(),
            sources: Crates::of(project, function).digest(),
            footprint,
            profile: profile(project, selection),
            proofs,
        }));
        crate::files::replace_quickly(&store.proofs(), &serde_json::to_vec(&all)?)
    }

    fn of(&self, function: Function, criterion: &Criterion) -> Option<&Entry> {
        self.entries
            .iter()
            .find(|it| it.function == function.code.id.bits() && it.criterion == criterion.name)
    }

    pub fn has(&self, function: Function, criterion: &Criterion) -> bool {
        self.of(function, criterion).is_some()
    }

    /// Takes the missing obligations that have a proof out of the total. All must be listed.
    pub fn apply(&self, function: Function, criterion: &Criterion, coverage: &mut Coverage) {
        let (Some(entry), Total::Exact(total)) =
            (self.of(function, criterion), &mut coverage.total)
        else {
            return;
        };
        let keys = Keys::new(function);
        for obligation in coverage.listed.iter_mut().filter(|it| it.status == Status::Missing) {
            if let Some(proof) = entry.proofs.get(&keys.of(criterion, obligation)) {
                obligation.status = Status::Infeasible(proof.reason().to_string());
                (*total, coverage.excused) = (*total - 1, coverage.excused + 1);
            }
        }
    }
}

fn footprint(program: &Program, function: Function) -> Option<u64> {
    program::find(program, function).ok().map(|it| program.footprint(it).bits())
}

fn profile(project: &Project, selection: &Selection) -> u64 {
    let (root, build) = (&project.workspace.root, &selection.build);
    let manifest = std::fs::read_to_string(root.join("Cargo.toml")).unwrap_or_default();
    let profiles = manifest.parse::<toml::Table>().ok().and_then(|mut it| it.remove("profile"));
    let home = cargo_config2::Config::load_with_cwd(root)
        .ok()
        .and_then(|it| Some(it.cargo_home()?.to_owned()));
    let homes = root.ancestors().map(|it| it.join(".cargo")).chain(home);
    let configs = homes.flat_map(|it| {
        ["config.toml", "config"].map(|name| std::fs::read_to_string(it.join(name)).ok())
    });
    let is_setting = |name: &str| name.starts_with("CARGO_PROFILE_") || name.ends_with("RUSTFLAGS");
    let variables =
        BTreeMap::from_iter(std::env::vars_os().filter(|it| it.0.to_str().is_some_and(is_setting)));
    let flags = (build.release, &build.profile, &selection.packages.config);
    Fingerprint::of_text(&format!(
        "{flags:?} {profiles:?} {variables:?} {:?}",
        Vec::from_iter(configs)
    ))
    .bits()
}
