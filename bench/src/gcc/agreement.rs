//! Compares the two tools' figures, function by function.

use super::logic::Row;
use super::tools::{Bench, function, items};
use super::twins::Twins;
use crate::Target;
use crate::table::Table;
use anyhow::{Context, Result};
use serde_json::Value;

/// Covered and total.
type Figures = [u64; 2];

#[derive(Default)]
struct Tally {
    functions: usize,
    ours: Figures,
    theirs: Figures,
    differing: usize,
}

pub fn check(bench: &Bench, twins: &Twins) -> Result<Vec<Target>> {
    let ours = bench.cfgmark("test", "mcdc-masking,prime")?;
    bench.gcc(&["-fcondition-coverage", "-fpath-coverage"])?;
    let theirs = bench.gcov(&["--json-format", "--stdout", "--conditions", "--prime-paths"])?;
    let theirs = &serde_json::from_str::<Value>(&theirs)?["files"][0];

    let (mut masking, mut prime) = (Tally::default(), Tally::default());
    let mut wrongly_proved = 0;
    for twin in &twins.functions {
        let (name, own, other) =
            (&twin.name, function(&ours, &twin.name)?, function(theirs, &twin.name)?);
        let counted = |criterion| figures(&own["criteria"][criterion], ["covered", "total"]);
        let (left, mut right) = (our_conditions(own), their_conditions(theirs, name));
        for at in 0..left.len().min(right.len()) {
            let line = left[at].0;
            let column = left[..at].iter().filter(|it| it.0 == line).count();
            if right[at].1 && !left[at].1 && is_masked(twins, own, line, column) == Some(true) {
                right[at].1 = false;
                wrongly_proved += 1;
            }
        }
        let proved = right.iter().filter(|it| it.1).count();
        let sums = [counted("mcdc-masking")?, [proved as u64, right.len() as u64]];
        if !masking.add(sums, left == right) {
            eprintln!("{name}: cfgmark proves {left:?}, and GCC {right:?}");
        }
        if twin.has_equal_paths {
            let paths = figures(other, ["covered_prime_paths", "total_prime_paths"])?;
            let sums = [counted("prime")?, paths];
            if !prime.add(sums, true) {
                eprintln!("{name}: cfgmark covers {:?} prime paths, and GCC {paths:?}", sums[0]);
            }
        }
    }

    masking.theirs[0] += wrongly_proved;
    let mut table =
        Table::new(&["Criterion", "Functions", "cfgmark", "GCC", "Functions that differ"]);
    let rows = [("mcdc-masking", masking, ", but for GCC's masked values"), ("prime", prime, "")];
    let targets = rows.map(|(name, tally, proviso)| {
        let [ours, theirs] =
            [tally.ours, tally.theirs].map(|[covered, total]| format!("{covered} of {total}"));
        table.row(
            &format!("`{name}`"),
            [tally.functions.to_string(), ours, theirs, tally.differing.to_string()],
        );
        let met = tally.differing == 0 && tally.ours[0] > 0;
        Target { claim: format!("`{name}` agrees with GCC on every function{proviso}"), met }
    });
    println!("{table}");
    println!(
        "Conditions that GCC proves by a masked value, and that count as no difference: {wrongly_proved}\n"
    );
    Ok(targets.into())
}

impl Tally {
    /// Returns whether the tools agree.
    fn add(&mut self, [ours, theirs]: [Figures; 2], details_agree: bool) -> bool {
        for side in 0..2 {
            self.ours[side] += ours[side];
            self.theirs[side] += theirs[side];
        }
        let agree = details_agree && ours == theirs;
        self.functions += 1;
        self.differing += usize::from(!agree);
        agree
    }
}

fn figures(object: &Value, [covered, total]: [&str; 2]) -> Result<Figures> {
    let number =
        |key: &str| object[key].as_u64().with_context(|| format!("a function has no `{key}`"));
    Ok([number(covered)?, number(total)?])
}

/// The line of each condition, and whether it is proved.
fn our_conditions(function: &Value) -> Vec<(Option<u64>, bool)> {
    let missing = items(&function["criteria"]["mcdc-masking"]["missing"]);
    let conditions = items(&function["conditions"]).iter().map(|own| {
        let is_own = |it: &Value| it["line"] == own["line"] && it["column"] == own["column"];
        (own["line"].as_u64(), !missing.iter().any(is_own))
    });
    conditions.collect()
}

/// Whether the definition leaves a condition unproved by the rows that ran.
///
/// GCC 16.2 does not mask `a` in `a && (b || (c && d))` when `d` is the one that fails.
fn is_masked(twins: &Twins, function: &Value, line: Option<u64>, column: usize) -> Option<bool> {
    let tables = items(&function["criteria"]["mcdc-masking"]["detail"]["decisions"]);
    let table = tables.iter().find(|it| it["line"].as_u64() == line && it["unlisted_rows"] == 0)?;
    let seen = items(&table["rows"]).iter().filter(|row| row["seen"] == true);
    let rows: Vec<Row> =
        seen.map(|row| items(&row["values"]).iter().map(Value::as_bool).collect()).collect();
    Some(!twins.decisions.get(&line?)?.is_proved(column, &rows))
}

/// GCC counts each value of a condition, so one is proved if it lacks neither.
fn their_conditions(file: &Value, name: &str) -> Vec<(Option<u64>, bool)> {
    let mut all = Vec::new();
    for line in items(&file["lines"]).iter().filter(|it| it["function_name"] == name) {
        for decision in items(&line["conditions"]) {
            let lacking =
                ["not_covered_true", "not_covered_false"].map(|it| items(&decision[it])).concat();
            let positions = 0..decision["count"].as_u64().unwrap_or(0) / 2;
            all.extend(
                positions.map(|at| (line["line_number"].as_u64(), !lacking.contains(&at.into()))),
            );
        }
    }
    all
}
