//! Finds the one test that a command line names.

use super::{Build, Test};
use crate::diagnostic::Diagnostic;
use crate::project::naming::{Candidate, Names, unraw};
use crate::project::selection::Selection;
use crate::project::{Project, Suite, TargetKind};
use std::collections::HashMap;

/// `selection`, but with only the target that the source shows the test to be in, so that no other
/// is built. If a macro writes the test, it stays as it is.
pub fn narrowed(project: &Project, selection: &Selection, name: &str) -> Selection {
    let (workspace, mut selection) = (&project.workspace, selection.clone());
    let written = project.tests().filter(|it| !it.code.template).map(|test| {
        let (target, place) = (&workspace.targets[test.mount.target], Some(test.whole()));
        let name = format!("{}::{}", target.crate_name(), test.name());
        let rank = !project.is_selected(test.file);
        Candidate { value: target, shown: name.clone(), names: vec![name], place, rank }
    });
    let names = Names::new("test", written);
    if let Err(unknown) = names.check_exists(name) {
        // Only a build can make sure, and the user need not wait for it to learn of a slip.
        let guess = unknown.notes.first().map(|it| format!("; {}", it.text)).unwrap_or_default();
        let what =
            format!("for `{name}` among tests that macros write, since the source has none{guess}");
        crate::terminal::progress("Looking", what);
    }
    let found = names.pick(name).unwrap_or_default();
    let [Candidate { value: only, .. }] = found[..] else { return selection };
    let (package, targets) = (&workspace.packages[only.package], &mut selection.targets);
    if !package.selected && selection.packages.package.is_empty() && !selection.packages.workspace {
        selection.packages.package.push(package.name.clone());
    }
    match only.kind {
        _ if !targets.is_default() => {}
        TargetKind::Lib => targets.lib = true,
        TargetKind::Bin => targets.bin.push(only.name.clone()),
        TargetKind::Test => targets.test.push(only.name.clone()),
        TargetKind::Example => targets.example.push(only.name.clone()),
        TargetKind::Bench => targets.bench.push(only.name.clone()),
    }
    selection
}

impl Build<'_> {
    /// By any unique end of its path, or by its `FILE:LINE`.
    pub fn pick(&self, name: &str) -> Result<&Test, Diagnostic> {
        let project = self.request.project;
        let places = project.tests().map(|it| ((Suite::Target(it.mount.target), it.name()), it));
        let places: HashMap<_, _> = places.collect();
        let candidates = self.tests.iter().map(|test| {
            let name = format!("{}::{}", test.suite.crate_name(&project.workspace), test.name);
            let place = places.get(&(test.suite, unraw(&test.name))).map(|it| it.whole());
            Candidate { value: test, shown: name.clone(), names: vec![name], place, rank: () }
        });
        Names::new("test", candidates).pick(name).map(|found| found[0].value)
    }
}
