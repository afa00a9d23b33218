//! Cuts a tree down to a number of lines, keeping what is nearest to the focus.

use super::part::{Kind, Part};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Of the calls that lead to the focus, this many outermost and innermost ones are kept.
const OUTER_LEVELS: usize = 4;
const INNER_LEVELS: usize = 6;
/// A list that is too long keeps this many parts at each end.
const ENDS: usize = 2;

#[derive(Clone, Copy)]
pub struct Limits {
    pub lines: Option<usize>,
    /// What came before the focus matters more than what came after.
    pub looks_back: bool,
    /// The position that the user has opened.
    pub opened: Option<u64>,
}

/// A part that could be opened.
struct Choice {
    /// How many lines that adds.
    cost: usize,
    distance: usize,
    /// How far in the trace it is from the focus.
    apart: u64,
    /// The choices within it.
    inner: Vec<usize>,
    /// It leads to the focus, so a few of its parts are shown even if it is not opened.
    leads: bool,
    is_open: bool,
}

impl Limits {
    /// Trims a part that is complete, if it has more than the whole story could show.
    pub fn bound(self, part: &mut Part) {
        if part.has_focus && part.is_call() && self.lines.is_some() {
            fold_levels(part, OUTER_LEVELS);
        }
        if self.lines.is_some_and(|lines| part.weight > lines.saturating_mul(4)) {
            self.trim(part);
        }
    }

    pub fn trim(self, root: &mut Part) {
        let Some(lines) = self.lines else { return };
        let chain = Vec::from_iter(chain(root));
        let (height, focus) =
            (chain.iter().skip(1).map(|it| length(it)).sum(), chain[chain.len() - 1].at);
        let mut choices = Vec::new();
        self.list(root, height, focus, &mut choices);
        let mut left = lines.saturating_sub(chain.iter().map(|it| narrow_lines(it)).sum());

        let rank =
            |choices: &[Choice], at: usize| Reverse((choices[at].distance, choices[at].apart, at));
        let leading = (0..choices.len()).filter(|&at| at == 0 || choices[at].leads);
        let mut next: BinaryHeap<_> = leading.map(|at| rank(&choices, at)).collect();
        while let Some(Reverse((distance, _, at))) = next.pop() {
            // The nearest part is what was asked for.
            if choices[at].cost <= left || distance == 0 {
                (choices[at].is_open, left) = (true, left.saturating_sub(choices[at].cost));
                let inner = choices[at].inner.iter().filter(|&&it| !choices[it].leads);
                next.extend(inner.map(|&it| rank(&choices, it)));
            }
        }
        self.apply(root, &choices, 0);
    }

    /// Adds the choices of `part` and of all within it, and returns the number of its own.
    fn list(self, part: &Part, distance: usize, focus: u64, choices: &mut Vec<Choice>) -> usize {
        let (own, lead, kept) = (choices.len(), part.lead(), self.when_open(part));
        let cost = match is_routine(part) {
            true => usize::MAX,
            false => lines_of(&kept).saturating_sub(narrow_lines(part)),
        };
        let (apart, leads) = (part.at.abs_diff(focus), part.has_focus);
        choices.push(Choice { cost, distance, apart, inner: Vec::new(), leads, is_open: false });
        for (index, inner) in part.parts.iter().enumerate().filter(|it| is_choice(it.1, kept[it.0]))
        {
            let distance = match lead {
                Some(lead) if lead == index => distance - length(inner),
                // Each statement or lap between it and the focus puts it further off.
                Some(lead) => {
                    let between = &part.parts[lead.min(index) + 1..lead.max(index)];
                    let far = between.iter().filter(|it| !it.is_call()).count();
                    distance + length(inner) + 2 * far
                }
                // A wrong result or an error mostly comes from what a call did last.
                None if self.looks_back => {
                    let is_later =
                        |it: &&Part| matches!(it.kind, Kind::Statement(..) | Kind::Lap(..));
                    let far = part.parts[index + 1..].iter().filter(is_later).take(3).count();
                    distance + length(inner) + 4 * far
                }
                None => distance + length(inner),
            };
            let inner = self.list(inner, distance, focus, choices);
            choices[own].inner.push(inner);
        }
        own
    }

