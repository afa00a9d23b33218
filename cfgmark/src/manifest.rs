//! Edits a `Cargo.toml`, keeping its comments, layout and line endings.

use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use toml_edit::{DocumentMut, Item, Table, TableLike};

pub struct Manifest {
    path: PathBuf,
    original: String,
    document: DocumentMut,
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Manifest> {
        let cannot_read = || format!("cannot read {}", path.display());
        let original = std::fs::read_to_string(path).with_context(cannot_read)?;
        let document = original.parse().with_context(cannot_read)?;
        Ok(Manifest { path: path.to_owned(), original, document })
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.document.as_item(), |item, key| item.get(key))
    }

    /// The table under `keys`, which is made if it is not there.
    pub fn table(&mut self, keys: &[&str]) -> Result<&mut dyn TableLike> {
        let mut table: &mut dyn TableLike = self.document.as_table_mut();
        for key in keys {
            if !table.contains_key(key) {
                let mut new = Table::new();
                new.set_implicit(true);
                table.insert(key, Item::Table(new));
            }
            let found = table.get_mut(key).and_then(Item::as_table_like_mut);
            table = found
                .with_context(|| format!("`{key}` is not a table in {}", self.path.display()))?;
        }
        Ok(table)
    }

    /// Returns whether the file had to change.
    pub fn save(&self) -> Result<bool> {
        let mut text = self.document.to_string();
        if self.original.contains("\r\n") {
            text = text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        if self.original.starts_with('\u{feff}') {
            text.insert(0, '\u{feff}');
        }
        let changed = text != self.original;
        if changed {
            crate::files::replace(&self.path, |out| out.write_all(text.as_bytes()))?;
        }
        Ok(changed)
    }
}

#[test]
fn an_edit_keeps_the_mark_the_line_ends_and_the_comments() -> Result<()> {
    let directory = tempfile::tempdir()?;
    let (path, old) = (directory.path().join("Cargo.toml"), "\u{feff}# é\r\n[a]\r\nb  = 1 # c\r\n");
    std::fs::write(&path, old)?;
    let mut manifest = Manifest::read(&path)?;
    assert!(manifest.table(&["a", "b"]).is_err());
    assert!(!manifest.save()?);
    manifest.table(&["d", "e"])?.insert("f", toml_edit::value(2));
    assert!(manifest.save()?);
    assert_eq!(std::fs::read_to_string(&path)?, format!("{old}\r\n[d.e]\r\nf = 2\r\n"));
    Ok(())
}
