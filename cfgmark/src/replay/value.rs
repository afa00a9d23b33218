//! What a replay knows of a value: not its bits, but where it came from and what it points to.

use super::log::Node;
use crate::project::FunctionId;
use cfgmark_flow::data::{Name, VariableId};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use std::cell::{Cell, OnceCell, RefCell};
use std::hash::BuildHasher;
use std::rc::Rc;

/// A value with more parts than this keeps the rest in a map.
const FEW: usize = 32;
const ROW: usize = 16;
/// Past this many, the pointers in a value stand for their whole variables.
const MOST_EXACT_TARGETS: usize = 8;
/// Past this many variables, it forgets the earliest that it cannot write to.
const MOST_TARGETS: usize = 64;

#[derive(Clone, Default)]
pub struct Value {
    /// What all of it depends on, its parts too.
    pub via: Node,
    /// What its variant, its length and its unlisted parts depend on.
    pub own: Node,
    pub mark: Mark,
    pub kind: Kind,
}

/// A watcher's name for an object. It moves with the value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mark {
    #[default]
    None,
    /// It has been made since any object that has a name.
    Fresh,
    Named(u32),
}

#[derive(Clone)]
pub enum Kind {
    /// Nothing is known of its parts. It may be, or hold, a pointer into any of the targets.
    Opaque(Targets),
    Parts(Rc<Parts>),
    Pointer(Rc<Pointer>),
    Made(Rc<Made>),
    /// An iterator over a list, with the next position, and whether it gives references.
    Cursor(Rc<Pointer>, u32, bool),
}

/// A variable that something points to.
#[derive(Default)]
pub struct Home {
    pub value: RefCell<Value>,
    /// The writes that those who hold an inexact pointer to it must take to be theirs.
    pub changed: Cell<Node>,
    /// How many times it has been changed.
    pub updates: Cell<u64>,
    /// The latest search that came here.
    pub visited: Cell<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(pub u64);

pub type Path = SmallVec<[Key; 3]>;

#[derive(Clone)]
pub struct Pointer {
    pub home: Rc<Home>,
    pub path: Path,
    pub hold: Hold,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hold {
    Shared,
    /// An `Rc` or an `Arc`, whose clones point to the same value.
    Counted,
    Mutable,
}

#[derive(Clone, Default)]
pub struct Targets(Option<Rc<[Pointer]>>);

#[derive(Clone, Default)]
pub struct Parts {
    pub few: Vec<(Key, Value)>,
    /// In rows of neighbours. A copy of the map shares them, so moving a long list costs nothing.
    pub many: Option<rpds::HashTrieMap<u64, [Option<Value>; ROW]>>,
    /// All that has ever been among `many`, so that no read has to go through them.
    pub of_many: Summary,
    /// What the unlisted parts may point to.
    pub rest: Targets,
    /// Every part is listed, so one that is not found is reached through something unknown.
    pub is_complete: bool,
    /// That of a list whose every change has been followed.
    pub length: Option<u32>,
    pub summary: OnceCell<Summary>,
}

/// All that a value depends on short of following pointers, and those pointers.
#[derive(Clone, Default)]
pub struct Summary {
    pub node: Node,
    pub exact: Targets,
    pub loose: Targets,
}

/// A closure, or a future that has yet to start.
pub struct Made {
    pub of: Maker,
    pub captures: Vec<(VariableId, Rc<Home>, Hold)>,
    pub arguments: Vec<Value>,
    /// Where its result goes when no traced caller is there for it, as on another thread.
    pub outlet: Rc<Home>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Maker {
    Body(FunctionId),
    AsyncFunction(Name),
}

impl Default for Kind {
    fn default() -> Kind {
        Kind::Opaque(Targets::default())
    }
}

impl Key {
    /// That of `Some`, `Ok` and `Err`.
    pub const PAYLOAD: Key = Key(0);
    /// Stands for the capacity of a list. No index leads there, but a read of the whole does.
    pub const ROOM: Key = Key(u64::MAX);

    fn split(self) -> (u64, usize) {
        (self.0 / ROW as u64, self.0 as usize % ROW)
    }

    pub fn of(field: &str) -> Key {
        Key(field.parse().unwrap_or_else(|_| FxBuildHasher.hash_one(field) | 1 << 63))
    }
}

impl Value {
    /// Whether it has no parts, and points to nothing.
    #[inline]
    pub fn is_plain(&self) -> bool {
        matches!(&self.kind, Kind::Opaque(targets) if targets.all().is_empty())
    }

    pub fn plain(own: Node) -> Value {
        Value { own, ..Value::default() }
    }

    pub fn opaque(own: Node, targets: Targets) -> Value {
        Value { own, kind: Kind::Opaque(targets), ..Value::default() }
    }

