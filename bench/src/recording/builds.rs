//! The kernels built three ways, and one run of one of them.

use crate::project::{self, Project};
use crate::records::Records;
use anyhow::{Context, Result, bail};
use cfgmark_runtime::format::RECORDS;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

pub struct Build {
    project: Project,
    binary: PathBuf,
}

/// What `tests/measure.rs` prints. With several threads, the times are the slowest one's.
pub struct Run {
    pub wall: Duration,
    pub cpu: Duration,
    pub peak_bytes: u64,
    /// What the kernel computed.
    pub result: u64,
}

impl Build {
    pub fn plain() -> Result<Build> {
        Build::new(kernels()?, &[])
    }

    pub fn coverage() -> Result<Build> {
        Build::new(kernels()?, &["-Cinstrument-coverage"])
    }

    pub fn traced() -> Result<Build> {
        let project = kernels()?;
        project.init()?;
        project.annotate("src")?;
        Build::new(project, &[])
    }

    fn new(project: Project, rustflags: &[&str]) -> Result<Build> {
        Ok(Build { binary: project.build_test("measure", rustflags)?, project })
    }

    pub fn run(&self, kernel: &str, threads: usize) -> Result<Run> {
        let mut command = Command::new(&self.binary);
        command.args(["--exact", kernel, "--nocapture"]).current_dir(self.project.root());
        command.env("KERNEL_THREADS", threads.to_string()).env("LLVM_PROFILE_FILE", "run.profraw");
        let output = project::output(&mut command)?;
        let line = output.lines().find_map(|line| line.strip_prefix("measured "));
        let line = line.with_context(|| format!("`{kernel}` measured nothing:\n{output}"))?;
        let numbers = line.split(' ').map(str::parse).collect::<Result<Vec<u64>, _>>()?;
        let [wall, cpu, peak_bytes, result] = numbers[..] else {
            bail!("`{kernel}` printed `{line}`, and not four numbers");
        };
        let [wall, cpu] = [wall, cpu].map(Duration::from_nanos);
        Ok(Run { wall, cpu, peak_bytes, result })
    }

    /// Reads the last run's records and removes them, so that they cannot pass for the next one's.
    pub fn take_records(&self) -> Result<Records> {
        let directory = self.project.target().join(RECORDS);
        let records = Records::read(&directory)?;
        std::fs::remove_dir_all(directory)?;
        Ok(records)
    }
}

fn kernels() -> Result<Project> {
    Project::copy(&project::checkout().join("bench/kernels"))
}
