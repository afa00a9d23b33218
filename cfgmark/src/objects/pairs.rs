//! Reaching definitions across the methods of one type.
//!
//! Each method is summed up by the facts that can outlast it, and those that it can leave behind.
//! A set here has a half for each of the two.

use super::class::{Act, Class, Method, MethodId};
use super::{Pair, Span};
use crate::criteria::Limit;
use crate::data::{Facts, UseId, fixpoint};
use cfgmark_flow::data::Ty;
use cfgmark_flow::{Event, ExitKind, Id, LinkId, Table};
use fixedbitset::FixedBitSet;

const MOST_PAIRS: usize = 1 << 22;

struct Solver<'a> {
    class: &'a Class<'a>,
    facts: &'a Facts,
    size: usize,
    /// What holds when each method returns.
    summaries: Table<MethodId, FixedBitSet>,
}

/// What a method's uses and calls can see: each has the set that holds just before it.
#[derive(Default)]
struct Sights {
    uses: Vec<(UseId, FixedBitSet)>,
    calls: Vec<(MethodId, FixedBitSet)>,
}

pub fn find(class: &Class, facts: &Facts) -> Result<Vec<Pair>, Limit> {
    let (methods, size) = (&class.methods, facts.definition_of.len());
    let summaries = methods.with(FixedBitSet::with_capacity(2 * size));
    let mut solver = Solver { class, facts, size, summaries };
    let mut callers = methods.with(Vec::new());
    for (id, method) in methods.iter() {
        for act in method.all_acts() {
            if let Act::Call(callees, _) = act {
                callees.iter().for_each(|&callee| callers[callee].push(id));
            }
        }
    }
    let mut waiting: std::collections::BTreeSet<MethodId> = methods.ids().collect();
    let mut sights: Table<MethodId, Sights> = methods.ids().map(|_| Sights::default()).collect();
    while let Some(id) = waiting.pop_last() {
        let summary;
        (summary, sights[id]) = solver.solve(&methods[id]);
        if std::mem::replace(&mut solver.summaries[id], summary) != solver.summaries[id] {
            waiting.extend(&callers[id]);
        }
    }

    // A private method that others of the type call is taken to be called by no one else.
    let is_outer = |id: MethodId| {
        let signature = methods[id].signature;
        signature.has_self && (!signature.is_private || callers[id].iter().all(|&it| it == id))
    };
    let mut left_behind = facts.none();
    for (id, method) in methods.iter() {
        if is_outer(id) && survives(class, method) {
            left_behind.extend(solver.made(&solver.summaries[id]));
        }
        for act in method.all_acts() {
            if let Act::Construct(fields) = act {
                fields.iter().for_each(|&it| left_behind.insert_range(facts.made_by[it].clone()));
            }
        }
    }
    let mut pairs = Vec::new();
    for span in [Span::OneCall, Span::TwoCalls] {
        let start = |id| {
            if span == Span::TwoCalls && is_outer(id) { left_behind.clone() } else { facts.none() }
        };
        let entries = solver.entries(methods.ids().map(start).collect(), &sights, span);
        for (id, (used, set)) in
            sights.iter().flat_map(|(id, it)| it.uses.iter().map(move |it| (id, it)))
        {
            let holding = solver.holding(&entries[id], set, span);
            let seen = facts.read_by[class.usage.uses[*used].cell]
                .iter()
                .filter(|it| holding.contains(it.index()));
            let definitions = seen.map(|&fact| facts.definition_of[fact]);
            pairs.extend(
                definitions
                    .filter(|&it| span == Span::TwoCalls || class.definers[it] != id)
                    .map(|it| (span, it, *used)),
            );
            if pairs.len() > MOST_PAIRS {
                return Err(Limit("its type has too many definitions and uses to pair"));
            }
        }
    }
    pairs.sort_unstable_by_key(|&(span, definition, used)| (used, span, definition));
    pairs.dedup();
    Ok(pairs)
}

/// Whether there is still an object to call once the method has returned.
fn survives(class: &Class, method: &Method) -> bool {
    fn names(ty: &Ty, name: &str) -> bool {
        match ty {
            Ty::Named(own, inner) => **own == *name || inner.iter().any(|it| names(it, name)),
            Ty::Tuple(inner) => inner.iter().any(|it| names(it, name)),
            _ => false,
        }
    }
    let signature = method.signature;
    !signature.is_destructor()
        && (signature.parameters[0].name() != Some(&class.name)
            || names(&signature.returns, &class.name))
}

