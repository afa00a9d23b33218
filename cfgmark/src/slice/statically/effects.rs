//! What each operation of one function may write to, by name or through a reference.
//!
//! What a variable may point to is worked out for the whole function at once, whatever the order.

use super::calls::{Calls, works_inside};
use super::parts::{Keys, Spot, overlap};
use super::resolve::is_plain;
use crate::data::Types;
use crate::replay::{Key, Program, Programs};
use cfgmark_flow::data::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Effect {
    pub spot: Spot,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// An assignment that names the spot.
    Named,
    /// An assignment through a reference.
    Aliased,
    Untraced,
    /// Whatever a callee does to the argument at this position, `self` first.
    Argument(usize),
}

/// A part of a variable may point to `to`, or hold what that does.
struct Link {
    from: Spot,
    to: Spot,
    hold: Hold,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Hold {
    Mutable,
    /// It cannot write to `to`, but can wherever that can.
    Carried,
    Shared,
    /// It can write to `to`, however that is shared.
    Inside,
}

struct Links<'a, 'p> {
    program: &'a Program<'p>,
    calls: &'a Calls,
    types: Types<'p>,
    all: Vec<Link>,
    /// The positions of those that start or end in each variable.
    around: FxHashMap<VariableId, Vec<usize>>,
    /// What came of a method such as `as_mut_ptr`, whose result has no type that the source shows.
    lenders: FxHashSet<VariableId>,
}

pub fn of<'p>(
    programs: &Programs<'p>,
    program: &Program<'p>,
    calls: &Calls,
) -> FxHashMap<OpId, Vec<Effect>> {
    let types = Types::new(program.data, programs.declared);
    let (all, around, lenders) = Default::default();
    let mut links = Links { program, calls, types, all, around, lenders };
    for (id, op) in program.own_ops() {
        links.learn(id, op);
        links.lenders.extend(links.lender(id, op));
    }
    let all = program.own_ops().map(|(id, op)| (id, links.effects(id, op)));
    all.filter(|it| !it.1.is_empty()).collect()
}

impl Links<'_, '_> {
    fn add(&mut self, from: Spot, to: Spot, hold: Hold) {
        let ty = self.types.of(from.root);
        if !is_plain(ty) {
            for root in [from.root, to.root] {
                self.around.entry(root).or_default().push(self.all.len());
            }
            let is_shared = matches!(ty, Ty::Reference { is_mutable: false, .. });
            let is_copy = ty.name().is_some_and(|it| self.types.declared.is_copied(it));
            self.all.push(Link {
                from,
                to,
                hold: if is_shared || is_copy { Hold::Shared } else { hold },
            });
        }
    }

    fn learn(&mut self, id: OpId, op: &Op) {
        let (facts, whole) = (self.program.facts(id), Spot::whole);
        match &op.action {
            Action::Read { to, from }
            | Action::Borrow { to, of: from, .. }
            | Action::Bind(Binding { to, from, .. }) => {
                self.add(whole(*to), Spot::of(from), Hold::Mutable)
            }
            Action::Write { to, from, .. } => self.add(Spot::of(to), whole(*from), Hold::Mutable),
            Action::Build { to, parts, .. } => parts.iter().for_each(|part| {
                self.add(whole(*to).then(&[Key::of(&part.name)]), whole(part.value), Hold::Mutable)
            }),
            Action::Compute { to, from, method: None } => {
                from.iter().for_each(|&it| self.add(whole(*to), whole(it).loose(), Hold::Carried))
            }
            Action::Closure { to, body, .. } => {
                for &variable in &self.program.data.bodies[*body].captures {
                    let hold = match facts.closure {
                        Some(id) if self.calls.changes_inside[id] => Hold::Inside,
                        _ if facts.changed.contains(&variable) => Hold::Mutable,
                        _ => Hold::Shared,
                    };
                    self.add(whole(*to), whole(variable).loose(), hold);
                }
            }
            Action::Call(call) if !facts.gives_plain => {
                let name = call.callee.name().map_or("", |it| &**it);
                let is_copy = ["clone", "to_owned", "to_vec"].contains(&name);
                let is_same =
                    is_copy || facts.owner.as_deref().is_some_and(|it| ["Rc", "Arc"].contains(&it));
                let of = |spot: Spot| if is_same { spot } else { spot.loose() };
                if let Some(receiver) = call.callee.place() {
                    let hold = match () {
                        () if is_copy => Hold::Shared,
                        () if works_inside(self.program, id, op) => Hold::Inside,
                        () if facts.changes_receiver || facts.model.lends() => Hold::Mutable,
                        // Such a method as `unwrap` hands on what its receiver holds.
                        () => Hold::Carried,
                    };
                    self.add(whole(call.to), of(Spot::of(receiver)), hold);
                }
                for &argument in &call.arguments {
                    self.add(whole(call.to), of(whole(argument)), Hold::Carried);
                }
            }
            _ => {}
        }
    }

