//! Intents and verdicts: whether each test took the path that it was meant to take.

mod comparison;
mod gather;
mod goal;
mod judge;
mod matcher;
mod parting;
mod plan;
mod presence;
#[cfg(test)]
mod tests;
mod verdict;

pub use comparison::{Comparison, Split};
pub use gather::{Test, gather};
pub use goal::{Goal, Resolver};
pub use verdict::{Verdict, judge};
