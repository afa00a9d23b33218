//! `cfgmark init`.

use super::{Exit, read_project};
use crate::diagnostic::Diagnostic;
use crate::manifest::Manifest;
use crate::project::Package;
use crate::project::selection::Selection;
use crate::terminal::say;
use anyhow::Result;
use cfgmark_flow::relative_path;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toml_edit::{Array, InlineTable, Item, value};

const RUNTIME: &str = "cfgmark-runtime";
const ONLY_IN_TESTS: &str = "cfg_attr(test, cfgmark_runtime::trace_paths)";

/// Add cfgmark's attributes to a crate's manifest
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark init --path ../cfgmark
  cfgmark init --path ../cfgmark --dev")]
pub struct Init {
    /// A checkout of cfgmark [default: the one that this program was built from]
    #[arg(long, value_name = "DIR", conflicts_with = "git")]
    path: Option<PathBuf>,
    /// A git repository of cfgmark
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// Add only a dev-dependency, for `#[cfg_attr(test, trace_paths)]`, so that the crate can
    /// still be published
    #[arg(long)]
    dev: bool,
    #[command(flatten)]
    selection: Selection,
}

impl Init {
    pub fn run(self) -> Result<Exit> {
        let project = read_project(&self.selection)?;
        let root = project.workspace.root.join("Cargo.toml");
        let mut manifests = BTreeMap::from([(root.clone(), Manifest::read(&root)?)]);
        for (id, package) in project.workspace.packages.iter().filter(|(_, it)| it.selected) {
            // The recorder needs std, whose panic handler would clash with a crate's own.
            let mut files = project.files.rows().iter().filter(|file| file.package == id);
            let is_bare = files.any(|file| file.outline.has_panic_handler);
            if is_bare && !self.dev {
                say(format!(
                    "{} has a `#[panic_handler]`, so write `#[{ONLY_IN_TESTS}]` there.",
                    package.name
                ));
            }
            let tables = &["dependencies", "dev-dependencies"][usize::from(is_bare || self.dev)..];
            let path = package.manifest();
            let mut manifest = manifests.remove(&path).map_or_else(|| Manifest::read(&path), Ok)?;
            self.add_dependencies(&mut manifest, package, tables)?;
            manifests.insert(path, manifest);
        }
        let workspace = manifests.get_mut(&root).expect("it was put there first");
        optimise_runtime(workspace)?;
        let moved_resolver = !self.dev && keep_features_apart(workspace)?;

        for (path, manifest) in &manifests {
            let name = relative_path(path, &project.workspace.root);
            say(if manifest.save()? {
                format!("Changed {name}.")
            } else {
                format!("{name} needs no change.")
            });
        }
        if moved_resolver {
            say("It now has `resolver = \"2\"`, without which `cargo build` would be traced too.");
        }
        let attribute = if self.dev { ONLY_IN_TESTS } else { "cfgmark_runtime::trace_paths" };
        say(format!(
            "Next: put `#[{attribute}]` on a function, and run `cargo test`, then `cfgmark report`."
        ));
        Ok(Exit::Clean)
    }

    fn add_dependencies(
        &self,
        manifest: &mut Manifest,
        package: &Package,
        tables: &[&str],
    ) -> Result<()> {
        let given = self.path.is_some() || self.git.is_some();
        for &name in tables {
            let table = manifest.table(&[name])?;
            let known = table.get(RUNTIME).and_then(Item::as_table_like).filter(|_| !given);
            let mut dependency = match known {
                Some(known) => known
                    .iter()
                    .filter_map(|(key, it)| Some((key, it.as_value()?.clone())))
                    .collect(),
                None => self.source(package)?,
            };
            if name == "dev-dependencies" {
                dependency.insert("features", Array::from_iter(["record"]).into());
            }
            dependency.fmt();
            table.insert(RUNTIME, value(dependency));
        }
        Ok(())
    }

    fn source(&self, package: &Package) -> Result<InlineTable, Diagnostic> {
        if let Some(url) = &self.git {
            return Ok(InlineTable::from_iter([("git", url)]));
        }
        let built_from = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("");
        let checkout = self.path.as_ref().unwrap_or(&built_from);
        let runtime = checkout.join(RUNTIME).canonicalize().map_err(|_| {
            Diagnostic::error(format!("{} is not a checkout of cfgmark", checkout.display()))
                .help("give one with `--path DIR`, or a repository with `--git URL`")
        })?;
        let path = match checkout.is_relative() {
            true => relative_path(&runtime, &package.directory),
            false => runtime.to_string_lossy().into_owned(),
        };
        Ok(InlineTable::from_iter([("path", path)]))
    }
}

/// An unoptimised recorder takes several times as long.
fn optimise_runtime(workspace: &mut Manifest) -> Result<()> {
    let profile = workspace.table(&["profile", "dev", "package", RUNTIME])?;
    profile.entry("opt-level").or_insert(value(3));
    profile.entry("debug-assertions").or_insert(value(false));
    profile.entry("overflow-checks").or_insert(value(false));
    Ok(())
}

/// Resolver 1 turns on a dev-dependency's features in every build. Returns whether it was in use.
fn keep_features_apart(workspace: &mut Manifest) -> Result<bool> {
    let stated =
        workspace.get(&["workspace", "resolver"]).or(workspace.get(&["package", "resolver"]));
    let edition = match workspace.get(&["package", "edition"]) {
        Some(inherited) if !inherited.is_str() => {
            workspace.get(&["workspace", "package", "edition"])
        }
        own => own,
    };
    match (stated.and_then(Item::as_str), edition.and_then(Item::as_str)) {
        (Some("1"), _) => Err(Diagnostic::error(
            "under `resolver = \"1\"`, `cargo build` would be traced too",
        )
        .help("set `resolver = \"2\"` in the workspace's Cargo.toml, or run `cfgmark init --dev`")
        .into()),
        (None, None | Some("2015" | "2018")) => {
            let home =
                if workspace.get(&["workspace"]).is_some() { "workspace" } else { "package" };
            workspace.table(&[home])?.insert("resolver", value("2"));
            Ok(true)
        }
        _ => Ok(false),
    }
}
