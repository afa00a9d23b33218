//! Stands between cargo and rustc, and has a member's crate built from its mirror.

use super::process::{become_this, cannot_run, end_like};
use super::{target, values};
use crate::records::Gap;
use crate::run::faults::Fault;
use crate::run::plan::{self, Built, Crate, Plan};
use crate::run::recorder::{Home, Recorder};
use anyhow::{Context, Result};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cfgmark_flow::relative_path;
use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};

/// Tells `#[trace_paths]` and `#[intend]` to stand aside.
pub const TRACED: &str = "CFGMARK_TRACED";

/// One run of rustc on a member's crate.
struct Compilation<'a> {
    plan: &'a Plan,
    member: &'a Crate,
    /// The user's wrappers, and then rustc.
    program: Vec<OsString>,
    arguments: Vec<OsString>,
    /// The position of the crate's root among the arguments.
    root: usize,
}

/// What rustc said, other than that its files were ready.
struct Attempt {
    status: ExitStatus,
    lines: Vec<Vec<u8>>,
}

pub fn run(plan: &Plan, mut program: Vec<OsString>) -> Result<ExitCode> {
    let flags = program.iter().position(|it| it.as_encoded_bytes().starts_with(b"-")).unwrap_or(1);
    let mut arguments = program.split_off(flags.min(program.len()));
    program.splice(..0, plan.wrapper.clone().map(OsString::from));
    let recorder = Recorder::new(plan, target(&arguments));
    let found = member(plan, &arguments);
    let is_loaded =
        |kind: &OsStr| ["cdylib", "dylib", "proc-macro", "staticlib"].iter().any(|it| kind == *it);
    let home = match values(&arguments, "--crate-type").any(is_loaded) {
        true => Home::Library,
        false => Home::Program,
    };
    // Any crate may depend on a member, or expand one of its macros.
    if values(&arguments, "--out-dir").next().is_some() {
        arguments.extend(recorder.flags(home));
    }
    if found.is_some()
        || super::links(&arguments).iter().any(|it| plan.build.traced_mark(it).exists())
    {
        crate::files::replace_quickly(&plan.build.traced_mark(&build_name(&arguments)), &[])?;
        recorder.ensure(plan, program.last().context("cargo named no compiler")?, home)?;
    }
    let Some((member, root)) = found else { return become_this(command(&program, &arguments)) };
    Compilation { plan, member, program, arguments, root }.run()
}

fn member<'p>(plan: &'p Plan, arguments: &[OsString]) -> Option<(&'p Crate, usize)> {
    let (name, package) =
        (values(arguments, "--crate-name").next()?, std::env::var("CARGO_PKG_NAME").ok()?);
    let mut alike =
        plan.crates.iter().filter(|it| *it.name == *name && it.suite.package == package);
    alike.find_map(|member| {
        let is_root =
            |it: &OsString| Path::new(it).canonicalize().is_ok_and(|it| it == member.root_file);
        Some((member, arguments.iter().position(is_root)?))
    })
}

/// The crate's name and cargo's hash.
fn build_name(arguments: &[OsString]) -> String {
    let name = values(arguments, "--crate-name").next().unwrap_or_default();
    let hash = values(arguments, "-C").find_map(|it| it.to_str()?.strip_prefix("extra-filename="));
    name.to_string_lossy().into_owned() + hash.unwrap_or_default()
}

fn command(program: &[OsString], arguments: &[OsString]) -> Command {
    let mut command = Command::new(&program[0]);
    command.args(&program[1..]).args(arguments);
    command
}

