//! Makes random programs that compile. Parts are made in the order in which they are written.

use super::Edition;
use super::tree::*;
use fastrand::Rng;

const FORMS: u32 = 15;

pub fn functions(rng: &mut Rng, edition: Edition, count: usize) -> Vec<Function> {
    let is_async: Vec<bool> = (0..count).map(|_| rng.u32(..4) == 0).collect();
    let mut generator = Generator {
        rng,
        edition,
        is_async: &is_async,
        current: FunctionId(0),
        sites: 0,
        taste: Taste { form: 0, macros: 0 },
        scope: Scope::default(),
    };
    let function = |(index, &is_async)| {
        generator.current = FunctionId(index);
        let macros = generator.rng.choice([0, 5, 10, 35]).expect("there is a choice");
        generator.taste = Taste { form: generator.rng.u32(..FORMS), macros };
        let size = generator.rng.u32(4..40);
        let body = generator.body(format!("f{index}"), is_async, |this| {
            Expr::Block(None, this.block(Type::Option, size))
        });
        Function { is_async, body }
    };
    is_async.iter().enumerate().map(function).collect()
}

struct Generator<'a> {
    rng: &'a mut Rng,
    edition: Edition,
    is_async: &'a [bool],
    current: FunctionId,
    sites: u32,
    taste: Taste,
    scope: Scope,
}

/// Each function favours some forms, so that rare ones meet each other.
struct Taste {
    form: u32,
    /// The percentage of leaves that are macros.
    macros: u32,
}

/// What the code of one body can name.
#[derive(Default)]
struct Scope {
    name: String,
    is_async: bool,
    variables: Vec<Site>,
    targets: Vec<Target>,
    closures: u32,
    async_blocks: u32,
}

#[derive(Clone, Copy)]
struct Target {
    site: Site,
    gives: Type,
    repeats: bool,
    labelled: bool,
    /// Rust wants a label on a jump out of a labelled block, or out of the test of a `while`.
    allows_bare_jumps: bool,
}

