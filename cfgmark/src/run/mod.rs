//! Runs a workspace's tests with every function traced.
//!
//! The driver here rewrites the sources into a mirror and starts cargo on the user's own
//! manifests, with a build directory of its own. Cargo reaches the compiler, rustdoc and each test
//! binary through the [`shims`], which swap in the mirror and note what ran.

mod faults;
mod launch;
mod mirror;
mod plan;
mod recorder;
mod rewrite;
mod settings;
pub mod shims;
mod toolchain;

pub use faults::{Notes, Refusals, Rejected};
pub use launch::Launch;
pub use rewrite::{Addition, RUNTIME};
pub use toolchain::Toolchain;

use crate::config::Config;
use crate::platform;
use crate::project::{self, PackageId, Project, Suite, TargetKind};
use crate::records::{self, Lock, Snapshot, Store, Tracing};
use crate::words::count;
use anyhow::{Context, Result, bail};
use cfgmark_flow::{Fingerprint, Marks, Observer};
use plan::{BuildDir, Crate, Plan};
use rayon::prelude::*;
use recorder::{Home, Recorder};
use rewrite::Rewriter;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

pub struct Driver<'p> {
    pub project: &'p Project,
    pub config: &'p Config,
    pub toolchain: &'p Toolchain,
    pub store: &'p Store,
    pub purpose: Purpose,
    pub addition: Option<&'p Addition>,
    /// Tells the user what is going on.
    pub progress: &'p (dyn Fn(&str, String) + Sync),
}

/// Each has a build of its own, so that recording pays nothing for the others.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Purpose {
    Record,
    /// Every choice can be forced, and each test can be started again.
    Divert,
    /// Test code is traced too, and every step is written down. Cargo runs no test, but leaves how
    /// to start each binary.
    Deep,
    /// The same probes, for a recorder that takes inputs and answers with their paths.
    Trial,
}

impl Purpose {
    /// Whether each probe calls the recorder, and cargo leaves the tests to be started later.
    fn is_deep(self) -> bool {
        matches!(self, Purpose::Deep | Purpose::Trial)
    }

    /// Whether code with these marks gets probes.
    fn covers(self, marks: Marks) -> bool {
        self.is_deep() || Tracing::Everything.covers(marks)
    }
}

/// What to ask of cargo.
pub struct Invocation {
    pub nextest: bool,
    /// After its suite, each test runs again in a process of its own, and that run is recorded.
    pub each_alone: bool,
    /// The tests may never end. So cargo starts no test binary, but leaves how to, and a doctest is
    /// killed after three times this long.
    pub patience: Option<Duration>,
    pub build_flags: Vec<OsString>,
    /// Nothing if the tests are only to be built.
    pub run_flags: Option<Vec<OsString>>,
}

impl Invocation {
    /// `cargo test` with no flags for the tests, for a purpose that starts them later.
    pub fn of_build(build_flags: Vec<OsString>) -> Invocation {
        Invocation {
            nextest: false,
            each_alone: false,
            patience: None,
            build_flags,
            run_flags: Some(Vec::new()),
        }
    }
}

