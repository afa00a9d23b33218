//! What generated functions call. This file is compiled only in the crate that holds them.

use crate::dice::{Dice, Throw};
use std::cell::{Cell, RefCell};
use std::future::Future;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::task::{Context, Poll, Waker};

macro_rules! hidden {
    ($stays:expr, $jump:expr, $value:expr) => {
        if $stays { $value } else { $jump }
    };
}

pub struct World {
    dice: Cell<Dice>,
    /// Each temporary that was dropped, and the state of the dice at the time.
    drops: RefCell<Vec<(u32, Dice)>>,
}

pub struct Temporary<'w>(&'w World, u32);

impl World {
    pub fn at(&self, site: u32) -> Temporary<'_> {
        Temporary(self, site)
    }
}

impl Temporary<'_> {
    fn throw(&self, input: u32) -> Throw {
        let mut dice = self.0.dice.get();
        let throw = dice.throw(self.1, input);
        self.0.dice.set(dice);
        throw.unwrap_or_else(|| resume_unwind(Box::new(())))
    }

    pub fn note(&self, input: u32) {
        self.throw(input);
    }

    pub fn pick(&self, input: u32) -> u32 {
        self.throw(input).number
    }

    pub fn flip(&self, input: u32) -> bool {
        self.throw(input).flip
    }

    pub fn maybe(&self, input: u32) -> Option<u32> {
        self.throw(input).maybe()
    }

    pub fn pause(&self, input: u32) -> std::pin::Pin<Box<dyn Future<Output = Option<u32>>>> {
        let (value, mut paused) = (self.maybe(input), false);
        Box::pin(std::future::poll_fn(move |_| {
            if std::mem::replace(&mut paused, true) { Poll::Ready(value) } else { Poll::Pending }
        }))
    }
}

impl Drop for Temporary<'_> {
    fn drop(&mut self) {
        self.0.drops.borrow_mut().push((self.1, self.0.dice.get()));
    }
}

pub fn below(_site: u32, depth: u32, limit: u32) -> bool {
    depth < limit
}

pub fn sum(numbers: Vec<u32>) -> u32 {
    numbers.iter().sum()
}

pub fn or_zero(value: Option<u32>) -> u32 {
    value.unwrap_or(0)
}

pub fn twice(closure: impl Fn() -> Option<u32>) -> Option<u32> {
    let call = || catch_unwind(AssertUnwindSafe(&closure)).unwrap_or(None);
    call().xor(call())
}

/// Gives an async block its type, which `?` in it needs.
pub fn typed<F: Future<Output = Option<u32>>>(future: F) -> F {
    future
}

pub fn drive(pauses: u32, future: impl Future<Output = Option<u32>>) -> Option<u32> {
    let mut future = std::pin::pin!(future);
    for _ in 0..=pauses {
        if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return value;
        }
    }
    None
}

type Entry = fn(&World) -> Option<u32>;

/// `expected` holds the result, which is `None` after a panic, and the last state of the dice.
pub fn check(dice: Dice, plain: Entry, traced: Entry, expected: (Option<Option<u32>>, Dice)) {
    let [plain, traced] = [plain, traced].map(|entry| {
        let world = World { dice: Cell::new(dice), drops: RefCell::default() };
        let result = catch_unwind(AssertUnwindSafe(|| entry(&world))).ok();
        ((result, world.dice.get()), world.drops.take())
    });
    assert_eq!(plain.0, expected, "the interpreter is wrong");
    assert_eq!(traced.0, expected, "tracing changed the run");
    assert_eq!(traced.1, plain.1, "tracing changed when temporaries are dropped");
}
