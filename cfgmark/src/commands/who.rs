//! `cfgmark who`.

use super::report::why_no_records;
use super::{Exit, Format, Output, read_project, read_records};
use crate::config::Config;
use crate::diagnostic::Diagnostic;
use crate::project::selection::Selection;
use crate::project::{File, Project};
use crate::render;
use crate::report::runners;
use crate::terminal::say;
use crate::words::likeliest;
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// List the tests that run a line
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark who src/cart.rs:40
  cfgmark who cart.rs:40 --format json")]
pub struct Who {
    /// The file's path, or any unique end of it, and the line's number
    #[arg(value_name = "FILE:LINE", value_parser = file_and_line)]
    place: (PathBuf, usize),
    #[command(flatten)]
    output: Output<Format>,
    #[command(flatten)]
    selection: Selection,
}

impl Who {
    pub fn run(self) -> Result<Exit> {
        let (project, (path, line)) = (&read_project(&self.selection)?, &self.place);
        let (file, config) = (pick_file(project, path)?, Config::read(&project.workspace)?);
        let recording = read_records(project);
        if recording.runs.is_empty() {
            recording.warnings.iter().for_each(|warning| say(warning.render()));
            return Err(why_no_records(project).into());
        }
        let runners = runners::find(project, &config, &recording, file, *line)?;
        self.output.emit(|out, format| match format {
            Format::Text => render::runners::text(out, &runners, *line),
            Format::Json => render::json(out, &runners),
        })?;
        Ok(Exit::Clean)
    }
}

/// A column may follow, as it does in the compiler's messages.
pub(super) fn file_and_line(text: &str) -> Result<(PathBuf, usize), &'static str> {
    fn split(text: &str) -> Option<(&str, usize)> {
        let (file, number) = text.rsplit_once(':')?;
        Some((file, number.trim().parse().ok()?))
    }
    let last = split(text).ok_or("give a file and a line, as in `src/lib.rs:40`")?;
    let (file, line) = split(last.0).unwrap_or(last);
    Ok((file.into(), line))
}

/// A path from the current directory wins over one that only ends alike.
pub(super) fn pick_file<'p>(project: &'p Project, path: &Path) -> Result<&'p File, Diagnostic> {
    let (all, real) = (project.files.rows().iter(), path.canonicalize().ok());
    let end = path.strip_prefix(".").unwrap_or(path);
    let fits: [&dyn Fn(&File) -> bool; 4] = [
        &|file| Some(&file.path) == real.as_ref(),
        &|file| Path::new(&file.text.name) == end,
        &|file| file.path.ends_with(end) && project.is_selected(file),
        &|file| file.path.ends_with(end),
    ];
    let mut found = fits.iter().map(|fits| all.clone().filter(|it| fits(it)).collect::<Vec<_>>());
    let path = path.display().to_string();
    let files = found.find(|files| !files.is_empty()).ok_or_else(|| {
        let error = Diagnostic::error(format!("the workspace has no source file `{path}`"));
        let guess = likeliest(&path, all.clone().map(|file| &file.text.name));
        error.suggest(guess)
    })?;
    let names = Vec::from_iter(BTreeSet::from_iter(files.iter().map(|it| it.text.name.as_str())));
    if names.len() > 1 {
        let error = Diagnostic::error(format!("`{path}` could be any of {} files", names.len()));
        return Err(error.help(format!("give more of its path:\n{}", names.join("\n"))));
    }
    Ok(files[0])
}
