//! Turns Rust source into flow graphs, and into the rewrite that records which way a call went.
//!
//! [`Outline::read`] finds the functions of one file and builds a [`Flow`] for each. The flow has
//! the [`Graph`] that users see and the probes that [`rewrite`] puts into the code. A [`Decoder`]
//! turns what those probes recorded back into markers.
//!
//! This crate does no I/O, and knows nothing of cargo, tests or criteria.

mod build;
mod code_words;
pub mod data;
mod decode;
mod fingerprint;
mod flow;
mod graph;
mod ids;
pub mod intent;
mod links;
mod outline;
pub mod path_pattern;
mod patterns;
pub mod phrase;
mod points;
mod probes;
pub mod rewrite;
mod runs;
mod source;
#[cfg(test)]
mod tests;
mod walk;

pub use code_words::{is_in_word, words_in};
pub use decode::{Decoder, Stretch, Then};
pub use fingerprint::{Fingerprint, relative_path};
pub use flow::*;
pub use graph::{Graph, Link, Node, NodeKind, Outcome, Way};
pub use ids::*;
pub use outline::*;
pub use runs::{Run, RunId};
pub use source::{Position, Source, Span, spelling};
pub use walk::{Turn, Walk};

/// For other readers of the same syntax, which must see its choices as the graph does.
pub mod syntax {
    pub use crate::build::is_compound_assignment;
    pub use crate::build::{Form, form, is_compound, leading_attributes, unwrapped};
    pub use crate::build::{attributes, expression_span, operator_offset, statement_span};
}
