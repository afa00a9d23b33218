//! What the compiler's own coverage knows of a workspace.

use super::workspace::Workspace;
use crate::project::output;
use anyhow::Result;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// The column counts bytes from 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// How often each condition of a file was true and false, by its start and end.
pub type Branches = BTreeMap<[Position; 2], [u64; 2]>;

/// Where the code of a function starts.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Body {
    pub file: String,
    pub start: Position,
    /// Async blocks count, and so does the inside of an `async fn`.
    pub is_closure: bool,
}

#[derive(Deserialize)]
struct Export {
    data: [Data; 1],
}

#[derive(Deserialize)]
struct Data {
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    filenames: Vec<PathBuf>,
    /// Each starts with the line and column of its start and of its end, and then its counts.
    regions: Vec<Vec<u64>>,
    branches: Vec<Vec<u64>>,
}

/// The counts after a run of the tests that `flags` pick, by file. Instances are added up.
pub fn branches(workspace: &Workspace, flags: &[&str]) -> Result<BTreeMap<String, Branches>> {
    let json = workspace.baseline("coverage.json", || {
        let mut command = workspace.command(env!("CARGO"));
        command.args(["llvm-cov", "--workspace", "--json", "--ignore-run-fail"]).args(flags);
        output(command.env("RUSTC_BOOTSTRAP", "1").env("RUSTFLAGS", "-Zcoverage-options=condition"))
    })?;
    let mut files = BTreeMap::<String, Branches>::new();
    for (file, function) in own_functions(workspace, &json)? {
        let branches = files.entry(file).or_default();
        for row in &function.branches {
            let counts = branches.entry([position(row), position(&row[2..])]).or_default();
            *counts = [counts[0] + row[4], counts[1] + row[5]];
        }
    }
    Ok(files)
}

/// Every function in a member's library, as it is built outside its tests.
pub fn bodies(workspace: &Workspace, package: &str) -> Result<BTreeSet<Body>> {
    let json = workspace.baseline(&format!("functions-{package}.json"), || {
        // With a new path among its flags, cargo cannot take the library to be up to date.
        let directory = tempfile::tempdir()?;
        let object = directory.path().join("library.o");
        let mut build = workspace.command(env!("CARGO"));
        build.args(["rustc", "--lib", "--package", package, "--"]);
        build.args(["-Cinstrument-coverage", "-Ccodegen-units=1"]);
        output(build.arg(format!("--emit=obj={}", object.display())))?;
        let llvm_cov = std::env::var_os("LLVM_COV").unwrap_or("llvm-cov".into());
        output(workspace.command(llvm_cov).args(["export", "--empty-profile"]).arg(object))
    })?;
    let bodies = own_functions(workspace, &json)?.into_iter().filter_map(|(file, function)| {
        let start = position(function.regions.first()?);
        // That is how the mangled name of a closure starts.
        Some(Body { file, start, is_closure: function.name.starts_with("_RNC") })
    });
    Ok(bodies.collect())
}

/// The functions that are written in the workspace, each with its file's name as a report has it.
fn own_functions(workspace: &Workspace, json: &str) -> Result<Vec<(String, Function)>> {
    let Export { data: [data] } = serde_json::from_str(json)?;
    let name = |path: &Path| {
        let path = path.canonicalize().ok()?;
        Some(path.strip_prefix(&workspace.root).ok()?.to_str()?.to_owned())
    };
    let own = data.functions.into_iter().filter_map(|it| Some((name(it.filenames.first()?)?, it)));
    Ok(own.collect())
}

fn position(row: &[u64]) -> Position {
    Position { line: row[0] as usize, column: row[1] as usize }
}
