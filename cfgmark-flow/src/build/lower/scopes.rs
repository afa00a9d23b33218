//! Variables, and which of them a name means.

use super::*;

impl Lowerer<'_> {
    pub(super) fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, self.declared.len());
        let is_optional = std::mem::take(&mut self.is_optional);
        let result = inside(self);
        for name in self.declared.drain(self.scope..) {
            self.visible.get_mut(&name).and_then(Vec::pop);
        }
        (self.scope, self.is_optional) = (outer, is_optional);
        result
    }

    fn add_variable(&mut self, name: Option<Name>, span: Span, origin: Origin) -> VariableId {
        let (body, ty) = (self.now.id, Ty::Unknown);
        let slot = self.data.bodies[body].slots;
        self.data.bodies[body].slots += 1;
        let is_mutable = origin == Origin::Temporary;
        self.data.variables.push(Variable { name, span, origin, is_mutable, ty, body, slot })
    }

    pub(super) fn temporary(&mut self, span: Span) -> VariableId {
        self.add_variable(None, span, Origin::Temporary)
    }

    pub(super) fn typed_temporary(&mut self, span: Span, ty: Ty) -> VariableId {
        let temporary = self.temporary(span);
        self.data.variables[temporary].ty = ty;
        temporary
    }

    /// After a `let` under `#[cfg]`, the name means what it did before in the other builds. So
    /// within one scope the two are one variable.
    pub(super) fn declare(&mut self, name: Name, span: Span, is_mutable: bool) -> VariableId {
        if let Some(earlier) = self.is_optional.then(|| self.resolve(&name)).flatten() {
            if self.declared[self.scope..].contains(&name) {
                self.data.variables[earlier].is_mutable |= is_mutable;
                return earlier;
            }
            self.seen_as(Sight::Unseen, |this| this.take(Place::of(earlier), span));
        }
        let variable = self.add_variable(Some(name.clone()), span, Origin::Local);
        self.data.variables[variable].is_mutable = is_mutable;
        self.visible.entry(name.clone()).or_default().push(variable);
        self.declared.push(name);
        variable
    }

    /// The variable that `name` means here. Naming one of an outer body captures it.
    pub(super) fn resolve(&mut self, name: &str) -> Option<VariableId> {
        let variable = *self.visible.get(name)?.last()?;
        self.capture(variable).then_some(variable)
    }

    /// Returns whether the variable belongs to this body or to one around it.
    pub(super) fn capture(&mut self, variable: VariableId) -> bool {
        let home = self.data.variables[variable].body;
        let outward = || std::iter::once(&self.now.id).chain(self.outer.iter().rev());
        let Some(depth) = outward().position(|&body| body == home) else { return false };
        for &body in outward().take(depth) {
            if self.captured.insert((body, variable)) {
                self.data.bodies[body].captures.push(variable);
            }
        }
        true
    }

    pub(super) fn global(&mut self, name: Name, span: Span) -> VariableId {
        if let Some(&known) = self.now.globals.get(&name) {
            return known;
        }
        let variable = self.add_variable(Some(name.clone()), span, Origin::Global);
        self.now.globals.insert(name, variable);
        variable
    }
}
