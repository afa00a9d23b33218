//! `cfgmark graph`.

use super::{Exit, emit, read_project};
use crate::drawing::Drawing;
use crate::project::selection::Selection;
use crate::render;
use anyhow::Result;
use std::path::PathBuf;

/// Print one function's flow graph, with no build
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark graph price
  cfgmark graph src/cart.rs:40 --format mermaid
  cfgmark graph Stack::pop --format dot | dot -Tpng > pop.png")]
pub struct Graph {
    /// Any unique end of the function's path, or its FILE:LINE
    function: String,
    /// How to print it
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Write to this file
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Dot,
    Mermaid,
}

impl Graph {
    pub fn run(self) -> Result<Exit> {
        let project = read_project(&self.selection)?;
        let function = project.pick_function(&self.function)?;
        let drawing = Drawing::new(function, function.flow()?);
        emit(self.output.as_deref(), |out| match self.format {
            Format::Text => render::graph::text(out, &drawing),
            Format::Json => render::json(out, &drawing),
            Format::Dot => render::graph::dot(out, &drawing),
            Format::Mermaid => render::graph::mermaid(out, &drawing),
        })?;
        Ok(Exit::Clean)
    }
}
