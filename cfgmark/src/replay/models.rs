//! The functions of std that a replay follows more closely than its rule for untraced code does.

use super::memory::Spot;
use super::value::*;
use super::{Frame, Node, World};
use cfgmark_flow::data::{Call, Callee, OpId};
use std::rc::Rc;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Model {
    #[default]
    None,
    /// `Box::new` and the like, whose result stands for the argument.
    Wrap,
    Count,
    CloneCounted,
    EmptyList,
    /// Its result points to something new: a channel, or raw memory.
    Allocate(Hold),
    SwapBoth,
    /// `mem::replace` and `mem::take`, and the methods of those names.
    Replace,
    Clone,
    View(Hold),
    /// It lends what is in a cell.
    Open,
    Lock,
    Unwrap,
    Shape,
    Push,
    Pop,
    /// It changes only how much room a list has.
    Reserve,
    /// It lends one element of a list, if that is there.
    Peek(Element, Hold),
    Walk(Hold),
    IntoWalk,
    Next,
    /// Its result can write to a part of the receiver.
    Lend,
    ChangeInside,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    First,
    Last,
    /// The one that its argument says.
    Any,
}

impl Model {
    /// `owner` is the type before `::`, or that of the receiver.
    pub fn of(call: &Call, owner: Option<&str>) -> Model {
        let (name, count) = (call.callee.name().map_or("", |it| &**it), call.arguments.len());
        if let Callee::Function { .. } = call.callee {
            return match (owner.unwrap_or_default(), name, count) {
                ("Box" | "Cell" | "RefCell" | "Mutex" | "RwLock" | "Pin", "new" | "pin", 1) => {
                    Model::Wrap
                }
                ("Rc" | "Arc", "new", 1) => Model::Count,
                ("Rc" | "Arc", "clone", 1) => Model::CloneCounted,
                ("Vec", "new" | "with_capacity", _) => Model::EmptyList,
                (_, "channel" | "sync_channel" | "unbounded" | "bounded", _) => {
                    Model::Allocate(Hold::Counted)
                }
                ("alloc" | "libc" | "", "alloc" | "alloc_zeroed" | "malloc" | "calloc", _) => {
                    Model::Allocate(Hold::Mutable)
                }
                ("mem" | "", "swap", 2) => Model::SwapBoth,
                ("mem" | "", "replace", 2) | ("mem" | "", "take", 1) => Model::Replace,
                _ => Model::None,
            };
        }
        let is_cell = owner == Some("Cell");
        match (name, count) {
            ("clone" | "to_owned" | "to_vec", 0) => Model::Clone,
            ("get", 0) if is_cell => Model::Clone,
            ("set" | "replace", 1) if is_cell => Model::Replace,
            ("take", 0) if is_cell || owner == Some("Option") => Model::Replace,
            ("as_ref" | "as_slice" | "as_deref" | "borrow", 0) => Model::View(Hold::Shared),
            ("as_mut" | "as_mut_slice" | "as_deref_mut" | "by_ref", 0) => {
                Model::View(Hold::Mutable)
            }
            ("borrow_mut", 0) => Model::Open,
            ("lock" | "write", 0) => Model::Lock,
            ("unwrap" | "unwrap_err", 0) | ("expect" | "expect_err", 1) => Model::Unwrap,
            ("len" | "is_empty" | "is_some" | "is_none" | "is_ok" | "is_err", 0) => Model::Shape,
            ("push", 1) => Model::Push,
            ("pop", 0) => Model::Pop,
            ("shrink_to_fit", 0) | ("reserve" | "reserve_exact", 1) => Model::Reserve,
            ("first", 0) => Model::Peek(Element::First, Hold::Shared),
            ("first_mut", 0) => Model::Peek(Element::First, Hold::Mutable),
            ("last", 0) => Model::Peek(Element::Last, Hold::Shared),
            ("last_mut", 0) => Model::Peek(Element::Last, Hold::Mutable),
            ("get", 1) => Model::Peek(Element::Any, Hold::Shared),
            ("iter", 0) => Model::Walk(Hold::Shared),
            ("iter_mut", 0) => Model::Walk(Hold::Mutable),
            ("into_iter", 0) => Model::IntoWalk,
            ("next", 0) => Model::Next,
            ("entry", 1) => Model::Lend,
            ("send", 1) => Model::ChangeInside,
            _ if name.ends_with("_mut") || name == "as_mut_ptr" => Model::Lend,
            _ if crate::data::changes_inside(name, count, owner) => Model::ChangeInside,
            _ => Model::None,
        }
    }

