//! What the shims need to know. The driver writes it before it starts cargo.

use crate::project::SuiteName;
use crate::records::Gap;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Holds the plan's path.
pub const VARIABLE: &str = "CFGMARK_PLAN";

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub workspace_root: PathBuf,
    /// Where traced processes write.
    pub root: PathBuf,
    pub build: BuildDir,
    pub host: String,
    /// Tells one compiler's recorder from another's.
    pub compiler: String,
    pub crates: Vec<Crate>,
    /// The user's own, which the shims call in turn.
    pub wrapper: Option<PathBuf>,
    pub rustdoc: PathBuf,
    pub runners: BTreeMap<String, Vec<OsString>>,
    /// The variables that the driver changed, with the values that tests are to see.
    pub environment: Vec<(String, Option<OsString>)>,
    pub purpose: super::Purpose,
    /// As in [`super::Invocation`].
    pub nextest: bool,
    pub each_alone: bool,
    pub patience: Option<std::time::Duration>,
    /// A digest of each variable that the driver has, if tests are to be started again.
    pub inherited: BTreeSet<u64>,
}

/// The directory of one version of cfgmark's builds.
#[derive(Clone, Serialize, Deserialize)]
pub struct BuildDir(pub PathBuf);

#[derive(Serialize, Deserialize)]
pub struct Crate {
    pub suite: SuiteName,
    pub name: String,
    pub root_file: PathBuf,
    /// The directory that stands in for `base`, with the package's files rewritten.
    pub mirror: PathBuf,
    pub base: PathBuf,
    /// The files that its package includes as text.
    pub texts: Vec<PathBuf>,
    /// Why only its unit tests can be traced, if that is so.
    pub only_unit_tests: Option<String>,
}

/// What the compiler's shim learnt about one build of one crate.
#[derive(Serialize, Deserialize)]
pub struct Built {
    pub suite: SuiteName,
    pub has_harness: bool,
    /// The names of the builds that it links.
    pub links: Vec<String>,
    pub gaps: Vec<Gap>,
}

impl BuildDir {
    pub fn cargo(&self) -> PathBuf {
        self.0.join("target")
    }

    pub fn mirrors(&self) -> PathBuf {
        self.0.join("source")
    }

    pub fn shims(&self) -> PathBuf {
        self.0.join("bin")
    }

    pub fn recorders(&self) -> PathBuf {
        self.0.join("recorder")
    }

    /// Holds a file for each crate whose rewrite did not compile.
    pub fn faults(&self) -> PathBuf {
        self.0.join("faults")
    }

    pub fn refusals(&self) -> PathBuf {
        self.0.join("refusals.json")
    }

    pub fn plan(&self) -> PathBuf {
        self.0.join("plan.json")
    }

    /// `name` is the crate's name and cargo's hash, as in the name of a test binary.
    pub fn built(&self, name: &str) -> PathBuf {
        self.0.join("built").join(name)
    }

    /// An empty file, which says that the build is a member's or leads to one.
    pub fn traced_mark(&self, name: &str) -> PathBuf {
        self.0.join("traced").join(name)
    }

    /// `own`, and those of the members' builds that `links` lead to.
    pub fn gaps(&self, own: Vec<Gap>, mut links: Vec<String>) -> Vec<Gap> {
        let (mut gaps, mut seen) = (BTreeSet::from_iter(own), BTreeSet::new());
        while let Some(name) = links.pop() {
            if seen.insert(name.clone())
                && let Ok(linked) = read_json::<Built>(&self.built(&name))
            {
                gaps.extend(linked.gaps);
                links.extend(linked.links);
            }
        }
        gaps.into_iter().collect()
    }

    /// For when a crate must be built anew though none of its files has changed.
    pub fn forget_builds(&self) {
        let _ = std::fs::remove_dir_all(self.cargo());
    }

    pub fn has_faults(&self) -> bool {
        !crate::records::entries(&self.faults()).is_empty()
    }
}

impl Plan {
    pub fn read() -> Result<Plan> {
        let path =
            std::env::var_os(VARIABLE).context("only `cfgmark test` can start this program")?;
        read_json(Path::new(&path))
    }

    /// A command that sees the environment that the user gave.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, value) in &self.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }
}

pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || Ok::<T, anyhow::Error>(serde_json::from_slice(&std::fs::read(path)?)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    crate::files::replace_quickly(path, &serde_json::to_vec(value)?)
}
