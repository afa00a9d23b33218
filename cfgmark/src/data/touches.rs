//! What each operation does to the places that it names.

use super::Types;
use super::changes::lends_mutably;
use super::types::{Right, is_number};
use super::usage::{Cell, Kind};
use cfgmark_flow::data::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// The variants of [`super::Access`] say what these mean.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Touch {
    Read,
    Glance,
    Through,
    Write(Kind),
}

const MAY_WRITE: Touch = Touch::Write(Kind::Possible);

pub struct Touches<'a> {
    types: &'a Types<'a>,
    data: &'a Data,
    body: BodyId,
    /// The place that each temporary was read from.
    sources: FxHashMap<VariableId, &'a Place>,
    /// What is assigned with no `*`. If it is a pointer, it does not always point to one thing.
    reassigned: FxHashSet<Cell>,
    /// The variables that something is written through.
    written_through: FxHashSet<VariableId>,
}

/// The variables from outside that a closure may change.
pub fn changed_captures(types: &Types, closure: BodyId) -> Vec<VariableId> {
    let touches = Touches::new(types, closure).captures(closure, false).into_iter();
    touches.filter(|it| matches!(it.1, Touch::Write(_))).map(|it| it.0.root).collect()
}

impl<'a> Touches<'a> {
    pub fn new(types: &'a Types<'a>, body: BodyId) -> Self {
        let (data, (reassigned, written_through)) = (types.data, Default::default());
        let sources = data.sources(body).collect();
        let mut touches = Touches { types, data, body, sources, reassigned, written_through };
        for (_, op) in data.ops_within(body) {
            match &op.action {
                Action::Write { to, kind: WriteKind::Assign | WriteKind::Update, .. }
                    if !matches!(to.steps.last(), Some(Step::Deref | Step::Index(..))) =>
                {
                    touches.reassigned.insert(Cell::of(to).0);
                }
                _ => {}
            }
        }
        // What is written through a binding is written to what it was bound to, which comes before.
        for (_, op) in data.ops_within(body).rev() {
            if matches!(op.action, Action::Closure { .. }) {
                continue;
            }
            for (place, touch) in touches.of(op) {
                if matches!(touch, Touch::Write(_))
                    && (!place.steps.is_empty() || touch == MAY_WRITE)
                {
                    touches.written_through.insert(place.root);
                }
            }
        }
        touches
    }

    pub fn of(&self, op: &Op) -> Vec<(Place, Touch)> {
        let mut all = Vec::new();
        let mut add = |place: &Place, touch| all.push((place.clone(), touch));
        let bound = |variable: VariableId| {
            let own = &self.data.variables[variable];
            let is_parameter = own.origin == Origin::Parameter && own.span == op.span;
            Touch::Write(if is_parameter { Kind::Parameter } else { Kind::Binding })
        };
        match &op.action {
            Action::Read { from: place, .. } | Action::Inspect(place) => add(place, Touch::Read),
            Action::Borrow { of, is_mutable, .. } => {
                add(of, Touch::Read);
                is_mutable.then(|| add(of, MAY_WRITE));
            }
            Action::Bind(binding) => {
                binding.is_first_read.then(|| add(&binding.from, Touch::Read));
                self.written_by(binding).iter().for_each(|it| add(it, MAY_WRITE));
                add(&Place::of(binding.to), bound(binding.to));
            }
            Action::Write { to, kind: WriteKind::Bind, .. } => add(to, bound(to.root)),
            Action::Write { to, .. } => {
                let pointer = self.moving_pointer(to);
                let is_exact = Cell::of(to).1 && pointer.is_none();
                match (&pointer, to.steps.last()) {
                    (Some(pointer), _) => add(pointer, Touch::Read),
                    (_, Some(Step::Field(_))) if is_exact => add(to, Touch::Through),
                    (_, Some(_)) => add(to, Touch::Glance),
                    (_, None) => {}
                }
                add(to, Touch::Write(if is_exact { Kind::Assignment } else { Kind::Element }));
            }
            Action::Call(call) => {
                let changes = self.types.changes(call);
                if let Some(receiver) = call.callee.place() {
                    add(receiver, Touch::Read);
                    changes.receiver.then(|| add(receiver, MAY_WRITE));
                }
                let changed = call.arguments.iter().zip(changes.arguments).filter(|it| it.1);
                // `for` lends on the `&mut` that it goes over.
                let looped = call.callee.place().map(|it| &it.root).filter(|&&it| {
                    call.callee.name().is_some_and(|it| &**it == "into_iter")
                        && lends_mutably(self.types.of(it))
                });
                let lent = changed.map(|it| it.0).chain(looped);
                lent.filter_map(|it| self.sources.get(it)).for_each(|it| add(it, MAY_WRITE));
            }
            Action::Opaque { named, .. } => {
                named.iter().for_each(|&it| add(&Place::of(it), Touch::Glance))
            }
            Action::Closure { body, moves, .. } => return self.captures(*body, *moves),
            _ => {}
        }
        all
    }

