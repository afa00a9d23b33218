//! `cfgmark paths`.

use super::{Exit, Format, criteria_help, criterion, emit, read_project};
use crate::project::selection::Selection;
use crate::render;
use crate::required::Required;
use anyhow::Result;
use std::path::PathBuf;

/// List what a criterion requires of a function, and a few paths that cover it all
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark paths price
  cfgmark paths decode --criterion prime")]
pub struct Paths {
    /// Any unique end of the function's path, or its FILE:LINE
    function: String,
    /// What to cover
    #[arg(short, long, value_name = "NAME", default_value = "branch", long_help = criteria_help("What to cover"))]
    criterion: String,
    /// How to print them
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Write to this file
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
}

impl Paths {
    pub fn run(self) -> Result<Exit> {
        let criterion = criterion(&self.criterion)?;
        let project = read_project(&self.selection)?;
        let function = project.pick_function(&self.function)?;
        let required = Required::new(function, function.flow()?, criterion);
        emit(self.output.as_deref(), |out| match self.format {
            Format::Text => render::paths::text(out, &required),
            Format::Json => render::json(out, &required),
        })?;
        Ok(Exit::Clean)
    }
}
