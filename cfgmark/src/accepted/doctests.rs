//! Names a doctest by its code. Rustdoc names it by its line, which any edit above it moves.

use crate::project::{File, Project};
use cfgmark_flow::Fingerprint;

/// `src/lib.rs - price (line 9)` as `src/lib.rs - price #DIGEST`. Nothing if its code is not between
/// fences in a source file, since then an edit to it would not be seen.
pub fn lasting_name(project: &Project, name: &str) -> Option<String> {
    let (start, line) = name.strip_suffix(')')?.rsplit_once("(line ")?;
    let before = line.parse::<usize>().ok()?.checked_sub(1)?;
    let digest = digest(file_of(project, name)?.text.source.text().lines().skip(before))?;
    Some(format!("{start}{digest}"))
}

/// Whether the code that a lasting name stands for is still in its file.
pub fn is_written(project: &Project, name: &str) -> bool {
    let Some(file) = file_of(project, name) else { return false };
    let lines: Vec<&str> = file.text.source.text().lines().collect();
    let mut digests = (0..lines.len()).filter_map(|at| digest(lines[at..].iter().copied()));
    digests.any(|it| name.ends_with(&it))
}

fn file_of<'p>(project: &'p Project, name: &str) -> Option<&'p File> {
    let is_in = |file: &&File| {
        name.strip_prefix(&file.text.name).is_some_and(|rest| rest.starts_with(" - "))
    };
    project.files.rows().iter().find(is_in)
}

/// Of the code from the fence that `lines` start with up to the next, however it is spaced.
fn digest<'a>(mut lines: impl Iterator<Item = &'a str>) -> Option<String> {
    let is_fence = |line: &&str| line.contains("```") || line.contains("~~~");
    lines.next().filter(is_fence)?;
    let code = lines.take_while(|line| !is_fence(line)).flat_map(str::split_whitespace);
    let code: String = code.filter(|word| !["///", "//!"].contains(word)).collect();
    Some(format!("#{:08x}", Fingerprint::of_text(&code).bits() as u32))
}

#[test]
fn a_digest_changes_with_the_code_and_with_nothing_else() {
    let of = |text: &str| digest(text.lines());
    let first = of("/// ```\n/// f(1, 2);\n/// ```\n/// Prose.");
    assert!(first.is_some());
    assert_eq!(first, of("  //! ~~~rust\r\n  //! f(1,\r\n  //!   2);\r\n  //! ~~~\r\n"));
    assert_ne!(first, of("/// ```\n/// f(1, 3);\n/// ```"));
    assert_eq!(of("///     f(1, 2);"), None);
}