    /// What it does or may write to. Unlike [`Touches::of`], this takes an unknown macro to write.
    pub fn writes(&self, op: &Op) -> Vec<(Place, Kind)> {
        let is_opaque = matches!(op.action, Action::Opaque { .. });
        let writes = self.of(op).into_iter().filter_map(|(place, touch)| match touch {
            Touch::Write(kind) => Some((place, kind)),
            _ => is_opaque.then_some((place, Kind::Possible)),
        });
        writes.collect()
    }

    /// The pointer that `*` goes through on the way to `place`, if the function also assigns it.
    fn moving_pointer(&self, place: &Place) -> Option<Place> {
        let star = place.steps.iter().rposition(|it| matches!(it, Step::Deref))?;
        let pointer = Place { root: place.root, steps: place.steps[..star].into() };
        self.reassigned.contains(&Cell::of(&pointer).0).then_some(pointer)
    }

    /// What a pattern was held against, if code may write to it through this binding.
    fn written_by(&self, binding: &Binding) -> Option<Place> {
        self.written_through.contains(&binding.to).then_some(())?;
        let (ty, lends) = self.types.binding(binding);
        let is_copy = self.data.variables[binding.to].is_mutable
            || (lends.is_none() && ty != Ty::Unknown && !lends_mutably(&ty));
        let mut from = binding.from.clone();
        if !binding.is_first_read && !self.is_struct_field(binding) {
            from.steps.truncate(binding.outer_steps);
        }
        (lends != Some(false) && !is_copy).then_some(from)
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
    fn captures(&self, body: BodyId, moves: bool) -> Vec<(Place, Touch)> {
        let captured: FxHashSet<_> = self.data.bodies[body].captures.iter().collect();
        let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
        for (_, op) in self.data.ops_within(body).filter(|it| it.1.body == body) {
            for (place, touch) in self.of(op).into_iter().filter(|it| captured.contains(&it.0.root))
            {
                let touch = match touch {
                    Touch::Write(_) if moves && !self.is_behind_pointer(&place) => Touch::Glance,
                    Touch::Write(_) => MAY_WRITE,
                    Touch::Read if op.is_unseen => Touch::Glance,
                    read => read,
                };
                if seen.insert((Cell::of(&place).0, touch)) {
                    all.push((place, touch));
                }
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

    /// Whether this is a `+=` or the like that may be a call, and so may do more than assign.
    pub fn is_overloaded(&self, op: &Op) -> bool {
        matches!(&op.action, Action::Write { to, kind: WriteKind::Update, .. }
            if !is_number(&self.types.place(to).ty))
    }

    /// Whether code outside the function may see what is written there, if only a destructor.
    pub fn escapes(&self, place: &Place) -> bool {
        let is_plain = |depth: usize| {
            let holder = Place { root: place.root, steps: place.steps[..depth].into() };
            match self.types.place(&holder).ty {
                Ty::Tuple(_) => true,
                Ty::Named(name, _) => {
                    [Ty::SLICE, "Vec"].contains(&&*name) || self.types.declared.is_plain(&name)
                }
                _ => false,
            }
        };
        self.data.variables[place.root].body != self.body
            || self.is_behind_pointer(place)
            || !(0..place.steps.len()).all(is_plain)
    }
}
