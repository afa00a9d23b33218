//! The parts of the text report that give coverage, and what would raise it.

use super::{Length, MOST_FUNCTIONS, Page, ROWS, WIDEST, more};
use crate::criteria::detail::{Detail, LoopAccount, TruthTable};
use crate::render::table::{Cell, Table};
use crate::render::{BAD, FAINT, GOOD, HEADING, UNSURE, shorten, visible};
use crate::report::model::*;
use std::cmp::Reverse;
use std::io::Result;

/// With more criteria than this, they go down the page and not across it.
pub const MOST_COLUMNS: usize = 5;

impl Page<'_> {
    pub(super) fn coverage(&mut self) -> Result<()> {
        let Report { summary, files, functions, .. } = self.report;
        let sums =
            |criteria: &ByCriterion<Figures>| criteria.0.iter().map(|it| it.1).collect::<Vec<_>>();
        let own = |function: &FunctionReport| {
            function.criteria.0.iter().map(|it| Figures::of(&it.1.count)).collect()
        };
        let is_wide = summary.criteria.0.len() > MOST_COLUMNS;
        let mut rows: Vec<(&str, Vec<Figures>)> = match functions.len() {
            0 => return Ok(()),
            2.. if is_wide && self.length == Length::Short => Vec::new(),
            many if many > self.at_most(MOST_FUNCTIONS) => {
                files.iter().map(|it| (&*it.file, sums(&it.criteria))).collect()
            }
            _ => functions.iter().map(|it| (&*it.name, own(it))).collect(),
        };
        if rows.len() != 1 {
            rows.push(("total", sums(&summary.criteria)));
        }
        let names = || summary.criteria.0.iter().map(|it| it.0);
        let mut table = Table::default();
        if is_wide {
            table.heading([Cell::left("Coverage")]);
        } else {
            let columns = names().flat_map(|name| [Cell::right(name), Cell::default()]);
            table.heading([Cell::left("Coverage")].into_iter().chain(columns));
        }
        for (name, figures) in rows {
            let name = [Cell::left(format!("  {name}"))];
            if is_wide {
                table.row(name);
                for (criterion, figures) in names().zip(&figures) {
                    table.row(
                        [Cell::left(format!("    {criterion}"))]
                            .into_iter()
                            .chain(figure_cells(figures)),
                    );
                }
            } else {
                table.row(name.into_iter().chain(figures.iter().flat_map(figure_cells)));
            }
        }
        table.write(self.out, 0)?;
        let mut details = functions.iter().flat_map(|it| &it.criteria.0).map(|it| &it.1.detail);
        if let Some(Detail::Laps(laps)) = details.find(|it| matches!(it, Detail::Laps(_))) {
            writeln!(
                self.out,
                "  {FAINT}`path` counts paths that go round each loop at most {laps} times; `--laps` sets that{FAINT:#}"
            )?;
        }
        writeln!(self.out)
    }

    /// A function that tests already reach is one input away from more, so only those come here.
    pub(super) fn missing(&mut self, index: usize) -> Result<()> {
        let (functions, criteria) = (&self.report.functions, &self.report.summary.criteria.0);
        let gaps = functions.iter().map(|function| (function, &function.criteria.0[index].1));
        let is_shown = |function: &FunctionReport| function.calls > 0 || functions.len() == 1;
        let mut gaps: Vec<_> =
            gaps.filter(|(function, it)| is_shown(function) && it.missing_count() > 0).collect();
        gaps.sort_by_key(|(_, criterion)| Reverse(criterion.missing_count()));
        let (most, width, length) = (self.length.per_function(), self.at_most(WIDEST), self.length);
        let groups = gaps.into_iter().map(|(function, criterion)| {
            let mut rows = vec![vec![Cell::left(&function.name)]];
            let shown = &criterion.missing[..criterion.missing.len().min(most)];
            for obligation in shown {
                rows.push(vec![
                    Cell::left(format!("  {}", obligation.place)),
                    Cell::left(shorten(&obligation.text.to_string(), width)),
                ]);
                let nearest = obligation.nearest.iter().filter(|_| length != Length::Short);
                let nearest = nearest.map(ToString::to_string);
                let notes = obligation.notes.iter().map(|note| note.to_string()).chain(nearest);
                rows.extend(notes.map(|note| {
                    vec![
                        Cell::default(),
                        Cell::left(format!("  {}", shorten(&note, width))).styled(FAINT),
                    ]
                }));
            }
            let unlisted = criterion.missing_count() - shown.len() as u128;
            let hint = if length == Length::Full { "" } else { "; `--full` lists them" };
            let rest = Cell::left(format!("  … and {unlisted} more{hint}")).styled(FAINT);
            rows.extend((unlisted > 0).then(|| vec![rest]));
            rows
        });
        let most = if criteria.len() > MOST_COLUMNS { 2 } else { ROWS };
        self.groups(&format!("Missing for {}", criteria[index].0), most, groups)
    }

    /// Criteria that are blind at the same lines share one list, after the last of them.
    pub(super) fn beyond(&mut self, index: usize) -> Result<()> {
        let (functions, criteria) = (&self.report.functions, &self.report.summary.criteria.0);
        let lines = |index: usize| {
            functions.iter().flat_map(move |function| {
                let detail = &function.criteria.0[index].1.detail;
                let lines = if let Detail::Unmeasured(lines) = detail { &lines[..] } else { &[] };
                lines.iter().map(move |line| (&function.place.text.name, line, &function.name))
            })
        };
        let alike: Vec<_> = (0..criteria.len()).filter(|&it| lines(it).eq(lines(index))).collect();
        if alike.last() != Some(&index) {
            return Ok(());
        }
        let names: Vec<_> = alike.into_iter().map(|it| criteria[it].0).collect();
        let rows = lines(index)
            .map(|(file, line, name)| vec![Cell::left(format!("{file}:{line}")), Cell::left(name)]);
        self.section(&format!("Unmeasured for {}", names.join(", ")), rows)
    }

    /// Truth tables and loops, which only a full report has room for.
    pub(super) fn details(&mut self, index: usize) -> Result<()> {
        for function in self
            .report
            .functions
            .iter()
            .filter(|_| self.length != Length::Short)
            .collect::<Vec<_>>()
        {
            let (name, criterion) = &function.criteria.0[index];
            let title = |line: usize| {
                format!(
                    "{HEADING}{name} at {}:{line}{HEADING:#}",
                    visible(&function.place.text.name)
                )
            };
            match &criterion.detail {
                Detail::Decisions(tables) => {
                    tables.iter().try_for_each(|it| self.truth_table(&title(it.line), it))?
                }
                Detail::Loops(loops) => {
                    loops.iter().try_for_each(|it| self.loop_account(&title(it.line), it))?
                }
                Detail::None | Detail::Laps(_) | Detail::Unmeasured(_) => {}
            }
        }
        Ok(())
    }

    fn truth_table(&mut self, title: &str, truth: &TruthTable) -> Result<()> {
        writeln!(self.out, "{title}  `{}`", shorten(&visible(&truth.text), WIDEST))?;
        let names = || (1..=truth.conditions.len()).map(|number| format!("C{number}"));
        let mut table = Table::default();
        table.heading(
            ["row".to_owned()]
                .into_iter()
                .chain(names())
                .chain(["outcome".to_owned()])
                .map(Cell::left),
        );
        for (number, row) in (1..).zip(&truth.rows) {
            let mark = |value: Option<bool>| {
                Cell::left(value.map_or("-", |it| if it { "T" } else { "F" }))
            };
            let source = match (row.seen, &row.test) {
                (false, _) => Cell::left("lacking").styled(BAD),
                (true, test) => Cell::left(test.as_deref().unwrap_or("seen")),
            };
            let values = row
                .values
                .iter()
                .chain([&Some(row.outcome)])
                .map(|&value| mark(value))
                .collect::<Vec<_>>();
            table.row([Cell::right(number)].into_iter().chain(values).chain([source]));
        }
        (truth.unlisted_rows > 0)
            .then(|| more(truth.unlisted_rows))
            .into_iter()
            .for_each(|row| table.row(row));
        table.write(self.out, 2)?;
        let mut legend = Table::default();
        for (name, column) in names().zip(&truth.conditions) {
            let rows: Vec<String> = column.pair.iter().map(|row| (row + 1).to_string()).collect();
            let standing = match (column.proved, rows.is_empty()) {
                (true, _) => {
                    Cell::left(format!("proved by rows {}", rows.join(" and "))).styled(GOOD)
                }
                (false, false) => {
                    Cell::left(format!("needs rows {}", rows.join(" and "))).styled(UNSURE)
                }
                (false, true) => Cell::left("has no pair"),
            };
            legend.row([Cell::left(name), standing, Cell::left(shorten(&column.text, WIDEST / 2))]);
        }
        legend.write(self.out, 2)?;
        writeln!(self.out)
    }

    fn loop_account(&mut self, title: &str, account: &LoopAccount) -> Result<()> {
        writeln!(
            self.out,
            "{title}  `{}`, a {} loop",
            shorten(&visible(&account.text), WIDEST),
            account.class.name()
        )?;
        let seen = account.seen.iter().map(|[first, last]| {
            if first == last { first.to_string() } else { format!("{first}-{last}") }
        });
        let attempts = account.attempts.iter().map(u64::to_string);
        let lists = [
            ("laps seen", seen.collect()),
            ("wanted", account.wanted.clone()),
            ("try for, in vain", attempts.collect::<Vec<_>>()),
        ];
        let mut table = Table::default();
        for (name, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
            table.row([Cell::left(name), Cell::left(shorten(&list.join(", "), WIDEST))]);
        }
        (1..).zip(&account.plan).for_each(|(number, step)| {
            table.row([Cell::left(format!("step {number}")), Cell::left(step)])
        });
        table.write(self.out, 2)?;
        writeln!(self.out)
    }
}

fn figure_cells(figures: &Figures) -> [Cell; 2] {
    let Figures { covered, total, limited_functions } = *figures;
    let share = match (limited_functions, figures.percent()) {
        (0, Some(100)) => Cell::right("100%").styled(GOOD),
        (0, Some(percent)) => Cell::right(format!("{percent}%")),
        (0, None) => Cell::default(),
        (_, None) => return [Cell::right("limited").styled(UNSURE), Cell::default()],
        _ => Cell::right("part").styled(UNSURE),
    };
    [Cell::right(format!("{covered}/{total}")), share]
}
