//! Reaching definitions.
//!
//! A write to `s.a` ends the life of an earlier definition of `s` for `s.a`, but not for `s.b`. So
//! what flows is a fact: that one definition still holds for one cell.

use super::fixpoint;
use super::usage::{Access, CellId, DefinitionId, Usage, UseId};
use crate::criteria::{Limit, Reach};
use cfgmark_flow::{Event, Flow, Id, LinkId, Span, Table, ids};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The most links times facts.
const MOST_BITS: usize = 1 << 30;
pub const MOST_PAIRS: usize = 2_000_000;
pub const TOO_LARGE: Limit = Limit("it has too many definitions and uses to pair");

ids! { pub FactId; }

pub struct Facts {
    pub definition_of: Table<FactId, DefinitionId>,
    pub made_by: Table<DefinitionId, Range<usize>>,
    /// The facts that a read of each cell sees, and those that a write to it ends. Both are sorted.
    pub read_by: Table<CellId, Vec<FactId>>,
    pub ended_by: Table<CellId, Vec<FactId>>,
}

/// The accesses on each link, in order.
pub struct Course {
    pub visits: Table<LinkId, Vec<Visit>>,
    pub next: Table<LinkId, Vec<LinkId>>,
    pub previous: Table<LinkId, Vec<LinkId>>,
    pub links: Vec<LinkId>,
}

#[derive(Clone, Copy)]
pub struct Visit {
    pub access: Access,
    /// Every build that has the link has this.
    pub is_sure: bool,
}

pub struct Reaching<'a> {
    pub usage: &'a Usage,
    pub facts: &'a Facts,
    pub course: &'a Course,
}

impl Facts {
    pub fn new(usage: &Usage, links: usize) -> Result<Facts, Limit> {
        let cells = &usage.cells;
        let (mut wholes, mut parts) = (cells.with(Vec::new()), cells.with(Vec::new()));
        let numbers: FxHashMap<_, _> =
            cells.iter().map(|(id, cell)| ((cell.root, &cell.fields[..]), id)).collect();
        for (part, cell) in cells.iter() {
            let outward = (0..=cell.fields.len()).map(|depth| (cell.root, &cell.fields[..depth]));
            wholes[part].extend(outward.filter_map(|it| numbers.get(&it).copied()));
            wholes[part].iter().for_each(|&whole| parts[whole].push(part));
        }
        let mut facts = Facts {
            definition_of: Table::default(),
            made_by: Table::default(),
            read_by: cells.with(Vec::new()),
            ended_by: cells.with(Vec::new()),
        };
        for (id, definition) in usage.definitions.iter() {
            let first = facts.definition_of.len();
            for &part in &parts[definition.cell] {
                let fact = facts.definition_of.push(id);
                for &whole in &wholes[part] {
                    facts.ended_by[whole].push(fact);
                    if whole == part || part == definition.cell {
                        facts.read_by[whole].push(fact);
                    }
                }
            }
            let count = facts.definition_of.len();
            facts.made_by.push(first..count);
            if count > MOST_PAIRS || count * links > MOST_BITS {
                return Err(TOO_LARGE);
            }
        }
        Ok(facts)
    }

    pub fn none(&self) -> FixedBitSet {
        FixedBitSet::with_capacity(self.definition_of.len())
    }
}

impl Course {
    /// Has the links of `reach` that `keep` holds for.
    pub fn new(flow: &Flow, reach: &Reach, usage: &Usage, keep: impl Fn(LinkId) -> bool) -> Course {
        let graph = &flow.graph;
        let links: Vec<LinkId> =
            graph.links.ids().filter(|&it| reach.has(it) && keep(it)).collect();
        let (next, previous) = (graph.links.with(Vec::new()), graph.links.with(Vec::new()));
        let mut course = Course { visits: graph.links.with(Vec::new()), next, previous, links };
        for &link in &course.links {
            course.visits[link] = visits(flow, reach, usage, link);
        }
        let mut is_entered = graph.nodes.with(false);
        graph.links.rows().iter().for_each(|link| is_entered[link.to] = true);
        let landings = graph.nodes.iter().skip(1).filter(|it| !is_entered[it.0]);
        let landings: Vec<_> = landings.map(|it| it.1).collect();
        for &link in &course.links {
            // Only a `break` hidden in a macro leads to a landing.
            let may_jump = course.visits[link].iter().any(|it| it.access == Access::Macro);
            let start = graph.nodes[graph.links[link].from].span.start;
            let hidden = landings.iter().filter(|it| may_jump && it.span.start > start);
            let onward = hidden.copied().chain([&graph.nodes[graph.links[link].to]]);
            for &next in onward.flat_map(|it| &it.out).filter(|&&it| reach.has(it) && keep(it)) {
                course.next[link].push(next);
                course.previous[next].push(link);
            }
        }
        course
    }
}

