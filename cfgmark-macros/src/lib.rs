//! The attributes that `cfgmark-runtime` re-exports.
//!
//! Without the `record` feature they only check how they are used, and this crate builds no syn.

#[cfg(feature = "record")]
mod file;
#[cfg(feature = "record")]
mod intend;
mod item;
#[cfg(feature = "record")]
mod output;
#[cfg(feature = "record")]
mod splice;

use proc_macro::TokenStream;

/// Records the path of every call that a test makes to this function.
///
/// On an `impl`, a trait or an inline module it covers every function inside, except tests.
/// Closures and async blocks are traced with the function that holds them.
#[proc_macro_attribute]
pub fn trace_paths(arguments: TokenStream, tokens: TokenStream) -> TokenStream {
    if let Err(error) = item::check_traceable(arguments, tokens.clone()) {
        return error.before(tokens);
    }
    if !cfg!(feature = "record") || is_driven() {
        return tokens;
    }
    // The feature alone would also trace `cargo test --release`'s binaries, and `cargo bench`.
    let gate = "#[cfg_attr(all(any(test, debug_assertions), not(clippy), not(miri)), \
                ::cfgmark_runtime::__private::trace)]";
    item::code(gate).into_iter().chain(tokens).collect()
}

/// States the path that a test is meant to take through a function.
///
/// | Key | Holds when |
/// |---|---|
/// | `path = "a (b \| c d)* e"` | some call's whole path matches |
/// | `takes = ["x > 0 is true"]` | some call takes these steps in this order |
/// | `avoids = ["None =>"]` | no call takes any of them |
/// | `length = 4`, `counts = { b = 2 }` | some call's link counters agree |
/// | `each = true` | every call must match |
#[proc_macro_attribute]
pub fn intend(arguments: TokenStream, tokens: TokenStream) -> TokenStream {
    #[cfg(feature = "record")]
    if !is_driven() {
        return intend::expand(arguments, tokens);
    }
    drop(arguments);
    tokens
}

/// `cfgmark test` has already rewritten the code, and learns the outcomes by itself.
fn is_driven() -> bool {
    std::env::var_os("CFGMARK_TRACED").is_some()
}

#[cfg(feature = "record")]
#[doc(hidden)]
#[proc_macro_attribute]
pub fn __trace(_: TokenStream, tokens: TokenStream) -> TokenStream {
    splice::trace(tokens.clone()).unwrap_or(tokens)
}

#[cfg(feature = "record")]
#[doc(hidden)]
#[proc_macro_attribute]
pub fn __intend_last(_: TokenStream, tokens: TokenStream) -> TokenStream {
    intend::record_outcome(tokens)
}
