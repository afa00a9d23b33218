//! What to leave as it is, when rewritten code does not compile and the original does.

use super::plan::{self, BuildDir};
use super::{Addition, Purpose};
use crate::project::{Function, Project};
use anyhow::Result;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

/// The compiler's code for a second panic handler.
pub const SECOND_PANIC_HANDLER: &str = "E0152";

/// A build that failed because of the rewrite.
#[derive(Serialize, Deserialize)]
pub struct Fault {
    pub package: String,
    pub errors: Vec<Diagnostic>,
}

/// The compiler's first complaint about an [`Addition`].
#[derive(Debug)]
pub struct Rejected(pub String);

impl std::fmt::Display for Rejected {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Rejected {}

/// It is kept from run to run. An id changes with its function, which then gets another try.
#[derive(Default, Serialize, Deserialize)]
pub struct Refusals {
    /// When the program that made them was built. Another may rewrite in another way.
    program: Option<SystemTime>,
    /// The reason, by the id of each function in a unit.
    pub functions: BTreeMap<u64, String>,
    /// Packages that cannot link std outside their unit tests.
    pub without_std: BTreeSet<String>,
    /// In a deep build, a function first loses its notes, and only then its probes.
    #[serde(default)]
    notes: BTreeMap<u64, Notes>,
}

/// What a function has on top of its probes in a deep build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Notes {
    None,
    /// Those that a trace is followed by, and no values for people.
    Needed,
    All,
}

impl Refusals {
    pub fn read(build: &BuildDir, project: &Project) -> Refusals {
        let program = std::env::current_exe().and_then(|it| it.metadata()?.modified()).ok();
        let mut refusals: Refusals = plan::read_json(&build.refusals()).unwrap_or_default();
        if std::mem::replace(&mut refusals.program, program) != program {
            refusals.functions.clear();
            refusals.notes.clear();
        }
        if !refusals.functions.is_empty() || !refusals.notes.is_empty() {
            let ids: BTreeSet<u64> = project.functions().map(|it| it.code.id.bits()).collect();
            refusals.functions.retain(|id, _| ids.contains(id));
            refusals.notes.retain(|id, _| ids.contains(id));
        }
        let has_handler = project.files.rows().iter().any(|file| file.outline.has_panic_handler);
        if !has_handler && !refusals.without_std.is_empty() {
            refusals.without_std.clear();
            build.forget_builds();
        }
        refusals
    }

    pub fn notes(&self, function: Function) -> Notes {
        self.notes.get(&function.code.id.bits()).copied().unwrap_or(Notes::All)
    }

    /// Takes the faults of the last build. Returns whether they gave anything new to refuse.
    pub fn learn(&mut self, build: &BuildDir, project: &Project, purpose: Purpose) -> Result<bool> {
        let (known, mut blamed) = (self.without_std.len(), BTreeMap::new());
        // A library is built twice, so one round may well blame a function twice.
        let open = project.functions().filter(|it| {
            purpose.covers(it.marks()) && !self.functions.contains_key(&it.code.id.bits())
        });
        let open: Vec<Function> = open.collect();
        for path in crate::records::entries(&build.faults()) {
            let fault: Fault = plan::read_json(&path)?;
            std::fs::remove_file(path)?;
            let is_added =
                |it: &&DiagnosticSpan| it.text.iter().any(|it| it.text.contains(Addition::NAME));
            if let Some(error) =
                fault.errors.iter().find(|it| places(it, true).iter().any(is_added))
            {
                return Err(Rejected(error.message.clone()).into());
            }
            if fault.is_about_std() {
                self.keep_std_from(project, &fault.package);
                build.forget_builds();
            } else {
                blamed.extend(Refusals::blame(project, &open, &fault));
            }
        }
        let is_new = !blamed.is_empty() || self.without_std.len() > known;
        for (id, reason) in blamed {
            let fewer = match self.notes.get(&id).copied().unwrap_or(Notes::All) {
                Notes::All if purpose == Purpose::Deep => Notes::Needed,
                Notes::All if purpose == Purpose::Trial => Notes::None,
                Notes::Needed => Notes::None,
                _ => {
                    self.functions.insert(id, reason);
                    continue;
                }
            };
            self.notes.insert(id, fewer);
        }
        Ok(is_new)
    }

    fn keep_std_from(&mut self, project: &Project, name: &str) {
        let package = project.workspace.packages.rows().iter().find(|package| package.name == name);
        if let Some(package) = package.filter(|_| self.without_std.insert(name.to_owned())) {
            package.dependencies.iter().for_each(|name| self.keep_std_from(project, name));
        }
    }

    /// The search widens from the functions that errors point into, to their files, to the package.
    fn blame(project: &Project, open: &[Function], fault: &Fault) -> Vec<(u64, String)> {
        let is_in = |it: &Function, span: &DiagnosticSpan| {
            span.file_name == it.file.text.name
                || project
                    .workspace
                    .root
                    .join(&span.file_name)
                    .canonicalize()
                    .is_ok_and(|path| path == it.file.path)
        };
        let is_around = |it: &Function, span: &DiagnosticSpan| {
            let (source, own) = (&it.file.text.source, project.unit_of(*it).body);
            (source.line(own.start)..=source.line(own.end)).contains(&span.line_start)
                && is_in(it, span)
        };
        let is_near = |it: &Function, span: &DiagnosticSpan| it.file.text.name == span.file_name;
        let is_package =
            |it: &Function| project.workspace.packages[it.file.package].name == fault.package;
        type Blame<'a> = &'a dyn Fn(&Function, &Diagnostic) -> bool;
        let tests: [Blame; 4] = [
            &|it, error| places(error, true).iter().any(|span| is_around(it, span)),
            &|it, error| places(error, false).iter().any(|span| is_around(it, span)),
            &|it, error| places(error, false).iter().any(|span| is_near(it, span)),
            &|it, _| is_package(it),
        ];
        for is_blamed in tests {
            let blamed = open.iter().filter_map(|function| {
                let error = fault.errors.iter().find(|error| is_blamed(function, error))?;
                Some((
                    function.code.id.bits(),
                    format!("its rewrite does not compile: {}", error.message),
                ))
            });
            let blamed: Vec<_> = blamed.collect();
            if !blamed.is_empty() {
                return blamed;
            }
        }
        Vec::new()
    }
}

impl Fault {
    pub fn is_about_std(&self) -> bool {
        self.errors
            .iter()
            .any(|error| error.code.as_ref().is_some_and(|it| it.code == SECOND_PANIC_HANDLER))
    }
}

/// Where an error points, and the calls of macros that lead there.
fn places(error: &Diagnostic, only_primary: bool) -> Vec<&DiagnosticSpan> {
    let children = error.children.iter().filter(|_| !only_primary).flat_map(|child| &child.spans);
    let spans = error.spans.iter().filter(|span| span.is_primary || !only_primary).chain(children);
    let calls = |span| {
        std::iter::successors(Some(span), |it: &&DiagnosticSpan| Some(&it.expansion.as_ref()?.span))
    };
    if only_primary { spans.collect() } else { spans.flat_map(calls).collect() }
}
