//! Reads and writes of places. A write to a place that is known exactly ends what was there. Any
//! other only adds to what the whole around it depends on.

use super::log::{Log, Node};
use super::value::*;
use smallvec::SmallVec;
use std::rc::Rc;

#[derive(Default)]
pub struct Memory {
    pub log: Log,
    /// The named objects that have been written to since a watcher last emptied this. Each comes
    /// with the part that was surely overwritten, or with nothing if any of it may have been.
    pub disturbed: Vec<(u32, Option<Path>)>,
    is_overwriting: bool,
    searches: u64,
}

/// Where a place led.
#[derive(Clone)]
pub struct Spot {
    pub at: Pointer,
    /// The pointers and indexes that led there.
    pub by: Node,
    /// If not, the place is somewhere in the value there, or in what that points to.
    pub is_exact: bool,
    /// It was reached through a pointer.
    pub is_lent: bool,
}

/// All that a value depends on, and all that it may point to.
#[derive(Clone, Default)]
pub struct Blur {
    pub node: Node,
    pub targets: Targets,
}

impl Spot {
    pub fn of(home: Rc<Home>) -> Spot {
        Spot {
            at: Pointer::to(home, Hold::Mutable),
            by: Node::NONE,
            is_exact: true,
            is_lent: false,
        }
    }
}

impl Blur {
    pub fn value(self) -> Value {
        Value::opaque(self.node, self.targets)
    }
}

impl Memory {
    pub fn new(log: Log) -> Memory {
        Memory { log, ..Memory::default() }
    }

    /// The value at a pointer, with what the wholes around it pass down.
    pub fn fetch(&mut self, at: &Pointer) -> Value {
        let whole = at.home.value.borrow();
        let (mut value, mut via) = (&*whole, whole.via);
        for &key in &at.path {
            let part = if let Kind::Parts(parts) = &value.kind { parts.get(key) } else { None };
            let Some(part) = part else { return Value { via, ..self.unlisted(value) } };
            (value, via) = (part, self.log.join(via, part.via));
        }
        Value { via, ..value.clone() }
    }

    fn unlisted(&mut self, whole: &Value) -> Value {
        let mark = if whole.mark == Mark::Fresh { Mark::Fresh } else { Mark::None };
        match &whole.kind {
            Kind::Opaque(targets) => Value { mark, ..Value::opaque(whole.own, targets.clone()) },
            Kind::Parts(parts) if !parts.is_complete => {
                Value { mark, ..Value::opaque(whole.own, parts.rest.clone()) }
            }
            _ => self.blur(whole).value(),
        }
    }

    pub fn load(&mut self, spot: &Spot) -> Value {
        let value = self.fetch(&spot.at);
        let value = if spot.is_exact { value } else { self.blur(&value).value() };
        Value { via: self.log.join(value.via, spot.by), ..value }
    }

    /// Goes through the pointer at a spot, if one is there.
    pub fn follow(&mut self, spot: &mut Spot) -> Option<Hold> {
        let is_pointer =
            |value: &Value, is_listed| is_listed && matches!(value.kind, Kind::Pointer(_));
        let value = (spot.is_exact && look(&spot.at, is_pointer)).then(|| self.fetch(&spot.at))?;
        let Kind::Pointer(pointer) = &value.kind else { return None };
        let hold = if spot.at.hold == Hold::Mutable { pointer.hold } else { spot.at.hold };
        spot.by = self.log.join_all(&[spot.by, value.via, value.own]);
        (spot.at, spot.is_lent) = (Pointer { hold, ..(**pointer).clone() }, true);
        Some(pointer.hold)
    }

    /// Goes through every pointer, as `.` does. Returns whether there was a reference among them.
    pub fn follow_all(&mut self, spot: &mut Spot) -> bool {
        // Inexact steps can tie pointers into a ring.
        let holds = std::iter::from_fn(|| self.follow(spot)).take(16);
        holds.filter(|&hold| hold != Hold::Counted).count() > 0
    }

    /// Goes into a part. With no key, it is any part.
    pub fn enter(&mut self, spot: &mut Spot, key: Option<Key>) -> bool {
        let was_lent = self.follow_all(spot);
        let is_there = |value: &Value, is_listed, key| match &value.kind {
            Kind::Parts(parts) if parts.is_complete => is_listed && parts.get(key).is_some(),
            Kind::Parts(parts) => is_listed || !parts.rest.can_write(),
            Kind::Opaque(targets) => !targets.can_write(),
            _ => false,
        };
        match key.filter(|&key| {
            spot.is_exact && look(&spot.at, |value, is_listed| is_there(value, is_listed, key))
        }) {
            Some(key) => spot.at.path.push(key),
            None => spot.is_exact = false,
        }
        was_lent
    }

