//! Other projects' readers of each format. `.ci/readers` installs them.

use crate::support::{Output, Project, checkout};
use serde_json::{Value, json};
use std::path::PathBuf;

pub struct Readers<'a> {
    project: &'a Project,
    directory: PathBuf,
}

impl Readers<'_> {
    /// Nothing unless `READERS` says where they are, as it does under `.ci/run`.
    pub fn of(project: &Project) -> Option<Readers<'_>> {
        std::env::var_os("READERS").map(|it| Readers { project, directory: it.into() })
    }

    /// `arguments` are the name of a function in `read.py`, and what it takes.
    #[track_caller]
    pub fn python(&self, arguments: &[&str]) -> Value {
        let mut python = self.project.command(self.directory.join("bin/python"));
        let script = checkout().join("tests/formats/read.py");
        Output::of(python.arg(script).args(arguments)).succeeds().json()
    }

    #[track_caller]
    pub fn check_sarif(&self, file: &str) {
        assert_eq!(self.python(&["sarif", file]), json!([]));
    }

    /// Hit and found, for lines, functions and branches.
    #[track_caller]
    pub fn genhtml(&self, file: &str) -> [[u64; 2]; 3] {
        let mut genhtml = self.project.command("genhtml");
        let output = Output::of(genhtml.args(["--branch-coverage", "-o", "out/html", file]));
        let output = output.succeeds();
        assert!(!output.stderr.contains("WARNING"), "{output}");
        ["lines.", "functions.", "branches."].map(|kind| {
            let line = output.stdout.lines().find(|it| it.trim_start().starts_with(kind)).unwrap();
            let words: Vec<&str> = line.split_once('(').unwrap().1.split(' ').collect();
            [words[0], words[2]].map(|number| number.parse().unwrap())
        })
    }

    /// The HTML that GitHub's own parser makes, with any raw HTML left in.
    #[track_caller]
    pub fn markdown(&self, file: &str) -> String {
        let flags = ["--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough", file];
        Output::of(self.project.command("cmark-gfm").args(flags)).succeeds().stdout
    }
}
