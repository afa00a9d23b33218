//! The `cfgmark` command: drives cargo, reads records, judges tests, and renders reports.
//!
//! Data flows one way: source → graph → records → obligations and verdicts → output.

pub mod calls;
pub mod cover;
pub mod criteria;
pub mod steps;
pub mod words;
