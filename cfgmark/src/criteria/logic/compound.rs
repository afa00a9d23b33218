//! `compound`: every decision has been evaluated in each way that its short circuits allow.

use super::evaluations::{self, Built};
use super::rows::{Allows, Row, can_be, ways};
use crate::criteria::budget::Limit;
use crate::criteria::{Coverage, Obligation, Status, Subject, Total};
use cfgmark_flow::Logic;

const TOO_MANY: Limit = Limit("it has 2^128 or more ways to evaluate its decisions");

pub fn measure(subject: &Subject) -> Coverage {
    try_measure(subject).unwrap_or_else(Coverage::from)
}

fn try_measure(subject: &Subject) -> Result<Coverage, Limit> {
    let (mut coverage, mut total) = (Coverage::default(), 0_u128);
    let mut room = [subject.list_at_most, subject.covered_at_most(), subject.list_at_most];
    for decision in evaluations::built(subject) {
        let seen = &subject.evaluations()[decision.id];
        let is_built = |part: &Logic, value| decision.has(part, value);
        let is_needed = |part: &Logic, value| decision.needs(part, value);
        let [all, needed] = [count(&decision, &is_built), count(&decision, &is_needed)];
        let (all, needed) = all.zip(needed).ok_or(TOO_MANY)?;
        let is_whole = |row: &&Row| {
            decision.formula.parts(row).into_iter().all(|(part, value)| is_built(part, value))
        };
        let covered: Vec<&Row> = seen.keys().filter(is_whole).collect();
        let ran_anyway =
            covered.iter().filter(|row| all > needed && decision.excuse(row).is_some()).count()
                as u128;
        total = total.checked_add(needed + ran_anyway).ok_or(TOO_MANY)?;
        coverage.covered += covered.len() as u128;
        let excused = all - needed - ran_anyway;
        coverage.excused = coverage.excused.checked_add(excused).ok_or(TOO_MANY)?;

        let span = subject.flow.decisions[decision.id].span;
        let mut list = |kind: usize, status: Status, row: &Row| {
            let has_room = room[kind] > 0;
            if has_room {
                room[kind] -= 1;
                let (words, links) = (decision.words(row), decision.links(row));
                coverage.listed.push(Obligation::new(status, span, words, links));
            }
            has_room
        };
        each_row(&decision, &is_needed, &mut |row| {
            seen.contains_key(row) || list(0, Status::Missing, row)
        });
        let _ = covered.iter().all(|row| list(1, Status::Covered, row));
        // Justified rows may be few among very many, so only the first rows are looked through.
        let mut looks = 0..if excused > 0 { subject.list_at_most.saturating_mul(16) } else { 0 };
        each_row(&decision, &is_built, &mut |row| {
            looks.next().is_some()
                && (decision.excuse(row).filter(|_| !seen.contains_key(row)))
                    .is_none_or(|reason| list(2, Status::Justified(reason.to_owned()), row))
        });
    }
    Ok(Coverage { total: Total::Exact(total), ..coverage })
}

fn count(decision: &Built, allows: Allows) -> Option<u128> {
    let [no, yes] = ways(decision.formula.logic, allows)?;
    no.checked_add(yes)
}

/// Gives `visit` each row whose parts are all allowed, for as long as it returns true.
fn each_row(decision: &Built, allows: Allows, visit: &mut dyn FnMut(&Row) -> bool) {
    let (lister, formula) = (Lister { decision, allows }, &decision.formula);
    let _ = [true, false].into_iter().all(|outcome| {
        lister.rows(formula.logic, outcome, &mut formula.blank(), &mut |row| visit(row))
    });
}

struct Lister<'a> {
    decision: &'a Built<'a>,
    allows: Allows<'a>,
}

impl Lister<'_> {
    /// Calls `then` with each way for `logic` to come out as `wanted`, and returns whether to go on.
    fn rows(
        &self,
        logic: &Logic,
        wanted: bool,
        row: &mut Row,
        then: &mut dyn FnMut(&mut Row) -> bool,
    ) -> bool {
        match logic {
            _ if !(self.allows)(logic, wanted) => true,
            Logic::Jump => true,
            Logic::Condition(id) => {
                let column = self.decision.formula.column(*id);
                row[column] = Some(wanted);
                let goes_on = then(row);
                row[column] = None;
                goes_on
            }
            Logic::Not(inner) => self.rows(inner, !wanted, row, then),
            Logic::Binary(operator, left, right) => {
                let settles = wanted == operator.settled_by;
                let pairs: &[(bool, Option<bool>)] = match (settles, operator.short_circuit) {
                    (false, _) => &[(wanted, Some(wanted))],
                    (true, true) => &[(wanted, None), (!wanted, Some(wanted))],
                    (true, false) => {
                        &[(wanted, Some(!wanted)), (!wanted, Some(wanted)), (wanted, Some(wanted))]
                    }
                };
                pairs.iter().all(|&(first, second)| match second {
                    None => self.rows(left, first, row, then),
                    // Going through the left's ways would be in vain.
                    Some(second) if !can_be(right, self.allows)[usize::from(second)] => true,
                    Some(second) => {
                        self.rows(left, first, row, &mut |row| self.rows(right, second, row, then))
                    }
                })
            }
        }
    }
}
