//! Circuits over the SAT solver's literals. Only this module knows batsat.

use batsat::{Callbacks, ClauseKind, SolverInterface, SolverOpts, lbool};
use rustc_hash::FxHashMap;

pub type Bit = batsat::Lit;

pub struct Gates {
    solver: batsat::Solver<Conflicts>,
    pub one: Bit,
    ands: FxHashMap<[Bit; 2], Bit>,
    xors: FxHashMap<[Bit; 2], Bit>,
}

/// A budget in conflicts gives the same answer on every machine.
struct Conflicts {
    made: u64,
    most: u64,
}

impl Callbacks for Conflicts {
    fn on_new_clause(&mut self, _: &[Bit], kind: ClauseKind) {
        self.made += u64::from(matches!(kind, ClauseKind::Learnt));
    }

    fn stop(&self) -> bool {
        self.made > self.most
    }
}

impl Gates {
    pub fn new() -> Gates {
        let mut solver = batsat::Solver::new(SolverOpts::default(), Conflicts { made: 0, most: 0 });
        let one = Bit::new(solver.new_var_default(), true);
        let mut gates = Gates { solver, one, ands: Default::default(), xors: Default::default() };
        gates.require(&[one]);
        gates
    }

    pub fn size(&self) -> u64 {
        self.solver.num_vars().into()
    }

    pub fn conflicts(&self) -> u64 {
        self.solver.cb().made
    }

    /// The solver tries it as zero first, which keeps values small.
    pub fn input(&mut self) -> Bit {
        Bit::new(self.solver.new_var(lbool::FALSE, true), true)
    }

    fn output(&mut self) -> Bit {
        Bit::new(self.solver.new_var_default(), true)
    }

    pub fn require(&mut self, one_of: &[Bit]) {
        self.solver.add_clause_reuse(&mut one_of.to_vec());
    }

    /// Nothing if it takes more conflicts than `most`.
    pub fn solve(&mut self, most: u64) -> Option<bool> {
        self.solver.cb_mut().most = most;
        let answer = self.solver.solve_limited(&[]);
        (answer != lbool::UNDEF).then(|| answer == lbool::TRUE)
    }

    pub fn value(&self, bits: &[Bit]) -> u128 {
        let is_set = |&bit| self.solver.value_lit(bit) == lbool::TRUE;
        bits.iter().rfold(0, |value, bit| value << 1 | u128::from(is_set(bit)))
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        let key = [a.min(b), a.max(b)];
        match () {
            _ if a == !self.one || b == !self.one || a == !b => !self.one,
            _ if a == self.one || a == b => b,
            _ if b == self.one => a,
            _ => self.ands.get(&key).copied().unwrap_or_else(|| {
                let out = self.output();
                self.require(&[!out, a]);
                self.require(&[!out, b]);
                self.require(&[out, !a, !b]);
                *self.ands.entry(key).or_insert(out)
            }),
        }
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let key = [a.min(b), a.max(b)];
        match () {
            _ if !a.sign() => !self.xor(!a, b),
            _ if !b.sign() => !self.xor(a, !b),
            _ if a == b => !self.one,
            _ if a == self.one => !b,
            _ if b == self.one => !a,
            _ => self.xors.get(&key).copied().unwrap_or_else(|| {
                let out = self.output();
                for clause in [[!out, a, b], [!out, !a, !b], [out, !a, b], [out, a, !b]] {
                    self.require(&clause);
                }
                *self.xors.entry(key).or_insert(out)
            }),
        }
    }

    pub fn select(&mut self, test: Bit, yes: Bit, no: Bit) -> Bit {
        if yes == no {
            return yes;
        }
        let (first, second) = (self.and(test, yes), self.and(!test, no));
        self.or(first, second)
    }

    pub fn any(&mut self, bits: &[Bit]) -> Bit {
        bits.iter().fold(!self.one, |some, &bit| self.or(some, bit))
    }
}
