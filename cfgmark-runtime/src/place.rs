//! The root of a crate that tells the recorder where to write. Cargo never builds it.
//!
//! It is a crate apart so that one build of the recorder can serve every workspace.

#![no_std]

#[used]
#[unsafe(no_mangle)]
static __CFGMARK_ROOT: &str = env!("CFGMARK_BUILD_ROOT");
