//! Opens the HTML report.

use crate::diagnostic::Diagnostic;
use crate::terminal::{progress, say};
use std::path::Path;

/// The page is written by now, so a machine with no browser still gets the report's exit status.
pub fn open(path: &Path) {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    progress("Opening", path.display().to_string());
    if let Err(error) = opener::open_browser(&path) {
        let why = format!("cannot open a browser: {:#}", anyhow::Error::new(error));
        say(Diagnostic::warning(why).help("open the file yourself, or set BROWSER").render());
    }
}
