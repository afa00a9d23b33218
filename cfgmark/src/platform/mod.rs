//! All that differs between operating systems. Only the commands that run tests need any of it.

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod system;

pub use system::*;

pub const CANNOT_RECORD: &str = "cfgmark records only on Linux, on x86-64, AArch64 or RISC-V 64";

/// What a process came to.
pub struct Usage {
    pub succeeded: bool,
    pub cpu: std::time::Duration,
    /// Its peak, in bytes.
    pub memory: u64,
}
