//! The crates that are measured, and the edit that is made to each.

use anyhow::{Context, Result};
use std::fs;
use std::path::Path;

pub struct Crate {
    pub name: &'static str,
    pub version: &'static str,
    file: &'static str,
    /// The edit goes first in this function, which the crate's tests call.
    function: &'static str,
}

pub const CRATES: [Crate; 4] = [
    Crate {
        name: "strsim",
        version: "0.11.1",
        file: "src/lib.rs",
        function: "generic_levenshtein",
    },
    Crate {
        name: "roxmltree",
        version: "0.21.3",
        file: "src/tokenizer.rs",
        function: "parse_text",
    },
    Crate {
        name: "regex-syntax",
        version: "0.8.12",
        file: "src/ast/parse.rs",
        function: "parse_decimal",
    },
    Crate {
        name: "num-bigint",
        version: "0.5.1",
        file: "src/biguint/multiplication.rs",
        function: "scalar_mul",
    },
];

/// It changes the function's machine code and its graph, and moves every line below it.
const NEW_LINE: &str = "    if line!() == 0 { unreachable!() }\n";

pub fn edit(path: &Path, function: &str) -> Result<()> {
    let mut text = fs::read_to_string(path)?;
    let body = text
        .find(&format!("fn {function}"))
        .and_then(|head| Some(head + text[head..].find("{\n")? + 2))
        .with_context(|| format!("{} has no function `{function}`", path.display()))?;
    text.insert_str(body, NEW_LINE);
    Ok(fs::write(path, text)?)
}

impl Crate {
    pub fn edit(&self, root: &Path) -> Result<()> {
        edit(&root.join(self.file), self.function)
    }

    pub fn undo_edit(&self, source: &Path, root: &Path) -> Result<()> {
        Ok(fs::write(root.join(self.file), fs::read(source.join(self.file))?)?)
    }
}
