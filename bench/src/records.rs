//! Adds up record files, to show that a traced run did the work that it was timed on.

use anyhow::{Context, Result, ensure};
use cfgmark_runtime::format::{ChunkHead, Ends, Entry, GRANULE, Header, MAGIC, Plain};
use std::path::Path;
use walkdir::WalkDir;

#[derive(Clone, Copy, Default)]
pub struct Records {
    /// Those that returned.
    pub calls: u64,
    /// Of path words. Each lap of a loop leaves at least one; calls that began alike share theirs.
    pub bits: u64,
    pub bytes: u64,
}

impl Records {
    pub fn read(directory: &Path) -> Result<Records> {
        let mut records = Records::default();
        for entry in WalkDir::new(directory) {
            let path = entry.context("the traced run left no records")?.into_path();
            if path.is_file() {
                let added = records.add_file(&std::fs::read(&path)?);
                added.with_context(|| format!("cannot use {}", path.display()))?;
            }
        }
        ensure!(records.calls > 0, "the traced run recorded no call");
        Ok(records)
    }

    fn add_file(&mut self, mut file: &[u8]) -> Result<()> {
        self.bytes += file.len() as u64;
        while let Some(head) = ChunkHead::read(file) {
            let length = head.length as usize;
            let whole = head.magic == MAGIC && (GRANULE..=file.len()).contains(&length);
            ensure!(whole, "a chunk is damaged");
            let contents = &file[size_of::<ChunkHead>()..length];
            match head.kind {
                ChunkHead::HEADER => {
                    let complete = Header::read(contents).is_some_and(|it| it.incomplete == 0);
                    ensure!(complete, "the file could not grow, so calls are missing");
                }
                ChunkHead::ENTRIES => self.add_entries(contents),
                _ => {}
            }
            file = &file[length..];
        }
        Ok(())
    }

    fn add_entries(&mut self, entries: &[u8]) {
        let mut entries = entries.chunks(size_of::<Entry>()).filter_map(Entry::read);
        while let Some(entry) = entries.next().filter(|entry| entry.parent != 0) {
            if entry.parent == Entry::NOTE {
                let text = (entry.count as usize).div_ceil(size_of::<Entry>());
                entries.by_ref().take(text).for_each(drop);
                continue;
            }
            self.bits += u64::from(entry.word.checked_ilog2().unwrap_or(0)) * entry.count;
            if entry.ends.then == Ends::LEFT {
                self.calls += entry.count;
            }
        }
    }
}
