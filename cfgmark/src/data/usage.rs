//! The definitions and uses of one function or closure.

use super::Types;
use super::touches::{Touch, Touches};
use cfgmark_flow::data::*;
use cfgmark_flow::{Span, StatementId, Table, ids};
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
    /// A write to one element, or through a pointer that the function also moves.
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
    pub fn of(place: &Place) -> (Cell, bool) {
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

struct Finder<'a> {
    touches: Touches<'a>,
    data: &'a Data,
    usage: Usage,
    numbers: FxHashMap<Cell, CellId>,
    /// What has been read since the statement, the predicate or the variable last changed. So
    /// `x * x` is one use.
    just_read: FxHashMap<VariableId, FxHashSet<CellId>>,
    reading_for: (Option<StatementId>, Option<Predicate>),
    /// The latest assignment to each variable.
    assigned: FxHashMap<VariableId, Span>,
    /// Where the present run of unseen code starts. Its own variables matter to nothing else.
    unseen_from: usize,
}

impl<'a> Finder<'a> {
    fn new(types: &'a Types<'a>, body: BodyId) -> Self {
        let (usage, numbers, just_read, reading_for, assigned) = Default::default();
        let (touches, data, unseen_from) = (Touches::new(types, body), types.data, usize::MAX);
        Finder { touches, data, usage, numbers, just_read, reading_for, assigned, unseen_from }
    }

    fn add(&mut self, id: OpId) {
        let (op, mut accesses) = (&self.data.ops[id], Vec::new());
        self.unseen_from =
            if op.is_unseen { self.unseen_from.min(op.span.start) } else { usize::MAX };
        let own = (op.statement, op.predicate);
        if std::mem::replace(&mut self.reading_for, own) != own
            || matches!(op.action, Action::Test(_))
        {
            self.just_read = FxHashMap::default();
        }
        for (place, touch) in self.touches.of(op) {
            if self.data.is_named(place.root) {
                accesses.extend(self.access(id, &place, touch));
            }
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

    fn access(&mut self, id: OpId, place: &Place, touch: Touch) -> Option<Access> {
        let (op, cell, root) = (&self.data.ops[id], self.cell(Cell::of(place).0), place.root);
        let span = op.span;
        // In `x.max({ x = 1; 2 })` the receiver was copied before the point that the call is on.
        let is_stale = touch == Touch::Read
            && matches!(op.action, Action::Call(_))
            && self.assigned.get(&root).is_some_and(|&it| span.contains(it));
        if is_stale || (op.is_unseen && self.data.variables[root].span.start < self.unseen_from) {
            self.usage.unseen.push(span);
        }
        Some(match touch {
            Touch::Write(Kind::Assignment) if op.is_unseen => Access::Doubt(cell),
            Touch::Glance => Access::Glance(cell),
            Touch::Through => Access::Through(cell),
            _ if op.is_unseen || is_stale => Access::Glance(cell),
            Touch::Read => {
                self.just_read.entry(root).or_default().insert(cell).then_some(())?;
                let predicate = op.predicate;
                Access::Use(self.usage.uses.push(Use { cell, span, op: id, predicate }))
            }
            Touch::Write(kind) => {
                self.just_read.remove(&root);
                self.assigned.extend((kind == Kind::Assignment).then_some((root, span)));
                let escapes = self.touches.escapes(place) || self.touches.is_overloaded(op);
                let definition = Definition { cell, kind, span, op: Some(id), escapes };
                Access::Define(self.usage.definitions.push(definition))
            }
        })
    }

    fn cell(&mut self, cell: Cell) -> CellId {
        *self.numbers.entry(cell).or_insert_with_key(|cell| self.usage.cells.push(cell.clone()))
    }
}
