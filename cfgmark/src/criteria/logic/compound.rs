//! `compound`: every decision has been evaluated in each way that its short circuits allow.

use super::evaluations::{self, Built};
use super::rows::{Row, ways};
use crate::criteria::budget::Limit;
use crate::criteria::{Coverage, Obligation, Status, Subject, Total};
use cfgmark_flow::{ConditionId, Event, Logic};

const TOO_MANY: Limit = Limit("it has 2^128 or more ways to evaluate its decisions");

pub fn measure(subject: &Subject) -> Coverage {
    try_measure(subject).unwrap_or_else(Coverage::from)
}

fn try_measure(subject: &Subject) -> Result<Coverage, Limit> {
    let (reach, mut coverage, mut total) = (subject.reach, Coverage::default(), 0_u128);
    let mut room = [subject.list_at_most; 3];
    for decision in evaluations::built(subject) {
        let seen = &subject.evaluations()[decision.id];
        let is_built = |event| reach.allows(event);
        let is_needed = |event| reach.allows(event) && reach.excuse_for(event).is_none();
        let [all, needed] = [count(&decision, &is_built), count(&decision, &is_needed)];
        let (all, needed) = all.zip(needed).ok_or(TOO_MANY)?;
        let covered: Vec<_> =
            seen.iter().filter(|(row, it)| decision.events(row, it.0).all(is_built)).collect();
        let ran_anyway =
            covered.iter().filter(|(row, it)| decision.excuse(row, it.0).is_some()).count() as u128;
        total = total.checked_add(needed + ran_anyway).ok_or(TOO_MANY)?;
        coverage.covered += covered.len() as u128;
        coverage.excused = coverage.excused.saturating_add(all - needed - ran_anyway);

        let span = subject.flow.decisions[decision.id].span;
        let mut list = |kind: usize, status: Status, row: &Row, outcome: bool| {
            let has_room = room[kind] > 0;
            if has_room {
                room[kind] -= 1;
                coverage.listed.push(Obligation::new(
                    status,
                    span,
                    decision.words(row),
                    decision.links(row, outcome),
                ));
            }
            has_room
        };
        each_row(&decision, &is_needed, &mut |row, outcome| {
            seen.contains_key(row) || list(0, Status::Missing, row, outcome)
        });
        let _ = covered.iter().all(|(row, it)| list(1, Status::Covered, row, it.0));
        // Justified rows may be few among very many, so only the first rows are looked through.
        let mut looks = if all > needed { subject.list_at_most.saturating_mul(16) } else { 0 };
        each_row(&decision, &is_built, &mut |row, outcome| {
            looks = looks.saturating_sub(1);
            let excuse =
                decision.excuse(row, outcome).filter(|_| looks > 0 && !seen.contains_key(row));
            excuse.map_or(looks > 0, |reason| {
                list(2, Status::Justified(reason.to_owned()), row, outcome)
            })
        });
    }
    Ok(Coverage { total: Total::Exact(total), ..coverage })
}

fn count(decision: &Built, allows: &dyn Fn(Event) -> bool) -> Option<u128> {
    let [no, yes] =
        ways(decision.formula.logic, &|id, value| allows(Event::Condition(id, value)).into())?;
    let weight = |outcome| u128::from(allows(Event::Decided(decision.id, outcome)));
    (no * weight(false)).checked_add(yes * weight(true))
}

/// Gives `visit` each row whose events are all allowed, for as long as it returns true.
fn each_row(
    decision: &Built,
    allows: &dyn Fn(Event) -> bool,
    visit: &mut dyn FnMut(&Row, bool) -> bool,
) {
    let weight = |id: ConditionId, value| u128::from(allows(Event::Condition(id, value)));
    let lister = Lister { decision, weight: &weight };
    let outcomes = [true, false].into_iter().filter(|&it| allows(Event::Decided(decision.id, it)));
    let _ = outcomes.into_iter().all(|outcome| {
        lister.rows(decision.formula.logic, outcome, &mut decision.formula.blank(), &mut |row| {
            visit(row, outcome)
        })
    });
}

struct Lister<'a> {
    decision: &'a Built<'a>,
    weight: &'a dyn Fn(ConditionId, bool) -> u128,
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
            Logic::Jump => true,
            Logic::Condition(id) if (self.weight)(*id, wanted) == 0 => true,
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
                    Some(second)
                        if ways(right, &self.weight)
                            .is_some_and(|it| it[usize::from(second)] == 0) =>
                    {
                        true
                    }
                    Some(second) => {
                        self.rows(left, first, row, &mut |row| self.rows(right, second, row, then))
                    }
                })
            }
        }
    }
}
