//! What the library's models cannot say in Rust.

use super::*;
use crate::IntTy;
use crate::program::{Def, Head, Space};
use crate::solver::Op;

impl Machine<'_> {
    pub(super) fn builtin(&mut self, name: &str, arguments: Vec<Value>) -> Outcome {
        let unmodelled = || beyond("a model of the standard library does not apply");
        let test = match (name, &arguments[..]) {
            ("unknown", []) => return Ok(Value::Unknown),
            ("pending", [value]) => return Ok(Value::Pending(Rc::new(value.clone()))),
            ("into_iter", [value]) => return self.iterator_over(value.clone()),
            ("char", [code]) => return self.as_int(code, IntTy::U32).map(Value::Char),
            // A `Sum` or a `FromIterator` of the workspace's may leave some items for later.
            ("owned", [value]) if !self.can_change(value) => return Ok(value.clone()),
            // One of two references may have been coerced to the type of the other.
            ("alike", [a, b]) if self.depth(a)? == self.depth(b)? => true,
            ("integer", [value]) if !self.can_change(value) => {
                let value = self.plain(value)?;
                return if value.head() == Some(Head::Int) { Ok(value) } else { unmodelled() };
            }
            // Collecting into an `Option` or a `Result` stops early.
            ("collectable", [value]) => {
                let is_plain =
                    self.plain(value)?.head().is_some_and(|it| !matches!(it, Head::Adt(_)));
                return if is_plain { Ok(value.clone()) } else { unmodelled() };
            }
            ("purely", [closure, argument]) => {
                return self.purely(closure.clone(), argument.clone());
            }
            ("select", [test, yes, no]) => {
                let (test, (yes, no)) = (self.as_test(test)?, self.unify(yes.clone(), no.clone())?);
                return match (yes.term(), no.term()) {
                    (Some(first), Some(second)) => {
                        Ok(yes.with_term(self.terms().select(test, first, second)))
                    }
                    _ => self.branch(test).map(|holds| if holds { yes } else { no }),
                };
            }
            ("set_len", [list, len]) => {
                let (Some(view), len) = (self.view(list)?, self.as_int(len, IntTy::USIZE)?) else {
                    return unmodelled();
                };
                self.note_change(&view.list)?;
                if let Some(Value::List(list)) = self.slot_at(&view.list) {
                    Rc::make_mut(list).len = len;
                }
                return Ok(Value::unit());
            }
            ("fits", [list, index]) => {
                let (Some(view), index) = (self.view(list)?, self.plain(index)?) else {
                    return unmodelled();
                };
                return self
                    .extent(&view, &index)?
                    .map_or_else(unmodelled, |it| Ok(Value::Bool(it.2)));
            }
            ("is_char" | "is_text" | "is_list", [pattern]) => {
                match (self.plain(pattern)?, self.view(pattern)?) {
                    (Value::Char(_), _) => name == "is_char",
                    (Value::Closure(_) | Value::Function(_), _) => false,
                    (_, Some(view)) => {
                        name == if view.window.is_text { "is_text" } else { "is_list" }
                    }
                    _ => return unmodelled(),
                }
            }
            _ => return unmodelled(),
        };
        Ok(Value::Bool(self.truth(test)))
    }

    /// How many pointers lead to a value, and its type.
    fn depth(&mut self, value: &Value) -> Outcome<(usize, Option<Head>)> {
        let (mut place, mut pointers) = (self.temporary(value.clone(), 0), 0);
        while let Some(inner) = self.pointee(&place)? {
            (place, pointers) = (inner, pointers + 1);
        }
        Ok((pointers, self.read(&place)?.head()))
    }

    /// The second variant of `Option` or `Result` if `is_second`, and else the first.
    pub(super) fn either(
        &mut self,
        name: &str,
        is_second: Term,
        variants: [Vec<Value>; 2],
    ) -> Value {
        let Def::Adt(id) = self.program.standard(name, Space::Types) else { return Value::Unknown };
        let tag = self.terms().resize(is_second, TAG_WIDTH, false);
        Value::Adt(Rc::new(Adt { id, tag, variants: variants.into() }))
    }

    pub(super) fn standard(&mut self, name: &str, fields: Vec<Value>) -> Outcome {
        let Def::Adt(id) = self.program.standard(name, Space::Types) else {
            return Ok(Value::Unknown);
        };
        self.construct(id, 0, fields)
    }

    pub(super) fn is_standard(&self, adt: &Adt, name: &str) -> bool {
        let own = &self.program.adts[adt.id];
        own.name == name && self.program.is_library(own.context.scope)
    }

    pub(super) fn native_constant(&mut self, ty: &Ty, name: &str) -> Option<Value> {
        let (bits, ty) = match (ty, name) {
            (Ty::Int(ty), "MIN") => (ty.least(), *ty),
            (Ty::Int(ty), "MAX") => (ty.most(), *ty),
            (Ty::Int(ty), "BITS") => (ty.width.into(), IntTy::U32),
            (Ty::Char, "MAX") => {
                return Some(Value::Char(self.terms().constant(char::MAX.into(), 32)));
            }
            _ => return None,
        };
        Some(Value::Int(self.terms().constant(bits, ty.width), ty))
    }

    /// `TYPE::name(arguments)`, where `name` takes no `self`.
    pub(super) fn native_function(
        &mut self,
        ty: &Ty,
        name: &str,
        arguments: &[Value],
    ) -> Outcome<Option<Value>> {
        Ok(match (ty, name, arguments) {
            (Ty::String | Ty::Vec(_), "new", [])
            | (Ty::String | Ty::Vec(_), "with_capacity", [_])
            | (_, "default", []) => Some(self.default_of(ty)?),
            (Ty::Boxed(_), "new", [value]) => Some(Value::Boxed(Rc::new(value.clone()))),
            (Ty::Int(_) | Ty::Char | Ty::String, "from", [value]) => self.convert(value, ty)?,
            (Ty::Int(ty), "from_be_bytes" | "from_le_bytes", [bytes]) => {
                let count = ty.width as usize / 8;
                let bytes = self
                    .conform(bytes.clone(), &Ty::Array(Ty::Int(IntTy::U8).into(), Some(count)))?;
                let Some(view) = self.view(&bytes)? else { return Ok(None) };
                let mut all = self.terms().constant(0, ty.width);
                for at in 0..count {
                    let index =
                        self.size(if name == "from_be_bytes" { at } else { count - 1 - at });
                    let byte = self.item_value(&view, index)?;
                    let (byte, terms) = (self.as_int(&byte, IntTy::U8)?, self.terms());
                    let (high, low) =
                        (terms.with(Op::Shl, all, 8), terms.resize(byte, ty.width, false));
                    all = terms.binary(Op::Or, high, low);
                }
                Some(Value::Int(all, *ty))
            }
            (Ty::Int(to), "try_from", [value]) => match self.force(value.clone())? {
                Value::Int(term, from) => {
                    let (fits, value) = self.narrowed(term, from, *to);
                    let fails = self.terms().not(fits);
                    Some(self.either("Result", fails, [vec![value], vec![Value::Unknown]]))
                }
                _ => None,
            },
            _ => None,
        })
    }

    pub(super) fn default_of(&mut self, ty: &Ty) -> Outcome {
        let program = self.program;
        Ok(match ty {
            Ty::Bool => Value::Bool(self.truth(false)),
            Ty::Int(ty) => Value::Int(self.terms().constant(0, ty.width), *ty),
            Ty::String | Ty::Vec(_) => {
                let kind = if *ty == Ty::String { ListKind::String } else { ListKind::Vec };
                let item = ty.parts().first().cloned().unwrap_or(Ty::Int(IntTy::U8));
                let list =
                    List { rest: Rest::Each(Origin::Type(item)), ..self.list(kind, Vec::new()) };
                if ty.has_dyn() { Value::Unknown } else { Value::List(Rc::new(list)) }
            }
            Ty::Adt(id, _) if program.standard("Option", Space::Types) == Def::Adt(*id) => {
                self.construct(*id, 0, Vec::new())?
            }
            Ty::Adt(id, arguments)
                if program.only_derives(*id, "Default") && !program.adts[*id].is_enum =>
            {
                let fields = program
                    .field_types(*id, 0, arguments)
                    .into_iter()
                    .map(|it| self.default_of(&it));
                let fields = fields.collect::<Outcome<_>>()?;
                self.construct(*id, 0, fields)?
            }
            _ => self.arbitrary(ty),
        })
    }

    /// The `is_ascii` and `to_ascii` methods of `char` and `u8`.
    pub(super) fn ascii_method(&mut self, value: &Value, name: &str) -> Option<Value> {
        let (code, terms) = (value.term()?, self.terms());
        let ranges = match name {
            "is_ascii" => "\0\x7f",
            "is_ascii_alphabetic" => "AZaz",
            "is_ascii_alphanumeric" => "09AZaz",
            "is_ascii_control" => "\0\x1f\x7f\x7f",
            "is_ascii_digit" => "09",
            "is_ascii_graphic" => "!~",
            "is_ascii_hexdigit" => "09AFaf",
            "is_ascii_lowercase" | "to_ascii_uppercase" => "az",
            "is_ascii_punctuation" => "!/:@[`{~",
            "is_ascii_uppercase" | "to_ascii_lowercase" => "AZ",
            "is_ascii_whitespace" => "\t\n\x0c\r  ",
            _ => return None,
        };
        let is_among = ranges.as_bytes().chunks(2).fold(terms.truth(false), |so_far, ends| {
            let is_within = terms.within(code, ends[0].into(), ends[1].into());
            terms.binary(Op::Or, so_far, is_within)
        });
        let other_case = terms.with(Op::Xor, code, 0x20);
        Some(match name.starts_with("is") {
            true => Value::Bool(is_among),
            false => value.with_term(terms.select(is_among, other_case, code)),
        })
    }
}
