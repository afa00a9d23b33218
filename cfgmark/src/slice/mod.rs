//! What a value depends on.
//!
//! Every kind of slice is a set of operations. People are shown the statements that those are in.

mod counts;
mod dynamic;
mod lines;
pub mod model;
mod phases;
mod start;
mod statically;
mod view;

pub use dynamic::{Question, of_run};
pub use phases::{Focus, Scope};
pub use start::Start;
pub use statically::of_source;
pub use view::page;

use crate::replay::SiteId;
use cfgmark_flow::Id;
use fixedbitset::FixedBitSet;

/// Operations in the order that they were found, so those nearest to the start come first.
#[derive(Default)]
struct Sites {
    all: Vec<SiteId>,
    known: FixedBitSet,
}

impl Sites {
    #[inline]
    fn add(&mut self, site: SiteId) {
        if !self.has(site) {
            self.known.grow_and_insert(site.index());
            self.all.push(site);
        }
    }

    #[inline]
    fn has(&self, site: SiteId) -> bool {
        self.known.contains(site.index())
    }
}
