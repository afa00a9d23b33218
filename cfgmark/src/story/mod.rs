//! Tells one test's trace as a tree that is short enough to read.
//!
//! The tree has a **focus**: where the test failed, or the part that the user has opened. What lies
//! around it is told in full, and what lies further off is folded. The tree is trimmed as it grows,
//! so memory goes with the depth of the calls and not with the length of the test.

mod code;
mod focus;
mod frame;
mod grow;
pub mod model;
mod part;
mod tell;
mod trim;

use crate::deep::{Omissions, TestRun};
use crate::project::{FunctionId, Project};
use anyhow::Result;

pub struct Options {
    /// If there are any, only their calls are told, with what those call.
    pub functions: Vec<FunctionId>,
    /// How many levels of calls may be opened.
    pub depth: usize,
    /// The position of the part to open.
    pub open: Option<u64>,
    /// About how long the story may be. With no limit, nothing is folded.
    pub lines: Option<usize>,
}

pub fn tell(
    project: &Project,
    run: &TestRun,
    omissions: &Omissions,
    options: &Options,
) -> Result<model::Story> {
    let (codes, survey) = (code::Codes::new(project), focus::Survey::of(project, run)?);
    if let Some(open) = options.open.filter(|&it| it > survey.length) {
        let error = format!("the trace has no position {open}, since it ends at {}", survey.length);
        return Err(crate::diagnostic::Diagnostic::error(error).into());
    }
    let mut grower = grow::Grower::new(&codes, options, &survey);
    run.trace.read(|moment| grower.take(moment))?;
    let teller = tell::Teller { project, codes: &codes, run, home: survey.home };
    Ok(teller.story(&grower.finish(), omissions))
}
