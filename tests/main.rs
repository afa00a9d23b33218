//! End-to-end tests. Each builds a throwaway crate and runs the real tools on it.

mod accept;
mod attributes;
mod comments;
mod conditional_intents;
mod criteria;
mod data_flow;
mod divert;
mod formats;
mod generated;
mod graphs;
mod hazards;
mod init;
mod intents;
mod locate;
mod manual;
mod naming;
mod objects;
mod page;
mod records;
mod replay;
mod samples;
mod slice;
pub mod support;
mod textbook;
mod trace;
mod unannotated;
mod unannotated_code;
