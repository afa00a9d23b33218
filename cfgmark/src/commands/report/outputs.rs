//! The formats of a report, and where each is written.

use super::page;
use crate::commands::output::{annotate, emit_format, emit_page, emit_text, name_of, page_path};
use crate::criteria::Criterion;
use crate::diagnostic::Diagnostic;
use crate::project::Workspace;
use crate::render;
use crate::render::report::repository::Repository;
use crate::render::report::{Length, Page, annotations, cobertura, junit, lcov, markdown, sarif};
use crate::report::Extras;
use crate::report::model::Report;
use crate::terminal::{in_github_actions, say};
use crate::words::count;
use anyhow::Result;
use clap::ValueEnum;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Outputs {
    /// How to print it
    #[arg(long, value_enum, default_value = "text", default_value_if("open", "true", "html"))]
    format: Format,
    /// Write to this file, in the format that its extension names if `--format` is not given
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Write another format too, to this file; it can be repeated
    #[arg(long, value_name = "FORMAT=PATH", value_parser = format_and_path)]
    also: Vec<(Format, PathBuf)>,
    /// Write the HTML report, and open it in a browser
    #[arg(long)]
    open: bool,
    /// In GitHub Actions, put no messages beside the code
    #[arg(long, hide_short_help = true)]
    no_annotations: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// One page with the source, the graphs and each test's paths
    Html,
    /// For a pull request, or a job's summary
    Markdown,
    /// Lines, functions and branches; with `--criterion mcdc`, conditions too
    Lcov,
    /// Lines and branches, as XML
    Cobertura,
    /// Findings and gaps, for code scanning
    Sarif,
    /// The tests' verdicts, as XML
    Junit,
}

/// What the formats are made from.
pub struct View<'a> {
    pub report: &'a Report,
    /// It is there if some format is HTML.
    pub page: Option<&'a crate::page::model::Page<'a>>,
    pub workspace: &'a Workspace,
    /// How much the user asked to read.
    pub length: Length,
    pub shows_paths: bool,
}

impl Format {
    /// How many gaps it needs listed, if the user asked for `length`.
    fn listing(self, length: Length) -> Length {
        match self {
            Format::Text => length,
            Format::Markdown => length.max(Length::Chosen),
            Format::Json | Format::Html | Format::Sarif => Length::Full,
            Format::Lcov | Format::Cobertura | Format::Junit => Length::Short,
        }
    }

    fn write(self, out: &mut dyn Write, view: &View) -> io::Result<()> {
        let &View { report, page, workspace: Workspace { root, .. }, length, shows_paths } = view;
        match self {
            Format::Text => Page { out, report, length, shows_paths }.write(),
            Format::Json => render::json(out, report),
            Format::Html => page.map_or(Ok(()), |page| render::html::write(out, page)),
            Format::Markdown => markdown::write(out, report, length),
            Format::Lcov => lcov::write(out, &report.lines),
            Format::Cobertura => cobertura::write(out, &report.lines, root),
            Format::Sarif => sarif::write(out, report, &Repository::around(root)),
            Format::Junit => junit::write(out, &report.tests),
        }
    }
}

impl Outputs {
    /// Each format, with its file unless it goes to standard output.
    fn all(&self) -> impl Iterator<Item = (Format, Option<&Path>)> {
        let also = self.also.iter().map(|(format, path)| (*format, Some(path.as_path())));
        let named = [(self.format, self.output.as_deref())].into_iter().chain(also);
        let lacks_page = self.open && !named.clone().any(|it| it.0 == Format::Html);
        named.chain(lacks_page.then_some((Format::Html, None)))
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

    pub fn has_only(&self, format: Format) -> bool {
        self.all().all(|it| it.0 == format)
    }

    pub fn has(&self, format: Format) -> bool {
        self.all().any(|it| it.0 == format)
    }

    /// `conditions` is the kind of MC/DC that the user asked for by name.
    pub fn extras(&self, conditions: Option<&'static Criterion>) -> Extras {
        Extras {
            lines: self.has(Format::Lcov) || self.has(Format::Cobertura),
            conditions: conditions.filter(|_| self.has(Format::Lcov)),
            steps: self.has(Format::Sarif),
        }
    }

    /// A file that cannot be written does not cost the user the others.
    pub fn write(&self, view: &View) -> Result<()> {
        let written = self.all().map(|(format, path)| match format {
            Format::Text | Format::Markdown => emit_text(path, |out| format.write(out, view)),
            Format::Html => self.write_page(path, view),
            _ => emit_format(&name_of(&format), path, |out| format.write(out, view)),
        });
        let written: Vec<Result<()>> = written.collect();
        if !matches!(self.format, Format::Text | Format::Json) {
            explain(view.report);
        }
        if in_github_actions() && !self.no_annotations {
            let repository = Repository::around(&view.workspace.root);
            annotate(|out| annotations::write(out, view.report, &repository));
        }
        written.into_iter().collect()
    }

    fn write_page(&self, path: Option<&Path>, view: &View) -> Result<()> {
        let write = |out: &mut dyn Write| Format::Html.write(out, view);
        if !self.open {
            return emit_page(path, view.workspace, "report", write);
        }
        let path = path.map_or_else(|| page_path(view.workspace, "report"), Path::to_owned);
        emit_format("html", Some(&path), write).map(|()| page::open(&path))
    }
}

/// Gives the reasons for the exit status, and the warnings, where the format may not show them.
fn explain(report: &Report) {
    let thresholds = report.missed_thresholds.iter().map(|it| &it.finding);
    report.problems.iter().chain(thresholds).for_each(|it| say(it.render()));
    if let number @ 1.. = report.tests.iter().filter(|it| !it.findings.is_empty()).count() {
        let error = Diagnostic::error(format!("there are findings on {}", count(number, "test")));
        say(error.help("`--format text` shows them").render());
    }
}

fn format_and_path(text: &str) -> Result<(Format, PathBuf), String> {
    let pair = text.split_once('=').filter(|(_, path)| !path.is_empty());
    let (name, path) = pair.ok_or("give a format and a file, as in `lcov=lcov.info`")?;
    let format = Format::from_str(name, false).map_err(|_| {
        let names: Vec<String> = Format::value_variants().iter().map(name_of).collect();
        format!("the formats are {}", names.join(", "))
    })?;
    Ok((format, path.into()))
}
