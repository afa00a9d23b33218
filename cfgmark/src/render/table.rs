//! Columns of text, padded to line up.

use super::{HEADING, visible};
use anstyle::Style;
use std::io::{self, Write};
use unicode_width::UnicodeWidthStr;

#[derive(Default)]
pub struct Table {
    rows: Vec<Vec<Cell>>,
}

#[derive(Clone, Default)]
pub struct Cell {
    text: String,
    style: Style,
    right: bool,
}

impl Cell {
    pub fn left(text: impl ToString) -> Cell {
        Cell { text: visible(&text.to_string()).into_owned(), ..Cell::default() }
    }

    pub fn right(text: impl ToString) -> Cell {
        Cell { right: true, ..Cell::left(text) }
    }

    #[must_use]
    pub fn styled(self, style: Style) -> Cell {
        Cell { style, ..self }
    }
}

impl Table {
    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.rows.push(cells.into_iter().collect());
    }

    pub fn heading(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.row(cells.into_iter().map(|cell| cell.styled(HEADING)));
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Under a title and before an empty line. A table with no rows writes nothing.
    pub fn write_section(&self, out: &mut dyn Write, title: &str) -> io::Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        writeln!(out, "{HEADING}{title}{HEADING:#}")?;
        self.write(out, 2)?;
        writeln!(out)
    }

    pub fn write(&self, out: &mut dyn Write, indent: usize) -> io::Result<()> {
        let mut widths = vec![0; self.rows.iter().map(Vec::len).max().unwrap_or(0)];
        // A cell that is alone in its row runs across the columns.
        let rows = self.rows.iter().filter(|row| row.len() > 1);
        for (column, cell) in rows.flat_map(|row| row.iter().enumerate()) {
            widths[column] = cell.text.width().max(widths[column]);
        }
        for row in &self.rows {
            // Space is owed until some text follows it, so that no line ends in spaces.
            let mut owed = indent;
            for (Cell { text, style, right }, &width) in row.iter().zip(&widths) {
                let padding = width.saturating_sub(text.width());
                let (before, after) = if *right { (padding, 0) } else { (0, padding) };
                owed += before;
                if !text.is_empty() {
                    write!(out, "{}{style}{text}{style:#}", " ".repeat(std::mem::take(&mut owed)))?;
                }
                owed += after + if width == 0 { 0 } else { 2 };
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

#[test]
fn columns_line_up_in_a_terminal_and_no_line_ends_in_spaces() {
    let (mut table, mut out) = (Table::default(), Vec::new());
    table.row([Cell::left("alone, and across all columns")]);
    table.row([Cell::left("价格"), Cell::right(1), Cell::default()]);
    table.row([Cell::left("a\tb."), Cell::right(100), Cell::left("x")]);
    table.write(&mut out, 1).unwrap();
    let expected = " alone, and across all columns\n 价格     1\n a\\tb.  100  x\n";
    assert_eq!(String::from_utf8(out).unwrap(), expected);
}
