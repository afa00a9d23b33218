//! Damaged records give a report or an error, and never a crash. `FUZZ=100` tries 100 times as many.

use crate::support::mutate::fuzz;
use crate::support::{Output, Project};
use cfgmark_runtime::format::{ChunkHead, Header};
use std::fs;
use std::path::PathBuf;

const CODE: &str = r#"
#[cfgmark_runtime::trace_paths]
pub fn steps(mut n: u64) -> u32 {
    let mut count = 0;
    while n != 1 && count < 500 {
        n = match n % 4 { 0 | 2 => n / 2, _ => 3 * n + 1 };
        count += 1;
    }
    count
}
#[test]
#[cfgmark_runtime::intend(steps, path = "a .* ", counts = { "n != 1 is false" = 1 })]
fn long() { steps(27); steps(1); steps(1); }
#[test]
#[should_panic]
fn overflows() { steps(0); steps(u64::MAX); }
"#;

fn recorded() -> Project {
    let project = Project::library("2021", CODE);
    project.init();
    project.cargo(&["test", "--lib"]).succeeds();
    project
}

fn only_record(project: &Project) -> (PathBuf, Vec<u8>) {
    let files = walkdir::WalkDir::new(project.target_dir().join("cfgmark/records")).min_depth(2);
    let path = files.into_iter().next().unwrap().unwrap().into_path();
    (path.clone(), fs::read(path).unwrap())
}

#[track_caller]
fn survives(output: &Output) {
    assert!(
        matches!(output.status, Some(0..=2)) && !output.stderr.contains("panicked"),
        "{output}"
    );
}

fn report(project: &Project) {
    let formats = ["--also=lcov=out/lcov", "--also=html=out/html", "--format=json"];
    survives(
        &project.cfgmark(&[&["report", "--criterion=all", "--filter="], &formats[..]].concat()),
    );
}

#[test]
fn in_the_file_of_a_process() {
    let project = recorded();
    let (path, whole) = only_record(&project);
    // Nearly all of it is room that was never used.
    let is_used = |at: &usize| whole[at / 32 * 32..][..32].iter().any(|&byte| byte != 0);
    let used: Vec<usize> = (0..whole.len()).filter(|at| at % 4096 < 800).filter(is_used).collect();
    let seed: Vec<u8> = used.iter().map(|&at| whole[at]).collect();
    fuzz(&[seed], 30, |mutant| {
        let mut damaged = whole.clone();
        used.iter().zip(mutant).for_each(|(&at, &byte)| damaged[at] = byte);
        fs::write(&path, damaged).unwrap();
        report(&project);
    });
}

#[test]
fn a_file_that_reached_its_limit_is_an_error() {
    let project = recorded();
    let (path, mut bytes) = only_record(&project);
    let at = size_of::<ChunkHead>() + std::mem::offset_of!(Header, incomplete);
    bytes[at..][..4].copy_from_slice(&Header::TOO_LONG.to_ne_bytes());
    fs::write(path, bytes).unwrap();
    project.cfgmark(&["report"]).exits_with(2).says("recorded more than 4 GiB");
}

#[test]
fn in_an_export_whose_checksum_is_right() {
    let project = recorded();
    project.cfgmark(&["export", "one.cfgmark"]).succeeds();
    project.cfgmark(&["clean"]).succeeds();
    let whole = fs::read(project.root().join("one.cfgmark")).unwrap();
    let merged = project.target_dir().join("cfgmark/merged");
    fs::create_dir_all(&merged).unwrap();
    fuzz(&[&whole[16..]], 30, |body| {
        let checksum = crc32fast::hash(body).to_le_bytes();
        fs::write(merged.join("one.cfgmark"), [&whole[..12], &checksum, body].concat()).unwrap();
        report(&project);
    });
    project.cfgmark(&["merge", "/dev/zero"]).exits_with(2).says("is not cfgmark's");
}
