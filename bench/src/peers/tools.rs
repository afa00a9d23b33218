//! Runs one tool on its own copy of a crate, and checks that it did the work that it was timed on.

use crate::project::{self, Project};
use crate::records::Records;
use anyhow::{Context, Result, ensure};
use cfgmark_runtime::format::{self, CATALOGS, PENDING};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

#[derive(Clone, Copy)]
pub enum Tool<'a> {
    Plain,
    Coverage,
    Cfgmark(&'a Path),
}

/// A tool, and the copy that it works on.
pub struct Setup<'a> {
    project: Project,
    tool: Tool<'a>,
}

#[derive(Default)]
pub struct Took {
    pub wall: Duration,
    pub cpu: Duration,
    /// The test binaries that cargo ran.
    pub binaries: Vec<PathBuf>,
    /// How many tests passed, failed and were ignored in each binary.
    pub results: Vec<String>,
}

pub fn peer_version() -> Result<String> {
    let version = project::output(Command::new(env!("CARGO")).args(["llvm-cov", "--version"]));
    Ok(version.context("this benchmark needs cargo-llvm-cov on PATH")?.trim().to_owned())
}

/// Builds the checkout as it is now, and returns the program.
pub fn build_cfgmark() -> Result<PathBuf> {
    let mut command = Command::new(env!("CARGO"));
    command.args(["build", "--release", "--package=cfgmark", "--bin=cfgmark"]);
    command.arg("--message-format=json-render-diagnostics").current_dir(project::checkout());
    project::executable(&mut command)?.context("cargo did not build cfgmark")
}

impl<'a> Setup<'a> {
    pub fn new(source: &Path, tool: Tool<'a>) -> Result<Setup<'a>> {
        let setup = Setup { project: Project::copy(source)?, tool };
        project::output(setup.project.command(env!("CARGO")).arg("fetch"))?;
        Ok(setup)
    }

    pub fn root(&self) -> &Path {
        self.project.root()
    }

    pub fn remove_build(&self) -> Result<()> {
        remove(&self.project.target())
    }

    /// The one command that takes a user from the source to the report.
    pub fn build_and_test(&self) -> Result<Took> {
        let (program, subcommand, in_report) = match self.tool {
            Tool::Plain => (Path::new(env!("CARGO")), "test", ""),
            Tool::Coverage => (Path::new(env!("CARGO")), "llvm-cov", "TOTAL"),
            Tool::Cfgmark(program) => (program, "test", "branch"),
        };
        let mut command = self.project.command(program);
        let mut took = Took::default();
        let output = took.add(command.args([subcommand, "--tests"]))?;
        let report = output.rsplit_once("\ntest result").map_or("", |(_, after)| after);
        ensure!(output.contains("Compiling"), "{command:?} built nothing");
        ensure!(report.contains(in_report), "{command:?} printed no report");
        let running = output.lines().filter(|line| line.trim_start().starts_with("Running "));
        let binaries = running.filter_map(|line| line.rsplit_once(" (")?.1.strip_suffix(')'));
        took.binaries = binaries.map(|path| self.root().join(path)).collect();
        Ok(took)
    }

    /// The best wall time of a few runs of the tool with `arguments`, on what it has already built.
    pub fn time_command(&self, arguments: &[&str]) -> Result<f64> {
        let program =
            if let Tool::Cfgmark(program) = self.tool { program } else { Path::new(env!("CARGO")) };
        (0..3).try_fold(f64::INFINITY, |best, _| {
            let began = Instant::now();
            project::output(self.project.command(program).args(arguments))?;
            Ok(best.min(began.elapsed().as_secs_f64()))
        })
    }

    /// Runs test binaries with nothing around them, but with their counts going to disk as usual.
    pub fn test_alone(&self, binaries: &[PathBuf]) -> Result<Took> {
        let written = match self.tool {
            Tool::Cfgmark(_) => self.lead_run()?,
            _ => self.project.target().join("profiles"),
        };
        fs::create_dir_all(&written)?;
        let mut took = Took::default();
        for binary in binaries {
            let mut command = self.project.command(binary);
            // This is the pattern that cargo-llvm-cov gives.
            let cores = std::thread::available_parallelism()?;
            command.env("LLVM_PROFILE_FILE", written.join(format!("run-%p-%{cores}m.profraw")));
            took.add(command.env("CARGO_MANIFEST_DIR", self.root()))?;
        }
        if !matches!(self.tool, Tool::Plain) {
            let files = fs::read_dir(&written)?.count();
            ensure!(files >= binaries.len(), "a test binary wrote nothing to {written:?}");
        }
        if let Tool::Cfgmark(_) = self.tool {
            Records::read(&written)?;
        }
        remove(&written)?;
        Ok(took)
    }

    /// A traced program records only if a process above it has a directory, as the runner of
    /// `cfgmark test` does. This returns the one for this process.
    fn lead_run(&self) -> Result<PathBuf> {
        let root = self.project.target().join("cfgmark/traced");
        remove(&root.join(CATALOGS))?;
        let (_, run) = format::parent_and_run(std::process::id(), &fs::read("/proc/self/stat")?)
            .context("cannot read /proc")?;
        Ok(root.join(PENDING).join(format!("{run:016x}")))
    }
}

impl Took {
    /// Runs a command that must succeed, and returns all that it printed.
    fn add(&mut self, command: &mut Command) -> Result<String> {
        let (began, cpu_before) = (Instant::now(), cpu_time_of_children());
        let done = command.output().with_context(|| format!("cannot run {command:?}"))?;
        self.wall += began.elapsed();
        self.cpu += cpu_time_of_children() - cpu_before;
        let output = String::from_utf8_lossy(&[done.stderr, done.stdout].concat()).into_owned();
        ensure!(done.status.success(), "{command:?} failed:\n{output}");
        let results = output.lines().filter_map(|line| line.strip_prefix("test result: "));
        let counts = results.filter_map(|line| Some(line.split_once("; finished")?.0.to_owned()));
        self.results.extend(counts);
        ensure!(!self.results.is_empty(), "{command:?} ran no tests:\n{output}");
        Ok(output)
    }
}

pub fn cpu_time_of_children() -> Duration {
    // SAFETY: `rusage` holds only integers, so zeros are a valid one, and the call only fills it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    cpu_time(&usage)
}

pub fn cpu_time(usage: &libc::rusage) -> Duration {
    let duration = |it: libc::timeval| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}

fn remove(directory: &Path) -> Result<()> {
    if directory.exists() { Ok(fs::remove_dir_all(directory)?) } else { Ok(()) }
}
