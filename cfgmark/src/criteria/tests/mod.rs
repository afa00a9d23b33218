//! Holds each criterion to its definition, by brute force on random functions and runs.

mod covers;
mod data;
mod generate;
mod limits;
mod logic;
mod machine;
mod paths;
mod places;
mod trial;

const SEEDS: u64 = 400;
