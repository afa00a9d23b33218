//! The report as an lcov tracefile, laid out as `llvm-cov export` lays one out.

use crate::render::visible;
use crate::report::line_model::{FileLines, Lines, Share};
use std::io::{Result, Write};

pub fn write(out: &mut dyn Write, files: &[FileLines]) -> Result<()> {
    for file in files {
        writeln!(out, "SF:{}", visible(&file.path.to_string_lossy()))?;
        // Readers end a name at its first comma.
        let functions =
            || file.functions.iter().map(|it| (it, visible(&it.name).replace(',', ";")));
        functions().try_for_each(|(it, name)| writeln!(out, "FN:{},{name}", it.line))?;
        functions().try_for_each(|(it, name)| writeln!(out, "FNDA:{},{name}", it.calls))?;
        totals(out, "FN", file.called())?;
        file.lines.iter().try_for_each(|(number, it)| writeln!(out, "DA:{number},{}", it.hits))?;
        branches(out, &file.lines)?;
        totals(out, "BR", file.totals.branches)?;
        if let Share { covered, total: total @ 1.. } = file.totals.conditions {
            conditions(out, &file.lines)?;
            totals(out, "MC", Share { covered: 2 * covered, total: 2 * total })?;
        }
        totals(out, "L", file.totals.lines)?;
        writeln!(out, "end_of_record")?;
    }
    Ok(())
}

fn totals(out: &mut dyn Write, kind: &str, Share { covered, total }: Share) -> Result<()> {
    writeln!(out, "{kind}F:{total}\n{kind}H:{covered}")
}

fn branches(out: &mut dyn Write, lines: &Lines) -> Result<()> {
    for (number, line) in lines {
        // Some readers ignore the block, so the branches are numbered through the whole line.
        let mut branches = 0..;
        for (block, ways) in line.choices.iter().enumerate() {
            let is_reached = ways.iter().any(|&taken| taken > 0);
            for (taken, branch) in ways.iter().zip(&mut branches) {
                let taken = if is_reached { taken.to_string() } else { "-".to_owned() };
                writeln!(out, "BRDA:{number},{block},{branch},{taken}")?;
            }
        }
    }
    Ok(())
}

/// lcov tells a line's groups apart by their sizes alone, so each line is one group.
fn conditions(out: &mut dyn Write, lines: &Lines) -> Result<()> {
    for (number, line) in lines {
        for (index, (text, is_met)) in line.conditions.iter().enumerate() {
            let (size, taken, text) = (line.conditions.len(), u8::from(*is_met), visible(text));
            for sense in ["t", "f"] {
                writeln!(out, "MCDC:{number},{size},{sense},{taken},{index},{text}")?;
            }
        }
    }
    Ok(())
}
