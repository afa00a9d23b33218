//! Definitions and uses, and which of them reach which.
//!
//! There are no types to go by but those that the workspace spells out. Where they do not settle
//! whether a call changes a variable, it counts as one that may.

pub mod anomalies;
mod changes;
pub mod control;
mod declared;
pub mod fixpoint;
mod reaching;
mod standard;
#[cfg(test)]
mod tests;
mod touches;
mod types;
mod usage;
pub mod wording;

pub use declared::Declared;
pub use reaching::{Course, FactId, Facts, MOST_PAIRS, Reaching, TOO_LARGE, Visit};
pub use standard::{Effect, changes_inside, effect};
pub use touches::{Touches, changed_captures};
pub use types::{CLOSURE, Types, is_number};
pub use usage::{Access, Cell, CellId, Definition, DefinitionId, Kind, Usage, Use, UseId};
