//! Each mistake is followed by the tokens that its error must point at, and how the error begins.
#![allow(dead_code)]

use cfgmark_runtime::{intend, trace_paths};

#[trace_paths(all)] // error at `all`: `#[trace_paths]` takes no arguments
fn with_arguments() {}

#[trace_paths]
pub struct Plain; // error at `struct`: `#[trace_paths]` goes on a function

#[trace_paths]
pub const LIMIT: u32 = 1; // error at `const`: `#[trace_paths]` goes on a function

#[trace_paths]
static COUNT: u32 = 1; // error at `static`: `#[trace_paths]` goes on a function

trait Shape {
    #[trace_paths]
    fn area(&self) -> u32; // error at `fn`: this function has no body to trace
}

#[intend(price)]
const NOT_A_TEST: u32 = 1; // error at `const`: `#[intend]` goes on a test function

#[intend] // error at `#[intend]`: name the function first
fn no_function() {}

#[intend(takes = ["a"])] // error at `takes`: name the function first
fn key_first() {}

#[intend(price, take = ["a"])] // error at `take`: an intent has no key `take`
fn unknown_key() {}

#[intend(price, length = 1, length = 2)] // error at `length`: `length` is given twice
fn repeated_key() {}

#[intend(price, takes = "a")] // error at `"a"`: `takes` is a list of steps
fn step_for_list() {}

#[intend(price, avoids = [bulk])] // error at `bulk`: expected string literal
fn bare_step() {}

#[intend(price, path = "a (b")] // error at `"a (b"`: this path has a `(`
fn open_group() {}

#[intend(price, length = "3")] // error at `"3"`: expected integer literal
fn quoted_length() {}

#[intend(price, length = -3)] // error at `-`: a count is from 0
fn negative_length() {}

#[intend(price, counts = [b = 2])] // error at `[`: expected curly braces
fn list_for_table() {}

#[intend(price, each = 1)] // error at `1`: expected boolean literal
fn number_for_flag() {}

#[intend(price takes = ["a"])] // error at `takes`: expected `,`
fn missing_comma() {}

#[trace_paths]
fn mistyped(flag: bool) -> u32 {
    if flag { "one" } else { 2 } // error at `"one"`: mismatched types
}

/// The items are kept, so using them raises nothing more.
fn user() -> (Plain, u32) {
    with_arguments();
    unknown_key();
    (Plain, LIMIT + COUNT + NOT_A_TEST)
}
