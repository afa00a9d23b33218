//! `mcdc` and `mcdc-masking`: every condition has been shown to decide its decision's outcome.

use super::evaluations::{self, Built};
use super::rows::Row;
use crate::calls::OwnerId;
use crate::criteria::budget::{Budget, Limit};
use crate::criteria::detail::{Column, Detail, TruthRow, TruthTable};
use crate::criteria::{Coverage, Obligation, Status, Subject};
use crate::words::Words;
use cfgmark_flow::{DecisionKind, Event, Logic};

/// The work allowed for one function, in pairs of rows compared.
const PAIR_STEPS: usize = 400_000_000;
/// How many rows are tried as one half of a lacking pair.
const MOST_BASES: usize = 256;
/// A table keeps this many of the rows that prove nothing.
const MOST_SPARE_ROWS: usize = 64;

/// For one condition, a row where it is true and one where it is false, as far as there are any.
type Proof = [Option<usize>; 2];

struct Entry {
    row: Row,
    outcome: bool,
    /// Nothing for a row that is only proposed.
    owner: Option<OwnerId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    /// Two rows differ in the outcome, and in this alone of the conditions that both evaluated.
    UniqueCause,
    /// It has had each value while no other operand masked it.
    Masking,
}

pub fn unique_cause(subject: &Subject) -> Coverage {
    measure(subject, Rule::UniqueCause).unwrap_or_else(Coverage::from)
}

pub fn masking(subject: &Subject) -> Coverage {
    measure(subject, Rule::Masking).unwrap_or_else(Coverage::from)
}

fn measure(subject: &Subject, rule: Rule) -> Result<Coverage, Limit> {
    let mut budget =
        Budget::new(PAIR_STEPS, "its decisions were evaluated in too many ways to compare");
    let mut studies = Vec::new();
    for decision in evaluations::built(subject) {
        let seen = subject.evaluations()[decision.id].iter().rev();
        let entries = seen.map(|(row, &(outcome, owner))| Entry {
            row: row.clone(),
            outcome,
            owner: Some(owner),
        });
        let mut study = Study { entries: entries.collect(), proofs: Vec::new(), decision };
        study.proofs = match rule {
            Rule::UniqueCause => study.pairs(&mut budget)?,
            Rule::Masking => study.unmasked_rows(),
        };
        study.propose(rule);
        studies.push(study);
    }
    // A decision that has run is one input away, so those come first.
    studies.sort_by_key(|study| study.entries.iter().all(|entry| entry.owner.is_none()));
    let columns =
        studies.iter().flat_map(|study| (0..study.proofs.len()).map(move |at| (study, at)));
    let statuses = columns.filter_map(|(study, at)| Some((study.status(at)?, (study, at))));
    let mut coverage =
        subject.tally_with(statuses, |status, (study, at)| study.obligation(status, at));
    if subject.list_at_most > 0 {
        studies.sort_by_key(|study| study.decision.id);
        let compound = studies.iter().filter(|study| study.proofs.len() > 1);
        coverage.detail = Detail::Decisions(compound.map(Study::table).collect());
    }
    Ok(coverage)
}

struct Study<'a> {
    decision: Built<'a>,
    /// The rows that were seen, and then those that are lacking.
    entries: Vec<Entry>,
    proofs: Vec<Proof>,
}

