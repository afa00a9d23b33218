//! `cfgmark graph`.

use super::{Exit, Output, read_project, read_records};
use crate::call_graph::CallGraph;
use crate::drawing::Drawing;
use crate::picture::{Picture, Traffic};
use crate::project::selection::Selection;
use crate::project::{Function, Project};
use crate::render;
use anyhow::Result;

/// Print one function's flow graph, or the call graph, with no build
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark graph price
  cfgmark graph src/cart.rs:40 --format mermaid
  cfgmark graph Stack::pop --format svg --output pop.svg
  cfgmark graph --calls")]
pub struct Graph {
    /// Any unique end of the function's path, or its FILE:LINE
    #[arg(required_unless_present = "calls")]
    function: Option<String>,
    /// Print who calls whom, and which of those calls the tests made
    #[arg(long)]
    calls: bool,
    #[command(flatten)]
    output: Output<Format>,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Dot,
    Mermaid,
    Svg,
}

impl Graph {
    pub fn run(self) -> Result<Exit> {
        let project = read_project(&self.selection)?;
        let function =
            self.function.as_ref().map(|name| project.pick_function(name)).transpose()?;
        let Some(function) = function.filter(|_| !self.calls) else {
            return self.call_graph(&project, function);
        };
        let drawing = Drawing::new(function, function.flow()?);
        self.output.emit(|out, format| match format {
            Format::Text => render::graph::text(out, &drawing),
            Format::Json => render::json(out, &drawing),
            Format::Dot => render::graph::dot(out, &drawing),
            Format::Mermaid => render::graph::mermaid(out, &drawing),
            Format::Svg => {
                render::svg::file(out, &Picture::of_flow(&drawing, |_| Traffic::default()))
            }
        })?;
        Ok(Exit::Clean)
    }

    fn call_graph(&self, project: &Project, centre: Option<Function>) -> Result<Exit> {
        let graph = CallGraph::new(project, &read_records(project), centre);
        self.output.emit(|out, format| match format {
            Format::Text => render::calls::text(out, &graph),
            Format::Json => render::json(out, &graph),
            Format::Dot => render::calls::dot(out, &graph),
            Format::Mermaid => render::calls::mermaid(out, &graph),
            Format::Svg => render::svg::file(out, &Picture::of_calls(&graph)),
        })?;
        Ok(Exit::Clean)
    }
}
