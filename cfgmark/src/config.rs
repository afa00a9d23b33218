//! Reads `cfgmark.toml`.

use crate::diagnostic::{Diagnostic, Place, Text};
use crate::project::{File, Function, Workspace};
use crate::words::likeliest;
use anyhow::{Context, Result};
use cfgmark_flow::intent::{Intent, Written};
use cfgmark_flow::{Span, relative_path};
use glob::{MatchOptions, Pattern};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use toml::Spanned;

pub const FILE_NAME: &str = "cfgmark.toml";
/// A file with no `version` is of version 1.
const VERSION: u32 = 1;

/// The settings of the workspace's file and of its members' files together.
#[derive(Default)]
pub struct Config {
    pub intents: Vec<ConfiguredIntent>,
    pub exclusions: Vec<Exclusion>,
}

/// Code to leave untraced and out of the totals.
pub struct Exclusion {
    pub place: Place,
    pattern: Pattern,
    subject: Excluded,
}

enum Excluded {
    /// The pattern is for paths from this directory, and also takes in all below what it matches.
    Files(PathBuf),
    /// The pattern is for any end of a function's path.
    Functions,
}

pub struct ConfiguredIntent {
    /// The file that its spans are in.
    pub text: Arc<Text>,
    pub test: Written,
    pub intent: Intent,
}

