//! What one command costs, with every process that it starts.

use crate::peers::tools::cpu_time;
use anyhow::{Context, Result, ensure};
use std::collections::HashSet;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use walkdir::WalkDir;

#[derive(Clone, Copy)]
pub struct Cost {
    /// In seconds.
    pub wall: f64,
    pub cpu: f64,
    /// The peak of the largest process, in megabytes.
    pub memory: f64,
    /// Of the files that it made or changed and that are still there, in megabytes.
    pub disk: f64,
}

/// Runs a command in `root`, which must exit with one of `statuses` and print `proof`.
pub fn measure(command: &mut Command, root: &Path, statuses: &[i32], proof: &str) -> Result<Cost> {
    let printed = tempfile::NamedTempFile::new()?;
    let out = File::options().append(true).open(&printed)?;
    let start = out.metadata()?;
    command.stdin(Stdio::null()).stdout(out.try_clone()?).stderr(out);
    let began = Instant::now();
    let child = command.spawn().with_context(|| format!("cannot run {command:?}"))?.id();
    // SAFETY: `rusage` holds only integers, so zeros are a valid one. The call only fills it and
    // the status, and nothing else waits for this child.
    let (waited, status, usage) = unsafe {
        let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
        (libc::wait4(child as libc::pid_t, &mut status, 0, &mut usage), status, usage)
    };
    let wall = began.elapsed().as_secs_f64();
    let printed = String::from_utf8_lossy(&fs::read(&printed)?).into_owned();
    let ended_well =
        waited > 0 && libc::WIFEXITED(status) && statuses.contains(&libc::WEXITSTATUS(status));
    let end = Vec::from_iter(printed.lines().rev().take(30)).into_iter().rev();
    let end = Vec::from_iter(end).join("\n");
    ensure!(ended_well, "{command:?} ended with the wrong status:\n{end}");
    ensure!(printed.contains(proof), "{command:?} did not print `{proof}`:\n{end}");
    Ok(Cost {
        wall,
        cpu: cpu_time(&usage).as_secs_f64(),
        memory: usage.ru_maxrss as f64 * 1024.0 / 1e6,
        disk: written_since(root, &start)? as f64 / 1e6,
    })
}

/// Files are stamped by a coarse clock, so the start is a file's time too.
fn written_since(root: &Path, start: &fs::Metadata) -> Result<u64> {
    let (mut seen, mut bytes) = (HashSet::new(), 0);
    for entry in WalkDir::new(root) {
        let file = entry?.metadata()?;
        if file.is_file() && file.modified()? >= start.modified()? && seen.insert(file.ino()) {
            bytes += file.len().min(file.blocks() * 512);
        }
    }
    Ok(bytes)
}

impl Cost {
    /// How many times `tenth` its CPU time, memory and disk are. A figure that is too small to
    /// tell from noise counts as the least that is not.
    pub fn growth_from(&self, tenth: &Cost) -> [f64; 3] {
        let pairs = [
            (self.cpu, tenth.cpu, 0.05),
            (self.memory, tenth.memory, 1.0),
            (self.disk, tenth.disk, 0.1),
        ];
        pairs.map(|(whole, tenth, least)| whole.max(least) / tenth.max(least))
    }

    pub fn figures(&self) -> [String; 4] {
        let digits = |figure: f64, most: usize| {
            let digits = most.saturating_sub(figure.max(1.0).log10() as usize);
            format!("{figure:.digits$}")
        };
        [digits(self.wall, 2), digits(self.cpu, 2), digits(self.memory, 0), digits(self.disk, 1)]
    }
}
