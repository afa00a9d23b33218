//! The report as text for a terminal.

use super::table::{Cell, Table};
use super::{BAD, FAINT, GOOD, HEADING, UNSURE, shorten};
use crate::harness::Outcome;
use crate::intent::Verdict;
use crate::report::model::*;
use crate::words::count;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{Result, Write};

/// How many rows a list has in a short report.
const ROWS: usize = 10;
/// How many missing obligations of one function and criterion a short report gives.
pub const PER_FUNCTION: usize = 3;
/// With more functions than this, a short report gives coverage by file.
const MOST_FUNCTIONS: usize = 25;
const WIDEST: usize = 160;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Length {
    Short,
    Full,
}

pub struct Page<'a> {
    pub out: &'a mut dyn Write,
    pub report: &'a Report,
    pub length: Length,
    /// The user picked tests, and so wants to see their paths.
    pub shows_paths: bool,
}

impl Page<'_> {
    pub fn write(&mut self) -> Result<()> {
        let report = self.report;
        for diagnostic in
            report.tests.iter().flat_map(|test| &test.findings).chain(&report.problems)
        {
            writeln!(self.out, "{}\n", diagnostic.render())?;
        }
        self.undecided()?;
        self.paths()?;
        self.broken()?;
        self.coverage()?;
        (0..report.summary.criteria.0.len()).try_for_each(|index| self.missing(index))?;
        self.never_called()?;
        self.not_counted()?;
        self.unmeasured()?;
        self.summary()
    }

    fn section(&mut self, title: &str, rows: impl IntoIterator<Item = Vec<Cell>>) -> Result<()> {
        self.groups(title, rows.into_iter().map(|row| vec![row]))
    }

    /// A short report keeps the first few groups of rows.
    fn groups(
        &mut self,
        title: &str,
        groups: impl IntoIterator<Item = Vec<Vec<Cell>>>,
    ) -> Result<()> {
        let mut groups = groups.into_iter().peekable();
        if groups.peek().is_none() {
            return Ok(());
        }
        let mut table = Table::default();
        groups.by_ref().take(self.at_most(ROWS)).flatten().for_each(|row| table.row(row));
        writeln!(self.out, "{HEADING}{title}{HEADING:#}")?;
        table.write(self.out, 2)?;
        match groups.count() {
            0 => writeln!(self.out),
            more => {
                writeln!(self.out, "  {FAINT}… and {more} more; `--full` lists them{FAINT:#}\n")
            }
        }
    }

    fn at_most(&self, short: usize) -> usize {
        if self.length == Length::Short { short } else { usize::MAX }
    }

    fn undecided(&mut self) -> Result<()> {
        let tests = self.report.tests.iter();
        let rows = tests.filter_map(|test| {
            Some(vec![Cell::left(&test.name), Cell::left(test.reason.as_ref()?)])
        });
        self.section("Undecided", rows)
    }

    fn paths(&mut self) -> Result<()> {
        let (most, width) = (self.at_most(ROWS), self.at_most(WIDEST / 2));
        let tests = self.report.tests.iter().filter(|_| self.shows_paths).map(|test| {
            let paths = test.paths.as_deref().unwrap_or_default();
            let mut rows = vec![vec![
                Cell::left(&test.name),
                Cell::default(),
                verdict(test.verdict, test.verdict.name()),
            ]];
            rows.extend(paths.iter().take(most).map(|path| {
                let end = if path.cut { " …" } else { "" };
                let broken = if path.complete { "" } else { "  (broken)" };
                let markers = Cell::left(format!("{}{end}{broken}", shorten(&path.markers, width)));
                vec![
                    Cell::left(format!("  {}", path.function)),
                    Cell::right(format!("{}×", path.count)),
                    markers,
                ]
            }));
            rows.extend((paths.len() > most).then(|| more(paths.len() - most)));
            rows
        });
        self.groups("Paths", tests.collect::<Vec<_>>())
    }

    fn broken(&mut self) -> Result<()> {
        let links = self
            .report
            .functions
            .iter()
            .flat_map(|it| it.broken.iter().map(move |link| (it, link)));
        let rows = links.map(|(function, BrokenLink { link, place, cause, tests, .. })| {
            let whose = match &tests[..] {
                [] => String::new(),
                [only] => format!(", in {only}"),
                [first, rest @ ..] => format!(", in {first} and {} more", rest.len()),
            };
            let what = format!("link {link} of {}: {}{whose}", function.name, cause.words());
            vec![Cell::left(place), Cell::left(what)]
        });
        self.section("Broken links", rows)
    }

    fn coverage(&mut self) -> Result<()> {
        let Report { summary, files, functions, .. } = self.report;
        if functions.is_empty() {
            return Ok(());
        }
        let names =
            summary.criteria.0.iter().flat_map(|(name, _)| [Cell::right(name), Cell::default()]);
        let mut table = Table::default();
        table.heading([Cell::left("Coverage")].into_iter().chain(names));
        let mut row = |name: &str, all: Vec<Figures>| {
            table.row(
                [Cell::left(format!("  {name}"))]
                    .into_iter()
                    .chain(all.iter().flat_map(figure_cells)),
            );
        };
        let sums = |criteria: &ByCriterion<Figures>| criteria.0.iter().map(|it| it.1).collect();
        let by_function = functions.len() <= self.at_most(MOST_FUNCTIONS);
        if by_function {
            for function in functions {
                let own = function.criteria.0.iter().map(|(_, criterion)| {
                    let mut figures = Figures::default();
                    figures.add(&criterion.count);
                    figures
                });
                row(&function.name, own.collect());
            }
        } else {
            files.iter().for_each(|file| row(&file.file, sums(&file.criteria)));
        }
        if files.len() > 1 || (by_function && functions.len() > 1) {
            row("total", sums(&summary.criteria));
        }
        table.write(self.out, 0)?;
        writeln!(self.out)
    }

    /// A function that tests already reach is one input away from more, so only those come here.
    fn missing(&mut self, index: usize) -> Result<()> {
        let (functions, most) = (&self.report.functions, self.at_most(PER_FUNCTION));
        let gaps = functions.iter().map(|function| (function, &function.criteria.0[index].1));
        let is_shown = |function: &FunctionReport| function.calls > 0 || functions.len() == 1;
        let mut gaps: Vec<_> =
            gaps.filter(|(function, it)| is_shown(function) && it.missing_count() > 0).collect();
        gaps.sort_by_key(|(_, criterion)| Reverse(criterion.missing_count()));
        let width = self.at_most(WIDEST);
        let groups = gaps.into_iter().map(|(function, criterion)| {
            let mut rows = vec![vec![Cell::left(&function.name)]];
            let shown = criterion.missing.iter().take(most);
            rows.extend(shown.map(|it| {
                vec![
                    Cell::left(format!("  {}", it.place)),
                    Cell::left(shorten(&it.text.to_string(), width)),
                ]
            }));
            let unlisted = criterion.missing_count() - (rows.len() - 1) as u128;
            rows.extend((unlisted > 0).then(|| more(unlisted)));
            rows
        });
        self.groups(&format!("Missing for {}", self.report.summary.criteria.0[index].0), groups)
    }

    fn never_called(&mut self) -> Result<()> {
        let functions = self.report.functions.iter();
        let mut idle: Vec<_> = functions.filter(|it| it.calls == 0 && !it.changed).collect();
        idle.sort_by_key(|function| Reverse(function.links.len()));
        self.section(
            "Never called",
            idle.iter().map(|it| vec![Cell::left(&it.place), Cell::left(&it.name)]),
        )
    }

    fn not_counted(&mut self) -> Result<()> {
        let functions = &self.report.functions;
        let criteria =
            || functions.iter().flat_map(|it| it.criteria.0.iter().map(move |own| (it, own)));
        let limits = criteria().filter_map(|(function, (name, criterion))| {
            let Count::Limited { limit } = &criterion.count else { return None };
            Some(vec![
                Cell::left(&function.place),
                Cell::left(format!("{name} of {}: {limit}", function.name)),
            ])
        });
        self.section("Limited, and not in the totals", limits)?;
        let dead = functions.iter().flat_map(|it| {
            it.dead_code.iter().map(|place| vec![Cell::left(place), Cell::left(&it.name)])
        });
        self.section("Code that no path reaches", dead)?;
        let justified = criteria().filter(|_| self.length == Length::Full).flat_map(
            |(_, (name, criterion))| {
                criterion.justified.iter().map(move |it| {
                    let reason = it.reason.as_deref().unwrap_or_default();
                    vec![
                        Cell::left(&it.place),
                        Cell::left(name),
                        Cell::left(format!("{}: {reason}", it.text)),
                    ]
                })
            },
        );
        self.section("Justified, and not in the totals", justified.collect::<Vec<_>>())
    }

    fn unmeasured(&mut self) -> Result<()> {
        let mut all: Vec<_> = self.report.unmeasured.iter().collect();
        if self.length == Length::Short {
            all.sort_by_key(|it| Reverse(it.lines));
        }
        let rows = all.iter().map(|it| {
            vec![Cell::left(&it.place), Cell::left(format!("{}: {}", it.name, it.reason))]
        });
        self.section("Unmeasured", rows)
    }

    fn summary(&mut self) -> Result<()> {
        let Report { summary, tests, functions, unmeasured, .. } = self.report;
        let mut outcomes = BTreeMap::<Outcome, usize>::new();
        tests.iter().for_each(|test| *outcomes.entry(test.outcome).or_default() += 1);
        let verdicts = summary.verdicts.iter().map(|(&it, number)| {
            let style = style_of(it);
            format!("{style}{number} {}{style:#}", it.name())
        });
        let failed = outcomes
            .get(&Outcome::Failed)
            .map(|it| format!("; {BAD}{it} failed{BAD:#}"))
            .unwrap_or_default();
        let verdicts = verdicts.collect::<Vec<_>>().join(", ");
        let colon = if verdicts.is_empty() { "" } else { ": " };
        writeln!(
            self.out,
            "{HEADING}{}{HEADING:#}{colon}{verdicts}{failed}",
            count(tests.len(), "test")
        )?;

        let figures = summary
            .criteria
            .0
            .iter()
            .map(|(name, it)| format!("{name} {}/{}", it.covered, it.total));
        let measured = count(functions.len(), "function");
        write!(
            self.out,
            "{HEADING}{measured}{HEADING:#}: {}",
            figures.collect::<Vec<_>>().join(", ")
        )?;
        if !unmeasured.is_empty() {
            let (lines, beside) = (count(summary.unmeasured_lines, "line"), summary.measured_lines);
            write!(self.out, "; {UNSURE}{lines} unmeasured{UNSURE:#}, beside {beside} measured")?;
        }
        if summary.untraced_functions > 0 {
            write!(self.out, "; {} more not traced", summary.untraced_functions)?;
        }
        if summary.excluded_functions > 0 {
            write!(self.out, "; {} more excluded", summary.excluded_functions)?;
        }
        if summary.stray_calls > 0 {
            write!(self.out, "; {} credited to no test", count(summary.stray_calls, "call"))?;
        }
        writeln!(self.out)
    }
}

