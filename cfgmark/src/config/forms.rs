//! The keys of `cfgmark.toml`, as they are written.

use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use toml::Spanned;

pub type Word = Spanned<String>;

#[derive(Deserialize)]
pub struct Versioned {
    pub version: Option<Spanned<u32>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct File {
    #[serde(rename = "version")]
    _version: Option<u32>,
    pub laps: Option<u32>,
    pub errors_apart: bool,
    pub exclude: Code,
    pub intent: Vec<Spanned<Intent>>,
    pub path: Vec<Spanned<Intent>>,
    #[serde(rename = "loop")]
    pub loops: Vec<Spanned<Loop>>,
    pub justify: Vec<Spanned<Justification>>,
    pub threshold: Vec<Threshold>,
    pub lifecycle: Vec<Lifecycle>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lifecycle {
    #[serde(rename = "type")]
    pub ty: Word,
    pub next: BTreeMap<Word, Vec<Word>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Code {
    pub files: Vec<Word>,
    pub functions: Vec<Word>,
}

/// With no `test`, it is a path that some test must take.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Intent {
    pub test: Option<Word>,
    pub name: Option<String>,
    pub function: Word,
    pub path: Option<Word>,
    #[serde(default)]
    pub takes: Vec<Word>,
    #[serde(default)]
    pub avoids: Vec<Word>,
    pub length: Option<u64>,
    #[serde(default)]
    pub counts: BTreeMap<Word, u64>,
    #[serde(default)]
    pub each: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Loop {
    pub function: Word,
    pub head: Option<Word>,
    #[serde(default)]
    pub min: u64,
    pub max: Option<u64>,
    #[serde(default)]
    pub excluded: BTreeSet<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Justification {
    pub function: Word,
    pub step: Option<Word>,
    pub criterion: Option<Word>,
    pub obligation: Option<Word>,
    pub reason: Word,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Threshold {
    pub criterion: Word,
    pub percent: Spanned<f64>,
    #[serde(default)]
    pub files: Vec<Word>,
    #[serde(default)]
    pub functions: Vec<Word>,
}
