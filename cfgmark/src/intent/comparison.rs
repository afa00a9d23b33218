//! A test's path beside its intended one, as links that can be drawn.

use crate::calls::Call;
use crate::diagnostic::Diagnostic;
use crate::project::FunctionId;
use crate::words::Words;
use cfgmark_flow::LinkId;

pub struct Comparison {
    pub function: FunctionId,
    /// What was asked for.
    pub wish: Words,
    /// The call that was held against it, unless there was none or all were.
    pub call: Option<Call>,
    pub split: Split,
    /// Nothing if the test is on its path.
    pub finding: Option<Diagnostic>,
}

#[derive(Default)]
pub struct Split {
    /// Links that would have met the intent. It is empty if the fault is only in their number.
    pub intended: Vec<LinkId>,
    /// The link that the test took where the two part.
    pub parting: Option<LinkId>,
}
