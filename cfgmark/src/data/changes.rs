//! Guesses what a call may change.

use super::Types;
use super::standard::{self, Effect};
use super::types::{CLOSURE, Right, Typed, is_number};
use cfgmark_flow::data::*;

#[derive(Clone, Debug, Default)]
pub struct Changes {
    pub receiver: bool,
    /// The receiver may change too if it turns out to lie behind `&mut`.
    pub lent_receiver: bool,
    /// For each argument, whether what it points to may change.
    pub arguments: Vec<bool>,
}

impl Types<'_> {
    pub fn changes(&self, call: &Call) -> Changes {
        let (callees, is_sure) = self.callees(call);
        let skipped = usize::from(matches!(call.callee, Callee::Method { .. }));
        let arguments = call.arguments.iter().enumerate().map(|(position, &argument)| {
            let mut wanted = callees.iter().map(|it| &it.parameters[position + skipped]);
            match self.of(argument) {
                Ty::Unknown => wanted.any(lends_mutably),
                Ty::Reference { is_mutable: true, .. } if is_sure => {
                    !wanted.all(|it| matches!(it, Ty::Reference { is_mutable: false, .. }))
                }
                ty => lends_mutably(ty),
            }
        });
        let mut lent_receiver = false;
        let receiver = match &call.callee {
            Callee::Method { receiver, name } => {
                let changes =
                    self.method_changes(receiver, name, call.arguments.len(), &callees, is_sure);
                lent_receiver = changes.is_none();
                changes.unwrap_or_default()
            }
            // A closure can hold state of its own. It takes `mut` to call one that changes that.
            Callee::Value(place) => {
                let Typed { ty, right } = self.target(self.place(place));
                let has_state = ty.name().is_none_or(|it| !["Fn", "FnOnce"].contains(&&**it));
                let is_declared = right == Right::Owned && place.steps.is_empty();
                has_state
                    && (is_declared
                        || ty.name().is_some_and(|it| {
                            [CLOSURE, "FnMut"].contains(&&**it) && right == Right::Lent
                        }))
            }
            Callee::Function { .. } | Callee::Await(_) => false,
        };
        Changes { receiver, lent_receiver, arguments: arguments.collect() }
    }

    /// Nothing if neither the method nor the receiver is known.
    fn method_changes(
        &self,
        receiver: &Place,
        name: &str,
        count: usize,
        callees: &[&Signature],
        is_sure: bool,
    ) -> Option<bool> {
        let own = self.place(receiver);
        let Typed { ty, right } = self.target(own.clone());
        let takes_mutably = |it: &&Signature| lends_mutably(&it.parameters[0]);
        let standard =
            standard::effect(name, count, ty.name().map(|it| &**it)).filter(|_| !is_sure);
        let effect = match (standard, callees.iter().filter(|it| takes_mutably(it)).count()) {
            (Some(Effect::ChangesInside), _) => return Some(true),
            (None, 0) if is_number(&ty) => Effect::Reads,
            (None, 0) if callees.is_empty() => Effect::Depends,
            (None | Some(Effect::Reads), 0) => Effect::Reads,
            (None | Some(Effect::Changes), some) if some == callees.len() => Effect::Changes,
            _ => Effect::Depends,
        };
        Some(match (effect, right) {
            (Effect::Reads, _) | (_, Right::Frozen) => false,
            // Reading from a slice moves the reference itself on.
            (_, Right::Shared) => own.right == Right::Owned && name.starts_with("read"),
            (Effect::Changes, _) => true,
            (_, Right::Unknown) if name != "set" => return None,
            _ => true,
        })
    }
}

/// Whether a value of this type lets its holder write to what it came from.
pub fn lends_mutably(ty: &Ty) -> bool {
    match ty {
        Ty::Reference { is_mutable, .. } => *is_mutable,
        Ty::Named(name, arguments) => &**name == "Pin" && arguments.iter().any(lends_mutably),
        _ => false,
    }
}
