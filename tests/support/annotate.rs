//! Puts the attribute on every function of a file.

use cfgmark_flow::{Fingerprint, FunctionKind, Outline, STACK_BYTES, Source};
use std::path::Path;
use std::{fs, thread};

pub fn file(path: &Path) {
    let mut text = fs::read_to_string(path).unwrap();
    // In the 2015 edition a leading `::` means the crate's own root.
    let root = if is_2015(path) { "" } else { "::" };
    for start in function_starts(&text).into_iter().rev() {
        text.insert_str(start, &format!("#[{root}cfgmark_runtime::trace_paths] "));
    }
    fs::write(path, text).unwrap();
}

fn function_starts(text: &str) -> Vec<usize> {
    let functions = outline(text).functions.into_iter();
    let wanted = functions.filter(|it| it.kind == FunctionKind::Function && !it.marks.test_code);
    let mut starts: Vec<usize> = wanted.map(|function| function.span.start).collect();
    starts.sort_unstable();
    starts
}

pub fn outline(text: &str) -> Outline {
    let source = Source::new(text.to_owned());
    let read = move || Outline::read(&source, Fingerprint::of_file("", "")).unwrap();
    thread::Builder::new().stack_size(STACK_BYTES).spawn(read).unwrap().join().unwrap()
}

fn is_2015(file: &Path) -> bool {
    let manifest = file.ancestors().find_map(|dir| fs::read_to_string(dir.join("Cargo.toml")).ok());
    let manifest: toml::Table = manifest.expect("the file is in a project").parse().unwrap();
    let edition = manifest.get("package").map(|package| package.get("edition"));
    edition.is_some_and(|edition| edition.is_none_or(|it| it.as_str() == Some("2015")))
}
