//! Ids that tie a record to the exact code that made it.

use proc_macro2::TokenTree;
use std::fmt::Write;
use std::path::{Component, Path};

/// Changes whenever the same source would get other probes, so that old records match nothing.
const PROBE_SCHEME: &str = "4";

/// A hash that is the same on every machine and compiler (FNV-1a). Line endings do not enter it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint(u64);

impl Fingerprint {
    /// The root of all ids in one file. `path` is from [`relative_path`], within the package.
    pub fn of_file(package: &str, path: &str) -> Fingerprint {
        Fingerprint::of_text(PROBE_SCHEME).and(package).and(path)
    }

    pub fn of_text(text: &str) -> Fingerprint {
        Fingerprint(0xcbf2_9ce4_8422_2325).and(text)
    }

    #[must_use]
    pub fn and(mut self, part: impl std::fmt::Display) -> Fingerprint {
        write!(self, "{part}\0").expect("hashing cannot fail");
        self
    }

    pub(crate) fn and_tokens(self, tokens: impl IntoIterator<Item = TokenTree>) -> Fingerprint {
        tokens.into_iter().fold(self, |hash, token| match token {
            TokenTree::Group(group) => {
                hash.and(group.delimiter() as u8).and_tokens(group.stream()).and(')')
            }
            TokenTree::Punct(punct) => hash.and(punct.as_char()),
            other => hash.and(other),
        })
    }

    /// The form in records. The top bit is set, which tells an id from a position in a record.
    pub fn bits(self) -> u64 {
        self.0 | 1 << 63
    }
}

impl Write for Fingerprint {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        for byte in text.bytes().filter(|&byte| byte != b'\r') {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        }
        Ok(())
    }
}

/// The way from `base` to `path`, with `/` between its parts. Both must be canonical.
pub fn relative_path(path: &Path, base: &Path) -> String {
    let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    let parts = up.chain(path.components().skip(shared));
    parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
}
