//! A copy of published crates, which is kept with its builds from one run to the next.

use super::crates::Subject;
use crate::project::{Project, download, output};
use anyhow::{Context, Result};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use toml::{Table, Value};

pub struct Workspace {
    pub root: PathBuf,
}

impl Workspace {
    /// Downloads the crates, unless `directory` already has them.
    pub fn fetch(subject: &Subject, directory: &Path) -> Result<Workspace> {
        let root = directory.join(subject.name);
        if !root.exists() {
            fs::create_dir_all(directory)?;
            let draft = tempfile::tempdir_in(directory)?;
            assemble(subject, draft.path())?;
            fs::rename(draft.keep(), &root)?;
        }
        Ok(Workspace { root: root.canonicalize()? })
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let (mut command, target) = (Command::new(program), self.root.join("target"));
        command.current_dir(&self.root);
        command.env("CARGO_TARGET_DIR", &target).env("CARGO_BUILD_BUILD_DIR", &target);
        command.env("CARGO_PROFILE_DEV_DEBUG", "0").env("CARGO_INCREMENTAL", "0");
        command
    }

    /// What `measure` gives with no cfgmark involved, which can change only with the compiler.
    pub fn baseline(&self, name: &str, measure: impl FnOnce() -> Result<String>) -> Result<String> {
        let compiler = output(self.command("rustc").arg("--version"))?;
        let version = compiler.split(' ').nth(1).context("rustc gave no version")?;
        let directory = self.root.join("target/baseline").join(version);
        if let Ok(known) = fs::read_to_string(directory.join(name)) {
            return Ok(known);
        }
        let measured = measure()?;
        fs::create_dir_all(&directory)?;
        fs::write(directory.join(name), &measured)?;
        Ok(measured)
    }
}

fn assemble(subject: &Subject, root: &Path) -> Result<()> {
    let is_alone = subject.members.len() == 1;
    for (name, version) in subject.members {
        let directory = if is_alone { root.to_owned() } else { root.join(name) };
        fs::create_dir_all(&directory)?;
        Project::copy_files(&download(name, version)?, &directory)?;
        let mut manifest: Table = fs::read_to_string(directory.join("Cargo.toml"))?.parse()?;
        drop_dependencies(&mut manifest, subject.unused);
        if is_alone {
            manifest.insert("workspace".into(), Table::new().into());
        }
        fs::write(directory.join("Cargo.toml"), manifest.to_string())?;
    }
    if !is_alone {
        let names: Vec<&str> = subject.members.iter().map(|(name, _)| *name).collect();
        let mut manifest =
            format!("[workspace]\nresolver = \"2\"\nmembers = {names:?}\n[patch.crates-io]\n");
        manifest.extend(names.iter().map(|name| format!("{name}.path = {name:?}\n")));
        fs::write(root.join("Cargo.toml"), manifest)?;
    }
    Ok(())
}

fn drop_dependencies(manifest: &mut Table, names: &[&str]) {
    if let Some(Value::Table(dependencies)) = manifest.get_mut("dev-dependencies") {
        dependencies.retain(|name, _| !names.contains(&name));
    }
    if let Some(Value::Table(platforms)) = manifest.get_mut("target") {
        let platforms = platforms.iter_mut().filter_map(|(_, platform)| platform.as_table_mut());
        platforms.for_each(|platform| drop_dependencies(platform, names));
    }
}