impl Compilation<'_> {
    fn run(&self) -> Result<ExitCode> {
        if let Some(reason) = self.member.only_unit_tests.as_ref().filter(|_| !self.is_test()) {
            let whole = self.gap(&self.member.root_file, 0, reason);
            self.note(vec![whole])?;
            return become_this(self.command(&self.arguments));
        }
        let traced = attempt(self.traced(), true)?;
        if traced.status.success() {
            self.note(self.unseen_files())?;
            return traced.finish();
        }
        // The user's own errors are shown as they always are, with their own columns.
        let original = attempt(self.command(&self.arguments), false)?;
        let fault = Fault { package: self.member.suite.package.clone(), errors: traced.errors() };
        if original.status.success() || fault.is_about_std() {
            // The driver will change the mirror and start again. With no list of inputs, cargo
            // does not take this build to be up to date.
            let _ = std::fs::remove_file(self.dep_info());
            plan::write_json(&self.plan.build.faults().join(build_name(&self.arguments)), &fault)?;
            return end_like(original.status);
        }
        original.finish()
    }

    fn command(&self, arguments: &[OsString]) -> Command {
        let mut command = command(&self.program, arguments);
        command.env(TRACED, "1");
        command
    }

    fn traced(&self) -> Command {
        let Crate { mirror, base, .. } = self.member;
        let mut arguments = self.arguments.clone();
        // Cargo gives a path from the workspace's root where it can, and `file!()` shows it as given.
        let given = PathBuf::from(&arguments[self.root]);
        let (real, shown) = if given.is_relative() {
            (&*self.plan.workspace_root, Path::new(""))
        } else {
            (&**base, &**base)
        };
        let stand_in = mirror.join(real.strip_prefix(base).unwrap_or(real));
        arguments[self.root] = stand_in.join(given.strip_prefix(shown).unwrap_or(&given)).into();
        let remap = [
            OsStr::new("--remap-path-prefix="),
            stand_in.as_os_str(),
            OsStr::new("="),
            shown.as_os_str(),
        ];
        arguments.push(remap.into_iter().collect());
        // Backtraces need only lines, and the rest takes a good part of the build.
        for argument in arguments.iter_mut().filter(|it| **it == "debuginfo=2") {
            *argument = "debuginfo=line-tables-only".into();
        }
        if values(&arguments, "--crate-type").any(|kind| kind == "cdylib") {
            // The recorder has a destructor on each thread, which must not be unloaded under it.
            arguments.push("-Clink-arg=-Wl,-z,nodelete".into());
        }
        arguments.push("--cap-lints=allow".into());
        self.command(&arguments)
    }

    fn is_test(&self) -> bool {
        self.has_harness() || values(&self.arguments, "--cfg").any(|it| it == "test")
    }

    fn has_harness(&self) -> bool {
        self.arguments.iter().any(|argument| argument == "--test")
    }

    fn dep_info(&self) -> PathBuf {
        let directory = values(&self.arguments, "--out-dir").next().unwrap_or_default();
        Path::new(directory).join(build_name(&self.arguments) + ".d")
    }

    fn note(&self, gaps: Vec<Gap>) -> Result<()> {
        let built = Built {
            suite: self.member.suite.clone(),
            has_harness: self.has_harness(),
            links: super::links(&self.arguments),
            gaps,
        };
        plan::write_json(&self.plan.build.built(&build_name(&self.arguments)), &built)
    }

    /// Rust files that the compiler read and that the mirror does not hold.
    fn unseen_files(&self) -> Vec<Gap> {
        let is_product =
            self.member.suite.target == "lib" || self.member.suite.target.starts_with("bin ");
        let inputs =
            crate::files::compiler_inputs(&self.dep_info()).into_iter().filter(|_| is_product);
        let inputs = inputs
            .filter(|it| it.extension().is_some_and(|it| it == "rs"))
            .filter_map(|it| it.canonicalize().ok());
        let unseen = inputs
            .filter(|it| !it.starts_with(&self.member.mirror) && !self.member.texts.contains(it));
        let gaps = unseen.filter_map(|path| {
            let text = std::fs::read_to_string(&path)
                .ok()
                .filter(|text| text.contains("fn ") || text.contains('|'))?;
            let reason = match path.starts_with(self.plan.build.cargo()) {
                true => "a build script wrote this file",
                false => "a macro brings this file in",
            };
            Some(self.gap(&path, text.lines().count(), reason))
        });
        gaps.collect()
    }

    fn gap(&self, path: &Path, lines: usize, reason: &str) -> Gap {
        // What is under the build directory has another path on each machine.
        let generated = std::env::var_os("OUT_DIR")
            .and_then(|it| Some(path.strip_prefix(it).ok()?.display().to_string()));
        Gap {
            package: self.member.suite.package.clone(),
            name: format!("{}::*", self.member.name),
            file: generated.map_or_else(
                || relative_path(path, &self.plan.workspace_root),
                |it| format!("$OUT_DIR/{it}"),
            ),
            lines,
            reason: reason.to_owned(),
        }
    }
}

/// Cargo starts on a crate's dependents as soon as it hears that its metadata is ready, so that
/// news goes through at once if `tells_cargo`, and never twice.
fn attempt(mut command: Command, tells_cargo: bool) -> Result<Attempt> {
    let mut child = command.stderr(Stdio::piped()).spawn().with_context(|| cannot_run(&command))?;
    let mut lines = Vec::new();
    for line in BufReader::new(child.stderr.take().context("it was piped")?).split(b'\n') {
        let line = [line?, vec![b'\n']].concat();
        if !line.starts_with(br#"{"$message_type":"artifact""#) {
            lines.push(line);
        } else if tells_cargo {
            std::io::stderr().write_all(&line)?;
        }
    }
    Ok(Attempt { status: child.wait()?, lines })
}

impl Attempt {
    fn errors(&self) -> Vec<Diagnostic> {
        let all =
            self.lines.iter().filter_map(|line| serde_json::from_slice::<Diagnostic>(line).ok());
        all.filter(|it| matches!(it.level, DiagnosticLevel::Error | DiagnosticLevel::Ice)).collect()
    }

    fn finish(self) -> Result<ExitCode> {
        std::io::stderr().write_all(&self.lines.concat())?;
        end_like(self.status)
    }
}
