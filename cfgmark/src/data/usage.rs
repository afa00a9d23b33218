//! The definitions and uses of one function or closure.

use super::Types;
use super::types::Right;
use cfgmark_flow::data::*;
use cfgmark_flow::{Id, Span, Table, ids};
use rustc_hash::{FxHashMap, FxHashSet};

ids! {
    pub CellId;
    pub DefinitionId;
    pub UseId;
}

#[derive(Default)]
pub struct Usage {
    pub cells: Table<CellId, Cell>,
    pub definitions: Table<DefinitionId, Definition>,
    pub uses: Table<UseId, Use>,
    /// What is so before the first operation.
    pub entry: Vec<Access>,
    /// Where variables are read or written out of sight of the probes.
    pub unseen: Vec<Span>,
    accesses: FxHashMap<OpId, Vec<Access>>,
}

/// A variable, or a field of one. An element counts as the whole that it is in, and a reference as
/// what it points to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub root: VariableId,
    pub fields: Vec<Name>,
}

#[derive(Clone)]
pub struct Definition {
    pub cell: CellId,
    pub kind: Kind,
    pub span: Span,
    /// A captured variable has none.
    pub op: Option<OpId>,
    /// Code outside the function can see the value.
    pub escapes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Parameter,
    Captured,
    Binding,
    Assignment,
    /// A write to one element.
    Element,
    /// A method or a `&mut` that may change it.
    Possible,
}

#[derive(Clone)]
pub struct Use {
    pub cell: CellId,
    pub span: Span,
    pub op: OpId,
    pub predicate: Option<Predicate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Use(UseId),
    Define(DefinitionId),
    /// A read that may not have happened, or that is only of a pointer.
    Glance(CellId),
    /// A write to this field, which needs what holds it to have a value.
    Through(CellId),
    /// An assignment that may not have happened.
    Doubt(CellId),
    /// A call, which can see what escapes, even if only by panicking.
    Call,
    /// A macro that could jump past what follows.
    Macro,
}

/// What an operation does to a place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Touch {
    Read,
    Glance,
    Through,
    Write(Kind),
}

impl Kind {
    /// Whether it ends the life of earlier definitions.
    pub fn kills(self) -> bool {
        !matches!(self, Kind::Element | Kind::Possible)
    }
}

impl Cell {
    pub fn contains(&self, other: &Cell) -> bool {
        self.root == other.root && other.fields.starts_with(&self.fields)
    }

    pub fn name(&self, data: &Data) -> String {
        let parts = data.variables[self.root].name.iter().chain(&self.fields);
        parts.map(|it| &**it).collect::<Vec<_>>().join(".")
    }

    /// Also whether it is exactly the place, and not just what holds it.
    fn of(place: &Place) -> (Cell, bool) {
        let steps = place.steps.iter().filter(|step| !matches!(step, Step::Deref));
        let fields = steps.clone().map_while(|step| match step {
            Step::Field(name) | Step::Variant(_, name) => Some(name.clone()),
            _ => None,
        });
        let fields: Vec<Name> = fields.collect();
        let is_exact = fields.len() == steps.count();
        (Cell { root: place.root, fields }, is_exact)
    }
}

impl Usage {
    pub fn new(types: &Types, body: BodyId) -> Usage {
        let mut finder = Finder::new(types, body);
        for &root in types.data.bodies[body].captures.iter().filter(|&&it| types.data.is_named(it))
        {
            let cell = finder.cell(Cell { root, fields: Vec::new() });
            let span = types.data.bodies[body].head;
            let definition =
                Definition { cell, kind: Kind::Captured, span, op: None, escapes: true };
            finder.usage.entry.push(Access::Define(finder.usage.definitions.push(definition)));
        }
        types.data.ops_within(body).filter(|it| it.1.body == body).for_each(|it| finder.add(it.0));
        finder.usage
    }

    pub fn of(&self, op: OpId) -> &[Access] {
        self.accesses.get(&op).map_or(&[], Vec::as_slice)
    }
}

/// The variables from outside that a closure may change.
pub fn changed_captures(types: &Types, closure: BodyId) -> Vec<VariableId> {
    let touches = Finder::new(types, closure).captures(closure, false).into_iter();
    touches.filter(|it| matches!(it.1, Touch::Write(_))).map(|it| it.0.root).collect()
}

