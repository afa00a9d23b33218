//! Turns a recorded path word back into the events that the call passed.

use crate::points::{Kind, Points, Risk};
use crate::{Event, ExitKind, Flow, HopId, Id, PointId, ProbeId, Table};

/// As much of a call as fits in one path word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stretch {
    pub first: ProbeId,
    /// A leading 1, then the codes of the probes from `first` to `last`.
    pub word: u64,
    pub last: ProbeId,
    pub then: Then,
}

/// What came after the last probe of a stretch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Then {
    Probe(ProbeId),
    /// The frame was dropped with no panic: a return, or a future that was dropped.
    Left,
    Panicked,
    /// The process ended first.
    Nothing,
    /// A `const fn` ended by none of its own ways out: by a panic, or a `return` in a macro.
    Lost,
}

pub struct Decoder<'a> {
    flow: &'a Flow,
    ways: Table<ProbeId, Ways>,
    hops: Table<HopId, Vec<Event>>,
    start: HopId,
    broke: HopId,
}

/// The hops around one probe.
struct Ways {
    /// Up to each probe that can come next, sorted by that probe's code.
    onward: Vec<(ProbeId, HopId)>,
    /// Up to the exit, if a call that leaves from here can only have gone that way.
    to_exit: Option<HopId>,
    /// What follows whatever happens next.
    certain: HopId,
    /// The certain events end in a `panic!`.
    panics: bool,
    /// What a call must have passed to get here, even by a hidden jump.
    arrival: HopId,
}

