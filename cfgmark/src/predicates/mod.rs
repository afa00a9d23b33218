//! Path predicates: what a path asks of the inputs, as Rust code.
//!
//! It works on the source alone, with no build. A value that cannot be written in terms of the
//! inputs gets a name. One that may have changed is never shown as it was.

mod calls;
mod choices;
mod code;
mod facts;
mod influence;
mod memory;
#[cfg(test)]
mod tests;
mod trail;
mod value;

pub use code::Code;
pub use memory::StandIn;
pub use trail::Trail;

use crate::data::Cell;
use cfgmark_flow::{LinkId, NodeId, Table};
use influence::{Influence, Input};
use rustc_hash::FxHashSet;
use serde::Serialize;
use std::collections::BTreeSet;

pub struct Predicates<'a> {
    code: &'a Code<'a>,
    influences: Table<NodeId, Influence>,
    entry: Trail<'a>,
}

/// A path predicate expression. Unless something panics, a call takes the path when it holds.
#[derive(Debug, Serialize)]
pub struct Expression {
    pub expression: String,
    /// What `&&` joins in it.
    #[serde(skip)]
    pub parts: Vec<String>,
    /// The names in it that are not the function's own.
    pub names: Vec<StandIn>,
    /// A part of it that plainly cannot hold after those before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conflict: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Reading {
    pub process_dependent: bool,
    pub inputs: Vec<String>,
}

/// Predicates that share an input.
#[derive(Debug, Serialize)]
pub struct Correlation {
    pub input: String,
    /// Their positions among the decisions, from 1.
    pub decisions: Vec<usize>,
}

impl<'a> Predicates<'a> {
    pub fn new(code: &'a Code<'a>) -> Predicates<'a> {
        Predicates { code, influences: influence::influences(code), entry: Trail::new(code) }
    }

    /// The path of no links.
    pub fn entry(&self) -> Trail<'a> {
        self.entry.clone()
    }

    pub fn is_dependent(&self, node: NodeId) -> bool {
        self.influences[node].is_dependent
    }

    /// Only a path that starts at the entry has one.
    pub fn expression(&self, path: &[LinkId]) -> Option<Expression> {
        let graph = &self.code.flow.graph;
        path.first().filter(|&&it| graph.links[it].from == graph.entry())?;
        let mut trail = self.entry();
        path.iter().for_each(|&link| trail.pass(link));
        let mut parts: Vec<_> = trail.claims.iter().map(|it| it.conjunct()).collect();
        let mut said = FxHashSet::default();
        parts.retain(|it| it != "true" && said.insert(it.clone()));
        parts.extend(parts.is_empty().then(|| "true".to_owned()));
        let expression = parts.join(" && ");
        // A name is explained only by those that were made before it.
        let mut used: FxHashSet<&str> = code::words(&expression).collect();
        let mut names = Vec::new();
        for it in trail.memory.names.iter().rev() {
            if used.contains(&*it.name) {
                used.extend(code::words(it.text.plain()));
                names.push(it.clone());
            }
        }
        names.reverse();
        let conflict = trail.conflict.as_ref().map(|it| it.text.to_string());
        Some(Expression { expression, parts, names, conflict })
    }

    pub fn reading(&self, node: NodeId) -> Reading {
        let Influence { inputs, is_dependent } = &self.influences[node];
        Reading {
            process_dependent: *is_dependent,
            inputs: inputs.iter().map(|it| self.name(it)).collect(),
        }
    }

    /// Reading a whole, such as `self`, counts as reading each of its fields.
    pub fn correlations(&self, decisions: &[NodeId]) -> Vec<Correlation> {
        let inputs = |&node: &NodeId| &self.influences[node].inputs;
        let all: BTreeSet<&Input> = decisions.iter().flat_map(inputs).collect();
        let shared = all.into_iter().map(|input @ (root, fields)| {
            let around: Vec<_> =
                (0..=fields.len()).map(|it| (*root, fields[..it].to_vec())).collect();
            let readers = (1..)
                .zip(decisions)
                .filter(|it| around.iter().any(|own| inputs(it.1).contains(own)));
            Correlation { input: self.name(input), decisions: readers.map(|it| it.0).collect() }
        });
        shared.filter(|it| it.decisions.len() > 1).collect()
    }

    fn name(&self, (root, fields): &Input) -> String {
        Cell { root: *root, fields: fields.clone() }.name(self.code.data)
    }
}
