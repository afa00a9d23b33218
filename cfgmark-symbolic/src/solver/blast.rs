//! The embedded solver: turns terms into circuits, lowest bit first.

use super::gates::{Bit, Gates};
use super::term::{Node, Op, Term, Terms};
use super::{Answer, Effort};
use rustc_hash::FxHashMap;

/// A larger circuit is not solved.
const MOST_GATES: u64 = 400_000;
/// A conflict costs more in a larger circuit, so this many gates count as one more of each.
const GATES_PER_WEIGHT: u64 = 2_000;

type Word = Vec<Bit>;

pub fn solve(terms: &Terms, goals: &[Term], budget: Effort) -> (Answer, Effort) {
    let (mut gates, mut words) = (Gates::new(), FxHashMap::<Term, Word>::default());
    let mut variables = Vec::new();
    for term in terms.parts(goals) {
        let (width, one) = (terms.width(term) as usize, gates.one);
        let word = match terms.node(term) {
            Node::Constant(bits) => (0..width).map(|at| one ^ (bits >> at & 1 == 0)).collect(),
            Node::Variable { id, .. } => {
                variables.push((id, term));
                (0..width).map(|_| gates.input()).collect()
            }
            Node::Not(a) => inverted(&words[&a]),
            Node::Binary(op, a, b) => gates.binary(op, &words[&a], &words[&b]),
            Node::Select(test, yes, no) => gates.either(words[&test][0], &words[&yes], &words[&no]),
            Node::Resize { from, is_signed } => gates.resized(&words[&from], width, is_signed),
        };
        if gates.size() > MOST_GATES {
            return (Answer::Unknown, budget);
        }
        words.insert(term, word);
    }
    goals.iter().for_each(|goal| gates.require(&words[goal]));
    let weight = 1 + gates.size() / GATES_PER_WEIGHT;
    let answer = match gates.solve(budget / weight) {
        Some(true) => {
            Answer::Sat(variables.iter().map(|(id, it)| (*id, gates.value(&words[it]))).collect())
        }
        Some(false) => Answer::Unsat,
        None => Answer::Unknown,
    };
    (answer, 2 + gates.size() / 20 + gates.conflicts() * weight)
}

fn inverted(a: &[Bit]) -> Word {
    a.iter().map(|&bit| !bit).collect()
}

fn top(a: &[Bit]) -> Bit {
    a[a.len() - 1]
}

impl Gates {
    fn binary(&mut self, op: Op, a: &[Bit], b: &[Bit]) -> Word {
        let (width, one) = (a.len(), self.one);
        match op {
            Op::And => self.each(a, b, Gates::and),
            Op::Or => self.each(a, b, Gates::or),
            Op::Xor => self.each(a, b, Gates::xor),
            Op::Add => self.add(a, b, !one).0,
            Op::Sub => self.add(a, &inverted(b), one).0,
            Op::Mul => self.multiply(a, b),
            Op::Div { is_signed } | Op::Rem { is_signed } => {
                let [sign_a, sign_b] = [a, b].map(|it| if is_signed { top(it) } else { !one });
                let (a, b) = (self.negated_if(sign_a, a), self.negated_if(sign_b, b));
                let (quotient, remainder) = self.divide(&a, &b);
                let differ = self.xor(sign_a, sign_b);
                match op {
                    Op::Div { .. } => self.negated_if(differ, &quotient),
                    _ => self.negated_if(sign_a, &remainder),
                }
            }
            Op::Shl => {
                let mirrored: Word = a.iter().rev().copied().collect();
                self.shift_down(&mirrored, b, !one).into_iter().rev().collect()
            }
            Op::Shr { is_signed } => self.shift_down(a, b, if is_signed { top(a) } else { !one }),
            Op::Eq => vec![!self.differ(a, b)],
            Op::Less { is_signed } => vec![self.less(a, b, is_signed)],
            Op::MulOverflows { is_signed } => {
                let [a, b] = [a, b].map(|it| self.resized(it, 2 * width, is_signed));
                let product = self.multiply(&a, &b);
                vec![self.differ(&product, &self.resized(&product[..width], 2 * width, is_signed))]
            }
        }
    }

