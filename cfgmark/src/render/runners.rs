//! The tests that run one line, as text.

use super::table::{Cell, Table};
use super::{BAD, FAINT, HEADING, visible};
use crate::harness::Outcome;
use crate::report::runners::Runners;
use crate::words::count;
use std::io::{Result, Write};

pub fn text(out: &mut dyn Write, runners: &Runners, asked: usize) -> Result<()> {
    let Runners { file, line, functions, tests, stray_count, problems, .. } = runners;
    problems.iter().try_for_each(|problem| writeln!(out, "{}\n", problem.render()))?;
    if *line != asked {
        writeln!(out, "Line {asked} is part of the statement that starts on line {line}.")?;
    }
    let who = match (tests.len(), stray_count) {
        (0, 0) => "no test".to_owned(),
        (0, _) => "no known test".to_owned(),
        (number, _) => count(number, "test"),
    };
    let (file, functions) = (visible(file), functions.join(" and "));
    writeln!(
        out,
        "{HEADING}{file}:{line}{HEADING:#}, in {}, is run by {who}",
        visible(&functions)
    )?;
    let mut table = Table::default();
    for test in tests {
        let mishap = match test.outcome {
            Outcome::Failed => "failed",
            Outcome::Unfinished => "did not finish",
            Outcome::Passed | Outcome::Ignored | Outcome::Unknown => "",
        };
        table.row([
            Cell::left(&test.name),
            Cell::right(format!("{}×", test.count)),
            Cell::left(format!("{} ({})", test.package, test.target)).styled(FAINT),
            Cell::left(mishap).styled(BAD),
        ]);
    }
    if *stray_count > 0 {
        let name = Cell::left("calls credited to no test").styled(FAINT);
        table.row([name, Cell::right(format!("{stray_count}×"))]);
    }
    table.write(out, 2)
}
