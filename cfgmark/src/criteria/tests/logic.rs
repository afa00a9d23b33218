//! `compound` and both kinds of MC/DC, from whole truth tables.

use super::SEEDS;
use super::trial::{Deeds, Standing, Trial, each_trial, ends};
use crate::criteria::Status;
use crate::criteria::detail::Detail;
use crate::criteria::testing::{Sample, sentences};
use cfgmark_flow::*;
use std::collections::{BTreeMap, BTreeSet};

type Values = BTreeMap<ConditionId, bool>;
/// The conditions that one evaluation came to, and its outcome.
type Row = (DecisionId, Values, bool);

/// Evaluates as Rust does, and notes the conditions that it comes to.
fn evaluate(logic: &Logic, values: &Values, used: &mut Values) -> Option<bool> {
    match logic {
        Logic::Jump => None,
        Logic::Condition(id) => values.get(id).copied().inspect(|&it| _ = used.insert(*id, it)),
        Logic::Not(inner) => evaluate(inner, values, used).map(|it| !it),
        Logic::Binary(operator, left, right) => {
            let left = evaluate(left, values, used)?;
            Some(match (operator.settled_by, operator.short_circuit) {
                (true, true) => left || evaluate(right, values, used)?,
                (false, true) => left && evaluate(right, values, used)?,
                (true, false) => left | evaluate(right, values, used)?,
                (false, false) => left & evaluate(right, values, used)?,
            })
        }
    }
}

/// A random run can give `|` an outcome that its operands do not have. That is no row.
fn rows(trial: &Trial) -> Deeds<Row> {
    let flow = trial.flow;
    trial.deeds(|values: &mut Values, event| {
        match event {
            Event::Condition(id, value) => _ = values.insert(id, value),
            Event::Decided(id, outcome) => {
                let own: (Values, Values) =
                    values.iter().partition(|(it, _)| flow.conditions[**it].decision == id);
                let mut used = Values::new();
                let result = evaluate(&flow.decisions[id].logic, &own.0, &mut used);
                *values = own.1;
                return (result == Some(outcome) && used == own.0).then_some((id, used, outcome));
            }
            Event::Broke => values.clear(),
            _ => {}
        }
        None
    })
}

fn is_pair(id: ConditionId, a: &Row, b: &Row) -> bool {
    let differing = a.1.iter().filter(|(it, value)| b.1.get(it) == Some(&!**value));
    a.2 != b.2 && differing.map(|it| *it.0).eq([id])
}

/// With the skipped conditions free to be anything, it could have changed the outcome.
fn is_unmasked(logic: &Logic, id: ConditionId, values: &Values) -> bool {
    fn outcomes(logic: &Logic, values: &Values) -> Vec<bool> {
        match logic {
            Logic::Jump => vec![false, true],
            Logic::Condition(id) => values.get(id).map_or(vec![false, true], |&it| vec![it]),
            Logic::Not(inner) => outcomes(inner, values).iter().map(|it| !it).collect(),
            Logic::Binary(operator, left, right) => {
                let (left, right) = (outcomes(left, values), outcomes(right, values));
                let apply = |a, b| if operator.settled_by { a | b } else { a & b };
                left.iter().flat_map(|&a| right.iter().map(move |&b| apply(a, b))).collect()
            }
        }
    }
    let mut flipped = values.clone();
    flipped.entry(id).and_modify(|it| *it = !*it);
    outcomes(logic, values) != outcomes(logic, &flipped)
}

fn proves(flow: &Flow, criterion: &str, id: ConditionId, rows: &BTreeSet<Row>) -> bool {
    let logic = &flow.decisions[flow.conditions[id].decision].logic;
    let with = |value| rows.iter().filter(move |row| row.1.get(&id) == Some(&value));
    match criterion {
        "mcdc" => with(true).any(|a| with(false).any(|b| is_pair(id, a, b))),
        _ => [true, false].iter().all(|&it| with(it).any(|row| is_unmasked(logic, id, &row.1))),
    }
}

#[test]
fn compound_asks_for_each_way_to_evaluate_a_decision() {
    each_trial(SEEDS, |trial| {
        trial.compare_deeds("compound", &rows(trial), |row| trial.flow.decisions[row.0].span);
    });
}

#[test]
fn mcdc_follows_its_rule_and_proposes_rows_that_complete_each_pair() {
    each_trial(SEEDS, |trial| {
        let (flow, rows) = (trial.flow, rows(trial));
        let events = trial.deeds(|(), event| Some(event)).possible;
        let goes_both_ways = |&id: &ConditionId| {
            [true, false].iter().all(|&it| events.contains(&Event::Condition(id, it)))
        };
        let within_reach = &rows.seen | &rows.needed;
        for criterion in ["mcdc", "mcdc-masking"] {
            let standing = |id| {
                let [seen, needed] =
                    [&rows.seen, &within_reach].map(|rows| proves(flow, criterion, id, rows));
                Standing::new(seen, needed)
            };
            let conditions = flow.conditions.ids().filter(goes_both_ways);
            let expected = conditions.map(|id| (ends(flow.conditions[id].span), standing(id)));
            let coverage = trial.compare(criterion, expected, |it| ends(it.span));
            let Detail::Decisions(tables) = coverage.detail else { panic!("there are no tables") };

            let columns =
                |id| flow.conditions.ids().filter(move |&it| flow.conditions[it].decision == id);
            let compound = flow.decisions.ids().filter(|&id| columns(id).count() > 1);
            assert_eq!(tables.len(), compound.clone().count(), "{}", trial.about);
            for (decision, table) in compound.zip(tables) {
                let row_at = |at: usize| {
                    let values = columns(decision).zip(&table.rows[at].values);
                    let values = values.filter_map(|(id, value)| Some((id, (*value)?)));
                    (decision, values.collect(), table.rows[at].outcome)
                };
                for (at, row) in table.rows.iter().enumerate() {
                    assert!(rows.possible.contains(&row_at(at)), "{}", trial.about);
                    assert_eq!(row.seen, rows.seen.contains(&row_at(at)), "{}", trial.about);
                }
                for (id, column) in columns(decision).zip(&table.conditions) {
                    let pair: BTreeSet<Row> = column.pair.iter().map(|&at| row_at(at)).collect();
                    let about = format!("{criterion} of {}, {}", column.text, trial.about);
                    assert_eq!(column.proved, standing(id) == Standing::Covered, "{about}");
                    if standing(id) != Standing::Justified {
                        assert!(proves(flow, criterion, id, &pair), "{about}");
                        assert!(pair.is_subset(&within_reach), "{about}");
                        let one_more = rows.needed.iter().any(|row| {
                            proves(flow, criterion, id, &(&rows.seen | &[row.clone()].into()))
                        });
                        assert!(!one_more || !pair.is_disjoint(&rows.seen), "{about}");
                    }
                }
            }
        }
    });
}

#[test]
fn a_question_mark_and_the_condition_that_it_yields_read_differently() {
    let measure = crate::criteria::named("mcdc").unwrap().measure;
    let coverage = Sample::new("s()?; if r()? { a(); }").measure_stretches(measure, &[], 10);
    let mut wanted = sentences(&coverage, &Status::Missing);
    wanted.sort();
    assert_eq!(
        wanted,
        ["`r()?` both succeeds and fails", "`r()?` goes both ways", "`s()?` goes both ways"]
    );
}