impl<'a> Decoder<'a> {
    pub fn new(flow: &'a Flow) -> Decoder<'a> {
        let points = &flow.points;
        let arrivals = arrival_routes(points);
        let mut hops = Table::default();
        let entry = &points[points.entry()];
        let start =
            hops.push(entry.begins.map(Event::Begin).into_iter().chain(entry.events()).collect());
        let broke = hops.push(vec![Event::Broke]);
        let ways = flow.probes.rows().iter().map(|probe| {
            let (mut onward, mut to_exit) = (Vec::new(), None);
            points.routes(probe.point, |route| match points[route[route.len() - 1]].probe() {
                Some(next) => onward.push((next, hops.push(events(points, route)))),
                None if route.iter().all(|&id| returns_through(flow, id)) => {
                    to_exit = Some(hops.push(events(points, route)));
                }
                None => {}
            });
            onward.sort_by_key(|(next, _)| flow.probes[*next].code);
            let mut certain = certain_route(points, probe.point);
            let panics = certain.iter().any(|&id| is_panic(flow, id));
            // A call that did not return cannot be shown as having reached an exit.
            let leaving = |&id: &PointId| matches!(points[id].kind, Kind::Event(Event::Exit(_)));
            if let Some(exit) = certain.iter().position(leaving).filter(|_| !panics) {
                certain.truncate(exit);
            }
            // Between two merged junctions there is no link to show as broken.
            let on_link = certain.iter().rposition(|&id| points[id].link.is_some());
            if let Some(last) = on_link.filter(|_| !panics) {
                certain.truncate(last + 1);
            }
            let certain = hops.push(events(points, &certain));
            let arrival = hops.push(events(points, &arrivals[probe.point]));
            Ways { onward, to_exit, certain, panics, arrival }
        });
        Decoder { flow, ways: ways.collect(), hops, start, broke }
    }

    /// The events of each hop. A call is a run of hops.
    pub fn hops(&self) -> &Table<HopId, Vec<Event>> {
        &self.hops
    }

    /// The hop that every call begins with.
    pub fn start(&self) -> HopId {
        self.start
    }

    /// How many bits a probe adds to the word, if there is such a probe.
    #[inline]
    pub fn width(&self, probe: ProbeId) -> Option<u32> {
        self.flow.probes.rows().get(probe.index()).map(|it| it.width)
    }

    /// Moves `at` on to the probe whose code comes first in the low `unread` bits of `word`.
    /// Changes nothing if there is none.
    pub fn step(&self, at: &mut ProbeId, word: u64, unread: &mut u32) -> Option<HopId> {
        let (probes, onward) = (&self.flow.probes, &self.ways[*at].onward);
        let width = probes[onward.first()?.0].width;
        let left = unread.checked_sub(width)?;
        let code = word >> left & ((1 << width) - 1);
        let way = onward.binary_search_by_key(&code, |(next, _)| probes[*next].code).ok()?;
        (*at, *unread) = (onward[way].0, left);
        Some(onward[way].1)
    }

    /// Gives the hops of a stretch in order. Returns nothing, perhaps after giving some, if no
    /// call of this function could have made the stretch.
    pub fn decode(&self, stretch: Stretch, mut emit: impl FnMut(HopId)) -> Option<()> {
        let probes = &self.flow.probes;
        let mut at = self.known(stretch.first)?;
        let mut unread = stretch.word.checked_ilog2()?.checked_sub(probes[at].width)?;
        if at.index() == 0 {
            emit(self.start);
        }
        while unread > 0 || at != stretch.last {
            emit(self.step(&mut at, stretch.word, &mut unread)?);
        }
        self.after(at, stretch.then, emit)
    }

    /// Gives the hops from the probe `at` to what came next. For a call that broke, they go as far
    /// as it surely got, and then comes [`Event::Broke`]. Returns nothing if there is no such probe.
    #[inline]
    pub fn after(&self, at: ProbeId, then: Then, mut emit: impl FnMut(HopId)) -> Option<()> {
        let ways = &self.ways[self.known(at)?];
        let whole = match then {
            Then::Probe(next) => ways.onward.iter().find(|way| way.0 == next).map(|way| way.1),
            Then::Left => ways.to_exit,
            Then::Panicked | Then::Lost => ways.panics.then_some(ways.certain),
            Then::Nothing => None,
        };
        if let Some(hop) = whole {
            emit(hop);
            return Some(());
        }
        if !ways.panics {
            emit(ways.certain);
        }
        emit(self.broke);
        if let Then::Probe(next) = then {
            emit(self.ways[self.known(next)?].arrival);
        }
        Some(())
    }

    /// What a call passes after the probe `at` before any choice, or any code that could fail.
    pub fn certain(&self, at: ProbeId) -> Option<HopId> {
        Some(self.ways[self.known(at)?].certain)
    }

    pub fn probes(&self) -> impl Iterator<Item = ProbeId> + use<> {
        self.ways.ids()
    }

    /// Every hop that starts at the probe `at`.
    pub fn ways(&self, at: ProbeId) -> impl Iterator<Item = HopId> {
        let Ways { onward, to_exit, certain, .. } = &self.ways[at];
        [*certain].into_iter().chain(*to_exit).chain(onward.iter().map(|way| way.1))
    }

    fn known(&self, probe: ProbeId) -> Option<ProbeId> {
        (probe.index() < self.ways.len()).then_some(probe)
    }
}

/// The events of a route, after its first point.
fn events(points: &Points, route: &[PointId]) -> Vec<Event> {
    let mut events = Vec::new();
    for pair in route.windows(2) {
        let (from, to) = (&points[pair[0]], &points[pair[1]]);
        events.extend(from.link.filter(|_| to.ends).map(Event::End));
        events.extend(to.begins.map(Event::Begin));
        events.extend(to.events());
    }
    events
}

fn is_panic(flow: &Flow, id: PointId) -> bool {
    matches!(flow.points[id].kind, Kind::Event(Event::Exit(exit))
        if matches!(flow.exits[exit].kind, ExitKind::Panic | ExitKind::Unreachable))
}

fn returns_through(flow: &Flow, id: PointId) -> bool {
    !is_panic(flow, id) && !matches!(flow.points[id].kind, Kind::Code(Risk::Leaves, _))
}

/// From `start` up to the first choice, probe, or code that might not come back.
fn certain_route(points: &Points, start: PointId) -> Vec<PointId> {
    let mut route = vec![start];
    while let [next] = points[route[route.len() - 1]].next[..] {
        match points[next].kind {
            Kind::Code(Risk::Panics | Risk::Leaves, _) | Kind::Drops | Kind::Never => break,
            Kind::Fork(..) | Kind::Probe(Some(_)) => break,
            _ => route.push(next),
        }
    }
    route
}

/// For each probe, the part that all the ways to it from a landing have in common.
fn arrival_routes(points: &Points) -> Table<PointId, Vec<PointId>> {
    let mut arrivals = points.with(Vec::<PointId>::new());
    for (landing, _) in points.iter().filter(|(_, it)| matches!(it.kind, Kind::Landing(_))) {
        // A jump to the head or the end of a loop begins the link there, as any other call does.
        let previous = PointId::new(landing.index() - 1);
        let at_junction =
            matches!(points[previous].kind, Kind::Join(_)) && points[previous].next == [landing];
        points.routes(if at_junction { previous } else { landing }, |route| {
            let known = &mut arrivals[route[route.len() - 1]];
            let shared = known.iter().rev().zip(route.iter().rev()).take_while(|(a, b)| a == b);
            let length = if known.is_empty() { route.len() } else { shared.count() };
            // The exit lies on no link, so it stands in for the unknown point before.
            *known = [&[points.exit()], &route[route.len() - length..]].concat();
        });
    }
    arrivals
}
