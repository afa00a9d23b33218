//! Runs a function, and notes the tags on each value that it reads.

use super::memory::Memory;
use super::tree::*;
use crate::generated::dice::{Dice, Throw};

/// A run that takes more statements than this is given up.
const MOST_STATEMENTS: u32 = 400;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pair {
    pub is_in_closure: bool,
    pub name: String,
    pub def_line: usize,
    pub use_line: usize,
    pub outcome: Option<String>,
}

pub struct Account {
    /// Nothing after a panic.
    pub result: Option<Option<u32>>,
    pub dice: Dice,
    pub pairs: Vec<Pair>,
    /// Those of a statement that a call inside it cut short. No probe tells how far it got.
    pub doubtful: Vec<Pair>,
}

enum Stop {
    Break(usize),
    Continue(usize),
    Return(Option<u32>),
    Panic,
    CallPanicked,
    TooLong,
}

type Step<T> = Result<T, Stop>;

struct Machine {
    memory: Memory,
    dice: Dice,
    line: usize,
    is_in_closure: bool,
    pairs: Vec<Pair>,
    /// How many of those came before the latest statement.
    settled: usize,
    /// The uses in the predicate that is being evaluated, if one is.
    deciding: Option<Vec<Pair>>,
    statements: u32,
}

pub fn run(function: &Function, dice: Dice) -> Option<Account> {
    let (memory, line, is_in_closure, pairs, settled, deciding, statements) = Default::default();
    let mut machine =
        Machine { memory, dice, line, is_in_closure, pairs, settled, deciding, statements };
    let mut numbers = (0..4).cycle();
    for name in ["a", "b", "c", "n", "p", "s", "r", "v"] {
        machine.memory.declare(name, function.line, &mut numbers);
    }
    let (result, sure) = match machine.block(&function.body) {
        Err(Stop::Return(value)) => (Some(value), machine.pairs.len()),
        Err(Stop::Panic) => (None, machine.pairs.len()),
        Err(Stop::CallPanicked) => (None, machine.settled),
        _ => return None,
    };
    let doubtful = machine.pairs.split_off(sure);
    Some(Account { result, dice: machine.dice, pairs: machine.pairs, doubtful })
}

fn variable(name: &str) -> Place {
    Place(name.to_owned())
}