    fn each(&mut self, a: &[Bit], b: &[Bit], gate: impl Fn(&mut Gates, Bit, Bit) -> Bit) -> Word {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    fn either(&mut self, test: Bit, yes: &[Bit], no: &[Bit]) -> Word {
        self.each(yes, no, |gates, yes, no| gates.select(test, yes, no))
    }

    fn resized(&self, a: &[Bit], width: usize, is_signed: bool) -> Word {
        let fill = if is_signed { top(a) } else { !self.one };
        a.iter().copied().chain(std::iter::repeat(fill)).take(width).collect()
    }

    fn differ(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        let differences = self.each(a, b, Gates::xor);
        self.any(&differences)
    }

    fn less(&mut self, a: &[Bit], b: &[Bit], is_signed: bool) -> Bit {
        (0..a.len()).fold(!self.one, |below, at| {
            let differ = self.xor(a[at], b[at]);
            self.select(differ, if is_signed && at + 1 == a.len() { a[at] } else { b[at] }, below)
        })
    }

    /// The sum, and what is carried out of it.
    fn add(&mut self, a: &[Bit], b: &[Bit], mut carry: Bit) -> (Word, Bit) {
        let sum = a.iter().zip(b).map(|(&a, &b)| {
            let half = self.xor(a, b);
            let (bit, both, passed) =
                (self.xor(half, carry), self.and(a, b), self.and(half, carry));
            carry = self.or(both, passed);
            bit
        });
        (sum.collect(), carry)
    }

    fn negated_if(&mut self, test: Bit, a: &[Bit]) -> Word {
        let flipped = self.each(a, &vec![test; a.len()], Gates::xor);
        self.add(&flipped, &vec![!self.one; a.len()], test).0
    }

    fn multiply(&mut self, a: &[Bit], b: &[Bit]) -> Word {
        let mut product = vec![!self.one; a.len()];
        for (at, &bit) in b.iter().enumerate() {
            let row = self.each(a, &vec![bit; a.len() - at], Gates::and);
            let sum = self.add(&product[at..], &row, !self.one).0;
            product[at..].copy_from_slice(&sum);
        }
        product
    }

    fn divide(&mut self, a: &[Bit], b: &[Bit]) -> (Word, Word) {
        let (width, one) = (a.len(), self.one);
        let (mut quotient, mut remainder) = (vec![!one; width], Word::new());
        // A remainder is no longer than a constant divisor, which keeps that circuit narrow.
        let is_constant = b.iter().all(|&it| it == one || it == !one);
        let longest = b.iter().rposition(|&it| it == one).filter(|_| is_constant);
        for at in (0..width).rev() {
            remainder.insert(0, a[at]);
            let known = remainder.len();
            let (difference, fits) = self.add(&remainder, &inverted(&b[..known]), one);
            let is_longer = self.any(&b[known..]);
            quotient[at] = self.and(fits, !is_longer);
            remainder = self.either(quotient[at], &difference, &remainder);
            remainder.truncate(longest.map_or(width, |it| it + 1));
        }
        let remainder = self.resized(&remainder, width, false);
        // This follows from the circuit, but the solver would take too long to find it.
        let (is_divisor, is_below) = (self.any(b), self.less(&remainder, b, false));
        self.require(&[!is_divisor, is_below]);
        (quotient, remainder)
    }

    fn shift_down(&mut self, a: &[Bit], by: &[Bit], fill: Bit) -> Word {
        by.iter().enumerate().fold(a.to_vec(), |word, (at, &bit)| {
            let moved = word.iter().copied().skip(1 << at.min(8)).chain(std::iter::repeat(fill));
            self.either(bit, &Vec::from_iter(moved.take(a.len())), &word)
        })
    }
}
