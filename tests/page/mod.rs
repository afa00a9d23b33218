//! The HTML report and SVG drawings, read in a real browser.

mod browser;
mod hostile;
mod objects;
mod reader;
mod slice;
mod textbook;
mod tour;

use crate::support::{Output, Project};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;

fn write_page(project: &Project, arguments: &[&str]) -> PathBuf {
    let done = project.cfgmark(&[arguments, &["--format=html", "--output=page.html"]].concat());
    assert!(matches!(done.status, Some(0 | 1)), "{done}");
    project.root().join("page.html")
}

#[test]
fn open_hands_the_page_to_the_browser_and_changes_no_other_format() {
    let project =
        Project::library("2021", "pub fn one() -> u8 { 1 }\n#[test] fn calls() { one(); }");
    project.write("browser", "#!/bin/sh\ncp \"$1\" draft && mv draft opened\n");
    let browser = project.root().join("browser");
    std::fs::set_permissions(&browser, PermissionsExt::from_mode(0o755)).unwrap();
    let with = |browser: &PathBuf, arguments: &[&str]| {
        let mut command = project.command(env!("CARGO_BIN_EXE_cfgmark"));
        Output::of(command.env("BROWSER", browser).args(arguments)).succeeds()
    };
    assert_eq!(with(&browser, &["test", "--lib", "--open"]).says("cfgmark/report.html").stdout, "");
    let opened = project.root().join("opened");
    (0..600)
        .take_while(|_| !opened.exists())
        .for_each(|_| std::thread::sleep(Duration::from_millis(50)));
    assert_eq!(project.read(opened), project.cfgmark(&["report", "--format=html"]).stdout);

    let both = with(&project.root().join("none"), &["report", "--format=json", "--open"]);
    assert_eq!(both.says("cannot open a browser").json(), project.report(&[]).0);
}
