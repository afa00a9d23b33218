//! `cfgmark export`.

use super::{Exit, read_project, report};
use crate::project::Project;
use crate::project::selection::Selection;
use crate::records::{self, Choice, Store, archive};
use crate::terminal::{say, waiting};
use crate::words::count;
use anyhow::Result;
use std::path::{Path, PathBuf};

/// Write the records that count to one file, for `cfgmark merge` on another machine
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cfgmark export linux.cfgmark")]
pub struct Export {
    /// The file to write; end its name in `.cfgmark`
    path: PathBuf,
    #[command(flatten)]
    selection: Selection,
}

impl Export {
    pub fn run(self) -> Result<Exit> {
        let project = read_project(&self.selection)?;
        let (stored, warnings) = Store::of(&project.workspace).read_all(&project, None, waiting);
        warnings.iter().for_each(|warning| say(warning.render()));
        if stored.is_empty() {
            return Err(report::why_no_records(&project).into());
        }
        write(&project, records::choose(&project, stored), &self.path)?;
        Ok(Exit::Clean)
    }
}

pub fn write(project: &Project, choice: Choice, path: &Path) -> Result<()> {
    let sessions = choice.into_export(project);
    crate::files::replace(path, |out| out.write_all(&archive::encode(&sessions)))?;
    let tests = sessions.iter().map(|session| session.tests_run()).sum::<usize>();
    say(format!("Wrote the records of {} to {}.", count(tests, "test"), path.display()));
    Ok(())
}