    pub fn unwraps(self) -> bool {
        self == Model::Unwrap
    }

    pub fn lends(self) -> bool {
        matches!(
            self,
            Model::Lend
                | Model::View(Hold::Mutable)
                | Model::Walk(Hold::Mutable)
                | Model::Peek(_, Hold::Mutable)
                | Model::Open
                | Model::Lock
        )
    }

    pub fn changes_inside(self) -> bool {
        self == Model::ChangeInside
    }
}

impl<'p> World<'p> {
    /// The result and the call's node, unless what is known of the values is not enough.
    pub(super) fn model(
        &mut self,
        frame: &mut Frame<'p>,
        id: OpId,
        call: &Call,
    ) -> Option<(Value, Node)> {
        let model = frame.program.facts(id).model;
        if matches!(model, Model::None | Model::Lend | Model::ChangeInside) {
            return None;
        }
        let argument = |frame: &Frame, at: usize| call.arguments.get(at).map(|&it| frame.peek(it));
        let Some(place) = call.callee.place() else {
            let node = frame.stamp(&mut self.memory, id, [Node::NONE; 2]);
            let value = self.function_model(model, node, argument(frame, 0), argument(frame, 1))?;
            call.arguments.iter().for_each(|&it| drop(frame.take(it)));
            return Some((value, node));
        };
        let mut spot = self.locate(frame, place);
        if model == Model::Clone {
            return self.clone_of(frame, id, spot);
        }
        let is_lent = self.memory.follow_all(&mut spot);
        let own = self.memory.load(&spot);
        let length = match &own.kind {
            Kind::Parts(parts) if spot.is_exact => parts.length,
            _ => None,
        };
        let shallow =
            if matches!(model, Model::View(_) | Model::Open | Model::Lock | Model::Replace) {
                Node::NONE
            } else {
                self.memory.log.join(own.via, own.own)
            };
        let node = frame.stamp(&mut self.memory, id, [shallow, Node::NONE]);
        let value = match (model, length, &own.kind) {
            (Model::View(hold), ..) => self.memory.borrow(spot, hold),
            (Model::Open, ..) => self.inside(spot, &own),
            (Model::Lock, ..) => Value::wrapping(node, self.inside(spot, &own)),
            (Model::Shape, _, Kind::Parts(_)) => Value::plain(node),
            (Model::Unwrap, ..) => {
                self.memory.enter(&mut spot, Some(Key::PAYLOAD));
                if is_lent {
                    self.memory.borrow(spot, Hold::Mutable)
                } else {
                    self.memory.load(&spot)
                }
            }
            (Model::Replace, ..) if self.is_sole(&spot) => {
                let new = call.arguments.first().map(|&it| frame.take(it)).unwrap_or_default();
                self.replace(&spot, new, node);
                own
            }
            (Model::Push, Some(length), _) => {
                drop(own);
                let element = frame.take(call.arguments[0]);
                let via = self.memory.log.join(element.via, node);
                self.resize(&spot.at, node, length + 1, Some(Value { via, ..element }));
                Value::default()
            }
            (Model::Reserve, Some(_), _) => {
                drop(own);
                let mut room = node;
                for &argument in &call.arguments {
                    let wanted = self.memory.deep(&frame.take(argument));
                    room = self.memory.log.join(room, wanted);
                }
                self.memory.update(&spot.at, |memory, list| {
                    let Kind::Parts(parts) = &list.kind else { return };
                    let before = parts.get(Key::ROOM).map_or(Node::NONE, |it| it.own);
                    let room = Value::plain(memory.log.join(before, room));
                    memory.put_part(list, Key::ROOM, room);
                });
                Value::default()
            }
            (Model::Pop, Some(length @ 1..), _) => {
                drop(own);
                let last = Pointer {
                    path: spot
                        .at
                        .path
                        .iter()
                        .copied()
                        .chain([Key(u64::from(length) - 1)])
                        .collect(),
                    ..spot.at.clone()
                };
                let element = self.memory.fetch(&last);
                self.resize(&spot.at, node, length - 1, None);
                Value::wrapping(node, element)
            }
            (Model::Peek(element, hold), Some(length @ 1..), _) => {
                drop(own);
                let key = match element {
                    Element::First => Some(Key(0)),
                    Element::Last => Some(Key(u64::from(length) - 1)),
                    Element::Any => None,
                };
                let index = self.memory.deep(&argument(frame, 0).unwrap_or_default());
                self.memory.enter(&mut spot, key);
                let lent = self.memory.borrow(spot, hold);
                let via = self.memory.log.join(index, node);
                Value { via, ..Value::wrapping(Node::NONE, lent) }
            }
            (Model::Walk(hold), Some(_), _) => {
                cursor(Pointer { hold: hold.min(spot.at.hold), ..spot.at }, true)
            }
            (Model::IntoWalk, Some(_), _) if is_lent => cursor(spot.at, true),
            (Model::IntoWalk, Some(_), _) => cursor(Pointer::to(own.housed(), Hold::Shared), false),
            (Model::IntoWalk, _, Kind::Cursor(..)) if !is_lent => own,
            (Model::Next, _, Kind::Cursor(list, position, lends)) => {
                return Some(self.next(frame, id, &spot, list, *position, *lends));
            }
            _ => return None,
        };
        Some((Value { via: self.memory.log.join(value.via, node), ..value }, node))
    }

