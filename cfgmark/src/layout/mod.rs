//! Lays a graph out in the shape of its source: one node or one link to a row, with the ways out of
//! a choice indented under it. So no label can hide another, and the work grows with the drawing.
//!
//! A link drops from its node to its **chip**, which holds its words. From there it drops into its
//! target if that is in the next row, and otherwise goes round by a **rail** on the right.

mod order;
#[cfg(test)]
mod tests;

use order::{Item, Row};
use std::collections::BTreeMap;

/// The height of a chip, and of a node that holds text.
const BOX: i32 = 22;
const DOT: i32 = 10;
/// How far inside a box's left side the lines meet it.
const INSET: i32 = 14;
const INDENT: i32 = 30;
const ROW_GAP: i32 = 8;
/// Room for an arrowhead.
const ARROW_GAP: i32 = 16;
const RAIL_GAP: i32 = 16;
/// A link that would pass more rows than this may end in a stub.
const FAR: usize = 14;

pub struct Graph {
    pub kind: Kind,
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The nodes are in source order, and so are the links.
    Flow,
    /// Each node goes under one that leads to it by a main link.
    Calls,
}

pub struct Node {
    /// Nothing for a dot.
    pub width: Option<i32>,
    /// Its links must keep their order, as the arms of a `match` must.
    pub is_ordered: bool,
    /// A link from far away may end at a small copy of it, which is this wide.
    pub stub_width: Option<i32>,
}

pub struct Link {
    pub from: usize,
    pub to: usize,
    pub width: i32,
    /// It is best drawn with its target right under it.
    pub is_main: bool,
}

pub struct Layout {
    pub width: i32,
    pub height: i32,
    pub nodes: Vec<Rect>,
    pub links: Vec<Route>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

pub type Point = (i32, i32);

pub struct Route {
    pub chip: Rect,
    /// From the edge of its node to the edge of its chip.
    pub inward: Vec<Point>,
    /// From there to the edge of its target, or of its stub.
    pub onward: Vec<Point>,
    pub stub: Option<Rect>,
}

impl Rect {
    pub fn right(self) -> i32 {
        self.x + self.width
    }

    pub fn middle(self) -> i32 {
        self.y + self.height / 2
    }

    fn bottom(self) -> i32 {
        self.y + self.height
    }

    /// Where lines meet its top and bottom.
    fn spine(self) -> i32 {
        self.x + INSET.min(self.width / 2)
    }
}

impl Layout {
    pub fn new(graph: &Graph) -> Layout {
        let rows = order::rows(graph);
        let boxes = place(graph, &rows);
        let mut node_rows = vec![0; graph.nodes.len()];
        let mut link_rows = vec![0; graph.links.len()];
        for (index, row) in rows.iter().enumerate() {
            match row.item {
                Item::Node(node) => node_rows[node] = index,
                Item::Link(link) => link_rows[link] = index,
            }
        }
        let mut last_into = vec![0; graph.nodes.len()];
        for (link, &row) in graph.links.iter().zip(&link_rows) {
            last_into[link.to] = last_into[link.to].max(row);
        }

        // How far to the right each row is taken.
        let mut skyline: Vec<i32> = boxes.iter().map(|it| it.right()).collect();
        let mut rails = BTreeMap::<(usize, bool), Vec<usize>>::new();
        let mut routes = Vec::new();
        for (id, (link, &row)) in graph.links.iter().zip(&link_rows).enumerate() {
            let (chip, end) = (boxes[row], node_rows[link.to]);
            // In a flow graph, some link must really arrive.
            let is_spare = graph.kind == Kind::Calls || last_into[link.to] != row;
            let stub_width =
                graph.nodes[link.to].stub_width.filter(|_| is_spare && row.abs_diff(end) > FAR);
            let stub = stub_width.map(|width| Rect { x: chip.right() + 20, width, ..chip });
            let onward = match stub {
                Some(stub) => {
                    skyline[row] = stub.right();
                    vec![(chip.right(), chip.middle()), (stub.x, chip.middle())]
                }
                None if end == row + 1 && rows[end].depth == rows[row].depth => {
                    vec![(chip.spine(), chip.bottom()), (chip.spine(), boxes[end].y)]
                }
                None => {
                    rails.entry((end, row > end)).or_default().push(id);
                    Vec::new()
                }
            };
            let inward = descent(boxes[node_rows[link.from]], chip);
            routes.push(Route { chip, inward, onward, stub });
        }

        // Links that go the same way to one node share a rail, and the shorter rails lie inside.
        let spans = rails.into_iter().map(|((end, _), links)| {
            let own = links.iter().map(|&link| link_rows[link]);
            (own.clone().fold(end, usize::min)..own.fold(end, usize::max) + 1, end, links)
        });
        let mut spans: Vec<_> = spans.collect();
        spans.sort_by_key(|(span, ..)| span.len());
        for (span, end, links) in spans {
            let (passed, target) = (&mut skyline[span], boxes[end]);
            let x = passed.iter().copied().fold(target.right() + 6, i32::max) + RAIL_GAP;
            passed.fill(x);
            for link in links {
                let (chip, y) = (routes[link].chip, target.middle());
                routes[link].onward = vec![
                    (chip.right(), chip.middle()),
                    (x, chip.middle()),
                    (x, y),
                    (target.right(), y),
                ];
            }
        }
        Layout {
            width: skyline.into_iter().max().unwrap_or(0),
            height: boxes.last().map_or(0, |it| it.bottom()),
            nodes: node_rows.iter().map(|&row| boxes[row]).collect(),
            links: routes,
        }
    }
}

/// The box of each row.
fn place(graph: &Graph, rows: &[Row]) -> Vec<Rect> {
    let mut boxes = Vec::<Rect>::new();
    for row in rows {
        let (width, gap) = match row.item {
            Item::Node(node) => (graph.nodes[node].width, ARROW_GAP),
            Item::Link(link) => (Some(graph.links[link].width), ROW_GAP),
        };
        let (x, y) = (row.depth as i32 * INDENT, boxes.last().map_or(0, |it| it.bottom() + gap));
        boxes.push(match width {
            Some(width) => Rect { x, y, width: width.max(2 * INSET), height: BOX },
            None => Rect { x: x + INSET - DOT / 2, y, width: DOT, height: DOT },
        });
    }
    boxes
}

fn descent(node: Rect, chip: Rect) -> Vec<Point> {
    let start = (node.spine(), node.bottom());
    if chip.spine() == node.spine() {
        vec![start, (start.0, chip.y)]
    } else {
        vec![start, (start.0, chip.middle()), (chip.x, chip.middle())]
    }
}
