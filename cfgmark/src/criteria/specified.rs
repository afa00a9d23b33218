//! `specified`: every path that the user lists has been taken by some call.

use super::{Coverage, Status, Subject};

pub fn measure(subject: &Subject) -> Coverage {
    let statuses = subject.settings.specified.iter().map(|(words, goal)| {
        let is_taken =
            goal.fits(subject.calls).iter().any(|fit| fit.miss.is_none() && fit.trespass.is_none());
        (if is_taken { Status::Covered } else { Status::Missing }, (words, goal))
    });
    subject.tally(statuses, |(words, goal)| {
        (subject.head, words.clone(), goal.plan.finish(&goal.plan.start()))
    })
}
