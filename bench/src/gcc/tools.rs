//! Builds and runs a pair of programs, each under its own tool.

use super::Options;
use super::twins::Twins;
use crate::peers::tools::cpu_time_of_children;
use crate::project::output;
use anyhow::Result;
use serde_json::Value;
use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const MANIFEST: &str = "[package]\nname = 'twins'\nedition = '2024'\n[lib]\ndoctest = false\n\
    test = false\n[lints.rust]\nunused_parens = 'allow'\n[workspace]\n";

pub struct Bench<'a> {
    options: &'a Options,
    cfgmark: &'a Path,
    directory: TempDir,
}

impl<'a> Bench<'a> {
    pub fn new(options: &'a Options, cfgmark: &'a Path, twins: &Twins) -> Result<Bench<'a>> {
        let bench = Bench { options, cfgmark, directory: TempDir::with_prefix("cfgmark-bench-")? };
        bench.write("Cargo.toml", MANIFEST)?;
        bench.write("src/lib.rs", &twins.rust)?;
        bench.write("tests/calls.rs", &twins.rust_driver())?;
        bench.write("twins.c", &(twins.c.clone() + &twins.c_driver()))?;
        Ok(bench)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.directory.path().join(name);
        fs::create_dir_all(path.parent().expect("it is in the directory"))?;
        Ok(fs::write(path, text)?)
    }

    pub fn read(&self, name: &str) -> Result<String> {
        Ok(fs::read_to_string(self.directory.path().join(name))?)
    }

    /// The JSON that a subcommand of cfgmark prints.
    pub fn cfgmark(&self, subcommand: &str, criteria: &str) -> Result<Value> {
        let arguments = [subcommand, "--format=json", "--criterion", criteria];
        Ok(serde_json::from_str(&output(self.command(self.cfgmark).args(arguments))?)?)
    }

    pub fn cargo_test(&self) -> Result<()> {
        output(self.command(env!("CARGO")).arg("test")).map(drop)
    }

    /// Compiles the C program with these kinds of coverage, and runs it.
    pub fn gcc(&self, flags: &[&str]) -> Result<()> {
        let mut compiler = self.command(&self.options.cc);
        output(compiler.args(["-O0", "--coverage", "twins.c", "-o", "twins"]).args(flags))?;
        output(&mut self.command(self.directory.path().join("twins"))).map(drop)
    }

    pub fn gcov(&self, flags: &[&str]) -> Result<String> {
        output(self.command(&self.options.gcov).args(flags).arg("twins.c"))
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let (mut command, root) = (Command::new(program.as_ref()), self.directory.path());
        command.current_dir(root).env("LC_ALL", "C").env("RUSTC_WRAPPER", "");
        command.env("CARGO_TARGET_DIR", root.join("target")).env_remove("CARGO_BUILD_BUILD_DIR");
        command
    }
}

/// The result of `work`, and the CPU seconds of the programs that it ran.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let before = cpu_time_of_children();
    Ok((work()?, (cpu_time_of_children() - before).as_secs_f64()))
}

pub fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

/// A function in either tool's JSON.
pub fn function<'v>(report: &'v Value, name: &str) -> Result<&'v Value> {
    let is_named =
        |it: &&Value| it["name"].as_str().and_then(|it| it.rsplit("::").next()) == Some(name);
    let found = items(&report["functions"]).iter().find(is_named);
    found.ok_or_else(|| anyhow::anyhow!("a report has no function `{name}`"))
}
