//! Holds recorded calls against a goal.

use super::goal::{Goal, Step};
use super::matcher::StateId;
use crate::calls::{Call, Calls};
use cfgmark_flow::Event;

/// How one call stands to a goal.
#[derive(Clone, Copy)]
pub struct Fit {
    pub call: Call,
    /// How many steps of `takes` it took in order.
    pub taken: usize,
    /// The first step of `avoids` that it took.
    pub trespass: Option<usize>,
    /// The first of `takes`, `path`, `length` and `counts` that it does not meet.
    pub miss: Option<Miss>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Miss {
    Takes,
    Path,
    /// Only a call that reached the exit has a whole path, or a length.
    Broken,
    Length(u64),
    Count {
        index: usize,
        began: u64,
        ended: u64,
    },
}

pub enum Finding {
    OnPath,
    /// With the call that shows it best, unless there was no call.
    OffPath(Option<Fit>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Progress {
    taken: usize,
    trespass: Option<usize>,
    path: Vec<StateId>,
}

impl Goal {
    pub fn fits(&self, calls: &Calls) -> Vec<Fit> {
        let matcher = self.path.as_ref().map(|(matcher, _)| matcher);
        let path = matcher.map(|it| it.settle([it.start])).unwrap_or_default();
        let ends = calls.walk(Progress { taken: 0, trespass: None, path }, |progress, event, _| {
            let Event::Begin(link) = event else { return };
            let has = |step: &Step| step.links.contains(&link);
            progress.taken += usize::from(self.takes.get(progress.taken).is_some_and(has));
            progress.trespass = progress.trespass.or_else(|| self.avoids.iter().position(has));
            if let Some(matcher) = matcher {
                progress.path = matcher.after(&progress.path, link);
            }
        });
        let fit = |(&call, Progress { taken, trespass, path }): (&Call, Progress)| {
            let miss = if taken < self.takes.len() {
                Some(Miss::Takes)
            } else if (matcher.is_some() || self.length.is_some()) && !calls.is_complete(&call) {
                Some(Miss::Broken)
            } else if matcher.is_some_and(|it| !path.iter().any(|&state| it.accepts(state))) {
                Some(Miss::Path)
            } else {
                self.miscount(calls, &call)
            };
            Fit { call, taken, trespass, miss }
        };
        calls.list().iter().zip(ends).map(fit).collect()
    }

    fn miscount(&self, calls: &Calls, call: &Call) -> Option<Miss> {
        let length =
            self.length.map(|_| calls.count_in(call, |event| matches!(event, Event::Begin(_))));
        if length != self.length {
            return length.map(Miss::Length);
        }
        self.counts.iter().enumerate().find_map(|(index, (Step { links, .. }, times))| {
            let began = calls
                .count_in(call, |it| matches!(it, Event::Begin(link) if links.contains(&link)));
            let ended =
                calls.count_in(call, |it| matches!(it, Event::End(link) if links.contains(&link)));
            (began != *times || ended != *times).then_some(Miss::Count { index, began, ended })
        })
    }

    /// Whether this one call puts its test off the path, whatever its other calls did.
    pub fn is_spoilt_by(&self, fit: &Fit) -> bool {
        fit.trespass.is_some() || (self.each && fit.miss.is_some())
    }

    /// Whether a call that was not seen could spoil it.
    pub fn speaks_of_every_call(&self) -> bool {
        self.each || !self.avoids.is_empty()
    }

    pub fn find(&self, fits: &[Fit]) -> Finding {
        if let Some(&spoiler) = fits.iter().find(|fit| self.is_spoilt_by(fit)) {
            Finding::OffPath(Some(spoiler))
        } else if fits.iter().any(|fit| fit.miss.is_none()) {
            Finding::OnPath
        } else {
            let nearness = |fit: &&Fit| (fit.taken, !matches!(fit.miss, Some(Miss::Path)));
            Finding::OffPath(fits.iter().rev().max_by_key(nearness).copied())
        }
    }
}
