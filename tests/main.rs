//! End-to-end tests. Each builds a throwaway crate and runs the real tools on it.

pub mod support;
