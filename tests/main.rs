//! End-to-end tests. Each builds a throwaway crate and runs the real tools on it.

mod attributes;
mod criteria;
mod generated;
mod graphs;
mod hazards;
mod init;
mod intents;
mod records;
mod samples;
pub mod support;
mod textbook;
mod unannotated;
mod unannotated_code;
