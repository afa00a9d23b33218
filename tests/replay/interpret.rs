//! Runs a generated program, and keeps with each value the lines that it came from.

use super::generate::*;
use std::collections::{BTreeSet, HashMap};

pub type Lines = BTreeSet<usize>;

#[derive(Clone, Default)]
pub struct Tagged(pub u32, pub Lines);

/// An address in the store, with the lines that chose it.
type Address = (usize, Lines);

/// What to get wrong on one line: its value, or the index that it writes at.
#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    Value(usize),
    Index(usize),
}

pub struct Interpreter<'a> {
    lines: &'a [Line],
    /// For each line, the choices that it is control dependent on.
    deciders: &'a HashMap<usize, Vec<usize>>,
    fault: Option<Fault>,
    store: Vec<Tagged>,
    pub ran: Lines,
}

struct Frame {
    base: usize,
    lent: Address,
    borrowed: Address,
}

/// By the definition: one side of the choice cannot avoid the line, and the choice itself can.
pub fn deciders(lines: &[Line]) -> HashMap<usize, Vec<usize>> {
    let reached = |start: usize, without: usize| {
        let (mut seen, mut open) = (Lines::new(), vec![start]);
        while let Some(at) = open.pop() {
            if at != without && seen.insert(at) {
                open.extend(&lines[at].next);
            }
        }
        seen
    };
    let can_avoid = |start: usize, line: usize| {
        reached(start, line).iter().any(|&it| lines[it].next.is_empty())
    };
    let mut all = HashMap::<usize, Vec<usize>>::new();
    for (choice, Line { next, .. }) in lines.iter().enumerate().filter(|it| it.1.next.len() > 1) {
        for line in reached(choice, usize::MAX) {
            let avoided: Vec<bool> = next.iter().map(|&side| can_avoid(side, line)).collect();
            if avoided.contains(&true) && avoided.contains(&false) {
                all.entry(line).or_default().push(choice);
            }
        }
    }
    all
}

impl<'a> Interpreter<'a> {
    pub fn run(
        lines: &'a [Line],
        deciders: &'a HashMap<usize, Vec<usize>>,
        entry: usize,
        input: u32,
        fault: Option<Fault>,
    ) -> (Tagged, Lines) {
        let mut this = Interpreter {
            lines,
            deciders,
            fault,
            store: vec![Tagged(1, Lines::new())],
            ran: Lines::new(),
        };
        (this.call(entry, Tagged(input, Lines::new()), (0, Lines::new()), Lines::new()), this.ran)
    }