    fn lender(&self, id: OpId, op: &Op) -> Option<VariableId> {
        let (to, from) = match &op.action {
            Action::Call(call) if self.program.facts(id).model.lends() => return Some(call.to),
            Action::Call(Call { to, callee: Callee::Method { receiver, .. }, .. }) => {
                (*to, receiver.root)
            }
            Action::Read { to, from } if from.steps.is_empty() => (*to, from.root),
            Action::Write { to, from, .. } if to.steps.is_empty() => (to.root, *from),
            _ => return None,
        };
        self.lenders.contains(&from).then_some(to)
    }

    /// All that a write to `start` may reach, apart from `start`.
    fn through(&self, start: Spot, is_inside: bool) -> Vec<Spot> {
        let mut open = vec![(start.clone(), is_inside, false)];
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(state) = open.pop() {
            if !seen.insert(state.clone()) {
                continue;
            }
            let (spot, is_inside, is_written) = state;
            for link in self.around.get(&spot.root).into_iter().flatten().map(|&it| &self.all[it]) {
                if link.from.root == spot.root && (is_inside || link.hold != Hold::Shared) {
                    let is_inside = is_inside || link.hold == Hold::Inside;
                    let is_written = is_inside || link.hold == Hold::Mutable;
                    open.extend(
                        moved(&spot, &link.from, &link.to).map(|it| (it, is_inside, is_written)),
                    );
                }
                // Whatever else shares the value sees the change.
                if link.to.root == spot.root && is_inside && !link.to.is_loose {
                    open.extend(moved(&spot, &link.to, &link.from).map(|it| (it, true, true)));
                }
            }
            found.extend((is_written && spot != start).then_some(spot));
        }
        found
    }

    fn effects(&self, id: OpId, op: &Op) -> Vec<Effect> {
        let (facts, mut effects) = (self.program.facts(id), Vec::new());
        let mut add = |spots: Vec<Spot>, cause| {
            effects.extend(spots.into_iter().map(|spot| Effect { spot, cause }))
        };
        let with =
            |spot: Spot, is_inside| [self.through(spot.clone(), is_inside), vec![spot]].concat();
        match &op.action {
            Action::Write { to, .. } => {
                add(vec![Spot::of(to)], Cause::Named);
                if !to.steps.is_empty() {
                    add(self.through(Spot::of(to), false), Cause::Aliased);
                }
            }
            Action::Opaque { from, named, .. }
                if facts.may_jump || !self.calls.of(self.program, id).callbacks.is_empty() =>
            {
                for &variable in named.iter().chain(from) {
                    let may_lend = matches!(
                        self.types.of(variable),
                        Ty::Unknown | Ty::Reference { is_mutable: true, .. }
                    );
                    if may_lend || self.program.data.variables[variable].is_mutable {
                        add(with(Spot::whole(variable).loose(), false), Cause::Untraced);
                    }
                }
            }
            Action::Call(call) => {
                let (reach, receiver) =
                    (self.calls.of(self.program, id), call.callee.place().map(Spot::of));
                let is_inside = reach.callees.iter().any(|&it| self.calls.changes_inside[it]);
                let given = receiver
                    .iter()
                    .cloned()
                    .chain(call.arguments.iter().map(|&it| Spot::whole(it)));
                for (position, spot) in given.enumerate().filter(|_| !reach.callees.is_empty()) {
                    add(with(spot, is_inside), Cause::Argument(position));
                }
                if reach.is_sure {
                    return effects;
                }
                let changes = self.types.changes(call);
                let is_closure =
                    |it| self.types.of(it).name().is_some_and(|it| &**it == crate::data::CLOSURE);
                let has_closure = call.arguments.iter().any(|&it| is_closure(it));
                if let Some(spot) = receiver.map(Spot::loose) {
                    let is_inside = works_inside(self.program, id, op);
                    let is_temporary = self.program.data.variables[spot.root].name.is_none();
                    if (changes.receiver || is_inside) && !facts.model.lends() {
                        add(with(spot, is_inside), Cause::Untraced);
                    } else if has_closure || is_temporary || call.callee.name().is_none() {
                        add(self.through(spot, false), Cause::Untraced);
                    }
                }
                for (&argument, is_lent) in call.arguments.iter().zip(changes.arguments) {
                    if is_lent || is_closure(argument) || self.lenders.contains(&argument) {
                        add(self.through(Spot::whole(argument).loose(), false), Cause::Untraced);
                    }
                }
            }
            _ => {}
        }
        effects
    }
}

/// Where `spot` is, if `from` stands for `to`.
fn moved(spot: &Spot, from: &Spot, to: &Spot) -> Option<Spot> {
    overlap(&spot.keys, &from.keys).then_some(())?;
    let rest = spot.keys.get(from.keys.len()..).filter(|_| !from.is_loose).map(Keys::from);
    let moved = to.clone().then(rest.as_deref().unwrap_or_default());
    Some(if spot.is_loose || rest.is_none() { moved.loose() } else { moved })
}
