//! Rust's arithmetic: operators, casts, and the methods of integers.

use super::*;
use crate::IntTy;
use crate::solver::Op;
use syn::BinOp;

/// The operation of an operator or of its compound assignment.
pub fn operation(op: &BinOp, is_signed: bool) -> Option<Op> {
    use BinOp::*;
    Some(match op {
        Add(_) | AddAssign(_) => Op::Add,
        Sub(_) | SubAssign(_) => Op::Sub,
        Mul(_) | MulAssign(_) => Op::Mul,
        Div(_) | DivAssign(_) => Op::Div { is_signed },
        Rem(_) | RemAssign(_) => Op::Rem { is_signed },
        BitAnd(_) | BitAndAssign(_) => Op::And,
        BitOr(_) | BitOrAssign(_) => Op::Or,
        BitXor(_) | BitXorAssign(_) => Op::Xor,
        Shl(_) | ShlAssign(_) => Op::Shl,
        Shr(_) | ShrAssign(_) => Op::Shr { is_signed },
        _ => return None,
    })
}

impl Machine<'_> {
    /// Nothing if the operator may be overloaded.
    pub(super) fn arithmetic(
        &mut self,
        op: &BinOp,
        a: &Value,
        b: &Value,
    ) -> Outcome<Option<Value>> {
        let (a, b) = (self.plain(a)?, self.plain(b)?);
        let Some(plain) = operation(op, matches!(a, Value::Int(_, IntTy { is_signed: true, .. })))
        else {
            return Ok(None);
        };
        let is_shift = matches!(plain, Op::Shl | Op::Shr { .. });
        Ok(Some(match if is_shift { (a, b) } else { self.unify(a, b)? } {
            (Value::Bool(a), Value::Bool(b)) => Value::Bool(self.terms().binary(plain, a, b)),
            (Value::Int(a, ty), b @ (Value::Int(..) | Value::Untyped(..))) => {
                let b = match b {
                    Value::Int(b, own) if own == ty || is_shift => b,
                    Value::Untyped(_, Some(by)) => self.terms().constant(by as u128, 128),
                    _ => self.variable(ty.width, true),
                };
                if let Op::Div { .. } | Op::Rem { .. } = plain {
                    self.check_divisor(b)?;
                }
                let (result, overflows) = self.overflowing(plain, a, b, ty);
                if let Op::Div { .. } | Op::Rem { .. } = plain {
                    let fits = self.terms().not(overflows);
                    self.check(fits, Cause::NoOverflow)?;
                } else {
                    self.check_overflow(overflows)?;
                }
                Value::Int(result, ty)
            }
            (Value::Untyped(first, a), Value::Untyped(second, b)) => {
                if let (Op::Div { .. } | Op::Rem { .. }, Some(0)) = (plain, b) {
                    return Err(Stop::Panic);
                }
                let number = a.zip(b).and_then(|(a, b)| self.untyped(plain, a, b));
                Value::Untyped(first.or(second.filter(|_| !is_shift)), number)
            }
            (Value::Untyped(literal, _), Value::Int(..)) => Value::Untyped(literal, None),
            _ => return Ok(None),
        }))
    }

    /// The result, if every type that holds the operands gives it or panics.
    fn untyped(&mut self, op: Op, a: i128, b: i128) -> Option<i128> {
        let exact = match op {
            Op::Add => a.checked_add(b),
            Op::Sub => a.checked_sub(b),
            Op::Mul => a.checked_mul(b),
            Op::Div { .. } => return a.checked_div(b),
            Op::Rem { .. } => return a.checked_rem(b),
            Op::And => return Some(a & b),
            Op::Or => return Some(a | b),
            Op::Xor => return Some(a ^ b),
            Op::Shl if (0..7).contains(&b) => {
                return a.checked_mul(1 << b).filter(|it| (0..128).contains(it));
            }
            Op::Shr { .. } if (0..8).contains(&b) => return Some(a >> b),
            _ => None,
        }?;
        let is_safe = (a.min(b).min(0)..=a.max(b).max(127)).contains(&exact) || self.in_library();
        self.facts.assumed_checks |= !is_safe && self.is_checked();
        (is_safe || self.is_checked()).then_some(exact)
    }

    fn check_divisor(&mut self, by: Term) -> Outcome<()> {
        let is_zero = self.terms().with(Op::Eq, by, 0);
        let is_divisor = self.terms().not(is_zero);
        self.check(is_divisor, Cause::Check)
    }

    /// The wrapped result, and whether it overflowed. The amount of a shift may have any width.
    fn overflowing(&mut self, op: Op, a: Term, b: Term, ty: IntTy) -> (Term, Term) {
        let (terms, is_signed) = (self.terms(), ty.is_signed);
        if let Op::Shl | Op::Shr { .. } = op {
            let (fits, by) =
                (terms.within(b, 0, (ty.width - 1).into()), terms.resize(b, ty.width, false));
            let by = terms.with(Op::And, by, (ty.width - 1).into());
            return (terms.binary(op, a, by), terms.not(fits));
        }
        let (result, less) = (terms.binary(op, a, b), Op::Less { is_signed });
        let overflows = match op {
            Op::Add | Op::Sub if is_signed => {
                let moved = if op == Op::Add {
                    terms.binary(less, result, a)
                } else {
                    terms.binary(less, a, result)
                };
                let is_negative = terms.with(less, b, 0);
                terms.binary(Op::Xor, moved, is_negative)
            }
            Op::Add => terms.binary(less, result, a),
            Op::Sub => terms.binary(less, a, b),
            Op::Mul => terms.binary(Op::MulOverflows { is_signed }, a, b),
            Op::Div { is_signed: true } | Op::Rem { is_signed: true } => {
                let (is_least, is_minus_one) =
                    (terms.with(Op::Eq, a, ty.least()), terms.with(Op::Eq, b, u128::MAX));
                terms.binary(Op::And, is_least, is_minus_one)
            }
            _ => terms.truth(false),
        };
        (result, overflows)
    }

    pub(super) fn unary(&mut self, op: &syn::UnOp, value: &Value) -> Outcome<Option<Value>> {
        Ok(Some(match (matches!(op, syn::UnOp::Neg(_)), self.plain(value)?) {
            (true, Value::Untyped(literal, number)) => {
                // The least value of some type would wrap.
                let is_safe =
                    |it: &i128| *it >= 0 || !it.unsigned_abs().is_power_of_two() || *it > -128;
                Value::Untyped(literal, number.filter(is_safe).map(|it| -it))
            }
            (false, Value::Untyped(literal, _)) => Value::Untyped(literal, None),
            (true, Value::Int(term, ty)) => {
                let zero = self.terms().constant(0, ty.width);
                let (result, overflows) = self.overflowing(Op::Sub, zero, term, ty);
                self.check_overflow(overflows)?;
                Value::Int(result, ty)
            }
            (false, Value::Int(term, ty)) => Value::Int(self.terms().not(term), ty),
            (false, Value::Bool(term)) => Value::Bool(self.terms().not(term)),
            _ => return Ok(None),
        }))
    }

    pub(super) fn cast(&mut self, value: Value, ty: &Ty) -> Outcome {
        let value = self.force(value)?;
        if *ty == Ty::Any {
            self.facts.has_pointer |= value.is_pointer();
            return self.unknown_call(&[value], ty);
        }
        let (term, is_signed) = match &value {
            Value::Int(term, from) => (Some(*term), from.is_signed),
            Value::Untyped(_, number) => {
                (number.map(|it| self.terms().constant(it as u128, 128)), true)
            }
            Value::Adt(adt) => (self.discriminant(adt), true),
            other => (other.term(), false),
        };
        match (term, ty) {
            (Some(term), Ty::Int(to)) => {
                Ok(Value::Int(self.terms().resize(term, to.width, is_signed), *to))
            }
            (Some(term), Ty::Char) => Ok(Value::Char(self.terms().resize(term, 32, false))),
            (_, Ty::Ref { .. } | Ty::Bool | Ty::Foreign(..)) => self.conform(value, ty),
            _ => self.escape(&value).map(|()| self.arbitrary(ty)),
        }
    }

    /// Whether an integer has the same value in another type, and that value.
    pub(super) fn narrowed(&mut self, term: Term, from: IntTy, to: IntTy) -> (Term, Value) {
        let terms = self.terms();
        let there = terms.resize(term, to.width, from.is_signed);
        let back = terms.resize(there, from.width, to.is_signed);
        let signs = [(term, from), (there, to)]
            .map(|(it, ty)| terms.with(Op::Less { is_signed: ty.is_signed }, it, 0));
        let (same, same_sign) =
            (terms.binary(Op::Eq, back, term), terms.binary(Op::Eq, signs[0], signs[1]));
        (terms.binary(Op::And, same, same_sign), Value::Int(there, to))
    }

    pub(super) fn integer_method(
        &mut self,
        a: Term,
        ty: IntTy,
        name: &str,
        arguments: &[Value],
    ) -> Outcome<Option<Value>> {
        let (is_signed, width) = (ty.is_signed, ty.width);
        let (style, verb) = name.split_once('_').unwrap_or(("", name));
        let op = match verb {
            "add" => Some(Op::Add),
            "sub" | "neg" => Some(Op::Sub),
            "mul" => Some(Op::Mul),
            "div" => Some(Op::Div { is_signed }),
            "rem" => Some(Op::Rem { is_signed }),
            "shl" => Some(Op::Shl),
            "shr" => Some(Op::Shr { is_signed }),
            _ => None,
        };
        let takes_count = matches!(verb, "shl" | "shr" | "pow" | "left" | "right");
        let zero = self.terms().constant(0, width);
        let is_known = op.is_some() && !style.is_empty()
            || ["min", "max", "abs_diff", "pow", "rotate_left", "rotate_right"].contains(&name);
        let b = match arguments {
            [b] if is_known => self.as_int(b, if takes_count { IntTy::U32 } else { ty })?,
            [] => zero,
            _ => return Ok(None),
        };
        if let Some(op) = op {
            let (a, b) = if verb == "neg" { (zero, a) } else { (a, b) };
            return self.styled(style, op, [a, b], ty);
        }
        let (terms, less) = (self.terms(), Op::Less { is_signed });
        let count = |terms: &mut Terms, term| Value::Int(terms.resize(term, 32, false), IntTy::U32);
        let bit = |terms: &mut Terms, at: u32| {
            let moved = terms.with(Op::Shr { is_signed: false }, a, at.into());
            terms.resize(moved, 1, false)
        };
        let term = match name {
            "min" | "max" => {
                let is_less = terms.binary(less, a, b);
                if name == "min" {
                    terms.select(is_less, a, b)
                } else {
                    terms.select(is_less, b, a)
                }
            }
            "abs" | "wrapping_abs" | "unsigned_abs" | "abs_diff" => {
                let (is_less, up, down) = (
                    terms.binary(less, a, b),
                    terms.binary(Op::Sub, b, a),
                    terms.binary(Op::Sub, a, b),
                );
                let is_signed = is_signed && matches!(name, "abs" | "wrapping_abs");
                return Ok(Some(Value::Int(
                    terms.select(is_less, up, down),
                    IntTy { is_signed, ..ty },
                )));
            }
            "signum" => {
                let [below, above] = [(a, zero), (zero, a)].map(|(a, b)| {
                    let test = terms.binary(less, a, b);
                    terms.resize(test, width, false)
                });
                terms.binary(Op::Sub, above, below)
            }
            "pow" => {
                let Some(times @ ..=8) = terms.value(b) else { return Ok(None) };
                (0..times)
                    .fold(terms.constant(1, width), |product, _| terms.binary(Op::Mul, product, a))
            }
            "rotate_left" | "rotate_right" => {
                let by = terms.resize(b, width, false);
                let back = terms.binary(Op::Sub, zero, by);
                let amounts = if verb == "left" { [by, back] } else { [back, by] };
                let [up, down] = amounts.map(|it| terms.with(Op::And, it, (width - 1).into()));
                let (up, down) = (
                    terms.binary(Op::Shl, a, up),
                    terms.binary(Op::Shr { is_signed: false }, a, down),
                );
                terms.binary(Op::Or, up, down)
            }
            "swap_bytes" | "reverse_bits" | "to_be_bytes" | "to_le_bytes" => {
                let size = if name == "reverse_bits" { 1 } else { 8 };
                let mut pieces = Vec::from_iter((0..width).step_by(size as usize).map(|at| {
                    let moved = terms.with(Op::Shr { is_signed: false }, a, at.into());
                    terms.resize(moved, size, false)
                }));
                if style == "to" {
                    if name == "to_be_bytes" {
                        pieces.reverse();
                    }
                    let bytes = pieces.into_iter().map(|it| Value::Int(it, IntTy::U8)).collect();
                    return Ok(Some(Value::List(Rc::new(self.list(ListKind::Array, bytes)))));
                }
                pieces.into_iter().fold(zero, |all, piece| {
                    let (high, low) =
                        (terms.with(Op::Shl, all, size.into()), terms.resize(piece, width, false));
                    terms.binary(Op::Or, high, low)
                })
            }
            "count_ones" => {
                let sum = (0..width).fold(terms.constant(0, 8), |sum, at| {
                    let one = bit(terms, at);
                    let one = terms.resize(one, 8, false);
                    terms.binary(Op::Add, sum, one)
                });
                return Ok(Some(count(terms, sum)));
            }
            "leading_zeros" | "trailing_zeros" => {
                let zeros = (0..width).rfold(terms.constant(width.into(), 8), |further, zeros| {
                    let one =
                        bit(terms, if style == "leading" { width - 1 - zeros } else { zeros });
                    let zeros = terms.constant(zeros.into(), 8);
                    terms.select(one, zeros, further)
                });
                return Ok(Some(count(terms, zeros)));
            }
            _ => return Ok(None),
        };
        Ok(Some(Value::Int(term, ty)))
    }

    fn styled(
        &mut self,
        style: &str,
        op: Op,
        [a, b]: [Term; 2],
        ty: IntTy,
    ) -> Outcome<Option<Value>> {
        let divides = matches!(op, Op::Div { .. } | Op::Rem { .. });
        if !["checked", "wrapping", "overflowing", "saturating"].contains(&style) {
            return Ok(None);
        }
        if divides && style != "checked" {
            self.check_divisor(b)?;
        }
        let (result, overflows) = self.overflowing(op, a, b, ty);
        let (terms, wrapped) = (self.terms(), Value::Int(result, ty));
        Ok(Some(match style {
            "wrapping" => wrapped,
            "overflowing" => Value::Tuple(Rc::new(vec![wrapped, Value::Bool(overflows)])),
            "checked" => {
                let by_zero = if divides { terms.with(Op::Eq, b, 0) } else { terms.truth(false) };
                let fails = terms.binary(Op::Or, overflows, by_zero);
                let is_some = terms.not(fails);
                self.either("Option", is_some, [Vec::new(), vec![wrapped]])
            }
            _ => {
                let [sign_a, sign_b] =
                    [a, b].map(|it| terms.with(Op::Less { is_signed: ty.is_signed }, it, 0));
                let goes_down = match op {
                    Op::Add => sign_b,
                    Op::Sub => terms.not(sign_b),
                    _ => terms.binary(Op::Xor, sign_a, sign_b),
                };
                let [least, most] = [ty.least(), ty.most()].map(|it| terms.constant(it, ty.width));
                let limit = terms.select(goes_down, least, most);
                Value::Int(terms.select(overflows, limit, result), ty)
            }
        }))
    }
}
