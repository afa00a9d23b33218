//! What one file holds: its functions, tests and modules.
//!
//! Items are found by scanning tokens, and syn parses only the bodies. So large tables cost
//! little, and one item that syn cannot read costs no other.

mod attrs;
mod bodies;
mod calls;
mod chains;
mod declared;
mod functions;
mod items;
mod macros;
mod names;
mod observers;
mod qualifiers;
mod safety;
mod templates;
#[cfg(test)]
mod tests;
mod wrappers;

use crate::intent::Intent;
use crate::rewrite::{Diverting, Insert, Probing};
use crate::{CfgId, Fingerprint, Flow, Id, Source, Span};
use std::collections::BTreeSet;

pub use chains::{Chain, MAX_CHAIN};
pub use macros::Macros;
pub use observers::Observer;
pub use safety::Safety;
pub(crate) use templates::{is_code_metavariable, is_metavariable, written_form};

/// Brackets nested deeper than this are refused, since parsing them takes stack in proportion.
pub const MAX_NESTING: usize = 256;
/// The stack that [`Outline::read`] needs, with room to spare, for a chain of [`MAX_CHAIN`].
pub const STACK_BYTES: usize = 1 << 30;

/// How much of a file to read. Functions have the same ids and graphs at either depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Control,
    /// Also [`Flow::data`] and [`Outline::declarations`].
    Data,
}

#[derive(Debug, Default)]
pub struct Outline {
    /// In source order, each followed by the closures and async blocks inside it.
    pub functions: Vec<Function>,
    pub units: Vec<Unit>,
    pub tests: Vec<Test>,
    pub modules: Vec<Module>,
    /// Code outside any function that has a graph, which cfgmark cannot measure.
    pub unmeasured: Vec<Unmeasured>,
    pub observers: Vec<(Span, Observer)>,
    pub has_panic_handler: bool,
    /// The macros that it defines.
    pub macros: Macros,
    /// The names of those that it calls where an item could stand.
    pub called_macros: BTreeSet<String>,
    pub declarations: crate::data::Declarations,
}

#[derive(Debug)]
pub struct Function {
    /// Its path within the file, such as `Stack::pop`.
    pub name: String,
    /// The same with traits and type arguments, such as `<Stack<T> as Iterator>::next`.
    pub long_name: String,
    pub kind: FunctionKind,
    pub is_const: bool,
    /// Changes with any token of the function.
    pub id: Fingerprint,
    /// Changes only with its name.
    pub name_id: Fingerprint,
    /// Its name, or the parameters of a closure.
    pub head: Span,
    pub span: Span,
    pub marks: Marks,
    /// The graph, or why there is none.
    pub flow: Result<Flow, String>,
    /// Parts of it that the graph does not show.
    pub blind_spots: Vec<(Span, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Function,
    Closure,
    AsyncBlock,
}

/// What the attributes on an item, and on those around it, say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    pub annotated: bool,
    pub test_code: bool,
    pub coverage_off: bool,
    /// It is written in a `macro_rules!`, and compiled wherever that is used.
    pub template: bool,
    /// A `#[cfg]`, or a macro around it, may leave it out of a build.
    pub conditional: bool,
}

/// A function with its closures, or the closures of one constant. It is rewritten all at once.
#[derive(Debug)]
pub struct Unit {
    /// The item's name.
    pub anchor: Span,
    /// Where the inserts go: inside the braces, or the constant's value.
    pub body: Span,
    pub marks: Marks,
    /// Its part of [`Outline::functions`].
    pub functions: std::ops::Range<usize>,
    pub inserts: Vec<Insert>,
    /// The probes of a `const fn`, which need the recorder that `cfgmark test` builds.
    pub const_inserts: Vec<Insert>,
    pub diverting: Diverting,
    /// The notes of a deep build.
    pub deep: Vec<Insert>,
    /// Those of its notes that only show values to people.
    pub sights: Vec<Insert>,
    /// What a build for trying inputs has in place of those notes.
    pub comparisons: Vec<Insert>,
}

#[derive(Debug)]
pub struct Test {
    pub name: String,
    pub head: Span,
    /// Inside its braces, after any inner attributes.
    pub body: Span,
    /// Changes with any token of the body.
    pub id: Fingerprint,
    /// Tells it from its `#[cfg]` twins. Only its own body puts this in a binary's catalog.
    pub twin_id: Fingerprint,
    pub template: bool,
    pub intents: Vec<TestIntent>,
}