impl Solver<'_> {
    fn solve(&self, method: &Method) -> (FixedBitSet, Sights) {
        let (graph, reach) = (&method.flow.graph, &method.reach);
        let mut sets = graph.links.with(FixedBitSet::with_capacity(2 * self.size));
        graph.nodes[graph.entry()]
            .out
            .iter()
            .for_each(|&link| sets[link].insert_range(..self.size));
        let links = || graph.links.ids().filter(|&it| reach.has(it));
        let next = |link: LinkId| {
            graph.nodes[graph.links[link].to].out.iter().copied().filter(|&it| reach.has(it))
        };
        let transfer = |link, set: &mut _| self.pass(method, link, set, None);
        let mut sets = fixpoint::solve(sets, links(), fixpoint::forward, next, transfer);
        let (mut summary, mut sights) =
            (FixedBitSet::with_capacity(2 * self.size), Sights::default());
        for link in links() {
            self.pass(method, link, &mut sets[link], Some(&mut sights));
            let returns = |event: &Event| {
                let Event::Exit(exit) = *event else { return false };
                !matches!(method.flow.exits[exit].kind, ExitKind::Panic | ExitKind::Unreachable)
            };
            if reach.events_on(link).iter().any(returns) {
                summary.union_with(&sets[link]);
            }
        }
        (summary, sights)
    }

    fn pass(
        &self,
        method: &Method,
        link: LinkId,
        set: &mut FixedBitSet,
        mut sights: Option<&mut Sights>,
    ) {
        let (usage, facts) = (&self.class.usage, self.facts);
        let end = |set: &mut FixedBitSet, cell| {
            facts.ended_by[cell]
                .iter()
                .flat_map(|it| [it.index(), it.index() + self.size])
                .for_each(|it| set.remove(it))
        };
        let ops = method.reach.events_on(link).iter().filter_map(|&event| match event {
            Event::Op(op) if method.reach.allows(event) => Some(op),
            _ => None,
        });
        for act in ops.flat_map(|op| method.acts(op)) {
            match act {
                Act::Use(id) => sights.iter_mut().for_each(|it| it.uses.push((*id, set.clone()))),
                Act::Define(id) => {
                    if usage.definitions[*id].kind.kills() {
                        end(set, usage.definitions[*id].cell);
                    }
                    set.extend(facts.made_by[*id].clone().map(|it| it + self.size));
                }
                Act::End(cell) => end(set, *cell),
                Act::Call(callees, is_sure) => {
                    let before = set.clone();
                    sights.iter_mut().for_each(|it| {
                        it.calls.extend(callees.iter().map(|&it| (it, before.clone())))
                    });
                    if *is_sure {
                        set.clear();
                    }
                    for summary in callees.iter().map(|&it| &self.summaries[it]) {
                        set.extend(before.ones().filter(|it| summary.contains(it % self.size)));
                        set.extend(self.made(summary).map(|it| it + self.size));
                    }
                }
                Act::Construct(_) => {}
            }
        }
    }

    fn made<'s>(&self, set: &'s FixedBitSet) -> impl Iterator<Item = usize> + use<'s> {
        let size = self.size;
        set.ones().filter_map(move |it| it.checked_sub(size))
    }

    /// The facts that hold where `set` does, in a call that began with `entry`.
    fn holding(&self, entry: &FixedBitSet, set: &FixedBitSet, span: Span) -> FixedBitSet {
        let mut holding = entry.clone();
        holding.intersect_with(set);
        holding.extend(self.made(set).filter(|_| span == Span::OneCall));
        holding
    }

    /// Adds to what each method can begin with all that its callers can hand it.
    fn entries(
        &self,
        mut entries: Table<MethodId, FixedBitSet>,
        sights: &Table<MethodId, Sights>,
        span: Span,
    ) -> Table<MethodId, FixedBitSet> {
        let mut waiting: std::collections::BTreeSet<MethodId> = sights.ids().collect();
        while let Some(id) = waiting.pop_first() {
            for (callee, set) in &sights[id].calls {
                let handed = self.holding(&entries[id], set, span);
                if !handed.is_subset(&entries[*callee]) {
                    entries[*callee].union_with(&handed);
                    waiting.insert(*callee);
                }
            }
        }
        entries
    }
}
