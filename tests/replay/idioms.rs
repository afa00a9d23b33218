//! Each line that ends in `in` must be in the slice of the test's assertions, and each that ends in
//! `out` must not.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

fn adaptors() -> u32 {
    let scale = 3; // in
    let unused = 4; // out
    let values = vec![1, 2, 3]; // in
    let scaled = values.iter().map(|it| {
        let _ignored = it + unused; // out
        it * scale // in
    });
    scaled.sum() // in
}

fn through_an_iterator() -> u32 {
    let mut values = [1, 2];
    let mut other = [1, 2]; // out
    for value in values.iter_mut() {
        *value += 1; // in
    }
    other.iter_mut().for_each(|it| *it = 0); // out
    values.chunks_mut(1).for_each(|it| {
        it[0] *= 2; // in
    });
    values[0]
}

fn lists() -> u32 {
    let mut list = Vec::new();
    let first = 1; // out
    let second = 2; // in
    list.push(first);
    list.push(second); // in
    list.pop().unwrap() // in
}

fn maps() -> u32 {
    let (mut counts, mut other) = (HashMap::new(), HashMap::new());
    *counts.entry("a").or_insert(0) += 1; // in
    other.insert("a", 1); // out
    counts["a"]
}

struct Counter {
    seen: Cell<u32>,
    log: RefCell<Vec<u32>>,
    spare: Cell<u32>,
}

impl Counter {
    fn note(&self, value: u32) {
        self.seen.set(self.seen.get() + 1); // in
        self.log.borrow_mut().push(value); // in
        self.spare.set(value); // out
    }
}

fn cells() -> u32 {
    let counter = Rc::new(Counter { seen: Cell::new(0), log: RefCell::default(), spare: Cell::new(0) });
    let alias = Rc::clone(&counter);
    alias.note(5); // in
    let logged = counter.log.borrow()[0];
    counter.seen.get() + logged
}

fn cells_in_a_map() -> u32 {
    let mut map = HashMap::new();
    map.insert(1, RefCell::new(0));
    for cell in map.values() {
        *cell.borrow_mut() = 9; // in
    }
    map[&1].take()
}

struct Money(u32, u32);

impl std::ops::Add for Money {
    type Output = Money;
    fn add(self, other: Money) -> Money {
        let whole = self.0 + other.0; // in
        let cents = self.1 + other.1; // out
        Money(whole, cents)
    }
}

struct Label(u32);

impl std::fmt::Display for Label {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let shown = self.0 + 1; // in
        write!(f, "{shown}") // in
    }
}

impl std::ops::AddAssign<u32> for Label {
    fn add_assign(&mut self, more: u32) {
        self.0 += more; // in
    }
}

fn operators() -> u32 {
    let mut label = Label(1); // in
    label += 2;
    (Money(1, 2) + Money(3, 4)).0 + label.to_string().len() as u32
}

struct Countdown(u32);

impl Iterator for Countdown {
    type Item = u32;
    fn next(&mut self) -> Option<u32> {
        self.0 = self.0.checked_sub(1)?; // in
        Some(self.0) // in
    }
}

fn own_iterator() -> u32 {
    let start = 3; // in
    Countdown(start).filter(|it| it % 2 == 0).count() as u32
}

trait Shape {
    fn sides(&self) -> u32;
}

impl Shape for Money {
    fn sides(&self) -> u32 {
        2 // out
    }
}

impl Shape for Label {
    fn sides(&self) -> u32 {
        4 // in
    }
}

fn dispatch() -> u32 {
    let is_round = false; // in
    let shape: Box<dyn Shape> = if is_round { Box::new(Money(0, 0)) } else { Box::new(Label(0)) };
    shape.sides()
}

struct Guard<'a>(&'a mut u32);

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        *self.0 = 6; // in
    }
}

fn destructor() -> u32 {
    let mut state = 1;
    {
        let _guard = Guard(&mut state);
    }
    state
}

static TOTAL: AtomicU32 = AtomicU32::new(0);
static OTHER: AtomicU32 = AtomicU32::new(0);

fn count() {
    TOTAL.fetch_add(1, SeqCst); // in
    OTHER.fetch_add(1, SeqCst); // out
}

fn statics() -> u32 {
    count();
    TOTAL.load(SeqCst)
}