impl Generator<'_> {
    fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    fn wants_macro(&mut self) -> bool {
        self.rng.u32(..100) < self.taste.macros
    }

    fn site(&mut self) -> Site {
        self.sites += 1;
        Site(self.sites)
    }

    fn body(&mut self, name: String, is_async: bool, make: impl FnOnce(&mut Self) -> Expr) -> Body {
        let variables = self.scope.variables.clone();
        let inner = Scope { name, is_async, variables, ..Scope::default() };
        let outer = std::mem::replace(&mut self.scope, inner);
        let value = Box::new(make(self));
        Body { name: std::mem::replace(&mut self.scope, outer).name, value }
    }

    /// Forgets the variables that `make` binds.
    fn scoped<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.scope.variables.len();
        let made = make(self);
        self.scope.variables.truncate(known);
        made
    }

    fn block(&mut self, gives: Type, size: u32) -> Block {
        self.scoped(|this| {
            let count = this.rng.u32(..=size.min(3));
            let size = size / count.max(1);
            let mut statements: Vec<_> = (0..count).map(|_| this.statement(size)).collect();
            if this.one_in(12) {
                statements.push(Statement::Do(Expr::Jump(this.jump(size / 2))));
                if this.one_in(2) {
                    return Block { statements, tail: None };
                }
            }
            let has_tail = gives != Type::Unit || this.one_in(2);
            Block { statements, tail: has_tail.then(|| Box::new(this.expr(gives, size))) }
        })
    }

    /// The code on one side of a choice, which often jumps.
    fn side(&mut self, gives: Type, size: u32) -> Block {
        if self.one_in(4) { self.diverging(size) } else { self.block(gives, size) }
    }

    fn diverging(&mut self, size: u32) -> Block {
        self.scoped(|this| Block {
            statements: this.one_in(3).then(|| this.statement(size / 2)).into_iter().collect(),
            tail: Some(Box::new(Expr::Jump(this.jump(size / 2)))),
        })
    }

    fn statement(&mut self, size: u32) -> Statement {
        let (site, statement) = match self.rng.u32(..14) {
            0..3 => {
                let site = self.site();
                (site, Statement::Let(site, self.expr(Type::Number, size)))
            }
            3 => {
                let roll = self.roll(size / 2);
                (roll.site, Statement::LetElse(roll, self.diverging(size)))
            }
            4 => {
                return Statement::Cfg {
                    enabled: self.rng.bool(),
                    value: self.expr(Type::Number, size),
                };
            }
            5 | 6 => return Statement::Guard(self.site()),
            _ => return Statement::Do(self.expr(Type::Unit, size)),
        };
        self.scope.variables.push(site);
        statement
    }

    /// One with nothing in it that could jump.
    fn plain_roll(&mut self) -> Roll {
        let variable = self.rng.choice(&self.scope.variables).copied().map(Expr::Variable);
        Roll {
            site: self.site(),
            input: Box::new(variable.unwrap_or(Expr::Constant(Type::Number))),
        }
    }

    fn roll(&mut self, size: u32) -> Roll {
        let mut roll = self.plain_roll();
        if size > 0 && self.one_in(3) {
            *roll.input = self.expr(Type::Number, size);
        } else if self.wants_macro() && self.one_in(3) {
            *roll.input = Expr::Hidden(Type::Number, self.hidden());
        }
        roll
    }

    fn expr(&mut self, gives: Type, size: u32) -> Expr {
        if size == 0 {
            return match self.rng.u32(..8) {
                0 => Expr::Constant(gives),
                _ if self.wants_macro() => Expr::Hidden(gives, self.hidden()),
                _ => Expr::Roll(gives, self.roll(0)),
            };
        }
        let (size, half) = (size - 1, size / 2);
        let form = if self.one_in(4) { self.taste.form } else { self.rng.u32(..FORMS) };
        match (form, gives) {
            (0..3, _) => self.if_else(gives, size),
            (3..5, _) => self.match_arms(gives, size),
            (5, _) => self.repeat(gives, half),
            (6, _) => {
                let site = self.site();
                let (repeats, labelled, allows_bare_jumps) = (false, true, false);
                self.scope.targets.push(Target {
                    site,
                    gives,
                    repeats,
                    labelled,
                    allows_bare_jumps,
                });
                let block = self.block(gives, size);
                self.scope.targets.pop();
                Expr::Block(Some(site), block)
            }
            (7, _) => Expr::Block(None, self.block(gives, half)),
            (8, _) => Expr::Roll(gives, self.roll(size)),
            (_, Type::Unit) => self.repeat(gives, size),
            (9, Type::Number) => Expr::Xor(self.roll(half), self.roll(half)),
            (10, Type::Number) => {
                Expr::Sum(Box::new(self.expr(gives, half)), Box::new(self.expr(gives, half)))
            }
            (11, Type::Number) => Expr::Flag(Box::new(self.condition(size))),
            (12, Type::Number) => {
                let roll = self.roll(size);
                let site = roll.site;
                let operand = match self.scope.is_async {
                    true => Expr::Await(Future::Pause(roll)),
                    false => Expr::Roll(Type::Option, roll),
                };
                Expr::Try(site, Box::new(operand))
            }
            (_, Type::Number) => Expr::OrZero(Box::new(self.other_body(size))),
            (_, Type::Option) => self.other_body(size),
        }
    }

    /// A call, a closure or a future.
    fn other_body(&mut self, size: u32) -> Expr {
        match self.rng.u32(..4) {
            0 => {
                let name = format!("{}::{{closure#{}}}", self.scope.name, self.scope.closures);
                self.scope.closures += 1;
                Expr::Twice(self.body(name, false, |this| this.expr(Type::Option, size)))
            }
            1 => {
                let name = format!("{}::{{async#{}}}", self.scope.name, self.scope.async_blocks);
                self.scope.async_blocks += 1;
                let block = |this: &mut Self| Expr::Block(None, this.block(Type::Option, size));
                let future = Future::Block(self.body(name, true, block));
                self.run(future)
            }
            _ if self.scope.is_async && !self.one_in(4) => {
                Expr::Await(Future::Pause(self.roll(size)))
            }
            _ => {
                let earlier = FunctionId(self.rng.usize(..=self.current.0));
                let callee = if self.rng.bool() { self.current } else { earlier };
                let call = match self.is_async[callee.0] {
                    true => self.run(Future::Call(callee)),
                    false => Expr::Call(callee),
                };
                let only = |value| Block { statements: Vec::new(), tail: Some(Box::new(value)) };
                let otherwise = Box::new(Expr::Block(None, only(Expr::Constant(Type::Option))));
                Expr::If(Box::new(Condition::Shallow(self.site())), only(call), Some(otherwise))
            }
        }
    }

    fn run(&mut self, future: Future) -> Expr {
        match self.scope.is_async && !self.one_in(4) {
            true => Expr::Await(future),
            false => Expr::Drive(self.rng.u32(..3), future),
        }
    }

    fn if_else(&mut self, gives: Type, size: u32) -> Expr {
        let (test, then) = self.scoped(|this| (this.test(size / 3), this.side(gives, size / 2)));
        let otherwise = match self.rng.u32(..4) {
            0 | 1 if gives == Type::Unit => None,
            2 => Some(self.if_else(gives, size / 2)),
            _ => Some(Expr::Block(None, self.side(gives, size / 2))),
        };
        Expr::If(Box::new(test), then, otherwise.map(Box::new))
    }

    fn match_arms(&mut self, gives: Type, size: u32) -> Expr {
        let (first, second) = (self.roll(size / 4), self.roll(0));
        let count = self.rng.u32(1..=4);
        let arms = (1..=count).map(|number| {
            self.scoped(|this| {
                let site = this.site();
                this.scope.variables.push(site);
                let guard = (number < count && this.rng.bool()).then(|| this.condition(size / 4));
                let pattern = match this.rng.u32(..5) {
                    _ if number == count => Pattern::Any,
                    0 if guard.is_some() => Pattern::Any,
                    0..3 => Pattern::FirstIs(number),
                    _ => Pattern::EitherBelow(number),
                };
                let body = match this.one_in(5) {
                    true => Expr::Jump(this.jump(size / count)),
                    false => this.expr(gives, size / count),
                };
                Arm { site, pattern, guard, body }
            })
        });
        Expr::Match(first, second, arms.collect())
    }

    fn repeat(&mut self, gives: Type, size: u32) -> Expr {
        let (site, labelled) = (self.site(), self.rng.bool());
        let target = Target { site, gives, repeats: true, labelled, allows_bare_jumps: true };
        self.scoped(|this| {
            let head = match this.rng.u32(..8) {
                kind if kind < 2 || gives != Type::Unit => Head::Loop,
                2..5 => {
                    this.scope.targets.push(Target { allows_bare_jumps: false, ..target });
                    let test = this.test(size / 3);
                    this.scope.targets.pop();
                    Head::While(Box::new(test))
                }
                5 => Head::LongFor(this.rng.u32(50..250)),
                _ => Head::For(this.roll(size / 3)),
            };
            if matches!(head, Head::For(_) | Head::LongFor(_)) {
                this.scope.variables.push(site);
            }
            this.scope.targets.push(target);
            let size = if matches!(head, Head::LongFor(_)) { size / 4 } else { size / 2 };
            let mut body = this.block(Type::Unit, size);
            if matches!(head, Head::Loop) {
                let at = this.rng.usize(..=body.statements.len());
                body.statements.insert(at, Statement::Do(this.way_out(target)));
            }
            this.scope.targets.pop();
            Expr::Loop(Loop { site, labelled, head, body })
        })
    }

    /// Ends a `loop` sooner or later. It holds no closure, so it can go anywhere in the body.
    fn way_out(&mut self, target: Target) -> Expr {
        let (roll, jump) = (self.plain_roll(), self.break_to(target, false, None));
        if self.wants_macro() {
            return Expr::Hidden(Type::Unit, Hidden { roll, jump });
        }
        let then = Block { statements: vec![Statement::Do(Expr::Jump(jump))], tail: None };
        Expr::If(Box::new(Condition::Not(Box::new(Condition::Flip(roll)))), then, None)
    }

    fn hidden(&mut self) -> Hidden {
        Hidden { roll: self.plain_roll(), jump: self.jump_with(None) }
    }

    fn jump(&mut self, size: u32) -> Jump {
        self.jump_with(Some(size))
    }

    /// With no size, any value is a constant.
    fn jump_with(&mut self, size: Option<u32>) -> Jump {
        let innermost = self.scope.targets.last().filter(|target| target.allows_bare_jumps);
        let named = self.scope.targets.iter().filter(|target| target.labelled);
        let choices: Vec<_> =
            named.map(|it| (*it, true)).chain(innermost.map(|it| (*it, false))).collect();
        match (self.rng.choice(choices), self.rng.u32(..8)) {
            (Some((target, named)), 0..3) if target.repeats => {
                Jump::Continue(Destination { site: target.site, named })
            }
            (Some((target, named)), 0..=5) => self.break_to(target, named, size),
            (_, 7) => Jump::Panic,
            _ => Jump::Return(self.jump_value(Type::Option, size)),
        }
    }

    fn break_to(&mut self, target: Target, named: bool, size: Option<u32>) -> Jump {
        let value = (target.gives != Type::Unit).then(|| self.jump_value(target.gives, size));
        Jump::Break(Destination { site: target.site, named }, value)
    }

    fn jump_value(&mut self, gives: Type, size: Option<u32>) -> Box<Expr> {
        Box::new(size.map_or(Expr::Constant(gives), |size| self.expr(gives, size)))
    }

    /// The test of an `if` or a `while`, which may bind variables.
    fn test(&mut self, size: u32) -> Condition {
        if !self.one_in(3) {
            return self.condition(size);
        }
        let length = match self.edition {
            Edition::E2021 => 1,
            Edition::E2024 => self.rng.u32(1..=3),
        };
        let parts = (0..length).map(|_| {
            if length > 1 && self.one_in(3) {
                return self.condition(size / length);
            }
            let roll = self.roll(size / length);
            self.scope.variables.push(roll.site);
            Condition::Let(roll)
        });
        let and = |left, right| Condition::Lazy(Operator::And, Box::new(left), Box::new(right));
        parts.reduce(and).expect("a chain has a part")
    }

    fn condition(&mut self, size: u32) -> Condition {
        let operator = if self.rng.bool() { Operator::And } else { Operator::Or };
        match self.rng.u32(..if size == 0 { 10 } else { 18 }) {
            0..8 if self.wants_macro() => Condition::Hidden(self.hidden()),
            0..8 => Condition::Flip(self.roll(size)),
            8 => Condition::Eager(operator, self.roll(size / 2), self.roll(size / 2)),
            9 | 10 => Condition::Not(Box::new(self.condition(size))),
            _ => {
                let left = self.condition(size / 2);
                let right = match self.one_in(10) {
                    true => Condition::Jump(self.jump(0)),
                    false => self.condition(size / 2),
                };
                Condition::Lazy(operator, Box::new(left), Box::new(right))
            }
        }
    }
}
