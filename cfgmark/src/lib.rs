//! The `cfgmark` command: drives cargo, reads records, judges tests, and renders reports.
//!
//! Data flows one way: source → graph → records → obligations and verdicts → output.

mod accepted;
mod call_graph;
mod calls;
mod changes;
mod commands;
mod config;
mod cover;
mod criteria;
mod data;
mod deep;
mod diagnostic;
mod divert;
mod drawing;
mod files;
mod followed;
mod harness;
mod intent;
mod layout;
mod locate;
mod manifest;
#[cfg(test)]
#[path = "../../tests/support/mutate.rs"]
mod mutate;
mod objects;
mod page;
mod picture;
mod platform;
mod predicates;
mod project;
mod records;
mod render;
mod replay;
mod report;
mod required;
mod run;
mod sensitize;
mod slice;
mod steps;
mod story;
mod study;
mod terminal;
mod words;

pub use commands::main;

/// Parsing makes many small allocations, which take over a quarter of a report's time in glibc.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
