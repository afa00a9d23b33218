//! The build that tries inputs: the function's crate, traced, with a harness added to its mirror.

mod child;

pub use child::{Child, Fate, Run};

use super::Request;
use crate::diagnostic::Diagnostic;
use crate::project::selection::{Packages, Selection, Targets};
use crate::project::{Function, TargetKind};
use crate::records::{self, Lock, RunDir, Store};
use crate::run::{Addition, Driver, Invocation, Launch, Purpose, RUNTIME, Rejected, Toolchain};
use anyhow::Result;
use cfgmark_runtime::format::PENDING;
use cfgmark_symbolic::Plan;
use std::process::{Command, Stdio};

/// No other command can change the build while this lives.
pub struct Build<'p> {
    request: &'p Request<'p>,
    /// Where the function's module ends.
    offset: usize,
    toolchain: Toolchain,
    store: Store,
    lock: Lock,
}

/// The reason that a test cannot be built, where that is no fault of the user's code.
pub type Refusal = String;

impl<'p> Build<'p> {
    pub fn new(request: &'p Request, offset: usize) -> Result<Build<'p>> {
        crate::run::check_platform()?;
        let toolchain = Toolchain::find(request.selection)?;
        let store = Store::of(&request.project.workspace);
        let lock = store.lock_trial(crate::terminal::waiting)?;
        Ok(Build { request, offset, toolchain, store, lock })
    }

    pub fn harness(&self, plan: &Plan) -> Result<Result<Child, Refusal>> {
        // In the 2015 edition, a `use` finds only the crates that are declared.
        let (runtime, id) = (&format!("self::{RUNTIME}"), self.request.function.code.id.bits());
        let serve = format!("{runtime}::serve({id}, |it| it + 1, {});", plan.harness(runtime));
        Ok(self
            .with_tests(&format!("extern crate {RUNTIME}; #[test] fn serve() {{ {serve} }}"))?
            .and_then(Child::start))
    }

    /// Builds with a module of `tests`, which must be on one line, and says how to start them.
    pub fn with_tests(&self, tests: &str) -> Result<Result<Launch, Refusal>> {
        let Request { project, config, function, selection, progress, .. } = *self.request;
        let (Build { toolchain, store, lock, .. }, imports) =
            (self, super::written::imports(project, function).join(" "));
        let code = format!(" #[cfg(test)] mod {} {{ {imports} {tests} }} ", Addition::NAME);
        let addition = Addition { file: function.file.id, offset: self.offset, code };
        let own = only_its_target(self.request, function);
        let build_flags =
            own.flags().values("--profile", &selection.build.profile).switch("--quiet", true).0;
        let invocation = Invocation::of_build(build_flags);
        let driver = Driver {
            project,
            config,
            toolchain,
            store,
            purpose: Purpose::Trial,
            addition: Some(&addition),
            progress,
        };
        store.forget_trial(lock)?;
        match driver.run(&invocation, lock) {
            Ok(status) if status.success() => {}
            Ok(_) => return Err(Diagnostic::error("cargo failed, and no input was tried").into()),
            Err(error) => {
                return error
                    .downcast()
                    .map(|Rejected(why)| Err(format!("a call of it does not compile: {why}")));
            }
        }
        if let Some(reason) = driver.refusals()?.functions.get(&function.code.id.bits()) {
            return Ok(Err(reason.clone()));
        }
        let directory =
            records::entries(&store.trial().join(PENDING)).into_iter().find(|it| it.is_dir());
        let launch = directory.map(|it| Launch::read(&RunDir(it).launch(0))).transpose()?;
        Ok(launch.ok_or_else(|| "its crate has no test binary".to_owned()))
    }
}

/// Whether the tests that [`Build::with_tests`] added pass, each within the limits on an input.
pub fn passes(launch: &Launch, test: &str) -> Result<bool> {
    let mut command = confined(launch, test)?;
    Ok(crate::deep::wait(command.spawn()?, Some(child::PATIENCE))?.is_some_and(|it| it.success()))
}

/// The user's runner is left out, since it could start nothing.
fn confined(launch: &Launch, test: &str) -> Result<Command> {
    let mut command = launch.without_runner();
    command.args([&format!("{}::{test}", Addition::NAME), "--nocapture", "--test-threads=1"]);
    command
        .env("RUST_BACKTRACE", "0")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    crate::platform::confine(&mut command).map(|()| command)
}

fn only_its_target(request: &Request, function: Function) -> Selection {
    let workspace = &request.project.workspace;
    let target = &workspace.targets[function.file.mounts[0].target];
    let named = |kind| Vec::from_iter((target.kind == kind).then(|| target.name.clone()));
    let targets = Targets {
        lib: target.kind == TargetKind::Lib,
        bin: named(TargetKind::Bin),
        test: named(TargetKind::Test),
        example: named(TargetKind::Example),
        bench: named(TargetKind::Bench),
        ..Targets::default()
    };
    let Selection { packages, build, .. } = request.selection.clone();
    // A dependency may have the package's name, so it goes by its manifest.
    let manifest_path = Some(workspace.packages[target.package].directory.join("Cargo.toml"));
    let packages = Packages {
        package: Vec::new(),
        workspace: false,
        exclude: Vec::new(),
        manifest_path,
        ..packages
    };
    Selection { packages, targets, build }
}
