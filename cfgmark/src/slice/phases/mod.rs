//! Cuts a run into phases at calls and loops, and finds which of them depend on which.
//!
//! A phase is a stretch of time, so it is a range of the log's nodes. Its id gives its position in
//! each phase around it, whatever the slice is.

mod links;
mod record;
mod tree;

pub use record::Recorder;

use super::model::Phase;
use crate::diagnostic::Diagnostic;
use crate::project::FunctionId;
use crate::replay::{Log, Node, Programs};
use cfgmark_flow::LoopId;
use fixedbitset::FixedBitSet;
use std::ops::RangeInclusive;

/// How much of the tree of phases is wanted.
#[derive(Clone)]
pub struct Scope {
    pub focus: Focus,
    pub levels: usize,
    /// Levels are left off until no more phases than this remain, or one level does.
    pub most: usize,
}

/// The phase that has been gone into. The default is the whole run.
#[derive(Clone)]
pub struct Focus {
    path: Vec<u64>,
    /// Which of the phases within that.
    range: RangeInclusive<u64>,
    written: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Label {
    Statements,
    Lap,
    Call(FunctionId),
    Loop(FunctionId, LoopId),
}

impl Default for Focus {
    fn default() -> Focus {
        Focus { path: Vec::new(), range: 1..=u64::MAX, written: String::new() }
    }
}

impl std::str::FromStr for Focus {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Focus, &'static str> {
        const ERROR: &str = "give an id that `--phases` prints, such as `2.1` or `2.4-90`";
        let number = |it: &str| it.parse().ok().filter(|&it: &u64| it > 0).ok_or(ERROR);
        let (first, last) = text.split_once('-').map_or((text, None), |it| (it.0, Some(it.1)));
        let path = first.split('.').map(number).collect::<Result<_, _>>()?;
        let mut focus = Focus { path, written: text.to_owned(), ..Focus::default() };
        if let Some(last) = last {
            focus.range = focus.path.pop().ok_or(ERROR)?..=number(last)?;
        }
        Ok(focus)
    }
}

/// The phases that hold any of `members`, which are the nodes of the slice of `roots` that are of
/// statements.
pub fn find(
    programs: &Programs,
    recorder: Recorder,
    (log, roots): (&Log, &[Node]),
    members: &FixedBitSet,
) -> Result<Vec<Phase>, Diagnostic> {
    let (scope, marks) = recorder.finish(log.now());
    let written = &scope.focus.written;
    if marks.is_empty() && !written.is_empty() {
        return Err(Diagnostic::error(format!("there is no phase `{written}` with others in it"))
            .help("`--phases` shows those that there are"));
    }
    let trees = tree::grow(&scope, &marks, members);
    Ok(links::describe(programs, &trees, &scope.focus, log, roots))
}