#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileForm {
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(default)]
    intent: Vec<Spanned<IntentForm>>,
    #[serde(default)]
    exclude: ExcludeForm,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct ExcludeForm {
    files: Vec<Spanned<String>>,
    functions: Vec<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct IntentForm {
    test: Spanned<String>,
    function: Spanned<String>,
    path: Option<Spanned<String>>,
    #[serde(default)]
    takes: Vec<Spanned<String>>,
    #[serde(default)]
    avoids: Vec<Spanned<String>>,
    length: Option<u64>,
    #[serde(default)]
    counts: BTreeMap<Spanned<String>, u64>,
    #[serde(default)]
    each: bool,
}

impl Config {
    pub fn read(workspace: &Workspace) -> Result<Config> {
        let members = workspace.packages.rows().iter().map(|package| &package.directory);
        let directories: BTreeSet<_> = members.chain([&workspace.root]).collect();
        let mut config = Config::default();
        for path in directories.into_iter().map(|it| it.join(FILE_NAME)).filter(|it| it.exists()) {
            let name = relative_path(&path, &workspace.root);
            let contents = std::fs::read_to_string(&path)
                .with_context(|| format!("cannot read {name}, which must be text in UTF-8"))?;
            config.add(&Text::new(name, contents), &path.with_file_name(""))?;
        }
        Ok(config)
    }

    pub fn excludes(&self, function: Function) -> bool {
        function.marks().coverage_off
            || self.exclusions.iter().any(|it| it.has(function.file, Some(function)))
    }

    pub fn excludes_file(&self, file: &File) -> bool {
        self.exclusions.iter().any(|exclusion| exclusion.has(file, None))
    }

    fn add(&mut self, text: &Arc<Text>, directory: &Path) -> Result<(), Diagnostic> {
        let Versioned { version } = parse(text)?;
        if let Some(version) = version.filter(|version| *version.get_ref() != VERSION) {
            return Err(Diagnostic::error(format!("{} is of version {version}", text.name))
                .at(text.place(span(&version)), format!("this cfgmark reads version {VERSION}"))
                .help("install a later cfgmark"));
        }
        let file: FileForm = parse(text)?;
        let files =
            file.exclude.files.into_iter().map(|it| (it, Excluded::Files(directory.to_owned())));
        for (written, subject) in
            files.chain(file.exclude.functions.into_iter().map(|it| (it, Excluded::Functions)))
        {
            let place = text.place(span(&written));
            let tidy = written.get_ref().trim().trim_start_matches("./").trim_end_matches('/');
            let pattern = Pattern::new(tidy).map_err(|error| {
                Diagnostic::error("this pattern cannot be read").at(place.clone(), error.msg)
            })?;
            self.exclusions.push(Exclusion { place, pattern, subject });
        }
        for form in file.intent {
            let (span, form) = (span(&form), form.into_inner());
            let intent = Intent {
                span,
                function: written(form.function),
                path: form.path.map(written),
                takes: form.takes.into_iter().map(written).collect(),
                avoids: form.avoids.into_iter().map(written).collect(),
                length: form.length,
                counts: form
                    .counts
                    .into_iter()
                    .map(|(step, times)| (written(step), times))
                    .collect(),
                each: form.each,
            };
            self.intents.push(ConfiguredIntent {
                text: text.clone(),
                test: written(form.test),
                intent,
            });
        }
        Ok(())
    }
}

impl Exclusion {
    pub fn has(&self, file: &File, function: Option<Function>) -> bool {
        match (&self.subject, function) {
            (Excluded::Files(directory), _) => {
                let options =
                    MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
                let path = PathBuf::from(relative_path(&file.path, directory));
                path.ancestors().any(|path| self.pattern.matches_path_with(path, options))
            }
            (Excluded::Functions, None) => false,
            // A function takes its closures with it.
            (Excluded::Functions, Some(function)) => {
                [function.name, &function.code.name].into_iter().any(|name| {
                    let wholes = name.match_indices("::{").map(|(at, _)| &name[..at]).chain([name]);
                    let mut ends = wholes.flat_map(|it| {
                        it.match_indices("::").map(|(at, _)| &it[at + 2..]).chain([it])
                    });
                    ends.any(|end| self.pattern.matches(end))
                })
            }
        }
    }
}

fn parse<T: serde::de::DeserializeOwned>(text: &Arc<Text>) -> Result<T, Diagnostic> {
    toml::from_str(text.source.text()).map_err(|error| {
        let range = error.span().unwrap_or_default();
        let place = text.place(Span { start: range.start, end: range.end });
        let diagnostic = Diagnostic::error(format!("{} cannot be read", text.name));
        // The names in serde's message are the unknown key and then the known ones.
        let mut names = error.message().split('`').skip(1).step_by(2);
        let unknown = names.next().filter(|_| error.message().starts_with("unknown field"));
        match unknown.and_then(|key| Some((key, likeliest(key, names)?))) {
            Some((key, guess)) => diagnostic
                .at(place, format!("there is no key `{key}`"))
                .help(format!("did you mean `{guess}`?")),
            None => diagnostic.at(place, error.message().replace("field", "key")),
        }
    })
}

fn span<T>(value: &Spanned<T>) -> Span {
    Span { start: value.span().start, end: value.span().end }
}

fn written(text: Spanned<String>) -> Written {
    Written { span: span(&text), text: text.into_inner() }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "[[intent]]\ntest = \"t\"\nfunction = \"f\"\ntakes = [\"x is true\"]\n";

    fn read(contents: &str) -> Result<Config, Diagnostic> {
        let mut config = Config::default();
        config.add(&Text::new(FILE_NAME, contents.to_owned()), Path::new("")).map(|()| config)
    }

    #[test]
    fn a_byte_order_mark_and_crlf_move_no_step() {
        let config = read(&format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"))).unwrap();
        let ConfiguredIntent { text, intent, .. } = &config.intents[0];
        assert_eq!(&text.source.text()[intent.takes[0].span.range()], "\"x is true\"");
    }

    #[test]
    fn a_misspelt_key_gets_its_line_and_a_suggestion() {
        let error = read(&CLEAN.replace("takes", "take")).err().unwrap();
        assert_eq!(error.labels[0].place.line(), 4);
        assert_eq!(error.notes[0].text, "did you mean `takes`?");
    }

    #[test]
    fn a_later_version_is_refused_before_its_keys_are_read() {
        let error = read("version = 2\nnew_key = 1").err().unwrap();
        assert_eq!(error.message, "cfgmark.toml is of version 2");
    }
}
