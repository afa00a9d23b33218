//! Marks that tell the alternatives and the parts of a pattern apart.
//!
//! Each is an arm with a copy of the pattern, no bindings, and a guard that is always false. They
//! go before the real arm, or in a `match` of their own where a scrutinee can be read twice.

use super::*;
use crate::patterns::{Node, can_fail_at};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Pat, Stmt};

/// A pattern with more marks than this gets none, since each costs a copy of it.
const MOST_MARKS: usize = 256;

impl Builder<'_, '_> {
    /// The patterns of a `match`, each with whether it alone decides that its arm is taken.
    pub(super) fn read_arms(&self, arms: &[syn::Arm]) -> Vec<(Option<Node>, bool)> {
        let read = arms.iter().map(|arm| match &arm.pat {
            Pat::Guard(guarded) => (Node::read(self.context.source, &guarded.pat), false),
            pattern => {
                (Node::read(self.context.source, pattern), self.cfg_predicate(&arm.attrs).is_none())
            }
        });
        read.collect()
    }

    /// `site` is the event of the arm's being taken.
    pub(super) fn mark_arm(
        &mut self,
        arm: &syn::Arm,
        all: &[(Option<Node>, bool)],
        index: usize,
        site: Event,
    ) {
        let pattern = if let Pat::Guard(guarded) = &arm.pat { &*guarded.pat } else { &arm.pat };
        // A lint that the arm allows could be raised by a copy of it.
        let is_bare = arm.attrs.iter().all(|attr| attr.path().is_ident("cfg"));
        let Some(node) = all[index].0.as_ref().filter(|_| is_bare) else {
            return self.pass_over(pattern);
        };
        if !has_logic(node) {
            return;
        }
        let any = Node::any();
        let earlier: Vec<&Node> =
            all[..index].iter().filter(|it| it.1).filter_map(|it| it.0.as_ref()).collect();
        let later: Vec<&Node> =
            all[index + 1..].iter().map(|it| it.0.as_ref().unwrap_or(&any)).collect();
        let cfg =
            self.cfg_predicate(&arm.attrs).map(|it| format!("#[cfg({it})]")).unwrap_or_default();
        let arms = self.marking_arms(node, site, |part| can_fail_at(node, part, &earlier, &later));
        let start = self.place(
            arm.attrs
                .first()
                .map_or_else(|| self.span(pattern.span()), |it| self.span(it.pound_token.span))
                .start,
        );
        self.marks.extend(
            start.put([Part::Code(arms.iter().map(|arm| format!("{cfg}{arm}")).collect())]),
        );
    }

    /// Marks the pattern of a `let … else`, or of an `if let` that the statement begins with.
    pub(super) fn mark_statement(&mut self, stmt: &Stmt, gap: Place) {
        let value = match stmt {
            Stmt::Local(syn::Local { pat, init: Some(init), .. }) if init.diverge.is_some() => {
                let arms = self.marks_beside(pat, &init.expr);
                return arms
                    .into_iter()
                    .for_each(|it| self.marks.extend(gap.put([Part::Code(it + "_=>{}};")])));
            }
            Stmt::Local(syn::Local { init: Some(init), .. }) => &*init.expr,
            Stmt::Expr(expr, _) => expr,
            _ => return,
        };
        let Expr::If(syn::ExprIf { cond, .. }) = value else { return };
        let firsts = std::iter::successors(Some(&**cond), |it| match it {
            Expr::Binary(chain) if matches!(chain.op, syn::BinOp::And(_)) => Some(&*chain.left),
            _ => None,
        });
        if let Some(Expr::Let(test)) = firsts.last() {
            let arms = self.marks_beside(&test.pat, &test.expr);
            self.marked_let = Some(self.span(test.let_token.span));
            arms.into_iter()
                .for_each(|it| self.marks.extend(gap.put([Part::Code(it + "_=>{}};")])));
        }
    }

    /// Notes the pattern of a `let` operand, unless its statement has dealt with it.
    pub(super) fn pass_let(&mut self, test: &syn::ExprLet) {
        if self.marked_let != Some(self.span(test.let_token.span)) {
            self.pass_over(&test.pat);
        }
    }

    pub(super) fn pass_let_else(&mut self, stmt: &Stmt) {
        if let Stmt::Local(syn::Local {
            pat,
            init: Some(syn::LocalInit { diverge: Some(_), .. }),
            ..
        }) = stmt
        {
            self.pass_over(pat);
        }
    }

