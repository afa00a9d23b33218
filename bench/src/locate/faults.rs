//! Seeds the faults that cargo-mutants lists, one at a time, and keeps what `cfgmark locate` says.

use super::score::Signals;
use crate::corpus::{crates, workspace::Workspace};
use crate::project::output;
use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use std::fs;
use std::ops::Range;
use std::path::Path;
use std::time::Instant;
use syn::spanned::Spanned;
use syn::visit::Visit;

const SEED: u64 = 1;
/// A changed program may eat memory.
const LIMITED: &str = "ulimit -d 4000000; exec \"$@\"";

pub struct Crate {
    pub name: &'static str,
    /// Cargo's flags for the tests that are run.
    pub tests: &'static [&'static str],
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Caught {
    name: String,
    /// It took the place of a function's whole body.
    pub is_whole_body: bool,
    /// How long `cfgmark locate` took by the clock, with its builds.
    pub seconds: f64,
    pub lines: Vec<Signals>,
    /// Which of those lines has the fault, if any.
    pub faulty: Option<usize>,
}

#[derive(Serialize, Deserialize)]
enum Fate {
    DoesNotBuild,
    Missed,
    Caught(Caught),
}

#[derive(Deserialize)]
struct Mutant {
    name: String,
    file: String,
    genre: String,
    replacement: String,
    span: Span,
}

#[derive(Deserialize)]
struct Span {
    start: Position,
    end: Position,
}

#[derive(Deserialize)]
struct Position {
    line: usize,
    column: usize,
}

#[derive(Deserialize)]
struct Located {
    suspects: Vec<Suspect>,
}

#[derive(Deserialize)]
struct Suspect {
    file: String,
    line: usize,
    signals: Signals,
}

impl Crate {
    /// The first faults that tests catch, in an order drawn by lot. With no `cfgmark` it stops at
    /// the first that has not been tried.
    pub fn collect(
        &self,
        directory: &Path,
        cfgmark: Option<&Path>,
        most: usize,
    ) -> Result<Vec<Caught>> {
        let subject = crates::ALL.iter().find(|it| it.name == self.name);
        let subject = subject.context("it is not in the corpus")?;
        let clean = Workspace::fetch(subject, &directory.join("clean"))?;
        let kept = directory.join("signals").join(self.name);
        fs::create_dir_all(&kept)?;
        let list = kept.join("mutants.json");
        if !list.exists() {
            let mut command = clean.command(env!("CARGO"));
            fs::write(&list, output(command.args(["mutants", "--list", "--json"]))?)?;
        }
        let mut mutants: Vec<Mutant> = serde_json::from_slice(&fs::read(list)?)?;
        fastrand::Rng::with_seed(SEED).shuffle(&mut mutants);

        let mut caught = Vec::new();
        for (number, mutant) in mutants.iter().enumerate() {
            let path = kept.join(format!("{number}.json"));
            if caught.len() == most {
                break;
            } else if !path.exists() {
                let Some(cfgmark) = cfgmark else { break };
                eprintln!("{} {}/{most}: {}", self.name, caught.len(), mutant.name);
                let seeded = Workspace::fetch(subject, &directory.join("seeded"))?;
                // A run that was cut off has left its fault behind, and it was this one.
                let original = fs::read_to_string(clean.root.join(&mutant.file))?;
                let fate = self.seed(&seeded, cfgmark, mutant, &original);
                fs::write(seeded.root.join(&mutant.file), original)?;
                fs::write(kept.join("draft"), serde_json::to_vec(&fate?)?)?;
                fs::rename(kept.join("draft"), &path)?;
            }
            if let Fate::Caught(fault) = serde_json::from_slice(&fs::read(&path)?)? {
                caught.push(fault);
            }
        }
        Ok(caught)
    }

    fn seed(
        &self,
        workspace: &Workspace,
        cfgmark: &Path,
        mutant: &Mutant,
        original: &str,
    ) -> Result<Fate> {
        let (range, mut text) = (mutant.range(original)?, original.to_owned());
        let line = mutant.faulty_line(original, range.start)?;
        text.replace_range(range, &mutant.replacement);
        fs::write(workspace.root.join(&mutant.file), text)?;

        let mut command = workspace.command("sh");
        command.args(["-c", LIMITED, "sh"]).arg(cfgmark);
        command.args(["locate", "--format=json", "--timeout=2"]).args(self.tests);
        let began = Instant::now();
        let done =
            command.env("CARGO_INCREMENTAL", "1").env("RUSTFLAGS", "--cap-lints=allow").output()?;
        let seconds = began.elapsed().as_secs_f64();
        let errors = String::from_utf8_lossy(&done.stderr);
        match done.status.code() {
            Some(0) => return Ok(Fate::Missed),
            Some(1) => {}
            _ if errors.contains("could not compile") => return Ok(Fate::DoesNotBuild),
            _ => bail!("cfgmark failed on {}:\n{errors}", mutant.name),
        }
        let Located { suspects } = serde_json::from_slice(&done.stdout)?;
        Ok(Fate::Caught(Caught {
            name: mutant.name.clone(),
            is_whole_body: mutant.genre == "FnValue",
            seconds,
            faulty: suspects.iter().position(|it| (&it.file, it.line) == (&mutant.file, line)),
            lines: suspects.into_iter().map(|it| it.signals).collect(),
        }))
    }
}

impl Mutant {
    fn range(&self, text: &str) -> Result<Range<usize>> {
        let [start, end] = [&self.span.start, &self.span.end].map(|it| {
            crate::project::offset(text, it.line, it.column)
                .context("a mutant lies outside its file")
        });
        Ok(start?..end?)
    }

    /// The line that was changed. An arm or a field that is taken out leaves none, so there it is
    /// the first line of the `match` or the struct.
    fn faulty_line(&self, text: &str, offset: usize) -> Result<usize> {
        struct Holder(usize, usize);
        impl Visit<'_> for Holder {
            fn visit_expr(&mut self, expr: &syn::Expr) {
                let braces = match expr {
                    syn::Expr::Match(it) => Some(it.brace_token.span.join()),
                    syn::Expr::Struct(it) => Some(it.brace_token.span.join()),
                    _ => None,
                };
                if braces.is_some_and(|it| it.byte_range().contains(&self.0)) {
                    self.1 = expr.span().start().line;
                }
                syn::visit::visit_expr(self, expr);
            }
        }
        let mut holder = Holder(offset, self.span.start.line);
        if ["MatchArm", "StructField"].contains(&&*self.genre) {
            holder.visit_file(&syn::parse_file(text)?);
        }
        Ok(holder.1)
    }
}
