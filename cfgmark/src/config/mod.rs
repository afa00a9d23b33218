//! Reads `cfgmark.toml`.

mod filter;
mod forms;
mod mistakes;

pub use filter::Filter;

use crate::criteria::{self, Criterion, LapRange};
use crate::diagnostic::{Diagnostic, Place, Text};
use crate::project::{File, Function, Workspace};
use crate::study::{Justification, Target};
use anyhow::{Context, Result};
use cfgmark_flow::intent::{Intent, Written};
use cfgmark_flow::{Span, relative_path};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use toml::Spanned;

pub const FILE_NAME: &str = "cfgmark.toml";
/// A file with no `version` is of version 1.
const VERSION: u32 = 1;

/// The settings of the workspace's file and of its members' files together.
#[derive(Default)]
pub struct Config {
    pub laps: Option<u32>,
    pub errors_apart: bool,
    /// Code to leave untraced and out of the totals.
    pub exclusions: Vec<Filter>,
    pub intents: Vec<ConfiguredIntent>,
    pub rules: Vec<Rule>,
    pub thresholds: Vec<Threshold>,
    pub lifecycles: Vec<Lifecycle>,
}

/// Which methods of a type may follow which, on one object.
pub struct Lifecycle {
    pub text: Arc<Text>,
    pub ty: Written,
    pub next: Vec<(Written, Vec<Written>)>,
}

pub struct ConfiguredIntent {
    /// The file that its spans are in.
    pub text: Arc<Text>,
    pub test: Written,
    pub intent: Intent,
}

/// Something that the user says of one function's obligations.
pub struct Rule {
    pub text: Arc<Text>,
    pub function: Written,
    pub says: Says,
}

pub enum Says {
    Path { name: Option<String>, intent: Intent },
    Loop { head: Option<Written>, range: LapRange },
    Justified(Justification),
}

pub struct Threshold {
    pub criterion: &'static Criterion,
    pub percent: f64,
    /// Nothing if it is from the command line.
    pub place: Option<Place>,
    /// Each file or function that these pick must reach it. With none, the total must.
    pub filters: Vec<Filter>,
}

/// One file, as it is being read.
struct Reader<'a> {
    text: &'a Arc<Text>,
    directory: &'a Path,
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
        function.marks().coverage_off || self.exclusions.iter().any(|it| it.has(function))
    }

    pub fn excludes_file(&self, file: &File) -> bool {
        self.exclusions.iter().any(|exclusion| exclusion.has_file(file))
    }

    fn add(&mut self, text: &Arc<Text>, directory: &Path) -> Result<(), Diagnostic> {
        let forms::Versioned { version } = parse(text)?;
        if let Some(version) = version.filter(|version| *version.get_ref() != VERSION) {
            return Err(Diagnostic::error(format!("{} is of version {version}", text.name))
                .at(text.place(span(&version)), format!("this cfgmark reads version {VERSION}"))
                .help("install a later cfgmark"));
        }
        let (file, reader): (forms::File, _) = (parse(text)?, Reader { text, directory });
        self.laps = self.laps.or(file.laps);
        self.errors_apart |= file.errors_apart;
        self.exclusions.extend(reader.filters(file.exclude)?);
        for form in file.intent {
            let test = form
                .get_ref()
                .test
                .clone()
                .ok_or_else(|| reader.wrong(&form, "missing key `test`"))?;
            self.intents.push(ConfiguredIntent {
                text: text.clone(),
                test: written(test),
                intent: intent(form),
            });
        }
        let rules = file.path.into_iter().map(|it| reader.path(it));
        let rules = rules.chain(file.loops.into_iter().map(|it| reader.range(it)));
        for rule in rules.chain(file.justify.into_iter().map(|it| reader.justification(it))) {
            let (function, says) = rule?;
            self.rules.push(Rule { text: text.clone(), function, says });
        }
        self.lifecycles.extend(file.lifecycle.into_iter().map(|form| {
            let next = form
                .next
                .into_iter()
                .map(|(first, next)| (written(first), next.into_iter().map(written).collect()));
            Lifecycle { text: text.clone(), ty: written(form.ty), next: next.collect() }
        }));
        for form in file.threshold {
            self.thresholds.push(reader.threshold(form)?);
        }
        Ok(())
    }
}

