//! Keeps built recorders in the user's cache, since one takes longer to build than a small crate.
//!
//! Nothing depends on it: a recorder that cannot be kept or read is built again.

use crate::records::entries;
use cfgmark_flow::Fingerprint;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

/// Compilers and versions of cfgmark come and go, so older files are removed as new ones are made.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub fn read(key: Fingerprint) -> Option<Vec<u8>> {
    let mut bytes = fs::read(path(key)?).ok()?;
    let checksum = bytes.split_off(bytes.len().checked_sub(4)?);
    (checksum == crc32fast::hash(&bytes).to_le_bytes()).then_some(bytes)
}

pub fn write(key: Fingerprint, library: &[u8]) {
    let Some(path) = path(key) else { return };
    for old in entries(&path.with_file_name("")) {
        let age = old.metadata().and_then(|it| it.modified()).map(|it| it.elapsed());
        if age.is_ok_and(|it| it.is_ok_and(|it| it > KEPT_FOR)) {
            let _ = fs::remove_file(old);
        }
    }
    let checksum = crc32fast::hash(library).to_le_bytes();
    let _ = crate::files::replace_quickly(&path, &[library, &checksum].concat());
}

fn path(key: Fingerprint) -> Option<PathBuf> {
    let set = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    let cache = set.or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
    Some(cache.join(format!("cfgmark/recorders/{:016x}", key.bits())))
}
