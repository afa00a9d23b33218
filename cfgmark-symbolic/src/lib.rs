//! Symbolic execution of Rust source: which ways a function cannot go, and inputs for those it can.
//!
//! [`Program`] reads a workspace's items. A [`Plan`] says how to build a function's arguments. An
//! [`Engine`] either follows every way that it cannot rule out, or follows one real call and solves
//! for its neighbours.
//!
//! This crate runs no code of the user's, and knows nothing of cargo or criteria.

mod directed;
mod explore;
mod inputs;
mod machine;
mod program;
mod solver;

pub use directed::{Comparison, Number, Seen};
pub use explore::{Exploration, Level, Obstacle, Run};
pub use inputs::{Call, Constant, Input, ListForm, Maker, Plan, Shape};
pub use program::{CrateId, CrateSource, FunctionId, IntTy, Program};
pub use solver::{Effort, Solver};

use cfgmark_flow::{Flow, Walk};
use machine::{Facts, Setting};

/// This many steps of the machine are one unit of effort.
const STEPS_PER_EFFORT: u64 = 60;

/// Studies one function.
pub struct Engine<'p> {
    program: &'p Program,
    function: FunctionId,
    flow: &'p Flow,
    solver: Solver,
    facts: Facts,
    /// Hashes of the beginnings of paths that have been seen or asked for.
    tried: rustc_hash::FxHashSet<u64>,
}

impl<'p> Engine<'p> {
    pub fn new(program: &'p Program, function: FunctionId, flow: &'p Flow, solver: Solver) -> Self {
        Engine {
            program,
            function,
            flow,
            solver,
            facts: Facts::default(),
            tried: Default::default(),
        }
    }

    pub fn spent(&self) -> Effort {
        self.solver.spent
    }

    /// Why an external solver stopped answering, if it did.
    pub fn solver_failure(&mut self) -> Option<std::io::Error> {
        self.solver.failure.take()
    }

    fn setting(&mut self, checks_overflow: bool) -> Setting<'_> {
        let Engine { program, function, flow, solver, facts, .. } = self;
        Setting {
            program,
            solver,
            facts,
            function: *function,
            walk: Walk::new(flow),
            checks_overflow,
        }
    }
}
