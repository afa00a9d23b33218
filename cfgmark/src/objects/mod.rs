//! Follows one object across the calls of its methods.
//!
//! An **outer call** is one that is not made from within another call on the same object.

mod class;
pub mod lifecycle;
mod pairs;
mod watch;

pub use class::Classes;
pub use watch::{Seen, Watch};

use crate::data::{DefinitionId, UseId};

/// How a definition and a use in the methods of one type are joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Span {
    /// They are in two methods, within one outer call.
    OneCall,
    /// They are in two outer calls in a row.
    TwoCalls,
}

pub type Pair = (Span, DefinitionId, UseId);

/// What shows that two calls were on one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Proof {
    /// Both were made in one test, the later on an object that could not be followed.
    None,
    Callers,
}
