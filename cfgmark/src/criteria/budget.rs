//! A bound on work, so that one tangled function cannot hold up a report.

use super::{Coverage, Total};

/// It counts steps and not time, so that every machine gives the same answer.
pub struct Budget {
    left: usize,
    reason: &'static str,
}

/// Why a criterion could not be counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit(pub &'static str);

impl Budget {
    /// `reason` is what the user is told if the steps run out.
    pub fn new(steps: usize, reason: &'static str) -> Budget {
        Budget { left: steps, reason }
    }

    /// Once this has failed, it always fails.
    pub fn spend(&mut self, steps: usize) -> Result<(), Limit> {
        self.left = self.left.saturating_sub(steps);
        self.check()
    }

    pub fn check(&self) -> Result<(), Limit> {
        if self.left == 0 { Err(Limit(self.reason)) } else { Ok(()) }
    }
}

impl From<Limit> for Coverage {
    fn from(Limit(reason): Limit) -> Coverage {
        Coverage { total: Total::Limited(reason.to_owned()), ..Coverage::default() }
    }
}
