//! What the machine computes with.

use super::Frame;
use crate::program::{AdtId, Def, Head, IntTy, Ty};
use crate::solver::Term;
use cfgmark_flow::ids;
use std::rc::Rc;

ids! {
    pub CellId;
    pub LazyId;
}

pub const TAG_WIDTH: u32 = 16;

#[derive(Clone)]
pub enum Value {
    /// Anything, of any type. Two reads of it need not agree.
    Unknown,
    /// An input, or something arbitrary, that takes shape when it is first looked at.
    Lazy(LazyId),
    Bool(Term),
    Char(Term),
    Int(Term, IntTy),
    /// An integer whose type has not been learnt, with its value if that is the same in any type.
    Untyped(Option<Literal>, Option<i128>),
    Tuple(Rc<Vec<Value>>),
    Adt(Rc<Adt>),
    List(Rc<List>),
    Boxed(Rc<Value>),
    Ref {
        to: Pointer,
        is_mutable: bool,
    },
    Closure(Rc<Closure>),
    Function(Def),
    /// What `into` or `collect` was given. It is unknown until it meets a declared type.
    Pending(Rc<Value>),
}

/// A literal of the workspace's, by its address. All values that come of it have one type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Literal(pub usize);

#[derive(Clone)]
pub struct Adt {
    pub id: AdtId,
    pub tag: Term,
    /// A variant that the tag cannot be may lack its fields.
    pub variants: Vec<Vec<Value>>,
}

/// Only the items that have been looked at have slots, so its length needs no bound.
#[derive(Clone)]
pub struct List {
    pub kind: ListKind,
    pub len: Term,
    /// On the current path, no two have the same index.
    pub slots: Vec<(Term, Value)>,
    /// How many slots have been forgotten. Pointers to them may still be about.
    pub first_slot: usize,
    pub rest: Rest,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListKind {
    Array,
    Vec,
    /// Its items are bytes.
    String,
}

#[derive(Clone)]
pub enum Rest {
    Same(Value),
    Each(Origin),
}

/// Where a lazy value comes from.
#[derive(Clone)]
pub enum Origin {
    /// Any value of this type.
    Type(Ty),
    /// Any value of the type that this one has.
    Like(Value),
    Input(Rc<[Part]>),
}

/// One step into an input.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    Of { maker: usize, at: usize },
    Item(Term),
}

#[derive(Clone)]
pub struct Pointer {
    pub cell: CellId,
    pub steps: Vec<Step>,
    /// A slice or a `str` is this much of a list.
    pub window: Option<Window>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    /// Of a tuple or a struct.
    Field(usize),
    Payload {
        variant: usize,
        field: usize,
    },
    Slot(usize),
    Unbox,
}

#[derive(Clone, Copy)]
pub struct Window {
    pub start: Term,
    pub len: Term,
    pub is_text: bool,
}

/// Where a value is, if that is known.
#[derive(Clone)]
pub struct Place {
    pub at: Option<Pointer>,
    pub is_mutable: bool,
}

pub struct Closure {
    pub syntax: &'static syn::ExprClosure,
    /// With only the variables that it names.
    pub frame: Frame,
    /// How many times each of those had been assigned to when it was made.
    pub assignments: Vec<u32>,
}

impl Value {
    pub fn unit() -> Value {
        Value::Tuple(Rc::default())
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Value::Bool(_) | Value::Char(_) | Value::Int(..) | Value::Untyped(..))
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self, Value::Ref { .. } | Value::Boxed(_))
    }

    pub fn term(&self) -> Option<Term> {
        match *self {
            Value::Bool(term) | Value::Char(term) | Value::Int(term, _) => Some(term),
            _ => None,
        }
    }

    /// A scalar of the same type.
    pub fn with_term(&self, term: Term) -> Value {
        match *self {
            Value::Bool(_) => Value::Bool(term),
            Value::Char(_) => Value::Char(term),
            Value::Int(_, ty) => Value::Int(term, ty),
            _ => Value::Unknown,
        }
    }

    pub fn head(&self) -> Option<Head> {
        Some(match self {
            Value::Bool(_) => Head::Bool,
            Value::Char(_) => Head::Char,
            Value::Int(..) | Value::Untyped(..) => Head::Int,
            Value::Tuple(_) => Head::Other,
            Value::Adt(it) => Head::Adt(it.id),
            Value::List(it) => match it.kind {
                ListKind::Array => Head::Slice,
                ListKind::Vec => Head::Vec,
                ListKind::String => Head::String,
            },
            _ => return None,
        })
    }

    /// The values that it owns.
    pub fn parts(&self) -> Vec<&Value> {
        match self {
            Value::Tuple(parts) => parts.iter().collect(),
            Value::Adt(adt) => adt.variants.iter().flatten().collect(),
            Value::List(list) => {
                let rest = if let Rest::Same(it) = &list.rest { Some(it) } else { None };
                list.slots.iter().map(|it| &it.1).chain(rest).collect()
            }
            Value::Boxed(inner) | Value::Pending(inner) => vec![inner],
            _ => Vec::new(),
        }
    }

    pub fn part(&self, step: Step) -> Option<&Value> {
        match (self, step) {
            (Value::Tuple(parts), Step::Field(at)) => parts.get(at),
            (Value::Adt(adt), Step::Field(at)) => adt.variants.first()?.get(at),
            (Value::Adt(adt), Step::Payload { variant, field }) => {
                adt.variants.get(variant)?.get(field)
            }
            (Value::List(list), Step::Slot(at)) => {
                list.slots.get(at.checked_sub(list.first_slot)?).map(|it| &it.1)
            }
            (Value::Boxed(inner), Step::Unbox) => Some(inner),
            _ => None,
        }
    }

    pub fn part_mut(&mut self, step: Step) -> Option<&mut Value> {
        match (self, step) {
            (Value::Tuple(parts), Step::Field(at)) => Rc::make_mut(parts).get_mut(at),
            (Value::Adt(adt), Step::Field(at)) => {
                Rc::make_mut(adt).variants.first_mut()?.get_mut(at)
            }
            (Value::Adt(adt), Step::Payload { variant, field }) => {
                Rc::make_mut(adt).variants.get_mut(variant)?.get_mut(field)
            }
            (Value::List(list), Step::Slot(at)) => {
                let at = at.checked_sub(list.first_slot)?;
                Rc::make_mut(list).slots.get_mut(at).map(|it| &mut it.1)
            }
            (Value::Boxed(inner), Step::Unbox) => Some(Rc::make_mut(inner)),
            _ => None,
        }
    }
}

impl List {
    /// One with no item looked at yet.
    pub fn new(kind: ListKind, len: Term, rest: Rest) -> List {
        List { kind, len, slots: Vec::new(), first_slot: 0, rest }
    }
}

impl Pointer {
    pub fn to(cell: CellId) -> Pointer {
        Pointer { cell, steps: Vec::new(), window: None }
    }

    #[must_use]
    pub fn then(&self, step: Step) -> Pointer {
        Pointer { cell: self.cell, steps: [&self.steps[..], &[step]].concat(), window: None }
    }
}

impl Place {
    /// Somewhere in what is not modelled. Nothing that the machine still trusts lies there.
    pub const UNKNOWN: Place = Place { at: None, is_mutable: true };

    #[must_use]
    pub fn then(&self, step: Step) -> Place {
        Place { at: self.at.as_ref().map(|it| it.then(step)), is_mutable: self.is_mutable }
    }

    pub fn borrowed(&self, is_mutable: bool) -> Value {
        self.at.clone().map_or(Value::Unknown, |to| Value::Ref { to, is_mutable })
    }
}
