//! Patterns: what they look at, and what they bind.

use super::*;
use crate::DecisionKind;

/// What one pattern does to the place that it is held against.
#[derive(Default)]
pub(super) struct Matching<'e> {
    pub tested: Vec<Tested>,
    bindings: Vec<(&'e syn::PatIdent, Place)>,
    outer_steps: usize,
    is_first_read: bool,
}

impl Lowerer<'_> {
    pub(super) fn local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else {
            let nothing = Place::of(self.temporary(self.span(local.let_token.span)));
            for (name, _) in self.matching(&local.pat, nothing).bindings {
                let variable = self.declare_binding(name);
                if let Pat::Type(typed) = &local.pat
                    && matches!(*typed.pat, Pat::Ident(_))
                {
                    self.data.variables[variable].ty = self.ty(&typed.ty);
                }
            }
            return;
        };
        if let Some((_, otherwise)) = &init.diverge {
            let span = self.span(local.let_token.span).to(self.extent(&init.expr));
            let condition = self.condition_at(span, DecisionKind::LetElse);
            let matching = self.test_pattern(condition, &local.pat, &init.expr);
            self.take_way(condition, false);
            let nothing = self.temporary(span);
            self.branch_into(nothing, otherwise);
            self.take_way(condition, true);
            return self.bind(matching);
        }
        if lone_name(&local.pat).is_some() {
            let value = self.value(&init.expr);
            return self.bind_value(&local.pat, value);
        }
        let place = self.within(&init.expr, |this| this.place(&init.expr));
        let matching = self.matching(&local.pat, place.clone());
        if matching.bindings.is_empty() {
            self.emit(Action::Inspect(place), self.extent(&init.expr));
        }
        self.bind(Matching { is_first_read: true, ..matching });
    }

    /// Names the place that patterns will be held against.
    pub(super) fn inspect(&mut self, expr: &Expr) -> Place {
        self.within(expr, |this| {
            let place = this.place(expr);
            this.emit(Action::Inspect(place.clone()), this.extent(expr));
            place
        })
    }

    /// Binds a pattern that cannot fail to a temporary.
    pub(super) fn bind_value(&mut self, pattern: &Pat, value: VariableId) {
        if let Pat::Type(typed) = pattern {
            self.data.variables[value].ty = self.ty(&typed.ty);
        }
        let Some(name) = lone_name(pattern) else {
            return self.bind(self.matching(pattern, Place::of(value)));
        };
        let variable = self.declare_binding(name);
        self.write(Place::of(variable), value, WriteKind::Bind, self.span(name.ident.span()));
    }

    pub(super) fn bind(&mut self, matching: Matching) {
        let Matching { mut bindings, outer_steps, is_first_read, .. } = matching;
        // Fields under `#[cfg]` can bind one name in different builds.
        let mut names = HashSet::new();
        bindings.retain(|it| names.insert(&it.0.ident));
        for (name, from) in bindings {
            let mode = match (name.by_ref, name.mutability) {
                (None, _) => Mode::Default,
                (Some(_), None) => Mode::Reference,
                (Some(_), Some(_)) => Mode::MutableReference,
            };
            let to = self.declare_binding(name);
            let binding = Binding { to, from, outer_steps, mode, is_first_read };
            self.emit(Action::Bind(binding), self.span(name.ident.span()));
        }
    }

    fn declare_binding(&mut self, name: &syn::PatIdent) -> VariableId {
        let is_mutable = name.mutability.is_some() && name.by_ref.is_none();
        self.declare(Ty::name_of(&name.ident), self.span(name.ident.span()), is_mutable)
    }

    pub(super) fn matching<'e>(&self, pattern: &'e Pat, place: Place) -> Matching<'e> {
        let mut matching = Matching { outer_steps: place.steps.len(), ..Matching::default() };
        self.take_apart(pattern, place, &mut matching);
        matching
    }

    fn take_apart<'e>(&self, pattern: &'e Pat, place: Place, found: &mut Matching<'e>) {
        let mut test = |is_shallow| found.tested.push(Tested { place: place.clone(), is_shallow });
        match pattern {
            Pat::Ident(it) if !binds(it) => test(!is_in_capitals(&it.ident.to_string())),
            Pat::Ident(it) => {
                found.bindings.push((it, place.clone()));
                it.subpat
                    .iter()
                    .for_each(|(_, inner)| self.take_apart(inner, place.clone(), found));
            }
            Pat::Path(it) => test(!is_in_capitals(&self.last_name(&it.path))),
            Pat::Wild(_) | Pat::Rest(_) => {}
            Pat::Paren(it) => self.take_apart(&it.pat, place, found),
            Pat::Type(it) => self.take_apart(&it.pat, place, found),
            Pat::Guard(it) => self.take_apart(&it.pat, place, found),
            Pat::Reference(it) => self.take_apart(&it.pat, place.then(Step::Deref), found),
            Pat::Or(it) => self.alternatives(it, place, found),
            Pat::Struct(it) => {
                test(true);
                for field in &it.fields {
                    let step = Step::Variant(self.last_name(&it.path), self.member(&field.member));
                    self.take_apart(&field.pat, place.clone().then(step), found);
                }
            }
            Pat::TupleStruct(it) => {
                test(true);
                let step = |at| Step::Variant(self.last_name(&it.path), numbered(at));
                self.elements(&it.elems, &place, step, found);
            }
            Pat::Tuple(it) => {
                self.elements(&it.elems, &place, |at| Step::Field(numbered(at)), found)
            }
            Pat::Slice(it) => {
                test(true);
                let step = |at| Step::Index(None, Position::Literal(at as u64));
                self.elements(&it.elems, &place, step, found);
            }
            _ => test(false),
        }
    }

    fn elements<'e>(
        &self,
        patterns: impl IntoIterator<Item = &'e Pat>,
        place: &Place,
        step: impl Fn(usize) -> Step,
        found: &mut Matching<'e>,
    ) {
        let mut is_past_rest = false;
        for (position, pattern) in patterns.into_iter().enumerate() {
            let inner = match pattern {
                Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) => inner,
                other => other,
            };
            let step = match inner {
                Pat::Rest(_) => Step::Index(None, Position::Range),
                _ if is_past_rest => Step::Index(None, Position::Unknown),
                _ => step(position),
            };
            is_past_rest |= matches!(inner, Pat::Rest(_));
            self.take_apart(pattern, place.clone().then(step), found);
        }
    }

    /// No record tells which alternative matched. So a name that they bind to different parts is
    /// bound to any part.
    fn alternatives<'e>(&self, or: &'e syn::PatOr, place: Place, found: &mut Matching<'e>) {
        let mut each = or.cases.iter().map(|case| self.matching(case, place.clone()));
        let Some(mut all) = each.next() else { return };
        for other in each {
            all.tested.extend(other.tested);
            for (name, from) in &mut all.bindings {
                let mut own = other.bindings.iter().filter(|it| it.0.ident == name.ident);
                if !own.all(|it| it.1.has_steps_of(from)) {
                    *from = place.clone().then(Step::Index(None, Position::Unknown));
                }
            }
        }
        found.tested.extend(all.tested);
        found.bindings.extend(all.bindings);
    }
}

impl Place {
    /// Whatever their variants.
    pub(super) fn has_steps_of(&self, other: &Place) -> bool {
        let is_same = |steps: (&Step, &Step)| match steps {
            (Step::Field(a), Step::Field(b)) | (Step::Variant(_, a), Step::Variant(_, b)) => a == b,
            (Step::Index(_, a), Step::Index(_, b)) => a == b,
            (Step::Deref, Step::Deref) => true,
            _ => false,
        };
        self.steps.len() == other.steps.len() && self.steps.iter().zip(&other.steps).all(is_same)
    }
}

/// By convention a capital names a variant or a constant.
pub(crate) fn binds(name: &syn::PatIdent) -> bool {
    let has_modifier = name.by_ref.is_some() || name.mutability.is_some() || name.subpat.is_some();
    has_modifier || !name.ident.to_string().starts_with(char::is_uppercase)
}

/// The name, if the pattern is one that takes its whole value.
fn lone_name(pattern: &Pat) -> Option<&syn::PatIdent> {
    match pattern {
        Pat::Type(typed) => lone_name(&typed.pat),
        Pat::Ident(it) if it.by_ref.is_none() && it.subpat.is_none() => Some(it),
        _ => None,
    }
}
