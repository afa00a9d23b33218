//! A nondeterministic automaton over links, built from an intent's `path`.

use cfgmark_flow::path_pattern::Pattern;
use cfgmark_flow::{LinkId, Table, ids};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Counted repeats are written out, so a path that would take more states than this is refused.
pub const MAX_STATES: usize = 100_000;

/// States that take no link can make each step of a search slow, however few its ways are.
const MAX_VISITS: usize = 20_000_000;

ids! { pub StateId; }

pub struct Matcher {
    states: Table<StateId, State>,
    pub start: StateId,
    /// How many states it has been through, by which a search can tell when to give up.
    visits: AtomicUsize,
}

enum State {
    /// On one of these links, or on any if there is no list.
    Take(Option<Vec<LinkId>>, StateId),
    Either(Vec<StateId>),
    Accept,
}

pub enum Refusal<E> {
    Step(E),
    TooLarge,
}

impl Matcher {
    pub fn new<E>(
        pattern: &Pattern,
        resolve: &impl Fn(&str) -> Result<Vec<LinkId>, E>,
    ) -> Result<Matcher, Refusal<E>> {
        let mut states = Table::default();
        let accept = states.push(State::Accept);
        let mut matcher = Matcher { states, start: accept, visits: AtomicUsize::new(0) };
        matcher.start = matcher.before(pattern, accept, resolve)?;
        Ok(matcher)
    }

    /// Matches every path.
    pub fn any() -> Matcher {
        let pattern = Pattern::Repeat { inner: Box::new(Pattern::AnyLink), min: 0, max: None };
        Matcher::new(&pattern, &|_| Err(())).ok().expect("it is small, and names no step")
    }

    /// A state that matches `pattern` and goes on to `next`.
    fn before<E>(
        &mut self,
        pattern: &Pattern,
        next: StateId,
        resolve: &impl Fn(&str) -> Result<Vec<LinkId>, E>,
    ) -> Result<StateId, Refusal<E>> {
        if self.states.len() > MAX_STATES {
            return Err(Refusal::TooLarge);
        }
        let state = match pattern {
            Pattern::Step(step) => State::Take(Some(resolve(step).map_err(Refusal::Step)?), next),
            Pattern::AnyLink => State::Take(None, next),
            Pattern::Sequence(parts) => {
                let first =
                    parts.iter().try_rfold(next, |next, part| self.before(part, next, resolve));
                State::Either(vec![first?])
            }
            Pattern::Choice(options) => State::Either(
                options
                    .iter()
                    .map(|it| self.before(it, next, resolve))
                    .collect::<Result<_, _>>()?,
            ),
            Pattern::Repeat { inner, min, max } => {
                let mut rest = self.states.push(State::Either(vec![next]));
                if max.is_none() {
                    self.states[rest] =
                        State::Either(vec![next, self.before(inner, rest, resolve)?]);
                }
                for _ in *min..max.unwrap_or(0) {
                    let once_more = self.before(inner, rest, resolve)?;
                    rest = self.states.push(State::Either(vec![next, once_more]));
                }
                return (0..*min).try_fold(rest, |next, _| self.before(inner, next, resolve));
            }
        };
        Ok(self.states.push(state))
    }

    /// The states that `from` stand for, which each wait for a link or accept. They are sorted.
    pub fn settle(&self, from: impl IntoIterator<Item = StateId>) -> Vec<StateId> {
        let (mut open, mut seen): (Vec<_>, _) =
            (from.into_iter().collect(), rustc_hash::FxHashSet::default());
        let mut settled = Vec::new();
        while let Some(state) = open.pop() {
            match &self.states[state] {
                _ if !seen.insert(state) => {}
                State::Either(options) => open.extend(options),
                _ => settled.push(state),
            }
        }
        self.visits.fetch_add(seen.len(), Relaxed);
        settled.sort_unstable();
        settled
    }

    /// Tells whether the work that is done from now on has passed [`MAX_VISITS`].
    pub fn watch(&self) -> impl Fn() -> bool {
        let before = self.visits.load(Relaxed);
        move || self.visits.load(Relaxed) - before > MAX_VISITS
    }

    /// Where a settled state goes once its link is taken, and whether `link` is such a link.
    pub fn step(&self, state: StateId, link: LinkId) -> Option<(StateId, bool)> {
        let State::Take(links, next) = &self.states[state] else { return None };
        Some((*next, links.as_ref().is_none_or(|links| links.contains(&link))))
    }

    pub fn after(&self, states: &[StateId], link: LinkId) -> Vec<StateId> {
        let steps = states.iter().filter_map(|&state| self.step(state, link));
        self.settle(steps.filter(|step| step.1).map(|step| step.0))
    }

    pub fn accepts(&self, state: StateId) -> bool {
        matches!(self.states[state], State::Accept)
    }
}
