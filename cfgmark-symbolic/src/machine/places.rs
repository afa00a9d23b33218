//! Expressions that name a place, and assignments to them.

use super::*;
use crate::program::{Def, Space, address};
use syn::Expr;

impl Machine<'_> {
    pub(super) fn place(&mut self, expr: &'static Expr) -> Outcome<Place> {
        match expr {
            Expr::Paren(e) => return self.place(&e.expr),
            Expr::Path(e) if e.qself.is_none() => {
                if let Some(cell) = e.path.get_ident().and_then(|it| self.frame.local(it)) {
                    return Ok(Place {
                        at: Some(Pointer::to(cell)),
                        is_mutable: self.cells[cell].is_mutable,
                    });
                }
            }
            Expr::Unary(e) if matches!(e.op, syn::UnOp::Deref(_)) => {
                let pointer = self.place(&e.expr)?;
                return self.pointee(&pointer)?.map_or_else(|| self.unknown_part(&pointer), Ok);
            }
            Expr::Field(e) => {
                let base = self.place(&e.base)?;
                let base = self.innermost(base)?;
                let field = match (self.read(&base)?, &e.member) {
                    (Value::Tuple(_), syn::Member::Unnamed(index)) => Some(index.index as usize),
                    (Value::Adt(adt), member) => {
                        self.program.adts[adt.id].variants[0].field(member)
                    }
                    _ => None,
                };
                return field
                    .map_or_else(|| self.unknown_part(&base), |at| Ok(base.then(Step::Field(at))));
            }
            Expr::Index(e) => {
                return match self.index(e)? {
                    Ok((view, at, is_mutable)) => {
                        Ok(Place { at: Some(self.item(&view, at)?), is_mutable })
                    }
                    Err(place) => Ok(place),
                };
            }
            _ => {}
        }
        let value = self.expression(expr)?;
        Ok(self.temporary(value, address(expr)))
    }

    /// A part of `whole` that cannot be told. Whatever is done with it is done to the whole.
    pub(super) fn unknown_part(&mut self, whole: &Place) -> Outcome<Place> {
        let value = self.read(whole)?;
        if !matches!(value, Value::Unknown)
            || whole.at.as_ref().is_some_and(|it| it.window.is_some())
        {
            self.escape(&if whole.is_mutable { whole.borrowed(true) } else { value })?;
        }
        Ok(Place::UNKNOWN)
    }

    /// An item that is within bounds and whether it can be changed, or else the place of the result.
    pub(super) fn index(
        &mut self,
        e: &'static syn::ExprIndex,
    ) -> Outcome<Result<(lists::View, Term, bool), Place>> {
        let base = self.place(&e.expr)?;
        let base = self.innermost(base)?;
        let index = self.expression(&e.index)?;
        let Some(view) = self.view_at(&base)? else { return self.unknown_part(&base).map(Err) };
        let Some((start, len, fits)) = self.extent(&view, &index)? else {
            return self.unknown_part(&base).map(Err);
        };
        self.check(fits, Cause::Check)?;
        Ok(match len {
            Some(len) => Err(self.part_of(&view, start, len).place(base.is_mutable)),
            None => Ok((view, start, base.is_mutable)),
        })
    }

    pub(super) fn path(&mut self, qself: &Option<syn::QSelf>, path: &'static syn::Path) -> Outcome {
        if qself.is_some() {
            return Ok(Value::Unknown);
        }
        if let Some(cell) = path.get_ident().and_then(|it| self.frame.local(it)) {
            return self.load(&Pointer::to(cell));
        }
        let is_unit =
            |id, at: usize| matches!(self.program.adts[id].variants[at].fields, syn::Fields::Unit);
        match self.program.resolve(self.frame.context, path, Space::Values) {
            Def::Constant(id) => self.constant(id),
            Def::Adt(id) if is_unit(id, 0) => self.construct(id, 0, Vec::new()),
            Def::Variant(id, at) if is_unit(id, at) => self.construct(id, at, Vec::new()),
            Def::Native(ty, name) if name.starts_with(char::is_uppercase) => {
                Ok(self.native_constant(&ty, &name).unwrap_or(Value::Unknown))
            }
            Def::Unknown => Ok(Value::Unknown),
            def => Ok(Value::Function(def)),
        }
    }

    pub(super) fn assign(&mut self, to: &'static Expr, value: Value) -> Outcome<()> {
        match (to, self.force(value)?) {
            (Expr::Infer(_), _) => Ok(()),
            (Expr::Tuple(e), Value::Tuple(parts))
                if e.elems.len() == parts.len()
                    && !e.elems.iter().any(|it| matches!(it, Expr::Range(_))) =>
            {
                e.elems
                    .iter()
                    .zip(parts.iter())
                    .try_for_each(|(to, part)| self.assign(to, part.clone()))
            }
            (Expr::Tuple(e), Value::Unknown) => {
                e.elems.iter().try_for_each(|to| self.assign(to, Value::Unknown))
            }
            (
                Expr::Tuple(_)
                | Expr::Array(_)
                | Expr::Struct(_)
                | Expr::Call(_)
                | Expr::Paren(_)
                | Expr::Macro(_),
                _,
            ) => beyond("it assigns to a pattern or a macro"),
            (_, value) => {
                let place = self.place(to)?;
                if let Some(at) =
                    place.at.as_ref().filter(|it| it.cell.index() >= self.frame.first_cell)
                {
                    self.cells[at.cell].assignments += 1;
                }
                self.write(&place, value)
            }
        }
    }

    /// `a += b` and its kin.
    pub(super) fn update(&mut self, e: &'static syn::ExprBinary) -> Outcome {
        // With other operands than numbers, the left comes first, which shows only if it has effects.
        let right = self.expression(&e.right)?;
        let place = self.place(&e.left)?;
        let left = self.read(&place)?;
        let is_built_in = left.is_scalar() && self.force(right.clone())?.is_scalar();
        if !(is_built_in || is_inert(&e.left) && is_inert(&e.right) || is_fixed(&e.left)) {
            return beyond("the sides of an overloaded assignment may run in either order");
        }
        match self.arithmetic(&e.op, &left, &right)?.filter(|_| left.is_scalar()) {
            Some(value) => self.write(&place, value)?,
            None => drop(self.unknown_call(&[place.borrowed(true), right], &Ty::Any)?),
        }
        Ok(Value::unit())
    }
}

/// Whether it names the same place whatever runs before it, for as long as that is borrowed.
fn is_fixed(place: &Expr) -> bool {
    match place {
        Expr::Path(_) => true,
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. }) => is_fixed(inner),
        _ => false,
    }
}

/// Whether evaluating it surely changes nothing.
pub(super) fn is_inert(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Field(e) => is_inert(&e.base),
        Expr::Index(e) => is_inert(&e.expr) && is_inert(&e.index),
        Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. })
        | Expr::Cast(syn::ExprCast { expr, .. }) => is_inert(expr),
        Expr::Binary(e) => {
            !syntax::is_compound_assignment(&e.op) && is_inert(&e.left) && is_inert(&e.right)
        }
        _ => false,
    }
}