impl Machine {
    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.memory.variables.len();
        let result = inside(self);
        self.memory.variables.truncate(known);
        result
    }

    fn block(&mut self, block: &Block) -> Step<()> {
        self.scoped(|this| block.iter().try_for_each(|it| this.statement(it.0, &it.1)))
    }

    fn statement(&mut self, line: usize, statement: &Statement) -> Step<()> {
        (self.line, self.settled, self.statements) = (line, self.pairs.len(), self.statements + 1);
        if self.statements > MOST_STATEMENTS {
            return Err(Stop::TooLong);
        }
        match statement {
            Statement::Let(names, values) => {
                let numbers = &mut self.all(values)?.into_iter();
                names.iter().for_each(|name| self.memory.declare(name, line, numbers));
            }
            Statement::Assign(places, values) => {
                let numbers = &mut self.all(values)?.into_iter();
                places.iter().for_each(|place| self.memory.assign(place, line, numbers));
            }
            Statement::Update(place, value) => {
                let new = self.number(value)? ^ self.read(place)[0];
                self.memory.assign(place, line, &mut [new].into_iter());
            }
            Statement::SetElement { index, value } => {
                let (value, index) = (self.number(value)?, self.number(index)?);
                self.memory.numbers(&variable("r"))[index as usize % 2] = value;
                self.memory.tag(&variable("r"), line);
            }
            Statement::Push(value) => {
                let value = self.number(value)?;
                self.lend(&variable("v")).push(value);
            }
            Statement::Shift(point, value) => {
                let value = self.number(value)?;
                self.lend(point)[0] ^= value;
            }
            Statement::Do(value) => drop(self.number(value)?),
            Statement::Block(block) => self.block(block)?,
            Statement::If(test, then, otherwise) => {
                if !self.guarded(test, then)? {
                    self.block(otherwise)?;
                }
            }
            Statement::LetElse(condition, otherwise) => {
                if self.condition(condition, ["is true", "is false"])?.is_none() {
                    self.block(otherwise)?;
                }
            }
            Statement::Match(values, arms) => self.case(values, arms)?,
            Statement::Loop(head, body) => self.repeat(line, head, body)?,
            Statement::Break(to) => return Err(Stop::Break(*to)),
            Statement::Continue(to) => return Err(Stop::Continue(*to)),
            Statement::Return(value) => return Err(Stop::Return(Some(self.number(value)?))),
            Statement::Panic(place) => {
                self.read(place);
                return Err(Stop::Panic);
            }
        }
        Ok(())
    }

    /// Runs the block if the test holds, and returns whether it did.
    fn guarded(&mut self, test: &Test, block: &Block) -> Step<bool> {
        self.scoped(|this| Ok(this.test(test)? && this.block(block).map(|()| true)?))
    }

    fn repeat(&mut self, line: usize, head: &Head, body: &Block) -> Step<()> {
        let (end, uses) = match head {
            Head::For(_, end) => self.predicate(|this| this.number(&end.code))?,
            _ => Default::default(),
        };
        for lap in 0.. {
            self.line = line;
            let goes_on = match head {
                _ if lap > MOST_STATEMENTS => Err(Stop::TooLong),
                Head::Loop => self.block(body).map(|()| true),
                Head::While(test) => self.guarded(test, body),
                Head::For(name, written) => self.scoped(|this| {
                    let way = if lap < end { "has an item" } else { "is done" };
                    this.decide(&uses, format!("{} {way}", written.text));
                    this.memory.declare(name, line, &mut [lap].into_iter());
                    Ok(lap < end && this.block(body).map(|()| true)?)
                }),
            };
            match goes_on {
                Err(Stop::Continue(to)) if to == line => {}
                Err(Stop::Break(to)) if to == line => break,
                Ok(false) => break,
                other => drop(other?),
            }
        }
        Ok(())
    }

    fn case(&mut self, values: &[Expr], arms: &[Arm]) -> Step<()> {
        let (numbers, uses) = self.predicate(|this| this.all(values))?;
        for arm in arms {
            for &(side, _) in arm.pattern.code.iter().filter(|it| numbers[it.0] < it.1) {
                self.decide(&uses, format!("{} =>", arm.pattern.text));
                self.line = arm.line;
                let is_taken = self.scoped(|this| {
                    this.memory.declare(arm.name, arm.line, &mut [numbers[side]].into_iter());
                    match &arm.guard {
                        Some(guard) => this.guarded(guard, &arm.body),
                        None => this.block(&arm.body).map(|()| true),
                    }
                });
                if is_taken? {
                    return Ok(());
                }
            }
        }
        unreachable!("the last arm takes all")
    }

    fn test(&mut self, test: &Test) -> Step<bool> {
        for condition in &test.conditions {
            if self.condition(condition, ["is true", "is false"])?.is_some() == test.is_any {
                return Ok(test.is_any);
            }
        }
        Ok(!test.is_any)
    }

    fn condition(&mut self, written: &Written<Condition>, ways: [&str; 2]) -> Step<Option<u32>> {
        let Condition { site, input, binds } = &written.code;
        let (input, uses) = self.predicate(|this| this.number(input))?;
        let value = self.throw(*site, input)?.maybe();
        self.decide(&uses, format!("{} {}", written.text, ways[usize::from(value.is_none())]));
        if let (Some(name), Some(_)) = (binds, value) {
            self.memory.declare(name, self.line, &mut value.into_iter());
        }
        Ok(value)
    }

    fn predicate<T>(&mut self, inside: impl FnOnce(&mut Self) -> Step<T>) -> Step<(T, Vec<Pair>)> {
        let outer = self.deciding.replace(Vec::new());
        let result = inside(self);
        let uses = std::mem::replace(&mut self.deciding, outer).unwrap();
        Ok((result?, uses))
    }

    fn decide(&mut self, uses: &[Pair], outcome: String) {
        let with = |it: &Pair| Pair { outcome: Some(outcome.clone()), ..it.clone() };
        self.pairs.extend(uses.iter().map(with));
    }

    fn throw(&mut self, site: u32, input: u32) -> Step<Throw> {
        self.dice.throw(site, input).ok_or(Stop::CallPanicked)
    }

    fn read(&mut self, place: &Place) -> Vec<u32> {
        let (mut numbers, is_in_closure, use_line) = (Vec::new(), self.is_in_closure, self.line);
        for part in self.memory.parts(place) {
            numbers.extend(&part.numbers);
            let pairs = part.tags.iter().map(|(def_line, defined)| {
                let name = if defined.len() > place.name().len() { defined } else { place.name() };
                let (name, def_line) = (name.to_owned(), *def_line);
                Pair { is_in_closure, name, def_line, use_line, outcome: None }
            });
            self.deciding.as_mut().unwrap_or(&mut self.pairs).extend(pairs);
        }
        numbers
    }

    /// Takes `&mut` of a place, which reads it and may change it.
    fn lend(&mut self, place: &Place) -> &mut Vec<u32> {
        self.read(place);
        self.memory.tag(place, self.line);
        self.memory.numbers(place)
    }

    fn all(&mut self, values: &[Expr]) -> Step<Vec<u32>> {
        let each = values.iter().map(|value| match value {
            Expr::Read(place) => Ok(self.read(place)),
            _ => self.number(value).map(|it| vec![it]),
        });
        Ok(each.collect::<Step<Vec<_>>>()?.concat())
    }

    fn number(&mut self, expr: &Expr) -> Step<u32> {
        Ok(match expr {
            Expr::Constant(number) => *number,
            Expr::Read(place) => self.read(place)[0],
            Expr::Mix(parts) => self.all(parts)?.into_iter().fold(0, |all, it| all ^ it),
            Expr::Element(index) => {
                let index = self.number(index)?;
                self.read(&variable("r"))[index as usize % 2]
            }
            Expr::Pop => self.lend(&variable("v")).pop().unwrap_or(0),
            Expr::Bump(place) => {
                let number = &mut self.lend(place)[0];
                *number += 1;
                *number
            }
            Expr::Pick(site, input) => {
                let input = self.number(input)?;
                self.throw(*site, input)?.number
            }
            Expr::If(test, sides) => {
                let side = usize::from(!self.test(test)?);
                self.number(&sides[side])?
            }
            Expr::Try(it) => {
                self.condition(it, ["succeeds", "fails"])?.ok_or(Stop::Return(None))?
            }
            Expr::Closure(closure) => self.closure(closure)?,
        })
    }

    /// The function around it uses what it captures. Inside, the capture is the definition.
    fn closure(&mut self, Closure { site, parameter, names, body }: &Closure) -> Step<u32> {
        let captured = || names.iter().filter(|it| it.0.variable() != *parameter);
        captured().for_each(|it| drop(self.read(&it.0)));
        captured().filter(|it| it.1).for_each(|it| self.memory.tag(&it.0, self.line));
        let Some(argument) = self.throw(*site, 0)?.maybe() else { return Ok(0) };

        let (outer, deciding) = (self.memory.clone(), self.deciding.take());
        for parts in &mut self.memory.variables {
            let tag = (self.line, parts[0].name.clone());
            parts.iter_mut().for_each(|it| it.tags = vec![tag.clone()]);
        }
        self.is_in_closure = true;
        let result = self.scoped(|this| {
            this.memory.declare(parameter, this.line, &mut [argument].into_iter());
            this.number(body)
        });
        (self.is_in_closure, self.deciding) = (false, deciding);
        let parts = self.memory.variables.iter_mut().flatten();
        parts.zip(outer.variables.into_iter().flatten()).for_each(|(it, old)| it.tags = old.tags);
        result
    }
}
