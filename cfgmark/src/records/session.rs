//! Groups record files into sessions: one run of one test binary, or of a package's doctests.

use super::file::RecordFile;
use crate::diagnostic::Diagnostic;
use crate::project::{PackageId, Target, TargetId, TargetKind, Workspace};
use anyhow::{Context, Result, ensure};
use cfgmark_flow::{Fingerprint, relative_path};
use cfgmark_runtime::format::{self, Header, Plain};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

/// Tests that are run together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Suite {
    Target(TargetId),
    Doctests(PackageId),
}

pub struct Session {
    pub suite: Suite,
    pub started: SystemTime,
    /// There is at least one.
    pub files: Vec<RecordFile>,
    /// One for each program that took part.
    pub catalogs: Vec<Arc<Catalog>>,
    /// Some of its calls are missing.
    pub incomplete: bool,
}

/// The ids of what was compiled into a program.
#[derive(Default)]
pub struct Catalog(pub FxHashSet<format::Id>);

impl Catalog {
    fn read(root: &Path, name: u64) -> Result<Catalog> {
        let path = root.join(format::CATALOGS).join(format!("{name:016x}"));
        let bytes = std::fs::read(&path).context("its list of functions cannot be read")?;
        ensure!(format::checksum(&bytes) == name, "its list of functions is damaged");
        Ok(Catalog(bytes.chunks(size_of::<format::Id>()).filter_map(Plain::read).collect()))
    }

    pub fn has(&self, id: Fingerprint) -> bool {
        self.0.contains(&id.bits())
    }
}

impl Session {
    pub fn compiled(&self, id: Fingerprint) -> bool {
        self.catalogs.iter().any(|catalog| catalog.has(id))
    }
}

impl Suite {
    pub fn package(self, workspace: &Workspace) -> PackageId {
        match self {
            Suite::Target(target) => workspace.targets[target].package,
            Suite::Doctests(package) => package,
        }
    }

    /// Whether the flags that choose targets keep it.
    pub fn is_selected(self, workspace: &Workspace) -> bool {
        match self {
            Suite::Target(target) => workspace.targets[target].selected,
            Suite::Doctests(_) => workspace.doctests_selected,
        }
    }

    pub fn crate_name(self, workspace: &Workspace) -> String {
        match self {
            Suite::Target(target) => workspace.targets[target].crate_name(),
            Suite::Doctests(package) => workspace.packages[package].name.replace('-', "_"),
        }
    }

    /// The flag that makes `cargo test` run it, without the dashes: `lib`, `test cli`, `doc`.
    pub fn name(self, workspace: &Workspace) -> String {
        let Suite::Target(target) = self else { return "doc".to_owned() };
        match &workspace.targets[target] {
            Target { kind: TargetKind::Lib, .. } => "lib".to_owned(),
            Target { kind, name, .. } => format!("{} {name}", kind.name()),
        }
    }
}

/// The sessions of this workspace under the build directory `root`, the newest first, and a
/// warning for each file that had to be left out.
pub fn read_all(workspace: &Workspace, root: &Path) -> (Vec<Session>, Vec<Diagnostic>) {
    let walk = walkdir::WalkDir::new(root.join(format::RECORDS)).min_depth(2).sort_by_file_name();
    let paths: Vec<PathBuf> = walk.into_iter().flatten().map(|entry| entry.into_path()).collect();
    let opened: Vec<_> = paths.par_iter().map(|path| RecordFile::open(path)).collect();

    let mut warnings = Vec::new();
    let mut catalogs = HashMap::new();
    let mut runs = BTreeMap::<_, (Vec<RecordFile>, bool)>::new();
    for (path, file) in paths.iter().zip(opened) {
        let file = file.and_then(|file| {
            if let std::collections::hash_map::Entry::Vacant(place) =
                catalogs.entry(file.header.catalog)
            {
                place.insert(Arc::new(Catalog::read(root, file.header.catalog)?));
            }
            Ok(file)
        });
        // A name starts with the id of the run, so even a damaged file tells whose it was.
        let run = path.file_name().and_then(|name| name.to_str()?.split('-').next());
        let (files, incomplete) = runs.entry((path.parent(), run)).or_default();
        match file {
            Ok(file) => files.push(file),
            Err(error) => {
                *incomplete = true;
                let name = relative_path(path, &workspace.root);
                let warning =
                    Diagnostic::warning(format!("the record {name} is left out: {error:#}"));
                warnings.push(warning.help("run the tests again, or run `cfgmark clean`"));
            }
        }
    }

    let mut suites = HashMap::new();
    let sessions = runs.into_values().filter_map(|(files, damaged)| {
        let first = files.first()?;
        let suite =
            (*suites.entry(first.subject.clone()).or_insert_with(|| suite_of(workspace, first)))?;
        let started = files.iter().map(|file| file.header.started).min()?;
        let names: FxHashSet<u64> = files.iter().map(|file| file.header.catalog).collect();
        Some(Session {
            suite,
            started: SystemTime::UNIX_EPOCH + Duration::from_nanos(started),
            catalogs: names.iter().map(|name| catalogs[name].clone()).collect(),
            incomplete: damaged || files.iter().any(|file| file.header.incomplete != 0),
            files,
        })
    });
    let mut sessions: Vec<Session> = sessions.collect();
    sessions.sort_by_key(|session| std::cmp::Reverse(session.started));
    (sessions, warnings)
}

/// Nothing if the target is gone, or belongs to another workspace with the same build directory.
fn suite_of(workspace: &Workspace, file: &RecordFile) -> Option<Suite> {
    if file.header.role == Header::DOCTEST {
        let package = workspace.packages.iter().find(|(_, package)| package.name == file.subject);
        return package.map(|(id, _)| Suite::Doctests(id));
    }
    // A library and a binary may share a name. The compiler's list of inputs starts with the root.
    let binary = Path::new(&file.subject);
    let (crate_name, _) = binary.file_name()?.to_str()?.rsplit_once('-')?;
    let inputs = std::fs::read_to_string(binary.with_extension("d")).ok()?;
    let root = inputs.lines().find_map(|line| line.strip_suffix(':'))?.replace("\\ ", " ");
    let root = workspace.root.join(root).canonicalize().ok()?;
    let found = workspace.targets.iter().find(|(_, target)| {
        target.crate_name() == crate_name
            && target.root_file.canonicalize().is_ok_and(|it| it == root)
    });
    found.map(|(id, _)| Suite::Target(id))
}
