//! Weighs one line against all that was found, and puts the reasons into words.

use super::bearing::{Bearing, Slice};
use super::cases::{Failure, TestId, Tests};
use super::follow::Followed;
use super::lines::Line;
use super::score::Signals;
use super::spectrum::{Row, Spectrum, Tally};
use crate::divert::{Cure, Cures};
use crate::project::FunctionId;
use crate::words::{Words, count};
use cfgmark_flow::Id;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// A line that is this many lines from a failure or a cure gets half the credit.
const HALF_WAY: f64 = 3.0;
/// So does one after which this many others come into a slice.
const HALF_LATE: f64 = 20.0;
/// A line with less weight than this has next to no bearing on a failure or an assertion.
const FAINT: f64 = 1e-6;
/// A signal is put into words from here on.
const WORTH_SAYING: f64 = 0.75;

pub struct Evidence<'a> {
    pub tests: &'a Tests,
    pub spectrum: &'a Spectrum<'a>,
    /// Some failing tests, each with the passing test that is most like it.
    pub pairs: Vec<(TestId, TestId)>,
    pub followed: &'a Followed,
    /// For each run that has a nearest passing one, that test and the lines where they differ.
    pub differences: Vec<(TestId, BTreeSet<Line>)>,
    pub cures: &'a Cures<'a>,
    /// As in [`Followed::predicates`].
    pub predicates: BTreeSet<(FunctionId, Line)>,
    /// The lines whose choices were diverted.
    pub diverted: BTreeSet<Line>,
    /// How many operations each function has on the lines that failing tests ran.
    pub sizes: FxHashMap<FunctionId, u32>,
}

/// What is held against one line, with the most telling reasons first.
#[derive(Default)]
pub struct Charge {
    pub signals: Signals,
    pub reasons: Vec<Words>,
}

