//! Target directories that projects take turns in, so that each need not build syn again.

use rustix::fs::{FlockOperation, flock};
use rustix::io::Errno;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

pub struct TargetDir {
    path: PathBuf,
    /// A lock on a file holds between processes, and the system frees it if a test is killed.
    _lock: File,
}

impl TargetDir {
    /// The pool grows instead of waiting, so that one test can hold several directories.
    pub fn take() -> TargetDir {
        let pool = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pool");
        fs::create_dir_all(&pool).unwrap();
        let free = (0_u32..).find_map(|number| {
            let lock = File::create(pool.join(format!("{number}.lock"))).unwrap();
            match flock(&lock, FlockOperation::NonBlockingLockExclusive) {
                Ok(()) => Some(TargetDir { path: pool.join(number.to_string()), _lock: lock }),
                Err(Errno::WOULDBLOCK) => None,
                Err(error) => panic!("cannot lock a directory in {}: {error}", pool.display()),
            }
        });
        let free = free.expect("some directory is free");
        let records = free.path.join("cfgmark");
        if records.exists() {
            fs::remove_dir_all(records).unwrap();
        }
        free
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}
