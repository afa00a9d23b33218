//! The slice of a failure, with how far each part of it lies from that.

use super::lines;
use crate::deep::TestRun;
use crate::project::FunctionId;
use crate::replay::{Frame, Keep, Node, Programs, Watcher, World, replay};
use anyhow::Result;
use cfgmark_flow::data::Predicate;
use cfgmark_flow::{Event, StatementId};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A statement, or one choice that it makes.
pub struct Member {
    pub function: FunctionId,
    pub statement: StatementId,
    pub choice: Option<Predicate>,
    /// In the function's file, sorted.
    pub lines: Vec<usize>,
    /// The fewest dependences from the failure to it. A value that is only handed on may add none.
    pub distance: u32,
}

/// The latest node at the start of each statement, and at each choice.
struct Boundaries(FixedBitSet);

/// The nearest come first. It is empty if the trace does not show the failure.
pub fn of_failure<'p>(
    programs: &'p Programs<'p>,
    run: &TestRun,
    keep: Keep,
) -> Result<Vec<Member>> {
    let mut boundaries = Boundaries(FixedBitSet::new());
    let replayed = replay(programs, run, keep, &mut boundaries)?;
    boundaries.0.grow(replayed.log.now().index() + 1);
    let roots = Vec::from_iter(replayed.failure.filter(|_| !replayed.is_cut_short));
    let (mut waiting, mut nearest) = (FxHashMap::<Node, u32>::default(), FxHashMap::default());
    replayed.log.sweep(&roots, |node, site, sources| {
        let own = waiting.remove(&node).unwrap_or(0);
        if let Some(site) = site {
            nearest.entry(site).and_modify(|it: &mut u32| *it = own.min(*it)).or_insert(own);
        }
        for &source in sources {
            let next =
                own + u32::from(boundaries.0.contains_any_in_range(source.index()..node.index()));
            waiting.entry(source).and_modify(|it| *it = next.min(*it)).or_insert(next);
        }
    });
    let mut members = BTreeMap::new();
    for (site, distance) in nearest {
        let (program, id) = programs.site(site);
        let (function, op) = (program.function.id, &program.data.ops[id]);
        let (Some(statement), choice) = (op.statement, op.predicate) else { continue };
        let new = Member { function, statement, choice, lines: Vec::new(), distance };
        let member = members.entry((function, statement, choice)).or_insert(new);
        member.distance = member.distance.min(distance);
        member.lines.extend(lines::of(program, id));
        member.lines.sort_unstable();
        member.lines.dedup();
    }
    let mut members: Vec<Member> = members.into_values().collect();
    members.sort_by_key(|it| it.distance);
    Ok(members)
}

impl<'p> Watcher<'p> for Boundaries {
    fn passed(&mut self, world: &mut World<'p>, _: &mut Frame<'p>, event: Event, _: Node) {
        if matches!(event, Event::Statement(_) | Event::Condition(..) | Event::Arm(_)) {
            self.0.grow_and_insert(world.memory.log.now().index());
        }
    }
}
