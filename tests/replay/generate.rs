//! Random programs with one statement on each line, and the flow graph of those lines.

use fastrand::Rng;

/// Every function has these scalars. Parts of one variable lie side by side.
pub const NAMES: [&str; 15] = [
    "x", "y", "z", "t.0", "t.1", "p.f", "p.g", "a[0]", "a[1]", "a[2]", "b[0]", "b[1]", "b[2]", "",
    "",
];
const SCALARS: usize = 13;
const ARRAYS: [(usize, &str); 2] = [(7, "a"), (10, "b")];
/// The variant of the `Option` named `o`, and then its payload.
pub const OPTION: usize = 13;
/// The parameter `i`, the closure's parameter, and then one variable for each block.
pub const INPUT: usize = 15;
pub const ARGUMENT: usize = 16;
pub const SLOTS: usize = 24;
pub const MODULUS: u32 = 7;
const FUNCTIONS: usize = 3;

#[derive(Clone)]
pub enum Expr {
    Number(u32),
    Read(Place),
    Sum(Box<Expr>, Box<Expr>),
}

#[derive(Clone)]
pub enum Place {
    Slot(usize),
    /// An array's first slot, and the slot of the index.
    Element(usize, usize),
    /// Behind the parameter `m`, or behind the latest `r`.
    Lent,
    Borrowed,
}

pub enum Action {
    Set(Place, Expr),
    Add(Place, Expr),
    /// A whole variable, from its first slot on.
    SetAll(usize, Vec<Expr>),
    Borrow(Place),
    MakeClosure,
    /// With the closure's body, and its line.
    CallClosure(Place, Expr, Expr, usize),
    Call {
        to: Place,
        entry: usize,
        input: Expr,
        lent: Place,
    },
    /// Each is `left < right`. The flag joins them with `&&`, or else `||`.
    If(Vec<[Expr; 2]>, bool),
    IfSome(usize),
    Match(Expr),
    /// It counts the slot up to the limit, which it reads once.
    For(usize, Expr),
    Return(Expr),
    /// A brace or a jump.
    Nothing,
}

pub struct Line {
    pub text: String,
    pub action: Action,
    /// For a choice, the true side comes first.
    pub next: Vec<usize>,
}

pub struct Generator {
    rng: Rng,
    pub lines: Vec<Line>,
    /// The line of each function that the present one may call.
    callable: Vec<usize>,
    /// The slots of the variables that the blocks around bind.
    bound: Vec<usize>,
    /// The head of each open loop, and its `break`s.
    loops: Vec<(usize, Vec<usize>)>,
}

fn name(slot: usize) -> String {
    match slot {
        INPUT => "i".to_owned(),
        ARGUMENT => "q".to_owned(),
        _ => NAMES.get(slot).map_or(format!("k{slot}"), |it| (*it).to_owned()),
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Place::Slot(slot) => f.write_str(&name(slot)),
            Place::Element(first, index) => {
                write!(f, "{}[({} % 3) as usize]", &NAMES[first][..1], name(index))
            }
            Place::Lent => f.write_str("*m"),
            Place::Borrowed => f.write_str("*r"),
        }
    }
}

impl std::fmt::Display for Expr {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Expr::Number(number) => write!(f, "{number}u32"),
            Expr::Read(place) => place.fmt(f),
            Expr::Sum(left, right) => write!(f, "(({left} + {right}) % {MODULUS})"),
        }
    }
}

impl Generator {
    pub fn new(seed: u64) -> Generator {
        let mut generator = Generator {
            rng: Rng::with_seed(seed),
            lines: Vec::new(),
            callable: Vec::new(),
            bound: Vec::new(),
            loops: Vec::new(),
        };
        generator.line("#![allow(warnings)] struct P { f: u32, g: u32 }", Action::Nothing);
        generator
    }