struct Finder<'a> {
    types: &'a Types<'a>,
    data: &'a Data,
    body: BodyId,
    usage: Usage,
    numbers: FxHashMap<Cell, CellId>,
    /// The place that each temporary was read from.
    sources: FxHashMap<VariableId, &'a Place>,
    /// The variables that something is written through.
    written_through: FxHashSet<VariableId>,
    /// Where the present run of unseen code starts. Its own variables matter to nothing else.
    unseen_from: usize,
}

impl<'a> Finder<'a> {
    fn new(types: &'a Types<'a>, body: BodyId) -> Self {
        let data = types.data;
        let sources = data.ops_within(body).filter_map(|(_, op)| match &op.action {
            Action::Read { to, from } => Some((*to, from)),
            _ => None,
        });
        let (usage, numbers, written_through) = Default::default();
        let mut finder = Finder {
            types,
            data,
            body,
            usage,
            numbers,
            sources: sources.collect(),
            written_through,
            unseen_from: usize::MAX,
        };
        // What is written through a binding is written to what it was bound to, which comes before.
        for (_, op) in data.ops_within(body).rev() {
            for (place, touch, _) in finder.touches(op) {
                let is_whole = place.steps.is_empty() && touch != Touch::Write(Kind::Possible);
                if matches!(touch, Touch::Write(_)) && !is_whole {
                    finder.written_through.insert(place.root);
                }
            }
        }
        finder
    }

    fn touches(&self, op: &Op) -> Vec<(Place, Touch, Span)> {
        let (mut all, variables) = (Vec::new(), &self.data.variables);
        let mut add = |place: &Place, touch| all.push((place.clone(), touch, op.span));
        let possible = Touch::Write(Kind::Possible);
        let kind_of = |variable: VariableId| match variables[variable].origin {
            Origin::Parameter => Touch::Write(Kind::Parameter),
            _ => Touch::Write(Kind::Binding),
        };
        match &op.action {
            Action::Read { from: place, .. } | Action::Inspect(place) => add(place, Touch::Read),
            Action::Borrow { of, is_mutable, .. } => {
                add(of, Touch::Read);
                is_mutable.then(|| add(of, possible));
            }
            Action::Bind(binding) => {
                let mut from = binding.from.clone();
                if binding.is_first_read {
                    add(&from, Touch::Read);
                } else if !self.is_struct_field(binding) {
                    from.steps.truncate(binding.outer_steps);
                }
                let (ty, lends) = self.types.binding(binding);
                let is_copy = variables[binding.to].is_mutable
                    || (lends.is_none()
                        && ty != Ty::Unknown
                        && !super::changes::lends_mutably(&ty));
                if self.written_through.contains(&binding.to) && lends != Some(false) && !is_copy {
                    add(&from, possible);
                }
                add(&Place::of(binding.to), kind_of(binding.to));
            }
            Action::Write { to, kind: WriteKind::Bind, .. } => add(to, kind_of(to.root)),
            Action::Write { to, .. } => {
                if !to.steps.is_empty() {
                    let is_field =
                        Cell::of(to).1 && matches!(to.steps.last(), Some(Step::Field(_)));
                    add(to, if is_field { Touch::Through } else { Touch::Glance });
                }
                add(
                    to,
                    Touch::Write(if Cell::of(to).1 { Kind::Assignment } else { Kind::Element }),
                );
            }
            Action::Call(call) => {
                let changes = self.types.changes(call);
                if let Some(receiver) = call.callee.place() {
                    add(receiver, Touch::Read);
                    changes.receiver.then(|| add(receiver, possible));
                }
                let changed = call.arguments.iter().zip(changes.arguments).filter(|it| it.1);
                changed.filter_map(|it| self.sources.get(it.0)).for_each(|it| add(it, possible));
            }
            Action::Opaque { named, .. } => {
                named.iter().for_each(|&it| add(&Place::of(it), Touch::Glance))
            }
            Action::Closure { body, moves, .. } => return self.captures(*body, *moves),
            _ => {}
        }
        all
    }

    fn is_struct_field(&self, binding: &Binding) -> bool {
        let first =
            binding.from.steps[binding.outer_steps..].iter().find(|it| !matches!(it, Step::Deref));
        match first {
            Some(Step::Variant(name, _)) => {
                self.types.declared.shapes(name, Some(name)).next().is_some()
            }
            other => matches!(other, Some(Step::Field(_))),
        }
    }

