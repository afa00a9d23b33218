//! Inputs and arbitrary values, which take shape only as far as the code looks at them.

use super::*;
use crate::IntTy;
use crate::inputs::{Input, ListForm, Meaning, Shape};
use crate::program::{AdtId, address};
use crate::solver::{Node, Op};

impl Machine<'_> {
    pub(super) fn arguments(&mut self) -> Outcome<Vec<Value>> {
        let types = self.program.parameter_types(self.function);
        let way = if let Mode::Following(it) = &self.mode {
            Some(it.input.number() as usize)
        } else {
            None
        };
        let inputs = &self.program.functions[self.function].signature.inputs;
        let arguments = types.iter().zip(inputs).enumerate().map(|(at, (ty, syntax))| match ty {
            _ if way.is_some() => self.defer(Origin::Input(
                way.map(|maker| Part::Of { maker, at }).into_iter().collect(),
            )),
            // Only here is it sure that nothing else leads to the same place.
            Ty::Ref { is_mutable: true, to } => self.any_reference(to, address(syntax), true),
            _ => self.arbitrary(ty),
        });
        Ok(arguments.collect())
    }

    pub(super) fn defer(&mut self, origin: Origin) -> Value {
        Value::Lazy(self.lazies.push(Err(origin)))
    }

    pub(super) fn force(&mut self, value: Value) -> Outcome {
        let Value::Lazy(id) = value else { return Ok(value) };
        let value = match self.lazies[id].clone() {
            Ok(value) => return Ok(value),
            Err(Origin::Like(old)) => self.like(&old),
            Err(Origin::Type(ty)) => self.shaped(&ty),
            Err(Origin::Input(path)) => self.input(path)?,
        };
        let value = self.force(value)?;
        self.lazies[id] = Ok(value.clone());
        Ok(value)
    }

    pub(super) fn arbitrary(&mut self, ty: &Ty) -> Value {
        match ty {
            Ty::Bool | Ty::Char | Ty::Int(_) => self.shaped(ty),
            _ if ty.has_dyn() => Value::Unknown,
            Ty::Adt(..) | Ty::String => self.defer(Origin::Type(ty.clone())),
            _ if ty.parts().is_empty() => Value::Unknown,
            _ => self.defer(Origin::Type(ty.clone())),
        }
    }

    fn shaped(&mut self, ty: &Ty) -> Value {
        let list = |kind, len, item: &Ty| {
            let rest = Rest::Each(Origin::Type(item.clone()));
            Value::List(Rc::new(List::new(kind, len, rest)))
        };
        match ty {
            Ty::Bool => Value::Bool(self.variable(1, true)),
            Ty::Int(ty) => Value::Int(self.variable(ty.width, true), *ty),
            Ty::Char => {
                let code = self.variable(32, true);
                self.character(code)
            }
            Ty::Tuple(parts) => {
                Value::Tuple(Rc::new(parts.iter().map(|it| self.arbitrary(it)).collect()))
            }
            Ty::Adt(id, arguments) => self.any_variant(*id, arguments),
            Ty::Boxed(inner) => Value::Boxed(Rc::new(self.arbitrary(inner))),
            Ty::String => list(ListKind::String, self.any_len(true), &Ty::Int(IntTy::U8)),
            Ty::Vec(item) => list(ListKind::Vec, self.any_len(takes_room(item)), item),
            Ty::Array(item, Some(len)) => list(ListKind::Array, self.size(*len), item),
            Ty::Array(item, None) => list(ListKind::Array, self.any_len(takes_room(item)), item),
            Ty::Ref { is_mutable: false, to } => self.any_reference(to, 0, false),
            _ => Value::Unknown,
        }
    }

    fn any_reference(&mut self, to: &Ty, site: usize, is_mutable: bool) -> Value {
        let owner = match to {
            Ty::Str => self.shaped(&Ty::String),
            Ty::Slice(item) => self.shaped(&Ty::Vec(item.clone())),
            _ => {
                let value = self.arbitrary(to);
                return self.temporary(value, site).borrowed(is_mutable);
            }
        };
        let Value::List(list) = owner else { return Value::Unknown };
        self.slice_of(Rc::unwrap_or_clone(list), *to == Ty::Str, site, is_mutable)
    }

    fn character(&mut self, code: Term) -> Value {
        let terms = self.terms();
        let (low, high) = (terms.within(code, 0, 0xd7ff), terms.within(code, 0xe000, 0x10_ffff));
        let is_valid = terms.binary(Op::Or, low, high);
        self.axioms.push(is_valid);
        Value::Char(code)
    }

    /// No list of items that take room has more than `isize::MAX`.
    pub(super) fn any_len(&mut self, takes_room: bool) -> Term {
        let len = self.variable(IntTy::POINTER_WIDTH - u32::from(takes_room), true);
        self.terms().resize(len, IntTy::POINTER_WIDTH, false)
    }

    pub(super) fn any_variant(&mut self, id: AdtId, arguments: &[Ty]) -> Value {
        let (program, count) = (self.program, self.program.adts[id].variants.len());
        if !program.adts[id].is_plain || count == 0 {
            return Value::Unknown;
        }
        let tag = if count == 1 {
            self.terms().constant(0, TAG_WIDTH)
        } else {
            self.variable(TAG_WIDTH, true)
        };
        self.bound(tag, count - 1);
        let mut fields = |at| {
            let types = program.field_types(id, at, arguments).into_iter();
            types
                .map(|ty| if ty.has_dyn() { Value::Unknown } else { self.defer(Origin::Type(ty)) })
                .collect()
        };
        let variants = (0..count).map(&mut fields).collect();
        Value::Adt(Rc::new(Adt { id, tag, variants }))
    }

    fn bound(&mut self, term: Term, most: usize) {
        let fits = self.terms().within(term, 0, most as u128);
        if self.terms().value(fits).is_none() {
            self.axioms.push(fits);
        }
    }

    /// Copies of a list each ask for its items, and must get the same ones.
    fn input(&mut self, path: Rc<[Part]>) -> Outcome {
        let Mode::Following(following) = &self.mode else { return Ok(Value::Unknown) };
        if let Some(known) = following.built.get(&path) {
            return Ok(known.clone());
        }
        let (plan, whole) = (following.plan, following.input);
        let (model, terms) = (&mut self.model, &self.solver.terms);
        let seed = whole.at(&path, |index| model.value(terms, index));
        let value = self.build(plan.shape_at(&path), seed, &path)?;
        if let Mode::Following(following) = &mut self.mode {
            following.built.insert(path, value.clone());
        }
        Ok(value)
    }

    fn leaf(&mut self, width: u32, seed: Option<&Input>, path: &Rc<[Part]>) -> Term {
        let term = self.variable(width, false);
        if let (Node::Variable { id, .. }, Mode::Following(it)) =
            (self.solver.terms.node(term), &mut self.mode)
        {
            self.model.add(id, seed.map_or(0, Input::number));
            it.leaves.push((term, path.clone()));
        }
        term
    }

    fn build(&mut self, shape: &Shape, seed: Option<&Input>, path: &Rc<[Part]>) -> Outcome {
        let (kind, form) = match shape {
            Shape::Bool => return Ok(Value::Bool(self.leaf(1, seed, path))),
            Shape::Int { ty, .. } => return Ok(Value::Int(self.leaf(ty.width, seed, path), *ty)),
            Shape::Char => {
                let code = self.leaf(32, seed, path);
                return Ok(self.character(code));
            }
            Shape::Float(_) => return Ok(Value::Unknown),
            Shape::Choice(_) => return self.make(shape, seed, path),
            Shape::Text => (ListKind::String, ListForm::Slice { is_mutable: false }),
            Shape::List { form: form @ ListForm::Array(_), .. } => (ListKind::Array, *form),
            Shape::List { form, .. } => (ListKind::Vec, *form),
        };
        let len = match form {
            ListForm::Array(len) => self.size(len),
            _ => {
                let len = self.leaf(Input::LEN_WIDTH, seed, path);
                self.terms().resize(len, IntTy::POINTER_WIDTH, false)
            }
        };
        let list = List::new(kind, len, Rest::Each(Origin::Input(path.clone())));
        Ok(match form {
            ListForm::Slice { is_mutable } => {
                self.slice_of(list, kind == ListKind::String, 0, is_mutable)
            }
            _ => Value::List(Rc::new(list)),
        })
    }

    fn make(&mut self, shape: &Shape, seed: Option<&Input>, path: &Rc<[Part]>) -> Outcome {
        let Shape::Choice(makers) = shape else { return Ok(Value::Unknown) };
        let mut parts = |maker: usize| {
            let part =
                |at| Origin::Input(path.iter().copied().chain([Part::Of { maker, at }]).collect());
            Vec::from_iter((0..makers[maker].parts.len()).map(|at| self.defer(part(at))))
        };
        let is_variant = |(at, it): (usize, &crate::inputs::Maker)| matches!(it.meaning, Meaning::Variant(_, own) if own == at);
        if let (Meaning::Variant(id, _), true, 2..) =
            (makers[0].meaning, makers.iter().enumerate().all(is_variant), makers.len())
        {
            let variants = (0..makers.len()).map(parts).collect();
            let tag = self.leaf(TAG_WIDTH, seed, path);
            self.bound(tag, makers.len() - 1);
            let is_plain = self.program.adts[id].is_plain;
            return Ok(if is_plain {
                Value::Adt(Rc::new(Adt { id, tag, variants }))
            } else {
                Value::Unknown
            });
        }
        let chosen = seed.map_or(0, Input::number) as usize;
        let mut parts = parts(chosen);
        Ok(match makers[chosen].meaning {
            Meaning::Tuple => Value::Tuple(Rc::new(parts)),
            Meaning::Ref { is_mutable } => self.temporary(parts.remove(0), 0).borrowed(is_mutable),
            Meaning::Boxed => Value::Boxed(Rc::new(parts.remove(0))),
            Meaning::Owned => match self.view(&parts[0])? {
                Some(text) => self.load(&text.list)?,
                None => Value::Unknown,
            },
            Meaning::Variant(id, variant) => self.construct(id, variant, parts)?,
            Meaning::Constant(id) => self.constant(id)?,
            Meaning::Call { function, unwraps } => match self.call_function(function, parts)? {
                made if unwraps => self.call_method(made, "unwrap", Vec::new())?,
                made => made,
            },
            Meaning::Default(id) => self.default_of(&Ty::Adt(id, Rc::default()))?,
            Meaning::Closure | Meaning::Opaque => Value::Unknown,
        })
    }
}

fn takes_room(item: &Ty) -> bool {
    matches!(
        item,
        Ty::Bool | Ty::Char | Ty::Int(_) | Ty::Float(_) | Ty::String | Ty::Ref { .. } | Ty::Vec(_)
    )
}
