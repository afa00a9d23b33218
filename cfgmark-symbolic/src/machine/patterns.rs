//! Whether a pattern matches, and what it binds.

use super::*;
use crate::program::{AdtId, Def, Space, address, has_cfg};
use crate::solver::Op;
use syn::punctuated::Punctuated;
use syn::{Expr, Pat};

/// A place as a part of a pattern sees it.
#[derive(Clone)]
struct Subject {
    place: Place,
    /// It was reached through a reference, so names bind by reference: mutably or not.
    borrows: Option<bool>,
}

/// What a pattern asks of its own subject, and the patterns inside it with theirs.
type Layer = (Term, Vec<(&'static Pat, Subject)>);

impl Machine<'_> {
    pub(super) fn matches(&mut self, pattern: &'static Pat, place: &Place) -> Outcome<Term> {
        self.test(pattern, Subject { place: place.clone(), borrows: None })
    }

    pub(super) fn bind(&mut self, pattern: &'static Pat, place: Place) -> Outcome<()> {
        self.bind_in(pattern, Subject { place, borrows: None })
    }

    pub(super) fn bind_value(&mut self, pattern: &'static Pat, value: Value) -> Outcome<()> {
        match pattern {
            Pat::Ident(it) if it.by_ref.is_none() && it.subpat.is_none() => self.declare(it, value),
            _ => {
                let place = self.temporary(value, address(pattern));
                return self.bind(pattern, place);
            }
        }
        Ok(())
    }

    fn declare(&mut self, name: &'static syn::PatIdent, value: Value) {
        let cell = self.allocate(value, address(name), name.mutability.is_some());
        self.frame.locals.push((&name.ident, cell));
    }

    /// What a lone name stands for, unless it is a new variable.
    fn named(&self, name: &'static syn::PatIdent) -> Option<Def> {
        let is_plain = name.by_ref.is_none() && name.mutability.is_none() && name.subpat.is_none();
        self.program.pattern_name(self.frame.context, &name.ident).filter(|_| is_plain)
    }

    fn test(&mut self, pattern: &'static Pat, subject: Subject) -> Outcome<Term> {
        if let Pat::Or(it) = pattern {
            let mut any = self.truth(false);
            for case in &it.cases {
                let matches = self.test(case, subject.clone())?;
                any = self.terms().binary(Op::Or, any, matches);
            }
            return Ok(any);
        }
        let (mut all, inner) = self.layer(pattern, subject, true)?;
        for (pattern, subject) in inner {
            if self.terms().value(all) != Some(0) {
                let matches = self.test(pattern, subject)?;
                all = self.terms().binary(Op::And, all, matches);
            }
        }
        Ok(all)
    }

    fn bind_in(&mut self, pattern: &'static Pat, subject: Subject) -> Outcome<()> {
        match pattern {
            _ if !self.may_bind(pattern) => return Ok(()),
            Pat::Or(it) => {
                for (at, case) in it.cases.iter().enumerate() {
                    let matches = self.test(case, subject.clone())?;
                    if at + 1 == it.cases.len() || self.branch(matches)? {
                        return self.bind_in(case, subject);
                    }
                }
            }
            Pat::Type(it) => {
                let (value, ty) = (self.read(&subject.place)?, self.ty(&it.ty));
                if !matches!(&*it.pat, Pat::Ident(it) if it.by_ref.is_none()) && has_ref(&it.pat) {
                    return self.bind_in(&it.pat, subject);
                }
                let value = self.conform(value, &ty)?;
                return self.bind_value(&it.pat, value);
            }
            Pat::Ident(it) => {
                let by_ref = it.by_ref.map(|_| it.mutability.is_some());
                // Before the 2024 edition, `mut` makes a name bind by value again.
                let value = match by_ref.or(subject.borrows.filter(|_| it.mutability.is_none())) {
                    Some(is_mutable) => subject.place.borrowed(is_mutable),
                    None => self.moved(&subject.place)?,
                };
                self.declare(it, value);
            }
            _ => {}
        }
        self.layer(pattern, subject, false)?
            .1
            .into_iter()
            .try_for_each(|it| self.bind_in(it.0, it.1))
    }

    /// What a name takes from a place. The rest of an array is an array.
    fn moved(&mut self, place: &Place) -> Outcome {
        if let Some(whole) = place.at.as_ref().filter(|it| it.window.is_some()) {
            let whole = self.load(whole)?;
            self.escape(&whole)?;
        }
        self.read(place)
    }

    fn may_bind(&self, pattern: &'static Pat) -> bool {
        match pattern {
            Pat::Ident(it) => self.named(it).is_none_or(|it| it == Def::Unknown),
            Pat::Lit(_) | Pat::Range(_) | Pat::Path(_) | Pat::Wild(_) | Pat::Rest(_) => false,
            Pat::Or(it) => it.cases.iter().any(|it| self.may_bind(it)),
            Pat::Tuple(syn::PatTuple { elems, .. })
            | Pat::TupleStruct(syn::PatTupleStruct { elems, .. }) => {
                elems.iter().any(|it| self.may_bind(it))
            }
            _ => true,
        }
    }

    /// Follows the references that a pattern passes through without saying so.
    fn through_references(&mut self, mut subject: Subject) -> Outcome<Subject> {
        while let Value::Ref { to, is_mutable } = self.read(&subject.place)? {
            let is_mutable = is_mutable && subject.borrows != Some(false);
            subject =
                Subject { place: Place { at: Some(to), is_mutable }, borrows: Some(is_mutable) };
        }
        Ok(subject)
    }

    /// With `tests` false, the pattern is known to match.
    fn layer(&mut self, pattern: &'static Pat, subject: Subject, tests: bool) -> Outcome<Layer> {
        let always = self.truth(true);
        let (path, inner): (_, Vec<(Option<&syn::Member>, &'static Pat)>) = match pattern {
            Pat::Wild(_) | Pat::Rest(_) => return Ok((always, Vec::new())),
            Pat::Paren(syn::PatParen { pat, .. }) | Pat::Type(syn::PatType { pat, .. }) => {
                return Ok((always, vec![(pat, subject)]));
            }
            Pat::Ident(it) => {
                return match self.named(it) {
                    Some(def) => self.is_named(def, subject).map(|it| (it, Vec::new())),
                    None => {
                        Ok((always, it.subpat.iter().map(|it| (&*it.1, subject.clone())).collect()))
                    }
                };
            }
            Pat::Path(it) => {
                let def = self.program.resolve(self.frame.context, &it.path, Space::Values);
                return self
                    .is_named(if it.qself.is_some() { Def::Unknown } else { def }, subject)
                    .map(|it| (it, Vec::new()));
            }
            Pat::Reference(it) => {
                let place = self
                    .pointee(&subject.place)?
                    .map_or_else(|| self.unknown_subject(&subject).map(|it| it.place), Ok)?;
                return Ok((always, vec![(&it.pat, Subject { place, borrows: None })]));
            }
            Pat::Lit(it) => {
                let literal = self.literal(&it.lit, false);
                return self.is_equal(&literal, subject).map(|it| (it, Vec::new()));
            }
            Pat::Range(it) => return self.is_in_range(it, subject).map(|it| (it, Vec::new())),
            Pat::Slice(it) => return self.slice(&it.elems, subject, tests),
            Pat::Tuple(it) => (None, it.elems.iter().map(|it| (None, it)).collect()),
            Pat::TupleStruct(it) => (
                Some((&it.path, Space::Values, &it.qself)),
                it.elems.iter().map(|it| (None, it)).collect(),
            ),
            Pat::Struct(it) if !it.fields.iter().any(|it| has_cfg(&it.attrs)) => (
                Some((&it.path, Space::Types, &it.qself)),
                it.fields.iter().map(|it| (Some(&it.member), &*it.pat)).collect(),
            ),
            _ => return beyond("it has a pattern that cfgmark does not model"),
        };
        let subject = self.through_references(subject)?;
        let variant = path
            .map(|(path, space, qself)| self.variant_at(path, space).filter(|_| qself.is_none()));
        let (test, count, variant) = match (self.read(&subject.place)?, variant) {
            (Value::Tuple(parts), None) => (always, parts.len(), None),
            (Value::Adt(adt), Some(Some((id, at)))) if adt.id == id => (
                self.terms().with(Op::Eq, adt.tag, at as u128),
                self.program.adts[id].variants[at].fields.len(),
                Some((id, at)),
            ),
            _ => {
                let is_refutable =
                    variant.is_some_and(|it| it.is_none_or(|it| self.program.adts[it.0].is_enum));
                let (test, unknown) = (
                    if is_refutable { self.variable(1, true) } else { always },
                    self.unknown_subject(&subject)?,
                );
                return Ok((test, inner.into_iter().map(|it| (it.1, unknown.clone())).collect()));
            }
        };
        let gap = inner.iter().position(|it| it.0.is_none() && is_rest(it.1)).unwrap_or(usize::MAX);
        let parts =
            inner.iter().enumerate().filter(|it| it.0 != gap).map(|(at, &(member, pattern))| {
                let field = match (member, variant) {
                    (Some(member), Some((id, at))) => {
                        self.program.adts[id].variants[at].field(member)
                    }
                    _ if at < gap => Some(at),
                    _ => (count + at).checked_sub(inner.len()),
                };
                let place = field.map_or(Place::UNKNOWN, |field| {
                    subject.place.then(self.step_to(variant, field))
                });
                (pattern, Subject { place, borrows: subject.borrows })
            });
        Ok((test, parts.collect()))
    }

    fn step_to(&self, variant: Option<(AdtId, usize)>, field: usize) -> Step {
        match variant.filter(|it| self.program.adts[it.0].is_enum) {
            Some((_, variant)) => Step::Payload { variant, field },
            None => Step::Field(field),
        }
    }

    /// A part of something whose shape is not the pattern's. Its names may borrow from the whole.
    fn unknown_subject(&mut self, whole: &Subject) -> Outcome<Subject> {
        self.unknown_part(&whole.place).map(|place| Subject { place, borrows: None })
    }

    fn is_named(&mut self, def: Def, subject: Subject) -> Outcome<Term> {
        let value = match def {
            Def::Variant(id, at) => {
                let subject = self.through_references(subject)?;
                return Ok(match self.read(&subject.place)? {
                    Value::Adt(adt) if adt.id == id => {
                        self.terms().with(Op::Eq, adt.tag, at as u128)
                    }
                    _ => self.variable(1, true),
                });
            }
            Def::Adt(_) => return Ok(self.truth(true)),
            Def::Constant(id) => self.constant(id)?,
            Def::Native(ty, name) => self.native_constant(&ty, &name).unwrap_or(Value::Unknown),
            _ => Value::Unknown,
        };
        self.is_equal(&value, subject)
    }

    fn is_equal(&mut self, constant: &Value, subject: Subject) -> Outcome<Term> {
        Ok(self
            .equal(&subject.place.borrowed(false), constant)?
            .unwrap_or_else(|| self.variable(1, true)))
    }

    fn is_in_range(&mut self, range: &'static syn::PatRange, subject: Subject) -> Outcome<Term> {
        let (value, mut all) = (subject.place.borrowed(false), self.truth(true));
        let includes_end = matches!(range.limits, syn::RangeLimits::Closed(_));
        for (end, is_start) in [(&range.start, true), (&range.end, false)] {
            let Some(end): Option<&'static Expr> = end.as_deref() else { continue };
            let end = self.expression(end)?;
            let holds = match self.order(&value, &end)? {
                Some((less, _)) if is_start => self.terms().not(less),
                Some((less, same)) if includes_end => self.terms().binary(Op::Or, less, same),
                Some((less, _)) => less,
                None => self.variable(1, true),
            };
            all = self.terms().binary(Op::And, all, holds);
        }
        Ok(all)
    }

    fn slice(
        &mut self,
        parts: &'static Punctuated<Pat, syn::Token![,]>,
        subject: Subject,
        tests: bool,
    ) -> Outcome<Layer> {
        let subject = self.through_references(subject)?;
        let Some(view) = self.view_at(&subject.place)? else {
            let unknown = self.unknown_subject(&subject)?;
            return Ok((
                self.variable(1, true),
                parts.iter().map(|it| (it, unknown.clone())).collect(),
            ));
        };
        let (gap, len) = (parts.iter().position(is_rest), view.window.len);
        let count = self.size(parts.len() - usize::from(gap.is_some()));
        let fits = if gap.is_some() {
            self.terms().at_most(count, len, false)
        } else {
            self.terms().binary(Op::Eq, count, len)
        };
        // Its items can be looked at only once they are known to be there.
        if tests && !self.branch(fits)? {
            return Ok((self.truth(false), Vec::new()));
        }
        let mut inner = Vec::new();
        for (at, pattern) in parts.iter().enumerate() {
            let index = match gap {
                Some(gap) if at > gap => {
                    self.terms().with(Op::Sub, len, (parts.len() - at) as u128)
                }
                _ => self.size(at),
            };
            let place = if gap == Some(at) {
                let left = self.terms().binary(Op::Sub, len, count);
                self.part_of(&view, index, left).place(subject.place.is_mutable)
            } else {
                Place { at: Some(self.item(&view, index)?), is_mutable: subject.place.is_mutable }
            };
            inner.push((pattern, Subject { place, borrows: subject.borrows }));
        }
        Ok((self.truth(true), inner))
    }
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(it) => it.subpat.as_ref().is_some_and(|it| is_rest(&it.1)),
        other => matches!(other, Pat::Rest(_)),
    }
}

fn any_part(pattern: &Pat, is_wanted: fn(&Pat) -> bool) -> bool {
    struct Finder(fn(&Pat) -> bool, bool);
    impl syn::visit::Visit<'_> for Finder {
        fn visit_pat(&mut self, pattern: &Pat) {
            self.1 |= self.0(pattern);
            syn::visit::visit_pat(self, pattern);
        }
    }
    let mut finder = Finder(is_wanted, false);
    syn::visit::Visit::visit_pat(&mut finder, pattern);
    finder.1
}

