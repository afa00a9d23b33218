//! Reads the source file that an attribute is in.
//!
//! The graph comes from the file and not from the attribute's tokens, which other attributes may
//! have changed. That way `cfgmark report` derives the same graph from the same text.

use cfgmark_flow::{Fingerprint, Outline, STACK_BYTES, Source, relative_path};
use proc_macro::Span;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

pub struct File {
    pub id: Fingerprint,
    pub source: Source,
    pub outline: Outline,
}

type Key = (PathBuf, Fingerprint, SystemTime);

/// Attributes expand file by file, so the last file is the one worth keeping.
static LAST: Mutex<Option<(Key, Arc<File>)>> = Mutex::new(None);

impl File {
    pub fn around(span: Span) -> Option<Arc<File>> {
        let path = span.local_file()?.canonicalize().ok()?;
        let package = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR")?).canonicalize().ok()?;
        let id = Fingerprint::of_file(
            &std::env::var("CARGO_PKG_NAME").ok()?,
            &relative_path(&path, &package),
        );
        let key = (path.clone(), id, path.metadata().ok()?.modified().ok()?);
        let mut last = LAST.lock().ok()?;
        if let Some((_, file)) = last.as_ref().filter(|(known, _)| *known == key) {
            return Some(file.clone());
        }

        let source = Source::new(std::fs::read_to_string(path).ok()?);
        // The compiler's own tokens have no byte offsets, and cannot leave its thread.
        proc_macro2::fallback::force();
        let outline = std::thread::scope(|scope| {
            let reader = std::thread::Builder::new().stack_size(STACK_BYTES);
            reader.spawn_scoped(scope, || Outline::read(&source, id)).ok()?.join().ok()?.ok()
        });
        proc_macro2::fallback::unforce();
        let file = Arc::new(File { id, source, outline: outline? });
        *last = Some((key, file.clone()));
        Some(file)
    }

    /// Where `span` starts in this file, if it is in it at all. Callers check the text there.
    pub fn offset(&self, span: Span) -> Option<usize> {
        self.source.offset(cfgmark_flow::Position { line: span.line(), column: span.column() })
    }
}
