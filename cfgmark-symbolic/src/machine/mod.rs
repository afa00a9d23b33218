//! Runs one call of a function on symbolic values, along one path.
//!
//! It reads the syntax as it is, and learns types from the values. Whatever it cannot model gives
//! an arbitrary value, and makes arbitrary all that it could have changed. So every real call goes
//! a way that the machine can go, though not the other way round. Proofs rest on that alone.

mod builtins;
mod calls;
mod choices;
mod comparisons;
mod control;
mod expressions;
mod integers;
mod lazy;
mod lists;
mod macros;
mod memory;
mod methods;
mod patterns;
mod places;
mod regions;
mod typing;
mod value;

pub(crate) use choices::{Cause, Constraint, Following, Mode, Proving, Refutation};
pub(crate) use regions::{Arrivals, Facts};
pub(crate) use value::Part;

use crate::program::{Context, FunctionId, Program, Ty};
use crate::solver::{Model, Solver, Term, Terms, Variable};
use cfgmark_flow::{Id, Source, Span, Table, Walk, syntax};
use memory::Cell;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use value::*;

/// How many expressions one run may evaluate.
const MOST_STEPS: u64 = 150_000;

pub(crate) struct Machine<'m> {
    program: &'m Program,
    solver: &'m mut Solver,
    facts: &'m mut Facts,
    pub mode: Mode<'m>,
    pub walk: Walk<'m>,
    /// What has held on the way here.
    pub constraints: Vec<Constraint>,
    /// What holds of every value of a type.
    pub axioms: Vec<Term>,
    /// Values that lead here, unless the solver has given up on the way.
    pub model: Model,
    pub steps: u64,
    /// Overflow panics in the crate of the function under study.
    checks_overflow: bool,
    /// The run is given up at this step.
    last_step: u64,
    function: FunctionId,
    frame: Frame,
    calls: Vec<Option<FunctionId>>,
    cells: Table<CellId, Cell>,
    lazies: Table<LazyId, Result<Value, Origin>>,
    constants: FxHashMap<crate::program::ConstId, Value>,
    regions: Vec<regions::Region>,
    /// No cell before this one may be changed.
    first_changeable: usize,
    variables: usize,
    debug_assertions: Option<Term>,
}

/// One call in progress.
#[derive(Clone)]
pub(crate) struct Frame {
    context: Context,
    source: &'static Source,
    locals: Vec<(&'static syn::Ident, CellId)>,
    returns: Ty,
    /// Its choices are those of the graph.
    is_target: bool,
    /// The cells from here on are its own.
    first_cell: usize,
    /// How many loops and labelled blocks are open.
    jump_targets: usize,
}

/// Why an expression gave no value.
pub(crate) enum Stop {
    Return(Value),
    Break(Option<&'static syn::Ident>, Value),
    Continue(Option<&'static syn::Ident>),
    Panic,
    /// Other runs show all that could follow.
    Cut,
    /// The call does something that no arbitrary value can stand for.
    Beyond(String),
}

pub(crate) type Outcome<T = Value> = Result<T, Stop>;

pub(crate) struct Setting<'m> {
    pub program: &'m Program,
    pub solver: &'m mut Solver,
    pub facts: &'m mut Facts,
    pub function: FunctionId,
    pub walk: Walk<'m>,
    pub checks_overflow: bool,
}

impl<'m> Machine<'m> {
    pub fn new(setting: Setting<'m>, mode: Mode<'m>, model: Model) -> Machine<'m> {
        let Setting { program, solver, facts, function, walk, checks_overflow } = setting;
        let own = &program.functions[function];
        let (constraints, axioms, calls, cells, lazies, constants, regions) = Default::default();
        Machine {
            frame: Frame::new(own.context, own.source, Ty::Any),
            program,
            solver,
            facts,
            mode,
            walk,
            constraints,
            axioms,
            model,
            steps: 0,
            checks_overflow,
            last_step: MOST_STEPS,
            function,
            calls,
            cells,
            lazies,
            constants,
            regions,
            first_changeable: 0,
            variables: 0,
            debug_assertions: None,
        }
    }

    pub fn run(&mut self) -> Outcome<()> {
        let arguments = self.arguments()?;
        self.enter(self.function, arguments, true).map(drop)
    }

    fn terms(&mut self) -> &mut Terms {
        &mut self.solver.terms
    }

    fn variable(&mut self, width: u32, is_blind: bool) -> Term {
        self.variables += 1;
        self.solver.terms.variable(Variable::new(self.variables), width, is_blind)
    }

    fn truth(&mut self, value: bool) -> Term {
        self.terms().truth(value)
    }

    fn size(&mut self, number: usize) -> Term {
        self.terms().constant(number as u128, crate::IntTy::POINTER_WIDTH)
    }

    fn in_library(&self) -> bool {
        self.program.is_library(self.frame.context.scope)
    }

    fn span(&self, expr: &syn::Expr) -> Span {
        syntax::expression_span(self.frame.source, expr)
    }

    fn ty(&self, syntax: &'static syn::Type) -> Ty {
        self.program.ty(self.frame.context, syntax)
    }

    /// Notes, for the reason that an obligation is unknown, what had to be taken as arbitrary.
    fn note_unmodelled(&mut self, what: impl FnOnce() -> String) {
        if self.frame.is_target && matches!(self.mode, Mode::Proving(_)) {
            let what = what();
            if !self.facts.unmodelled.contains(&what) {
                self.facts.unmodelled.push(what);
            }
        }
    }
}

impl Frame {
    fn new(context: Context, source: &'static Source, returns: Ty) -> Frame {
        let (locals, is_target, first_cell, jump_targets) = Default::default();
        Frame { context, source, locals, returns, is_target, first_cell, jump_targets }
    }

    fn local(&self, name: &syn::Ident) -> Option<CellId> {
        self.locals.iter().rfind(|it| it.0 == name).map(|it| it.1)
    }
}

fn beyond<T>(reason: &str) -> Outcome<T> {
    Err(Stop::Beyond(reason.to_owned()))
}
