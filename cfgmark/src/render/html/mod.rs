//! The report as one HTML file, which holds its styles, its script and its data.

pub mod slice;

use super::svg::{self, Svg, Text};
use crate::page::model::Page;
use crate::picture::Picture;
use base64::prelude::*;
use miniz_oxide::deflate::compress_to_vec_zlib;
use rayon::prelude::*;
use serde::ser::Error;
use serde::{Serialize, Serializer};
use std::io::{Result, Write};

const FRAME: &str = include_str!("frame.html");

/// How many functions are compressed together.
const BATCH: usize = 128;

const STYLES: &[&str] = &[
    svg::COLOURS,
    svg::STYLE,
    include_str!("styles/frame.css"),
    include_str!("styles/lists.css"),
    include_str!("styles/function.css"),
    include_str!("styles/source.css"),
    include_str!("styles/light.css"),
];

/// They share one scope, and each may use those before it as it loads.
const SCRIPTS: &[&str] = &[
    include_str!("scripts/dom.js"),
    include_str!("scripts/data.js"),
    include_str!("scripts/address.js"),
    include_str!("scripts/parts.js"),
    include_str!("scripts/tokens.js"),
    include_str!("scripts/source.js"),
    include_str!("scripts/graph.js"),
    include_str!("scripts/follow.js"),
    include_str!("scripts/function.js"),
    include_str!("scripts/panels/gaps.js"),
    include_str!("scripts/panels/tests.js"),
    include_str!("scripts/panels/links.js"),
    include_str!("scripts/panels/logic.js"),
    include_str!("scripts/panels/diversions.js"),
    include_str!("scripts/panels/notes.js"),
    include_str!("scripts/tables.js"),
    include_str!("scripts/overview.js"),
    include_str!("scripts/views.js"),
    include_str!("scripts/search.js"),
    include_str!("scripts/keys.js"),
    include_str!("scripts/main.js"),
];

pub fn write(out: &mut dyn Write, page: &Page) -> Result<()> {
    head(out, &page.title, STYLES, Scripts::Inline)?;
    body(out, FRAME, &page.title, SCRIPTS, page)
}

/// Which a browser is told to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scripts {
    None,
    Inline,
}

/// All that comes before the body of any page.
pub fn head(out: &mut dyn Write, title: &str, styles: &[&str], scripts: Scripts) -> Result<()> {
    fill(out, include_str!("head.html"), |out, hole| match hole {
        "policy" if scripts == Scripts::Inline => write!(out, "; script-src 'unsafe-inline'"),
        "policy" => Ok(()),
        "title" => write!(out, "{}", Text(title)),
        "styles" => out.write_all(styles.concat().as_bytes()),
        _ => unreachable!("the head has no other hole"),
    })
}

fn body(
    out: &mut dyn Write,
    frame: &str,
    title: &str,
    scripts: &[&str],
    page: &impl Serialize,
) -> Result<()> {
    fill(out, frame, |out, hole| match hole {
        "title" => write!(out, "{}", Text(title)),
        "scripts" => out.write_all(scripts.join("\n").as_bytes()),
        "data" => out.write_all(inert(&serde_json::to_string(page)?).as_bytes()),
        _ => unreachable!("the frame has no other hole"),
    })
}

/// The frame's text and the names of its holes come by turns.
fn fill(
    out: &mut dyn Write,
    frame: &str,
    hole: impl Fn(&mut dyn Write, &str) -> Result<()>,
) -> Result<()> {
    frame.split("@@").enumerate().try_for_each(|(position, part)| match position % 2 {
        0 => out.write_all(part.as_bytes()),
        _ => hole(out, part),
    })
}

/// The same JSON with nothing that could end its `script` element or keep it from ending, and
/// nothing that a CI job would have to change in its log.
fn inert(json: &str) -> String {
    json.replace("</", r"<\/").replace("<!", r"\u003c!").replace("##[", r"##\u005b")
}

/// Writes a list as batches of JSON, each compressed and in base 64. That takes an eighth of the room.
pub fn packed<T: Serialize + Sync, S: Serializer>(
    items: &[T],
    to: S,
) -> std::result::Result<S::Ok, S::Error> {
    let batches = items.par_chunks(BATCH).map(|batch| {
        Ok(BASE64_STANDARD.encode(compress_to_vec_zlib(&serde_json::to_vec(batch)?, 3)))
    });
    batches.collect::<Result<Vec<String>>>().map_err(S::Error::custom)?.serialize(to)
}

pub fn drawn<S: Serializer>(picture: &Picture, to: S) -> std::result::Result<S::Ok, S::Error> {
    to.collect_str(&Svg { picture, styles: &[] })
}
