//! The report as Cobertura XML. A package is a package, a file a class, and a function a method.

use super::xml::{self, Attributes, Xml};
use crate::report::line_model::{FileLines, LineTotals, Lines, Share};
use std::io::{Result, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

pub fn write(out: &mut dyn Write, files: &[FileLines], root: &Path) -> Result<()> {
    let totals @ LineTotals { lines, branches, .. } = LineTotals::of(files);
    // Codecov refuses a report that seems old.
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let attributes: &Attributes = &[
        ("lines-covered", &lines.covered),
        ("lines-valid", &lines.total),
        ("branches-covered", &branches.covered),
        ("branches-valid", &branches.total),
        ("version", &env!("CARGO_PKG_VERSION")),
        ("timestamp", &now),
    ];
    xml::document(out, |xml| {
        rated(xml, "coverage", attributes, totals, |xml| {
            let source = [root.display().to_string()];
            xml.parent("sources", &[], |xml| xml.text("source", &[], &source))?;
            let mut packages = files.chunk_by(|a, b| a.package == b.package);
            xml.parent("packages", &[], |xml| packages.try_for_each(|it| package(xml, it)))
        })
    })
}

fn package(xml: &mut Xml, files: &[FileLines]) -> Result<()> {
    rated(xml, "package", &[("name", &files[0].package)], LineTotals::of(files), |xml| {
        xml.parent("classes", &[], |xml| files.iter().try_for_each(|file| class(xml, file)))
    })
}

fn class(xml: &mut Xml, file: &FileLines) -> Result<()> {
    rated(xml, "class", &[("name", &file.name), ("filename", &file.name)], file.totals, |xml| {
        xml.parent("methods", &[], |xml| {
            file.functions.iter().try_for_each(|it| {
                let attributes: &Attributes = &[("name", &it.name), ("signature", &"")];
                rated(xml, "method", attributes, it.totals, |xml| lines(xml, &it.lines))
            })
        })?;
        lines(xml, &file.lines)
    })
}

fn lines(xml: &mut Xml, lines: &Lines) -> Result<()> {
    xml.parent("lines", &[], |xml| {
        lines.iter().try_for_each(|(number, line)| {
            let Share { covered, total } = line.branches();
            let share = (100 * covered).checked_div(total);
            let share = share.map(|percent| format!("{percent}% ({covered}/{total})"));
            let always: &Attributes =
                &[("number", number), ("hits", &line.hits), ("branch", &share.is_some())];
            match &share {
                Some(it) => xml.empty("line", &[always, &[("condition-coverage", it)]].concat()),
                None => xml.empty("line", always),
            }
        })
    })
}

fn rated<'a>(
    xml: &mut Xml<'a>,
    name: &str,
    attributes: &Attributes,
    totals: LineTotals,
    children: impl FnOnce(&mut Xml<'a>) -> Result<()>,
) -> Result<()> {
    let [lines, branches] = [totals.lines, totals.branches]
        .map(|it| if it.total == 0 { 1.0 } else { it.covered as f64 / it.total as f64 });
    let rates: &Attributes =
        &[("line-rate", &lines), ("branch-rate", &branches), ("complexity", &0)];
    xml.parent(name, &[attributes, rates].concat(), children)
}
