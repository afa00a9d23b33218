//! Builds the recorder, whose source this program carries, with the user's compiler.
//!
//! It is two crates. Traced code calls the interface, whose `const fn`s have bodies for compile
//! time. The interface's own machine code is then thrown away, and the recorder defines the same
//! symbols for run time. That is how a `const fn` can record on stable Rust.

use super::plan::Plan;
use anyhow::{Context, Result, ensure};
use cfgmark_runtime::SOURCES;
use rustix::fs::{FlockOperation, flock};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The name that traced code knows the interface by.
pub const CRATE: &str = "__cfgmark_rt";
const RECORDER: &str = "__cfgmark_recorder";

pub struct Recorder {
    directory: PathBuf,
    target: String,
}

impl Recorder {
    pub fn new(plan: &Plan, target: Option<&str>) -> Recorder {
        let target = target.unwrap_or(&plan.host).to_owned();
        let name = Path::new(&target).file_name().unwrap_or_default().to_string_lossy();
        Recorder {
            directory: plan.build.recorders().join(format!("{}-{name}", plan.compiler)),
            target,
        }
    }

    /// Lets a crate name the interface. One that never does is not affected.
    pub fn flags(&self) -> [OsString; 4] {
        let join = |start: String, path: &Path| {
            [OsStr::new(&start), path.as_os_str()].into_iter().collect()
        };
        let library = join(format!("{CRATE}="), &self.library(CRATE));
        ["--extern".into(), library, "-L".into(), join("dependency=".to_owned(), &self.directory)]
    }

    fn library(&self, name: &str) -> PathBuf {
        self.directory.join(format!("lib{name}.rlib"))
    }

    /// Builds it, unless it is there or another process gets there first.
    pub fn ensure(&self, plan: &Plan, rustc: &OsStr) -> Result<()> {
        if self.library(CRATE).exists() {
            return Ok(());
        }
        let cannot_write = || format!("cannot write to {}", self.directory.display());
        fs::create_dir_all(self.directory.join("draft")).with_context(cannot_write)?;
        let lock = fs::File::create(self.directory.join("lock")).with_context(cannot_write)?;
        flock(&lock, FlockOperation::LockExclusive)?;
        if self.library(CRATE).exists() {
            return Ok(());
        }
        for (name, text) in SOURCES {
            crate::files::replace_quickly(&self.directory.join("src").join(name), text.as_bytes())?;
        }
        let compile = |name: &str, root: &str, more: &[&str]| {
            let mut command = Command::new(rustc);
            command.current_dir(&self.directory).env("CFGMARK_BUILD_ROOT", &plan.root);
            command.args([root, "--crate-name", name, "--target", &self.target]).args(more);
            command.args([
                "--crate-type=rlib",
                "--edition=2024",
                "--cap-lints=allow",
                "-Ccodegen-units=1",
            ]);
            let output = command.output().context("cannot run rustc")?;
            let errors = String::from_utf8_lossy(&output.stderr);
            ensure!(
                output.status.success(),
                "cannot build the recorder, which needs Rust 1.88 or later:\n{errors}"
            );
            Ok(())
        };
        compile(
            RECORDER,
            "src/lib.rs",
            &["-Copt-level=3", "--cfg=cfgmark_driven", "--cfg=feature=\"record\""],
        )?;
        compile(
            CRATE,
            "src/interface.rs",
            &["--out-dir=draft", &format!("--extern={RECORDER}=lib{RECORDER}.rlib")],
        )?;
        let whole = fs::read(self.directory.join(format!("draft/lib{CRATE}.rlib")))?;
        let stripped =
            without_code(&whole).context("the compiler wrote a library in an unknown form")?;
        crate::files::replace_quickly(&self.library(CRATE), &stripped)
    }
}

/// The `ar` archive with only its metadata, and an index of no symbols, which linkers insist on.
fn without_code(library: &[u8]) -> Option<Vec<u8>> {
    const MAGIC: &[u8] = b"!<arch>\n";
    const HEADER: usize = 60;
    let index = format!("{:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n\0\0\0\0", "/", 0, 0, 0, 0, 4);
    let (mut kept, mut rest) = ([MAGIC, index.as_bytes()].concat(), library.strip_prefix(MAGIC)?);
    while !rest.is_empty() {
        let size: usize = std::str::from_utf8(rest.get(48..58)?).ok()?.trim().parse().ok()?;
        let member;
        (member, rest) = rest.split_at_checked(HEADER + size.next_multiple_of(2))?;
        if member.starts_with(b"lib.rmeta") {
            kept.extend(member);
        }
    }
    Some(kept)
}
