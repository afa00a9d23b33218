//! A generated decision, and masking MC/DC straight from its definition.

use std::fmt;

pub enum Logic {
    Condition,
    Not(Box<Logic>),
    And(Box<[Logic; 2]>),
    Or(Box<[Logic; 2]>),
}

/// The value of each condition, or nothing for one that was skipped.
pub type Row = Vec<Option<bool>>;

impl Logic {
    /// Whether the condition in `column` has had each value in a row where the other value could
    /// have changed the outcome.
    pub fn is_proved(&self, column: usize, rows: &[Row]) -> bool {
        let outcome = |row: &Row| self.value(&mut row.iter().copied());
        [true, false].into_iter().all(|value| {
            rows.iter().filter(|row| row[column] == Some(value)).any(|row| {
                let mut flipped = row.clone();
                flipped[column] = Some(!value);
                outcome(&flipped) != outcome(row)
            })
        })
    }

    /// Nothing if it depends on conditions that were skipped.
    fn value(&self, row: &mut dyn Iterator<Item = Option<bool>>) -> Option<bool> {
        let (settling, operands) = match self {
            Logic::Condition => return row.next()?,
            Logic::Not(inner) => return inner.value(row).map(|it| !it),
            Logic::And(operands) => (false, operands),
            Logic::Or(operands) => (true, operands),
        };
        let values = operands.each_ref().map(|it| it.value(row));
        if values.contains(&Some(settling)) { Some(settling) } else { values[0].and(values[1]) }
    }
}

/// The text is the same in Rust and in C.
impl fmt::Display for Logic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Logic::Condition => write!(out, "(draw(s) < 2)"),
            Logic::Not(inner) => write!(out, "!{inner}"),
            Logic::And(both) => write!(out, "({} && {})", both[0], both[1]),
            Logic::Or(both) => write!(out, "({} || {})", both[0], both[1]),
        }
    }
}