impl Driver<'_> {
    /// Leaves what was recorded for [`Store::seal`], and returns cargo's status.
    pub fn run(&self, invocation: &Invocation, _: &Lock) -> Result<ExitStatus> {
        let build = self.build_dir()?;
        let mut refusals = Refusals::read(&build, self.project);
        let functions = self
            .project
            .functions()
            .filter(|it| self.project.is_selected(it.file) && !it.marks().test_code);
        if self.purpose != Purpose::Trial {
            (self.progress)("Tracing", count(functions.count(), "function"));
        }
        // A shim stops cargo before the tests if the build had faults. Nextest would take that ill.
        let mut only_build = invocation.nextest && invocation.run_flags.is_some();
        loop {
            let plan = self.prepare(&build, &refusals, invocation)?;
            let status = std::thread::scope(|scope| {
                // The shim builds it if this is late, and reports any error.
                scope.spawn(|| {
                    Recorder::new(&plan, None).ensure(
                        &plan,
                        self.toolchain.rustc.as_os_str(),
                        Home::Program,
                    )
                });
                self.cargo(&plan, invocation, only_build)
            })?;
            if !build.has_faults() {
                if status.success() && std::mem::take(&mut only_build) {
                    continue;
                }
                return Ok(status);
            }
            if !refusals.learn(&build, self.project, self.purpose)? {
                bail!(
                    "the traced build fails and the plain one does not, and no function can be found to blame"
                );
            }
            (self.progress)(
                "Retracing",
                "without the code whose rewrite did not compile".to_owned(),
            );
        }
    }

    /// What the latest build left out, since it did not compile.
    pub fn refusals(&self) -> Result<Refusals> {
        Ok(Refusals::read(&self.build_dir()?, self.project))
    }

    fn root(&self) -> PathBuf {
        match self.purpose {
            Purpose::Record => self.store.traced(),
            Purpose::Divert => self.store.diverted(),
            Purpose::Deep => self.store.deep(),
            Purpose::Trial => self.store.trial(),
        }
    }

    /// The recorder has its place built in, so a build is no use once either of them changes.
    fn build_dir(&self) -> Result<BuildDir> {
        let root = self.root();
        let version = recorder::version().and(root.display());
        let build = BuildDir(root.join(format!("build-{:08x}", version.bits() as u32)));
        let is_old = |path: &&PathBuf| {
            **path != build.0
                && path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"build-"))
        };
        for old in records::entries(&root).iter().filter(is_old).chain([&build.faults()]) {
            let _ = std::fs::remove_dir_all(old);
        }
        shims::install(&build.shims())
            .with_context(|| format!("cannot write to {}", build.0.display()))?;
        Ok(build)
    }

    fn prepare(
        &self,
        build: &BuildDir,
        refusals: &Refusals,
        invocation: &Invocation,
    ) -> Result<Plan> {
        let Driver { project, config, toolchain, .. } = *self;
        let workspace = &project.workspace;
        let mirrors = Rewriter {
            project,
            config,
            refusals,
            build,
            purpose: self.purpose,
            addition: self.addition,
        }
        .mirrors();
        mirrors.rows().par_iter().try_for_each(mirror::Mirror::write)?;

        let crates = workspace.targets.iter().map(|(id, target)| {
            let only_unit_tests = if target.is_proc_macro {
                Some("calls that the compiler makes to a procedural macro are not recorded")
            } else if refusals.without_std.contains(&workspace.packages[target.package].name) && target.kind != TargetKind::Test {
                Some("it is linked with a `#[panic_handler]`, so only the calls of its unit tests are recorded")
            } else {
                None
            };
            let mirror = &mirrors[target.package];
            Crate {
                suite: Suite::Target(id).name(workspace),
                name: target.crate_name(),
                root_file: target.root_file.canonicalize().unwrap_or_default(),
                mirror: mirror.directory.clone(),
                base: mirror.base.clone(),
                texts: included_texts(project, target.package),
                only_unit_tests: only_unit_tests.map(str::to_owned),
            }
        });
        let mut plan = Plan {
            workspace_root: workspace.root.clone(),
            root: self.root(),
            build: build.clone(),
            host: toolchain.host.clone(),
            compiler: format!("{:08x}", Fingerprint::of_text(&toolchain.version).bits() as u32),
            crates: crates.collect(),
            wrapper: toolchain.wrapper.clone(),
            rustdoc: toolchain.rustdoc.clone(),
            runners: toolchain.runners.clone(),
            environment: Vec::new(),
            purpose: self.purpose,
            nextest: invocation.nextest,
            each_alone: invocation.each_alone,
            patience: invocation.patience,
            inherited: std::env::vars_os()
                .map(|it| launch::digest(&it.0, &it.1))
                .filter(|_| self.purpose != Purpose::Record)
                .collect(),
        };
        let changed = shims::environment(&plan)?.into_iter();
        plan.environment =
            changed.map(|(name, _)| (name.clone(), std::env::var_os(name))).collect();
        plan::write_json(&build.plan(), &plan)?;
        plan::write_json(&build.refusals(), refusals)?;
        records::prepare(
            &plan.root,
            &Snapshot { refused: refusals.functions.clone(), ..Snapshot::of(project) },
        )?;
        Ok(plan)
    }

    fn cargo(&self, plan: &Plan, invocation: &Invocation, only_build: bool) -> Result<ExitStatus> {
        let (mut command, target_dir) = (project::cargo(), plan.build.cargo());
        command.args(if invocation.nextest { &["nextest", "run"][..] } else { &["test"] });
        // Of several values for one key, nextest takes the first and cargo the last.
        let overrides = self.toolchain.overrides.iter().flat_map(|it| ["--config", it]);
        command.args(overrides.clone()).args(&invocation.build_flags).args(overrides);
        command.arg("--target-dir").arg(&target_dir);
        if self.toolchain.moves_build_dir {
            command.arg("--config").arg(format!("build.build-dir={}", toml_string(&target_dir)));
        }
        match invocation.run_flags.as_ref().filter(|_| !only_build) {
            Some(flags) => command.args(flags),
            None => command.arg("--no-run"),
        };
        command.envs(shims::environment(plan)?).stdout(std::io::stderr());
        // Without us, and so without the lock, cargo must start no more tests.
        platform::end_with_us(&mut command);
        command.status().context("cannot run cargo")
    }
}

pub fn check_platform() -> Result<()> {
    anyhow::ensure!(platform::CAN_RECORD, platform::CANNOT_RECORD);
    Ok(())
}

fn included_texts(project: &Project, package: PackageId) -> Vec<PathBuf> {
    let files = project.files.rows().iter().filter(|file| file.package == package);
    let observers =
        files.flat_map(|file| file.outline.observers.iter().map(move |it| (file, &it.1)));
    let texts = observers.filter_map(|(file, observer)| match observer {
        Observer::File(path) if path.ends_with(".rs") => {
            file.path.with_file_name(path).canonicalize().ok()
        }
        _ => None,
    });
    texts.collect()
}

fn toml_string(path: &Path) -> toml::Value {
    path.to_string_lossy().into_owned().into()
}
