//! Messages that point at source text, in the manner of rustc.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use cfgmark_flow::{Position, Source, Span};
use serde::ser::{Serialize, SerializeMap, Serializer};
use std::fmt;
use std::sync::Arc;

/// A file that messages can point into.
#[derive(Debug)]
pub struct Text {
    /// Relative to the workspace root.
    pub name: String,
    pub source: Source,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub text: Arc<Text>,
    pub span: Span,
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct Diagnostic {
    #[serde(rename = "level")]
    pub severity: Severity,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<&'static str>,
    pub message: String,
    /// The first is the main one.
    pub labels: Vec<Label>,
    pub notes: Vec<Note>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct Label {
    #[serde(flatten)]
    pub place: Place,
    pub text: String,
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct Note {
    pub kind: &'static str,
    pub text: String,
}

impl Text {
    pub fn new(name: impl Into<String>, contents: String) -> Arc<Text> {
        Arc::new(Text { name: name.into(), source: Source::new(contents) })
    }

    pub fn place(self: &Arc<Text>, span: Span) -> Place {
        Place { text: self.clone(), span }
    }
}

impl Place {
    pub fn position(&self) -> Position {
        self.text.source.position(self.span.start)
    }

    pub fn line(&self) -> usize {
        self.text.source.line(self.span.start)
    }

    /// A long span would fill the screen, so only its first line is underlined.
    pub fn first_line(&self) -> std::ops::Range<usize> {
        let line = self.text.source.text()[self.span.range()].lines().next().unwrap_or_default();
        self.span.start..self.span.start + line.len()
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}:{}", self.text.name, self.line()))
    }
}

impl Serialize for Place {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Position { line, column } = self.position();
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("file", &self.text.name)?;
        map.serialize_entry("line", &line)?;
        map.serialize_entry("column", &column)?;
        map.end()
    }
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Diagnostic {
        let (labels, notes) = Default::default();
        Diagnostic { severity: Severity::Error, code: None, message: message.into(), labels, notes }
    }

    pub fn warning(message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(message) }
    }

    #[must_use]
    pub fn code(self, code: &'static str) -> Diagnostic {
        Diagnostic { code: Some(code), ..self }
    }

    #[must_use]
    pub fn at(mut self, place: Place, text: impl Into<String>) -> Diagnostic {
        self.labels.push(Label { place, text: text.into() });
        self
    }

    #[must_use]
    pub fn note(mut self, kind: &'static str, text: impl Into<String>) -> Diagnostic {
        self.notes.push(Note { kind, text: text.into() });
        self
    }

    #[must_use]
    pub fn suggest(self, name: Option<impl std::fmt::Display>) -> Diagnostic {
        name.into_iter().fold(self, |it, name| it.help(format!("did you mean `{name}`?")))
    }

    #[must_use]
    pub fn help(self, text: impl Into<String>) -> Diagnostic {
        self.note("help", text)
    }

    /// Where its main label is.
    pub fn place(&self) -> Option<&Place> {
        self.labels.first().map(|label| &label.place)
    }

    /// Its words, line by line, for a reader who is shown the code in some other way.
    pub fn sentences(&self) -> Vec<String> {
        let labels = self.labels.iter().filter(|it| !it.text.is_empty());
        let labels = labels.map(|it| format!("{}: {}", it.place, it.text));
        let notes = self.notes.iter().map(|it| format!("{}: {}", it.kind.trim(), it.text));
        let all = [self.message.clone()].into_iter().chain(labels).chain(notes);
        all.flat_map(|text| text.lines().map(str::to_owned).collect::<Vec<_>>()).collect()
    }

    /// With colours, which the output stream strips where they are not wanted.
    pub fn render(&self) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let title = level.primary_title(&self.message);
        let mut group = Group::with_title(self.code.into_iter().fold(title, |it, id| it.id(id)));
        let mut kind = AnnotationKind::Primary;
        for labels in self.labels.chunk_by(|a, b| Arc::ptr_eq(&a.place.text, &b.place.text)) {
            let Text { name, source } = &*labels[0].place.text;
            let code = source.text().trim_start_matches('\u{feff}');
            let skipped = source.text().len() - code.len();
            let mut snippet = Snippet::source(code).path(name);
            for Label { place, text } in labels {
                let line = place.first_line();
                let span = line.start.saturating_sub(skipped)..line.end.saturating_sub(skipped);
                let annotation = std::mem::replace(&mut kind, AnnotationKind::Context).span(span);
                snippet = snippet.annotation(
                    annotation.label(Some(text).filter(|it| !it.is_empty()).map(String::as_str)),
                );
            }
            group = group.element(snippet);
        }
        let notes = self.notes.iter().map(|it| Level::NOTE.with_name(it.kind).message(&it.text));
        Renderer::styled().render(&[group.elements(notes)])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}
