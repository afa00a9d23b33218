//! Works out which run of which tests this process is part of, if any.

use super::sys::{self, Text};
use crate::format::{self, Header, checksum};

/// How many parents to look through for a test binary or rustdoc.
const MAX_ANCESTORS: usize = 32;

pub(super) struct Run {
    pub role: u32,
    /// From the number and the start time of the process that leads the run.
    pub id: u64,
    pub subject: Text,
    pub arguments: Text,
    /// Room to build paths in, since a thread's stack may be tiny.
    pub scratch: Text,
    contents: Text,
}

impl Run {
    #[cfg(not(cfgmark_driven))]
    pub fn root() -> &'static str {
        env!("CFGMARK_BUILD_ROOT")
    }

    #[cfg(cfgmark_driven)]
    pub fn root() -> &'static str {
        // SAFETY: `place.rs` defines it with this type, and nothing changes it.
        unsafe extern "Rust" {
            safe static __CFGMARK_ROOT: &'static str;
        }
        __CFGMARK_ROOT
    }

    pub fn find(&mut self) -> Option<()> {
        if cfg!(cfgmark_driven) { self.find_shim() } else { self.find_test_binary() }
    }

    /// Writes the directory of the run's files to `path`.
    pub fn directory<'a>(&self, path: &'a mut Text) -> &'a mut Text {
        let (all, own) = if cfg!(cfgmark_driven) {
            (format::PENDING, self.id)
        } else {
            (format::RECORDS, self.key())
        };
        path.clear().add(Run::root()).add("/").add(all).add("/").hex(own).add("/")
    }

    /// The nearest process above this one that has made a directory leads the run.
    fn find_shim(&mut self) -> Option<()> {
        sys::read_link(self.scratch.clear().add("/proc/self/exe"), &mut self.subject);
        // A procedural macro may call traced code while a doctest is being built.
        let program = self.subject.bytes();
        let mut process = Some(sys::process_id())
            .filter(|_| !program.ends_with(b"/rustc") && !program.ends_with(b"/rustdoc"))?;
        self.role = Header::CHILD;
        #[cfg(cfgmark_driven)]
        if let Some(trial) = super::diverted::trial() {
            self.id = trial.run;
            return (trial.run != 0).then_some(());
        }
        (0..MAX_ANCESTORS).find_map(|_| {
            (process, self.id) = self.status(process)?;
            let path = self.scratch.clear().add(Run::root()).add("/").add(format::PENDING).add("/");
            sys::exists(path.hex(self.id)).then_some(())
        })
    }

    /// The outermost test binary or rustdoc between this process and cargo leads the run.
    fn find_test_binary(&mut self) -> Option<()> {
        let mut process = sys::process_id();
        for generation in 0..MAX_ANCESTORS {
            let Some((parent, id)) = self.status(process) else { break };
            self.scratch.clear().add("/proc/").decimal(process).add("/exe");
            sys::read_link(&self.scratch, &mut self.contents);
            let exe = self.contents.bytes();
            let name = exe.rsplit(|&byte| byte == b'/').next()?;
            if name == b"cargo" || name == b"cargo-nextest" {
                break;
            } else if name == b"rustdoc" {
                (self.role, self.id) = (Header::DOCTEST, id);
                self.subject.clear().add(sys::variable(c"CARGO_PKG_NAME").unwrap_or_default());
                self.arguments.clear();
            } else if is_test_binary(name)
                && (generation == 0 || exe.starts_with(Run::root().as_bytes()))
            {
                (self.role, self.id) =
                    (if generation == 0 { Header::HARNESS } else { Header::CHILD }, id);
                self.subject.clear().add(exe);
                self.scratch.clear().add("/proc/").decimal(process).add("/cmdline");
                sys::read(&self.scratch, &mut self.arguments);
            }
            process = parent;
        }
        let mut arguments = self.arguments.bytes().split(|&byte| byte == 0);
        let runs_tests = !arguments.any(|argument| argument == b"--list" || argument == b"--bench");
        (self.role != 0 && runs_tests).then_some(())
    }

    /// The same for every run of the same tests.
    fn key(&self) -> u64 {
        let arguments = self.arguments.bytes();
        let after_program = arguments.iter().position(|&byte| byte == 0).unwrap_or(0);
        checksum(self.subject.bytes()) ^ checksum(&arguments[after_program..]).rotate_left(1)
    }

    fn status(&mut self, process: u32) -> Option<(u32, u64)> {
        self.scratch.clear().add("/proc/").decimal(process).add("/stat");
        sys::read(&self.scratch, &mut self.contents);
        format::parent_and_run(process, self.contents.bytes())
    }
}

/// Cargo ends the name of a test binary with a hash, and runs other programs by a plain name.
fn is_test_binary(name: &[u8]) -> bool {
    name.last_chunk::<17>()
        .is_some_and(|end| end[0] == b'-' && end[1..].iter().all(u8::is_ascii_hexdigit))
}