    fn apply(self, part: &mut Part, choices: &[Choice], own: usize) {
        let (choice, when_open) = (&choices[own], self.when_open(part));
        let kept = match part.lead() {
            _ if choice.is_open => when_open.clone(),
            Some(lead) => when_narrow(part, lead),
            None => return part.close(),
        };
        let mut numbers = choice.inner.iter();
        for (index, mut inner) in std::mem::take(&mut part.parts).into_iter().enumerate() {
            let number = is_choice(&inner, when_open[index]).then(|| numbers.next()).flatten();
            if kept[index] && !matches!(inner.kind, Kind::Gap(..)) {
                number.into_iter().for_each(|&it| self.apply(&mut inner, choices, it));
                part.parts.push(inner);
            } else {
                inner.fold_into(&mut part.parts);
            }
        }
        part.weigh();
    }

    /// Which of its parts it shows. No one list may take more than half of the lines.
    fn when_open(self, part: &Part) -> Vec<bool> {
        let (count, room) =
            (part.parts.len(), (self.lines.unwrap_or(usize::MAX) / 2).max(ENDS * 2));
        let is_opened = |it: &Part| part.has_focus && self.opened.is_some_and(|at| it.at >= at);
        let opened = part.parts.iter().position(is_opened);
        let middle = part.lead().or(opened).unwrap_or(0);
        let before = if self.looks_back { room - ENDS } else { ENDS };
        let start = middle.saturating_sub(before).min(count.saturating_sub(room));
        let is_kept =
            |at: usize| at < ENDS || at + ENDS >= count || (start..start + room).contains(&at);
        // A gap for one part would save nothing.
        let is_alone = |at: usize| at > 0 && is_kept(at - 1) && is_kept(at + 1);
        (0..count).map(|at| is_kept(at) || is_alone(at)).collect()
    }
}

fn is_choice(part: &Part, is_kept: bool) -> bool {
    is_kept && !part.parts.is_empty()
}

/// Whether it is a lap that shows nothing new but values, which it keeps when it is closed.
fn is_routine(part: &Part) -> bool {
    let is_flat = || part.parts.iter().all(|it| it.parts.is_empty() && !it.is_call());
    matches!(part.kind, Kind::Lap(.., false)) && !part.has_focus && is_flat()
}

/// How much further from the focus the inside of a part is than its outside.
fn length(part: &Part) -> usize {
    match part.kind {
        Kind::Call { .. } | Kind::Levels(_) => 2,
        Kind::Lap(.., false) if !part.has_focus => 3,
        Kind::Lap(..) | Kind::Thread(_) => 1,
        _ => 0,
    }
}

/// From `root` to the focus.
fn chain(root: &Part) -> impl Iterator<Item = &Part> {
    std::iter::successors(Some(root), |it| Some(&it.parts[it.lead()?]))
}

/// The part that leads to the focus, and the statement that it belongs to.
fn when_narrow(part: &Part, lead: usize) -> Vec<bool> {
    let statement =
        part.parts[..lead].iter().rposition(|it| matches!(it.kind, Kind::Statement(..)));
    let statement = statement.filter(|_| !matches!(part.parts[lead].kind, Kind::Loop(..)));
    (0..part.parts.len()).map(|at| at == lead || Some(at) == statement).collect()
}

fn narrow_lines(part: &Part) -> usize {
    part.lead().map_or(0, |lead| lines_of(&when_narrow(part, lead)))
}

fn lines_of(kept: &[bool]) -> usize {
    kept.chunk_by(|a, b| !a && !b).count()
}

/// Called as each call that leads to the focus ends, so there is at most one level too many.
/// `outer` calls, from `part` inward, are to stay.
fn fold_levels(part: &mut Part, outer: usize) {
    let outer = outer.saturating_sub(part.is_call().into());
    let Some(lead) = part.lead() else { return };
    let inner = &mut part.parts[lead];
    let calls = || chain(inner).filter(|it| it.is_call()).count();
    if outer > 0 || !inner.is_call() {
        fold_levels(inner, outer);
    } else if calls() > INNER_LEVELS {
        let (steps, at) = (inner.steps, inner.at);
        let mut next = std::mem::replace(inner, Part::new(Kind::Test, 0));
        let mut levels = 1;
        while let Some(lead) = next.lead() {
            next = next.parts.swap_remove(lead);
            match next.kind {
                Kind::Levels(more) => levels += more,
                Kind::Call { .. } => break,
                _ => {}
            }
        }
        *inner = Part {
            steps,
            has_focus: true,
            parts: vec![next],
            ..Part::new(Kind::Levels(levels), at)
        };
        inner.weigh();
    }
    part.weigh();
}