    fn function_model(
        &mut self,
        model: Model,
        node: Node,
        first: Option<Value>,
        second: Option<Value>,
    ) -> Option<Value> {
        let mut lent = |value: &Option<Value>| {
            let mut spot = Spot::of(value.clone()?.housed());
            self.memory.follow(&mut spot).filter(|it| *it == Hold::Mutable).map(|_| spot)
        };
        let spots = [lent(&first), lent(&second)].map(|it| it.filter(|it| self.is_sole(it)));
        let value = match (model, spots) {
            (Model::Wrap, _) => first?,
            (Model::CloneCounted, _) => {
                let mut spot = Spot::of(first?.housed());
                self.memory.follow(&mut spot).filter(|it| *it != Hold::Counted)?;
                self.memory.load(&spot)
            }
            (Model::Count, _) => {
                Value::pointer(Node::NONE, Pointer::to(first?.housed(), Hold::Counted))
            }
            (Model::EmptyList, _) => {
                let empty = Parts { is_complete: true, length: Some(0), ..Parts::default() };
                let mut list = Value::of_parts(Node::NONE, empty);
                if let Some(wanted) = first {
                    let room = Value::plain(self.memory.deep(&wanted));
                    self.memory.put_part(&mut list, Key::ROOM, room);
                }
                list
            }
            (Model::Allocate(hold), _) => {
                Value::opaque(Node::NONE, Targets::one(Pointer::to(Rc::default(), hold)))
            }
            (Model::Replace, [Some(spot), _]) => {
                let old = self.memory.load(&spot);
                self.replace(&spot, second.unwrap_or_default(), node);
                old
            }
            (Model::SwapBoth, [Some(left), Some(right)]) => {
                let values = [&right, &left].map(|it| self.memory.load(it));
                [left, right]
                    .iter()
                    .zip(values)
                    .for_each(|(spot, value)| self.replace(spot, value, node));
                Value::default()
            }
            _ => return None,
        };
        Some(Value { via: self.memory.log.join(value.via, node), ..value })
    }

