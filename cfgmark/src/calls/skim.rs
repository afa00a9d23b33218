//! Lets a walk pass over a long part of a call without reading it.
//!
//! Random branching does not fold, but a machine soon has done all that it can do on it. A summary
//! of which piece follows which can show that, and the last few pieces then tell the state.

use super::{PieceId, StateId};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many segments one summary stands for.
pub const SEGMENTS: usize = 1 << 15;
/// How many pieces are kept of its end.
const TAIL: usize = 256;

pub struct Summary {
    first: PieceId,
    followers: FxHashMap<PieceId, Vec<PieceId>>,
    tail: Vec<PieceId>,
}

/// Takes the pieces in order.
#[derive(Default)]
pub struct Summariser {
    /// The first has nothing before it.
    pairs: FxHashSet<(Option<PieceId>, PieceId)>,
    latest: Option<PieceId>,
    tail: Vec<PieceId>,
}

impl Summariser {
    /// `pieces` come `repeat` times over.
    pub fn add(&mut self, pieces: &[PieceId], repeat: u64) {
        // Twice shows every pair.
        for _ in 0..repeat.min(2) {
            for &piece in pieces {
                self.pairs.insert((self.latest.replace(piece), piece));
            }
        }
        if repeat > 1 {
            self.tail.clear();
        } else if self.tail.len() > 2 * TAIL {
            self.tail.drain(..self.tail.len() - TAIL);
        }
        self.tail.extend(if repeat > 0 { pieces } else { &[] });
    }

    pub fn finish(self) -> Option<Summary> {
        let (mut first, mut followers) = (None, FxHashMap::<_, Vec<_>>::default());
        for (before, piece) in self.pairs {
            match before {
                Some(before) => followers.entry(before).or_default().push(piece),
                None => first = Some(piece),
            }
        }
        Some(Summary { first: first?, followers, tail: self.tail })
    }
}

impl Summary {
    /// The state at the end, if it is sure that every move on the way is one of those `known`.
    pub fn end(
        &self,
        start: StateId,
        known: &FxHashMap<(StateId, PieceId), StateId>,
    ) -> Option<StateId> {
        let mut waiting = vec![(start, self.first)];
        let (mut moves, mut work) = (FxHashSet::from_iter(waiting.clone()), 0);
        while let Some((state, piece)) = waiting.pop() {
            let (&next, followers) = (known.get(&(state, piece))?, self.followers.get(&piece));
            for &follower in followers.into_iter().flatten() {
                work += 1;
                waiting.extend(moves.insert((next, follower)).then_some((next, follower)));
            }
            // Reading it would be quicker.
            if work > SEGMENTS {
                return None;
            }
        }
        let mut states: FxHashSet<StateId> = moves.iter().map(|it| it.0).collect();
        for &piece in &self.tail {
            let possible = states.iter().map(|&it| (it, piece)).filter(|it| moves.contains(it));
            states = possible.map(|it| known[&it]).collect();
        }
        states.iter().next().copied().filter(|_| states.len() == 1)
    }
}

#[test]
fn a_part_is_passed_over_only_if_reading_it_adds_nothing_and_ends_alike() {
    use cfgmark_flow::Id;
    let (mut random, mut skipped, mut read) = (fastrand::Rng::with_seed(1), 0, 0);
    for _ in 0..3000 {
        let (states, pieces) = (random.usize(1..6), random.usize(1..5));
        let all =
            (0..states * pieces).map(|it| (StateId::new(it / pieces), PieceId::new(it % pieces)));
        let mut known: FxHashMap<_, _> =
            all.map(|it| (it, StateId::new(random.usize(..states)))).collect();
        known.retain(|_, _| random.u8(..20) > 0);
        let (mut summariser, mut at) = (Summariser::default(), Some(StateId::new(0)));
        for _ in 0..[1, 5, 400][random.usize(..3)] {
            let word = Vec::from_iter(
                (0..random.usize(1..4)).map(|_| PieceId::new(random.usize(..pieces))),
            );
            let repeat = if random.u8(..10) == 0 { random.usize(..5) } else { 1 };
            summariser.add(&word, repeat as u64);
            for piece in word.repeat(repeat) {
                at = at.and_then(|at| known.get(&(at, piece)).copied());
            }
        }
        match summariser.finish().and_then(|it| it.end(StateId::new(0), &known)) {
            Some(end) => {
                assert_eq!(Some(end), at);
                skipped += 1;
            }
            None => read += 1,
        }
    }
    assert!(skipped > 500 && read > 500, "{skipped} {read}");
}
