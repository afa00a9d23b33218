//! Where sessions are kept under the build directory.

use super::raw::{self, driven, plain};
use super::session::{Loss, Session};
use super::{Recording, archive, choose, left_out};
use crate::diagnostic::Diagnostic;
use crate::project::{Project, Workspace};
use anyhow::{Context, Result};
use cfgmark_runtime::format::{self, checksum};
use fs4::FileExt;
use rayon::prelude::*;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub struct Store {
    build_dir: PathBuf,
}

/// A session, and where it came from.
pub struct Stored {
    pub session: Session,
    /// The archive of a session from `cfgmark test` here.
    pub path: Option<PathBuf>,
    /// When it was merged in, if it is from elsewhere.
    pub merged: Option<SystemTime>,
}

/// While this is held, no other command changes the store or builds for it.
pub struct Lock {
    _file: File,
}

/// What the runs of `cfgmark test` came to.
pub struct Sealed {
    pub sessions: usize,
    pub tests_failed: bool,
    pub warnings: Vec<Diagnostic>,
}

impl Store {
    pub fn of(workspace: &Workspace) -> Store {
        Store { build_dir: workspace.build_dir.clone() }
    }

    /// Holds the traced build, and what its processes write.
    pub fn traced(&self) -> PathBuf {
        self.build_dir.join("cfgmark/traced")
    }

    /// The same for `cfgmark divert`, whose records never count for coverage.
    pub fn diverted(&self) -> PathBuf {
        self.build_dir.join("cfgmark/diverted")
    }

    /// The file of what `cfgmark divert` has found.
    pub fn diversions(&self) -> PathBuf {
        self.findings().join("diversions.json")
    }

    fn findings(&self) -> PathBuf {
        self.build_dir.join("cfgmark/findings")
    }

    /// The same for deeper runs.
    pub fn deep(&self) -> PathBuf {
        self.build_dir.join("cfgmark/deep")
    }

    /// The same for the build that tries inputs.
    pub fn trial(&self) -> PathBuf {
        self.build_dir.join("cfgmark/trial")
    }

    /// The file of what `cfgmark sensitize` has proved.
    pub fn proofs(&self) -> PathBuf {
        self.findings().join("proofs.json")
    }

    pub fn lock_trial(&self, on_wait: impl FnOnce()) -> Result<Lock> {
        Store::lock_in(&self.trial(), on_wait)
    }

    pub fn forget_trial(&self, _: &Lock) -> Result<()> {
        remove(&self.trial().join(format::PENDING))
    }

    pub fn forget_diverted(&self, _: &Lock) -> Result<()> {
        [format::PENDING, format::CATALOGS]
            .iter()
            .try_for_each(|it| remove(&self.diverted().join(it)))
    }

    /// The run that comes before any diversion, and whether a test failed in it.
    pub fn read_diverted(&self, project: &Project, _: &Lock) -> Result<(Recording, bool)> {
        let (sessions, warnings, tests_failed) = driven::read_all(project, &self.diverted());
        if let Some(session) = sessions.iter().find(|it| it.loss.is_total()) {
            return Err(self.why_lost(session).into());
        }
        let stored =
            sessions.into_iter().map(|session| Stored { session, path: None, merged: None });
        Ok((Recording::new(choose(project, stored.collect()), warnings), tests_failed))
    }

    fn sessions(&self) -> PathBuf {
        self.build_dir.join("cfgmark/sessions")
    }

    fn merged(&self) -> PathBuf {
        self.build_dir.join("cfgmark/merged")
    }

    /// Calls `on_wait` first if another command has the lock.
    pub fn lock(&self, on_wait: impl FnOnce()) -> Result<Lock> {
        Store::lock_in(&self.build_dir.join("cfgmark"), on_wait)
    }

    /// Deeper runs share nothing with the rest, so a command may make one whatever it holds. This
    /// removes what the last one left.
    pub fn lock_deep(&self, on_wait: impl FnOnce()) -> Result<Lock> {
        let lock = Store::lock_in(&self.deep(), on_wait)?;
        remove(&self.deep().join(format::PENDING)).map(|()| lock)
    }

