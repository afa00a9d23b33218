//! The report as text for a terminal. Each other format has a module here.

pub mod annotations;
pub mod cobertura;
mod gaps;
pub mod junit;
pub mod lcov;
pub mod markdown;
pub mod repository;
pub mod sarif;
mod xml;

use super::table::{Cell, Table};
use super::{BAD, FAINT, GOOD, HEADING, UNSURE, shorten, visible};
use crate::harness::Outcome;
use crate::intent::Verdict;
use crate::report::model::*;
use crate::words::count;
use std::cmp::Reverse;
use std::io::{Result, Write};

/// How many rows a list has in a short report.
const ROWS: usize = 10;
/// With more functions than this, a short report gives coverage by file.
const MOST_FUNCTIONS: usize = 25;
/// One edit can send every test off its accepted path.
const MOST_FINDINGS: usize = 20;
const WIDEST: usize = 160;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Length {
    Short,
    /// On functions that the user named.
    Chosen,
    Full,
}

impl Length {
    /// How many missing obligations of one function and criterion are listed.
    pub fn per_function(self) -> usize {
        match self {
            Length::Short => 3,
            Length::Chosen => 20,
            Length::Full => 1000,
        }
    }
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
        let mut findings = report.tests.iter().flat_map(|test| &test.findings);
        for diagnostic in
            findings.by_ref().take(self.at_most(MOST_FINDINGS)).chain(&report.problems)
        {
            writeln!(self.out, "{}\n", diagnostic.render())?;
        }
        if let more @ 1.. = findings.count() {
            writeln!(
                self.out,
                "{FAINT}… and {}; `--full` lists them{FAINT:#}\n",
                count(more, "more finding")
            )?;
        }
        self.undecided()?;
        self.paths()?;
        self.broken()?;
        self.coverage()?;
        for index in 0..report.summary.criteria.0.len() {
            self.missing(index)?;
            self.beyond(index)?;
            self.details(index)?;
        }
        self.never_called()?;
        self.not_counted()?;
        self.unmeasured()?;
        for missed in &report.missed_thresholds {
            writeln!(self.out, "{}\n", missed.finding.render())?;
        }
        self.summary()
    }

    fn section(&mut self, title: &str, rows: impl IntoIterator<Item = Vec<Cell>>) -> Result<()> {
        self.groups(title, ROWS, rows.into_iter().map(|row| vec![row]))
    }

    /// A short report keeps the first few groups of rows.
    fn groups(
        &mut self,
        title: &str,
        most: usize,
        groups: impl IntoIterator<Item = Vec<Vec<Cell>>>,
    ) -> Result<()> {
        let mut groups = groups.into_iter().peekable();
        if groups.peek().is_none() {
            return Ok(());
        }
        let mut table = Table::default();
        groups.by_ref().take(self.at_most(most)).flatten().for_each(|row| table.row(row));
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
        self.groups("Paths", ROWS, tests.collect::<Vec<_>>())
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
        let report = self.report;
        let limits = report.results().filter_map(|(function, name, criterion)| {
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
        let is_long = self.length != Length::Short;
        let excused = |list: fn(&CriterionReport) -> &[ObligationReport]| {
            let rows = report.results().filter(|_| is_long).flat_map(|(_, name, criterion)| {
                list(criterion).iter().map(move |it| {
                    let text = format!("{}: {}", it.text, it.reason.as_deref().unwrap_or_default());
                    vec![Cell::left(&it.place), Cell::left(name), Cell::left(text)]
                })
            });
            rows.collect::<Vec<_>>()
        };
        self.section("Justified, and not in the totals", excused(|it| &it.justified))?;
        self.section("Proved infeasible, and not in the totals", excused(|it| &it.infeasible))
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
        let verdicts = summary.verdicts.iter().map(|(&it, number)| {
            let style = style_of(it);
            format!("{style}{number} {}{style:#}", it.name())
        });
        let failed: String = mishaps(tests).map(|it| format!("; {BAD}{it}{BAD:#}")).collect();
        let verdicts = verdicts.collect::<Vec<_>>().join(", ");
        let colon = if verdicts.is_empty() { "" } else { ": " };
        writeln!(
            self.out,
            "{HEADING}{}{HEADING:#}{colon}{verdicts}{failed}",
            count(tests.len(), "test")
        )?;

        // Where they do not all fit on the line, one stands for them.
        let all = &summary.criteria.0;
        let lead = all.iter().position(|(name, _)| *name == "branch").unwrap_or(0);
        let shown = if all.len() <= gaps::MOST_COLUMNS { &all[..] } else { &all[lead..=lead] };
        let figures = shown.iter().map(|(name, it)| format!("{name} {}/{}", it.covered, it.total));
        let measured = count(functions.len(), "function");
        let since = self.report.diff.iter().map(|it| format!(" changed since {}", visible(it)));
        let since: String = since.collect();
        write!(
            self.out,
            "{HEADING}{measured}{since}{HEADING:#}: {}",
            figures.collect::<Vec<_>>().join(", ")
        )?;
        if !unmeasured.is_empty() {
            let (lines, beside) = (count(summary.unmeasured_lines, "line"), summary.measured_lines);
            let places = count(unmeasured.len(), "place");
            write!(
                self.out,
                "; {UNSURE}{places} unmeasured{UNSURE:#} ({lines}, beside {beside} measured)"
            )?;
        }
        left_out(summary).try_for_each(|words| write!(self.out, "; {words}"))?;
        writeln!(self.out)
    }
}

/// How many tests failed, and how many did not finish, if any.
fn mishaps(tests: &[TestReport]) -> impl Iterator<Item = String> {
    let kinds = [(Outcome::Failed, "failed"), (Outcome::Unfinished, "did not finish")];
    kinds.into_iter().filter_map(|(outcome, what)| {
        let number = tests.iter().filter(|test| test.outcome == outcome).count();
        (number > 0).then(|| format!("{number} {what}"))
    })
}

/// The functions that the figures leave out, and the calls that no test accounts for.
fn left_out(summary: &Summary) -> impl Iterator<Item = String> {
    let &Summary { untraced_functions, excluded_functions, stray_calls, .. } = summary;
    let parts = [
        (untraced_functions > 0).then(|| format!("{untraced_functions} more not traced")),
        (excluded_functions > 0).then(|| format!("{excluded_functions} more excluded")),
        (stray_calls > 0).then(|| format!("{} credited to no test", count(stray_calls, "call"))),
    ];
    parts.into_iter().flatten()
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
