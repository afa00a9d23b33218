//! The members of a cargo workspace and their targets, as cargo tells them.

use super::selection::{Packages, Selection, Targets};
use crate::diagnostic::Diagnostic;
use crate::words::likeliest;
use anyhow::{Context, Result, bail};
use cargo_metadata::{DependencyKind, Edition, Metadata, MetadataCommand};
use cfgmark_flow::{Table, ids};
use std::path::PathBuf;
use std::process::Command;

ids! {
    pub PackageId;
    pub TargetId;
}

#[derive(Clone)]
pub struct Workspace {
    pub root: PathBuf,
    /// Where cargo keeps what it builds on the way, and where records go.
    pub build_dir: PathBuf,
    pub packages: Table<PackageId, Package>,
    /// A package's library comes before its other targets.
    pub targets: Table<TargetId, Target>,
    pub doctests_selected: bool,
}

#[derive(Clone)]
pub struct Package {
    pub name: String,
    pub directory: PathBuf,
    pub selected: bool,
    pub has_runtime: bool,
    /// The names of the packages that its own code links.
    pub dependencies: Vec<String>,
    /// The directories of those that it has by path, each with the name that it gives it.
    pub path_dependencies: Vec<(PathBuf, Option<String>)>,
}

#[derive(Clone)]
pub struct Target {
    pub package: PackageId,
    pub name: String,
    pub kind: TargetKind,
    pub root_file: PathBuf,
    pub edition: Edition,
    pub is_proc_macro: bool,
    /// The user asked for its tests, or for no target in particular.
    pub selected: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TargetKind {
    Lib,
    Bin,
    Test,
    Example,
    Bench,
}

/// The cargo that started this program, or else the one on the path.
pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
}

impl Workspace {
    pub fn find(selection: &Selection) -> Result<Workspace> {
        let metadata = metadata(&selection.packages)?;
        let chosen = choose_packages(&metadata, &selection.packages)?;
        check_features(&metadata, &chosen, &selection.build.features)?;
        let (mut packages, mut targets) = (Table::default(), Table::default());
        for member in &metadata.packages {
            let linked = member.dependencies.iter().filter(|it| it.kind == DependencyKind::Normal);
            let package = packages.push(Package {
                name: member.name.to_string(),
                directory: member.manifest_path.with_file_name("").canonicalize()?,
                selected: chosen.contains(&&member.id),
                dependencies: linked.clone().map(|it| it.name.clone()).collect(),
                path_dependencies: linked
                    .filter(|it| it.target.is_none())
                    .filter_map(|it| {
                        Some((it.path.as_ref()?.canonicalize().ok()?, it.rename.clone()))
                    })
                    .collect(),
                has_runtime: member.dependencies.iter().any(|it| it.name == "cfgmark-runtime"),
            });
            let mut own: Vec<_> =
                member.targets.iter().filter_map(|it| Some((TargetKind::of(it)?, it))).collect();
            own.sort_by_key(|(kind, _)| *kind);
            for (kind, target) in own {
                let (name, root_file) = (target.name.clone(), target.src_path.clone().into());
                let selected = is_chosen(&selection.targets, kind, target);
                let (edition, is_proc_macro) = (target.edition, target.is_proc_macro());
                targets.push(Target {
                    package,
                    name,
                    kind,
                    root_file,
                    edition,
                    is_proc_macro,
                    selected,
                });
            }
        }
        check_names(&selection.targets, targets.rows())?;
        let build_dir = metadata.build_directory.unwrap_or(metadata.target_directory).into();
        Ok(Workspace {
            root: metadata.workspace_root.canonicalize()?,
            build_dir,
            packages,
            targets,
            doctests_selected: selection.targets.has_doctests(),
        })
    }

    /// The member whose manifest is beside this file, which is named from the root.
    pub fn package_beside(&self, file: &str) -> Option<PackageId> {
        let directory = self.root.join(file).parent()?.canonicalize().ok()?;
        self.packages.iter().find(|(_, it)| it.directory == directory).map(|(id, _)| id)
    }

    /// Whether the target's tests are run by libtest, and not by a `main` of its own.
    pub fn has_harness(&self, target: &Target) -> bool {
        let manifest = std::fs::read_to_string(self.packages[target.package].manifest());
        let Ok(Ok(manifest)) = manifest.map(|text| text.parse::<toml::Table>()) else {
            return false;
        };
        let is_named =
            |it: &&toml::Value| it.get("name").and_then(|it| it.as_str()) == Some(&target.name);
        let own = match manifest.get(target.kind.name()) {
            Some(toml::Value::Array(all)) => all.iter().find(is_named),
            only => only,
        };
        own.and_then(|table| table.get("harness")?.as_bool()).unwrap_or(true)
    }
}

impl Package {
    pub fn manifest(&self) -> PathBuf {
        self.directory.join("Cargo.toml")
    }
}

impl Target {
    pub fn is_2015(&self) -> bool {
        self.edition == Edition::E2015
    }

    pub fn crate_name(&self) -> String {
        self.name.replace('-', "_")
    }

    pub fn is_test_code(&self) -> bool {
        !matches!(self.kind, TargetKind::Lib | TargetKind::Bin)
    }
}

impl TargetKind {
    /// A build script has none, since no test runs it.
    fn of(target: &cargo_metadata::Target) -> Option<TargetKind> {
        Some(match target {
            _ if target.is_custom_build() => return None,
            _ if target.is_bin() => TargetKind::Bin,
            _ if target.is_test() => TargetKind::Test,
            _ if target.is_example() => TargetKind::Example,
            _ if target.is_bench() => TargetKind::Bench,
            _ => TargetKind::Lib,
        })
    }

