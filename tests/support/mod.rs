//! Throwaway crates, and the commands that run in them.

mod annotate;
pub mod mutate;
mod output;
mod pool;
mod report;

pub use annotate::outline;
pub use output::{Diagnostic, Output};
use pool::TargetDir;
pub use report::Report;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use tempfile::TempDir;

/// The root of this repository.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package is in a workspace")
}

pub struct Project {
    root: TempDir,
    target: TargetDir,
}

impl Project {
    /// A directory with only a lock file, which pins dependencies to this repository's versions.
    pub fn empty() -> Project {
        // Cargo goes by modification times, so every source must be newer than what the target
        // directory's last user built. That is why the directory is taken first.
        let target = TargetDir::take();
        let project = Project { root: TempDir::with_prefix("cfgmark-").unwrap(), target };
        project.write("Cargo.lock", fs::read(checkout().join("Cargo.lock")).unwrap());
        project
    }

    /// A package called `sample`, with `code` as its `src/lib.rs`.
    pub fn library(edition: &str, code: &str) -> Project {
        let project = Project::empty();
        let package = format!("name = \"sample\"\nversion = \"0.0.0\"\nedition = \"{edition}\"");
        project.write("Cargo.toml", format!("[workspace]\n\n[package]\n{package}\n"));
        project.write("src/lib.rs", code);
        project
    }

    /// A copy of `tests/fixtures/NAME`.
    pub fn fixture(name: &str) -> Project {
        let project = Project::empty();
        let original = checkout().join("tests/fixtures").join(name);
        for file in files_under(&original).filter(|file| !file.ends_with("Cargo.lock")) {
            project.write(file.strip_prefix(&original).unwrap(), fs::read(&file).unwrap());
        }
        project
    }

    pub fn root(&self) -> &Path {
        self.root.path()
    }

    /// It starts with no records, but may hold what other projects built.
    pub fn target_dir(&self) -> &Path {
        self.target.path()
    }

    pub fn read(&self, file: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root().join(file)).unwrap()
    }

    pub fn write(&self, file: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.root().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn append(&self, file: &str, text: &str) {
        self.write(file, self.read(file) + text);
    }

    /// Replaces `old`, which must stand exactly once in the file.
    #[track_caller]
    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert_eq!(text.matches(old).count(), 1, "times that {file} holds {old:?}");
        self.write(file, text.replace(old, new));
    }

    /// Adds the runtime to the root package, as a user does.
    #[track_caller]
    pub fn init(&self) {
        self.cfgmark(&["init", "--path", checkout().to_str().unwrap()]).succeeds();
    }

    /// Puts `#[trace_paths]` on every function under `path` that is not test code. No line moves.
    pub fn annotate(&self, path: &str) {
        let files = files_under(&self.root().join(path));
        for file in files.filter(|file| file.extension().is_some_and(|it| it == "rs")) {
            annotate::file(&file);
        }
    }

    /// Makes the project a git repository if it is none, and commits all of it.
    pub fn commit(&self) {
        let identity = ["-c", "user.name=a", "-c", "user.email=a@example.com"];
        for words in [&["init"][..], &["add", "."], &["commit", "--no-gpg-sign", "-m", "Work"]] {
            Output::of(self.command("git").args(identity).args(words)).succeeds();
        }
    }

    pub fn cargo(&self, arguments: &[&str]) -> Output {
        Output::of(self.command(env!("CARGO")).args(arguments))
    }

    pub fn cfgmark(&self, arguments: &[&str]) -> Output {
        Output::of(self.command(env!("CARGO_BIN_EXE_cfgmark")).args(arguments))
    }

    /// The report as JSON, whatever it found.
    #[track_caller]
    pub fn report(&self, arguments: &[&str]) -> Report {
        Report(self.cfgmark(&[&["report", "--format=json"], arguments].concat()).json())
    }

    /// A command in the project's root that inherits nothing from the build that runs these tests.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        let prefixes = ["CARGO", "RUSTC", "RUSTDOC", "RUSTFLAGS", "RUST_", "NEXTEST", "CFGMARK"];
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text != "CARGO_HOME" && prefixes.iter().any(|prefix| text.starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command.current_dir(self.root()).env("CARGO_TARGET_DIR", self.target_dir());
        // No later project could use the incremental state, and it would pile up.
        command.env("CARGO_INCREMENTAL", "0").env_remove("GITHUB_ACTIONS");
        command
    }
}

fn files_under(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(path).into_iter();
    let entries = entries.filter_entry(|entry| entry.file_name() != "target").map(Result::unwrap);
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}
