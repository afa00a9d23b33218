//! What a command did.

use serde_json::Value;
use std::fmt;
use std::process::Command;

pub struct Output {
    command: String,
    /// None if a signal ended the command.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// An error or a warning from the compiler.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    pub file: String,
    pub line: u64,
    /// The first line of the code that it points at.
    pub tokens: String,
    /// The name of a lint or the number of an error.
    pub code: Option<String>,
    pub level: String,
    pub message: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Output {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
        let output = command.output().unwrap_or_else(|error| panic!("cannot run {line}: {error}"));
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        Output { command: line, status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits_with(self, status: i32) -> Output {
        assert_eq!(self.status, Some(status), "{self}");
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Output {
        self.exits_with(0)
    }

    /// Checks that it printed `text`, on either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Output {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "no {text:?} in {self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("the output is not JSON: {error}\n{self}"),
        }
    }

    /// What a command with `--message-format json` said about code, in order and with no repeats.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let lines = self.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let mut found: Vec<_> = lines.filter_map(|line| diagnostic(&line["message"])).collect();
        found.sort();
        found.dedup();
        found
    }
}

fn diagnostic(message: &Value) -> Option<Diagnostic> {
    let mut span = message["spans"].as_array()?.iter().find(|span| span["is_primary"] == true)?;
    // What is in a macro's template is shown where the macro is called.
    while span["expansion"]["macro_decl_name"].as_str().is_some_and(|name| name.ends_with('!')) {
        span = &span["expansion"]["span"];
    }
    let shown = &span["text"][0];
    let column = |key: &str| shown[key].as_u64().map_or(0, |column| column as usize - 1);
    let line = shown["text"].as_str().unwrap_or_default().chars();
    Some(Diagnostic {
        file: span["file_name"].as_str()?.to_owned(),
        line: span["line_start"].as_u64()?,
        tokens: line.take(column("highlight_end")).skip(column("highlight_start")).collect(),
        code: message["code"]["code"].as_str().map(str::to_owned),
        level: message["level"].as_str()?.to_owned(),
        message: message["message"].as_str()?.to_owned(),
    })
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Output { command, status, stdout, stderr } = self;
        write!(f, "`{command}` gave {status:?}\n--- stdout\n{stdout}\n--- stderr\n{stderr}")
    }
}
