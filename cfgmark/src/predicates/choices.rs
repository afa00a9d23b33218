//! What each way out of a choice claims of the inputs.

use super::trail::Trail;
use super::value::{Shape, Value};
use cfgmark_flow::data::{Op, Predicate, Tested, Ty};
use cfgmark_flow::phrase::{Head, Pattern};
use cfgmark_flow::{DecisionKind, Event, LinkId, Logic, Outcome, Span, Way};
use std::rc::Rc;

/// One arm of a `match`, as a test of what is matched.
struct Arm {
    pattern: Rc<Pattern>,
    /// The `#[cfg]` that it is under.
    built: Option<Value>,
}

impl Trail<'_> {
    /// Notes the value that a condition is about to be decided by.
    pub(super) fn test(&mut self, op: &Op, tested: &[Tested]) {
        let (code, flow) = (self.code, self.code.flow);
        let Some(predicate) = op.predicate else { return };
        let Predicate::Condition(id) = predicate else { return self.last_test = Some(predicate) };
        let condition = &flow.conditions[id];
        let value = match (flow.decisions[condition.decision].kind, tested) {
            (DecisionKind::For, _) => self.has_item.take(),
            (DecisionKind::Try, [operand]) => {
                let value = self.read(&operand.place, op.span);
                Some(self.succeeds(&value, code.types.of(operand.place.root)))
            }
            _ => match (code.pattern(condition.span, Pattern::of_let), tested) {
                (Some(pattern), _) => self.tested.get(&predicate).map(|it| it.matching(&pattern)),
                (None, [whole]) => Some(self.read(&whole.place, op.span)),
                _ => None,
            },
        };
        let value = value.unwrap_or_else(|| self.unwritten("value", condition.span));
        self.tested.insert_mut(predicate, value);
    }

    fn succeeds(&self, operand: &Value, ty: &Ty) -> Value {
        let returns = &self.code.data.bodies[self.code.body].returns;
        let test = [returns, ty].into_iter().filter_map(Ty::name).find_map(|name| match &**name {
            "Option" => Some(".is_some()"),
            name if name.ends_with("Result") => Some(".is_ok()"),
            _ => None,
        });
        operand.then(test.unwrap_or(".branch().is_continue()")).shaped(match operand.head() {
            Some(Head::Variant(name)) if ["Some", "Ok"].contains(&&*name) => Shape::Truth(true),
            Some(Head::Variant(name)) if ["None", "Err"].contains(&&*name) => Shape::Truth(false),
            _ => Shape::Unknown,
        })
    }

    /// Adds what taking `link` claims, if it leaves a choice.
    pub(super) fn choose(&mut self, link: LinkId) {
        let flow = self.code.flow;
        let Some(Outcome { subject, way, span }) = &flow.graph.links[link].outcome else { return };
        let value = match (way, self.code.reach.events_on(link).first()) {
            (Way::Arm | Way::LaterArms, _) => match self.choose_arm(link) {
                Some(()) => return,
                None => None,
            },
            (Way::Enabled | Way::Disabled, _) => {
                Some(Value::tight(subject.replacen("cfg", "cfg!", 1)))
            }
            (_, Some(&Event::Condition(id, _))) if flow.conditions[id].span == *span => {
                self.tested.get(&Predicate::Condition(id)).cloned()
            }
            _ => {
                let mut around = flow.decisions.rows().iter().filter(|it| it.span.contains(*span));
                around
                    .find_map(|it| self.eager_part(&it.logic, *span))
                    .and_then(|it| self.joined(it))
            }
        };
        let value = value.unwrap_or_else(|| self.unwritten("value", *span));
        let is_true =
            matches!(way, Way::True | Way::Succeeds | Way::HasItem | Way::Enabled | Way::Arm);
        self.claim(if is_true { value } else { value.not() });
    }

    fn claim(&mut self, value: Value) {
        if !self.facts.add(&value, true) {
            self.conflict.get_or_insert_with(|| value.clone());
        }
        self.claims.push_back_mut(value);
    }

    /// The arm matches, and those before it at the same node do not.
    fn choose_arm(&mut self, link: LinkId) -> Option<()> {
        let graph = &self.code.flow.graph;
        let subject = self.tested.get(&self.last_test?)?.clone();
        let before = graph.nodes[graph.links[link].from].out.iter().take_while(|&&it| it != link);
        let mut earlier = before.map(|&it| self.arm(it)).collect::<Option<Vec<_>>>()?;
        let own = match graph.links[link].outcome.as_ref()?.way {
            Way::Arm => Some(self.arm(link)?),
            _ => None,
        };
        if let Some(heads) = own.as_ref().and_then(|it| it.pattern.heads.as_ref()) {
            earlier.retain(|it| {
                !it.pattern.heads.as_ref().is_some_and(|it| Head::are_apart(it, heads))
            });
        }
        let mut passed = Vec::new();
        for Arm { pattern, built } in &earlier {
            match built {
                Some(built) => self.claim(built.binary("&&", &subject.matching(pattern)).not()),
                None => passed.push(pattern),
            }
        }
        if let Some(first) = passed.first() {
            let texts: Vec<_> = passed.iter().map(|it| &*it.text).collect();
            let all = Pattern {
                text: texts.join(" | "),
                heads: None,
                is_shallow: false,
                span: first.span,
            };
            let none = subject.matching(&all).not();
            if !passed.iter().all(|it| self.facts.add(&subject.matching(it), false)) {
                self.conflict.get_or_insert_with(|| none.clone());
            }
            self.claim(none);
        }
        if let Some(Arm { pattern, built }) = own {
            built.into_iter().for_each(|it| self.claim(it));
            if pattern.heads.is_some() || !pattern.is_shallow {
                self.claim(subject.matching(&pattern));
            }
        }
        Some(())
    }

    fn arm(&self, link: LinkId) -> Option<Arm> {
        let flow = self.code.flow;
        let span = flow.graph.links[link].outcome.as_ref()?.span;
        let built = match self.code.reach.events_on(link).first() {
            Some(&Event::Cfg(cfg, _)) => Some(Value::tight(format!("cfg!({})", flow.cfgs[cfg]))),
            _ => None,
        };
        Some(Arm { pattern: self.code.pattern(span, Pattern::read)?, built })
    }

    /// The value of `a && b` or the like, where the result is kept.
    pub(super) fn decision_value(&self, span: Span) -> Option<Value> {
        let id = *self.code.decisions.get(&span)?;
        // With a short circuit in it, the path has already said how it came out.
        self.joined(&self.code.flow.decisions[id].logic)
            .or_else(|| self.decided.get(&id).map(|&truth| Value::truth(truth)))
    }

    /// The conditions under `&` and `|` that make the one choice at `span`.
    fn eager_part<'l>(&self, logic: &'l Logic, span: Span) -> Option<&'l Logic> {
        match logic {
            Logic::Binary(operator, ..) if !operator.short_circuit => {
                let whole = self.extent(logic)?;
                // Parentheses and `!` are all that can lie between a choice and its conditions.
                let text = self.code.source.text();
                let is_own = span.contains(whole)
                    && text[span.start..whole.start]
                        .chars()
                        .all(|it| "(!".contains(it) || it.is_whitespace());
                is_own.then_some(logic)
            }
            Logic::Binary(_, left, right) => {
                self.eager_part(left, span).or_else(|| self.eager_part(right, span))
            }
            Logic::Not(inner) => self.eager_part(inner, span),
            Logic::Condition(_) | Logic::Jump => None,
        }
    }

    fn extent(&self, logic: &Logic) -> Option<Span> {
        match logic {
            Logic::Condition(id) => Some(self.code.flow.conditions[*id].span),
            Logic::Not(inner) => self.extent(inner),
            Logic::Binary(_, left, right) => Some(self.extent(left)?.to(self.extent(right)?)),
            Logic::Jump => None,
        }
    }

    /// Nothing if it has a short circuit, since not all its conditions then have a value.
    fn joined(&self, logic: &Logic) -> Option<Value> {
        match logic {
            Logic::Condition(id) => self.tested.get(&Predicate::Condition(*id)).cloned(),
            Logic::Not(inner) => Some(self.joined(inner)?.not()),
            Logic::Binary(operator, left, right) if !operator.short_circuit => {
                let sign = if operator.settled_by { "|" } else { "&" };
                Some(self.joined(left)?.binary(sign, &self.joined(right)?))
            }
            Logic::Binary(..) | Logic::Jump => None,
        }
    }
}
