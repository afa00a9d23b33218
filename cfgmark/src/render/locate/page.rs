//! What `cfgmark locate` found, as one HTML file with no script, in the look of the report.

use super::{BESIDE, DIFFERS, MISSING, extent, mark_and_remark, outcome, verdict};
use crate::locate::model::{Comparison, Located, Row, Suspect};
use crate::render::html::{Scripts, head};
use crate::render::svg::{COLOURS, Text};
use crate::words::Words;
use std::io::{Result, Write};

const STYLES: [&str; 3] =
    [COLOURS, include_str!("../html/styles/frame.css"), include_str!("page.css")];

pub fn html(out: &mut dyn Write, located: &Located, top: usize) -> Result<()> {
    let Located { failing, suspects, comparisons, missing, .. } = located;
    head(out, "Suspects", &STYLES, Scripts::None)?;
    writeln!(out, "<main>\n<h1>{}</h1>", outcome(located))?;
    if !failing.is_empty() {
        let open = if failing.len() <= super::MOST_FAILING { " open" } else { "" };
        writeln!(out, "<details{open}><summary>Failing tests</summary><dl>")?;
        for test in failing {
            writeln!(
                out,
                "<dt class=mono>{}<dd class=faint>{}",
                Text(&test.name),
                Text(&test.reason)
            )?;
        }
        writeln!(out, "</dl></details>\n<h2>Suspects: {}</h2>", extent(located, top))?;
    }
    suspects.iter().take(top).zip(1..).try_for_each(|(it, rank)| suspect(out, it, rank))?;
    comparisons.iter().try_for_each(|it| side_by_side(out, it))?;
    if !missing.is_empty() {
        writeln!(out, "<h2>{MISSING}</h2>\n{}", list(missing))?;
    }
    writeln!(out, "</main>")
}

fn suspect(out: &mut dyn Write, suspect: &Suspect, rank: usize) -> Result<()> {
    let Suspect { file, line, function, score, context, reasons, .. } = suspect;
    write!(out, "<section><h3>{rank}. {}:{line} ", Text(file))?;
    write!(out, "<span class='mono faint'>{}</span>", Text(function))?;
    write!(out, "<span class='score faint'>score {score:.2}</span></h3><pre class=mono>")?;
    for (number, code) in context {
        let tag = if number == line { "mark" } else { "span" };
        write!(out, "<{tag}><i>{number}</i>{}</{tag}>", Text(code))?;
    }
    writeln!(out, "</pre>{}</section>", list(reasons))
}

fn side_by_side(out: &mut dyn Write, comparison: &Comparison) -> Result<()> {
    let (failing, passing) = (Text(&comparison.failing), Text(&comparison.passing));
    writeln!(out, "<h2>{BESIDE}: {}</h2>\n<section><table>", verdict(comparison))?;
    writeln!(
        out,
        "<tr><td><td><th class=bad>fails: {failing}<th class=good>passes: {passing}<td>"
    )?;
    for row in &comparison.rows {
        let (mark, remark) = mark_and_remark(row);
        write!(
            out,
            "<tr{}><td>{}",
            if mark == DIFFERS { " class=differs" } else { "" },
            Text(mark)
        )?;
        match row {
            Row::Choice { place, failing, passing, .. } => {
                let [own, other] =
                    [failing, passing].map(|it| it.as_ref().map(prose).unwrap_or_default());
                let place = place.to_string();
                writeln!(out, "<td class=place>{}<td>{own}<td>{other}<td>{remark}", Text(&place))?;
            }
            Row::Folded { .. } => writeln!(out, "<td class=faint colspan=4>{remark}")?,
        }
    }
    writeln!(out, "</table></section>")
}

fn list(items: &[Words]) -> String {
    format!("<ul>{}</ul>", String::from_iter(items.iter().map(|it| format!("<li>{}", prose(it)))))
}

fn prose(words: &Words) -> String {
    let parts = words.parts().into_iter().enumerate().map(|(position, part)| match position % 2 {
        0 => Text(part).to_string(),
        _ => format!("<code>{}</code>", Text(part)),
    });
    parts.collect()
}