    /// Whether the value at a spot is surely there, and does not stand for a pointer to another.
    fn is_sole(&mut self, spot: &Spot) -> bool {
        spot.is_exact
            && !matches!(&self.memory.fetch(&spot.at).kind, Kind::Opaque(to) if !to.all().is_empty())
    }

    fn replace(&mut self, spot: &Spot, new: Value, node: Node) {
        let via = self.memory.log.join_all(&[new.via, node, spot.by]);
        self.memory.store(spot, Value { via, ..new });
        if spot.at.hold != Hold::Mutable {
            spot.at.home.changed.set(self.memory.log.join(spot.at.home.changed.get(), via));
        }
    }

    /// A cell lends what is inside it mutably, however it is held itself.
    fn inside(&mut self, mut spot: Spot, cell: &Value) -> Value {
        spot.at.hold = Hold::Mutable;
        match &cell.kind {
            // It may stand for a reference to a cell in any of them.
            Kind::Opaque(targets) if !targets.all().is_empty() => {
                let mut all = Targets::one(spot.at);
                let opened =
                    targets.all().iter().map(|it| Pointer { hold: Hold::Mutable, ..it.clone() });
                opened.for_each(|it| all.add(&Targets::one(it)));
                Value::opaque(self.memory.deep(cell), all)
            }
            _ => self.memory.borrow(spot, Hold::Mutable),
        }
    }

    fn clone_of(
        &mut self,
        frame: &mut Frame<'p>,
        id: OpId,
        mut spot: Spot,
    ) -> Option<(Value, Node)> {
        let mut value = self.memory.load(&spot);
        for _ in 0..4 {
            if matches!(&value.kind, Kind::Pointer(it) if it.hold != Hold::Counted) {
                self.memory.follow(&mut spot);
                value = self.memory.load(&spot);
            }
        }
        let via = frame.stamp(&mut self.memory, id, [value.via, Node::NONE]);
        let is_shared = matches!(&value.kind, Kind::Pointer(_) | Kind::Opaque(_));
        if self.has_marks {
            value.renew();
        }
        Some((Value { via, mark: if is_shared { Mark::None } else { Mark::Fresh }, ..value }, via))
    }

    /// With an `element`, that becomes the last.
    fn resize(&mut self, list: &Pointer, node: Node, length: u32, element: Option<Value>) {
        self.memory.update(list, |memory, value| {
            let last = Key(u64::from(length) - u64::from(element.is_some()));
            memory.put_part(value, last, element.unwrap_or_default());
            if let Kind::Parts(parts) = &mut value.kind {
                Rc::make_mut(parts).length = Some(length);
            }
            value.own = node;
        });
    }

    fn next(
        &mut self,
        frame: &mut Frame<'p>,
        id: OpId,
        cursor: &Spot,
        list: &Rc<Pointer>,
        position: u32,
        lends: bool,
    ) -> (Value, Node) {
        let (own, whole) = (self.memory.load(cursor), self.memory.fetch(list));
        let sources = [self.memory.log.join(own.via, own.own), self.memory.shallow(&whole)];
        let node = frame.stamp(&mut self.memory, id, sources);
        let kind = Kind::Cursor(list.clone(), position + 1, lends);
        self.memory.store(cursor, Value { own: node, kind, ..Value::default() });
        if matches!(&whole.kind, Kind::Parts(parts) if parts.length.is_some_and(|it| position >= it))
        {
            return (Value::plain(node), node);
        }
        let mut spot = Spot { at: (**list).clone(), by: node, ..cursor.clone() };
        self.memory.enter(&mut spot, Some(Key(position.into())));
        let item =
            if lends { self.memory.borrow(spot, list.hold) } else { self.memory.load(&spot) };
        (Value::wrapping(node, item), node)
    }
}

fn cursor(list: Pointer, lends: bool) -> Value {
    Value { kind: Kind::Cursor(Rc::new(list), 0, lends), ..Value::default() }
}
