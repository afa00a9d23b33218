//! The lines that have changed since a git revision.

use crate::project::File;
use anyhow::{Context, Result, ensure};
use cfgmark_flow::Span;
use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

/// By each file's real path.
pub struct Changes(HashMap<PathBuf, Vec<RangeInclusive<usize>>>);

impl Changes {
    /// Edits that are not yet committed count, and so do files that git does not know.
    pub fn since(revision: &str, directory: &Path) -> Result<Changes> {
        let git = |directory: &Path, arguments: &[&str]| {
            let output = Command::new("git")
                .arg("-C")
                .arg(directory)
                .args(arguments)
                .output()
                .context("cannot run git")?;
            ensure!(
                output.status.success(),
                "cannot compare with `{revision}`: {}",
                String::from_utf8_lossy(&output.stderr).trim()
            );
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        };
        let top =
            Path::new(git(directory, &["rev-parse", "--show-toplevel"])?.trim_end_matches('\n'))
                .canonicalize()?;
        let options = [
            "-c",
            "core.quotePath=false",
            "diff",
            "-U0",
            "--no-color",
            "--no-ext-diff",
            "--dst-prefix=b/",
        ];
        let diff = git(
            &top,
            &[&options[..], &["--ignore-cr-at-eol", "--end-of-options", revision, "--", "*.rs"]]
                .concat(),
        )?;
        let (mut changes, mut file) = (HashMap::<_, Vec<_>>::new(), PathBuf::new());
        for line in diff.lines() {
            if let Some(name) = line.strip_prefix("+++ b/") {
                file = top.join(name.trim_end_matches('\t'));
            } else if let Some(lines) = line.strip_prefix("@@ -").and_then(new_lines) {
                changes.entry(file.clone()).or_default().push(lines);
            }
        }
        let unknown =
            git(&top, &["ls-files", "-z", "--others", "--exclude-standard", "--", "*.rs"])?;
        changes.extend(
            unknown.split_terminator('\0').map(|name| (top.join(name), vec![1..=usize::MAX])),
        );
        Ok(Changes(changes))
    }

    pub fn touch(&self, file: &File, span: Span) -> bool {
        let [first, last] = [span.start, span.end].map(|offset| file.text.source.line(offset));
        self.0
            .get(&file.path)
            .into_iter()
            .flatten()
            .any(|lines| *lines.start() <= last && first <= *lines.end())
    }
}

/// From `1,2 +3,4 @@`. A hunk that only removes lines has none.
fn new_lines(header: &str) -> Option<RangeInclusive<usize>> {
    let range = header.split_once(" +")?.1.split(' ').next()?;
    let (first, count) = range.split_once(',').unwrap_or((range, "1"));
    let first: usize = first.parse().ok()?;
    Some(first..=first + count.parse::<usize>().ok()?.checked_sub(1)?)
}
