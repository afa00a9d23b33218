//! The formats of a report, and where each is written.

use crate::commands::emit;
use crate::diagnostic::Diagnostic;
use crate::render;
use crate::render::report::{Length, Page};
use crate::report::model::Report;
use anyhow::Result;
use clap::ValueEnum;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Outputs {
    /// How to print it
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Write to this file
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Write another format too, to this file; it can be repeated
    #[arg(long, value_name = "FORMAT=PATH", value_parser = format_and_path)]
    also: Vec<(Format, PathBuf)>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// What the formats are made from.
pub struct View<'a> {
    pub report: &'a Report,
    /// How much the user asked to read.
    pub length: Length,
    pub shows_paths: bool,
}

impl Format {
    /// How many gaps it needs listed, if the user asked for `length`.
    fn listing(self, length: Length) -> Length {
        match self {
            Format::Text => length,
            Format::Json => Length::Full,
        }
    }

    fn write(self, out: &mut dyn Write, view: &View) -> io::Result<()> {
        let &View { report, length, shows_paths } = view;
        match self {
            Format::Text => Page { out, report, length, shows_paths }.write(),
            Format::Json => render::json(out, report),
        }
    }
}

impl Outputs {
    /// Each format, with its file unless it goes to standard output.
    fn all(&self) -> impl Iterator<Item = (Format, Option<&Path>)> {
        let also = self.also.iter().map(|(format, path)| (*format, Some(path.as_path())));
        [(self.format, self.output.as_deref())].into_iter().chain(also)
    }

    pub fn check(&self) -> Result<(), Diagnostic> {
        let paths = self.all().filter_map(|(_, path)| std::path::absolute(path?).ok());
        let mut paths: Vec<PathBuf> = paths.collect();
        paths.sort();
        paths.windows(2).find(|pair| pair[0] == pair[1]).map_or(Ok(()), |pair| {
            let message = format!("two formats would be written to {}", pair[0].display());
            Err(Diagnostic::error(message).help("give each a file of its own"))
        })
    }

    /// One report serves every format, so it lists as much as any of them needs.
    pub fn listing(&self, length: Length) -> Length {
        self.all().map(|(format, _)| format.listing(length)).max().unwrap_or(length)
    }

    pub fn write(&self, view: &View) -> Result<()> {
        self.all().try_for_each(|(format, path)| emit(path, |out| format.write(out, view)))
    }
}

fn format_and_path(text: &str) -> Result<(Format, PathBuf), String> {
    let pair = text.split_once('=').filter(|(_, path)| !path.is_empty());
    let (name, path) = pair.ok_or("give a format and a file, as in `json=report.json`")?;
    let format = Format::from_str(name, false).map_err(|_| {
        let values = Format::value_variants().iter().filter_map(Format::to_possible_value);
        let names: Vec<String> = values.map(|it| it.get_name().to_owned()).collect();
        format!("the formats are {}", names.join(", "))
    })?;
    Ok((format, path.into()))
}
