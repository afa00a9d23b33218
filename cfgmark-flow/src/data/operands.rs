//! What each operation takes and gives.

use super::{Action, Binding, Call, Place, Step, VariableId};

impl Action {
    /// The temporary that it makes, or the variable that a pattern binds.
    pub fn made(&self) -> Option<VariableId> {
        match self {
            Action::Read { to, .. }
            | Action::Borrow { to, .. }
            | Action::Bind(Binding { to, .. })
            | Action::Compute { to, .. }
            | Action::Build { to, .. }
            | Action::Call(Call { to, .. })
            | Action::Closure { to, .. }
            | Action::Opaque { to, .. } => Some(*to),
            _ => None,
        }
    }

    /// All that it reads, with the indexes on the way to any place.
    pub fn operands(&self) -> Vec<Place> {
        let whole = |all: &[VariableId]| all.iter().map(|&it| Place::of(it)).collect::<Vec<_>>();
        let mut places = match self {
            Action::Read { from, .. }
            | Action::Borrow { of: from, .. }
            | Action::Inspect(from)
            | Action::Bind(Binding { from, .. }) => vec![from.clone()],
            Action::Write { to, from, .. } => to.indexes().chain([*from]).map(Place::of).collect(),
            Action::Compute { from, .. } | Action::Check(from) => whole(from),
            Action::Build { parts, rest, .. } => {
                parts.iter().map(|it| it.value).chain(*rest).map(Place::of).collect()
            }
            Action::Call(call) => {
                call.callee.place().cloned().into_iter().chain(whole(&call.arguments)).collect()
            }
            Action::Closure { .. } => Vec::new(),
            Action::Test(tested) => tested.iter().map(|it| it.place.clone()).collect(),
            Action::Return(from) => vec![Place::of(*from)],
            Action::Opaque { from, named, .. } => [whole(from), whole(named)].concat(),
        };
        places.extend(Vec::from_iter(places.iter().flat_map(Place::indexes).map(Place::of)));
        places
    }
}

impl Place {
    /// The temporaries that hold the indexes on the way to it.
    pub fn indexes(&self) -> impl Iterator<Item = VariableId> {
        self.steps
            .iter()
            .filter_map(|it| if let Step::Index(index, _) = it { *index } else { None })
    }
}