impl Reader<'_> {
    fn wrong<T>(&self, value: &Spanned<T>, why: &str) -> Diagnostic {
        Diagnostic::error(format!("{} cannot be read", self.text.name))
            .at(self.text.place(span(value)), why)
    }

    fn criterion(&self, name: &forms::Word) -> Result<&'static Criterion, Diagnostic> {
        criteria::named(name.get_ref()).map_err(|error| error.at(self.text.place(span(name)), ""))
    }

    fn filters(&self, code: forms::Code) -> Result<Vec<Filter>, Diagnostic> {
        let files = code.files.iter().map(|it| (it, Some(self.directory)));
        let all = files.chain(code.functions.iter().map(|it| (it, None)));
        all.map(|(it, directory)| Filter::new(it.get_ref(), self.text.place(span(it)), directory))
            .collect()
    }

    fn path(&self, form: Spanned<forms::Intent>) -> Result<(Written, Says), Diagnostic> {
        if form.get_ref().test.is_some() || form.get_ref().each {
            return Err(self.wrong(
                &form,
                "any call may take a `[[path]]`; `test` and `each` are for an `[[intent]]`",
            ));
        }
        let (name, intent) = (form.get_ref().name.clone(), intent(form));
        Ok((intent.function.clone(), Says::Path { name, intent }))
    }

    fn range(&self, form: Spanned<forms::Loop>) -> Result<(Written, Says), Diagnostic> {
        if form.get_ref().max.is_some_and(|max| max < form.get_ref().min) {
            return Err(self.wrong(&form, "its `max` is below its `min`"));
        }
        let forms::Loop { function, head, min, max, excluded } = form.into_inner();
        Ok((
            written(function),
            Says::Loop { head: head.map(written), range: LapRange { min, max, excluded } },
        ))
    }

    fn justification(
        &self,
        whole: Spanned<forms::Justification>,
    ) -> Result<(Written, Says), Diagnostic> {
        let form = whole.get_ref();
        let text = |word: &forms::Word| word.get_ref().trim().to_owned();
        let target = match (&form.step, &form.criterion, &form.obligation) {
            (None, None, None) => Target::Function,
            (Some(step), None, None) => Target::Step(text(step)),
            (None, Some(name), obligation) => {
                Target::of_kind(name.get_ref(), obligation.as_ref().map(text))
                    .map_err(|error| error.at(self.text.place(span(name)), ""))?
            }
            (Some(step), ..) => {
                return Err(
                    self.wrong(step, "a step is justified for every criterion, so it stands alone")
                );
            }
            (None, None, Some(obligation)) => {
                return Err(self.wrong(obligation, "give its `criterion` too"));
            }
        };
        if text(&form.reason).is_empty() {
            return Err(self.wrong(&form.reason, "say why no test need meet it"));
        }
        let named = [&form.obligation, &form.step, &form.criterion].into_iter().flatten().next();
        let place = self.text.place(span(named.unwrap_or(&form.function)));
        let justification =
            Justification { place, target, reason: text(&form.reason), beside_code: false };
        Ok((written(form.function.clone()), Says::Justified(justification)))
    }

    fn threshold(&self, form: forms::Threshold) -> Result<Threshold, Diagnostic> {
        let forms::Threshold { criterion, percent, files, functions } = form;
        if !(0.0..=100.0).contains(percent.get_ref()) {
            return Err(self.wrong(&percent, "a percentage is from 0 to 100"));
        }
        Ok(Threshold {
            criterion: self.criterion(&criterion)?,
            percent: *percent.get_ref(),
            place: Some(self.text.place(span(&percent))),
            filters: self.filters(forms::Code { files, functions })?,
        })
    }
}

fn intent(form: Spanned<forms::Intent>) -> Intent {
    let (span, form) = (span(&form), form.into_inner());
    Intent {
        span,
        function: written(form.function),
        path: form.path.map(written),
        takes: form.takes.into_iter().map(written).collect(),
        avoids: form.avoids.into_iter().map(written).collect(),
        length: form.length,
        counts: form.counts.into_iter().map(|(step, times)| (written(step), times)).collect(),
        each: form.each,
    }
}

fn parse<T: serde::de::DeserializeOwned>(text: &Arc<Text>) -> Result<T, Diagnostic> {
    toml::from_str(text.source.text()).map_err(|error| {
        let range = error.span().unwrap_or_default();
        mistakes::explain(error.message(), text.place(Span { start: range.start, end: range.end }))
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
    fn each_common_mistake_gets_its_remedy() {
        let cases = [
            ("[intent]\ntest = 't'", "write `[[intent]]`"),
            ("[exclude]\nfiles = 'src'", "write `['src']`"),
            ("[exclude]\nlaps = 3", "move it above the file's first table"),
            ("[exclude]\ncolour = 3", "the keys here are `files`, `functions`"),
            ("[exclude]\nFILES = []", "did you mean `files`?"),
            ("errors-apart = true", "did you mean `errors_apart`?"),
            ("laps =\u{a0}1", "it holds a space of another kind; type it again"),
            ("Laps = 1", "did you mean `laps`?"),
            ("[[intent]]\ntest = “t”", "use straight quotes"),
            (
                "exclude.files = [\"src\\lib.rs\"]",
                "in single quotes, a backslash stands for itself",
            ),
        ];
        for (contents, help) in cases {
            assert_eq!(read(contents).err().unwrap().notes[0].text, help, "{contents}");
        }
    }

    #[test]
    fn a_damaged_file_is_read_or_refused_at_its_place() {
        let seeds = [
            CLEAN,
            "version = 1\nlaps = 3\n[exclude]\nfiles = ['src/**/[a-z]*.rs']\nfunctions = ['f?']",
            "[[path]]\nfunction = 'f'\npath = 'a b'\ncounts = { a = 2 }\nlength = 3",
            "[[loop]]\nfunction = 'f'\nmin = 1\nmax = 9\nexcluded = [2]",
            "[[justify]]\nfunction = 'f'\ncriterion = 'mcdc'\nreason = \"\"\"né\"\"\"",
            "[[threshold]]\ncriterion = 'branch'\npercent = 9.5",
            "[[lifecycle]]\ntype = 'T'\nnext = { new = ['drop'] }",
        ];
        seeds.iter().for_each(|seed| assert!(read(seed).is_ok(), "{seed}"));
        crate::mutate::fuzz_text(&seeds, 2000, |contents| {
            assert!(read(contents).err().is_none_or(|it| it.render().contains("cfgmark.toml:")));
        });
    }

    #[test]
    fn a_later_version_is_refused_before_its_keys_are_read() {
        let error = read("version = 2\nnew_key = 1").err().unwrap();
        assert_eq!(error.message, "cfgmark.toml is of version 2");
    }
}
