//! Writes the user's files so that a reader sees either the old contents or the new.

use anyhow::{Context, Result};
use std::io::{BufWriter, Write};
use std::path::Path;

/// A file that is there keeps its permissions, and a symbolic link keeps pointing at it.
pub fn replace(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> Result<()> {
    let attempt = || -> std::io::Result<()> {
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let old = path.metadata().ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return write(&mut std::fs::File::create(path)?);
        }
        let directory = path.parent().unwrap_or(&path);
        std::fs::create_dir_all(directory)?;
        let draft =
            tempfile::Builder::new().make_in(directory, |it| std::fs::File::create_new(it))?;
        let mut buffered = BufWriter::new(draft.as_file());
        write(&mut buffered)?;
        buffered.into_inner()?.sync_all()?;
        old.map_or(Ok(()), |old| draft.as_file().set_permissions(old.permissions()))?;
        draft.persist(path).map(drop).map_err(|failure| failure.error)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}
