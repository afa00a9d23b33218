//! What the commands that follow one test in depth have in common.

use crate::config::Config;
use crate::deep::{self, Build, Request};
use crate::project::Project;
use crate::project::selection::Selection;
use crate::terminal::say;
use anyhow::Result;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Deeper {
    /// Stop a test after this long, and go by what it had done
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    timeout: u64,
    #[command(flatten)]
    pub selection: Selection,
}

impl Deeper {
    /// Makes the deep build, of only the target that `test` is in if the source shows that.
    pub fn with_build<T>(
        &self,
        project: &Project,
        test: Option<&str>,
        shows_values: bool,
        then: impl FnOnce(&Build) -> Result<T>,
    ) -> Result<T> {
        let config = &Config::read(&project.workspace)?;
        let narrowed = test.map(|it| deep::narrowed(project, &self.selection, it));
        let plain = Request::new(project, config, narrowed.as_ref().unwrap_or(&self.selection));
        let patience = Some(Duration::from_secs(self.timeout));
        let result = then(&Request { shows_values, patience, ..plain }.build()?)?;
        say("");
        Ok(result)
    }
}
