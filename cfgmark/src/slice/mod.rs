//! What a value depends on.
//!
//! Every kind of slice is a set of operations. People are shown the statements that those are in.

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

use crate::replay::{Program, SiteId};
use cfgmark_flow::Id;
use cfgmark_flow::data::{Op, OpId};
use fixedbitset::FixedBitSet;

/// Operations in the order that they were found, so those nearest to the start come first.
#[derive(Default)]
struct Sites {
    all: Vec<SiteId>,
    known: FixedBitSet,
}

impl<'p> Program<'p> {
    /// Without those of the closures in it.
    fn own_ops(&self) -> impl Iterator<Item = (OpId, &'p Op)> + use<'p> {
        let body = self.body;
        self.data.ops_within(body).filter(move |it| it.1.body == body)
    }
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