fn threads() -> u32 {
    let input = 2; // in
    let worker = std::thread::spawn(move || {
        let _idle = input + 1; // out
        input * 2 // in
    });
    let shared = std::sync::Mutex::new(0);
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            *shared.lock().unwrap() = 3; // in
            sender.send(1).unwrap(); // in
        });
    });
    // This thread runs before the closure that spawns it has passed a probe.
    let early = std::sync::Mutex::new(0);
    std::thread::scope(|scope| {
        scope
            .spawn(|| {
                *early.lock().unwrap() = 4; // in
            })
            .join()
            .unwrap()
    });
    let written = *shared.lock().unwrap() + *early.lock().unwrap();
    worker.join().unwrap() + written + receiver.recv().unwrap()
}

async fn double(value: u32, spare: u32) -> u32 {
    let _spare = spare + 1; // out
    value * 2 // in
}

fn futures() -> u32 {
    let value = 2; // in
    let future = async {
        let spare = 3; // out
        double(value, spare).await // in
    };
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    match std::pin::pin!(future).poll(&mut context) {
        std::task::Poll::Ready(value) => value,
        std::task::Poll::Pending => 0,
    }
}

macro_rules! or_return {
    ($value:expr) => {
        match $value {
            Some(it) => it,
            None => return 9,
        }
    };
}

fn hidden_return() -> u32 {
    let nothing: Option<u32> = None; // in
    let value = or_return!(nothing); // in
    value + 1 // out
}

fn swaps() -> u32 {
    let mut left = 1; // out
    let mut right = 2; // in
    std::mem::swap(&mut left, &mut right); // in
    left
}

fn recursion(depth: u32, unused: u32) -> u32 {
    let next = unused + 1; // out
    if depth == 0 { 1 } else { 2 * recursion(depth - 1, next) } // in
}

fn text() -> u32 {
    use std::fmt::Write;
    let (mut text, mut other) = (String::new(), String::new());
    let name = "x"; // in
    write!(text, "{name}").unwrap(); // in
    other.push_str(name); // out
    text.len() as u32
}

struct Noisy(u32);

impl Drop for Noisy {
    fn drop(&mut self) {
        self.0 = 0; // out
    }
}

fn dropped_beside() -> u32 {
    let input = 2;
    { Some(Noisy(1)).is_some() }.then_some(input).unwrap_or(0)
}

fn raw_memory() -> u32 {
    let layout = std::alloc::Layout::new::<[u32; 2]>();
    // SAFETY: the block has room for two, and the one that is read has been written.
    unsafe {
        let start = std::alloc::alloc(layout).cast::<u32>();
        let second = start.add(1);
        std::ptr::write(second, 8); // in
        let value = *start.add(1);
        std::alloc::dealloc(start.cast(), layout);
        value
    }
}

struct Careless;

impl std::fmt::Display for Careless {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let _ = f.write_str("seen"); // in
        let _unseen = 1; // out
        Ok(())
    }
}

fn shrunk() -> u32 {
    let first = 1; // out
    let mut list = vec![2];
    list.push(first);
    list.shrink_to_fit(); // out
    list[0]
}

fn ends() -> u32 {
    let middle = 2; // out
    let mut list = vec![1, middle, 3]; // in
    *list.last_mut().unwrap() += 1; // in
    let at = 7; // in
    list.first().unwrap() + list[2] + u32::from(list.get(at).is_some())
}

fn room() -> bool {
    let start = 2; // in
    let more = 9; // in
    let mut list = Vec::<u8>::with_capacity(start);
    list.reserve(more); // in
    list.shrink_to_fit(); // in
    list.capacity() < 9
}

fn never_looked_at() -> u32 {
    5 // out
}

#[cfg(test)]
macro_rules! helper {
    ($expected:expr) => {
        fn helper() {
            let _ignored = $expected;
        }
    };
}

#[cfg(test)]
helper!(never_looked_at());

#[test]
fn all() {
    helper();
    assert_eq!(dropped_beside(), 2);
    assert_eq!(raw_memory(), 8);
    assert_eq!(shrunk(), 2);
    assert_eq!(ends(), 5);
    assert!(room());
    assert_eq!(Careless.to_string(), "seen");
    assert_eq!(adaptors(), 18);
    assert_eq!(through_an_iterator(), 4);
    assert_eq!(lists(), 2);
    assert_eq!(maps(), 1);
    assert_eq!(cells(), 6);
    assert_eq!(cells_in_a_map(), 9);
    assert_eq!(operators(), 5);
    assert_eq!(own_iterator(), 2);
    assert_eq!(dispatch(), 4);
    assert_eq!(destructor(), 6);
    assert_eq!(statics(), 1);
    assert_eq!(threads(), 12);
    assert_eq!(futures(), 4);
    assert_eq!(hidden_return(), 9);
    assert_eq!(swaps(), 2);
    assert_eq!(recursion(2, 0), 4);
    assert_eq!(text(), 1);
}
