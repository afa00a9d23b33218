//! Which inputs each predicate goes by, and whether the function changes what it reads.
//!
//! This looks at the whole function and not at the order of its statements, so it errs toward
//! more inputs, and toward dependence.

use super::code::Code;
use crate::data::{Cell, Kind, Usage};
use cfgmark_flow::data::*;
use cfgmark_flow::{Node, NodeId, Span, Table};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// An input as its variable and the fields that lead to it.
pub type Input = (VariableId, Vec<Name>);

#[derive(Clone, Default)]
pub struct Influence {
    pub inputs: BTreeSet<Input>,
    pub is_dependent: bool,
}

impl Influence {
    /// Returns whether that added anything.
    fn add(&mut self, other: &Influence) -> bool {
        let before = (self.inputs.len(), self.is_dependent);
        self.inputs.extend(other.inputs.iter().cloned());
        self.is_dependent |= other.is_dependent;
        before != (self.inputs.len(), self.is_dependent)
    }
}

/// What bears on the choice at each node.
pub fn influences(code: &Code) -> Table<NodeId, Influence> {
    let graph = &code.flow.graph;
    let usage = Usage::new(&code.types, code.body);
    let mut changes = FxHashMap::<OpId, Vec<&Cell>>::default();
    for it in usage.definitions.rows() {
        if let (Some(op), Kind::Assignment | Kind::Element | Kind::Possible) = (it.op, it.kind) {
            changes.entry(op).or_default().push(&usage.cells[it.cell]);
        }
    }
    let mut spread =
        Spread { code, changes, held: FxHashMap::default(), tests: FxHashMap::default() };
    while spread.pass() {}

    let at_node = |node: &Node| {
        let ops = node.out.first().map_or(&[][..], |&link| &code.ops_before[link]);
        ops.iter().rev().find_map(|it| spread.tests.get(it)).cloned().unwrap_or_default()
    };
    graph.nodes.rows().iter().map(at_node).collect()
}

struct Spread<'a> {
    code: &'a Code<'a>,
    /// The cells that each operation assigns to, or may change.
    changes: FxHashMap<OpId, Vec<&'a Cell>>,
    held: FxHashMap<VariableId, FxHashMap<Vec<Name>, Influence>>,
    tests: FxHashMap<OpId, Influence>,
}

impl Spread<'_> {
    /// Goes over the operations once, and returns whether anything spread.
    fn pass(&mut self) -> bool {
        let (code, data) = (self.code, self.code.data);
        // The tests of the statements around the operation in hand.
        let (mut around, mut has_spread) = (Vec::<(Span, OpId)>::new(), false);
        for (id, op) in data.ops_within(code.body).filter(|it| it.1.body == code.body) {
            around.retain(|it| it.0.contains(op.span));
            let mut own = Influence::default();
            reads(data, &op.action).iter().for_each(|it| self.gather(it, &mut own));
            let whole = |root| Cell { root, fields: Vec::new() };
            let (result, is_chosen) = match &op.action {
                Action::Test(_) => {
                    around.extend(op.statement.map(|it| (code.flow.statements[it], id)));
                    self.tests.insert(id, own);
                    continue;
                }
                Action::Write { to, kind, .. } => (Some(Cell::of(to).0), *kind == WriteKind::Yield),
                Action::Call(call) => {
                    // Each lap moves the iterator of a `for` on.
                    own.is_dependent |= code.for_heads.contains(&op.span);
                    (Some(whole(call.to)), false)
                }
                Action::Read { to, .. }
                | Action::Borrow { to, .. }
                | Action::Bind(Binding { to, .. })
                | Action::Compute { to, .. }
                | Action::Build { to, .. }
                | Action::Closure { to, .. }
                | Action::Opaque { to, .. } => (Some(whole(*to)), false),
                Action::Inspect(_) | Action::Return(_) | Action::Check(_) => (None, false),
            };
            let changed = self.changes.get(&id).into_iter().flatten().map(|&it| (it.clone(), true));
            let written: Vec<_> = changed.chain(result.map(|it| (it, false))).collect();
            for (cell, is_change) in written {
                let mut new = own.clone();
                new.is_dependent |= is_change;
                let declared = data.variables[cell.root].span.start;
                for (_, test) in around.iter().filter(|_| is_change || is_chosen) {
                    if data.ops[*test].span.start >= declared {
                        new.add(&Influence { is_dependent: true, ..self.tests[test].clone() });
                    }
                }
                let held = self.held.entry(cell.root).or_default().entry(cell.fields).or_default();
                has_spread |= held.add(&new);
            }
        }
        has_spread
    }

    fn gather(&self, place: &Place, into: &mut Influence) {
        let Cell { root, fields } = Cell::of(place).0;
        for (own, held) in self.held.get(&root).into_iter().flatten() {
            if own.starts_with(&fields) || fields.starts_with(own) {
                into.add(held);
            }
        }
        if self.code.is_given(root) || self.code.statics.contains_key(&root) {
            // What is inside a variant has no name of its own.
            let steps = place.steps.iter().filter(|it| !matches!(it, Step::Deref));
            let named = steps.take_while(|it| matches!(it, Step::Field(_))).count();
            into.inputs.insert((root, fields[..named].into()));
        }
    }
}

/// The places that an operation takes its values from.
pub fn reads(data: &Data, action: &Action) -> Vec<Place> {
    let (places, variables): (Vec<&Place>, Vec<VariableId>) = match action {
        Action::Read { from: place, .. }
        | Action::Borrow { of: place, .. }
        | Action::Inspect(place)
        | Action::Bind(Binding { from: place, .. }) => (vec![place], Vec::new()),
        Action::Write { to, from, .. } => (Vec::new(), indexes(to).chain([*from]).collect()),
        Action::Compute { from, .. } | Action::Check(from) => (Vec::new(), from.clone()),
        Action::Build { parts, rest, .. } => {
            (Vec::new(), parts.iter().map(|it| it.value).chain(*rest).collect())
        }
        Action::Call(call) => (Vec::from_iter(call.callee.place()), call.arguments.clone()),
        Action::Closure { body, .. } => (Vec::new(), data.bodies[*body].captures.clone()),
        Action::Test(tested) => (tested.iter().map(|it| &it.place).collect(), Vec::new()),
        Action::Return(value) => (Vec::new(), vec![*value]),
        Action::Opaque { from, named, .. } => (Vec::new(), [&from[..], named].concat()),
    };
    let variables = places.iter().flat_map(|it| indexes(it)).chain(variables);
    variables.map(Place::of).chain(places.iter().map(|&it| it.clone())).collect()
}

fn indexes(place: &Place) -> impl Iterator<Item = VariableId> {
    place.steps.iter().filter_map(|it| if let Step::Index(index, _) = it { *index } else { None })
}
