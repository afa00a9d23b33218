//! Runs a program from its tree, and gives an account of each call. It knows nothing of graphs.

use super::dice::{Dice, Throw};
use super::tree::*;
use std::collections::{HashMap, HashSet};

/// A run with more laps and calls than this is given up, since it may never end.
const MAX_WORK: u32 = 1500;

pub struct Account<'p> {
    /// None after a panic.
    pub result: Option<Value>,
    pub dice: Dice,
    pub calls: Vec<Call<'p>>,
}

pub struct Call<'p> {
    pub function: &'p str,
    pub steps: Vec<Step>,
    pub ending: Ending,
    /// A jump in a macro took it somewhere else in the function.
    pub jumped: bool,
    /// It has begun no statement since such a jump.
    adrift: bool,
    /// A guard ran again for another alternative of its pattern.
    pub retried: bool,
    /// The addresses of the statements that it began.
    pub statements: HashSet<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    AtExit,
    Broken,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub site: Site,
    /// The words that end the step in a report.
    pub way: &'static str,
    pub sight: Sight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sight {
    /// It would be inferred, but it lies next to a break. A record may lack it.
    Doubtful,
    /// It leads into no block of its own, so it is known only from what the call does next.
    Inferred,
    Seen,
}

/// A number is `Some`, and `()` is `None`.
type Value = Option<u32>;

enum Stop {
    Break(Site, Value),
    Continue(Site),
    Return(Value),
    Panic,
    Dropped,
    TooLong,
}

type Flow<T> = Result<T, Stop>;

pub fn run<'p>(functions: &'p [Function], entry: &'p Expr, dice: Dice) -> Option<Account<'p>> {
    let (variables, calls, finished) = Default::default();
    let mut run =
        Run { functions, dice, variables, depth: None, pauses: 0, work: 0, calls, finished };
    let result = match run.expr(entry) {
        Ok(value) => Some(value),
        Err(Stop::Panic) => None,
        Err(_) => return None,
    };
    Some(Account { result, dice: run.dice, calls: run.finished })
}

struct Run<'p> {
    functions: &'p [Function],
    dice: Dice,
    variables: HashMap<Site, u32>,
    /// None outside any function.
    depth: Option<u32>,
    /// How many more pauses the running future will be woken from.
    pauses: u32,
    work: u32,
    /// Those in progress, the innermost last.
    calls: Vec<Call<'p>>,
    finished: Vec<Call<'p>>,
}

