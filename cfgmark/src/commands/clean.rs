//! `cfgmark clean`.

use super::{Exit, say};
use crate::project::Workspace;
use crate::project::selection::Selection;
use anyhow::{Context, Result};
use cfgmark_runtime::format::{CATALOGS, RECORDS};

/// Remove every record of the workspace
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cfgmark clean")]
pub struct Clean {
    #[command(flatten)]
    selection: Selection,
}

impl Clean {
    pub fn run(self) -> Result<Exit> {
        let root = Workspace::find(&self.selection)?.build_dir;
        let directories: Vec<_> =
            [RECORDS, CATALOGS].iter().map(|it| root.join(it)).filter(|it| it.exists()).collect();
        for directory in &directories {
            std::fs::remove_dir_all(directory)
                .with_context(|| format!("cannot remove {}", directory.display()))?;
        }
        say(if directories.is_empty() { "There were no records." } else { "Removed the records." });
        Ok(Exit::Clean)
    }
}
