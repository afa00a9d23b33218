//! `cfgmark schema`.

use super::Exit;
use super::output::emit_exact;
use anyhow::Result;

/// Print the JSON Schema of what `--format json` gives
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark schema > cfgmark.schema.json")]
pub struct Schema {}

impl Schema {
    pub fn run(self) -> Result<Exit> {
        emit_exact(None, |out| out.write_all(include_bytes!("../../schema.json")))?;
        Ok(Exit::Clean)
    }
}
