//! `cfgmark merge`.

use super::{Exit, read_project};
use crate::diagnostic::Diagnostic;
use crate::project::selection::Selection;
use crate::records::{Session, Snapshot, Store, archive};
use crate::terminal::{say, waiting};
use crate::words::count;
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// How many differing files an error names.
const MOST_NAMED: usize = 10;

/// Add records that were exported on other machines
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark merge shard-1.cfgmark shard-2.cfgmark && cfgmark report
  cfgmark merge downloads/")]
pub struct Merge {
    /// Files from `cfgmark export`, or directories with `*.cfgmark` files anywhere in them
    #[arg(required = true)]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
}

impl Merge {
    pub fn run(self) -> Result<Exit> {
        let project = read_project(&self.selection)?;
        let here = Snapshot::of(&project);
        let files =
            self.paths.iter().map(|path| files_in(path)).collect::<Result<Vec<_>>>()?.concat();
        // All are checked before any is kept, so that a refusal changes nothing.
        let read = files.par_iter().map(|path| {
            let cannot_merge = || format!("cannot merge {}", path.display());
            let bytes = archive::load(path).with_context(cannot_merge)?;
            let sessions = archive::decode(&bytes).with_context(cannot_merge)?;
            check_sources(path, &sessions, &here)?;
            let kinds: BTreeSet<_> = sessions.iter().map(|session| session.tracing).collect();
            Ok((bytes, sessions.iter().map(Session::tests_run).sum::<usize>(), kinds))
        });
        let read = read.collect::<Vec<Result<_>>>().into_iter().collect::<Result<Vec<_>>>()?;
        let kinds: BTreeSet<_> = read.iter().flat_map(|it| &it.2).collect();
        ensure!(
            kinds.len() <= 1,
            "some of these are from `cfgmark test` and some from `cargo test`, which trace different functions"
        );

        let store = Store::of(&project.workspace);
        let lock = store.lock(waiting)?;
        read.iter().try_for_each(|(bytes, ..)| store.merge(bytes, &lock))?;
        let tests = count(read.iter().map(|it| it.1).sum::<usize>(), "test");
        say(format!(
            "Merged the records of {tests} from {}. Next: run `cfgmark report`.",
            count(files.len(), "file")
        ));
        Ok(Exit::Clean)
    }
}

fn files_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = walkdir::WalkDir::new(path)
        .sort_by_file_name()
        .into_iter()
        .collect::<Result<Vec<_>, _>>()?;
    let is_archive =
        |it: &PathBuf| it.is_file() && it.extension().is_some_and(|it| it == archive::EXTENSION);
    let files: Vec<PathBuf> =
        entries.into_iter().map(|it| it.into_path()).filter(is_archive).collect();
    ensure!(
        !files.is_empty(),
        "{} holds no `*.{}` file; `cfgmark export` writes them",
        path.display(),
        archive::EXTENSION
    );
    Ok(files)
}

fn check_sources(path: &Path, sessions: &[Session], here: &Snapshot) -> Result<(), Diagnostic> {
    let mut differing = BTreeSet::new();
    for there in sessions.iter().filter_map(|session| session.snapshot.as_ref()) {
        let names = there.files.keys().chain(here.files.keys());
        differing.extend(
            names.filter(|&name| there.files.get(name) != here.files.get(name)).map(String::as_str),
        );
    }
    if differing.is_empty() {
        return Ok(());
    }
    let more = if differing.len() > MOST_NAMED { ", …" } else { "" };
    let names: Vec<&str> = differing.into_iter().take(MOST_NAMED).collect();
    Err(Diagnostic::error(format!("{} was recorded from other sources than these", path.display()))
        .note("note", format!("they differ in {}{more}", names.join(", ")))
        .help("merge in a checkout of the commit that was tested"))
}
