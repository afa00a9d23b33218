//! Builds the recorder, whose source this program carries, with the user's compiler.
//!
//! It is two crates. Traced code calls the interface, whose `const fn`s have bodies for compile
//! time. The interface's own machine code is then thrown away, and the recorder defines the same
//! symbols for run time. That is how a `const fn` can record on stable Rust. A third, of one
//! constant, says where to write, so the recorder itself is the same for every workspace.

mod cache;
mod rlib;

use super::Purpose;
use super::plan::Plan;
use crate::files::replace_quickly;
use anyhow::{Context, Result, ensure};
use cfgmark_flow::Fingerprint;
use cfgmark_runtime::SOURCES;
use rlib::{with_metadata_of, without_code};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// The name that traced code knows the interface by.
pub const CRATE: &str = "__cfgmark_rt";
const RECORDER: &str = "__cfgmark_recorder";
const PLACE: &str = "__cfgmark_place";
const UNKNOWN_FORM: &str = "the compiler wrote a library in an unknown form";

/// What the recorder is linked into. In a program it can reach its thread-local directly, which
/// takes a sixth off the cost of a call, so the form for libraries is built only if one needs it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Program,
    /// One that is loaded at run time, or may become part of such a one.
    Library,
}

pub struct Recorder {
    directory: PathBuf,
    target: String,
}

