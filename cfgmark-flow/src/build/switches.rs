//! The code that lets `cfgmark divert` send a call down another link. No other build has it.

use super::*;
use crate::patterns::Node;
use crate::rewrite::RUNTIME;
use std::ops::Range;
use syn::Pat;

/// The local that holds the number of the arm that a call is being sent to, or else zero.
pub(super) const TO: &str = "__cfgmark_to";
/// Its value while the arm that the call would take is still being sought.
const SOUGHT: u32 = u32::MAX;

/// One arm, once it has been built.
pub(super) struct BuiltArm<'e> {
    pub id: ArmId,
    pub syntax: &'e syn::Arm,
    pub start: Place,
    pub guard: Option<Around>,
}

impl Builder<'_, '_> {
    /// `around` is the condition's code. One under `!` may be a `&bool`, which `!` makes a `bool`.
    pub(super) fn switch_condition(
        &mut self,
        logic: &Logic,
        leaf: &Expr,
        around: Around,
        is_negated: bool,
    ) {
        let Logic::Condition(condition) = *logic else { return };
        if matches!(leaf, Expr::Let(_)) {
            return self.flow.fixed.push((self.extent(leaf), "a `let` is decided by its pattern"));
        }
        let key = self.switch(Switch::Condition { condition, is_negated });
        let not = if is_negated { "!" } else { "" };
        let open = Part::Code(format!("({not}{RUNTIME}::__cfgmark_flip({key},{not}("));
        self.context.diverting.inserts.extend(around.put([open], [Part::Code(")))".to_owned())]));
    }

    /// Arms at `top` find the first pattern that matches, and ask where that is to be sent. Every
    /// real arm then gets a guard. One that a call can be sent to has its pattern tried before it.
    ///
    /// After a guard has failed, the search goes on in the same way, up to the next guard.
    pub(super) fn switch_arms(
        &mut self,
        e: &syn::ExprMatch,
        top: Place,
        arms: &[BuiltArm],
        patterns: &[(Option<Node>, bool)],
    ) {
        let head = self.span(e.match_token.span).to(self.extent(&e.expr));
        let copies: Option<Vec<String>> =
            patterns.iter().map(|it| Some(it.0.as_ref()?.through(Span::default()))).collect();
        let Some(copies) = copies.filter(|_| arms.len() == e.arms.len() && self.guards == 0) else {
            return self
                .flow
                .fixed
                .push((head, "its patterns cannot be copied, or it is in a guard"));
        };
        let targets: Vec<bool> = arms
            .iter()
            .map(|arm| arm.guard.is_none() && !self.needs_bindings(arm.syntax))
            .collect();
        for (arm, _) in
            arms.iter().zip(&targets).filter(|(_, is_target)| !**is_target && arms.len() > 1)
        {
            let span = self.flow.arms[arm.id].span;
            self.flow.fixed.push((
                span,
                "no call can be sent to an arm that needs its bindings or has a guard",
            ));
        }
        if arms.len() < 2 || !targets.contains(&true) {
            return;
        }
        let key =
            self.switch(Switch::Arms(arms.iter().map(|arm| arm.id).zip(targets.clone()).collect()));
        let cfgs: Vec<String> = arms
            .iter()
            .map(|arm| self.cfg_predicate(&arm.syntax.attrs))
            .map(|predicate| predicate.map(|it| format!("#[cfg({it})]")).unwrap_or_default())
            .collect();
        let if_matched = |index: usize, before: u32, after: &str| {
            let action = format!("if {TO}=={before}{{{TO}={after}}}");
            cfgs[index].clone() + &rewrite::marking_arm(&copies[index], &action)
        };
        let search = |among: Range<usize>| -> String {
            let first = among.start + 1;
            let steer = |at: usize| format!("{RUNTIME}::__cfgmark_steer({key},{},{first})", at + 1);
            among.map(|index| if_matched(index, SOUGHT, &steer(index))).collect()
        };
        let opening = rewrite::marking_arm("_", &format!("{TO}={SOUGHT};"));
        let mut inserts = top.put([Part::Code(opening + &search(0..arms.len()))]);
        for (index, (arm, is_target)) in arms.iter().zip(targets).enumerate() {
            if let Some(guarded) = index.checked_sub(1).filter(|&it| arms[it].guard.is_some()) {
                let next_guard = (index..arms.len()).find(|&it| arms[it].guard.is_some());
                let failed = if_matched(guarded, 0, &SOUGHT.to_string());
                let onward = search(index..next_guard.map_or(arms.len(), |it| it + 1));
                inserts.extend(arm.start.put([Part::Code(failed + &onward)]));
            }
            let number = index + 1;
            let pattern = self.flow.arms[arm.id].span;
            let after = Place { offset: pattern.end, turn: arm.start.turn };
            let code = |text: String| [Part::Code(text)];
            match (arm.guard, &arm.syntax.pat) {
                (Some(guard), Pat::Guard(it)) if branches::binds(&it.guard) => {
                    inserts.extend(guard.open.put(code(format!("{TO}==0&&"))))
                }
                (Some(guard), _) => {
                    inserts.extend(guard.put(code(format!("{TO}==0&&(")), code(")".to_owned())))
                }
                (None, _) if !is_target => inserts.extend(after.put(code(format!("if {TO}==0")))),
                (None, syntax) => {
                    inserts.extend(
                        arm.start
                            .put(code(if_matched(index, 0, &number.to_string())))
                            .into_iter()
                            .chain(after.put(code(format!("if {TO}=={number}")))),
                    );
                    self.context
                        .diverting
                        .blanks
                        .extend((!binds_anything(syntax)).then_some(pattern));
                }
            }
        }
        let comma = if e.arms[e.arms.len() - 1].comma.is_some() { "" } else { "," };
        let end = self.place(self.span(e.brace_token.span.close()).start);
        inserts.extend(end.put([Part::Code(format!("{comma}_=>{RUNTIME}::never()"))]));
        self.context.diverting.inserts.extend(inserts);
    }

    fn switch(&mut self, switch: Switch) -> u64 {
        crate::switch_fingerprint(self.identity.id, self.flow.switches.push(switch)).bits()
    }

    /// It goes by the words of the body, so that a name in a format string counts.
    fn needs_bindings(&self, arm: &syn::Arm) -> bool {
        struct Names(Vec<String>);
        impl syn::visit::Visit<'_> for Names {
            fn visit_pat_ident(&mut self, it: &syn::PatIdent) {
                self.0.extend(
                    Some(syn::ext::IdentExt::unraw(&it.ident).to_string())
                        .filter(|it| !it.starts_with(char::is_uppercase)),
                );
                syn::visit::visit_pat_ident(self, it);
            }
        }
        let mut names = Names(Vec::new());
        syn::visit::Visit::visit_pat(&mut names, &arm.pat);
        let body = &self.context.source.text()[self.extent(&arm.body).range()];
        !names.0.is_empty()
            && !binds_anything(&arm.pat)
            && words_in(body).any(|word| names.0.iter().any(|name| name == word))
    }
}

/// Whether this is one name that takes whatever the value is.
fn binds_anything(pattern: &Pat) -> bool {
    matches!(pattern, Pat::Ident(it) if it.subpat.is_none() && !it.ident.to_string().starts_with(char::is_uppercase))
}
