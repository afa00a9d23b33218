//! The shape of a program about variables. Each statement starts on a line of its own.

pub type Name = &'static str;

/// A variable or a field, as code spells it: `a`, `p.t.0` or `*n`.
#[derive(Clone, Debug)]
pub struct Place(pub String);

/// Code with its text, which is how a report names the choice that it makes.
pub struct Written<T> {
    pub text: String,
    pub code: T,
}

pub struct Function {
    pub line: usize,
    pub body: Block,
}

/// Statements, each with its line.
pub type Block = Vec<(usize, Statement)>;

pub enum Statement {
    /// The values come first, and each name takes as many numbers as it holds.
    Let(Vec<Name>, Vec<Expr>),
    Assign(Vec<Place>, Vec<Expr>),
    Update(Place, Expr),
    SetElement {
        index: Expr,
        value: Expr,
    },
    Push(Expr),
    /// A method that takes `&mut self`.
    Shift(Place, Expr),
    Do(Expr),
    Block(Block),
    If(Test, Block, Block),
    LetElse(Written<Condition>, Block),
    Match([Expr; 2], Vec<Arm>),
    /// The label is the statement's line.
    Loop(Head, Block),
    Break(usize),
    Continue(usize),
    Return(Expr),
    Panic(Place),
}

pub enum Head {
    Loop,
    While(Test),
    For(Name, Written<Expr>),
}

pub struct Arm {
    pub line: usize,
    pub name: Name,
    /// For each alternative, which of the two numbers it binds, and what that must be below.
    pub pattern: Written<Vec<(usize, u32)>>,
    pub guard: Option<Test>,
    pub body: Block,
}

/// Conditions with `||` between them, or else `&&`.
pub struct Test {
    pub is_any: bool,
    pub conditions: Vec<Written<Condition>>,
}

pub struct Condition {
    pub site: u32,
    pub input: Expr,
    pub binds: Option<Name>,
}

pub enum Expr {
    Constant(u32),
    /// Gives all the numbers that the place holds.
    Read(Place),
    /// Mixes them into one.
    Mix(Vec<Expr>),
    Element(Box<Expr>),
    Pop,
    /// Passes `&mut`.
    Bump(Place),
    Pick(u32, Box<Expr>),
    If(Box<Test>, Box<[Expr; 2]>),
    Try(Box<Written<Condition>>),
    Closure(Box<Closure>),
}

/// It is called if the dice say so.
pub struct Closure {
    pub site: u32,
    pub parameter: Name,
    /// The places that its text names, each with whether it may be changed there.
    pub names: Vec<(Place, bool)>,
    pub body: Expr,
}

impl Place {
    /// As a report names it.
    pub fn name(&self) -> &str {
        self.0.trim_start_matches('*')
    }

    pub fn variable(&self) -> &str {
        self.name().split('.').next().unwrap()
    }
}
