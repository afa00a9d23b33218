//! A graph as a linked list, and for Graphviz and Mermaid.

use super::table::{Cell, Table};
use super::{FAINT, HEADING};
use crate::drawing::{Drawing, Node};
use std::io::{Result, Write};

pub fn text(out: &mut dyn Write, drawing: &Drawing) -> Result<()> {
    writeln!(out, "{HEADING}{}{HEADING:#}  {}\n", drawing.name, drawing.place)?;
    let mut table = Table::default();
    table.heading(["node", "kind", "line", "link", "to", "code", "step"].map(Cell::left));
    for (node, links) in drawing.nodes.iter().zip(drawing.links_by_node()) {
        let mut start = [Cell::right(node.id), Cell::left(node.kind), Cell::right(node.line)];
        if links.is_empty() {
            table.row(start.clone());
        }
        for link in links {
            let code = match link.lines {
                Some([first, last]) if first != last => Cell::left(format!("{first}-{last}")),
                Some([only, _]) => Cell::left(only),
                None => Cell::left("none").styled(FAINT),
            };
            let own = [
                Cell::left(&link.name),
                Cell::right(link.to),
                code,
                Cell::left(link.step_and_labels()),
            ];
            table.row(std::mem::take(&mut start).into_iter().chain(own));
        }
    }
    table.write(out, 0)
}

pub fn dot(out: &mut dyn Write, drawing: &Drawing) -> Result<()> {
    let quote = dot_string;
    writeln!(out, "digraph {} {{", quote(&drawing.name))?;
    writeln!(out, "  node [fontname=monospace]; edge [fontname=monospace];")?;
    for node in &drawing.nodes {
        let shape = match node.kind {
            "entry" | "exit" => "oval",
            "junction" => "circle",
            _ => "diamond",
        };
        writeln!(out, "  {} [shape={shape}, label={}];", node.id, quote(&caption(node)))?;
    }
    for link in &drawing.links {
        writeln!(out, "  {} -> {} [label={}];", link.from, link.to, quote(&link.caption()))?;
    }
    writeln!(out, "}}")
}

pub fn mermaid(out: &mut dyn Write, drawing: &Drawing) -> Result<()> {
    let quote = mermaid_string;
    writeln!(out, "flowchart TD")?;
    for node in &drawing.nodes {
        let (open, close) = match node.kind {
            "entry" | "exit" => ("([", "])"),
            "junction" => ("((", "))"),
            _ => ("{", "}"),
        };
        writeln!(out, "  n{}{open}{}{close}", node.id, quote(&caption(node)))?;
    }
    for link in &drawing.links {
        writeln!(out, "  n{} -->|{}| n{}", link.from, quote(&link.caption()), link.to)?;
    }
    Ok(())
}

pub(super) fn dot_string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;"))
}

/// Mermaid reads HTML and Markdown in labels, so all that could be either goes by its number.
pub(super) fn mermaid_string(text: &str) -> String {
    let is_safe = |it: char| it.is_alphanumeric() || " .,:=!?'/+-".contains(it);
    let parts = text
        .chars()
        .map(|it| if is_safe(it) { it.to_string() } else { format!("#{};", it as u32) });
    format!("\"{}\"", parts.collect::<String>())
}

fn caption(node: &Node) -> String {
    match node.kind {
        "entry" | "exit" => node.kind.to_owned(),
        "junction" => node.id.to_string(),
        _ => format!("line {}", node.line),
    }
}
