//! Puts the attribute on every function of a file.

use cfgmark_flow::{Fingerprint, FunctionKind, Outline, STACK_BYTES, Source};
use std::path::Path;
use std::{fs, thread};

pub fn file(path: &Path) {
    let mut text = fs::read_to_string(path).unwrap();
    // In the 2015 edition a leading `::` means the crate's own root.
    let root = if is_2015(path) { "" } else { "::" };
    for start in function_starts(Source::new(text.clone())).into_iter().rev() {
        text.insert_str(start, &format!("#[{root}cfgmark_runtime::trace_paths] "));
    }
    fs::write(path, text).unwrap();
}

fn function_starts(source: Source) -> Vec<usize> {
    let read = move || Outline::read(&source, Fingerprint::of_file("", "")).unwrap();
    let outline = thread::Builder::new().stack_size(STACK_BYTES).spawn(read).unwrap();
    let functions = outline.join().unwrap().functions.into_iter();
    let wanted = functions.filter(|it| it.kind == FunctionKind::Function && !it.marks.test_code);
    let mut starts: Vec<usize> = wanted.map(|function| function.span.start).collect();
    starts.sort_unstable();
    starts
}

fn is_2015(file: &Path) -> bool {
    let manifest = file.ancestors().find_map(|dir| fs::read_to_string(dir.join("Cargo.toml")).ok());
    let manifest: toml::Table = manifest.expect("the file is in a package").parse().unwrap();
    manifest["package"].get("edition").is_none_or(|edition| edition.as_str() == Some("2015"))
}
