//! `==` and `<`, on all that has the built-in or the derived meaning of them.

use super::*;
use crate::program::{Def, Head};
use crate::solver::Op;
use syn::BinOp;

impl Machine<'_> {
    /// Nothing if `op` compares nothing.
    pub(super) fn compare(&mut self, op: &BinOp, a: &Value, b: &Value) -> Outcome<Option<Term>> {
        let (test, holds) = match op {
            BinOp::Eq(_) => (self.equal(a, b)?, true),
            BinOp::Ne(_) => (self.equal(a, b)?, false),
            BinOp::Lt(_) | BinOp::Ge(_) => {
                (self.order(a, b)?.map(|it| it.0), matches!(op, BinOp::Lt(_)))
            }
            BinOp::Gt(_) | BinOp::Le(_) => {
                (self.order(b, a)?.map(|it| it.0), matches!(op, BinOp::Gt(_)))
            }
            _ => return Ok(None),
        };
        Ok(Some(match test {
            Some(test) => self.terms().is(test, holds),
            None => self.variable(1, true),
        }))
    }

    /// Nothing if it is not known.
    pub(super) fn equal(&mut self, a: &Value, b: &Value) -> Outcome<Option<Term>> {
        match (self.plain(a)?, self.plain(b)?) {
            (a, b) if a.is_scalar() => Ok(self.order(&a, &b)?.map(|it| it.1)),
            (Value::Tuple(a), Value::Tuple(b)) => self.all_equal(&a, &b),
            (Value::Adt(a), Value::Adt(b))
                if a.id == b.id && self.program.only_derives(a.id, "PartialEq") =>
            {
                let mut all = self.terms().binary(Op::Eq, a.tag, b.tag);
                for (at, (first, second)) in a.variants.iter().zip(&b.variants).enumerate() {
                    if first.is_empty() || second.is_empty() {
                        continue;
                    }
                    // A type that holds itself would unfold for ever without this fork.
                    let is_it = self.terms().with(Op::Eq, a.tag, at as u128);
                    let both = self.terms().binary(Op::And, is_it, all);
                    if self.branch(both)? {
                        let Some(same) = self.nested(|this| this.all_equal(first, second))? else {
                            return Ok(None);
                        };
                        all = self.terms().binary(Op::And, all, same);
                        break;
                    }
                }
                Ok(Some(all))
            }
            (Value::Adt(first), Value::Adt(second)) if first.id == second.id => {
                let has_one_meaning =
                    matches!(self.program.member(Head::Adt(first.id), "ne"), Def::Native(..))
                        && !self.program.adts[first.id].derives("PartialEq");
                match self.program.member(Head::Adt(first.id), "eq") {
                    Def::Function(own) if has_one_meaning => {
                        let both = [first, second].map(|it| self.lend(Value::Adt(it)));
                        let result = self.call_function(own, both.into())?;
                        self.as_test(&result).map(Some)
                    }
                    _ => Ok(None),
                }
            }
            (a, b) => match (self.view(&a)?, self.view(&b)?) {
                (Some(a), Some(b)) => self.same_items(&a, &b),
                _ => Ok(None),
            },
        }
    }

    fn nested<T>(
        &mut self,
        inside: impl FnOnce(&mut Self) -> Outcome<Option<T>>,
    ) -> Outcome<Option<T>> {
        if self.calls.len() > 8 {
            return Ok(None);
        }
        self.calls.push(None);
        let result = inside(self);
        self.calls.pop();
        result
    }

    fn all_equal(&mut self, a: &[Value], b: &[Value]) -> Outcome<Option<Term>> {
        let mut all = self.truth(true);
        for (a, b) in a.iter().zip(b) {
            // A type's own `eq` may panic, and is not called once a field has differed.
            let is_plain = self.plain(a)?.is_scalar();
            if !is_plain && !self.branch(all)? {
                return Ok(Some(self.truth(false)));
            }
            let same = self.equal(a, b)?.unwrap_or_else(|| self.variable(1, true));
            all = self.terms().binary(Op::And, all, same);
        }
        Ok(Some(all))
    }

    /// Whether `a` is less than `b`, and whether they are equal, if their order is total and known.
    pub(super) fn order(&mut self, a: &Value, b: &Value) -> Outcome<Option<(Term, Term)>> {
        let (a, b) = (self.plain(a)?, self.plain(b)?);
        let (a, b, is_signed) = match self.unify(a, b)? {
            (Value::Int(a, ty), Value::Int(b, other)) if ty == other => (a, b, ty.is_signed),
            (Value::Bool(a), Value::Bool(b)) | (Value::Char(a), Value::Char(b)) => (a, b, false),
            (Value::Untyped(_, Some(a)), Value::Untyped(_, Some(b))) => {
                return Ok(Some((self.truth(a < b), self.truth(a == b))));
            }
            (Value::Tuple(a), Value::Tuple(b)) => return self.order_by_first(&a, &b),
            (Value::Adt(a), Value::Adt(b))
                if a.id == b.id
                    && self.program.only_derives(a.id, "PartialOrd")
                    && self.program.impls_of(a.id, "Ord").next().is_none()
                    && !self.program.may_be_hidden("cmp") =>
            {
                let (Some(first), Some(second)) = (self.discriminant(&a), self.discriminant(&b))
                else {
                    return Ok(None);
                };
                let has_fields =
                    self.program.adts[a.id].variants.iter().any(|it| !it.fields.is_empty());
                let is_same = self.terms().binary(Op::Eq, a.tag, b.tag);
                if has_fields && self.branch(is_same)? {
                    let at = self.variant_of(&a)?;
                    return self
                        .nested(|this| this.order_by_first(&a.variants[at], &b.variants[at]));
                }
                (first, second, true)
            }
            _ => return Ok(None),
        };
        let terms = self.terms();
        Ok(Some((terms.binary(Op::Less { is_signed }, a, b), terms.binary(Op::Eq, a, b))))
    }

    fn order_by_first(&mut self, a: &[Value], b: &[Value]) -> Outcome<Option<(Term, Term)>> {
        let (mut less, mut same) = (self.truth(false), self.truth(true));
        for (a, b) in a.iter().zip(b) {
            let Some(own) = self.order(a, b)? else { return Ok(None) };
            let terms = self.terms();
            (less, same) = (terms.select(same, own.0, less), terms.binary(Op::And, same, own.1));
        }
        Ok(Some((less, same)))
    }

    fn variant_of(&mut self, adt: &Adt) -> Outcome<usize> {
        for at in 0..adt.variants.len() - 1 {
            let is_it = self.terms().with(Op::Eq, adt.tag, at as u128);
            if self.branch(is_it)? {
                return Ok(at);
            }
        }
        Ok(adt.variants.len() - 1)
    }

    /// As 128 bits with a sign.
    pub(super) fn discriminant(&mut self, adt: &Adt) -> Option<Term> {
        let (own, mut next) = (&self.program.adts[adt.id], 0);
        let mut term = self.terms().constant(0, 128);
        for (at, variant) in own.variants.iter().enumerate() {
            let number = variant
                .discriminant
                .map_or(Some(next), |it| self.program.number(own.context, it, 0))?;
            next = number.wrapping_add(1);
            let terms = self.terms();
            let (is_it, number) =
                (terms.with(Op::Eq, adt.tag, at as u128), terms.constant(number as u128, 128));
            term = terms.select(is_it, number, term);
        }
        Some(term)
    }

    /// Puts the values that the real call compared in the place of those that are not modelled.
    pub(super) fn with_real_values(
        &mut self,
        op: &BinOp,
        operands: [Value; 2],
    ) -> Outcome<[Value; 2]> {
        let (Mode::Following(following), true) = (&mut self.mode, self.frame.is_target) else {
            return Ok(operands);
        };
        let site = syntax::operator_offset(self.frame.source, op);
        let earlier = following.compared.entry(site).or_default();
        let mut own = following.seen.comparisons.iter().filter(|it| it.site == site && it.is_own);
        let Some(real) = own.nth(std::mem::replace(earlier, *earlier + 1)) else {
            return Ok(operands);
        };
        let [a, b] = [self.plain(&operands[0])?, self.plain(&operands[1])?];
        let is_known = |it: &Value| it.term().is_some_and(|it| !self.solver.terms.is_blind(it));
        let (known, other) = match (is_known(&a), is_known(&b)) {
            (true, false) => (&a, real.operands[1]),
            (false, true) => (&b, real.operands[0]),
            _ => return Ok(operands),
        };
        let (Some(term), Some(bits)) = (known.term(), other.bits()) else { return Ok(operands) };
        let width = self.solver.terms.width(term);
        let stand_in = known.with_term(self.solver.terms.constant(bits, width));
        Ok(if std::ptr::eq(known, &a) { [a, stand_in] } else { [stand_in, b] })
    }
}