    /// Adds a few functions, and returns the first line of the last, which is named after that.
    pub fn program(&mut self) -> usize {
        self.callable.clear();
        for _ in 0..FUNCTIONS {
            let entry = self.line(
                format!("fn f{}(i: u32, m: &mut u32) -> u32 {{", self.lines.len()),
                Action::Nothing,
            );
            for slot in [0, 1, 2, 3, 5, 7, 10, OPTION] {
                let seed = |this: &mut Self| {
                    if this.rng.bool() { Expr::Read(Place::Slot(INPUT)) } else { this.number() }
                };
                self.set_all("let mut ", slot, seed);
            }
            self.block(4..9, 3);
            let result = Expr::Sum(Box::new(self.expr(0)), Box::new(self.expr(0)));
            let last = self.line(result.to_string(), Action::Return(result));
            self.lines[last].next.clear();
            self.line("}", Action::Nothing);
            self.callable.push(entry);
        }
        self.callable[FUNCTIONS - 1]
    }

    fn line(&mut self, text: impl Into<String>, action: Action) -> usize {
        self.lines.push(Line { text: text.into(), action, next: vec![self.lines.len() + 1] });
        self.lines.len() - 1
    }

    fn number(&mut self) -> Expr {
        Expr::Number(self.rng.u32(..MODULUS))
    }

    fn place(&mut self) -> Place {
        match self.rng.u8(..10) {
            0 => Place::Lent,
            1 | 2 => Place::Element(ARRAYS[self.rng.usize(..2)].0, self.rng.usize(..3)),
            3..=5 => Place::Slot(self.rng.usize(..3)),
            _ => Place::Slot(self.rng.usize(..SCALARS)),
        }
    }

    fn expr(&mut self, depth: usize) -> Expr {
        match self.rng.u8(..8) {
            0 => self.number(),
            1 => Expr::Read(Place::Slot(self.rng.choice(&self.bound).copied().unwrap_or(INPUT))),
            2..=4 if depth > 0 => {
                Expr::Sum(Box::new(self.expr(depth - 1)), Box::new(self.expr(depth - 1)))
            }
            _ => Expr::Read(self.place()),
        }
    }

    fn set_all(&mut self, start: &str, first: usize, mut part: impl FnMut(&mut Self) -> Expr) {
        let [a, b, c] = [(); 3].map(|()| part(self));
        let (text, parts) = match first {
            0..=2 => (format!("{} = {a}", NAMES[first]), vec![a]),
            3 => (format!("t = ({a}, {b})"), vec![a, b]),
            5 => (format!("p = P {{ f: {a}, g: {b} }}"), vec![a, b]),
            OPTION if start.is_empty() && self.rng.bool() => {
                ("o = None".to_owned(), vec![Expr::Number(0); 2])
            }
            OPTION => (format!("o = Some({a})"), vec![Expr::Number(1), a]),
            _ => (format!("{} = [{a}, {b}, {c}]", &NAMES[first][..1]), vec![a, b, c]),
        };
        self.line(format!("{start}{text};"), Action::SetAll(first, parts));
    }

    fn block(&mut self, length: std::ops::Range<usize>, depth: usize) {
        (0..self.rng.usize(length)).for_each(|_| self.statement(depth));
    }

