//! `cfgmark paths`.

use super::{Bounds, Exit, Format, Output, criteria_help, read_project_with_data};
use crate::criteria::Reach;
use crate::diagnostic::{Diagnostic, Severity};
use crate::followed::Followed;
use crate::project::selection::Selection;
use crate::render;
use crate::required::{Asked, Required};
use crate::study::Rules;
use crate::terminal::say;
use anyhow::Result;

/// List what a criterion requires of a function, and a few paths that cover it all
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark paths price
  cfgmark paths decode --criterion prime
  cfgmark paths advice --criterion path --predicates")]
pub struct Paths {
    /// Any unique end of the function's path, or its FILE:LINE
    function: String,
    /// What to cover
    #[arg(short, long, value_name = "NAME", default_value = "branch", long_help = criteria_help("What to cover"))]
    criterion: String,
    /// Show what each path asks of the inputs, and which decisions share an input
    #[arg(long)]
    predicates: bool,
    #[command(flatten)]
    output: Output<Format>,
    #[command(flatten)]
    bounds: Bounds,
    #[command(flatten)]
    selection: Selection,
}

impl Paths {
    pub fn run(self) -> Result<Exit> {
        if self.criterion == "all" || self.criterion.contains(',') {
            let error = Diagnostic::error("`paths` covers one criterion at a time");
            return Err(error
                .help("name one, as in `--criterion prime`; `--help` lists them")
                .into());
        }
        let criterion = crate::criteria::named(&self.criterion)?;
        let project = read_project_with_data(&self.selection)?;
        let function = project.pick_function(&self.function)?;
        let config = self.bounds.config(&project)?;
        let followed = Followed::new(&project, &config, &[criterion], |_, flow| {
            Some(Reach::new(flow, |_, _| true))
        });
        let rules =
            Rules::new(&project, &config, Some(&followed), |it| !project.is_selected(it.file));
        let files: Vec<_> = project.files.rows().iter().map(|it| it.text.source.text()).collect();
        let preferred = &crate::sensitize::unconflicted_paths(&project, function, function.flow()?);
        let asked =
            Asked { criterion, shows_predicates: self.predicates, preferred, files: &files };
        let (required, mut problems) = Required::new(&rules, function, function.flow()?, &asked);
        problems.extend(followed.problems.iter().cloned());
        problems.iter().for_each(|problem| say(problem.render()));
        self.output.emit(|out, format| match format {
            Format::Text => render::paths::text(out, &required),
            Format::Json => render::json(out, &required),
        })?;
        Ok(if problems.iter().any(|it| it.severity == Severity::Error) {
            Exit::NotDone
        } else {
            Exit::Clean
        })
    }
}
