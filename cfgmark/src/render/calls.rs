//! The call graph as a list, and for Graphviz and Mermaid.

use super::graph::{dot_string, mermaid_string};
use super::table::{Cell, Table};
use super::{BAD, FAINT, GOOD};
use crate::call_graph::{CallGraph, EdgeStatus};
use crate::words::count;
use std::io::{Result, Write};

pub fn text(out: &mut dyn Write, graph: &CallGraph) -> Result<()> {
    let mut table = Table::default();
    for edges in graph.calls.chunk_by(|a, b| a.from == b.from) {
        let caller = &graph.functions[edges[0].from];
        table.heading([Cell::left(format!("{}  {}", caller.name, caller.place))]);
        for edge in edges {
            let style = match edge.status {
                EdgeStatus::Covered => GOOD,
                EdgeStatus::Missing => BAD,
                EdgeStatus::Unknown | EdgeStatus::Guess => FAINT,
            };
            let lines: Vec<String> = edge.lines.iter().map(usize::to_string).collect();
            let callee = Cell::left(format!("  → {}", graph.functions[edge.to].name));
            table.row([
                callee,
                Cell::left(edge.label()).styled(style),
                Cell::left(format!("line {}", lines.join(", "))),
            ]);
        }
    }
    table.write(out, 0)?;
    let number = |status| graph.calls.iter().filter(|edge| edge.status == status).count();
    let [covered, missing, unknown, guesses] =
        [EdgeStatus::Covered, EdgeStatus::Missing, EdgeStatus::Unknown, EdgeStatus::Guess]
            .map(number);
    let edges = count(graph.calls.len(), "edge");
    writeln!(
        out,
        "\n{edges}: {covered} covered, {missing} missing, {unknown} with no records, {guesses} guessed from a name"
    )
}

pub fn dot(out: &mut dyn Write, graph: &CallGraph) -> Result<()> {
    writeln!(out, "digraph calls {{\n  rankdir=LR; node [shape=box, fontname=monospace];")?;
    for node in &graph.functions {
        writeln!(out, "  {} [label={}];", node.id, dot_string(&node.name))?;
    }
    for edge in &graph.calls {
        let style = match edge.status {
            EdgeStatus::Covered => "bold",
            EdgeStatus::Missing => "dashed",
            EdgeStatus::Unknown => "solid",
            EdgeStatus::Guess => "dotted",
        };
        writeln!(
            out,
            "  {} -> {} [style={style}, label={}];",
            edge.from,
            edge.to,
            dot_string(&edge.label())
        )?;
    }
    writeln!(out, "}}")
}

pub fn mermaid(out: &mut dyn Write, graph: &CallGraph) -> Result<()> {
    writeln!(out, "flowchart LR")?;
    for node in &graph.functions {
        writeln!(out, "  n{}[{}]", node.id, mermaid_string(&node.name))?;
    }
    for edge in &graph.calls {
        let arrow = match edge.status {
            EdgeStatus::Covered => "==>",
            EdgeStatus::Unknown => "-->",
            EdgeStatus::Missing | EdgeStatus::Guess => "-.->",
        };
        writeln!(out, "  n{} {arrow}|{}| n{}", edge.from, mermaid_string(&edge.label()), edge.to)?;
    }
    Ok(())
}