    fn statement(&mut self, depth: usize) {
        let (place, value) = (self.place(), self.expr(1));
        match self.rng.u8(..if depth > 0 { 20 } else { 12 }) {
            0 | 1 => drop(self.line(format!("{place} += {value};"), Action::Add(place, value))),
            2 => {
                let first = [3, 5, 7, 10, OPTION, OPTION][self.rng.usize(..6)];
                self.set_all("", first, |this| this.expr(0));
            }
            3 => {
                let [to, from] = if self.rng.bool() { ARRAYS } else { [ARRAYS[1], ARRAYS[0]] };
                let parts = (0..3).map(|it| Expr::Read(Place::Slot(from.0 + it))).collect();
                self.line(format!("{} = {};", to.1, from.1), Action::SetAll(to.0, parts));
            }
            4 => {
                self.line(format!("let r = &mut {place};"), Action::Borrow(place));
                let value =
                    Expr::Sum(Box::new(Expr::Read(Place::Slot(INPUT))), Box::new(self.number()));
                self.line(format!("*r = {value};"), Action::Set(Place::Borrowed, value));
            }
            5 => {
                let body =
                    Expr::Sum(Box::new(Expr::Read(Place::Slot(ARGUMENT))), Box::new(self.expr(0)));
                let made = self.line(format!("let c = |q: u32| {body};"), Action::MakeClosure);
                self.line(
                    format!("{place} = c({value});"),
                    Action::CallClosure(place, value, body, made),
                );
            }
            6..=8 if !self.callable.is_empty() => {
                let (entry, lent) =
                    (self.callable[self.rng.usize(..self.callable.len())], self.place());
                self.line(
                    format!("{place} = f{entry}({value}, &mut {lent});"),
                    Action::Call { to: place, entry, input: value, lent },
                );
            }
            12..=15 => {
                let tests: Vec<_> =
                    (0..self.rng.usize(1..3)).map(|_| [self.expr(0), self.expr(1)]).collect();
                let (texts, is_and) =
                    (tests.iter().map(|[a, b]| format!("{a} < {b}")), self.rng.bool());
                let text = texts.collect::<Vec<_>>().join(if is_and { " && " } else { " || " });
                let head = self.line(format!("if {text} {{"), Action::If(tests, is_and));
                self.sides(head, &["} else {"], depth, None);
            }
            16 => {
                let slot = ARGUMENT + 1 + self.bound.len();
                let head =
                    self.line(format!("if let Some({}) = o {{", name(slot)), Action::IfSome(slot));
                self.sides(head, &["} else {"], depth, Some(slot));
            }
            17 => {
                let head = self.line(format!("match {value} % 3 {{ 0 => {{"), Action::Match(value));
                self.sides(head, &["} 1 => {", "} _ => {"], depth, None);
                self.line("}", Action::Nothing);
            }
            18 | 19 => self.repeat(value, depth),
            _ => drop(self.line(format!("{place} = {value};"), Action::Set(place, value))),
        }
    }

    /// Only the first side may end in a jump, so that no code is out of reach.
    fn sides(&mut self, head: usize, separators: &[&str], depth: usize, binds: Option<usize>) {
        self.bound.extend(binds);
        self.block(0..3, depth - 1);
        self.jump();
        self.bound.truncate(self.bound.len() - usize::from(binds.is_some()));
        let mut ends = Vec::new();
        for &separator in separators {
            ends.push(self.line(separator, Action::Nothing));
            let start = self.lines.len();
            self.lines[head].next.push(start);
            self.block(0..2, depth - 1);
        }
        let join = self.line("}", Action::Nothing);
        ends.into_iter().for_each(|end| self.lines[end].next = vec![join]);
    }

    fn jump(&mut self) {
        let (at, value) = (self.lines.len(), self.expr(0));
        let (text, action, next) = match (self.rng.u8(..9), self.loops.last_mut()) {
            (0, _) => (format!("return {value};"), Action::Return(value), Vec::new()),
            (1 | 2, Some((head, _))) => ("continue;".to_owned(), Action::Nothing, vec![*head]),
            (3 | 4, Some((_, breaks))) => {
                breaks.push(at);
                ("break;".to_owned(), Action::Nothing, Vec::new())
            }
            _ => return,
        };
        self.lines.push(Line { text, action, next });
    }

    fn repeat(&mut self, limit: Expr, depth: usize) {
        let slot = ARGUMENT + 1 + self.bound.len();
        let head =
            self.line(format!("for {} in 0..{limit} % 4 {{", name(slot)), Action::For(slot, limit));
        self.loops.push((head, Vec::new()));
        self.bound.push(slot);
        self.block(1..4, depth - 1);
        self.bound.pop();
        let end = self.line("}", Action::Nothing);
        self.lines[end].next = vec![head];
        self.lines[head].next.push(end + 1);
        self.loops.pop().unwrap().1.into_iter().for_each(|it| self.lines[it].next = vec![end + 1]);
    }
}
