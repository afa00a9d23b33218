//! `cfgmark locate` on faults seeded in published crates, against plain line Ochiai.
//!
//! The signals for each fault are kept, so a run can be taken up again, and new weights can be
//! tried with no build.

mod faults;
#[path = "../../../cfgmark/src/locate/score.rs"]
mod score;
mod tune;

use crate::Target;
use crate::peers::tools::build_cfgmark;
use crate::project::checkout;
use crate::table::Table;
use anyhow::{Result, ensure};
use faults::{Caught, Crate};
use std::path::PathBuf;

const FOR_TUNING: [Crate; 2] = [
    Crate { name: "strsim", tests: &["--tests"] },
    Crate { name: "csv-core", tests: &["--tests"] },
];
const HELD_OUT: [Crate; 2] = [
    Crate { name: "semver", tests: &["--tests"] },
    Crate { name: "roxmltree", tests: &["--tests"] },
];

#[derive(clap::Args)]
pub struct Options {
    /// How many faults that tests catch to take from each crate
    #[arg(long, default_value_t = 50)]
    each: usize,
    /// Collect the faults of this crate alone, and report nothing
    #[arg(long, value_name = "CRATE")]
    only: Option<String>,
    /// Run nothing, and use the signals that are kept
    #[arg(long, conflicts_with = "only")]
    kept: bool,
    /// Fit the weights to the crates for tuning, and leave the others unread
    #[arg(long, conflicts_with = "only")]
    tune: bool,
    /// Where the crates and the signals are kept [default: target/locate]
    #[arg(long)]
    directory: Option<PathBuf>,
    /// The program to measure [default: a release build of this checkout]
    #[arg(long, value_name = "PATH")]
    cfgmark: Option<PathBuf>,
}

/// How many lines score higher than the faulty one, and how many the same, itself included.
#[derive(Clone, Copy)]
struct Place {
    above: usize,
    level: usize,
}

/// Counts of faults, by where their lines came.
struct Standing {
    first: usize,
    /// How many would be first on average, if ties were broken by lot.
    first_by_lot: f64,
    top_five: usize,
}

pub fn run(options: &Options) -> Result<Vec<Target>> {
    let directory = options.directory.clone().unwrap_or(checkout().join("target/locate"));
    let cfgmark = match &options.cfgmark {
        _ if options.kept => None,
        Some(path) => Some(path.canonicalize()?),
        None => Some(build_cfgmark()?),
    };
    let collect = |it: &Crate| it.collect(&directory, cfgmark.as_deref(), options.each);
    if let Some(name) = &options.only {
        let subject = FOR_TUNING.iter().chain(&HELD_OUT).find(|it| it.name == name);
        ensure!(subject.map(collect).transpose()?.is_some(), "{name} is not one of the crates");
        return Ok(Vec::new());
    }

    let mut table = Table::new(&[
        "Crate",
        "Faults",
        "Top five",
        "First",
        "Ochiai: top five",
        "Ochiai: first",
        "Ochiai: first by lot",
        "Median time",
        "Longest",
    ]);
    let mut weights = score::WEIGHTS.map(|it| it.1);
    let tuning = FOR_TUNING.iter().map(collect).collect::<Result<Vec<_>>>()?;
    if options.tune {
        weights = tune::fit(&tuning.concat());
        score::WEIGHTS
            .iter()
            .zip(weights)
            .for_each(|(it, new)| println!("({:?}, {new:.1}),", it.0));
    }
    let mut row = |name: &str, faults: &[Caught]| {
        let ours = Standing::of(faults, |it| {
            score::terms(&it.lines).iter().map(|terms| score::score(terms, &weights)).collect()
        });
        let plain = Standing::of(faults, |it| it.lines.iter().map(|it| it.plain_ochiai).collect());
        let share = |part| format!("{part} ({:.0}%)", 100.0 * part as f64 / faults.len() as f64);
        let shares = [ours.top_five, ours.first, plain.top_five, plain.first].map(share);
        let by_lot = format!("{:.1}", plain.first_by_lot);
        let mut seconds = Vec::from_iter(faults.iter().map(|it| it.seconds));
        seconds.sort_by(f64::total_cmp);
        let times = [seconds.get(seconds.len() / 2), seconds.last()]
            .map(|it| it.map(|it| format!("{it:.1} s")).unwrap_or_default());
        let figures = [faults.len().to_string()].into_iter().chain(shares).chain([by_lot]);
        table.row(name, figures.chain(times));
        (ours, plain)
    };
    for (subject, faults) in FOR_TUNING.iter().zip(&tuning) {
        row(&format!("{} (tuned on)", subject.name), faults);
    }
    if options.tune {
        println!("\n{table}");
        return Ok(Vec::new());
    }
    let mut held_out = Vec::new();
    for subject in &HELD_OUT {
        let faults = collect(subject)?;
        row(subject.name, &faults);
        held_out.extend(faults);
    }
    let (ours, plain) = row("Held out", &held_out);
    let (bodies, others): (Vec<_>, Vec<_>) =
        held_out.iter().cloned().partition(|it| it.is_whole_body);
    row("… whole bodies", &bodies);
    row("… other faults", &others);
    println!("{table}");

    let (all, faults) = (tuning.concat().len() + held_out.len(), held_out.len());
    let Standing { first, top_five, .. } = ours;
    Ok(vec![
        Target { claim: format!("{all} faults were caught (at least 200)"), met: all >= 200 },
        Target {
            claim: format!("{top_five} of {faults} held out are in the top five (at least 80%)"),
            met: faults > 0 && top_five * 5 >= faults * 4,
        },
        Target {
            claim: format!("{first} are first, and {} by line Ochiai (at most half)", plain.first),
            met: first > 0 && first >= 2 * plain.first,
        },
    ])
}

impl Standing {
    /// A faulty line that is no suspect has no place, and counts for nothing.
    fn of(faults: &[Caught], scores: impl Fn(&Caught) -> Vec<f64>) -> Standing {
        let places = faults.iter().filter_map(|it| Some(Place::of(it.faulty?, &scores(it))));
        let places = Vec::from_iter(places);
        let within = |rank: f64| places.iter().filter(|it| it.rank() <= rank).count();
        let at_the_top = places.iter().filter(|it| it.above == 0);
        Standing {
            first: within(1.0),
            first_by_lot: at_the_top.fold(0.0, |sum, it| sum + 1.0 / it.level as f64),
            top_five: within(5.0),
        }
    }
}

impl Place {
    fn of(line: usize, scores: &[f64]) -> Place {
        // Rounding must not break a tie.
        const SAME: f64 = 1e-9;
        let margins = scores.iter().map(|it| it - scores[line]);
        let above = margins.clone().filter(|&it| it > SAME).count();
        Place { above, level: margins.filter(|it| it.abs() <= SAME).count() }
    }

    /// Ties count at their average rank.
    fn rank(self) -> f64 {
        self.above as f64 + (self.level + 1) as f64 / 2.0
    }
}

#[test]
fn lines_that_tie_share_their_average_rank() {
    let scores = [0.9, 0.3, 0.1 + 0.2, 0.3, 0.1];
    assert_eq!([0, 1, 2, 4].map(|line| Place::of(line, &scores).rank()), [1.0, 3.0, 3.0, 5.0]);
}
