//! Tests that are run together.

use super::{PackageId, Target, TargetId, TargetKind, Workspace};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Suite {
    Target(TargetId),
    Doctests(PackageId),
}

/// What a suite goes by outside this process.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SuiteName {
    pub package: String,
    /// The flag that makes `cargo test` run it, without the dashes: `lib`, `test cli`, `doc`.
    pub target: String,
}

impl Suite {
    pub fn find(workspace: &Workspace, name: &SuiteName) -> Option<Suite> {
        let (package, _) = workspace.packages.iter().find(|(_, it)| it.name == name.package)?;
        let targets = workspace.targets.iter().filter(|(_, target)| target.package == package);
        let mut suites = targets.map(|(id, _)| Suite::Target(id)).chain([Suite::Doctests(package)]);
        suites.find(|suite| suite.name(workspace) == *name)
    }

    pub fn name(self, workspace: &Workspace) -> SuiteName {
        let package = workspace.packages[self.package(workspace)].name.clone();
        match self {
            Suite::Doctests(_) => SuiteName::doctests(package),
            Suite::Target(target) => match &workspace.targets[target] {
                Target { kind: TargetKind::Lib, .. } => {
                    SuiteName { package, target: "lib".to_owned() }
                }
                Target { kind, name, .. } => {
                    SuiteName { package, target: format!("{} {name}", kind.name()) }
                }
            },
        }
    }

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
}

impl SuiteName {
    pub fn doctests(package: String) -> SuiteName {
        SuiteName { package, target: "doc".to_owned() }
    }
}

impl std::fmt::Display for SuiteName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`-p {} --{}`", self.package, self.target)
    }
}
