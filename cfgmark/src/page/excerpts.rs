//! The files that the page holds, and places in them.

use super::model::{File, Label, Message, Range, Spot};
use crate::diagnostic::{Diagnostic, Place, Text};
use crate::report::model::Report;
use cfgmark_flow::Span;
use std::collections::{BTreeMap, HashMap};

/// Those that have measured or unmeasured code, by name.
pub struct Files<'a>(BTreeMap<&'a str, Held<'a>>);

pub struct Held<'a> {
    pub position: usize,
    pub text: &'a Text,
    /// Where each character of several bytes ends, and by how much bytes outnumber units up to there.
    surplus: Vec<(usize, usize)>,
}

impl<'a> Files<'a> {
    pub fn new(report: &'a Report) -> Files<'a> {
        let places = report.unmeasured.iter().map(|it| &it.place);
        let places = places.chain(report.functions.iter().map(|it| &it.place));
        let texts = places.map(|it| &*it.text).filter(|it| !it.source.text().is_empty());
        let texts: BTreeMap<&str, &Text> = texts.map(|it| (&*it.name, it)).collect();
        Files(
            texts.into_iter().zip(0..).map(|((name, it), at)| (name, Held::new(at, it))).collect(),
        )
    }

    /// The file of a measured function.
    pub fn of(&self, place: &Place) -> &Held<'a> {
        &self.0[&*place.text.name]
    }

    pub fn list(&self, report: &Report) -> Vec<File<'a>> {
        let sums: HashMap<_, _> = report.files.iter().map(|it| (&*it.file, &it.criteria)).collect();
        let files = self.0.iter().map(|(&name, held)| {
            let figures = sums.get(name).into_iter().flat_map(|it| &it.0).map(|it| it.1.into());
            File { name, text: held.text.source.text(), figures: figures.collect() }
        });
        files.collect()
    }

    pub fn spot(&self, place: &Place) -> Spot {
        let held = self.0.get(&*place.text.name);
        Spot {
            name: place.text.name.clone(),
            file: held.map(|it| it.position),
            line: place.line(),
            range: held.map(|it| it.range(place.span)).unwrap_or_default(),
        }
    }

    pub fn message<'d>(&self, diagnostic: &'d Diagnostic) -> Message<'d> {
        let labels = diagnostic.labels.iter().map(|it| Label {
            spot: self.spot(&it.place),
            text: &it.text,
            excerpt: excerpt(&it.place),
        });
        Message {
            level: diagnostic.severity,
            code: diagnostic.code,
            text: &diagnostic.message,
            labels: labels.collect(),
            notes: &diagnostic.notes,
        }
    }
}

impl<'a> Held<'a> {
    fn new(position: usize, text: &'a Text) -> Held<'a> {
        let wide = text.source.text().char_indices().filter(|(_, it)| !it.is_ascii());
        let surplus = wide.scan(0, |sum, (at, it)| {
            *sum += it.len_utf8() - it.len_utf16();
            Some((at + it.len_utf8(), *sum))
        });
        Held { position, text, surplus: surplus.collect() }
    }

    pub fn range(&self, span: Span) -> Range {
        [span.start, span.end].map(|offset| {
            let before = &self.surplus[..self.surplus.partition_point(|it| it.0 <= offset)];
            offset - before.last().map_or(0, |it| it.1)
        })
    }
}

fn excerpt(place: &Place) -> [&str; 3] {
    let (text, own) = (place.text.source.text(), place.first_line());
    let before = text[..own.start].rsplit('\n').next().unwrap_or_default();
    let after = text[own.end..].lines().next().unwrap_or_default();
    [before.trim_start_matches('\u{feff}').trim_start(), &text[own], after]
}

#[test]
fn offsets_count_what_the_script_counts() {
    let code = "\u{feff}a é\r\n𝄞 ≠ z";
    let text = Text::new("", code.to_owned());
    for (end, _) in code.char_indices() {
        let units = code[..end].encode_utf16().count();
        assert_eq!(Held::new(0, &text).range(Span { start: 0, end }), [0, units]);
    }
}
