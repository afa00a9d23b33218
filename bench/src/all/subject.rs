//! A workspace that commands are timed on, and the code in it that they are asked about.

use crate::project::{self, Project};
use anyhow::{Context, Result};
use std::fs;

#[derive(Clone, Copy)]
pub struct Names {
    pub package: &'static str,
    pub file: &'static str,
    /// It is in `file`.
    pub function: &'static str,
    /// A function whose inputs are plain values.
    pub plain: &'static str,
    /// It calls `function`.
    pub test: &'static str,
    /// The first of these in `function` becomes the second, which makes a test fail.
    pub fault: [&'static str; 2],
}

/// The version of each. The first is small.
pub const PUBLISHED: [(&str, Names); 3] = [
    (
        "0.11.1",
        Names {
            package: "strsim",
            file: "src/lib.rs",
            function: "osa_distance",
            plain: "osa_distance",
            test: "osa_distance_diff_short",
            fault: ["i > 0 && j > 0", "i > 1 && j > 0"],
        },
    ),
    (
        "0.51.0",
        Names {
            package: "sqlparser",
            file: "src/tokenizer.rs",
            function: "tokenize_single_line_comment",
            plain: "MySqlDialect::is_identifier_start",
            test: "tokenize_comment",
            fault: ["comment.push(ch)", "comment.push(' ')"],
        },
    ),
    (
        "0.32.3",
        Names {
            package: "gimli",
            file: "src/leb128.rs",
            function: "leb128::read::unsigned",
            plain: "sleb128_size",
            test: "test_read_unsigned",
            fault: ["shift += 7", "shift += 6"],
        },
    ),
];

pub struct Subject {
    pub project: Project,
    pub names: Names,
}

impl Subject {
    pub fn new(project: Project, names: Names) -> Result<Subject> {
        project::output(project.command(env!("CARGO")).arg("fetch"))?;
        Ok(Subject { project, names })
    }

    pub fn published(&(version, names): &(&str, Names)) -> Result<Subject> {
        Subject::new(Project::copy(&project::download(names.package, version)?)?, names)
    }

    /// The `FILE:LINE` where the fault goes.
    pub fn place(&self) -> Result<String> {
        let (text, at) = self.find(self.names.fault[0])?;
        Ok(format!("{}:{}", self.names.file, text[..at].matches('\n').count() + 1))
    }

    /// Does `work` while the source has the fault.
    pub fn with_fault<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let ([right, wrong], path) = (self.names.fault, self.project.root().join(self.names.file));
        let (text, at) = self.find(right)?;
        fs::write(&path, [&text[..at], wrong, &text[at + right.len()..]].concat())?;
        let done = work();
        fs::write(path, text)?;
        done
    }

    pub fn edit(&self) -> Result<()> {
        crate::peers::edit(&self.project.root().join(self.names.file), self.short_name())
    }

    pub fn source_directory(&self) -> &str {
        self.names.file.rsplit_once('/').map_or("", |it| it.0)
    }

    fn short_name(&self) -> &str {
        self.names.function.rsplit("::").next().unwrap_or_default()
    }

    /// The file's text, and where `code` first is from the function's start on.
    fn find(&self, code: &str) -> Result<(String, usize)> {
        let text = fs::read_to_string(self.project.root().join(self.names.file))?;
        let head = text.find(&format!("fn {}", self.short_name()));
        let at = head.and_then(|head| Some(head + text[head..].find(code)?));
        Ok((text, at.with_context(|| format!("`{}` has no `{code}`", self.names.function))?))
    }
}