/// One `#[intend]`.
#[derive(Debug)]
pub struct TestIntent {
    pub intent: Result<Intent, Problem>,
    /// What must hold of a build for `cfg_attr` to keep it.
    pub predicate: Option<String>,
}

/// A `mod name;` or an `include!`, whose code is in another file.
#[derive(Debug)]
pub struct Module {
    /// The inline modules around it, and then itself unless it is an `include!`.
    pub path: Vec<ModuleName>,
    pub included: Option<String>,
    pub marks: Marks,
}

#[derive(Clone, Debug)]
pub struct ModuleName {
    pub name: String,
    /// Each `#[path]` that it may have. `None` stands for having none.
    pub locations: Vec<Option<String>>,
}

#[derive(Debug)]
pub struct Unmeasured {
    pub name: String,
    pub span: Span,
    pub marks: Marks,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub span: Span,
    pub message: String,
}

impl Outline {
    /// `file` is from [`Fingerprint::of_file`]. Call this on a thread with [`STACK_BYTES`] of stack.
    pub fn read(source: &Source, file: Fingerprint) -> Result<Outline, Problem> {
        Outline::scan(source, file, None, Probing::Words, Depth::Control)
    }

    /// The same, knowing the macros of the file's whole package. That decides which calls of them
    /// are looked into, and changes no function's id or graph.
    pub fn read_among(
        source: &Source,
        file: Fingerprint,
        package: &Macros,
        depth: Depth,
    ) -> Result<Outline, Problem> {
        Outline::scan(source, file, Some(package), Probing::Words, depth)
    }

    /// The same with data, and with the inserts of a deep build in place of the usual ones.
    pub fn read_deep(
        source: &Source,
        file: Fingerprint,
        package: &Macros,
    ) -> Result<Outline, Problem> {
        Outline::scan(source, file, Some(package), Probing::Deep, Depth::Data)
    }

    fn scan(
        source: &Source,
        file: Fingerprint,
        package: Option<&Macros>,
        probing: Probing,
        depth: Depth,
    ) -> Result<Outline, Problem> {
        let tokens = source.tokens().map_err(|error| Problem {
            span: source.span(error.span()),
            message: "this is not valid Rust: a bracket, string or comment is left open".to_owned(),
        })?;
        let mut scanner = items::Scanner::new(source, file, tokens.clone(), depth)?;
        let mut known = package.cloned();
        known.iter_mut().for_each(|known| known.extend(&scanner.outline.macros));
        (scanner.package, scanner.probing) = (known, probing);
        scanner.outline.observers = observers::find(source, tokens.clone());
        scanner.items(tokens, &items::Scope::default());
        Ok(scanner.outline)
    }
}

pub fn switch_fingerprint(function: Fingerprint, switch: crate::SwitchId) -> Fingerprint {
    function.and("switch").and(switch.index())
}

/// What the marks of a function's patterns are recorded under.
pub fn marks_fingerprint(function: Fingerprint) -> Fingerprint {
    function.and("marks")
}

/// In a binary's catalog, this says which side of one `#[cfg]` in a function was compiled.
pub fn cfg_fingerprint(function: Fingerprint, cfg: CfgId, enabled: bool) -> Fingerprint {
    function.and(cfg.index()).and(enabled)
}

/// In a binary's catalog, this says that the ids of all the file's tests are there too.
pub fn tests_listed_fingerprint(file: Fingerprint) -> Fingerprint {
    file.and("tests")
}

impl Test {
    /// In a binary's catalog, this says that the test's id is there too.
    pub fn name_id(&self, file: Fingerprint) -> Fingerprint {
        tests_listed_fingerprint(file).and(&self.name)
    }

    /// In a binary's catalog, this says whether the predicate of one of its intents held.
    pub fn predicate_id(&self, predicate: &str, holds: bool) -> Fingerprint {
        self.twin_id.and(predicate).and(holds)
    }

    /// In a binary's catalog, this says that the source had these intents on it. So if `twin_id`
    /// is not there too, `cfg` removed them all.
    pub fn intents_id(&self) -> Fingerprint {
        let predicates = self.intents.iter().map(|it| it.predicate.as_deref().unwrap_or_default());
        predicates.fold(self.twin_id.and("intents"), Fingerprint::and)
    }
}