    pub(super) fn mark_matches(&mut self, call: &syn::Macro, span: Span) {
        let parts = |input: ParseStream| {
            let (value, _): (Expr, syn::Token![,]) = (input.parse()?, input.parse()?);
            let pattern = Pat::parse_multi_with_leading_vert(input)?;
            input.parse::<TokenStream>().map(|_| (value, pattern))
        };
        let Ok((value, pattern)) = parts.parse2(call.tokens.clone()) else { return };
        if self.is_quoted {
            return self.pass_over(&pattern);
        }
        if let Some(arms) = self.marks_beside(&pattern, &value) {
            let (around, ()) = self.around(span, |_| ());
            self.marks.extend(
                around.put([Part::OpenParen, Part::Code(arms + "_=>false}||")], [Part::CloseParen]),
            );
        }
    }

    /// The start of a `match` that marks `pattern`, if reading `value` again changes nothing.
    fn marks_beside(&mut self, pattern: &Pat, value: &Expr) -> Option<String> {
        let node = Node::read(self.context.source, pattern).filter(|_| is_plain_variable(value));
        let site = self
            .flow
            .statements
            .ids()
            .next_back()
            .map_or(Event::Begin(LinkId::new(0)), Event::Statement);
        let Some(node) = node else {
            self.pass_over(pattern);
            return None;
        };
        let arms = (has_logic(&node) && self.tail.is_some()).then(|| {
            self.marking_arms(&node, site, |part| can_fail_at(&node, part, &[], &[&Node::any()]))
        })?;
        (!arms.is_empty())
            .then(|| format!("match {}{{{}", self.text(self.extent(value)), arms.concat()))
    }

    /// The arms that mark `node`.
    fn marking_arms(
        &mut self,
        node: &Node,
        site: Event,
        can_fail: impl Fn(usize) -> bool,
    ) -> Vec<String> {
        let (alternatives, parts) = (node.alternatives(), node.parts());
        if alternatives.len() + parts.len() > MOST_MARKS {
            self.flow.unmarked_patterns.push(node.span);
            return Vec::new();
        }
        let (function, is_const) = (self.identity.id, self.identity.is_const);
        let mut add = |kind, span| {
            self.flow.pattern_marks.push(PatternMark { kind, span, pattern: node.span, site })
        };
        let mut arms = Vec::new();
        for alternative in alternatives {
            let number = add(MarkKind::Matched, alternative.span).index() + 1;
            arms.push(rewrite::marking_arm(
                &node.through(alternative.span),
                &rewrite::leave_mark(function, is_const, number),
            ));
        }
        let asked = (0..parts.len()).map(|at| {
            (parts.len() > 1 && can_fail(at)).then(|| add(MarkKind::Failed, parts[at].span))
        });
        let asked: Vec<Option<MarkId>> = asked.collect();
        if let Some(first) = asked.iter().position(Option::is_some) {
            // Each longer start of the pattern that matches moves the blame on to the next part.
            let blamed =
                asked.iter().map(|it| it.map_or(0, |id| id.index() + 1)).chain([0]).enumerate();
            let steps = blamed.filter(|&(at, _)| at == 0 || at >= first);
            arms.extend(steps.map(|(mut at, number)| {
                rewrite::marking_arm(&node.up_to(&mut at), &format!("{BLAME}={number};"))
            }));
            arms.push(rewrite::marking_arm(
                "_",
                &format!("if {BLAME}>0{{{}}}", rewrite::leave_mark(function, is_const, BLAME)),
            ));
            self.blames = true;
        }
        arms
    }

    /// Notes a pattern that gets no marks, if it would have had any.
    fn pass_over(&mut self, pattern: &Pat) {
        struct Alternatives(bool);
        impl Visit<'_> for Alternatives {
            fn visit_pat_or(&mut self, _: &syn::PatOr) {
                self.0 = true;
            }
        }
        let mut found = Alternatives(false);
        found.visit_pat(pattern);
        if self.tail.is_some()
            && Node::read(self.context.source, pattern).map_or(found.0, |it| has_logic(&it))
        {
            self.flow.unmarked_patterns.push(self.span(pattern.span()));
        }
    }
}

/// One test and no more is told by its branch.
fn has_logic(node: &Node) -> bool {
    node.parts().len() > 1 || !node.alternatives().is_empty()
}

/// A field or a `*` could run a `Deref`, and a constant is made anew each time.
fn is_plain_variable(value: &Expr) -> bool {
    let name = |expr: &Expr| {
        if let Expr::Path(it) = expr {
            it.path.get_ident().filter(|it| !crate::is_metavariable(it)).map(|it| it.to_string())
        } else {
            None
        }
    };
    match value {
        Expr::Reference(it) => name(&it.expr).is_some() && is_plain_variable(&it.expr),
        Expr::Unary(it) if matches!(it.op, syn::UnOp::Deref(_)) => {
            name(&it.expr).is_some_and(|it| it == "self")
        }
        _ => name(value).is_some_and(|it| it.starts_with(char::is_lowercase)),
    }
}
