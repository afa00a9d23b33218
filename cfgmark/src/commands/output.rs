//! Where results go: a file, standard output, or the log of a CI job.

use crate::project::Workspace;
use crate::render::report::annotations::{defused, defused_in};
use crate::terminal::{in_github_actions, progress};
use anyhow::Result;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// How and where results are written. `F` must have a format named `text`.
#[derive(clap::Args)]
pub struct Output<F: clap::ValueEnum + Send + Sync + 'static> {
    /// How to print it
    #[arg(long, value_enum, default_value = "text")]
    pub format: F,
    /// Write to this file, in the format that its extension names if `--format` is not given
    #[arg(short = 'o', long = "output", value_name = "PATH")]
    pub file: Option<PathBuf>,
}

impl<F: clap::ValueEnum + Copy + Send + Sync> Output<F> {
    pub fn emit(&self, write: impl FnOnce(&mut dyn Write, F) -> io::Result<()>) -> Result<()> {
        let (file, write) = (self.file.as_deref(), |out: &mut dyn Write| write(out, self.format));
        match &*name_of(&self.format) {
            "text" => emit_text(file, write),
            format => emit_format(format, file, write),
        }
    }

    /// The same for a command that has a page.
    pub fn emit_or_page(
        &self,
        workspace: &Workspace,
        command: &str,
        write: impl FnOnce(&mut dyn Write, F) -> io::Result<()>,
    ) -> Result<()> {
        if name_of(&self.format) != "html" {
            return self.emit(write);
        }
        emit_page(self.file.as_deref(), workspace, command, |out| write(out, self.format))
    }
}

/// Writes text that people read to `file`, or else to standard output, where it must give no orders
/// to a CI job.
pub fn emit_text(
    file: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    if let Some(file) = file {
        return crate::files::replace(file, |out| {
            let mut coloured = Vec::new();
            write(&mut coloured)?;
            anstream::adapter::strip_bytes(&coloured).try_for_each(|plain| out.write_all(plain))
        });
    }
    print(anstream::stdout().lock(), |out| {
        if !in_github_actions() {
            return write(out);
        }
        let mut text = Vec::new();
        write(&mut text)?;
        out.write_all(defused(&String::from_utf8_lossy(&text)).as_bytes())
    })
}

/// The same for a format that programs read.
pub fn emit_format(
    format: &str,
    file: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    if file.is_some() || !in_github_actions() {
        return emit_exact(file, write);
    }
    emit_exact(None, |out| {
        let mut text = Vec::new();
        write(&mut text)?;
        out.write_all(defused_in(format, &String::from_utf8_lossy(&text)).as_bytes())
    })
}

/// The same for what must arrive byte for byte.
pub fn emit_exact(
    file: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    match file {
        Some(file) => crate::files::replace(file, write),
        None => print(io::stdout().lock(), write),
    }
}

/// The same for a page, which nobody can read in a terminal.
pub fn emit_page(
    file: Option<&Path>,
    workspace: &Workspace,
    command: &str,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    if file.is_some() || !io::stdout().is_terminal() {
        return emit_format("html", file, write);
    }
    let path = page_path(workspace, command);
    emit_format("html", Some(&path), write).map(|()| progress("Wrote", path.display().to_string()))
}

/// Where a command's page goes if it needs a file and the user names none.
pub fn page_path(workspace: &Workspace, command: &str) -> PathBuf {
    workspace.build_dir.join(format!("cfgmark/{command}.html"))
}

/// GitHub reads commands from both streams, and this one is neither a format nor sent to a file.
pub fn annotate(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    let _ = print(io::stderr().lock(), write);
}

pub fn name_of(format: &impl clap::ValueEnum) -> String {
    format.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default()
}

/// The reader may stop when it likes.
fn print(out: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(anyhow::Error::new(error).context("cannot write the results"))
        }
        _ => Ok(()),
    }
}
