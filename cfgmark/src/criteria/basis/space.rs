//! The exact rank of a growing set of vectors of counts.
//!
//! It keeps the equations that all the vectors so far satisfy. They start sparse and get fewer, so
//! the common case, a vector that adds nothing, is cheap to recognize.

use crate::criteria::budget::{Budget, Limit};
use cfgmark_flow::{Table, ids};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Zero};
use std::collections::BTreeMap;

/// The work allowed for one function, in products of machine words.
const ARITHMETIC_STEPS: usize = 300_000_000;

ids! {
    pub AxisId;
}

pub type Vector = Table<AxisId, u64>;

pub struct Space {
    equations: Vec<Equation>,
    budget: Budget,
}

/// A sum of multiples of coordinates, which is zero for every vector in the space.
struct Equation {
    /// An axis that is in no other equation.
    own: AxisId,
    terms: BTreeMap<AxisId, BigInt>,
}

impl Space {
    /// The space that holds only the zero vector.
    pub fn new(axes: impl Iterator<Item = AxisId>) -> Space {
        let equations = axes.map(|own| Equation { own, terms: [(own, BigInt::one())].into() });
        let budget = Budget::new(ARITHMETIC_STEPS, "its calls are too many and too varied to rank");
        Space { equations: equations.collect(), budget }
    }

    /// Adds `vector`. If that raises the rank, gives an axis that no earlier vector was given.
    pub fn add(&mut self, vector: &Vector) -> Result<Option<AxisId>, Limit> {
        let mut values: Vec<BigInt> = self.equations.iter().map(|it| it.value(vector)).collect();
        self.budget.spend(self.equations.iter().map(|it| it.terms.len()).sum())?;
        let failed = (0..values.len()).filter(|&at| !values[at].is_zero());
        let Some(sparsest) = failed.min_by_key(|&at| self.equations[at].terms.len()) else {
            return Ok(None);
        };
        let (pivot, scale) = (self.equations.swap_remove(sparsest), values.swap_remove(sparsest));
        for (equation, value) in self.equations.iter_mut().zip(values) {
            if !value.is_zero() {
                equation.eliminate(&scale, &value, &pivot);
                let words = 1 + (scale.bits() + value.bits()) as usize / 64;
                self.budget.spend(equation.terms.len() * words * words)?;
            }
        }
        Ok(Some(pivot.own))
    }
}

impl Equation {
    fn value(&self, vector: &Vector) -> BigInt {
        let terms = self.terms.iter().filter(|(axis, _)| vector[**axis] > 0);
        terms.map(|(axis, factor)| factor * vector[*axis]).sum()
    }

    /// Becomes `scale` times itself less `times` times `other`, in lowest terms.
    fn eliminate(&mut self, scale: &BigInt, times: &BigInt, other: &Equation) {
        self.terms.values_mut().for_each(|factor| *factor *= scale);
        for (&axis, factor) in &other.terms {
            *self.terms.entry(axis).or_default() -= factor * times;
        }
        self.terms.retain(|_, factor| !factor.is_zero());
        // The divisor soon settles, and from then on a remainder is far cheaper than a full gcd.
        let own = self.terms[&self.own].clone();
        let divisor = self.terms.values().fold(own, |divisor, it| divisor.gcd(&(it % &divisor)));
        self.terms.values_mut().for_each(|factor| *factor /= &divisor);
    }
}
