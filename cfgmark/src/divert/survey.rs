//! Runs the test binaries that cargo has left, so that a test that hangs or aborts costs no other
//! its result.

use super::process::{self, Cost, Ending, Reaper};
use crate::harness::{self, Panic, Request, Transcript};
use crate::project::SuiteName;
use crate::records::{self, About, RunDir, Style};
use crate::run::Launch;
use crate::words::count;
use anyhow::{Context, Result};
use cfgmark_runtime::format::{PENDING, Trial};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

/// One fault often hangs many tests. After this many, the rest get only a part of the time.
const MOST_STOPPED: usize = 2;
const HURRY: u32 = 50;

/// What the records do not keep of the tests that failed, by suite and name.
#[derive(Default)]
pub struct Mishaps {
    /// They used up their time.
    pub stopped: BTreeSet<(SuiteName, String)>,
    /// The last on each test's own thread.
    pub panics: BTreeMap<(SuiteName, String), Panic>,
    /// Their processes ended before they did, and this is the last that they said.
    pub aborted: BTreeMap<(SuiteName, String), String>,
    /// Their binaries failed in a way that no test is known to be the cause of.
    pub unexplained: Vec<SuiteName>,
}

pub struct Survey<'a> {
    /// That of the build for diversions.
    pub root: &'a Path,
    /// How long a binary, or else one test, may have on a core.
    pub patience: Duration,
    pub progress: &'a (dyn Fn(&str, String) + Sync),
    /// Is given what each binary printed.
    pub echo: &'a dyn Fn(&str),
}

impl Survey<'_> {
    /// Leaves the records where cargo's own run would have.
    pub fn run(&self) -> Result<Mishaps> {
        let directories = records::entries(&self.root.join(PENDING)).into_iter().map(RunDir);
        let mut left = Vec::from_iter(directories.filter_map(|it| Some((it.about().ok()?, it))));
        left.retain(|it| [Style::Harness, Style::Program].contains(&it.0.style));
        left.sort_by_key(|it| it.0.started);
        let (_reaper, mut mishaps, mut runs) = (Reaper::new()?, Mishaps::default(), 0);
        for (about, directory) in left {
            (self.progress)("Testing", about.suite.to_string());
            let launch = Launch::read(&directory.launch(0))?;
            let (ending, printed) = start(&launch, &about, &directory, self.patience)?;
            (self.echo)(&printed);
            directory.finish(ending == Ending::Succeeded)?;
            mishaps.note_panics(&about.suite, &printed);
            if about.style == Style::Program {
                let name = about.suite.target.split_once(' ').map_or("", |it| it.1).to_owned();
                mishaps.stopped.extend(ending.is_cut_off().then_some((about.suite, name)));
                continue;
            }
            let failures = directory.transcript().failures;
            let mut is_explained =
                ending != Ending::Failed || failures.as_ref().is_some_and(|it| !it.is_empty());
            let (style, again) = match failures {
                // Their outcomes stand, and only their calls are wanted.
                Some(_) => {
                    let in_doubt = directory.tests_in_doubt(self.root, false)?;
                    (Style::Again, in_doubt.into_iter().map(|it| it.0).collect())
                }
                None => (Style::OneTest, unheard(&launch, &about, &directory)?),
            };
            if !again.is_empty() {
                (self.progress)("Rerunning", format!("{} alone", count(again.len(), "test")));
            }
            for name in again {
                let alone = About {
                    suite: about.suite.clone(),
                    started: SystemTime::now(),
                    style,
                    binary: about.binary.clone(),
                    arguments: ["--exact", "--include-ignored", &name].map(str::to_owned).into(),
                    gaps: about.gaps.clone(),
                };
                runs += 1;
                let directory = RunDir::create_numbered(self.root, runs, &alone)?;
                is_explained |= !self.run_alone(&launch, alone, name, &directory, &mut mishaps)?;
            }
            mishaps.unexplained.extend((!is_explained).then_some(about.suite));
        }
        Ok(mishaps)
    }

    /// Whether it passed.
    fn run_alone(
        &self,
        launch: &Launch,
        about: About,
        name: String,
        directory: &RunDir,
        mishaps: &mut Mishaps,
    ) -> Result<bool> {
        let is_hurried = mishaps.stopped.len() >= MOST_STOPPED;
        let patience = if is_hurried { self.patience / HURRY } else { self.patience };
        let (ending, printed) = start(launch, &about, directory, patience)?;
        let has_ended = Transcript::parse(&printed).failures.is_some();
        let passed = ending == Ending::Succeeded && has_ended;
        // With no status it is unfinished, and counts neither way.
        if ending.is_cut_off() && is_hurried {
            return Ok(false);
        }
        if about.style == Style::OneTest {
            mishaps.note_panics(&about.suite, &printed);
            if ending.is_cut_off() {
                mishaps.stopped.insert((about.suite, name));
            } else if !has_ended {
                let last =
                    printed.lines().rev().find_map(|it| it.split_once("fatal runtime error: "));
                mishaps.aborted.insert((about.suite, name), last.map_or("", |it| it.1).to_owned());
            }
        }
        directory.finish(passed).map(|()| passed)
    }
}

/// The tests that a run was asked for, and gave no result of.
fn unheard(launch: &Launch, about: &About, directory: &RunDir) -> Result<Vec<String>> {
    let listing = harness::list_by(|| launch.command())
        .with_context(|| format!("cannot list the tests of {}", about.suite))?;
    let transcript = directory.transcript();
    let heard = BTreeSet::from_iter(transcript.programs());
    let asked = Request::parse(&about.arguments).select(&listing).into_iter();
    Ok(asked.filter(|it| !heard.contains(it)).map(str::to_owned).collect())
}

impl Mishaps {
    fn note_panics(&mut self, suite: &SuiteName, printed: &str) {
        for mut panic in Panic::all_in(printed) {
            // The harness goes on to other tests after an empty line.
            panic.message.truncate(panic.message.find("\n\n").unwrap_or(panic.message.len()));
            self.panics.insert((suite.clone(), panic.thread.clone()), panic);
        }
    }
}

/// Also returns all that it printed.
fn start(
    launch: &Launch,
    about: &About,
    directory: &RunDir,
    patience: Duration,
) -> Result<(Ending, String)> {
    let create = |path: &Path| {
        std::fs::File::create(path).with_context(|| format!("cannot write {}", path.display()))
    };
    let paths = [directory.output(), directory.0.join("errors")];
    let mut command = launch.command();
    command.args(&about.arguments).env("RUST_BACKTRACE", "0").stdin(Stdio::null());
    command.stdout(create(&paths[0])?).stderr(create(&paths[1])?);
    let trial = Trial { run: directory.number()?, ..Trial::default() };
    let (ending, _) = process::run(&mut command, trial, Cost::allowing(patience))?;
    let printed = paths.iter().map(|path| crate::deep::end_of(std::fs::File::open(path)?));
    Ok((ending, printed.collect::<Result<String>>()?))
}
