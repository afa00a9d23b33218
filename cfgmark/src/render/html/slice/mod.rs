//! A slice as one HTML file, in the look of the report.

use crate::slice::model::Page;
use std::io::{Result, Write};

const STYLES: &[&str] = &[
    super::svg::COLOURS,
    include_str!("../styles/frame.css"),
    include_str!("../styles/source.css"),
    include_str!("slice.css"),
];

const SCRIPTS: &[&str] = &[
    include_str!("../scripts/dom.js"),
    include_str!("../scripts/tokens.js"),
    include_str!("slice.js"),
];

pub fn write(out: &mut dyn Write, page: &Page) -> Result<()> {
    let title = page.slice.test.as_ref().unwrap_or(&page.slice.from.text);
    super::head(out, &format!("Slice of {title}"), STYLES, super::Scripts::Inline)?;
    super::body(out, include_str!("frame.html"), title, SCRIPTS, page)
}
