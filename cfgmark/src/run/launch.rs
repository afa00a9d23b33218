//! How to start a test program again, without cargo.

use super::plan::{self, Plan};
use anyhow::Result;
use cfgmark_runtime::format::checksum;
use serde::{Deserialize, Serialize};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Serialize, Deserialize)]
pub struct Launch {
    /// The user's runner, if there is one, and then the binary.
    words: Vec<OsString>,
    pub binary: PathBuf,
    directory: PathBuf,
    /// Only what cargo added. The rest may hold secrets, so it is not written down.
    environment: Vec<(OsString, OsString)>,
}

/// Stands for a variable with its value.
pub fn digest(name: &OsStr, value: &OsStr) -> u64 {
    checksum(name.as_encoded_bytes()) ^ checksum(value.as_encoded_bytes()).rotate_left(1)
}

impl Launch {
    /// Writes to `path` how `command` starts `binary`, which will be found at `kept` from now on.
    pub fn save(
        plan: &Plan,
        command: &Command,
        binary: &Path,
        kept: &Path,
        path: &Path,
    ) -> Result<()> {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let runner = words.take_while(|&word| word != binary).map(OsStr::to_owned);
        let unchanged =
            std::env::vars_os().filter(|(name, _)| command.get_envs().all(|it| it.0 != name));
        let changed = command
            .get_envs()
            .filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())));
        let added = unchanged
            .chain(changed)
            .filter(|(name, value)| !plan.inherited.contains(&digest(name, value)));
        let binary = kept.canonicalize()?;
        let words = runner.chain([binary.clone().into()]).collect();
        plan::write_json(
            path,
            &Launch {
                words,
                binary,
                directory: std::env::current_dir()?,
                environment: added.collect(),
            },
        )
    }

    pub fn read(path: &Path) -> Result<Launch> {
        plan::read_json(path)
    }

    pub fn command(&self) -> Command {
        self.starting_with(0)
    }

    pub fn without_runner(&self) -> Command {
        self.starting_with(self.words.len() - 1)
    }

    fn starting_with(&self, word: usize) -> Command {
        let mut command = Command::new(&self.words[word]);
        command
            .args(&self.words[word + 1..])
            .current_dir(&self.directory)
            .envs(self.environment.iter().map(|it| (&it.0, &it.1)));
        command
    }
}
