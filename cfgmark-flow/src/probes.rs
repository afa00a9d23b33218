//! Gives each probe the few bits that tell it from the others that could have come next.
//!
//! A probe stores its number in the call's slot, and shifts its code into the slot's path word.
//! Between two probes there is only one way through the graph, so the word and the last number
//! give back every marker that the call passed.

use crate::points::{Kind, Points};
use crate::{Id, PointId, ProbeId, Table};

/// A probe that checks for room hands the word to the runtime once it reaches this.
pub(crate) const WORD_LIMIT: u64 = 1 << 44;
/// The bits that are free after such a check.
const HEADROOM: u32 = WORD_LIMIT.leading_zeros() + 1;
/// Records hold a probe's number in 16 bits, and keep the top values for the ways a call ends.
const MAX_PROBES: usize = 65_000;
/// A decoder holds every way from each probe to the next. Where any number of guards or `#[cfg]`
/// statements can be passed over, the length of those ways grows by the cube of that number.
const MAX_ROUTE_POINTS: usize = 100_000_000;

#[derive(Clone, Debug)]
pub(crate) struct Probe {
    pub point: PointId,
    pub width: u32,
    pub code: u64,
    pub checks_room: bool,
    /// Where a hidden jump could arrive: the probes that come just before in the graph.
    pub expects: Option<Vec<ProbeId>>,
}

/// Numbers the probes and assigns their codes. `optional` probes follow an `.await`, and are kept
/// only where a dropped future would otherwise look like one that returned.
pub(crate) fn place(
    points: &mut Points,
    optional: &[PointId],
) -> Result<Table<ProbeId, Probe>, String> {
    for &id in optional.iter().rev() {
        let mut needed = false;
        points.routes(id, |route| needed |= route.last() == Some(&points.exit()));
        points[id].kind = Kind::Probe(needed.then_some(ProbeId::new(0)));
    }
    let mut probes = Table::<ProbeId, Probe>::default();
    for point in points.ids() {
        if points[point].probe().is_some() {
            let id =
                probes.push(Probe { point, width: 0, code: 0, checks_room: false, expects: None });
            if let Kind::Probe(number) = &mut points[point].kind {
                *number = Some(id);
            }
        }
    }
    if probes.len() > MAX_PROBES {
        return Err(format!("it has more than {MAX_PROBES} statements and branches"));
    }

    let (mut successors, mut length) = (probes.with(Vec::new()), 0);
    for (id, probe) in probes.iter() {
        let mut ends = Vec::new();
        points.routes(probe.point, |route| {
            ends.extend(route.last());
            length += route.len();
        });
        if length > MAX_ROUTE_POINTS {
            return Err("it has too many guards or `#[cfg]` statements in a row".to_owned());
        }
        ends.sort_unstable();
        if ends.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err("cfgmark found no way to tell two of its paths apart".to_owned());
        }
        successors[id] = ends.iter().filter_map(|&end| points[end].probe()).collect();
    }
    assign_codes(&mut probes, &successors);
    check_room(&mut probes, &successors);
    watch_landings(&mut probes, &successors, points);
    Ok(probes)
}

/// Probes that can follow the same probe are rivals, and need different codes of one width.
fn assign_codes(probes: &mut Table<ProbeId, Probe>, successors: &Table<ProbeId, Vec<ProbeId>>) {
    let mut contests = probes.with(Vec::new());
    for (id, rivals) in successors.iter().filter(|(_, rivals)| rivals.len() > 1) {
        rivals.iter().for_each(|&rival| contests[rival].push(id));
    }
    let mut settled = probes.with(false);
    for first in probes.ids() {
        if contests[first].is_empty() || probes[first].width > 0 {
            continue;
        }
        // Try one bit for the whole group of rivals, and number them all if that clashes.
        probes[first].width = 1;
        let (mut group, mut done, mut clash) = (vec![first], 0, false);
        while let Some(&member) = group.get(done) {
            done += 1;
            for &contest in &contests[member] {
                if std::mem::replace(&mut settled[contest], true) {
                    continue;
                }
                clash |= successors[contest].len() > 2;
                for &rival in successors[contest].iter().filter(|&&rival| rival != member) {
                    if probes[rival].width == 0 {
                        (probes[rival].width, probes[rival].code) = (1, probes[member].code ^ 1);
                        group.push(rival);
                    }
                    clash |= probes[rival].code == probes[member].code;
                }
            }
        }
        for (code, &member) in group.iter().enumerate().filter(|_| clash) {
            probes[member].width = group.len().next_power_of_two().ilog2();
            probes[member].code = code as u64;
        }
    }
}

/// Puts a check on every cycle, and wherever the word could otherwise overflow.
fn check_room(probes: &mut Table<ProbeId, Probe>, successors: &Table<ProbeId, Vec<ProbeId>>) {
    for (id, nexts) in successors.iter() {
        for &next in nexts.iter().filter(|&&next| next <= id) {
            // A lap must leave at least one bit, or laps could not be counted.
            probes[next].width = probes[next].width.max(1);
            probes[next].checks_room = true;
        }
    }
    let mut needs = probes.with(0);
    for id in probes.ids().rev() {
        let width = probes[id].width;
        needs[id] = width;
        for &next in &successors[id] {
            probes[next].checks_room |= width + needs[next] > HEADROOM;
            if !probes[next].checks_room {
                needs[id] = needs[id].max(width + needs[next]);
            }
        }
    }
}

fn watch_landings(
    probes: &mut Table<ProbeId, Probe>,
    successors: &Table<ProbeId, Vec<ProbeId>>,
    points: &Points,
) {
    for (landing, _) in points.iter().filter(|(_, point)| matches!(point.kind, Kind::Landing(_))) {
        points.routes(landing, |route| {
            if let Some(probe) = route.last().and_then(|&end| points[end].probe()) {
                probes[probe].expects = Some(Vec::new());
            }
        });
    }
    for (id, nexts) in successors.iter() {
        for &next in nexts {
            if let Some(expected) = &mut probes[next].expects {
                expected.push(id);
            }
        }
    }
}
