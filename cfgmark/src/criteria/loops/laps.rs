//! How many laps each loop made, each time that it ran to an end.

use crate::calls::{Calls, OwnerId};
use cfgmark_flow::{Event, Flow, LoopId, Table};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// The counts of each loop, each with an owner that made it.
pub type Laps = Table<LoopId, BTreeMap<u64, OwnerId>>;

/// A count is no state for [`Calls::walk`], since there can be any number of them. So this goes
/// through each call's stretches, and does the sums for those that repeat.
pub fn find(flow: &Flow, calls: &Calls) -> Laps {
    let mut found: Laps = flow.loops.with(BTreeMap::new());
    let each_event = calls.picker(|event| {
        matches!(event, Event::LoopEnter(_) | Event::Lap(_) | Event::LoopLeave(_) | Event::Broke)
    });
    let mut paths = FxHashSet::default();
    let (mut open, mut steady) = (flow.loops.with(None::<u64>), flow.loops.with(None::<u64>));
    for call in calls.list().iter().filter(|call| !flow.loops.is_empty() && paths.insert(call.last))
    {
        open.rows_mut().fill(None);
        for (stretch, repeat) in calls.stretches(call) {
            // The second time through shows every count that later times would.
            for _ in 0..repeat.min(2) {
                // The laps that one time through adds to each loop which it does not leave.
                steady.rows_mut().fill(Some(0));
                each_event(stretch, &mut |event| match event {
                    Event::LoopEnter(id) => (open[id], steady[id]) = (Some(0), None),
                    Event::Lap(id) => [&mut open[id], &mut steady[id]]
                        .into_iter()
                        .flatten()
                        .for_each(|it| *it = it.saturating_add(1)),
                    Event::LoopLeave(id) => {
                        if let Some(laps) = open[id].take() {
                            found[id].entry(laps).or_insert(call.owner);
                        }
                    }
                    // After a hidden jump, it is not known which loops are still running.
                    Event::Broke => open.rows_mut().fill(None),
                    _ => {}
                });
            }
            for id in flow.loops.ids().filter(|_| repeat > 2) {
                if let (Some(laps), Some(each)) = (&mut open[id], steady[id]) {
                    *laps = laps.saturating_add(each.saturating_mul(repeat - 2));
                }
            }
        }
    }
    found
}
