//! Parts of variables. A reference counts as what it points to, so no step here goes through one.

use crate::replay::Key;
use cfgmark_flow::data::{Place, Position, Step, VariableId};
use smallvec::SmallVec;

/// Parts that lie deeper count as the one around them, so that recursion comes to an end.
pub const MOST_KEYS: usize = 3;
/// An index that is not a literal.
const ANY: Key = Key(u64::MAX);

pub type Keys = SmallVec<[Key; MOST_KEYS]>;

/// What matters of a value.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Portion {
    pub keys: Keys,
    /// Only its variant or its length.
    pub is_shallow: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Spot {
    pub root: VariableId,
    pub keys: Keys,
    /// It is somewhere within that.
    pub is_loose: bool,
}

impl Portion {
    pub fn whole() -> Portion {
        Portion::default()
    }

    pub fn shallow() -> Portion {
        Portion { keys: Keys::new(), is_shallow: true }
    }

    /// The part around it that lies no more than `depth` steps in.
    pub fn widened(self, depth: usize) -> Portion {
        match self.keys.get(..depth) {
            Some(keys) if depth < self.keys.len() => {
                Portion { keys: keys.into(), is_shallow: false }
            }
            _ => self,
        }
    }

    /// What matters of the part at `key`, if anything does.
    pub fn under(&self, key: Key) -> Option<Portion> {
        self.within(&[key], false)
    }

    fn within(&self, keys: &[Key], is_loose: bool) -> Option<Portion> {
        overlap(keys, &self.keys).then_some(())?;
        match self.keys.get(keys.len()..) {
            Some(rest) if !is_loose => Some(Portion { keys: rest.into(), ..*self }),
            None if self.is_shallow => None,
            _ => Some(Portion::whole()),
        }
    }
}

impl Spot {
    pub fn whole(root: VariableId) -> Spot {
        Spot { root, keys: Keys::new(), is_loose: false }
    }

    pub fn of(place: &Place) -> Spot {
        place.steps.iter().fold(Spot::whole(place.root), |spot, step| match step {
            Step::Deref => spot,
            Step::Field(name) | Step::Variant(_, name) => spot.then(&[Key::of(name)]),
            Step::Index(_, Position::Literal(number)) => spot.then(&[Key(*number)]),
            Step::Index(_, Position::Range) | Step::Index(None, _) => spot.loose(),
            Step::Index(Some(_), _) => spot.then(&[ANY]),
        })
    }

    pub fn loose(self) -> Spot {
        Spot { is_loose: true, ..self }
    }

    pub fn then(mut self, keys: &[Key]) -> Spot {
        if !self.is_loose {
            let room = MOST_KEYS - self.keys.len();
            self.keys.extend(keys.iter().copied().take(room));
            self.is_loose = keys.len() > room;
        }
        self
    }

    /// What matters of the variable, if `portion` is what matters of the value here.
    pub fn holding(self, portion: &Portion) -> Portion {
        let Spot { keys, is_loose, .. } = self.then(&portion.keys);
        Portion { keys, is_shallow: portion.is_shallow && !is_loose }
    }

    /// What matters of a value that is written here, if `portion` is what matters of the variable.
    pub fn meets(&self, portion: &Portion) -> Option<Portion> {
        portion.within(&self.keys, self.is_loose)
    }

    /// Whether a write here surely leaves nothing of `portion` as it was.
    pub fn covers(&self, portion: &Portion) -> bool {
        !self.is_loose && !self.keys.contains(&ANY) && portion.keys.starts_with(&self.keys)
    }
}

/// Whether one may lie within the other.
pub fn overlap(a: &[Key], b: &[Key]) -> bool {
    a.iter().zip(b).all(|(&a, &b)| a == b || a == ANY || b == ANY)
}
