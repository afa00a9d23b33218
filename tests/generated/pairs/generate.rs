//! Writes random functions. Every name is a parameter too and keeps its type, so any may be used
//! or shadowed anywhere.

use super::tree::*;
use fastrand::Rng;

const PARAMETERS: &str = "w: &World, mut a: u32, mut b: u32, mut c: u32, n: &mut u32, mut p: Point, \
    s: &mut Point, mut r: [u32; 2], mut v: Vec<u32>";
/// A report lists only so many pairs of one function.
const MOST_BYTES: usize = 1200;
const NUMBERS: [Name; 3] = ["a", "b", "c"];
const FIELDS: [&str; 6] = ["*n", "p.x", "p.t.0", "p.t.1", "s.x", "s.t.0"];

pub struct Writer<'a> {
    rng: &'a mut Rng,
    pub lines: Vec<String>,
    sites: u32,
    loops: Vec<usize>,
    /// The borrow checker allows no change here.
    is_frozen: bool,
    /// What the closure that is being written has named.
    named: Option<Vec<(Place, bool)>>,
}

fn written<T>(text: String, code: T) -> Written<T> {
    Written { text, code }
}

impl<'a> Writer<'a> {
    pub fn new(rng: &'a mut Rng) -> Self {
        let lines = vec!["#![allow(warnings)] use crate::world::*;".to_owned()];
        Writer { rng, lines, sites: 0, loops: Vec::new(), is_frozen: false, named: None }
    }

    pub fn function(&mut self, attribute: &str, name: &str) -> Function {
        let line = self.line(format!("{attribute} pub fn {name}({PARAMETERS}) -> Option<u32> {{"));
        let mut body = Block::new();
        while body.len() < 4 {
            let known = self.lines.len();
            let statement = self.statement(3);
            match self.lines[line..].iter().map(String::len).sum() {
                ..MOST_BYTES => body.push(statement),
                _ if known == line => self.lines.truncate(known),
                _ => {
                    self.lines.truncate(known);
                    break;
                }
            }
        }
        let Written { text, code } = self.expr(2);
        body.push((self.line(format!("Some({text}) }}")), Statement::Return(code)));
        Function { line, body }
    }

