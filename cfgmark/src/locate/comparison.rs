//! Sets two aligned runs side by side, and folds all but a few of their choices.

use super::align::{Alignment, StepId};
use super::course::{Course, Site};
use super::lines::Line;
use super::model::Row;
use crate::diagnostic::Place;
use crate::replay::Programs;
use crate::steps::Steps;
use crate::words::Words;
use cfgmark_flow::{Event, Id};
use rustc_hash::FxHashMap;

const MOST_DIFFERENCES: usize = 4;
/// How many choices are shown of those that follow a difference in one run alone.
const MOST_AFTER: usize = 2;

pub struct Pair<'a, 'p> {
    pub programs: &'a Programs<'p>,
    pub failing: &'a Course,
    pub passing: &'a Course,
    pub alignment: &'a Alignment,
}

/// One row, before any is folded.
type Sides = (Option<StepId>, Option<StepId>);

/// The line of the choice at `site`. A call has none.
pub fn line_of(programs: &Programs, site: Site) -> Option<Line> {
    let Site::Choice(site) = site else { return None };
    let (program, op) = programs.site(site);
    Some(Line::at(program.function, program.data.ops[op].span))
}

impl Pair<'_, '_> {
    /// The differences that are shown are those on the lines with the most `suspicion`.
    pub fn rows(&self, suspicion: impl Fn(Line) -> f64) -> Vec<Row> {
        let (failing, passing) = (&self.failing.steps, &self.passing.steps);
        // Of those that differ in one way, the last stands for all.
        let mut kinds = FxHashMap::<_, (StepId, usize)>::default();
        for &id in &self.alignment.differences {
            let other = self.alignment.partners[id].and_then(|it| passing[it].way);
            let kind = kinds.entry((failing[id].site, failing[id].way, other)).or_insert((id, 0));
            *kind = (id, kind.1 + 1);
        }
        let weight = |id: StepId| line_of(self.programs, failing[id].site).map_or(0.0, &suspicion);
        let mut shown = Vec::from_iter(kinds.into_values());
        shown.sort_by(|a, b| weight(b.0).total_cmp(&weight(a.0)).then(b.0.cmp(&a.0)));
        shown.truncate(MOST_DIFFERENCES);
        let times = |sides: Sides| shown.iter().find(|it| Some(it.0) == sides.0).map(|it| it.1);

        let (all, mut rows, mut room) = (self.merged(), Vec::new(), [0; 2]);
        for (position, &sides) in all.iter().enumerate() {
            let leads_in =
                || all.get(position + 1).map_or(shown.is_empty(), |&it| times(it).is_some());
            let is_shown = match sides {
                (Some(_), Some(_)) => {
                    room = [if times(sides).is_some() { MOST_AFTER } else { 0 }; 2];
                    times(sides).is_some() || leads_in()
                }
                (own, _) => {
                    let room = &mut room[usize::from(own.is_none())];
                    std::mem::replace(room, room.saturating_sub(1)) > 0
                }
            };
            let [own, other] = [(self.failing, sides.0), (self.passing, sides.1)]
                .map(|(course, id)| self.describe(course, id.filter(|_| is_shown)?));
            match own.as_ref().or(other.as_ref()).map(|it| it.0.clone()) {
                Some(place) => {
                    let (failing, passing) = (own.map(|it| it.1), other.map(|it| it.1));
                    rows.push(Row::Choice {
                        place,
                        failing,
                        passing,
                        times: times(sides).unwrap_or(1),
                    });
                }
                None => self.fold(&mut rows, sides),
            }
        }
        rows
    }

    /// Every choice of both runs once, in the order of the failing one. What only the passing run
    /// did comes after the aligned step that it follows.
    fn merged(&self) -> Vec<Sides> {
        let (failing, passing) = (&self.failing.steps, &self.passing.steps);
        let mut is_aligned = passing.with(false);
        self.alignment.partners.rows().iter().flatten().for_each(|&it| is_aligned[it] = true);
        let alone_from = |start: usize| {
            let later = (start..passing.len()).map(StepId::new);
            later.take_while(|&it| !is_aligned[it]).map(|it| (None, Some(it)))
        };
        let (mut all, mut owed) = (Vec::new(), 0);
        for (id, &partner) in self.alignment.partners.iter() {
            if let Some(partner) = partner {
                all.extend(alone_from(std::mem::replace(&mut owed, partner.index() + 1)));
            }
            all.push((Some(id), partner));
        }
        all.extend(alone_from(owed));
        all.retain(|&(own, other): &Sides| {
            own.and_then(|it| failing[it].way).or(other.and_then(|it| passing[it].way)).is_some()
        });
        all
    }

    fn fold(&self, rows: &mut Vec<Row>, sides: Sides) {
        if !matches!(rows.last(), Some(Row::Folded { .. })) {
            rows.push(Row::Folded { alike: 0, different: 0, only_failing: 0, only_passing: 0 });
        }
        if let Some(Row::Folded { alike, different, only_failing, only_passing }) = rows.last_mut()
        {
            let own = sides.0.and_then(|it| self.failing.steps[it].way);
            *match (own, sides.1.and_then(|it| self.passing.steps[it].way)) {
                (Some(own), Some(other)) if own == other => alike,
                (Some(_), Some(_)) => different,
                (Some(_), None) => only_failing,
                (None, _) => only_passing,
            } += 1;
        }
    }

    fn describe(&self, course: &Course, id: StepId) -> Option<(Place, Words)> {
        let (Site::Choice(site), way) = (course.steps[id].site, course.steps[id].way?) else {
            return None;
        };
        let (program, op) = self.programs.site(site);
        let steps = Steps::new(program.flow);
        let words = match way {
            Event::Begin(link) => steps.words(link)?,
            _ => super::spectrum::outcome(&steps, way)?.1,
        };
        Some((program.function.file.text.place(program.data.ops[op].span), words))
    }
}
