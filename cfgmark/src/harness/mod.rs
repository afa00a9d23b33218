//! What cfgmark knows of the standard test harness: its arguments and its output.

mod output;
mod panics;
mod request;

pub use output::Transcript;
pub use panics::Panic;
pub use request::{Listing, Request, list, list_by};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Failed,
    /// It began, and its process ended before it did.
    Unfinished,
    Unknown,
    Passed,
    Ignored,
}