fn visits(flow: &Flow, reach: &Reach, usage: &Usage, link: LinkId) -> Vec<Visit> {
    let is_first = flow.graph.links[link].from == flow.graph.entry();
    let entry = usage.entry.iter().filter(|_| is_first);
    let mut visits: Vec<Visit> = entry.map(|&access| Visit { access, is_sure: true }).collect();
    // A statement under `#[cfg]` that does not branch lies on one link with the way round it.
    let (mut is_optional, mut optional) = (false, Span::default());
    for &event in reach.events_on(link).iter().filter(|&&it| reach.allows(it)) {
        match (event, &flow.data) {
            (Event::Cfg(cfg, false), _) => {
                is_optional = reach.allows(Event::Cfg(cfg, true))
                    && reach.links_of(Event::Cfg(cfg, true)).contains(&link);
            }
            (Event::Statement(id), _)
                if std::mem::take(&mut is_optional) && !optional.contains(flow.statements[id]) =>
            {
                optional = flow.statements[id];
            }
            (Event::Op(op), Some((data, _))) => {
                let is_sure = !optional.contains(data.ops[op].span);
                visits.extend(usage.of(op).iter().map(|&access| Visit { access, is_sure }));
            }
            _ => {}
        }
    }
    visits
}

impl Reaching<'_> {
    /// The facts that a visit ends.
    pub fn ended(&self, visit: Visit) -> &[FactId] {
        match visit.access {
            Access::Define(id) if visit.is_sure && self.usage.definitions[id].kind.kills() => {
                &self.facts.ended_by[self.usage.definitions[id].cell]
            }
            _ => &[],
        }
    }

    fn pass(&self, visit: Visit, holding: &mut FixedBitSet) {
        self.ended(visit).iter().for_each(|fact| holding.remove(fact.index()));
        if let Access::Define(id) = visit.access {
            holding.insert_range(self.facts.made_by[id].clone());
        }
    }

    /// Gives each visit on each link with the facts that may hold just before it, and then the
    /// link's end as no visit.
    pub fn each(&self, mut look: impl FnMut(LinkId, Option<Visit>, &FixedBitSet)) {
        let Course { visits, next, links, .. } = self.course;
        let transfer = |link, set: &mut _| visits[link].iter().for_each(|&it| self.pass(it, set));
        let (start, onward) = (visits.with(self.facts.none()), |link| next[link].iter().copied());
        let mut sets =
            fixpoint::solve(start, links.iter().copied(), fixpoint::forward, onward, transfer);
        for &link in links {
            for &visit in &visits[link] {
                look(link, Some(visit), &sets[link]);
                self.pass(visit, &mut sets[link]);
            }
            look(link, None, &sets[link]);
        }
    }

    /// Each definition with each use that it may reach, sorted.
    pub fn pairs(&self) -> Result<Vec<(DefinitionId, UseId)>, Limit> {
        let mut pairs = Vec::new();
        self.each(|_, visit, holding| {
            if let Some(Visit { access: Access::Use(id), .. }) = visit
                && pairs.len() <= MOST_PAIRS
            {
                let seen = self.seen_by(id).iter().filter(|it| holding.contains(it.index()));
                pairs.extend(seen.map(|&fact| (self.facts.definition_of[fact], id)));
            }
        });
        if pairs.len() > MOST_PAIRS {
            return Err(TOO_LARGE);
        }
        pairs.sort_unstable();
        pairs.dedup();
        Ok(pairs)
    }

    pub fn seen_by(&self, id: UseId) -> &[FactId] {
        &self.facts.read_by[self.usage.uses[id].cell]
    }

    /// For each link, the facts that some use can still see if they hold at its start.
    pub fn wanted(&self) -> Table<LinkId, FixedBitSet> {
        let Course { visits, previous, links, .. } = self.course;
        let transfer = |link, set: &mut FixedBitSet| {
            for &visit in visits[link].iter().rev() {
                self.ended(visit).iter().for_each(|fact| set.remove(fact.index()));
                if let Access::Use(id) = visit.access {
                    self.seen_by(id).iter().for_each(|fact| set.insert(fact.index()));
                }
            }
        };
        let (start, back) = (visits.with(self.facts.none()), |link| previous[link].iter().copied());
        let mut sets =
            fixpoint::solve(start, links.iter().copied(), fixpoint::backward, back, transfer);
        links.iter().for_each(|&link| transfer(link, &mut sets[link]));
        sets
    }
}