fn more(number: impl std::fmt::Display) -> Vec<Cell> {
    vec![Cell::left(format!("  … and {number} more")).styled(FAINT)]
}

fn verdict(verdict: Verdict, text: &str) -> Cell {
    Cell::left(text).styled(style_of(verdict))
}

fn style_of(verdict: Verdict) -> anstyle::Style {
    match verdict {
        Verdict::Coincidental
        | Verdict::FailedOffPath
        | Verdict::OffPath
        | Verdict::FailedOnPath => BAD,
        Verdict::Undecided => UNSURE,
        Verdict::Confirmed | Verdict::OnPath => GOOD,
        Verdict::Unstated => anstyle::Style::new(),
    }
}

fn figure_cells(figures: &Figures) -> [Cell; 2] {
    let Figures { covered, total, limited_functions } = *figures;
    // Rounded down, so that only full coverage reads as 100%.
    let share = match (limited_functions, covered.saturating_mul(100).checked_div(total)) {
        (0, Some(100)) => Cell::right("100%").styled(GOOD),
        (0, Some(percent)) => Cell::right(format!("{percent}%")),
        (0, None) => Cell::default(),
        (_, None) => return [Cell::right("limited").styled(UNSURE), Cell::default()],
        _ => Cell::right("part").styled(UNSURE),
    };
    [Cell::right(format!("{covered}/{total}")), share]
}
