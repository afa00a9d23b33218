//! Writes a program as Rust.

use super::tree::*;
use std::fmt::{Display, Formatter, Result};

impl Display for Site {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}", self.0)
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let (Body { name, value }, kind) = (&self.body, if self.is_async { "async " } else { "" });
        write!(f, "pub {kind}fn {name}(w: &World, depth: u32) -> Option<u32> {value}")
    }
}

impl Display for Block {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let statements = self.statements.iter().map(Statement::to_string);
        let lines: Vec<_> = statements.chain(self.tail.as_deref().map(Expr::to_string)).collect();
        braces(f, &lines)
    }
}

fn braces(f: &mut Formatter<'_>, lines: &[String]) -> Result {
    match lines {
        [] => write!(f, "{{}}"),
        _ => write!(f, "{{\n    {}\n}}", lines.join("\n").replace('\n', "\n    ")),
    }
}

impl Display for Statement {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Statement::Do(it @ (Expr::If(..) | Expr::Match(..) | Expr::Loop(_))) => it.fmt(f),
            Statement::Do(value) => write!(f, "{value};"),
            Statement::Let(site, value) => write!(f, "let v{site}: u32 = {value};"),
            Statement::Guard(site) => write!(f, "let _guard = w.at({site});"),
            Statement::LetElse(roll, block) => write!(f, "{} else {block};", roll.binding()),
            Statement::Cfg { enabled, value } => {
                write!(
                    f,
                    "#[cfg({}())] let _: u32 = {value};",
                    if *enabled { "all" } else { "any" }
                )
            }
        }
    }
}

impl Roll {
    fn call(&self, method: &str) -> String {
        format!("w.at({}).{method}({})", self.site, self.input)
    }

    fn binding(&self) -> String {
        format!("let Some(v{}) = {}", self.site, self.call("maybe"))
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Expr::Constant(Type::Unit) => write!(f, "()"),
            Expr::Constant(Type::Number) => write!(f, "1"),
            Expr::Constant(Type::Option) => write!(f, "Some(1)"),
            Expr::Variable(site) => write!(f, "v{site}"),
            Expr::Roll(Type::Unit, roll) => roll.call("note").fmt(f),
            Expr::Roll(Type::Number, roll) => roll.call("pick").fmt(f),
            Expr::Roll(Type::Option, roll) => roll.call("maybe").fmt(f),
            Expr::Xor(left, right) => write!(f, "{} ^ {}", left.call("pick"), right.call("pick")),
            Expr::Sum(left, right) => write!(f, "sum(vec![{left}, {right}])"),
            Expr::OrZero(value) => write!(f, "or_zero({value})"),
            Expr::Flag(condition) => write!(f, "<u32 as From<bool>>::from({condition})"),
            Expr::Try(_, value) => write!(f, "{value}?"),
            Expr::Block(None, block) => block.fmt(f),
            Expr::Block(Some(site), block) => write!(f, "'l{site}: {block}"),
            Expr::If(test, then, None) => write!(f, "if {test} {then}"),
            Expr::If(test, then, Some(otherwise)) => write!(f, "if {test} {then} else {otherwise}"),
            Expr::Match(first, second, arms) => {
                write!(f, "match ({}, {}) ", first.call("pick"), second.call("pick"))?;
                braces(f, &arms.iter().map(Arm::to_string).collect::<Vec<_>>())
            }
            Expr::Loop(repeat) => repeat.fmt(f),
            Expr::Jump(jump) => jump.fmt(f),
            Expr::Hidden(gives, hidden) => hidden.write(f, Expr::Constant(*gives)),
            Expr::Call(callee) => write!(f, "f{}(w, depth + 1)", callee.0),
            Expr::Twice(body) => write!(f, "twice(|| {})", body.value),
            Expr::Await(future) => write!(f, "{future}.await"),
            Expr::Drive(pauses, future) => write!(f, "drive({pauses}, {future})"),
        }
    }
}

impl Display for Future {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Future::Pause(roll) => roll.call("pause").fmt(f),
            Future::Call(callee) => write!(f, "Box::pin({})", Expr::Call(*callee)),
            Future::Block(body) => write!(f, "typed(async {})", body.value),
        }
    }
}

impl Display for Loop {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Loop { site, labelled, head, body } = self;
        if *labelled {
            write!(f, "'l{site}: ")?;
        }
        match head {
            Head::Loop => write!(f, "loop {body}"),
            Head::While(test) => write!(f, "while {test} {body}"),
            Head::For(end) => write!(f, "for v{site} in 0..{} {body}", end.call("pick")),
            Head::LongFor(end) => write!(f, "for v{site} in 0..{end} {body}"),
        }
    }
}

impl Display for Arm {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let site = self.site;
        match self.pattern {
            Pattern::Any => write!(f, "(v{site}, _)")?,
            Pattern::FirstIs(number) => write!(f, "(v{site} @ {number}, _)")?,
            Pattern::EitherBelow(end) => {
                write!(f, "(v{site} @ 0..{end}, _) | (_, v{site} @ 0..{end})")?
            }
        }
        self.guard.iter().try_for_each(|guard| write!(f, " if {guard}"))?;
        write!(f, " => {},", self.body)
    }
}

impl Display for Jump {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Jump::Break(to, None) => write!(f, "break{to}"),
            // Without parentheses, the value's label would be taken for that of the `break`.
            Jump::Break(to, Some(value)) if value.to_string().starts_with('\'') => {
                write!(f, "break{to} ({value})")
            }
            Jump::Break(to, Some(value)) => write!(f, "break{to} {value}"),
            Jump::Continue(to) => write!(f, "continue{to}"),
            Jump::Return(value) => write!(f, "return {value}"),
            Jump::Panic => write!(f, "panic!()"),
        }
    }
}

impl Display for Destination {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if self.named { write!(f, " 'l{}", self.site) } else { Ok(()) }
    }
}

impl Hidden {
    fn write(&self, f: &mut Formatter<'_>, value: impl Display) -> Result {
        write!(f, "hidden!({}, {}, {value})", self.roll.call("flip"), self.jump)
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Condition::Flip(roll) => roll.call("flip").fmt(f),
            Condition::Let(roll) => roll.binding().fmt(f),
            Condition::Shallow(site) => write!(f, "below({site}, depth, {MAX_DEPTH})"),
            Condition::Hidden(hidden) => hidden.write(f, "depth == 0"),
            Condition::Jump(jump) => write!(f, "({jump})"),
            Condition::Not(inner) => match **inner {
                Condition::Lazy(..) | Condition::Eager(..) => write!(f, "!({inner})"),
                _ => write!(f, "!{inner}"),
            },
            Condition::Lazy(operator, left, right) => {
                let operand = |operand: &Condition| match (operator, operand) {
                    (Operator::And, Condition::Lazy(Operator::Or, ..)) => format!("({operand})"),
                    _ => operand.to_string(),
                };
                write!(f, "{} {operator}{operator} {}", operand(left), operand(right))
            }
            Condition::Eager(operator, left, right) => {
                write!(f, "({} < 2) {operator} ({} < 2)", left.call("pick"), right.call("pick"))
            }
        }
    }
}

impl Display for Operator {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(if *self == Operator::And { "&" } else { "|" })
    }
}
