//! Writes files so that a reader sees either the old contents or the new, and reads the compiler's.

use anyhow::{Context, Result};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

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
        let draft = draft_beside(&path)?;
        let mut buffered = BufWriter::new(draft.as_file());
        write(&mut buffered)?;
        buffered.into_inner()?.sync_all()?;
        old.map_or(Ok(()), |old| draft.as_file().set_permissions(old.permissions()))?;
        draft.persist(path).map(drop).map_err(|failure| failure.error)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// For cfgmark's own files, which need not outlast a power cut.
pub fn replace_quickly(path: &Path, contents: &[u8]) -> Result<()> {
    let attempt = || -> std::io::Result<()> {
        let mut draft = draft_beside(path)?;
        draft.as_file_mut().write_all(contents)?;
        draft.persist(path).map(drop).map_err(|failure| failure.error)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// It has the permissions of any new file, where a temporary one would be private.
fn draft_beside(path: &Path) -> std::io::Result<tempfile::NamedTempFile> {
    let directory = path.parent().unwrap_or(path);
    std::fs::create_dir_all(directory)?;
    tempfile::Builder::new().make_in(directory, |it| std::fs::File::create_new(it))
}

/// The source files in one of rustc's `.d` files, the crate's root first.
pub fn compiler_inputs(dep_info: &Path) -> Vec<PathBuf> {
    let text = std::fs::read_to_string(dep_info).unwrap_or_default();
    let inputs = text
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.strip_suffix(':'));
    inputs.map(|input| input.replace("\\ ", " ").into()).collect()
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_no_draft() -> Result<()> {
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("new/file");
    replace(&path, |out| out.write_all(b"old"))?;
    let full = |out: &mut dyn Write| {
        out.write_all(&[0; 100_000]).and(Err(std::io::ErrorKind::StorageFull.into()))
    };
    assert!(replace(&path, full).is_err());
    assert_eq!(std::fs::read(&path)?, b"old");
    assert_eq!(std::fs::read_dir(directory.path().join("new"))?.count(), 1);
    Ok(())
}