impl<'p> Run<'p> {
    fn current(&mut self) -> &mut Call<'p> {
        self.calls.last_mut().expect("code runs in a call")
    }

    fn step(&mut self, site: Site, way: &'static str, sight: Sight) {
        let call = self.current();
        call.steps.push(Step {
            site,
            way,
            sight: if call.adrift { Sight::Doubtful } else { sight },
        });
    }

    fn doubt_last_steps(&mut self) {
        let steps = self.current().steps.iter_mut().rev();
        steps.take_while(|it| it.sight != Sight::Seen).for_each(|it| it.sight = Sight::Doubtful);
    }

    fn begin_statement<T>(&mut self, statement: &T) {
        let call = self.current();
        call.adrift = false;
        call.statements.insert(std::ptr::from_ref(statement).addr());
        let steps = call.steps.iter_mut().rev();
        steps.take_while(|it| it.sight == Sight::Inferred).for_each(|it| it.sight = Sight::Seen);
    }

    fn spend(&mut self) -> Flow<()> {
        self.work += 1;
        if self.work > MAX_WORK { Err(Stop::TooLong) } else { Ok(()) }
    }

    fn call(&mut self, callee: FunctionId) -> Flow<Value> {
        let (variables, depth) = (std::mem::take(&mut self.variables), self.depth);
        self.depth = Some(depth.map_or(0, |depth| depth + 1));
        let result = self.body(&self.functions[callee.0].body);
        (self.variables, self.depth) = (variables, depth);
        result
    }

    fn body(&mut self, body: &'p Body) -> Flow<Value> {
        self.spend()?;
        let (steps, statements, jumped, adrift, retried) = Default::default();
        let (function, ending) = (&*body.name, Ending::Broken);
        self.calls.push(Call { function, steps, ending, jumped, adrift, retried, statements });
        let result = self.lone(&body.value);
        if result.is_ok() {
            self.current().ending = Ending::AtExit;
        }
        if self.current().ending == Ending::Broken {
            self.doubt_last_steps();
        }
        self.finished.extend(self.calls.pop());
        result.or_else(|stop| if let Stop::Return(value) = stop { Ok(value) } else { Err(stop) })
    }

    /// A body or an arm, which is a statement unless it has braces.
    fn lone(&mut self, expr: &'p Expr) -> Flow<Value> {
        if !matches!(expr, Expr::Block(None, _)) {
            self.begin_statement(expr);
        }
        self.expr(expr)
    }

    fn block(&mut self, block: &'p Block) -> Flow<Value> {
        for statement in &block.statements {
            if matches!(statement, Statement::Cfg { enabled: false, .. }) {
                continue;
            }
            self.begin_statement(statement);
            match statement {
                Statement::Do(value) | Statement::Cfg { value, .. } => _ = self.expr(value)?,
                Statement::Guard(_) => {}
                Statement::Let(site, value) => {
                    let number = self.number(value)?;
                    self.variables.insert(*site, number);
                }
                Statement::LetElse(roll, _) if self.bind(roll)? => {
                    self.step(roll.site, "is true", Sight::Inferred);
                }
                Statement::LetElse(roll, otherwise) => {
                    self.step(roll.site, "is false", Sight::Seen);
                    self.block(otherwise)?;
                }
            }
        }
        let Some(tail) = &block.tail else { return Ok(None) };
        self.begin_statement(&**tail);
        self.expr(tail)
    }

    fn number(&mut self, expr: &'p Expr) -> Flow<u32> {
        Ok(self.expr(expr)?.expect("the expression is a number"))
    }

    fn roll(&mut self, roll: &'p Roll) -> Flow<Throw> {
        let input = self.number(&roll.input)?;
        self.dice.throw(roll.site.0, input).ok_or(Stop::Panic)
    }

    fn bind(&mut self, roll: &'p Roll) -> Flow<bool> {
        let throw = self.roll(roll)?;
        self.variables.insert(roll.site, throw.number);
        Ok(throw.flip)
    }

    fn expr(&mut self, expr: &'p Expr) -> Flow<Value> {
        Ok(match expr {
            Expr::Constant(gives) => constant(*gives),
            Expr::Variable(site) => Some(self.variables[site]),
            Expr::Roll(Type::Unit, roll) => self.roll(roll).map(|_| None)?,
            Expr::Roll(Type::Number, roll) => Some(self.roll(roll)?.number),
            Expr::Roll(Type::Option, roll) => self.roll(roll)?.maybe(),
            Expr::Xor(left, right) => Some(self.roll(left)?.number ^ self.roll(right)?.number),
            Expr::Sum(left, right) => Some(self.number(left)? + self.number(right)?),
            Expr::OrZero(value) => self.expr(value)?.or(Some(0)),
            Expr::Flag(condition) => {
                let sight = short_circuits(condition).then_some(Sight::Seen);
                Some(self.condition(condition, sight)?.into())
            }
            Expr::Try(site, value) => {
                let value = self.expr(value)?;
                self.step(*site, if value.is_some() { "succeeds" } else { "fails" }, Sight::Seen);
                Some(value.ok_or_else(|| self.exit(Stop::Return(None)))?)
            }
            Expr::Block(label, block) => match self.block(block) {
                Err(Stop::Break(site, value)) if Some(site) == *label => value,
                other => other?,
            },
            Expr::If(test, then, _) if self.condition(test, Some(Sight::Seen))? => {
                self.block(then)?
            }
            Expr::If(_, _, Some(otherwise)) => self.expr(otherwise)?,
            Expr::If(_, _, None) => None,
            Expr::Match(first, second, arms) => {
                let pair = [self.roll(first)?.number, self.roll(second)?.number];
                self.match_arms(pair, arms)?
            }
            Expr::Loop(repeat) => self.repeat(repeat)?,
            Expr::Jump(jump) => return Err(self.open_jump(jump)?),
            Expr::Hidden(gives, hidden) => self.hidden(hidden).map(|()| constant(*gives))?,
            Expr::Call(callee) => self.call(*callee)?,
            Expr::Twice(body) => self.caught(body)?.xor(self.caught(body)?),
            Expr::Await(future) => self.future(future)?,
            Expr::Drive(pauses, future) => {
                let outer = std::mem::replace(&mut self.pauses, *pauses);
                let result = self.future(future);
                self.pauses = outer;
                if matches!(result, Err(Stop::Dropped)) { None } else { result? }
            }
        })
    }

    fn caught(&mut self, body: &'p Body) -> Flow<Value> {
        let result = self.body(body);
        if matches!(result, Err(Stop::Panic)) { Ok(None) } else { result }
    }

    fn future(&mut self, future: &'p Future) -> Flow<Value> {
        match future {
            Future::Call(callee) => self.call(*callee),
            Future::Block(body) => self.body(body),
            Future::Pause(roll) => {
                let value = self.roll(roll)?.maybe();
                self.pauses = self.pauses.checked_sub(1).ok_or(Stop::Dropped)?;
                Ok(value)
            }
        }
    }

    fn match_arms(&mut self, pair: [u32; 2], arms: &'p [Arm]) -> Flow<Value> {
        for arm in arms {
            let matches: Vec<u32> = match arm.pattern {
                Pattern::Any => vec![pair[0]],
                Pattern::FirstIs(number) => {
                    (pair[0] == number).then_some(number).into_iter().collect()
                }
                Pattern::EitherBelow(end) => pair.into_iter().filter(|it| *it < end).collect(),
            };
            if matches.is_empty() && arm.guard.is_some() {
                self.step(arm.site, "does not match", Sight::Seen);
            }
            for (attempt, number) in matches.into_iter().enumerate() {
                self.current().retried |= attempt > 0;
                self.variables.insert(arm.site, number);
                self.step(arm.site, "=>", Sight::Seen);
                if arm
                    .guard
                    .as_ref()
                    .map_or(Ok(true), |it| self.condition(it, Some(Sight::Seen)))?
                {
                    return self.lone(&arm.body);
                }
            }
        }
        unreachable!("the last arm matches anything")
    }

    fn repeat(&mut self, repeat: &'p Loop) -> Flow<Value> {
        let end = match &repeat.head {
            Head::For(end) => self.roll(end)?.number,
            Head::LongFor(end) => *end,
            Head::Loop | Head::While(_) => 0,
        };
        for lap in 0.. {
            self.spend()?;
            match self.lap(repeat, (lap < end).then_some(lap)) {
                Ok(false) => break,
                Err(Stop::Break(site, value)) if site == repeat.site => return Ok(value),
                Err(Stop::Continue(site)) if site == repeat.site => {}
                other => _ = other?,
            }
        }
        Ok(None)
    }

    /// Returns whether the body ran. `item` is what a `for` finds next.
    fn lap(&mut self, repeat: &'p Loop, item: Option<u32>) -> Flow<bool> {
        match (&repeat.head, item) {
            (Head::Loop, _) => {}
            (Head::While(test), _) if self.condition(test, Some(Sight::Seen))? => {}
            (Head::While(_), _) => {
                let last = self.current().steps.last_mut().expect("the test is a step");
                last.sight = last.sight.min(Sight::Inferred);
                return Ok(false);
            }
            (_, Some(item)) => {
                self.step(repeat.site, "has an item", Sight::Seen);
                self.variables.insert(repeat.site, item);
            }
            (_, None) => {
                self.step(repeat.site, "is done", Sight::Inferred);
                return Ok(false);
            }
        }
        self.block(&repeat.body).map(|_| true)
    }

    fn jump(&mut self, jump: &'p Jump) -> Flow<Stop> {
        Ok(match jump {
            Jump::Break(to, None) => Stop::Break(to.site, None),
            Jump::Break(to, Some(value)) => Stop::Break(to.site, self.expr(value)?),
            Jump::Continue(to) => Stop::Continue(to.site),
            Jump::Return(value) => Stop::Return(self.expr(value)?),
            Jump::Panic => Stop::Panic,
        })
    }

    /// A jump that is written in the function itself.
    fn open_jump(&mut self, jump: &'p Jump) -> Flow<Stop> {
        let stop = self.jump(jump)?;
        Ok(if matches!(stop, Stop::Return(_) | Stop::Panic) { self.exit(stop) } else { stop })
    }

    fn exit(&mut self, stop: Stop) -> Stop {
        self.current().ending = Ending::AtExit;
        stop
    }

    fn hidden(&mut self, hidden: &'p Hidden) -> Flow<()> {
        if self.roll(&hidden.roll)?.flip {
            return Ok(());
        }
        self.doubt_last_steps();
        if matches!(hidden.jump, Jump::Break(..) | Jump::Continue(_)) {
            (self.current().jumped, self.current().adrift) = (true, true);
        }
        Err(self.jump(&hidden.jump)?)
    }

    /// With no `sight`, nothing branches on the result.
    fn condition(&mut self, condition: &'p Condition, sight: Option<Sight>) -> Flow<bool> {
        let (site, value) = match condition {
            Condition::Flip(roll) => (roll.site, self.roll(roll)?.flip),
            Condition::Let(roll) => (roll.site, self.bind(roll)?),
            Condition::Shallow(site) => (*site, self.depth < Some(MAX_DEPTH)),
            Condition::Hidden(it) => {
                (it.roll.site, self.hidden(it).map(|()| self.depth == Some(0))?)
            }
            Condition::Jump(jump) => return Err(self.open_jump(jump)?),
            Condition::Not(inner) => return Ok(!self.condition(inner, sight)?),
            Condition::Lazy(Operator::And, left, right) => {
                return Ok(self.condition(left, sight)? && self.condition(right, sight)?);
            }
            Condition::Lazy(Operator::Or, left, right) => {
                return Ok(self.condition(left, sight)? || self.condition(right, sight)?);
            }
            Condition::Eager(operator, left, right) => {
                let (first, second) = (self.roll(left)?.number < 2, self.roll(right)?.number < 2);
                (
                    left.site,
                    if *operator == Operator::And { first & second } else { first | second },
                )
            }
        };
        if let Some(sight) = sight {
            self.step(site, if value { "is true" } else { "is false" }, sight);
        }
        Ok(value)
    }
}

fn constant(gives: Type) -> Value {
    (gives != Type::Unit).then_some(1)
}

fn short_circuits(condition: &Condition) -> bool {
    match condition {
        Condition::Not(inner) => short_circuits(inner),
        other => matches!(other, Condition::Lazy(..)),
    }
}
