//! Where the HTML report goes if the user names no file, and how it is opened.

use crate::commands::{progress, say};
use crate::diagnostic::Diagnostic;
use crate::project::Workspace;
use std::path::{Path, PathBuf};

pub fn default_path(workspace: &Workspace) -> PathBuf {
    workspace.build_dir.join("cfgmark/report.html")
}

/// The page is written by now, so a machine with no browser still gets the report's exit status.
pub fn open(path: &Path) {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    progress("Opening", path.display().to_string());
    if let Err(error) = opener::open_browser(&path) {
        let why = format!("cannot open a browser: {:#}", anyhow::Error::new(error));
        say(Diagnostic::warning(why).help("open the file yourself, or set BROWSER").render());
    }
}