    /// Its table in a manifest.
    pub fn name(self) -> &'static str {
        match self {
            TargetKind::Lib => "lib",
            TargetKind::Bin => "bin",
            TargetKind::Test => "test",
            TargetKind::Example => "example",
            TargetKind::Bench => "bench",
        }
    }
}

fn metadata(packages: &Packages) -> Result<Metadata> {
    let mut command = cargo();
    command.args(["metadata", "--no-deps", "--format-version=1"]).args(packages.common_flags().0);
    if let Some(directory) = &packages.target_dir {
        command.env("CARGO_TARGET_DIR", directory);
    }
    let output = command.output().context("cannot run cargo")?;
    if !output.status.success() {
        bail!("{}", String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("error: "));
    }
    MetadataCommand::parse(String::from_utf8(output.stdout)?)
        .context("cannot read cargo's metadata")
}

fn choose_packages<'m>(
    metadata: &'m Metadata,
    wanted: &Packages,
) -> Result<Vec<&'m cargo_metadata::PackageId>, Diagnostic> {
    let is = |spec: &str, member: &cargo_metadata::Package| {
        spec == member.id.repr || matches(spec.split('@').next().unwrap_or(spec), &member.name)
    };
    let is_among = |specs: &[String], member| specs.iter().any(|spec| is(spec, member));
    let members = &metadata.packages;
    if let Some(spec) = wanted.package.iter().find(|spec| !members.iter().any(|it| is(spec, it))) {
        let guess = likeliest(spec, members.iter().map(|it| it.name.as_str()));
        let error = Diagnostic::error(format!("the workspace has no member `{spec}`"));
        return Err(error.suggest(guess));
    }
    let chosen = members.iter().filter(|member| match &wanted.package[..] {
        _ if wanted.workspace => !is_among(&wanted.exclude, member),
        [] => metadata.workspace_default_members.contains(&member.id),
        specs => is_among(specs, member),
    });
    Ok(chosen.map(|member| &member.id).collect())
}

/// Only cargo can tell the features of a dependency, so there the dependency's name must do.
fn check_features(
    metadata: &Metadata,
    chosen: &[&cargo_metadata::PackageId],
    lists: &[String],
) -> Result<(), Diagnostic> {
    // Cargo's first resolver gives features to the package in the current directory.
    let is_meant = |id| chosen.contains(&id) || metadata.workspace_default_members.contains(id);
    let members = || metadata.packages.iter().filter(|it| is_meant(&it.id));
    let is_known = |wanted: &str| {
        members().any(|member| match wanted.split_once('/') {
            None => member.features.contains_key(wanted),
            Some((name, feature)) => {
                let name = name.trim_end_matches('?');
                member.dependencies.iter().any(|it| it.rename.as_ref().unwrap_or(&it.name) == name)
                    || (*member.name == name && member.features.contains_key(feature))
            }
        })
    };
    let mut wanted = lists.iter().flat_map(|list| list.split(',')).flat_map(str::split_whitespace);
    let Some(unknown) = wanted.find(|it| !is_known(it)) else { return Ok(()) };
    let error = Diagnostic::error(format!("no chosen package has the feature `{unknown}`"));
    Err(error.help(match likeliest(unknown, members().flat_map(|it| it.features.keys())) {
        Some(guess) => format!("did you mean `{guess}`?"),
        None => "leave out `--features`".to_owned(),
    }))
}

/// A name that picks no target would give an empty report, which passes.
fn check_names(wanted: &Targets, targets: &[Target]) -> Result<(), Diagnostic> {
    let by_kind = [
        (TargetKind::Bin, &wanted.bin),
        (TargetKind::Test, &wanted.test),
        (TargetKind::Example, &wanted.example),
        (TargetKind::Bench, &wanted.bench),
    ];
    for (kind, patterns) in by_kind {
        let names = targets.iter().filter(|it| it.kind == kind).map(|it| it.name.as_str());
        let is_idle = |pattern: &&String| !names.clone().any(|name| matches(pattern, name));
        let Some(pattern) = patterns.iter().find(is_idle) else { continue };
        let flag = kind.name();
        let error = Diagnostic::error(format!("the workspace has no {flag} target `{pattern}`"));
        return Err(error.help(match likeliest(pattern, names) {
            Some(guess) => format!("did you mean `{guess}`?"),
            None => {
                format!("leave out `--{flag}`; to count only some tests by name, use `--filter`")
            }
        }));
    }
    Ok(())
}

fn is_chosen(wanted: &Targets, kind: TargetKind, target: &cargo_metadata::Target) -> bool {
    let is_among = |names: &[String]| names.iter().any(|name| matches(name, &target.name));
    let by_kind = match kind {
        TargetKind::Lib => wanted.lib || wanted.benches,
        TargetKind::Bin => wanted.bins || wanted.benches || is_among(&wanted.bin),
        TargetKind::Test => is_among(&wanted.test),
        TargetKind::Example => wanted.examples || is_among(&wanted.example),
        TargetKind::Bench => wanted.benches || is_among(&wanted.bench),
    };
    by_kind || wanted.all_targets || (wanted.tests && target.test) || wanted.is_default()
}

fn matches(pattern: &str, name: &str) -> bool {
    glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(name))
}
