//! What the programs about variables call. This file is compiled only in the crate that holds them.

use crate::dice::{Dice, Throw};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

pub struct World(Cell<Dice>);

#[derive(Clone, Copy)]
pub struct Point {
    pub x: u32,
    pub t: (u32, u32),
}

impl World {
    fn throw(&self, site: u32, input: u32) -> Throw {
        let mut dice = self.0.get();
        let throw = dice.throw(site, input);
        self.0.set(dice);
        throw.unwrap_or_else(|| resume_unwind(Box::new(())))
    }

    pub fn pick(&self, site: u32, input: u32) -> u32 {
        self.throw(site, input).number
    }

    pub fn flip(&self, site: u32, input: u32) -> bool {
        self.throw(site, input).flip
    }

    pub fn maybe(&self, site: u32, input: u32) -> Option<u32> {
        self.throw(site, input).maybe()
    }

    pub fn perhaps(&self, site: u32, closure: impl FnOnce(u32) -> u32) -> u32 {
        self.maybe(site, 0).map_or(0, closure)
    }
}

impl Point {
    pub fn mixed(&self) -> u32 {
        self.x ^ self.t.0 ^ self.t.1
    }

    pub fn shift(&mut self, by: u32) {
        self.x ^= by;
    }
}

pub fn mix(numbers: &[u32]) -> u32 {
    numbers.iter().fold(0, |all, it| all ^ it)
}

pub fn read(text: String) -> u32 {
    text.parse().unwrap()
}

pub fn bump(number: &mut u32) -> u32 {
    *number += 1;
    *number
}

type Function =
    fn(&World, u32, u32, u32, &mut u32, Point, &mut Point, [u32; 2], Vec<u32>) -> Option<u32>;

/// `expected` holds the result, which is `None` after a panic, and the last state of the dice.
pub fn check(dice: Dice, function: Function, expected: (Option<Option<u32>>, Dice)) {
    let (world, p, s) =
        (World(Cell::new(dice)), Point { x: 0, t: (1, 2) }, &mut Point { x: 3, t: (0, 1) });
    let call = || function(&world, 0, 1, 2, &mut 3, p, s, [2, 3], vec![0, 1]);
    let result = catch_unwind(AssertUnwindSafe(call)).ok();
    assert_eq!((result, world.0.get()), expected, "the interpreter is wrong");
}
