//! The programs that cargo starts in place of the compiler, rustdoc and a test binary. Each is
//! this same program under another name.

mod compiler;
mod doctests;
mod process;
mod runner;

use super::plan::{self, Plan};
use super::settings::runner_variable;
use anyhow::Result;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::ExitCode;

const COMPILER: &str = "cfgmark-rustc";
const RUSTDOC: &str = "cfgmark-rustdoc";
pub(super) const RUNNER: &str = "cfgmark-runner";
const DOCTEST: &str = "cfgmark-doctest";

type Shim = fn(&Plan, Vec<OsString>) -> Result<ExitCode>;

const ALL: [(&str, Shim); 4] = [
    (COMPILER, compiler::run),
    (RUSTDOC, doctests::rustdoc),
    (RUNNER, runner::run),
    (DOCTEST, doctests::merged),
];

/// Runs the shim that `arguments` start with the name of, if they do.
pub fn dispatch(arguments: &[OsString]) -> Option<Result<ExitCode>> {
    let (program, rest) = arguments.split_first()?;
    let (_, shim) = ALL.iter().find(|(name, _)| Path::new(program).ends_with(name))?;
    Some(Plan::read().and_then(|plan| shim(&plan, rest.to_vec())))
}

pub(super) fn install(directory: &Path) -> std::io::Result<()> {
    let program = std::env::current_exe()?;
    std::fs::create_dir_all(directory)?;
    for link in ALL.map(|(name, _)| directory.join(name)) {
        if !link.read_link().is_ok_and(|target| target == program) {
            let _ = std::fs::remove_file(&link);
            crate::platform::symlink(&program, &link)?;
        }
    }
    Ok(())
}

/// The variables that send cargo through the shims.
pub(super) fn environment(plan: &Plan) -> Result<Vec<(String, OsString)>> {
    let shims = plan.build.shims();
    // Cargo splits a runner at spaces, so it cannot be given by a path that may have some.
    let path = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths(std::env::split_paths(&path).chain([shims.clone()]))?;
    let mut variables = vec![
        (plan::VARIABLE.to_owned(), plan.build.plan().into()),
        ("RUSTC_WRAPPER".to_owned(), shims.join(COMPILER).into()),
        ("RUSTDOC".to_owned(), shims.join(RUSTDOC).into()),
        ("PATH".to_owned(), path),
    ];
    for triple in plan.runners.keys() {
        variables.push((runner_variable(triple), format!("{RUNNER} {triple}").into()));
    }
    Ok(variables)
}

/// The value of each `NAME VALUE` among a command's arguments.
fn values<'a>(arguments: &'a [OsString], name: &'a str) -> impl Iterator<Item = &'a OsStr> {
    arguments.windows(2).filter(move |pair| pair[0] == name).map(|pair| &*pair[1])
}

fn target(arguments: &[OsString]) -> Option<&str> {
    values(arguments, "--target").next()?.to_str()
}

/// The names of the builds that a crate links.
fn links(arguments: &[OsString]) -> Vec<String> {
    let name =
        |library| Some(Path::new(library).file_stem()?.to_str()?.strip_prefix("lib")?.to_owned());
    values(arguments, "--extern").filter_map(name).collect()
}