impl Evidence<'_> {
    pub fn against(&self, line: Line) -> Charge {
        let (row, mut charge) = (&self.spectrum.lines[&line], Charge::default());
        (charge.signals.operations, charge.signals.work) = (row.operations, row.work);
        charge.signals.share_of_function =
            f64::from(row.operations) / f64::from(self.sizes[&row.function.id].max(1));
        self.by_cures(line, row, &mut charge);
        self.by_panics(line, row, &mut charge);
        self.by_spectrum(line, row, &mut charge);
        self.by_slices(line, &mut charge);
        self.by_nearest_runs(line, row, &mut charge);
        charge
    }

    fn by_cures(&self, line: Line, row: &Row, Charge { signals, reasons }: &mut Charge) {
        let Cures { found, asked, .. } = self.cures;
        let part = |cure: &Cure| cure.cured.len() as f64 / *asked as f64;
        let harmless = |cure: &Cure| match cure.spared {
            Some((_, 0)) => part(cure),
            Some((spared, all)) => part(cure) * spared as f64 / all as f64,
            None => 0.0,
        };
        let away = |cure: &Cure| {
            let lines = cure.spans.iter().map(|&it| Line::at(cure.function, it));
            lines.filter(|it| it.file == line.file).map(|it| it.number.abs_diff(line.number)).min()
        };
        if !self.diverted.is_empty() {
            let near = found.iter().filter(|it| it.function.id == row.function.id);
            let near = near.filter_map(|it| Some(part(it) * fading(away(it)? as f64, HALF_WAY)));
            signals.near_cure = Some(near.fold(0.0, f64::max));
        }
        if !self.diverted.is_empty() && !self.followed.failing.is_empty() {
            let is_fed = |cure: &&Cure| {
                let mut lines = cure.spans.iter().map(|&it| Line::at(cure.function, it));
                lines.any(|it| self.predicates.contains(&(row.function.id, it)))
            };
            let best = found.iter().filter(is_fed).min_by(|a, b| part(b).total_cmp(&part(a)));
            signals.feeds_cure = Some(best.map_or(0.0, part));
            reasons.extend(best.map(|cure| {
                let words = Words::new("its function helps to make a choice, and ");
                words.and(&self.who_passes(cure)).text(" when ").and(&cure.words)
            }));
        }
        if !self.diverted.contains(&line) {
            return;
        }
        let own = found.iter().filter(|it| away(it) == Some(0));
        signals.cure = Some(own.clone().map(part).fold(0.0, f64::max));
        signals.harmless_cure = Some(own.clone().map(harmless).fold(0.0, f64::max));
        let worth = |cure: &Cure| part(cure) + harmless(cure);
        let Some(best) = own.min_by(|a, b| worth(b).total_cmp(&worth(a))) else { return };
        let others = match best.spared {
            Some((spared, all @ 1..)) => {
                format!(" (it breaks {} of {} tried)", all - spared, count(all, "passing test"))
            }
            _ => String::new(),
        };
        reasons.insert(0, self.who_passes(best).text(" when ").and(&best.words).text(others));
    }

    fn who_passes(&self, cure: &Cure) -> Words {
        match (cure.cured.len(), self.tests.of_owner(cure.cured[0])) {
            (1, Some(test)) => Words::default().code(&self.tests.all[test].name).text(" passes"),
            (some, _) => {
                Words::new(format!("{some} of {} failing tests tried pass", self.cures.asked))
            }
        }
    }

    fn by_panics(&self, line: Line, row: &Row, Charge { signals, reasons }: &mut Charge) {
        let failures = self.tests.failed().filter_map(|it| self.tests.all[it].failure.as_ref());
        let here = Vec::from_iter(failures.filter_map(|failure| match failure {
            Failure::Panicked(it) => {
                Some(it.line == line.number && it.file == row.function.file.text.name)
            }
            _ => None,
        }));
        let panics = here.iter().filter(|&&it| it).count();
        signals.panic = (!here.is_empty()).then(|| panics as f64 / self.all_failing() as f64);
        if panics > 0 {
            reasons.push(Words::new(format!("it is where {} panicked", count(panics, "test"))));
        }
    }

    fn by_spectrum(&self, line: Line, row: &Row, Charge { signals, reasons }: &mut Charge) {
        let own = Tally::new(self.tests, line, &row.tests);
        let outcomes =
            row.outcomes.iter().map(|it| (Some(&it.0), Tally::new(self.tests, line, &it.1)));
        let all = [(None, own)].into_iter().chain(outcomes);
        let (step, best) =
            all.min_by(|a, b| b.1.ochiai().total_cmp(&a.1.ochiai())).unwrap_or((None, own));
        signals.failing = own.failing as f64 / self.all_failing() as f64;
        (signals.plain_ochiai, signals.line_ochiai) = (own.plain_ochiai(), own.ochiai());
        signals.link_ochiai = best.ochiai();
        let what = step
            .map_or(Words::new("it runs"), |it| Words::new("the step ").and(it).text(" is taken"));
        let (failing, passing) = (self.all_failing(), self.tests.passing.count_ones(..));
        signals.passing = (passing > 0).then(|| own.passing as f64 / passing as f64);
        let mut counts = format!(" in {} of {}", best.failing, count(failing, "failing test"));
        if passing > 0 {
            counts += &format!(" and {} of {passing} passing", best.passing);
        }
        if best.coincidental > 0 {
            counts += &format!(" ({} by coincidence)", best.coincidental);
        }
        reasons.push(what.text(counts));
    }

    fn by_slices(&self, line: Line, Charge { signals, reasons }: &mut Charge) {
        let sliced = self.followed.failing.iter();
        let sliced = sliced.filter_map(|it| Some((it, it.slice.as_ref()?.get(&line))));
        let over_failures =
            |measure: fn(&Bearing) -> f64| mean(sliced.clone().map(|it| it.1.map_or(0.0, measure)));
        signals.slice = over_failures(|_| 1.0);
        signals.closeness = over_failures(|it| fading(it.distance.into(), HALF_WAY));
        signals.lateness = over_failures(|it| fading(it.later_lines as f64, HALF_LATE));
        signals.fresh = share(sliced.clone().map(|(run, bearing)| {
            bearing.is_some() && !run.earlier.iter().any(|it| it.contains_key(&line))
        }));
        let weight = |slice: &Slice| slice.get(&line).map_or(0.0, |it| it.weight);
        let checks = self.followed.passed_checks().map(weight);
        let checked = mean(checks.clone().map(f64::sqrt));
        signals.unchecked = signals.slice.zip(checked).map(|(slice, it)| slice * (1.0 - it));
        signals.blame = over_failures(|it| it.weight).map(|own| {
            let (own, others) = (own.sqrt(), (mean(checks).unwrap_or_default() + FAINT).sqrt());
            own / (own + others)
        });

        let distances = sliced.map(|it| it.1.map(|it| it.distance));
        let Some(nearest) = distances.clone().flatten().min() else { return };
        let mut words = match (distances.clone().flatten().count(), distances.count()) {
            (_, 1) => "the failure that was followed depends on it".to_owned(),
            (1, all) => format!("1 of {all} failures that were followed depends on it"),
            (some, all) => format!("{some} of {all} failures that were followed depend on it"),
        };
        words += &match nearest {
            0 => " directly".to_owned(),
            _ => format!(", {} back", count(nearest, "step")),
        };
        if checked.is_some() && signals.blame >= Some(WORTH_SAYING) {
            words += ", and assertions that pass depend on it much less";
        }
        reasons.push(Words::new(words));
    }

    fn by_nearest_runs(&self, line: Line, row: &Row, Charge { signals, reasons }: &mut Charge) {
        let part = |lines: &BTreeSet<Line>| {
            f64::from(lines.contains(&line)) / (lines.len().max(1) as f64).sqrt()
        };
        signals.difference = mean(self.differences.iter().map(|it| part(&it.1)));
        let ran = |test: TestId| row.tests.contains(test.index());
        let is_only = |&(failing, passing): &(TestId, TestId)| ran(failing) && !ran(passing);
        signals.only_failing = share(self.pairs.iter().map(is_only));

        let name = |test: TestId| &self.tests.all[test].name;
        if let Some((test, _)) = self.differences.iter().find(|it| it.1.contains(&line)) {
            let words = Words::new("it goes another way in the nearest passing run, ");
            reasons.push(words.code(name(*test)));
        } else if let Some((_, test)) = self.pairs.iter().find(|it| is_only(it)) {
            let words = Words::new("the most similar passing test, ").code(name(*test));
            reasons.push(words.text(", does not run it"));
        }
    }

    fn all_failing(&self) -> usize {
        self.tests.failing.count_ones(..)
    }
}

fn fading(distance: f64, half_way: f64) -> f64 {
    half_way / (half_way + distance)
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0_u32), |(sum, count), it| (sum + it, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

fn share(answers: impl Iterator<Item = bool>) -> Option<f64> {
    mean(answers.map(f64::from))
}
