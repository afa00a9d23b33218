//! Attributes that record which path each test takes, so that `cfgmark report` can hold it against
//! the path that the test was meant to take.
//!
//! ```
//! use cfgmark_runtime::{intend, label, trace_paths};
//!
//! #[trace_paths]
//! pub fn price(amount: u32, coupon: bool) -> u32 {
//!     if amount > 100 {
//!         label!("bulk");
//!         amount - amount / 10
//!     } else if coupon {
//!         amount - 10
//!     } else {
//!         amount
//!     }
//! }
//!
//! # /*
//! #[test]
//! # */
//! #[intend(price, takes = ["bulk"])]
//! fn bulk_discount_at_the_limit() {
//!     assert_eq!(price(100, true), 90); // passes, through the coupon link
//! }
//! # bulk_discount_at_the_limit();
//! ```
//!
//! `cfgmark init` adds this crate to a manifest. Without the `record` feature, which only the
//! dev-dependency turns on, the attributes leave code as it is.

#![no_std]

#[cfg(any(feature = "record", feature = "sources"))]
extern crate std;

// `cfgmark test` builds this crate with `--cfg cfgmark_driven`, and with no dependency.
#[cfg(not(cfgmark_driven))]
pub use cfgmark_macros::{intend, trace_paths};

#[doc(hidden)]
pub mod format;

#[cfg(any(cfgmark_deep, feature = "sources"))]
#[doc(hidden)]
#[path = "deep/format.rs"]
pub mod deep_format;

#[cfg(any(cfgmark_deep, feature = "sources"))]
#[doc(hidden)]
#[path = "deep/values.rs"]
pub mod deep_values;

#[cfg(any(cfgmark_trial, feature = "sources"))]
#[doc(hidden)]
#[path = "trial/format.rs"]
pub mod trial_format;

#[cfg(feature = "record")]
#[doc(hidden)]
#[path = "generated.rs"]
pub mod __private;

/// Names the link that it is on, so that an intent can refer to it whatever else is edited.
///
/// It compiles to nothing.
#[macro_export]
macro_rules! label {
    ($name:literal $(,)?) => {
        ()
    };
}

/// The files that `cfgmark test` builds the recorder from, each with its text.
#[cfg(feature = "sources")]
#[doc(hidden)]
pub const SOURCES: &[(&str, &str)] = &[
    ("deep/format.rs", include_str!("deep/format.rs")),
    ("deep/interface.rs", include_str!("deep/interface.rs")),
    ("deep/log.rs", include_str!("deep/log.rs")),
    ("deep/mod.rs", include_str!("deep/mod.rs")),
    ("deep/values.rs", include_str!("deep/values.rs")),
    ("format.rs", include_str!("format.rs")),
    ("generated.rs", include_str!("generated.rs")),
    ("inert.rs", include_str!("inert.rs")),
    ("interface.rs", include_str!("interface.rs")),
    ("lib.rs", include_str!("lib.rs")),
    ("place.rs", include_str!("place.rs")),
    ("record/diverted.rs", include_str!("record/diverted.rs")),
    ("record/driven.rs", include_str!("record/driven.rs")),
    ("record/file.rs", include_str!("record/file.rs")),
    ("record/log.rs", include_str!("record/log.rs")),
    ("record/mod.rs", include_str!("record/mod.rs")),
    ("record/run.rs", include_str!("record/run.rs")),
    ("record/sys.rs", include_str!("record/sys.rs")),
    ("record/sys/own_thread.rs", include_str!("record/sys/own_thread.rs")),
    ("record/threads.rs", include_str!("record/threads.rs")),
    ("trial/format.rs", include_str!("trial/format.rs")),
    ("trial/mod.rs", include_str!("trial/mod.rs")),
    ("trial/serve.rs", include_str!("trial/serve.rs")),
    ("trial/shown.rs", include_str!("trial/shown.rs")),
];
