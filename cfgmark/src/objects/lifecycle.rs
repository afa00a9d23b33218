//! The graphs of methods that users give, of which may follow which on one object.

use super::class::{ClassId, MethodId};
use super::{Classes, Proof, Seen};
use crate::config::Lifecycle;
use crate::diagnostic::{Diagnostic, Place};
use crate::words::likeliest;
use cfgmark_flow::intent::Written;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Lifecycles {
    /// Each with where it is written.
    pub edges: BTreeMap<(ClassId, MethodId, MethodId), Place>,
    named: BTreeSet<(ClassId, MethodId)>,
    places: BTreeMap<ClassId, Place>,
}

impl Lifecycles {
    /// Also returns what is wrong in them.
    pub fn new(classes: &Classes, given: &[Lifecycle]) -> (Lifecycles, Vec<Diagnostic>) {
        let mut all = Lifecycles::default();
        let problems = given.iter().filter_map(|it| all.add(classes, it).err()).collect();
        (all, problems)
    }

    fn add(&mut self, classes: &Classes, given: &Lifecycle) -> Result<(), Diagnostic> {
        let wrong = |message: String, word: &Written, names: Vec<&str>| {
            let error = Diagnostic::error(message).at(given.text.place(word.span), "");
            error.suggest(likeliest(&word.text, names))
        };
        let paths: Vec<_> = classes.all.iter().map(|(id, class)| (id, &*class.path)).collect();
        let name = given.ty.text.trim();
        let fitting: Vec<_> = paths
            .iter()
            .filter(|it| it.1 == name || it.1.ends_with(&format!("::{name}")))
            .collect();
        let id = match fitting[..] {
            [only] => only.0,
            [] => {
                let names = classes.all.rows().iter().map(|it| &*it.name).collect();
                return Err(wrong(
                    format!("no type `{name}` has methods that were built"),
                    &given.ty,
                    names,
                ));
            }
            _ => {
                let names: Vec<_> = fitting.iter().map(|it| it.1).collect();
                let error =
                    wrong(format!("several types are named `{name}`"), &given.ty, Vec::new());
                return Err(error.help(format!("write one of {}", names.join(", "))));
            }
        };
        let methods = &classes.all[id].methods;
        let find = |word: &Written| {
            let found: Vec<_> = methods
                .iter()
                .filter(|it| *it.1.signature.name == *word.text.trim())
                .map(|it| it.0)
                .collect();
            let names = || methods.rows().iter().map(|it| &*it.signature.name).collect();
            let own = found
                .iter()
                .find(|&&it| !methods[it].signature.is_of_trait)
                .or(found.first())
                .copied();
            own.ok_or_else(|| {
                wrong(format!("`{name}` has no method `{}`", word.text), word, names())
            })
        };
        self.places.entry(id).or_insert_with(|| given.text.place(given.ty.span));
        for (first, followers) in &given.next {
            let first = find(first)?;
            self.named.insert((id, first));
            for word in followers {
                let second = find(word)?;
                if !methods[second].signature.has_self {
                    return Err(wrong(
                        format!("`{}` takes no `self`, so it can follow nothing", word.text),
                        word,
                        Vec::new(),
                    ));
                }
                self.named.insert((id, second));
                self.edges.insert((id, first, second), given.text.place(word.span));
            }
        }
        Ok(())
    }

    /// A call of a method that is not named leaves an object's state as it was.
    pub fn names(&self, class: ClassId, method: MethodId) -> bool {
        self.named.contains(&(class, method))
    }

    /// The successions that were surely made on one object, and that no graph allows.
    pub fn findings(&self, classes: &Classes, seen: &Seen) -> Vec<(String, Diagnostic)> {
        let all: BTreeMap<_, _> = seen.successions.iter().collect();
        let wrong = all
            .into_iter()
            .filter(|(key, (proof, _))| *proof == Proof::Callers && !self.edges.contains_key(key));
        let findings = wrong.map(|(&(id, first, second), (_, test))| {
            let class = &classes.all[id];
            let [before, after] = [first, second].map(|it| &class.methods[it]);
            let (earlier, later) = (&before.signature.name, &after.signature.name);
            let message = format!(
                "`{test}` calls `{later}` after `{earlier}` on one `{}`, which its lifecycle does \
                 not allow",
                class.name
            );
            let finding = Diagnostic::error(message)
                .code("lifecycle")
                .at(after.function.place(), "called next")
                .at(before.function.place(), "called first")
                .at(self.places[&id].clone(), "its lifecycle")
                .help(format!("if that is right, add \"{later}\" to the list for `{earlier}`"));
            (test.clone(), finding)
        });
        findings.collect()
    }
}
