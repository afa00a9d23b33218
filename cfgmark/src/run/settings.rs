//! Cargo's configuration with `--config` and `include`, which `cargo_config2` does not read.
//!
//! The shims take the place of the user's wrapper and runner, so any that is missed here is not run.

use anyhow::{Context, Result, ensure};
use cargo_config2::{Config, ResolveOptions, Walk};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use toml::{Table, Value};

/// Cargo refuses a cycle of files, and this is how one shows.
const MOST_INCLUDED: usize = 32;
/// The keys whose value is a program, or starts with one.
const PROGRAMS: [&str; 4] = ["runner", "rustc", "rustc-wrapper", "rustdoc"];
/// An empty table of this name stands beside a runner that was written as a string.
const WAS_TEXT: &str = "runner-was-text";

/// The tables `build` and `target` from all sources but the environment, as one file.
pub struct Settings {
    merged: Table,
    /// The variables whose keys `--config` sets, since it comes before them.
    overridden: BTreeSet<String>,
    directory: TempDir,
    current: PathBuf,
}

impl Settings {
    /// `overrides` are from `--config`.
    pub fn read(current: &Path, overrides: &[String]) -> Result<Settings> {
        let (mut merged, mut given) = (Table::new(), Table::new());
        for file in Vec::from_iter(Walk::new(current)).iter().rev() {
            merge(&mut merged, read_file(file, 0)?);
        }
        for text in overrides {
            let layer = match current.join(text) {
                file if file.exists() => read_file(&file, 0)?,
                _ => expand(text.parse()?, current, current, 0)?,
            };
            merge(&mut given, layer);
        }
        let overridden = variables("CARGO", &given);
        merge(&mut merged, given);
        let directory = TempDir::with_prefix("cfgmark-")?;
        let file = directory.path().join(".cargo/config.toml");
        crate::files::replace_quickly(&file, merged.to_string().as_bytes())?;
        Ok(Settings { merged, overridden, directory, current: current.to_owned() })
    }

    /// With the environment on top. Its paths must go through [`Settings::real`].
    pub fn resolve(&self, options: ResolveOptions) -> Result<Config> {
        let environment = std::env::vars_os()
            .filter(|(name, _)| !name.to_str().is_some_and(|it| self.overridden.contains(it)));
        Ok(Config::load_with_options(&self.directory, options.cargo_home(None).env(environment))?)
    }

    /// A path from the environment starts at the current directory, and not beside the file.
    pub fn real(&self, path: PathBuf) -> PathBuf {
        path.strip_prefix(&self.directory).map(|it| self.current.join(it)).unwrap_or(path)
    }

    /// The `--config` that makes `words` the runner, if the environment would lose to the user's.
    pub fn runner_override(&self, triple: &str, words: [&str; 2]) -> Option<String> {
        self.overridden.contains(&runner_variable(triple)).then_some(())?;
        // Cargo lets neither a string nor a list take the place of the other.
        let value = match self.merged.get("target")?.get(triple)?.get(WAS_TEXT) {
            Some(_) => words.join(" ").into(),
            None => Value::from(words.to_vec()),
        };
        Some(format!("target.{}.runner={value}", Value::from(triple)))
    }
}

pub fn runner_variable(triple: &str) -> String {
    format!("CARGO_TARGET_{}_RUNNER", in_capitals(triple))
}

fn in_capitals(key: &str) -> String {
    key.to_uppercase().replace(['-', '.'], "_")
}

fn read_file(file: &Path, depth: usize) -> Result<Table> {
    let read = || {
        ensure!(depth < MOST_INCLUDED, "it includes itself");
        let directory = file.parent().unwrap_or(file);
        let base = directory.parent().unwrap_or(directory);
        expand(std::fs::read_to_string(file)?.parse()?, directory, base, depth)
    };
    read().with_context(|| format!("in {}", file.display()))
}

/// `own` on top of the files that it includes, which lie in `directory`. Its programs lie in `base`.
fn expand(mut own: Table, directory: &Path, base: &Path, depth: usize) -> Result<Table> {
    let mut all = Table::new();
    for entry in own.get("include").and_then(Value::as_array).into_iter().flatten() {
        let path = entry.get("path").unwrap_or(entry).as_str().context("an include has no path")?;
        let (file, is_optional) = (directory.join(path), entry.get("optional"));
        if file.exists() || is_optional != Some(&Value::Boolean(true)) {
            merge(&mut all, read_file(&file, depth + 1)?);
        }
    }
    own.retain(|key, _| key == "build" || key == "target");
    anchor(&mut own, base);
    merge(&mut all, own);
    Ok(all)
}

/// Makes the path of each program absolute, unless it is a bare name.
fn anchor(table: &mut Table, base: &Path) {
    let mut was_text = false;
    for (key, value) in table.iter_mut() {
        if let Value::String(words) = value
            && key == "runner"
        {
            // Its path may gain a space, so it becomes a list.
            *value = Vec::from_iter(words.split_whitespace()).into();
            was_text = true;
        }
        let program = match value {
            Value::Table(inner) => {
                anchor(inner, base);
                continue;
            }
            Value::Array(words) => words.first_mut(),
            word => Some(word),
        };
        if let Some(Value::String(path)) = program
            && PROGRAMS.contains(&&**key)
            && path.contains('/')
        {
            *path = base.join(&path).to_string_lossy().into_owned();
        }
    }
    table.extend(was_text.then(|| (WAS_TEXT.to_owned(), Value::from(Table::new()))));
}

fn merge(lower: &mut Table, upper: Table) {
    for (key, value) in upper {
        match (lower.get_mut(&key), value) {
            (Some(Value::Table(known)), Value::Table(more)) => merge(known, more),
            (Some(Value::Array(known)), Value::Array(more)) if key != "runner" => {
                known.extend(more)
            }
            (_, value) => drop(lower.insert(key, value)),
        }
    }
}

/// The variable of each key in `table`.
fn variables(start: &str, table: &Table) -> BTreeSet<String> {
    let each = table.iter().flat_map(|(key, value)| {
        let name = format!("{start}_{}", in_capitals(key));
        value.as_table().map(|inner| variables(&name, inner)).unwrap_or_else(|| [name].into())
    });
    each.collect()
}
