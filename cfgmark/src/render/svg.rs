//! A picture as SVG, alone in a file or as a part of the HTML report.

use crate::layout::{Point, Rect, Route};
use crate::picture::{Link, Node, Picture, Shape, Standing, text_width};
use std::fmt::{self, Display, Formatter};
use std::io::{self, Write};

pub const COLOURS: &str = include_str!("colours.css");
pub const STYLE: &str = include_str!("svg.css");

const MARGIN: i32 = 14;
const CORNER: i32 = 7;
/// From the middle of a box down to the baseline of its text.
const BASELINE: i32 = 4;

/// The `svg` element, with `styles` inside it.
pub struct Svg<'a> {
    pub picture: &'a Picture,
    pub styles: &'a [&'a str],
}

pub fn file(out: &mut dyn Write, picture: &Picture) -> io::Result<()> {
    writeln!(out, "{}", Svg { picture, styles: &[COLOURS, STYLE] })
}

impl Display for Svg<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Picture { title, nodes, links, layout } = self.picture;
        let margins = nodes.iter().map(|it| &it.lines).chain(links.iter().map(|it| &it.lines));
        let left = margins.map(|it| text_width(it)).max().unwrap_or(0) + 2 * MARGIN;
        let (width, height) = (left + layout.width + MARGIN, layout.height + 2 * MARGIN);
        write!(
            f,
            "<svg xmlns='http://www.w3.org/2000/svg' class='graph' width='{width}' \
             height='{height}' viewBox='-{left} -{MARGIN} {width} {height}' aria-label='{}'>",
            Text(title)
        )?;
        if !self.styles.is_empty() {
            writeln!(f, "<title>{}</title><style>{}</style>", Text(title), self.styles.concat())?;
        }
        write!(
            f,
            "<rect class='paper' x='-{left}' y='-{MARGIN}' width='{width}' height='{height}'/>"
        )?;
        let mut routes: Vec<_> = links.iter().zip(&layout.links).collect();
        routes.sort_by_key(|(it, _)| it.traffic.standing);
        routes.into_iter().try_for_each(|(it, route)| link(f, it, route, &nodes[it.to]))?;
        for (id, (it, &rect)) in nodes.iter().zip(&layout.nodes).enumerate() {
            node(f, id, it, rect)?;
        }
        write!(f, "</svg>")
    }
}

fn node(f: &mut Formatter<'_>, id: usize, node: &Node, rect: Rect) -> fmt::Result {
    let (Rect { x, y, width, height }, middle) = (rect, rect.middle());
    let class = match node.shape {
        Shape::Terminal => "terminal",
        Shape::Decision => "decision",
        Shape::Case => "case",
        Shape::Junction => "junction",
        Shape::Function => "function",
    };
    write!(f, "<g class='node {class}' data-node='{id}'><title>{}</title>", Text(&node.tip))?;
    let (half, flat) = (height / 2, width - 16);
    match node.shape {
        Shape::Junction => {
            return writeln!(f, "<circle cx='{}' cy='{middle}' r='{half}'/></g>", x + half);
        }
        Shape::Terminal => rounded(f, rect, half)?,
        Shape::Function => rounded(f, rect, 3)?,
        Shape::Decision | Shape::Case => {
            write!(f, "<path d='M{x} {middle}L{} {y}h{flat}l8 {half}l-8 {half}h-{flat}z'/>", x + 8)?
        }
    }
    text(f, "", (x + 14, middle), &node.text)?;
    text(f, "lines", (-MARGIN, middle), &node.lines)?;
    writeln!(f, "</g>")
}

fn link(f: &mut Formatter<'_>, link: &Link, route: &Route, target: &Node) -> fmt::Result {
    let class = match link.traffic.standing {
        Standing::Aside => "aside",
        Standing::Never => "never",
        Standing::Plain => "plain",
        Standing::Taken => "taken",
        Standing::Broken => "broken",
    };
    let (name, tip) = (Text(&link.name), Text(&link.tip));
    write!(f, "<g class='link {class}' data-link='{name}'><title>{tip}</title>")?;
    // Each half starts where links share a line, so that their dashes fall in step there.
    let backward: Vec<Point> = route.onward.iter().rev().copied().collect();
    write!(f, "<path class='wire' d='{}{}'/>", Line(&route.inward), Line(&backward))?;
    let ((x, y), before) = (backward[0], backward[1]);
    let (dx, dy) = ((before.0 - x).signum(), (before.1 - y).signum());
    let wing = |side: i32| format!("L{} {}", x + 8 * dx + side * dy, y + 8 * dy + side * dx);
    write!(f, "<path class='head' d='M{x} {y}{}{}z'/>", wing(4), wing(-4))?;

    let (chip, middle) = (route.chip, route.chip.middle());
    rounded(f, chip, 5)?;
    text(f, "name", (chip.x + 10, middle), &link.name)?;
    text(f, "", (chip.x + 19 + text_width(&link.name), middle), &link.text)?;
    text(f, "count", (chip.right() - 10, middle), &link.traffic.text)?;
    text(f, "lines", (-MARGIN, middle), &link.lines)?;
    if let Some((rect, words)) = route.stub.zip(target.stub.as_ref()) {
        write!(f, "<g class='stub'>")?;
        rounded(f, rect, rect.height / 2)?;
        text(f, "", (rect.x + 9, middle), words)?;
        write!(f, "</g>")?;
    }
    writeln!(f, "</g>")
}

fn rounded(f: &mut Formatter<'_>, rect: Rect, radius: i32) -> fmt::Result {
    let Rect { x, y, width, height } = rect;
    write!(f, "<rect x='{x}' y='{y}' width='{width}' height='{height}' rx='{radius}'/>")
}

fn text(f: &mut Formatter<'_>, class: &str, (x, middle): Point, words: &str) -> fmt::Result {
    let y = middle + BASELINE;
    match (class, Text(words)) {
        (_, Text("")) => Ok(()),
        ("", words) => write!(f, "<text x='{x}' y='{y}'>{words}</text>"),
        (_, words) => write!(f, "<text class='{class}' x='{x}' y='{y}'>{words}</text>"),
    }
}

/// Path data for a line of upright and level stretches, with its corners rounded.
struct Line<'a>(&'a [Point]);

impl Display for Line<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (first, last) = (self.0[0], self.0[self.0.len() - 1]);
        write!(f, "M{} {}", first.0, first.1)?;
        for bend in self.0.windows(3) {
            let (x, y) = bend[1];
            let [(x0, y0), (x2, y2)] = [bend[0], bend[2]]
                .map(|it| (x + (it.0 - x).signum() * CORNER, y + (it.1 - y).signum() * CORNER));
            write!(f, "L{x0} {y0}Q{x} {y} {x2} {y2}")?;
        }
        write!(f, "L{} {}", last.0, last.1)
    }
}

/// Text for an element or an attribute. What XML cannot hold is shown as `�`.
pub struct Text<'a>(pub &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|it| match it {
            '&' | '<' | '>' | '"' | '\'' | '\n' | '\r' | '\t' => write!(f, "&#{};", it as u32),
            '\0'..' ' | '\x7f' | '\u{fffe}' | '\u{ffff}' => f.write_str("\u{fffd}"),
            _ => fmt::Write::write_char(f, it),
        })
    }
}
