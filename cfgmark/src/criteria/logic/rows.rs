//! One decision's logic, and the rows of its truth table.

use cfgmark_flow::{ConditionId, Logic};

/// The value of each of a decision's conditions, or nothing for one that was skipped.
pub type Row = Vec<Option<bool>>;

/// Whether a part of a decision may come out with a value.
pub type Allows<'a> = &'a dyn Fn(&Logic, bool) -> bool;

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
        let outcome = self.value(self.logic, values, &mut |part, value| {
            if let Logic::Condition(id) = part {
                row[self.column(*id)] = Some(value);
            }
        })?;
        Some((row, outcome))
    }

    /// The parts that get evaluated for `row` with their values, each after its own parts.
    pub fn parts(&self, row: &Row) -> Vec<(&'a Logic, bool)> {
        let mut parts = Vec::new();
        self.value(self.logic, row, &mut |part, value| parts.push((part, value)));
        parts
    }

    fn value(
        &self,
        logic: &'a Logic,
        values: &Row,
        visit: &mut impl FnMut(&'a Logic, bool),
    ) -> Option<bool> {
        let value = match logic {
            Logic::Jump => return None,
            Logic::Condition(id) => values[self.column(*id)]?,
            Logic::Not(inner) => !self.value(inner, values, visit)?,
            Logic::Binary(operator, left, right) => {
                let first = self.value(left, values, visit)?;
                match (first == operator.settled_by, operator.short_circuit) {
                    (true, true) => first,
                    (true, false) => self.value(right, values, visit).and(Some(first))?,
                    (false, _) => self.value(right, values, visit)?,
                }
            }
        };
        visit(logic, value);
        Some(value)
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
    /// the others are as in `base` wherever that has them, and else as it `prefers` if they can be.
    pub fn deciding(
        &self,
        column: usize,
        value: bool,
        base: &Row,
        prefers: Allows,
    ) -> Option<(Row, bool)> {
        let mut values = base.clone();
        values[column] = Some(value);
        self.stand_aside(self.logic, self.conditions[column], &mut values, prefers)?;
        self.run(&values)
    }

    /// Gives each operand beside the way to `target` the value that does not settle its operator.
    fn stand_aside(
        &self,
        logic: &Logic,
        target: ConditionId,
        values: &mut Row,
        prefers: Allows,
    ) -> Option<()> {
        match logic {
            Logic::Jump | Logic::Condition(_) => Some(()),
            Logic::Not(inner) => self.stand_aside(inner, target, values, prefers),
            Logic::Binary(operator, left, right) => {
                let is_right = first_condition(right).is_some_and(|first| first <= target);
                let (own, other) = if is_right { (right, left) } else { (left, right) };
                self.force(other, !operator.settled_by, values, prefers)?;
                self.stand_aside(own, target, values, prefers)
            }
        }
    }

    /// Fills in values so that `logic` comes out as `wanted`, if those that are there allow it.
    fn force(&self, logic: &Logic, wanted: bool, values: &mut Row, prefers: Allows) -> Option<()> {
        match logic {
            Logic::Jump => None,
            Logic::Condition(id) => {
                (*values[self.column(*id)].get_or_insert(wanted) == wanted).then_some(())
            }
            Logic::Not(inner) => self.force(inner, !wanted, values, prefers),
            Logic::Binary(operator, left, right) if wanted != operator.settled_by => {
                self.force(left, wanted, values, prefers)?;
                self.force(right, wanted, values, prefers)
            }
            Logic::Binary(operator, left, right) => {
                let can_prefer = self.can_be(logic, wanted, values, prefers);
                let allows: Allows = if can_prefer { prefers } else { &|_, _| true };
                let first =
                    if self.can_be(left, wanted, values, allows) { wanted } else { !wanted };
                self.force(left, first, values, prefers)?;
                match (first == wanted, operator.short_circuit) {
                    (true, true) => Some(()),
                    (true, false) if self.can_be(right, !wanted, values, allows) => {
                        self.force(right, !wanted, values, prefers)
                    }
                    _ => self.force(right, wanted, values, prefers),
                }
            }
        }
    }

    fn can_be(&self, logic: &Logic, wanted: bool, values: &Row, allows: Allows) -> bool {
        let is_open = |part: &Logic, value: bool| match part {
            Logic::Condition(id) if values[self.column(*id)] == Some(!value) => false,
            _ => allows(part, value),
        };
        can_be(logic, &is_open)[usize::from(wanted)]
    }
}

/// Whether `logic` can come out false, and true.
pub fn can_be(logic: &Logic, allows: Allows) -> [bool; 2] {
    let both = match logic {
        Logic::Jump => [false; 2],
        Logic::Condition(_) => [true; 2],
        Logic::Not(inner) => {
            let [no, yes] = can_be(inner, allows);
            [yes, no]
        }
        Logic::Binary(operator, left, right) => {
            let (left, right) = (can_be(left, allows), can_be(right, allows));
            let (settled, open) =
                (usize::from(operator.settled_by), usize::from(!operator.settled_by));
            let mut both = [left[open] && right[open]; 2];
            both[settled] = (left[settled] && (operator.short_circuit || right.contains(&true)))
                || (left[open] && right[settled]);
            both
        }
    };
    [false, true].map(|value| both[usize::from(value)] && allows(logic, value))
}

/// In how many ways `logic` can come out false, and true. Nothing if there are too many to count.
pub fn ways(logic: &Logic, allows: Allows) -> Option<[u128; 2]> {
    let both = match logic {
        Logic::Jump => [0, 0],
        Logic::Condition(_) => [1, 1],
        Logic::Not(inner) => ways(inner, allows).map(|[no, yes]| [yes, no])?,
        Logic::Binary(operator, left, right) => {
            let (left, right) = (ways(left, allows)?, ways(right, allows)?);
            let (settled, open) =
                (usize::from(operator.settled_by), usize::from(!operator.settled_by));
            let after_settled =
                if operator.short_circuit { 1 } else { right[0].checked_add(right[1])? };
            let mut both = [0; 2];
            both[open] = left[open].checked_mul(right[open])?;
            both[settled] = left[settled]
                .checked_mul(after_settled)?
                .checked_add(left[open].checked_mul(right[settled])?)?;
            both
        }
    };
    Some([false, true].map(|value| if allows(logic, value) { both[usize::from(value)] } else { 0 }))
}

pub fn each_condition(logic: &Logic, visit: &mut impl FnMut(ConditionId)) {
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
