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

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("the output is not JSON: {error}\n{self}"),
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Output { command, status, stdout, stderr } = self;
        write!(f, "`{command}` gave {status:?}\n--- stdout\n{stdout}\n--- stderr\n{stderr}")
    }
}
