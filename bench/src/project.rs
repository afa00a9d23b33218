//! A throwaway copy of a crate, and the commands that a user would run in it.

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Message, MetadataCommand};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;
use walkdir::WalkDir;

pub struct Project {
    directory: TempDir,
}

/// The cfgmark checkout that this benchmark was built from.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package is in a workspace")
}

/// Has cargo fetch a published crate, and returns cargo's own copy, which must stay unchanged.
pub fn download(name: &str, version: &str) -> Result<PathBuf> {
    let directory = TempDir::with_prefix("cfgmark-bench-")?;
    let manifest = format!(
        "[package]\nname = 'downloader'\nedition = '2021'\n[lib]\npath = 'lib.rs'\n\
         [dependencies]\n{name} = '={version}'\n[workspace]\n"
    );
    fs::write(directory.path().join("Cargo.toml"), manifest)?;
    let metadata = MetadataCommand::new().current_dir(directory.path()).exec();
    let packages = metadata.with_context(|| format!("cannot download {name} {version}"))?.packages;
    packages
        .iter()
        .find(|package| package.name == name && package.version.to_string() == version)
        .and_then(|package| Some(package.manifest_path.parent()?.into()))
        .with_context(|| format!("cargo did not download {name} {version}"))
}

impl Project {
    pub fn empty() -> Result<Project> {
        Ok(Project { directory: TempDir::with_prefix("cfgmark-bench-")? })
    }

    pub fn copy(source: &Path) -> Result<Project> {
        let project = Project::empty()?;
        Project::copy_files(source, project.root())?;
        Ok(project)
    }

    pub fn copy_files(source: &Path, directory: &Path) -> Result<()> {
        let files = WalkDir::new(source).min_depth(1).into_iter();
        for entry in files.filter_entry(|entry| entry.file_name() != "target") {
            let entry = entry?;
            let copy = directory.join(entry.path().strip_prefix(source)?);
            if entry.file_type().is_dir() {
                fs::create_dir(&copy)
            } else {
                fs::copy(entry.path(), &copy).map(drop)
            }
            .with_context(|| format!("cannot copy {}", entry.path().display()))?;
        }
        Ok(())
    }

    pub fn root(&self) -> &Path {
        self.directory.path()
    }

    pub fn target(&self) -> PathBuf {
        self.root().join("target")
    }

    /// Runs `program` in the crate, with builds that share nothing with any other.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.root()).env("CARGO_TERM_COLOR", "never");
        command.env("CARGO_TARGET_DIR", self.target()).env_remove("CARGO_BUILD_BUILD_DIR");
        // A compiler cache would make a cold build warm.
        command.env("RUSTC_WRAPPER", "");
        command
    }

    /// Runs `cfgmark init`, from the checkout as it is now.
    pub fn init(&self) -> Result<()> {
        let mut command = Command::new(env!("CARGO"));
        command.args(["run", "--quiet", "--release", "--package", "cfgmark", "--manifest-path"]);
        command.arg(checkout().join("Cargo.toml")).args(["--", "init", "--path"]).arg(checkout());
        output(command.current_dir(self.root())).map(drop)
    }

    /// Puts `#[trace_paths]` on each function and `impl` that starts a line under `directory`.
    pub fn annotate(&self, directory: &str) -> Result<()> {
        for entry in WalkDir::new(self.root().join(directory)) {
            let path = entry?.into_path();
            if path.extension().is_none_or(|extension| extension != "rs") {
                continue;
            }
            let mut annotated = String::new();
            for line in fs::read_to_string(&path)?.split_inclusive('\n') {
                if ["fn ", "pub fn ", "impl ", "impl<"].iter().any(|start| line.starts_with(start))
                {
                    annotated.push_str("#[cfgmark_runtime::trace_paths]\n");
                }
                annotated.push_str(line);
            }
            fs::write(&path, annotated)?;
        }
        Ok(())
    }

    /// Builds an integration test as `cargo test` would, and returns its binary.
    pub fn build_test(&self, name: &str, rustflags: &[&str]) -> Result<PathBuf> {
        let mut command = Command::new(env!("CARGO"));
        command.args(["test", "--no-run", "--message-format=json-render-diagnostics"]);
        command.args(["--test", name]).current_dir(self.root());
        command.env("CARGO_ENCODED_RUSTFLAGS", rustflags.join("\x1f"));
        command.env("CARGO_TARGET_DIR", self.target()).env("CARGO_BUILD_BUILD_DIR", self.target());
        executable(&mut command)?.with_context(|| format!("cargo built no test named `{name}`"))
    }
}

/// The program that a cargo command built, which must print its messages as JSON.
pub fn executable(command: &mut Command) -> Result<Option<PathBuf>> {
    Ok(Message::parse_stream(output(command)?.as_bytes()).find_map(|message| match message {
        Ok(Message::CompilerArtifact(artifact)) => artifact.executable.map(PathBuf::from),
        _ => None,
    }))
}

/// The standard output of a command that must succeed.
pub fn output(command: &mut Command) -> Result<String> {
    let done = command.output().with_context(|| format!("cannot run {command:?}"))?;
    let [stdout, stderr] = [&done.stdout, &done.stderr].map(|text| String::from_utf8_lossy(text));
    ensure!(done.status.success(), "{command:?} failed:\n{stdout}{stderr}");
    Ok(stdout.into_owned())
}

/// Lines and columns count from 1, columns in characters.
pub fn offset(text: &str, line: usize, column: usize) -> Option<usize> {
    let start: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
    Some(start + text[start..].char_indices().nth(column - 1)?.0)
}