    fn line(&mut self, text: impl Into<String>) -> usize {
        self.lines.push(text.into());
        self.lines.len()
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn site(&mut self) -> u32 {
        self.sites += 1;
        self.sites
    }

    fn place(&mut self, options: &[&str], changes: bool) -> Place {
        let place = Place(self.pick(options).to_owned());
        self.named.iter_mut().for_each(|it| it.push((place.clone(), changes)));
        place
    }

    fn number(&mut self, changes: bool) -> Place {
        if self.rng.bool() { self.place(&NUMBERS, changes) } else { self.place(&FIELDS, changes) }
    }

    fn frozen<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_frozen, true);
        let result = inside(self);
        self.is_frozen = outer;
        result
    }

    fn exprs<const N: usize>(&mut self) -> ([String; N], Vec<Expr>) {
        let all = [(); N].map(|()| self.expr(2));
        (all.each_ref().map(|it| it.text.clone()), all.into_iter().map(|it| it.code).collect())
    }

    /// Writes the statements and the closing brace.
    fn block(&mut self, depth: u32, ends_in_jump: bool) -> Block {
        let mut block: Block = (0..self.rng.u8(..4)).map(|_| self.statement(depth - 1)).collect();
        block.extend(ends_in_jump.then(|| self.jump()));
        self.line("}");
        block
    }

    fn jump(&mut self) -> (usize, Statement) {
        let (text, jump) = match (self.rng.u8(..8), self.rng.choice(self.loops.clone())) {
            (0, _) => {
                let place = self.place(&NUMBERS, false);
                (format!("panic!(\"{{{}}}\");", place.0), Statement::Panic(place))
            }
            (1, _) | (_, None) => {
                let Written { text, code } = self.expr(1);
                (format!("return Some({text});"), Statement::Return(code))
            }
            (kind, Some(to)) => {
                let is_bare = self.loops.last() == Some(&to) && self.rng.bool();
                let label = if is_bare { String::new() } else { format!(" 'l{to}") };
                match kind % 2 {
                    0 => (format!("break{label};"), Statement::Break(to)),
                    _ => (format!("continue{label};"), Statement::Continue(to)),
                }
            }
        };
        (self.line(text), jump)
    }

    fn statement(&mut self, depth: u32) -> (usize, Statement) {
        let line = self.lines.len() + 1;
        let statement = match self.rng.u8(..if depth == 0 { 1 } else { 16 }) {
            0..7 => {
                let (text, statement) = self.simple();
                self.line(text);
                statement
            }
            7..10 => {
                let Written { text, code } = self.test(true);
                self.line(format!("if {text} {{"));
                let jumps = self.rng.u8(..3) == 0;
                let then = self.block(depth, jumps);
                let otherwise = self.rng.bool().then(|| {
                    self.line("else {");
                    self.block(depth, false)
                });
                Statement::If(code, then, otherwise.unwrap_or_default())
            }
            10 => {
                let name = self.pick(&NUMBERS);
                let condition = self.condition(Some(name), 1);
                self.line(format!("{} else {{", condition.text));
                let otherwise = self.block(1, true);
                self.line(";");
                Statement::LetElse(condition, otherwise)
            }
            11 => {
                let is_built = self.rng.bool();
                self.line(format!("#[cfg({}())] {{", if is_built { "all" } else { "any" }));
                let block = self.block(depth, false);
                Statement::Block(if is_built { block } else { Vec::new() })
            }
            12 => self.case(depth),
            _ => self.repeat(line, depth),
        };
        (line, statement)
    }

    fn simple(&mut self) -> (String, Statement) {
        let (first, place) = (self.rng.usize(..3), self.number(true));
        let [x, y] = [NUMBERS[first], NUMBERS[(first + 1) % 3]];
        let point = self.place(&["p", "*s"], true);
        let part = |field: &str| Place(format!("{}.{field}", point.name()));
        let (target, whole) = (place.0.clone(), point.0.clone());
        let ([e], mut one) = self.exprs();
        let ([f, g], two) = self.exprs();
        match self.rng.u8(..18) {
            0 | 1 => (format!("let mut {x}: u32 = {e};"), Statement::Let(vec![x], one)),
            2 => (format!("let (mut {x}, mut {y}) = ({f}, {g});"), Statement::Let(vec![x, y], two)),
            3 => (
                format!("let Point {{ x: mut {x}, t: (_, mut {y}) }} = {whole};"),
                Statement::Let(vec![x, y], ["x", "t.1"].map(|it| Expr::Read(part(it))).into()),
            ),
            4 => (
                format!("let mut p = {whole};"),
                Statement::Let(vec!["p"], vec![Expr::Read(point)]),
            ),
            5..8 => (format!("{target} = {e};"), Statement::Assign(vec![place], one)),
            8 | 9 => (format!("{target} ^= {e};"), Statement::Update(place, one.remove(0))),
            10 => {
                let other = self.number(true);
                let text = format!("({target}, {}) = ({f}, {g});", other.0);
                (text, Statement::Assign(vec![place, other], two))
            }
            11 => {
                one.extend(two);
                let text = format!("{whole} = Point {{ x: {e}, t: ({f}, {g}) }};");
                (text, Statement::Assign(vec![point], one))
            }
            12 => {
                (format!("{} = ({f}, {g});", part("t").0), Statement::Assign(vec![part("t")], two))
            }
            13 => (format!("r = [{f}, {g}];"), Statement::Assign(vec![Place("r".into())], two)),
            14 => {
                let (index, value) = (self.frozen(|it| it.expr(0)), one.remove(0));
                let text = format!("r[{} as usize % 2] = {e};", index.text);
                (text, Statement::SetElement { index: index.code, value })
            }
            15 => {
                let Written { text, code } = self.frozen(|it| it.expr(1));
                match self.rng.bool() {
                    true => (format!("v.push({text});"), Statement::Push(code)),
                    false => {
                        (format!("{}.shift({text});", point.name()), Statement::Shift(point, code))
                    }
                }
            }
            _ => (format!("drop({e});"), Statement::Do(one.remove(0))),
        }
    }

    fn repeat(&mut self, line: usize, depth: u32) -> Statement {
        let (text, head) = match self.rng.u8(..5) {
            0 => ("loop".to_owned(), Head::Loop),
            1 | 2 => {
                let Written { text, code } = self.test(true);
                (format!("while {text}"), Head::While(code))
            }
            _ => {
                let (name, end) = (self.pick(&NUMBERS), self.thrown());
                let text = format!("for mut {name} in 0..{}", end.text);
                (text.clone(), Head::For(name, written(text, end.code)))
            }
        };
        self.line(format!("'l{line}: {text} {{"));
        self.loops.push(line);
        let mut body = Block::new();
        if let Head::Loop = head {
            let Written { text, code } = self.test(false);
            let at = self.line(format!("if {text} {{ break; }}"));
            body.push((at, Statement::If(code, vec![(at, Statement::Break(line))], Vec::new())));
        }
        body.extend(self.block(depth, false));
        self.loops.pop();
        Statement::Loop(head, body)
    }

    fn case(&mut self, depth: u32) -> Statement {
        let [first, second] = [self.thrown(), self.thrown()];
        self.line(format!("match ({}, {}) {{", first.text, second.text));
        let arms = (0..self.rng.u32(2..5)).rev().map(|left| {
            let (name, end) = (self.pick(&NUMBERS), 4 - left);
            let bound = format!("mut {name} @ 0..{end}");
            let pattern = match (left, self.rng.bool()) {
                (0, _) => written(format!("(_, mut {name})"), vec![(1, u32::MAX)]),
                (_, true) => written(format!("({bound}, _)"), vec![(0, end)]),
                _ => written(format!("({bound}, _) | (_, {bound})"), vec![(0, end), (1, end)]),
            };
            let guard = (left > 0 && self.rng.bool()).then(|| self.frozen(|it| it.test(false)));
            let tail = guard.as_ref().map_or(String::new(), |it| format!(" if {}", it.text));
            let line = self.line(format!("{}{tail} => {{", pattern.text));
            let (guard, body) = (guard.map(|it| it.code), self.block(depth, false));
            Arm { line, name, pattern, guard, body }
        });
        let arms = arms.collect();
        self.line("}");
        Statement::Match([first.code, second.code], arms)
    }

    fn test(&mut self, may_bind: bool) -> Written<Test> {
        let is_any = self.rng.u8(..4) == 0;
        let conditions = (0..self.pick(&[1, 1, 2, 3])).map(|_| {
            let binds = (may_bind && !is_any && self.rng.bool()).then(|| self.pick(&NUMBERS));
            self.condition(binds, u32::from(may_bind))
        });
        let conditions: Vec<_> = conditions.collect();
        let texts: Vec<_> = conditions.iter().map(|it| &*it.text).collect();
        written(texts.join(if is_any { " || " } else { " && " }), Test { is_any, conditions })
    }

    fn condition(&mut self, binds: Option<Name>, depth: u32) -> Written<Condition> {
        let (site, Written { text, code: input }) = (self.site(), self.expr(depth));
        let text = match binds {
            Some(name) => format!("let Some(mut {name}) = w.maybe({site}, {text})"),
            None => format!("w.flip({site}, {text})"),
        };
        written(text, Condition { site, input, binds })
    }

    fn thrown(&mut self) -> Written<Expr> {
        let (site, input) = (self.site(), self.expr(1));
        written(format!("w.pick({site}, {})", input.text), Expr::Pick(site, input.code.into()))
    }

    fn expr(&mut self, depth: u32) -> Written<Expr> {
        let mixed = |place| Expr::Mix(vec![Expr::Read(place)]);
        match self.rng.u8(..if depth == 0 { 11 } else { 20 }) {
            0 => written("1".into(), Expr::Constant(1)),
            1 => {
                let place = self.place(&["p", "s"], false);
                written(format!("{}.mixed()", place.0), mixed(place))
            }
            2 => {
                let place = self.place(&["r", "v"], false);
                written(format!("mix(&{})", place.0), mixed(place))
            }
            3 => {
                let place = self.place(&NUMBERS, false);
                written(format!("read(format!(\"{{{}}}\"))", place.0), Expr::Read(place))
            }
            4 if !self.is_frozen => {
                let place = self.number(true);
                written(format!("bump(&mut {})", place.0), Expr::Bump(place))
            }
            5 if !self.is_frozen => {
                self.place(&["v"], true);
                written("v.pop().unwrap_or(0)".into(), Expr::Pop)
            }
            11 | 12 => {
                let [left, right] = [self.expr(depth - 1), self.expr(depth - 1)];
                let text = format!("({} ^ {})", left.text, right.text);
                written(text, Expr::Mix(vec![left.code, right.code]))
            }
            13 => {
                let (_, index) = (self.place(&["r"], false), self.expr(0));
                written(format!("r[{} as usize % 2]", index.text), Expr::Element(index.code.into()))
            }
            14 => self.thrown(),
            15 => {
                let (test, [yes, no]) = (self.test(false), [self.expr(depth - 1), self.expr(0)]);
                let text = format!("(if {} {{ {} }} else {{ {} }})", test.text, yes.text, no.text);
                written(text, Expr::If(test.code.into(), [yes.code, no.code].into()))
            }
            16 if self.named.is_none() => {
                let Written { text, code } = self.condition(None, depth - 1);
                let text = text.replacen("flip", "maybe", 1) + "?";
                written(text.clone(), Expr::Try(written(text, code).into()))
            }
            17 | 18 if self.named.is_none() => {
                let (site, parameter) = (self.site(), self.pick(&NUMBERS));
                self.named = Some(Vec::new());
                let (Written { text, code: body }, names) = (self.expr(2), self.named.take());
                let text = format!("w.perhaps({site}, |mut {parameter}| {text})");
                let names = names.unwrap();
                written(text, Expr::Closure(Closure { site, parameter, names, body }.into()))
            }
            _ => {
                let place = self.number(false);
                written(place.0.clone(), Expr::Read(place))
            }
        }
    }
}
