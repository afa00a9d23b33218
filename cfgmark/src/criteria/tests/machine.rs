//! A function as its probes see it: every run that it can make, and the record that each leaves.

use cfgmark_flow::*;
use fastrand::Rng;
use std::collections::{BTreeMap, HashSet};
use std::hash::Hash;

const ENTRY: usize = 0;

pub struct Machine<'a> {
    decoder: Decoder<'a>,
    ways: BTreeMap<ProbeId, Vec<Move>>,
    codes: BTreeMap<ProbeId, u64>,
}

struct Move {
    then: Then,
    events: Vec<Event>,
}

/// One call, as it is recorded and as it happened.
#[derive(Clone, PartialEq)]
pub struct Run {
    pub stretches: Vec<(Stretch, u64)>,
    pub events: Vec<Event>,
}

impl<'a> Machine<'a> {
    /// Learns the probes' codes by trying each on the decoder.
    pub fn new(flow: &'a Flow) -> Self {
        let (ways, codes) = Default::default();
        let mut machine = Machine { decoder: Decoder::new(flow), ways, codes };
        let mut open = vec![ProbeId::new(ENTRY)];
        while let Some(probe) = open.pop() {
            if machine.ways.contains_key(&probe) {
                continue;
            }
            let (mut thens, mut bits) = (vec![Then::Left, Then::Panicked], 0);
            while bits < 256 {
                let (mut next, mut unread) = (probe, 8);
                if machine.decoder.step(&mut next, bits, &mut unread).is_none() {
                    bits += 1;
                    continue;
                }
                machine.codes.insert(next, bits >> unread);
                thens.push(Then::Probe(next));
                open.push(next);
                bits += 1 << unread;
            }
            let moves = thens
                .into_iter()
                .map(|then| Move { then, events: machine.events(machine.stretch(&[probe], then)) });
            let whole = moves.filter(|it| !it.events.contains(&Event::Broke)).collect();
            machine.ways.insert(probe, whole);
        }
        machine
    }

    /// Gives `step` every state that a call can be in along the links that it `allows`.
    pub fn explore<S: Clone + Default + Eq + Hash>(
        &self,
        allows: &dyn Fn(LinkId) -> bool,
        mut step: impl FnMut(&mut S, Event),
    ) {
        let (mut open, mut seen) = (vec![(ProbeId::new(ENTRY), S::default())], HashSet::new());
        while let Some((probe, before)) = open.pop() {
            for way in &self.ways[&probe] {
                let mut state = before.clone();
                let passes = way.events.iter().all(|&event| {
                    let is_barred = event == Event::Skipped
                        || matches!(event, Event::Begin(link) if !allows(link));
                    if !is_barred {
                        step(&mut state, event);
                    }
                    !is_barred
                });
                if let (true, Then::Probe(next)) = (passes, way.then)
                    && seen.insert((next, state.clone()))
                {
                    open.push((next, state));
                }
            }
        }
    }

    /// It may panic, never end, or jump as a macro could, and it tends to repeat its laps.
    pub fn random_run(&self, rng: &mut Rng) -> Run {
        let (mut probes, mut cuts) = (vec![ProbeId::new(ENTRY)], Vec::new());
        let then = loop {
            let at = probes[probes.len() - 1];
            let then = match (rng.u8(..60), rng.choice(&self.ways[&at])) {
                _ if probes.len() > 150 => Then::Nothing,
                (0, _) | (_, None) => Then::Panicked,
                (1, _) => rng.choice(self.codes.keys()).map_or(Then::Left, |&it| Then::Probe(it)),
                (_, Some(way)) => way.then,
            };
            let Then::Probe(next) = then else { break then };
            if let Some(earlier) = probes.iter().rposition(|&it| it == next)
                && rng.bool()
            {
                let lap = probes[earlier..].repeat(rng.usize(1..6));
                probes.extend(lap);
                cuts.push(next);
            }
            probes.push(next);
        };
        self.record(&probes, then, &cuts)
    }

    /// The call that takes just these links, if the conditions that choose none can be `values`.
    pub fn run_along(&self, path: &[LinkId], values: impl Fn(Event) -> bool) -> Option<Run> {
        let mut open = vec![(vec![ProbeId::new(ENTRY)], path)];
        while let Some((probes, ahead)) = open.pop() {
            for way in &self.ways[&probes[probes.len() - 1]] {
                let rest = way.events.iter().try_fold(ahead, |rest, &event| match event {
                    Event::Begin(link) => rest.strip_prefix(&[link]),
                    Event::Skipped => None,
                    _ => values(event).then_some(rest),
                });
                match (rest, way.then) {
                    (Some(rest), Then::Probe(next)) => {
                        open.push(([&probes[..], &[next]].concat(), rest))
                    }
                    (Some([]), then) => return Some(self.record(&probes, then, &[])),
                    _ => {}
                }
            }
        }
        None
    }

    /// A new stretch starts at each of `cuts`, after a jump, and when the word is full.
    fn record(&self, probes: &[ProbeId], ending: Then, cuts: &[ProbeId]) -> Run {
        let follows = |a: &ProbeId, b: &ProbeId| {
            !cuts.contains(b) && self.ways[a].iter().any(|way| way.then == Then::Probe(*b))
        };
        let parts: Vec<_> = probes.chunk_by(follows).flat_map(|part| part.chunks(8)).collect();
        let mut run = Run { stretches: Vec::new(), events: Vec::new() };
        for (at, part) in parts.iter().enumerate() {
            let then = parts.get(at + 1).map_or(ending, |next| Then::Probe(next[0]));
            let stretch = self.stretch(part, then);
            run.events.extend(self.events(stretch));
            match run.stretches.last_mut() {
                Some((last, repeat)) if *last == stretch => *repeat += 1,
                _ => run.stretches.push((stretch, 1)),
            }
        }
        run
    }

    fn stretch(&self, probes: &[ProbeId], then: Then) -> Stretch {
        let word = probes.iter().fold(1, |word, probe| {
            word << self.decoder.width(*probe).unwrap() | self.codes.get(probe).unwrap_or(&0)
        });
        Stretch { first: probes[0], word, last: probes[probes.len() - 1], then }
    }

    fn events(&self, stretch: Stretch) -> Vec<Event> {
        let mut events = Vec::new();
        self.decoder.decode(stretch, |hop| events.extend(&self.decoder.hops()[hop])).unwrap();
        events
    }
}