    fn call(&mut self, entry: usize, input: Tagged, lent: Address, called_by: Lines) -> Tagged {
        let mut frame = Frame { base: self.store.len(), lent, borrowed: Address::default() };
        self.store.resize(frame.base + SLOTS, Tagged::default());
        self.store[frame.base + INPUT] = input;
        let (mut choices, mut closures) = (HashMap::<usize, (usize, Lines)>::new(), HashMap::new());
        let (mut at, mut previous, mut counters) =
            (entry, entry, HashMap::<usize, (u32, Tagged)>::new());
        for time in 0.. {
            self.ran.insert(at);
            let latest =
                self.deciders.get(&at).into_iter().flatten().filter_map(|it| choices.get(it)).max();
            let mut own = latest.map_or(&called_by, |it| &it.1).clone();
            own.insert(at);
            let wrong = u32::from(self.fault == Some(Fault::Value(at)));
            let value = |this: &Self, expr: &Expr| {
                let Tagged(number, lines) = this.value(&frame, expr);
                Tagged(number + wrong, &lines | &own)
            };
            let mut side = 0;
            match &self.lines[at].action {
                Action::Set(place, expr) => self.write(&frame, at, place, value(self, expr)),
                Action::Add(place, expr) => {
                    let (old, new) =
                        (self.store[self.target(&frame, at, place).0].clone(), value(self, expr));
                    self.write(&frame, at, place, Tagged(old.0 + new.0, &old.1 | &new.1));
                }
                Action::SetAll(first, parts) => {
                    let parts: Vec<Tagged> = parts.iter().map(|it| value(self, it)).collect();
                    self.store[frame.base + first..][..parts.len()].clone_from_slice(&parts);
                }
                Action::Borrow(place) => {
                    let (address, lines) = self.target(&frame, at, place);
                    frame.borrowed = (address, &lines | &own);
                }
                Action::MakeClosure => drop(closures.insert(at, own)),
                Action::CallClosure(place, argument, body, made) => {
                    self.store[frame.base + ARGUMENT] = value(self, argument);
                    let Tagged(number, lines) = self.value(&frame, body);
                    let wrong = u32::from(self.fault == Some(Fault::Value(*made)));
                    self.write(&frame, at, place, Tagged(number + wrong, &lines | &closures[made]));
                }
                Action::Call { to, entry, input, lent } => {
                    let result = self.call(
                        *entry,
                        value(self, input),
                        self.target(&frame, at, lent),
                        own.clone(),
                    );
                    self.write(&frame, at, to, result);
                }
                Action::Return(expr) => return value(self, expr),
                Action::Nothing => {}
                choice => {
                    let (taken, lines) = match choice {
                        Action::If(tests, is_and) => self.decide(&frame, tests, *is_and),
                        Action::Match(expr) => {
                            let Tagged(number, lines) = self.value(&frame, expr);
                            (number % 3, lines)
                        }
                        Action::IfSome(slot) => {
                            let [variant, payload] =
                                [OPTION, OPTION + 1].map(|it| self.store[frame.base + it].clone());
                            self.store[frame.base + slot] =
                                Tagged(payload.0, &(&payload.1 | &variant.1) | &own);
                            (1 - variant.0 % 2, variant.1)
                        }
                        Action::For(slot, limit) => {
                            if previous < at {
                                counters.insert(at, (0, value(self, limit)));
                            }
                            let (count, limit) = counters.get_mut(&at).unwrap();
                            limit.1.extend(&own);
                            self.store[frame.base + slot] = Tagged(*count, limit.1.clone());
                            *count += 1;
                            // Its fault is in its limit, so this undoes the one below.
                            (u32::from(*count > limit.0 % 4) + wrong, limit.1.clone())
                        }
                        _ => unreachable!(),
                    };
                    side = (taken + wrong) as usize % self.lines[at].next.len();
                    choices.insert(at, (time, &lines | &own));
                }
            }
            (previous, at) = (at, self.lines[at].next[side]);
        }
        unreachable!()
    }

    fn decide(&self, frame: &Frame, tests: &[[Expr; 2]], is_and: bool) -> (u32, Lines) {
        let mut lines = Lines::new();
        let settles = tests.iter().any(|operands| {
            let [left, right] = operands.each_ref().map(|it| self.value(frame, it));
            lines.extend(left.1.iter().chain(&right.1));
            (left.0 < right.0) != is_and
        });
        (u32::from(settles == is_and), lines)
    }

    fn address(&self, frame: &Frame, place: &Place, shift: u32) -> Address {
        match *place {
            Place::Slot(slot) => (frame.base + slot, Lines::new()),
            Place::Element(first, index) => {
                let Tagged(number, lines) = &self.store[frame.base + index];
                (frame.base + first + (number + shift) as usize % 3, lines.clone())
            }
            Place::Lent => frame.lent.clone(),
            Place::Borrowed => frame.borrowed.clone(),
        }
    }

    fn target(&self, frame: &Frame, at: usize, place: &Place) -> Address {
        self.address(frame, place, u32::from(self.fault == Some(Fault::Index(at))))
    }

    fn write(&mut self, frame: &Frame, at: usize, place: &Place, value: Tagged) {
        let (address, lines) = self.target(frame, at, place);
        self.store[address] = Tagged(value.0, &value.1 | &lines);
    }

    fn value(&self, frame: &Frame, expr: &Expr) -> Tagged {
        match expr {
            Expr::Number(number) => Tagged(*number, Lines::new()),
            Expr::Read(place) => {
                let (address, lines) = self.address(frame, place, 0);
                Tagged(self.store[address].0, &self.store[address].1 | &lines)
            }
            Expr::Sum(left, right) => {
                let [left, right] = [left, right].map(|it| self.value(frame, it));
                Tagged((left.0 + right.0) % MODULUS, &left.1 | &right.1)
            }
        }
    }
}
