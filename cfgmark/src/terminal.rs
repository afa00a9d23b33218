//! What is said on standard error while a command works.

use crate::render::report::annotations::defused;
use std::io::Write;

/// Tells the user something that is not a result.
pub fn say(message: impl std::fmt::Display) {
    let message = message.to_string();
    let message = if in_github_actions() { defused(&message) } else { message };
    let _ = writeln!(anstream::stderr(), "{message}");
}

pub fn in_github_actions() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// A line in the style of cargo's own.
pub fn progress(verb: &str, detail: String) {
    let style = anstyle::AnsiColor::Cyan.on_default().bold();
    say(format!("{style}{verb:>12}{style:#} {detail}"));
}

pub fn waiting() {
    progress("Blocking", "until another cfgmark in this workspace is done".to_owned());
}