impl Study<'_> {
    fn pairs(&self, budget: &mut Budget) -> Result<Vec<Proof>, Limit> {
        let mut proofs = vec![[None; 2]; self.decision.formula.conditions.len()];
        // For each 64 conditions, those that were true and those that were false.
        let bits = |entry: &Entry| -> Vec<[u64; 2]> {
            let word = |chunk: &[Option<bool>], value| {
                chunk.iter().rfold(0, |word, it| word << 1 | u64::from(*it == Some(value)))
            };
            entry.row.chunks(64).map(|chunk| [word(chunk, true), word(chunk, false)]).collect()
        };
        let rows = self.entries.iter().enumerate().map(|(index, entry)| (index, bits(entry)));
        let (yes, no): (Vec<_>, Vec<_>) = rows.partition(|(index, _)| self.entries[*index].outcome);
        let mut unproved = proofs.len();
        for (first, ones) in &yes {
            budget.spend(no.len() * ones.len())?;
            for (second, others) in &no {
                let differences = ones.iter().zip(others).map(|(a, b)| a[0] & b[1] | a[1] & b[0]);
                if differences.clone().map(u64::count_ones).sum::<u32>() != 1 {
                    continue;
                }
                let (word, bit) =
                    differences.enumerate().find(|it| it.1 != 0).expect("one bit is set");
                let column = word * 64 + bit.trailing_zeros() as usize;
                if proofs[column][0].is_none() {
                    let is_true = self.entries[*first].row[column] == Some(true);
                    proofs[column] =
                        if is_true { [*first, *second] } else { [*second, *first] }.map(Some);
                    unproved -= 1;
                }
            }
            if unproved == 0 {
                break;
            }
        }
        Ok(proofs)
    }

    fn unmasked_rows(&self) -> Vec<Proof> {
        let mut proofs = vec![[None; 2]; self.decision.formula.conditions.len()];
        for (index, entry) in self.entries.iter().enumerate() {
            for (proof, value) in proofs.iter_mut().zip(self.decision.formula.unmasked(&entry.row))
            {
                if let Some(value) = value {
                    proof[usize::from(!value)].get_or_insert(index);
                }
            }
        }
        proofs
    }

    /// Completes each proof with rows that a test could make, using as few new ones as it can.
    fn propose(&mut self, rule: Rule) {
        for column in 0..self.proofs.len() {
            if self.proofs[column].iter().all(Option::is_some) {
                continue;
            }
            let Some(pair) = self.best_pair(column, rule) else { continue };
            for (side, (row, outcome)) in pair.into_iter().enumerate() {
                if rule == Rule::UniqueCause || self.proofs[column][side].is_none() {
                    let known = self.entries.iter().position(|entry| entry.row == row);
                    self.proofs[column][side] = Some(known.unwrap_or(self.entries.len()));
                    self.entries.extend(known.is_none().then_some(Entry {
                        row,
                        outcome,
                        owner: None,
                    }));
                }
            }
        }
    }

    /// A row where the condition is true and one where it is false. It has a row that was seen if
    /// any can serve, and lacks an excused row only if every pair does.
    fn best_pair(&self, column: usize, rule: Rule) -> Option<[(Row, bool); 2]> {
        let (decision, blank) = (&self.decision, self.decision.formula.blank());
        let needs = |part: &Logic, value| decision.needs(part, value);
        let pair_from = |base: &Row| {
            let [yes, no] =
                [true, false].map(|it| decision.formula.deciding(column, it, base, &needs));
            let pair = [yes?, no?];
            (base[column].is_none() || pair.iter().any(|it| it.0 == *base)).then_some(pair)
        };
        let seen = &decision.subject.evaluations()[decision.id];
        let is_needed = |pair: &[(Row, bool); 2]| {
            pair.iter().zip(self.proofs[column]).all(|((row, _), known)| {
                (rule == Rule::Masking && known.is_some())
                    || seen.contains_key(row)
                    || decision.excuse(row).is_none()
            })
        };
        let rows = self.entries.iter().map(|entry| &entry.row).filter(|row| row[column].is_some());
        let mut pairs = rows.clone().take(MOST_BASES).chain([&blank]).filter_map(pair_from);
        // An excused row that ran anyway can serve where no fresh pair does.
        let ran_anyway = rows.skip(MOST_BASES).filter(|row| decision.excuse(row).is_some());
        pairs
            .clone()
            .chain(ran_anyway.filter_map(pair_from))
            .find(is_needed)
            .or_else(|| pairs.next())
    }

    fn rows_of(&self, column: usize) -> impl Iterator<Item = &Entry> {
        self.proofs[column].iter().flatten().map(|&index| &self.entries[index])
    }

    fn lacking(&self, column: usize) -> impl Iterator<Item = &Entry> {
        self.rows_of(column).filter(|entry| entry.owner.is_none())
    }

    /// Nothing for a condition that the recorded builds give only one value.
    fn status(&self, column: usize) -> Option<Status> {
        let (id, reach) = (self.decision.formula.conditions[column], self.decision.subject.reach);
        let excuse = self.lacking(column).find_map(|it| self.decision.excuse(&it.row));
        Some(match (self.rows_of(column).count(), excuse) {
            _ if [true, false].iter().any(|&value| !reach.allows(Event::Condition(id, value))) => {
                return None;
            }
            (2, _) if self.lacking(column).next().is_none() => Status::Covered,
            (2, None) => Status::Missing,
            (2, Some(reason)) => Status::Justified(reason.to_owned()),
            _ => Status::Justified(
                "an operand jumps away, so one of its values leads to no outcome".to_owned(),
            ),
        })
    }

    fn obligation(&self, status: Status, column: usize) -> Obligation {
        let (decision, subject) = (&self.decision, self.decision.subject);
        let condition = &subject.flow.conditions[decision.formula.conditions[column]];
        // In `if ready()?`, the `?` and the `if` each have a condition with the same code.
        let is_inner =
            subject.flow.decisions[decision.id].kind == DecisionKind::Try
                && subject.flow.conditions.rows().iter().any(|other| {
                    other.span == condition.span && other.decision != condition.decision
                });
        let words = match self.proofs.len() {
            _ if is_inner => {
                Words::default().code(&condition.text).text(" both succeeds and fails")
            }
            1 => Words::default().code(&condition.text).text(" goes both ways"),
            _ => Words::default().code(&condition.text).text(" decides the outcome by itself"),
        };
        let mut runs = self.lacking(column).map(|it| decision.links(&it.row));
        let mut obligation =
            Obligation::new(status, condition.span, words, runs.next().unwrap_or_default());
        obligation.other_links = runs.next().unwrap_or_default();
        let mut rows: Vec<&Entry> = self.rows_of(column).collect();
        rows.sort_by_key(|entry| entry.owner.is_some());
        obligation.notes.extend(rows.into_iter().map(|entry| match entry.owner {
            None => Words::new("lacks: ").and(&decision.words(&entry.row)),
            Some(owner) => {
                let test = subject.test_name(owner).map(|name| format!(" (in {name})"));
                Words::new("has:   ")
                    .and(&decision.words(&entry.row))
                    .text(test.unwrap_or_default())
            }
        }));
        obligation
    }

    fn table(&self) -> TruthTable {
        let (subject, mut spare) = (self.decision.subject, 0..MOST_SPARE_ROWS);
        let mut is_used = vec![false; self.entries.len()];
        self.proofs.iter().flatten().flatten().for_each(|&index| is_used[index] = true);
        let kept: Vec<usize> =
            (0..self.entries.len()).filter(|&it| is_used[it] || spare.next().is_some()).collect();
        let rows = kept.iter().map(|&index| &self.entries[index]).map(|entry| TruthRow {
            values: entry.row.clone(),
            outcome: entry.outcome,
            seen: entry.owner.is_some(),
            test: entry.owner.and_then(|owner| subject.test_name(owner)).map(str::to_owned),
        });
        let columns =
            self.decision.formula.conditions.iter().enumerate().map(|(column, &id)| Column {
                text: subject.flow.conditions[id].text.clone(),
                proved: self.status(column) == Some(Status::Covered),
                pair: self.proofs[column]
                    .iter()
                    .flatten()
                    .filter_map(|it| kept.binary_search(it).ok())
                    .collect(),
            });
        let decision = &subject.flow.decisions[self.decision.id];
        TruthTable {
            line: subject.source.line(decision.span.start),
            text: decision.text.clone(),
            conditions: columns.collect(),
            rows: rows.collect(),
            unlisted_rows: self.entries.len() - kept.len(),
        }
    }
}
