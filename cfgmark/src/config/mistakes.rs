//! Says what the TOML parser found wrong, in the words of the file and with a remedy.

use crate::diagnostic::{Diagnostic, Place};
use crate::words::likeliest;

/// These stand before any table, and a table takes in all the keys below it.
const AT_THE_TOP: [&str; 3] = ["version", "laps", "errors_apart"];
/// Serde's words for kinds of value, and TOML's.
const KINDS: [(&str, &str); 7] = [
    ("field", "key"),
    ("a sequence", "a list"),
    ("type: sequence", "type: list"),
    ("type: map", "type: table"),
    ("expected u32", "expected a whole number"),
    ("expected u64", "expected a whole number"),
    ("expected f64", "expected a number"),
];

pub fn explain(message: &str, place: Place) -> Diagnostic {
    let written = &place.text.source.text()[place.first_line()];
    let (label, help) = match message.strip_prefix("unknown field ") {
        Some(names) => unknown_key(names),
        None => {
            let label = KINDS.iter().fold(message.to_owned(), |it, (a, b)| it.replace(a, b));
            (label, remedy(message, written))
        }
    };
    let error = Diagnostic::error(format!("{} cannot be read", place.text.name));
    help.into_iter().fold(error.at(place, label), Diagnostic::help)
}

/// `names` has the unknown key and then the known ones, each in backticks.
fn unknown_key(names: &str) -> (String, Option<String>) {
    let (key, known) = names.rsplit_once(", expected ").unwrap_or((names, ""));
    let (bare, known) = (key.trim_matches('`').to_lowercase(), known.split('`').skip(1).step_by(2));
    let help = match likeliest(&bare, known.clone()) {
        Some(guess) if guess == bare || !AT_THE_TOP.contains(&&*bare) => {
            format!("did you mean `{guess}`?")
        }
        _ if AT_THE_TOP.contains(&&*bare) => "move it above the file's first table".to_owned(),
        _ => format!("the keys here are `{}`", known.collect::<Vec<_>>().join("`, `")),
    };
    (format!("there is no key {key}"), Some(help))
}

fn remedy(message: &str, written: &str) -> Option<String> {
    let is_list_wanted = message.ends_with("expected a sequence");
    Some(if written.contains(['“', '”', '‘', '’']) && !message.starts_with("invalid type") {
        "use straight quotes".to_owned()
    } else if written.contains(['\u{a0}', '\u{200b}']) && !message.starts_with("invalid type") {
        "it holds a space of another kind; type it again".to_owned()
    } else if is_list_wanted && written.starts_with(['[', '"', '\'']) {
        format!("write `[{written}]`")
    } else if message.contains("escape") || message.contains("unicode value") {
        "in single quotes, a backslash stands for itself".to_owned()
    } else {
        return None;
    })
}
