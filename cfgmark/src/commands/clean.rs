//! `cfgmark clean`.

use super::Exit;
use crate::project::Workspace;
use crate::project::selection::Selection;
use crate::records::Store;
use crate::terminal::{say, waiting};
use anyhow::Result;

/// Remove every record of the workspace
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cfgmark clean")]
pub struct Clean {
    #[command(flatten)]
    selection: Selection,
}

impl Clean {
    pub fn run(self) -> Result<Exit> {
        let store = Store::of(&Workspace::find(&self.selection)?);
        let any = store.clean(&store.lock(waiting)?)?;
        say(if any { "Removed the records." } else { "There were no records." });
        Ok(Exit::Clean)
    }
}
