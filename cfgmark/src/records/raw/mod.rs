//! Turns the files that traced processes write into sessions.

pub mod driven;
mod file;
pub mod plain;
mod threads;
pub mod trials;

use super::session::{Catalog, Loss, Session};
use crate::calls::{CallTrees, OwnerId};
use crate::diagnostic::Diagnostic;
use anyhow::{Context, Result, ensure};
use cfgmark_runtime::format::{self, Header, Plain};
use file::{RecordFile, ThreadId};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// Opens record files, and reads each catalog that they share once.
struct Opener {
    /// Where the recorder was told to write.
    root: PathBuf,
    catalogs: Mutex<HashMap<u64, Arc<Catalog>>>,
}

struct Process {
    file: RecordFile,
    catalog: Arc<Catalog>,
}

/// The processes of one run, the earliest first.
#[derive(Default)]
struct Processes {
    sound: Vec<Process>,
    damaged: Vec<(PathBuf, anyhow::Error)>,
}

impl Opener {
    fn new(root: &Path) -> Opener {
        Opener { root: root.to_owned(), catalogs: Mutex::default() }
    }

    fn open_all(&self, paths: impl IntoIterator<Item = PathBuf>) -> Processes {
        let mut processes = Processes::default();
        for path in paths {
            let open = || {
                let file = RecordFile::open(&path)?;
                Ok(Process { catalog: self.catalog(file.header.catalog)?, file })
            };
            match open() {
                Ok(process) => processes.sound.push(process),
                Err(error) => processes.damaged.push((path, error)),
            }
        }
        processes.sound.sort_by_key(|process| process.file.header.started);
        processes
    }

    fn catalog(&self, name: u64) -> Result<Arc<Catalog>> {
        let mut known = self.catalogs.lock().expect("nothing here panics");
        if let Some(catalog) = known.get(&name) {
            return Ok(catalog.clone());
        }
        let path = self.root.join(format::CATALOGS).join(format!("{name:016x}"));
        let bytes = std::fs::read(&path).context("its list of functions cannot be read")?;
        if format::checksum(&bytes) != name {
            // The recorder writes a catalog only if there is none, so it would stay damaged.
            let _ = std::fs::remove_file(&path);
        }
        ensure!(format::checksum(&bytes) == name, "its list of functions is damaged");
        let ids = bytes.chunks(size_of::<format::Id>()).filter_map(Plain::read);
        Ok(known.entry(name).or_insert(Arc::new(Catalog(ids.collect()))).clone())
    }
}

/// Gathers the calls of one session.
struct Collector<'a> {
    session: Session,
    trees: CallTrees,
    /// Messages give paths from here.
    workspace_root: &'a Path,
    warnings: Vec<Diagnostic>,
}

impl<'a> Collector<'a> {
    fn new(session: Session, workspace_root: &'a Path) -> Collector<'a> {
        Collector { session, trees: CallTrees::default(), workspace_root, warnings: Vec::new() }
    }

    /// `owner` is given a process's position and one of its threads, and says whose their calls are.
    fn add(&mut self, processes: &Processes, owner: impl Fn(usize, ThreadId) -> OwnerId) {
        for (path, error) in &processes.damaged {
            self.leave_out(path, error);
        }
        for (index, Process { file, catalog }) in processes.sound.iter().enumerate() {
            if !self.session.catalogs.iter().any(|known| Arc::ptr_eq(known, catalog)) {
                self.session.catalogs.push(catalog.clone());
            }
            self.session.lose(match file.header.incomplete {
                0 => Loss::None,
                Header::NO_ROOM => Loss::NoRoom,
                Header::TOO_LONG => Loss::TooLong,
                _ => Loss::Some,
            });
            if self.session.loss.is_total() {
                continue;
            }
            if let Err(error) = file.add_calls(&mut self.trees, |thread| owner(index, thread)) {
                self.leave_out(&file.path, &error);
            }
        }
    }

    fn leave_out(&mut self, path: &Path, error: &anyhow::Error) {
        self.session.lose(Loss::Some);
        self.warnings.push(super::left_out(path, self.workspace_root, error));
    }

    fn finish(self) -> (Session, Vec<Diagnostic>) {
        (Session { trees: self.trees.finish(), ..self.session }, self.warnings)
    }
}

/// What is in `directory`, by name. It may not be there.
pub fn entries(directory: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(directory).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
