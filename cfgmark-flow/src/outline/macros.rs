//! What is known of `macro_rules!` that are given functions as arguments.
//!
//! A macro could print a rewritten function or take it apart. So its arguments stay as they are
//! written, unless its rules show that it does neither.

use super::bodies::Bodies;
use super::qualifiers::Qualifiers;
use super::wrappers::{Uses, tokens_of};
use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};

/// These only choose among the items in their braces.
pub(super) const CHOOSERS: [&str; 2] = ["cfg_if", "cfg_select"];

/// The macros of a file or of a package, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Macros(BTreeMap<String, Rules>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Rules {
    Items(Uses),
    Bodies(Bodies),
    Function(Qualifiers),
    Other,
}

/// What a macro takes, where that can be rewritten.
#[derive(PartialEq, Eq)]
pub(super) enum Takes<'m> {
    Items,
    /// Items that it puts under `#[cfg(test)]` or `#[test]`.
    TestItems,
    Bodies(&'m Bodies),
    Function(Qualifiers),
}

impl Rules {
    fn of(rules: &[TokenTree]) -> Option<Rules> {
        if let Some(uses) = Uses::of(rules) {
            return Some(Rules::Items(uses));
        }
        // With more than one rule, which of them a call matches is not known.
        let ([TokenTree::Group(matcher), _, _, TokenTree::Group(template)]
        | [TokenTree::Group(matcher), _, _, TokenTree::Group(template), _]) = rules
        else {
            return None;
        };
        let (matcher, template) = (&tokens_of(matcher), &tokens_of(template));
        let bodies = Bodies::of(matcher, template).map(Rules::Bodies);
        bodies.or_else(|| Qualifiers::of(matcher, template).map(Rules::Function))
    }
}

impl Macros {
    /// Of a name with several definitions, only what holds for them all is known.
    pub fn extend(&mut self, other: &Macros) {
        other.0.iter().for_each(|(name, rules)| self.add(name, rules.clone()));
    }

    /// Whether a call of `name` is read in the same way with either.
    pub fn agrees_with(&self, other: &Macros, name: &str) -> bool {
        self.takes(name) == other.takes(name)
    }

    pub(super) fn define(&mut self, name: &str, rules: TokenStream) {
        self.add(name, Rules::of(&Vec::from_iter(rules)).unwrap_or(Rules::Other));
    }

    fn add(&mut self, name: &str, new: Rules) {
        let rules = match (self.0.remove(name), new) {
            (Some(Rules::Items(known)), Rules::Items(new)) => Rules::Items(known.and(new)),
            (Some(known), new) if known != new => Rules::Other,
            (_, new) => new,
        };
        self.0.insert(name.to_owned(), rules);
    }

    pub(super) fn takes(&self, name: &str) -> Option<Takes<'_>> {
        let uses = match self.0.get(name)? {
            Rules::Items(uses) => uses,
            Rules::Bodies(bodies) => return Some(Takes::Bodies(bodies)),
            Rules::Function(qualifiers) => return Some(Takes::Function(*qualifiers)),
            Rules::Other => return None,
        };
        let (mut open, mut seen) = (Vec::from_iter(&uses.handed_to), BTreeSet::new());
        while let Some(callee) = open.pop() {
            match self.0.get(callee) {
                _ if !seen.insert(callee) => {}
                Some(Rules::Items(uses)) => open.extend(&uses.handed_to),
                None if CHOOSERS.contains(&&**callee) => {}
                _ => return None,
            }
        }
        Some(if uses.in_tests && !uses.outside_tests { Takes::TestItems } else { Takes::Items })
    }
}
