//! Markdown tables of figures.

use std::fmt;

/// The first column names a row, and the others hold numbers.
pub struct Table {
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(headings: &[&str]) -> Table {
        Table { rows: vec![headings.iter().map(ToString::to_string).collect()] }
    }

    pub fn row(&mut self, name: &str, figures: impl IntoIterator<Item = String>) {
        let mut row = vec![name.to_owned()];
        row.extend(figures);
        row.resize(self.rows[0].len(), String::new());
        self.rows.push(row);
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| {
            self.rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
        };
        for (number, row) in self.rows.iter().enumerate() {
            write!(out, "| {:<1$} |", row[0], width(0))?;
            for (column, cell) in row.iter().enumerate().skip(1) {
                write!(out, " {cell:>0$} |", width(column))?;
            }
            if number == 0 {
                write!(out, "\n|{}|", "-".repeat(width(0) + 2))?;
                for column in 1..row.len() {
                    write!(out, "{}:|", "-".repeat(width(column) + 1))?;
                }
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let logarithms: Vec<f64> = values.into_iter().map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}
