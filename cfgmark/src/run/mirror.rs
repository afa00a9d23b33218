//! A stand-in for part of the file system: some files are rewritten, and the rest are links.
//!
//! So `mod`, `#[path]` and `include!` find their files as they always do, and the user's own
//! files are never touched.

use anyhow::{Context, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

pub struct Mirror {
    /// It stands in for `base`.
    pub directory: PathBuf,
    pub base: PathBuf,
    /// The new text of each file, by its real path.
    pub files: BTreeMap<PathBuf, String>,
    /// Directories that must be more than a link, even if they hold none of `files`.
    pub entered: Vec<PathBuf>,
}

enum Entry<'a> {
    Directory,
    File(&'a str),
    Link(PathBuf),
}

impl Mirror {
    pub fn path_of(&self, real: &Path) -> PathBuf {
        self.directory.join(real.strip_prefix(&self.base).unwrap_or(real))
    }

    /// Changes only what differs, since cargo goes by the times of files.
    pub fn write(&self) -> Result<()> {
        let parents = self
            .files
            .keys()
            .filter_map(|file| file.parent())
            .chain(self.entered.iter().map(|it| &**it));
        let directories = parents.flat_map(Path::ancestors).filter(|it| it.starts_with(&self.base));
        let directories: BTreeSet<&Path> = directories.collect();
        for real in &directories {
            let own = self.path_of(real);
            self.write_directory(real, &own, &directories)
                .with_context(|| format!("cannot write to {}", own.display()))?;
        }
        Ok(())
    }

    fn write_directory(
        &self,
        real: &Path,
        own: &Path,
        directories: &BTreeSet<&Path>,
    ) -> std::io::Result<()> {
        let mut wanted = BTreeMap::new();
        for entry in fs::read_dir(real)? {
            let (entry, is_mirrored) =
                (entry?, |it: &PathBuf| self.files.contains_key(it) || directories.contains(&**it));
            let path = entry.path();
            let kind = match self.files.get(&path) {
                Some(text) => Entry::File(text),
                None if directories.contains(&*path) => Entry::Directory,
                // A link to the build directory would make a loop.
                None if self.directory.starts_with(&path) => continue,
                None if entry.file_type()?.is_symlink() => Entry::Link(
                    path.canonicalize()
                        .ok()
                        .filter(is_mirrored)
                        .map_or(path, |it| self.path_of(&it)),
                ),
                None => Entry::Link(path),
            };
            wanted.insert(entry.file_name(), kind);
        }
        fs::create_dir_all(own)?;
        for entry in fs::read_dir(own)? {
            let (entry, name) = entry.map(|it| (it.path(), (it.file_name(), it.file_type())))?;
            let (name, kind) = (name.0, name.1?);
            let is_right = match wanted.get(&name) {
                Some(Entry::Directory) => kind.is_dir(),
                Some(Entry::File(text)) => kind.is_file() && fs::read(&entry)? == text.as_bytes(),
                Some(Entry::Link(target)) => kind.is_symlink() && fs::read_link(&entry)? == *target,
                None => false,
            };
            match (is_right, kind.is_dir()) {
                (true, _) => drop(wanted.remove(&name)),
                (false, true) => fs::remove_dir_all(entry)?,
                (false, false) => fs::remove_file(entry)?,
            }
        }
        wanted.into_iter().try_for_each(|(name, entry)| match entry {
            Entry::Directory => fs::create_dir(own.join(name)),
            Entry::File(text) => fs::write(own.join(name), text),
            Entry::Link(target) => crate::platform::symlink(&target, &own.join(name)),
        })
    }
}