    pub fn borrow(&mut self, spot: Spot, hold: Hold) -> Value {
        let at = Pointer {
            hold: hold.min(if spot.at.hold == Hold::Counted { Hold::Shared } else { spot.at.hold }),
            ..spot.at
        };
        if spot.is_exact {
            return Value::pointer(spot.by, at);
        }
        let (value, mut targets) = (self.fetch(&at), Targets::one(at));
        let blur = self.blur(&value);
        targets.add(&if hold == Hold::Mutable { blur.targets } else { blur.targets.shared() });
        Value::opaque(self.log.join(blur.node, spot.by), targets)
    }

    /// What the variant or the length of a value depends on.
    pub fn shallow(&mut self, value: &Value) -> Node {
        match &value.kind {
            Kind::Parts(_) => self.log.join(value.via, value.own),
            _ => self.deep(value),
        }
    }

    /// What anything that can be read through a value depends on.
    #[inline]
    pub fn deep(&mut self, value: &Value) -> Node {
        if self.log.is_kept() { self.search(value, None) } else { Node::NONE }
    }

    pub fn blur(&mut self, value: &Value) -> Blur {
        let mut targets = Targets::default();
        Blur { node: self.search(value, Some(&mut targets)), targets }
    }

    pub fn add_blur(&mut self, blur: &mut Blur, value: &Value) {
        let node = self.search(value, Some(&mut blur.targets));
        blur.node = self.log.join(blur.node, node);
    }

    fn search(&mut self, value: &Value, mut targets: Option<&mut Targets>) -> Node {
        if value.is_plain() {
            return self.log.join(value.via, value.own);
        }
        self.searches += 1;
        let (mut nodes, mut open) = (SmallVec::<[Node; 8]>::new(), SmallVec::<[_; 4]>::new());
        let mut seen = SmallVec::<[Pointer; 4]>::new();
        open.push((self.summary(value), true));
        while let Some((summary, can_write)) = open.pop() {
            nodes.push(summary.node);
            nodes.extend(summary.loose.all().iter().map(|it| it.home.changed.get()));
            for found in [&summary.exact, &summary.loose] {
                targets.iter_mut().for_each(|all| {
                    all.add(&if can_write { found.clone() } else { found.shared() })
                });
            }
            for pointer in summary.exact.all() {
                let is_again = pointer.home.visited.replace(self.searches) == self.searches;
                if !is_again || !seen.iter().rev().any(|it| it.is_same(pointer)) {
                    seen.push(pointer.clone());
                    let pointee = self.fetch(pointer);
                    open.push((self.summary(&pointee), can_write && pointer.hold == Hold::Mutable));
                }
            }
        }
        self.log.join_all(&nodes)
    }

    fn summary(&mut self, value: &Value) -> Summary {
        let mut summary = match &value.kind {
            Kind::Opaque(targets) => Summary { loose: targets.clone(), ..Summary::default() },
            Kind::Pointer(to) | Kind::Cursor(to, ..) => {
                Summary { exact: Targets::one((**to).clone()), ..Summary::default() }
            }
            Kind::Parts(parts) => parts
                .summary
                .get_or_init(|| {
                    let mut all = parts.of_many.clone();
                    all.loose.add(&parts.rest);
                    self.sum_up(all, parts.few.iter().map(|it| &it.1))
                })
                .clone(),
            Kind::Made(made) => {
                let mut all = Summary {
                    loose: Targets::one(Pointer::to(made.outlet.clone(), Hold::Shared)),
                    ..Summary::default()
                };
                // What a closure reads shows in its own operations, if they are followed.
                made.captures.iter().filter(|it| it.2 == Hold::Mutable).for_each(|it| {
                    all.loose.add(&Targets::one(Pointer::to(it.1.clone(), Hold::Shared)))
                });
                self.sum_up(all, made.arguments.iter())
            }
        };
        summary.node = self.log.join_all(&[summary.node, value.via, value.own]);
        summary
    }