    fn lock_in(directory: &Path, on_wait: impl FnOnce()) -> Result<Lock> {
        let path = directory.join("lock");
        let take = || -> std::io::Result<Lock> {
            std::fs::create_dir_all(directory)?;
            let file = File::create(&path)?;
            if FileExt::try_lock(&file).is_err() {
                on_wait();
                FileExt::lock(&file)?;
            }
            Ok(Lock { _file: file })
        };
        take().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Every session. Unless `lock` is given, this waits for a `cfgmark test` that is running.
    pub fn read_all(
        &self,
        project: &Project,
        lock: Option<&Lock>,
        on_wait: impl FnOnce(),
    ) -> (Vec<Stored>, Vec<Diagnostic>) {
        let shared =
            File::open(self.build_dir.join("cfgmark/lock")).ok().filter(|_| lock.is_none());
        if let Some(file) = shared.as_ref().filter(|it| FileExt::try_lock_shared(*it).is_err()) {
            on_wait();
            let _ = FileExt::lock_shared(file);
        }
        let (mut sessions, mut warnings) = plain::read_all(project);
        let (cut_off, more, _) = driven::read_all(project, &self.traced());
        sessions.extend(cut_off);
        warnings.extend(more);
        warnings
            .extend(sessions.extract_if(.., |it| it.loss.is_total()).map(|it| self.why_lost(&it)));
        let mut all: Vec<_> = sessions
            .into_iter()
            .map(|session| Stored { session, path: None, merged: None })
            .collect();

        let paths = [raw::entries(&self.sessions()), raw::entries(&self.merged())].concat();
        let paths: Vec<_> = paths
            .into_iter()
            .filter(|it| it.extension().is_some_and(|it| it == archive::EXTENSION))
            .collect();
        for (path, read) in
            paths.iter().zip(paths.par_iter().map(|it| archive::read(it)).collect::<Vec<_>>())
        {
            let merged = path
                .metadata()
                .and_then(|it| it.modified())
                .ok()
                .filter(|_| path.starts_with(self.merged()));
            let own = Some(path.clone()).filter(|_| merged.is_none());
            match read {
                Ok(sessions) => all.extend(sessions.into_iter().map(|session| Stored {
                    session,
                    path: own.clone(),
                    merged,
                })),
                Err(error) => warnings.push(left_out(path, &project.workspace.root, &error)),
            }
        }
        (all, warnings)
    }

    /// Moves what `cfgmark test` has recorded into archives. A session that lost calls to a full
    /// disk is an error, and is not kept.
    pub fn seal(&self, project: &Project, _: &Lock) -> Result<Sealed> {
        let (sessions, warnings, tests_failed) = driven::read_all(project, &self.traced());
        let (lost, whole): (Vec<_>, Vec<_>) = sessions.iter().partition(|it| it.loss.is_total());
        let write =
            |it: &&Session| put(&self.sessions(), &archive::encode(std::slice::from_ref(*it)));
        whole.par_iter().try_for_each(write)?;
        remove(&self.traced().join(format::PENDING))?;
        remove(&self.traced().join(format::CATALOGS))?;
        if let Some(session) = lost.first() {
            return Err(self.why_lost(session).into());
        }
        Ok(Sealed { sessions: sessions.len(), tests_failed, warnings })
    }

    fn why_lost(&self, session: &Session) -> Diagnostic {
        if session.loss == Loss::TooLong {
            let (suite, most) = (&session.suite, format::MAX_FILE >> 30);
            let message = format!(
                "a process of {suite} recorded more than {most} GiB, so none of its records count"
            );
            return Diagnostic::error(message).help(
                "shorten its longest test, or leave its busiest function out with `[exclude]`",
            );
        }
        Diagnostic::error(format!(
            "there was no room for the records of {}, so none of them count",
            session.suite
        ))
        .help(format!(
            "make room on the disk that holds {}, and run the tests again",
            self.build_dir.display()
        ))
    }

    /// Removes the archives of this machine that no longer count, and those that are damaged.
    pub fn sweep(&self, chosen: &choose::Choice, _: &Lock) {
        let is_wanted = |path: &PathBuf| chosen.still_wanted.contains(path);
        for path in raw::entries(&self.sessions()).iter().filter(|path| !is_wanted(path)) {
            let _ = std::fs::remove_file(path);
        }
    }

    /// `archive` must have been checked.
    pub fn merge(&self, archive: &[u8], _: &Lock) -> Result<()> {
        put(&self.merged(), archive)
    }

    /// Returns whether there were any records.
    pub fn clean(&self, _: &Lock) -> Result<bool> {
        let raw = [format::RECORDS, format::CATALOGS].map(|it| self.build_dir.join(it));
        let all = raw.into_iter().chain([
            self.sessions(),
            self.merged(),
            self.findings(),
            self.traced().join(format::PENDING),
        ]);
        let present: Vec<PathBuf> = all.filter(|it| it.exists()).collect();
        present.iter().try_for_each(|directory| remove(directory))?;
        Ok(!present.is_empty())
    }
}

/// An archive is named after its contents, so that the same one is never there twice.
fn put(directory: &Path, archive: &[u8]) -> Result<()> {
    let name =
        format!("{:016x}.{}", checksum(&archive[..archive.len().min(4096)]), archive::EXTENSION);
    crate::files::replace_quickly(&directory.join(name), archive)
}

fn remove(directory: &Path) -> Result<()> {
    match std::fs::remove_dir_all(directory) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            Err(error).with_context(|| format!("cannot remove {}", directory.display()))
        }
        _ => Ok(()),
    }
}
