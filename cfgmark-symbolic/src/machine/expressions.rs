//! Expressions that give a value.

use super::*;
use crate::IntTy;
use crate::program::{Def, Space, address, has_cfg};
use syn::{Expr, Lit, UnOp};

impl Machine<'_> {
    pub(super) fn expression(&mut self, expr: &'static Expr) -> Outcome {
        self.steps += 1;
        if self.steps > self.last_step {
            return beyond("a call of it takes too many steps");
        }
        match expr {
            Expr::Binary(_) | Expr::Unary(_) if syntax::is_compound(expr) => {
                self.decision_value(expr)
            }
            Expr::Lit(e) => Ok(self.literal(&e.lit, false)),
            Expr::Path(e) => self.path(&e.qself, &e.path),
            Expr::Paren(e) => self.expression(&e.expr),
            Expr::Index(e) => match self.index(e)? {
                Ok((view, at, _)) => self.item_value(&view, at),
                Err(place) => self.read(&place),
            },
            Expr::Field(_) | Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), .. }) => {
                let place = self.place(expr)?;
                self.read(&place)
            }
            Expr::Unary(e) => match syntax::unwrapped(&e.expr) {
                Expr::Lit(number) if matches!(e.op, UnOp::Neg(_)) => {
                    Ok(self.literal(&number.lit, true))
                }
                _ => {
                    let value = self.expression(&e.expr)?;
                    self.unary(&e.op, &value)?
                        .map_or_else(|| self.unknown_call(&[value], &Ty::Any), Ok)
                }
            },
            Expr::Binary(e) if syntax::is_compound_assignment(&e.op) => self.update(e),
            Expr::Binary(e) => self.binary(e),
            Expr::Assign(e) => {
                let value = self.expression(&e.right)?;
                self.assign(&e.left, value).map(|()| Value::unit())
            }
            Expr::Cast(e) => {
                let (value, ty) = (self.expression(&e.expr)?, self.ty(&e.ty));

                self.cast(value, &ty)
            }
            Expr::Reference(e) => Ok(self.place(&e.expr)?.borrowed(e.mutability.is_some())),
            Expr::Tuple(e) => Ok(Value::Tuple(Rc::new(self.expressions(&e.elems)?))),
            Expr::Array(e) => self.listed(ListKind::Array, &e.elems),
            Expr::Repeat(e) => self.repeated(ListKind::Array, &e.expr, &e.len),
            Expr::Range(e) => self.range(e),
            Expr::Struct(e) => self.structure(e),
            Expr::Call(e) => self.function_call(e),
            Expr::MethodCall(e) => self.method_call(e),
            Expr::Closure(e) => self.closure(e),
            Expr::Macro(e) => self.macro_call(&e.mac),
            Expr::Const(e) if !self.frame.is_target => self.block(&e.block),
            Expr::Const(_) => Ok(Value::Unknown),
            Expr::Async(e) => self.lose_sight_of(e),
            Expr::Await(e) => {
                let future = self.expression(&e.base)?;
                self.unknown_call(&[future], &Ty::Any)
            }
            Expr::RawAddr(_) => beyond("it makes a raw pointer"),
            _ => self.control(expr),
        }
    }

    pub(super) fn expressions(
        &mut self,
        all: impl IntoIterator<Item = &'static Expr>,
    ) -> Outcome<Vec<Value>> {
        let one = |expr| match has_cfg(syntax::attributes(expr)) {
            true => beyond("an argument or item of it is under `#[cfg]`"),
            false => self.expression(expr),
        };
        all.into_iter().map(one).collect()
    }

    pub(super) fn literal(&mut self, literal: &'static Lit, is_negative: bool) -> Value {
        match literal {
            Lit::Bool(it) => Value::Bool(self.truth(it.value)),
            Lit::Char(it) => Value::Char(self.terms().constant(it.value().into(), 32)),
            Lit::Byte(it) => Value::Int(self.terms().constant(it.value().into(), 8), IntTy::U8),
            Lit::Str(it) => {
                let text = self.bytes(ListKind::String, it.value().as_bytes());
                self.slice_of(text, true, 0, false)
            }
            Lit::ByteStr(it) => {
                let bytes = self.bytes(ListKind::Array, &it.value());
                self.lend(Value::List(Rc::new(bytes)))
            }
            Lit::Int(it) => {
                let digits = it.base10_digits();
                let Ok(size) = digits.trim_start_matches('-').parse::<u128>() else {
                    return Value::Unknown;
                };
                let bits =
                    if is_negative != digits.starts_with('-') { size.wrapping_neg() } else { size };
                match (IntTy::named(it.suffix()), it.suffix()) {
                    (Some(ty), _) => Value::Int(self.terms().constant(bits, ty.width), ty),
                    (None, "") => {
                        // A model's literal has another type in each use of the model.
                        let own = (!self.in_library()).then(|| Literal(address(it)));
                        self.integer_literal(
                            own,
                            (size <= i128::MAX as u128).then_some(bits as i128),
                        )
                    }
                    _ => Value::Unknown,
                }
            }
            _ => Value::Unknown,
        }
    }

    fn binary(&mut self, e: &'static syn::ExprBinary) -> Outcome {
        if integers::operation(&e.op, false).is_some() {
            let operands = [self.expression(&e.left)?, self.expression(&e.right)?];
            let result = self.arithmetic(&e.op, &operands[0], &operands[1])?;
            return result.map_or_else(|| self.unknown_call(&operands, &Ty::Any), Ok);
        }
        let operands = [self.operand(&e.left)?, self.operand(&e.right)?];
        let [a, b] = self.with_real_values(&e.op, operands)?;
        Ok(self.compare(&e.op, &a, &b)?.map_or(Value::Unknown, Value::Bool))
    }

    /// What is compared may have no size.
    pub(super) fn operand(&mut self, expr: &'static Expr) -> Outcome {
        let is_sliced = |e: &syn::ExprIndex| matches!(*e.index, Expr::Range(_));
        match expr {
            Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), .. }) => {}
            Expr::Index(e) if is_sliced(e) => {}
            _ => return self.expression(expr),
        }
        let place = self.place(expr)?;
        if place.at.as_ref().is_some_and(|it| it.window.is_some()) {
            Ok(place.borrowed(false))
        } else {
            self.read(&place)
        }
    }

    pub(super) fn listed(
        &mut self,
        kind: ListKind,
        items: impl IntoIterator<Item = &'static Expr>,
    ) -> Outcome {
        let items = self.expressions(items)?;
        for pair in items.windows(2) {
            self.unify(pair[0].clone(), pair[1].clone())?;
        }
        Ok(Value::List(Rc::new(self.list(kind, items))))
    }

    pub(super) fn repeated(
        &mut self,
        kind: ListKind,
        item: &'static Expr,
        len: &'static Expr,
    ) -> Outcome {
        let (rest, len) = (Rest::Same(self.expression(item)?), self.expression(len)?);
        let len = self.as_int(&len, IntTy::USIZE)?;
        Ok(Value::List(Rc::new(List::new(kind, len, rest))))
    }

    fn range(&mut self, e: &'static syn::ExprRange) -> Outcome {
        let mut ends = self.expressions(e.start.iter().chain(&e.end).map(|it| &**it))?;
        if let [start, end] = &ends[..] {
            let (start, end) = (self.force(start.clone())?, self.force(end.clone())?);
            ends = match self.unify(start, end)? {
                (known, Value::Unknown) => vec![known.clone(), self.like(&known)],
                (start, end) => vec![start, end],
            };
        }
        let name = match (&e.start, &e.end, matches!(e.limits, syn::RangeLimits::Closed(_))) {
            (Some(_), Some(_), false) => "Range",
            (Some(_), Some(_), true) => {
                ends.push(Value::Bool(self.truth(false)));
                "RangeInclusive"
            }
            (Some(_), None, _) => "RangeFrom",
            (None, Some(_), false) => "RangeTo",
            (None, Some(_), true) => "RangeToInclusive",
            (None, None, _) => "RangeFull",
        };
        self.standard(name, ends)
    }

    /// The struct or variant that a path in a literal or a pattern names.
    pub(super) fn variant_at(
        &self,
        path: &'static syn::Path,
        space: Space,
    ) -> Option<(crate::program::AdtId, usize)> {
        match self.program.resolve(self.frame.context, path, space) {
            Def::Variant(id, at) => Some((id, at)),
            Def::Adt(id) => Some((id, 0)),
            _ => None,
        }
    }

    fn structure(&mut self, e: &'static syn::ExprStruct) -> Outcome {
        if e.fields.iter().any(|it| has_cfg(&it.attrs)) {
            return beyond("a field of it is under `#[cfg]`");
        }
        let given = self.expressions(e.fields.iter().map(|it| &it.expr))?;
        let rest = e.rest.as_ref().map(|it| self.expression(it)).transpose()?;
        let rest = self.force(rest.unwrap_or(Value::Unknown))?;
        let Some((id, at)) = self.variant_at(&e.path, Space::Types).filter(|_| e.qself.is_none())
        else {
            return self.unknown_call(&[&given[..], &[rest]].concat(), &Ty::Any);
        };
        let variant = &self.program.adts[id].variants[at];
        let inherited = |field| rest.part(Step::Field(field)).cloned().unwrap_or(Value::Unknown);
        let mut fields = Vec::from_iter((0..variant.fields.len()).map(inherited));
        for (field, value) in e.fields.iter().zip(given) {
            match variant.field(&field.member).and_then(|it| fields.get_mut(it)) {
                Some(slot) => *slot = value,
                None => {
                    return beyond("it builds a struct with a field that cfgmark does not know");
                }
            }
        }
        self.construct(id, at, fields)
    }

    fn function_call(&mut self, e: &'static syn::ExprCall) -> Outcome {
        let place = self.place(&e.func)?;
        let callee = self.read(&place)?;
        let arguments = self.expressions(&e.args)?;
        let is_unknown = matches!(callee, Value::Unknown);
        if let (true, Expr::Path(e)) =
            (is_unknown && arguments.iter().any(Value::is_pointer), &*e.func)
        {
            let makes_pointer = |it: &syn::PathSegment| {
                ["ptr", "NonNull", "from_mut", "from_ref", "transmute"]
                    .iter()
                    .any(|name| it.ident == name)
            };
            self.facts.has_pointer |= e.path.segments.iter().any(makes_pointer);
        }
        let lost_before = std::mem::take(&mut self.facts.has_lost_call);
        let result = self.call(callee, arguments)?;
        if std::mem::replace(&mut self.facts.has_lost_call, lost_before) || is_unknown {
            let (source, span) = (self.frame.source, self.span(&e.func));
            self.note_unmodelled(|| format!("{}()", source.excerpt(span)));
        }
        Ok(result)
    }

    /// Code that can do anything to the variables that it names.
    pub(super) fn lose_sight_of(&mut self, code: &'static impl quote::ToTokens) -> Outcome {
        for (_, cell) in self.named_in(code) {
            let place = Place { at: Some(Pointer::to(cell)), is_mutable: true };
            self.escape(&place.borrowed(true))?;
            // A macro can also declare the name again, with another type.
            self.cells[cell].value = Value::Unknown;
        }
        Ok(Value::Unknown)
    }
}
