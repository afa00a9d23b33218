//! The lines that have changed since a git revision.

use crate::project::File;
use anyhow::{Context, Result, ensure};
use cfgmark_flow::Span;
use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

/// By each file's real path. A file's ranges are in order.
pub struct Changes(HashMap<PathBuf, Vec<RangeInclusive<usize>>>);

/// These override whatever the user's settings would do to a diff.
const DIFF: &str = "-c core.quotePath=false diff -U0 --inter-hunk-context=0 --no-color --text \
    --no-ext-diff --no-textconv --find-renames --dst-prefix=b/ --ignore-cr-at-eol --end-of-options";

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
        let arguments: Vec<&str> = DIFF.split(' ').chain([revision, "--", "*.rs"]).collect();
        let mut changes = Changes::parse(&git(&top, &arguments)?, &top);
        let unknown =
            git(&top, &["ls-files", "-z", "--others", "--exclude-standard", "--", "*.rs"])?;
        changes.0.extend(
            unknown.split_terminator('\0').map(|name| (top.join(name), vec![1..=usize::MAX])),
        );
        Ok(changes)
    }

    fn parse(diff: &str, top: &Path) -> Changes {
        let (mut changes, mut file) = (HashMap::<_, Vec<_>>::new(), PathBuf::new());
        // An added line can look like a file's header.
        let mut in_header = false;
        for line in diff.lines() {
            in_header |= line.starts_with("diff --git ");
            if let Some(name) = line.strip_prefix("+++ ").filter(|_| in_header) {
                let name = unquoted(name.trim_end_matches('\t'));
                (file, in_header) = (top.join(name.strip_prefix("b/").unwrap_or(&name)), false);
            } else if let Some(lines) = line.strip_prefix("@@ -").and_then(new_lines) {
                changes.entry(file.clone()).or_default().push(lines);
            }
        }
        Changes(changes)
    }

    pub fn touch(&self, file: &File, span: Span) -> bool {
        self.lines_in(file, span).next().is_some()
    }

    /// The changed ones among the lines of `span`, in order.
    pub fn lines_in(&self, file: &File, span: Span) -> impl Iterator<Item = usize> {
        let [first, last] = [span.start, span.end].map(|offset| file.text.source.line(offset));
        let ranges = self.0.get(&file.path).map_or(&[][..], Vec::as_slice);
        let later = &ranges[ranges.partition_point(|lines| *lines.end() < first)..];
        let within = later.iter().take_while(move |lines| *lines.start() <= last);
        within.flat_map(move |lines| first.max(*lines.start())..=last.min(*lines.end()))
    }
}

/// From `1,2 +3,4 @@`. A hunk that only removes lines has none.
fn new_lines(header: &str) -> Option<RangeInclusive<usize>> {
    let range = header.split_once(" +")?.1.split(' ').next()?;
    let (first, count) = range.split_once(',').unwrap_or((range, "1"));
    let first: usize = first.parse().ok()?;
    Some(first..=first + count.parse::<usize>().ok()?.checked_sub(1)?)
}

/// Git writes a name with a quote, a backslash or a control character in it as a string of C.
fn unquoted(name: &str) -> String {
    let Some(inner) = name.strip_prefix('"').and_then(|it| it.strip_suffix('"')) else {
        return name.to_owned();
    };
    let (mut plain, mut rest) = (String::new(), inner.chars());
    while let Some(next) = rest.next() {
        let Some(code) = (next == '\\').then(|| rest.next()).flatten() else {
            plain.push(next);
            continue;
        };
        plain.push(match ("abtnvfr".find(code), code.to_digit(8)) {
            (Some(position), _) => char::from(7 + position as u8),
            (_, Some(first)) => {
                let digits = rest.by_ref().take(2).filter_map(|it| it.to_digit(8));
                char::from(digits.fold(first, |all, digit| all * 8 + digit) as u8)
            }
            _ => code,
        });
    }
    plain
}

#[test]
fn odd_names_and_lines_that_look_like_headers_are_read_rightly() {
    let diff = r#"diff --git "a/q\"\t\033é.rs" "b/q\"\t\033é.rs"
+++ "b/q\"\t\033é.rs"
@@ -1 +1,2 @@
+++ b/other.rs
+x
@@ -5,2 +5,0 @@
@@ -9 +8 @@ fn f() {
"#;
    let expected = [(PathBuf::from("/top/q\"\t\u{1b}é.rs"), vec![1..=2, 8..=8])];
    assert_eq!(Changes::parse(diff, Path::new("/top")).0, expected.into());
}
