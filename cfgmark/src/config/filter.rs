//! Patterns that pick files and functions.

use crate::diagnostic::{Diagnostic, Place};
use crate::project::{File, Function, Project};
use cfgmark_flow::relative_path;
use glob::{MatchOptions, Pattern};
use std::path::{Path, PathBuf};

pub struct Filter {
    pub place: Place,
    pattern: Pattern,
    /// For a pattern of files, the directory that it starts from. One of functions has none.
    directory: Option<PathBuf>,
}

impl Filter {
    pub fn new(text: &str, place: Place, directory: Option<&Path>) -> Result<Filter, Diagnostic> {
        // A path may have been written on Windows.
        let text = text.replace('\\', "/");
        match Pattern::new(text.trim().trim_start_matches("./").trim_end_matches('/')) {
            Ok(pattern) => Ok(Filter { place, pattern, directory: directory.map(Path::to_owned) }),
            Err(error) => {
                Err(Diagnostic::error("this pattern cannot be read").at(place, error.msg))
            }
        }
    }

    /// A pattern that matches a directory takes in all below it.
    pub fn has_file(&self, file: &File) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        self.directory.as_ref().is_some_and(|directory| {
            let path = PathBuf::from(relative_path(&file.path, directory));
            path.ancestors().any(|path| self.pattern.matches_path_with(path, options))
        })
    }

    /// A pattern matches any end of a function's path, and takes in its closures.
    pub fn has_function(&self, function: Function) -> bool {
        let names =
            [function.name, &function.code.name].into_iter().filter(|_| self.directory.is_none());
        let wholes = names
            .flat_map(|name| name.match_indices("::{").map(|(at, _)| &name[..at]).chain([name]));
        let mut ends = wholes
            .flat_map(|name| name.match_indices("::").map(|(at, _)| &name[at + 2..]).chain([name]));
        ends.any(|end| self.pattern.matches(end))
    }

    pub fn has(&self, function: Function) -> bool {
        self.has_file(function.file) || self.has_function(function)
    }

    pub fn is_idle(&self, project: &Project) -> bool {
        !project.files.rows().iter().any(|file| self.has_file(file))
            && !project.functions().any(|it| self.has_function(it))
    }
}
