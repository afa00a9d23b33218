//! How each line bears on a failure or on assertions, from one sweep of a replay's log.

use super::course::Course;
use super::lines::{self, Line};
use crate::replay::{Log, Node, Programs};
use rustc_hash::FxHashMap;

/// Test code is left out, and adds nothing to a distance.
pub type Slice = FxHashMap<Line, Bearing>;

#[derive(Clone, Copy)]
pub struct Bearing {
    /// How many other lines lie between it and the end of the slice, by the shortest way.
    pub distance: u32,
    /// The end of the slice has a weight of 1, and each step shares its own equally among those that
    /// it depends on. This is what comes to the line, up to 1.
    pub weight: f64,
    /// How many lines come into the slice only after it first does.
    pub later_lines: usize,
}

/// What a node is handed by those that depend on it.
#[derive(Clone, Copy, Default)]
struct Way {
    distance: u32,
    latest: Option<Line>,
    weight: f64,
}

/// Nothing if there are no `roots`. `course` must be of the same replay as `log`.
pub fn slice(programs: &Programs, log: &Log, course: &Course, roots: &[Node]) -> Option<Slice> {
    let mut open = FxHashMap::<Node, Way>::default();
    for &root in roots {
        open.entry(root).or_default().weight += 1.0 / roots.len() as f64;
    }
    let (mut credits, mut found) =
        (FxHashMap::default(), FxHashMap::<Line, (Way, Node)>::default());
    log.sweep(roots, |node, site, sources| {
        let mut way = open.remove(&node).unwrap_or_default();
        let lines: &[Line] = site.map_or(&[], |site| {
            let (outcome, (program, op)) = (course.outcome(node, site), programs.site(site));
            credits.entry((site, outcome)).or_insert_with(|| lines::at_work(program, op, outcome))
        });
        if let Some(&own) = lines.first() {
            way.distance += u32::from(way.latest.replace(own).is_some_and(|it| it != own));
        }
        for &line in lines {
            found.entry(line).and_modify(|it| *it = (it.0.and(way), node)).or_insert((way, node));
        }
        way.weight /= sources.len() as f64;
        for &source in sources {
            open.entry(source).and_modify(|it| *it = it.and(way)).or_insert(way);
        }
    });
    let mut firsts = Vec::from_iter(found.values().map(|it| it.1));
    firsts.sort_unstable();
    let bearings = found.into_iter().map(|(line, (Way { distance, weight, .. }, first))| {
        let later_lines = firsts.len() - firsts.partition_point(|&it| it <= first);
        (line, Bearing { distance, weight: weight.min(1.0), later_lines })
    });
    (!roots.is_empty()).then(|| bearings.collect())
}

impl Way {
    fn and(self, other: Way) -> Way {
        let (distance, latest) = (self.distance, self.latest).min((other.distance, other.latest));
        Way { distance, latest, weight: self.weight + other.weight }
    }
}
