//! What `cfgmark accept` changes, as text.

use super::HEADING;
use super::table::{Cell, Table};
use crate::accepted::{FILE_NAME, Update};
use crate::words::count;
use std::io::{Result, Write};

/// A first acceptance adds every test, and a list of them all would hide the rest.
const MOST_ADDED: usize = 10;

pub fn write(out: &mut dyn Write, update: &Update, dry_run: bool) -> Result<()> {
    let Update { added, changed, removed, left_out, shared, unchanged, .. } = update;
    let more = added.len().checked_sub(MOST_ADDED).filter(|&it| it > 0);
    let new = added.iter().take(MOST_ADDED).map(|it| vec![Cell::left(it)]);
    section(out, "New", new.chain(more.map(|it| vec![Cell::left(format!("… and {it} more"))])))?;
    for (only_edited, title) in
        [(true, "Steps edited, and taken as often as before"), (false, "Changed")]
    {
        let own = changed.iter().filter(|it| it.only_edited == only_edited);
        section(
            out,
            title,
            own.map(|it| vec![Cell::left(&it.test), Cell::left(format!("in `{}`", it.function))]),
        )?;
    }
    section(out, "Removed", removed.iter().map(|it| vec![Cell::left(it)]))?;
    section(
        out,
        "Left out",
        left_out.iter().map(|it| vec![Cell::left(&it.test), Cell::left(&it.reason)]),
    )?;
    let rows = shared.iter().map(|(function, tests)| {
        vec![Cell::left(function), Cell::left(format!("for {}", count(tests.len(), "test")))]
    });
    section(out, "Functions left out, where the path depends on the tests that ran before", rows)?;
    let state = match (update.file_changes, dry_run) {
        (false, _) => "stays as it is",
        (true, true) => "would change",
        (true, false) => "is written",
    };
    writeln!(
        out,
        "{HEADING}{FILE_NAME} {state}{HEADING:#}: {}, {} changed, {unchanged} the same, {} removed, {} left out",
        count(added.len(), "new test"),
        changed.len(),
        removed.len(),
        left_out.len()
    )
}

fn section(out: &mut dyn Write, title: &str, rows: impl Iterator<Item = Vec<Cell>>) -> Result<()> {
    let mut table = Table::default();
    rows.for_each(|row| table.row(row));
    table.write_section(out, title)
}