fn has_ref(pattern: &Pat) -> bool {
    any_part(pattern, |it| matches!(it, Pat::Ident(it) if it.by_ref.is_some()))
}

/// An arm's pattern and its guard. A guard runs once for each alternative that matches.
pub(super) fn guarded(arm: &'static Pat) -> Outcome<(&'static Pat, Option<&'static Expr>)> {
    let Pat::Guard(it) = arm else { return Ok((arm, None)) };
    let may_overlap = |pattern: &Pat| {
        let Pat::Or(it) = pattern else { return false };
        let heads = it.cases.iter().map(|case| match case {
            Pat::Lit(it) => Some(quote::quote!(#it).to_string()),
            Pat::Path(syn::PatPath { path, .. })
            | Pat::TupleStruct(syn::PatTupleStruct { path, .. })
            | Pat::Struct(syn::PatStruct { path, .. }) => path
                .segments
                .last()
                .map(|it| it.ident.to_string())
                .filter(|it| it.contains(char::is_lowercase) || it.len() == 1),
            _ => None,
        });
        heads
            .collect::<Option<std::collections::BTreeSet<_>>>()
            .is_none_or(|all| all.len() < it.cases.len())
    };
    let binds =
        |it: &Pat| matches!(it, Pat::Or(_)) && any_part(it, |it| matches!(it, Pat::Ident(_)));
    if any_part(&it.pat, may_overlap) && (any_part(&it.pat, binds) || !places::is_inert(&it.guard))
    {
        return beyond("a guard in it may run more than once");
    }
    Ok((&it.pat, Some(&it.guard)))
}