    fn sum_up<'v>(&mut self, mut all: Summary, values: impl Iterator<Item = &'v Value>) -> Summary {
        let mut nodes = SmallVec::<[Node; 8]>::from_slice(&[all.node]);
        for value in values {
            let Summary { node, exact, loose } = self.summary(value);
            nodes.push(node);
            all.exact.add(&exact);
            all.loose.add(&loose);
        }
        Summary { node: self.log.join_all(&nodes), ..all }
    }

    /// Changes the value at a pointer in place.
    pub fn update<T>(
        &mut self,
        at: &Pointer,
        change: impl FnOnce(&mut Memory, &mut Value) -> T,
    ) -> T {
        at.home.updates.set(at.home.updates.get() + 1);
        let mut whole = at.home.value.take();
        let result = self.update_within(&mut whole, &at.path, change);
        at.home.value.replace(whole);
        result
    }

    fn update_within<T>(
        &mut self,
        whole: &mut Value,
        path: &[Key],
        change: impl FnOnce(&mut Memory, &mut Value) -> T,
    ) -> T {
        let Some((&key, further)) = path.split_first() else { return change(self, whole) };
        if let (Mark::Named(name), true) = (whole.mark, self.is_overwriting) {
            self.disturbed.push((name, Some(path.into())));
        }
        if !matches!(whole.kind, Kind::Parts(_)) {
            let Value { own, kind: Kind::Opaque(rest), .. } = self.unlisted(whole) else {
                unreachable!("what is unlisted is opaque")
            };
            (whole.own, whole.kind) =
                (own, Kind::Parts(Rc::new(Parts { rest, ..Parts::default() })));
        }
        let Kind::Parts(parts) = &mut whole.kind else { unreachable!("it has been given parts") };
        let parts = Rc::make_mut(parts);
        // What came to the whole must not stick to a part that is written later.
        if whole.via.is_some() && !parts.has_many() {
            let via = std::mem::take(&mut whole.via);
            whole.own = self.log.join(whole.own, via);
            parts.few.iter_mut().for_each(|part| part.1.via = self.log.join(part.1.via, via));
        }
        let mark = if whole.mark == Mark::Fresh { Mark::Fresh } else { Mark::None };
        let unlisted = Value { mark, ..Value::opaque(whole.own, parts.rest.clone()) };
        let of_many = std::mem::take(&mut parts.of_many);
        let (part, is_among_many) = parts.entry(key, || unlisted);
        let result = self.update_within(part, further, change);
        parts.of_many =
            if is_among_many { self.sum_up(of_many, std::iter::once(&*part)) } else { of_many };
        result
    }

    /// Sets one part of a value that is in no place yet, or that is being updated.
    pub fn put_part(&mut self, whole: &mut Value, key: Key, part: Value) {
        self.update_within(whole, &[key], |_, old| *old = part);
    }

    /// `value` must already depend on the spot's pointers and indexes.
    pub fn store(&mut self, spot: &Spot, value: Value) {
        if spot.is_exact {
            self.is_overwriting = true;
            self.update(&spot.at, |_, old| *old = value);
            return self.is_overwriting = false;
        }
        let blur = self.blur(&value);
        self.smear(&spot.at, &blur, Hold::Mutable);
    }

    /// Any part of the value at a pointer may now come from `blur`. So may what it points to, if it
    /// holds that at least so firmly.
    pub fn smear(&mut self, at: &Pointer, blur: &Blur, through: Hold) {
        let inner = self.smear_one(at, blur);
        if through != Hold::Mutable {
            at.home.changed.set(self.log.join(at.home.changed.get(), blur.node));
        }
        for target in inner.all().iter().filter(|it| it.hold >= through) {
            target.home.changed.set(self.log.join(target.home.changed.get(), blur.node));
            match target.hold {
                Hold::Mutable => drop(self.smear_one(target, blur)),
                _ => self.tinge(target, blur.node),
            }
        }
    }

    fn smear_one(&mut self, at: &Pointer, blur: &Blur) -> Targets {
        let value = self.fetch(at);
        let Blur { node, targets: inner } = self.blur(&value);
        if let Mark::Named(name) = value.mark {
            self.disturbed.push((name, None));
        }
        let (own, mut targets) = (self.log.join(node, blur.node), inner.clone());
        targets.add(&blur.targets.shared());
        let mark = if value.mark == Mark::Fresh { Mark::None } else { value.mark };
        self.update(at, |_, old| *old = Value { mark, ..Value::opaque(own, targets) });
        inner
    }

    /// All of the value at a pointer depends on `node` too, and is otherwise as it was.
    pub fn tinge(&mut self, at: &Pointer, node: Node) {
        if node.is_some() {
            self.update(at, |this, value| value.via = this.log.join(value.via, node));
        }
    }

    /// Names the object at a pointer. This is no write.
    pub fn mark(&mut self, at: &Pointer, mark: Mark) {
        self.update(at, |_, value| value.mark = mark);
    }
}

/// Looks at the value at a pointer, or if that is not listed, at the whole that it is in.
#[inline]
fn look<T>(at: &Pointer, see: impl FnOnce(&Value, bool) -> T) -> T {
    let whole = at.home.value.borrow();
    let found = at.path.iter().try_fold(&*whole, |value, &key| match &value.kind {
        Kind::Parts(parts) => parts.get(key).ok_or(value),
        _ => Err(value),
    });
    see(found.unwrap_or_else(|whole| whole), found.is_ok())
}
