//! Small programs whose time goes into calls, loops and branches of their own.
//!
//! The benchmark traces every function and `impl` that starts a line in this directory.

pub mod decoder;
pub mod edit_distance;
pub mod fibonacci;
pub mod iterators;
pub mod long_runs;
pub mod matrix;
pub mod quicksort;
pub mod tokenizer;
pub mod tree;