    pub fn pointer(own: Node, pointer: Pointer) -> Value {
        Value { own, kind: Kind::Pointer(Rc::new(pointer)), ..Value::default() }
    }

    pub fn of_parts(own: Node, parts: Parts) -> Value {
        Value { own, kind: Kind::Parts(Rc::new(parts)), mark: Mark::Fresh, via: Node::NONE }
    }

    /// `Some(payload)`.
    pub fn wrapping(own: Node, payload: Value) -> Value {
        Value::of_parts(
            own,
            Parts { few: vec![(Key::PAYLOAD, payload)], is_complete: true, ..Parts::default() },
        )
    }

    /// Makes the objects inside it new ones, as a clone's are. What it points to stays the same.
    pub fn renew(&mut self) {
        self.mark = if matches!(self.kind, Kind::Pointer(_)) { Mark::None } else { Mark::Fresh };
        let Kind::Parts(parts) = &mut self.kind else { return };
        let Parts { few, many, .. } = Rc::make_mut(parts);
        few.iter_mut().for_each(|it| it.1.renew());
        let Some(many) = many else { return };
        for row in Vec::from_iter(many.keys().copied()) {
            many.get_mut(&row).into_iter().flatten().flatten().for_each(Value::renew);
        }
    }

    pub fn housed(self) -> Rc<Home> {
        Rc::new(Home { value: RefCell::new(self), ..Home::default() })
    }
}

impl Pointer {
    pub fn to(home: Rc<Home>, hold: Hold) -> Pointer {
        Pointer { home, path: Path::new(), hold }
    }

    pub fn is_same(&self, other: &Pointer) -> bool {
        Rc::ptr_eq(&self.home, &other.home) && self.path == other.path
    }

    fn covers(&self, other: &Pointer) -> bool {
        Rc::ptr_eq(&self.home, &other.home)
            && other.path.starts_with(&self.path)
            && self.hold >= other.hold
    }
}

impl Targets {
    pub fn one(pointer: Pointer) -> Targets {
        Targets(Some(Rc::new([pointer])))
    }

    pub fn all(&self) -> &[Pointer] {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn can_write(&self) -> bool {
        self.all().iter().any(|it| it.hold == Hold::Mutable)
    }

    /// The same, as seen through a shared reference.
    pub fn shared(&self) -> Targets {
        let share = |it: &Pointer| Pointer { hold: it.hold.min(Hold::Counted), ..it.clone() };
        if self.can_write() {
            Targets(Some(self.all().iter().map(share).collect()))
        } else {
            self.clone()
        }
    }

    pub fn add(&mut self, more: &Targets) {
        if self.0.is_none() {
            return self.0.clone_from(&more.0);
        }
        let is_new = |it: &&Pointer| !self.all().iter().any(|known| known.covers(it));
        if more.all().iter().find(is_new).is_none() {
            return;
        }
        let mut all: Vec<Pointer> =
            self.all().iter().chain(more.all().iter().filter(is_new)).cloned().collect();
        if all.len() > MOST_EXACT_TARGETS {
            for mut pointer in std::mem::take(&mut all) {
                // Widening one that can write would blur all that lies beside its target.
                pointer.path.truncate(if pointer.hold == Hold::Mutable { 1 } else { 0 });
                all.extend((!all.iter().any(|it| it.covers(&pointer))).then_some(pointer));
            }
        }
        if all.len() > MOST_TARGETS {
            all.sort_by_key(|it| it.hold);
            all.drain(..all.len() - MOST_TARGETS / 2);
        }
        self.0 = Some(all.into());
    }
}

impl Parts {
    pub fn get(&self, key: Key) -> Option<&Value> {
        let few = self.few.iter().find(|it| it.0 == key).map(|it| &it.1);
        let (row, column) = key.split();
        few.or_else(|| self.many.as_ref()?.get(&row)?[column].as_ref())
    }

    pub fn has_many(&self) -> bool {
        self.many.is_some()
    }

    /// Also whether it is among the many.
    pub fn entry(&mut self, key: Key, new: impl FnOnce() -> Value) -> (&mut Value, bool) {
        self.summary.take();
        match self.few.iter().position(|it| it.0 == key) {
            Some(at) => (&mut self.few[at].1, false),
            None if self.few.len() < FEW => {
                self.few.push((key, new()));
                (&mut self.few.last_mut().expect("one was pushed").1, false)
            }
            None => {
                let (many, (row, column)) = (self.many.get_or_insert_default(), key.split());
                if !many.contains_key(&row) {
                    many.insert_mut(row, Default::default());
                }
                (many.get_mut(&row).expect("it is there")[column].get_or_insert_with(new), true)
            }
        }
    }
}
