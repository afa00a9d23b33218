//! The shape of a generated program.

/// Numbers a place in a program. It is the first number in the text of any step taken there, and
/// it names the variable or the label that the place binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site(pub u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FunctionId(pub usize);

/// Calls are made only from below this depth, which ends recursion.
pub const MAX_DEPTH: u32 = 2;

pub struct Function {
    pub is_async: bool,
    pub body: Body,
}

/// Code with a graph of its own. It gives an `Option<u32>`.
pub struct Body {
    /// What a report calls it, within its module.
    pub name: String,
    pub value: Box<Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Unit,
    Number,
    Option,
}

pub struct Block {
    pub statements: Vec<Statement>,
    pub tail: Option<Box<Expr>>,
}

pub enum Statement {
    Do(Expr),
    Let(Site, Expr),
    /// A local with a destructor.
    Guard(Site),
    LetElse(Roll, Block),
    Cfg {
        enabled: bool,
        value: Expr,
    },
}

/// A call that takes a number and throws the dice. It makes a temporary, and it may panic.
pub struct Roll {
    pub site: Site,
    pub input: Box<Expr>,
}

pub enum Expr {
    Constant(Type),
    Variable(Site),
    Roll(Type, Roll),
    Xor(Roll, Roll),
    /// Two numbers in a `vec!`.
    Sum(Box<Expr>, Box<Expr>),
    OrZero(Box<Expr>),
    /// A condition whose result is kept as a number.
    Flag(Box<Condition>),
    Try(Site, Box<Expr>),
    Block(Option<Site>, Block),
    /// The `else` is a plain block or another `If`.
    If(Box<Condition>, Block, Option<Box<Expr>>),
    Match(Roll, Roll, Vec<Arm>),
    Loop(Loop),
    Jump(Jump),
    Hidden(Type, Hidden),
    Call(FunctionId),
    /// A closure that is called twice, with its panics caught.
    Twice(Body),
    Await(Future),
    /// Runs a future through this many pauses, and drops it at the next.
    Drive(u32, Future),
}

pub enum Future {
    Pause(Roll),
    Call(FunctionId),
    Block(Body),
}

pub struct Loop {
    pub site: Site,
    pub labelled: bool,
    pub head: Head,
    pub body: Block,
}

pub enum Head {
    Loop,
    While(Box<Condition>),
    /// The end of a range from zero.
    For(Roll),
    LongFor(u32),
}

/// Matches a pair of numbers, and binds `site` to one of them.
pub struct Arm {
    pub site: Site,
    pub pattern: Pattern,
    pub guard: Option<Condition>,
    pub body: Expr,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    Any,
    FirstIs(u32),
    /// An or-pattern, whose two alternatives can both match.
    EitherBelow(u32),
}

pub enum Jump {
    Break(Destination, Option<Box<Expr>>),
    Continue(Destination),
    Return(Box<Expr>),
    Panic,
}

#[derive(Clone, Copy)]
pub struct Destination {
    pub site: Site,
    pub named: bool,
}

/// A macro that either jumps or gives a constant.
pub struct Hidden {
    pub roll: Roll,
    pub jump: Jump,
}

pub enum Condition {
    Flip(Roll),
    Let(Roll),
    Shallow(Site),
    Hidden(Hidden),
    Jump(Jump),
    Not(Box<Condition>),
    /// `&&` or `||`.
    Lazy(Operator, Box<Condition>, Box<Condition>),
    /// `&` or `|`, between two comparisons.
    Eager(Operator, Roll, Roll),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    And,
    Or,
}
