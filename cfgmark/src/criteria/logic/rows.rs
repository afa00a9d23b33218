//! One decision's logic, and the rows of its truth table.

use cfgmark_flow::{ConditionId, Logic};

/// The value of each of a decision's conditions, or nothing for one that was skipped.
pub type Row = Vec<Option<bool>>;

pub struct Formula<'a> {
    pub logic: &'a Logic,
    /// In the order that they are evaluated. These are the columns of a row.
    pub conditions: Vec<ConditionId>,
}

impl<'a> Formula<'a> {
    pub fn new(logic: &'a Logic) -> Formula<'a> {
        let mut conditions = Vec::new();
        each_condition(logic, &mut |id| conditions.push(id));
        Formula { logic, conditions }
    }

    pub fn column(&self, id: ConditionId) -> usize {
        self.conditions.binary_search(&id).expect("conditions are numbered as they are evaluated")
    }

    pub fn blank(&self) -> Row {
        vec![None; self.conditions.len()]
    }

    /// The outcome for these values, with the row of those that get evaluated. Nothing if a value
    /// is lacking, or if an operand jumps away.
    pub fn run(&self, values: &Row) -> Option<(Row, bool)> {
        let mut row = self.blank();
        let outcome = self.value(self.logic, values, &mut row)?;
        Some((row, outcome))
    }

    fn value(&self, logic: &Logic, values: &Row, used: &mut Row) -> Option<bool> {
        match logic {
            Logic::Jump => None,
            Logic::Condition(id) => {
                let column = self.column(*id);
                used[column] = values[column];
                used[column]
            }
            Logic::Not(inner) => self.value(inner, values, used).map(|value| !value),
            Logic::Binary(operator, left, right) => {
                let settled = self.value(left, values, used)? == operator.settled_by;
                if settled && operator.short_circuit {
                    return Some(operator.settled_by);
                }
                let second = self.value(right, values, used)?;
                Some(if settled { operator.settled_by } else { second })
            }
        }
    }

    /// The row without the conditions that another operand made irrelevant, by settling an
    /// operator above them. The row must be a whole evaluation.
    pub fn unmasked(&self, row: &Row) -> Row {
        let mut kept = row.clone();
        self.mask(self.logic, row, &mut kept);
        kept
    }

    fn mask(&self, logic: &Logic, row: &Row, kept: &mut Row) -> Option<bool> {
        match logic {
            Logic::Jump => None,
            Logic::Condition(id) => row[self.column(*id)],
            Logic::Not(inner) => self.mask(inner, row, kept).map(|value| !value),
            Logic::Binary(operator, left, right) => {
                let values = [self.mask(left, row, kept), self.mask(right, row, kept)];
                let settles = values.map(|value| value == Some(operator.settled_by));
                for (operand, _) in [right, left].into_iter().zip(settles).filter(|it| it.1) {
                    each_condition(operand, &mut |id| kept[self.column(id)] = None);
                }
                if settles.contains(&true) { Some(operator.settled_by) } else { values[1] }
            }
        }
    }

    /// A row in which the condition in `column` has `value` and decides the outcome, and in which
    /// the others are as in `base` wherever that has them.
    pub fn deciding(&self, column: usize, value: bool, base: &Row) -> Option<(Row, bool)> {
        let mut values = base.clone();
        values[column] = Some(value);
        self.stand_aside(self.logic, self.conditions[column], &mut values)?;
        self.run(&values)
    }

    /// Gives each operand beside the way to `target` the value that does not settle its operator.
    fn stand_aside(&self, logic: &Logic, target: ConditionId, values: &mut Row) -> Option<()> {
        match logic {
            Logic::Jump | Logic::Condition(_) => Some(()),
            Logic::Not(inner) => self.stand_aside(inner, target, values),
            Logic::Binary(operator, left, right) => {
                let is_right = first_condition(right).is_some_and(|first| first <= target);
                let (own, other) = if is_right { (right, left) } else { (left, right) };
                self.force(other, !operator.settled_by, values)?;
                self.stand_aside(own, target, values)
            }
        }
    }

    /// Fills in values so that `logic` comes out as `wanted`, if those that are there allow it.
    fn force(&self, logic: &Logic, wanted: bool, values: &mut Row) -> Option<()> {
        match logic {
            Logic::Jump => None,
            Logic::Condition(id) => {
                (*values[self.column(*id)].get_or_insert(wanted) == wanted).then_some(())
            }
            Logic::Not(inner) => self.force(inner, !wanted, values),
            Logic::Binary(operator, left, right) if wanted != operator.settled_by => {
                self.force(left, wanted, values)?;
                self.force(right, wanted, values)
            }
            Logic::Binary(operator, left, right) => {
                let first = if self.can_be(left, wanted, values) { wanted } else { !wanted };
                self.force(left, first, values)?;
                match (first == wanted, operator.short_circuit) {
                    (true, true) => Some(()),
                    (true, false) if self.can_be(right, !wanted, values) => {
                        self.force(right, !wanted, values)
                    }
                    _ => self.force(right, wanted, values),
                }
            }
        }
    }

    fn can_be(&self, logic: &Logic, wanted: bool, values: &Row) -> bool {
        self.possible(logic, values)[usize::from(wanted)]
    }

    /// Whether it can still be false, and true.
    fn possible(&self, logic: &Logic, values: &Row) -> [bool; 2] {
        let open = |id, value: bool| u128::from(values[self.column(id)] != Some(!value));
        ways(logic, &open).map_or([true; 2], |ways| ways.map(|count| count > 0))
    }
}

/// In how many ways `logic` can come out false, and true, where `weight` is 1 for each value that
/// a condition may take and 0 for the rest. Nothing if there are too many to count.
pub fn ways(logic: &Logic, weight: &impl Fn(ConditionId, bool) -> u128) -> Option<[u128; 2]> {
    match logic {
        Logic::Jump => Some([0, 0]),
        Logic::Condition(id) => Some([weight(*id, false), weight(*id, true)]),
        Logic::Not(inner) => ways(inner, weight).map(|[no, yes]| [yes, no]),
        Logic::Binary(operator, left, right) => {
            let (left, right) = (ways(left, weight)?, ways(right, weight)?);
            let (settled, open) =
                (usize::from(operator.settled_by), usize::from(!operator.settled_by));
            let after_settled =
                if operator.short_circuit { 1 } else { right[0].checked_add(right[1])? };
            let mut both = [0; 2];
            both[open] = left[open].checked_mul(right[open])?;
            both[settled] = left[settled]
                .checked_mul(after_settled)?
                .checked_add(left[open].checked_mul(right[settled])?)?;
            Some(both)
        }
    }
}

fn each_condition(logic: &Logic, visit: &mut impl FnMut(ConditionId)) {
    match logic {
        Logic::Jump => {}
        Logic::Condition(id) => visit(*id),
        Logic::Not(inner) => each_condition(inner, visit),
        Logic::Binary(_, left, right) => {
            [left, right].into_iter().for_each(|it| each_condition(it, visit))
        }
    }
}

fn first_condition(logic: &Logic) -> Option<ConditionId> {
    match logic {
        Logic::Jump => None,
        Logic::Condition(id) => Some(*id),
        Logic::Not(inner) => first_condition(inner),
        Logic::Binary(_, left, right) => first_condition(left).or_else(|| first_condition(right)),
    }
}
