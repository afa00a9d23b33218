//! The shortest run of links that takes a loop through some number of laps.

use crate::criteria::Subject;
use cfgmark_flow::{Event, LinkId, LoopId};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// A link, and how many laps the loop has begun by the end of it.
type Stage = (LinkId, u64);

/// From the way into the loop to a way out of it, over the links that it `allows`.
pub fn find(
    subject: &Subject,
    id: LoopId,
    laps: u64,
    allows: impl Fn(LinkId) -> bool,
) -> Option<Vec<LinkId>> {
    let (reach, built) = (subject.reach, subject.built);
    let mut came_from = FxHashMap::<Stage, Option<Stage>>::default();
    let ways_in = reach.links_of(Event::LoopEnter(id)).iter();
    let mut queue: VecDeque<(LinkId, Option<Stage>)> = ways_in.map(|&it| (it, None)).collect();
    'links: while let Some((link, before)) = queue.pop_front() {
        if !allows(link) {
            continue;
        }
        let mut made = before.map(|(_, made)| made);
        for &event in reach.events_on(link) {
            match (event, made) {
                (Event::LoopEnter(it), _) if it == id => made = Some(0),
                (Event::Lap(it), Some(count)) if it == id => made = Some(count + 1),
                (Event::LoopLeave(it), Some(count)) if it == id && count != laps => continue 'links,
                (Event::LoopLeave(it), Some(_)) if it == id => {
                    let back = std::iter::successors(before, |stage| came_from[stage]);
                    let mut run: Vec<LinkId> = back.map(|(link, _)| link).collect();
                    run.reverse();
                    run.push(link);
                    return Some(run);
                }
                _ => {}
            }
        }
        if let Some(stage) = made.filter(|&made| made <= laps).map(|made| (link, made)) {
            came_from.entry(stage).or_insert_with(|| {
                let onward = built.out[built.graph.links[link].to].iter();
                queue.extend(onward.map(|&next| (next, Some(stage))));
                before
            });
        }
    }
    None
}