/// Changes with the recorder's source, and with the way that it is built: two installs from git can
/// have one version.
pub fn version() -> Fingerprint {
    let start = Fingerprint::of_text(env!("CARGO_PKG_VERSION")).and(include_str!("recorder.rs"));
    SOURCES.iter().fold(start, |hash, (_, text)| hash.and(text))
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
    pub fn flags(&self, home: Home) -> [OsString; 4] {
        let join = |start: String, path: &Path| {
            [OsStr::new(&start), path.as_os_str()].into_iter().collect()
        };
        let interface = join(format!("{CRATE}="), &self.library(home, CRATE));
        let search = join("dependency=".to_owned(), &self.directory.join(home.relocation_model()));
        ["--extern".into(), interface, "-L".into(), search]
    }

    fn library(&self, home: Home, name: &str) -> PathBuf {
        self.directory.join(home.relocation_model()).join(format!("lib{name}.rlib"))
    }

    /// Builds it, unless it is there or another process gets there first.
    pub fn ensure(&self, plan: &Plan, rustc: &OsStr, home: Home) -> Result<()> {
        // The interface is written last.
        let is_built = |home| self.library(home, CRATE).exists();
        if is_built(home) {
            return Ok(());
        }
        let cannot_write = || format!("cannot write to {}", self.directory.display());
        fs::create_dir_all(&self.directory).with_context(cannot_write)?;
        let lock = fs::File::create(self.directory.join("lock")).with_context(cannot_write)?;
        fs4::FileExt::lock(&lock)?;
        if !is_built(Home::Program) {
            self.build_for_programs(plan, rustc)?;
        }
        if !is_built(home) {
            self.build_for_libraries(plan, rustc)?;
        }
        Ok(())
    }

    fn build_for_programs(&self, plan: &Plan, rustc: &OsStr) -> Result<()> {
        for (name, text) in SOURCES {
            replace_quickly(&self.directory.join("src").join(name), text.as_bytes())?;
        }
        let mut place = self.command(rustc, PLACE, "src/place.rs");
        succeed(place.env("CFGMARK_BUILD_ROOT", &plan.root))?;
        let (library, metadata) = (self.draft(RECORDER, "rlib"), self.draft(RECORDER, "rmeta"));
        let _ = fs::remove_file(&metadata);
        let mut recorder = self.recorder_command(plan, rustc, Home::Program);
        let flags = recorder.get_args().map(OsStr::display);
        let key = flags.fold(version().and(&plan.compiler), Fingerprint::and);
        // Two compilers can give one version and have different builds of std, which rustc checks.
        let is_kept = cache::read(key).is_some_and(|kept| {
            replace_quickly(&library, &kept).is_ok()
                && self.build_interface(plan, rustc, "rlib").is_ok()
        });
        if !is_kept {
            // The interface needs only the metadata, which is ready long before the machine code.
            let (recorder, interface) = std::thread::scope(|scope| {
                let recorder = scope.spawn(|| succeed(&mut recorder));
                while !metadata.exists() && !recorder.is_finished() {
                    std::thread::sleep(Duration::from_millis(2));
                }
                let interface = self.build_interface(plan, rustc, "rmeta");
                (recorder.join().expect("it does not panic"), interface)
            });
            recorder.and(interface)?;
            cache::write(key, &fs::read(&library)?);
        }
        let stripped = without_code(&fs::read(self.draft(CRATE, "rlib"))?).context(UNKNOWN_FORM)?;
        self.publish(Home::Program, &fs::read(library)?, &stripped)
    }

    /// `extension` is that of the recorder's draft.
    fn build_interface(&self, plan: &Plan, rustc: &OsStr, extension: &str) -> Result<()> {
        let root = match plan.purpose {
            Purpose::Deep | Purpose::Trial => "src/deep/interface.rs",
            _ => "src/interface.rs",
        };
        let mut command = self.command(rustc, CRATE, root);
        command.arg(format!("--extern={PLACE}=draft/lib{PLACE}.rlib"));
        succeed(command.arg(format!("--extern={RECORDER}=draft/lib{RECORDER}.{extension}")))
    }

    /// Crates are compiled against the recorder for programs, so this one must pass for that.
    fn build_for_libraries(&self, plan: &Plan, rustc: &OsStr) -> Result<()> {
        succeed(&mut self.recorder_command(plan, rustc, Home::Library))?;
        let usual = |name| fs::read(self.library(Home::Program, name));
        let own = fs::read(self.draft(RECORDER, "rlib"))?;
        let recorder = with_metadata_of(&own, &usual(RECORDER)?).context(UNKNOWN_FORM)?;
        self.publish(Home::Library, &recorder, &usual(CRATE)?)
    }

    fn publish(&self, home: Home, recorder: &[u8], interface: &[u8]) -> Result<()> {
        replace_quickly(&self.library(home, PLACE), &fs::read(self.draft(PLACE, "rlib"))?)?;
        replace_quickly(&self.library(home, RECORDER), recorder)?;
        replace_quickly(&self.library(home, CRATE), interface)
    }

    fn draft(&self, name: &str, extension: &str) -> PathBuf {
        self.directory.join(format!("draft/lib{name}.{extension}"))
    }

    fn recorder_command(&self, plan: &Plan, rustc: &OsStr, home: Home) -> Command {
        let mut command = self.command(rustc, RECORDER, "src/lib.rs");
        command.args(["-Copt-level=3", "--cfg=cfgmark_driven", "--cfg=feature=\"record\""]);
        command.args((plan.purpose == Purpose::Divert).then_some("--cfg=cfgmark_diverting"));
        command.args(plan.purpose.is_deep().then_some("--cfg=cfgmark_deep"));
        command.args((plan.purpose == Purpose::Trial).then_some("--cfg=cfgmark_trial"));
        command.arg("--emit=metadata,link");
        command.arg(format!("-Crelocation-model={}", home.relocation_model()));
        command
    }

    fn command(&self, rustc: &OsStr, name: &str, root: &str) -> Command {
        let mut command = Command::new(rustc);
        command.current_dir(&self.directory);
        command.args([root, "--crate-name", name, "--target", &self.target, "--out-dir=draft"]);
        command.args(["--crate-type=rlib", "--edition=2024", "--cap-lints=allow"]);
        command.arg("-Ccodegen-units=1");
        command
    }
}

impl Home {
    fn relocation_model(self) -> &'static str {
        match self {
            Home::Program => "pie",
            Home::Library => "pic",
        }
    }
}

fn succeed(rustc: &mut Command) -> Result<()> {
    let output = rustc.output().context("cannot run rustc")?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "cannot build the recorder, which needs Rust 1.88 or later:\n{errors}"
    );
    Ok(())
}
