//! Holds the figures against the least that the user will accept.

use super::model::{ByCriterion, Figures, FunctionReport, MissedThreshold};
use crate::config::Threshold;
use crate::diagnostic::Diagnostic;
use crate::project::Function;
use num_bigint::BigUint;

/// A percentage is taken to this many parts in one, so that it is compared exactly.
const PRECISION: f64 = 1e6;

pub fn check(
    threshold: &Threshold,
    functions: &[(Function, &FunctionReport)],
) -> Vec<MissedThreshold> {
    let sum = |functions: &[(Function, &FunctionReport)]| {
        let mut figures = Figures::default();
        for (_, FunctionReport { criteria: ByCriterion(criteria), .. }) in functions {
            criteria
                .iter()
                .filter(|it| it.0 == threshold.criterion.name)
                .for_each(|it| figures.add(&it.1.count));
        }
        figures
    };
    let filters = &threshold.filters;
    let files = functions.chunk_by(|a, b| a.0.file.id == b.0.file.id);
    let files = files.filter(|own| filters.iter().any(|it| it.has_file(own[0].0.file)));
    let files = files.map(|own| (Some(own[0].0.file.text.name.clone()), sum(own)));
    let alone =
        functions.chunks(1).filter(|own| filters.iter().any(|it| it.has_function(own[0].0)));
    let alone = alone.map(|own| (Some(own[0].0.name.to_owned()), sum(own)));
    let total = filters.is_empty().then(|| (None, sum(functions)));
    let missed =
        files.chain(alone).chain(total).filter(|(_, figures)| !reaches(figures, threshold.percent));
    missed.map(|(of, figures)| miss(threshold, of, figures)).collect()
}

/// A figure that leaves out a limited function cannot be shown to reach anything.
fn reaches(figures: &Figures, percent: f64) -> bool {
    let least = BigUint::from((percent * PRECISION).round() as u64) * figures.total;
    BigUint::from(figures.covered) * (100.0 * PRECISION) as u64 >= least
        && (figures.limited_functions == 0 || percent == 0.0)
}

fn miss(threshold: &Threshold, of: Option<String>, figures: Figures) -> MissedThreshold {
    let (criterion, percent) = (threshold.criterion.name, threshold.percent);
    let what = of.as_ref().map_or(format!("{criterion} coverage"), |name| {
        format!("{criterion} coverage of `{name}`")
    });
    let Figures { covered, total, limited_functions } = figures;
    let message = match limited_functions {
        0 => format!("{what} is {covered}/{total}, which is under {percent}%"),
        _ => format!("{what} is limited, so it cannot be shown to reach {percent}%"),
    };
    let finding = Diagnostic::error(message).code("threshold");
    let finding =
        threshold.place.iter().fold(finding, |it, place| it.at(place.clone(), "required here"));
    MissedThreshold { criterion, percent, of, figures, finding }
}

#[test]
fn a_threshold_is_compared_exactly_and_no_limited_figure_reaches_it() {
    let of = |covered, total| Figures { covered, total, limited_functions: 0 };
    // In floating point, 0.57 times 100 is under 57.
    assert!(reaches(&of(57, 100), 57.0) && reaches(&of(0, 0), 100.0));
    assert!(reaches(&of(2, 3), 66.666) && !reaches(&of(2, 3), 66.667));
    assert!(!reaches(&of(u128::MAX - 1, u128::MAX), 100.0));
    let limited = Figures { limited_functions: 1, ..of(5, 5) };
    assert!(reaches(&limited, 0.0) && !reaches(&limited, 1.0));
}
