//! Finds the macros whose value is the function's result.

use super::*;
use syn::Stmt;

impl Builder<'_, '_> {
    /// A `return` in such a macro does what its value would. So where no probe can follow the
    /// result, a call that leaves from that macro is still known to have come to the exit.
    pub(super) fn note_result(&mut self, value: &Expr) {
        if self.returns != Returns::Closure || !self.targets.is_empty() {
            return;
        }
        match value {
            Expr::Macro(_) | Expr::Path(_) => self.result_ends.push(self.extent(value).end),
            Expr::Paren(e) => self.note_result(&e.expr),
            Expr::Block(e) if e.label.is_none() => self.note_last(&e.block.stmts),
            Expr::Unsafe(e) => self.note_last(&e.block.stmts),
            Expr::Match(e) => e.arms.iter().for_each(|arm| self.note_result(&arm.body)),
            Expr::If(e) => {
                self.note_last(&e.then_branch.stmts);
                e.else_branch.iter().for_each(|(_, otherwise)| self.note_result(otherwise));
            }
            _ => {}
        }
    }

    /// The same for the value of a block.
    pub(super) fn note_last(&mut self, stmts: &[Stmt]) {
        match stmts.last() {
            Some(Stmt::Expr(value, None)) => self.note_result(value),
            Some(Stmt::Macro(call))
                if call.semi_token.is_none() && self.returns == Returns::Closure =>
            {
                self.result_ends.push(macros::extent(self.context.source, &call.mac).end);
            }
            _ => {}
        }
    }
}