    /// Nothing else can touch what a closure borrows. So all that it does counts where it is made.
    fn captures(&self, body: BodyId, moves: bool) -> Vec<(Place, Touch, Span)> {
        let own = self.data.ops_within(body).filter(|it| it.1.body == body);
        let touches = own.flat_map(|(_, op)| {
            let seen_as =
                move |it| if op.is_unseen && it == Touch::Read { Touch::Glance } else { it };
            self.touches(op).into_iter().map(move |it| (it.0, seen_as(it.1), it.2))
        });
        let captured = touches.filter(|it| self.data.bodies[body].captures.contains(&it.0.root));
        let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
        for (place, touch, span) in captured {
            let touch = match touch {
                Touch::Write(_) if moves && !self.is_behind_pointer(&place) => Touch::Glance,
                Touch::Write(_) => Touch::Write(Kind::Possible),
                read => read,
            };
            if seen.insert((Cell::of(&place).0, touch)) {
                all.push((place, touch, span));
            }
        }
        all.sort_by_key(|it| matches!(it.1, Touch::Write(_)));
        all
    }

    fn is_behind_pointer(&self, place: &Place) -> bool {
        let root = self.types.place(&Place::of(place.root));
        let may_point = root.ty == Ty::Unknown && !place.steps.is_empty();
        place.steps.iter().any(|it| matches!(it, Step::Deref))
            || may_point
            || !matches!(self.types.place(place).right, Right::Owned | Right::Frozen)
    }

    fn add(&mut self, id: OpId) {
        let (op, mut accesses) = (&self.data.ops[id], Vec::new());
        self.unseen_from =
            if op.is_unseen { self.unseen_from.min(op.span.start) } else { usize::MAX };
        for (place, touch, span) in self.touches(op) {
            if !self.data.is_named(place.root) {
                continue;
            }
            let cell = self.cell(Cell::of(&place).0);
            if op.is_unseen && self.data.variables[place.root].span.start < self.unseen_from {
                self.usage.unseen.push(span);
            }
            accesses.push(match touch {
                Touch::Write(Kind::Assignment) if op.is_unseen => Access::Doubt(cell),
                Touch::Glance => Access::Glance(cell),
                Touch::Through => Access::Through(cell),
                _ if op.is_unseen => Access::Glance(cell),
                Touch::Read if self.repeats_last_use(cell, op) => continue,
                Touch::Read => Access::Use(self.usage.uses.push(Use {
                    cell,
                    span,
                    op: id,
                    predicate: op.predicate,
                })),
                Touch::Write(kind) => {
                    let escapes = self.escapes(&place);
                    Access::Define(self.usage.definitions.push(Definition {
                        cell,
                        kind,
                        span,
                        op: Some(id),
                        escapes,
                    }))
                }
            });
        }
        match op.action {
            Action::Call(_) => accesses.insert(0, Access::Call),
            Action::Opaque { .. } => accesses.push(Access::Macro),
            _ => {}
        }
        if !accesses.is_empty() {
            self.usage.accesses.insert(id, accesses);
        }
    }

    /// Whether the same statement has just read the cell to the same end, as in `x * x`.
    fn repeats_last_use(&self, cell: CellId, op: &Op) -> bool {
        let is_beside = |other: OpId| {
            let other = &self.data.ops[other];
            (other.statement, other.predicate) == (op.statement, op.predicate)
        };
        let uses = self.usage.uses.rows().iter().rev();
        let Some(earlier) =
            uses.take_while(|it| is_beside(it.op)).take(64).find(|it| it.cell == cell)
        else {
            return false;
        };
        let since = (earlier.op.index()..self.data.bodies[self.body].ops.end).map(OpId::new);
        let mut since = since.take_while(|&it| !std::ptr::eq(&self.data.ops[it], op));
        since.all(|it| {
            let defines = self.usage.of(it).iter().any(|it| matches!(it, Access::Define(_)));
            !defines && !matches!(self.data.ops[it].action, Action::Test(_))
        })
    }

    fn escapes(&self, place: &Place) -> bool {
        let ty = self.types.of(place.root).name();
        self.data.variables[place.root].body != self.body
            || self.is_behind_pointer(place)
            || (!place.steps.is_empty()
                && ty.is_some_and(|it| self.types.declared.has_destructor(it)))
    }

    fn cell(&mut self, cell: Cell) -> CellId {
        *self.numbers.entry(cell).or_insert_with_key(|cell| self.usage.cells.push(cell.clone()))
    }
}
