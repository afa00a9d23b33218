//! `cfgmark completions`.

use super::output::emit_exact;
use super::{Cli, Exit};
use crate::criteria;
use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Command, CommandFactory};
use clap_complete::Shell;

/// Print a script that completes commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark completions bash > ~/.local/share/bash-completion/completions/cfgmark
  cfgmark completions zsh > ~/.zfunc/_cfgmark
  cfgmark completions fish > ~/.config/fish/completions/cfgmark.fish")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<Exit> {
        // The generator panics if it cannot write, as when the reader has stopped.
        let mut script = Vec::new();
        let mut command = Cli::command().mut_subcommands(offer_criteria);
        clap_complete::generate(self.shell, &mut command, "cfgmark", &mut script);
        emit_exact(None, |out| out.write_all(&script))?;
        Ok(Exit::Clean)
    }
}

/// The commands check a criterion's name themselves, so clap does not know the names.
fn offer_criteria(command: Command) -> Command {
    command.mut_args(|flag| {
        let takes_many = flag.get_value_delimiter().is_some();
        let names = criteria::ALL.iter().map(|it| it.name).chain(takes_many.then_some("all"));
        match flag.get_long() {
            Some("criterion") => flag.value_parser(PossibleValuesParser::new(names)),
            _ => flag,
        }
    })
}
