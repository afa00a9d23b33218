//! `match`: a case node for each run of arms up to a guard.

use super::branches::Lead;
use super::switches::BuiltArm;
use super::*;
use syn::Pat;
use syn::spanned::Spanned;
use syn::visit::Visit;

impl Builder<'_, '_> {
    pub(super) fn match_arms(&mut self, e: &syn::ExprMatch) {
        self.expr(&e.expr);
        let head = self.span(e.match_token.span).to(self.extent(&e.expr));
        if e.arms.is_empty() {
            return self.exit(ExitKind::Unreachable, head);
        }
        let mut ends = Vec::new();
        let mut case = self.fork(Some(NodeKind::Case), head);
        let patterns = self.read_arms(&e.arms);
        let (top, mut arms) = (
            self.place(
                e.arms[0]
                    .attrs
                    .first()
                    .map_or_else(
                        || self.span(e.arms[0].pat.span()),
                        |it| self.span(it.pound_token.span),
                    )
                    .start,
            ),
            Vec::new(),
        );
        for (index, arm) in e.arms.iter().enumerate() {
            let (pattern, guard) = match &arm.pat {
                Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
                pattern => (pattern, None),
            };
            let span = self.span(pattern.span());
            let cfg =
                self.cfg_predicate(&arm.attrs).map(|predicate| self.flow.cfgs.push(predicate));
            let matched = case.map(|fork| {
                let id = self.flow.arms.push(Arm { pattern: self.text(span), span });
                self.tail = Some(fork);
                self.mark_arm(arm, &patterns, index, Event::Arm(id));
                let start = self.place(
                    arm.attrs.first().map_or(span, |it| self.span(it.pound_token.span)).start,
                );
                arms.push(BuiltArm { id, syntax: arm, start, guard: None });
                let outcome = Outcome { subject: self.text(span), way: Way::Arm, span };
                let built = cfg.map(|cfg| Event::Cfg(cfg, true));
                let events: Vec<_> = built.into_iter().chain([Event::Arm(id)]).collect();
                self.side(fork, outcome, &events)
            });
            self.join(matched, span);
            let Some(guard) = guard else {
                self.arm_body(&arm.body);
                ends.extend(self.suspend());
                continue;
            };

            self.guards += 1;
            let decide =
                |this: &mut Self| this.decision(guard, Lead::Probed, Some(NodeKind::Decision));
            let (around, split) = self.around(self.extent(guard), decide);
            self.guards -= 1;
            arms.last_mut().into_iter().for_each(|arm| arm.guard = Some(around));
            self.join(split.yes, span);
            self.arm_body(&arm.body);
            ends.extend(self.suspend());

            let mut onward = split.no;
            if let Some(again) =
                matched.and_then(|side| side.first).filter(|_| has_alternatives(pattern))
            {
                onward
                    .iter_mut()
                    .for_each(|side| side.tail = self.allow_skip(side.tail, again, span));
            }
            // Names that look like bindings could be constants, so the later arms stay in reach
            // of the decoder even where the graph has no link to them.
            let passed_over = case.filter(|_| cfg.is_some() || !looks_irrefutable(pattern));
            onward.extend(passed_over.map(|fork| {
                self.side(
                    fork,
                    Outcome { subject: self.text(span), way: Way::LaterArms, span },
                    &[],
                )
            }));
            self.join(onward, span);
            if index + 1 == e.arms.len() {
                self.push(Kind::Never);
                self.jump_to(self.flow.points.exit());
                break;
            }
            let next = self.fork(Some(NodeKind::Case), head);
            if let (Some(from), None, Some(to)) = (case, passed_over, next) {
                self.skip_edge(from.point, to.point);
            }
            case = next;
        }
        self.switch_arms(e, top, &arms, &patterns);
        self.join(ends, Span::at(self.span(e.brace_token.span.close()).end));
        self.drops();
    }

    fn arm_body(&mut self, body: &Expr) {
        match Block::plain(body) {
            Some(block) => self.probed_block(&block),
            None => self.probe_around(self.extent(body), |this| this.lone_statement(body)),
        }
    }

    /// Lets a failed guard run again, as it does for each alternative that matches.
    fn allow_skip(&mut self, tail: Tail, again: PointId, span: Span) -> Tail {
        self.tail = Some(tail);
        let fork = self.fork(None, span).expect("the guard is on a path");
        self.skip_edge(fork.point, again);
        fork
    }

    fn skip_edge(&mut self, from: PointId, to: PointId) {
        let skip = Point { next: vec![to], ..Point::new(Kind::Event(Event::Skipped)) };
        let skip = self.flow.points.push(skip);
        self.flow.points[from].next.push(skip);
    }
}

fn has_alternatives(pattern: &Pat) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_pat(&mut self, pattern: &Pat) {
            let hidden = matches!(pattern, Pat::Ident(name) if crate::is_metavariable(&name.ident));
            self.0 |= hidden || matches!(pattern, Pat::Or(_) | Pat::Macro(_));
            syn::visit::visit_pat(self, pattern);
        }
    }
    let mut finder = Finder(false);
    finder.visit_pat(pattern);
    finder.0
}

fn looks_irrefutable(pattern: &Pat) -> bool {
    match pattern {
        Pat::Wild(_) | Pat::Rest(_) => true,
        Pat::Ident(name) => match &name.subpat {
            Some((_, inner)) => looks_irrefutable(inner),
            None => {
                !name.ident.to_string().starts_with(char::is_uppercase)
                    && !crate::is_metavariable(&name.ident)
            }
        },
        Pat::Paren(inner) => looks_irrefutable(&inner.pat),
        Pat::Reference(inner) => looks_irrefutable(&inner.pat),
        Pat::Tuple(tuple) => tuple.elems.iter().all(looks_irrefutable),
        _ => false,
    }
}
