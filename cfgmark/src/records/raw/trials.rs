//! What `cfgmark divert` reads: how to start each test again, and what one such start recorded.

use super::driven::{RunDir, Style};
use super::threads::Attribution;
use super::{Opener, entries};
use crate::calls::{CallTree, CallTrees, OwnerId};
use crate::project::SuiteName;
use cfgmark_flow::Id;
use cfgmark_runtime::format::PENDING;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A file that tells how to start some tests.
pub struct Start {
    pub suite: SuiteName,
    pub style: Style,
    /// For a doctest, its name. Any other starts every test of its suite.
    pub doctest: Option<String>,
    pub file: PathBuf,
}

pub fn starts(root: &Path) -> Vec<Start> {
    let mut starts = Vec::new();
    for directory in entries(&root.join(PENDING)).into_iter().map(RunDir) {
        let Ok(about) = directory.about() else { continue };
        let start = |doctest, turn| Start {
            suite: about.suite.clone(),
            style: about.style,
            doctest,
            file: directory.launch(turn),
        };
        match about.style {
            Style::Harness | Style::Program => starts.push(start(None, 0)),
            Style::Doctests => {
                let transcript = directory.transcript();
                starts.extend(
                    transcript
                        .programs()
                        .enumerate()
                        .map(|(turn, name)| start(Some(name.to_owned()), turn)),
                );
            }
            Style::OneTest | Style::Again | Style::Listing => {}
        }
    }
    starts
}

pub struct TrialReader(Opener);

impl TrialReader {
    pub fn new(root: &Path) -> TrialReader {
        TrialReader(Opener::new(root))
    }

    /// The calls in `directory`, by function. Each of `tests` owns its own by its position, and
    /// the next owner has the rest. Nothing if some could not be read.
    pub fn read(
        &self,
        directory: &RunDir,
        binary: &Path,
        tests: &[&str],
    ) -> Option<BTreeMap<u64, CallTree>> {
        let processes = directory.processes(&self.0);
        let harness =
            processes.sound.iter().position(|it| Path::new(&it.file.subject) == binary)?;
        let attribution = Attribution::new(&processes, harness, tests.iter().copied());
        let mut trees = CallTrees::default();
        for (index, process) in processes.sound.iter().enumerate() {
            let added = process.file.add_calls(&mut trees, |thread| {
                let test = attribution.tests.get(&(index, thread));
                let own = tests
                    .iter()
                    .position(|&name| tests.len() == 1 || test.is_some_and(|it| it == name));
                OwnerId::new(own.unwrap_or(tests.len()))
            });
            added.ok()?;
        }
        processes.damaged.is_empty().then(|| trees.finish())
    }
}
